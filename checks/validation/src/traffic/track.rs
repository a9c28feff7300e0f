//! Cars on a test track with no other traffic.

use std::f64::consts::TAU;

use throng::city::{CityPlan, LaneKind, LanePlan};
use throng::{
    City, Command, Config, Driving, Handle, Input, Kind, Observer, PerKind, Priority, Spawn, Stub,
    World,
};

use crate::page::Result;

pub const DT: f64 = 1.0 / 20.0;
pub const CAR_M: f64 = 4.5;

pub struct Track {
    pub world: World,
    pub cars: Vec<Handle>,
    observer: Observer,
}

/// Returns one circular lane around the origin, made of straight pieces 5 m long.
pub fn ring(length_m: f64, limit_mps: f32) -> CityPlan {
    let (mut plan, pieces) = (CityPlan::default(), (length_m / 5.0) as u32);
    let point = |piece: u32| on_ring(length_m, f64::from(piece % pieces) / f64::from(pieces));
    plan.lanes.push(LanePlan::new(1, LaneKind::Road, [1, 1], (0..=pieces).map(point).collect()));
    plan.lanes[0].speed_limit_mps = limit_mps;
    plan
}

/// Returns the point at `share`, from 0 to 1, of the way around a ring.
pub fn on_ring(length_m: f64, share: f64) -> [f64; 3] {
    let (sine, cosine) = (share * TAU).sin_cos();
    [cosine * length_m / TAU, sine * length_m / TAU, 0.0]
}

impl Track {
    /// An empty track, watched from 20 m above a point.
    pub fn new(plan: &CityPlan, driving: Driving, [x, y]: [f64; 2]) -> Result<Self> {
        let mut config = Config::default();
        (config.density.per_km, config.budgets.actors) = (PerKind::both(0.0), PerKind::both(0));
        config.driving = driving;
        let observer = Observer::new([x, y, 20.0], [1.0, 0.0, 0.0]);
        Ok(Self { world: World::new(City::bake(plan)?, config)?, cars: Vec::new(), observer })
    }

    /// Adds a car 4.5 m long at a position. If there is no room, the car spawns as near and as soon as possible.
    pub fn add(&mut self, position: [f64; 3], number: u16) -> Result<()> {
        let mut spawn = Spawn::new(Kind::Vehicle, Priority::Story, position);
        (spawn.force, spawn.look) = (true, 16 * number);
        self.cars.push(self.world.submit(Command::Spawn(spawn))?.stub);
        Ok(())
    }

    /// Adds cars to a ring one at a time, each in the widest gap, until there are `count`.
    pub fn fill_ring(&mut self, length_m: f64, count: usize) -> Result<()> {
        // A long headway slows the cars while the ring fills, so that a new car needs little room.
        let (config, mut slow) = (*self.world.config(), *self.world.config());
        slow.driving.headway_seconds = 10.0;
        self.world.configure(slow)?;
        let deadline = self.world.frame().time_seconds() + 1800.0;
        while self.cars.len() < count {
            let mut shares = self.stubs()?.iter().map(share_of_ring).collect::<Vec<_>>();
            shares.sort_by(f64::total_cmp);
            shares.push(shares.first().map_or(0.1, |first| first + 1.0));
            let widest = shares.windows(2).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])));
            let share = widest.map_or(shares[0], |ends| 0.35 * ends[0] + 0.65 * ends[1]);
            self.add(on_ring(length_m, share), self.cars.len() as u16)?;
            self.run(1.0)?;
            if let Some(stub) =
                self.cars.pop_if(|car| self.world.stub(*car).is_none_or(|car| car.lane.is_none()))
            {
                self.world.submit(Command::Despawn { stub, force: true })?;
            }
            if self.world.frame().time_seconds() > deadline {
                return Err("the ring has no room for its cars".into());
            }
        }
        Ok(self.world.configure(config)?)
    }

    pub fn run(&mut self, seconds: f64) -> Result<()> {
        for _ in 0..(seconds / DT).round() as u32 {
            self.world.step(&Input::new(DT, &[self.observer]))?;
        }
        Ok(())
    }

    pub fn stubs(&self) -> Result<Vec<Stub>> {
        Ok(self
            .cars
            .iter()
            .map(|&car| self.world.stub(car))
            .collect::<Option<_>>()
            .ok_or("a car was despawned")?)
    }
}

pub fn share_of_ring(stub: &Stub) -> f64 {
    (stub.position[1].atan2(stub.position[0]) / TAU).rem_euclid(1.0)
}
