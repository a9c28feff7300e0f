//! The smooth fields that bend the grid and decide what land is used for.

use std::f64::consts::TAU;

use glam::DVec2;

use super::CitySpec;
use super::grid::Grid;
use crate::key::Key;

/// The warp's waves: the wavelength in blocks, and the steepest slope that the wave gives a street.
const WARP_WAVES: [(f64, f64); 3] = [(37.0, 0.13), (21.0, 0.11), (12.0, 0.06)];
const MEANDER_BLOCKS: f64 = 15.0;
const MEANDER_SLOPE: f64 = 0.42;
/// The distance from the river, in blocks, at which the meander has faded to half.
const MEANDER_REACH_BLOCKS: f64 = 3.5;

/// A sine wave over the plane.
struct Wave {
    /// Radians per metre.
    rate: DVec2,
    phase: f64,
}

impl Wave {
    fn new(key: Key, length_m: f64, bearing: f64) -> Self {
        let rate = DVec2::new(libm::cos(bearing), libm::sin(bearing)) * (TAU / length_m);
        Self { rate, phase: key.named("phase").between(0.0, TAU) }
    }

    fn at(&self, point: DVec2) -> f64 {
        libm::sin(self.rate.dot(point) + self.phase)
    }

    /// A shear across the wave that tilts lines by at most `slope`. It preserves areas.
    fn shear(&self, point: DVec2, slope: f64) -> DVec2 {
        self.rate.perp() * (slope / self.rate.length_squared() * self.at(point))
    }
}

pub(super) struct Terrain {
    warp: [(Wave, f64); 3],
    meander: Wave,
    meander_slope: f64,
    river_y_m: f64,
    meander_reach_m: f64,
    /// Where the warp would take the origin.
    drift: DVec2,
}

impl Terrain {
    pub fn new(spec: &CitySpec, grid: &Grid, seed: Key) -> Self {
        let first_bearing = seed.named("bearing").between(0.0, TAU);
        let wave = |index: usize| {
            let (blocks, slope) = WARP_WAVES[index];
            let bearing = first_bearing + index as f64 * TAU / 3.0;
            let key = seed.named("warp").with(index as u64);
            (Wave::new(key, blocks * spec.block_m, bearing), slope)
        };
        let meander_m = MEANDER_BLOCKS * spec.block_m;
        let banks_m = &grid.rows.places_m[grid.south_bank..];
        let mut terrain = Self {
            warp: std::array::from_fn(wave),
            meander: Wave::new(seed.named("meander"), meander_m, 0.0),
            // A town that holds only part of a meander would be tilted as a whole.
            meander_slope: MEANDER_SLOPE * (spec.size_m / meander_m).min(1.0),
            river_y_m: banks_m[0].midpoint(banks_m[1]),
            meander_reach_m: MEANDER_REACH_BLOCKS * spec.block_m,
            drift: DVec2::ZERO,
        };
        // The warp shifts a town that is smaller than the wavelengths as a whole, so recentre it.
        let probes = [-1.0, 1.0].map(|x| [-1.0, 1.0].map(|y| DVec2::new(x, y) * spec.size_m / 4.0));
        terrain.drift = probes.as_flattened().iter().map(|&probe| terrain.bend(probe) / 4.0).sum();
        terrain
    }

    /// Where a point of the plain grid ends up.
    pub fn bend(&self, point: DVec2) -> DVec2 {
        let away = (point.y - self.river_y_m) / self.meander_reach_m;
        let point = point + self.meander.shear(point, self.meander_slope) / (1.0 + away * away);
        let warp: DVec2 = self.warp.iter().map(|(wave, slope)| wave.shear(point, *slope)).sum();
        point + warp - self.drift
    }
}

/// Smooth noise from 0 to 1, whose features are about one unit across.
pub(super) fn noise(key: Key, point: DVec2) -> f64 {
    let corner = point.floor();
    let within = point - corner;
    let ease = within * within * (3.0 - 2.0 * within);
    let value = |x: f64, y: f64| {
        key.with((corner.x + x) as i64 as u64).with((corner.y + y) as i64 as u64).between(0.0, 1.0)
    };
    let row = |y| value(0.0, y) * (1.0 - ease.x) + value(1.0, y) * ease.x;
    row(0.0) * (1.0 - ease.y) + row(1.0) * ease.y
}
