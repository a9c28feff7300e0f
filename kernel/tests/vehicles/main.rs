//! Vehicles in detail, tested through the public API.

mod drivers;
mod levels;
mod lights;
mod occupants;
mod parking;
#[path = "../world/support/mod.rs"]
#[allow(dead_code, reason = "shared with the other tests")]
mod support;

use throng::city::{CityPlan, LaneKind};
use throng::*;

use support::cities::{add, bake, grid_plan};
use support::{Host, config, deserted};

const BUS: u16 = u16::MAX;

/// An eastward road 1,200 m long, with a footway on its right.
fn street() -> CityPlan {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Road, &[[-600.0, 0.0], [600.0, 0.0]]);
    add(&mut plan, LaneKind::Footway, &[[-600.0, -3.6], [600.0, -3.6]]);
    plan
}

/// With no crowd, and watched all round from beside the middle, at 30 steps a second.
fn watched(plan: &CityPlan, change: impl FnOnce(&mut Config)) -> Host {
    let config = config(|config| {
        deserted(config);
        change(config);
    });
    let mut host = Host::new(&bake(plan), config).with_loners();
    host.move_to(0.0, -12.0);
    (host.observers[0].fov_deg, host.dt) = (360.0, 1.0 / 30.0);
    host.filled()
}

/// A small town with its usual traffic, at 30 steps a second, before the first step.
fn town(change: impl FnOnce(&mut Config)) -> Host {
    let mut plan = grid_plan(4, [0.0; 2]);
    for lane in &mut plan.lanes {
        lane.flags |= city::LaneFlags::PARKING;
    }
    let config = config(|config| {
        config.density.per_km = PerKind::new(5.0, 20.0);
        change(config);
    });
    let mut host = Host::new(&bake(&plan), config);
    host.dt = 1.0 / 30.0;
    host
}

impl Host {
    /// Puts a vehicle, which stays, at a place.
    fn put(&mut self, [x, y]: [f64; 2], look: u16) -> Handle {
        let mut spawn = Spawn::new(Kind::Vehicle, Priority::Story, [x, y, 0.0]);
        (spawn.force, spawn.look) = (true, look);
        let stub = self.submit(Command::Spawn(spawn)).stub;
        self.step();
        assert!(self.stub(stub).lane.is_some(), "{spawn:?} was not placed");
        stub
    }

    fn vehicle(&self, stub: Handle) -> VehicleDetail {
        self.world.vehicle(stub).expect("the vehicle is gone")
    }

    /// The field that a command is refused by, which must change nothing.
    fn refusal(&mut self, command: Command) -> &'static str {
        let before = self.world.state_hash();
        let error = self.world.submit(command).unwrap_err();
        assert_eq!(self.world.state_hash(), before);
        error.field
    }
}
