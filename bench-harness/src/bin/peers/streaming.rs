//! A lower bound on a pass's cost: read as many bytes as Throng's pass does from one array, and write as many
//! as it does to another, at the same SIMD level.

use throng_layouts::{BATCH, Batch, Isa, Pass, SupportedSimd, batch_from_fn};

use crate::model::Results;
use crate::{Entrant, Work};

pub struct Streaming {
    simd: SupportedSimd,
    dots: Stream<24, 39>,
    keyhole: Stream<10, 1>,
    importance: Stream<30, 4>,
}

/// Reads `READ` bytes and writes `WRITTEN` bytes per item.
struct Stream<const READ: usize, const WRITTEN: usize> {
    input: Vec<[Batch<u8>; READ]>,
    output: Vec<[Batch<u8>; WRITTEN]>,
}

impl<const READ: usize, const WRITTEN: usize> Stream<READ, WRITTEN> {
    fn new(count: usize) -> Self {
        let batches = count.div_ceil(BATCH);
        Self {
            input: vec![[[1; BATCH]; READ]; batches],
            output: vec![[[1; BATCH]; WRITTEN]; batches],
        }
    }
}

impl<const READ: usize, const WRITTEN: usize> Pass for &mut Stream<READ, WRITTEN> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        for (input, output) in self.input.iter().zip(&mut self.output) {
            let mut mixed = [0; BATCH];
            for bytes in input {
                mixed = batch_from_fn(|row| mixed[row] ^ bytes[row]);
            }
            // Keeps the optimiser from vectorising across batches, with gathers.
            output.fill(std::hint::black_box(mixed));
        }
    }
}

impl Streaming {
    pub fn new(count: usize, simd: SupportedSimd) -> Self {
        let (dots, keyhole) = (Stream::new(count), Stream::new(count));
        Self { simd, dots, keyhole, importance: Stream::new(count) }
    }
}

impl Entrant for Streaming {
    fn run(&mut self, work: Work) {
        match work {
            Work::Dots => self.simd.run(&mut self.dots),
            Work::Keyhole => self.simd.run(&mut self.keyhole),
            Work::Importance => self.simd.run(&mut self.importance),
        }
    }

    fn results(&mut self) -> Option<Results> {
        None
    }
}
