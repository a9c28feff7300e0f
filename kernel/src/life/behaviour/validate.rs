//! Validates the pool of minds and their tasks.

use super::perception::is_percept_sound;
use super::{Cause, Minds};
use crate::base::error::{Error, ensure};
use crate::state::stubs::Stubs;
use crate::state::validate::{are_within, is_position};

use super::TaskKind;
use crate::Kind;

impl Minds {
    /// The stubs must already be valid. A mind may outlive its stub until its next turn.
    pub fn validate(&self, stubs: &Stubs) -> Result<(), Error> {
        let mut tasks = self.settings.responses.iter().filter_map(|response| response.task);
        let is_sound =
            self.settings.check().is_ok() && tasks.all(|it| self.routines.tree_of(it).is_some());
        ensure(
            is_sound,
            "minds.settings",
            "the settings must be in range, and name registered routines",
        )?;
        ensure(
            self.perception.is_sound(),
            "minds.perception",
            "stimuli and percepts must be in range",
        )?;
        ensure(
            self.pool.is_sound(stubs.slots.len()),
            "minds.pool",
            "the links and timers must match the minds",
        )?;
        for (index, mind) in self.pool.minds.iter().enumerate() {
            let stub = mind.subject.stub;
            let is_linked = stubs.find(stub).is_none() || self.pool.find(stub) == Some(index);
            ensure(is_linked, "minds.pool", "a stub must link to its mind")?;
            let kind = stubs.find(stub).map(|at| stubs.kind(at));
            let is_in_range = mind.way.is_sound()
                && mind.visit.is_sound()
                && mind.style.is_none_or(|style| style.check([""; 2]).is_ok())
                && are_within(&[mind.alertness], 0.0..=1.0e6);
            ensure(is_in_range, "minds", "each mind's goal and alertness must be in range")?;
            for (number, slot) in mind.live().enumerate() {
                let own = &slot.assignment;
                let mut earlier = mind.live().take(number).map(|it| &it.assignment);
                let is_alone = earlier.all(|it| (it.tree, it.urgency) != (own.tree, own.urgency));
                ensure(
                    is_alone,
                    "minds.tasks",
                    "no two live tasks may share a tree and an urgency",
                )?;
                let is_known = self.routines.tree_of(own.task.kind) == Some(own.tree);
                ensure(
                    is_known,
                    "minds.tasks",
                    "each task must be registered, and on its own tree",
                )?;
                let is_in_range = kind.is_none_or(|kind| {
                    own.task.kind.check(kind, "").is_ok()
                        || matches!((own.task.kind, kind), (TaskKind::ComeOut(_), Kind::Person))
                }) && is_position(own.task.point)
                    && are_within(&[own.task.seconds, own.active_seconds], 0.0..=f32::INFINITY)
                    && are_within(&[own.task.pace], 0.0..=10.0)
                    && !matches!(own.cause, Cause::Event(percept) if !is_percept_sound(&percept));
                ensure(
                    is_in_range,
                    "minds.tasks",
                    "each task must suit its stub, and be in range",
                )?;
            }
        }
        Ok(())
    }
}
