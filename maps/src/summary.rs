//! Statistics for judging the quality of a map.

use throng::city::{LaneFlags, LaneKind, LanePlan};
use throng::{City, Kind, PerKind};

use crate::Map;
use crate::connections::{Parts, length_m};

/// The size and connectedness of a city.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of baked lanes. A two-way footway counts as two, and a long lane as several.
    pub lanes: usize,
    /// The number of fragments: the straight pieces that lanes are cut into.
    pub fragments: usize,
    /// The length of open footways, steps and crossings outside junctions and squares. Two-way lanes count once.
    pub walk_km: f64,
    /// The length of open road lanes, excluding the connectors across junctions.
    pub drive_km: f64,
    /// The length of the source's road centre lines.
    pub road_km: f64,
    /// The length of the source's footways, paths and steps.
    pub footway_km: f64,
    /// The number of pedestrian crossings in the plan.
    pub crossings: usize,
    /// The number of junctions with signals.
    pub signals: usize,
    /// The number of bus stops, shop windows, benches and kerbs.
    pub work_points: usize,
    /// The share of `walk_km` that is mutually reachable, from 0 to 1.
    pub largest_walk_component: f64,
    /// The share of `drive_km` that is mutually reachable, by connectors alone. A two-way road
    /// that runs off the map counts as leading back.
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
            PerKind::from_fn(|kind| length_and_largest_share(lanes, kind));
        Summary {
            lanes: city.lane_count(),
            fragments: city.fragment_count(),
            walk_km,
            drive_km,
            road_km: self.road_km,
            footway_km: self.footway_km,
            crossings: lanes.iter().filter(|lane| lane.kind == LaneKind::Crossing).count(),
            signals: signalled.len(),
            work_points: self.plan.work_points.len(),
            largest_walk_component: walk_share,
            largest_drive_component: drive_share,
        }
    }
}

fn length_and_largest_share(lanes: &[LanePlan], kind: Kind) -> (f64, f64) {
    let parts = Parts::mutually_reachable(lanes, kind);
    let (mut total_m, mut largest_m) = (0.0, 0.0);
    for (lane, &part) in lanes.iter().zip(&parts.of_lane) {
        let is_footway =
            lane.junction == 0 && !lane.flags.intersects(LaneFlags::AREA | LaneFlags::EDGE);
        let is_street = lane.kind == LaneKind::Road || (kind == Kind::Person && is_footway);
        if is_street && lane.admits.contains(kind.into()) {
            total_m += length_m(lane);
            largest_m += if part == Some(parts.largest) { length_m(lane) } else { 0.0 };
        }
    }
    (total_m / 1000.0, if total_m > 0.0 { largest_m / total_m } else { 0.0 })
}
