//! Lists the cells whose dots are output as instances, and writes those dots, both in parallel
//! jobs.

use glam::DVec3;
use throng_layouts::{Isa, Pass, allocated_bytes, prefetch, reserve_total, set_bits};

use super::axes;
use crate::Classes;
use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::dots::interpolate::{Interpolate, Run};
use crate::state::ledger::Streets;
use crate::state::view::View;
use crate::state::view::extents::{TILE_CELLS, cells_of};
use crate::{Axes, DotOutput, InstancesMut, Kind, PerKind};
use throng_layouts::{BATCH, Ints, ROWS};

/// The minimum work per job: tiles to cull, and dots to write.
const GRAIN_TILES: usize = 128;
const GRAIN_DOTS: usize = 4096;
/// The blocks that a job lists before it writes them.
const RUNS_AT_ONCE: usize = 256;

/// A group of cells whose dots are output.
#[derive(Clone, Copy, Debug, Default)]
struct Batch {
    /// Their indices. The first `len` are in use.
    cells: [u32; TILE_CELLS],
    len: u32,
    dots: PerKind<u32>,
}

impl Batch {
    #[inline(always)]
    fn of(cells: impl Iterator<Item = usize>, dots: &Dots) -> Self {
        let mut batch = Self::default();
        for cell in cells {
            batch.cells[batch.len as usize] = cell as u32;
            batch.len += 1;
            batch.dots.people += dots.count_in(cell, Kind::Person);
            batch.dots.vehicles += dots.count_in(cell, Kind::Vehicle);
        }
        batch
    }

    #[inline]
    fn cells(&self) -> impl Iterator<Item = usize> {
        self.cells[..self.len as usize].iter().map(|&cell| cell as usize)
    }
}

/// The cells whose dots are output as instances, to the world's buffers or the host's.
#[derive(Debug, Default)]
pub(crate) struct ShownDots {
    batches: Vec<Batch>,
    /// The dots in them.
    pub count: PerKind<usize>,
}

impl ShownDots {
    pub fn reserve(&mut self, streets: &Streets) {
        reserve_total(&mut self.batches, streets.cells.len().div_ceil(TILE_CELLS));
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.batches)
    }

    pub fn clear(&mut self) {
        self.batches.clear();
        self.count = PerKind::default();
    }

    /// Lists the cells in view, or all that have dots if the config asks for all.
    pub fn list(&mut self, context: &Context, streets: &Streets, dots: &Dots) {
        let Context { dispatcher, view, .. } = context;
        if context.config.dot_output == DotOutput::All {
            self.batches.resize(streets.active.len().div_ceil(TILE_CELLS), Batch::default());
            let len = dispatcher.part_len(self.batches.len(), GRAIN_TILES);
            let parts = streets.active.chunks(len * TILE_CELLS).zip(self.batches.chunks_mut(len));
            dispatcher.for_each_part(parts, |(cells, batches)| {
                for (cells, batch) in cells.chunks(TILE_CELLS).zip(batches) {
                    *batch = Batch::of(cells.iter().map(|&cell| cell as usize), dots);
                }
            });
        } else {
            let tiles = &view.coverage.tiles;
            self.batches.resize(tiles.len(), Batch::default());
            dispatcher.map_parts(tiles, &mut self.batches, GRAIN_TILES, |tiles, batches| {
                context.simd.run(Cull { view, dots, tiles, batches });
            });
        }
        self.count =
            PerKind::from_fn(|kind| self.batches.iter().map(|it| it.dots[kind] as usize).sum());
    }

    /// Writes the dots of one kind to columns that are long enough, and returns how many.
    pub fn write(
        &self,
        context: &Context,
        dots: &Dots,
        kind: Kind,
        (origin, axes): (DVec3, &Axes),
        mut output: InstancesMut,
    ) -> usize {
        let len = context.dispatcher.part_len(self.count[kind], GRAIN_DOTS);
        let (mut rest, mut taken) = (&self.batches[..], 0);
        let parts = (0..self.count[kind].div_ceil(len)).map(|part| {
            let (first, mut count) = (taken, 0);
            while count < rest.len() && taken < (part + 1) * len {
                (taken, count) = (taken + rest[count].dots[kind] as usize, count + 1);
            }
            let batches;
            (batches, rest) = rest.split_at(count);
            (batches, taken - first, output.take_front(taken - first))
        });
        context.dispatcher.for_each_part(parts, |(batches, room, output)| {
            axes::write_in(axes, output, |output| {
                Writer { context, dots, kind, origin, output, room }.write(batches);
            });
        });
        self.count[kind]
    }
}

/// Fills in a batch for each tile, with its cells that are in view.
struct Cull<'a> {
    view: &'a View,
    dots: &'a Dots,
    tiles: &'a [u32],
    batches: &'a mut [Batch],
}

impl Pass for Cull<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        for (&tile, batch) in self.tiles.iter().zip(self.batches) {
            let first = cells_of(tile as usize).start;
            let rows = set_bits(self.view.cells_in_view::<S>(tile as usize).into());
            *batch = Batch::of(rows.map(|row| first + row), self.dots);
        }
    }
}

/// One job's share of the writing.
struct Writer<'a> {
    context: &'a Context,
    dots: &'a Dots,
    kind: Kind,
    origin: DVec3,
    /// The rows that are left to write, and their number.
    output: InstancesMut<'a>,
    room: usize,
}

impl Writer<'_> {
    fn write(mut self, batches: &[Batch]) {
        let (cells, dots) = (&self.context.city.cells, self.dots);
        let (mut runs, mut len) = ([Run::default(); RUNS_AT_ONCE], 0);
        let (mut shown, kind) = (batches.iter().filter(|batch| batch.len != 0), self.kind);
        // Each batch is prefetched in two stages, two batches ahead and then one.
        let mut window = [None, shown.next(), shown.next()];
        while window[1].is_some() {
            window = [window[1], window[2], shown.next()];
            for cell in window[2].into_iter().flat_map(Batch::cells) {
                prefetch(&cells[cell].origin);
                dots.prefetch_first_header(cell, kind);
            }
            for cell in window[1].into_iter().flat_map(Batch::cells) {
                dots.prefetch_second_header(cell, kind);
            }
            for cell in window[0].into_iter().flat_map(Batch::cells) {
                let origin = (cells[cell].origin - self.origin).as_vec3();
                dots.for_each_block(cell, self.kind, |block, count| {
                    (runs[len], len) = (Run { block, len: count, origin }, len + 1);
                    if len == RUNS_AT_ONCE {
                        self.write_runs(&runs);
                        len = 0;
                    }
                });
            }
        }
        self.write_runs(&runs[..len]);
    }

    /// Writes the class and archetype columns, if they were requested.
    fn write_types(&mut self, runs: &[Run]) {
        let (context, dots, kind, count) =
            (self.context, self.dots, self.kind, runs.iter().map(|run| run.len as usize).sum());
        let (class, archetype) =
            (self.output.class.get_mut(..count), self.output.archetype.get_mut(..count));
        match class {
            Some(class) if kind == Kind::Person => class.fill(0),
            Some(_) => context.simd.run(Classify {
                classes: &context.classes,
                dots,
                runs,
                column: self.output.class,
            }),
            None => {}
        }
        let rows = runs.iter().flat_map(|run| {
            (0..run.len as usize).map(|row| (&dots.blocks[run.block as usize], row))
        });
        for (archetype, (block, row)) in archetype.into_iter().flatten().zip(rows) {
            *archetype = dots
                .archetype(block.slot(row))
                .unwrap_or_else(|| block.look(row) % context.config.archetypes[kind]);
        }
    }

    fn write_runs(&mut self, runs: &[Run]) {
        let Context { clock, ramp, simd, .. } = *self.context;
        let (blocks, kind, room) = (&self.dots.blocks[..], self.kind, self.room);
        let output = self.output.reborrow();
        simd.run(Interpolate { blocks, runs, kind, clock, ramp, output, room });
        self.write_types(runs);
        let count = runs.iter().map(|run| run.len as usize).sum();
        self.output.take_front(count);
        self.room -= count;
    }
}

/// Writes the classes of some vehicle dots, one after another.
struct Classify<'a> {
    classes: &'a Classes,
    dots: &'a Dots,
    runs: &'a [Run],
    column: &'a mut [u8],
}

impl Pass for Classify<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let mut first = 0;
        for run in self.runs {
            let (block, len, mut numbers) =
                (&self.dots.blocks[run.block as usize], run.len as usize, [0_u8; BATCH]);
            for at in (0..len.min(BATCH)).step_by(S::WIDTH) {
                self.classes
                    .numbers(Ints::<S>::load(&block.halves[at / ROWS].look, at % ROWS))
                    .store(&mut numbers, at);
            }
            // The next block overwrites the spare rows.
            match self.column[first..].first_chunk_mut() {
                Some(whole) => *whole = numbers,
                None => self.column[first..][..len].copy_from_slice(&numbers[..len]),
            }
            first += len;
        }
    }
}
