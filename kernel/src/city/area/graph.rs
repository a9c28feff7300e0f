//! The pathfinding graph of a walk area. It has a node outside each protruding corner, more nodes
//! along the walls and on open ground, and a link from each node to the nearest node in each
//! direction.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use throng_layouts::allocated_bytes;

use super::surface::Surface;
use crate::city::bake::parallel;
use crate::city::buckets::Buckets;
use crate::city::intern::FastMap;

/// The clearance that a path keeps from walls.
pub(crate) const CLEARANCE_M: f32 = 0.2;
/// A corner's node is this far beyond the end of each of its walls, and this far from each wall's
/// line.
const CORNER_M: f32 = 0.32;
/// A node with less clearance than this is beside a straight wall, or in a gap too narrow to use.
const MIN_CLEARANCE_M: f32 = 0.345;
/// The distance of a wall's nodes from the wall: normally, and in a narrow passage.
const BESIDE_WALL_M: [f32; 2] = [0.7, 0.4];
/// The minimum distances between nodes at corners, and along walls. They grow if there are too many
/// nodes.
const CORNERS_APART_M: f32 = 0.3;
const ALONG_WALLS_M: f32 = 2.0;
/// Open ground has about this many nodes along a side, with the spacing clamped to
/// `OPEN_SPACINGS_M`.
const OPEN_NODES_ACROSS: f32 = 16.0;
const OPEN_SPACINGS_M: [f32; 2] = [2.0, 8.0];
const MAX_OPEN_NODES: f32 = 30_000.0;
pub(super) const MAX_NODES: usize = 60_000;
/// The maximum length of a link, in node spacings.
const LINK_SPACINGS: f32 = 2.3;
/// With 16 directions, a path along links is at most 3% longer than a straight line.
const SECTORS: usize = 16;
const TRIES_PER_SECTOR: u8 = 3;
/// When candidates are ordered, a metre of height counts as this many metres, so that nodes on the
/// same storey come first.
const HEIGHT_COST: f32 = 6.0;
/// Nodes that differ in height by more than this cannot replace each other.
const SAME_STOREY_M: f32 = 1.5;
/// How many of the nearest nodes are tried for a path to or from a point.
const MAX_TRIED: usize = 24;

#[derive(Debug)]
pub(super) struct Graph {
    pub nodes: Vec<Vec3>,
    /// For each node, the index of its connected part of the area.
    pub parts: Vec<u16>,
    link_starts: Vec<u32>,
    links: Vec<u16>,
    near_nodes: Buckets,
    reach_m: f32,
}

/// A set of nodes with a minimum spacing.
#[derive(Default)]
struct Scatter {
    nodes: Vec<Vec3>,
    by_square: FastMap<IVec2, Vec<u32>>,
}

impl Scatter {
    const SQUARE_M: f32 = 2.0;

    /// Adds a node, unless an existing node within `apart_m` can be reached in a straight line.
    fn add(&mut self, surface: &Surface, point: Vec3, apart_m: f32) {
        let square = |place: Vec2| (place / Self::SQUARE_M).floor().as_ivec2();
        let (low, high) = (square(point.xy() - apart_m), square(point.xy() + apart_m));
        let squares =
            (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y)));
        let mut near = squares.filter_map(|it| self.by_square.get(&it)).flatten();
        let is_duplicate = |&other: &u32| {
            let other = self.nodes[other as usize];
            other.xy().distance(point.xy()) < apart_m
                && (other.z - point.z).abs() < SAME_STOREY_M
                && surface.is_open(point, other, CLEARANCE_M)
        };
        if !near.any(is_duplicate) {
            self.by_square.entry(square(point.xy())).or_default().push(self.nodes.len() as u32);
            self.nodes.push(point);
        }
    }
}

/// Points on a square lattice over the ground, on every storey.
pub(super) fn lattice(surface: &Surface, spacing_m: f32) -> Vec<Vec3> {
    let [low, high] = surface.bounds();
    let counts = ((high - low) / spacing_m).ceil().as_uvec2();
    let first = (low + high - (counts.as_vec2() - 1.0) * spacing_m) / 2.0;
    let mut points: Vec<Vec3> = Vec::new();
    for (column, row) in (0..counts.y).flat_map(|row| (0..counts.x).map(move |it| (it, row))) {
        let (place, start) =
            (first + Vec2::new(column as f32, row as f32) * spacing_m, points.len());
        for z in surface.ground.heights(place) {
            if points[start..].iter().all(|known| (known.z - z).abs() > SAME_STOREY_M) {
                points.push(place.extend(z));
            }
        }
    }
    points
}

fn scatter(surface: &Surface, spacing_m: f32, thinning: f32) -> Vec<Vec3> {
    let mut scatter = Scatter::default();
    let with_room = |from: Vec3, way: Vec2| {
        let point = surface.under(from + way.extend(0.0))?;
        (surface.clearance_m(point, MIN_CLEARANCE_M) >= MIN_CLEARANCE_M).then_some(point)
    };
    for &[from, to] in &surface.walls {
        let along = (to - from).xy().normalize_or_zero() * CORNER_M;
        let corners = [with_room(from, along.perp() - along), with_room(to, along.perp() + along)];
        for point in corners.into_iter().flatten() {
            scatter.add(surface, point, CORNERS_APART_M * thinning);
        }
    }
    for &[from, to] in &surface.walls {
        let inward = (to - from).xy().normalize_or_zero().perp();
        let count = (from.distance(to) / spacing_m).ceil();
        for foot in (0..count as u32).map(|it| from.lerp(to, (it as f32 + 0.5) / count)) {
            if let Some(point) = BESIDE_WALL_M.iter().find_map(|&m| with_room(foot, inward * m)) {
                scatter.add(surface, point, ALONG_WALLS_M * thinning);
            }
        }
    }
    for point in lattice(surface, spacing_m).into_iter().filter_map(|it| with_room(it, Vec2::ZERO))
    {
        scatter.add(surface, point, spacing_m / 3.0);
    }
    scatter.nodes
}

/// Which of the 16 compass sectors a direction is in.
fn sector(Vec2 { x, y }: Vec2) -> usize {
    let (small, large) = (x.abs().min(y.abs()), x.abs().max(y.abs()));
    let bits = [x < 0.0, y < 0.0, x.abs() < y.abs(), small < 0.414 * large];
    bits.into_iter().fold(0, |sector, bit| 2 * sector + usize::from(bit))
}

fn cost_m(way: Vec3) -> f32 {
    way.xy().length() + HEIGHT_COST * way.z.abs()
}

impl Graph {
    pub fn new(surface: &Surface, surface_m2: f32) -> Result<Self, &'static str> {
        let spacing_m = (surface_m2.sqrt() / OPEN_NODES_ACROSS)
            .clamp(OPEN_SPACINGS_M[0], OPEN_SPACINGS_M[1])
            .max((surface_m2 / MAX_OPEN_NODES).sqrt());
        let mut tries =
            [1.0, 3.0].into_iter().map(|thinning| scatter(surface, spacing_m, thinning));
        let nodes = (tries.find(|nodes| nodes.len() <= MAX_NODES)).ok_or(
            "polygons have too many corners that jut out; simplify them, or divide the area",
        )?;
        let mut graph = Self {
            near_nodes: Buckets::new(&Vec::from_iter(nodes.iter().map(|it| [it.xy(); 2])), 2.0),
            parts: vec![u16::MAX; nodes.len()],
            nodes,
            link_starts: Vec::new(),
            links: Vec::new(),
            reach_m: LINK_SPACINGS * spacing_m,
        };
        let found = parallel::map(&graph.nodes, |&node| graph.links_from(surface, node));
        let pairs = (0..).zip(&found).flat_map(|(from, tos)| tos.iter().map(move |&to| [from, to]));
        let mut pairs: Vec<[u16; 2]> = pairs.flat_map(|[a, b]| [[a, b], [b, a]]).collect();
        pairs.sort_unstable();
        pairs.dedup();
        let start = |node: usize| pairs.partition_point(|pair| usize::from(pair[0]) < node) as u32;
        graph.link_starts = (0..=graph.nodes.len()).map(start).collect();
        graph.links = pairs.iter().map(|pair| pair[1]).collect();
        graph.number_parts();
        Ok(graph)
    }

    fn links_from(&self, surface: &Surface, from: Vec3) -> Vec<u16> {
        let mut near: Vec<(u32, u16)> = (self.near_nodes.around(from.xy(), self.reach_m))
            .filter(|&it| (1.0e-3..self.reach_m).contains(&self.nodes[it].xy().distance(from.xy())))
            .map(|it| (cost_m(self.nodes[it] - from).to_bits(), it as u16))
            .collect();
        near.sort_unstable();
        let mut tries_left = [TRIES_PER_SECTOR; SECTORS];
        let is_linked = |&other: &u16| {
            let to = self.nodes[usize::from(other)];
            let tries = &mut tries_left[sector((to - from).xy())];
            let is_open = *tries > 0 && surface.is_open(from, to, CLEARANCE_M);
            *tries = if is_open { 0 } else { tries.saturating_sub(1) };
            is_open
        };
        near.into_iter().map(|(_, other)| other).filter(is_linked).collect()
    }

    fn number_parts(&mut self) {
        let (mut count, mut open) = (0, Vec::new());
        for first in 0..self.nodes.len() {
            open.extend((self.parts[first] == u16::MAX).then_some(first));
            count += open.len() as u16;
            while let Some(node) = open.pop() {
                if self.parts[node] == u16::MAX {
                    self.parts[node] = count - 1;
                    open.extend(self.linked(node));
                }
            }
        }
    }

    #[inline]
    pub fn linked(&self, node: usize) -> impl Iterator<Item = usize> + use<'_> {
        let [from, to] = [node, node + 1].map(|it| self.link_starts[it] as usize);
        self.links[from..to].iter().map(|&it| it.into())
    }

    /// The nodes nearest to a point, nearest first.
    pub fn nearest(&self, point: Vec3) -> impl Iterator<Item = usize> + use<> {
        let mut nearest = [(u32::MAX, 0); MAX_TRIED];
        for node in self.near_nodes.around(point.xy(), self.reach_m / 2.0) {
            let entry = (cost_m(self.nodes[node] - point).to_bits(), node);
            if entry < nearest[MAX_TRIED - 1] {
                let place = nearest.partition_point(|&known| known < entry);
                nearest[place..].rotate_right(1);
                nearest[place] = entry;
            }
        }
        nearest.into_iter().take_while(|it| it.0 != u32::MAX).map(|(_, node)| node)
    }

    /// The nearest nodes that can be reached in a straight line from a point on the ground.
    pub fn in_sight<'a>(
        &'a self,
        surface: &'a Surface,
        point: Vec3,
    ) -> impl Iterator<Item = usize> + use<'a> {
        let clearance_m = surface.clearance_at(point);
        self.nearest(point)
            .filter(move |&node| surface.is_open(point, self.nodes[node], clearance_m))
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.nodes)
            + allocated_bytes(&self.parts)
            + allocated_bytes(&self.link_starts)
            + allocated_bytes(&self.links)
            + self.near_nodes.memory_bytes()
    }
}

impl Surface {
    /// The wall clearance that a walk from a point can keep. The point may be nearer to a wall than
    /// the usual clearance.
    pub fn clearance_at(&self, point: Vec3) -> f32 {
        0.9 * self.clearance_m(point, CLEARANCE_M / 0.9)
    }
}
