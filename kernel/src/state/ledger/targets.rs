//! The target of each fragment of one cell, and the keyhole band that it is in.

use std::collections::BinaryHeap;

use throng_layouts::{allocated_bytes, prefetch};

use super::Streets;
use crate::Kind;
use crate::city::ids::INDEX_MASK;
use crate::state::Context;
use crate::state::view::categorise::{Categorise, Link, LinkVec};
use crate::state::view::keyhole::Band;

const MAX_FRAGMENTS: usize = INDEX_MASK as usize + 1;

/// Scratch space for the current cell. Its columns are indexed like the cell's fragments.
#[derive(Debug)]
pub(crate) struct Targets {
    pub targets: Vec<f32>,
    /// Each a [`Band`] as a number.
    pub bands: Vec<u8>,
    /// Candidates to spawn on or to remove, as [`Targets::entry`] packs them.
    pub largest_first: BinaryHeap<u64>,
    /// Few cells need their links in a step, so links are gathered on demand, not stored for the
    /// whole city.
    links: LinkVec,
}

impl Targets {
    pub fn new() -> Self {
        Self {
            targets: vec![0.0; MAX_FRAGMENTS],
            bands: vec![Band::Outside as u8; MAX_FRAGMENTS],
            largest_first: BinaryHeap::with_capacity(MAX_FRAGMENTS),
            links: LinkVec::with_capacity(MAX_FRAGMENTS),
        }
    }

    /// Computes the targets of a cell's fragments of one kind, and their bands if dots are thinned.
    pub fn work_out(&mut self, context: &Context, streets: &Streets, index: usize, kind: Kind) {
        let (range, dot_share) =
            (context.city.cells[index].fragments_of(kind), context.view.dot_share[kind]);
        let per_km =
            if streets.cells[index].accounts[kind].is_wanted { context.per_km[kind] } else { 0.0 };
        streets.sizes_km(&context.city, index, kind, &mut self.targets[range.clone()]);
        self.targets[range.clone()].iter_mut().for_each(|target| *target *= per_km);
        if dot_share < 1.0 {
            self.categorise(context, index, kind);
            for (target, &band) in self.targets[range.clone()].iter_mut().zip(&self.bands[range]) {
                *target *= if band == Band::Outside as u8 { dot_share } else { 1.0 };
            }
        }
    }

    /// Computes the targets, and returns their sum.
    pub fn total(&mut self, context: &Context, streets: &Streets, index: usize, kind: Kind) -> f32 {
        self.work_out(context, streets, index, kind);
        let targets = &self.targets[context.city.cells[index].fragments_of(kind)];
        targets.iter().fold(0.0, |sum, target| sum + target)
    }

    /// Computes the bands of a cell's fragments of one kind.
    pub fn categorise(&mut self, context: &Context, index: usize, kind: Kind) {
        let cell = &context.city.cells[index];
        let range = cell.fragments_of(kind);
        let bands = &mut self.bands[range.clone()];
        bands.fill(Band::Outside as u8);
        self.links.clear();
        for (_, watcher) in context.view.ranging_in(index) {
            let keyhole = watcher.reach[kind].keyhole.relative_to(cell.origin.as_vec3());
            if keyhole.overlaps(cell.low, cell.high) {
                if self.links.is_empty() {
                    let tracks = &cell.fragments.track[range.clone()];
                    tracks.iter().for_each(|track| self.links.push(track.into()));
                }
                context.simd.run(Categorise { keyhole, links: self.links.as_slice(), bands });
            }
        }
    }

    /// Prefetches the start of each list that a cell's correction reads. The hardware prefetcher
    /// does the rest.
    #[inline]
    pub fn prefetch(context: &Context, streets: &Streets, index: usize, kind: Kind) {
        let cell = &context.city.cells[index];
        let first = cell.fragments_of(kind).start;
        let counts = streets.cells[index].counts.as_ptr().wrapping_add(first);
        prefetch(cell.fragments.track.as_ptr().wrapping_add(first).cast::<[u8; 1024]>());
        prefetch(cell.fragments.profile.as_ptr().wrapping_add(first).cast::<[u8; 256]>());
        prefetch(counts.cast::<[u8; 512]>());
        cell.prefetch_profile(first);
    }

    /// Packs an amount and an item, so that entries sort by amount and then by item. A negative
    /// amount counts as zero.
    #[inline]
    pub fn entry(amount: f32, item: u32) -> u64 {
        u64::from(if amount > 0.0 { amount.to_bits() } else { 0 }) << 32 | u64::from(item)
    }

    /// Replaces the candidates with as many of `entries` as there is room for.
    pub fn set_candidates(heap: &mut BinaryHeap<u64>, entries: impl Iterator<Item = u64>) {
        let mut items = std::mem::take(heap).into_vec();
        items.clear();
        entries.for_each(|entry| {
            if items.len() < MAX_FRAGMENTS {
                items.push(entry);
            }
        });
        *heap = items.into();
    }

    /// Takes the largest candidate's amount and item.
    #[inline]
    pub fn pop(&mut self) -> Option<(f32, u32)> {
        self.largest_first.pop().map(|entry| (f32::from_bits((entry >> 32) as u32), entry as u32))
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.targets)
            + allocated_bytes(&self.bands)
            + self.links.capacity() * size_of::<Link>()
            + self.largest_first.capacity() * size_of::<u64>()
    }
}
