//! The host's calls about behaviour: its settings, routines, and queries on stubs.

use throng_layouts::Location;

use crate::base::error::Error;
#[cfg(doc)]
use crate::behaviour::TaskKind;
use crate::city::LaneId;
use crate::life::behaviour::{Assignment, Counters, Personality, Routine, RoutineId, Settings};
use crate::state::stubs::columns::IDENTITY;
use crate::{Frame, Handle, World};

/// # Behaviour
///
/// Settings, routines and the tasks of stubs: see [`behaviour`](crate::behaviour).
impl World {
    /// The behaviour settings: budgets and tables.
    pub fn behaviour(&self) -> &Settings {
        self.minds.settings()
    }

    /// Replaces the behaviour settings. Call it between steps. Tasks that are running continue.
    pub fn set_behaviour(&mut self, settings: Settings) -> Result<(), Error> {
        self.check_between_steps("set_behaviour")?;
        self.minds.set_settings(&self.context.config, &self.stubs, settings)
    }

    /// Registers a task that the host implements. Call it between steps. Assign the task to stubs,
    /// or put it in the response table, as [`TaskKind::Routine`].
    pub fn add_routine(&mut self, routine: impl Routine) -> Result<RoutineId, Error> {
        self.check_between_steps("add_routine")?;
        self.minds.add_routine(routine)
    }

    /// A stub's tasks on all its trees, including those that ended in about the last second. The
    /// list also includes the implicit tasks: wandering, walking in a party and waiting to cross.
    pub fn tasks(&self, stub: Handle) -> impl Iterator<Item = Assignment> {
        self.minds.tasks(&self.stubs, stub)
    }

    /// The remaining lanes of a stub's route, as of its last update. For a person they start at its
    /// current lane; for a vehicle, at the last lane that it is committed to. Only the next 120
    /// lanes are known.
    pub fn route(&self, stub: Handle) -> &[LaneId] {
        let is_on_lane = |location: Location| self.stubs.lane(location).is_some();
        let is_known = self.stubs.find_for_host(stub).is_some_and(is_on_lane);
        if is_known { self.routes.left_of(stub) } else { &[] }
    }

    /// A stub's personality, or `None` if the handle is stale.
    pub fn personality(&self, stub: Handle) -> Option<Personality> {
        let location = self.stubs.find_for_host(stub)?;
        let id = self.stubs.table_at(location)[IDENTITY][location.row()].id;
        Some(Personality::of(&self.context, id))
    }

    /// A stub's faction, or `None` if the handle is stale.
    pub fn faction(&self, stub: Handle) -> Option<u8> {
        self.stubs.find_for_host(stub).map(|at| self.minds.faction(&self.stubs, at))
    }

    /// The nearest few people within 6 m of a stub, as of its last turn. The list is kept only for
    /// a stub that is reported, runs a routine or spreads panic.
    pub fn nearby(&self, stub: Handle) -> &[Handle] {
        self.minds.nearby(&self.stubs, stub)
    }
}

/// # Behaviour
impl<'w> Frame<'w> {
    /// Counters of the work that each stage of behaviour did.
    pub fn thinking(self) -> &'w Counters {
        self.world.minds.counters()
    }
}
