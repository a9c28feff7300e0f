//! Retires the stubs of a replica. Only the server decides which stubs despawn; the replica decides
//! when.

use super::RetirePass;
use crate::base::clock::{seconds, ticks_between};
use crate::base::fade::Fade;
use crate::state::stubs::columns::LifecycleFlags;
use crate::state::stubs::course::HORIZON_SECONDS;
use crate::state::view::{PopException, Spot, Transition};
use crate::{Activity, Handle, Kind};

impl RetirePass<'_> {
    pub(super) fn judge_copy(&mut self, spot: &Spot, row: usize, transition: Transition) {
        let (stubs, at, now) =
            (&mut *self.retirer.traffic.stubs, spot.kind.at(row), self.context.clock.now());
        let lifecycle = *stubs.lifecycle(at);
        let Some(reason) = lifecycle.despawn_request() else { return };
        let mover = if lifecycle.has(LifecycleFlags::RIDING) { Kind::Vehicle } else { spot.kind };
        let transition = match transition {
            _ if lifecycle.has(LifecycleFlags::FORCED_OUT) => {
                transition.overridden(PopException::Forced)
            }
            _ => self
                .context
                .transition_of_copy(&Spot { kind: mover, ..*spot }, stubs.speed_mps(at, now)),
        };
        let (block, row) = stubs.block_at(at);
        // A stub that cannot despawn because it stays in view stops at the end of its trajectory.
        if seconds(ticks_between(block.courses.since[row], now)) > HORIZON_SECONDS {
            stubs.stop(at, now);
            if matches!(
                stubs.activity(at),
                Activity::Walking | Activity::Running | Activity::Driving
            ) {
                stubs.set_activity(at, Activity::Standing);
            }
        }
        if !self.retirer.retire(at, reason, transition) {
            self.retirer.traffic.stubs.wake(at, now);
        }
    }

    /// Tracks how far along its line each stub is, and returns the runs of despawned stubs to their
    /// timetables.
    pub(super) fn follow_copies_on_lines(&mut self) {
        let (context, stubs) = (self.context, &mut *self.retirer.traffic.stubs);
        for place in (0..stubs.runs.with_stubs().len()).rev() {
            let (stub, index) = stubs.runs.with_stubs()[place];
            let at = stubs.find(stub).filter(|&at| stubs.lifecycle(at).retired().is_none());
            let position = at.map(|at| stubs.position(at, context.clock.now()));
            let run = &mut stubs.runs.all[index as usize];
            let service = &context.city.lines()[run.line as usize];
            run.fade = Fade::hidden(context.clock.beat());
            let Some(position) = position else {
                stubs.runs.set_stub(index as usize, Handle::NULL);
                continue;
            };
            let metres = service.metres_near(run.segment.start_m, position);
            let seconds = (context.clock.seconds() - service.departure_seconds(run.trip)) as f32;
            (run.segment.start_m, run.late_seconds) =
                (metres, seconds - service.seconds_at(metres));
            run.segment.seconds = [0.0; 2];
        }
    }
}
