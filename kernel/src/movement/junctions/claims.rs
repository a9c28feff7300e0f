//! The lists of the vehicles that hold a part of each lane. A claim is one leg of one vehicle's path.

use std::ops::Range;

use throng_layouts::{Table, prefetch};

use crate::Kind;
use crate::city::LaneId;
use crate::city::rules::{Other, Overlap};
use crate::movement::{Traffic, TrafficView};
use crate::state::Context;
use crate::state::stubs::drive::{Cares, DRIVE, Drive, LEGS, Leg, PATH};
use crate::state::stubs::{Stubs, course};

/// A vehicle that holds a part of a lane. Offsets are along that lane, and may lie beyond its ends.
#[derive(Clone, Copy)]
pub(crate) struct Holder<'a> {
    pub row: usize,
    pub drive: &'a Drive,
    pub middle_m: f32,
    /// What turns the lane's offsets into its own.
    pub start_m: f32,
}

impl Holder<'_> {
    #[inline]
    pub fn tail_m(&self) -> f32 {
        self.middle_m - self.drive.half_length_m
    }

    #[inline]
    pub fn nose_m(&self) -> f32 {
        self.middle_m + self.drive.half_length_m
    }

    #[inline]
    pub fn held(&self) -> Range<f32> {
        self.tail_m()..self.drive.granted_m - self.start_m
    }

    /// Where its tail is sure to get.
    #[inline]
    pub fn resting_tail_m(&self) -> f32 {
        (self.drive.rest_m - self.start_m).max(self.middle_m) - self.drive.half_length_m
    }
}

#[inline]
fn place(stubs: &Stubs, claim: u32) -> Option<(usize, usize)> {
    let claim = claim.checked_sub(1)?;
    Some((stubs.store.location(claim / LEGS as u32).row(), claim as usize % LEGS))
}

/// Those who hold a part of a lane, where they are at `time`.
#[inline]
pub(crate) fn holders<'a>(
    context: &Context,
    traffic: TrafficView<'a>,
    lane: LaneId,
    time: u32,
) -> impl Iterator<Item = Holder<'a>> + use<'a> {
    let (stubs, table) = (traffic.stubs, traffic.stubs.table(Kind::Vehicle));
    let mut claim = traffic.junctions.lane(&context.city, lane).claim;
    std::iter::from_fn(move || {
        let (row, leg) = place(stubs, claim)?;
        let Leg { start_m, next_claim, .. } = table[PATH][row].legs[leg];
        claim = next_claim;
        let middle_m = course::offset(table, row, time) - start_m;
        Some(Holder { row, drive: &table[DRIVE][row], middle_m, start_m })
    })
}

/// Asks for the first holder of each of the other lanes, a link of all the chains of addresses at a
/// time, so that the waits for memory overlap.
#[inline]
pub(super) fn fetch_holders(
    context: &Context,
    TrafficView { stubs, junctions, .. }: TrafficView,
    overlaps: impl Iterator<Item = Overlap> + Clone,
) {
    const MOST: usize = 32;
    let (mut claims, mut len) = ([0; MOST], 0);
    overlaps.clone().for_each(|overlap| prefetch(junctions.lane(&context.city, overlap.lane)));
    for overlap in overlaps {
        if overlap.other == Other::Crossing {
            prefetch(junctions.footing(&context.city, overlap.lane));
        }
        claims[len] = junctions.lane(&context.city, overlap.lane).claim;
        len = (len + usize::from(claims[len] != 0)).min(MOST - 1);
    }
    let table = stubs.table(Kind::Vehicle);
    for (row, leg) in claims[..len].iter().filter_map(|&claim| place(stubs, claim)) {
        prefetch(&table[PATH][row].legs[leg]);
        table.fetch(DRIVE, row);
        course::fetch_offset(table, row);
    }
}

/// Calls `each` with the row of everybody who holds a part of a lane, and where the lane starts for it.
pub(crate) fn for_each_holder(
    context: &Context,
    traffic: &mut Traffic,
    lane: LaneId,
    mut each: impl FnMut(&mut Table, usize, f32),
) {
    let mut claim = traffic.junctions.lane(&context.city, lane).claim;
    while let Some((row, leg)) = place(traffic.stubs, claim) {
        let table = traffic.stubs.table_mut(Kind::Vehicle);
        let Leg { start_m, next_claim, .. } = table[PATH][row].legs[leg];
        each(table, row, start_m);
        claim = next_claim;
    }
}

/// Adds a lane, which starts at `start_m`, to the end of a vehicle's path, which must have room.
pub(crate) fn claim(
    context: &Context,
    traffic: &mut Traffic,
    row: usize,
    lane: LaneId,
    start_m: f32,
) {
    let table = traffic.stubs.table_mut(Kind::Vehicle);
    let drive = &mut table[DRIVE][row];
    let leg = usize::from(drive.end) % LEGS;
    drive.end = drive.end.wrapping_add(1);
    let used = traffic.junctions.lane_mut(&context.city, lane);
    if used.borrower != 0 {
        drive.mark(Cares::LOANS, true);
    }
    let next_claim =
        std::mem::replace(&mut used.claim, table.members()[row] * LEGS as u32 + leg as u32 + 1);
    let length_m = context.city.lane_row(lane).length_m;
    table[PATH][row].legs[leg] = Leg { lane, start_m, length_m, next_claim };
    count_over_footways(context, traffic, row, lane, 1);
}

/// Counts a vehicle's claim on a lane in or out of the footways that it could reach from there.
fn count_over_footways(
    context: &Context,
    traffic: &mut Traffic,
    row: usize,
    lane: LaneId,
    change: i16,
) {
    let buses = usize::from(traffic.stubs.table(Kind::Vehicle)[DRIVE][row].is_bus());
    let overlaps = context.city.overlaps(lane);
    for overlap in overlaps.take_while(|overlap| overlap.other == Other::Footway) {
        if !overlap.stretches[buses].metres().is_empty() {
            let count = &mut traffic.junctions.footing_mut(&context.city, overlap.lane).claims_over;
            *count = count.wrapping_add_signed(change);
        }
    }
}

/// Gives up the first lane of a vehicle's path.
pub(crate) fn release_first(context: &Context, traffic: &mut Traffic, row: usize) {
    let drive = &mut traffic.stubs.table_mut(Kind::Vehicle)[DRIVE][row];
    let leg = drive.first;
    drive.first = leg.wrapping_add(1);
    unlink(context, traffic, row, leg);
}

/// Gives up the last lane of a vehicle's path.
pub(crate) fn release_last(context: &Context, traffic: &mut Traffic, row: usize) {
    let drive = &mut traffic.stubs.table_mut(Kind::Vehicle)[DRIVE][row];
    drive.end = drive.end.wrapping_sub(1);
    let leg = drive.end;
    unlink(context, traffic, row, leg);
}

fn unlink(context: &Context, traffic: &mut Traffic, row: usize, leg: u8) {
    let Traffic { stubs, junctions, .. } = traffic;
    let own = (row, usize::from(leg) % LEGS);
    let Leg { lane, next_claim, .. } = stubs.table(Kind::Vehicle)[PATH][row].legs[own.1];
    let first = &mut junctions.lane_mut(&context.city, lane).claim;
    let (mut before, mut next) = (None, place(stubs, *first));
    while let Some((row, leg)) = next.filter(|&next| next != own) {
        (before, next) =
            (next, place(stubs, stubs.table(Kind::Vehicle)[PATH][row].legs[leg].next_claim));
    }
    let paths = &mut stubs.table_mut(Kind::Vehicle)[PATH];
    *before.map_or(first, |(row, leg)| &mut paths[row].legs[leg].next_claim) = next_claim;
    count_over_footways(context, traffic, row, lane, -1);
}
