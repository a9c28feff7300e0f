//! One stub's mind: its task slots and its memory. No two live tasks share a tree and an urgency, and an ended task
//! keeps its slot until the host has been notified.

use std::hash::Hasher;

use bytemuck::cast_slice;
use throng_derive::Persist;

use super::journey::Way;
use super::routine::Memory;
use super::visit::Visit;
use super::{
    Assignment, Cause, Notice, Percept, Relationship, StimulusKind, Task, TaskKind, TaskState,
    Tree, Urgency,
};
use crate::state::report::{Report, Subject};
use crate::{DrivingStyle, EventKind, Handle};

/// Maximum number of tasks per stub, over all its trees.
pub(super) const SLOTS: usize = 6;
pub(super) const NEARBY: usize = 6;
pub(super) const RELATIONS: usize = 4;
/// The number of recent events that a mind remembers having decided on.
const KNOWN: usize = 4;
/// Reactions of the same kind to events this close together count as one reaction.
const SAME_PLACE_M: f64 = 10.0;

#[derive(Clone, Copy, Debug, Persist)]
pub(super) struct Slot {
    pub assignment: Assignment,
    pub memory: Memory,
    /// Distinguishes the task from the mind's earlier tasks. Never zero.
    pub serial: u32,
    /// The time since the task ended.
    pub ended_seconds: f32,
    /// The last state that was reported to the host, or would have been if the host had asked for reports.
    pub told: TaskState,
}

#[derive(Clone, Copy, Debug, Default, Persist)]
pub(super) struct Mind {
    pub subject: Subject,
    pub slots: [Option<Slot>; SLOTS],
    /// Nearest first, padded with null handles.
    pub nearby: [Handle; NEARBY],
    pub relations: [(Handle, Relationship); RELATIONS],
    /// Most recent first.
    known: [Option<(u32, StimulusKind)>; KNOWN],
    pub way: Way,
    pub visit: Visit,
    pub alertness: f32,
    pub last_turn: u32,
    last_serial: u32,
    /// The serial of the task that steers, or zero. That task owns the way, the visit, the place and the party.
    pub steerer: u32,
    /// Overrides set by the host.
    pub style: Option<DrivingStyle>,
    pub faction: Option<u8>,
    /// When the vehicle's siren is next heard.
    pub siren_at: u32,
    /// Whether the vehicle has stopped where the host sent it. It stays there until it gets another task.
    pub is_parked: bool,
    pub holds_place: bool,
    pub has_joined: bool,
    pub is_suppressed: bool,
    pub is_reported: bool,
}

/// The result of offering a task to a mind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Offer {
    Taken,
    Duplicate,
    NoSlot,
}

impl Slot {
    pub fn is_live(&self) -> bool {
        !self.assignment.state.has_ended()
    }

    fn is_of_interest(&self, is_reported: bool) -> bool {
        is_reported || self.assignment.cause == Cause::Order
    }

    /// Reports the task's state to the host, if the host wants reports. The caller must have room for one event.
    fn report_state(&mut self, subject: Subject, is_reported: bool, report: &mut Report) {
        let Assignment { task, cause, urgency, state, .. } = self.assignment;
        if std::mem::replace(&mut self.told, state) != state && self.is_of_interest(is_reported) {
            let is_given = cause == Cause::Order;
            let notice = Notice::Task { kind: task.kind, urgency, state, is_given };
            report.emit(subject, EventKind::Behaviour(notice));
        }
    }
}

/// Whether a new task would only restart the one that is running.
fn is_duplicate(old: &Assignment, new: &Assignment) -> bool {
    let point = if new.task.target.is_some() { old.task.point } else { new.task.point };
    match (old.cause, new.cause) {
        (Cause::Event(_), Cause::Event(_))
            if old.task.kind == new.task.kind && new.task.kind.is_fleeting() =>
        {
            true
        }
        (Cause::Event(first), Cause::Event(second)) => {
            let apart_m = glam::DVec3::from(old.task.point).distance(new.task.point.into());
            first.event == second.event
                || (old.task.kind == new.task.kind && apart_m < SAME_PLACE_M)
        }
        _ => (old.task, old.cause) == (Task { point, ..new.task }, new.cause),
    }
}

impl Mind {
    pub fn new(subject: Subject, now: u32) -> Self {
        Self { subject, last_turn: now, siren_at: now, ..Self::default() }
    }

    pub fn live(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().flatten().filter(|slot| slot.is_live())
    }

    /// The index of the live task in a tree's slot for an urgency.
    pub fn index_of(&self, tree: Tree, urgency: Urgency) -> Option<usize> {
        let fits = |slot: Slot| (slot.assignment.tree, slot.assignment.urgency) == (tree, urgency);
        self.slots.iter().position(|slot| slot.is_some_and(|slot| slot.is_live() && fits(slot)))
    }

    /// Aborts the task in a slot, if there is one.
    pub fn cancel(&mut self, tree: Tree, urgency: Urgency) {
        if let Some(slot) =
            self.index_of(tree, urgency).and_then(|index| self.slots[index].as_mut())
        {
            slot.assignment.state = TaskState::Aborted;
        }
    }

    /// Puts a task in its slot, replacing any task there. The caller must have room for one event.
    pub fn offer(&mut self, assignment: Assignment, report: &mut Report) -> Offer {
        let Assignment { tree, urgency, .. } = assignment;
        let old = self.index_of(tree, urgency).and_then(|index| self.slots[index].as_mut());
        if let Some(old) =
            old.map(|old| &mut old.assignment).filter(|old| is_duplicate(old, &assignment))
        {
            // The danger is still there, so restart the timer.
            if matches!(old.task.kind, TaskKind::Dodge | TaskKind::MakeWay)
                && old.cause != Cause::Order
            {
                old.active_seconds = 0.0;
            }
            return Offer::Duplicate;
        }
        self.cancel(tree, urgency);
        let free = self.slots.iter().position(Option::is_none);
        let ended = || self.slots.iter().flatten().position(|slot| !slot.is_live());
        let Some(index) = free.or_else(ended) else { return Offer::NoSlot };
        if let Some(slot) = &mut self.slots[index] {
            slot.report_state(self.subject, self.is_reported, report);
        }
        self.is_parked &=
            assignment.cause != Cause::Order || !matches!(tree, Tree::Primary | Tree::Movement);
        self.last_serial = self.last_serial.checked_add(1).unwrap_or(1);
        let (serial, told) = (self.last_serial, TaskState::Pending);
        self.slots[index] =
            Some(Slot { assignment, memory: Memory::default(), serial, ended_seconds: 0.0, told });
        Offer::Taken
    }

    /// Makes each live task active or pending, and returns the index of the task that steers. A tree waits while
    /// its most urgent task cannot run.
    pub fn arbitrate(&mut self, can_run: impl Fn(TaskKind) -> bool) -> Option<usize> {
        let first = |tree: Tree| {
            let own = self.live().map(|slot| &slot.assignment).filter(|it| it.tree == tree);
            own.max_by_key(|it| it.urgency).filter(|_| !self.is_suppressed)
        };
        let firsts = [Tree::Primary, Tree::Secondary, Tree::Movement, Tree::Motion].map(first);
        let [primary, secondary, movement, motion] = firsts.map(|first| first.map(|it| it.urgency));
        let motion = motion.filter(|_| motion >= primary.max(movement));
        let has_reflex = motion.is_some()
            && firsts[Tree::Motion as usize].is_some_and(|it| it.task.kind.is_reflex());
        let winners = [
            primary.filter(|_| primary >= movement && !has_reflex),
            secondary,
            movement.filter(|_| movement > primary && !has_reflex),
            motion,
        ];
        let mut steerer = None;
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let Some(Slot { assignment, .. }) = slot.as_mut().filter(|slot| slot.is_live()) else {
                continue;
            };
            let kind = assignment.task.kind;
            let wins =
                winners[assignment.tree as usize] == Some(assignment.urgency) && can_run(kind);
            assignment.state = match wins {
                true => TaskState::Active,
                false if kind.is_fleeting() => TaskState::Aborted,
                false => TaskState::Pending,
            };
            if wins
                && (kind.is_reflex() || matches!(assignment.tree, Tree::Primary | Tree::Movement))
            {
                steerer = Some(index);
            }
        }
        steerer
    }

    /// Counts the tasks whose state has changed, and reports them while there is room for events. Returns whether
    /// all were reported.
    pub fn report_state(&mut self, counters: &mut super::Counters, report: &mut Report) -> bool {
        for slot in self.slots.iter_mut().flatten() {
            if slot.told == slot.assignment.state {
                continue;
            }
            if slot.is_of_interest(self.is_reported) && !report.has_room(1) {
                return false;
            }
            *match slot.assignment.state {
                TaskState::Pending => &mut counters.interrupted,
                TaskState::Active => &mut counters.activated,
                TaskState::Completed => &mut counters.completed,
                TaskState::Aborted => &mut counters.aborted,
            } += 1;
            slot.report_state(self.subject, self.is_reported, report);
        }
        true
    }

    pub fn knows(&self, percept: &Percept) -> bool {
        self.known.contains(&Some((percept.event, percept.kind)))
    }

    pub fn learn(&mut self, percept: &Percept) {
        self.known.rotate_right(1);
        self.known[0] = Some((percept.event, percept.kind));
    }

    pub fn nearby(&self) -> &[Handle] {
        &self.nearby[..self.nearby.iter().take_while(|&&other| other != Handle::NULL).count()]
    }

    /// Aborts every task and clears all other state, for a stub that has despawned.
    pub fn abandon(&mut self) {
        for slot in self.slots.iter_mut().flatten().filter(|slot| slot.is_live()) {
            slot.assignment.state = TaskState::Aborted;
        }
        (self.relations, self.alertness, self.is_suppressed) = Default::default();
        (self.style, self.faction, self.is_parked) = Default::default();
    }

    /// Whether the mind can be freed without losing any state.
    pub fn is_idle(&self) -> bool {
        self.slots.iter().all(Option::is_none)
            && self.relations.iter().all(|&(other, _)| other == Handle::NULL)
            && self.alertness == 0.0
            && (self.style, self.faction) == (None, None)
            && !(self.is_suppressed || self.is_reported || self.is_parked)
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write(cast_slice(&[self.subject.stub.to_bits(), self.subject.user]));
        hasher.write(cast_slice(&self.nearby));
        let flags = [self.holds_place, self.has_joined, self.is_suppressed, self.is_reported];
        hasher.write(&flags.map(u8::from));
        let style = self.style.unwrap_or(DrivingStyle::LAWFUL);
        hasher.write(
            &[self.is_parked, style.runs_lights, style.overtakes, style.weaves, style.has_siren]
                .map(u8::from),
        );
        hasher.write(cast_slice(&[
            style.speed.to_bits(),
            style.gap.to_bits(),
            self.siren_at,
            self.faction.map_or(u32::MAX, u32::from),
        ]));
        let numbers = [self.alertness.to_bits(), self.last_turn, self.last_serial, self.steerer];
        hasher.write(cast_slice(&numbers));
        hasher.write(cast_slice(&self.relations.map(|(other, is)| [other.to_bits(), is as u64])));
        let known = self.known.map(|known| known.map_or([0; 2], |(n, kind)| [n, kind.0.into()]));
        hasher.write(cast_slice(&known));
        self.way.hash_into(hasher);
        self.visit.hash_into(hasher);
        for (index, slot) in (0..).zip(&self.slots) {
            let Some(slot) = slot else { continue };
            let Assignment { task, cause, active_seconds, urgency, state, .. } = slot.assignment;
            hasher.write(cast_slice(&task.words()));
            hasher.write(cast_slice(&slot.memory));
            let times = [active_seconds, slot.ended_seconds].map(f32::to_bits);
            hasher.write(cast_slice(&[slot.serial, times[0], times[1]]));
            hasher.write(&[index, urgency as u8, state as u8, slot.told as u8]);
            match cause {
                Cause::Event(percept) => hasher.write(cast_slice(&percept.words())),
                _ => hasher.write_u8((cause == Cause::Order).into()),
            }
        }
    }
}
