//! The stubs that are replicated to one client. The server keeps the client's forecast of each stub, and sends
//! a new trajectory only when that forecast's error is too large.

mod reach;
mod survey;
mod write;

use rustc_hash::{FxBuildHasher, FxHashMap};
use throng::replica::{Details, Sighting};
use throng::{Handle, PerKind};

use crate::course::Forecast;
use crate::wire::greeting::Room;
use crate::wire::stubs::Parts;
use reach::Reach;

const NO_VEHICLE: u16 = u16::MAX;

/// The categories for which a client has separate capacities, as in [`Room::stubs`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Class {
    #[default]
    Person,
    Vehicle,
    Occupant,
}

/// A slot of the client's. It is free while its handle is null.
#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    handle: Handle,
    forecast: Forecast,
    /// The packets that carry its latest trajectory and its latest other parts, until they are acknowledged or lost.
    course_packet: u32,
    rest_packet: u32,
    values_hash: u32,
    details: Details,
    vehicle: u16,
    /// The parts that are to be sent, and those in `rest_packet`.
    dirty: Parts,
    rest: Parts,
    activity: u8,
    /// The last survey that found it.
    round: u8,
    class: Class,
    reason: u8,
    is_leaving: bool,
    was_sent: bool,
    is_forced: bool,
    is_of_fill: bool,
    /// Whether to send its latest trajectory again, because the stub is too near to wait until a loss is detected.
    repeats: bool,
}

/// A message that waits for the budget.
#[derive(Clone, Copy, Debug)]
struct Due {
    urgency: f32,
    slot: u16,
    distance_m: f32,
    is_repeat: bool,
    /// `None` for a stub that is being removed.
    sighting: Option<Sighting>,
}

#[derive(Debug)]
pub(super) struct Known {
    entries: Vec<Entry>,
    /// Keyed by [`Handle::slot`]. A stub keeps its slot until its removal is acknowledged, so a client never
    /// has one stub in two slots.
    slots: FxHashMap<u32, u16>,
    free: Vec<u16>,
    /// The most urgent last.
    due: Vec<Due>,
    max_slots: usize,
    slot_count: usize,
    /// By class.
    room: [u32; 3],
    counts: [u32; 3],
    round: u8,
    /// The number of the fill's stubs that are not acknowledged yet.
    awaited: u32,
    reach: PerKind<Reach>,
    /// The minimum distance of the client's dots.
    pub range_m: PerKind<f32>,
}

impl Known {
    pub fn new(max_slots: usize) -> Self {
        Self {
            entries: Vec::with_capacity(max_slots),
            // A table that is at most half full is rehashed in place, and never reallocates.
            slots: FxHashMap::with_capacity_and_hasher(2 * max_slots, FxBuildHasher),
            free: Vec::with_capacity(max_slots),
            due: Vec::with_capacity(max_slots),
            max_slots,
            slot_count: 0,
            room: [0; 3],
            counts: [0; 3],
            round: 0,
            awaited: 0,
            reach: PerKind::both(Reach::UNBOUNDED),
            range_m: PerKind::default(),
        }
    }

    pub fn reset(&mut self, room: Room) {
        self.entries.clear();
        self.slots.clear();
        self.free.clear();
        self.due.clear();
        self.slot_count = room.stub_slots().min(self.max_slots);
        let total = room.stubs.map(usize::from).iter().sum::<usize>().max(1);
        self.room = room.stubs.map(|count| (usize::from(count) * self.slot_count / total) as u32);
        (self.counts, self.awaited, self.reach, self.range_m) =
            ([0; 3], 0, PerKind::both(Reach::UNBOUNDED), PerKind::default());
    }

    pub fn skip_turn(&mut self) {
        self.due.clear();
    }

    pub fn has(&self, stub: Handle) -> bool {
        self.slots
            .get(&stub.slot())
            .map(|&slot| &self.entries[usize::from(slot)])
            .is_some_and(|it| it.handle == stub && !it.is_leaving)
    }

    pub fn has_due(&self) -> bool {
        !self.due.is_empty()
    }

    pub fn awaits_fill(&self) -> bool {
        self.awaited > 0
    }

    /// The number of replicated stubs, and of messages that are waiting.
    pub fn counts(&self) -> (u32, u32) {
        (self.counts.iter().sum(), self.due.len() as u32)
    }

    pub fn slot_bits(&self) -> u32 {
        usize::BITS - self.entries.len().saturating_sub(1).leading_zeros()
    }
}
