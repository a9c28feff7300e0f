//! Checks that stubs move smoothly and that drivers obey traffic lights.

use std::f32::consts::{PI, TAU};

use throng::behaviour::TaskKind;
use throng::city::{LaneId, LaneKind};
use throng::{Activity, Kind, Light, Lights, Stub, WaitCause, World};

use crate::{Fault, Finding};

const MAX_LIGHT_BRAKING_MPS2: f32 = 4.5;
const MAX_YAW_DEG_PER_SECOND: f32 = 60.0;
const MIN_ACTIVITY_SECONDS: f32 = 0.5;
/// Tolerance for the rounding error in a sum of time steps.
const ROUNDING_SECONDS: f32 = 0.005;
/// The road length, in addition to its own length, that a vehicle needs to wait at a light. On a shorter road,
/// the previous light is taken to have let it through.
const WAITING_ROOM_M: f32 = 10.0;

#[derive(Default)]
pub(crate) struct Record {
    /// How long the current activity has lasted, if its start was seen.
    activity_seconds: Option<f32>,
    /// The maximum deceleration since the vehicle last sped up.
    braking_mps2: f32,
    /// The distance driven since the last junction.
    road_m: f32,
    /// The lane whose end the vehicle's front has passed. `red` has the next lanes that were red at that moment.
    passed: Option<LaneId>,
    red: Vec<LaneId>,
}

impl Record {
    pub fn judge(
        &mut self,
        world: &World,
        [last, stub]: [&Stub; 2],
        dt_seconds: f32,
        found: &mut Vec<Finding>,
    ) {
        let mut find = |fault, amount| found.push(Finding::new(world, fault, stub, amount));
        self.activity_seconds = self.activity_seconds.map(|seconds| seconds + dt_seconds);
        if stub.activity != last.activity {
            let is_brief = |&seconds: &f32| seconds < MIN_ACTIVITY_SECONDS - ROUNDING_SECONDS;
            let brief = self.activity_seconds.replace(0.0).filter(is_brief);
            if let Some(seconds) = brief.filter(|_| !may_cut_short(stub.activity)) {
                find(Fault::BriefActivity, seconds);
            }
        }
        if stub.kind != Kind::Vehicle {
            return;
        }
        let turn = ((stub.heading - last.heading + PI).rem_euclid(TAU) - PI).abs();
        if turn.to_degrees() > MAX_YAW_DEG_PER_SECOND * dt_seconds {
            find(Fault::TurnsTooFast, turn.to_degrees() / dt_seconds);
        }
        let braking_mps2 = (last.speed_mps - stub.speed_mps) / dt_seconds;
        self.braking_mps2 =
            if braking_mps2 < 0.0 { 0.0 } else { braking_mps2.max(self.braking_mps2) };
        if let Some(wait) = world.wait(stub.handle) {
            let braking_mps2 = std::mem::take(&mut self.braking_mps2);
            if wait.cause == WaitCause::Signal && braking_mps2 > MAX_LIGHT_BRAKING_MPS2 {
                find(Fault::BrakesHardForLight, braking_mps2);
            }
        }
        if self.enters_on_red(world, stub, dt_seconds) && !may_run_lights(world, stub) {
            find(Fault::EntersOnRed, stub.speed_mps);
        }
    }

    /// The connector that a vehicle takes is known only once its centre is on the connector.
    fn enters_on_red(&mut self, world: &World, stub: &Stub, dt_seconds: f32) -> bool {
        let Some(lane) = stub.lane.and_then(|lane| world.city().lane(lane)) else { return false };
        if lane.kind() == LaneKind::Connector {
            self.road_m = 0.0;
            return std::mem::take(&mut self.red).contains(&lane.id());
        }
        self.road_m += stub.speed_mps * dt_seconds;
        let length_m = world.classes().size_m(stub.look)[0];
        let class = world.classes().of(stub.look);
        let trailing_m = f32::from(class.trailers) * (class.trailer_length_m + class.coupling_m);
        if stub.offset_m + length_m / 2.0 > lane.length_m() + stub.speed_mps * dt_seconds
            && self.passed.replace(lane.id()) != Some(lane.id())
            && self.road_m > length_m + trailing_m + WAITING_ROOM_M
        {
            let is_red = |&next: &LaneId| world.frame().signal(next) == Some(Light::Red);
            self.red = lane.next().filter(is_red).collect();
        }
        false
    }
}

/// A driver may run a red light when fleeing, pursuing or using a siren.
fn may_run_lights(world: &World, stub: &Stub) -> bool {
    world.tasks(stub.handle).any(|it| matches!(it.task.kind, TaskKind::Flee | TaskKind::Pursue(_)))
        || world.vehicle(stub.handle).is_some_and(|it| it.lights.contains(Lights::BEACON))
}

/// Danger ends any activity at once, and brake lights come on without delay.
fn may_cut_short(next: Activity) -> bool {
    matches!(
        next,
        Activity::Running
            | Activity::Cowering
            | Activity::Dead
            | Activity::Fallen
            | Activity::Braking
    )
}
