//! The host's calls about demand.

use crate::base::error::require;
use crate::life::demand::check::at;
use crate::life::demand::{Animal, Demand, DemandError, Member, Prepared, PropFacts};
use crate::{Classes, Kind, Problem, VehicleClass};
use crate::{Frame, Handle, World};

/// Everybody but the crowd: see [`demand`](crate::demand).
impl World {
    /// The demand, as it was set.
    pub fn demand(&self) -> &Demand {
        self.sources.demand()
    }

    /// Replaces the demand between steps; it applies from the next. Members and props are matched by
    /// name and id, and the rest by index. Those that are gone or changed leave without a pop, but
    /// a prop is only forgotten.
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

    /// The vehicles' classes, and which of them a look is.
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

    /// The members of communities who are about, in no fixed order.
    pub fn members(&self) -> impl Iterator<Item = Member> {
        self.sources.members(&self.stubs, self.context.clock.hour as f32)
    }

    /// Each scenario point that has a user, by index, and that user.
    pub fn scenario_users(&self) -> impl Iterator<Item = (usize, Handle)> {
        self.sources.scenario_users(&self.stubs)
    }

    /// The units of a level that have been called and not dismissed.
    pub fn responders(&self, level: u8) -> impl Iterator<Item = Handle> {
        self.sources.responders(&self.stubs, level)
    }

    /// What is known of a prop, as of the last step.
    pub fn prop(&self, id: u64) -> PropFacts {
        self.sources.prop_facts(&self.context, &self.streets, &self.catalogue, id)
    }

    /// The archetypes that were wanted while they were not loaded, the most wanted first.
    pub fn archetypes_to_load(&self) -> Vec<u16> {
        self.catalogue.most_wanted()
    }
}

impl<'w> Frame<'w> {
    /// The animals round the observers, in no fixed order.
    pub fn animals(self) -> &'w [Animal] {
        self.world.sources.animals()
    }
}

/// Whether two lists of classes give each look the same vehicle.
pub(super) fn have_same_builds(first: &[VehicleClass], second: &[VehicleClass]) -> bool {
    first.len() == second.len()
        && first.iter().zip(second).all(|(first, second)| first.has_build_of(second))
}
