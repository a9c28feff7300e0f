//! Checks that every jam clears, and that no pedestrian stays standing in the road.

use glam::DVec3;
use throng::{Activity, Handle, Kind, PerKind, Stub, World};

use crate::{Fault, Finding};

const MAX_HELD_SECONDS: f64 = 180.0;
const MAX_ROADWAY_SECONDS: f64 = 10.0;
const MAX_CYCLE_SECONDS: f64 = 30.0;
/// A stub that stays within this distance of one point is making no progress.
const PROGRESS_M: PerKind<f64> = PerKind::new(0.5, 5.0);
/// Half the width of a car. A person this near a road lane's centre line blocks the lane.
const ROADWAY_M: f64 = 0.95;
/// The maximum number of stubs followed when searching for a cycle.
const MAX_CYCLE: usize = 256;

pub(crate) struct Record {
    /// Where and when the stub last made progress.
    anchor: DVec3,
    anchored_seconds: f64,
    /// When a person was last found beside the roadway.
    beside_seconds: f64,
    /// When the stub was last in no cycle, and when it was last seen.
    free_seconds: f64,
    seen_seconds: f64,
}

impl Record {
    pub fn new(stub: &Stub, seconds: f64) -> Self {
        let anchor = stub.position.into();
        Self {
            anchor,
            anchored_seconds: seconds,
            beside_seconds: seconds,
            free_seconds: seconds,
            seen_seconds: seconds,
        }
    }

    pub fn was_seen_at(&self, seconds: f64) -> bool {
        self.seen_seconds == seconds
    }

    pub fn judge(&mut self, world: &World, stub: &Stub, found: &mut Vec<Finding>) {
        let seconds = world.frame().time_seconds();
        let last_seconds = std::mem::replace(&mut self.seen_seconds, seconds);
        let has_pulled_over = stub.kind == Kind::Vehicle && stub.activity == Activity::Standing;
        if self.anchor.distance(stub.position.into()) > PROGRESS_M[stub.kind]
            || has_pulled_over
            || stub.activity == Activity::Dead
        {
            *self = Self::new(stub, seconds);
        }
        // The remaining checks are slow, and once per second is enough.
        if last_seconds.floor() == seconds.floor() {
            return;
        }
        let mut judge = |fault, lasted: f64, max_seconds: f64| {
            if lasted >= max_seconds {
                found.push(Finding::new(world, fault, stub, lasted as f32));
            }
        };
        let held_seconds = seconds - self.anchored_seconds;
        if stub.kind == Kind::Vehicle {
            judge(Fault::VehicleHeld, held_seconds, MAX_HELD_SECONDS);
        } else if held_seconds >= 1.0 && !is_on_roadway(world, stub) {
            self.beside_seconds = seconds;
        } else {
            judge(Fault::StandsOnRoadway, seconds - self.beside_seconds, MAX_ROADWAY_SECONDS);
        }
        if !waits_for_itself(world, stub.handle) {
            self.free_seconds = seconds;
        }
        judge(Fault::WaitingCycle, seconds - self.free_seconds, MAX_CYCLE_SECONDS);
    }
}

fn is_on_roadway(world: &World, stub: &Stub) -> bool {
    world.city().nearest_lane(stub.position, Kind::Vehicle, ROADWAY_M).is_some()
}

fn waits_for_itself(world: &World, stub: Handle) -> bool {
    let blocker = |&waiter: &Handle| world.wait(waiter).map(|wait| wait.on);
    std::iter::successors(blocker(&stub), blocker).take(MAX_CYCLE).any(|other| other == stub)
}
