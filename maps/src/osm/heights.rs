//! Lifts bridges and sinks tunnels by their layer, and slopes the ways that lead to them. The
//! ground is otherwise flat, since the data has no terrain.

use super::graph::{Graph, Run};
use super::tags::PathClass;

const STOREY_M: f64 = 5.5;
const ROAD_GRADE: f64 = 0.08;
const PATH_GRADE: f64 = 0.15;
const STEPS_GRADE: f64 = 0.6;

pub(super) fn raise(graph: &mut Graph) {
    let mut fixed_m: Vec<Option<f64>> = vec![None; graph.vertices.len()];
    // Roads are settled first, so that a footbridge never lifts the road under it.
    for roads in [true, false] {
        let runs = || graph.runs.iter().filter(|run| run.road().is_some() == roads);
        let settled = fixed_m.clone();
        for run in runs().filter(|run| run.way.highway.level != 0) {
            let level_m = f64::from(run.way.highway.level) * STOREY_M;
            for &vertex in run.vertices.iter().filter(|&&vertex| settled[vertex].is_none()) {
                // Where two layers meet, the one nearer the ground holds and the other slopes.
                let nearer = fixed_m[vertex].filter(|other_m| other_m.abs() < level_m.abs());
                fixed_m[vertex] = nearer.or(Some(level_m));
            }
        }
        let [above, below] = [1.0, -1.0].map(|sign| {
            let seeds = fixed_m.iter().enumerate().filter_map(|(at, &m)| Some((at, sign * m?)));
            graph.spread(seeds, |run| (run.road().is_some() == roads).then(|| grade(run)))
        });
        for &vertex in runs().flat_map(|run| &run.vertices) {
            let [up_m, down_m] = [above[vertex], below[vertex]].map(|m| m.map_or(0.0, |m| m.0));
            fixed_m[vertex].get_or_insert(up_m - down_m);
        }
    }
    for (vertex, height_m) in graph.vertices.iter_mut().zip(fixed_m) {
        vertex.position.z = height_m.unwrap_or(0.0);
    }
}

fn grade(run: &Run) -> f64 {
    match run.path() {
        None => ROAD_GRADE,
        Some(path) if path.class == PathClass::Steps => STEPS_GRADE,
        Some(_) => PATH_GRADE,
    }
}
