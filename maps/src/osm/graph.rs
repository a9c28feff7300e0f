//! The extract's streets in metres: ways as runs of shared vertices, with what is missing or
//! degenerate taken out.

use std::collections::{BinaryHeap, HashSet};

use glam::DVec3;
use petgraph::unionfind::UnionFind;
use throng::city::LaneFlags;

use super::Warnings;
use super::extract::{Extract, Way};
use super::projection::{Projection, wrapped};
use super::tags::{HighwayKind, Marks, Path, Road};
use crate::key::Key;
use crate::{Fault, line};

/// A kilometre inside the kernel's grid, which leaves room for lanes beside the centre lines.
const MAX_HALF_EXTENT_M: f64 = 64_000.0;
const EXTENT_LIMIT: Fault = Fault::PastLimit("a map's streets span at most 128 km each way");
/// No two points of a map that is within the limit are this far apart.
pub(super) const STRAY_M: f64 = 3.0 * MAX_HALF_EXTENT_M;
/// At most one node in this many is taken for a mistake. Any more, and the map is too large.
const NODES_PER_STRAY: usize = 100;
const MAX_STREETS_M: f64 = 1.0e8;
/// Neighbouring nodes nearer than this are one vertex.
const LEAST_SEGMENT_M: f64 = 0.3;
/// A way with no junction for this long is divided all the same, to keep lanes within bounds.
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
    pub projection: Projection,
    pub vertices: Vec<Vertex>,
    pub runs: Vec<Run<'a>>,
    pub road_km: f64,
}

impl<'a> Graph<'a> {
    pub fn new(extract: &'a Extract, warnings: &mut Warnings) -> Result<Self, Fault> {
        let ids = extract.ways.iter().flat_map(|way| &way.nodes);
        let mut used: Vec<usize> = ids.filter_map(|&id| extract.find_node(id)).collect();
        used.sort_unstable();
        used.dedup();
        let projection = centre(extract, &mut used, warnings)?;
        let vertex = |&index: &usize| {
            let node = &extract.nodes[index];
            let place = projection.within(node.degrees(), STRAY_M);
            let place = place.filter(|place| place.abs().max_element() <= MAX_HALF_EXTENT_M);
            let (key, position) = (Key(node.id as u64).named("node"), place?.extend(0.0));
            Some(Vertex { key, position, marks: node.marks, road_arms: 0, path_arms: 0 })
        };
        let vertices = used.iter().map(vertex).collect::<Option<_>>().ok_or(EXTENT_LIMIT)?;
        let runs = runs(extract, &used, warnings);
        let mut graph = Self { projection, vertices, runs, road_km: 0.0 };
        let length_m = |run: &Run| line::length(&graph.line(&run.vertices));
        if graph.runs.iter().map(length_m).sum::<f64>() > MAX_STREETS_M {
            return Err(Fault::PastLimit("a map has at most 100,000 km of streets"));
        }
        let roads = graph.runs.iter().filter(|run| run.road().is_some());
        graph.road_km = roads.map(length_m).fold(0.0, |sum, metres| sum + metres) / 1000.0;
        graph.merge_close_vertices(warnings);
        graph.count_arms();
        Ok(graph)
    }

    pub fn line(&self, vertices: &[usize]) -> Vec<DVec3> {
        vertices.iter().map(|&vertex| self.vertices[vertex].position).collect()
    }

    fn distance_m(&self, from: usize, to: usize) -> f64 {
        line::distance(self.vertices[from].position, self.vertices[to].position)
    }

    fn merge_close_vertices(&mut self, warnings: &mut Warnings) {
        let mut merged = UnionFind::<usize>::new(self.vertices.len());
        for segment in self.runs.iter().flat_map(|run| run.vertices.windows(2)) {
            let [from, to] = [segment[0], segment[1]].map(|vertex| merged.find_mut(vertex));
            if self.distance_m(from, to) < LEAST_SEGMENT_M {
                merged.union(from, to);
                let marks = self.vertices[from].marks.max(self.vertices[to].marks);
                self.vertices[merged.find_mut(from)].marks = marks;
            }
        }
        for run in &mut self.runs {
            run.vertices.iter_mut().for_each(|vertex| *vertex = merged.find_mut(*vertex));
            run.vertices.dedup();
        }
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

    /// Divides a run at the vertices that are `cut`. Each stretch's key comes from its way and its
    /// first segment, so an edit elsewhere leaves it alone.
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
                let mut key = Key(run.way.id as u64).with(first.0).with(second.0);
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

    /// Spreads each seed's value along the runs that have a `loss` for each metre. Gives every
    /// vertex the most that reaches it above zero, with the seed that it came from.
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

/// The projection round the middle of the `used` nodes, from which it removes any strays.
fn centre(
    extract: &Extract,
    used: &mut Vec<usize>,
    warnings: &mut Warnings,
) -> Result<Projection, Fault> {
    let degrees = |&index: &usize| extract.nodes[index].degrees();
    let median = |axis: usize| {
        let mut values: Vec<f64> = used.iter().map(|index| degrees(index)[axis]).collect();
        *values.select_nth_unstable_by(used.len() / 2, f64::total_cmp).1
    };
    if used.is_empty() {
        return Err(Fault::NoStreets);
    }
    let rough = Projection::new([median(0), median(1)]);
    let count = used.len();
    used.retain(|index| rough.within(degrees(index), STRAY_M).is_some());
    if used.is_empty() || count - used.len() > count.div_ceil(NODES_PER_STRAY) {
        return Err(EXTENT_LIMIT);
    }
    warnings.count("street nodes far from all others, left out", count - used.len());
    // Measured from the median, a map across the date line is in one piece.
    let middle = |axis: usize| {
        let offsets =
            || used.iter().map(|index| wrapped(degrees(index)[axis] - rough.origin[axis]));
        let (low, high) = (offsets().fold(0.0, f64::min), offsets().fold(0.0, f64::max));
        rough.origin[axis] + low.midpoint(high)
    };
    Ok(Projection::new([middle(0), middle(1)]))
}

fn runs<'a>(extract: &'a Extract, used: &[usize], warnings: &mut Warnings) -> Vec<Run<'a>> {
    let (mut runs, mut cut_ways) = (Vec::new(), 0);
    for way in &extract.ways {
        let find = |&id: &i64| used.binary_search(&extract.find_node(id)?).ok();
        let vertices: Vec<Option<usize>> = way.nodes.iter().map(find).collect();
        cut_ways += usize::from(vertices.contains(&None));
        for whole in vertices.split(Option::is_none).filter(|whole| whole.len() > 1) {
            runs.push(Run { way, vertices: whole.iter().flatten().copied().collect() });
        }
    }
    warnings.count("ways cut where the file lacks their nodes", cut_ways);
    runs
}
