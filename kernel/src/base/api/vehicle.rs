//! The public data types for vehicle details.

use throng_derive::Persist;

use crate::Handle;

/// How much of a vehicle the host should simulate. It has no effect on how Throng drives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum VehicleLevel {
    /// A transform on a lane. Every vehicle starts at this level, and most stay at it.
    #[default]
    SuperDummy,
    /// A simple collider and turning wheels, with time-sliced simulation.
    Dummy,
    /// Full physics, in every step.
    Real,
}

impl VehicleLevel {
    /// The lower-case name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::SuperDummy => "super-dummy",
            Self::Dummy => "dummy",
            Self::Real => "real",
        }
    }
}

bitflags::bitflags! {
    /// The host's constraints on a vehicle's level. No flag can make the world exceed a budget.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct VehicleFlags: u8 {
        /// The vehicle is real at any distance, and takes precedence over vehicles that are only
        /// near.
        const FORCE_REAL = 1;
        /// The vehicle is at least a dummy at any distance, and takes precedence over vehicles that
        /// are only near.
        const FORCE_DUMMY = 1 << 1;
        /// The vehicle is at most a dummy.
        const BLOCK_REAL = 1 << 2;
        /// The vehicle keeps its current level, whatever the other flags.
        const BLOCK_CHANGE = 1 << 3;
        /// The vehicle counts as nearer than it is, and shows its beacon.
        const EMERGENCY = 1 << 4;
    }
}

bitflags::bitflags! {
    /// The lights that are on. The host is responsible for blinking them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Lights: u8 {
        /// The vehicle is slowing, or is held stationary.
        const BRAKE = 1;
        /// The vehicle is turning or moving over to the left, or is about to turn left.
        const LEFT = 1 << 1;
        /// Like `LEFT`, but to the right. `LEFT` and `RIGHT` together are the hazard lights.
        const RIGHT = 1 << 2;
        /// It is dark, or the vehicle is in a tunnel.
        const HEAD = 1 << 3;
        /// The vehicle is an emergency vehicle.
        const BEACON = 1 << 4;
    }
}

/// A vehicle's state, beyond its stub's transform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct VehicleDetail {
    /// The vehicle's stub.
    pub stub: Handle,
    /// From bumper to bumper.
    pub length_m: f32,
    /// Without mirrors.
    pub width_m: f32,
    /// The nose-up pitch, in radians.
    pub pitch: f32,
    /// The angle of the front wheels to the left, in radians.
    pub steering: f32,
    /// The time step with which to simulate the vehicle in this frame. It is zero for a dummy that
    /// is not due for an update.
    pub step_seconds: f32,
    /// The vehicle's level.
    pub level: VehicleLevel,
    /// The host's constraints on the level.
    pub flags: VehicleFlags,
    /// The lights that are on.
    pub lights: Lights,
    /// The number of people inside, including the driver, whether or not they are stubs.
    pub occupants: u8,
}

/// A car in a kerbside slot. It is scenery, not a stub, until the host takes it.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct ParkedCar {
    /// Identifies the car's slot, within one bake of the city.
    pub id: u64,
    /// The centre, at ground level, in world coordinates.
    pub position: [f64; 3],
    /// Radians anticlockwise from +x.
    pub heading: f32,
    /// The nose-up pitch, in radians.
    pub pitch: f32,
    /// From bumper to bumper.
    pub length_m: f32,
    /// Without mirrors.
    pub width_m: f32,
    /// Opacity, from 0 to 1.
    pub alpha: f32,
    /// The seed of the car's appearance.
    pub look: u16,
}

/// A trailer, or a tram section behind the first. The stub's own transform is that of the first
/// section.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Section {
    /// The vehicle.
    pub stub: Handle,
    /// The centre, at ground level, in world coordinates.
    pub position: [f64; 3],
    /// Radians anticlockwise from +x.
    pub heading: f32,
    /// The nose-up pitch, in radians.
    pub pitch: f32,
    /// Without the coupling.
    pub length_m: f32,
    /// The vehicle's width.
    pub width_m: f32,
    /// The vehicle's opacity, from 0 to 1.
    pub alpha: f32,
    /// The vehicle's look.
    pub look: u16,
    /// The section's position behind the first section, counted from 1.
    pub number: u8,
}

/// A bus or a tram that runs a trip of a line, and is drawn as a stub or as a dot.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct LineVehicle {
    /// The vehicle's stub, or null while the vehicle is a dot.
    pub stub: Handle,
    /// The trip number, which increases by one with each departure.
    pub trip: u64,
    /// In world coordinates.
    pub position: [f64; 3],
    /// An index into [`City::lines`](crate::City::lines).
    pub line: u32,
    /// The vehicle's [`Instances::slot`](crate::Instances::slot), among the dots or the stubs.
    pub slot: u32,
    /// The delay against the timetable. It is negative if the vehicle is early.
    pub late_seconds: f32,
}
