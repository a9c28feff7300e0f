//! Collision avoidance for a loose vehicle returning to a lane. The vehicle tests a few arcs. It waits for
//! obstacles that will pass, steers round those that will not, and reverses if it can do neither.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::surroundings::Reach;
use super::{AT_REST_MPS, Record, Surroundings};
use crate::movement::outline::{Outline, trailers_of};
use crate::state::view::Solid;
use crate::{Control, WaitCause};

/// Maximum curvature, in radians per metre.
pub(super) const MAX_CURVATURE: f32 = 0.22;
/// The deceleration assumed in planning.
const BRAKING_MPS2: f32 = 3.0;
/// The number of poses tested on each arc, and the minimum and maximum distance between two poses.
const POSES: usize = 20;
const STRIDE_M: [f32; 2] = [0.25, 3.0];
/// The clearance round the vehicle, and the extra clearance per second of step length, as obstacles move meanwhile.
const CLEARANCE_M: f32 = 0.25;
const CLEARANCE_MPS: f32 = 0.8;
/// The vehicle stays outside the stopping distance of other vehicles, assuming this reaction time and deceleration.
const REACTION_SECONDS: f32 = 0.6;
const OTHERS_BRAKING_MPS2: f32 = 4.0;
const TRAFFIC_M: f32 = 80.0;
/// When two returning vehicles are this close, the one behind waits.
const TURN_TAKING_M: f32 = 3.0;
const BACKING_MPS: f32 = 1.5;
const BACKING_SECONDS: f32 = 2.5;

/// What a vehicle does in one step.
pub(super) struct Steering {
    /// Negative in reverse.
    pub wanted_mps: f32,
    /// The change of heading per metre, forwards or in reverse.
    pub curvature: f32,
    /// The free distance forwards, and in reverse.
    pub free_m: [f32; 2],
}

/// How an obstacle is expected to behave.
#[derive(Clone, Copy, PartialEq)]
enum Obstacle {
    /// The obstacle will move on by itself.
    Passing,
    /// The obstacle is stopped, perhaps for this vehicle, and may move off at any time.
    Waiting,
    Fixed,
}

struct Arc {
    curvature: f32,
    poses: [Outline; POSES],
    /// The number of leading poses that are clear of all obstacles, and of the obstacles that will not pass.
    free: usize,
    unblocked: usize,
}

impl Arc {
    fn new(mut pose: Outline, curvature: f32, stride_m: f32) -> Self {
        let turn = Vec2::new(1.0, curvature * stride_m.abs()).normalize();
        let poses = std::array::from_fn(|_| {
            pose.along = pose.along.rotate(turn);
            pose.centre += pose.along * stride_m;
            pose
        });
        Self { curvature, poses, free: POSES, unblocked: POSES }
    }

    fn shorten(&mut self, clear: usize, obstacle: Obstacle) {
        self.free = self.free.min(clear);
        if obstacle != Obstacle::Passing {
            self.unblocked = self.unblocked.min(clear);
        }
    }
}

/// The first trailer of the vehicle.
#[derive(Clone, Copy)]
struct Towed {
    outline: Outline,
    /// From the hitch to the trailer's axle, which is at its centre.
    drawbar_m: f32,
}

impl Towed {
    /// Its outlines as the vehicle goes through `poses`.
    fn behind(self, poses: &[Outline]) -> impl Iterator<Item = Outline> {
        poses.iter().scan(self.outline, move |trailer, pose| {
            let hitch = pose.centre - pose.along * pose.half_m.x;
            trailer.along = (hitch - trailer.centre).normalize_or(trailer.along);
            trailer.centre = hitch - trailer.along * self.drawbar_m;
            Some(*trailer)
        })
    }
}

struct Outlook {
    towed: Option<Towed>,
    own: Outline,
    dt: f32,
    stride_m: f32,
    /// Forwards: desired, straight, left and right. In reverse: desired and straight.
    arcs: [Arc; 6],
    /// The direction that resolves an overlap: 1 for forwards, -1 for reverse, or 0 if there is no overlap.
    parting: f32,
    gives_way: bool,
}

impl Outlook {
    fn avoid(&mut self, other: &Outline, obstacle: Obstacle) {
        let reach_m = self.stride_m * POSES as f32 + self.own.half_m.x;
        let drift_m = if obstacle == Obstacle::Fixed { 0.0 } else { CLEARANCE_MPS * self.dt };
        // A section may pass an obstacle that is already within the clearance, but must not get closer.
        let min_gap_m = |section: &Outline| {
            let gap_m = section.gap_m(other);
            (gap_m > 0.0 && gap_m <= reach_m).then(|| (CLEARANCE_M + drift_m).min(0.9 * gap_m))
        };
        if let Some(min_m) = min_gap_m(&self.own) {
            let apart_m = self.own.half_m.length() + other.half_m.length() + 2.0 * min_m;
            for arc in &mut self.arcs {
                let is_clear = |pose: &&Outline| {
                    pose.centre.distance_squared(other.centre) > apart_m * apart_m
                        || pose.gap_m(other) >= min_m
                };
                let clear = arc.poses[..arc.unblocked].iter().take_while(is_clear).count();
                arc.shorten(clear, obstacle);
            }
        }
        if let Some(towed) = self.towed
            && let Some(min_m) = min_gap_m(&towed.outline)
        {
            for arc in &mut self.arcs {
                let clear =
                    towed.behind(&arc.poses).take_while(|pose| pose.gap_m(other) >= min_m).count();
                arc.shorten(clear, obstacle);
            }
        }
    }

    /// `is_ahead` decides which of the two goes forwards if they overlap.
    fn add(&mut self, other: Outline, velocity: Vec2, obstacle: Obstacle, is_ahead: bool) {
        if !other.is_person() && self.own.gap_m(&other) <= 0.0 {
            self.parting = if is_ahead || self.parting < 0.0 { -1.0 } else { 1.0 };
        }
        self.avoid(&other, obstacle);
        if velocity != Vec2::ZERO {
            let stopping_seconds = velocity.length() / (2.0 * OTHERS_BRAKING_MPS2);
            self.avoid(
                &other.swept(velocity * (self.dt + REACTION_SECONDS + stopping_seconds)),
                Obstacle::Passing,
            );
        }
    }

    fn add_body(&mut self, surroundings: &Surroundings, record: &Record, solid: &Solid) {
        let other = Outline::of(solid, DVec3::from(record.position).xy());
        let stubs = surroundings.lookout.stubs;
        let is_returning = !other.is_person()
            && stubs
                .find(solid.stub)
                .is_some_and(|at| stubs.lifecycle(at).control() != Control::Host);
        // Both vehicles compute the same order, unless they face each other. Then each is ahead of the other.
        let goes_along = is_returning && self.own.along.dot(other.along) > 0.0;
        let forward = if goes_along { self.own.along + other.along } else { self.own.along };
        let lead_m = other.centre.dot(forward);
        let is_ahead =
            if lead_m.abs() > 0.05 { lead_m > 0.0 } else { goes_along && solid.stub < record.stub };
        self.gives_way |= goes_along && is_ahead && self.own.gap_m(&other) < TURN_TAKING_M;
        let obstacle = match is_returning {
            _ if solid.velocity.length() >= AT_REST_MPS => Obstacle::Passing,
            true => Obstacle::Waiting,
            false => Obstacle::Fixed,
        };
        self.add(other, solid.velocity, obstacle, is_ahead);
    }

    /// The speed from which the vehicle can stop within the free length of an arc.
    fn safe_mps(&self, arc: &Arc) -> f32 {
        let (lag_mps, free_m) = (BRAKING_MPS2 * self.dt, arc.free as f32 * self.stride_m);
        ((lag_mps * lag_mps + 2.0 * BRAKING_MPS2 * free_m).sqrt() - lag_mps).max(0.0)
    }
}

fn look(surroundings: &Surroundings, record: &Record, curvature: f32) -> Outlook {
    let (lookout, position) = (surroundings.lookout, DVec3::from(record.position));
    let (dt, speed_mps) = (lookout.context.clock.dt(), Vec3::from(record.velocity).length());
    let stopping_m = speed_mps * (dt + speed_mps / (2.0 * BRAKING_MPS2));
    let stride_m = (stopping_m / POSES as f32).clamp(STRIDE_M[0], STRIDE_M[1]);
    let half_m = Vec2::from(record.size_m) / 2.0;
    let own = Outline { centre: Vec2::ZERO, along: record.facing.into(), half_m };
    let [left, right] = [MAX_CURVATURE, -MAX_CURVATURE];
    let arcs =
        [(curvature, 1.0), (0.0, 1.0), (left, 1.0), (right, 1.0), (curvature, -1.0), (0.0, -1.0)]
            .map(|(curvature, way)| Arc::new(own, curvature, way * stride_m));
    let towed = lookout.stubs.trains.of(record.stub).and_then(|train| {
        let outline = Outline::of(&trailers_of(train, record.solid()).next()?, position.xy());
        Some(Towed { outline, drawbar_m: train.coupling_m + train.half_m[0] })
    });
    let mut outlook = Outlook { towed, own, dt, stride_m, arcs, parting: 0.0, gives_way: false };

    let reach_m =
        stride_m * POSES as f32 + half_m.length() + towed.map_or(0.0, |it| 2.0 * it.drawbar_m);
    let reach = Reach {
        radius_m: reach_m + CLEARANCE_M + CLEARANCE_MPS * dt,
        seconds: dt + REACTION_SECONDS,
        braking_mps2: OTHERS_BRAKING_MPS2,
    };
    surroundings
        .bodies(record, reach)
        .for_each(|solid| outlook.add_body(surroundings, record, &solid));
    for (slot, solid) in surroundings.vehicles(record, TRAFFIC_M, reach) {
        let other = Outline::of(&solid, position.xy());
        let waits = lookout.stubs.drivers[slot.block()].cause[slot.row()].is(WaitCause::Body);
        let obstacle = if waits { Obstacle::Waiting } else { Obstacle::Passing };
        outlook.add(other, solid.velocity, obstacle, other.centre.dot(own.along) > 0.0);
    }
    for car in surroundings.parked(record, reach_m) {
        outlook.add(car, Vec2::ZERO, Obstacle::Fixed, car.centre.dot(own.along) > 0.0);
    }
    for (centre, _) in surroundings.people(record, reach_m) {
        outlook.avoid(&Outline { centre, along: own.along, half_m: Vec2::ZERO }, Obstacle::Passing);
    }
    outlook
}

/// Chooses the safe speed and curvature that are closest to the desired ones.
pub(super) fn choose(
    surroundings: &Surroundings,
    record: &mut Record,
    [wanted_mps, curvature]: [f32; 2],
    top_mps: f32,
) -> Steering {
    let outlook = look(surroundings, record, curvature);
    let [wanted, straight, left, right, back_turning, back] = &outlook.arcs;
    let speed_mps = Vec3::from(record.velocity).xy().dot(record.facing.into());
    record.backing_seconds = (record.backing_seconds - outlook.dt).max(0.0);
    let (arc, wanted_mps) = if outlook.parting != 0.0 {
        (if outlook.parting > 0.0 { straight } else { back }, outlook.parting * top_mps)
    } else if outlook.gives_way {
        (straight, 0.0)
    } else if record.backing_seconds > 0.0 {
        let arc = if back_turning.free > 0 { back_turning } else { back };
        record.backing_seconds *= f32::from(arc.free > 0);
        (arc, -BACKING_MPS)
    } else {
        let open = [wanted, straight, left, right].into_iter().find(|arc| arc.unblocked == POSES);
        // With no clear arc, go as far as possible. Each attempt turns the vehicle a little.
        let arc =
            open.unwrap_or(if wanted.free == 0 && speed_mps > top_mps { straight } else { wanted });
        if arc.unblocked == 0 && wanted_mps > 0.0 && speed_mps.abs() < AT_REST_MPS {
            record.backing_seconds = BACKING_SECONDS;
        }
        (arc, wanted_mps)
    };
    // A vehicle that is still rolling in the opposite direction keeps straight.
    let is_with_it = speed_mps * wanted_mps >= 0.0 && (wanted_mps != 0.0 || speed_mps >= 0.0);
    let (ahead, behind) = match (is_with_it, wanted_mps < 0.0) {
        (true, false) => (arc, back),
        (true, true) => (straight, arc),
        (false, _) => (straight, back),
    };
    Steering {
        wanted_mps: wanted_mps.clamp(-outlook.safe_mps(behind), outlook.safe_mps(ahead)),
        curvature: if is_with_it { arc.curvature } else { 0.0 },
        free_m: [ahead, behind].map(|arc| arc.free as f32 * outlook.stride_m),
    }
}
