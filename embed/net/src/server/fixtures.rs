//! The parked cars, and the signals, closures and zones set by the host, that are replicated to one client.

use glam::Vec3Swizzles;
use rustc_hash::{FxBuildHasher, FxHashMap};
use throng::city::LaneId;

use super::delivery::{Delivery, Fate};
use super::session::Turn;
use crate::MAX_PACKET_BYTES;
use crate::wire::down::Fixture;
use crate::wire::greeting::Room;
use crate::wire::{Wire, Writer};

/// Hysteresis: a replicated car is kept until it is this far out of range.
const BORDER_M: f32 = 16.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Key {
    ParkedCar(u64),
    Signal(u64, u8),
    Lane(LaneId),
    Zone(u16),
}

impl Key {
    fn is_edit(self) -> bool {
        !matches!(self, Self::ParkedCar(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Free,
    Due,
    /// In the packet with this number.
    Sent(u32),
    Known,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    key: Key,
    fixture: Fixture,
    state: State,
    is_seen: bool,
    is_of_fill: bool,
}

#[derive(Debug)]
pub(super) struct Fixtures {
    entries: Vec<Entry>,
    /// A key keeps its slot until its removal is acknowledged, so a client never has one fixture in two slots.
    slots: FxHashMap<Key, u16>,
    free: Vec<u16>,
    /// By distance, with the nearest last.
    due: Vec<(u16, u16)>,
    room: usize,
    /// The number of slots that hold something other than a parked car.
    edits: usize,
}

impl Fixtures {
    pub fn new() -> Self {
        const MAX: usize = Room::MAX_FIXTURES;
        // A table that is at most half full is rehashed in place, and never reallocates.
        let slots = FxHashMap::with_capacity_and_hasher(2 * MAX, FxBuildHasher);
        Self {
            entries: Vec::with_capacity(MAX),
            slots,
            free: Vec::with_capacity(MAX),
            due: Vec::with_capacity(MAX),
            room: 0,
            edits: 0,
        }
    }

    pub fn reset(&mut self, room: Room) {
        self.entries.clear();
        self.slots.clear();
        self.free.clear();
        self.due.clear();
        (self.room, self.edits) = (room.fixture_slots(), 0);
    }

    pub fn skip_turn(&mut self) {
        self.due.clear();
    }

    pub fn survey(&mut self, turn: &Turn, range_m: f32, delivery: &Delivery) {
        let (source, eye) = (turn.source, turn.viewpoint.eye.xy());
        let distance_of =
            |position: [f64; 3]| glam::DVec3::from(position).as_vec3().xy().distance(eye);
        source.for_each_set_signal(eye, turn.viewpoint.view_m, |junction, group, light| {
            self.see(Key::Signal(junction, group), Fixture::Signal { junction, group, light });
        });
        source.for_each_parked(eye, range_m + BORDER_M, |id| {
            match self
                .slots
                .get(&Key::ParkedCar(id))
                .map(|&slot| &mut self.entries[usize::from(slot)])
            {
                Some(entry) if entry.fixture != Fixture::None => entry.is_seen = true,
                _ => {
                    if let Some(car) =
                        source.parked_car(id).filter(|car| distance_of(car.position) < range_m)
                    {
                        self.see(Key::ParkedCar(id), Fixture::ParkedCar { id, look: car.look });
                    }
                }
            }
        });
        source
            .set_zones()
            .for_each(|(zone, density)| self.see(Key::Zone(zone), Fixture::Zone { zone, density }));
        source.for_each_closed_lane(eye, turn.viewpoint.view_m, |lane| {
            self.see(Key::Lane(lane), Fixture::ClosedLane(lane))
        });
        self.due.clear();
        for (entry, slot) in self.entries.iter_mut().zip(0..) {
            if !std::mem::take(&mut entry.is_seen) && entry.fixture != Fixture::None {
                (entry.fixture, entry.state) = (Fixture::None, State::Due);
            }
            if let State::Sent(number) = entry.state {
                entry.state = match delivery.fate(number) {
                    Fate::InFlight => continue,
                    Fate::Lost => State::Due,
                    Fate::Arrived if entry.fixture != Fixture::None => State::Known,
                    Fate::Arrived => {
                        self.slots.remove(&entry.key);
                        self.edits -= usize::from(entry.key.is_edit());
                        self.free.push(slot);
                        State::Free
                    }
                };
            }
            if entry.state == State::Due {
                let car = match entry.fixture {
                    Fixture::ParkedCar { id, .. } => source.parked_car(id),
                    _ => None,
                };
                self.due.push((car.map_or(0, |car| distance_of(car.position) as u16), slot));
            }
        }
        self.due.sort_unstable_by(|a, b| b.cmp(a));
    }

    fn see(&mut self, key: Key, fixture: Fixture) {
        let new = Entry { key, fixture, state: State::Due, is_seen: true, is_of_fill: false };
        if let Some(&slot) = self.slots.get(&key) {
            let entry = &mut self.entries[usize::from(slot)];
            *entry = if entry.fixture == fixture { Entry { is_seen: true, ..*entry } } else { new };
            return;
        }
        if self.slots.len() == self.room || (key.is_edit() && self.edits == Room::EDITS) {
            return;
        }
        let slot = self.free.pop().unwrap_or_else(|| {
            self.entries.push(new);
            self.entries.len() as u16 - 1
        });
        self.entries[usize::from(slot)] = new;
        self.slots.insert(key, slot);
        self.edits += usize::from(key.is_edit());
    }

    /// Whether any fixture of the fill is still unacknowledged. While `is_listing`, all fixtures count as part
    /// of the fill.
    pub fn awaits_fill(&mut self, is_listing: bool) -> bool {
        self.entries.iter_mut().fold(false, |awaits, entry| {
            entry.is_of_fill = (entry.is_of_fill || is_listing)
                && matches!(entry.state, State::Due | State::Sent(_));
            awaits || entry.is_of_fill
        })
    }

    pub fn has_due(&self) -> bool {
        !self.due.is_empty()
    }

    pub fn write(&mut self, writer: &mut Writer, number: u32, max_bytes: usize) {
        while writer.bytes() < max_bytes.min(MAX_PACKET_BYTES - Fixture::MAX_BYTES - 2)
            && let Some((_, slot)) = self.due.pop()
        {
            let entry = &mut self.entries[usize::from(slot)];
            writer.flag(true);
            entry.fixture.pass(writer, slot);
            entry.state = State::Sent(number);
        }
        writer.flag(false);
    }
}
