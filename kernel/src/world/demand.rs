//! The host's calls about demand.

use crate::base::error::require;
use crate::life::demand::check::at;
use crate::life::demand::{Animal, Demand, DemandError, Member, Prepared, PropFacts};
use crate::{Classes, Kind, Problem, VehicleClass};
use crate::{Frame, Handle, World};

/// # Demand
///
/// The members that are not part of the background crowd: see [`demand`](crate::demand).
impl World {
    /// The demand, as it was set.
    pub fn demand(&self) -> &Demand {
        self.sources.demand()
    }

    /// Replaces the demand. Call it between steps; it applies from the next step.
    ///
    /// Community members and props are matched to the old demand by name and id, and everything
    /// else by index. Anything that was removed or changed despawns without a pop, except a prop,
    /// which is only forgotten.
    pub fn set_demand(&mut self, demand: Demand) -> Result<(), DemandError> {
        self.check_between_steps("set_demand").map_err(at("demand", &[]))?;
        let is_rebuilt = !have_same_builds(&demand.classes, &self.demand().classes);
        let prepared = Prepared::new(demand, &self.context.city)?;
        if is_rebuilt {
            require(!self.has_vehicles(), "classes", Problem::Fixed).map_err(at("classes", &[]))?;
            self.stubs.runs.reset(&self.context);
        }
        self.sources.replace(prepared, &mut self.streets, &mut self.catalogue);
        self.reserve_for_demand();
        Ok(())
    }

    /// The vehicle classes, and the mapping from a look to its class.
    pub fn classes(&self) -> &Classes {
        &self.context.classes
    }

    fn has_vehicles(&self) -> bool {
        let mut stubs = self.stubs.all_locations();
        let beat = self.context.clock.beat();
        self.dots.stored(Kind::Vehicle) > 0
            || stubs.any(|at| self.stubs.kind(at) == Kind::Vehicle)
            || self.shelf.records.iter().any(|it| it.saved.kind == Kind::Vehicle)
            || !self.spawner.scheduled.vehicles.is_empty()
            || !self.fleet.parking.cars.is_empty()
            || self.stubs.runs.all.iter().any(|run| !run.is_hidden(beat))
    }

    /// The community members that are currently spawned, in no fixed order.
    pub fn members(&self) -> impl Iterator<Item = Member> {
        self.sources.members(&self.stubs, self.context.clock.hour as f32)
    }

    /// The index of each scenario point that is in use, with the stub that uses it.
    pub fn scenario_users(&self) -> impl Iterator<Item = (usize, Handle)> {
        self.sources.scenario_users(&self.stubs)
    }

    /// The responder units of a level that have been called and not dismissed.
    pub fn responders(&self, level: u8) -> impl Iterator<Item = Handle> {
        self.sources.responders(&self.stubs, level)
    }

    /// A prop's state, as of the last step.
    pub fn prop(&self, id: u64) -> PropFacts {
        self.sources.prop_facts(&self.context, &self.streets, &self.catalogue, id)
    }

    /// The archetypes that were needed while they were not loaded, most requested first.
    pub fn archetypes_to_load(&self) -> Vec<u16> {
        self.catalogue.missed_archetypes()
    }
}

/// # Animals
impl<'w> Frame<'w> {
    /// The animals near the observers, in no fixed order.
    pub fn animals(self) -> &'w [Animal] {
        self.world.sources.animals()
    }
}

/// Whether two lists of classes give each look the same vehicle.
pub(super) fn have_same_builds(first: &[VehicleClass], second: &[VehicleClass]) -> bool {
    first.len() == second.len()
        && first.iter().zip(second).all(|(first, second)| first.has_build_of(second))
}
