//! A stub's course: where it is as a function of time. Between updates nothing need be written.

use glam::{DVec3, Vec3};
use throng_layouts::Table;

use super::columns::{
    ACTIVITY, BASE, DUE, FRAGMENT, HEADING, LOOK, OFFSET, RATE, SINCE, SPEED, STEADY_UNTIL, STEP,
    TRAVEL, TURN, UNTIL, WAY,
};
use crate::Kind;
use crate::base::api::instances::{centimetres, whole};
use crate::base::clock::{seconds, ticks, ticks_between};
use crate::city::cell::Cell;
use crate::city::{FragmentId, gait};

/// A course that meets nothing ends after this long, which is well after the next update.
const HORIZON_SECONDS: f32 = 2.0 * LONGEST_STEADY_SECONDS;
/// A leg is taken to be at least this long, to keep its rate within bounds.
const LEAST_LEG_M: f32 = 0.01;

/// One of `TURN` is this many 65,536ths of a turn a second, so it reaches two turns a second.
pub(crate) const TURN_UNIT: f32 = 4.0;

/// The seconds for which a course has run at `time`.
#[inline(always)]
pub(crate) fn elapsed_of([since, until]: [u32; 2], time: u32) -> f32 {
    seconds(ticks_between(since, time).min(ticks_between(since, until)))
}

/// The heading of a course with these values, once it has run for so long.
#[inline(always)]
pub(crate) fn turned_for(heading: u16, turn: i16, seconds: f32) -> u16 {
    heading.wrapping_add(whole(f32::from(turn) * TURN_UNIT * seconds) as u16)
}

#[inline(always)]
pub(crate) fn heading(table: &Table, row: usize, time: u32) -> u16 {
    let elapsed = elapsed_of([table[SINCE][row], table[UNTIL][row]], time);
    turned_for(table[HEADING][row], table[TURN][row], elapsed)
}

/// The value of `TURN` that takes a heading to `goal` by the shorter way in `seconds`.
#[inline(always)]
pub(crate) fn turn_towards(heading: u16, goal: u16, seconds: f32) -> i16 {
    (f32::from(goal.wrapping_sub(heading) as i16) / (TURN_UNIT * seconds)) as i16
}

/// The offset at `time` of a course with these values.
#[inline(always)]
pub(crate) fn offset_of(offset_m: f32, rate: f32, span: [u32; 2], time: u32) -> f32 {
    offset_m + rate * elapsed_of(span, time)
}

#[inline(always)]
pub(crate) fn offset(table: &Table, row: usize, time: u32) -> f32 {
    offset_of(table[OFFSET][row], table[RATE][row], [table[SINCE][row], table[UNTIL][row]], time)
}

#[inline(always)]
fn step(table: &Table, row: usize) -> Vec3 {
    Vec3::new(table[STEP[0]][row], table[STEP[1]][row], table[STEP[2]][row])
}

/// Where a stub is at an offset: x and y relative to its cell, z in the world.
#[inline(always)]
pub(crate) fn local_point(table: &Table, row: usize, offset_m: f32) -> Vec3 {
    Vec3::new(table[BASE[0]][row], table[BASE[1]][row], table[BASE[2]][row])
        + step(table, row) * offset_m
}

#[inline(always)]
pub(crate) fn position(table: &Table, row: usize, time: u32) -> DVec3 {
    table[FRAGMENT][row].cell().origin().extend(0.0)
        + local_point(table, row, offset(table, row, time)).as_dvec3()
}

#[inline(always)]
pub(crate) fn velocity(table: &Table, row: usize) -> Vec3 {
    step(table, row) * table[RATE][row]
}

/// Asks for what [`offset`] reads of a row.
#[inline(always)]
pub(crate) fn fetch_offset(table: &Table, row: usize) {
    table.fetch(OFFSET, row);
    table.fetch(RATE, row);
    table.fetch(SINCE, row);
    table.fetch(UNTIL, row);
}

/// Asks for what [`position`] reads of a row.
#[inline(always)]
pub(crate) fn fetch_position(table: &Table, row: usize) {
    fetch_offset(table, row);
    table.fetch(FRAGMENT, row);
    for axis in 0..3 {
        table.fetch(BASE[axis], row);
        table.fetch(STEP[axis], row);
    }
}

/// Asks for what else of a row a new course writes.
#[inline(always)]
pub(crate) fn fetch_pose(table: &Table, row: usize) {
    table.fetch(HEADING, row);
    table.fetch(TURN, row);
    table.fetch(SPEED, row);
    table.fetch(ACTIVITY, row);
    table.fetch(WAY, row);
}

/// Sets a stub going from a point of its cell, bound to no leg. Its offset is then the time since.
#[inline(always)]
pub(crate) fn set_free(table: &mut Table, row: usize, point: Vec3, velocity: Vec3, since: u32) {
    for axis in 0..3 {
        (table[BASE[axis]][row], table[STEP[axis]][row]) = (point[axis], velocity[axis]);
    }
    (table[OFFSET][row], table[RATE][row]) = (0.0, 1.0);
    (table[SINCE][row], table[UNTIL][row]) = (since, since.wrapping_add(ticks(HORIZON_SECONDS)));
    table[TRAVEL][row].speed_mps = velocity.length();
    table[SPEED][row] = centimetres(velocity.length());
}

/// Sets a stub going from an offset at its travel's speed, as far as its limit and its leg allow.
#[inline(always)]
pub(crate) fn set_going(table: &mut Table, row: usize, offset_m: f32, since: u32) {
    let travel = &table[TRAVEL][row];
    let rate = if travel.limit_m > offset_m { travel.speed_mps } else { 0.0 };
    let room_m = travel.limit_m.min(travel.leg_end_m) - offset_m;
    let duration = if rate > 0.0 { (room_m / rate).min(HORIZON_SECONDS) } else { HORIZON_SECONDS };
    table[SPEED][row] = centimetres(if rate > 0.0 { travel.speed_mps } else { 0.0 });
    table[HEADING][row] = heading(table, row, since);
    table[OFFSET][row] = offset_m;
    table[RATE][row] = rate;
    table[SINCE][row] = since;
    table[UNTIL][row] = since.wrapping_add(ticks(duration));
}

/// Lays a stub's leg: from `start`, which is at `offset_m`, to its own side of a fragment's end.
/// Starting from where it is, rather than from the fragment's start, is what keeps it from jumping.
#[inline(always)]
pub(crate) fn lay_leg(
    table: &mut Table,
    row: usize,
    kind: Kind,
    (cell, fragment): (&Cell, usize),
    start: Vec3,
    offset_m: f32,
) {
    let (track, look) = (&cell.fragments.track[fragment], table[LOOK][row]);
    let goal = track.point(1.0, gait::right_m(kind, look, track)) + Vec3::Z * cell.origin.z as f32;
    let leg_end_m = track.lane_offset_m + track.length_m;
    let lane_m = (leg_end_m - offset_m).max(LEAST_LEG_M);
    let step = (goal - start) / lane_m;
    let base = start - step * offset_m;
    for axis in 0..3 {
        table[BASE[axis]][row] = base[axis];
        table[STEP[axis]][row] = step[axis];
    }
    table[FRAGMENT][row] = FragmentId::new(cell.id, fragment);
    (table[HEADING][row], table[TURN][row]) = (track.heading, 0);
    let travel = &mut table[TRAVEL][row];
    travel.leg_end_m = leg_end_m;

    travel.free_speed_mps = gait::free_speed_mps(kind, look, track);
}

/// Nobody keeps a course for longer without choosing it again: eight rounds, and a little.
pub(crate) const LONGEST_STEADY_SECONDS: f32 = 2.05;

/// Has a stub choose its course again in the coming step.
#[inline]
pub(crate) fn wake(table: &mut Table, row: usize, now: u32) {
    (table[DUE][row], table[STEADY_UNTIL][row]) = (now, now);
}
