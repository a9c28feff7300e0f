//! A mirror's parked cars, and the signals, closures and zones that the server's host has set.

use throng::replica::Replica;

use crate::course::Tick;
use crate::wire::down::Fixture;
use crate::wire::greeting::Room;

/// The retry interval for a car that could not be added or removed out of sight.
const RETRY_SECONDS: f32 = 0.1;

#[derive(Debug)]
pub(super) struct Fixtures {
    slots: Vec<Fixture>,
    /// The ids and looks of the cars to add, and the ids of the cars to remove.
    to_add: Vec<(u64, u16)>,
    to_remove: Vec<u64>,
    /// The time of the last attempt, or `None` if there has been a change since.
    tried: Option<Tick>,
    /// Whether a closed lane is in a cell that this world has not added yet.
    lacks_lanes: bool,
}

impl Fixtures {
    pub fn new(room: Room) -> Self {
        let count = room.fixture_slots();
        Self {
            slots: vec![Fixture::None; count],
            to_add: Vec::with_capacity(count),
            to_remove: Vec::with_capacity(2 * count),
            tried: None,
            lacks_lanes: false,
        }
    }

    pub fn reset(&mut self) {
        self.slots.fill(Fixture::None);
        self.to_add.clear();
        self.to_remove.clear();
    }

    pub fn set(&mut self, slot: u16, new: Fixture, replica: &mut Replica) {
        match std::mem::replace(&mut self.slots[usize::from(slot)], new) {
            old if old == new => return,
            Fixture::None => {}
            Fixture::Signal { junction, group, .. } => replica.set_signal(junction, group, None),
            Fixture::ClosedLane(lane) => _ = replica.set_closed(lane, false),
            Fixture::Zone { zone, .. } => replica.set_zone(zone, None),
            Fixture::ParkedCar { id, look } => {
                match self.to_add.iter().position(|&it| it == (id, look)) {
                    Some(index) => _ = self.to_add.swap_remove(index),
                    None => self
                        .to_remove
                        .extend((self.to_remove.len() < self.to_remove.capacity()).then_some(id)),
                }
            }
        }
        match new {
            Fixture::None => {}
            Fixture::ClosedLane(lane) => self.lacks_lanes |= !replica.set_closed(lane, true),
            Fixture::Zone { zone, density } => replica.set_zone(zone, Some(density)),
            Fixture::Signal { junction, group, light } => {
                replica.set_signal(junction, group, Some(light))
            }
            Fixture::ParkedCar { id, look } => self
                .to_add
                .extend((self.to_add.len() < self.to_add.capacity()).then_some((id, look))),
        }
        self.tried = None;
    }

    pub fn update(&mut self, replica: &mut Replica, time: Tick, is_filling: bool) {
        if !is_filling && self.tried.is_some_and(|tried| time.seconds_since(tried) < RETRY_SECONDS)
        {
            return;
        }
        self.tried = Some(time);
        if std::mem::take(&mut self.lacks_lanes) {
            for fixture in &self.slots {
                if let Fixture::ClosedLane(lane) = *fixture {
                    self.lacks_lanes |= !replica.set_closed(lane, true);
                }
            }
        }
        self.to_remove.retain(|&id| !replica.unpark(id));
        self.to_add.retain(|&(id, look)| {
            let is_there = replica.park(id, look);
            // The same car may also be waiting for removal.
            self.to_remove.retain(|&it| !is_there || it != id);
            !is_there
        });
    }
}
