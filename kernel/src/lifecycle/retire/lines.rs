//! Tracks the stubs that run transit lines, and hands each back to its timetable when it leaves the
//! range.

use super::{GRACE_M, RetirePass};
use crate::base::fade::Fade;
use crate::state::stubs::columns::{LifecycleFlags, RoleFlags};
use crate::state::stubs::course::Way;
use crate::state::view::Transition;
use crate::{Control, Handle, Kind, Priority, Reason};

/// A vehicle this far past a stop has missed it.
const MISSED_M: f32 = 3.0;
/// A vehicle that has been stopped this long skips `SKIPPED_SECONDS` of its timetable, as soon as
/// no observer would see that.
const STUCK_SECONDS: f32 = 100.0;
const SKIPPED_SECONDS: f32 = 15.0;
/// A trip ends this far before its line does, unless a stop is still to come.
const ENDING_M: f32 = 15.0;

impl RetirePass<'_> {
    pub(super) fn follow_lines(&mut self) {
        for index in 0..self.retirer.traffic.stubs.runs.all.len() {
            let is_due = self.context.clock.is_turn(index as u32) || self.context.view.has_jumped;
            if is_due && self.retirer.traffic.stubs.runs.all[index].stub != Handle::NULL {
                self.follow_line(index);
            }
        }
    }

    fn follow_line(&mut self, index: usize) {
        let (context, stubs) = (self.context, &mut *self.retirer.traffic.stubs);
        let mut run = stubs.runs.all[index];
        // This keeps the fade's beat from wrapping.
        run.fade = Fade::hidden(context.clock.beat());
        let service = &context.city.lines()[run.line as usize];
        let is_living = |&at: &_| {
            crate::state::stubs::kind_at(at) == Some(Kind::Vehicle)
                && stubs.lifecycle(at).retired().is_none()
        };
        let Some(at) = stubs.find(run.stub).filter(is_living) else { return self.end_trip(index) };
        let (lifecycle, spot) =
            (*stubs.lifecycle(at), stubs.spot(context, Kind::Vehicle, at.row()));
        let is_taken =
            lifecycle.control() == Control::Host || lifecycle.has(LifecycleFlags::DRIVERLESS);
        let is_cut_off = matches!(stubs.way(at), Way::Blocked | Way::DeadEnd)
            || !self.retirer.traffic.streets.is_loaded(spot.cell);
        if is_taken || is_cut_off {
            return self.end_trip(index);
        }
        // Off the lanes, it may be steering round something.
        let Some(lane) = stubs.lane(at) else { return };
        let Some(leg) = run.leg_of(service, lane) else { return self.end_trip(index) };
        let metres = service.starts_m[leg] + stubs.lane_offset_m(context, Kind::Vehicle, at.row());
        let passed = service.stops_m.partition_point(|&stop_m| stop_m + MISSED_M < metres) as u32;
        (run.leg, run.next_stop) = (leg as u32, run.next_stop.max(passed));
        let seconds = (context.clock.seconds() - service.departure_seconds(run.trip)) as f32;
        run.late_seconds = seconds - service.seconds_at(metres);
        stubs.runs.all[index] = run;
        if metres > service.length_m() - ENDING_M && run.next_stop as usize >= service.stops_m.len()
        {
            return self.end_trip(index);
        }

        let is_spared = lifecycle.has(LifecycleFlags::PINNED | LifecycleFlags::REMEMBERED)
            || lifecycle.is(RoleFlags::FLAGGED)
            || lifecycle.priority() > Priority::Community
            || lifecycle.control() != Control::Throng;
        if is_spared || context.view.watchers.is_empty() {
            return;
        }
        let slot = stubs.slot_at(at).1;
        let (is_stuck, fade) =
            (stubs.drivers[slot.block()].stood_seconds[slot.row()] > STUCK_SECONDS, stubs.fade(at));
        let (own_mps, due_mps) = (
            stubs.speed_mps(at, context.clock.now()),
            service.progress(seconds - run.late_seconds).1,
        );
        let is_out = !self.is_kept(&spot, 0.0);
        let (reason, transition) = match context.departure(&spot) {
            transition @ Transition::Instant(_) if is_out => (Reason::OutOfRange, transition),
            transition @ Transition::Instant(_) if is_stuck && !context.view.is_near(&spot) => {
                (Reason::Stuck, transition)
            }
            // Its dot takes over in view, preferably at about the same speed.
            Transition::Fade
                if is_out && ((own_mps - due_mps).abs() < 1.5 || !self.is_kept(&spot, GRACE_M)) =>
            {
                run.fade = fade.settled(context.clock.beat());
                (Reason::OutOfRange, Transition::Instant(None))
            }
            _ => return,
        };

        if reason == Reason::Stuck {
            run.late_seconds -= SKIPPED_SECONDS;
        }
        if self.retirer.retire(at, reason, transition) {
            self.retirer.traffic.stubs.runs.all[index] = run;
            self.retirer.traffic.stubs.runs.set_stub(index, Handle::NULL);
        }
    }

    /// Makes a run's stub a background vehicle, which despawns as soon as that causes no pop.
    fn end_trip(&mut self, index: usize) {
        let stubs = &mut *self.retirer.traffic.stubs;
        let at = stubs
            .find(stubs.runs.all[index].stub)
            .filter(|&at| stubs.lifecycle(at).retired().is_none());
        if let Some(at) = at.filter(|&at| stubs.lifecycle(at).priority() == Priority::Community) {
            stubs.set_priority(at, Priority::Background);
            if stubs.lifecycle(at).despawn_request().is_none()
                && stubs.lifecycle(at).control() == Control::Throng
            {
                stubs.request_despawn(at, Reason::Arrived, false, self.context.clock.now());
            }
        }
        let run = &mut stubs.runs.all[index];
        (run.is_over, run.fade) = (true, Fade::hidden(self.context.clock.beat()));
        stubs.runs.set_stub(index, Handle::NULL);
    }
}
