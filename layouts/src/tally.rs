//! Compares two collections of numbers regardless of order, without allocating.

/// An order-independent 64-bit hash of a multiset. Equal multisets have equal tallies. One wrong,
/// missing or repeated item changes a tally, except with a probability of about one in 2^63. It
/// does not resist deliberate collisions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally(u64);

impl Tally {
    /// Adds an item `times` times.
    #[inline]
    pub fn add(&mut self, item: u64, times: u32) {
        // SplitMix64. The weight is odd, so no non-zero count multiplies it to zero.
        let mut weight = item.wrapping_add(0x9e37_79b9_7f4a_7c15);
        weight = (weight ^ (weight >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        weight = (weight ^ (weight >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        weight = (weight ^ (weight >> 31)) | 1;
        self.0 = self.0.wrapping_add(weight.wrapping_mul(times.into()));
    }

    /// The tally of these items.
    #[inline]
    pub fn of<T: Into<u64>>(items: impl IntoIterator<Item = T>) -> Self {
        let mut tally = Self::default();
        items.into_iter().for_each(|item| tally.add(item.into(), 1));
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::Tally;

    #[test]
    fn order_does_not_matter_and_repeats_do() {
        let tally = |items: &[u32]| Tally::of(items.iter().copied());
        assert_eq!(tally(&[0, 1, 2, 3]), tally(&[3, 0, 2, 1]));
        for other in [&[1, 2, 3][..], &[0, 0, 3, 3], &[1, 1, 2, 2], &[0, 1, 2, 3, 3]] {
            assert_ne!(tally(&[0, 1, 2, 3]), tally(other));
        }
    }
}
