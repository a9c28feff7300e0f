//! The recent events of each stub, for a host that turns the history on.

use std::collections::VecDeque;

use crate::base::error::{Error, at_most};
use crate::state::history::{Happening, History};
use crate::{EventKind, StubId, World};

const MAX_KEPT: u32 = 1 << 22;

/// # Diagnostics: event history
///
/// What happened to a stub, and why it despawned. The history is off by default.
impl World {
    /// Clears the history, and from now on keeps the last `count` departures (retirements) and as
    /// many other events. The maximum is 4,194,304. Zero, the default, turns the history off and
    /// frees its memory.
    pub fn keep_history(&mut self, count: u32) -> Result<(), Error> {
        at_most("count", count as usize, MAX_KEPT)?;
        let (capacity, list) = (count as usize, || VecDeque::with_capacity(count as usize));
        self.report.history = History { events: list(), departures: list(), capacity };
        Ok(())
    }

    /// The count that was passed to [`Self::keep_history`].
    pub fn history_length(&self) -> u32 {
        self.report.history.capacity as u32
    }

    /// A stub's recorded events up to its retirement, oldest first. This scans the whole history.
    pub fn history(&self, id: StubId) -> impl Iterator<Item = &Happening> {
        let History { events, departures, .. } = &self.report.history;
        let [mut events, mut departures] =
            [events, departures].map(|list| list.iter().filter(move |it| it.id == id).peekable());
        std::iter::from_fn(move || {
            let leaves_at = departures.peek().map_or(u64::MAX, |it| it.frame);
            events.next_if(|it| it.frame <= leaves_at).or_else(|| departures.next())
        })
    }

    /// The recorded departures, latest first. Each one's event is `StubRetired`, with the reason.
    pub fn departures(&self) -> impl Iterator<Item = &Happening> {
        self.report.history.departures.iter().rev()
    }

    /// When, where and why a stub last despawned, if that is still in the history.
    pub fn departure(&self, id: StubId) -> Option<&Happening> {
        self.departures().find(|it| it.id == id)
    }

    /// Records the events of the step that has just ended. Departures were recorded as they
    /// happened, because their stubs may have been freed by now.
    pub(crate) fn note_history(&mut self) {
        for index in 0..self.report.events.len() {
            let event = self.report.events[index];
            if let Some(stub) = self.stub(event.stub).filter(|stub| stub.retired.is_none())
                && !matches!(event.kind, EventKind::StubRetired { .. })
            {
                let who = (stub.handle, stub.id, stub.kind);
                self.report.history.note(&self.context.clock, who, stub.position, event.kind);
            }
        }
    }
}
