//! Opens or generates a scene's city.

use throng::{City, Kind, PerKind};
use throng_maps::{CitySpec, Map, Progress};

use super::{budgeted, per_km};
use crate::bounds::MAX_CITY_M;
use crate::error::{Result, SceneError};
use crate::scene::{CitySource, Scene};

/// A generated city holds this many times its budgets, so that ranges stop short of its edge.
const SPARE_ROOM: f64 = 1.2;
/// Observers are placed two views apart, but need no more than this.
const MAX_OBSERVER_SPACING_M: f64 = 2000.0;
/// The generator's limit.
const MAX_BLOCKS_ACROSS: f64 = 1000.0;

/// The peak memory of generating and baking a block, and more for each metre of its side. Measured on
/// blocks of 60 to 1,000 m, and rounded down.
const BLOCK_BYTES: f64 = 10_000.0;
const BLOCK_BYTES_PER_M: f64 = 36.0;
/// Lists grow by doubling, so the address space that they take is more than the memory.
const ADDRESS_SPACE_FACTOR: f64 = 1.5;
/// A smaller city is made without asking.
const MIN_CHECKED_BYTES: f64 = 256.0e6;

impl Scene {
    /// Opens the scene's map, or generates it. A city that the allocator has no room for is refused
    /// before it is generated.
    pub fn map(&self, progress: &mut dyn FnMut(Progress)) -> Result<Map> {
        map_within(self, u64::MAX, progress)
    }
}

/// As [`Scene::map`], on a machine that has so much memory free.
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
            // A scene with buildings of its own would find the generator's in their way.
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
        // The generator refuses more blocks than its limit, and says so.
        () if bytes < MIN_CHECKED_BYTES || across > MAX_BLOCKS_ACROSS => return Ok(()),
        () if bytes > free_bytes as f64 => format!("{:.1} GB are free", free_bytes as f64 / 1.0e9),
        () if !can_allocate() => "this process cannot have that much".into(),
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
