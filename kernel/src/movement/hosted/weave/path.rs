//! The path that a loose vehicle follows: the centre line of its lanes, or the trail of its chase target.

use glam::{DVec3, Vec2, Vec3Swizzles};

use super::{BRAKING_MPS2, MAX_YAW, SIDEWAYS_MPS2};
use crate::base::classes::Access;
use crate::city::{LaneId, LaneKind};
use crate::movement::Lookout;
use crate::movement::hosted::{MAX_WAYPOINTS, Record};
use crate::movement::open_ground::{OpenGround, Surface};
use crate::movement::routes::Routes;
use crate::state::stubs::intent::{Aim, Intent};
use crate::{Kind, LaneState};

const SPACING_M: f32 = 2.0;
const SAMPLES: usize = 44;
pub(super) const LENGTH_M: f32 = SPACING_M * (SAMPLES - 1) as f32;
/// Bends are measured over chords of this many samples. Cutting the corner adds this distance to the radius.
const CHORD: usize = 3;
const CUTTING_M: f32 = 5.0;
/// A vehicle further than this from its guide lane searches for a new one, within this radius.
const ASTRAY_M: f32 = 7.0;
const SEARCH_M: f32 = 60.0;
/// A lane that runs opposite to the vehicle counts as further away by twice this distance.
const AGAINST_M: f32 = 6.0;
const MAX_LANES: usize = 24;
/// The spacing of a trail's points, and the maximum distance to the target at which a trail starts.
const TRAIL_STRIDE_M: f32 = 5.0;
const MAX_TRAIL_START_M: f32 = 50.0;
/// A chase along the lanes ends beside a target that is this close to them.
const BESIDE_M: f32 = 20.0;

/// Evenly spaced points, relative to the vehicle. The first is abreast of the vehicle.
pub(super) struct Path {
    pub points: [Vec2; SAMPLES],
    /// The maximum speed at each point, given the bends from there on.
    pub speeds_mps: [f32; SAMPLES],
    /// The distance at which the vehicle must have stopped.
    pub end_m: f32,
    len: usize,
    /// The last point passed to `line_to`, and the path's length up to that point.
    tip: Vec2,
    length_m: f32,
}

impl Path {
    fn from(start: Vec2) -> Self {
        Self {
            points: [start; _],
            speeds_mps: [f32::MAX; _],
            end_m: f32::MAX,
            len: 1,
            tip: start,
            length_m: 0.0,
        }
    }

    fn line_to(&mut self, point: Vec2) {
        let way_m = self.tip.distance(point);
        while self.len < SAMPLES && self.len as f32 * SPACING_M < self.length_m + way_m {
            self.points[self.len] =
                self.tip.lerp(point, (self.len as f32 * SPACING_M - self.length_m) / way_m);
            self.len += 1;
        }
        (self.tip, self.length_m) = (point, self.length_m + way_m);
    }

    /// Extends the path straight to its full length, and computes its speeds.
    fn finish(mut self, facing: Vec2) -> Self {
        let along = (self.tip - self.points[self.len.saturating_sub(2)]).normalize_or(facing);
        self.line_to(self.tip + along * (LENGTH_M + SPACING_M));
        for index in (0..SAMPLES - CHORD).rev() {
            let point = self.points[index];
            let before = (point - self.points[index.saturating_sub(CHORD)]).normalize_or(facing);
            let turn = before.distance((self.points[index + CHORD] - point).normalize_or(before));
            let radius_m = CHORD as f32 * SPACING_M / turn.max(1.0e-3) + CUTTING_M;
            let later_mps = self.speeds_mps[index + 1].min(1000.0);
            let squared = (SIDEWAYS_MPS2 * radius_m)
                .min(later_mps * later_mps + 2.0 * BRAKING_MPS2 * SPACING_M);
            self.speeds_mps[index] = squared.sqrt().min(MAX_YAW * radius_m);
        }
        self
    }

    /// The sample abreast of `place`, searching forwards from `index`.
    pub fn advance(&self, mut index: usize, place: Vec2) -> usize {
        while index + 2 < SAMPLES
            && place.distance_squared(self.points[index + 1])
                < place.distance_squared(self.points[index])
        {
            index += 1;
        }
        index
    }

    /// The point `ahead_m` further along than `place`, which is next to sample `index`, and `left_m` to the left of
    /// the path.
    pub fn point_ahead(&self, index: usize, place: Vec2, [ahead_m, left_m]: [f32; 2]) -> Vec2 {
        let direction = |index: usize| (self.points[index + 1] - self.points[index]) / SPACING_M;
        let at = index as f32
            + ((place - self.points[index]).dot(direction(index)) + ahead_m) / SPACING_M;
        let first = (at as usize).clamp(1, SAMPLES - 3);
        let along = (self.points[first + 2] - self.points[first - 1]).normalize_or(Vec2::X);
        self.points[first].lerp(self.points[first + 1], at - first as f32) + along.perp() * left_m
    }

    /// The vehicle's own offset to the left of the path.
    pub fn left_m(&self) -> f32 {
        (self.points[1] - self.points[0]).perp_dot(-self.points[0]) / SPACING_M
    }

    /// Whether `is_near` holds for any point, testing every `CHORD`th.
    pub fn passes(&self, is_near: impl Fn(Vec2) -> bool) -> bool {
        self.points.iter().step_by(CHORD).any(|&point| is_near(point))
    }

    /// The path along the lanes that the intent calls for. Also advances the guide lane.
    pub fn along_lanes(
        lookout: &Lookout,
        routes: &Routes,
        record: &mut Record,
        intent: &Intent,
    ) -> Option<Self> {
        let (city, position, stub) =
            (&*lookout.context.city, DVec3::from(record.position), record.stub);
        let next = |lane: LaneId| lane_after(lookout, routes.after(stub, lane), lane, intent);
        let is_known =
            |&lane: &LaneId| city.lane(lane).is_some() && city.has_lane_for(Kind::Vehicle, lane);
        let nearest = |lane: LaneId| {
            let local = (position.xy() - lane.cell().origin()).as_vec2();
            let places = city.tracks(lane).map(|track| {
                let (along, squared) = track.nearest(local);
                (
                    squared,
                    track.lane_offset_m + along * track.length_m,
                    track.point(along, 0.0).xy() - local,
                )
            });
            places.min_by(|a, b| a.0.total_cmp(&b.0)).map(|place| (lane, place))
        };
        let mut at = Some(record.weaving.guide).filter(is_known).and_then(nearest);
        for _ in 0..MAX_LANES {
            let passed = at
                .filter(|&(lane, (_, offset_m, _))| offset_m > city.lane_row(lane).length_m - 0.01);
            let Some(lane) = passed.and_then(|(lane, _)| next(lane)) else { break };
            at = nearest(lane);
        }
        let at = at.filter(|(_, (squared, ..))| *squared < ASTRAY_M * ASTRAY_M);
        let (guide, (_, mut from_m, start)) =
            at.or_else(|| nearest(find_guide(lookout, record)?))?;
        record.weaving.guide = guide;
        let mut path = Self::from(start);
        for lane in std::iter::successors(Some(guide), |&lane| next(lane)).take(MAX_LANES) {
            let shift = (lane.cell().origin() - position.xy()).as_vec2();
            let ahead =
                city.tracks(lane).filter(|track| track.lane_offset_m + track.length_m > from_m);
            ahead.for_each(|track| path.line_to(track.point(1.0, 0.0).xy() + shift));
            from_m = 0.0;
            if path.len == SAMPLES {
                break;
            }
        }
        if path.len < SAMPLES {
            path.end_m = path.length_m - record.size_m[0] / 2.0;
        }
        let goal = goal_offset(record, intent);
        let distances =
            path.points[..path.len].iter().map(|point| point.distance(goal)).zip(0_u8..);
        let (distance_m, index) = distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
        if intent.aim() == Aim::Chase && distance_m < BESIDE_M {
            path.end_m = path.end_m.min(f32::from(index) * SPACING_M + f32::from(intent.beyond_m));
        }
        Some(path.finish(record.facing.into()))
    }

    /// The path along the trail of the intent's target point, if the vehicle is following a trail.
    pub fn along_trail(record: &mut Record, intent: &Intent) -> Option<Self> {
        let (position, goal) = (DVec3::from(record.position), goal_offset(record, intent));
        let local = |record: &Record, index: usize| {
            (DVec3::from(record.waypoints[index]) - position).xy().as_vec2()
        };
        while record.waypoint_count > 1
            && local(record, 1).dot(local(record, 1) - local(record, 0)) < 0.0
        {
            record.waypoints.rotate_left(1);
            record.waypoint_count -= 1;
        }
        let last = (record.waypoint_count as usize).checked_sub(1)?;
        let stride = goal - local(record, last);
        let has_turned_back = last > 0
            && stride
                .normalize_or_zero()
                .dot((local(record, last) - local(record, last - 1)).normalize_or_zero())
                < -0.5;
        if stride.length() > TRAIL_STRIDE_M {
            if has_turned_back || last + 1 == MAX_WAYPOINTS {
                record.waypoint_count = 0;
                return None;
            }
            record.waypoints[last + 1] = (position + goal.extend(0.0).as_dvec3()).into();
            record.waypoint_count += 1;
        }
        let count = record.waypoint_count as usize;
        let (first, second) = (local(record, 0), if count > 1 { local(record, 1) } else { goal });
        let share = (-first.dot(second - first) / first.distance_squared(second).max(1.0e-6))
            .clamp(0.0, 1.0);
        let mut path = Self::from(first.lerp(second, share));
        (1..count).for_each(|index| path.line_to(local(record, index)));
        if !has_turned_back {
            path.line_to(goal);
        }
        path.end_m = path.length_m + f32::from(intent.beyond_m);
        Some(path.finish(record.facing.into()))
    }
}

/// The vector to the intent's target point.
pub(super) fn goal_offset(record: &Record, intent: &Intent) -> Vec2 {
    (Vec2::from(intent.point).as_dvec2() - DVec3::from(record.position).xy()).as_vec2()
}

/// Starts a trail if there is open ground all the way to the intent's target point.
pub(super) fn start_trail(lookout: &Lookout, record: &mut Record, intent: &Intent) {
    let goal = goal_offset(record, intent);
    if !(record.size_m[0]..MAX_TRAIL_START_M).contains(&goal.length()) {
        return;
    }
    let ground =
        OpenGround::survey(lookout.context, record.position.into(), goal.length(), |_| true);
    let count = (goal.length() / SPACING_M) as u8;
    if (1..=count)
        .all(|step| ground.surface(goal * (f32::from(step) / f32::from(count))) != Surface::Unknown)
    {
        (record.waypoints[0], record.waypoint_count) = (record.position, 1);
    }
}

/// The route's next lane, or else the open lane that best serves the intent.
fn lane_after(
    lookout: &Lookout,
    meant: Option<LaneId>,
    lane: LaneId,
    intent: &Intent,
) -> Option<LaneId> {
    let city = &*lookout.context.city;
    let is_open = |&next: &LaneId| {
        city.lane(next).is_some()
            && lookout.streets.lane_state(city, next) == LaneState::Open
            && city.admits(next, Access::CAR)
    };
    let open = || city.next_lanes(lane).filter(is_open);
    let heading = |lane: LaneId| city.tracks(lane).last().map_or(0, |track| track.heading);
    let cost = |&next: &LaneId| match intent.aim() {
        Aim::Route | Aim::Chase => city.lane_end(next).distance(intent.point.into()),
        Aim::Shun => -city.lane_end(next).distance(intent.point.into()),
        _ => f32::from((heading(next).wrapping_sub(heading(lane)) as i16).unsigned_abs()),
    };
    open()
        .find(|&next| Some(next) == meant)
        .or_else(|| open().min_by(|a, b| cost(a).total_cmp(&cost(b))))
}

/// The nearest lane, preferring a road that runs in the vehicle's direction.
fn find_guide(lookout: &Lookout, record: &Record) -> Option<LaneId> {
    let (position, mut best) = (DVec3::from(record.position), (SEARCH_M, None));
    for (_, cell) in lookout.context.city.cells_within(position.xy(), SEARCH_M.into()) {
        let local = (position - cell.origin).as_vec3();
        for track in &cell.fragments.track[cell.fragments_of(Kind::Vehicle)] {
            let along = track.span().xy() / track.length_m;
            let is_connector = cell.lanes[usize::from(track.lane)].kind == LaneKind::Connector;
            let cost_m = track.point(track.nearest(local.xy()).0, 0.0).distance(local)
                + AGAINST_M * (1.0 - along.dot(record.facing.into()))
                + f32::from(is_connector);
            if cost_m < best.0 && cell.admits(track, Access::CAR) {
                best = (cost_m, Some(LaneId::new(cell.id, track.lane.into())));
            }
        }
    }
    best.1
}
