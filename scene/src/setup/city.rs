//! Opens or generates a scene's city.

use throng::{City, Kind, PerKind};
use throng_maps::{CitySpec, Map, Progress};

use super::{budgeted, per_km};
use crate::bounds::MAX_CITY_M;
use crate::error::Result;
use crate::scene::{CitySource, Scene};

/// A generated city holds this many times its budgets, so that ranges stop short of its edge.
const SPARE_ROOM: f64 = 1.2;
/// Observers are placed two views apart, but need no more than this.
const MAX_OBSERVER_SPACING_M: f64 = 2000.0;
/// The generator's limit.
const MAX_BLOCKS_ACROSS: f64 = 1000.0;

impl Scene {
    /// Opens the scene's map, or generates it.
    pub fn map(&self, progress: &mut dyn FnMut(Progress)) -> Result<Map> {
        Ok(match self.city {
            CitySource::Map(ref path) => throng_maps::open(path, progress)?,
            CitySource::Generated { seed, size_m, block_m } => {
                let mut spec = CitySpec::default();
                spec.seed = seed.unwrap_or(self.seed);
                spec.block_m = block_m.unwrap_or(spec.block_m);
                spec.size_m = size_m.unwrap_or(spec.size_m);
                let spec = if size_m.is_none() { grown_to_fit(spec, self) } else { spec };
                throng_maps::generate(&spec, progress)?
            }
        })
    }
}

fn grown_to_fit(mut spec: CitySpec, scene: &Scene) -> CitySpec {
    let spacing_m = (2.0 * f64::from(scene.longest_view_m())).min(MAX_OBSERVER_SPACING_M);
    let apart_m = f64::from(scene.observers()).sqrt().ceil() * spacing_m;
    spec.size_m = spec.size_m.max(apart_m).min(MAX_CITY_M).min(spec.block_m * MAX_BLOCKS_ACROSS);
    spec.with_weighted_km(PerKind::from_fn(|kind| match per_km(scene, kind) {
        0.0 => 0.0,
        per_km => SPARE_ROOM * budgeted(scene, kind) / per_km,
    }))
}

/// A kind whose budgets are more than the city's lanes hold.
#[allow(missing_docs, reason = "only the program uses it")]
pub struct Shortfall {
    pub kind: Kind,
    pub held: f64,
    pub allowed: f64,
}

/// Each kind that has one. Budgets that have only grown with the observers are nobody's mistake.
pub fn shortfalls(scene: &Scene, city: &City) -> impl Iterator<Item = Shortfall> {
    let is_chosen = scene.observers() == 1 || scene.totals.dots.is_some();
    Kind::ON_LANES.into_iter().filter(move |_| is_chosen).filter_map(|kind| {
        let (allowed, per_km) = (budgeted(scene, kind), per_km(scene, kind));
        let held = city.weighted_km(kind) * per_km;
        // A density of zero asks for nobody, so there is nothing to explain.
        (per_km > 0.0 && allowed > held).then_some(Shortfall { kind, held, allowed })
    })
}
