//! Decides when a stopped driver requests a manoeuvre, and keeps drivers off the ground that manoeuvres reserve.

use glam::DVec3;
use throng_layouts::{Location, RowBlock};

use super::errands::VehicleMut;
use super::plan::Extension;
use super::review::{BODY_GAP_M, MOVING_MPS, PERSON_GAP_M};
use super::sweep::Sweep;
use super::update::LINE_GAP_M;
use super::{FIRM_BRAKING_MPS2, Vehicle, braking_m, stopping_m};
use crate::Mode;
use crate::movement::Lookout;
use crate::movement::junctions::signals;
use crate::movement::walking::MIN_ACTIVITY_SECONDS;
use crate::state::junctions::manoeuvres::{Escape, Manoeuvre, ManoeuvreFlags, Request};
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::LifecycleFlags;
use crate::state::stubs::driver::Traits;
use crate::state::stubs::intent::Conduct;
use crate::state::stubs::paths::Signs;
use crate::state::stubs::tiles::Slot;
use crate::state::view::Transition;
use crate::{Activity, Kind, Reason, Wait, WaitCause};

/// How long a driver is stopped before it first considers leaving its lane.
pub(super) const NEAR_FIRST_CHECK_SECONDS: f32 = 0.3;
pub(super) const FAR_CHECK_SECONDS: f32 = 8.0;
/// Interval until the driver reconsiders: when blocked by an obstacle, and when queued near an observer.
const OBSTACLE_SECONDS: f32 = 1.0;
const NEAR_QUEUE_SECONDS: f32 = 2.0;
/// A driver turns round after this long in a deadlock cycle.
pub(super) const CYCLE_SECONDS: f32 = 8.0;
/// After this long at a body, a driver gets room and time to turn round before its followers do. They would
/// otherwise close up and turn round one after another, and it would never get its turn.
pub(super) const BOXED_IN_SECONDS: f32 = 25.0;
const MAKING_ROOM_SECONDS: f32 = 10.0;
/// A driver turns round after this long in any jam.
pub(crate) const JAM_SECONDS: f32 = 70.0;
/// The time in which a junction clears for a vehicle that has right of way.
const CLEARING_SECONDS: f32 = 10.0;
/// How far beyond its stopping distance a driver looks for reserved ground.
pub(super) const RESERVED_AHEAD_M: f32 = 16.0;
/// No driver in a tile looks further than this from the tile's centre.
pub(super) const TILE_SIGHT_M: f32 = 500.0;
/// A vehicle this far past its stop line counts as having crossed the junction.
const JUNCTION_M: f32 = 32.0;
/// Vehicles that had already waited this long when a manoeuvre was planned have right of way over it for the same
/// time again.
const TURN_SECONDS: f32 = 4.0;

fn queue_seconds(is_near: bool) -> f32 {
    if is_near { NEAR_QUEUE_SECONDS } else { FAR_CHECK_SECONDS }
}

impl Vehicle<'_> {
    /// The manoeuvre that the driver would request, and whether an obstacle is the cause.
    fn escape(&self, is_near: bool) -> Option<(Escape, bool)> {
        let (Lookout { stubs, junctions, .. }, driver) = (self.lookout, &*self.driver);
        let (own, leader) = (stubs.paths.presence(driver.id), stubs.paths.presence(driver.leader));
        let lane_offset_m = driver.offset_m - driver.details.lane_start_m;
        let has_stood = |seconds: f32| driver.stood_seconds >= seconds;
        match driver.cause.get()? {
            WaitCause::Halt | WaitCause::HeldLane => None,
            // A tram cannot leave its rails, and a trailer would jack-knife.
            _ if driver.shows(Conduct::YIELDS)
                || driver.is(Traits::HAS_SECTIONS)
                || driver.is_of(Mode::Tram) =>
            {
                None
            }
            WaitCause::Body => Some((Escape::Onward, true)),
            WaitCause::Queue
                if leader.cause.is(WaitCause::Body) && leader.shows(Signs::HAS_SECTIONS) =>
            {
                Some((Escape::Onward, true))
            }
            WaitCause::Queue
                if leader.shows(Signs::NEEDS_ROOM) && !has_stood(MAKING_ROOM_SECONDS) =>
            {
                None
            }
            WaitCause::Queue if leader.cause.is(WaitCause::Halt) => {
                let slot = stubs.slots[leader.stub.0.index()];
                let activity = stubs.tiles.vehicles.courses[slot.block()].activity[slot.row()];
                match activity == Activity::Standing as u8 {
                    true => Some((Escape::Onward, true)),
                    // A bus waits for its turn at the stop.
                    false => (is_near && !driver.is_large() && !leader.shows(Signs::HAS_SECTIONS))
                        .then_some((Escape::PastBus, false)),
                }
            }
            _ if junctions.manoeuvres.is_obstructed(driver.details.lane, lane_offset_m) => {
                Some((Escape::TurnRound, false))
            }
            WaitCause::Queue if driver.shows(Conduct::OVERTAKES) && !has_stood(JAM_SECONDS) => {
                Some((Escape::PastQueue, false))
            }
            WaitCause::Signal => None,
            cause => {
                let is_jammed = (has_stood(JAM_SECONDS)
                    && self.has_had_its_green()
                    && !self.lookout.waits_for_host(driver.id))
                    || (has_stood(CYCLE_SECONDS) && self.lookout.waits_for(own.blocker, driver.id));
                let escape =
                    if cause == WaitCause::Queue { Escape::TurnRound } else { Escape::Onward };
                is_jammed.then_some((escape, false))
            }
        }
    }

    /// A long red is not a jam. A vehicle at a signal first gets time to use the right of way that its wait has earned.
    fn has_had_its_green(&self) -> bool {
        let (Lookout { context, junctions, .. }, driver) = (self.lookout, &*self.driver);
        let signal = driver.details.gate.signal;
        signal == 0
            || driver.cause.is(WaitCause::Queue)
            || driver.stood_seconds > 2.0 * JAM_SECONDS
            || signals::aspect(context, junctions, signal)
                .gone_seconds
                .min(driver.stood_seconds - JAM_SECONDS)
                > CLEARING_SECONDS
    }

    /// Returns whether the driver has a manoeuvre to request. If not, schedules the next check.
    pub fn wants_manoeuvre(&mut self, is_near: bool) -> bool {
        let is_due = self.driver.stood_seconds >= self.driver.thought_seconds;
        let wants = is_due && self.escape(is_near).is_some();
        if is_due && !wants {
            self.driver.thought_seconds = self.driver.stood_seconds + queue_seconds(is_near);
        }
        wants
    }

    /// The offset of the vehicle's centre when it first touches a manoeuvre's ground, if that is within `ahead_m`.
    fn reaches_m(&self, manoeuvre: &Manoeuvre, ahead_m: f32) -> Option<f32> {
        let mut sweep = self.sweep(ahead_m);
        let touches = manoeuvre.reserved().filter_map(|solid| sweep.touch(&solid, false));
        touches.map(|touch| touch.offset_m).min_by(f32::total_cmp)
    }

    /// Whether the vehicle has right of way over a manoeuvre that has not started. It does if it is crossing a
    /// junction, or if it was already waiting, so that the two streams take turns.
    fn goes_before(&self, manoeuvre: &Manoeuvre) -> bool {
        let is_crossing = (0.0..JUNCTION_M).contains(&(self.driver.nose_m() - self.driver.line_m));
        let has_turn = manoeuvre.stood_seconds < TURN_SECONDS
            && self.has_waited(manoeuvre.stood_seconds + TURN_SECONDS);
        !manoeuvre.has(ManoeuvreFlags::UNDER_WAY) && (is_crossing || has_turn)
    }

    /// Stops short of ground that manoeuvres have reserved, at the stop line if possible. If it is too late to
    /// stop, the vehicle drives on and the manoeuvre waits.
    pub fn react_to_manoeuvres(&mut self, position: DVec3) {
        let Lookout { stubs, junctions, .. } = self.lookout;
        let ahead_m = stopping_m(self.speed_mps) + RESERVED_AHEAD_M;
        let soonest_m = self.driver.offset_m + braking_m(self.speed_mps, FIRM_BRAKING_MPS2);
        let line_m = self.driver.line_m - self.driver.half_length_m - LINE_GAP_M;
        for manoeuvre in &junctions.manoeuvres.active {
            if manoeuvre.stub != stubs.paths.presence(self.driver.id).stub
                && manoeuvre.is_near(position, ahead_m + self.driver.half_length_m)
                && !self.goes_before(manoeuvre)
                && let Some(touch_m) = self.reaches_m(manoeuvre, ahead_m)
                && (touch_m > soonest_m || manoeuvre.has(ManoeuvreFlags::UNDER_WAY))
            {
                let halt_m = (touch_m - PERSON_GAP_M).max(soonest_m).min(touch_m);
                let halt_m = if line_m >= soonest_m { halt_m.min(line_m) } else { halt_m };
                self.halt(halt_m, WaitCause::RightOfWay, manoeuvre.stub);
            }
        }
    }

    /// Finds a stationary body or reserved ground that lies on the planned extension, or so soon after it that the
    /// vehicle would have to wait on contested ground.
    pub fn obstacle_on(&self, plan: &Extension, landing_m: f32) -> Option<Wait> {
        let Lookout { context, stubs, junctions, .. } = self.lookout;
        let (driver, cell) = (&*self.driver, self.driver.details.lane.cell());
        let (own, middle) = (stubs.paths.presence(driver.id), cell.origin().extend(0.0));
        let bodies = (context.view.bodies.near(context.city.cell_index(cell)))
            .filter(|solid| solid.velocity.length() <= MOVING_MPS)
            .filter(|solid| !junctions.manoeuvres.includes(solid))
            .map(|&solid| (solid, Wait::from(WaitCause::Body)));
        let reserved = (junctions.manoeuvres.active.iter())
            .filter(|it| it.stub != own.stub && it.is_near(middle, TILE_SIGHT_M / 2.0))
            .flat_map(Manoeuvre::reserved)
            .map(|solid| (solid, Wait::new(WaitCause::RightOfWay, solid.stub)));
        let mut obstacles = bodies.chain(reserved).peekable();
        obstacles.peek()?;
        let mut path = *self.path();
        for (leg, number) in plan.legs().iter().zip(0..) {
            *path.leg_mut(own.end.wrapping_sub(1).wrapping_add(number)) = *leg;
        }
        let line = self.line().extended(&path, plan.legs().len() as u8 - 1);
        // Ignore obstacles further on: the vehicle must drive up to them before it can find a way round.
        let sight_m = JUNCTION_M + if driver.is_large() { 3.0 * driver.half_length_m } else { 0.0 };
        let end_m =
            (landing_m + BODY_GAP_M + 2.0 * driver.axle_m()).min(driver.granted_m + sight_m);
        let way = [driver.granted_m, end_m.min(plan.end_m)].map(|m| m - driver.half_length_m);
        let mut sweep = Sweep::new(line, driver, way);
        obstacles.find(|(solid, _)| sweep.touch(solid, false).is_some()).map(|(_, wait)| wait)
    }
}

/// Whether a vehicle on a lane has shown `Waiting` for the minimum activity time.
pub(crate) fn may_change_activity(stubs: &Stubs, at: Location) -> bool {
    let slot = stubs.slot_at(at).1;
    stubs.drivers[slot.block()].activity_seconds[slot.row()] >= MIN_ACTIVITY_SECONDS
        && stubs.activity(at) == Activity::Waiting
}

/// Whether the vehicle in `slot` is about to drive on to a manoeuvre's ground, because it is too fast to stop or
/// because it has right of way.
pub(crate) fn would_run_into(lookout: &Lookout, slot: Slot, manoeuvre: &Manoeuvre) -> bool {
    let mut driver = lookout.stubs.drivers[slot.block()].get(slot.row());
    let presence = lookout.stubs.paths.presence(driver.id);
    let speed_mps = presence.speed_at(lookout.time);
    if speed_mps == 0.0 && presence.acceleration_mps2 <= 0.0 {
        return false;
    }
    driver.offset_m = presence.offset_at(lookout.time);
    let (offset_m, rest_m) = (driver.offset_m, driver.rest_m);
    let vehicle = Vehicle { lookout: *lookout, driver: &mut driver, speed_mps };
    let mut way_m = braking_m(speed_mps, FIRM_BRAKING_MPS2);
    if vehicle.goes_before(manoeuvre) {
        way_m = way_m.max((rest_m - offset_m).min(stopping_m(speed_mps) + RESERVED_AHEAD_M));
    }
    vehicle.reaches_m(manoeuvre, way_m).is_some_and(|touch_m| touch_m <= offset_m + way_m)
}

impl VehicleMut<'_, '_> {
    pub fn request_manoeuvre(&mut self, is_near: bool) {
        if self.driver.stood_seconds < self.driver.thought_seconds {
            return;
        }
        let Some((escape, is_urgent)) = self.vehicle().escape(is_near) else { return };
        let seconds = if is_urgent { OBSTACLE_SECONDS } else { queue_seconds(is_near) };
        self.driver.thought_seconds = self.driver.stood_seconds + seconds;
        if !is_urgent && matches!(escape, Escape::Onward | Escape::TurnRound) {
            self.thin_jam();
        }
        let request = Request { stub: self.presence().stub, escape };
        self.traffic.junctions.manoeuvres.request(request, is_urgent);
    }
}

impl VehicleMut<'_, '_> {
    /// Despawns one vehicle from the jam that this vehicle waits in: the first expendable, unseen one on the way to
    /// the head of the jam. The vehicles in view then have room to move up.
    fn thin_jam(&mut self) {
        let (context, lookout) = (self.context, self.traffic.at(self.context, self.time));
        let stubs = lookout.stubs;
        let is_spare = |&at: &Location| {
            let lifecycle = stubs.lifecycle(at);
            let spot = stubs.spot(context, Kind::Vehicle, at.row());
            lifecycle.is_expendable()
                && !lifecycle.has(LifecycleFlags::REMEMBERED | LifecycleFlags::CLOSE)
                && context.departure(&spot) == Transition::Instant(None)
        };
        let mut jam = lookout.jam_from(self.driver.id).filter_map(|it| stubs.find(it.stub));
        let spare =
            jam.find(is_spare).filter(|&at| stubs.lifecycle(at).despawn_request().is_none());
        drop(jam);
        if let Some(at) = spare {
            self.traffic.stubs.request_despawn(at, Reason::Stuck, false, context.clock.now());
        }
    }
}
