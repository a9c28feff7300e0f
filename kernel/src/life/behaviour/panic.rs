//! Panic: a person who flees from an event is a stimulus to people nearby. Panic weakens with each person that it
//! passes through, and no stub decides on the same event's panic twice, so it dies down. Afterwards most witnesses
//! walk back.

use glam::DVec3;

use super::mind::{Mind, Slot};
use super::responses::{Chance, draw_of};
use super::routine::Memory;
use super::{
    Assignment, Cause, Minds, Percept, StimulusKind, Task, TaskKind, TaskState, Tree, Urgency,
    find_living,
};
use crate::StubId;
use crate::state::Context;
use crate::state::report::Report;
use crate::state::stubs::Stubs;

/// Fleeing is contagious for this long after it starts.
const CONTAGIOUS_SECONDS: f32 = 10.0;
/// Weaker panic is not passed on.
const MIN_STRENGTH: f32 = 0.3;
/// A witness who is not back after this long gives up. Walking back from the longest usual flight takes about a minute.
const RETURN_SECONDS: f32 = 80.0;

/// Stores the starting position in a `Flee` task's memory.
pub(super) fn store_start(memory: &mut Memory, position: DVec3) {
    if *memory == Memory::default() {
        *memory = [position.x.to_bits(), position.y.to_bits(), position.z.to_bits(), 1];
    }
}

/// Sends a witness whose `Flee` task has just completed back to where it started, unless the host has given it a task.
pub(super) fn turn_back(
    context: &Context,
    mind: &mut Mind,
    (id, chance): (StubId, f32),
    report: &mut Report,
) {
    let way_back = |Slot { assignment, memory: [x, y, z, _], told, .. }: Slot| {
        let Cause::Event(cause) = assignment.cause else { return None };
        let is_over = (assignment.task.kind, told, assignment.state)
            == (TaskKind::Flee, TaskState::Active, TaskState::Completed);
        let draw = || draw_of(context, id, Chance::Return).then(cause.event.into());
        (is_over
            && ![StimulusKind::PANIC, StimulusKind::NEAR_MISS, StimulusKind::DRAGGED_OUT]
                .contains(&cause.kind)
            && draw().unit() < chance)
            .then(|| {
                let task = Task::new(TaskKind::GoTo).at([x, y, z].map(f64::from_bits));
                let task = task.lasting(RETURN_SECONDS);
                Assignment::pending(task, Tree::Movement, Urgency::Habit, assignment.cause)
            })
    };
    // With a free slot, the offer emits no event.
    if let Some(assignment) = mind.slots.iter().flatten().find_map(|&slot| way_back(slot))
        && mind.slots.iter().any(Option::is_none)
        && mind.live().all(|slot| slot.assignment.cause != Cause::Order)
    {
        mind.offer(assignment, report);
    }
}

/// The percept that a fleeing stub causes in people nearby, if its flight is contagious.
pub(super) fn contagious_percept(mind: &Mind, contagion: f32) -> Option<Percept> {
    mind.live().map(|slot| &slot.assignment).find_map(|assignment| {
        let Cause::Event(cause) = assignment.cause else { return None };
        let is_contagious = (assignment.task.kind, assignment.state)
            == (TaskKind::Flee, TaskState::Active)
            && assignment.active_seconds < CONTAGIOUS_SECONDS
            && cause.kind != StimulusKind::NEAR_MISS;
        // A direct witness spreads full-strength panic, however far it was from the event.
        let own = if cause.kind == StimulusKind::PANIC { cause.strength } else { 1.0 };
        let percept = Percept { kind: StimulusKind::PANIC, strength: own * contagion, ..cause };
        (is_contagious && percept.strength >= MIN_STRENGTH).then_some(percept)
    })
}

impl Minds {
    /// Gives the panic percept to the stubs on a mind's nearby list, unless they already know of it or are already
    /// alarmed.
    pub(super) fn spread(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        index: usize,
        panic: Percept,
    ) {
        let is_immune = |mind: &Mind| {
            mind.knows(&panic) || mind.live().any(|slot| slot.assignment.urgency == Urgency::Alarm)
        };
        for &other in self.pool.minds[index].nearby() {
            if !self.pool.of(other).is_some_and(is_immune)
                && let Some(location) = find_living(stubs, other)
            {
                self.perception.produce(context, stubs, location, panic, &mut self.counters);
            }
        }
    }
}
