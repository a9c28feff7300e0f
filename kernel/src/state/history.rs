//! Recent stub events, recorded only if the host asks for them. They are not part of the simulation
//! state.

use std::collections::VecDeque;

use crate::base::clock::Clock;
use crate::{EventKind, Handle, Kind, StubId};

/// An event of one stub, with when and where it happened.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Happening {
    /// The frame number.
    pub frame: u64,
    /// The simulated time.
    pub time_seconds: f64,
    /// The stub's stable id.
    pub id: StubId,
    /// The stub's handle, which may be stale by now.
    pub stub: Handle,
    /// The stub's position at the time.
    pub position: [f64; 3],
    /// The stub's kind.
    pub kind: Kind,
    /// What happened.
    pub event: EventKind,
}

/// Retirements have a list of their own, so that the other events do not push them out.
#[derive(Debug, Default)]
pub(crate) struct History {
    pub events: VecDeque<Happening>,
    pub departures: VecDeque<Happening>,
    pub capacity: usize,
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

    /// Drops the events after `frame`, which a restore has undone.
    pub fn forget_after(&mut self, frame: u64) {
        for list in [&mut self.events, &mut self.departures] {
            list.truncate(list.partition_point(|it| it.frame <= frame));
        }
    }

    pub fn memory_bytes(&self) -> usize {
        (self.events.capacity() + self.departures.capacity()) * size_of::<Happening>()
    }
}
