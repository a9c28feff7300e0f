//! A mirror's parked cars and set signals.

use throng::replica::Replica;

use crate::course::Tick;
use crate::wire::down::Fixture;
use crate::wire::greeting::Room;

/// How often a car that could not come or go unseen is tried again.
const RETRY_SECONDS: f32 = 0.1;

#[derive(Debug)]
pub(super) struct Fixtures {
    slots: Vec<Fixture>,
    /// The ids and looks of the cars that have yet to come, and the ids of those that have yet to go.
    coming: Vec<(u64, u16)>,
    going: Vec<u64>,
    /// When they were last tried, unless there has been news since.
    tried: Option<Tick>,
}

impl Fixtures {
    pub fn new(room: Room) -> Self {
        let count = room.fixture_slots();
        Self {
            slots: vec![Fixture::None; count],
            coming: Vec::with_capacity(count),
            going: Vec::with_capacity(2 * count),
            tried: None,
        }
    }

    pub fn reset(&mut self) {
        self.slots.fill(Fixture::None);
        self.coming.clear();
        self.going.clear();
    }

    pub fn set(&mut self, slot: u16, new: Fixture, replica: &mut Replica) {
        match std::mem::replace(&mut self.slots[usize::from(slot)], new) {
            old if old == new => return,
            Fixture::None => {}
            Fixture::Signal { junction, group, .. } => replica.set_signal(junction, group, None),
            Fixture::ParkedCar { id, look } => {
                match self.coming.iter().position(|&it| it == (id, look)) {
                    Some(index) => _ = self.coming.swap_remove(index),
                    None => {
                        self.going.extend((self.going.len() < self.going.capacity()).then_some(id))
                    }
                }
            }
        }
        match new {
            Fixture::None => {}
            Fixture::Signal { junction, group, light } => {
                replica.set_signal(junction, group, Some(light))
            }
            Fixture::ParkedCar { id, look } => self
                .coming
                .extend((self.coming.len() < self.coming.capacity()).then_some((id, look))),
        }
        self.tried = None;
    }

    pub fn tend(&mut self, replica: &mut Replica, time: Tick, is_filling: bool) {
        if !is_filling && self.tried.is_some_and(|tried| time.seconds_since(tried) < RETRY_SECONDS)
        {
            return;
        }
        self.tried = Some(time);
        self.going.retain(|&id| !replica.unpark(id));
        self.coming.retain(|&(id, look)| {
            let is_there = replica.park(id, look);
            // It may be the very car that was waiting to go.
            self.going.retain(|&it| !is_there || it != id);
            !is_there
        });
    }
}
