//! The figures that tell whether a map came out well.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use throng::city::{Lane, LaneKind};
use throng::{City, Kind, PerKind};

use crate::Map;

/// The size and connectedness of a city.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// Baked lanes. A two-way footway is two, and a long lane several.
    pub lanes: usize,
    /// The straight pieces that lanes are cut into.
    pub fragments: usize,
    /// Footways, crossings and steps. A two-way one counts once.
    pub walk_km: f64,
    /// Road lanes, without the connectors that cross junctions.
    pub drive_km: f64,
    /// The source's road centre lines.
    pub road_km: f64,
    /// Planned lanes that take people over a road.
    pub crossings: usize,
    /// Junctions that have signals.
    pub signals: usize,
    /// Bus stops, shop windows, benches and kerbs.
    pub work_points: usize,
    /// The share of `walk_km` that is mutually reachable, from 0 to 1.
    pub largest_walk_component: f64,
    /// The share of `drive_km` that is mutually reachable, with no change of lane.
    pub largest_drive_component: f64,
}

impl Map {
    /// Measures this map and the `city` that was baked from it.
    pub fn summary(&self, city: &City) -> Summary {
        let lanes = &self.plan.lanes;
        let mut signalled: Vec<u64> =
            lanes.iter().filter(|lane| lane.signal_group != 0).map(|lane| lane.junction).collect();
        signalled.dedup();
        signalled.sort_unstable();
        signalled.dedup();
        let PerKind { people: (walk_km, walk_share), vehicles: (drive_km, drive_share), .. } =
            PerKind::from_fn(|kind| length_and_largest_share(city, kind));
        Summary {
            lanes: city.lane_count(),
            fragments: city.fragment_count(),
            walk_km,
            drive_km,
            road_km: self.road_km,
            crossings: lanes.iter().filter(|lane| lane.kind == LaneKind::Crossing).count(),
            signals: signalled.len(),
            work_points: self.plan.work_points.len(),
            largest_walk_component: walk_share,
            largest_drive_component: drive_share,
        }
    }
}

fn counted_km(lane: Lane) -> f64 {
    let counted = lane.kind() != LaneKind::Connector && !lane.is_reversed();
    if counted { f64::from(lane.length_m()) / 1000.0 } else { 0.0 }
}

fn length_and_largest_share(city: &City, kind: Kind) -> (f64, f64) {
    let lanes = || city.lanes().filter(|lane| lane.kind().traveller() == kind);
    // Lanes come in order of id.
    let ids: Vec<u32> = lanes().map(|lane| lane.id().to_bits()).collect();
    let mut graph = DiGraph::<f64, ()>::with_capacity(ids.len(), ids.len());
    for lane in lanes() {
        graph.add_node(counted_km(lane));
    }
    for (from, lane) in lanes().enumerate() {
        // A person can turn round anywhere.
        let onward = lane.next().chain(lane.twin());
        for to in onward.filter_map(|id| ids.binary_search(&id.to_bits()).ok()) {
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        }
    }
    let (mut total_km, mut largest_km) = (0.0, 0.0_f64);
    for component in kosaraju_scc(&graph) {
        let km: f64 = component.iter().map(|&lane| graph[lane]).sum();
        total_km += km;
        largest_km = largest_km.max(km);
    }
    (total_km, if total_km > 0.0 { largest_km / total_km } else { 0.0 })
}
