//! What a host animates of a walker: its activity and its heading.

use throng_layouts::{Floats, Ints, Isa, Mask, Vec2s};

use super::steer;
use crate::Activity;
use crate::base::clock::{Clock, ticks};
use crate::movement::motion::proposal::{Choices, turn_of};
use crate::state::stubs::course::Block;
use crate::state::stubs::intent::Aim;
use crate::state::stubs::walker::{WalkerFlags, Walkers};

/// An activity lasts this long unless danger ends it: half a second, and a little for rounding.
pub(crate) const MIN_ACTIVITY_SECONDS: f32 = 0.505;
/// Faster than this is running, and slower than this is at rest.
pub(crate) const RUNNING_MPS: f32 = 2.3;
pub(super) const AT_REST_MPS: f32 = 0.15;
/// One who goes at this pace means to run, and shows it sooner: a slow person who flees does not stroll.
const RUNNING_PACE: f32 = 2.0;
const JOGGING_MPS: f32 = 1.8;
/// It takes this much more speed to start walking, or to keep it this much less to stop running.
const HYSTERESIS_MPS: f32 = 0.1;
/// The quickest that a body turns to the way that it has chosen, and its top rate in 65,536ths of a
/// turn a second, which is 350 degrees.
const TURNING_SECONDS: f32 = 0.1;
const MAX_TURN_RATE: f32 = 63_700.0;

/// Sets the activities of the walkers from `at` on, whose speeds are chosen.
#[inline(always)]
pub(super) fn choose_activity<S: Isa>(
    (block, at): (Block, usize),
    clock: &Clock,
    is_patient: Mask<S>,
    walkers: &mut Walkers,
    choices: &mut Choices,
) {
    let (aim, old) = (Ints::load(&block.statuses.aim, at), Ints::load(&block.courses.activity, at));
    let (speed_mps, at_rest) =
        (Floats::<S>::load(&choices.speed_mps, at), Ints::load(&block.statuses.rest_activity, at));
    let travels =
        !(aim.eq(Aim::Approach as i32) | aim.eq(Aim::Stand as i32) | aim.eq(Aim::Reach as i32));
    // On a walk area, one with nowhere to go stands for its own sake.
    let is_on_area = Ints::load(&walkers.flags, at).has_any(WalkerFlags::ON_AREA.bits() as i32);
    let travels =
        travels & !(is_on_area & (aim.eq(Aim::Roam as i32) | aim.eq(Aim::Accompany as i32)));
    let was_waiting = old.eq(Activity::Waiting as i32);
    let at_rest = (at_rest.eq(0) & (is_patient | was_waiting) & travels)
        .select_ints(Activity::Waiting as i32, at_rest);
    let was_running = old.eq(Activity::Running as i32);
    let was_moving = was_running | old.eq(Activity::Walking as i32);
    let running_mps = block.paces::<S>(at).ge(RUNNING_PACE).select(JOGGING_MPS, RUNNING_MPS);
    let runs = speed_mps.gt(running_mps - was_running.select(HYSTERESIS_MPS, 0.0));
    let moving = runs.select_ints(Activity::Running as i32, Activity::Walking as i32);
    let rests = speed_mps.lt(was_moving.select(AT_REST_MPS, AT_REST_MPS + HYSTERESIS_MPS));
    let new = rests.select_ints(at_rest, moving);

    let (now, until) = (Ints::from(clock.now() as i32), Ints::load(&walkers.activity_until, at));
    let is_held = (until - now).gt(0);
    let is_alarmed = new.eq(Activity::Cowering as i32)
        | (new.eq(Activity::Running as i32) & aim.eq(Aim::Shun as i32));
    let changes = !new.eq(old) & (!is_held | is_alarmed);
    changes.select_ints(new, old).store(&mut choices.activity, at);
    // A time that has passed is refreshed, so that tick wraparound cannot put it in the future.
    let until = changes
        .select_ints(now + ticks(MIN_ACTIVITY_SECONDS) as i32, is_held.select_ints(until, now));
    block.on_lane(at).store_ints(until, &mut walkers.activity_until, at);
}

/// Turns the bodies of the walkers from `at` on to the ways that they face.
#[inline(always)]
pub(super) fn choose_turn<S: Isa>(
    (walkers, at): (&Walkers, usize),
    heading: Ints<S>,
    interval_seconds: f32,
    choices: &mut Choices,
) {
    let facing = Vec2s::load(&walkers.facing_x, &walkers.facing_y, at);
    let angle = ((steer::turns(facing) * 65_536.0).round() - heading).wrap_i16().to_floats();
    let seconds = interval_seconds.max(TURNING_SECONDS);
    heading.store(&mut choices.heading, at);
    turn_of(angle.clamp(-MAX_TURN_RATE * seconds, MAX_TURN_RATE * seconds), seconds.into())
        .store(&mut choices.turn, at);
}
