//! Finds the nearest of many observers, with SIMD.

use glam::Vec2;
use throng_layouts::{
    Floats, Ints, Isa, Pass, ROWS, SupportedSimd, Vec2s, allocated_bytes, reserve_total,
};

use crate::Kind;
use crate::state::view::Watcher;

/// Every observer's camera position, in columns that are padded to whole SIMD vectors.
#[derive(Debug, Default)]
pub(super) struct Eyes {
    x: Vec<f32>,
    y: Vec<f32>,
    /// The inverse square of its scale.
    weight: Vec<f32>,
}

impl Eyes {
    pub fn reserve(&mut self, observers: usize) {
        for column in [&mut self.x, &mut self.y, &mut self.weight] {
            reserve_total(column, observers.next_multiple_of(ROWS));
        }
    }

    pub fn memory_bytes(&self) -> usize {
        3 * allocated_bytes(&self.x)
    }

    pub fn set(&mut self, watchers: &[Watcher], kind: Kind) {
        [&mut self.x, &mut self.y, &mut self.weight].into_iter().for_each(Vec::clear);
        // The padding repeats the first observer, which wins a tie by its lower index.
        let padding = watchers.iter().take(1).cycle();
        for watcher in watchers.iter().chain(padding).take(watchers.len().next_multiple_of(ROWS)) {
            self.x.push(watcher.sight.eye.x);
            self.y.push(watcher.sight.eye.y);
            self.weight.push(1.0 / (watcher.reach[kind].scale * watcher.reach[kind].scale));
        }
    }

    /// The index of the observer with the smallest distance from a point, divided by its scale.
    #[inline]
    pub fn nearest(&self, simd: SupportedSimd, point: Vec2) -> usize {
        let (mut squared, mut indices) = ([f32::INFINITY; ROWS], [0; ROWS]);
        simd.run(Nearest { eyes: self, point, squared: &mut squared, indices: &mut indices });
        // The bits of floats that are not negative sort as the floats do.
        let candidates = squared.map(f32::to_bits).into_iter().zip(indices);
        candidates.min().map_or(0, |(_, index)| index as usize)
    }
}

/// Finds the nearest observer in each SIMD element. The lowest index wins a tie.
struct Nearest<'a> {
    eyes: &'a Eyes,
    point: Vec2,
    squared: &'a mut [f32; ROWS],
    indices: &'a mut [i32; ROWS],
}

impl Pass for Nearest<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { eyes, point, .. } = self;
        let (mut min, mut index) = (Floats::<S>::from(f32::INFINITY), Ints::<S>::from(0));
        for at in (0..eyes.x.len()).step_by(S::WIDTH) {
            let squared = (Vec2s::<S>::load(&eyes.x, &eyes.y, at) - point).length_squared()
                * Floats::load(&eyes.weight, at);
            index = squared.lt(min).select_ints(Ints::counting(at), index);
            min = min.min(squared);
        }
        min.store(self.squared, 0);
        index.store(self.indices, 0);
    }
}
