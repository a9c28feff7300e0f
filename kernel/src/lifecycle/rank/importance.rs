//! The batch pass that scores how much each stub deserves an actor.
//!
//! A score is twice the priority class, plus a closeness from 0 to 1, so that class always comes
//! first. It is zero out of range.

use throng_layouts::{BATCH, Batch, Floats, Ints, Isa, Pass, Vec2s, prefetch};

use crate::lifecycle::score::Score;

/// A vertical metre counts as this many horizontal metres, because another floor matters less.
const HEIGHT_COST: f32 = 2.0;
/// A stub that has not been seen recently counts as this many times as far.
const UNSEEN_COST: f32 = 2.0;
/// At a point of interest, only this share of the distance to the observer counts.
const INTEREST_SHARE: f32 = 0.25;
/// Closeness is a half at this cost.
pub(super) const HALF_SCORE_M: f32 = 100.0;
/// How many batches ahead the pass prefetches.
const PREFETCH_BATCHES: usize = 3;

/// A batch of stubs, each relative to its nearest observer.
#[derive(Clone, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct Prospects {
    pub offset: [Batch<f32>; 3],
    /// The change in the horizontal offset by the time that an actor could be built.
    pub drift: [Batch<f32>; 2],
    /// The square of the distance to the nearest point of interest.
    pub interest_squared: Batch<f32>,
    /// Divides the distance. It combines the archetype's weight, the observer's scale and the
    /// hysteresis of a stub that has an actor.
    pub favour: Batch<f32>,
    pub priority: Batch<u8>,
    pub is_seen: Batch<bool>,
}

impl Prospects {
    /// One stub's score, with its terms.
    #[inline]
    pub fn terms(&self, row: usize, range_m: f32) -> Score {
        let [x, y, z] = [0, 1, 2].map(|axis| self.offset[axis][row]);
        let (later_x, later_y) = (x + self.drift[0][row], y + self.drift[1][row]);
        let distance_m = (x * x + y * y).min(later_x * later_x + later_y * later_y).sqrt();
        let height_m = HEIGHT_COST * z.abs();
        let seen_m = distance_m + height_m;
        let plain_m = if self.is_seen[row] { seen_m } else { seen_m * UNSEEN_COST };
        let cost_m = plain_m.min(self.interest_squared[row].sqrt() + INTEREST_SHARE * plain_m);
        let (priority, half_m) =
            (2.0 * f32::from(self.priority[row]), HALF_SCORE_M * self.favour[row]);
        let is_in_range = distance_m < range_m * self.favour[row];
        Score {
            total: if is_in_range { priority + half_m / (half_m + cost_m) } else { 0.0 },
            priority,
            half_m,
            cost_m,
            distance_m,
            height_m,
            unseen_m: plain_m - seen_m,
            interest_m: cost_m - plain_m,
            ..Score::default()
        }
    }
}

pub(crate) struct Importance<'a> {
    pub prospects: &'a [Prospects],
    pub range_m: f32,
    pub scores: &'a mut [Batch<f32>],
}

impl Pass for Importance<'_> {
    fn scalar(self) {
        for (batch, scores) in self.prospects.iter().zip(self.scores) {
            for (row, score) in scores.iter_mut().enumerate() {
                *score = batch.terms(row, self.range_m).total;
            }
        }
    }

    #[inline(always)]
    fn batch<S: Isa>(self) {
        for (batch, scores) in self.prospects.iter().zip(self.scores) {
            prefetch(std::ptr::from_ref(batch).wrapping_add(PREFETCH_BATCHES));
            // Processing a batch in stages lets the CPU overlap independent square roots and
            // divisions.
            let [mut distances_m, mut costs_m] = [[0.0; BATCH]; 2];
            for at in (0..BATCH).step_by(S::WIDTH) {
                let offset = Vec2s::<S>::load(&batch.offset[0], &batch.offset[1], at);
                let later = offset + Vec2s::load(&batch.drift[0], &batch.drift[1], at);
                let squared = offset.length_squared().min(later.length_squared());
                squared.sqrt().store(&mut distances_m, at);
                Floats::<S>::load(&batch.interest_squared, at).sqrt().store(&mut costs_m, at);
            }
            let is_seen: &[u8] = bytemuck::cast_slice(&batch.is_seen);
            for at in (0..BATCH).step_by(S::WIDTH) {
                let height_m = Floats::<S>::load(&batch.offset[2], at).abs() * HEIGHT_COST;
                let seen_m = Floats::load(&distances_m, at) + height_m;
                let plain_m = seen_m * Ints::load(is_seen, at).eq(0).select(UNSEEN_COST, 1.0);
                let by_interest_m = Floats::load(&costs_m, at) + plain_m * INTEREST_SHARE;
                plain_m.min(by_interest_m).store(&mut costs_m, at);
            }
            for at in (0..BATCH).step_by(S::WIDTH) {
                let favour = Floats::<S>::load(&batch.favour, at);
                let half_m = favour * HALF_SCORE_M;
                let priority = Ints::<S>::load(&batch.priority, at).to_floats() * 2.0;
                let score = priority + half_m / (half_m + Floats::load(&costs_m, at));
                let is_in_range = Floats::load(&distances_m, at).lt(favour * self.range_m);
                is_in_range.select(score, 0.0).store(scores, at);
            }
        }
    }
}
