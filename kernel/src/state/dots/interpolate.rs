//! The batch pass that turns dots' records into instances: no gather and no branch.

use glam::Vec3;
use throng_layouts::{Isa, LANES, Lanes, Pass, lanes, prefetch};

use super::record::{Block, SLOT_BITS, VELOCITY_UNIT_MPS, seconds_until};
use crate::base::api::instances::centimetres;
use crate::base::clock::Clock;
use crate::base::fade::Ramp;
use crate::city::cell::{UNITS_PER_M, to_metres};
use crate::city::gait;
use crate::{Activity, InstancesMut, Kind};

/// A cell's blocks lie anywhere, so each is asked for this many before its turn.
const FETCH_AHEAD: usize = 4;
/// The batches between asking for a column's memory and using it. A processor fetches ahead by itself
/// in only a few streams at once.
const BATCHES_AHEAD: usize = 5;

/// A block to interpolate.
#[derive(Clone, Copy, Debug)]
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
}

/// Writes one value, unless the column is not wanted.
#[inline]
pub(crate) fn put<T>(column: &mut [T], row: usize, value: T) {
    if let Some(place) = column.get_mut(row) {
        *place = value;
    }
}

/// Asks for the batch that is some way after this one.
#[inline(always)]
pub(crate) fn fetch_onward<T>(batch: &Lanes<T>) {
    prefetch(std::ptr::from_ref(batch).wrapping_add(BATCHES_AHEAD));
}

/// Writes a whole batch from `row` on, unless the column is not wanted.
#[inline(always)]
pub(crate) fn put_lanes<T: Copy>(column: &mut [T], row: usize, values: Lanes<T>) {
    if let Some(whole) = column.get_mut(row..).and_then(<[T]>::first_chunk_mut) {
        fetch_onward(whole);
        *whole = values;
    }
}

#[inline(always)]
fn level_speed(x_mps: f32, y_mps: f32) -> u16 {
    centimetres((x_mps * x_mps + y_mps * y_mps).sqrt())
}

impl Pass for Interpolate<'_> {
    fn scalar(self) {
        let Self { blocks, runs, kind, clock, ramp, output } = self;
        let dots = runs.iter().flat_map(|run| {
            (0..run.len as usize).map(|lane| (run.origin, blocks[run.block as usize].get(lane)))
        });
        for (row, (origin, dot)) in dots.enumerate() {
            let velocity = dot.velocity_mps(kind);
            let position = origin
                + (to_metres(dot.goal)
                    - velocity * seconds_until(dot.end, clock.beat(), clock.beat_fraction()));
            let previous = position - velocity * clock.dt();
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
            put(output.speed, row, level_speed(velocity.x, velocity.y));
            put(output.activity, row, Activity::travelling(kind) as u8);
            put(output.alpha, row, ramp.alpha(dot.fade, clock.beat()));
            put(output.phase, row, gait::phase(dot.look, clock.beat()));
        }
    }

    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { blocks, runs, kind, clock, ramp, mut output } = self;
        // A block is written whole, and the next overwrites its spare lanes. The last few, whose spare
        // lanes would fall past the end, are left to the twin.
        let mut tail_len = 0;
        let tail = runs.iter().rev().take_while(|run| {
            tail_len += run.len as usize;
            tail_len < LANES
        });
        let (runs, tail) = runs.split_at(runs.len() - tail.count());
        let (beat, fraction, dt, unit) =
            (clock.beat(), clock.beat_fraction(), clock.dt(), VELOCITY_UNIT_MPS[kind]);
        let mut axes = [
            (&mut *output.x, &mut *output.previous_x),
            (&mut *output.y, &mut *output.previous_y),
            (&mut *output.z, &mut *output.previous_z),
        ];
        let mut row = 0;
        for (place, run) in runs.iter().enumerate() {
            if let Some(ahead) = runs.get(place + FETCH_AHEAD) {
                prefetch(&blocks[ahead.block as usize]);
            }
            let block = &blocks[run.block as usize];
            let left = lanes(|lane| seconds_until(block.end[lane], beat, fraction));
            for (axis, (column, previous_column)) in axes.iter_mut().enumerate() {
                let (origin, goal) = (run.origin[axis], &block.goal[axis]);
                let velocity = lanes(|lane| f32::from(block.velocity[axis][lane]) * unit);
                let position = lanes(|lane| {
                    origin
                        + (f32::from(goal[lane]) * (1.0 / UNITS_PER_M)
                            - velocity[lane] * left[lane])
                });
                put_lanes(column, row, position);
                put_lanes(previous_column, row, lanes(|lane| position[lane] - velocity[lane] * dt));
            }
            let heading = lanes(|lane| ((block.slot_heading[lane] >> SLOT_BITS) as u16) << 8);
            put_lanes(output.slot, row, lanes(|lane| block.slot(lane)));
            put_lanes(output.heading, row, heading);
            put_lanes(output.previous_heading, row, heading);
            put_lanes(output.look, row, block.look);
            let along = |axis: usize, lane: usize| f32::from(block.velocity[axis][lane]) * unit;
            put_lanes(output.speed, row, lanes(|lane| level_speed(along(0, lane), along(1, lane))));
            put_lanes(output.activity, row, [Activity::travelling(kind) as u8; LANES]);
            put_lanes(output.alpha, row, lanes(|lane| ramp.alpha(block.fade(lane), beat)));
            put_lanes(output.phase, row, lanes(|lane| gait::phase(block.look[lane], beat)));
            row += run.len as usize;
        }
        output.take_front(row);
        Self { blocks, runs: tail, kind, clock, ramp, output }.scalar();
    }
}
