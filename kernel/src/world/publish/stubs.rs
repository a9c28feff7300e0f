//! The batch pass that turns stubs' courses into instances.

use std::ops::Range;

use glam::{DVec3, IVec2, Vec3};
use throng_layouts::{Isa, LANES, Pass, Table, lanes};

use super::{GRAIN_BATCHES, axes};
use crate::base::clock::Clock;
use crate::base::fade::Ramp;
use crate::city::{CELL_M, CellId, gait};
use crate::movement::motion::Trace;
use crate::state::Context;
use crate::state::dots::interpolate::{fetch_onward, put, put_lanes};
use crate::state::stubs::columns::{
    ACTIVITY, BASE, FADE, FRAGMENT, HEADING, LOOK, OFFSET, RATE, SHOWN, SINCE, SPEED, STEP, TURN,
    UNTIL,
};
use crate::state::stubs::course::{elapsed_of, turned_for};
use crate::state::stubs::{Stubs, course};
use crate::{Axes, InstancesMut, Kind};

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
    fn batch<S: Isa>(self) {
        let Self { table, rows, origin, clock, ramp, mut output } = self;
        let (times, beat) = ([clock.now(), clock.before()], clock.beat());
        let batches = rows.start / LANES..rows.end / LANES;
        let mut offsets = [[[0.0; LANES]; 2]; SWEEP_BATCHES];
        for first in batches.clone().step_by(SWEEP_BATCHES) {
            let sweep = first..(first + SWEEP_BATCHES).min(batches.end);
            let output = output.take_front(sweep.len() * LANES);
            macro_rules! sweep {
                ($batch:ident, $($name:ident = $key:expr),* => $body:block) => {{
                    $(let $name = &table.batches($key)[sweep.clone()];)*
                    for $batch in 0..sweep.len() {
                        $(let $name = &$name[$batch]; fetch_onward($name);)*
                        $body
                    }
                }};
            }
            sweep!(batch, offset = OFFSET, rate = RATE, since = SINCE, until = UNTIL, heading = HEADING, turn = TURN => {
                macro_rules! at {
                    ($when:literal, $column:ident) => {
                        let elapsed = lanes(|lane| elapsed_of([since[lane], until[lane]], times[$when]));
                        offsets[batch][$when] = lanes(|lane| offset[lane] + rate[lane] * elapsed[lane]);
                        let turned = lanes(|lane| turned_for(heading[lane], turn[lane], elapsed[lane]));
                        put_lanes(output.$column, batch * LANES, turned);
                    };
                }
                at!(0, heading);
                at!(1, previous_heading);
            });
            macro_rules! axis {
                ($axis:literal, $column:ident, $previous:ident) => {
                    sweep!(batch, fragment = FRAGMENT, base = BASE[$axis], step = STEP[$axis] => {
                        let shift = lanes(|lane| origin.shift(fragment[lane].cell(), $axis));
                        let [present, past] = &offsets[batch];
                        let at = |lane: usize, offset: f32| shift[lane] + (base[lane] + step[lane] * offset);
                        put_lanes(output.$column, batch * LANES, lanes(|lane| at(lane, present[lane])));
                        put_lanes(output.$previous, batch * LANES, lanes(|lane| at(lane, past[lane])));
                    })
                };
            }
            axis!(0, x, previous_x);
            axis!(1, y, previous_y);
            axis!(2, z, previous_z);
            sweep!(batch, fade = FADE, shown = SHOWN, look = LOOK, speed = SPEED, activity = ACTIVITY => {
                let place = batch * LANES;
                let alpha = lanes(|lane| ramp.alpha(fade[lane], beat) & shown[lane]);
                put_lanes(output.alpha, place, alpha);
                put_lanes(output.phase, place, lanes(|lane| gait::phase(look[lane], beat)));
                put_lanes(output.look, place, *look);
                put_lanes(output.speed, place, *speed);
                put_lanes(output.activity, place, *activity);
            });
            let members = table.members()[sweep.start * LANES..sweep.end * LANES].as_chunks().0;
            for (batch, members) in members.iter().enumerate() {
                fetch_onward(members);
                put_lanes(output.slot, batch * LANES, *members);
            }
        }
        let tail = rows.end / LANES * LANES..rows.end;
        Self { table, rows: tail, origin, clock, ramp, output }.scalar();
    }
}

/// Writes every stub of a kind to columns that hold them.
pub(crate) fn write_stubs(
    context: &Context,
    (stubs, traces): (&Stubs, &[Trace]),
    kind: Kind,
    (origin, axes): (DVec3, &Axes),
    mut output: InstancesMut,
) {
    axes::write_in(axes, output.take_front(stubs.table(kind).len()), |output| {
        pose_stubs(context, (stubs, traces), kind, origin, output);
    });
}

fn pose_stubs(
    context: &Context,
    (stubs, traces): (&Stubs, &[Trace]),
    kind: Kind,
    origin: DVec3,
    mut output: InstancesMut,
) {
    let table = stubs.table(kind);
    let len = context.dispatcher.part_len(table.len(), GRAIN_BATCHES * LANES);
    let mut rest = output.reborrow();
    let parts = (0..table.len()).step_by(len).map(|start| start..(start + len).min(table.len()));
    context.dispatcher.for_each_part(
        parts.map(|rows| (rest.take_front(rows.len()), rows)),
        |(output, rows)| {
            context.simd.run(Pose {
                table,
                rows,
                origin: Origin::new(origin),
                clock: context.clock,
                ramp: context.ramp,
                output,
            });
        },
    );
    for trace in traces {
        if let Some(row) = stubs.find(trace.stub).map(|location| location.row()) {
            let previous = (trace.position - origin).as_vec3();
            put(output.previous_x, row, previous.x);
            put(output.previous_y, row, previous.y);
            put(output.previous_z, row, previous.z);
            put(output.previous_heading, row, trace.heading);
        }
    }
}
