//! Ids and random numbers that depend only on what they name, never on the order of work.

/// A well-mixed 64-bit value, from which more are derived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(pub u64);

impl Key {
    /// Derives the key of a numbered child.
    pub fn with(self, part: u64) -> Self {
        Self(mix(mix(self.0) ^ part))
    }

    /// Derives the key of a named child.
    pub fn named(self, name: &str) -> Self {
        self.with(name.bytes().fold(0, |hash: u64, byte| hash.wrapping_mul(257) ^ u64::from(byte)))
    }

    /// The key of an id from a file.
    pub fn of_text(text: &str) -> Self {
        text.bytes().fold(Self(0), |key, byte| key.with(byte.into()))
    }

    pub fn of_place(point: [f64; 3]) -> Self {
        // Adding zero turns a negative zero positive.
        point.into_iter().fold(Self(1), |key, value| key.with((value + 0.0).to_bits()))
    }

    /// A number from `low` up to `high`.
    pub fn between(self, low: f64, high: f64) -> f64 {
        low + (high - low) * ((self.0 >> 11) as f64 / (1_u64 << 53) as f64)
    }

    pub fn chance(self, probability: f64) -> bool {
        self.between(0.0, 1.0) < probability
    }

    pub fn below(self, count: usize) -> usize {
        (self.0 % count as u64) as usize
    }
}

/// The id that a file gives as a number, or as any other text.
pub(crate) fn id_of(text: &str) -> u64 {
    text.parse().unwrap_or_else(|_| Key::of_text(text).0)
}

/// One step of SplitMix64.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}
