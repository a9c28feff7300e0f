//! The batch pass that turns stubs' trajectories into instances.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use glam::{DVec3, Vec3Swizzles};
use throng_layouts::{Floats, Integer, Ints, Isa, Pass, ROWS, prefetch};

use super::axes;
use crate::base::clock::Clock;
use crate::base::fade::Ramp;
use crate::city::gait;
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::state::stubs::course::{Block, numbers};
use crate::state::stubs::tiles::Tiles;
use crate::{Axes, InstancesMut, Kind};

/// The prefetch distance, in blocks.
const PREFETCH_BLOCKS: usize = 3;
/// The prefetch distance of the output, in rows. The hardware prefetcher tracks only a few streams,
/// and there are fourteen columns.
const PREFETCH_ROWS: usize = 96;
/// The minimum number of blocks per job.
const GRAIN_BLOCKS: usize = 256;

/// Writes every stub of a kind to columns that are long enough.
pub(crate) fn write_stubs(
    context: &Context,
    stubs: &Stubs,
    kind: Kind,
    (origin, axes): (DVec3, &Axes),
    mut output: InstancesMut,
) {
    let (tiles, mut output) = (&stubs.tiles[kind], output.take_front(stubs.table(kind).len()));
    let (count, Context { clock, ramp, .. }) = (tiles.headers.len(), context);
    let len = context.dispatcher.part_len(count, GRAIN_BLOCKS);
    let mut rows_left = stubs.table(kind).len();
    let parts = (0..count).step_by(len).map(|start| {
        let blocks = start..count.min(start + len);
        let rows = match blocks.end == count {
            true => rows_left,
            false => {
                tiles.headers[blocks.clone()].iter().map(|header| usize::from(header.len)).sum()
            }
        };
        rows_left -= rows;
        (blocks, output.take_front(rows))
    });
    context.dispatcher.for_each_part(parts, |(blocks, output)| {
        axes::write_in(axes, output, |output| {
            context.simd.run(Pose {
                tiles,
                classes: &context.classes,
                archetypes: &stubs.archetypes,
                kind,
                blocks,
                origin,
                clock: *clock,
                ramp: *ramp,
                output,
            });
        });
    });
}

/// Writes the stubs of some blocks, one after another, to columns that are just long enough.
struct Pose<'a> {
    tiles: &'a Tiles,
    classes: &'a crate::Classes,
    /// By handle index.
    archetypes: &'a [u16],
    kind: Kind,
    blocks: Range<usize>,
    origin: DVec3,
    clock: Clock,
    ramp: Ramp,
    output: InstancesMut<'a>,
}

/// Writes a vector from `at` on, up to the end of the column. The next block overwrites the spare
/// rows of a partly empty block.
#[inline(always)]
fn put<S: Isa, T: Integer>(values: Ints<S>, column: &mut [T], at: usize) {
    if at + S::WIDTH <= column.len() {
        prefetch(column.as_ptr().wrapping_add(at + PREFETCH_ROWS));
        values.store(column, at);
    } else if at < column.len() {
        let mut all = [T::zeroed(); ROWS];
        values.store(&mut all, 0);
        put_tail(&all, &mut column[at..]);
    }
}

#[cold]
fn put_tail<T: Copy>(values: &[T], tail: &mut [T]) {
    tail.copy_from_slice(&values[..tail.len()]);
}

#[inline(always)]
fn put_floats<S: Isa>(values: Floats<S>, column: &mut [f32], at: usize) {
    put::<S, i32>(values.to_bits(), cast_slice_mut(column), at);
}

impl Pass for Pose<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        // Each arm is compiled with its kind as a constant.
        match self.kind {
            Kind::Person => self.write::<S>(Kind::Person),
            Kind::Vehicle => self.write::<S>(Kind::Vehicle),
        }
    }
}

impl Pose<'_> {
    #[inline(always)]
    fn write<S: Isa>(self, kind: Kind) {
        let Self { tiles, classes, archetypes, blocks, origin, clock, ramp, output, .. } = self;
        let mut first = 0;
        for index in blocks {
            prefetch(tiles.courses.as_ptr().wrapping_add(index + PREFETCH_BLOCKS));
            if kind == Kind::Vehicle
                && let Some(coming) = tiles.statuses.get(index + PREFETCH_BLOCKS)
            {
                prefetch(&coming.acceleration_mps2);
                prefetch(&coming.duration_seconds);
            }
            let (header, block) = (&tiles.headers[index], Block { kind, ..tiles.block(index) });
            let (shift, courses) =
                ((header.id.origin().extend(0.0) - origin).as_vec3(), block.courses);
            for at in (0..usize::from(header.len).min(ROWS)).step_by(S::WIDTH) {
                let (present, past) =
                    (block.poses::<S>(at, clock.now()), block.poses::<S>(at, clock.before()));
                let (point, past_point, row) =
                    (present.point + shift.xy(), past.point + shift.xy(), first + at);
                put_floats(point.x, output.x, row);
                put_floats(point.y, output.y, row);
                put_floats(present.z + shift.z, output.z, row);
                put_floats(past_point.x, output.previous_x, row);
                put_floats(past_point.y, output.previous_y, row);
                put_floats(past.z + shift.z, output.previous_z, row);
                put(present.heading, output.heading, row);
                put(past.heading, output.previous_heading, row);
                put((present.speed_mps * 100.0).round(), output.speed, row);
                let (look, fade) = (
                    Ints::<S>::load(&courses.look, at),
                    Ints::<S>::load(numbers(&courses.fade), at),
                );
                let alpha = ramp.alphas(fade & 0xffff, fade >> 16, clock.beat());
                put(alpha & Ints::load(&courses.shown, at), output.alpha, row);
                put(gait::phases(look, clock.beat()), output.phase, row);
                put(look, output.look, row);
                put(
                    if kind == Kind::Vehicle { classes.numbers(look) } else { 0.into() },
                    output.class,
                    row,
                );
                put(Ints::<S>::load(&courses.activity, at), output.activity, row);
                put(Ints::<S>::load(&courses.member, at), output.slot, row);
            }
            let rows = output.archetype.get_mut(first..first + usize::from(header.len));
            for (archetype, &member) in rows.into_iter().flatten().zip(&courses.member) {
                *archetype = archetypes[member as usize];
            }
            first += usize::from(header.len);
        }
    }
}
