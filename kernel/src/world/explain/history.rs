//! What has lately happened to each stub, for a host that asks to keep it.

use std::collections::VecDeque;

use crate::base::error::{Error, at_most};
use crate::state::history::{Happening, History};
use crate::{EventKind, StubId, World};

const MAX_KEPT: u32 = 1 << 22;

impl World {
    /// Starts afresh to keep the last so many departures, and as many other events, up to 4,194,304.
    /// Zero, as a world starts with, keeps none and frees them.
    pub fn keep_history(&mut self, count: u32) -> Result<(), Error> {
        at_most("count", count as usize, MAX_KEPT)?;
        let (capacity, list) = (count as usize, || VecDeque::with_capacity(count as usize));
        self.report.history = History { events: list(), departures: list(), capacity };
        Ok(())
    }

    /// How many [`Self::keep_history`] was given.
    pub fn history_length(&self) -> u32 {
        self.report.history.capacity as u32
    }

    /// What is kept of a stub's events up to its retiring, oldest first. It looks through them all.
    pub fn history(&self, id: StubId) -> impl Iterator<Item = &Happening> {
        let History { events, departures, .. } = &self.report.history;
        let [mut events, mut departures] =
            [events, departures].map(|list| list.iter().filter(move |it| it.id == id).peekable());
        std::iter::from_fn(move || {
            let leaves_at = departures.peek().map_or(u64::MAX, |it| it.frame);
            events.next_if(|it| it.frame <= leaves_at).or_else(|| departures.next())
        })
    }

    /// The departures that are kept, latest first. The event of each is `StubRetired`, with the reason.
    pub fn departures(&self) -> impl Iterator<Item = &Happening> {
        self.report.history.departures.iter().rev()
    }

    /// When, where and why a stub last left, if that is still kept.
    pub fn departure(&self, id: StubId) -> Option<&Happening> {
        self.departures().find(|it| it.id == id)
    }

    /// Keeps the events of the step that has just ended. A departure was noted as it happened, as its
    /// stub may be gone by now.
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
