//! Measures traffic around an obstacle that the player has left in the street.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::{DVec3, Vec3Swizzles};
use throng::city::{Lane, LaneKind};
use throng::{Body, City, Config, Handle, Input, Kind, Observer, PerKind, WaitCause, World};
use throng_audit::{Auditor, Footprint};

use crate::page::Result;
use crate::rush_hour::busiest_place;

const DT_SECONDS: f64 = 0.1;
/// The minimum time that the street runs before the obstacle is placed. The next constant is the maximum.
const SETTLING_SECONDS: f64 = 30.0;
const MAX_SETTLING_SECONDS: f64 = 600.0;
/// A vehicle has passed once it has entered and left this radius around the obstacle.
const PASSING_M: f64 = 20.0;
/// Vehicles within this radius are watched.
const WATCHED_M: f64 = 200.0;
const CAR_M: [f32; 2] = [4.5, 1.9];
const PERSON_M: [f32; 2] = [0.6, 0.6];

/// The kind of obstacle and its location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    CarAcrossJunction,
    PlayerInJunction,
    CarOnCrossing,
    CarInLane,
    /// Blocks the full width of a street.
    Barricade,
}

#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub body: Body,
    pub seed: u64,
    pub minutes: f64,
}

#[derive(Default)]
pub struct Outcome {
    /// The number of vehicles that came near and left again.
    pub passed: usize,
    /// The longest time for which a vehicle within 200 m was stopped.
    pub longest_stand_seconds: f64,
    /// The same, without the time for which the vehicle, or the head of its queue, waited at a signal.
    pub longest_hold_up_seconds: f64,
    /// The number of vehicles that drove into the obstacle.
    pub crashes: usize,
    pub auditor: Auditor,
}

fn point_on(lane: Lane, share: f64) -> (DVec3, f32) {
    let fragment = lane.fragments().nth(lane.fragments().len() / 2);
    let [start, end] = fragment.map_or([DVec3::ZERO; 2], |it| [it.start, it.end].map(DVec3::from));
    (start.lerp(end, share), (end - start).xy().to_angle() as f32)
}

impl Obstacle {
    pub const ALL: [Self; 5] = [
        Self::CarAcrossJunction,
        Self::PlayerInJunction,
        Self::CarOnCrossing,
        Self::CarInLane,
        Self::Barricade,
    ];

    pub const fn title(self) -> &'static str {
        match self {
            Self::CarAcrossJunction => "A car across a junction",
            Self::PlayerInJunction => "The player standing in a junction",
            Self::CarOnCrossing => "A car on a crossing",
            Self::CarInLane => "A car in a lane",
            Self::Barricade => "A barricade across a street",
        }
    }

    /// Returns this obstacle at each suitable place in a city, from the busiest part outwards.
    pub fn places(self, city: &City) -> Vec<Body> {
        let centre = DVec3::from(busiest_place(city));
        let lanes = || city.lanes_around(centre.xy().into(), 300.0);
        let body = |(place, heading): (DVec3, f32), [length_m, width_m]: [f32; 2]| {
            Body::new(place.into(), heading, length_m, width_m)
        };
        let roads = lanes().filter(|lane| lane.kind() == LaneKind::Road && lane.length_m() > 70.0);
        let mut bodies: Vec<Body> = match self {
            Self::CarAcrossJunction => {
                junctions(lanes()).map(|it| body((it, 0.7), CAR_M)).collect()
            }
            Self::PlayerInJunction => {
                junctions(lanes()).map(|it| body((it, 0.0), PERSON_M)).collect()
            }
            Self::CarOnCrossing => (lanes().filter(|lane| lane.kind() == LaneKind::Crossing))
                .map(|lane| point_on(lane, 0.35))
                .filter(|(place, _)| {
                    city.nearest_lane((*place).into(), Kind::Vehicle, 3.0).is_some()
                })
                .map(|(place, heading)| body((place, heading + 1.57), CAR_M))
                .collect(),
            Self::CarInLane => roads.map(|lane| body(point_on(lane, 0.5), CAR_M)).collect(),
            Self::Barricade => roads.map(|lane| body(point_on(lane, 0.5), [1.0, 24.0])).collect(),
        };
        let away_m = |body: &Body| centre.distance(body.position.into());
        bodies.sort_by(|a, b| away_m(a).total_cmp(&away_m(b)));
        let mut apart: Vec<Body> = Vec::new();
        for body in bodies {
            let place = DVec3::from(body.position);
            if apart.iter().all(|other| place.distance(other.position.into()) > 2.0 * PASSING_M) {
                apart.push(body);
            }
        }
        apart
    }
}

/// Returns the centres of the junctions at which at least three streets meet.
fn junctions<'a>(lanes: impl Iterator<Item = Lane<'a>>) -> impl Iterator<Item = DVec3> {
    let connectors = lanes.filter(|lane| lane.kind() == LaneKind::Connector);
    let mut middles: Vec<(u64, DVec3)> =
        connectors.map(|lane| (lane.junction(), point_on(lane, 0.5).0)).collect();
    middles.sort_by_key(|middle| middle.0);
    let junctions = middles.chunk_by(|a, b| a.0 == b.0).filter(|junction| junction.len() >= 6);
    let mean = |all: &[(u64, DVec3)]| all.iter().map(|it| it.1).sum::<DVec3>() / all.len() as f64;
    Vec::from_iter(junctions.map(mean)).into_iter()
}

/// Whether a vehicle waits at a signal, or is in a queue that does.
fn waits_at_signal(world: &World, vehicle: Handle) -> bool {
    const MAX_QUEUE: usize = 100;
    let waits = std::iter::successors(world.wait(vehicle), |wait| world.wait(wait.on));
    let first = waits.take(MAX_QUEUE).find(|wait| wait.cause != WaitCause::Queue);
    first.is_some_and(|wait| wait.cause == WaitCause::Signal)
}

impl Trial {
    /// Watches the place from above with a 360° view, so that no member near it can despawn. Without
    /// `has_obstacle` it measures the normal flow.
    pub fn run(
        &self,
        city: &Arc<City>,
        has_obstacle: bool,
        mut on_step: impl FnMut(&World) -> Result<()>,
    ) -> Result<Outcome> {
        let mut config = Config::default();
        (config.seed, config.hour, config.day_speed) = (self.seed, 12.0, 0.0);
        (config.budgets.actors, config.ranges.stubs_m) =
            (PerKind::both(0), PerKind::new(100.0, 300.0));
        config.ranges.dots_m = PerKind::new(150.0, 500.0);
        let (Body { position, heading, length_m, width_m, .. }, bodies) = (self.body, [self.body]);
        let (place, solid) =
            (DVec3::from(position), Footprint::new(position, heading, [length_m, width_m]));
        let mut observer = Observer::new((place + 20.0 * DVec3::Z).into(), [1.0, 0.0, 0.0]);
        (observer.fov_deg, observer.view_m, observer.body_m) = (360.0, WATCHED_M as f32, [0.0; 2]);
        let (mut world, mut outcome) = (World::new(Arc::clone(city), config)?, Outcome::default());
        let (mut near, mut crashed) = (HashSet::new(), HashSet::new());
        // How long each vehicle has been stopped: in all, and for other causes than a signal.
        let mut stops: HashMap<Handle, [f64; 2]> = HashMap::new();
        let mut placed_seconds = None;
        while placed_seconds
            .is_none_or(|at| world.frame().time_seconds() < at + 60.0 * self.minutes)
        {
            let (observers, seconds) = ([observer], world.frame().time_seconds());
            let mut input = Input::new(DT_SECONDS, &observers);
            input.bodies = if has_obstacle && placed_seconds.is_some() { &bodies } else { &[] };
            world.step(&input)?;
            let vehicles = || world.stubs().filter(|stub| stub.kind == Kind::Vehicle);
            if placed_seconds.is_none() {
                // Place the obstacle only when every vehicle is far enough away to stop for it.
                let is_clear = vehicles().all(|stub| {
                    let reach_m = 1.0 + f64::from(stub.speed_mps * stub.speed_mps) / 8.0;
                    Footprint::of(&world, &stub).overlap_m(&solid) < -reach_m
                });
                if seconds > MAX_SETTLING_SECONDS {
                    return Err(format!("the street at {position:?} is never clear").into());
                }
                placed_seconds = (seconds >= SETTLING_SECONDS && is_clear).then_some(seconds);
                continue;
            }
            outcome.auditor.watch(&world, [0.0; 3]);
            for stub in vehicles() {
                let distance_m = place.distance(stub.position.into());
                let [stood, held_up] = stops.entry(stub.handle).or_default();
                if stub.speed_mps > 0.1 || distance_m > WATCHED_M {
                    (*stood, *held_up) = (0.0, 0.0);
                } else {
                    *stood += DT_SECONDS;
                    *held_up += if waits_at_signal(&world, stub.handle) { 0.0 } else { DT_SECONDS };
                }
                outcome.longest_stand_seconds = outcome.longest_stand_seconds.max(*stood);
                outcome.longest_hold_up_seconds = outcome.longest_hold_up_seconds.max(*held_up);
                if distance_m > PASSING_M {
                    outcome.passed += usize::from(near.remove(&stub.handle));
                    continue;
                }
                near.insert(stub.handle);
                if has_obstacle && Footprint::of(&world, &stub).overlap_m(&solid) > 0.0 {
                    crashed.insert(stub.handle);
                }
            }
            on_step(&world)?;
        }
        Ok(Outcome { crashes: crashed.len(), ..outcome })
    }
}
