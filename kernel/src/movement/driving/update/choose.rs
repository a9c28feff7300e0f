//! The part of a block's update that chooses each vehicle's acceleration and activity.

use super::{LINE_GAP_M, Update, causes, code, has};
use crate::movement::driving::bends::HAIRPIN_MPS;
use crate::movement::driving::follow::{Drive, MAX_BRAKING_MPS2, Outlook, follow};
use crate::movement::driving::{BUMPER_M, MAX_PACE};
use crate::movement::junctions::merge::{SLACK_PER_M, SLACK_SECONDS};
use crate::movement::motion::proposal::Choices;
use crate::movement::walking::MIN_ACTIVITY_SECONDS;
use crate::state::junctions::Turn;
use crate::state::stubs::course::{Way, numbers};
use crate::state::stubs::driver::POWER_UNITS;
use crate::state::stubs::driver::{DriverFlags, FAR_M};
use crate::state::stubs::intent::Conduct;
use crate::state::stubs::paths::Signs;
use crate::{Activity, WaitCause};
use bytemuck::cast_slice_mut;
use throng_layouts::{Floats, Ints, Isa, Mask, ROWS};

/// A vehicle that cannot brake in time for a halt is forced to stop this far past it.
const OVERRUN_M: f32 = 1.0;
/// The brake lights come on above this deceleration.
const BRAKE_LIGHTS_MPS2: f32 = 0.7;
/// A vehicle starts waiting for its turn below this speed, and stops waiting above this fraction of the limit.
const WAITING_MPS: f32 = 1.0;
const FLOWING_SHARE: f32 = 0.8;
/// Braking harder than this ends any activity immediately.
const EMERGENCY_MPS2: f32 = 4.5;
/// In a hairpin the leader's tail swings back, so a driver keeps this extra gap, starting this far before the bend.
const SWING_M: f32 = 2.5;
const HAIRPIN_AHEAD_M: f32 = 16.0;
/// The extra gap to a leader that needs room to turn round.
const TURNING_ROOM_M: f32 = 10.0;

impl Update<'_> {
    /// Chooses accelerations for one SIMD batch, starting at row `at`, and writes each vehicle's travel to
    /// `ways_m`. Returns a bit mask of the vehicles whose trajectories must be aimed again.
    #[inline(always)]
    pub(super) fn choose<S: Isa>(
        &mut self,
        at: usize,
        choices: &mut Choices,
        ways_m: &mut [f32; ROWS],
    ) -> u32 {
        let (block, drivers, sightings) = (self.block, &mut *self.drivers, &self.sightings);
        let (context, seconds) = (self.lookout.context, self.interval_seconds);
        let (driving, on_lane) = (&context.config.driving, block.on_lane::<S>(at));
        let offset_m = Floats::<S>::load(&drivers.offset_m, at);
        let (half_m, free_mps) =
            (Floats::load(&drivers.half_length_m, at), Floats::load(&drivers.free_mps, at));
        let (leader_m, moving_m) =
            (Floats::load(&sightings.tail_m, at), Floats::load(&sightings.moving_tail_m, at));
        let (follows_body, tail_m) = (moving_m.lt(leader_m), moving_m.min(leader_m));
        let moving_mps = Floats::load(&sightings.moving_mps, at);
        let (end_m, halt_m) =
            (Floats::load(&drivers.granted_m, at) - half_m, Floats::load(&drivers.halt_m, at));
        let stop_m = halt_m.min(end_m - LINE_GAP_M);
        // Before two vehicles merge they may be nearly abreast, so the follower relies on the distance that its
        // leader would cover even under braking.
        let (joint_m, leader_mps) = (
            Floats::load(&drivers.joint_m, at) - offset_m,
            Floats::load(&sightings.leader_mps, at),
        );
        let sure_m = (leader_mps - 0.5 * MAX_BRAKING_MPS2 * seconds).max(0.0) * seconds;
        let leader_m = leader_m + joint_m.gt(0.0).select(sure_m, 0.0);
        let behind_m = leader_m.min(moving_m + moving_mps * seconds) - half_m - BUMPER_M;
        let briskness = driving.variety * Floats::load(&drivers.temper, at);
        let speed_mps = Floats::load(&choices.speed_mps, at);
        let slack_m = (SLACK_PER_M * joint_m).min(speed_mps * SLACK_SECONDS).max(0.0);
        let (slow_m, slow_mps) =
            (Floats::load(&drivers.slow_m, at) - offset_m, Floats::load(&drivers.slow_mps, at));
        let swing_m =
            ((HAIRPIN_AHEAD_M - slow_m) * (2.0 * SWING_M / HAIRPIN_AHEAD_M)).clamp(0.0, SWING_M);
        let signs = Ints::<S>::load(&sightings.signs, at);
        let swing_m = slow_mps.lt(HAIRPIN_MPS).select(swing_m, 0.0);
        let its_swing_m = signs.has_any(i32::from(Signs::SWINGS.bits())).select(SWING_M / 2.0, 0.0);
        let room_m = signs.has_any(i32::from(Signs::NEEDS_ROOM.bits())).select(TURNING_ROOM_M, 0.0);
        let slack_m = slack_m - swing_m.max(its_swing_m).max(room_m);
        let gap_percent = Ints::<S>::load(&drivers.gap_percent, at);
        let outlook = Outlook {
            speed_mps,
            free_mps: (free_mps * block.paces(at).min(MAX_PACE)).max(0.1),
            max_acceleration_mps2: driving.acceleration_mps2
                * (1.0 + briskness)
                * (Ints::<S>::load(&drivers.power, at).to_floats() / POWER_UNITS),
            headway_seconds: driving.headway_seconds
                * (1.0 - briskness)
                * gap_percent.eq(0).select(1.0, gap_percent.to_floats() / 100.0),
            gap_m: tail_m - offset_m - half_m + follows_body.select(0.0, slack_m),
            leader_mps: follows_body.select(moving_mps, leader_mps),
            slow_m,
            slow_mps,
            stop_m: Mask::from_bits(self.held >> at).select(0.0, stop_m - offset_m),
            limit_m: behind_m.min(end_m).min(halt_m + OVERRUN_M) - offset_m,
        };
        let Drive { speed_mps, acceleration_mps2, duration_seconds } =
            follow(driving, &outlook, seconds);
        speed_mps.store(&mut choices.speed_mps, at);
        acceleration_mps2.store(&mut choices.acceleration_mps2, at);
        duration_seconds.store(&mut choices.duration_seconds, at);

        let queue_m = Floats::load(&sightings.resting_tail_m, at) - half_m - driving.standing_gap_m;
        // Followers must not enter a junction relying on room that an obstacle stops this vehicle from clearing.
        let is_obstructed = causes::<S>(&drivers.halt_cause, at).eq(code(WaitCause::Body))
            | has(Ints::load(&drivers.flags, at), DriverFlags::PULLED_OVER);
        let rest_m = queue_m.min(is_obstructed.select(halt_m.min(end_m), end_m));
        on_lane.store(rest_m, &mut drivers.rest_m, at);
        let stands = speed_mps.eq(0.0) & acceleration_mps2.eq(0.0);
        // Pedestrians may cross in front of a stalled vehicle, so it must check for them before it moves off.
        (on_lane & stands).store(-FAR_M, &mut drivers.wary_m, at);

        let (line_cause, flags) =
            (causes::<S>(&drivers.line_cause, at), Ints::load(&drivers.flags, at));
        let is_behind = (tail_m - half_m - driving.standing_gap_m).lt(stop_m);
        let cause = is_behind.select_ints(
            follows_body.select_ints(code(WaitCause::Body), code(WaitCause::Queue)),
            stop_m.eq(halt_m).select_ints(causes(&drivers.halt_cause, at), line_cause),
        );
        let is_queued = cause.eq(code(WaitCause::Queue));
        let is_excused = (is_queued & signs.has_any(i32::from(Signs::EXCUSED.bits())))
            | cause.eq(code(WaitCause::Halt))
            | (!is_queued & cause.eq(line_cause) & has(flags, DriverFlags::EXCUSED));
        let way = is_excused.select_ints(Way::Held as i32, Way::Open as i32);
        let way = line_cause.eq(code(WaitCause::Closure)).select_ints(Way::Blocked as i32, way);
        let way = line_cause.eq(code(WaitCause::DeadEnd)).select_ints(Way::DeadEnd as i32, way);
        way.store(&mut choices.way, at);
        on_lane.store_ints::<u8>(
            stands.select_ints(cause, 0),
            cast_slice_mut(&mut drivers.cause),
            at,
        );

        let is_braking = acceleration_mps2.lt(-BRAKE_LIGHTS_MPS2);
        let moving = is_braking.select_ints(Activity::Braking as i32, Activity::Driving as i32);
        let yields =
            Ints::<S>::load(&drivers.conduct, at).has_any(i32::from(Conduct::YIELDS.bits()));
        let standing = (has(flags, DriverFlags::PULLED_OVER) & !yields)
            .select_ints(Activity::Standing as i32, Activity::Waiting as i32);
        let (shown, shown_seconds) =
            (Ints::load(&block.courses.activity, at), Floats::load(&drivers.activity_seconds, at));
        let may_change =
            shown_seconds.ge(MIN_ACTIVITY_SECONDS) | acceleration_mps2.lt(-EMERGENCY_MPS2);
        let activity = may_change.select_ints(stands.select_ints(standing, moving), shown);
        (on_lane & !activity.eq(shown)).store(0.0, &mut drivers.activity_seconds, at);
        activity.store(&mut choices.activity, at);

        let end_mps = speed_mps + acceleration_mps2 * seconds;
        let since = Ints::load(numbers(&drivers.waiting_since), at);
        let starts_waiting = end_mps.lt(WAITING_MPS) & since.eq(0);
        let flows = end_mps.gt(FLOWING_SHARE * free_mps) & line_cause.eq(0);
        let since = starts_waiting
            .select_ints(Turn::now(&context.clock).0 as i32, flows.select_ints(0, since));
        on_lane.store_ints::<u32>(since, cast_slice_mut(&mut drivers.waiting_since), at);

        // The next update may come one step late.
        let seconds = duration_seconds.min(seconds + context.clock.dt());
        let way_m = seconds * (speed_mps + 0.5 * acceleration_mps2 * seconds);
        way_m.store(ways_m, at);
        (on_lane & !stands & (offset_m + way_m).gt(Floats::load(&drivers.aimed_m, at))).to_bits()
    }
}
