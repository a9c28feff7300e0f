//! Runs rush hour at a city's busiest place, with the street auditor.

use std::collections::HashMap;
use std::sync::Arc;

use throng::city::LaneKind;
use throng::{
    City, Config, EventKind, Handle, Input, Kind, Observer, PerKind, Reason, Stub, World,
};
use throng_audit::{Auditor, Finding, count_crowded};

use crate::page::Result;
use throng::VehicleClass;
use throng::demand::Demand;

const HOUR: f32 = 17.0;
/// The observer turns a full circle in this time, so that jams are alternately in and out of view.
const TURN_SECONDS: f32 = 120.0;

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub minutes: usize,
    pub steps_per_second: usize,
    /// A multiple of the default density.
    pub density: f32,
    pub seed: u64,
    /// Whether the run has every built-in vehicle class.
    pub is_town: bool,
}

/// The counts from one run.
#[derive(Default)]
pub struct Tally {
    pub auditor: Auditor,
    /// Summed over the checks, which run once per second.
    pub crowded: usize,
    pub seen: PerKind<usize>,
    pub checks: usize,
    /// For each minute: the sum of the vehicles' speeds, the sum of their lanes' speed limits, and the number
    /// of samples.
    speeds: Vec<[f64; 3]>,
    /// The number of members that were ever in the streets. The next field counts despawns by reason. Occupants
    /// are not counted.
    pub members: PerKind<usize>,
    pub removals: Vec<PerKind<usize>>,
    kinds: HashMap<Handle, Kind>,
}

impl Tally {
    fn hear(&mut self, world: &World) {
        self.removals.resize(Reason::ALL.len(), PerKind::default());
        for event in world.frame().events() {
            match (event.kind, world.stub(event.stub)) {
                (EventKind::StubRetired { reason, .. }, _) => {
                    if let Some(kind) = self.kinds.remove(&event.stub) {
                        self.removals[reason as usize][kind] += 1;
                    }
                }
                (EventKind::StubCreated, Some(stub)) if stub.vehicle.is_none() => {
                    self.members[stub.kind] += 1;
                    self.kinds.insert(stub.handle, stub.kind);
                }
                _ => {}
            }
        }
    }

    fn count(&mut self, world: &World, minute: usize) {
        let is_in_street = |stub: &Stub| stub.alpha > 0.0 && stub.vehicle.is_none();
        let stubs: Vec<Stub> = world.stubs().filter(is_in_street).collect();
        (self.crowded, self.checks) = (self.crowded + count_crowded(&stubs), self.checks + 1);
        self.speeds.resize(minute + 1, [0.0; 3]);
        for stub in &stubs {
            self.seen[stub.kind] += 1;
            let road = stub.lane.filter(|_| stub.kind == Kind::Vehicle);
            if let Some(road) = road.and_then(|road| world.city().lane(road)) {
                let terms = [stub.speed_mps, road.speed_limit_mps(), 1.0];
                for (sum, term) in self.speeds[minute].iter_mut().zip(terms) {
                    *sum += f64::from(term);
                }
            }
        }
    }

    /// Returns the mean speed over a range of minutes, and its share of the speed limit.
    pub fn speed(&self, minutes: std::ops::Range<usize>) -> (f64, f64) {
        let [speed, limit, count] = [0, 1, 2]
            .map(|sum| self.speeds[minutes.clone()].iter().map(|sums| sums[sum]).sum::<f64>());
        (speed / count, speed / limit)
    }
}

/// Returns the point on a footway that has the most road within 300 m, out of a sample of a few hundred footways.
pub fn busiest_place(city: &City) -> [f64; 3] {
    let footways: Vec<_> = city.lanes().filter(|lane| lane.kind() == LaneKind::Footway).collect();
    let road_m = |place: [f64; 3]| {
        let is_near = |point: [f64; 3]| (point[0] - place[0]).hypot(point[1] - place[1]) < 300.0;
        let roads = city
            .lanes_around([place[0], place[1]], 300.0)
            .filter(|lane| lane.kind() == LaneKind::Road && lane.points().any(is_near));
        roads.map(|lane| lane.length_m() * lane.busyness()).sum::<f32>() as u64
    };
    let is_off_road = |&place: &[f64; 3]| city.nearest_lane(place, Kind::Vehicle, 6.0).is_none();
    let places =
        footways.iter().step_by(footways.len() / 400 + 1).filter_map(|lane| lane.points().next());
    places.filter(is_off_road).max_by_key(|&place| road_m(place)).unwrap_or_default()
}

pub fn config() -> Config {
    let mut config = Config::default();
    (config.hour, config.day_speed) = (HOUR, 0.0);
    (config.budgets.stubs, config.budgets.actors) = (PerKind::new(24_000, 8000), PerKind::both(0));
    config.budgets.occupants = config.budgets.stubs.vehicles;
    config
}

pub fn town() -> Demand {
    let mut demand = Demand::default();
    demand.classes = VehicleClass::town();
    demand
}

impl Run {
    fn config(&self) -> Config {
        let mut config = config();
        config.density.per_km.people *= self.density;
        config.density.per_km.vehicles *= self.density;
        let step_seconds = config.limits.max_step_seconds.max(1.0 / self.steps_per_second as f32);
        (config.seed, config.limits.max_step_seconds) = (self.seed, step_seconds);
        config
    }

    /// Runs the simulation, and passes each step's new faults to `on_step`.
    pub fn watch(
        &self,
        city: Arc<City>,
        mut on_step: impl FnMut(&World, &[Finding]) -> Result<()>,
    ) -> Result<Tally> {
        let [x, y, z] = busiest_place(&city);
        let mut observer = Observer::new([x, y, z + 1.7], [1.0, 0.0, 0.0]);
        let (mut world, mut tally) = (World::new(city, self.config())?, Tally::default());
        if self.is_town {
            world.set_demand(town())?;
        }
        let rate = self.steps_per_second;
        for step in 0..self.minutes * 60 * rate {
            let angle = step as f32 * std::f32::consts::TAU / (TURN_SECONDS * rate as f32);
            observer.facing = [angle.cos(), angle.sin(), 0.0];
            world.step(&Input::new(1.0 / rate as f64, &[observer]))?;
            tally.hear(&world);
            on_step(&world, &tally.auditor.watch(&world, [0.0; 3]))?;
            if step.is_multiple_of(rate) {
                tally.count(&world, step / (60 * rate));
            }
        }
        Ok(tally)
    }
}
