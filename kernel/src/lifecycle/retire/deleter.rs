//! The deleter, through which every stub despawns. A retired stub releases its actor and its work
//! point at once, fades if it is seen, and is listed as an orphan until it is freed.

use std::collections::VecDeque;

use throng_derive::Persist;
use throng_layouts::{Location, allocated_bytes, reserve_total};

use crate::base::clock::ticks;
use crate::base::fade::Fade;
use crate::lifecycle::actors::{Actors, RELEASE_EVENTS};
use crate::lifecycle::company::leave_party;
use crate::lifecycle::shelf::Shelf;
use crate::movement::{Traffic, place};
use crate::state::Context;
use crate::state::allowance::Allowance;
use crate::state::report::Report;
use crate::state::stubs::columns::{IDENTITY, LifecycleFlags, REQUEST};
use crate::state::stubs::{Stubs, kind_at};
use crate::state::view::Transition;
use crate::{EventKind, Handle, HeldBack, Kind, Priority, Reason, StubId};

/// The maximum number of events that retiring a stub causes: its own, its work point's and its
/// actor's.
pub(crate) const RETIRE_EVENTS: usize = 2 + RELEASE_EVENTS;

/// The maximum number of hand-overs to dots that are deferred in one step. Any more happen at once.
pub(crate) const MAX_HANDING_OVER: usize = 256;

/// A retired stub, and the tick from which it may be freed.
pub(crate) type Departure = (Handle, u64);

#[derive(Debug, Persist)]
pub(crate) struct Deleter {
    /// Two queues, each in order of time, so that hidden stubs need not wait behind a fade.
    pub hidden: VecDeque<Departure>,
    pub fading: VecDeque<Departure>,
    /// All the stubs in the queues, sorted by id.
    pub orphans: Vec<(StubId, Handle)>,
    /// People in view who become dots in the next step.
    pub handing_over: Vec<Handle>,
    pub deletes: Allowance,
    /// Whether a reset has yet to remove the dots.
    pub must_clear_dots: bool,
}

impl Deleter {
    pub fn new() -> Self {
        Self {
            hidden: VecDeque::new(),
            fading: VecDeque::new(),
            orphans: Vec::new(),
            handing_over: Vec::new(),
            deletes: Allowance::new(HeldBack::DELETES),
            must_clear_dots: false,
        }
    }

    pub fn reserve(&mut self, stubs: &Stubs) {
        self.hidden.reserve_exact(stubs.capacity() - self.hidden.len());
        self.fading.reserve_exact(stubs.capacity() - self.fading.len());
        reserve_total(&mut self.orphans, stubs.capacity());
        reserve_total(&mut self.handing_over, MAX_HANDING_OVER);
    }

    pub fn memory_bytes(&self) -> usize {
        (self.hidden.capacity() + self.fading.capacity()) * size_of::<Departure>()
            + allocated_bytes(&self.orphans)
            + allocated_bytes(&self.handing_over)
    }

    pub fn list_orphans(&mut self, stubs: &Stubs) {
        let with_id = |&(stub, _): &Departure| {
            stubs.find(stub).map(|at| (stubs.table_at(at)[IDENTITY][at.row()].id, stub))
        };
        self.orphans.clear();
        self.orphans.extend(self.hidden.iter().chain(&self.fading).filter_map(with_id));
        self.orphans.sort_unstable();
    }
}

#[cold]
fn note_departure(
    context: &Context,
    stubs: &Stubs,
    report: &mut Report,
    at: Location,
    reason: Reason,
) {
    let (table, row) = (stubs.table_at(at), at.row());
    let position = match kind_at(at) {
        Some(_) => stubs.position(at, context.clock.now()).into(),
        None => table[REQUEST][row].position,
    };
    let who = (stubs.handle(at), table[IDENTITY][row].id, stubs.kind(at));
    report.history.note(&context.clock, who, position, EventKind::StubRetired { reason });
}

/// Borrows what retiring a stub needs: everything that a stub may hold, and the places that it goes
/// to afterwards.
pub(crate) struct Retirer<'a> {
    pub context: &'a Context,
    pub traffic: Traffic<'a>,
    pub actors: &'a mut Actors,
    pub deleter: &'a mut Deleter,
    pub shelf: &'a mut Shelf,
    pub report: &'a mut Report,
}

impl Retirer<'_> {
    /// Retires a living stub, unless the no-pop rule makes it wait or there is no room for its events.
    /// Returns whether it did.
    pub fn retire(&mut self, location: Location, reason: Reason, transition: Transition) -> bool {
        if transition == Transition::Wait || !self.report.has_room(RETIRE_EVENTS) {
            return false;
        }
        // A replica's stubs return only when the server sends them again.
        if !self.context.is_replica() {
            self.shelf.shelve(self.context, self.traffic.stubs, location, reason);
        }
        let Self { context, traffic, actors, deleter, report, .. } = self;
        if let Some(index) = traffic.stubs.lifecycle(location).actor.checked_sub(1) {
            actors.release(context, traffic.stubs, report, index as usize);
        }
        actors.tokens.release_place(context, traffic.streets, traffic.stubs, report, location);
        leave_party(context, traffic.stubs, location);
        let (row, stub) = (location.row(), traffic.stubs.handle(location));
        let is_riding = traffic.stubs.lifecycle(location).has(LifecycleFlags::RIDING);
        if let Some(kind) = kind_at(location).filter(|_| !is_riding) {
            let fragment = traffic.stubs.fragment(location);
            traffic.streets.leave(context.city.cell_index(fragment.cell()), fragment, kind);
            traffic.stubs.count(kind, row, false);
        }
        // With background priority, a retired stub is not kept and cannot win an actor back.
        let lifecycle = traffic.stubs.lifecycle_mut(location);
        lifecycle.set_priority(Priority::Background);
        lifecycle.set_retired(Some(reason));
        traffic.stubs.hide_from_systems(location, true);
        report.stats.retired[reason as usize] += 1;
        report.emit(traffic.stubs.subject(location), EventKind::StubRetired { reason });
        if report.history.is_on() {
            note_departure(context, traffic.stubs, report, location, reason);
        }

        match (transition, kind_at(location)) {
            (Transition::Fade, Some(_)) => {
                let fade = traffic.stubs.fade(location);
                traffic
                    .stubs
                    .set_fade(location, context.ramp.turned(fade, Fade::OUT, context.clock.beat()));
                deleter.fading.push_back((
                    stub,
                    context.clock.elapsed + u64::from(ticks(context.ramp.seconds())),
                ));
            }
            (_, kind) => {
                deleter.hidden.push_back((stub, context.clock.elapsed));
                kind.inspect(|&kind| self.hide(kind, row, transition));
            }
        }
        true
    }

    /// Makes a retired stub invisible, and releases its place on its lane.
    pub fn hide(&mut self, kind: Kind, row: usize, transition: Transition) {
        let (clock, location) = (&self.context.clock, kind.at(row));
        if let Transition::Instant(exception) = transition {
            self.report.count_exception(exception);
        }
        self.traffic.stubs.set_fade(location, Fade::hidden(clock.beat()));
        place::leave(self.context, &mut self.traffic, kind, row);
        self.traffic.stubs.stop(location, clock.now());
    }

    /// Frees the stubs that are due, oldest first, up to this step's allowance.
    pub fn free(&mut self) {
        let Self { context, traffic, deleter, report, .. } = self;
        deleter.deletes.renew_for(context.config.limits.deletes, context);
        loop {
            let queues = [&mut deleter.fading, &mut deleter.hidden].into_iter();
            let Some(queue) =
                queues.min_by_key(|queue| queue.front().map_or(u64::MAX, |&(_, time)| time))
            else {
                return;
            };
            let Some(&(stub, _)) =
                queue.front().filter(|&&(_, time)| time <= context.clock.elapsed)
            else {
                return;
            };
            if !deleter.deletes.has_one(report) || !report.has_room(1) {
                return;
            }
            queue.pop_front();
            deleter.deletes.spend();
            if let Some(location) = traffic.stubs.find(stub) {
                kind_at(location)
                    .inspect(|&kind| place::leave(context, traffic, kind, location.row()));
                report.emit(traffic.stubs.subject(location), EventKind::StubRemoved);
                traffic.stubs.destroy(location, context.clock.host_beat());
            }
        }
    }

    /// Revives a stub that is fading out. The caller has room for one event.
    pub fn revive(&mut self, kind: Kind, row: usize, priority: Priority) {
        let Self { context, traffic, deleter, report, .. } = self;
        let location = kind.at(row);
        let subject = traffic.stubs.subject(location);
        deleter.fading.retain(|&(stub, _)| stub != subject.stub);
        deleter.orphans.retain(|&(_, stub)| stub != subject.stub);
        let lifecycle = traffic.stubs.lifecycle_mut(location);
        lifecycle.set_retired(None);
        lifecycle.set_priority(priority);
        traffic.stubs.hide_from_systems(location, false);
        let fade = traffic.stubs.fade(location);
        traffic.stubs.set_fade(location, context.ramp.turned(fade, Fade::IN, context.clock.beat()));
        let fragment = traffic.stubs.fragment(location);
        traffic.streets.enter(context.city.cell_index(fragment.cell()), fragment, kind);
        traffic.stubs.count(kind, row, true);
        report.emit(subject, EventKind::StubRevived);
    }
}
