//! Adds exits where footways run off the map, so that pedestrians walk on and despawn instead of turning round.

use std::collections::HashSet;

use throng::city::{LaneFlags, LaneKind, LanePlan};

use super::degrees;
use crate::key::Key;
use crate::layout::{self, Layout};
use crate::line::{self, Pose};
use crate::survey::graph::Graph;
use crate::survey::roads::Roads;
use crate::survey::tags::Marks;

pub(super) fn add(graph: &Graph, roads: &Roads, layout: &Layout, lanes: &mut Vec<LanePlan>) {
    let paths = graph.vertices.iter().filter(|vertex| vertex.marks.contains(Marks::EDGE));
    let sidewalks = roads.network.edges.iter().flat_map(|&node| layout.corners(node));
    let edges: HashSet<u64> =
        paths.map(|vertex| vertex.key.0).chain(sidewalks.map(|joint| joint.key.0)).collect();
    let degrees = degrees(lanes);
    let ends = lanes.iter().flat_map(|lane| [(lane, lane.from), (lane, lane.to)]);
    let at_edge = ends.filter(|(_, node)| edges.contains(node) && degrees[node] == 1);
    let exits: Vec<LanePlan> = at_edge.map(|(lane, node)| exit(lane, node)).collect();
    lanes.extend(exits);
}

/// Long enough to be a lane, and too short to be noticed.
const EXIT_M: f64 = 1.0;

/// A one-way lane that leads on from an end of `lane` to nowhere.
pub(crate) fn exit(lane: &LanePlan, node: u64) -> LanePlan {
    let last = lane.points.len() - 1;
    let [inner, end] =
        if node == lane.to { [last - 1, last] } else { [1, 0] }.map(|at| lane.points[at].into());
    let beyond = Pose { position: end, direction: line::direction(inner, end) }.ahead(EXIT_M);
    let key = Key(node).named("exit");
    let mut exit = layout::lane(key, LaneKind::Footway, [Key(node), key], &[end, beyond]);
    (exit.two_way, exit.width_m, exit.busyness) = (false, lane.width_m, lane.busyness);
    (exit.flags, exit.zone, exit.source) = (lane.flags | LaneFlags::EDGE, lane.zone, lane.source);
    exit
}
