//! A coarse grid of lane density, used to place the cameras and to size the ranges.

use glam::{DVec2, DVec3};
use throng::city::{Lane, LaneFlags, LaneId, LaneKind};
use throng::{City, Kind, PerKind};

const MAX_PATCHES_ACROSS: f64 = 256.0;
const MIN_PATCH_M: f64 = 50.0;
/// The distance around a patch over which its bustle is summed.
const NEIGHBOURHOOD_M: f64 = 250.0;

/// A square of the city that has lanes in it.
#[derive(Clone, Copy, Default)]
pub struct Patch {
    pub centre: DVec2,
    /// Defined as for [`City::weighted_km`].
    pub weighted_km: PerKind<f64>,
    /// The weighted kilometres of both kinds in its neighbourhood.
    pub bustle: f64,
    /// The best lane for a camera to start on.
    pub start: PerKind<Option<LaneId>>,
}

impl Patch {
    pub fn weight(&self) -> f64 {
        self.weighted_km.people + self.weighted_km.vehicles
    }
}

/// Returns every patch that has a usable lane.
pub fn take(city: &City) -> Vec<Patch> {
    let [low, high] = city.bounds().map(|corner| DVec3::from(corner).truncate());
    let side_m = ((high - low).max_element() / MAX_PATCHES_ACROSS).max(MIN_PATCH_M);
    let last = ((high - low) / side_m).floor();
    let columns = last.x as usize + 1;
    let mut grid = vec![Patch::default(); columns * (last.y as usize + 1)];
    let mut best_merit = vec![PerKind::both(None); grid.len()];
    for lane in city.lanes().filter(|lane| !lane.admits().is_empty()) {
        let Some(point) = lane.points().next() else { continue };
        let square =
            ((DVec3::from(point).truncate() - low) / side_m).floor().clamp(DVec2::ZERO, last);
        let index = square.y as usize * columns + square.x as usize;
        let (patch, kind) = (&mut grid[index], lane.kind().traveller());
        let weighted_km = weighted_km(city, lane);
        patch.centre = low + (square + 0.5) * side_m;
        patch.weighted_km[kind] += weighted_km;
        let ordinary = matches!(lane.kind(), LaneKind::Footway | LaneKind::Road);
        let merit = Some((!lane.flags().contains(LaneFlags::TUNNEL), ordinary, weighted_km));
        if merit > best_merit[index][kind] {
            best_merit[index][kind] = merit;
            patch.start[kind] = Some(lane.id());
        }
    }
    sum_bustle(&mut grid, columns, (NEIGHBOURHOOD_M / side_m).ceil() as usize);
    grid.retain(|patch| Kind::ON_LANES.iter().any(|&kind| patch.start[kind].is_some()));
    grid
}

fn weighted_km(city: &City, lane: Lane) -> f64 {
    let share = match lane.kind() {
        LaneKind::Connector => 0.0,
        _ if lane.twin().is_some() => 0.5,
        _ => 1.0,
    };
    let zone = city.zones()[usize::from(lane.zone())].density[lane.kind().traveller()];
    f64::from(lane.length_m() * lane.busyness() * zone) * share / 1000.0
}

fn sum_bustle(grid: &mut [Patch], columns: usize, reach: usize) {
    let rows = grid.len() / columns;
    let near = |at: usize, count: usize| at.saturating_sub(reach)..(at + reach + 1).min(count);
    for index in 0..grid.len() {
        let across = near(index % columns, columns);
        let strips = near(index / columns, rows).map(|row| &grid[row * columns..][across.clone()]);
        grid[index].bustle = strips.flatten().map(Patch::weight).sum();
    }
}
