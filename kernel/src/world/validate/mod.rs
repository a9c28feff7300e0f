//! Runs every layer's checks, from the bottom: each relies on those before it.

#[cfg(test)]
mod tests;

use throng_layouts::{Archetypes, Place};

use super::World;
use crate::base::error::{Error, ensure};
use crate::lifecycle::validate::validate_parties;

/// A debug build validates once in so many steps, which adds about 2% to their time.
const DEBUG_INTERVAL_STEPS: u64 = 64;

impl World {
    /// Checks the world's internal indices and invariants, between steps. The error's field names the
    /// first part that is wrong, and [`Problem::Corrupt`](crate::Problem::Corrupt) says what should
    /// hold. That is a bug in Throng, or memory that something else has overwritten.
    ///
    /// It changes nothing and allocates nothing, and its time is linear in the population and the
    /// city. [`Self::restore`] calls it, and a debug build does at the end of every 64th step.
    pub fn validate(&self) -> Result<(), Error> {
        self.check_between_steps("validate")?;
        let Self { context, streets, dots, stubs, actors, spawner, .. } = self;
        let city = &*context.city;

        context.validate()?;
        streets.validate(city)?;
        self.audit.validate(context)?;
        dots.validate(city, streets)?;
        stubs.validate(context)?;
        self.junctions.validate(city, stubs)?;
        actors.tokens.validate(context, streets, stubs)?;

        self.hosted.validate(city, stubs)?;
        self.routes.validate(city)?;

        spawner.validate(city, stubs, &actors.tokens)?;
        let members = dots.counted_fragments(city).chain(stubs.counted_fragments());
        streets.validate_counts(city, members.chain(spawner.counted_fragments()))?;
        actors.validate(stubs)?;
        self.deleter.validate(stubs)?;
        self.shelf.validate()?;
        validate_parties(stubs)?;

        self.minds.validate(stubs)?;
        self.fleet.validate(city, stubs)?;
        self.sources.validate()?;
        validate_entities(&self.runtime.entities)
    }

    /// Validates now and then, in a debug build.
    pub(super) fn debug_validate(&self) {
        let frame = self.context.clock.frame;
        if cfg!(debug_assertions)
            && frame.is_multiple_of(DEBUG_INTERVAL_STEPS)
            && let Err(error) = self.validate()
        {
            panic!("after step {frame}, {error}");
        }
    }
}

fn validate_entities(entities: &Archetypes) -> Result<(), Error> {
    let (handles, mut rows) = (entities.handles(), 0);
    ensure(handles.is_sound(), "entities.handles", "each index must be either live or free")?;
    for (number, table) in entities.tables().iter().enumerate() {
        let are_placed = table.members().iter().enumerate().all(|(row, &member)| {
            handles.live_value_at(member as usize) == Some(Place::new(number, row))
        });
        ensure(are_placed, "entities.tables", "each row's handle must lead back to it")?;
        rows += table.len();
    }
    ensure(rows == handles.live(), "entities.tables", "each live handle must have a row")
}
