//! Sample data for importance scoring and selection.

use throng_layouts::{BATCH, Batch, Floats, Isa, Pass, batch_from_fn, set_bits};

use super::{Sample, between, supported};
use crate::lifecycle::actors::Contender;
use crate::lifecycle::actors::select::{Quota, shortlist};
use crate::lifecycle::rank::importance::{Importance, Prospects};
use crate::{Handle, Kind, PerKind, Simd};

/// The number of stubs above the background class.
const NOTABLES: usize = 100;

/// A stub, relative to its observer.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "named as the prospects' columns are")]
pub struct ProspectRow {
    pub offset: [f32; 3],
    pub drift: [f32; 2],
    pub interest_squared: f32,
    pub favour: f32,
    pub priority: u8,
    pub is_seen: bool,
}

/// Importance scoring with selection, for stubs in and out of one observer's range. A real step
/// also gathers its prospects and enters its contenders row by row, which this sample leaves out.
pub struct ImportanceSample {
    prospects: Vec<Prospects>,
    scores: Vec<Batch<f32>>,
    contenders: Vec<Contender>,
    thresholds: [PerKind<f32>; 1],
}

impl ImportanceSample {
    /// How many are selected.
    pub const BUDGET: usize = 500;
    /// A stub scores zero beyond this distance times its favour.
    pub const RANGE_M: f32 = 150.0;

    /// One of the stubs of a sample of `count`.
    pub fn row(item: usize, count: usize) -> ProspectRow {
        let number = |field, low, high| between(item, field, low, high);
        let is_notable = item.is_multiple_of(count.div_ceil(NOTABLES));
        ProspectRow {
            offset: [number(0, -200.0, 200.0), number(1, -200.0, 200.0), number(2, -10.0, 10.0)],
            drift: [number(3, -5.0, 5.0), number(4, -5.0, 5.0)],
            interest_squared: number(5, 0.0, 1.0e5),
            favour: number(6, -0.1, 2.0).max(0.0),
            priority: if is_notable { number(7, 1.0, 4.0) as u8 } else { 0 },
            is_seen: number(8, 0.0, 1.0) < 0.3,
        }
    }

    /// The scores of the last run.
    pub fn scores(&self) -> &[f32] {
        self.scores.as_flattened()
    }

    /// The items that the last run selected, best first.
    pub fn chosen(&self) -> impl Iterator<Item = usize> {
        self.contenders.iter().map(|contender| contender.stub.to_bits() as usize)
    }
}

fn contender(item: usize, score: f32) -> Contender {
    let stub = Handle::from_bits(item as u64);
    Contender { stub, score, distance_m: 0.0, record: 0, place: 0, observer: 0, is_seen: false }
}

/// Scores each batch, and lists those above a threshold while their scores are in the cache.
struct Contend<'a> {
    prospects: &'a [Prospects],
    scores: &'a mut [Batch<f32>],
    threshold: f32,
    contenders: &'a mut Vec<Contender>,
}

impl Pass for Contend<'_> {
    fn scalar(self) {
        let Self { prospects, scores, threshold, contenders } = self;
        Importance { prospects, range_m: ImportanceSample::RANGE_M, scores }.scalar();
        let above = scores.as_flattened().iter().enumerate().filter(|(_, it)| **it > threshold);
        contenders.extend(above.map(|(item, &score)| contender(item, score)));
    }

    #[inline(always)]
    fn batch<S: Isa>(self) {
        let batches = self.prospects.chunks_exact(1).zip(self.scores.chunks_exact_mut(1));
        for (batch, (prospects, scores)) in batches.enumerate() {
            Importance { prospects, range_m: ImportanceSample::RANGE_M, scores }.batch::<S>();
            let mut above = 0;
            for at in (0..BATCH).step_by(S::WIDTH) {
                above |= Floats::<S>::load(&scores[0], at).gt(self.threshold).to_bits() << at;
            }
            for row in set_bits(above.into()) {
                self.contenders.push(contender(batch * BATCH + row, scores[0][row]));
            }
        }
    }
}

impl Sample for ImportanceSample {
    fn new(count: usize) -> Self {
        let batch = |batch: usize| {
            let rows: Batch<_> = std::array::from_fn(|row| Self::row(batch * BATCH + row, count));
            Prospects {
                offset: [0, 1, 2].map(|axis| batch_from_fn(|row| rows[row].offset[axis])),
                drift: [0, 1].map(|axis| batch_from_fn(|row| rows[row].drift[axis])),
                interest_squared: rows.map(|row| row.interest_squared),
                favour: rows.map(|row| row.favour),
                priority: rows.map(|row| row.priority),
                is_seen: rows.map(|row| row.is_seen),
            }
        };
        let prospects: Vec<Prospects> = (0..count.div_ceil(BATCH)).map(batch).collect();
        Self {
            scores: vec![[0.0; BATCH]; prospects.len()],
            contenders: Vec::with_capacity(count),
            thresholds: Default::default(),
            prospects,
        }
    }

    fn items(&self) -> usize {
        self.scores.len() * BATCH
    }

    fn run(&mut self, simd: Simd) {
        let Self { prospects, scores, contenders, thresholds } = self;
        let threshold = thresholds[0][Kind::Person];
        contenders.clear();
        supported(simd).run(Contend { prospects, scores, threshold, contenders });
        let quota = Quota { kind: Kind::Person, built: Self::BUDGET, decay: 0.99 };
        shortlist(contenders, thresholds, quota, |_| false);
    }
}
