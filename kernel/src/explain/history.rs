//! What has lately happened to each stub, for a host that asks to keep it.

use std::collections::VecDeque;

use crate::api::error::{Error, at_most};
use crate::frame::clock::Clock;
use crate::{EventKind, Handle, Kind, StubId, World};

const MOST_KEPT: u32 = 1 << 22;

/// One of a stub's events, with when and where it happened.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Happening {
    /// The number of the frame.
    pub frame: u64,
    /// The simulated time.
    pub time_seconds: f64,
    /// The stub's identity.
    pub id: StubId,
    /// Its handle, which may be stale by now.
    pub stub: Handle,
    /// Where it was.
    pub position: [f64; 3],
    /// What it is.
    pub kind: Kind,
    /// What happened.
    pub event: EventKind,
}

/// Departures are kept apart, so that they outlast the rest.
#[derive(Debug, Default)]
pub(crate) struct History {
    events: VecDeque<Happening>,
    departures: VecDeque<Happening>,
    capacity: usize,
}

impl History {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.capacity > 0
    }

    #[cold]
    pub fn note(
        &mut self,
        clock: &Clock,
        (stub, id, kind): (Handle, StubId, Kind),
        position: [f64; 3],
        event: EventKind,
    ) {
        let is_departure = matches!(event, EventKind::StubRetired { .. });
        let list = if is_departure { &mut self.departures } else { &mut self.events };
        if list.len() >= self.capacity {
            list.pop_front();
        }
        let (frame, time_seconds) = (clock.frame, clock.seconds());
        list.push_back(Happening { frame, time_seconds, id, stub, position, kind, event });
    }

    /// Drops what a restore has undone.
    pub fn forget_after(&mut self, frame: u64) {
        for list in [&mut self.events, &mut self.departures] {
            list.truncate(list.partition_point(|it| it.frame <= frame));
        }
    }

    pub fn memory_bytes(&self) -> usize {
        (self.events.capacity() + self.departures.capacity()) * size_of::<Happening>()
    }
}

impl World {
    /// Starts afresh to keep the last so many departures, and as many other events, up to 4,194,304.
    /// Zero, as a world starts with, keeps none and frees them.
    pub fn keep_history(&mut self, count: u32) -> Result<(), Error> {
        at_most("count", count as usize, MOST_KEPT)?;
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
