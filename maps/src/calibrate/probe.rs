//! Runs a city with an observer at each gate, and measures the flow through the gates.

use std::collections::HashMap;

use glam::DVec3;
use throng::city::CityPlan;
use throng::{City, Config, DotOutput, Input, Kind, Observer, PerKind, Rate, World};

use super::gate::{Counted, Gate, WINDOW_M};
use crate::Fault;

const STEP_SECONDS: f32 = 0.25;
/// Flow is sampled at this interval of steps, after the crowd has settled.
const SAMPLE_STEPS: u32 = 8;
const SETTLING_STEPS: u32 = 720;
/// A full run ends when this many members have passed each gate, which measures the flow to about 5%, or after
/// `MAX_STEPS`. Vehicles get more because they arrive in waves and are cheaper to simulate.
const ENOUGH_PASSES: PerKind<f64> = PerKind::new(600.0, 1500.0);
const MAX_STEPS: PerKind<f64> = PerKind::new(12_000.0, 48_000.0);
const DOTS_M: f32 = 450.0;
const NEAREST_PEOPLE_M: f32 = 40.0;
const EYE_HEIGHT_M: f64 = 1.7;
const MAX_MEMBERS: f64 = 400_000.0;

/// Measures the hourly flow through each gate. `effort` is the run's length, as a share of a full run.
pub(super) fn flows(
    plan: &CityPlan,
    kind: Kind,
    gates: &[Gate],
    seed: u64,
    effort: f64,
) -> Result<Vec<f32>, Fault> {
    let to_fault = |error: throng::Error| Fault::Invalid(format!("cannot run the city: {error}"));
    let city = City::bake(plan).map_err(Fault::Bake)?;
    let config = config(&city, kind, gates.len() as u32, seed);
    let mut world = World::new(city, config).map_err(to_fault)?;
    let observer = |(id, gate): (u64, &Gate)| {
        let mut observer =
            Observer::new((gate.position + DVec3::Z * EYE_HEIGHT_M).into(), [1.0, 0.0, 0.0]);
        (observer.id, observer.body_m) = (id, [0.0; 2]);
        observer
    };
    let mut observers: Vec<Observer> = (0..).zip(gates).map(observer).collect();
    let mut counted: HashMap<u64, Vec<(usize, Counted)>> = HashMap::new();
    for (place, gate) in gates.iter().enumerate() {
        gate.lanes.iter().for_each(|&lane| {
            counted.entry(plan.lanes[lane.place].id).or_default().push((place, lane))
        });
    }
    let (mut passes, mut seconds) = (vec![0.0; gates.len()], 0.0);
    for step in 0..SETTLING_STEPS + (MAX_STEPS[kind] * effort) as u32 {
        // Rotate the observers once every two minutes, so that no street is always in view with its spawns blocked.
        let (sine, cosine) =
            libm::sincosf(step as f32 * STEP_SECONDS * std::f32::consts::TAU / 120.0);
        observers.iter_mut().for_each(|observer| observer.facing = [cosine, sine, 0.0]);
        world.step(&Input::new(STEP_SECONDS.into(), &observers)).map_err(to_fault)?;
        if step < SETTLING_STEPS || step % SAMPLE_STEPS != 0 {
            continue;
        }
        let sample_seconds = f64::from(SAMPLE_STEPS as f32 * STEP_SECONDS);
        seconds += sample_seconds;
        for stub in world.stubs().filter(|stub| stub.kind == kind) {
            let lane =
                stub.lane.and_then(|lane| counted.get(&world.city().lane(lane)?.author_id()));
            for (gate, lane) in lane
                .into_iter()
                .flatten()
                .filter(|(_, lane)| lane.position.distance(stub.position.into()) <= WINDOW_M)
            {
                passes[*gate] += f64::from(stub.speed_mps) * sample_seconds / lane.length_m;
            }
        }
        if passes.iter().all(|&passes| passes >= ENOUGH_PASSES[kind] * effort) {
            break;
        }
    }
    Ok(passes.into_iter().map(|passes| (passes * 3600.0 / seconds) as f32).collect())
}

/// The default config, with budgets and limits high enough not to restrict the population.
fn config(city: &City, kind: Kind, observers: u32, seed: u64) -> Config {
    let mut config = Config::default();
    (config.seed, config.day_speed, config.dot_output) = (seed, 0.0, DotOutput::None);
    let per_km = config.density.per_km;
    let room = |own| {
        (2.0 * city.weighted_km(own) * f64::from(per_km[own]) + 1000.0).min(MAX_MEMBERS) as u32
    };
    (config.budgets.stubs, config.budgets.dots) = (PerKind::from_fn(room), PerKind::from_fn(room));
    (config.budgets.actors, config.budgets.occupants, config.budgets.parked_cars) =
        (PerKind::both(0), 0, 0);
    config.ranges.dots_m.people = DOTS_M;
    // Only nearby pedestrians affect the vehicles.
    if kind == Kind::Vehicle {
        config.ranges.stubs_m.people = NEAREST_PEOPLE_M;
        config.ranges.dots_m.people = NEAREST_PEOPLE_M;
    }
    let limits = &mut config.limits;
    (limits.observers, limits.max_step_seconds) = (observers, STEP_SECONDS);
    limits.events = limits.events.max(room(kind) / 4);
    for rate in [&mut limits.spawns, &mut limits.deletes, &mut limits.dot_changes] {
        let times = observers.min(16);
        *rate = Rate::new(rate.per_second * times as f32, rate.per_step * times);
    }
    config
}
