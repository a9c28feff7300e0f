//! Lifts bridges and sinks tunnels by their layer, and slopes the ways that lead to them. The
//! ground is otherwise flat, since the data has no terrain.

use super::graph::{Graph, Run};
use super::tags::{HighwayKind, PathClass};

pub(super) const STOREY_M: f64 = 5.5;
const ROAD_GRADE: f64 = 0.08;
const PATH_GRADE: f64 = 0.15;
const STEPS_GRADE: f64 = 0.6;
/// A ramp with too little room gets up to this many times steeper, and beyond that does not reach its full height.
const STEEPENING: f64 = 2.5;
/// The rise that such a ramp loses by staying level from the middle of its street to the sidewalk.
const LANDING_RISE_M: f64 = 2.2;
/// Above any bridge and below any tunnel.
const OUT_OF_REACH_M: f64 = 100.0;

/// The order in which ways get their heights, so that a footbridge never lifts the road under it, and a garage
/// ramp never lowers the street that it leaves.
#[derive(Clone, Copy, PartialEq)]
enum Tier {
    Roads,
    ServiceRoads,
    Paths,
}

pub(super) fn raise(graph: &mut Graph) {
    let mut heights_m = vec![None; graph.vertices.len()];
    for tier in [Tier::Roads, Tier::ServiceRoads, Tier::Paths] {
        settle(graph, tier, &mut heights_m);
    }
    for (vertex, height_m) in graph.vertices.iter_mut().zip(heights_m) {
        vertex.position.z = height_m.unwrap_or(0.0);
    }
}

fn settle(graph: &Graph, tier: Tier, heights_m: &mut [Option<f64>]) {
    let runs = || graph.runs.iter().filter(|run| tier_and_grade(run).0 == tier);
    let [lowest_m, highest_m] = [1.0, -1.0].map(|sign| bound_m(graph, tier, heights_m, sign));
    let mut wanted_m = heights_m.to_vec();
    for run in runs().filter(|run| run.way.highway.level != 0) {
        let level_m = f64::from(run.way.highway.level) * STOREY_M;
        for &vertex in run.vertices.iter().filter(|&&vertex| heights_m[vertex].is_none()) {
            // Where two layers meet, the one nearer the ground keeps its height and the other slopes.
            let nearer = wanted_m[vertex].filter(|other_m| other_m.abs() < level_m.abs());
            wanted_m[vertex] = nearer.or(Some(level_m));
        }
    }
    let [above_m, below_m] = [1.0, -1.0].map(|sign| ramps_m(graph, tier, &wanted_m, sign));
    for &vertex in runs().flat_map(|run| &run.vertices) {
        let height_m = wanted_m[vertex].unwrap_or(above_m[vertex] + below_m[vertex]);
        heights_m[vertex].get_or_insert(height_m.max(lowest_m[vertex]).min(highest_m[vertex]));
    }
}

/// The height of the ramps that lead up (`sign` is 1) or down (-1) to the known heights.
fn ramps_m(graph: &Graph, tier: Tier, known_m: &[Option<f64>], sign: f64) -> Vec<f64> {
    let seeds = known_m.iter().enumerate().filter_map(|(vertex, &m)| Some((vertex, sign * m?)));
    let reached = graph.spread(seeds, |run| grade_in(tier, run));
    reached.iter().map(|at| at.map_or(0.0, |(metres, _)| sign * metres)).collect()
}

/// How low (`sign` is 1) or high (-1) the steepest ramps can get from the settled heights.
fn bound_m(graph: &Graph, tier: Tier, settled_m: &[Option<f64>], sign: f64) -> Vec<f64> {
    let lift_m = OUT_OF_REACH_M + LANDING_RISE_M;
    let settled = settled_m.iter().enumerate();
    let seeds = settled.filter_map(|(vertex, &m)| Some((vertex, lift_m + sign * m?)));
    let reached = graph.spread(seeds, |run| Some(grade_in(tier, run)? * STEEPENING));
    let bound_m = |(metres, seed): (f64, usize)| {
        (metres - OUT_OF_REACH_M).min(sign * settled_m[seed].unwrap_or(0.0))
    };
    reached.iter().map(|at| sign * at.map_or(-OUT_OF_REACH_M, bound_m)).collect()
}

/// The grade of a ramp that has too little room.
pub(super) fn steepest_grade(run: &Run) -> f64 {
    tier_and_grade(run).1 * STEEPENING
}

fn grade_in(tier: Tier, run: &Run) -> Option<f64> {
    let (own_tier, grade) = tier_and_grade(run);
    (own_tier == tier).then_some(grade)
}

fn tier_and_grade(run: &Run) -> (Tier, f64) {
    match run.way.highway.kind {
        HighwayKind::Road(road) if road.class.is_minor() => (Tier::ServiceRoads, ROAD_GRADE),
        HighwayKind::Road(_) => (Tier::Roads, ROAD_GRADE),
        HighwayKind::Path(path) if path.class == PathClass::Steps => (Tier::Paths, STEPS_GRADE),
        HighwayKind::Path(_) => (Tier::Paths, PATH_GRADE),
    }
}
