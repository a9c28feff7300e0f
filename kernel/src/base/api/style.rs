//! How a driver treats the rules of the road.

use throng_derive::Persist;

use crate::base::error::{Error, in_range};

/// How a vehicle is driven. No style makes a vehicle hit anything.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct DrivingStyle {
    /// Multiplies the speed limit, from 0.25 to 2.5. The effect is capped at 1.3 for a vehicle that
    /// keeps to its lane.
    pub speed: f32,
    /// Multiplies the time gap to the vehicle ahead, from 0.5 to 2.5.
    pub gap: f32,
    /// The vehicle drives through a red light as soon as its path is clear, and others yield to it.
    pub runs_lights: bool,
    /// The vehicle steers round a stopped queue. If it also runs lights, it starts to weave once it
    /// has been held up.
    pub overtakes: bool,
    /// While the vehicle has a task, it leaves its lane and weaves at speed across the whole road,
    /// including the opposite lane. It then ignores all signals.
    pub weaves: bool,
    /// Traffic makes way for the vehicle while it is moving.
    pub has_siren: bool,
}

impl DrivingStyle {
    /// The style of all ordinary traffic.
    pub const LAWFUL: Self = Self {
        speed: 1.0,
        gap: 1.0,
        runs_lights: false,
        overtakes: false,
        weaves: false,
        has_siren: false,
    };
    /// Exceeds the speed limit and follows closely, but stops at red lights.
    pub const HURRIED: Self = Self { speed: 1.15, gap: 0.7, overtakes: true, ..Self::LAWFUL };
    /// The default style of a fleeing driver.
    pub const FLEEING: Self = Self { speed: 1.3, gap: 0.6, runs_lights: true, ..Self::HURRIED };
    /// The default style of a response unit, and of any driver in pursuit.
    pub const EMERGENCY: Self = Self { speed: 2.0, weaves: true, has_siren: true, ..Self::FLEEING };

    pub(crate) fn check(&self, [speed, gap]: [&'static str; 2]) -> Result<(), Error> {
        in_range(speed, [self.speed], 0.25..=2.5)?;
        in_range(gap, [self.gap], 0.5..=2.5)
    }
}
