//! Chooses accelerations with the intelligent driver model (Treiber, Hennecke and Helbing, 2000). An acceleration
//! stays constant until the next update, so a vehicle's speed is continuous.

use throng_layouts::{Floats, Isa};

use super::{FIRM_BRAKING_MPS2, SLOWING_MPS2};
use crate::Driving;

/// Maximum deceleration, except to prevent an overlap: the grip of tyres on a dry road.
pub(super) const MAX_BRAKING_MPS2: f32 = 9.0;
/// The model only approaches a stop asymptotically. Below this speed and this acceleration, the vehicle stops.
const CREEP_MPS: f32 = 0.1;
const CREEP_MPS2: f32 = 0.15;
/// Below this speed, a vehicle at its stopping point brakes no harder than firmly.
const ROLLING_MPS: f32 = 0.8;
/// Keeps the model's braking finite.
const MIN_GAP_M: f32 = 0.05;
/// The gap that a driver aims to have left after hard braking.
const RESERVE_M: f32 = 0.6;
/// A bend that is taken faster than this is gentle.
const GENTLE_BEND_MPS: f32 = 5.0;
/// A vehicle this close to its stopping point counts as having reached it.
pub(super) const ARRIVAL_TOLERANCE_M: f32 = 0.03;
/// Maximum duration of a trajectory. The next update comes well before this.
const MAX_COURSE_SECONDS: f32 = 2.0;
/// Keeps divisions finite.
const TINY: f32 = 1.0e-6;

/// What lies ahead of each vehicle in a SIMD batch. Distances are measured from the vehicle.
#[derive(Clone, Copy)]
pub(crate) struct Outlook<S: Isa> {
    pub speed_mps: Floats<S>,
    pub free_mps: Floats<S>,
    pub max_acceleration_mps2: Floats<S>,
    pub headway_seconds: Floats<S>,
    /// The bumper-to-bumper gap to the leader, and the leader's speed.
    pub gap_m: Floats<S>,
    pub leader_mps: Floats<S>,
    /// The distance to the next bend or speed limit, and the speed allowed there.
    pub slow_m: Floats<S>,
    pub slow_mps: Floats<S>,
    /// The distance at which the vehicle should stop, and the distance that it must never exceed.
    pub stop_m: Floats<S>,
    pub limit_m: Floats<S>,
}

/// The motion chosen for each vehicle in a SIMD batch.
#[derive(Clone, Copy)]
pub(crate) struct Drive<S: Isa> {
    /// The input speed, or zero for a vehicle that has reached its `limit_m`.
    pub speed_mps: Floats<S>,
    pub acceleration_mps2: Floats<S>,
    /// The time until the vehicle stops or reaches its `limit_m`.
    pub duration_seconds: Floats<S>,
}

/// The maximum acceleration over `seconds` that still lets a vehicle slow to `goal_mps` within `way_m`.
#[inline(always)]
fn slowing<S: Isa>(
    speed_mps: Floats<S>,
    way_m: Floats<S>,
    goal_mps: Floats<S>,
    seconds: f32,
) -> Floats<S> {
    let evenly = (goal_mps * goal_mps - speed_mps * speed_mps) / (2.0 * way_m).max(TINY);
    let (way_m, lag_mps) =
        (way_m.gt(ARRIVAL_TOLERANCE_M).select(way_m, 0.0), 0.5 * SLOWING_MPS2 * seconds);
    let squared = lag_mps * lag_mps + goal_mps * goal_mps + (2.0 * SLOWING_MPS2) * way_m
        - speed_mps * (2.0 * lag_mps);
    let end_mps = (squared.max(0.0).sqrt() - lag_mps).max(goal_mps);
    let in_comfort = (end_mps - speed_mps) * (1.0 / seconds);
    // Brake at a constant rate if the vehicle is too fast to slow comfortably, or has nearly arrived.
    let stops_now = end_mps.eq(0.0) & way_m.gt(0.0);
    stops_now.select(evenly, speed_mps.gt(goal_mps).select(in_comfort.max(evenly), in_comfort))
}

#[inline(always)]
pub(crate) fn follow<S: Isa>(driving: &Driving, outlook: &Outlook<S>, seconds: f32) -> Drive<S> {
    let Outlook { speed_mps, max_acceleration_mps2: max, .. } = *outlook;
    let closing = (speed_mps - outlook.leader_mps) / (2.0 * (max * driving.braking_mps2).sqrt());
    let wanted_m =
        driving.standing_gap_m + (speed_mps * (outlook.headway_seconds + closing)).max(0.0);
    // A constant acceleration acts like a reaction delay, which amplifies waves in dense traffic. Using the gap
    // predicted for the next update compensates for the delay.
    let gap_m = outlook.gap_m + (outlook.leader_mps - speed_mps) * seconds;
    let (speed_ratio, gap_ratio) = (speed_mps / outlook.free_mps, wanted_m / gap_m.max(MIN_GAP_M));
    let by_model = max
        * (1.0 - (speed_ratio * speed_ratio) * (speed_ratio * speed_ratio) - gap_ratio * gap_ratio);
    // The model overreacts to a suddenly short gap, as after a lane change. Brake hard only if the vehicle could
    // not otherwise stop behind a leader that brakes firmly.
    let leader_way_m = outlook.leader_mps * outlook.leader_mps * (0.5 / FIRM_BRAKING_MPS2);
    let stopping_way_m = (outlook.gap_m - RESERVE_M + leader_way_m).max(MIN_GAP_M);
    let needed = (speed_mps * speed_mps / (2.0 * stopping_way_m)).max(FIRM_BRAKING_MPS2);
    // A vehicle may take a gentle bend too fast, but could not steer through a tight one.
    let for_bend =
        outlook.slow_mps.gt(GENTLE_BEND_MPS).select(-FIRM_BRAKING_MPS2, -MAX_BRAKING_MPS2);
    // A vehicle that reaches its stopping point at walking pace overruns it by centimetres, instead of jolting.
    let is_rolling_in = outlook.stop_m.le(2.0 * ARRIVAL_TOLERANCE_M) & speed_mps.lt(ROLLING_MPS);
    let for_stop = is_rolling_in.select(-FIRM_BRAKING_MPS2, -MAX_BRAKING_MPS2);
    let acceleration = by_model
        .max(-needed)
        .min(slowing(speed_mps, outlook.slow_m, outlook.slow_mps, seconds).max(for_bend))
        .min(slowing(speed_mps, outlook.stop_m, 0.0.into(), seconds).max(for_stop));
    let to_rest = speed_mps * (-1.0 / seconds);
    let creeps = (speed_mps + acceleration * seconds).lt(CREEP_MPS) & by_model.lt(CREEP_MPS2);
    let acceleration =
        creeps.select(acceleration.min(to_rest), acceleration).max(-MAX_BRAKING_MPS2);

    let room_m = outlook.limit_m.max(0.0);
    let within_room = (room_m * (1.0 / seconds) - speed_mps) * (2.0 / seconds);
    let stopping_in_room = speed_mps * speed_mps / (-2.0 * room_m).min(-TINY);
    let acceleration =
        acceleration.min(within_room.ge(to_rest).select(within_room, stopping_in_room));
    let stands = room_m.lt(0.001) | (speed_mps.eq(0.0) & acceleration.le(0.0));
    let (speed_mps, acceleration) =
        (stands.select(0.0, speed_mps), stands.select(0.0, acceleration));

    let resting_seconds = speed_mps / (-acceleration).max(TINY);
    let limit_mps = (speed_mps * speed_mps + 2.0 * acceleration * room_m).max(0.0).sqrt();
    let limit_seconds = 2.0 * room_m / (speed_mps + limit_mps).max(TINY);
    let duration =
        acceleration.lt(0.0).select(resting_seconds, MAX_COURSE_SECONDS).min(limit_seconds);
    Drive {
        speed_mps,
        acceleration_mps2: acceleration + 0.0,
        duration_seconds: duration.min(MAX_COURSE_SECONDS),
    }
}
