//! Turns every stretch of footway over a road into a crossing, so that nobody spawns there, and assigns
//! crossings to nearby junctions.

use throng::city::{LaneKind, LanePlan};

use super::cuts::divide;
use super::line_of;
use crate::key::Key;
use crate::layout::{Joint, Layout};
use crate::line;
use crate::spans::Hit;
use crate::survey::roads::{CROSSING_REACH_M, Roads};

/// A crossing starts this far before the carriageway.
const KERB_M: f64 = 0.5;
/// A shorter piece of footway next to a crossing is made part of it.
const MIN_FOOTWAY_M: f64 = 3.0;
/// A slanting crossing is longer by the inverse of the sine of its angle. The sine is clamped to this minimum.
const MIN_SINE: f64 = 0.3;

pub(super) fn mark(lanes: Vec<LanePlan>, roads: &Roads, layout: &Layout) -> Vec<LanePlan> {
    let mut marked = Vec::with_capacity(lanes.len());
    for lane in lanes {
        match lane.kind {
            LaneKind::Footway => marked.extend(divide_at_roads(lane, roads)),
            _ => marked.push(lane),
        }
    }
    for lane in
        marked.iter_mut().filter(|lane| lane.kind == LaneKind::Crossing && lane.junction == 0)
    {
        let meetings = roads.spans.meetings(&line_of(lane));
        let junctions = meetings.iter().flat_map(|&[_, road]| junctions_near(road, roads, layout));
        if let Some((_, at)) = junctions.min_by(|a, b| a.0.total_cmp(&b.0)) {
            (lane.junction, lane.signal_group) = at;
        }
    }
    marked
}

/// The junctions at the ends of a crossed street that are within reach: how far each is, its id
/// and the signal group for crossing there.
fn junctions_near(
    crossed: Hit,
    roads: &Roads,
    layout: &Layout,
) -> impl Iterator<Item = (f64, (u64, u8))> {
    let street = crossed.span.owner;
    let length_m = line::length(&roads.network.streets[street].line);
    let ends = [crossed.station_m, length_m - crossed.station_m].into_iter().enumerate();
    ends.filter(|&(_, away_m)| away_m <= CROSSING_REACH_M)
        .filter_map(move |(end, away_m)| Some((away_m, layout.crossing_at(street, end)?)))
}

fn divide_at_roads(lane: LanePlan, roads: &Roads) -> Vec<LanePlan> {
    let line = line_of(&lane);
    let length_m = line::length(&line);
    // The stations at which the lane alternately enters and leaves a road.
    let mut edges_m: Vec<f64> = Vec::new();
    for [ours, road] in roads.spans.meetings(&line) {
        let sine = ours.span.direction().perp_dot(road.span.direction()).abs().max(MIN_SINE);
        let street = &roads.network.streets[road.span.owner];
        let reach_m = (street.half_width_m() + street.extra_m(0, road.station_m)) / sine + KERB_M;
        let (on_m, off_m) = (ours.station_m - reach_m, ours.station_m + reach_m);
        match edges_m.last_mut() {
            Some(last_m) if on_m < *last_m + MIN_FOOTWAY_M => *last_m = last_m.max(off_m),
            _ => edges_m.extend([on_m, off_m]),
        }
    }
    let starts_on_road = edges_m.first().is_some_and(|&on_m| on_m < MIN_FOOTWAY_M);
    let ends_on_road = edges_m.last().is_some_and(|&off_m| off_m > length_m - MIN_FOOTWAY_M);
    let inner_m = &edges_m[usize::from(starts_on_road)..edges_m.len() - usize::from(ends_on_road)];
    let cut = |(number, &station_m): (u64, &f64)| {
        let key = Key(lane.id).named("kerb").with(number);
        (station_m, Joint { key, position: line::pose_at(&line, station_m).position })
    };
    let cuts = (0..).zip(inner_m).map(cut).collect();
    let mut pieces = divide(lane, cuts);
    for piece in pieces.iter_mut().skip(usize::from(!starts_on_road)).step_by(2) {
        piece.kind = LaneKind::Crossing;
    }
    pieces
}
