//! The batch pass that turns stubs' courses into instances.

use std::ops::Range;

use glam::{DVec3, IVec2, Vec3};
use throng_layouts::{LANES, Lanes, Pass, Table, lanes};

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
        let (members, headings) = (table.members().as_chunks().0, table.batches(HEADING));
        let (offsets, rates, since, until) = (
            table.batches(OFFSET),
            table.batches(RATE),
            table.batches(SINCE),
            table.batches(UNTIL),
        );
        let (fragments, fades, shown, looks) = (
            table.batches(FRAGMENT),
            table.batches(FADE),
            table.batches(SHOWN),
            table.batches(LOOK),
        );
        let (turns, speeds, activities) =
            (table.batches(TURN), table.batches(SPEED), table.batches(ACTIVITY));
        let (bases, steps) =
            (BASE.map(|key| table.batches(key)), STEP.map(|key| table.batches(key)));
        let mut axes = [
            (&mut *output.x, &mut *output.previous_x),
            (&mut *output.y, &mut *output.previous_y),
            (&mut *output.z, &mut *output.previous_z),
        ];
        for batch in rows.start / LANES..rows.end / LANES {
            let place = batch * LANES - rows.start;
            let (offset, rate, since, until) =
                (&offsets[batch], &rates[batch], &since[batch], &until[batch]);
            let present =
                lanes(|lane| offset_of(offset[lane], rate[lane], [since[lane], until[lane]], now));
            let past = lanes(|lane| {
                offset_of(offset[lane], rate[lane], [since[lane], until[lane]], before)
            });
            let fragment = &fragments[batch];
            let shifts: [Lanes<f32>; 3] = [
                lanes(|lane| origin.shift(fragment[lane].cell(), 0)),
                lanes(|lane| origin.shift(fragment[lane].cell(), 1)),
                [origin.to_cell.z; LANES],
            ];
            for (axis, (column, previous_column)) in axes.iter_mut().enumerate() {
                let (shift, base, step) = (&shifts[axis], &bases[axis][batch], &steps[axis][batch]);
                put_lanes(
                    column,
                    place,
                    lanes(|lane| shift[lane] + (base[lane] + step[lane] * present[lane])),
                );
                put_lanes(
                    previous_column,
                    place,
                    lanes(|lane| shift[lane] + (base[lane] + step[lane] * past[lane])),
                );
            }
            let (fade, shown, look) = (&fades[batch], &shown[batch], &looks[batch]);
            put_lanes(
                output.alpha,
                place,
                lanes(|lane| ramp.alpha(fade[lane], beat) & shown[lane]),
            );
            put_lanes(output.phase, place, lanes(|lane| gait::phase(look[lane], beat)));
            put_lanes(output.slot, place, members[batch]);
            let (heading, turn) = (&headings[batch], &turns[batch]);
            put_lanes(
                output.heading,
                place,
                lanes(|lane| {
                    heading_of(heading[lane], turn[lane], [since[lane], until[lane]], now)
                }),
            );
            put_lanes(
                output.previous_heading,
                place,
                lanes(|lane| {
                    heading_of(heading[lane], turn[lane], [since[lane], until[lane]], before)
                }),
            );
            put_lanes(output.speed, place, speeds[batch]);
            put_lanes(output.activity, place, activities[batch]);
            put_lanes(output.look, place, *look);
        }
        let tail = rows.end / LANES * LANES..rows.end;
        output.take_front(tail.start - rows.start);
        Self { table, rows: tail, origin, clock, ramp, output }.scalar();
    }
}
