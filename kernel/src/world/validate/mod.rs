//! Runs every layer's checks, lowest layer first: each relies on the checks before it.

mod host;
#[cfg(test)]
mod tests;

use super::World;
use crate::base::error::{Error, ensure};
use crate::lifecycle::validate::validate_parties;

/// A debug build validates once in this many steps, which adds about 2% to their time.
const DEBUG_INTERVAL_STEPS: u64 = 64;

/// # Validation
impl World {
    /// Checks the world's internal indices and invariants. Call it between steps. A failure means a
    /// bug in Throng, or memory that other code has overwritten. The error's field names the first
    /// part that is wrong, and [`Problem::Corrupt`](crate::Problem::Corrupt) states the broken
    /// invariant.
    ///
    /// It changes nothing and allocates nothing, and its time is linear in the size of the
    /// population and the city. [`Self::restore`] calls it, and a debug build checks the indices at
    /// the end of every 64th step.
    pub fn validate(&self) -> Result<(), Error> {
        self.check_between_steps("validate")?;
        self.validate_structure()?;
        self.stubs.validate_ranges(&self.context)?;
        self.hosted.validate_ranges()
    }

    /// Validates a state that has been read, with the one check that needs to allocate.
    pub(super) fn validate_restored(&self) -> Result<(), Error> {
        self.validate()?;
        self.runtime.reassignments.validate_values(&self.runtime.entities, &self.runtime.log)
    }

    /// Checks the invariants that each step maintains. The ranges of motion values are checked
    /// separately: a snapshot may hold a value just within its range, which a step may then take
    /// outside without harm.
    fn validate_structure(&self) -> Result<(), Error> {
        let Self { context, streets, dots, stubs, actors, spawner, .. } = self;
        let city = &*context.city;

        context.validate()?;
        let is_within = self.commands_taken <= context.config.limits.commands;
        ensure(is_within, "commands", "the number applied must be within the limit")?;
        self.report.validate()?;
        streets.validate(city)?;
        ensure(
            self.absent_edits.check().is_ok(),
            "streets.absent",
            "lanes' ends must be in range",
        )?;
        self.audit.validate(context)?;
        dots.validate(context, streets)?;
        stubs.validate(context)?;
        self.junctions.validate(city, stubs)?;
        actors.tokens.validate(context, streets, stubs)?;

        // A replica's stubs hold no lanes, and need no records for that.
        if !context.is_replica() {
            self.hosted.validate(city, stubs)?;
        }
        self.routes.validate(city, stubs)?;

        self.survey.validate(context)?;
        self.catalogue.validate()?;
        spawner.validate(city, stubs, &actors.tokens)?;
        let members = dots.counted_fragments(city).chain(stubs.counted_fragments());
        streets.validate_counts(city, members.chain(spawner.counted_fragments()))?;
        actors.validate(&context.config.limits, stubs)?;
        self.deleter.validate(stubs)?;
        self.shelf.validate()?;
        validate_parties(stubs)?;

        self.minds.validate(stubs)?;
        if !context.is_replica() {
            self.fleet.validate(city, stubs)?;
        }
        self.sources.validate(city, stubs)?;
        self.validate_host()
    }

    /// In a debug build, validates every `DEBUG_INTERVAL_STEPS` steps.
    pub(super) fn debug_validate(&self) {
        let frame = self.context.clock.frame;
        if cfg!(debug_assertions)
            && frame.is_multiple_of(DEBUG_INTERVAL_STEPS)
            && let Err(error) = self.validate_structure()
        {
            panic!("after step {frame}, {error}");
        }
    }
}
