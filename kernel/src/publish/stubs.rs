//! The batch pass that turns stubs' courses into instances.

use std::ops::Range;

use glam::{DVec3, IVec2, Vec3};
use throng_layouts::{LANES, Pass, Table, lanes};

use crate::InstancesMut;
use crate::city::{CELL_M, CellId};
use crate::dots::interpolate::{put, put_lanes};
use crate::frame::clock::Clock;
use crate::frame::fade::Ramp;
use crate::frame::gait;
use crate::stubs::columns::{
    ACTIVITY, BASE, FADE, FRAGMENT, HEADING, LOOK, OFFSET, RATE, SHOWN, SINCE, SPEED, STEP, TURN,
    UNTIL,
};
use crate::stubs::course::{self, heading_of, offset_of};

/// The output's origin as a cell and the way to that cell's middle, so that 32-bit arithmetic is
/// exact wherever in the city it lies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    grid: IVec2,
    to_cell: Vec3,
}

impl Origin {
    pub fn new(origin: DVec3) -> Self {
        let cell = CellId::at(origin.x, origin.y);
        Self {
            grid: IVec2::new(cell.column() as i32, cell.row() as i32),
            to_cell: (cell.origin().extend(0.0) - origin).as_vec3(),
        }
    }

    /// The way to a cell's origin, along one axis.
    #[inline(always)]
    fn shift(&self, cell: CellId, axis: usize) -> f32 {
        match axis {
            0 => (cell.column() as i32 - self.grid.x) as f32 * CELL_M as f32 + self.to_cell.x,
            1 => (cell.row() as i32 - self.grid.y) as f32 * CELL_M as f32 + self.to_cell.y,
            _ => self.to_cell.z,
        }
    }
}

/// The batches that go through one group of columns before the next. A processor fetches ahead in only
/// a few streams at once, and there are thirty-five columns.
const SWEEP_BATCHES: usize = 64;

/// Fills a column, unless it is not wanted.
#[inline(always)]
fn copy<T: Copy>(column: &mut [T], values: &[T]) {
    column.copy_from_slice(&values[..column.len()]);
}

/// Writes `rows`, which start on a whole batch, from the start of `output`.
pub(crate) struct Pose<'a> {
    pub table: &'a Table,
    pub rows: Range<usize>,
    pub origin: Origin,
    pub clock: Clock,
    pub ramp: Ramp,
    pub output: InstancesMut<'a>,
}

impl Pass for Pose<'_> {
    fn scalar(self) {
        let Self { table, rows, origin, clock, ramp, output } = self;
        for (place, row) in rows.enumerate() {
            let shift =
                Vec3::from([0, 1, 2].map(|axis| origin.shift(table[FRAGMENT][row].cell(), axis)));
            let at =
                |time| shift + course::local_point(table, row, course::offset(table, row, time));
            let (position, previous) = (at(clock.now()), at(clock.before()));
            put(output.slot, place, table.members()[row]);
            put(output.x, place, position.x);
            put(output.y, place, position.y);
            put(output.z, place, position.z);
            put(output.previous_x, place, previous.x);
            put(output.previous_y, place, previous.y);
            put(output.previous_z, place, previous.z);
            put(output.heading, place, course::heading(table, row, clock.now()));
            put(output.previous_heading, place, course::heading(table, row, clock.before()));
            put(output.speed, place, table[SPEED][row]);
            put(output.activity, place, table[ACTIVITY][row]);
            put(output.look, place, table[LOOK][row]);
            put(
                output.alpha,
                place,
                ramp.alpha(table[FADE][row], clock.beat()) & table[SHOWN][row],
            );
            put(output.phase, place, gait::phase(table[LOOK][row], clock.beat()));
        }
    }

    #[inline(always)]
    fn batch(self) {
        let Self { table, rows, origin, clock, ramp, mut output } = self;
        let (now, before, beat) = (clock.now(), clock.before(), clock.beat());
        let batches = rows.start / LANES..rows.end / LANES;
        let (mut present, mut past) =
            ([[0.0; LANES]; SWEEP_BATCHES], [[0.0; LANES]; SWEEP_BATCHES]);
        for first in batches.clone().step_by(SWEEP_BATCHES) {
            let sweep = first..(first + SWEEP_BATCHES).min(batches.end);
            let output = output.take_front(sweep.len() * LANES);
            macro_rules! read {
                ($($key:expr),*) => { ($(&table.batches($key)[sweep.clone()]),*) };
            }
            let (offset, rate, since, until) = read!(OFFSET, RATE, SINCE, UNTIL);
            for batch in 0..sweep.len() {
                let (offset, rate, since, until) =
                    (&offset[batch], &rate[batch], &since[batch], &until[batch]);
                present[batch] = lanes(|lane| {
                    offset_of(offset[lane], rate[lane], [since[lane], until[lane]], now)
                });
                past[batch] = lanes(|lane| {
                    offset_of(offset[lane], rate[lane], [since[lane], until[lane]], before)
                });
            }
            let (heading, turn) = read!(HEADING, TURN);
            for (column, time) in [(output.heading, now), (output.previous_heading, before)] {
                for (batch, column) in column.as_chunks_mut().0.iter_mut().enumerate() {
                    let (heading, turn, since, until) =
                        (&heading[batch], &turn[batch], &since[batch], &until[batch]);
                    *column = lanes(
                        #[inline(always)]
                        |lane| {
                            heading_of(heading[lane], turn[lane], [since[lane], until[lane]], time)
                        },
                    );
                }
            }
            macro_rules! axis {
                ($axis:literal, $column:ident, $previous:ident) => {
                    let (fragment, base, step) = read!(FRAGMENT, BASE[$axis], STEP[$axis]);
                    for batch in 0..sweep.len() {
                        let (fragment, base, step) = (&fragment[batch], &base[batch], &step[batch]);
                        let shift = lanes(|lane| origin.shift(fragment[lane].cell(), $axis));
                        for (column, offset) in [
                            (&mut *output.$column, &present[batch]),
                            (&mut *output.$previous, &past[batch]),
                        ] {
                            put_lanes(
                                column,
                                batch * LANES,
                                lanes(|lane| {
                                    shift[lane] + (base[lane] + step[lane] * offset[lane])
                                }),
                            );
                        }
                    }
                };
            }
            axis!(0, x, previous_x);
            axis!(1, y, previous_y);
            axis!(2, z, previous_z);
            let (fade, shown, look, speed, activity) = read!(FADE, SHOWN, LOOK, SPEED, ACTIVITY);
            for batch in 0..sweep.len() {
                let (fade, shown, look, place) =
                    (&fade[batch], &shown[batch], &look[batch], batch * LANES);
                put_lanes(
                    output.alpha,
                    place,
                    lanes(|lane| ramp.alpha(fade[lane], beat) & shown[lane]),
                );
                put_lanes(output.phase, place, lanes(|lane| gait::phase(look[lane], beat)));
                put_lanes(output.look, place, *look);
            }
            copy(output.slot, &table.members()[sweep.start * LANES..]);
            copy(output.speed, speed.as_flattened());
            copy(output.activity, activity.as_flattened());
        }
        let tail = rows.end / LANES * LANES..rows.end;

        Self { table, rows: tail, origin, clock, ramp, output }.scalar();
    }
}
