//! Gives every vehicle near an observer a driver stub, and stops a vehicle that loses its driver.
//!
//! A driver can spawn only unseen, or by fading in far away. The camera may turn at any moment, so vehicles in
//! every direction get their drivers before they are too close for that.

use throng_layouts::Location;

use super::riders::Stage;
use super::{Fleet, Record, Seating, living_row, seats};
use crate::base::clock::ROUND_SECONDS;
use crate::base::error::{Error, Problem, require};
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{INTENT, LifecycleFlags, RoleFlags};
use crate::state::view::Watcher;
use crate::{Activity, Control, EventKind, Handle, HeldBack, Kind};

/// One round to find a vehicle, one until the review, and one to try again.
const NOTICE_SECONDS: f32 = 3.0 * ROUND_SECONDS;
/// The distance of a vehicle that already has its driver is scaled by this, for hysteresis.
const KEEPING_SHARE: f32 = 0.85;
/// Drivers leave one part in this many of the budget to passengers.
const PASSENGER_PART: usize = 8;
/// How much each review regrows a search range that the budget has shortened, as a fraction of the full range.
const REGROWTH: f32 = 0.05;

/// The distance from an observer within which vehicles need drivers.
pub(super) fn range_m(context: &Context, watcher: &Watcher) -> f32 {
    let reach = &watcher.reach.vehicles;
    reach.fade_m.max(watcher.braking_m) + reach.closing_mps * (NOTICE_SECONDS + context.clock.dt())
}

/// Makes a living vehicle pull over permanently.
pub(super) fn abandon(context: &Context, stubs: &mut Stubs, vehicle: Location) {
    stubs.lifecycle_mut(vehicle).set_flag(LifecycleFlags::DRIVERLESS, true);
    stubs.set_intent(vehicle, stubs.table_at(vehicle)[INTENT][vehicle.row()]);
    stubs.wake(vehicle, context.clock.now());
}

impl Record {
    fn has_driver(&self) -> bool {
        self.seats & 1 != 0
    }
}

impl Fleet {
    /// Decides which vehicles show a driver, and spawns the missing drivers, nearest first. Returns how much of the
    /// budget they need.
    pub(super) fn choose_drivers(&mut self, seating: &mut Seating) -> usize {
        let budget = seating.context.budgets.occupants as usize;
        let room = budget - budget / PASSENGER_PART;
        self.order.clear();
        for (record, index) in self.records.iter_mut().zip(0..) {
            let share = record.driver_share * if record.has_driver() { KEEPING_SHARE } else { 1.0 };
            self.order.extend((share < 1.0).then_some((0, share.to_bits(), index)));
            record.shows_driver = false;
        }
        self.driver_cut = (self.driver_cut + REGROWTH).min(1.0);
        if self.order.len() >= room {
            let first_refused =
                (self.order.len() > room).then(|| self.order.select_nth_unstable(room).1.1);
            self.driver_cut = first_refused.map_or(self.driver_cut, f32::from_bits);
            self.order.truncate(room);
        }
        self.lacks_drivers = budget > 0 && self.driver_cut < 1.0;
        self.order.iter().for_each(|&(.., index)| self.records[index as usize].shows_driver = true);
        let wanted = self.order.len();
        self.order.retain(|&(.., index)| !self.records[index as usize].has_driver());
        self.order.sort_unstable();
        let mut living = self.living_riders();
        for place in 0..self.order.len() {
            let index = self.order[place].2 as usize;
            let is_forced = std::mem::take(&mut self.records[index].summons_driver);
            living += usize::from(living < budget && self.seat_driver(seating, index, is_forced));
        }
        wanted
    }

    /// Gives drivers to this step's new vehicles, which may be in view before the next review.
    pub(super) fn seat_drivers_of_newcomers(&mut self, seating: &mut Seating) {
        let (context, mut living) = (seating.context, None);
        let (budget, has_forced) =
            (context.budgets.occupants as usize, seating.report.stats.exceptions.forced > 0);
        for place in 0..seating.report.coming.len() {
            let (event, stubs) = (&seating.report.coming[place], &*seating.traffic.stubs);
            let is_new = matches!(event.kind, EventKind::StubCreated | EventKind::StubRevived);
            let Some(row) = is_new.then(|| living_row(stubs, event.stub)).flatten() else {
                continue;
            };
            let (mut probe, vehicle) = (Record::default(), event.stub);
            probe.relate(context, stubs, row);
            if probe.driver_share >= self.driver_cut
                || *living.get_or_insert_with(|| self.living_riders()) >= budget
            {
                continue;
            }
            // A host-owned vehicle may have the host's own character at its wheel.
            let is_forced =
                has_forced && stubs.lifecycle(Kind::Vehicle.at(row)).control() != Control::Host;
            self.find_or_add(vehicle, context.clock.now());
            let Ok(index) = self.find(vehicle) else { continue };
            self.records[index].shows_driver = true;
            if self.seat_driver(seating, index, is_forced) {
                living = living.map(|count| count + 1);
            }
        }
    }

    fn seat_driver(&mut self, seating: &mut Seating, index: usize, is_forced: bool) -> bool {
        let (stubs, record) = (&*seating.traffic.stubs, &self.records[index]);
        let is_aboard = |row: usize| seats::is_driven(seating.context, stubs, row);
        !record.has_driver()
            && living_row(stubs, record.vehicle.stub).is_some_and(is_aboard)
            && self.seat(seating, index, 0, is_forced).is_some()
    }

    /// Handles a change of a stub's control. A parked car that is told to drive gets a driver, even in view.
    pub fn note_control(&mut self, context: &Context, stubs: &mut Stubs, stub: Handle) {
        let Some(row) = living_row(stubs, stub) else { return };
        self.must_carry_all = true;
        let lifecycle = stubs.lifecycle(Kind::Vehicle.at(row));
        if lifecycle.control() == Control::Host || lifecycle.has(LifecycleFlags::DRIVERLESS) {
            return;
        }
        let table = stubs.table_mut(Kind::Vehicle);
        seats::set_aboard(table, row, seats::aboard(context, table, row).max(1));
        if let Some(record) = self.find_or_add(stub, context.clock.now()) {
            record.summons_driver = !record.has_driver();
            self.must_review |= record.summons_driver;
        }
    }

    /// Kills a living stub that is in a vehicle. It stays in its seat.
    pub fn kill(
        &mut self,
        context: &Context,
        stubs: &mut Stubs,
        at: Location,
    ) -> Result<(), Error> {
        require(!stubs.lifecycle(at).is(RoleFlags::DEAD), "stub", Problem::NotApplicable)?;
        let stub = stubs.handle(at);
        let place = self.riders.iter().position(|rider| rider.stub == stub);
        let place = place.ok_or(Error::new("stub", Problem::NotApplicable))?;
        let rider = self.riders[place];
        rider.count_out(context, stubs);
        if let Ok(index) = self.find(rider.vehicle) {
            self.records[index].corpses += 1;
        }
        stubs.lifecycle_mut(at).set_role(RoleFlags::DEAD, true);
        stubs.set_activity(at, Activity::Dead);
        (self.riders[place].stage, self.must_carry_all) = (Stage::Dead, true);
        Ok(())
    }

    pub(super) fn report_shortage(&self, seating: &mut Seating) {
        if self.lacks_drivers {
            seating.report.hold_back(HeldBack::VEHICLES);
        }
    }
}
