//! Chooses the cells to keep populated with one kind: all that are needed, then others, least
//! remote first, while the budget lasts.
//!
//! A cell's remoteness is its minimum distance from a group of observers, divided by that group's
//! scale, or zero if the cell is needed. A histogram of demand by remoteness finds roughly where
//! the budget runs out, so only the few cells near that point are sorted.

use std::ops::Range;

use throng_derive::Persist;
use throng_layouts::{Floats, Isa, Mask, Pass, allocated_bytes, reserve_total, set_bits};

use super::area::Area;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::view::coverage::are_in_city;
use crate::state::view::extents::{ExtentVec, TILE_CELLS, cells_of, tile_count};
use crate::{City, Kind};

/// A populated cell counts as this much nearer, so that cells at the edge do not flicker in and
/// out.
const KEEP_M: f32 = 48.0;
/// The share of the dots' budget up to which cells are added, and up to which they are kept. The
/// rest is for demoted stubs and for random variation.
const ADD_SHARE: f32 = 0.985;
const KEEP_SHARE: f32 = 0.995;
/// No observer's range need be longer than this to cover a city.
const MAX_RANGE_M: f32 = 300_000.0;

/// The minimum remoteness of a cell that is not needed.
const MIN_REMOTENESS: f32 = 8.0;
/// A bucket is the high bits of a float, which give 64 for each doubling. Bucket 0 is for needed cells.
const BUCKET_SHIFT: u32 = 17;
const BUCKET_BIAS: u32 = (MIN_REMOTENESS.to_bits() >> BUCKET_SHIFT) - 1;
const BUCKETS: usize = bucket_of(MAX_RANGE_M) + 2;

#[inline]
const fn bucket_of(remoteness: f32) -> usize {
    (remoteness.to_bits() >> BUCKET_SHIFT).saturating_sub(BUCKET_BIAS) as usize
}

/// The minimum remoteness in a bucket other than 0.
fn start_of(bucket: usize) -> f32 {
    f32::from_bits((bucket as u32 + BUCKET_BIAS) << BUCKET_SHIFT)
}

#[derive(Debug, Default, Persist)]
pub(super) struct Choice {
    /// How far from a group this survey looks, before the group's scale.
    range_m: f32,
    /// For each tile, a bit for each cell whose account is wanted.
    pub wanted: Vec<u16>,
    /// For each tile, a bit for each cell in range.
    candidates: Vec<u16>,
    /// For each tile and cell. It is infinite out of range.
    remoteness: Vec<[f32; TILE_CELLS]>,
    /// The candidates' sizes, by bucket.
    histogram_km: Vec<f32>,
    candidate_count: u32,
    max_remoteness: f32,
}

/// Scratch space for [`Choice::conclude`].
#[derive(Debug, Default)]
pub(super) struct Shortlist {
    /// For each tile, a bit for each cell that is chosen.
    chosen: Vec<u16>,
    /// The cells near where the budget runs out, each keyed by the bits of its remoteness, which
    /// sort as the float does.
    marginal: Vec<(u32, u32)>,
}

impl Shortlist {
    pub fn reserve(&mut self, tiles: usize) {
        reserve_total(&mut self.chosen, tiles);
        reserve_total(&mut self.marginal, tiles * TILE_CELLS);
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.chosen) + allocated_bytes(&self.marginal)
    }
}

/// The result of a choice.
pub(super) struct Verdict {
    /// How far dots reach, before an observer's scale.
    pub range_m: f32,
    /// The share of the target density that the dots' budget allows.
    pub share: f32,
}

impl Choice {
    pub fn reserve(&mut self, tiles: usize) {
        if self.histogram_km.is_empty() {
            (self.wanted, self.candidates) = (vec![0; tiles], vec![0; tiles]);
            self.remoteness = vec![[f32::INFINITY; TILE_CELLS]; tiles];
            self.histogram_km = vec![0.0; BUCKETS];
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.wanted)
            + allocated_bytes(&self.candidates)
            + allocated_bytes(&self.remoteness)
            + allocated_bytes(&self.histogram_km)
    }

    /// Whether its sizes match the city, and only the city's cells are wanted or in range.
    pub fn fits(&self, city: &City) -> bool {
        let tiles = tile_count(city);
        let is_sound = |tile: usize| {
            let candidates = self.candidates[tile];
            let is_own = |(row, &remoteness): (usize, &f32)| match candidates >> row & 1 {
                0 => remoteness == f32::INFINITY,
                _ => bucket_of(remoteness) < BUCKETS,
            };
            are_in_city(city, tile, candidates | self.wanted[tile])
                && self.remoteness[tile].iter().enumerate().all(is_own)
        };
        [self.wanted.len(), self.candidates.len(), self.remoteness.len()] == [tiles; 3]
            && self.histogram_km.len() == BUCKETS
            && self.candidate_count as usize <= city.cells.len()
            && (0..tiles).all(is_sound)
    }

    /// Whether its range is valid for continuing a sweep. A range that is to grow cannot be zero.
    pub fn can_resume(&self, context: &Context) -> bool {
        let min_m = if context.config.ranges.grow_to_budget { 1.0 } else { 0.0 };
        (min_m..=MAX_RANGE_M).contains(&self.range_m)
    }

    /// Sets the range for a survey, from the range that the last survey found.
    pub fn set_range(&mut self, context: &Context, kind: Kind, last_range_m: f32) {
        let ranges = &context.config.ranges;
        let grown_m = if ranges.grow_to_budget { last_range_m * 1.05 + 2.0 * KEEP_M } else { 0.0 };
        self.range_m = ranges.dots_m[kind].max(grown_m).min(MAX_RANGE_M);
    }

    /// Clears the sums of [`Self::weigh`].
    pub fn restart(&mut self) {
        self.histogram_km.fill(0.0);
        (self.candidate_count, self.max_remoteness) = (0, 0.0);
    }

    /// Puts a tile out of range.
    #[inline]
    pub fn clear(&mut self, tile: usize) {
        if std::mem::take(&mut self.candidates[tile]) != 0 {
            self.remoteness[tile] = [f32::INFINITY; TILE_CELLS];
        }
    }

    /// How far from the centre of an area's positions a cell can be a candidate.
    #[inline]
    pub fn reach_m(&self, area: &Area, kind: Kind) -> f32 {
        self.range_of(area, kind) + KEEP_M + area.positions.radius_m
    }

    #[inline]
    fn range_of(&self, area: &Area, kind: Kind) -> f32 {
        area.needed_m[kind].max(self.range_m * area.scale[kind])
    }

    /// Lowers the remoteness of a tile's cells to their remoteness from one area, where that is
    /// less.
    #[inline(always)]
    pub fn measure<S: Isa>(&mut self, cells: &ExtentVec, tile: usize, area: &Area, kind: Kind) {
        let (range_m, positions) = (self.range_of(area, kind), area.positions);
        for at in (0..TILE_CELLS).step_by(S::WIDTH) {
            let squared = cells.distances_squared::<S>(cells_of(tile).start + at, positions.centre);
            let is_kept = Mask::from_bits(u32::from(self.wanted[tile]) >> at);
            let distance_m = squared.sqrt() - positions.radius_m - is_kept.select(KEEP_M, 0.0);
            let scaled = (distance_m / area.scale[kind]).max(MIN_REMOTENESS);
            let own = distance_m.le(area.needed_m[kind]).select(0.0, scaled);
            let (is_in_range, minima) = (distance_m.le(range_m), &mut self.remoteness[tile]);
            is_in_range.store(own.min(Floats::load(minima, at)), minima, at);
            self.candidates[tile] |= (is_in_range.to_bits() << at) as u16;
        }
    }

    /// Adds the candidates of some tiles to the histogram. The tiles must have been measured for
    /// every area.
    pub fn weigh(&mut self, streets: &Streets, tiles: Range<usize>, kind: Kind) {
        let mut max_bits = self.max_remoteness.to_bits();
        for tile in tiles {
            for row in set_bits(self.candidates[tile].into()) {
                let remoteness = self.remoteness[tile][row];
                self.histogram_km[bucket_of(remoteness)] +=
                    streets.cells[cells_of(tile).start + row].accounts[kind].size_km;
                max_bits = max_bits.max(remoteness.to_bits());
            }
            self.candidate_count += self.candidates[tile].count_ones();
        }
        self.max_remoteness = f32::from_bits(max_bits);
    }

    /// Extends the range if it should grow to the budget and has not yet. Returns whether it did.
    pub fn grow_if_short(&mut self, context: &Context, kind: Kind, stubs: u32) -> bool {
        let demand = self.histogram_km.iter().sum::<f32>() * context.per_km[kind];
        let is_short = context.config.ranges.grow_to_budget
            && (self.candidate_count as usize) < context.view.extents.cell_count
            && self.range_m < MAX_RANGE_M
            && demand < context.budgets.dots[kind] as f32 + stubs as f32;
        if is_short {
            self.range_m = (self.range_m * 1.5).min(MAX_RANGE_M);
        }
        is_short
    }

    /// Marks the cells that are wanted, once all tiles are weighed.
    pub fn conclude(
        &mut self,
        context: &Context,
        streets: &mut Streets,
        (kind, stubs): (Kind, u32),
        shortlist: &mut Shortlist,
    ) -> Verdict {
        let (budget, per_km) = (context.budgets.dots[kind] as f32, context.per_km[kind]);
        let demand_in = |bucket: usize| self.histogram_km[bucket] * per_km;
        // All cells before bucket `first` are chosen, and none from bucket `end` on.
        let (mut demand, mut first) = (demand_in(0) - stubs as f32, 1);
        while first < BUCKETS && demand + demand_in(first) < budget * ADD_SHARE {
            (demand, first) = (demand + demand_in(first), first + 1);
        }
        let (mut more, mut end) = (demand, first);
        while end < BUCKETS && (more < budget * KEEP_SHARE || more == demand) {
            (more, end) = (more + demand_in(end), end + 1);
        }
        let bounds = [first, end].map(start_of);
        context.simd.run(Split { choice: self, bounds, shortlist });

        let grows = context.config.ranges.grow_to_budget;
        let mut range_m =
            if grows || self.candidate_count == 0 { self.max_remoteness } else { self.range_m };
        shortlist.marginal.sort_unstable();
        for &(remoteness, cell) in &shortlist.marginal {
            let (cell, account) = (cell as usize, &streets.cells[cell as usize].accounts[kind]);
            let more = demand + account.size_km * per_km;
            if more >= budget * if account.is_wanted { KEEP_SHARE } else { ADD_SHARE } {
                range_m = f32::from_bits(remoteness);
                break;
            }
            demand = more;
            shortlist.chosen[cell / TILE_CELLS] |= 1 << (cell % TILE_CELLS);
        }

        for (tile, (wanted, &chosen)) in self.wanted.iter_mut().zip(&shortlist.chosen).enumerate() {
            for row in set_bits((std::mem::replace(wanted, chosen) ^ chosen).into()) {
                let cell = cells_of(tile).start + row;
                streets.cells[cell].accounts[kind].is_wanted = chosen >> row & 1 != 0;
                streets.activate(cell);
            }
        }
        let share = if demand < budget { 1.0 } else { budget * ADD_SHARE / demand.max(1.0) };
        Verdict { range_m, share }
    }
}

/// Chooses the cells whose remoteness is below the first bound, and lists those between the two
/// bounds.
struct Split<'a> {
    choice: &'a Choice,
    bounds: [f32; 2],
    shortlist: &'a mut Shortlist,
}

impl Pass for Split<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { choice, bounds, shortlist: Shortlist { chosen, marginal } } = self;
        chosen.clear();
        chosen.resize(choice.candidates.len(), 0);
        marginal.clear();
        for (tile, remoteness) in choice.remoteness.iter().enumerate() {
            if choice.candidates[tile] == 0 {
                continue;
            }
            let (mut nearer, mut near) = (0, 0);
            for at in (0..TILE_CELLS).step_by(S::WIDTH) {
                let remoteness = Floats::<S>::load(remoteness, at);
                nearer |= remoteness.lt(bounds[0]).to_bits() << at;
                near |= remoteness.lt(bounds[1]).to_bits() << at;
            }
            chosen[tile] = nearer as u16;
            for row in set_bits((near & !nearer).into()) {
                marginal.push((remoteness[row].to_bits(), (cells_of(tile).start + row) as u32));
            }
        }
    }
}
