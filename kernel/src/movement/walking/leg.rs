//! A walker's leg: the fragment that it is on and a glimpse of the next, kept in its own row so that
//! walking along it reads nothing of the city.

use crate::movement::motion::slots;
use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_layouts::Table;

use crate::city::cell::{Cell, Track, TrackFlags};
use crate::city::{FragmentId, LaneId, LaneKind, gait};
use crate::movement::Traffic;
use crate::state::Context;
use crate::state::stubs::columns::{BASE, FRAGMENT, LOOK, STANDING, TRAVEL};
use crate::state::stubs::leg::{
    BEFORE_CROSSING, LAST, LEG, ROAD_AHEAD_M, TURNING_REST_BEATS, first_fragment, room_m, span,
};
use crate::{City, Kind};

/// Lays the leg of a walker that holds its slot on the fragment's lane.
pub(super) fn lay(city: &City, table: &mut Table, row: usize, fragment: FragmentId) {
    let (cell, look) = (city.cell(fragment.cell()), table[LOOK][row]);
    let track = &cell.fragments.track[fragment.index()];
    let leg = &mut table[LEG][row];
    leg.start = (track.point(0.0, 0.0) + Vec3::Z * cell.origin.z as f32).into();
    leg.along = span(track).xy().normalize_or(Vec2::X).into();
    leg.length_m = span(track).xy().length().max(0.01);
    (leg.slope, leg.room_m) = (span(track).z / leg.length_m, room_m(track));
    let own_line = (gait::right_m(Kind::Person, look, track) / leg.room_m).clamp(-1.0, 1.0);
    leg.own_line = (own_line * f32::from(i16::MAX)) as i16;
    (leg.flags, leg.by_road) =
        (LAST * u8::from(track.flags.contains(TrackFlags::LAST)), by_road(cell, track));
    let travel = &mut table[TRAVEL][row];
    travel.leg_end_m = track.lane_offset_m + track.length_m;
    travel.free_speed_mps = gait::free_speed_mps(Kind::Person, look, track);
    table[FRAGMENT][row] = fragment;
    glimpse_next(city, table, row);
}

/// The metres of a fragment from the first to the last at which a walker must look out for vehicles.
fn by_road(cell: &Cell, track: &Track) -> [u8; 2] {
    let lane = usize::from(track.lane);
    let overlaps = cell.overlaps(lane).take_while(|_| cell.lanes[lane].kind != LaneKind::Crossing);
    let stretches =
        overlaps.map(|overlap| overlap.stretches[2].metres()).filter(|metres| !metres.is_empty());
    let reaches = stretches.map(|metres| {
        [metres.start - ROAD_AHEAD_M, metres.end + 1.0].map(|at_m| at_m - track.lane_offset_m)
    });
    let on_it = reaches.filter(|&[from_m, to_m]| from_m < track.length_m && to_m > 0.0);
    on_it.fold([u8::MAX, 0], |[first, last], [from_m, to_m]| {
        [first.min(from_m as u8), last.max(to_m as u8)]
    })
}

/// Notes what comes after a walker's leg.
pub(super) fn glimpse_next(city: &City, table: &mut Table, row: usize) {
    let (next, next_lane) = (next_fragment(city, table, row), table[TRAVEL][row].next_lane.some());
    let leg = &mut table[LEG][row];
    let track = next.map(|next| city.track(next));
    leg.next_along =
        track.map_or(leg.along(), |track| span(track).xy().normalize_or(leg.along())).into();
    leg.next_room_m = track.map_or(leg.room_m, room_m);
    let is_crossing = |lane: LaneId| city.lane_row(lane).kind == LaneKind::Crossing;
    let is_before_crossing = leg.is_last() && next_lane.is_some_and(is_crossing);
    leg.flags = leg.flags & LAST | (BEFORE_CROSSING * u8::from(is_before_crossing));
}

fn next_fragment(city: &City, table: &Table, row: usize) -> Option<FragmentId> {
    let fragment = table[FRAGMENT][row];
    match table[LEG][row].is_last() {
        true => table[TRAVEL][row].next_lane.some().map(|lane| first_fragment(city, lane)),
        false => Some(FragmentId::new(fragment.cell(), fragment.index() + 1)),
    }
}

/// Takes a walker on to the fragment after its own, which it may enter.
pub(super) fn go_on(context: &Context, traffic: &mut Traffic, row: usize) {
    if let Some(next) = next_fragment(&context.city, traffic.stubs.table(Kind::Person), row) {
        enter(context, traffic, row, next);
    }
}

/// Takes a walker on to its lane's twin, where it is.
pub(super) fn turn_round(context: &Context, traffic: &mut Traffic, row: usize) {
    let (city, table) = (&*context.city, traffic.stubs.table_mut(Kind::Person));
    let lane = table[TRAVEL][row].lane;
    let Some(twin) = twin_of(city, lane) else { return };
    let passed = table[FRAGMENT][row].index() - city.lane_row(lane).fragments().start;
    let leg = &mut table[LEG][row];
    (leg.line, leg.rested_at) = (-leg.line, context.clock.beat().wrapping_add(TURNING_REST_BEATS));
    enter(
        context,
        traffic,
        row,
        FragmentId::new(twin.cell(), city.lane_row(twin).fragments().end - 1 - passed),
    );
}

pub(super) fn twin_of(city: &City, lane: LaneId) -> Option<LaneId> {
    city.twin(lane)
}

/// Moves a walker's slot, its count and its frame to a fragment. Its course must start now.
fn enter(context: &Context, traffic: &mut Traffic, row: usize, next: FragmentId) {
    let (city, kind, table) = (&*context.city, Kind::Person, traffic.stubs.table_mut(Kind::Person));
    let (last, lane) =
        (table[FRAGMENT][row], LaneId::new(next.cell(), city.track(next).lane.into()));
    let shift = last.cell().coarse_origin() - next.cell().coarse_origin();
    table[BASE[0]][row] += shift.x;
    table[BASE[1]][row] += shift.y;
    if table[STANDING][row].retired().is_none() {
        traffic.streets.leave(city.cell_index(last.cell()), last, kind);
        traffic.streets.enter(city.cell_index(next.cell()), next, kind);
    }
    if lane != table[TRAVEL][row].lane || table[LEG][row].is_last() {
        slots::give_up_slot(context, traffic, kind, row);
        take_slot(context, traffic, row, lane);
    }
    lay(city, traffic.stubs.table_mut(kind), row, next);
}

/// People pass each other, so their lane's list is in no order.
pub(super) fn take_slot(context: &Context, traffic: &mut Traffic, row: usize, lane: LaneId) {
    let tail = traffic.streets.queue(&context.city, lane).tail;
    slots::take_slot(context, traffic, Kind::Person, row, lane, slots::gap_at_tail(tail));
}
