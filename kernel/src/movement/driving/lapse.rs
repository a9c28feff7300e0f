//! Decides when a vehicle must give up part of its grant. `errands` then releases the lanes.

use super::Vehicle;
use super::escape::CYCLE_SECONDS;

use crate::city::LaneId;
use crate::city::rules::{Other, Stretch};
use crate::movement::Lookout;
use crate::state::stubs::driver::{Cause, FAR_M};
use crate::state::stubs::intent::Conduct;
use crate::state::stubs::paths::Leg;
use crate::{LaneState, WaitCause};

/// After queuing this long, or sooner in a deadlock, a vehicle gives up its grant ahead, except for this distance.
const IDLE_GRANT_SECONDS: f32 = 40.0;
const IDLE_GRANT_SPARE_M: f32 = 0.5;
/// Maximum interval between checks of a green light, in case the settings have changed.
const MAX_GREEN_SECONDS: f32 = 2.0;

impl Vehicle<'_> {
    /// Shortens the grant if a signal has changed, a lane ahead is no longer open, or the vehicle will not reach
    /// its junction, provided that it can still stop. Returns whether the grant was shortened.
    pub fn lapse(&mut self) -> bool {
        let late = self.late_stop_m().map(|stop_m| (stop_m, WaitCause::Signal));
        let cut = self.cause_to_shorten_grant().or(late).or_else(|| self.idle_grant_cut());
        let Some((cut_m, cause)) = cut else { return false };
        let driver = &mut *self.driver;
        (driver.granted_m, driver.line_cause) = (cut_m, Cause::of(cause));
        driver.rest_m = driver.rest_m.min(cut_m - driver.half_length_m);
        driver.details.gate.is_known = 0;
        driver.line_m = if driver.line_m < cut_m { driver.line_m } else { -FAR_M };
        true
    }

    /// Where to cut a grant that the vehicle cannot use because of a long queue. A bus in the next lane may need
    /// that ground, and the queue may be waiting for that bus.
    fn idle_grant_cut(&self) -> Option<(f32, WaitCause)> {
        let (city, driver) = (&*self.lookout.context.city, &*self.driver);
        let cut_m = driver.nose_m() + IDLE_GRANT_SPARE_M;
        let is_in_cycle = || {
            let blocker = self.lookout.stubs.paths.presence(driver.id).blocker;
            self.lookout.waits_for(blocker, driver.id)
        };
        if driver.stood_seconds < CYCLE_SECONDS
            || !driver.cause.is(WaitCause::Queue)
            || driver.granted_m < cut_m + IDLE_GRANT_SPARE_M
            || (driver.stood_seconds < IDLE_GRANT_SECONDS && !is_in_cycle())
        {
            return None;
        }
        let on_leg = |leg: &Leg, from_m: f32, to_m: f32| from_m - leg.start_m..to_m - leg.start_m;
        let can_stand = self.legs().all(|leg| {
            let body = on_leg(leg, driver.tail_m(), cut_m);
            let metres = |at_m: f32| at_m.clamp(0.0, leg.length_m) as u8;
            let body = Stretch(metres(body.start), metres(body.end.ceil())).bits();
            city.keep_clear(leg.lane, driver.is_large()) & body == 0
        });
        let is_contested = |leg: &Leg| {
            let unused = on_leg(leg, cut_m, driver.granted_m);
            (city.overlaps(leg.lane))
                .any(|it| it.other == Other::Road && it.stretches[1].meets(&unused))
        };
        (can_stand && self.legs().any(is_contested)).then_some((cut_m, WaitCause::Queue))
    }

    /// Whether this vehicle and one from another lane are both merging into `joint`. They follow each other by
    /// their claims on that lane, so neither may give up its claim inside the merge.
    fn is_merging_into(&self, joint: LaneId) -> bool {
        let way_in = |id| self.lookout.merging_leg(id, joint).map(|leg| leg.lane);
        way_in(self.driver.id).is_some_and(|own| {
            self.lookout
                .claimants(joint)
                .any(|other| way_in(other.id()).is_some_and(|it| it != own))
        })
    }

    fn cause_to_shorten_grant(&mut self) -> Option<(f32, WaitCause)> {
        let (Lookout { context, streets, .. }, driver) = (self.lookout, &*self.driver);
        let soonest_m = self.soonest_stop_m();
        let can_stop_at_line = driver.line_m >= soonest_m;
        let mut ahead = self.legs().filter(|leg| leg.start_m >= soonest_m);
        if streets.has_restrictions()
            && let Some(shut) = ahead.find(|leg| {
                streets.lane_state(&context.city, leg.lane) != LaneState::Open
                    && ((can_stop_at_line && driver.line_m < leg.start_m)
                        || !self.is_merging_into(leg.lane))
            })
        {
            let cut_m =
                if can_stop_at_line { driver.line_m.min(shut.start_m) } else { shut.start_m };
            return Some((cut_m, WaitCause::HeldLane));
        }
        if !can_stop_at_line {
            return None;
        }
        let (line_m, signal) = (driver.line_m, driver.details.line_signal);
        let queue_m = driver.rest_m + 2.0 * context.config.driving.standing_gap_m;
        let stops_short = driver.halt_m.min(queue_m) + driver.half_length_m < line_m
            || driver.shows(Conduct::YIELDS);
        let green_seconds = self.go_seconds(signal, self.onward());
        self.driver.green_seconds = green_seconds.min(MAX_GREEN_SECONDS);
        if green_seconds <= 0.0 {
            return Some((line_m, WaitCause::Signal));
        }
        stops_short.then_some((line_m, WaitCause::Queue))
    }
}
