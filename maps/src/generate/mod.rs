//! The city generator: a warped grid with a river, in districts of a few blocks each.
//!
//! Every choice is keyed by the seed and by what it decides, and all trigonometry is `libm`'s, so
//! a spec gives the same bits on every machine.

mod buildings;
mod districts;
mod furniture;
mod grid;
mod modes;
mod streets;
mod terrain;

use throng::city::CityPlan;
use throng::{Kind, PerKind};

use crate::layout::Layout;
use crate::{Fault, Map, MapError, Progress};
use districts::Land;
use streets::Town;

const MIN_SIZE_M: f64 = 200.0;
const MAX_SIZE_M: f64 = 100_000.0;
const MIN_BLOCK_M: f64 = 60.0;
const MAX_BLOCK_M: f64 = 1000.0;
/// Bounds the memory: a plan takes about 4 kB per block.
const MAX_BLOCKS_ACROSS: f64 = 1000.0;
/// The share of the estimated lane length that a city is sure to have.
const SURE_SHARE: PerKind<f64> = PerKind::new(0.96, 0.99);
/// Each trial size is this much larger than the estimate, so that few trials are needed.
const GROWTH_MARGIN: f64 = 1.01;
/// Estimates from a small city extrapolate badly, so the search first tries a city of this size.
const SAMPLE_BLOCKS_ACROSS: f64 = 60.0;

/// The settings for a generated city.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CitySpec {
    /// The random seed.
    pub seed: u64,
    /// The side of the square that the city roughly fills, from 200 m to 100 km.
    pub size_m: f64,
    /// The mean distance between streets, from 60 to 1,000 m, and at least `size_m / 1000`.
    pub block_m: f64,
    /// Lines the streets with buildings that have doors and kiosks, and paves the middle of each park.
    pub buildings: bool,
    /// Adds bus and tram lines to the avenues and cycleways to the main roads, and sets [`CityPlan::all_modes`].
    pub all_modes: bool,
}

impl Default for CitySpec {
    /// Seed 1, 3 km across, in blocks of 120 m, with no buildings, lines or cycleways.
    fn default() -> Self {
        Self { seed: 1, size_m: 3000.0, block_m: 120.0, buildings: false, all_modes: false }
    }
}

impl CitySpec {
    /// Increases `size_m` until [`City::weighted_km`](throng::City::weighted_km) is at least `wanted_km` for
    /// each kind, or the city reaches its maximum size. It never reduces the size.
    #[must_use]
    pub fn with_weighted_km(mut self, wanted_km: PerKind<f64>) -> Self {
        let largest_m = MAX_SIZE_M.min(self.block_m * MAX_BLOCKS_ACROSS);
        let sample_m = self.block_m * SAMPLE_BLOCKS_ACROSS;
        while self.check().is_ok() && self.size_m < largest_m {
            let held_km = self.sure_weighted_km();
            let shortfall = Kind::ON_LANES.map(|kind| wanted_km[kind] / held_km[kind]);
            let shortfall = shortfall.into_iter().fold(0.0, f64::max);
            if shortfall <= 1.0 {
                break;
            }
            let limit_m = if self.size_m < sample_m { sample_m.min(largest_m) } else { largest_m };
            self.size_m = (self.size_m * shortfall.sqrt() * GROWTH_MARGIN).ceil().min(limit_m);
        }
        self
    }

    /// A lower bound computed from the streets alone, which is much cheaper than laying out their lanes.
    fn sure_weighted_km(&self) -> PerKind<f64> {
        let network = Town::new(self).network;
        let layout = Layout::new(&network);
        let mut total_km = PerKind::both(0.0);
        for (index, street) in network.streets.iter().enumerate() {
            let metres = layout.lane_metres(index);
            let density = Land::ALL[usize::from(street.zone)].density();
            for kind in Kind::ON_LANES {
                let weight = f64::from(street.busyness[kind] * density[kind]);
                total_km[kind] += metres[kind] * weight * SURE_SHARE[kind] / 1000.0;
            }
        }
        total_km
    }

    fn check(&self) -> Result<(), Fault> {
        if !(MIN_SIZE_M..=MAX_SIZE_M).contains(&self.size_m) {
            return Err(Fault::Spec("size_m must be from 200 to 100,000"));
        }
        if !(MIN_BLOCK_M..=MAX_BLOCK_M).contains(&self.block_m) {
            return Err(Fault::Spec("block_m must be from 60 to 1,000"));
        }
        if self.size_m > self.block_m * MAX_BLOCKS_ACROSS {
            return Err(Fault::Spec("size_m must be at most 1,000 times block_m"));
        }
        Ok(())
    }
}

/// Generates a city centred on the origin. The same spec gives the same map on every machine.
pub fn generate(spec: &CitySpec, progress: &mut dyn FnMut(Progress)) -> Result<Map, MapError> {
    spec.check()?;
    let town = Town::new(spec);
    let mut plan = CityPlan::default();
    plan.zones = Land::ALL.map(Land::zone).into();
    let mut layout = Layout::new(&town.network);
    layout.lay(&mut plan, progress);
    for park in &town.parks {
        furniture::lay_park(park, &layout, spec.buildings, &mut plan);
    }
    for street in &town.network.streets {
        furniture::furnish(street, &mut plan);
    }
    if spec.buildings {
        buildings::add(&town, &mut plan);
    }
    if spec.all_modes {
        modes::add(&town, &mut plan)?;
    }
    Ok(Map { road_km: town.network.length_km(), ..Map::from(plan) })
}
