//! A jitter buffer: holds the server's packets until they are due, and releases them in order.

use crate::NetError;
use crate::components::Declared;
use crate::wire::down::{Fixture, Header};
use crate::wire::greeting::Room;
use crate::wire::stubs::Message;
use crate::wire::up::Acks;
use crate::wire::{Packet, Reader, Wire};

const CAPACITY: usize = 64;

pub(super) enum Item<'a> {
    Fixture(u16, Fixture),
    Stub(&'a Message),
}

#[derive(Clone, Copy, Debug)]
struct Waiting {
    number: u16,
    time: u64,
    buffer: usize,
}

#[derive(Debug)]
pub(super) struct Inbox {
    room: Room,
    buffers: Vec<Packet>,
    /// A bit for each buffer that is in use.
    used: u64,
    /// In order of number.
    waiting: Vec<Waiting>,
    last_taken: Option<u16>,
    acks: Option<Acks>,
}

impl Inbox {
    pub fn new(room: Room) -> Self {
        Self {
            room,
            buffers: vec![Packet::EMPTY; CAPACITY],
            used: 0,
            waiting: Vec::with_capacity(CAPACITY),
            last_taken: None,
            acks: None,
        }
    }

    pub fn reset(&mut self) {
        self.waiting.clear();
        (self.used, self.last_taken, self.acks) = (0, None, None);
    }

    pub fn acks(&self) -> Option<Acks> {
        self.acks
    }

    /// Decodes a whole packet. Items before an error are still passed to `each`, so validate first with a no-op
    /// callback.
    pub fn decode(
        &self,
        mut reader: Reader,
        header: &mut Header,
        components: &Declared,
        mut each: impl FnMut(&Header, Item),
    ) -> Result<(), NetError> {
        header.pass(&mut reader);
        while reader.flag(false) {
            let (slot, fixture) = Fixture::None.pass(&mut reader, 0);
            reader.require(usize::from(slot) < self.room.fixture_slots());
            reader.check()?;
            each(header, Item::Fixture(slot, fixture));
        }
        let (mut message, slots) = (Message::default(), self.room.stub_slots());
        while reader.flag(false) {
            message.pass(&mut reader, header, components);
            reader.require(usize::from(message.slot.max(message.vehicle.unwrap_or(0))) < slots);
            reader.check()?;
            each(header, Item::Stub(&message));
        }
        reader.finish()
    }

    /// Stores a validated packet, and acknowledges it. Returns false if it is late, a duplicate, or does not
    /// fit. It is then not acknowledged, so the server treats a new packet as lost.
    pub fn put(&mut self, header: &Header, bytes: &[u8]) -> bool {
        let (number, buffer) = (header.number, self.used.trailing_ones() as usize);
        let later_than = |other: u16| number.wrapping_sub(other) as i16;
        if buffer == CAPACITY
            || self.last_taken.is_some_and(|last| later_than(last) <= 0)
            || self.waiting.iter().any(|it| it.number == number)
        {
            return false;
        }
        self.buffers[buffer].copy_from(bytes);
        self.used |= 1 << buffer;
        let place = self.waiting.iter().take_while(|it| later_than(it.number) > 0).count();
        self.waiting.insert(place, Waiting { number, time: header.time, buffer });
        let acks = self.acks.get_or_insert(Acks { latest: number, mask: 0 });
        match later_than(acks.latest) {
            ahead @ 0.. => {
                *acks = Acks { latest: number, mask: acks.mask.unbounded_shl(ahead as u32) | 1 }
            }
            behind => acks.mask |= 1_u64.unbounded_shl(behind.unsigned_abs().into()),
        }
        true
    }

    pub fn first_header(&self, components: &Declared) -> Option<Header> {
        let mut header = Header::default();
        self.read(self.waiting.first()?.buffer, &mut header, components, |_, _| {});
        Some(header)
    }

    /// Reads the next packet, if it is for a time up to `time`.
    pub fn take_due(
        &mut self,
        time: u64,
        header: &mut Header,
        components: &Declared,
        each: impl FnMut(&Header, Item),
    ) -> bool {
        // The two clocks round differently.
        let Some(&next) = self.waiting.first().filter(|it| it.time <= time + 2) else {
            return false;
        };
        self.read(next.buffer, header, components, each);
        self.waiting.remove(0);
        (self.used, self.last_taken) = (self.used & !(1 << next.buffer), Some(next.number));
        true
    }

    fn read(
        &self,
        buffer: usize,
        header: &mut Header,
        components: &Declared,
        each: impl FnMut(&Header, Item),
    ) {
        // The packet was validated before it was stored.
        _ = Reader::new(self.buffers[buffer].bytes())
            .and_then(|(reader, _)| self.decode(reader, header, components, each));
    }
}
