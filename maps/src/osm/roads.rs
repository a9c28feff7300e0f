//! Divides roads into streets at their junctions, and places signals and crossings.

use std::collections::HashSet;

use throng::PerKind;
use throng::city::LaneFlags;

use super::Warnings;
use super::graph::{Graph, Run};
use super::spans::{Span, Spans};
use super::tags::{Road, RoadClass};
use crate::key::Key;
use crate::line;
use crate::network::{Network, Node, Street};

/// Signals are often mapped at the stop lines, up to this far from their junction.
const SIGNAL_REACH_M: f64 = 35.0;
/// A crossing this near to a junction is part of it.
pub(super) const CROSSING_REACH_M: f64 = 22.0;
/// Keeps a junction's connectors within what the kernel compares.
const MAX_ARMS: u32 = 12;
const NARROW_LANE_M: f32 = 2.2;

pub(super) struct Roads {
    pub network: Network,
    /// What the tags say of each street.
    pub tags: Vec<Road>,
    /// The streets' centre lines.
    pub spans: Spans,
}

impl RoadClass {
    pub fn is_minor(self) -> bool {
        self >= RoadClass::Service
    }

    /// The usual speed limit in km/h, lane width, sidewalk width and busyness.
    fn usual(self) -> (f32, f32, f32, PerKind<f32>) {
        match self {
            RoadClass::Motorway => (110.0, 3.5, 2.0, PerKind::new(0.1, 1.2)),
            RoadClass::Trunk => (70.0, 3.3, 2.5, PerKind::new(0.5, 1.1)),
            RoadClass::Primary => (50.0, 3.2, 3.0, PerKind::new(1.0, 1.0)),
            RoadClass::Secondary => (50.0, 3.1, 3.0, PerKind::new(1.0, 0.9)),
            RoadClass::Tertiary => (50.0, 3.0, 2.5, PerKind::new(0.8, 0.7)),
            RoadClass::Residential => (30.0, 2.8, 2.0, PerKind::new(0.4, 0.4)),
            RoadClass::LivingStreet => (15.0, 2.5, 2.0, PerKind::new(0.6, 0.15)),
            RoadClass::Service => (20.0, 2.4, 1.5, PerKind::new(0.15, 0.1)),
            RoadClass::Driveway => (10.0, 2.2, 1.5, PerKind::new(0.1, 0.05)),
        }
    }
}

/// The network's nodes are the graph's vertices, of which most have no street.
pub(super) fn trace(graph: &Graph, keep_left: bool, warnings: &mut Warnings) -> Roads {
    let through_arms = through_arms(graph);
    let mut network =
        Network { nodes: nodes(graph, &through_arms), keep_left, streets: Vec::new() };
    let mut is_cut: Vec<bool> = (graph.vertices.iter().zip(&network.nodes))
        .map(|(vertex, node)| vertex.road_arms != 2 || node.crossing)
        .collect();
    for (run, _) in road_runs(graph) {
        is_cut[run.vertices[0]] = true;
        is_cut[run.vertices[run.vertices.len() - 1]] = true;
    }
    let (mut tags, mut taken, mut crowded) = (Vec::new(), HashSet::new(), 0);
    let mut arms = vec![0; graph.vertices.len()];
    for (run, road) in road_runs(graph) {
        for (key, vertices) in graph.stretches(run, |vertex| is_cut[vertex], &mut taken) {
            let mut street = street(graph, run, road, key, vertices);
            if street.nodes.iter().any(|&node| arms[node] >= MAX_ARMS) {
                crowded += 1;
                continue;
            }
            for (crossable, node) in street.crossable.iter_mut().zip(street.nodes) {
                arms[node] += 1;
                // A driveway is no reason to cross the road that it leaves.
                let mere_driveway = through_arms[node] == 2 && !network.nodes[node].crossing;
                *crossable &= road.class.is_minor() || !mere_driveway;
                let marked = network.nodes[node].signalled || network.nodes[node].crossing;
                *crossable &= road.class != RoadClass::Trunk || marked;
            }
            network.streets.push(street);
            tags.push(road);
        }
    }
    warnings.count("roads left out of junctions with more than 12 arms", crowded);
    let streets = network.streets.iter().enumerate();
    let spans = streets.flat_map(|(index, street)| Span::all_of(index, &street.line)).collect();
    Roads { network, tags, spans }
}

fn road_runs<'a>(graph: &'a Graph) -> impl Iterator<Item = (&'a Run<'a>, Road)> {
    graph.runs.iter().filter_map(|run| Some((run, run.road()?)))
}

/// How many segments of road end at each vertex, service roads aside.
fn through_arms(graph: &Graph) -> Vec<u32> {
    let mut arms = vec![0; graph.vertices.len()];
    for (run, _) in road_runs(graph).filter(|(_, road)| !road.class.is_minor()) {
        run.vertices.windows(2).flatten().for_each(|&vertex| arms[vertex] += 1);
    }
    arms
}

fn nodes(graph: &Graph, through_arms: &[u32]) -> Vec<Node> {
    let junctions_within = |reach_m| {
        let junctions = (0..graph.vertices.len()).filter(|&vertex| through_arms[vertex] > 2);
        graph.spread(junctions.map(|vertex| (vertex, reach_m)), |run| run.road().map(|_| 1.0))
    };
    let (for_signals, for_crossings) =
        (junctions_within(SIGNAL_REACH_M), junctions_within(CROSSING_REACH_M));
    let vertices = graph.vertices.iter();
    let mut nodes: Vec<Node> = vertices
        .map(|at| Node { key: at.key, position: at.position, signalled: false, crossing: false })
        .collect();
    for (index, vertex) in graph.vertices.iter().enumerate() {
        if let Some((_, junction)) = for_signals[index].filter(|_| vertex.marks.signal) {
            nodes[junction].signalled = true;
        } else if vertex.marks.signal || (vertex.marks.crossing && for_crossings[index].is_none()) {
            nodes[index].crossing = true;
            nodes[index].signalled = vertex.marks.signal;
        }
    }
    // A signal on the approach to a signalled crossing is that crossing's stop line.
    let crossings = (0..nodes.len()).filter(|&vertex| graph.vertices[vertex].marks.crossing);
    let seeds = crossings.filter(|&vertex| nodes[vertex].crossing);
    let near = graph.spread(seeds.map(|at| (at, CROSSING_REACH_M)), |run| run.road().map(|_| 1.0));
    for (index, vertex) in graph.vertices.iter().enumerate() {
        if let Some((_, crossing)) = near[index].filter(|_| !vertex.marks.crossing)
            && std::mem::take(&mut nodes[index].crossing)
        {
            (nodes[index].signalled, nodes[crossing].signalled) = (false, true);
        }
    }
    nodes
}

fn street(graph: &Graph, run: &Run, road: Road, key: Key, vertices: &[usize]) -> Street {
    let (usual_kmh, lane_width_m, sidewalk_width_m, busyness) = road.class.usual();
    let limit_kmh = road.limit_metres_per_hour.map_or(usual_kmh, |limit| limit as f32 / 1000.0);
    let line = graph.line(vertices);
    let length_m = line::length(&line);
    let mut crossable = [road.walkable; 2];
    for ((station_m, _), &vertex) in line::stations(&line).zip(vertices) {
        // Where a path is mapped over the road, that is the crossing.
        if graph.vertices[vertex].path_arms > 1 {
            crossable[0] &= station_m > CROSSING_REACH_M;
            crossable[1] &= length_m - station_m > CROSSING_REACH_M;
        }
    }
    let mut flags = run.flags() | LaneFlags::INFERRED;
    flags.set(LaneFlags::ROUNDABOUT, road.roundabout);
    // The bake keeps only the slots that the mapped footways and the other roads leave room for.
    let is_side_street = (RoadClass::Tertiary..=RoadClass::LivingStreet).contains(&road.class);
    flags.set(LaneFlags::PARKING, is_side_street && flags == LaneFlags::INFERRED);
    Street {
        key,
        nodes: [vertices[0], vertices[vertices.len() - 1]],
        line,
        lanes: road.lanes,
        lane_width_m: if road.narrow { NARROW_LANE_M } else { lane_width_m },
        speed_limit_mps: limit_kmh / 3.6,
        sidewalks: [false; 2],
        sidewalk_width_m,
        has_bays: false,
        crossable,
        busyness,
        zone: 0,
        flags,
    }
}
