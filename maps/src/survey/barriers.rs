//! Ends roads at the barriers that stop cars, and footways at those that stop people.

use std::collections::HashSet;

use glam::DVec3;
use throng::city::{LaneFlags, LanePlan};

use super::graph::Graph;
use super::roads::Roads;
use super::tags::Marks;
use crate::key::Key;
use crate::layout::Layout;
use crate::layout::turns::LOOP_SETBACK_M;
use crate::network::Street;
use crate::spans::line_of;
use crate::{Warnings, line};

/// What a street needs besides its turning loops: a junction, and room for a car to wait.
const MIN_STREET_M: f64 = 10.0;
/// People turn round this far from a barrier.
const STANDOFF_M: f64 = 0.6;

/// Blocks the ends of streets at barriers. A street with no room left to turn round is closed, as is any street
/// that leads only to it.
pub(super) fn bar_roads(graph: &Graph, roads: &mut Roads, warnings: &mut Warnings) {
    let is_barrier = |&node: &usize| graph.vertices[node].marks.contains(Marks::STOPS_CARS);
    let mut open: Vec<usize> = (0..graph.vertices.len()).filter(is_barrier).collect();
    if open.is_empty() {
        return;
    }
    let streets = &mut roads.network.streets;
    let ends_of =
        |(index, street): (usize, &Street)| [0, 1].map(|end| (street.nodes[end], index, end));
    let mut all_ends: Vec<_> = streets.iter().enumerate().flat_map(ends_of).collect();
    all_ends.sort_unstable();
    let ends_at = |node: usize| {
        let first = all_ends.partition_point(|end| end.0 < node);
        all_ends[first..].iter().take_while(move |end| end.0 == node).map(|end| (end.1, end.2))
    };
    for &node in &open {
        // A barrier mapped on a junction applies to the side roads, if a more major road passes through.
        let class = |(street, _): (usize, usize)| roads.tags[street].class;
        let greatest = ends_at(node).map(class).min();
        let through = ends_at(node).filter(|&end| Some(class(end)) == greatest).count();
        let is_spared = through >= 2 && through < ends_at(node).count();
        for end in ends_at(node).filter(|&end| !(is_spared && Some(class(end)) == greatest)) {
            streets[end.0].mapped.is_barred[end.1] = true;
        }
    }
    let mut closed = 0;
    while let Some(node) = open.pop() {
        let usable = ends_at(node).filter(|&(street, end)| {
            !streets[street].mapped.is_closed && !streets[street].mapped.is_barred[end]
        });
        let usable: Vec<_> = usable.collect();
        let has_lanes =
            |flip: usize| usable.iter().any(|&(it, end)| streets[it].lanes[end ^ flip] > 0);
        if !roads.network.edges.contains(&node)
            && (usable.len() == 1 || !has_lanes(0) || !has_lanes(1))
        {
            usable.iter().for_each(|&(street, end)| streets[street].mapped.is_barred[end] = true);
        }
        for (index, end) in ends_at(node) {
            let street = &mut streets[index];
            if street.mapped.is_barred[end] && !street.mapped.is_closed && !has_room_to_turn(street)
            {
                (street.mapped.is_closed, closed) = (true, closed + 1);
                open.extend(street.nodes);
            }
        }
    }
    warnings.count("roads closed because a barrier leaves no room to turn round", closed);
}

fn has_room_to_turn(street: &Street) -> bool {
    let loops = street.mapped.is_barred.map(f64::from).iter().sum::<f64>();
    !street.lanes.contains(&0)
        && line::length(&street.line) >= loops * LOOP_SETBACK_M + MIN_STREET_M
}

/// Gives each lane that ends at a barrier its own end node, just short of the barrier. Run this after gaps are
/// closed, so that no link bypasses the barrier.
pub(super) fn cut_footways(graph: &Graph, layout: &Layout, lanes: &mut [LanePlan]) {
    let mut nodes = HashSet::new();
    for (index, vertex) in graph.vertices.iter().enumerate() {
        if vertex.marks.contains(Marks::STOPS_PEOPLE) {
            nodes.insert(vertex.key.0);
            let sidewalks = layout.corners(index).filter(|_| vertex.road_arms == 2);
            nodes.extend(sidewalks.map(|joint| joint.key.0));
        }
    }
    for lane in lanes.iter_mut().filter(|lane| !lane.flags.contains(LaneFlags::EDGE)) {
        for end in [0, 1] {
            if !nodes.contains(&[lane.from, lane.to][end]) {
                continue;
            }
            let (line, last) = (line_of(lane), lane.points.len() - 1);
            let [tip, inner]: [DVec3; 2] = [[0, 1], [last, last - 1]][end].map(|at| line[at]);
            let short = tip.move_towards(inner, STANDOFF_M.min(tip.distance(inner) / 3.0));
            let node = if end == 0 { &mut lane.from } else { &mut lane.to };
            *node = Key(*node).with(lane.id).with(end as u64).0;
            lane.points[end * last] = line::rounded(short);
        }
    }
}
