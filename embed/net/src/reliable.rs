//! Items that must arrive exactly once and in order. Every packet repeats them until they are acknowledged.

use std::collections::VecDeque;

/// The maximum number of items per packet, and in the queue.
pub(crate) const MAX_PER_PACKET: usize = 8;
const MAX_WAITING: usize = 64;

#[derive(Debug)]
pub(crate) struct Sender<T> {
    items: VecDeque<T>,
    /// The sequence number of the oldest item.
    first: u16,
}

impl<T> Sender<T> {
    pub fn new() -> Self {
        Self { items: VecDeque::with_capacity(MAX_WAITING), first: 0 }
    }

    pub fn reset(&mut self) {
        self.items.clear();
        self.first = 0;
    }

    /// Returns false if the queue is full.
    pub fn push(&mut self, item: T) -> bool {
        let has_room = self.items.len() < MAX_WAITING;
        self.items.extend(has_room.then_some(item));
        has_room
    }

    /// Forgets the items before the one that the receiver expects.
    pub fn acknowledge(&mut self, expected: u16) {
        let count = usize::from(expected.wrapping_sub(self.first));
        if count <= self.items.len() {
            self.items.drain(..count);
            self.first = expected;
        }
    }

    /// Drops the oldest items while they are stale.
    pub fn drop_while(&mut self, is_stale: impl Fn(&T) -> bool) {
        while self.items.pop_front_if(|item| is_stale(item)).is_some() {
            self.first = self.first.wrapping_add(1);
        }
    }

    /// The sequence number of the first item for the next packet, and the items.
    pub fn batch(&self) -> (u16, impl Iterator<Item = &T>) {
        (self.first, self.items.iter().take(MAX_PER_PACKET))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Receiver {
    pub expected: u16,
}

impl Receiver {
    /// The items of a batch that are new.
    pub fn take<'a, T>(&mut self, first: u16, items: &'a [T]) -> &'a [T] {
        let known = (self.expected.wrapping_sub(first) as i16).max(0) as usize;
        let new = items.get(known..).unwrap_or_default();
        if !new.is_empty() {
            self.expected = first.wrapping_add(items.len() as u16);
        }
        new
    }
}
