//! Keyed randomness. A draw depends only on its seed, purpose, id and counter, never on other
//! draws, so the order of work cannot change it.

#[derive(Clone, Copy, Debug)]
pub(crate) enum Purpose {
    Route = 1,
    DotRoute,
    Rounding,
    Deficit,
    Surplus,
    Placement,
    Host,
    Behaviour,
    Driving,
    Occupants,
    Parking,
    Archetype,
    Demand,
    Scenario,
    Habitat,
    Wildlife,
    Trip,
    Door,
    Sight,
    Line,
}

/// Sixty-four random bits.
#[derive(Clone, Copy, Debug)]
pub struct Draw(u64);

/// SplitMix64's finaliser.
#[inline]
fn mix(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

impl Draw {
    #[inline]
    pub(crate) fn new(seed: u64, purpose: Purpose, id: u64, counter: u64) -> Self {
        Self(seed).then(purpose as u64).then(id).then(counter)
    }

    /// Derives an independent draw from one more key.
    #[inline]
    pub fn then(self, key: u64) -> Self {
        Self(mix(self.0 ^ key.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
    }

    /// A uniform value that is at least 0 and below 1.
    #[inline]
    pub fn unit(self) -> f32 {
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    #[inline]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// Sixteen bits that [`Self::unit`] does not use.
    #[inline]
    pub fn short(self) -> u16 {
        self.0 as u16
    }
}
