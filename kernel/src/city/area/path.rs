//! Shortest paths over a walk area: A* over its graph, followed by string pulling. The search is
//! implemented here because it runs inside a step, where nothing may allocate.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;
use throng_layouts::{allocated_bytes, reserve_total};

use super::Mesh;
use super::graph::CLEARANCE_M;

/// The maximum number of visible nodes at each end that a search may start from or end at.
const MAX_END_NODES: usize = 6;
const NO_PARENT: u16 = u16::MAX;
/// A node is queued again when a shorter path to it is found.
const OPEN_PER_NODE: usize = 4;
/// String pulling stops looking ahead after this many consecutive nodes that are out of sight.
const MAX_HIDDEN: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
struct Visit {
    /// The search that wrote this entry, so that nothing needs clearing between searches.
    search: u64,
    cost_m: f32,
    parent: u16,
}

/// Scratch space. No result depends on an earlier search.
#[derive(Debug, Default)]
pub(crate) struct PathFinder {
    search: u64,
    visits: Vec<Visit>,
    open: BinaryHeap<Reverse<(u32, u16)>>,
    points: Vec<Vec3>,
    /// The work done by searches, counted in nodes visited and distance tested. The caller resets
    /// it.
    pub work: u32,
}

impl PathFinder {
    pub fn reserve(&mut self, nodes: usize) {
        self.visits.resize(self.visits.len().max(nodes), Visit::default());
        self.open.clear();
        self.open.reserve_exact(OPEN_PER_NODE * nodes);
        reserve_total(&mut self.points, nodes + 2);
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.visits)
            + allocated_bytes(&self.points)
            + self.open.capacity() * size_of::<(u32, u16)>()
    }

    /// The first corners of the shortest path between two points on the ground, up to
    /// `max_corners`. A complete path ends with `to`.
    pub fn find(
        &mut self,
        mesh: &Mesh,
        from: Vec3,
        to: Vec3,
        max_corners: usize,
    ) -> Option<&[Vec3]> {
        let clearance_m = mesh.surface.clearance_at(from).min(mesh.surface.clearance_at(to));
        self.work +=
            1 + (from.distance(to) / if mesh.surface.is_level { 16.0 } else { 2.0 }) as u32;
        self.points.clear();
        self.points.push(to);
        if !mesh.surface.is_open(from, to, clearance_m) {
            let last = self.search(mesh, from, to)?;
            let parent =
                |&node: &usize| Some(self.visits[node].parent).filter(|&it| it != NO_PARENT);
            let back = std::iter::successors(Some(last), |node| parent(node).map(usize::from));
            self.points.extend(back.map(|node| mesh.graph.nodes[node]));
            self.points.reverse();
            self.pull_straight(mesh, from, max_corners);
        }
        Some(&self.points)
    }

    /// Runs A*, and returns the last node of the path.
    fn search(
        &mut self,
        Mesh { surface, graph, .. }: &Mesh,
        from: Vec3,
        to: Vec3,
    ) -> Option<usize> {
        let mut ends = [usize::MAX; MAX_END_NODES];
        ends.iter_mut().zip(graph.in_sight(surface, to)).for_each(|(end, node)| *end = node);
        let part = *graph.parts.get(ends[0])?;
        self.search += 1;
        self.open.clear();
        let reach = |finder: &mut Self, node: usize, cost_m: f32, parent: u16| {
            let visit = &mut finder.visits[node];
            let is_shorter = visit.search != finder.search || cost_m < visit.cost_m;
            if is_shorter && finder.open.len() < OPEN_PER_NODE * graph.nodes.len() {
                *visit = Visit { search: finder.search, cost_m, parent };
                let rank = cost_m + graph.nodes[node].distance(to);
                finder.open.push(Reverse((rank.to_bits(), node as u16)));
            }
        };
        for node in
            graph.in_sight(surface, from).take(MAX_END_NODES).filter(|&it| graph.parts[it] == part)
        {
            reach(self, node, graph.nodes[node].distance(from), NO_PARENT);
        }
        while let Some(Reverse((rank, index))) = self.open.pop() {
            let node = usize::from(index);
            let (point, cost_m) = (graph.nodes[node], self.visits[node].cost_m);
            if rank != (cost_m + point.distance(to)).to_bits() {
                continue;
            }
            if ends.contains(&node) {
                return Some(node);
            }
            self.work += 1;
            for next in graph.linked(node) {
                reach(self, next, cost_m + point.distance(graph.nodes[next]), index);
            }
        }
        None
    }

    /// Drops every point that can be skipped in a straight line from the previous corner.
    fn pull_straight(&mut self, Mesh { surface, .. }: &Mesh, from: Vec3, max_corners: usize) {
        let (mut corner, mut clearance_m) = (from, surface.clearance_at(from));
        let (mut kept, mut next) = (0, 0);
        while next < self.points.len() && kept < max_corners {
            let mut index = next + 1;
            while index < self.points.len().min(next + 1 + MAX_HIDDEN) {
                self.work += 1;
                if surface.is_open(corner, self.points[index], clearance_m) {
                    next = index;
                }
                index += 1;
            }
            (corner, clearance_m) = (self.points[next], CLEARANCE_M);
            self.points[kept] = corner;
            (kept, next) = (kept + 1, next + 1);
        }
        self.points.truncate(kept);
    }
}
