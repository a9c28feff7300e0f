//! Lays a sparse web of lanes over a walk area. Stubs do not follow the web. It gives the area its
//! ledgers and its dots, and lets routes pass through it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use glam::{Vec3, Vec3Swizzles};

use super::path::PathFinder;
use super::portals::Portal;
use super::{Mesh, WalkArea, graph};
use crate::base::random::{Draw, Purpose};
use crate::city::{LaneFlags, LaneKind, LanePlan};

/// The web's nodes, called *hubs*, are about a quarter of the area's side apart, clamped between
/// the first two values. In a large area they are further apart, up to the third value.
const SPACINGS_M: [f32; 3] = [3.0, 10.0, 24.0];
const USUAL_MAX_HUBS: f32 = 400.0;
const MAX_LANES_AT_HUB: u8 = 24;
/// A lane's width is this multiple of its minimum clearance, so that every member placed on it is
/// on the ground.
const WIDTH_PER_CLEARANCE: f32 = 1.8;
const WIDTHS_M: [f32; 2] = [0.5, 8.0];
/// A landing this near to a hub is merged with the hub.
const SAME_PLACE_M: f32 = 0.5;
/// A lane follows uneven ground to within this height, sampled every `SAMPLE_M`.
const SAG_M: f32 = 0.15;
const SAMPLE_M: f32 = 0.5;
/// An area holds as many people as a footway of this width with the same surface area.
const USUAL_WIDTH_M: f32 = 3.0;

/// The hubs, and the nearest hub for each node of the graph.
struct Hubs {
    nodes: Vec<usize>,
    nearest: Vec<Option<(usize, f32)>>,
}

impl Hubs {
    /// Picks hubs, starting with the nodes that have the most clearance. A node is skipped if a hub
    /// is a short walk away.
    fn spread(Mesh { surface, graph, .. }: &Mesh, is_reached: &[bool], spacing_m: f32) -> Self {
        let mut hubs = Self { nodes: Vec::new(), nearest: vec![None; graph.nodes.len()] };
        let mut order: Vec<usize> = (0..graph.nodes.len()).filter(|&it| is_reached[it]).collect();
        order
            .sort_by_cached_key(|&it| Reverse(surface.clearance_m(graph.nodes[it], 4.0).to_bits()));
        for first in order {
            if hubs.nearest[first].is_some_and(|(_, way_m)| way_m < spacing_m) {
                continue;
            }
            let mut open = BinaryHeap::from([Reverse((0, first))]);
            hubs.nearest[first] = Some((hubs.nodes.len(), 0.0));
            while let Some(Reverse((way, node))) = open.pop() {
                for next in graph.linked(node) {
                    let way_m = f32::from_bits(way) + graph.nodes[node].distance(graph.nodes[next]);
                    if way_m < hubs.nearest[next].map_or(spacing_m, |known| known.1) {
                        hubs.nearest[next] = Some((hubs.nodes.len(), way_m));
                        open.push(Reverse((way_m.to_bits(), next)));
                    }
                }
            }
            hubs.nodes.push(first);
        }
        hubs
    }

    /// The pairs of hubs to join, nearest first. A pair is skipped if both hubs are joined to a
    /// third, by a path that is only slightly longer.
    fn pairs(&self, graph: &graph::Graph) -> Vec<[usize; 2]> {
        let mut borders = BTreeSet::new();
        for (node, own) in self.nearest.iter().enumerate() {
            for (own, next) in graph.linked(node).filter_map(|next| Some(((*own)?, next))) {
                if let Some(other) = self.nearest[next].filter(|other| own.0 < other.0) {
                    let way_m = own.1 + graph.nodes[node].distance(graph.nodes[next]) + other.1;
                    borders.insert((way_m.to_bits(), [own.0, other.0]));
                }
            }
        }
        let (mut joined, mut pairs) =
            (vec![Vec::<(usize, f32)>::new(); self.nodes.len()], Vec::new());
        for (way, [first, second]) in borders {
            let way_m = f32::from_bits(way);
            let is_bypassed = |&(third, first_m): &(usize, f32)| {
                third == second
                    || joined[third]
                        .iter()
                        .any(|it| it.0 == second && first_m + it.1 < 1.45 * way_m)
            };
            let has_room = |hub: usize| joined[hub].len() < MAX_LANES_AT_HUB.into();
            if has_room(first) && has_room(second) && !joined[first].iter().any(is_bypassed) {
                joined[first].push((second, way_m));
                joined[second].push((first, way_m));
                pairs.push([first, second]);
            }
        }
        pairs
    }
}

/// The lanes of the web, and the lanes that join the portals to it.
pub(super) fn lay(area: &WalkArea, mesh: &Mesh, portals: &[Portal]) -> Vec<LanePlan> {
    let Mesh { surface, graph, .. } = mesh;
    let entries: Vec<_> =
        portals.iter().map(|it| graph.in_sight(surface, it.landing).next()).collect();
    let parts: BTreeSet<u16> = entries.iter().flatten().map(|&node| graph.parts[node]).collect();
    let is_reached =
        Vec::from_iter(graph.parts.iter().map(|it| parts.is_empty() || parts.contains(it)));
    let spacing_m = (mesh.surface_m2.sqrt() / 4.0)
        .clamp(SPACINGS_M[0], SPACINGS_M[1])
        .max((mesh.surface_m2 / USUAL_MAX_HUBS).sqrt().min(SPACINGS_M[2]));
    let hubs = Hubs::spread(mesh, &is_reached, spacing_m);
    let node_id = |number: usize| Draw::new(0, Purpose::Placement, area.id, number as u64).bits();
    let hub = |hub: usize| (node_id(hub), graph.nodes[hubs.nodes[hub]]);
    let mut finder = PathFinder::default();
    finder.reserve(graph.nodes.len());
    let mut path = |[(from, start), (to, end)]: [(u64, Vec3); 2]| {
        let (points, clearance_m) = trace(mesh, start, finder.find(mesh, start, end, usize::MAX)?);
        let points = points.into_iter().map(|point| mesh.world(point).into()).collect();
        let width_m = (WIDTH_PER_CLEARANCE * clearance_m).clamp(WIDTHS_M[0], WIDTHS_M[1]);
        Some(LanePlan { width_m, ..LanePlan::new(area.id, LaneKind::Footway, [from, to], points) })
    };
    let mut lanes: Vec<LanePlan> =
        hubs.pairs(graph).into_iter().filter_map(|it| path(it.map(hub))).collect();
    let mut portals_at_hub = vec![0; hubs.nodes.len()];
    for (number, (portal, entry)) in portals.iter().zip(entries).enumerate() {
        let Some((nearest, _)) = entry.and_then(|node| hubs.nearest[node]) else { continue };
        if portals_at_hub[nearest] == MAX_LANES_AT_HUB {
            continue;
        }
        portals_at_hub[nearest] += 1;
        let mut landing = (node_id(hubs.nodes.len() + number), portal.landing);
        match hub(nearest) {
            hub if hub.1.distance(landing.1) < SAME_PLACE_M => landing = hub,
            hub => lanes.extend(path([landing, hub])),
        }
        let points = vec![portal.position.into(), mesh.world(landing.1).into()];
        let lane = LanePlan::new(area.id, LaneKind::Footway, [portal.node, landing.0], points);
        lanes.push(LanePlan { width_m: portal.width_m, ..lane });
    }
    let spans = lanes.iter().flat_map(|lane| lane.points.windows(2));
    let length_m: f64 = spans.map(|it| glam::DVec3::from(it[0]).distance(it[1].into())).sum();
    let surface_m2 = mesh.surface_m2 * reached_share(mesh, &is_reached);
    let busyness = (area.busyness * surface_m2 / USUAL_WIDTH_M / length_m as f32).min(100.0);
    for lane in &mut lanes {
        (lane.busyness, lane.zone, lane.flags) = (busyness, area.zone, LaneFlags::AREA);
    }
    lanes
}

/// The points of a path, with extra points wherever the slope changes, and the path's minimum
/// clearance.
fn trace(Mesh { surface, .. }: &Mesh, start: Vec3, corners: &[Vec3]) -> (Vec<Vec3>, f32) {
    let (mut points, mut clearance_m) = (vec![start], WIDTHS_M[1] / WIDTH_PER_CLEARANCE);
    for &corner in corners {
        let from = points[points.len() - 1];
        let count = (from.xy().distance(corner.xy()) / SAMPLE_M).ceil();
        let mut samples = vec![from];
        for step in 1..=count as u32 {
            let next = from.lerp(corner, step as f32 / count).with_z(samples[samples.len() - 1].z);
            samples.push(surface.under(next).unwrap_or(next));
            clearance_m = surface.clearance_m(samples[samples.len() - 1], clearance_m);
        }
        add_bends(&samples, &mut points);
        points.push(corner);
    }
    (points, clearance_m)
}

/// Adds the evenly spaced samples whose height is too far from a straight line between the ends.
fn add_bends(samples: &[Vec3], points: &mut Vec<Vec3>) {
    let [first, .., last] = *samples else { return };
    let sag_m = |index: usize| {
        (samples[index].z - first.lerp(last, index as f32 / (samples.len() - 1) as f32).z).abs()
    };
    let worst = (1..samples.len() - 1).max_by(|&a, &b| sag_m(a).total_cmp(&sag_m(b)));
    if let Some(index) = worst.filter(|&index| sag_m(index) > SAG_M) {
        add_bends(&samples[..=index], points);
        points.push(samples[index]);
        add_bends(&samples[index..], points);
    }
}

/// The approximate fraction of the surface that is in reachable parts.
fn reached_share(mesh: &Mesh, is_reached: &[bool]) -> f32 {
    if !is_reached.contains(&false) {
        return 1.0;
    }
    let samples = graph::lattice(&mesh.surface, mesh.sample_spacing_m() * 3.0);
    let nodes = samples.iter().filter_map(|&it| mesh.graph.in_sight(&mesh.surface, it).next());
    nodes.filter(|&node| is_reached[node]).count() as f32 / samples.len().max(1) as f32
}
