//! The obstacles of a fast loose vehicle, and where each may be by the time the vehicle reaches it.

use glam::{DVec3, Vec2, Vec3Swizzles};

use crate::Control;
use crate::Kind;
use crate::city::rules::LARGEST_M;
use crate::movement::Lookout;
use crate::movement::hosted::{Record, Surroundings};
use crate::movement::outline::Outline;
use crate::state::view::Solid;

const MAX_OBSTACLES: usize = 96;
/// The clearance that the vehicle keeps, unless it is already closer.
const CLEARANCE_M: f32 = 0.3;
const PERSON_HALF_M: f32 = 0.3;
/// The maximum deceleration of other vehicles, and the maximum time for which they are assumed to keep their speed.
const OTHERS_BRAKING_MPS2: f32 = 8.0;
const FORESIGHT_SECONDS: f32 = 2.5;
/// The reaction time of other drivers.
const OTHERS_REACTION_SECONDS: f32 = 0.6;
const PEOPLE_FORESIGHT_SECONDS: f32 = 1.2;
/// Another weaving vehicle may move sideways as far as it drives forwards in this time.
const DODGE_SECONDS: f32 = 0.3;

#[derive(Clone, Copy)]
struct Obstacle {
    outline: Outline,
    velocity: Vec2,
    clearance_m: f32,
    /// How long the obstacle counts as moving. Zero for one straight behind, which must avoid the collision itself.
    moving_seconds: f32,
    /// The obstacle's stopping distance, as a time at its current speed. The vehicle does not cut in there.
    stopping_seconds: f32,
}

pub(super) struct Obstacles {
    own: Outline,
    list: [Obstacle; MAX_OBSTACLES],
    len: usize,
}

impl Obstacles {
    /// Collects the obstacles within `reach_m`, by their centres, that pass `matters`. Keeps the nearest if there
    /// are too many.
    pub fn find(
        surroundings: &Surroundings,
        record: &Record,
        reach_m: f32,
        matters: impl Fn(&Outline, Vec2) -> bool,
    ) -> Self {
        let position = DVec3::from(record.position);
        let own = Outline::of(&record.solid(), position.xy());
        let nothing = Obstacle {
            outline: own,
            velocity: Vec2::ZERO,
            clearance_m: 0.0,
            moving_seconds: 0.0,
            stopping_seconds: 0.0,
        };
        let mut obstacles = Self { own, list: [nothing; _], len: 0 };
        let lookout @ Lookout { context, stubs, .. } = surroundings.lookout;
        let vehicles = stubs
            .slots_around(
                context,
                Kind::Vehicle,
                position,
                reach_m + LARGEST_M[1][0] + context.classes.trailing_m(),
            )
            .flat_map(|(slot, _)| lookout.vehicle_solids(slot));
        let bodies = surroundings.all_bodies(record);
        let solids = bodies.chain(vehicles).filter(|solid| solid.is_on_street_of(position));
        let people = surroundings.people(record, reach_m).map(|(centre, velocity)| {
            (
                Outline {
                    centre,
                    along: velocity.normalize_or(own.along),
                    half_m: Vec2::splat(PERSON_HALF_M),
                },
                velocity,
            )
        });
        // A weaving vehicle swings its ends within a step, and two that meet may dodge to the same side.
        let widened = |solid: Solid| {
            let outline = Outline::of(&solid, position.xy());
            let weaves = || {
                stubs.find(solid.stub).is_some_and(|at| {
                    stubs.lane(at).is_none() && stubs.lifecycle(at).control() != Control::Host
                })
            };
            let is_oncoming =
                solid.velocity.dot(own.along) < 0.0 && outline.centre.dot(own.along) > 0.0;
            let swing_m = outline.half_m.x * super::MAX_YAW * context.clock.dt();
            let reach_m =
                swing_m.max(f32::from(is_oncoming) * DODGE_SECONDS * solid.velocity.length());
            let may_turn = !outline.is_person() && solid.velocity != Vec2::ZERO && weaves();
            let dodge_m =
                if may_turn { reach_m.min(0.8 * own.gap_m(&outline).max(0.0)) } else { 0.0 };
            (Outline { half_m: outline.half_m + Vec2::Y * dodge_m, ..outline }, solid.velocity)
        };
        (solids.map(widened))
            .chain(surroundings.parked(record, reach_m).map(|car| (car, Vec2::ZERO)))
            .chain(people)
            .filter(|(outline, _)| outline.centre.length() < reach_m + outline.half_m.element_sum())
            .filter(|(outline, velocity)| matters(outline, *velocity))
            .for_each(|(outline, velocity)| obstacles.add(outline, velocity));
        obstacles
    }

    fn add(&mut self, mut outline: Outline, velocity: Vec2) {
        // A pedestrian who brushes against the vehicle must remain an obstacle, or would be run over.
        if outline.is_person() && self.own.gap_m(&outline) <= 0.0 {
            outline.half_m = Vec2::ZERO;
        }
        let gap_m = self.own.gap_m(&outline);
        if gap_m <= 0.0 {
            return;
        }
        let place = self.own.local(outline.centre);
        let is_behind =
            place.x < -self.own.half_m.x && place.y.abs() < self.own.half_m.y + outline.half_m.y;
        let moving_seconds = match is_behind {
            true => 0.0,
            false if outline.is_person() => PEOPLE_FORESIGHT_SECONDS,
            false => FORESIGHT_SECONDS,
        };
        let stopping_seconds =
            OTHERS_REACTION_SECONDS + velocity.length() / (2.0 * OTHERS_BRAKING_MPS2);
        let is_in_its_way =
            self.own.gap_m(&outline.swept(velocity * stopping_seconds)) < CLEARANCE_M;
        let stopping_seconds =
            if is_in_its_way || outline.is_person() { 0.0 } else { stopping_seconds };
        let obstacle = Obstacle {
            outline,
            velocity,
            clearance_m: CLEARANCE_M.min(0.9 * gap_m),
            moving_seconds,
            stopping_seconds,
        };
        if self.len < MAX_OBSTACLES {
            (self.list[self.len], self.len) = (obstacle, self.len + 1);
            return;
        }
        let squared = |it: &Obstacle| it.outline.centre.length_squared();
        let furthest = self.list.iter_mut().max_by(|a, b| squared(a).total_cmp(&squared(b)));
        if let Some(furthest) = furthest.filter(|it| squared(it) > squared(&obstacle)) {
            *furthest = obstacle;
        }
    }

    /// Whether any obstacle may be at `pose`, which the vehicle reaches between the two given times.
    pub fn block(&self, pose: &Outline, [soonest, latest]: [f32; 2]) -> bool {
        self.list[..self.len].iter().any(|it| {
            let speed_mps = it.velocity.length();
            let [soonest, latest] = [soonest, latest].map(|seconds| seconds.min(it.moving_seconds));
            let braking = soonest.min(speed_mps / OTHERS_BRAKING_MPS2);
            let min_seconds =
                braking * (1.0 - 0.5 * OTHERS_BRAKING_MPS2 * braking / speed_mps.max(1.0e-3));
            let ground = it
                .outline
                .shifted(it.velocity * min_seconds)
                .swept(it.velocity * (latest.max(soonest + it.stopping_seconds) - min_seconds));
            let reach_m = (ground.half_m + pose.half_m).element_sum();
            ground.centre.distance_squared(pose.centre) < reach_m * reach_m
                && pose.gap_m(&ground) < it.clearance_m
        })
    }

    /// Whether moving to `pose` within one step would cause a contact that would otherwise not happen.
    pub fn forbid(&self, pose: &Outline, dt: f32) -> bool {
        self.list[..self.len].iter().any(|it| {
            let then = it.outline.shifted(it.velocity * dt);
            let braked = it
                .outline
                .shifted(it.velocity.move_towards(Vec2::ZERO, OTHERS_BRAKING_MPS2 * dt) * dt);
            let way = pose.centre - it.velocity * dt;
            let is_clipped = way.length() > 1.0
                && self.own.meeting_seconds(&it.outline, -way, 0.0).is_some_and(|at| at < 1.0);
            is_clipped
                || [then, braked]
                    .iter()
                    .any(|it| pose.gap_m(it) < (CLEARANCE_M / 2.0).min(self.own.gap_m(it)))
        })
    }
}
