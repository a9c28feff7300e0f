//! The batch pass that finds expired timers, for dots, stubs and minds.

use throng_layouts::{BATCH, Batch, Isa, Pass, SupportedSimd, set_bits};

use crate::base::clock::{beats_between, ticks_between};

/// A timestamp that wraps around.
pub(crate) trait Timer: Copy {
    fn has_expired(self, now: Self) -> bool;
}

impl Timer for u16 {
    #[inline(always)]
    fn has_expired(self, now: u16) -> bool {
        beats_between(self, now) >= 0
    }
}

impl Timer for u32 {
    #[inline(always)]
    fn has_expired(self, now: u32) -> bool {
        ticks_between(self, now) >= 0
    }
}

/// Computes a mask for each batch of timers, with a bit set for each expired timer.
pub(crate) struct Expired<'a, T> {
    pub timers: &'a [Batch<T>],
    pub now: T,
    pub masks: &'a mut [u32],
}

impl<T: Timer> Pass for Expired<'_, T> {
    fn scalar(self) {
        for (timers, mask) in self.timers.iter().zip(self.masks) {
            let expired =
                timers.iter().enumerate().filter(|(_, timer)| timer.has_expired(self.now));
            *mask = expired.map(|(element, _)| 1 << element).sum();
        }
    }

    #[inline(always)]
    fn batch<S: Isa>(self) {
        for (timers, mask) in self.timers.iter().zip(self.masks) {
            let mut bits = 0;
            for (element, timer) in timers.iter().enumerate() {
                bits |= u32::from(timer.has_expired(self.now)) << element;
            }
            // Hidden from the optimiser, which would otherwise vectorise across batches, with gathers.
            *mask = std::hint::black_box(bits);
        }
    }
}

/// Replaces `found` with the indices of the timers that have expired, in order.
pub(crate) fn find_expired<T: Timer>(
    simd: SupportedSimd,
    timers: &[T],
    now: T,
    found: &mut Vec<u32>,
) {
    const BATCHES_AT_ONCE: usize = 64;
    found.clear();
    let ((batches, rest), mut first) = (timers.as_chunks::<BATCH>(), 0);
    for timers in batches.chunks(BATCHES_AT_ONCE) {
        let masks = &mut [0; BATCHES_AT_ONCE][..timers.len()];
        simd.run(Expired { timers, now, masks });
        for &mut mask in masks {
            set_bits(mask.into()).for_each(|element| found.push(first + element as u32));
            first += BATCH as u32;
        }
    }
    let expired = rest.iter().zip(first..).filter(|(timer, _)| timer.has_expired(now));
    found.extend(expired.map(|(_, index)| index));
}
