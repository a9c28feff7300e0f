//! Numbers a small set of keys in order of insertion.

use std::hash::{Hash, Hasher};

use crate::persist::{Malformed, Persist, Reader, Value};

const HINT_BITS: u32 = 10;

/// A list of keys, with a hash table of hints for their positions. A wrong hint costs a linear
/// search but never gives a wrong answer. So keys can be replaced or cleared freely, and no result
/// depends on a hash.
#[derive(Clone, Debug)]
pub struct Interner<K> {
    keys: Vec<K>,
    hints: Box<[u16; 1 << HINT_BITS]>,
}

impl<K> Default for Interner<K> {
    fn default() -> Self {
        Self { keys: Vec::new(), hints: Box::new([0; _]) }
    }
}

impl<K: Hash + PartialEq> Interner<K> {
    /// Reserves space for a total of `capacity` keys.
    pub fn reserve(&mut self, capacity: usize) {
        crate::reserve_total(&mut self.keys, capacity);
    }

    /// The keys, by number.
    #[inline]
    pub fn keys(&self) -> &[K] {
        &self.keys
    }

    /// A key's number.
    #[inline]
    pub fn find(&self, key: &K) -> Option<usize> {
        let hint = usize::from(self.hints[bucket(key)]);
        if self.keys.get(hint) == Some(key) { Some(hint) } else { self.search(key) }
    }

    #[cold]
    fn search(&self, key: &K) -> Option<usize> {
        self.keys.iter().position(|known| known == key)
    }

    /// Adds a key that is not present, and returns its number.
    pub fn push(&mut self, key: K) -> usize {
        self.hints[bucket(&key)] = self.keys.len() as u16;
        self.keys.push(key);
        self.keys.len() - 1
    }

    /// Replaces the key at a number with a key that is not present.
    pub fn replace(&mut self, number: usize, key: K) {
        self.hints[bucket(&key)] = number as u16;
        self.keys[number] = key;
    }

    /// Keeps only the first `len` keys.
    pub fn truncate(&mut self, len: usize) {
        self.keys.truncate(len);
    }
}

impl<K: Hash + PartialEq + Value> Persist for Interner<K> {
    const SHAPE: u64 = Vec::<K>::SHAPE;

    fn write(&self, out: &mut Vec<u8>) {
        self.keys.write(out);
    }

    fn read(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        self.keys.read(from)?;
        (0..)
            .zip(&self.keys)
            .for_each(|(number, key): (u32, _)| self.hints[bucket(key)] = number as u16);
        Ok(())
    }
}

#[inline]
fn bucket(key: &impl Hash) -> usize {
    let mut hasher = WordHasher(0);
    key.hash(&mut hasher);
    (hasher.finish() >> (u64::BITS - HINT_BITS)) as usize
}

/// One multiplication per word. The keys are type ids and bit sets, never untrusted input.
struct WordHasher(u64);

impl Hasher for WordHasher {
    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(size_of::<u64>()) {
            let mut word = [0; size_of::<u64>()];
            word[..chunk.len()].copy_from_slice(chunk);
            self.0 = (self.0.rotate_left(26) ^ u64::from_le_bytes(word))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_found_though_there_are_more_than_hints() {
        let mut interner = Interner::default();
        (0..5000_u128).for_each(|key| _ = interner.push(key << 60));
        interner.replace(7, 1);
        interner.truncate(4000);
        for key in 0..5000 {
            let expected = (key != 7 && key < 4000).then_some(key as usize);
            assert_eq!(interner.find(&(key << 60)), expected);
        }
        assert_eq!(interner.find(&1), Some(7));
    }
}
