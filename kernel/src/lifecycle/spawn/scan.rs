//! Finds the dots that have come into the stubs' range, in parallel jobs.

use throng_layouts::{BATCH, allocated_bytes, prefetch, reserve_total, set_bits};

use crate::city::cell::Cell;
use crate::state::Context;
use crate::state::dots::{Address, Dots, spot_of};
use crate::state::view::keyhole::Band;
use crate::state::view::watcher::{Reach, Watcher};
use crate::{Kind, PerKind};

/// The minimum number of blocks per job.
const GRAIN: usize = 64;
/// The prefetch distance, in blocks.
const PREFETCH_AHEAD: usize = 4;

/// A block of dots, with a bit for each of its rows that is in range.
#[derive(Clone, Copy, Debug)]
pub(super) struct Found {
    pub block: u32,
    pub cell: u32,
    pub kind: Kind,
    pub rows: u32,
}

#[derive(Debug, Default)]
pub(super) struct Scan {
    /// The blocks of each list are in that list's order.
    pub found: Vec<Found>,
    cells: Vec<u32>,
}

/// Whether an observer's guard distance extends outside the disc that its keyhole covers in every
/// direction.
#[inline]
fn guards_beyond_keyhole(watcher: &Watcher, kind: Kind) -> bool {
    let Reach { keyhole, guard_m, .. } = &watcher.reach[kind];
    keyhole.centre.distance(watcher.sight.eye.truncate()) + guard_m > keyhole.out_of_view_outer_m
}

/// Whether any part of a cell is within the stubs' range of an observer.
#[inline]
fn reaches(watcher: &Watcher, kind: Kind, home: &Cell) -> bool {
    let Reach { keyhole, guard_m, .. } = &watcher.reach[kind];
    home.distance_squared(keyhole.centre.as_dvec2())
        <= keyhole.in_view_outer_m * keyhole.in_view_outer_m
        || home.distance_squared(watcher.eye()) <= guard_m * guard_m
}

impl Scan {
    pub fn reserve(&mut self, dots: &Dots, cells: usize) {
        reserve_total(&mut self.found, dots.max_blocks());
        reserve_total(&mut self.cells, cells);
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.found) + allocated_bytes(&self.cells)
    }

    /// Scans the dots of the given kinds in the given cells.
    pub fn run(
        &mut self,
        context: &Context,
        dots: &Dots,
        cells: impl Iterator<Item = u32>,
        kinds: PerKind<bool>,
    ) {
        self.cells.clear();
        self.cells.extend(cells.filter(|&cell| context.view.is_watched(cell as usize)));
        self.list_blocks(context, dots, kinds);
        let part_len = context.dispatcher.part_len(self.found.len(), GRAIN);
        context.dispatcher.for_each_part(self.found.chunks_mut(part_len), |part| {
            for index in 0..part.len() {
                if let Some(coming) = part.get(index + PREFETCH_AHEAD) {
                    prefetch(&dots.blocks[coming.block as usize]);
                }
                part[index].rows = rows_in_range(context, dots, &part[index]);
            }
        });
    }

    fn list_blocks(&mut self, context: &Context, dots: &Dots, kinds: PerKind<bool>) {
        self.found.clear();
        // The lists of several cells are followed together, so that their cache misses overlap.
        for cells in self.cells.chunks(BATCH) {
            for &cell in cells {
                prefetch(&context.city.cells[cell as usize].origin);
                dots.prefetch_lists(cell as usize);
            }
            let mut next = self.found.len();
            for &cell in cells {
                let home = &context.city.cells[cell as usize];
                let mut is_reached = PerKind::both(false);
                for (_, watcher) in context.view.ranging_in(cell as usize) {
                    is_reached.people |= reaches(watcher, Kind::Person, home);
                    is_reached.vehicles |= reaches(watcher, Kind::Vehicle, home);
                }
                for kind in
                    Kind::ON_LANES.into_iter().filter(|&kind| kinds[kind] && is_reached[kind])
                {
                    if let Some(block) = dots.first_block(cell as usize, kind) {
                        prefetch(&dots.headers[block]);
                        self.found.push(Found { block: block as u32, cell, kind, rows: 0 });
                    }
                }
            }
            while let Some(&found) = self.found.get(next) {
                if let Some(block) = dots.next_block(found.block as usize) {
                    prefetch(&dots.headers[block]);
                    self.found.push(Found { block: block as u32, ..found });
                }
                next += 1;
            }
        }
    }
}

fn rows_in_range(context: &Context, dots: &Dots, found: &Found) -> u32 {
    let (block, cell, kind) = (found.block as usize, found.cell as usize, found.kind);
    let home = &context.city.cells[cell];
    let (Context { simd, clock, .. }, columns) = (context, &dots.blocks[block]);
    let mut near = 0;
    for (_, watcher) in context.view.ranging_in(cell).filter(|(_, it)| reaches(it, kind, home)) {
        let Reach { keyhole, guard_m, .. } = &watcher.reach[kind];
        near |=
            columns.near_keyhole(*simd, kind, clock, &keyhole.relative_to(home.origin.as_vec3()));
        if guards_beyond_keyhole(watcher, kind) {
            near |= columns.within(*simd, kind, clock, (home.local(watcher.eye()), *guard_m));
        }
    }
    let in_use = (1_u64 << dots.headers[block].len) - 1;
    set_bits(u64::from(near) & in_use).fold(0, |rows, row| {
        let spot = spot_of(context, cell, kind, &dots.get(Address::new(block, row)));
        let mut watchers = context.view.ranging_in(cell);
        let is_in_range = watchers.any(|(_, it)| it.band(kind, spot.point) != Band::Outside);
        if is_in_range {
            prefetch(context.city.track(spot.fragment));
        }
        rows | u32::from(is_in_range) << row
    })
}
