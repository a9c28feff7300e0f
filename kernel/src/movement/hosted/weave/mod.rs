//! Moves a vehicle that a task has taken off the lanes: to weave through traffic, to swerve from an oncoming body,
//! or to stop after a crash.
//!
//! The vehicle follows a path at a lateral offset. Twelve times per second it simulates each candidate offset and
//! takes the one on which it gets furthest. It holds no grant: other stubs treat it as a body.

mod obstacles;
mod path;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{AT_REST_MPS, Record, Surroundings, rejoin};
use crate::Kind;
use crate::city::LaneId;
use crate::movement::driving::PANIC_BRAKING_MPS2;
use crate::movement::oncoming::Oncoming;
use crate::movement::open_ground::{OpenGround, Surface};
use crate::movement::outline::Outline;
use crate::movement::routes::Routes;
use crate::state::stubs::intent::{Aim, Intent};
use crate::state::validate::are_at_most;
use obstacles::Obstacles;
use path::Path;

/// The limits of a car that is driven hard. The yaw rate is in radians per second.
const ACCELERATION_MPS2: f32 = 7.0;
const BRAKING_MPS2: f32 = 7.5;
const SIDEWAYS_MPS2: f32 = 10.0;
const MAX_YAW: f32 = 1.0;
/// The minimum turning radius, in vehicle lengths.
const TURNING_LENGTHS: f32 = 0.9;
/// The intent's pace multiplies the lane's speed limit, or this speed if the limit is lower.
const TOWN_MPS: f32 = 13.9;
/// The range of the steering look-ahead distance, and the time by which it grows with speed.
const LOOK_AHEAD_M: [f32; 2] = [3.5, 11.0];
const LOOK_AHEAD_SECONDS: f32 = 0.45;
/// The candidate lateral offsets: their number on each side, and their spacing.
const OFFSETS: i8 = 16;
const OFFSET_STEP_M: f32 = 0.4;
/// The cost per metre of lateral offset, and per metre of change in offset, in metres of free distance.
const ASIDE_COST: f32 = 1.2;
const CHANGE_COST: f32 = 0.8;
/// The cost per metre by which the vehicle could not stop for an obstacle.
const OVERRUN_COST: f32 = 10.0;
/// The cost per metre driven off the road.
const OFF_ROAD_COST: f32 = 0.3;
/// The score per metre moved sideways, for a swerving vehicle that cannot get clear yet, and the minimum useful move.
const EDGING_SCORE: f32 = 10.0;
const MIN_EDGING_M: f32 = 0.25;
/// The planning horizon beyond the stopping distance, as a distance plus a time, and the number of poses in it.
const HORIZON_M: f32 = 20.0;
const HORIZON_SECONDS: f32 = 1.2;
const POSES: u8 = 28;
/// The gap left before an obstacle, and the reaction time.
const MARGIN_M: f32 = 0.6;
const REACTION_SECONDS: f32 = 0.2;
/// The clearance that a swerving vehicle seeks from the oncoming body, and its minimum target speed.
const CLEARANCE_M: f32 = 0.35;
const SWERVING_MPS: f32 = 8.0;
/// After being stopped this long, the vehicle frees itself with the steering in `rejoin`, for this long.
const STUCK_SECONDS: f32 = 1.5;
const FREEING_SECONDS: f32 = 3.0;
/// A vehicle stopped this close to its chase target is not stuck.
const CAUGHT_M: f32 = 16.0;

/// The state kept from one plan to the next.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Weaving {
    /// The lane that the vehicle is following. The lane may no longer exist.
    pub guide: LaneId,
    /// The vehicle's offset to the left of its path, and the remaining free distance.
    left_m: f32,
    free_m: f32,
    /// How long the vehicle has been stopped. Negative while it frees itself.
    stuck_seconds: f32,
}

impl Weaving {
    pub fn from_lane(guide: LaneId) -> Self {
        Self { guide, ..Self::zeroed() }
    }

    pub fn is_sound(&self) -> bool {
        are_at_most(&[self.left_m, self.free_m, self.stuck_seconds], 1000.0)
    }
}

/// The curvature that steers a vehicle at `pose`, next to sample `index`, on to the line `left_m` beside the path.
fn curvature(path: &Path, index: usize, pose: &Outline, left_m: f32, speed_mps: f32) -> f32 {
    let ahead_m = (LOOK_AHEAD_M[0] + (speed_mps - 2.0) * LOOK_AHEAD_SECONDS)
        .clamp(LOOK_AHEAD_M[0], LOOK_AHEAD_M[1]);
    let way = pose.local(path.point_ahead(index, pose.centre, [ahead_m, left_m]) - pose.centre);
    let wanted =
        if way.x < 0.0 { way.y.signum() } else { 2.0 * way.y / way.length_squared().max(0.01) };
    let speed_mps = speed_mps.max(0.1);
    let max = (0.5 / (TURNING_LENGTHS * pose.half_m.x.max(1.0)))
        .min(MAX_YAW / speed_mps)
        .min(SIDEWAYS_MPS2 / (speed_mps * speed_mps));
    wanted.clamp(-max, max)
}

fn driven(pose: &Outline, curvature: f32, way_m: f32) -> Outline {
    let turn = Vec2::new(1.0, 0.5 * curvature * way_m).normalize();
    let midway = pose.along.rotate(turn);
    Outline {
        centre: pose.centre + midway * way_m,
        along: midway.rotate(turn).normalize(),
        ..*pose
    }
}

/// The inputs to one plan.
struct Planner<'a> {
    path: &'a Path,
    ground: OpenGround<'a>,
    obstacles: Obstacles,
    own: Outline,
    speed_mps: f32,
    top_mps: f32,
    horizon_m: f32,
    /// The ground that a swerving vehicle must leave.
    corridor: Option<Outline>,
}

impl Planner<'_> {
    /// Simulates driving at offset `left_m`. Returns the free distance and a score. A swerving vehicle drives only
    /// until it is clear.
    fn simulate(&self, left_m: f32) -> (f32, f32) {
        let (stride_m, mut pose, mut index) = (self.horizon_m / f32::from(POSES), self.own, 0);
        let (mut speed_mps, mut seconds, mut off_road_m) = (self.speed_mps, 0.0, 0.0);
        let stopping_m = self.speed_mps * self.speed_mps / (2.0 * PANIC_BRAKING_MPS2);
        let mut wheels_off = self.wheel_contact(&pose).0;
        for way_m in (0..POSES).map(|count| f32::from(count) * stride_m) {
            if way_m >= stopping_m && self.corridor.is_some_and(|it| it.gap_m(&pose) > CLEARANCE_M)
            {
                return (way_m, 2.0 * path::LENGTH_M - way_m - OFF_ROAD_COST * off_road_m);
            }
            let last = pose;
            index = self.path.advance(index, pose.centre);
            pose = driven(&pose, curvature(self.path, index, &pose, left_m, speed_mps), stride_m);
            let after = |gain_mps2: f32| {
                (speed_mps * speed_mps + 2.0 * gain_mps2 * stride_m).max(0.0).sqrt()
            };
            let next_mps = self
                .top_mps
                .min(self.path.speeds_mps[index])
                .min(after(ACCELERATION_MPS2))
                .max(after(-BRAKING_MPS2));
            (seconds, speed_mps) =
                (seconds + 2.0 * stride_m / (speed_mps + next_mps).max(1.0), next_mps);
            // The vehicle may start with wheels off the open ground, but must never put more wheels off it.
            let (off, is_on_road) = self.wheel_contact(&pose);
            let is_blocked = off > wheels_off
                || self.obstacles.block(&pose, [0.9 * seconds, 1.4 * seconds + 0.4]);
            if is_blocked || way_m > self.path.end_m.max(stopping_m) {
                let score = self.corridor.map_or(way_m - OFF_ROAD_COST * off_road_m, |it| {
                    let aside_m = |pose: &Outline| it.local(pose.centre - it.centre).y.abs();
                    EDGING_SCORE * (aside_m(&last) - aside_m(&self.own))
                });
                let overrun_m = if is_blocked {
                    (stopping_m + stride_m - way_m).max(0.0).min(stopping_m)
                } else {
                    0.0
                };
                // If the vehicle cannot stop at any offset, prefer its current offset to the path.
                let risk = overrun_m * (OVERRUN_COST + (left_m - self.path.left_m()).abs());
                return ((way_m - MARGIN_M).clamp(0.0, self.path.end_m.max(0.0)), score - risk);
            }
            (wheels_off, off_road_m) = (off, off_road_m + if is_on_road { 0.0 } else { stride_m });
        }
        (
            self.horizon_m,
            if self.corridor.is_some() { 0.0 } else { self.horizon_m - OFF_ROAD_COST * off_road_m },
        )
    }

    /// The number of front wheels off the open ground, and whether both are on the road.
    fn wheel_contact(&self, pose: &Outline) -> (u8, bool) {
        let wheels = [-1.0, 1.0]
            .map(|side| pose.centre + pose.along.rotate(pose.half_m * Vec2::new(0.7, 0.8 * side)));
        let surfaces = wheels.map(|wheel| self.ground.surface(wheel));
        (
            surfaces.iter().map(|&it| u8::from(it == Surface::Unknown)).sum(),
            surfaces == [Surface::Road; 2],
        )
    }

    /// The best lateral offset, and the free distance at that offset.
    fn choose(&self, last_m: f32) -> [f32; 2] {
        let mut best = (f32::MIN, [0.0; 2]);
        for step in (0..=OFFSETS).flat_map(|step| [step, -step]).skip(1) {
            let left_m = f32::from(step) * OFFSET_STEP_M;
            let cost = ASIDE_COST * left_m.abs() + CHANGE_COST * (left_m - last_m).abs();
            let is_hopeless = match self.corridor {
                None => self.horizon_m - cost <= best.0,
                Some(_) => step % 2 != 0,
            };
            if is_hopeless {
                continue;
            }
            let (free_m, score) = self.simulate(left_m);
            if score - cost > best.0 {
                // A vehicle that finds no way out of the corridor only brakes.
                let is_futile = self.corridor.is_some() && score < EDGING_SCORE * MIN_EDGING_M;
                best = (score - cost, if is_futile { [last_m, 0.0] } else { [left_m, free_m] });
            }
        }
        best.1
    }
}

fn plan(surroundings: &Surroundings, record: &mut Record, path: &Path, aim: Aim, top_mps: f32) {
    let (context, solid) = (surroundings.lookout.context, record.solid());
    let speed_mps = solid.velocity.length();
    let oncoming =
        Oncoming::find(context, &solid, record.weaving.guide).filter(|_| aim == Aim::Dash);
    let horizon_m = (speed_mps * (speed_mps / (2.0 * BRAKING_MPS2) + HORIZON_SECONDS) + HORIZON_M)
        .min(path::LENGTH_M - LOOK_AHEAD_M[1]);
    let width_m = f32::from(OFFSETS) * OFFSET_STEP_M + 2.0 * solid.half_m.x;
    let ground = OpenGround::survey(context, solid.position, horizon_m + solid.half_m.x, |strip| {
        path.passes(|point| strip.is_within(point, width_m))
    });
    let lead = solid.velocity * REACTION_SECONDS;
    record.velocity[2] = ground
        .road_height_m(lead)
        .map_or(0.0, |rise_m| rise_m / REACTION_SECONDS.max(context.clock.dt()));
    if aim == Aim::Halt || (aim == Aim::Dash && oncoming.is_none()) {
        record.weaving.free_m = 0.0;
        return;
    }
    let obstacles =
        Obstacles::find(surroundings, record, horizon_m + 2.0 * speed_mps, |outline, velocity| {
            let reach_m = width_m + outline.half_m.x + 2.0 * velocity.length();
            // Skip the oncoming body: the corridor already represents it.
            oncoming.is_none_or(|it| it.velocity != velocity)
                && path.passes(|point| point.distance_squared(outline.centre) < reach_m * reach_m)
        });
    let (own, corridor) =
        (Outline::of(&solid, solid.position.xy()), oncoming.map(|it| it.corridor));
    let planner = Planner { path, ground, obstacles, own, speed_mps, top_mps, horizon_m, corridor };
    [record.weaving.left_m, record.weaving.free_m] = planner.choose(record.weaving.left_m);
}

/// Sets the vehicle's velocity and facing for this step.
pub(super) fn steer(
    surroundings: &Surroundings,
    routes: &Routes,
    record: &mut Record,
    intent: &Intent,
    is_new_aim: bool,
) {
    let (lookout, aim) = (&surroundings.lookout, intent.aim());
    let (context, dt) = (lookout.context, lookout.context.clock.dt());
    let old_mps = Vec3::from(record.velocity).xy().dot(record.facing.into());
    if aim == Aim::Halt && old_mps.abs() < AT_REST_MPS {
        record.velocity = [0.0; 3];
        return;
    }
    if record.weaving.stuck_seconds < 0.0 && !is_new_aim {
        record.weaving.stuck_seconds = (record.weaving.stuck_seconds + dt).min(0.0);
        return rejoin::steer(surroundings, Kind::Vehicle, record, 1.0);
    }
    let must_plan = is_new_aim || context.clock.is_quick_turn(record.stub.slot());
    if must_plan && aim == Aim::Chase && record.waypoint_count == 0 {
        path::start_trail(lookout, record, intent);
    }
    let along_lanes = Path::along_lanes(lookout, routes, record, intent);
    let along_trail = (aim == Aim::Chase).then(|| Path::along_trail(record, intent)).flatten();
    let Some(path) = along_trail.or(along_lanes) else {
        record.velocity =
            Vec3::from(record.velocity).move_towards(Vec3::ZERO, BRAKING_MPS2 * dt).into();
        return;
    };
    let limit_mps =
        context.city.lane(record.weaving.guide).map_or(0.0, |lane| lane.speed_limit_mps());
    let top_mps = if aim == Aim::Dash {
        old_mps.max(SWERVING_MPS)
    } else {
        limit_mps.max(TOWN_MPS) * intent.pace()
    };
    let look = lookout.stubs.look_of(record.stub);
    let top_mps = top_mps.min(context.classes.build(look).top_speed_mps);
    if is_new_aim {
        (record.weaving.left_m, record.weaving.stuck_seconds) =
            (path.left_m().clamp(-10.0, 10.0), 0.0);
    }
    if must_plan {
        plan(surroundings, record, &path, aim, top_mps);
    }
    drive(surroundings, record, &path, [old_mps, top_mps.min(path.speeds_mps[0])]);
    let is_waiting = matches!(aim, Aim::Dash | Aim::Halt)
        || (aim == Aim::Chase && path::goal_offset(record, intent).length() < CAUGHT_M);
    let stands = Vec3::from(record.velocity).xy().length() < 2.0 * AT_REST_MPS && !is_waiting;
    record.weaving.stuck_seconds = if stands { record.weaving.stuck_seconds + dt } else { 0.0 };
    if record.weaving.stuck_seconds > STUCK_SECONDS {
        (record.weaving.stuck_seconds, record.waypoint_count) = (-FREEING_SECONDS, 0);
    }
}

/// Advances the vehicle one step along its plan. Whatever the plan, the vehicle stops short of any contact.
fn drive(
    surroundings: &Surroundings,
    record: &mut Record,
    path: &Path,
    [old_mps, top_mps]: [f32; 2],
) {
    let (dt, Weaving { left_m, free_m, .. }) =
        (surroundings.lookout.context.clock.dt(), record.weaving);
    let lag_mps = BRAKING_MPS2 * (0.5 * REACTION_SECONDS + dt);
    let safe_mps = (lag_mps * lag_mps + 2.0 * BRAKING_MPS2 * free_m.max(0.0)).sqrt() - lag_mps;
    let speed_mps = safe_mps
        .min(top_mps)
        .clamp(old_mps - PANIC_BRAKING_MPS2 * dt, old_mps + ACCELERATION_MPS2 * dt);
    let own = Outline {
        centre: Vec2::ZERO,
        along: record.facing.into(),
        half_m: Vec2::from(record.size_m) / 2.0,
    };
    let next = driven(&own, curvature(path, 0, &own, left_m, speed_mps.abs()), speed_mps * dt);
    let reach_m = own.half_m.element_sum() + (speed_mps.abs() + TOWN_MPS) * dt;
    if speed_mps == 0.0
        || Obstacles::find(surroundings, record, reach_m, |_, _| true).forbid(&next, dt)
    {
        record.velocity = [0.0; 3];
        return;
    }
    record.weaving.free_m = (free_m - speed_mps * dt).max(0.0);
    (record.velocity, record.facing) =
        ((next.centre / dt).extend(record.velocity[2]).into(), next.along.into());
}
