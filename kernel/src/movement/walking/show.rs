//! The pedestrian state that a host animates: activity and heading.

use throng_layouts::{Floats, Ints, Isa, Mask, Vec2s};

use super::steer;
use crate::Activity;
use crate::base::clock::{Clock, ticks};
use crate::movement::motion::proposal::{Choices, turn_of};
use crate::state::stubs::course::Block;
use crate::state::stubs::intent::Aim;
use crate::state::stubs::walker::{WalkerFlags, Walkers};

/// Minimum duration of an activity, unless danger ends it: half a second, plus a margin for rounding.
pub(crate) const MIN_ACTIVITY_SECONDS: f32 = 0.505;
/// The speed above which a pedestrian is running, and the speed below which it is at rest.
pub(crate) const RUNNING_MPS: f32 = 2.3;
pub(super) const AT_REST_MPS: f32 = 0.15;
/// A pedestrian at this pace intends to run, and shows it from a lower speed, so a slow person who flees does not
/// stroll.
const RUNNING_PACE: f32 = 2.0;
const JOGGING_MPS: f32 = 1.8;
/// Starting to walk takes this much more speed, and running continues down to this much less.
const HYSTERESIS_MPS: f32 = 0.1;
/// Minimum time to turn to the chosen direction, and the maximum turn rate in 1/65,536 turns per second (350
/// degrees per second).
const TURNING_SECONDS: f32 = 0.1;
const MAX_TURN_RATE: f32 = 63_700.0;

/// Sets the activities of the pedestrians from row `at` onward. Their speeds must already be chosen.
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
    // On a walk area, a roaming pedestrian stops by choice and is not waiting.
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
    // Refresh an expired timestamp, so that tick wraparound cannot put it in the future.
    let until = changes
        .select_ints(now + ticks(MIN_ACTIVITY_SECONDS) as i32, is_held.select_ints(until, now));
    block.on_lane(at).store_ints(until, &mut walkers.activity_until, at);
}

/// Turns the headings of the pedestrians from row `at` onward towards their facing directions.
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
