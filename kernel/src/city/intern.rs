//! Tables that hold each distinct value once, numbered in order of first appearance.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

/// A map that is fast for small keys. Its order differs from run to run, so never iterate over it.
pub(super) type FastMap<K, V> = HashMap<K, V, FastHash>;

/// One wide multiplication for each word of a key. The random seed keeps a plan's author from
/// choosing ids that collide.
#[derive(Clone, Copy)]
pub(super) struct FastHash(u64);

impl Default for FastHash {
    fn default() -> Self {
        Self(RandomState::new().hash_one(0))
    }
}

impl BuildHasher for FastHash {
    type Hasher = Self;

    fn build_hasher(&self) -> Self {
        *self
    }
}

impl Hasher for FastHash {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.write_u64(u64::from_le_bytes(word));
        }
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word) * 0x9E37_79B9_7F4A_7C15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

/// A table of at most 65,536 values, each identified by a key.
pub(super) struct Interner<K, T> {
    numbers: FastMap<K, u16>,
    values: Vec<T>,
}

impl<K, T> Default for Interner<K, T> {
    fn default() -> Self {
        Self { numbers: FastMap::default(), values: Vec::new() }
    }
}

impl<K: Hash + Eq, T: Copy> Interner<K, T> {
    /// How many more values fit.
    pub fn room(&self) -> usize {
        usize::from(u16::MAX) + 1 - self.values.len()
    }

    /// The index of a value, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, key: K, value: T) -> u16 {
        *self.numbers.entry(key).or_insert_with(|| {
            self.values.push(value);
            u16::try_from(self.values.len() - 1).expect("the caller bounds the values")
        })
    }

    /// Returns the table, without spare capacity, and starts a new one.
    pub fn take(&mut self) -> Vec<T> {
        self.numbers.clear();
        let values = self.values.to_vec();
        self.values.clear();
        values
    }
}
