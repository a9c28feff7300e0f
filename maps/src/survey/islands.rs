//! Crossings with an island: the road's two directions separate around it, and pedestrians cross one at a time.

use std::collections::HashSet;

use glam::DVec3;
use throng::city::{LaneKind, LanePlan};

use super::graph::{Graph, Run};
use super::roads::{CROSSING_REACH_M, Roads};
use super::tags::Marks;
use super::walks::divide;
use crate::key::Key;
use crate::layout::Joint;
use crate::layout::widening::{ISLAND_M, ISLAND_TAPER_M, Widening};
use crate::line;
use crate::network::Street;
use crate::spans::{Hit, Span, Spans, line_of};

/// An island reaches this far along its road on each side of its crossing.
const HALF_LENGTH_M: f64 = 3.0;
/// Waiting pedestrians keep this far from the island's kerbs.
const KERB_M: f64 = 0.3;
/// The minimum length of each part of a crossing, and of the island between them.
const MIN_PART_M: f64 = 1.0;
/// A slanting crossing is longer by the inverse of the sine of its angle. The sine is clamped to this minimum.
const MIN_SINE: f64 = 0.3;
/// A lane is part of a mapped way if it is this near.
const SAME_M: f64 = 0.1;

/// Whether a path is tagged with an island, on the way itself or on a node that is not on a road.
fn is_marked(graph: &Graph, run: &Run) -> bool {
    let marks = |&at: &usize| {
        graph.vertices[at].marks.contains(Marks::ISLAND) && graph.vertices[at].road_arms == 0
    };
    run.path().is_some() && (run.way.highway.has_island || run.vertices.iter().any(marks))
}

/// Widens two-way streets where they have an island.
pub(super) fn widen_roads(graph: &Graph, roads: &mut Roads) {
    let mut places: Vec<DVec3> = Vec::new();
    for run in &graph.runs {
        let on_road = run.vertices.iter().map(|&at| &graph.vertices[at]).filter(|vertex| {
            let is_crossed = vertex.marks.contains(Marks::CROSSING) || vertex.path_arms > 1;
            let has_island = run.way.highway.has_island || vertex.marks.contains(Marks::ISLAND);
            run.road().is_some() && is_crossed && has_island
        });
        places.extend(on_road.map(|vertex| vertex.position));
        if is_marked(graph, run) {
            let meetings = roads.spans.meetings(&graph.line(&run.vertices));
            places.extend(meetings.iter().map(|[_, road]| road.position));
        }
    }
    let mut laid = HashSet::new();
    places.retain(|&place| laid.insert(Key::of_place(line::rounded(place))));
    for place in places {
        let reach_m = HALF_LENGTH_M + ISLAND_TAPER_M;
        let hits: Vec<Hit> = roads.spans.near(place, reach_m).collect();
        let Some(own) = hits.iter().find(|hit| hit.position.distance(place) < SAME_M) else {
            continue;
        };
        let street = &roads.network.streets[own.span.owner];
        let (nodes, length_m) = (street.nodes, line::length(&street.line));
        let away_m = [own.station_m, length_m - own.station_m];
        let is_junction = nodes.map(|node| roads.arms[node] > 2);
        if street.lanes.contains(&0) || (0..2).any(|end| is_junction[end] && away_m[end] < SAME_M) {
            continue;
        }
        // Near a junction, the island extends to the junction's own crossing.
        let half_m = [0, 1].map(|end| match is_junction[end] && away_m[end] <= CROSSING_REACH_M {
            true => away_m[end],
            false => HALF_LENGTH_M,
        });
        let stations_m = [own.station_m - half_m[0], own.station_m + half_m[1]];
        roads.network.streets[own.span.owner].mapped.islands.push(Widening::island(stations_m));
        let mut others: Vec<usize> = hits.iter().map(|hit| hit.span.owner).collect();
        others.sort_unstable();
        others.dedup();
        for other in others.into_iter().filter(|&other| other != own.span.owner) {
            for end in (0..2).filter(|&end| !is_junction[end]) {
                widen_neighbour(&mut roads.network.streets[other], nodes[end], away_m[end]);
            }
        }
    }
}

/// Widens a street that ends at `node`, for an island that is `away_m` beyond the node.
fn widen_neighbour(street: &mut Street, node: usize, away_m: f64) {
    let stations_m = [-away_m, line::length(&street.line) + away_m];
    for end in (0..2).filter(|&end| street.nodes[end] == node && !street.lanes.contains(&0)) {
        let island = [stations_m[end] - HALF_LENGTH_M, stations_m[end] + HALF_LENGTH_M];
        street.mapped.islands.push(Widening::island(island));
    }
}

/// Puts a footway in the middle of each crossing that passes over an island, or that is tagged with one and
/// passes between two carriageways.
pub(super) fn divide_crossings(
    graph: &Graph,
    roads: &Roads,
    lanes: Vec<LanePlan>,
) -> Vec<LanePlan> {
    let has_island = |run: &&Run| {
        let marks = |&at: &usize| graph.vertices[at].marks.contains(Marks::ISLAND);
        run.path().is_some() && (run.way.highway.has_island || run.vertices.iter().any(marks))
    };
    let lines: Vec<_> =
        graph.runs.iter().filter(has_island).map(|it| graph.line(&it.vertices)).collect();
    let marked: Spans = lines.iter().flat_map(|line| Span::all_of(0, line)).collect();
    let mut divided = Vec::with_capacity(lanes.len());
    for lane in lanes {
        if lane.kind != LaneKind::Crossing {
            divided.push(lane);
            continue;
        }
        let line = line_of(&lane);
        let is_marked = marked.near(line::middle(&line).position, SAME_M).next().is_some();
        let cut = |(number, station_m): (u64, f64)| {
            let key = Key(lane.id).named("island").with(number);
            (station_m, Joint { key, position: line::pose_at(&line, station_m).position })
        };
        let cuts = (0..).zip(kerbs_m(roads, &line, is_marked)).map(cut).collect();
        let mut pieces = divide(lane, cuts);
        for island in pieces.iter_mut().skip(1).step_by(2) {
            (island.kind, island.junction, island.signal_group) = (LaneKind::Footway, 0, 0);
        }
        divided.extend(pieces);
    }
    divided
}

/// The stations at which a crossing alternately enters and leaves an island.
fn kerbs_m(roads: &Roads, line: &[DVec3], is_marked: bool) -> Vec<f64> {
    let (mut islands_m, mut last_road_m) = (Vec::new(), None);
    for [ours, road] in roads.spans.meetings(line) {
        let street = &roads.network.streets[road.span.owner];
        let leftwards = road.span.direction().perp_dot(ours.span.direction());
        let (slant, extra_m) =
            (1.0 / leftwards.abs().max(MIN_SINE), street.extra_m(0, road.station_m));
        let half_road_m = (street.half_width_m() + extra_m + KERB_M) * slant;
        if let Some(from_m) =
            last_road_m.replace(ours.station_m + half_road_m).filter(|_| is_marked)
        {
            islands_m.push([from_m, ours.station_m - half_road_m]);
        }
        if extra_m > 0.49 * ISLAND_M {
            // The two directions may have different numbers of lanes.
            let forward_m = f64::from(street.all_lanes(0)) * f64::from(street.lane_width_m);
            let kerb_side = if roads.network.keep_left { 1.0 } else { -1.0 };
            let left_m = kerb_side * (street.half_width_m() - forward_m);
            let middle_m = ours.station_m + left_m * leftwards.signum() * slant;
            islands_m.push([-1.0, 1.0].map(|side| middle_m + side * (extra_m - KERB_M) * slant));
        }
    }
    let (mut kerbs_m, length_m) = (Vec::new(), line::length(line));
    for [on_m, off_m] in islands_m {
        let stations_m = [kerbs_m.last().copied().unwrap_or(0.0), on_m, off_m, length_m];
        if stations_m.windows(2).all(|pair| pair[1] - pair[0] >= MIN_PART_M) {
            kerbs_m.extend([on_m, off_m]);
        }
    }
    kerbs_m
}
