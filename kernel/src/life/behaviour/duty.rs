//! The tasks that demand assigns: going to a post, or pursuing a target.

use super::mind::Slot;
use super::{Assignment, Cause, Minds, Task, TaskState, Tree, Urgency, find_living};
use crate::Handle;
use crate::state::Context;
use crate::state::report::Report;
use crate::state::stubs::Stubs;

impl Minds {
    /// A stub's duty, and whether any other task would steer it.
    pub fn duty_status(&self, stub: Handle) -> (Option<Task>, bool) {
        let live = || self.pool.of(stub).into_iter().flat_map(|mind| mind.live());
        let is_duty = |slot: &&Slot| slot.assignment.cause == Cause::Duty;
        let steers = |slot: &Slot| {
            matches!(slot.assignment.tree, Tree::Primary | Tree::Movement)
                || slot.assignment.task.kind.is_reflex()
        };
        (
            live().find(is_duty).map(|slot| slot.assignment.task),
            live().filter(|slot| !is_duty(slot)).any(steers),
        )
    }

    /// Gives a stub a duty, if a mind is available and the host has not filled that slot. The caller must have room
    /// for one event.
    pub fn give_duty(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        report: &mut Report,
        stub: Handle,
        (task, urgency): (Task, Urgency),
    ) {
        let now = context.clock.now();
        let subject = find_living(stubs, stub).map(|location| stubs.subject(location));
        let Some(index) = subject.and_then(|subject| self.pool.find_or_add(subject, now)) else {
            return;
        };
        let Some(tree) = self.routines.tree_of(task.kind) else { return };
        let is_host_order = |Slot { assignment, .. }: &Slot| {
            (assignment.cause, assignment.tree, assignment.urgency) == (Cause::Order, tree, urgency)
        };
        let mind = &mut self.pool.minds[index];
        if !mind.live().any(is_host_order) {
            mind.offer(Assignment::pending(task, tree, urgency, Cause::Duty), report);
            self.pool.wake(index, now, true);
        }
    }

    pub fn end_duty(&mut self, stub: Handle, now: u32) {
        let Some(index) = self.pool.find(stub) else { return };
        for slot in self.pool.minds[index].slots.iter_mut().flatten() {
            if slot.is_live() && slot.assignment.cause == Cause::Duty {
                slot.assignment.state = TaskState::Completed;
            }
        }
        self.pool.wake(index, now, true);
    }
}
