//! Panic: somebody who flees from an event is a stimulus to those nearby. It weakens with each
//! person that it passes through, and nobody decides on one event's panic twice, so it dies down.

use super::mind::Mind;
use super::{Cause, Minds, Percept, StimulusKind, TaskKind, TaskState, Urgency, find_living};
use crate::frame::Context;
use crate::stubs::Stubs;

/// Flight is catching for this long after it starts.
const CATCHING_SECONDS: f32 = 10.0;
/// Fainter panic is not passed on.
const LEAST_STRENGTH: f32 = 0.2;

/// What those near a mind's stub perceive of its flight, if that is catching.
pub(super) fn shown_by(mind: &Mind, contagion: f32) -> Option<Percept> {
    mind.live().map(|slot| &slot.assignment).find_map(|assignment| {
        let Cause::Event(cause) = assignment.cause else { return None };
        let is_catching = (assignment.task.kind, assignment.state)
            == (TaskKind::Flee, TaskState::Active)
            && assignment.active_seconds < CATCHING_SECONDS;
        // A witness runs as convincingly wherever it stood.
        let own = if cause.kind == StimulusKind::PANIC { cause.strength } else { 1.0 };
        let percept = Percept { kind: StimulusKind::PANIC, strength: own * contagion, ..cause };
        (is_catching && percept.strength >= LEAST_STRENGTH).then_some(percept)
    })
}

impl Minds {
    /// Has those on a mind's nearby list perceive its panic, unless it would be nothing new.
    pub(super) fn spread(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        index: usize,
        panic: Percept,
    ) {
        let is_beyond_it = |mind: &Mind| {
            mind.knows(&panic) || mind.live().any(|slot| slot.assignment.urgency == Urgency::Alarm)
        };
        for &other in self.pool.minds[index].nearby() {
            if !self.pool.of(other).is_some_and(is_beyond_it)
                && let Some(location) = find_living(stubs, other)
            {
                self.perception.produce(context, stubs, location, panic, &mut self.counters);
            }
        }
    }
}
