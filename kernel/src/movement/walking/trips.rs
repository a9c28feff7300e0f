//! Plans the trips of pedestrians on walk areas, on the stepping thread and under a budget. A roaming pedestrian
//! crosses to an exit, or walks to a spot and pauses there. It stays on the area while the area is below its
//! target.

use bytemuck::Zeroable;
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_layouts::set_bits;

use crate::base::random::{self, Draw};
use crate::city::LaneId;
use crate::city::area::PathFinder;
use crate::city::cell_places::{AREA_REACH_M, Area};
use crate::movement::motion::Due;
use crate::movement::motion::proposal::Proposal;
use crate::movement::routes::Routes;
use crate::movement::{Lookout, Traffic};
use crate::state::Context;
use crate::state::stubs::intent::Aim;
use crate::state::stubs::tiles::Slot;
use crate::state::stubs::trip::{MAX_CORNERS, NO_TRIP, Trip};
use crate::{Kind, LaneState};

/// The budget for one step's searches, in nodes visited. A search that has started always finishes.
const MAX_WORK: u32 = 4096;
/// Maximum distance to a stroll goal on each axis, and the factor by which it shrinks after each failed sample.
const STROLL_M: f32 = 100.0;
const SHRINKING: f32 = 0.85;
const MAX_TRIES: u64 = 20;
/// A stroll goal has this much clearance and, if possible, is at least this far away.
const STANDING_ROOM_M: f32 = 0.5;
const MIN_STROLL_M: f32 = 5.0;
/// Maximum distance to an exit.
const EXIT_RANGE_M: f32 = 250.0;
/// The fraction of pedestrians entering an area below its target who still walk straight across.
const CROSSING_SHARE: f32 = 0.5;
/// A pedestrian who starts this close to an exit counts as having entered there.
const BY_PORTAL_M: f32 = 3.0;
/// The chance of leaving an area that is at its target, and the increase in that chance per unit of relative excess.
const LEAVING_CHANCE: f32 = 0.1;
const LEAVING_GAIN: f32 = 4.0;
const PAUSE_SECONDS: [f32; 2] = [2.0, 10.0];
/// A pedestrian who has found no path tries again after this time.
const RETRY_SECONDS: f32 = 1.0;
/// The trip to a moving goal is replanned when the goal has moved about this far.
const GOAL_GRID_M: f64 = 0.25;
const LEADER_GRID_M: f64 = 2.0;
/// The number of random goals that a fleeing pedestrian chooses from.
const ESCAPES: u64 = 4;

/// What a pedestrian wants to do on its walk area.
#[derive(Clone, Copy, Debug)]
pub(super) enum Purpose {
    Wander,
    GoTo(DVec3),
    Leave(LaneId),
    /// Leave by the exit nearest to a point.
    LeaveFor(DVec3),
    Flee(DVec3),
    /// The route is not ready, or the party leader is about to enter the area.
    Unknown,
}

impl Purpose {
    pub fn of(lookout: &Lookout, routes: &Routes, member: u32, area: &Area) -> Self {
        let (Lookout { context, stubs, time, .. }, at) =
            (*lookout, lookout.stubs.store.location(member));
        let slot = stubs.slots[member as usize];
        if stubs.tiles.people.statuses[slot.block()].aim[slot.row()] == Aim::Roam as u8 {
            return Self::Wander;
        }
        let (city, intent) = (&*context.city, stubs.intent(at));
        match intent.aim() {
            Aim::Route | Aim::Chase => {
                match city.exit_among(area.key(), routes.left_of(stubs.handle(at))) {
                    Some(exit) => Self::Leave(exit),
                    None if intent.aim() == Aim::Chase => Self::GoTo(intent.position()),
                    None => Self::Unknown,
                }
            }
            Aim::Shun => Self::Flee(intent.position().round()),
            Aim::Accompany => {
                let Some(leader) = intent.leader.checked_sub(1).map(|it| stubs.store.location(it))
                else {
                    return Self::Wander;
                };
                let is_own = |lane: Option<LaneId>| {
                    lane.and_then(|it| city.area_of_lane(it))
                        .is_some_and(|it| it.key() == area.key())
                };
                let position = stubs.position(leader, time);
                match stubs.lane(leader) {
                    lane if is_own(lane) => Self::GoTo(position),
                    Some(_) if is_own(stubs.next_lane(leader)) => Self::Unknown,
                    _ => Self::LeaveFor((position / LEADER_GRID_M).round() * LEADER_GRID_M),
                }
            }
            _ => Self::GoTo(intent.position()),
        }
    }

    pub fn hash(self) -> u32 {
        let of_point = |point: DVec3| {
            let squares = (point / GOAL_GRID_M).round().as_ivec3();
            (squares.x as u32).wrapping_mul(0x9e37_79b1)
                ^ (squares.y as u32).wrapping_mul(0x85eb_ca77)
                ^ (squares.z as u32).wrapping_mul(0xc2b2_ae3d)
        };
        let (tag, operand) = match self {
            Self::Wander => (0, 0),
            Self::GoTo(point) => (1, of_point(point)),
            Self::Leave(lane) => (2, lane.to_bits()),
            Self::LeaveFor(point) => (3, of_point(point)),
            Self::Flee(point) => (4, of_point(point)),
            Self::Unknown => (5, 0),
        };
        operand.wrapping_mul(7).wrapping_add(tag)
    }
}

/// Plans trips for the pedestrians in a batch who requested one. Any left over when the budget runs out request again.
pub(in crate::movement) fn plan_trips(
    context: &Context,
    traffic: &mut Traffic,
    routes: &Routes,
    (due, proposals): (&[Due], &[Proposal]),
    finder: &mut PathFinder,
) {
    for (due, proposal) in due.iter().zip(proposals).filter(|(_, proposal)| proposal.errands != 0) {
        for slot in set_bits(proposal.errands.into()).map(|row| Slot::new(due.block as usize, row))
        {
            if finder.work >= MAX_WORK {
                return;
            }
            let member = traffic.stubs.tiles.people.courses[slot.block()].member[slot.row()];
            let lookout = traffic.view().now(context);
            if let Some(trip) =
                Planner::of(lookout, slot, member).and_then(|it| it.plan(routes, finder))
            {
                traffic.stubs.trips[member as usize] = trip;
                traffic.stubs.walkers[slot.block()].corner[slot.row()] = 0;
                traffic.stubs.walkers[slot.block()].gate_check_seconds[slot.row()] = 0.0;
            }
        }
    }
}

struct Planner<'a> {
    lookout: Lookout<'a>,
    member: u32,
    area: &'a Area,
    /// The nearest point of the surface, and whether the pedestrian is on the surface.
    here: Vec3,
    is_on_ground: bool,
    facing: Vec2,
    /// The previous trip, unless it was abandoned.
    last: Option<Trip>,
    draw: Draw,
}

impl<'a> Planner<'a> {
    fn of(lookout: Lookout<'a>, slot: Slot, member: u32) -> Option<Self> {
        let Lookout { context, stubs, time, .. } = lookout;
        let (walkers, row) = (&stubs.walkers[slot.block()], slot.row());
        let area = context.city.area_of(walkers.fragment[row].some()?)?;
        let point = area.mesh.local(stubs.position_in(Kind::Person, slot, time));
        let (surface, ground) = (&area.mesh.surface, area.mesh.surface.under(point));
        let on_web = || {
            let (cell, track) = (
                context.city.cell(walkers.fragment[row].cell()),
                context.city.track(walkers.fragment[row]),
            );
            area.mesh.local(cell.origin + track.point(0.5, 0.0).as_dvec3())
        };
        Some(Self {
            lookout,
            member,
            area,
            here: ground
                .or_else(|| surface.nearest_standing_room(point, 8.0, STANDING_ROOM_M))
                .unwrap_or_else(on_web),
            is_on_ground: ground.is_some(),
            facing: Vec2::new(walkers.facing_x[row], walkers.facing_y[row]),
            last: (walkers.corner[row] != NO_TRIP).then(|| stubs.trips[member as usize]),
            draw: context.draw(
                random::Purpose::Trip,
                stubs.handle_at(member).to_bits(),
                context.clock.frame,
            ),
        })
    }

    fn plan(&self, routes: &Routes, finder: &mut PathFinder) -> Option<Trip> {
        let purpose = Purpose::of(&self.lookout, routes, self.member, self.area);
        let last = self.last.filter(|last| last.purpose == purpose.hash());
        let is_over = |last: &Trip| {
            last.corner_count == 0
                || (last.exit == LaneId::NONE && self.here.distance(last.goal.into()) < 1.5)
        };
        let chosen = match (purpose, last) {
            (Purpose::Unknown, _) => return None,
            (Purpose::Wander | Purpose::Flee(_), Some(last)) if !is_over(&last) => {
                Some((last.goal.into(), last.exit))
            }
            (Purpose::Wander, Some(last)) if last.corner_count > 0 => {
                let [min, max] = PAUSE_SECONDS;
                return Some(self.pause(purpose, min + (max - min) * self.draw.unit()));
            }
            (Purpose::Wander, last) => self.wander(last.is_none()),
            (Purpose::Flee(point), _) => self.flee(self.area.mesh.local(point)),
            (Purpose::GoTo(point), _) => self.ground_near(point).map(|goal| (goal, LaneId::NONE)),
            (Purpose::Leave(lane), _) => {
                self.lookout.context.city.lane(lane).map(|_| self.by_exit(lane))
            }
            (Purpose::LeaveFor(point), _) => {
                let point = self.area.mesh.local(point);
                self.best_exit(|start, _| Some(-start.distance(point)))
            }
        };
        let trip = chosen.and_then(|(goal, exit)| {
            let first = usize::from(!self.is_on_ground);
            let corners = finder.find(&self.area.mesh, self.here, goal, MAX_CORNERS - first)?;
            let corner_count = (first + corners.len()) as u32;
            let mut trip =
                Trip { goal: goal.into(), corner_count, exit, ..self.pause(purpose, 0.0) };
            trip.corners[0] = self.here.into();
            trip.corners[first..].iter_mut().zip(corners).for_each(|(own, &it)| *own = it.into());
            Some(trip)
        });
        Some(trip.unwrap_or(self.pause(purpose, RETRY_SECONDS)))
    }

    fn pause(&self, purpose: Purpose, seconds: f32) -> Trip {
        Trip {
            until: self.lookout.context.clock.after(seconds),
            purpose: purpose.hash(),
            ..Trip::zeroed()
        }
    }

    fn ground_near(&self, point: DVec3) -> Option<Vec3> {
        let (surface, point) = (&self.area.mesh.surface, self.area.mesh.local(point));
        let point = surface.nearest_storey(point, 2.0).unwrap_or(point);
        surface.nearest_standing_room(point, 8.0, 0.3)
    }

    fn by_exit(&self, lane: LaneId) -> (Vec3, LaneId) {
        (self.area.mesh.local(self.lookout.context.city.lane_start(lane)), lane)
    }

    /// The open exit with the highest score. `score` takes the exit's start point and lane.
    fn best_exit(&self, score: impl Fn(Vec3, LaneId) -> Option<f32>) -> Option<(Vec3, LaneId)> {
        let Lookout { context: Context { city, .. }, streets, .. } = self.lookout;
        let shares = city.areas_near(self.area.mesh.world(self.here), EXIT_RANGE_M - AREA_REACH_M);
        let exits =
            shares.filter(|(_, it)| it.key() == self.area.key()).flat_map(|(_, it)| &it.exits);
        let open = exits.filter(|&&lane| streets.lane_state(city, lane) != LaneState::Closed);
        let scored =
            open.map(|&lane| self.by_exit(lane)).filter_map(|it| Some((score(it.0, it.1)?, it)));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, exit)| exit)
    }

    fn wander(&self, is_new: bool) -> Option<(Vec3, LaneId)> {
        let has_entered = is_new
            && self
                .best_exit(|start, _| (start.distance(self.here) < BY_PORTAL_M).then_some(0.0))
                .is_some();
        let crosses = has_entered && self.draw.then(1).unit() < CROSSING_SHARE;
        let is_ahead = |goal: Vec3| {
            let way = (goal - self.here).xy();
            way.length() > MIN_STROLL_M
                && way.dot(self.facing) > if is_new { 0.2 } else { -0.8 } * way.length()
        };
        let exit = |is_wanted: &dyn Fn(Vec3) -> bool| {
            self.best_exit(|start, lane| {
                is_wanted(start).then(|| self.draw.then(lane.to_bits().into()).unit())
            })
        };
        let stroll = |is_wanted: &dyn Fn(Vec3) -> bool| self.stroll(self.draw, is_wanted);
        match self.draw.then(2).unit() < LEAVING_CHANCE + LEAVING_GAIN * (self.fullness() - 1.0) {
            true => exit(&is_ahead).or_else(|| exit(&|_| !is_new)),
            false => exit(&is_ahead).filter(|_| crosses),
        }
        .or_else(|| stroll(&is_ahead))
        .or_else(|| stroll(&|_| true))
        .or_else(|| exit(&|_| true))
    }

    fn flee(&self, danger: Vec3) -> Option<(Vec3, LaneId)> {
        let away = (self.here - danger).xy().normalize_or(self.facing);
        let score = |goal: Vec3| {
            let way = (goal - self.here).xy();
            way.normalize_or_zero().dot(away) + (way.length() / 30.0).min(1.0)
        };
        let strolls = (0..ESCAPES).filter_map(|it| self.stroll(self.draw.then(it), &|_| true));
        let exit = self.best_exit(|start, _| Some(score(start)));
        strolls.chain(exit).max_by(|a, b| score(a.0).total_cmp(&score(b.0)))
    }

    /// A random point in the pedestrian's own part of the area.
    fn stroll(&self, draw: Draw, is_wanted: &dyn Fn(Vec3) -> bool) -> Option<(Vec3, LaneId)> {
        let (Area { mesh, part, .. }, city) = (self.area, &*self.lookout.context.city);
        let ([low, high], mut reach_m) = (mesh.surface.bounds(), STROLL_M);
        (0..MAX_TRIES).find_map(|attempt| {
            let share = |key: u64| draw.then(attempt).then(key).unit();
            let (from, to) =
                ((self.here.xy() - reach_m).max(low), (self.here.xy() + reach_m).min(high));
            reach_m *= SHRINKING;
            let goal = mesh
                .surface
                .any_storey(from + (to - from) * Vec2::new(share(0), share(1)), share(2))?;
            let is_loaded = || {
                let is_usable = |cell: usize, _| self.lookout.streets.is_loaded(cell);
                !self.lookout.streets.has_restrictions()
                    || city
                        .nearest_on_web(self.area.key(), (mesh.world(goal), Vec2::ZERO), is_usable)
                        .is_some()
            };
            let fits = is_wanted(goal)
                && mesh.surface.clearance_m(goal, STANDING_ROOM_M) >= STANDING_ROOM_M
                && mesh.part_at(goal) == Some(*part)
                && is_loaded();
            fits.then_some((goal, LaneId::NONE))
        })
    }

    /// The population of this cell's share of the area, divided by its target.
    fn fullness(&self) -> f32 {
        let Lookout { context, streets, stubs, .. } = self.lookout;
        let cell =
            context.city.cell_index(stubs.fragment(stubs.store.location(self.member)).cell());
        let fragments = || self.area.fragments.iter().map(|&it| usize::from(it));
        let count: u32 = fragments().map(|it| streets.cells[cell].counts[it]).sum();
        let size_km: f32 =
            fragments().map(|it| streets.size_km(&context.city, cell, it, Kind::Person)).sum();
        count as f32 / (size_km * context.per_km.people).max(0.01)
    }
}
