//! Opens or generates a scene's city.

use throng::{City, Kind, PerKind};
use throng_maps::{CitySpec, Map};

use super::{budgeted, per_km};
use crate::bounds::MAX_CITY_M;
use crate::console::{self, Bar};
use crate::failure::Result;
use crate::figures::{clock, grouped};
use crate::scene::{CitySource, Scene};

/// A generated city holds this many times its budgets, so that ranges stop short of its edge.
const SPARE_ROOM: f64 = 1.2;
/// Observers are placed two views apart, but need no more than this.
const MAX_OBSERVER_SPACING_M: f64 = 2000.0;
/// The generator's limit.
const MAX_BLOCKS_ACROSS: f64 = 1000.0;

pub fn load_city(scene: &Scene) -> Result<City> {
    bake(&load_map(scene)?)
}

pub fn bake(map: &Map) -> Result<City> {
    let _bar = Bar::new("baking", 0);
    Ok(map.bake()?)
}

pub fn load_map(scene: &Scene) -> Result<Map> {
    let mut bar = Bar::new("preparing the city", 0);
    let progress = &mut |progress| bar.follow(progress);
    Ok(match scene.city {
        CitySource::Map(ref path) => throng_maps::open(path, progress)?,
        CitySource::Generated { seed, size_m, block_m } => {
            let mut spec = CitySpec::default();
            spec.seed = seed.unwrap_or(scene.seed);
            spec.block_m = block_m.unwrap_or(spec.block_m);
            spec.size_m = size_m.unwrap_or(spec.size_m);
            let spec = if size_m.is_none() { grown_to_fit(spec, scene) } else { spec };
            throng_maps::generate(&spec, progress)?
        }
    })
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

pub fn warn_if_over_budget(scene: &Scene, city: &City) {
    let shortfalls = Kind::ON_LANES.into_iter().filter_map(|kind| {
        let (allowed, per_km) = (budgeted(scene, kind), per_km(scene, kind));
        let held = city.weighted_km(kind) * per_km;
        let noun = if kind == Kind::Person { "people" } else { "vehicles" };
        let [held_text, allowed_text] = [held, allowed].map(|count| grouped(count as u64));
        // A density of zero asks for nobody, so there is nothing to explain.
        (per_km > 0.0 && allowed > held).then(|| format!("{held_text} of {allowed_text} {noun}"))
    });
    let shortfalls: Vec<String> = shortfalls.collect();
    if !shortfalls.is_empty() {
        console::warn(&format!(
            "the budgets are more than the city's lanes hold: at {} there is room for about {}",
            clock(scene.hour),
            shortfalls.join(" and ")
        ));
    }
}
