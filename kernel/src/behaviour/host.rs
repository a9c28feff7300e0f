//! What a host sets and asks of behaviour between steps.

use throng_layouts::Location;

use super::{Assignment, Cause, Counters, Personality, Routine, RoutineId, Settings};
use super::{Task, TaskKind, TaskState, Tree, Urgency, company};
use crate::api::error::{Error, Problem, require};
use crate::city::LaneId;
use crate::stubs::columns::{ACTIVITY, IDENTITY, INTENT, TRAVEL};
use crate::stubs::kind_at;
use crate::{Activity, Frame, Handle, Kind, World};

impl World {
    /// Behaviour's budgets and tables.
    pub fn behaviour(&self) -> &Settings {
        &self.minds.settings
    }

    /// Replaces behaviour's budgets and tables between steps. Tasks that are under way go on.
    pub fn set_behaviour(&mut self, settings: Settings) -> Result<(), Error> {
        self.check_between_steps("set_behaviour")?;
        settings.check()?;
        let mut tasks = settings.responses.iter().filter_map(|response| response.task);
        let are_known = tasks.all(|task| self.minds.routines.tree_of(task).is_some());
        require(are_known, "responses.task", Problem::Stale)?;
        self.minds.settings = settings;
        self.minds.reserve(&self.context.config, &self.population.stubs);
        Ok(())
    }

    /// Adds a task of the host's between steps. It is given, and put in the response table, as
    /// [`TaskKind::Routine`].
    pub fn add_routine(&mut self, routine: impl Routine) -> Result<RoutineId, Error> {
        self.check_between_steps("add_routine")?;
        let too_many = Error::new("routine", Problem::TooMany { limit: 1 << u16::BITS });
        self.minds.routines.add(routine).ok_or(too_many)
    }

    /// A stub's tasks on all its trees, with those that ended in the last second or so. They include
    /// what needs no mind: wandering, walking in a party and waiting to cross.
    pub fn tasks(&self, stub: Handle) -> impl Iterator<Item = Assignment> {
        let location = self.population.stubs.find_for_host(stub);
        let mind = location.and(self.minds.pool.of(stub));
        let slots = mind.into_iter().flat_map(|mind| mind.slots.iter().flatten());
        let is_steered = mind.is_some_and(|mind| mind.steerer != 0);
        let unthinking = location.map(|location| self.unthinking_tasks(location, is_steered));
        slots.map(|slot| slot.assignment).chain(unthinking.into_iter().flatten().flatten())
    }

    fn unthinking_tasks(&self, location: Location, is_steered: bool) -> [Option<Assignment>; 2] {
        let (stubs, row) = (&self.population.stubs, location.row());
        let Some(kind) = kind_at(location) else { return [None; 2] };
        let (table, is_person) = (stubs.table(kind), kind == Kind::Person);
        let leader = is_person.then(|| company::leader_of(stubs, row)).flatten();
        let movement = leader.map_or(TaskKind::Wander, |leader| {
            TaskKind::Accompany(stubs.handle(Location::new(location.table(), leader)))
        });
        let is_at_kerb = is_person
            && table[ACTIVITY][row] == Activity::Waiting as u8
            && table[INTENT][row].activity == 0;
        let active = |kind, tree| Assignment {
            state: TaskState::Active,
            ..Assignment::pending(Task::new(kind), tree, Urgency::Habit, Cause::Habit)
        };
        [
            (!is_steered).then(|| active(movement, Tree::Movement)),
            is_at_kerb.then(|| active(TaskKind::WaitToCross, Tree::Motion)),
        ]
    }

    /// The lanes that are left of a stub's route, as of its last turn: from a person's own lane, and
    /// from the last that a vehicle is bound to take. Only the next 120 are known.
    pub fn route(&self, stub: Handle) -> &[LaneId] {
        let is_on_lane = |location: Location| {
            let table = self.population.stubs.table_at(location);
            kind_at(location).is_some() && table[TRAVEL][location.row()].lane.some().is_some()
        };
        let is_known = self.population.stubs.find_for_host(stub).is_some_and(is_on_lane);
        if is_known { self.population.routes.left_of(stub) } else { &[] }
    }

    /// What a stub is like.
    pub fn personality(&self, stub: Handle) -> Option<Personality> {
        let location = self.population.stubs.find_for_host(stub)?;
        let id = self.population.stubs.table_at(location)[IDENTITY][location.row()].id;
        Some(Personality::of(&self.context, id))
    }

    /// The nearest few people within 6 m of a stub, at its last turn. The list is kept for a stub
    /// that is reported, runs a routine or spreads panic.
    pub fn nearby(&self, stub: Handle) -> &[Handle] {
        let mind = self.population.stubs.find_for_host(stub).and(self.minds.pool.of(stub));
        mind.map_or(&[], |mind| mind.nearby())
    }
}

impl<'w> Frame<'w> {
    /// What each stage of behaviour did.
    pub fn thinking(self) -> &'w Counters {
        &self.world.minds.counters
    }
}
