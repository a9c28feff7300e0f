//! Assigns vehicle levels; no other module writes them. Observers take turns to find the vehicles near them. A
//! review, four times per second, decides each vehicle's level, and the changes are applied a few per step.

use glam::{Vec3, Vec3Swizzles};

use super::{Fleet, Record, drivers, living_row};
use crate::movement::hosted::Hosted;
use crate::state::Context;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::LIFECYCLE;
use crate::{Budgets, Control, EventKind, HeldBack, Kind, VehicleFlags, VehicleLevel};

/// Maximum search distance for vehicles, however the host scales an observer's ranges.
const MAX_SEARCH_M: f32 = 2000.0;

/// The priority classes for getting a level, highest first.
const HELD: u8 = 0;
const FORCED: u8 = 1;
const NEAR: u8 = 2;

/// Twice the number of vehicles that can have a level or a driver, so that the nearest are among the candidates.
pub(super) fn max_candidates(budgets: &Budgets) -> usize {
    2 * (budgets.real_vehicles + budgets.dummy_vehicles + budgets.occupants) as usize
}

impl Record {
    /// The vehicle's priority class and distance in the ranking for `level`, or `None` if it is not eligible.
    fn claim(
        &self,
        context: &Context,
        level: VehicleLevel,
        is_host_controlled: bool,
    ) -> Option<(u8, f32)> {
        let (config, flags) = (&context.config.vehicles, self.vehicle.flags);
        let has_it = self.vehicle.level >= level;
        let weight =
            if flags.contains(VehicleFlags::EMERGENCY) { config.emergency_weight } else { 1.0 };
        let distance_m =
            self.distance_m / weight * if has_it { 1.0 - config.hysteresis } else { 1.0 };
        let (forcing, range_m) = match level {
            VehicleLevel::Real => (VehicleFlags::FORCE_REAL, config.real_m),
            _ => (VehicleFlags::FORCE_REAL | VehicleFlags::FORCE_DUMMY, config.dummy_m),
        };
        let class = match () {
            _ if flags.contains(VehicleFlags::BLOCK_CHANGE) => has_it.then_some(HELD),
            _ if flags.contains(VehicleFlags::BLOCK_REAL) && level == VehicleLevel::Real => None,
            _ if flags.intersects(forcing) => Some(FORCED),
            _ => (distance_m < range_m).then_some(if is_host_controlled { FORCED } else { NEAR }),
        };
        class.map(|class| (class, distance_m))
    }

    /// Whether the record can be dropped without losing any state.
    pub(super) fn is_idle(&self) -> bool {
        self.wanted.max(self.vehicle.level) == VehicleLevel::SuperDummy
            && self.vehicle.flags.is_empty()
            && !self.shows_driver
            && !self.is_robbed
            && (self.seats, self.leaving, self.calls_until) == (0, 0, None)
    }

    pub(super) fn relate(&mut self, context: &Context, stubs: &Stubs, row: usize) {
        let at = Kind::Vehicle.at(row);
        let point = stubs.position(at, context.clock.now()).as_vec3();
        (self.distance_m, self.is_nearing) = (f32::MAX, false);
        let cell = context.city.cell_index(stubs.fragment(at).cell());
        let shares = context.view.ranging_in(cell).map(|(_, watcher)| {
            watcher.level_distance_squared(point).sqrt() / drivers::range_m(context, watcher)
        });
        self.driver_share = shares.fold(f32::MAX, f32::min);
        for (_, watcher) in context.view.watching(cell) {
            let offset: Vec3 = point - watcher.sight.eye;
            let distance_m = offset.length() / watcher.reach.vehicles.scale;
            if distance_m < self.distance_m {
                let drift = stubs.velocity(at, context.clock.now()).xy() - watcher.velocity;
                (self.distance_m, self.is_nearing) = (distance_m, drift.dot(offset.xy()) <= 0.0);
            }
        }
    }
}

impl Fleet {
    /// For each observer whose turn it is, lists the vehicles that are near enough for a level or a driver.
    pub(super) fn find_candidates(&mut self, context: &Context, stubs: &Stubs, hosted: &Hosted) {
        let (view, now) = (&context.view, context.clock.now());

        let max_count = max_candidates(&context.budgets) + self.flagged;
        let config = &context.config.vehicles;
        for (index, watcher) in view.ranging() {
            let is_hurried = view.hurries(watcher);
            if !(context.clock.is_turn(index as u32 + 1) || is_hurried)
                || self.records.len() >= max_count
            {
                continue;
            }
            let cut_m = if is_hurried { config.dummy_m.max(config.real_m) } else { self.cut_m };
            let reach_m = (cut_m * watcher.reach.vehicles.scale + watcher.spread_m)
                .max(self.driver_cut * drivers::range_m(context, watcher))
                .min(MAX_SEARCH_M);
            let eye = watcher.sight.eye.as_dvec3();
            for (slot, _) in stubs.slots_around(context, Kind::Vehicle, eye, reach_m) {
                if self.records.len() < max_count {
                    self.find_or_add(stubs.handle_in(Kind::Vehicle, slot), now);
                }
            }
        }
        if context.clock.is_turn(0) {
            for (solid, _) in hosted.loose(stubs) {
                if self.records.len() < max_count && living_row(stubs, solid.stub).is_some() {
                    self.find_or_add(solid.stub, now);
                }
            }
        }
    }

    /// Decides which level each listed vehicle should have.
    pub(super) fn review(&mut self, context: &Context, stubs: &Stubs) {
        for record in &mut self.records {
            match living_row(stubs, record.vehicle.stub) {
                Some(row) => record.relate(context, stubs, row),
                // The vehicle was found while it was fading out, so no event will report that it is gone.
                None => (record.distance_m, record.driver_share) = (f32::MAX, f32::MAX),
            }
            record.wanted = VehicleLevel::SuperDummy;
        }
        let (budgets, config) = (&context.budgets, &context.config.vehicles);
        let real_m = self.assign_level(context, stubs, VehicleLevel::Real, budgets.real_vehicles);
        let dummy_m =
            self.assign_level(context, stubs, VehicleLevel::Dummy, budgets.dummy_vehicles);
        self.cut_m = real_m.min(config.real_m).max(dummy_m.min(config.dummy_m));
        self.has_changes = true;
    }

    /// Assigns `level` to the best vehicles that have none yet. Returns the distance to beat for that level.
    fn assign_level(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        level: VehicleLevel,
        budget: u32,
    ) -> f32 {
        let lifecycles = &stubs.table(Kind::Vehicle)[LIFECYCLE];
        self.order.clear();
        for (record, index) in self.records.iter().zip(0..) {
            let is_host_controlled = living_row(stubs, record.vehicle.stub)
                .is_some_and(|row| lifecycles[row].control() != Control::Throng);
            let claim =
                record.claim(context, level, is_host_controlled).filter(|_| record.wanted < level);
            // Non-negative floats sort in the same order as their bits.
            self.order.extend(claim.map(|(class, metres)| (class, metres.to_bits(), index)));
        }
        let is_spent = self.order.len() >= budget as usize;
        if self.order.len() > budget as usize {
            self.order.select_nth_unstable(budget as usize);
            self.order.truncate(budget as usize);
        }
        self.order.iter().for_each(|&(.., index)| self.records[index as usize].wanted = level);
        let near = self.order.iter().filter(|&&(class, ..)| class == NEAR);
        let farthest = near.map(|&(_, bits, _)| bits).max().unwrap_or(0);
        if is_spent { f32::from_bits(farthest) } else { f32::MAX }
    }

    /// Applies the pending level changes, up to the step's limit. Changes that free a place come first, so that no
    /// budget is ever exceeded.
    pub(super) fn change_levels(&mut self, context: &Context, stubs: &Stubs, report: &mut Report) {
        use VehicleLevel::*;
        if !std::mem::take(&mut self.has_changes) {
            return;
        }
        let mut left = context.config.limits.level_changes;
        let rounds: [fn(VehicleLevel, VehicleLevel) -> bool; 4] = [
            |_, to| to == SuperDummy,
            |from, _| from == Real,
            |_, to| to == Real,
            |_, to| to == Dummy,
        ];
        for is_due in rounds {
            for record in &mut self.records {
                let level = record.wanted;
                if level == record.vehicle.level || !is_due(record.vehicle.level, level) {
                    continue;
                }
                if left == 0 || !report.has_room(1) {
                    self.has_changes = true;
                    return report.hold_back(HeldBack::VEHICLES);
                }
                if record.vehicle.level == SuperDummy {
                    // A length of zero marks the vehicle as not yet described.
                    (record.simulated_at, record.vehicle.length_m) = (context.clock.before(), 0.0);
                }
                (record.vehicle.level, left) = (level, left - 1);
                let subject = stubs.subject_of(record.vehicle.stub);
                report.emit(subject, EventKind::VehicleLevelChanged { level });
            }
        }
    }
}
