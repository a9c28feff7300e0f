//! The host's setters and queries for behaviour.

use throng_layouts::Location;

use super::{
    Assignment, Cause, Counters, Minds, Routine, RoutineId, Settings, Task, TaskKind, TaskState,
    Tree, Urgency,
};
use crate::base::error::{Error, Problem, require};
use crate::lifecycle::company;
use crate::state::stubs::columns::INTENT;
use crate::state::stubs::{Stubs, kind_at};
use crate::{Activity, Config, Handle, Kind};

impl Minds {
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    pub fn set_settings(
        &mut self,
        config: &Config,
        stubs: &Stubs,
        settings: Settings,
    ) -> Result<(), Error> {
        settings.check()?;
        let mut tasks = settings.responses.iter().filter_map(|response| response.task);
        let are_known = tasks.all(|task| self.routines.tree_of(task).is_some());
        require(are_known, "responses.task", Problem::Stale)?;
        self.settings = settings;
        self.reserve(config, stubs);
        Ok(())
    }

    pub fn add_routine(&mut self, routine: impl Routine) -> Result<RoutineId, Error> {
        let too_many = Error::new("routine", Problem::TooMany { limit: 1 << u16::BITS });
        self.routines.add(routine).ok_or(too_many)
    }

    pub fn tasks(&self, stubs: &Stubs, stub: Handle) -> impl Iterator<Item = Assignment> {
        let location = stubs.find_for_host(stub);
        let mind = location.and(self.pool.of(stub));
        let slots = mind.into_iter().flat_map(|mind| mind.slots.iter().flatten());
        let is_steered = mind.is_some_and(|mind| mind.steerer != 0);
        let implicit = location.map(|location| implicit_tasks(stubs, location, is_steered));
        slots.map(|slot| slot.assignment).chain(implicit.into_iter().flatten().flatten())
    }

    pub fn nearby(&self, stubs: &Stubs, stub: Handle) -> &[Handle] {
        let mind = stubs.find_for_host(stub).and(self.pool.of(stub));
        mind.map_or(&[], |mind| mind.nearby())
    }
}

fn implicit_tasks(stubs: &Stubs, location: Location, is_steered: bool) -> [Option<Assignment>; 2] {
    let row = location.row();
    let Some(kind) = kind_at(location) else { return [None; 2] };
    let (table, is_person) = (stubs.table(kind), kind == Kind::Person);
    let leader = is_person.then(|| company::leader_of(stubs, row)).flatten();
    let movement = leader.map_or(TaskKind::Wander, |leader| {
        TaskKind::Accompany(stubs.handle(Location::new(location.table(), leader)))
    });
    let is_at_kerb = is_person
        && stubs.activity(location) == Activity::Waiting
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
