//! The tasks with a moving target: following, pursuing, confronting and boarding.

use glam::{DVec3, Vec2, Vec3Swizzles};
use throng_layouts::Location;

use super::perform::Move;
use super::routine::Memory;
use super::turn::Thinker;
use super::{Act, Flank, Journey, Task, find_living};
use crate::base::api::task::PACES;
use crate::base::classes::is_large;
use crate::movement::open_ground::OpenGround;
use crate::movement::outline::Outline;
use crate::state::stubs::intent::Aim;
use crate::state::stubs::kind_at;
use crate::state::view::Solid;
use crate::{Activity, Handle, Kind};

/// A person this close to a target goes straight to it, if the ground is open.
const STRAIGHT_M: f32 = 15.0;
/// A person this close to where a vehicle has been sent waits for it there.
const PICKUP_M: f32 = 100.0;
/// A confronting person stops this far from a vehicle's centre, and this far from any other target.
const FROM_VEHICLE_M: i8 = 3;
const FROM_PERSON_M: i8 = 1;
/// A follower closes this fraction of its excess distance per second, and stops if the result is below this speed.
const CLOSING_PER_SECOND: f32 = 0.4;
const MIN_FOLLOWING_MPS: f32 = 0.3;
const WALKING_MPS: f32 = 1.34;
/// Within this distance, a vehicle follows its target's trail. Further away, it may try to intercept the target,
/// aiming up to this time ahead.
const TRAIL_M: f32 = 45.0;
const MAX_LEAD_SECONDS: f32 = 5.0;
const CLOSING_MPS: f32 = 18.0;
/// A target slower than this is boxed in, by vehicles this far ahead of or behind it and this far beside it.
const BOXING_MPS: f32 = 2.0;
const BOX_LENGTH_M: f32 = 6.0;
const BOX_WIDTH_M: f32 = 2.6;
/// The maximum deceleration expected of a target.
const TARGET_BRAKING_MPS2: f32 = 8.0;
/// A passenger waits this far from a vehicle's side, and boards from within this distance of that point.
const DOOR_M: f32 = 0.6;
const AT_DOOR_M: f64 = 0.7;
const STANDING_MPS: f32 = 0.1;

impl Thinker<'_> {
    /// Moves a person to a point: along the lanes, then in a straight line for the last stretch.
    fn close_in(&self, location: Location, point: DVec3, short_m: i8) -> Move {
        let position = self.position(location);
        let way = (point - position).xy().as_vec2();
        let part = way.clamp_length_max((way.length() - f32::from(short_m)).max(0.0));
        let is_open = || {
            OpenGround::survey(self.context, position, way.length() + 1.0, |_| true).open_part(part)
                == part
        };
        match way.length() < STRAIGHT_M && (point.z - position.z).abs() < 3.0 && is_open() {
            true => Move::aim(Aim::Dash, point).stopping(-short_m),
            false => Act::GoTo(point.into()).into(),
        }
    }

    pub fn confront(&self, location: Location, task: &Task, memory: &mut Memory) -> Move {
        let point = DVec3::from(task.point);
        let is_near = point.distance(self.position(location)) < f64::from(STRAIGHT_M);
        if !is_near && memory[0] != 0 {
            return Act::Complete.into();
        }
        memory[0] |= u64::from(is_near);
        let is_vehicle = |it: &Solid| !it.is_person() && it.position.distance(point) < 1.0;
        let short_m = if self.context.view.bodies.all().iter().any(is_vehicle) {
            FROM_VEHICLE_M
        } else {
            FROM_PERSON_M
        };
        self.close_in(location, point, short_m).showing(Activity::Confronting)
    }

    pub fn follow(&self, location: Location, task: &Task, velocity: Vec2, distance_m: u16) -> Move {
        let (point, kind) = (DVec3::from(task.point), self.stubs.kind(location));
        let excess_m = point.distance(self.position(location)) as f32 - f32::from(distance_m);
        let wanted_mps = velocity.length() + CLOSING_PER_SECOND * excess_m;
        if wanted_mps < MIN_FOLLOWING_MPS && !self.is_in_the_road(location) {
            return Act::Stand(task.point, Activity::Standing).into();
        }
        let own_mps = match kind {
            Kind::Person => WALKING_MPS,
            Kind::Vehicle => self
                .context
                .city
                .lane(self.own_lane(location))
                .map_or(wanted_mps, |lane| lane.speed_limit_mps()),
        };
        let pace =
            (wanted_mps / own_mps.max(0.1)).clamp(*PACES.start() as f32, *PACES.end() as f32);
        let chase = Move::chase(point, point).stopping(-(distance_m.min(100) as i8));
        Move {
            pace: Some(pace),
            ..if kind == Kind::Vehicle { chase } else { Act::GoTo(task.point).into() }
        }
    }

    /// `memory` holds the target's last direction of travel.
    pub fn pursue(
        &self,
        location: Location,
        task: &Task,
        velocity: Vec2,
        flank: Flank,
        memory: &mut Memory,
    ) -> Move {
        let (point, speed_mps) = (DVec3::from(task.point), velocity.length());
        if self.stubs.kind(location) == Kind::Person {
            return self.close_in(location, point, FROM_PERSON_M).showing(Activity::Confronting);
        }
        if speed_mps > BOXING_MPS {
            memory[0] = bytemuck::cast(velocity.to_array());
        }
        let way = (point - self.position(location)).xy().as_vec2();
        let along = Vec2::from(bytemuck::cast::<u64, [f32; 2]>(memory[0]))
            .normalize_or(way.normalize_or(Vec2::X));
        let heads_off = matches!(flank, Flank::Ahead | Flank::Left) && way.length() > TRAIL_M;
        let lead_seconds =
            if heads_off { (way.length() / CLOSING_MPS).min(MAX_LEAD_SECONDS) } else { 0.0 };
        let (left_m, beyond_m) = match flank {
            _ if speed_mps > BOXING_MPS => {
                (0.0, speed_mps * speed_mps / (2.0 * TARGET_BRAKING_MPS2) - BOX_LENGTH_M)
            }
            Flank::Behind => (0.0, -BOX_LENGTH_M),
            Flank::Ahead => (0.0, BOX_LENGTH_M),
            Flank::Left => (BOX_WIDTH_M, 0.0),
            Flank::Right => (-BOX_WIDTH_M, 0.0),
        };
        let shifted = |by: Vec2| point + by.extend(0.0).as_dvec3();
        let goal = shifted(velocity.clamp_length_max(50.0) * lead_seconds);
        Move::chase(goal, if heads_off { goal } else { shifted(along.perp() * left_m) })
            .stopping(beyond_m as i8)
    }

    /// Takes a person to a vehicle's kerbside door, or to the other side if a parked car is in the way.
    pub fn get_in(&mut self, location: Location, vehicle: Handle) -> Move {
        let is_vehicle = |&at: &Location| kind_at(at) == Some(Kind::Vehicle);
        let Some(at) = find_living(self.stubs, vehicle).filter(is_vehicle) else {
            return Act::Abort.into();
        };
        let (solid, position) = (self.lookout().solid_of(at), self.position(location));
        let kerb = if self.context.city.keep_left { 1.0 } else { -1.0 };
        let [near, far] = [kerb, -kerb].map(|side| {
            solid.position
                + (solid.along.perp() * side * (solid.half_m.y + DOOR_M)).extend(0.0).as_dvec3()
        });
        let door = if Outline::is_parked_at(self.parked_cars, near) && !is_large(solid.half_m.x) {
            far
        } else {
            near
        };
        let stands = solid.velocity.length() < STANDING_MPS;
        let distance_to = |point: DVec3| point.xy().distance(position.xy()) as f32;
        // A vehicle's route may first lead away from the pickup, or stop at a light.
        let pickup = self.pickup.filter(|&point| {
            let vehicle_m = distance_to(solid.position);
            distance_to(point) < PICKUP_M.max(vehicle_m) && (!stands || vehicle_m >= STRAIGHT_M)
        });
        if !stands || pickup.is_some() {
            let is_near = distance_to(pickup.unwrap_or(solid.position)) < STRAIGHT_M
                || self.mind.way.journey == Journey::Arrived;
            let waits = is_near && !self.is_in_the_road(location);
            return if waits {
                Act::Stand(solid.position.into(), Activity::Waiting)
            } else {
                Act::GoTo(pickup.unwrap_or(door).into())
            }
            .into();
        }
        if door.xy().distance(position.xy()) < AT_DOOR_M {
            self.effects.boards = Some(vehicle);
        }
        self.close_in(location, door, 0)
    }
}
