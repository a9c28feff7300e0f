//! Opens or generates a scene's city.

use throng::{City, Kind, PerKind};
use throng_maps::{CitySpec, Map, Progress};

use super::{budgeted, per_km};
use crate::bounds::MAX_CITY_M;
use crate::error::{Result, SceneError};
use crate::scene::{CitySource, Scene};

/// A generated city holds this many times the budgets, so that ranges do not reach its edge.
const SPARE_ROOM: f64 = 1.2;
/// Observers are placed two view distances apart, up to this maximum.
const MAX_OBSERVER_SPACING_M: f64 = 2000.0;
/// The generator's limit.
const MAX_BLOCKS_ACROSS: f64 = 1000.0;

/// Peak memory for generating and baking a block: a fixed part, plus a part per metre of its side. Measured on
/// blocks of 60 to 1,000 m, and rounded down.
const BLOCK_BYTES: f64 = 10_000.0;
const BLOCK_BYTES_PER_M: f64 = 36.0;
/// Vectors grow by doubling, so they reserve more address space than the memory that they use.
const ADDRESS_SPACE_FACTOR: f64 = 1.5;
/// A city that needs less memory than this is generated without a memory check.
const MIN_CHECKED_BYTES: f64 = 256.0e6;

impl Scene {
    /// Opens the scene's map, or generates it. If the allocator cannot reserve enough memory for the city, this
    /// fails before generating it.
    pub fn map(&self, progress: &mut dyn FnMut(Progress)) -> Result<Map> {
        map_within(self, u64::MAX, progress)
    }
}

/// Like [`Scene::map`], but also fails if generating the city needs more than `free_bytes` of memory.
pub fn map_within(
    scene: &Scene,
    free_bytes: u64,
    progress: &mut dyn FnMut(Progress),
) -> Result<Map> {
    let mut map = match scene.city {
        CitySource::Map(ref path) => throng_maps::open(path, progress)?,
        CitySource::Generated { seed, size_m, block_m } => {
            let mut spec = CitySpec::default();
            spec.seed = seed.unwrap_or(scene.seed);
            spec.block_m = block_m.unwrap_or(spec.block_m);
            // Generated buildings would overlap the scene's own.
            spec.buildings = scene.buildings && scene.places.buildings.is_empty();
            spec.size_m = size_m.unwrap_or(spec.size_m);
            spec.all_modes = scene.demand.classes.is_town();
            let spec = if size_m.is_none() { grown_to_fit(spec, scene) } else { spec };
            check_memory(&spec, free_bytes)?;
            throng_maps::generate(&spec, progress)?
        }
    };
    scene.places.add_to(&mut map.plan, &scene.source).map_err(|it| it.in_file(&scene.source))?;
    scene.demand.classes.add_to(&mut map).map_err(|it| it.in_file(&scene.source))?;
    Ok(map)
}

fn check_memory(&CitySpec { size_m, block_m, .. }: &CitySpec, free_bytes: u64) -> Result<()> {
    let across = size_m / block_m;
    let bytes = across * across * (BLOCK_BYTES + BLOCK_BYTES_PER_M * block_m);
    let can_allocate = || {
        let mut trial = Vec::<u8>::new();
        let is_reserved = trial.try_reserve_exact((bytes * ADDRESS_SPACE_FACTOR) as usize).is_ok();
        // Otherwise the compiler may leave the allocation out.
        std::hint::black_box(trial);
        is_reserved
    };
    let lack = match () {
        // The generator reports its own error for too many blocks.
        () if bytes < MIN_CHECKED_BYTES || across > MAX_BLOCKS_ACROSS => return Ok(()),
        () if bytes > free_bytes as f64 => format!("{:.1} GB are free", free_bytes as f64 / 1.0e9),
        () if !can_allocate() => "this process cannot allocate that much".into(),
        () => return Ok(()),
    };
    Err(SceneError(format!(
        "a city with size_m = {size_m:.0} and block_m = {block_m:.0} needs about {:.1} GB of memory, and \
         {lack}; lower size_m or the budgets, or raise block_m",
        bytes / 1.0e9
    )))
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

/// A kind whose budgets exceed what the city's lanes can hold.
#[allow(missing_docs, reason = "only the program uses it")]
pub struct Shortfall {
    pub kind: Kind,
    pub held: f64,
    pub allowed: f64,
}

/// The shortfall of each kind that has one. Budgets that only scaled with the observers are not reported,
/// because the user did not choose them.
pub fn shortfalls(scene: &Scene, city: &City) -> impl Iterator<Item = Shortfall> {
    let is_chosen = scene.observers() == 1 || scene.totals.dots.is_some();
    Kind::ON_LANES.into_iter().filter(move |_| is_chosen).filter_map(|kind| {
        let (allowed, per_km) = (budgeted(scene, kind), per_km(scene, kind));
        let held = city.weighted_km(kind) * per_km;
        // With a density of zero, empty streets are intended.
        (per_km > 0.0 && allowed > held).then_some(Shortfall { kind, held, allowed })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_city_that_needs_more_memory_than_is_free_is_refused_with_both_figures() {
        let scene = Scene::parse(b"[city]\nsize_m = 100000", "huge.toml").unwrap();
        let error = map_within(&scene, 2_000_000_000, &mut |_| panic!("it began")).unwrap_err();
        assert!(error.0.contains("needs about 9.9 GB of memory, and 2.0 GB are free"), "{error}");
    }
}
