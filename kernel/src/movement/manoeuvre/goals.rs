//! The places on lanes at which a manoeuvre may end.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::site::{HEADROOM_M, Obstacle, ObstacleKind, Site};
use crate::city::rules::Stretch;
use crate::city::{LaneId, LaneKind};
use crate::movement::Lookout;
use crate::movement::junctions::signals;
use crate::movement::outline::Outline;
use crate::movement::walking::heading_of;
use crate::state::junctions::manoeuvres::Mark;
use crate::state::stubs::driver::FAR_M;
use crate::{Kind, LaneState};

pub(super) const MAX_GOALS: usize = 12;
const MAX_BLOCKED: usize = 8;
/// The spacing of candidate goals along a lane, the search distance (plus two vehicle lengths), and the maximum
/// number of lanes searched.
const STRIDE_M: f32 = 1.5;
const MAX_WAY_M: f32 = 39.0;
const MAX_LANES: usize = 48;
/// The room that a goal leaves for lining up after an obstacle, and the distance ahead of it that must be clear.
const LINING_UP_M: f32 = 3.0;
const CLEAR_AHEAD_M: f32 = 10.0;
/// The cost of taking a lane other than the intended one, as a distance.
const DETOUR_M: f32 = 12.0;
/// The distances behind a vehicle at which it looks for a lane to turn into, and the maximum lateral distance.
const TURNING_BEHIND_M: [f32; 4] = [-5.0, 1.0, 8.0, 16.0];
const TURNING_ASIDE_M: f32 = 11.0;
/// The lateral distance of an adjacent lane in the same direction, and the distances, plus one vehicle length, over
/// which to change to it.
const NEXT_LANE_M: Range<f32> = 2.0..5.0;
const CHANGING_M: [f32; 2] = [5.0, 11.0];
/// Cosine of the maximum angle at which a lane counts as parallel to the vehicle.
const PARALLEL: f32 = 0.7;
/// A vehicle that has found no way out for this long may be in a dead end that the obstacle seals off.
const CORNERED_SECONDS: f32 = 20.0;
/// How far back the search looks for a fork to steer into, and for a fork to reverse to.
const FORK_M: f32 = 22.0;
const MAX_BACKING_M: f32 = 200.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    pub mark: Mark,
    /// In the site's frame.
    pub middle: Vec3,
    pub along: Vec2,
    pub heading: u16,
    pub cost_m: f32,
    /// The first signal on the way to the goal, numbered as a lane's `signal` is.
    pub signal: u32,
}

impl Goal {
    pub fn new(mark: Mark, middle: Vec3, along: Vec2) -> Self {
        Self { mark, middle, along, heading: heading_of(along), cost_m: 0.0, signal: 0 }
    }
}

/// Finds the goals of one search.
pub(super) struct GoalFinder<'a> {
    lookout: Lookout<'a>,
    site: &'a Site,
    goals: &'a mut Vec<Goal>,
    /// The places where the search met a fixed obstacle, each with the obstacle's centre in the site's frame.
    pub blocked: [Option<(Mark, Vec2)>; MAX_BLOCKED],
    /// Whether a red light excluded any branch from the search.
    pub has_met_red: bool,
    /// Whether the vehicle has found no way out for `CORNERED_SECONDS`.
    is_cornered: bool,
    pub runs_lights: bool,
    lanes_left: usize,
}

/// One sequence of lanes leading onward from the vehicle.
#[derive(Clone, Copy)]
struct Branch {
    way_m: f32,
    /// The distance after which goals are allowed: past an obstacle or a fork.
    goals_from_m: f32,
    has_met_obstacle: bool,
    cost_m: f32,
    signal: u32,
}

impl Branch {
    const START: Self = Self {
        way_m: 0.0,
        goals_from_m: f32::MAX,
        has_met_obstacle: false,
        cost_m: 0.0,
        signal: 0,
    };
}

impl<'a> GoalFinder<'a> {
    pub fn new(
        lookout: Lookout<'a>,
        site: &'a Site,
        goals: &'a mut Vec<Goal>,
        stood_seconds: f32,
    ) -> Self {
        goals.clear();
        let blocked = [None; MAX_BLOCKED];
        Self {
            lookout,
            site,
            goals,
            blocked,
            has_met_red: false,
            runs_lights: false,
            is_cornered: stood_seconds > CORNERED_SECONDS,
            lanes_left: MAX_LANES,
        }
    }

    /// Finds goals past the obstacles ahead, and on the other exits. `meant` returns the lane that the driver would
    /// take after a given lane. If `is_jammed`, any place ahead where the vehicle may stop is a goal too.
    pub fn look_onward(
        &mut self,
        from: Mark,
        is_jammed: bool,
        meant: &dyn Fn(LaneId) -> Option<LaneId>,
    ) {
        let goals_from_m = if is_jammed { 2.0 * self.site.half_m.x } else { f32::MAX };
        self.follow(from, Branch { goals_from_m, ..Branch::START }, meant);
    }

    /// Finds goals on the adjacent lanes in both directions, and on the other branches of a fork behind the vehicle.
    pub fn look_aside(&mut self, from: Mark) {
        let (city, site) = (&*self.lookout.context.city, self.site);
        let reach_m = TURNING_BEHIND_M[3] + TURNING_ASIDE_M;
        for (_, cell) in city.cells_within(site.origin.xy(), reach_m.into()) {
            for track in &cell.fragments.track[cell.fragments_of(Kind::Vehicle)] {
                let [start, end] =
                    [0.0, 1.0].map(|along| site.local(cell, track.point(along, 0.0)));
                // Where the fragment is abreast of a place `behind_m` behind the vehicle.
                let abreast = |behind_m: f32, aside_m: Range<f32>| {
                    let share = (start.x + behind_m) / (start.x - end.x);
                    let (point, lane) =
                        (start.lerp(end, share), LaneId::new(cell.id, track.lane.into()));
                    let is_beside = aside_m.contains(&point.y.abs()) && point.z.abs() < HEADROOM_M;
                    let offset_m = track.lane_offset_m + share * track.length_m;
                    ((0.0..1.0).contains(&share) && is_beside).then_some(Mark { lane, offset_m })
                };
                let cosine = (end.x - start.x) / track.length_m;
                if cosine < -PARALLEL {
                    for behind_m in TURNING_BEHIND_M {
                        let Some(mark) = abreast(behind_m, 0.0..TURNING_ASIDE_M) else { continue };
                        // Just before a junction, the first place where the vehicle may stop is beyond the junction.
                        if !self.try_goal(mark, &Branch::START)
                            && behind_m == TURNING_BEHIND_M[1]
                            && !self.may_stand_at(mark)
                        {
                            self.follow(
                                mark,
                                Branch { goals_from_m: 0.0, ..Branch::START },
                                &|_| None,
                            );
                        }
                    }
                } else if cosine > PARALLEL
                    && let Some(Mark { lane, offset_m }) = abreast(0.0, NEXT_LANE_M)
                {
                    for way_m in CHANGING_M.map(|way_m| way_m + 2.0 * site.half_m.x) {
                        self.try_goal(Mark { lane, offset_m: offset_m + way_m }, &Branch::START);
                    }
                }
            }
        }
        self.look_for_forks(from.lane, from.offset_m);
    }

    /// Whether [`Self::look_aside`] finds any goal. It leaves the list of goals empty.
    pub fn has_lane_aside(&mut self, from: Mark) -> bool {
        self.look_aside(from);
        self.goals.drain(..).next().is_some()
    }

    /// `behind_m` is how far the lane's start is behind the vehicle.
    fn look_for_forks(&mut self, lane: LaneId, behind_m: f32) {
        let city = &*self.lookout.context.city;
        for before in city.previous_lanes(lane).filter(|&it| city.lane(it).is_some()) {
            if behind_m > FORK_M || self.lanes_left == 0 {
                return;
            }
            self.lanes_left -= 1;
            for other in city.next_lanes(before).filter(|&other| other != lane) {
                if self.is_open(other) {
                    let branch = Branch { goals_from_m: 0.0, ..Branch::START };
                    self.follow(Mark { lane: other, offset_m: 0.0 }, branch, &|_| None);
                }
            }
            if city.next_lanes(before).len() == 1 {
                self.look_for_forks(before, behind_m + city.lane_row(before).length_m);
            }
        }
    }

    fn is_open(&self, lane: LaneId) -> bool {
        let Lookout { context, streets, .. } = self.lookout;
        context.city.lane(lane).is_some()
            && context.city.allows(lane, self.site.access)
            && streets.lane_state(&context.city, lane) == LaneState::Open
    }

    fn follow(&mut self, from: Mark, mut branch: Branch, meant: &dyn Fn(LaneId) -> Option<LaneId>) {
        let Lookout { context, junctions, .. } = self.lookout;
        let (city, mut mark, mut found) = (&*context.city, from, 0);
        while mark.offset_m < city.lane_row(mark.lane).length_m {
            match self.obstacle_at(mark) {
                _ if branch.way_m > MAX_WAY_M + 4.0 * self.site.half_m.x => return,
                // Never jump a queue.
                Some(obstacle) if obstacle.obstacle_kind == ObstacleKind::Queued => return,
                Some(obstacle) => {
                    if !std::mem::replace(&mut branch.has_met_obstacle, true) {
                        self.blocked.rotate_right(1);
                        let beyond = Mark { offset_m: mark.offset_m + STRIDE_M, ..mark };
                        self.blocked[0] = Some((beyond, obstacle.shape.centre));
                    }
                    branch.goals_from_m = branch.way_m + LINING_UP_M;
                }
                None if branch.way_m >= branch.goals_from_m && self.try_goal(mark, &branch) => {
                    // A second goal, further on, suits a vehicle that needs longer to line up.
                    branch.goals_from_m = branch.way_m + 2.0 * self.site.half_m.x;
                    found += 1;
                    if found == 2 {
                        return;
                    }
                }
                None => {}
            }
            (mark.offset_m, branch.way_m) = (mark.offset_m + STRIDE_M, branch.way_m + STRIDE_M);
        }
        let ways_on =
            city.next_lanes(mark.lane).filter(|&next| city.allows(next, self.site.access)).count();
        let (is_fork, intended_lane) = (ways_on > 1, meant(mark.lane));
        let offset_m = mark.offset_m - city.lane_row(mark.lane).length_m;
        for lane in city.next_lanes(mark.lane).filter(|_| found == 0) {
            let mut branch = branch;
            // Where several junctions act as one, the first signal decides.
            if branch.signal == 0 && self.is_open(lane) && !self.runs_lights {
                branch.signal = city.rule(lane).signal;
            }
            if is_fork {
                branch.cost_m += if intended_lane == Some(lane) { 0.0 } else { DETOUR_M };
                if !branch.has_met_obstacle {
                    branch.goals_from_m = branch.way_m;
                }
            }
            if !signals::is_green(context, junctions, branch.signal) {
                self.has_met_red = true;
            } else if self.is_open(lane) && self.lanes_left > 0 {
                self.lanes_left -= 1;
                self.follow(Mark { lane, offset_m }, branch, meant);
            }
        }
    }

    /// The vehicle's pose at a place on a lane, in the site's frame.
    pub fn pose_at(&self, Mark { lane, offset_m }: Mark) -> (Vec3, Vec2) {
        let cell = self.lookout.context.city.cell(lane.cell());
        let (axle_m, length_m) = (self.site.axle_m(), cell.lanes[lane.index()].length_m);
        let point = |offset_m: f32| {
            let offset_m = offset_m.clamp(0.0, length_m);
            let track = cell.track_at(lane.index(), offset_m).1;
            let along = (offset_m - track.lane_offset_m) / track.length_m;
            self.site.local(cell, track.point(along, 0.0))
        };
        let (back, front) = (point(offset_m - axle_m), point(offset_m + axle_m));
        let is_inside = offset_m >= axle_m && offset_m + axle_m <= length_m;
        let middle = if is_inside { back.midpoint(front) } else { point(offset_m) };
        (middle, (front - back).xy().normalize_or(Vec2::X))
    }

    /// The obstacle that the vehicle would meet at `mark`. A queued vehicle takes precedence over a fixed obstacle.
    pub fn obstacle_at(&self, mark: Mark) -> Option<&'a Obstacle> {
        let (middle, along) = self.pose_at(mark);
        self.obstacle_in(&self.site.shape_at(middle.xy(), along))
    }

    fn obstacle_in(&self, shape: &Outline) -> Option<&'a Obstacle> {
        [ObstacleKind::Queued, ObstacleKind::Fixed].into_iter().find_map(|obstacle_kind| {
            self.site.obstacles.iter().filter(|it| it.obstacle_kind == obstacle_kind).find(|it| {
                // Queued vehicles in the next lane may be closer than the clearance.
                let gap_m =
                    if obstacle_kind == ObstacleKind::Queued { 0.0 } else { it.clearance_m };
                it.is_near(shape, 0.0) && shape.gap_m(&it.shape) < gap_m
            })
        })
    }

    /// The place `way_m` before a given place, unless several lanes lead there.
    pub fn behind(&self, Mark { lane, offset_m }: Mark, way_m: f32) -> Option<Mark> {
        let city = &*self.lookout.context.city;
        if offset_m >= way_m {
            return Some(Mark { lane, offset_m: offset_m - way_m });
        }
        let is_only = |&it: &LaneId| city.lane_row(lane).previous_count == 1 && self.is_open(it);
        let lane = city.previous_lanes(lane).find(is_only)?;
        Some(Mark { lane, offset_m: (offset_m - way_m + city.lane_row(lane).length_m).max(0.0) })
    }

    /// Whether reversing from `mark` would soon bring the vehicle to a junction.
    pub fn has_junction_behind(&self, mark: Mark) -> bool {
        let city = &*self.lookout.context.city;
        let way = std::iter::successors(Some(mark), |&mark| self.behind(mark, STRIDE_M));
        way.take((MAX_BACKING_M / STRIDE_M) as usize).any(|Mark { lane, offset_m }| {
            let is_fork =
                |before: LaneId| self.is_open(before) && city.next_lanes(before).len() > 1;
            offset_m < STRIDE_M
                && (city.lane_row(lane).previous_count > 1
                    || city.previous_lanes(lane).any(is_fork))
        })
    }

    /// Whether the vehicle would be entirely on a road at this place, and block no other lane.
    pub fn may_stand_at(&self, Mark { lane, offset_m }: Mark) -> bool {
        let (city, half_m) = (&*self.lookout.context.city, self.site.half_m.x);
        let (row, tail_m, nose_m) = (city.lane_row(lane), offset_m - half_m, offset_m + half_m);
        row.kind == LaneKind::Road
            && tail_m >= city.rule(lane).parted_m[2].into()
            && nose_m < row.length_m
            && city.keep_clear(lane, self.site.access.is_large)
                & Stretch(tail_m as u8, nose_m.ceil() as u8).bits()
                == 0
    }

    /// Whether it is worth driving on from a place. A cornered vehicle accepts any lane that does not have the
    /// obstacle itself on it.
    fn leads_on(&self, Mark { lane, offset_m }: Mark) -> bool {
        let manoeuvres = &self.lookout.junctions.manoeuvres;
        !manoeuvres.is_obstructed(lane, offset_m)
            || (self.is_cornered && manoeuvres.is_obstructed(lane, FAR_M / 2.0))
    }

    /// Adds a goal if the vehicle could stop there and then drive on.
    fn try_goal(&mut self, mark: Mark, branch: &Branch) -> bool {
        let (half_m, (middle, along)) = (self.site.half_m, self.pose_at(mark));
        let ahead = |way_m: f32| Outline {
            centre: middle.xy() + along * (way_m / 2.0),
            along,
            half_m: half_m + Vec2::X * (way_m / 2.0),
        };
        let fits = self.may_stand_at(mark)
            && Site::square_of(middle.xy() + along * half_m.x).is_some()
            && self.is_open(mark.lane)
            && self.lookout.context.city.admits(mark.lane, self.site.access)
            && (branch.has_met_obstacle || self.leads_on(mark))
            && self.obstacle_in(&ahead(STRIDE_M)).is_none()
            && self
                .obstacle_in(&ahead(CLEAR_AHEAD_M))
                .is_none_or(|it| it.obstacle_kind != ObstacleKind::Fixed)
            && self.goals.len() < MAX_GOALS;
        if fits {
            let Branch { cost_m, signal, .. } = *branch;
            self.goals.push(Goal { cost_m, signal, ..Goal::new(mark, middle, along) });
        }
        fits
    }
}
