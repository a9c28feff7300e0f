//! The host's calls about demand.

use crate::life::demand::check::at;
use crate::life::demand::{Animal, Demand, DemandError, Member, Prepared, PropFacts};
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
        self.sources.replace(
            Prepared::new(demand, &self.context.city)?,
            &mut self.streets,
            &mut self.catalogue,
        );
        self.reserve_for_demand();
        Ok(())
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
