//! A survey's streets as runs of shared vertices, with degenerate parts removed.

use std::collections::{BinaryHeap, HashSet};

use glam::DVec3;
use petgraph::unionfind::UnionFind;
use throng::city::LaneFlags;

use super::tags::{Access, HighwayKind, Marks, Path, PathClass, Road};
use super::{Survey, Way};
use crate::key::Key;
use crate::{Fault, Warnings, line};

const MAX_STREETS_M: f64 = 1.0e8;
/// Neighbouring nodes nearer than this are one vertex.
const MIN_SEGMENT_M: f64 = 0.3;
/// A way with no junction for this long is divided anyway, to keep lanes within limits.
const MAX_STRETCH_M: f64 = 5000.0;

pub(super) struct Vertex {
    pub key: Key,
    pub position: DVec3,
    pub marks: Marks,
    /// How many segments of road end here, and how many of path.
    pub road_arms: u32,
    pub path_arms: u32,
}

/// Two or more vertices of one way, with no gap.
pub(super) struct Run<'a> {
    pub way: &'a Way,
    pub vertices: Vec<usize>,
}

impl Run<'_> {
    pub fn road(&self) -> Option<Road> {
        if let HighwayKind::Road(road) = self.way.highway.kind { Some(road) } else { None }
    }

    pub fn path(&self) -> Option<Path> {
        if let HighwayKind::Path(path) = self.way.highway.kind { Some(path) } else { None }
    }

    pub fn flags(&self) -> LaneFlags {
        let mut flags = LaneFlags::empty();
        flags.set(LaneFlags::BRIDGE, self.way.highway.bridge);
        flags.set(LaneFlags::TUNNEL, self.way.highway.tunnel);
        flags
    }
}

pub(super) struct Graph<'a> {
    pub vertices: Vec<Vertex>,
    pub runs: Vec<Run<'a>>,
    /// For each of the survey's points, the vertex that it has become.
    pub vertex_of: Vec<usize>,
    pub road_km: f64,
    pub footway_km: f64,
}

impl<'a> Graph<'a> {
    pub fn new(survey: &'a Survey, warnings: &mut Warnings) -> Result<Self, Fault> {
        let vertices = survey.points.iter().map(|point| Vertex {
            key: point.key,
            position: point.position,
            marks: point.marks,
            road_arms: 0,
            path_arms: 0,
        });
        let runs = survey.ways.iter().map(|way| Run { way, vertices: way.points.clone() });
        let (vertices, runs) = (vertices.collect(), runs.collect());
        let mut graph =
            Self { vertices, runs, vertex_of: Vec::new(), road_km: 0.0, footway_km: 0.0 };
        if graph.length_m(|_| true) > MAX_STREETS_M {
            return Err(Fault::PastLimit("a map has at most 100,000 km of streets"));
        }
        graph.road_km =
            graph.length_m(|run| run.road().is_some_and(|road| road.is_measured)) / 1000.0;
        graph.footway_km =
            graph.length_m(|run| run.path().is_some_and(|path| path.is_footway)) / 1000.0;
        let is_closed =
            |run: &mut Run| run.path().is_some_and(|path| path.access == Access::Closed);
        warnings.unused(
            "paths that are closed or indoors",
            graph.runs.extract_if(.., is_closed).count(),
        );
        graph.runs.iter().for_each(|run| run.way.highway.notes.report(warnings));
        graph.merge_close_vertices(warnings);
        graph.count_arms();
        graph.signal_crossings();
        Ok(graph)
    }

    fn length_m(&self, is_counted: impl Fn(&Run) -> bool) -> f64 {
        let runs = self.runs.iter().filter(|run| is_counted(run));
        runs.fold(0.0, |sum, run| sum + line::length(&self.line(&run.vertices)))
    }

    pub fn line(&self, vertices: &[usize]) -> Vec<DVec3> {
        vertices.iter().map(|&vertex| self.vertices[vertex].position).collect()
    }

    pub fn distance_m(&self, from: usize, to: usize) -> f64 {
        line::distance(self.vertices[from].position, self.vertices[to].position)
    }

    fn merge_close_vertices(&mut self, warnings: &mut Warnings) {
        let mut merged = UnionFind::<usize>::new(self.vertices.len());
        for segment in self.runs.iter().flat_map(|run| run.vertices.windows(2)) {
            let [from, to] = [segment[0], segment[1]].map(|vertex| merged.find_mut(vertex));
            if self.distance_m(from, to) < MIN_SEGMENT_M {
                merged.union(from, to);
                let marks = self.vertices[from].marks | self.vertices[to].marks;
                self.vertices[merged.find_mut(from)].marks = marks;
            }
        }
        for run in &mut self.runs {
            run.vertices.iter_mut().for_each(|vertex| *vertex = merged.find_mut(*vertex));
            run.vertices.dedup();
        }
        self.vertex_of = merged.into_labeling();
        let count = self.runs.len();
        self.runs.retain(|run| run.vertices.len() > 1);
        warnings.count("ways with no length, left out", count - self.runs.len());
    }

    fn count_arms(&mut self) {
        for run in &self.runs {
            for &index in run.vertices.windows(2).flatten() {
                let vertex = &mut self.vertices[index];
                *if run.road().is_some() {
                    &mut vertex.road_arms
                } else {
                    &mut vertex.path_arms
                } += 1;
            }
        }
    }

    /// A crossing's signals may be tagged on its way, or on a node at the kerb, and not on the road.
    fn signal_crossings(&mut self) {
        for (run, path) in self.runs.iter().filter_map(|run| Some((run, run.path()?))) {
            let is_kerb_signal = |&at: &usize| {
                self.vertices[at].road_arms == 0 && self.vertices[at].marks.contains(Marks::SIGNAL)
            };
            let on_roads = run.vertices.iter().filter(|&&at| self.vertices[at].road_arms > 0);
            let on_roads: Vec<usize> = on_roads.copied().collect();
            // If the crossing spans several roads, a signal node does not show which road it is for.
            let has_one_signal = path.class == PathClass::Crossing
                && on_roads.len() == 1
                && run.vertices.iter().any(is_kerb_signal);
            for at in on_roads.into_iter().filter(|_| path.is_signalled || has_one_signal) {
                if !self.vertices[at].marks.contains(Marks::IDLE_SIGNAL) {
                    self.vertices[at].marks |= Marks::SIGNAL | Marks::CROSSING;
                }
            }
        }
    }

    /// Divides a run at the vertices for which `is_cut` is true. Each stretch's key comes from its way and its
    /// first segment, so edits elsewhere do not change it.
    pub fn stretches<'r>(
        &self,
        run: &'r Run,
        is_cut: impl Fn(usize) -> bool,
        taken: &mut HashSet<Key>,
    ) -> Vec<(Key, &'r [usize])> {
        let (mut stretches, mut start, mut length_m) = (Vec::new(), 0, 0.0);
        for end in 1..run.vertices.len() {
            length_m += self.distance_m(run.vertices[end - 1], run.vertices[end]);
            if end + 1 == run.vertices.len()
                || is_cut(run.vertices[end])
                || length_m > MAX_STRETCH_M
            {
                let [first, second] =
                    [start, start + 1].map(|at| self.vertices[run.vertices[at]].key);
                let mut key = Key(run.way.id).with(first.0).with(second.0);
                // A way may go over a segment twice.
                while !taken.insert(key) {
                    key = key.with(end as u64);
                }
                stretches.push((key, &run.vertices[start..=end]));
                (start, length_m) = (end, 0.0);
            }
        }
        stretches
    }

    /// Spreads each seed's value along the runs, subtracting `loss` per metre; runs with no loss are skipped.
    /// Returns, for each vertex, the highest positive value that reaches it, and that value's seed.
    pub fn spread(
        &self,
        seeds: impl Iterator<Item = (usize, f64)>,
        loss: impl Fn(&Run) -> Option<f64>,
    ) -> Vec<Option<(f64, usize)>> {
        let mut edges = Vec::new();
        for (run, loss) in self.runs.iter().filter_map(|run| Some((run, loss(run)?))) {
            for segment in run.vertices.windows(2) {
                let cost = loss * self.distance_m(segment[0], segment[1]);
                edges.extend([(segment[0], segment[1], cost), (segment[1], segment[0], cost)]);
            }
        }
        edges.sort_by_key(|edge| edge.0);
        // Positive floats are in the same order as their bits.
        let seeds = seeds.filter(|&(_, value)| value > 0.0);
        let mut queue: BinaryHeap<_> = seeds.map(|(at, value)| (value.to_bits(), at, at)).collect();
        let mut reached = vec![None; self.vertices.len()];
        while let Some((bits, vertex, seed)) = queue.pop() {
            if reached[vertex].is_some() {
                continue;
            }
            let value = f64::from_bits(bits);
            reached[vertex] = Some((value, seed));
            let onward = edges[edges.partition_point(|edge| edge.0 < vertex)..].iter();
            let onward = onward.take_while(|edge| edge.0 == vertex).filter(|edge| edge.2 < value);
            queue.extend(onward.map(|&(_, to, cost)| ((value - cost).to_bits(), to, seed)));
        }
        reached
    }
}
