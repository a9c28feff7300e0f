//! Keeps vertical clearance between ways of different layers that overlap. Ramps are laid out without checking
//! their surroundings, so a ramp can lower a street into the tunnel under it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use glam::DVec3;

use super::graph::{Graph, Run, Vertex};
use super::heights::{STOREY_M, steepest_grade};
use super::layers::is_joint;
use super::tags::Marks;
use crate::spans::{Span, Spans};
use crate::{Warnings, line};

/// The target clearance between two decks. The bake lets lanes pass each other at 3 m, and a connector may cut
/// the corner of a slope.
const HEADROOM_M: f64 = 4.5;
/// A clearance below this is corrected.
const MIN_CLEARANCE_M: f64 = 4.0;
/// Where ways overlap they get a vertex this often, to hold a height.
const STEP_M: f64 = 3.0;
/// Bounds the vertices that are added, where a map piles ways on top of each other.
const MAX_ADDED: usize = 2_000_000;
/// An added vertex that ends up this close to the line between its neighbours is removed.
const STRAIGHT_M: f64 = 0.1;
const HALF_LANE_M: f64 = 1.6;
/// A narrower way counts as this wide, so that its vertices find those of a way that it crosses.
const MIN_HALF_WIDTH_M: f64 = 2.4;
const MAX_HALF_WIDTH_M: f64 = 10.0;
/// Heights change only within this distance of an overlap, along the ways.
const REACH_M: f64 = 120.0;
/// Each stage's share of the steepest grade, and its number of sweeps. Gentle slopes are tried first.
const STAGES: [(f64, usize); 2] = [(0.5, 150), (1.0, 150)];
const SETTLED_M: f64 = 0.005;

/// A vertex, with the level that its way would have by itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Deck {
    vertex: usize,
    level: i8,
}

/// The upper deck and the lower.
type Overlap = [Deck; 2];

/// A segment, and its maximum rise.
struct Slope {
    ends: [usize; 2],
    steepest_m: f64,
}

pub(super) fn keep(graph: &mut Graph, warnings: &mut Warnings) {
    if graph.runs.iter().all(|run| run.way.highway.level == 0) {
        return;
    }
    let first_added = graph.vertices.len();
    add_vertices(graph);
    let slopes = slopes(graph);
    let overlaps = overlaps(graph, &slopes);
    let mut heights_m: Vec<f64> = graph.vertices.iter().map(|vertex| vertex.position.z).collect();
    let is_tight = |it: &&Overlap| gap_m(it, &heights_m) < MIN_CLEARANCE_M;
    let tight = overlaps.iter().filter(is_tight).flatten().map(|deck| (deck.vertex, REACH_M));
    let reached = graph.spread(tight, |_| Some(1.0));
    let is_free = |vertex: usize| reached[vertex].is_some();
    let overlaps: Vec<Overlap> =
        overlaps.into_iter().filter(|it| it.iter().any(|deck| is_free(deck.vertex))).collect();
    let slopes: Vec<Slope> =
        slopes.into_iter().filter(|it| it.ends.into_iter().any(is_free)).collect();
    relax(graph, &slopes, &overlaps, &mut heights_m);
    graph.vertices.iter_mut().zip(heights_m).for_each(|(vertex, z)| vertex.position.z = z);
    remove_needless_vertices(graph, first_added);
    warnings.count(
        "ways of different layers that meet, with no room for a ramp",
        count_meetings(graph),
    );
}

/// How many pairs of runs still cross at one height, and should not.
fn count_meetings(graph: &Graph) -> usize {
    let ((list, spans), mut pairs) = (segments(graph), BTreeSet::new());
    for (index, own) in graph.runs.iter().enumerate().filter(|(_, it)| it.way.highway.level != 0) {
        for meeting in spans.meetings(&graph.line(&own.vertices)) {
            let other = list[meeting[1].span.owner].0;
            if overlap_m(own, &graph.runs[other]).is_some() && !is_joint(&meeting) {
                pairs.insert([index.min(other), index.max(other)]);
            }
        }
    }
    pairs.len()
}

fn gap_m([upper, lower]: &Overlap, heights_m: &[f64]) -> f64 {
    heights_m[upper.vertex] - heights_m[lower.vertex]
}

fn half_width_m(run: &Run) -> f64 {
    let lanes = run.road().map_or(1, |road| road.all_lanes());
    (f64::from(lanes) * HALF_LANE_M).clamp(MIN_HALF_WIDTH_M, MAX_HALF_WIDTH_M)
}

/// The stacking order: the greater value is on top.
fn order(run: &Run) -> (i8, i8) {
    let highway = &run.way.highway;
    (highway.level, if highway.level == 0 { 0 } else { highway.layer })
}

/// The centre-line distance within which two runs overlap, or `None` if their overlap does not matter. Runs
/// side by side must not count: the two bridges of a dual carriageway seldom start at the same place.
fn overlap_m(own: &Run, other: &Run) -> Option<f64> {
    let matters = order(own) != order(other) && own.road().or(other.road()).is_some();
    matters.then(|| half_width_m(own).max(half_width_m(other)))
}

/// Every segment, as its run and its index in that run, and a spatial index of the segments.
fn segments(graph: &Graph) -> (Vec<(usize, usize)>, Spans) {
    let runs = graph.runs.iter().enumerate();
    let list: Vec<_> =
        runs.flat_map(|(index, run)| (1..run.vertices.len()).map(move |at| (index, at))).collect();
    let spans = list.iter().enumerate().flat_map(|(owner, &(run, at))| {
        Span::all_of(owner, &graph.line(&graph.runs[run].vertices[at - 1..=at])).next()
    });
    let spans = spans.collect();
    (list, spans)
}

/// Points along a segment, at most a step apart, without its ends.
fn steps([from, to]: [DVec3; 2]) -> impl Iterator<Item = DVec3> {
    let count = (line::distance(from, to) / STEP_M).ceil() as u32;
    (1..count).map(move |step| from.lerp(to, f64::from(step) / f64::from(count)))
}

/// Divides the segments that overlap another.
fn add_vertices(graph: &mut Graph) {
    let (list, spans) = segments(graph);
    let ends = |graph: &Graph, (run, at): (usize, usize)| {
        [at - 1, at].map(|at| graph.runs[run].vertices[at])
    };
    let (mut divided, mut budget) = (BTreeSet::new(), 0..MAX_ADDED);
    for &segment in list.iter().filter(|(run, _)| graph.runs[*run].way.highway.level != 0) {
        let (own, line) =
            (&graph.runs[segment.0], ends(graph, segment).map(|at| graph.vertices[at].position));
        for (point, _) in steps(line).chain(line).zip(&mut budget) {
            for hit in spans.near(point, MAX_HALF_WIDTH_M) {
                let (other, apart_m) = (list[hit.span.owner], line::distance(point, hit.position));
                if overlap_m(own, &graph.runs[other.0]).is_some_and(|reach_m| apart_m < reach_m) {
                    divided.extend([segment, other]);
                }
            }
        }
    }
    let max_count = graph.vertices.len() + MAX_ADDED;
    // Insert from the back, so that the remaining indices stay valid.
    for (run, at) in divided.into_iter().rev() {
        let [from, to] = ends(graph, (run, at)).map(|at| &graph.vertices[at]);
        let (key, line, first) =
            (from.key.with(to.key.0), [from.position, to.position], graph.vertices.len());
        let (key, arms) =
            (key.with(graph.runs[run].way.id), 2 * u32::from(graph.runs[run].road().is_some()));
        let added = (0..).zip(steps(line)).map(|(step, position)| Vertex {
            key: key.with(step),
            position,
            marks: Marks::empty(),
            road_arms: arms,
            path_arms: 2 - arms,
        });
        graph.vertices.extend(added.take(max_count - first));
        graph.runs[run].vertices.splice(at..at, first..graph.vertices.len());
    }
}

fn slopes(graph: &Graph) -> Vec<Slope> {
    let of_run = |run: &Run| {
        let slope = |ends: &[usize]| {
            let steepest_m = steepest_grade(run) * graph.distance_m(ends[0], ends[1]);
            Slope { ends: [ends[0], ends[1]], steepest_m }
        };
        Vec::from_iter(run.vertices.windows(2).map(slope))
    };
    graph.runs.iter().flat_map(of_run).collect()
}

/// The pairs of vertices that lie over each other. Pairs joined by a path too short to gain the clearance, as
/// at a tunnel's mouth, are excluded.
fn overlaps(graph: &Graph, slopes: &[Slope]) -> Vec<Overlap> {
    let both_ways =
        |&Slope { ends: [a, b], steepest_m }: &Slope| [(a, b, steepest_m), (b, a, steepest_m)];
    let mut climbs: Vec<(usize, usize, f64)> = slopes.iter().flat_map(both_ways).collect();
    climbs.sort_by_key(|climb| climb.0);
    let ((list, spans), mut overlaps) = (segments(graph), BTreeSet::new());
    for own in graph.runs.iter().filter(|run| run.way.highway.level != 0) {
        for &vertex in &own.vertices {
            let (point, mut joined) = (graph.vertices[vertex].position, None);
            for hit in spans.near(point, MAX_HALF_WIDTH_M) {
                let (other, at) = (&graph.runs[list[hit.span.owner].0], list[hit.span.owner].1);
                let Some(reach_m) = overlap_m(own, other) else { continue };
                for &theirs in &other.vertices[at - 1..=at] {
                    if graph.distance_m(vertex, theirs) < reach_m
                        && !joined
                            .get_or_insert_with(|| within_a_climb(&climbs, vertex))
                            .contains(&theirs)
                    {
                        let decks = [(vertex, own), (theirs, other)]
                            .map(|(vertex, run)| Deck { vertex, level: run.way.highway.level });
                        overlaps.insert(if order(own) > order(other) {
                            decks
                        } else {
                            [decks[1], decks[0]]
                        });
                    }
                }
            }
        }
    }
    overlaps.into_iter().collect()
}

/// The vertices to which the steepest ramps from `start` climb less than the headroom.
fn within_a_climb(climbs: &[(usize, usize, f64)], start: usize) -> BTreeSet<usize> {
    // Positive floats are in the same order as their bits.
    let (mut reached, mut queue) = (BTreeSet::new(), BinaryHeap::from([(Reverse(0), start)]));
    while let Some((Reverse(bits), vertex)) = queue.pop() {
        let climbed_m = f64::from_bits(bits);
        if climbed_m < HEADROOM_M && reached.insert(vertex) {
            let onward = climbs[climbs.partition_point(|climb| climb.0 < vertex)..].iter();
            let onward = onward.take_while(|climb| climb.0 == vertex);
            queue.extend(
                onward.map(|&(_, to, rise_m)| (Reverse((climbed_m + rise_m).to_bits()), to)),
            );
        }
    }
    reached
}

/// Alternately flattens steep segments and separates tight overlaps. Overlaps come last, so they take priority.
fn relax(graph: &Graph, slopes: &[Slope], overlaps: &[Overlap], heights_m: &mut [f64]) {
    let is_road = |vertex: usize| graph.vertices[vertex].road_arms > 0;
    let first_rises_m: Vec<f64> =
        slopes.iter().map(|it| (heights_m[it.ends[0]] - heights_m[it.ends[1]]).abs()).collect();
    for (share, sweeps) in STAGES {
        for _ in 0..sweeps {
            let mut moved_m = 0.0_f64;
            for (&Slope { ends: [a, b], steepest_m }, &first_m) in slopes.iter().zip(&first_rises_m)
            {
                let (rise_m, allowed_m) =
                    (heights_m[b] - heights_m[a], first_m.max(share * steepest_m));
                let excess_m = rise_m - rise_m.clamp(-allowed_m, allowed_m);
                // A path never moves a road.
                let share_of_a = 0.5 + 0.5 * (f64::from(is_road(b)) - f64::from(is_road(a)));
                heights_m[a] += excess_m * share_of_a;
                heights_m[b] -= excess_m * (1.0 - share_of_a);
                moved_m = moved_m.max(excess_m.abs());
            }
            for overlap in overlaps {
                moved_m = moved_m.max(separate(overlap, is_road, heights_m));
            }
            if moved_m < SETTLED_M {
                return;
            }
        }
    }
}

/// Gives an overlap its clearance, and returns how much was missing. First, a deck that a ramp has pulled from
/// its own level moves back. Then the bridge rises or the tunnel sinks.
fn separate(overlap: &Overlap, is_road: impl Fn(usize) -> bool, heights_m: &mut [f64]) -> f64 {
    let lacking_m = (HEADROOM_M - gap_m(overlap, heights_m)).max(0.0);
    let sides = [(overlap[0], 1.0), (overlap[1], -1.0)];
    let is_structure = |&(deck, away): &(Deck, f64)| f64::from(deck.level) * away > 0.0;
    let footbridge = sides.into_iter().filter(is_structure).find(|(deck, _)| !is_road(deck.vertex));
    let mut left_m = lacking_m;
    for (deck, away) in sides.into_iter().filter(|_| footbridge.is_none()) {
        let drawn_m = (f64::from(deck.level) * STOREY_M - heights_m[deck.vertex]) * away;
        let back_m = drawn_m.clamp(0.0, left_m);
        heights_m[deck.vertex] += back_m * away;
        left_m -= back_m;
    }
    if let Some((deck, away)) = footbridge.or(sides.into_iter().find(is_structure)) {
        heights_m[deck.vertex] += left_m * away;
    }
    lacking_m
}

fn remove_needless_vertices(graph: &mut Graph, first_added: usize) {
    let vertices = &mut graph.vertices;
    for run in graph.runs.iter_mut().filter(|run| run.vertices.iter().any(|&it| it >= first_added))
    {
        let (all, mut anchor) = (std::mem::take(&mut run.vertices), 0);
        for (at, &vertex) in all.iter().enumerate() {
            let is_needless = vertex >= first_added && {
                let [from, to] = [anchor, at + 1].map(|at| vertices[all[at]].position);
                all[anchor + 1..=at].iter().map(|&it| vertices[it].position).all(|point| {
                    let share = line::distance(from, point) / line::distance(from, to);
                    (from.lerp(to, share).z - point.z).abs() < STRAIGHT_M
                })
            };
            if is_needless {
                (vertices[vertex].road_arms, vertices[vertex].path_arms) = (0, 0);
            } else {
                run.vertices.push(vertex);
                anchor = at;
            }
        }
    }
}
