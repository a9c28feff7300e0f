//! How long a walker's course stays right: until a corner, a kerb or a road, or until it would meet
//! somebody. Whoever then comes its way unforeseen wakes it.

use glam::Vec2;

use super::bodies::BODY_AHEAD_M;
use super::steer::{Choice, Walker};
use super::wish::{LOOK_AHEAD_M, Lookout, Move, Wishing};
use crate::Kind;
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::STEADY_UNTIL;
use crate::state::stubs::course::LONGEST_STEADY_SECONDS;
use crate::state::stubs::intent::Aim;
use crate::state::stubs::leg::ROAD_AHEAD_M;
use crate::state::view::Solid;

/// The furthest that a steady walker gets from the middle of its course.
pub(super) const HALF_COURSE_M: f32 = 1.45;
/// Two meet if they come this near, which is less than friends keep who walk abreast.
const MEETING_M: f32 = 0.58;
/// A walker steers from this long before a meeting, and wakes the other a little sooner.
const STEERING_SECONDS: f32 = 1.2;
pub(super) const WAKING_SECONDS: f32 = 1.3;
/// A choice this near to the wish owes nothing to anybody else.
const UNDISTURBED_MPS: f32 = 0.08;
/// A steady walker is on its line, or makes for it no faster than this.
const SIDLING_MPS: f32 = 0.3;
/// The cosine of a turn too small to round, and of one too small to stand still for.
const STRAIGHT: f32 = 0.985;
/// How far before a lane that may be shut a walker starts to mind it.
const STOPPING_M: f32 = 2.0;
/// How far a walker goes where a vehicle could be without looking for one: less than it looks ahead.
const BY_ROAD_M: f32 = 0.75 * ROAD_AHEAD_M;
/// One who waits for a gap looks this often, which also keeps its demand from lapsing.
pub(super) const LOOKING_SECONDS: f32 = 0.55;

/// A walker with nobody within notice chooses no more often than this.
pub(super) const ALONE_SECONDS: f32 = 0.1;

/// How soon two would meet, if ever, from the other's offset and relative velocity.
#[inline(always)]
pub(super) fn meeting_seconds(offset: Vec2, velocity: Vec2) -> Option<f32> {
    let (closing, speed_squared) = (-offset.dot(velocity), velocity.length_squared());
    let discriminant =
        closing * closing - speed_squared * (offset.length_squared() - MEETING_M * MEETING_M);
    ((closing > 0.0) & (discriminant > 0.0))
        .then(|| (closing - discriminant.sqrt()) / speed_squared)
}

impl Lookout<'_> {
    /// How long a walker's wish would hold if nobody else were about.
    #[inline(always)]
    pub fn steady_seconds(
        &self,
        Wishing { leg, place, walker, plan, .. }: &Wishing,
        aim: Aim,
    ) -> f32 {
        let speed_mps = walker.free_mps;
        if matches!(plan.next_move, Move::GoOn | Move::TurnRound) {
            return 0.0;
        } else if speed_mps == 0.0 {
            return if aim == Aim::Accompany && !plan.is_waiting {
                LOOKING_SECONDS
            } else {
                LONGEST_STEADY_SECONDS
            };
        } else if !aim.travels() || walker.wish.dot(leg.right()).abs() * speed_mps > SIDLING_MPS {
            return 0.0;
        }
        let minding_m = if leg.is_before_crossing() {
            STOPPING_M
        } else if leg.next_along().dot(leg.along()) < STRAIGHT {
            LOOK_AHEAD_M
        } else if plan.next_lane.some().is_none() || self.traffic.streets.has_restrictions() {
            STOPPING_M
        } else {
            0.0
        };
        let end_m =
            leg.funnel_m(place.y).map_or(leg.end_m(place.y), |funnel_m| funnel_m - LOOK_AHEAD_M);
        let road_m = Some(leg.road_m(place.x)).filter(|&road_m| road_m > 0.0);
        let way_m = (end_m - minding_m - place.x).min(road_m.unwrap_or(0.0) + BY_ROAD_M);
        (way_m.min(2.0 * HALF_COURSE_M) / speed_mps).min(LONGEST_STEADY_SECONDS)
    }
}

/// Gives how long a choice holds, if that is past the walker's next update, and makes it one that is
/// right for so long. It would hold for `alone_seconds` if nobody else were about.
#[inline(always)]
pub(super) fn keep(
    walker: Walker,
    choice: &mut Choice,
    [alone_seconds, meeting_seconds]: [f32; 2],
) -> Option<f32> {
    let (seconds, intended) =
        (alone_seconds.min(meeting_seconds - STEERING_SECONDS), walker.wish * walker.free_mps);
    if seconds < 2.0 * walker.interval_seconds
        || choice.velocity.distance_squared(intended) > UNDISTURBED_MPS * UNDISTURBED_MPS
        || choice.facing.dot(walker.wish) < STRAIGHT
    {
        return None;
    }
    if walker.free_mps == 0.0 {
        return (choice.velocity == Vec2::ZERO).then_some(seconds);
    }
    // It aims at its line where the course ends, or it would cross that.
    let across = walker.along.perp();
    let excess = 1.0 - LOOK_AHEAD_M / (walker.free_mps * seconds).max(LOOK_AHEAD_M);
    let facing = (walker.wish - across * (walker.wish.dot(across) * excess)).normalize();
    *choice =
        Choice { velocity: facing * walker.free_mps, facing, amount: super::steer::turns(facing) };
    Some(seconds)
}

/// Ends the steady courses of those that a body is near.
pub(crate) fn wake_by_bodies(context: &Context, stubs: &mut Stubs, woken: &mut Vec<u32>) {
    let time = context.clock.before();
    let reach_m = |solid: &Solid| solid.half_m.element_sum() + BODY_AHEAD_M;
    for solid in context.view.bodies.all() {
        stubs.fetch_around(solid.position, reach_m(solid));
    }
    for solid in context.view.bodies.all() {
        let reach_m = reach_m(solid);
        woken.clear();
        woken.extend(stubs.people_near(solid.position, reach_m, time).map(|(row, _)| row as u32));
        woken
            .iter()
            .for_each(|&row| stubs.table_mut(Kind::Person)[STEADY_UNTIL][row as usize] = time);
    }
}
