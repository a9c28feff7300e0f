//! The parked cars and host-set signals that are replicated to one client.

use glam::Vec3Swizzles;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::delivery::{Delivery, Fate};
use super::session::Turn;
use crate::MAX_PACKET_BYTES;
use crate::wire::down::Fixture;
use crate::wire::greeting::Room;
use crate::wire::{Wire, Writer};

/// Hysteresis: a replicated car is kept until it is this far out of range.
const BORDER_M: f32 = 16.0;

/// A parked car's id, or a junction with a group.
type Key = (u64, Option<u8>);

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
        }
    }

    pub fn reset(&mut self, room: Room) {
        self.entries.clear();
        self.slots.clear();
        self.free.clear();
        self.due.clear();
        self.room = room.fixture_slots();
    }

    pub fn skip_turn(&mut self) {
        self.due.clear();
    }

    pub fn survey(&mut self, turn: &Turn, range_m: f32, delivery: &Delivery) {
        let (source, eye) = (turn.source, turn.viewpoint.eye.xy());
        let distance_of =
            |position: [f64; 3]| glam::DVec3::from(position).as_vec3().xy().distance(eye);
        source.for_each_set_signal(eye, turn.viewpoint.view_m, |junction, group, light| {
            self.see((junction, Some(group)), Fixture::Signal { junction, group, light });
        });
        source.for_each_parked(eye, range_m + BORDER_M, |id| {
            match self.slots.get(&(id, None)).map(|&slot| &mut self.entries[usize::from(slot)]) {
                Some(entry) if entry.fixture != Fixture::None => entry.is_seen = true,
                _ => {
                    if let Some(car) =
                        source.parked_car(id).filter(|car| distance_of(car.position) < range_m)
                    {
                        self.see((id, None), Fixture::ParkedCar { id, look: car.look });
                    }
                }
            }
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
                        self.free.push(slot);
                        State::Free
                    }
                };
            }
            if entry.state == State::Due {
                let car = matches!(entry.fixture, Fixture::ParkedCar { .. })
                    .then(|| source.parked_car(entry.key.0))
                    .flatten();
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
        } else if let Some(slot) = self.free.pop() {
            self.entries[usize::from(slot)] = new;
            self.slots.insert(key, slot);
        } else if self.entries.len() < self.room {
            self.slots.insert(key, self.entries.len() as u16);
            self.entries.push(new);
        }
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
