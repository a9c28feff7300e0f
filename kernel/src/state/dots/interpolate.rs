//! The batch pass that turns dots' records into instances, with no gather and no branch on a dot.

use glam::{I16Vec3, Vec3};
use throng_layouts::{BATCH, Floats, Ints, Isa, Pass, ROWS, prefetch};

use super::record::{Block, SLOT_BITS, SLOT_MASK, VELOCITY_UNIT_MPS};
use super::scan::Instant;
use crate::base::api::instances::whole;
use crate::base::clock::Clock;
use crate::base::fade::Ramp;
use crate::city::gait;
use crate::city::ids::{INDEX_BITS, INDEX_MASK};
use crate::{Activity, InstancesMut, Kind};

/// A cell's blocks are scattered in memory, so each is prefetched this many blocks ahead.
const PREFETCH_BLOCKS: usize = 4;
/// How far ahead each output column is prefetched. The hardware prefetcher tracks only a few
/// streams.
const PREFETCH_ROWS: usize = 128;
/// Even a prefetch stalls on a TLB miss. This many blocks are touched together, so that their page
/// walks overlap.
const TOUCH_BLOCKS: usize = 32;

/// A block to interpolate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    pub block: u32,
    pub len: u32,
    /// Its cell's origin, relative to the output's.
    pub origin: Vec3,
}

/// Writes the dots of `runs`, one after another, from the start of `output`.
pub(crate) struct Interpolate<'a> {
    pub blocks: &'a [Block],
    pub runs: &'a [Run],
    pub kind: Kind,
    pub clock: Clock,
    pub ramp: Ramp,
    pub output: InstancesMut<'a>,
    /// The number of rows in `output`. Rows after the last dot may be overwritten.
    pub room: usize,
}

/// Writes one value, unless the column was not requested.
#[inline]
pub(crate) fn put<T>(column: &mut [T], row: usize, value: T) {
    if let Some(place) = column.get_mut(row) {
        *place = value;
    }
}

impl Pass for Interpolate<'_> {
    fn scalar(mut self) {
        let mut row = 0;
        for run in self.runs {
            self.write_each(run, row);
            row += run.len as usize;
        }
    }

    #[inline(always)]
    fn batch<S: Isa>(mut self) {
        let (runs, mut row) = (self.runs, 0);
        let (kind, clock) = (self.kind, &self.clock);
        let (instant, step_m) = (Instant::new(clock, kind), VELOCITY_UNIT_MPS[kind] * clock.dt());
        runs.iter().take(PREFETCH_BLOCKS).for_each(|run| self.prefetch(run));
        for (place, run) in runs.iter().enumerate() {
            if place % TOUCH_BLOCKS == 0 {
                for run in runs.iter().skip(place + PREFETCH_BLOCKS).take(TOUCH_BLOCKS) {
                    prefetch(&self.blocks[run.block as usize].end);
                }
            }
            if let Some(ahead) = runs.get(place + PREFETCH_BLOCKS) {
                self.prefetch(ahead);
            }
            // Halves are written whole, and the next block overwrites their spare rows.
            if row + BATCH > self.room {
                self.write_each(run, row);
            } else if run.len as usize > ROWS {
                self.write_rows::<S, BATCH>(run, (&instant, step_m), row);
            } else {
                self.write_rows::<S, ROWS>(run, (&instant, step_m), row);
            }
            row += run.len as usize;
        }
    }
}

/// `N` rows of a column, or `None` if the column was not requested.
#[inline(always)]
pub(crate) fn rows_of<T, const N: usize>(column: &mut [T], row: usize) -> Option<&mut [T; N]> {
    // No column is this long. The mask lets the compiler drop an overflow check.
    let row = row & (usize::MAX >> 1);
    let rows: &mut [T; N] = column.get_mut(row..row + N)?.try_into().ok()?;
    prefetch(rows.as_ptr().wrapping_add(PREFETCH_ROWS).cast::<[T; N]>());
    Some(rows)
}

#[inline(always)]
fn put_rows<T: Copy, const N: usize>(column: &mut [T], row: usize, values: &[T; N]) {
    if let Some(rows) = rows_of(column, row) {
        *rows = *values;
    }
}

impl Interpolate<'_> {
    #[inline(always)]
    fn prefetch(&self, run: &Run) {
        let block = &self.blocks[run.block as usize];
        block.prefetch_row(0);
        prefetch(&block.halves[usize::from(run.len as usize > ROWS)]);
    }

    /// Writes a block's dots one at a time.
    #[inline(never)]
    fn write_each(&mut self, run: &Run, first_row: usize) {
        let Self { blocks, kind, clock, ramp, ref mut output, .. } = *self;
        for (row, at) in (first_row..).zip(0..run.len as usize) {
            let dot = blocks[run.block as usize].get(at);
            let (velocity, unit) = (I16Vec3::from(dot.velocity).as_vec3(), VELOCITY_UNIT_MPS[kind]);
            let position = run.origin + dot.position(kind, &clock);
            let previous = position - velocity * (unit * clock.dt());
            put(output.slot, row, dot.slot);
            put(output.x, row, position.x);
            put(output.y, row, position.y);
            put(output.z, row, position.z);
            put(output.previous_x, row, previous.x);
            put(output.previous_y, row, previous.y);
            put(output.previous_z, row, previous.z);
            put(output.heading, row, u16::from(dot.heading) << 8);
            put(output.previous_heading, row, u16::from(dot.heading) << 8);
            put(output.look, row, dot.look);
            put(output.speed, row, whole(velocity.truncate().length() * (unit * 100.0)) as u16);
            put(output.activity, row, Activity::travelling(kind) as u8);
            put(output.alpha, row, ramp.alpha(dot.fade, clock.beat()));
            put(output.phase, row, gait::phase(dot.look, clock.beat()));
        }
    }

    /// Writes a block's first `N` rows, column by column: successive stores to one cache line cost
    /// less than stores that alternate between many.
    #[inline(always)]
    fn write_rows<S: Isa, const N: usize>(
        &mut self,
        run: &Run,
        (instant, step_m): (&Instant, f32),
        row: usize,
    ) {
        let Self { blocks, kind, clock, ramp, ref mut output, .. } = *self;
        let block = &blocks[run.block as usize];
        let (mut left_m, mut speed_cmps) = ([0.0; N], [0.0; N]);
        for at in (0..N).step_by(S::WIDTH) {
            block.metres_left::<S>(at, instant).store(&mut left_m, at);
            let (x, y) = (block.velocities::<S>(at, 0), block.velocities::<S>(at, 1));
            ((x * x + y * y).sqrt() * (VELOCITY_UNIT_MPS[kind] * 100.0)).store(&mut speed_cmps, at);
        }
        let motion = Motion { block, origin: run.origin, left_m: &left_m, step_m };
        motion.write_axis::<S>(0, [output.x, output.previous_x], row);
        motion.write_axis::<S>(1, [output.y, output.previous_y], row);
        motion.write_axis::<S>(2, [output.z, output.previous_z], row);
        if let Some(speed) = rows_of::<_, N>(output.speed, row) {
            for at in (0..N).step_by(S::WIDTH) {
                Floats::<S>::load(&speed_cmps, at).round().store(speed, at);
            }
        }
        if let Some(slot) = rows_of::<_, N>(output.slot, row) {
            for at in (0..N).step_by(S::WIDTH) {
                let both = Ints::<S>::load(&block.halves[at / ROWS].slot_heading, at % ROWS);
                (both & SLOT_MASK as i32).store(slot, at);
            }
        }
        write_headings::<S, N>(block, output.heading, row);
        write_headings::<S, N>(block, output.previous_heading, row);
        if let Some(look) = rows_of::<_, N>(output.look, row) {
            for (look, half) in look.as_chunks_mut().0.iter_mut().zip(&block.halves) {
                *look = half.look;
            }
        }
        if let Some(phase) = rows_of::<_, N>(output.phase, row) {
            for at in (0..N).step_by(S::WIDTH) {
                let look = Ints::<S>::load(&block.halves[at / ROWS].look, at % ROWS);
                gait::phases(look, clock.beat()).store(phase, at);
            }
        }
        if let Some(alpha) = rows_of::<_, N>(output.alpha, row) {
            write_alphas::<S, N>(block, ramp, clock.beat(), alpha);
        }
        put_rows(output.activity, row, &[Activity::travelling(kind) as u8; N]);
    }
}

/// The inputs that are common to all three axes of `N` dots' positions.
struct Motion<'a, const N: usize> {
    block: &'a Block,
    origin: Vec3,
    /// The distance per unit of velocity: left on each dot's leg, and covered in one step.
    left_m: &'a [f32; N],
    step_m: f32,
}

impl<const N: usize> Motion<'_, N> {
    #[inline(always)]
    fn write_axis<S: Isa>(&self, axis: usize, [present, previous]: [&mut [f32]; 2], row: usize) {
        let (mut now, mut before) = ([0.0; N], [0.0; N]);
        for at in (0..N).step_by(S::WIDTH) {
            let velocity = self.block.velocities::<S>(at, axis);
            let local =
                self.block.goals_m::<S>(at, axis) - velocity * Floats::load(self.left_m, at);
            let position = local + self.origin[axis];
            position.store(&mut now, at);
            (position - velocity * self.step_m).store(&mut before, at);
        }
        put_rows(present, row, &now);
        put_rows(previous, row, &before);
    }
}

#[inline(always)]
fn write_headings<S: Isa, const N: usize>(block: &Block, column: &mut [u16], row: usize) {
    if let Some(heading) = rows_of::<_, N>(column, row) {
        for at in (0..N).step_by(S::WIDTH) {
            let both = Ints::<S>::load(&block.halves[at / ROWS].slot_heading, at % ROWS);
            ((both >> (SLOT_BITS as i32 - 8)) & 0xff00).store(heading, at);
        }
    }
}

#[inline(always)]
fn write_alphas<S: Isa, const N: usize>(block: &Block, ramp: Ramp, now: u16, alpha: &mut [u8; N]) {
    // Most blocks have no fading dot. Each word tests four `place` values.
    const WAYS: u64 = (!INDEX_MASK as u16) as u64 * 0x0001_0001_0001_0001;
    let mut places = 0;
    for half in &block.halves[..N / ROWS] {
        let [a, b, c, d]: [u64; 4] = bytemuck::cast(half.place);
        places |= a | b | c | d;
    }
    if places & WAYS == 0 {
        *alpha = [u8::MAX; N];
        return;
    }
    for at in (0..N).step_by(S::WIDTH) {
        let way = Ints::<S>::load(&block.halves[at / ROWS].place, at % ROWS) >> INDEX_BITS as i32;
        ramp.alphas(Ints::load(&block.fade_end, at), way, now).store(alpha, at);
    }
}
