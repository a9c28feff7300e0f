//! Turns the command line into a scene, and a scene into a city.

use throng::{City, Kind, World};
use throng_maps::Map;
use throng_scene::Scene;
use throng_scene::internals::{Overrides, Shortfall, map_within, shortfalls};

use crate::args::RunArgs;
use crate::console::{self, Bar};
use crate::failure::Result;
use crate::figures::{clock, grouped};

/// Loads the input scene, and applies the command-line overrides.
pub fn scene(args: &RunArgs) -> Result<Scene> {
    let RunArgs { seed, hour, frames, dots, stubs, actors, camera, view, observers, .. } = *args;
    let scene = args.input.as_ref().map(Scene::open).transpose()?.unwrap_or_default();
    Ok(Overrides {
        seed,
        hour,
        frames,
        dots,
        stubs,
        actors,
        camera,
        view,
        observers,
        buildings: args.buildings,
        classes: args.classes,
        usual_classes: None,
    }
    .over(scene))
}

pub fn load_city(scene: &Scene) -> Result<City> {
    bake(&load_map(scene)?)
}

pub fn bake(map: &Map) -> Result<City> {
    let _bar = Bar::new("baking", 0);
    Ok(map.bake()?)
}

pub fn load_map(scene: &Scene) -> Result<Map> {
    let mut bar = Bar::new("preparing the city", 0);
    Ok(map_within(scene, free_memory_bytes(), &mut |progress| bar.follow(progress))?)
}

/// The free memory of the machine or container, or `u64::MAX` if it is unknown.
fn free_memory_bytes() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let of_machine = Some(system.available_memory() + system.free_swap()).filter(|&it| it > 0);
    // A container's usage includes its file cache, which can be reclaimed, so use its resident size.
    let of_container =
        system.cgroup_limits().map(|it| it.total_memory.saturating_sub(it.rss) + it.free_swap);
    of_machine.into_iter().chain(of_container).min().unwrap_or(u64::MAX)
}

pub fn warn_if_over_budget(scene: &Scene, world: &World) {
    let shortfalls = shortfalls(scene, world.city()).map(|Shortfall { kind, held, allowed }| {
        let noun = if kind == Kind::Person { "people" } else { "vehicles" };
        format!("{} of {} {noun}", grouped(held as u64), grouped(allowed as u64))
    });
    let shortfalls: Vec<String> = shortfalls.collect();
    if !shortfalls.is_empty() {
        console::warn(&format!(
            "the budgets are more than the city's lanes hold: at {} there is room for about {}",
            clock(world.config().hour),
            shortfalls.join(" and ")
        ));
    }
}
