//! Seeded randomness that is the same on every machine (SplitMix64).

/// What a stream is for. Streams of different purposes are independent.
#[derive(Clone, Copy)]
pub enum Purpose {
    Host,
    Sites,
    Route,
}

#[derive(Clone)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64, purpose: Purpose, index: usize) -> Self {
        let mix = |state: u64, value: u64| Self(state ^ value).bits();
        Self([seed, purpose as u64, index as u64].into_iter().fold(0, mix))
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// A uniform value in `0..1`.
    pub fn share(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    pub fn between(&mut self, [min, max]: [f64; 2]) -> f64 {
        min + (max - min) * self.share()
    }

    pub fn chance(&mut self, share: f64) -> bool {
        self.share() < share
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.share() * count as f64) as usize
    }
}
