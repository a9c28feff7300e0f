//! Collects a step's events and statistics. Work checks for room before it starts, so no event is
//! dropped.

use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::state::history::History;
use crate::state::view::PopException;
use crate::{Event, EventKind, Handle, HeldBack, Limits, Stats};

/// The maximum number of events that one command causes.
const EVENTS_PER_COMMAND: usize = 2;

#[derive(Debug, Default, Persist)]
pub(crate) struct Report {
    pub stats: Stats,
    /// The events of the next frame, and those of the last frame.
    pub coming: Vec<Event>,
    #[persist(skip)]
    pub events: Vec<Event>,
    /// The maximum length of `coming` in this step.
    #[persist(skip)]
    max_events: usize,
    #[persist(skip)]
    pub history: History,
}

/// The stub that an event is about.
#[derive(Clone, Copy, Debug, Default, Persist)]
pub(crate) struct Subject {
    pub stub: Handle,
    pub user: u64,
}

impl Report {
    pub fn reserve(&mut self, limits: &Limits) {
        let capacity = limits.events as usize + limits.commands as usize * EVENTS_PER_COMMAND;
        reserve_total(&mut self.coming, capacity);
        reserve_total(&mut self.events, capacity);
    }

    /// Starts the step's own work, after the commands have been applied. The event that ends a fill
    /// cannot wait for room, so one place is reserved for it if a fill `may_end`.
    pub fn open(&mut self, limits: &Limits, may_end: bool) {
        self.stats = Stats::default();
        self.max_events = self.coming.len() + limits.events as usize - usize::from(may_end);
    }

    /// Whether `count` more events fit. If not, the limit is reported.
    #[inline]
    pub fn has_room(&mut self, count: usize) -> bool {
        let fits = self.coming.len() + count <= self.max_events;
        if !fits {
            self.hold_back(HeldBack::EVENTS);
        }
        fits
    }

    #[inline]
    pub fn emit(&mut self, Subject { stub, user }: Subject, kind: EventKind) {
        self.coming.push(Event { stub, user, kind });
    }

    #[inline]
    pub fn hold_back(&mut self, limit: HeldBack) {
        self.stats.held_back |= limit;
    }

    #[inline]
    pub fn count_exception(&mut self, exception: Option<PopException>) {
        let exceptions = &mut self.stats.exceptions;
        match exception {
            Some(PopException::Cut) => exceptions.cut += 1,
            Some(PopException::ScreenFaded) => exceptions.screen_faded += 1,
            Some(PopException::Forced) => exceptions.forced += 1,
            Some(PopException::Capacity) => exceptions.capacity += 1,
            None => {}
        }
    }

    pub fn publish(&mut self) {
        std::mem::swap(&mut self.coming, &mut self.events);
        self.coming.clear();
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.coming) + allocated_bytes(&self.events) + self.history.memory_bytes()
    }
}
