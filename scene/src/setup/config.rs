//! Fits a world's ranges and limits to a scene.

use glam::DVec2;
use throng::{Budgets, Config, Kind, Limits, PerKind, Rate};

use super::per_km;
use crate::census::Patch;
use crate::scene::Scene;

/// The time within which a host builds most actors.
pub const LATENCY_SECONDS: f32 = 0.5;
/// Dots extend this far beyond the view distance, so that they spawn and despawn out of sight.
const BEYOND_VIEW_M: f32 = 100.0;
/// An estimated range is scaled by this, because observers may move into busier streets than they start in.
const AFFORDABLE_SHARE: f32 = 0.9;
/// Zones and scripts may ask for this many times the crowd of the busiest hour.
const SPARE_CROWDS: f64 = 4.0;
/// The budgets that the default limits are sized for. Larger budgets raise the limits in proportion.
const SUITED_DOTS: u32 = 1_000_000;
const SUITED_STUBS: u32 = 100_000;
const SUITED_ACTORS: u32 = 250;
/// Each new stub is an event, so this bounds the frames that a fill takes.
const STUBS_PER_EVENT: u32 = 4;

/// The maximum number of volumes that a world accepts. Each script action may add one.
const MAX_VOLUMES: usize = 1024;
const MAX_HOSTED: u32 = 100_000;
/// Room is reserved for the corpses of this many days, assuming that none is removed.
const KILLING_DAYS: u32 = 8;

/// The config for a scene whose observers begin at `starts`.
pub fn config(scene: &Scene, patches: &[Patch], starts: &[DVec2]) -> Config {
    let mut config = Config::default();
    config.seed = scene.seed;
    config.hour = scene.hour;
    config.buildings = scene.buildings;
    config.day_speed = scene.day_speed;
    config.corpses = scene.corpses;
    config.actors.pool = scene.pooled_actors;
    config.limits.volumes =
        config.limits.volumes.max(scene.script_length().min(MAX_VOLUMES) as u32);
    config.budgets = fitted_budgets(scene, patches);
    config.density = scene.density;
    scene.vehicles.apply(&mut config);
    config.ranges.grow_to_budget = scene.grow_ranges;
    config.ranges.dots_m = dot_ranges_m(scene, patches, starts);
    config.actors.latency_seconds = LATENCY_SECONDS;
    let top_speed_mps = &mut config.concealment.top_speed_mps;
    *top_speed_mps =
        scene.cameras.iter().map(|g| g.speed_mps as f32).fold(*top_speed_mps, f32::max);
    raise_limits(&mut config.limits, &config.budgets, scene.observers());
    // Each corpse is a hosted stub. An action with `at_hour` kills again every day.
    let corpses = config.budgets.stubs.people.min(scene.killings().saturating_mul(KILLING_DAYS));
    config.limits.hosted = (config.limits.hosted + corpses).min(MAX_HOSTED);
    config
}

/// Caps the budgets that scale with the observers at what the city could need, to save memory.
fn fitted_budgets(scene: &Scene, patches: &[Patch]) -> Budgets {
    let (mut budgets, floor) = (scene.budgets(), Budgets::default());
    let crowd = PerKind::from_fn(|kind| {
        let peak = scene.density.hourly[kind].into_iter().fold(0.0, f32::max);
        let km: f64 = patches.iter().map(|patch| patch.weighted_km[kind]).sum();
        (km * f64::from(scene.density.per_km[kind] * peak) * SPARE_CROWDS) as u32
    });
    let fit = |budget: &mut PerKind<u32>, floor: PerKind<u32>| {
        *budget = PerKind::from_fn(|kind| budget[kind].min(crowd[kind].max(floor[kind])));
    };
    if scene.totals.dots.is_none() {
        fit(&mut budgets.dots, floor.dots);
    }
    if scene.totals.stubs.is_none() {
        fit(&mut budgets.stubs, floor.stubs);
    }
    if scene.totals.actors.is_none() {
        budgets.occupants = budgets.occupants.min(crowd.vehicles.max(floor.occupants));
    }
    budgets
}

/// The range covers the view distance, unless the budget runs out sooner at full density: a shorter range looks
/// better than a thin crowd.
fn dot_ranges_m(scene: &Scene, patches: &[Patch], starts: &[DVec2]) -> PerKind<f32> {
    let distance_m = |patch: &Patch| {
        let squares = starts.iter().map(|start| start.distance_squared(patch.centre));
        squares.fold(f64::INFINITY, f64::min).sqrt() as f32
    };
    let mut outwards: Vec<_> = patches.iter().map(|patch| (distance_m(patch), patch)).collect();
    outwards.sort_by(|a, b| a.0.total_cmp(&b.0));
    let affordable_m = |kind: Kind| {
        let mut left = f64::from(scene.budgets().dots[kind]);
        let beyond = outwards.iter().find(|(_, patch)| {
            left -= patch.weighted_km[kind] * per_km(scene, kind);
            left < 0.0
        });
        beyond.map_or(f32::INFINITY, |(distance_m, _)| distance_m * AFFORDABLE_SHARE)
    };
    let wanted_m = scene.longest_view_m() + BEYOND_VIEW_M;
    PerKind::from_fn(|kind| match affordable_m(kind) {
        affordable_m if affordable_m >= wanted_m => wanted_m,
        // Speed and altitude would stretch a fixed range beyond the budget. A growing range stops at the budget.
        _ if scene.grow_ranges => 0.0,
        affordable_m => affordable_m,
    })
}

fn raise_limits(limits: &mut Limits, budgets: &Budgets, observers: u32) {
    let times = |budget: PerKind<u32>, suited: u32| budget.total().div_ceil(suited).max(1);
    let raise = |rate: &mut Rate, times: u32| {
        *rate = Rate::new(rate.per_second * times as f32, rate.per_step * times);
    };
    let actor_times = times(budgets.actors, SUITED_ACTORS);
    raise(&mut limits.dot_changes, times(budgets.dots, SUITED_DOTS));
    raise(&mut limits.spawns, times(budgets.stubs, SUITED_STUBS));
    raise(&mut limits.deletes, times(budgets.stubs, SUITED_STUBS));
    raise(&mut limits.actor_requests, actor_times);
    limits.actors_in_flight *= actor_times;
    limits.commands = limits.commands.max(limits.actors_in_flight);
    limits.events = limits.events.max(budgets.stubs.total() / STUBS_PER_EVENT);
    limits.observers = limits.observers.max(observers);
}
