//! Dead reckoning: trajectories (`Course`) and the forecasts computed from them. Both sides compute a forecast
//! in the same way, so the server knows a client's error without any feedback.
//!
//! A trajectory is an arc with a changing speed. It refers to no lane, so it also works for a car that swerves
//! across a square, and for a client that has not loaded the cell.

use std::f32::consts::TAU;

use glam::{IVec3, Vec2, Vec3, Vec3Swizzles};
use throng::Kind;
use throng::replica::Sighting;

pub(crate) const UNITS_PER_M: f32 = 64.0;
const UNITS_PER_MPS: f32 = 32.0;
const UNITS_PER_MPS2: f32 = 8.0;
/// The quantisation of curvature, in radians per metre, and of slope.
const BEND_UNITS: f32 = 256.0;
const CLIMB_UNITS: f32 = 256.0;
const TURNS_PER_RADIAN: f32 = 65_536.0 / TAU;
/// A forecast accelerates for at most this long, and turns by at most this angle. It then continues straight.
const GAINING_SECONDS: f32 = 2.5;
const MAX_BEND_RADIANS: f32 = 1.2;
/// Below this speed, a stub's heading is used as its direction.
const MOVING_MPS: f32 = 0.02;

/// A time on the server's clock. It wraps, so compare it only with nearby times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tick(pub u32);

impl Tick {
    pub const PER_SECOND: f64 = 8192.0;

    pub fn count(seconds: f64) -> u64 {
        (seconds * Self::PER_SECOND).round() as u64
    }

    pub fn at(seconds: f64) -> Self {
        Self(Self::count(seconds) as u32)
    }

    #[inline]
    pub fn after(self, seconds: f32) -> Self {
        Self(self.0.wrapping_add((seconds * Self::PER_SECOND as f32) as u32))
    }

    /// Whether this time is at or before `other`.
    #[inline]
    pub fn is_by(self, other: Self) -> bool {
        other.0.wrapping_sub(self.0) as i32 >= 0
    }

    #[inline]
    pub fn seconds_since(self, earlier: Self) -> f32 {
        self.0.wrapping_sub(earlier.0) as i32 as f32 * (1.0 / Self::PER_SECOND as f32)
    }
}

/// A stub's motion in the protocol's units. An occupant's is in its vehicle's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Course {
    pub is_vehicle: bool,
    /// Whether it is sent at full precision.
    pub is_fine: bool,
    pub start: IVec3,
    /// The direction of movement, and the facing direction.
    pub bearing: u16,
    pub heading: u16,
    pub speed: u16,
    pub acceleration: i8,
    pub bend: i8,
    pub climb: i8,
}

impl Course {
    /// The trajectory that best continues a stub's current motion.
    pub fn of(sighting: &Sighting, is_fine: bool) -> Self {
        let Sighting { position, velocity, heading, .. } = *sighting;
        let (speed_mps, is_vehicle) = (velocity.xy().length(), sighting.kind == Kind::Vehicle);
        let start = (position * UNITS_PER_M).round().as_ivec3();
        let mut course =
            Self { is_vehicle, is_fine, start, bearing: heading, heading, ..Self::default() };
        course.acceleration = (sighting.acceleration_mps2 * UNITS_PER_MPS2).round() as i8;
        if speed_mps > MOVING_MPS {
            course.bearing = turns(libm::atan2f(velocity.y, velocity.x));
            course.speed = (speed_mps * UNITS_PER_MPS).round() as u16;
            course.climb = (velocity.z / speed_mps * CLIMB_UNITS).round() as i8;
            if is_vehicle {
                course.bend =
                    (sighting.turn_rate / TURNS_PER_RADIAN / speed_mps * BEND_UNITS).round() as i8;
            }
        }
        // Most stubs face their direction of movement, so one angle can serve for both.
        let slack = heading_tolerance(sighting.kind, if is_fine { 0.0 } else { 1.0 }) / 2;
        if angle_between(course.bearing, heading) < slack {
            course.heading = course.bearing;
        }
        course
    }
}

/// A trajectory, ready to be evaluated at any later time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Forecast {
    start: Vec3,
    along: Vec2,
    speed_mps: f32,
    pub since: Tick,
    heading: u16,
    acceleration: i8,
    bend: i8,
    climb: i8,
}

/// A forecast at one time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Motion {
    pub position: Vec3,
    pub along: Vec2,
    pub speed_mps: f32,
    pub heading: u16,
}

impl Forecast {
    pub fn new(course: &Course, since: Tick) -> Self {
        let Course { heading, acceleration, bend, climb, .. } = *course;
        let (start, speed_mps) =
            (course.start.as_vec3() / UNITS_PER_M, f32::from(course.speed) / UNITS_PER_MPS);
        Self {
            start,
            along: direction(course.bearing),
            speed_mps,
            since,
            heading,
            acceleration,
            bend,
            climb,
        }
    }

    /// How long its speed changes.
    #[inline]
    fn changing_seconds(&self) -> f32 {
        match self.acceleration {
            0 => 0.0,
            1.. => GAINING_SECONDS,
            braking => self.speed_mps * UNITS_PER_MPS2 / -f32::from(braking),
        }
    }

    #[inline]
    pub fn at(&self, seconds: f32) -> Motion {
        let seconds = seconds.max(0.0);
        let changing = self.changing_seconds().min(seconds);
        let speed_mps =
            (self.speed_mps + f32::from(self.acceleration) / UNITS_PER_MPS2 * changing).max(0.0);
        let way_m =
            0.5 * (self.speed_mps + speed_mps) * changing + speed_mps * (seconds - changing);
        let (mut way, mut along, mut heading) = (self.along * way_m, self.along, self.heading);
        if self.bend != 0 {
            let bend = f32::from(self.bend) / BEND_UNITS;
            let radians = (bend * way_m).clamp(-MAX_BEND_RADIANS, MAX_BEND_RADIANS);
            let (sine, cosine) = libm::sincosf(radians);
            along = self.along.rotate(Vec2::new(cosine, sine));
            way = self.along.rotate(Vec2::new(sine, 1.0 - cosine) / bend)
                + along * (way_m - radians / bend);
            heading = heading.wrapping_add(turns(radians));
        }
        let position = self.start + way.extend(f32::from(self.climb) / CLIMB_UNITS * way_m);
        Motion { position, along, speed_mps, heading }
    }

    /// Whether it is still turning or changing speed after `seconds`.
    pub fn is_changing(&self, seconds: f32, motion: &Motion) -> bool {
        let has_bent = angle_between(self.heading, motion.heading) >= turns(MAX_BEND_RADIANS) - 1;
        seconds < self.changing_seconds() || (self.bend != 0 && motion.speed_mps > 0.0 && !has_bent)
    }
}

/// The tolerated heading error in 1/65,536 turns. `farness` runs from 0 (near) to 1 (far).
#[inline]
pub(crate) fn heading_tolerance(kind: Kind, farness: f32) -> u16 {
    let [near_deg, far_deg] = if kind == Kind::Vehicle { [4.0, 14.0] } else { [16.0, 50.0] };
    ((near_deg + (far_deg - near_deg) * farness) * (65_536.0 / 360.0)) as u16
}

#[inline]
pub(crate) fn angle_between(first: u16, second: u16) -> u16 {
    (first.wrapping_sub(second) as i16).unsigned_abs()
}

#[inline]
pub(crate) fn turns(radians: f32) -> u16 {
    (radians * TURNS_PER_RADIAN) as i64 as u16
}

pub(crate) fn radians(turns: u16) -> f32 {
    f32::from(turns) / TURNS_PER_RADIAN
}

pub(crate) fn direction(turns: u16) -> Vec2 {
    let (sine, cosine) = libm::sincosf(radians(turns));
    Vec2::new(cosine, sine)
}
