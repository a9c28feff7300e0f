//! Plans a vehicle's path from the end of its grant to the next place where it may stop.

use glam::Vec2;
use throng_layouts::{Location, RowBlock};

use super::Vehicle;
use crate::Mode;
use crate::city::LaneId;
use crate::city::rules::Stretch;
use crate::movement::Lookout;
use crate::movement::routes::Routes;
use crate::state::junctions::Turn;
use crate::state::stubs::columns::INTENT;
use crate::state::stubs::driver::Gate;
use crate::state::stubs::intent::Aim;
pub(super) use crate::state::stubs::paths::LEGS;
use crate::state::stubs::paths::{Claim, Leg};
use crate::{Handle, LaneState, WaitCause};

/// How much longer than the vehicle a stopping place must be.
const SLACK_M: f32 = 0.8;
/// Offsets closer than this count as equal.
pub(super) const SAME_M: f32 = 0.01;
/// How long a vehicle without room ahead waits before it tries other exits: without a route, and with one.
pub(super) const PATIENCE_SECONDS: f32 = 5.0;
const ROUTE_PATIENCE_SECONDS: f32 = 40.0;

/// The path from the end of a grant to the next place where the vehicle may stop.
pub(super) struct Extension {
    /// The last leg of the current path, followed by the new legs.
    legs: [Leg; LEGS + 1],
    count: usize,
    pub end_m: f32,
    /// The nose offset at which the tail has left contested ground, if the extension crosses any.
    pub landing_m: Option<f32>,
    pub gate: Gate,
}

impl Extension {
    pub fn legs(&self) -> &[Leg] {
        &self.legs[..self.count]
    }
}

/// The lane that the vehicle at `at` would take after `lane`, or `None` if the vehicle is not on a lane.
pub(crate) fn lane_after(
    lookout: &Lookout,
    routes: &Routes,
    at: Location,
    lane: LaneId,
) -> Option<LaneId> {
    let (stubs, slot) = (lookout.stubs, lookout.stubs.slot_at(at).1);
    let mut driver = stubs.drivers[slot.block()].get(slot.row());
    let mut held = stubs.paths.legs(driver.id.some()?).skip_while(|leg| leg.lane != lane);
    let (hops, vehicle) =
        (driver.details.hops, Vehicle { lookout: *lookout, driver: &mut driver, speed_mps: 0.0 });
    (held.nth(1).map(|leg| leg.lane))
        .or_else(|| vehicle.intended_lane(routes, stubs.handle(at), lane))
        .or_else(|| vehicle.lane_on_line(lane))
        .or_else(|| vehicle.roam(hops, lane, 0))
}

impl Vehicle<'_> {
    /// The lane that the vehicle's task calls for after `lane`, if any.
    fn intended_lane(&self, routes: &Routes, stub: Handle, lane: LaneId) -> Option<LaneId> {
        let Lookout { context, streets, stubs, .. } = self.lookout;
        let (city, at) = (&*context.city, stubs.find(stub)?);
        let intent = &stubs.table_at(at)[INTENT][at.row()];
        let mut open = city.next_lanes(lane).filter(|&next| {
            streets.lane_state(city, next) != LaneState::Closed
                && city.allows(next, self.driver.access())
        });
        match intent.aim() {
            Aim::Route | Aim::Chase => {
                routes.after(stub, lane).filter(|&meant| open.any(|next| next == meant))
            }
            Aim::Shun => {
                let away =
                    |&next: &LaneId| city.lane_end(next).distance_squared(Vec2::from(intent.point));
                let fits = |&next: &LaneId| city.admits(next, self.driver.access());
                open.max_by(|a, b| fits(a).cmp(&fits(b)).then(away(a).total_cmp(&away(b))))
            }
            _ => None,
        }
    }

    /// Returns `next`, or another successor of `lane` if drivers have failed to get through `next`.
    fn avoid_obstruction(&self, lane: LaneId, next: LaneId) -> LaneId {
        let Lookout { context, streets, junctions, .. } = self.lookout;
        let is_usable = |&other: &LaneId| {
            !junctions.manoeuvres.is_obstructed(other, 0.0)
                && context.city.admits(other, self.driver.access())
                && streets.lane_state(&context.city, other) == LaneState::Open
        };
        match junctions.manoeuvres.is_obstructed(next, 0.0) {
            true => context.city.next_lanes(lane).find(is_usable).unwrap_or(next),
            false => next,
        }
    }

    pub fn has_waited(&self, seconds: f32) -> bool {
        let (since, now) = (self.driver.waiting_since, Turn::now(&self.lookout.context.clock));
        since != Turn::NONE && since.plus(seconds).is_before(now)
    }

    /// `routes` is set for a vehicle that has a task.
    pub fn plan(&self, routes: Option<&Routes>) -> Result<Extension, WaitCause> {
        let (Lookout { context, streets, stubs, .. }, driver) = (self.lookout, &*self.driver);
        let (city, presence, from_m) =
            (&*context.city, stubs.paths.presence(driver.id), driver.granted_m);
        let legs = [*stubs.paths.last_leg(driver.id); LEGS + 1];
        let mut plan =
            Extension { legs, count: 1, end_m: from_m, landing_m: None, gate: Gate::default() };
        let is_impatient =
            driver.cause.is(WaitCause::NoRoom) && self.has_waited(ROUTE_PATIENCE_SECONDS);
        let routes = routes.filter(|_| !is_impatient);
        loop {
            let leg = plan.legs[plan.count - 1];
            let passed = Stretch(0, (plan.end_m - leg.start_m + SAME_M) as u8);
            let bits = city.keep_clear(leg.lane, driver.is_large()) & !passed.bits();
            let run = Stretch::first_run(bits).filter(|_| plan.end_m < leg.end_m() - SAME_M);
            plan.end_m = run.map_or(leg.end_m(), |run| leg.start_m + run.metres().start);
            if plan.end_m >= plan.landing_m.unwrap_or(from_m + SAME_M) {
                return Ok(plan);
            }
            if let Some(run) = run {
                plan.end_m = (leg.start_m + run.metres().end).min(leg.end_m());
                plan.landing_m = Some(plan.end_m + driver.length_m() + SLACK_M);
                plan.gate.gives_way |= city.rule(leg.lane).gives_way;
                plan.gate.merges |= u8::from(city.rule(leg.lane).merges);
                plan.gate.is_known = 1;
                continue;
            }
            let hops = driver.details.hops.wrapping_add(plan.count as u32 - 1);
            let ahead = (self.onward().count() + plan.count).saturating_sub(2);
            let meant =
                || routes.and_then(|routes| self.intended_lane(routes, presence.stub, leg.lane));
            let chosen = match driver.is_of(Mode::Tram) {
                true => self
                    .lane_on_line(leg.lane)
                    .or_else(meant)
                    .or_else(|| self.roam(hops, leg.lane, ahead)),
                false => (meant()
                    .or_else(|| self.lane_on_line(leg.lane))
                    .or_else(|| self.roam(hops, leg.lane, ahead)))
                .map(|lane| self.avoid_obstruction(leg.lane, lane)),
            };
            let lane = match chosen {
                Some(lane) if presence.leg_count() + plan.count <= LEGS => lane,
                // The path is full. The vehicle may soon release legs behind it, or draw a shorter path.
                Some(_) if !self.has_waited(ROUTE_PATIENCE_SECONDS) => {
                    return Err(WaitCause::NoRoom);
                }
                // Go as far as the lanes lead, or as far as the path can hold.
                _ if plan.end_m > from_m + SAME_M => {
                    return Ok(Extension { landing_m: plan.landing_m.map(|_| plan.end_m), ..plan });
                }
                Some(_) => return Err(WaitCause::NoRoom),
                None if !city
                    .next_lanes(leg.lane)
                    .any(|next| city.allows(next, driver.access())) =>
                {
                    return Err(WaitCause::DeadEnd);
                }
                None => return Err(WaitCause::Closure),
            };
            if streets.lane_state(city, lane) == LaneState::Held {
                return Err(WaitCause::HeldLane);
            }
            // Where several junctions act as one, the first signal decides.
            if plan.gate.signal == 0 {
                plan.gate.signal = city.rule(lane).signal;
            }
            let length_m = city.lane_row(lane).length_m;
            plan.legs[plan.count] =
                Leg { lane, start_m: leg.end_m(), length_m, next_claim: Claim::NONE };
            plan.count += 1;
        }
    }
}
