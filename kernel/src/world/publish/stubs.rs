//! The batch pass that turns stubs' trajectories into instances.

use std::ops::Range;

use glam::{DVec3, Vec3};
use throng_layouts::{Floats, Ints, Isa, Pass, ROWS, Scalar, prefetch};

use super::axes;
use crate::base::clock::Clock;
use crate::base::fade::{Fade, Ramp};
use crate::city::gait;
use crate::state::Context;
use crate::state::dots::interpolate::rows_of;
use crate::state::stubs::Stubs;
use crate::state::stubs::course::{Block, Courses, numbers};
use crate::state::stubs::tiles::Tiles;
use crate::{Axes, InstancesMut, Kind};

/// The prefetch distance, in blocks.
const PREFETCH_BLOCKS: usize = 3;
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
        (blocks, rows, output.take_front(rows))
    });
    context.dispatcher.for_each_part(parts, |(blocks, room, output)| {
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
                room,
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
    /// The number of rows in `output`.
    room: usize,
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
    fn write<S: Isa>(mut self, kind: Kind) {
        let (tiles, mut first) = (self.tiles, 0);
        for index in self.blocks.clone() {
            prefetch(tiles.courses.as_ptr().wrapping_add(index + PREFETCH_BLOCKS));
            if kind == Kind::Vehicle
                && let Some(coming) = tiles.statuses.get(index + PREFETCH_BLOCKS)
            {
                prefetch(&coming.acceleration_mps2);
                prefetch(&coming.duration_seconds);
            }
            let (header, block) = (&tiles.headers[index], Block { kind, ..tiles.block(index) });
            let (shift, len) =
                ((header.id.origin().extend(0.0) - self.origin).as_vec3(), usize::from(header.len));
            // Blocks are written whole, and the next block overwrites their spare rows.
            if first + ROWS > self.room {
                self.write_each(block, shift, len, first);
            } else if len > 0 {
                self.write_rows::<S, ROWS>(block, shift, 0, first);
            }
            let rows = self.output.archetype.get_mut(first..first + len);
            for (archetype, &member) in rows.into_iter().flatten().zip(&block.courses.member) {
                *archetype = self.archetypes[member as usize];
            }
            first += len;
        }
    }

    #[inline(never)]
    fn write_each(&mut self, block: Block, shift: Vec3, len: usize, first: usize) {
        (0..len).for_each(|from| self.write_rows::<Scalar, 1>(block, shift, from, first + from));
    }

    /// Writes `N` of a block's rows, starting at `from`, to the output's rows from `row` on. It goes
    /// column by column, so that each column's length is checked once.
    #[inline(always)]
    fn write_rows<S: Isa, const N: usize>(
        &mut self,
        block: Block,
        shift: Vec3,
        from: usize,
        row: usize,
    ) {
        let Self { classes, clock, ramp, ref mut output, .. } = *self;
        let (courses, [now, before]) = (block.courses, [clock.now(), clock.before()]);
        macro_rules! fill {
            ($name:ident, |$at:ident| $vector:expr) => {
                if let Some(rows) = rows_of::<_, N>(output.$name, row) {
                    for to in (0..N).step_by(S::WIDTH) {
                        let $at = from + to;
                        $vector.store(rows, to);
                    }
                }
            };
        }
        macro_rules! copy {
            ($name:ident, $source:ident) => {
                if let Some(rows) = rows_of::<_, N>(output.$name, row) {
                    *rows = courses.$source.as_chunks().0[from / N];
                }
            };
        }
        let [mut present, mut past] = [[0.0; ROWS]; 2];
        for at in (from..from + N).step_by(S::WIDTH) {
            block.poses::<S>(at, now).progress.store(&mut present, at);
            block.poses::<S>(at, before).progress.store(&mut past, at);
        }
        let Courses { x, y, z, dx, dy, dz, .. } = courses;
        fill!(x, |at| coordinates::<S>([x, dx, &present], at) + shift.x);
        fill!(previous_x, |at| coordinates::<S>([x, dx, &past], at) + shift.x);
        fill!(y, |at| coordinates::<S>([y, dy, &present], at) + shift.y);
        fill!(previous_y, |at| coordinates::<S>([y, dy, &past], at) + shift.y);
        fill!(z, |at| coordinates::<S>([z, dz, &present], at) + shift.z);
        fill!(previous_z, |at| coordinates::<S>([z, dz, &past], at) + shift.z);
        fill!(heading, |at| block.poses::<S>(at, now).heading);
        fill!(previous_heading, |at| block.poses::<S>(at, before).heading);
        fill!(speed, |at| (block.poses::<S>(at, now).speed_mps * 100.0).round());
        fill!(phase, |at| gait::phases(Ints::<S>::load(&courses.look, at), clock.beat()));
        fill!(class, |at| match block.kind {
            Kind::Vehicle => classes.numbers(Ints::<S>::load(&courses.look, at)),
            Kind::Person => Ints::<S>::from(0),
        });
        copy!(look, look);
        copy!(activity, activity);
        copy!(slot, member);
        // Most blocks have no fading stub.
        let fades = numbers(&courses.fade);
        if fades[from..from + N].iter().fold(0, |all, fade| all | fade) >> 16
            == u32::from(Fade::NONE)
        {
            copy!(alpha, shown);
        } else {
            fill!(alpha, |at| {
                let fade = Ints::<S>::load(fades, at);
                ramp.alphas(fade & 0xffff, fade >> 16, clock.beat())
                    & Ints::load(&courses.shown, at)
            });
        }
    }
}

/// One axis of some positions: where they start, their directions, and their progress.
#[inline(always)]
fn coordinates<S: Isa>([start, direction, progress]: [&[f32; ROWS]; 3], at: usize) -> Floats<S> {
    Floats::load(start, at) + Floats::load(direction, at) * Floats::load(progress, at)
}
