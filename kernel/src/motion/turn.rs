//! The scalar tail of the stubs' motion: those whose course has ended go on to the next fragment, or
//! stand.

use crate::city::cell::TrackFlags;
use crate::city::{FragmentId, LaneId};
use crate::frame::{Context, Population};
use crate::stubs::columns::{DUE, FRAGMENT, STANDING, TRAVEL, UNTIL};
use crate::stubs::course;
use crate::stubs::traffic::{self, SPACING_M};
use crate::{Kind, LaneState};

/// A course that ends this near the end of its leg, by the rounding of ticks, has reached it.
const REACHED_M: f32 = 0.002;
/// Fragments that a stub may cross in one step. Past that it loses the rest of the step.
const MOST_LEGS: usize = 32;

pub(super) fn carry_on(context: &Context, population: &mut Population, kind: Kind, row: usize) {
    let now = context.clock.now();
    for _ in 0..MOST_LEGS {
        let table = population.stubs.table(kind);
        let (travel, until) = (table[TRAVEL][row], table[UNTIL][row]);
        if !context.clock.has_passed(until) {
            return;
        }
        let reached = course::offset(table, row, until) + REACHED_M >= travel.leg_end_m
            && travel.limit_m > travel.leg_end_m;
        let Some((fragment, offset_m)) =
            reached.then(|| next_leg(context, population, kind, row)).flatten()
        else {
            break;
        };
        start_leg(context, population, (kind, row), travel.leg_end_m, (fragment, offset_m));
        course::set_going(population.stubs.table_mut(kind), row, offset_m, until);
    }
    let table = population.stubs.table_mut(kind);
    let offset_m = course::offset(table, row, now);
    table[TRAVEL][row].speed_mps = 0.0;
    table[DUE][row] = now;
    course::set_going(table, row, offset_m, now);
}

/// The next fragment, and the offset at which it starts. If it is on the next lane, the stub's slot
/// is moved there, unless there is no room.
fn next_leg(
    context: &Context,
    population: &mut Population,
    kind: Kind,
    row: usize,
) -> Option<(FragmentId, f32)> {
    let (city, table) = (&*context.city, population.stubs.table(kind));
    let (fragment, travel) = (table[FRAGMENT][row], table[TRAVEL][row]);
    if travel.lane == LaneId::NONE {
        return None;
    }
    if !city.track(fragment).flags.contains(TrackFlags::LAST) {
        return Some((FragmentId::new(fragment.cell(), fragment.index() + 1), travel.leg_end_m));
    }
    let is_open = |&next: &LaneId| {
        travel.ahead == 0 && population.streets.lane_state(city, next) == LaneState::Open
    };
    let next = travel.next_lane.some().filter(is_open)?;
    let tail = population.streets.queue(city, next, travel.file.into()).tail;
    let tail_row = population.stubs.linked_row(tail).filter(|&tail| tail != row);
    let room_m = tail_row.map_or(f32::MAX, |tail| {
        course::offset(table, tail, context.clock.now()) - SPACING_M[kind]
    });
    if room_m <= 0.0 {
        return None;
    }
    traffic::give_up_slot(context, population, kind, row);
    traffic::take_slot(
        context,
        population,
        kind,
        row,
        next,
        traffic::gap_at_tail(tail_row.map_or(0, |_| tail)),
    );
    population.stubs.table_mut(kind)[TRAVEL][row].limit_m =
        room_m.min(travel.limit_m - travel.lane_length_m);
    Some((FragmentId::new(next.cell(), city.lane_row(next).fragments().start), 0.0))
}

fn start_leg(
    context: &Context,
    population: &mut Population,
    (kind, row): (Kind, usize),
    last_end_m: f32,
    (next, offset_m): (FragmentId, f32),
) {
    let table = population.stubs.table_mut(kind);
    let last = table[FRAGMENT][row];
    let shift = (last.cell().origin() - next.cell().origin()).as_vec2().extend(0.0);
    let start = course::local_point(table, row, last_end_m) + shift;
    let cell = context.city.cell_index(next.cell());
    course::lay_leg(table, row, kind, (&context.city.cells[cell], next.index()), start, offset_m);
    if table[STANDING][row].retired().is_none() {
        population.streets.leave(context.city.cell_index(last.cell()), last, kind);
        population.streets.enter(cell, next, kind);
    }
}
