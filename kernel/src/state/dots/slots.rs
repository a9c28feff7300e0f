//! Bit sets, and the slots that identify dots while they live.

use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total, set_bits};

#[derive(Debug, Default, Persist)]
pub(crate) struct Bits {
    pub words: Vec<u64>,
}

impl Bits {
    pub fn reserve(&mut self, capacity: usize) {
        let words = capacity.div_ceil(64).max(self.words.len());
        reserve_total(&mut self.words, words);
        self.words.resize(words, 0);
    }

    #[inline]
    pub fn insert(&mut self, number: u32) {
        self.words[number as usize / 64] |= 1 << (number % 64);
    }

    #[inline]
    pub fn remove(&mut self, number: u32) {
        self.words[number as usize / 64] &= !(1 << (number % 64));
    }

    #[inline]
    pub fn contains(&self, number: u32) -> bool {
        self.words[number as usize / 64] >> (number % 64) & 1 != 0
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        let words = self.words.iter().enumerate();
        words.flat_map(|(index, &word)| set_bits(word).map(move |bit| (index * 64 + bit) as u32))
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.words)
    }
}

/// Allocates slots round-robin, so that a freed slot is reused as late as possible.
#[derive(Debug, Default, Persist)]
pub(crate) struct Slots {
    pub used: Bits,
    pub next: u32,
    count: usize,
}

impl Slots {
    pub fn capacity(&self) -> usize {
        self.used.words.len() * 64
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn take(&mut self) -> Option<u32> {
        while self.count < self.capacity() {
            self.next %= self.capacity() as u32;
            let free = !self.used.words[self.next as usize / 64] >> (self.next % 64);
            if free == 0 {
                self.next = (self.next | 63) + 1;
                continue;
            }
            let slot = self.next + free.trailing_zeros();
            self.used.insert(slot);
            (self.next, self.count) = (slot + 1, self.count + 1);
            return Some(slot);
        }
        None
    }

    pub fn give_back(&mut self, slot: u32) {
        self.used.remove(slot);
        self.count -= 1;
    }
}
