//! Processes the percepts that are due, and gives each stub the task that it decides on.

use throng_layouts::Location;

use super::mind::Offer;
use super::responses::{Chance, Facts, decide, draw_of};
use super::{
    Assignment, Cause, Minds, Notice, Percept, Personality, TaskKind, find_living, is_important,
};

use crate::state::Context;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::IDENTITY;
use crate::{EventKind, Handle, Target};

/// Events per decision: one notice for the percept, and one for the task that the new task displaces.
const DECISION_EVENTS: usize = 2;
/// Minimum alertness after any percept, so that the mind outlives the next scan of a lasting stimulus and
/// recognises it.
const MIN_ALERTNESS: f32 = 0.15;

impl Minds {
    /// Returns whether the budget left any percept overdue.
    pub(super) fn decide(&mut self, context: &Context, stubs: &Stubs, report: &mut Report) -> bool {
        let (now, budget) = (context.clock.elapsed, self.settings.allowed(self.settings.decisions));
        while self.counters.decisions < budget
            && self.perception.has_due(now)
            && report.has_room(DECISION_EVENTS)
            && let Some((stub, percept)) = self.perception.take_due(now)
        {
            self.counters.decisions += 1;
            if let Some(location) = find_living(stubs, stub) {
                self.consider(context, stubs, report, location, percept);
            }
        }
        self.counters.decisions == budget && self.perception.has_due(now)
    }

    fn consider(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        report: &mut Report,
        location: Location,
        percept: Percept,
    ) {
        let relationship = self.relationship(stubs, location, &percept);
        let Self { pool, counters, settings, routines, .. } = self;
        let Some(index) = pool.find_or_add(stubs.subject(location), context.clock.now()) else {
            counters.missed += 1;
            return;
        };
        let mind = &mut pool.minds[index];
        let alertness = mind.alertness;
        mind.alertness = alertness.max(percept.strength).max(MIN_ALERTNESS);
        if mind.knows(&percept) {
            counters.duplicates += 1;
            return;
        }
        mind.learn(&percept);
        if mind.is_reported {
            let Percept { event, strength, kind, .. } = percept;
            let notice = Notice::Noticed { event, strength, kind };
            report.emit(stubs.subject(location), EventKind::Behaviour(notice));
        }
        if mind.is_suppressed {
            counters.suppressed += 1;
            return;
        }
        let id = stubs.table_at(location)[IDENTITY][location.row()].id;
        let facts = Facts {
            kind: stubs.kind(location),
            percept,
            personality: Personality::of(context, id),
            relationship,
            alertness,
        };
        let draw = draw_of(context, id, Chance::Decision).then(percept.event.into());
        let assignment = decide(&settings.responses, &facts, draw.then(percept.kind.0.into()))
            .and_then(|(task, urgency)| {
                let tree = routines.tree_of(task.kind)?;
                let goes_after = matches!(
                    task.kind,
                    TaskKind::Confront | TaskKind::Follow(_) | TaskKind::Pursue(_)
                );
                let task = if goes_after && percept.source != Handle::NULL {
                    task.after(Target::stub(percept.source))
                } else {
                    task
                };
                Some(Assignment::pending(task, tree, urgency, Cause::Event(percept)))
            });
        let old = assignment.and_then(|new| mind.slots[mind.index_of(new.tree, new.urgency)?]);
        let is_outweighed = old.zip(assignment).is_some_and(|(old, new)| {
            self.is_greater_threat(stubs, location, &old.assignment, &new)
        });
        let Self { pool, counters, .. } = self;
        match assignment.map(|it| {
            if is_outweighed { Offer::Duplicate } else { pool.minds[index].offer(it, report) }
        }) {
            None => counters.ignored += 1,
            Some(Offer::Duplicate) => counters.duplicates += 1,
            Some(Offer::NoSlot) => counters.missed += 1,
            Some(Offer::Taken) => {
                pool.wake(index, context.clock.now(), is_important(stubs, location))
            }
        }
    }
}
