//! Applies the effects of vehicle updates on shared state: ledgers, claims and demands. This runs on the stepping
//! thread, in block order.

use throng_layouts::{RowBlock, prefetch, set_bits};

use super::Vehicle;
use super::ask::{GrantResult, RequestInputs, request_m};
use super::bends::{HAIRPIN_MPS, HAIRPIN_TURN_PER_M};
use super::escape::{BOXED_IN_SECONDS, JAM_SECONDS};
use super::on_line;
use super::plan::{Extension, SAME_M};
use super::wait::MAX_CYCLE;
use crate::city::LaneId;
use crate::movement::motion::Due;
use crate::movement::motion::proposal::Proposal;
use crate::movement::routes::Routes;
use crate::movement::{Traffic, recount};
use crate::state::Context;
use crate::state::junctions::{MAX_DEMAND_SECONDS, Turn};
use crate::state::stubs::Stubs;
use crate::state::stubs::course::Way;
use crate::state::stubs::driver::Traits;
use crate::state::stubs::driver::{Cause, Driver, DriverFlags, Drivers, FAR_M};
use crate::state::stubs::intent::Aim;
use crate::state::stubs::paths::{Claim, Leg, Path, Presence, Signs, VehicleId};
use crate::state::stubs::tiles::Slot;
use crate::{Handle, Kind, WaitCause};

/// Maximum number of grant extensions in one update. Several are needed on very short lanes.
const MAX_GRANTS: usize = 4;
/// How far ahead a vehicle extends its grant before it drives round a body.
const PASSING_M: f32 = 70.0;
/// The odometer is rewound by this distance, which keeps it precise to a quarter of a millimetre.
const ODOMETER_M: f32 = 1024.0;

/// Commits a batch of vehicle updates to the shared state.
pub(in crate::movement) fn settle(
    context: &Context,
    traffic: &mut Traffic,
    routes: &Routes,
    (due, proposals): (&[Due], &[Proposal]),
    migrants: &mut Vec<u32>,
    halted_buses: &mut Vec<Handle>,
) {
    let (now, time) = (Turn::now(&context.clock), context.clock.before());
    // Register demands first, so that no grant in this step gets ahead of a waiting vehicle.
    for (due, proposal) in due.iter().zip(proposals) {
        let block = due.block as usize;
        for slot in traffic.stubs.tiles.vehicles.slots_of(block) {
            show(traffic.stubs, slot);
        }
        for wanted in set_bits(proposal.waiting.into()).map(|row| &proposal.wanted[row]) {
            for lane in wanted.lanes.into_iter().filter_map(LaneId::some) {
                traffic.junctions.change(&context.city, lane, now, |it| {
                    it.demand.make(wanted.turn, now, MAX_DEMAND_SECONDS)
                });
            }
        }
        for row in set_bits(proposal.errands.into()) {
            let (paths, id) = (&traffic.stubs.paths, traffic.stubs.drivers[block].id[row]);
            prefetch(paths.last_leg(id));
        }
        for row in set_bits(proposal.moved.into()) {
            let fragment = traffic.stubs.drivers[block].details[row].fragment;
            prefetch(&traffic.streets.cells[context.city.cell_index(fragment.cell())]);
        }
    }
    for (due, proposal) in due.iter().zip(proposals) {
        for row in set_bits((proposal.moved | proposal.errands).into()) {
            let slot = Slot::new(due.block as usize, row);
            let mut vehicle_mut = VehicleMut::begin(context, traffic, slot, time);
            if proposal.errands >> row & 1 != 0 {
                vehicle_mut.run_deferred(routes, halted_buses);
            }
            let fragment = vehicle_mut.driver.details.fragment;
            vehicle_mut.end();
            recount(context, traffic, (Kind::Vehicle, slot), fragment, migrants);
        }
    }
}

/// Stops a vehicle on a lane where it was at the start of the step, or where it has entered its lane since.
pub(in crate::movement) fn stop_dead(context: &Context, traffic: &mut Traffic, row: usize) {
    let (slot, stubs) = (traffic.stubs.slot(Kind::Vehicle, row), &mut *traffic.stubs);
    let block = stubs.tiles.vehicles.block(slot.block());
    let has_just_entered = block.courses.since[slot.row()] == context.clock.now();
    let time = if has_just_entered { context.clock.now() } else { context.clock.before() };
    let drivers = &mut stubs.drivers[slot.block()];
    drivers.offset_m[slot.row()] += block.progress(slot.row(), time);
    drivers.aimed_m[slot.row()] = -FAR_M;
    stubs.stop(Kind::Vehicle.at(row), time);
    show(stubs, slot);
}

/// Copies the state that other vehicles read into the vehicle's presence, if it is on a lane.
#[inline(always)]
fn show(Stubs { tiles, drivers, paths, .. }: &mut Stubs, slot: Slot) {
    let (block, row) = (tiles.vehicles.block(slot.block()), slot.row());
    let drivers: &Drivers = &drivers[slot.block()];
    let Some(id) = drivers.id[row].some() else { return };
    let (presence, cause) = (paths.presence_mut(id), drivers.cause[row]);
    let mut signs = Signs::from_bits_retain(drivers.traits[row] & Traits::SIGNS.bits());
    signs.set(Signs::EXCUSED, block.statuses.way[row] == Way::Held as u8);
    signs.set(
        Signs::NEEDS_ROOM,
        cause.is(WaitCause::Body)
            && drivers.stood_seconds[row] > BOXED_IN_SECONDS
            && drivers.trailing_m[row] == 0,
    );
    signs.set(
        Signs::SWINGS,
        drivers.turn_per_m[row].abs() > HAIRPIN_TURN_PER_M
            || (drivers.slow_mps[row] < HAIRPIN_MPS
                && drivers.slow_m[row] <= drivers.offset_m[row]),
    );
    *presence = Presence {
        since: block.courses.since[row],
        offset_m: drivers.offset_m[row],
        speed_mps: block.courses.speed_mps[row],
        acceleration_mps2: block.statuses.acceleration_mps2[row],
        duration_seconds: block.statuses.duration_seconds[row],
        granted_m: drivers.granted_m[row],
        rest_m: drivers.rest_m[row],
        halt_m: drivers.halt_m[row],
        waiting_since: drivers.waiting_since[row],
        blocker: match cause {
            Cause::NONE => VehicleId::NONE,
            _ if cause.is(WaitCause::Queue) => drivers.leader[row],
            _ if cause == drivers.halt_cause[row] => VehicleId::NONE,
            _ => drivers.details[row].line_blocker,
        },
        cause,
        signs: signs.bits(),
        ..*presence
    };
}

/// One vehicle, whose trajectory starts at `time`, with write access to the shared traffic state.
pub(super) struct VehicleMut<'a, 'b> {
    pub context: &'a Context,
    pub traffic: &'a mut Traffic<'b>,
    pub slot: Slot,
    pub driver: Driver,
    pub time: u32,
}

impl<'a, 'b> VehicleMut<'a, 'b> {
    #[inline]
    pub fn begin(
        context: &'a Context,
        traffic: &'a mut Traffic<'b>,
        slot: Slot,
        time: u32,
    ) -> Self {
        let driver = traffic.stubs.drivers[slot.block()].get(slot.row());
        Self { context, traffic, slot, driver, time }
    }

    /// Writes the driver back and publishes the changes to other vehicles.
    #[inline]
    pub fn end(self) {
        let (stubs, driver, (block, row)) =
            (&mut *self.traffic.stubs, &self.driver, (self.slot.block(), self.slot.row()));
        stubs.drivers[block].set(row, driver);
        let next =
            stubs.paths.legs(driver.id).find(|leg| leg.start_m > driver.details.lane_start_m);
        let statuses = &mut stubs.tiles.vehicles.statuses[block];
        statuses.lane[row] = driver.details.lane;
        statuses.next_lane[row] = next.map_or(LaneId::NONE, |leg| leg.lane);
        show(stubs, self.slot);
    }

    #[inline]
    pub fn vehicle(&mut self) -> Vehicle<'_> {
        let speed_mps =
            self.traffic.stubs.tiles.vehicles.courses[self.slot.block()].speed_mps[self.slot.row()];
        Vehicle {
            lookout: self.traffic.at(self.context, self.time),
            driver: &mut self.driver,
            speed_mps,
        }
    }

    pub fn presence(&mut self) -> &mut Presence {
        self.traffic.stubs.paths.presence_mut(self.driver.id)
    }

    pub fn path(&mut self) -> &mut Path {
        self.traffic.stubs.paths.path_mut(self.driver.id)
    }

    /// Makes the vehicle's followers search for their leaders again.
    pub fn revise(&mut self) {
        let presence = self.presence();
        presence.revision = presence.revision.wrapping_add(1);
    }

    fn run_deferred(&mut self, routes: &Routes, halted_buses: &mut Vec<Handle>) {
        let (tiles, block) = (&self.traffic.stubs.tiles.vehicles, self.slot.block());
        let aim = Aim::from_number(tiles.statuses[block].aim[self.slot.row()]);
        let inputs = RequestInputs::of(routes, aim, &tiles.headers[block]);
        self.release_behind();
        self.update_overtaking();
        self.end_swerve();
        if !self.release_ahead() {
            let mut vehicle = self.vehicle();
            if vehicle.driver.ask_seconds <= 0.0 {
                let (leader, ahead_m) = (vehicle.leader(), request_m(vehicle.speed_mps));
                if vehicle.wants_more(&leader) {
                    self.extend(inputs, ahead_m);
                }
            }
        }
        if aim == Aim::Approach {
            self.stop_at_point()
        } else {
            self.pull_over(aim == Aim::Stand)
        }
        if self.driver.cause.is(WaitCause::Halt) && !self.driver.has(DriverFlags::PULLED_OVER) {
            self.serve_stop(halted_buses);
        }
        if self.driver.halt_cause.is(WaitCause::Body) && !self.driver.has(DriverFlags::SWERVE) {
            self.extend(inputs, PASSING_M);
            self.pass();
        }
        self.request_manoeuvre(inputs.is_near);
        if self.driver.change_seconds <= 0.0 {
            self.change_lanes(aim);
        }
        if self.driver.offset_m > ODOMETER_M {
            self.driver.rewind(ODOMETER_M);
            self.path().rewind(ODOMETER_M);
            self.revise();
        }
    }

    /// Appends a leg to the vehicle's path. The path must have room for it.
    pub fn claim(&mut self, leg: Leg) {
        let (city, number) = (&*self.context.city, self.presence().end);
        debug_assert!(
            self.presence().leg_count() < super::plan::LEGS,
            "the path must have room for the leg"
        );
        (self.presence().end, *self.path().leg_mut(number)) = (number.wrapping_add(1), leg);
        let (Traffic { stubs, junctions, .. }, now) =
            (&mut *self.traffic, Turn::now(&self.context.clock));
        junctions.add_claim(city, &mut stubs.paths, Claim::new(self.driver.id, number), now);
        let sweeps = junctions.count_sweeps(city, (leg.lane, self.driver.is_large()), 1, |_| true);
        self.driver.details.sweeping_legs |=
            u32::from(sweeps) << Claim::new(self.driver.id, number).leg();
        if junctions.lane(city, leg.lane).borrower != VehicleId::NONE {
            self.driver.mark(DriverFlags::LOANS, true);
        }
    }

    fn release(&mut self, number: u8) {
        let (Traffic { stubs, junctions, .. }, now) =
            (&mut *self.traffic, Turn::now(&self.context.clock));
        let (city, claim) = (&*self.context.city, Claim::new(self.driver.id, number));
        junctions.remove_claim(city, &mut stubs.paths, claim, now);
        if self.driver.details.sweeping_legs & 1 << claim.leg() != 0 {
            self.driver.details.sweeping_legs ^= 1 << claim.leg();
            let road = (stubs.paths.claimed(claim).lane, self.driver.is_large());
            junctions.count_sweeps(city, road, -1, |_| true);
        }
    }

    /// Releases the legs before leg `number`.
    pub fn release_until(&mut self, number: u8) {
        while self.presence().first != number {
            let first = self.presence().first;
            self.release(first);
            self.presence().first = first.wrapping_add(1);
        }
        self.driver.first_needed = number.into();
    }

    fn release_behind(&mut self) {
        self.release_until(self.driver.first_needed as u8);
    }

    /// Releases the legs beyond a grant that has been shortened. Returns whether there were any.
    fn release_ahead(&mut self) -> bool {
        let (from_m, mut has_released) =
            (self.driver.offset_m.max(self.driver.granted_m - SAME_M), false);
        while self.traffic.stubs.paths.last_leg(self.driver.id).start_m > from_m {
            let last = self.presence().end.wrapping_sub(1);
            self.release(last);
            (self.presence().end, has_released) = (last, true);
            self.driver.details.hops = self.driver.details.hops.wrapping_sub(1);
        }
        if has_released {
            self.revise();
            self.mark_path_changed();
        }
        has_released
    }

    /// Requests extensions until the grant reaches `ahead_m` beyond the vehicle's nose.
    pub fn extend(&mut self, inputs: RequestInputs, ahead_m: f32) {
        let (city, now) = (&*self.context.city, Turn::now(&self.context.clock));
        for _ in 0..MAX_GRANTS {
            if self.driver.granted_m >= self.driver.nose_m() + ahead_m
                || self.driver.ask_seconds > 0.0
            {
                return;
            }
            match self.vehicle().ask(inputs) {
                GrantResult::Refused => return,
                GrantResult::Starved(plan) => {
                    let Driver { id, stood_seconds, .. } = self.driver;
                    let (vehicle, since) = ((id, self.driver.length_m()), now.plus(-stood_seconds));
                    // The booking on the vehicle's own lane has no length: it only stops other vehicles from
                    // cutting in.
                    let bookings = &mut self.traffic.junctions.bookings;
                    bookings.book(plan.legs()[0].lane, (id, 0.0), since, now);
                    for leg in &plan.legs()[1..] {
                        bookings.book(leg.lane, vehicle, since, now);
                    }
                    self.driver.details.has_booked = 1;
                    return self.lend_turn();
                }
                GrantResult::Waits(plan, turn) => {
                    for leg in plan.legs() {
                        self.traffic.junctions.change(city, leg.lane, now, |it| {
                            it.demand.make(turn, now, MAX_DEMAND_SECONDS)
                        });
                    }
                    return self.lend_turn();
                }
                GrantResult::Granted(plan, turn) => {
                    for leg in plan.legs() {
                        self.traffic
                            .junctions
                            .change(city, leg.lane, now, |it| it.demand.withdraw(turn));
                    }
                    self.take(&plan);
                }
            }
        }
    }

    /// If the vehicle is overdue, lends its turn to the vehicle at the head of the jam that blocks it. Otherwise
    /// this vehicle's own demand could block the head of the jam.
    fn lend_turn(&mut self) {
        let (blocker, turn) = (self.driver.details.line_blocker, self.driver.details.hold.turn);
        if blocker == VehicleId::NONE || !self.vehicle().is_overdue() {
            return;
        }
        if self.driver.stood_seconds > JAM_SECONDS {
            self.lend_wait(blocker);
        }
        let head = *self.traffic.at(self.context, self.time).head_of(blocker);
        // A deadlock cycle has no head, and a vehicle that has left its lane needs no turn.
        if head.blocker != VehicleId::NONE || head.cause == Cause::NONE {
            return;
        }
        let stubs = &mut *self.traffic.stubs;
        let slot = stubs.slots[head.stub.0.index()];
        let since = &mut stubs.drivers[slot.block()].waiting_since[slot.row()];
        let lent = turn.plus(-1.0);
        *since = if *since == Turn::NONE { lent } else { since.earlier_of(lent) };
    }

    /// Raises the waiting time of the vehicles at junctions further along the jam to this vehicle's waiting time.
    /// Otherwise each junction would halve the share of free room that reaches this vehicle.
    fn lend_wait(&mut self, mut blocker: VehicleId) {
        let stubs = &mut *self.traffic.stubs;
        for _ in 0..MAX_CYCLE {
            let presence = *stubs.paths.presence(blocker);
            if presence.cause == Cause::NONE {
                return;
            }
            if !presence.cause.is(WaitCause::Queue) {
                let slot = stubs.slots[presence.stub.0.index()];
                let stood_seconds = &mut stubs.drivers[slot.block()].stood_seconds[slot.row()];
                *stood_seconds = stood_seconds.max(self.driver.stood_seconds);
            }
            blocker = presence.blocker;
        }
    }

    pub fn cancel_bookings(&mut self) {
        if std::mem::take(&mut self.driver.details.has_booked) != 0 {
            self.traffic.junctions.bookings.cancel(self.driver.id, Turn::now(&self.context.clock));
        }
    }

    fn take(&mut self, plan: &Extension) {
        self.cancel_bookings();
        plan.legs()[1..].iter().for_each(|&leg| self.claim(leg));
        // Vehicles that approach the merge from further back must now follow this vehicle.
        for pair in plan.legs().windows(2) {
            if self.context.city.rule(pair[0].lane).merges {
                self.alert(pair[1].lane, DriverFlags::NEW_LEADER);
            }
        }
        let driver = &mut self.driver;
        driver.details.hops = driver.details.hops.wrapping_add(plan.legs().len() as u32 - 1);
        if let Some(landing_m) = plan.landing_m {
            (driver.line_m, driver.details.line_signal) = (driver.granted_m, plan.gate.signal);
            driver.green_seconds = 0.0;
            // Followers may rely on the vehicle reaching the room for which the grant was made.
            (driver.rest_m, driver.waiting_since) = (landing_m - driver.half_length_m, Turn::NONE);
        }
        driver.wary_m = driver.wary_m.min(driver.granted_m);
        (driver.granted_m, driver.line_cause) = (plan.end_m, Cause::NONE);
        self.mark_path_changed();
    }

    pub fn mark_path_changed(&mut self) {
        let last_start_m = self.traffic.stubs.paths.last_leg(self.driver.id).start_m;
        self.driver.mark(DriverFlags::HOLDS_AHEAD, last_start_m > self.driver.offset_m);
        self.driver.mark(DriverFlags::NEW_GROUND | DriverFlags::NEW_LEADER, true);
        self.driver.details.gate.is_known = 0;
    }

    /// Sets `flags` on every other vehicle with a claim on `lane`, and schedules those vehicles for the next step.
    pub fn alert(&mut self, lane: LaneId, flags: DriverFlags) {
        let Traffic { stubs, junctions, .. } = &mut *self.traffic;
        for claim in junctions.claims(&self.context.city, &stubs.paths, lane) {
            if claim.vehicle() != self.driver.id {
                let slot = stubs.slots[stubs.paths.presence(claim.vehicle()).stub.0.index()];
                stubs.drivers[slot.block()].flags[slot.row()] |= flags.bits();
                stubs.tiles.vehicles.advance_timer(slot.block(), self.context.clock.now());
            }
        }
    }

    fn serve_stop(&mut self, halted_buses: &mut Vec<Handle>) {
        let (now, stub) = (Turn::now(&self.context.clock), self.presence().stub);
        let details = &mut self.driver.details;
        if details.leaves_at == Turn::NONE {
            let early_seconds =
                on_line::early_seconds(self.context, &self.traffic.stubs.runs, stub);
            details.leaves_at =
                now.plus(self.context.config.driving.bus_stop_seconds + early_seconds);
            if halted_buses.len() < crate::movement::MAX_HALTS {
                halted_buses.push(stub);
            }
        } else if !now.is_before(details.leaves_at) {
            (details.leaves_at, details.served) = (Turn::NONE, details.lane);
            let runs = &mut self.traffic.stubs.runs;
            runs.index_of(stub).inspect(|&index| runs.all[index].next_stop += 1);
        }
    }
}
