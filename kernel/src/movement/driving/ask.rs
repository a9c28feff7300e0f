//! Decides whether to extend a vehicle's grant to the next place where it may stop. Only the vehicle's own state
//! changes here: `errands` claims and releases the lanes.

use super::escape::JAM_SECONDS;
use super::plan::{Extension, LEGS, PATIENCE_SECONDS};
use super::{Vehicle, stopping_m};
use crate::Mode;
use crate::city::LaneId;
use crate::city::rules::LaneRule;
use crate::movement::Lookout;
use crate::movement::junctions::grant::{LEAD_SECONDS, Lasts, Refusal, Requester};
use crate::movement::junctions::signals;
use crate::movement::routes::Routes;
use crate::state::junctions::{OVERDUE_LEAD_SECONDS, OVERDUE_SECONDS, Turn};
use crate::state::stubs::driver::{Cause, DriverFlags, FAR_M, Gate, Hold};
use crate::state::stubs::intent::{Aim, Conduct};
use crate::state::stubs::tiles::Header;
use crate::{Handle, Wait, WaitCause};

/// A vehicle requests an extension this long before it would have to brake, plus this distance. The time is also
/// the gap that yielding vehicles must leave it.
pub(super) const REQUEST_SECONDS: f32 = 1.0;
pub(super) const REQUEST_M: f32 = 15.0;
/// Above this urban speed, a vehicle requests a merge earlier, by the excess speed times this time, so that it
/// finds a gap without braking for the stop line.
pub(super) const TOWN_MPS: f32 = 14.0;
pub(super) const MERGING_SECONDS: f32 = 6.0;
/// A vehicle that must yield makes its request only within this distance, so it slows on the approach.
const YIELD_M: f32 = 15.0;
/// At a stop sign, a vehicle makes its request only once it has stopped this close to the stop line.
const STOP_LINE_M: f32 = 3.0;
/// Maximum interval between checks of a red light, far from and near an observer. The host may change the light.
const FAR_RED_SECONDS: f32 = 2.0;
const NEAR_RED_SECONDS: f32 = 0.5;
/// Retry intervals when vehicles, and when pedestrians, block the way. A demand lasts longer than either.
const RETRY_SECONDS: f32 = 0.35;
const PEOPLE_RETRY_SECONDS: f32 = 0.6;
/// A waiting vehicle replans within this time, so that it renews its demand before the demand expires.
const HOLD_SECONDS: f32 = 1.2;
/// How long a vehicle waits at an obstacle in a junction before it tries other exits, and how many it tries at once.
const BODY_PATIENCE_SECONDS: f32 = 3.0;
const MAX_DRAWS: usize = 8;
/// An overdue vehicle's turn moves earlier by this many seconds for each second stopped.
const OVERDUE_GAIN: f32 = 1.25;
/// A vehicle that has missed a green and been stopped this long is no longer legitimately stopped: it counts as stuck.
const MAX_EXCUSED_SECONDS: f32 = 75.0;
/// A vehicle that has waited through a red light becomes overdue this long into the green.
const GREEN_PATIENCE_SECONDS: f32 = 9.0;
/// A vehicle that is stopped at a green light is overdue for the last seconds in which it could start. That is the
/// time in which oncoming vehicles that are too near to stop clear the junction. The start of a green is exempt.
const GREEN_START_SECONDS: f32 = 3.0;
const LAST_CHANCE_SECONDS: f32 = 8.0;

/// Until it is overdue, a vehicle at a sign yields to vehicles that arrived up to this much later.
const SIGN_DELAY_SECONDS: f32 = 90.0;

/// A tram has right of way over all traffic that is not overdue, except pedestrians with a green light.
const TRAM_LEAD_SECONDS: f32 = 60.0;

/// The lead in the right-of-way order that a gate gives to a vehicle.
#[inline]
fn lead_seconds(gate: Gate) -> f32 {
    match gate.gives_way {
        _ if !gate.must_slow() => LEAD_SECONDS,
        LaneRule::YIELDS_TO_SIGN.. => -SIGN_DELAY_SECONDS,
        _ => 0.0,
    }
}

/// How far ahead of its nose a vehicle wants its grant to reach.
#[inline]
pub(super) fn request_m(speed_mps: f32) -> f32 {
    junction_request_m(speed_mps) + (speed_mps - TOWN_MPS).max(0.0) * MERGING_SECONDS
}

/// The distance within which a vehicle may request a junction that is not a merge.
#[inline]
fn junction_request_m(speed_mps: f32) -> f32 {
    stopping_m(speed_mps) + speed_mps * REQUEST_SECONDS + REQUEST_M
}

/// Inputs to a grant request, other than the vehicle's own state.
#[derive(Clone, Copy)]
pub(super) struct RequestInputs<'a> {
    /// Set if the vehicle has a task.
    pub routes: Option<&'a Routes>,
    pub is_near: bool,
}

impl<'a> RequestInputs<'a> {
    #[inline]
    pub fn of(routes: &'a Routes, aim: Aim, header: &Header) -> Self {
        Self { routes: (aim != Aim::Roam).then_some(routes), is_near: header.is_near() }
    }
}

pub(super) enum GrantResult {
    /// The vehicle may take this extension, with this turn.
    Granted(Extension, Turn),
    /// The extension will soon be free. Until then, a demand keeps vehicles with later turns off it.
    Waits(Extension, Turn),
    /// The vehicle has waited a long time for room on this extension, and should book the next room that opens.
    Starved(Extension),
    Refused,
}

impl Vehicle<'_> {
    pub fn ask(&mut self, inputs: RequestInputs) -> GrantResult {
        // Most refusals come from the gate or from the previous blocker, and need no planning.
        let gate = self.driver.details.gate;
        if gate.is_known != 0 && inputs.routes.is_none() && !self.lookout.streets.has_restrictions()
        {
            if let Err(refusal) = self.check_gate(gate) {
                self.try_later(inputs, gate, refusal);
                return GrantResult::Refused;
            }
            if self.is_still_held() {
                self.driver.ask_seconds = RETRY_SECONDS;
                return GrantResult::Refused;
            }
        }
        if inputs.routes.is_none() && self.driver.stood_seconds > BODY_PATIENCE_SECONDS {
            self.redraw_to_avoid_bodies();
        }
        let plan = match self.plan(inputs.routes) {
            Ok(plan) => plan,
            Err(cause) => {
                self.record_refusal(cause.into());
                return GrantResult::Refused;
            }
        };
        let turn = self.turn_at(&plan);
        let Err(refusal) = self.check(&plan, turn) else { return GrantResult::Granted(plan, turn) };
        self.try_later(inputs, plan.gate, refusal);
        self.driver.details.hold.turn = turn;
        match refusal.wait.cause {
            _ if refusal.is_passing || self.insists(&refusal) => GrantResult::Waits(plan, turn),
            WaitCause::NoRoom if self.is_overdue() => GrantResult::Starved(plan),
            _ => GrantResult::Refused,
        }
    }

    /// The vehicle's place in the right-of-way order for contested ground.
    fn turn_at(&self, plan: &Extension) -> Turn {
        let gate = plan.gate;
        let (now, driver) = (Turn::now(&self.lookout.context.clock), &*self.driver);
        let since = if driver.waiting_since == Turn::NONE { now } else { driver.waiting_since };
        let lead_seconds =
            if driver.is_of(Mode::Tram) { TRAM_LEAD_SECONDS } else { lead_seconds(gate) };
        let usual = since.plus(-lead_seconds);
        let is_overdue = match gate.signal {
            0 => self.is_overdue(),
            _ => driver.stood_seconds > JAM_SECONDS || self.would_miss_green(plan),
        };
        // The turn moves slightly earlier over time, so that rounding never ranks the vehicle behind its own last
        // demand.
        let overdue = now.plus(-OVERDUE_LEAD_SECONDS - OVERDUE_GAIN * driver.stood_seconds);
        if is_overdue || driver.shows(Conduct::RUNS_LIGHTS) {
            usual.earlier_of(overdue)
        } else {
            usual
        }
        .of_bus(driver.is_large())
    }

    /// Whether a vehicle that yields, as in a left turn, must go now or wait for a whole cycle of its signal.
    fn would_miss_green(&self, plan: &Extension) -> bool {
        let (Lookout { context, junctions, .. }, signal) = (self.lookout, plan.gate.signal);
        if self.driver.stood_seconds == 0.0 {
            return false;
        }
        let gone_seconds = signals::aspect(context, junctions, signal).gone_seconds;
        let is_ending = || self.go_seconds(signal, plan.legs().iter()) < LAST_CHANCE_SECONDS;
        (self.is_overdue() && gone_seconds > GREEN_PATIENCE_SECONDS)
            || (gone_seconds > GREEN_START_SECONDS && is_ending())
    }

    fn redraw(&mut self) {
        let details = &mut self.driver.details;
        (details.hops, details.gate.is_known) = (details.hops.wrapping_add(LEGS as u32), 0);
    }

    /// Redraws the random choice of lanes until no body blocks the path, up to `MAX_DRAWS` times.
    fn redraw_to_avoid_bodies(&mut self) {
        let (city, cell) = (&*self.lookout.context.city, self.driver.details.lane.cell());
        let has_bodies =
            self.lookout.context.view.bodies.near(city.cell_index(cell)).next().is_some();
        for _ in 0..if has_bodies { MAX_DRAWS } else { 0 } {
            let plan = self.plan(None).ok();
            let wait = plan.and_then(|plan| self.obstacle_on(&plan, plan.landing_m?));
            if wait.is_none_or(|wait| wait.cause != WaitCause::Body) {
                return;
            }
            self.redraw();
        }
    }

    /// Whether the vehicle places a demand even though its blockers are stopped, as when a queue never clears its path.
    fn insists(&self, refusal: &Refusal) -> bool {
        refusal.wait.cause == WaitCause::RightOfWay && self.is_overdue()
    }

    pub fn is_overdue(&self) -> bool {
        self.driver.stood_seconds > OVERDUE_SECONDS
    }

    fn is_still_held(&self) -> bool {
        let Lookout { context, stubs, junctions, time, .. } = self.lookout;
        let (details, now) = (&self.driver.details, Turn::now(&context.clock));
        let Hold { until, lane, turn, revision, middle_m, rest_m } = details.hold;
        if until == Turn::NONE || !now.is_before(until) {
            return false;
        }
        if let Some(lane) = lane.some() {
            return junctions.lane(&context.city, lane).demand.is_before(turn, now);
        }
        let blocker = stubs.paths.presence(details.line_blocker);
        blocker.revision == revision
            && blocker.offset_at(time) < middle_m
            && blocker.rest_m < rest_m
    }

    fn check(&mut self, plan: &Extension, turn: Turn) -> Result<(), Refusal> {
        if let Some(landing_m) = plan.landing_m {
            self.check_gate(plan.gate)?;
            if self.go_seconds(plan.gate.signal, plan.legs().iter()) <= 0.0 {
                return Err(WaitCause::Signal.into());
            }
            if let Some(wait) = self.obstacle_on(plan, landing_m) {
                return Err(Refusal { wait, ..wait.cause.into() });
            }
            self.lookout.check_room(self.driver, plan.legs(), [landing_m, plan.end_m])?;
            self.check_booking(plan, landing_m)?;
        }
        let Self { lookout, driver, speed_mps } = self;
        let (lookout, speed_mps, is_large) = (*lookout, *speed_mps, driver.is_large());
        Requester { lookout, driver: Some(driver), speed_mps, is_large, turn }
            .check_overlaps(plan.legs(), driver.granted_m..plan.end_m)
    }

    /// Fails if the vehicle would take room that is booked by a vehicle that has waited longer, unless that vehicle
    /// is waiting for this one.
    fn check_booking(&self, plan: &Extension, landing_m: f32) -> Result<(), Refusal> {
        let (Lookout { context, stubs, junctions, .. }, driver) = (self.lookout, &*self.driver);
        let now = Turn::now(&context.clock);
        let since = now.plus(-driver.stood_seconds);
        let mut bookings =
            plan.legs()[1..].iter().filter_map(|it| junctions.bookings.of(it.lane, now));
        let Some(booking) = bookings.find(|it| {
            it.length_m > 0.0
                && it.turn.is_before(since)
                && !self.lookout.waits_for(it.vehicle, driver.id)
        }) else {
            return Ok(());
        };
        let both_m = landing_m + booking.length_m + context.config.driving.standing_gap_m;
        let room = self.lookout.check_room(driver, plan.legs(), [both_m, plan.end_m]);
        if both_m <= plan.end_m && room.is_ok() {
            return Ok(());
        }
        let wait = Wait::new(WaitCause::NoRoom, stubs.paths.presence(booking.vehicle).stub);
        Err(Refusal { wait, blocker: booking.vehicle, ..WaitCause::NoRoom.into() })
    }

    /// Checks whether the signal and the vehicles ahead allow a request for contested ground at all.
    fn check_gate(&mut self, gate: Gate) -> Result<(), Refusal> {
        let (Lookout { context, junctions, .. }, driver) = (self.lookout, &*self.driver);
        if !signals::is_green(context, junctions, gate.signal)
            && !driver.shows(Conduct::RUNS_LIGHTS)
        {
            return Err(WaitCause::Signal.into());
        }
        if driver.shows(Conduct::YIELDS) {
            return Err(WaitCause::RightOfWay.into());
        }
        let max_m = match gate {
            Gate { gives_way: LaneRule::STOPS.., .. } if self.speed_mps > 0.0 => -FAR_M,
            Gate { gives_way: LaneRule::STOPS.., .. } => STOP_LINE_M,
            Gate { merges: 1.., .. } => request_m(self.speed_mps),
            Gate { gives_way: 1.., .. } => YIELD_M,
            _ => junction_request_m(self.speed_mps),
        };
        if driver.is_before_line()
            || driver.granted_m - driver.nose_m() > max_m
            || driver.halt_m + driver.half_length_m < driver.granted_m
        {
            return Err(WaitCause::RightOfWay.into());
        }
        let is_queued = self.leader().resting_tail_m < self.driver.granted_m;
        if is_queued { Err(WaitCause::Queue.into()) } else { Ok(()) }
    }

    /// Delays the next request for as long as the refusal is certain, or very likely, to persist.
    fn try_later(&mut self, inputs: RequestInputs, gate: Gate, refusal: Refusal) {
        let (Lookout { context, junctions, .. }, driver) = (self.lookout, &mut *self.driver);
        driver.ask_seconds = match refusal.wait.cause {
            WaitCause::Person => match refusal.lasts {
                Lasts::Seconds(seconds) => seconds.clamp(PEOPLE_RETRY_SECONDS, HOLD_SECONDS),
                _ => PEOPLE_RETRY_SECONDS,
            },
            _ if refusal.is_passing => RETRY_SECONDS,
            WaitCause::Signal => signals::aspect(context, junctions, gate.signal)
                .next_green_seconds
                .min(if inputs.is_near { NEAR_RED_SECONDS } else { FAR_RED_SECONDS }),
            WaitCause::RightOfWay if refusal.wait.on == Handle::NULL => {
                let from_m = if gate.must_slow() { driver.granted_m - YIELD_M } else { -FAR_M };
                let way_m = from_m.max(driver.line_m) - driver.nose_m();
                (way_m / driver.free_mps.max(self.speed_mps)).clamp(0.0, FAR_RED_SECONDS)
            }
            _ => RETRY_SECONDS,
        };
        driver.details.gate = gate;
        let hold = Hold {
            until: Turn::now(&context.clock).plus(HOLD_SECONDS),
            lane: LaneId::NONE,
            turn: Turn::NONE,
            revision: self.lookout.stubs.paths.presence(refusal.blocker).revision,
            middle_m: FAR_M,
            rest_m: FAR_M,
        };
        driver.details.hold = match refusal.lasts {
            Lasts::Unknown | Lasts::Seconds(_) => Hold { until: Turn::NONE, ..hold },
            Lasts::UntilPast(middle_m) => Hold { middle_m, ..hold },
            Lasts::UntilRestsPast(rest_m) => Hold { rest_m, ..hold },
            Lasts::WhileWanted(lane) => Hold { lane, ..hold },
        };
        self.record_refusal(refusal);
    }

    fn is_stopped_too_long(&self) -> bool {
        let (Lookout { context, junctions, .. }, driver) = (self.lookout, &*self.driver);
        let signal = driver.details.gate.signal;
        driver.stood_seconds > MAX_EXCUSED_SECONDS
            && !self.lookout.waits_for_host(driver.id)
            && (signal == 0
                || driver.stood_seconds > signals::aspect(context, junctions, signal).gone_seconds)
    }

    fn record_refusal(&mut self, Refusal { wait, blocker, is_passing, .. }: Refusal) {
        let is_stuck = !is_passing
            && self.speed_mps == 0.0
            && (wait.on != Handle::NULL || wait.cause == WaitCause::NoRoom);
        let is_deadlocked = is_stuck && self.lookout.waits_for(blocker, self.driver.id);
        let is_excused = match wait.cause {
            WaitCause::HeldLane => true,
            _ if self.is_stopped_too_long() => false,
            WaitCause::Signal => true,
            _ => is_passing || (!is_deadlocked && self.lookout.is_moving_or_held(wait.on)),
        };
        // Try one other exit on first meeting an obstacle.
        let avoids_body =
            wait.cause == WaitCause::Body && !self.driver.line_cause.is(WaitCause::Body);
        // Another random choice may find an exit that has room.
        if is_deadlocked || avoids_body || (is_stuck && self.has_waited(PATIENCE_SECONDS)) {
            self.redraw();
        }
        let driver = &mut *self.driver;
        (driver.details.line_for, driver.details.line_blocker) = (wait.on, blocker);
        driver.line_cause = Cause::of(wait.cause);
        driver.mark(DriverFlags::EXCUSED, is_excused);
        if is_passing && driver.waiting_since == Turn::NONE {
            driver.waiting_since = Turn::now(&self.lookout.context.clock);
        }
    }
}
