//! Checks the pool of minds, and their tasks.

use super::{Minds, TaskKind};
use crate::base::error::{Error, ensure};
use crate::state::stubs::Stubs;

impl Minds {
    /// The stubs must be valid. A mind may outlast its stub until its next turn.
    pub fn validate(&self, stubs: &Stubs) -> Result<(), Error> {
        ensure(
            self.pool.is_sound(stubs.slots.len()),
            "minds.pool",
            "its links and timers must fit its minds",
        )?;
        for (index, mind) in self.pool.minds.iter().enumerate() {
            let stub = mind.subject.stub;
            let is_linked = stubs.find(stub).is_none() || self.pool.find(stub) == Some(index);
            ensure(is_linked, "minds.pool", "a stub must link to its mind")?;
            for (number, slot) in mind.live().enumerate() {
                let own = &slot.assignment;
                let mut earlier = mind.live().take(number).map(|it| &it.assignment);
                let is_alone = earlier.all(|it| (it.tree, it.urgency) != (own.tree, own.urgency));
                ensure(
                    is_alone,
                    "minds.tasks",
                    "no two live tasks may share a tree and an urgency",
                )?;
                if let TaskKind::Routine(routine) = own.task.kind {
                    ensure(
                        (routine.0 as usize) < self.routine_count(),
                        "minds.tasks",
                        "a routine must be registered",
                    )?;
                }
            }
        }
        Ok(())
    }
}
