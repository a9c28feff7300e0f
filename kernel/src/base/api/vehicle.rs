//! Vehicles in detail, as a host sees them.

use throng_derive::Persist;

use crate::Handle;

/// How much of a vehicle the host should simulate. It has no effect on how Throng drives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum VehicleLevel {
    /// A transform on its lane. Every vehicle starts so, and most stay so.
    #[default]
    SuperDummy,
    /// A simple collider and turning wheels, simulated in slices of time.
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
    /// What the host asks of a vehicle's level. No flag exceeds a budget.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct VehicleFlags: u8 {
        /// It is real at any distance, ahead of those that are only near.
        const FORCE_REAL = 1;
        /// The same for being at least a dummy.
        const FORCE_DUMMY = 1 << 1;
        /// It is at most a dummy.
        const BLOCK_REAL = 1 << 2;
        /// It keeps the level that it has, whatever the other flags.
        const BLOCK_CHANGE = 1 << 3;
        /// It counts as nearer than it is, and shows its beacon.
        const EMERGENCY = 1 << 4;
    }
}

bitflags::bitflags! {
    /// The lights that are on. Blinking is the host's business.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Lights: u8 {
        /// It is slowing, or held at rest.
        const BRAKE = 1;
        /// It is turning or moving over to the left, or is about to turn.
        const LEFT = 1 << 1;
        /// The same to the right. With `LEFT`, they are the hazard lights.
        const RIGHT = 1 << 2;
        /// It is dark, or the vehicle is in a tunnel.
        const HEAD = 1 << 3;
        /// It is an emergency vehicle.
        const BEACON = 1 << 4;
    }
}

/// What a vehicle has besides a stub's transform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct VehicleDetail {
    /// Its stub.
    pub stub: Handle,
    /// From bumper to bumper.
    pub length_m: f32,
    /// Without mirrors.
    pub width_m: f32,
    /// Radians by which its nose is up.
    pub pitch: f32,
    /// Radians by which its front wheels are turned to the left.
    pub steering: f32,
    /// The time to simulate it for in this frame: zero for a dummy whose turn it is not.
    pub step_seconds: f32,
    /// Its level.
    pub level: VehicleLevel,
    /// What the host has asked of its level.
    pub flags: VehicleFlags,
    /// Its lights.
    pub lights: Lights,
    /// The people in it, the driver included, whether they are stubs or only this number.
    pub occupants: u8,
}

/// A car in a kerbside slot. It is scenery, and no stub, until the host takes it.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct ParkedCar {
    /// Names its slot, for one bake of the city.
    pub id: u64,
    /// Its middle, on the ground, in world coordinates.
    pub position: [f64; 3],
    /// Radians anticlockwise from +x.
    pub heading: f32,
    /// Radians by which its nose is up.
    pub pitch: f32,
    /// From bumper to bumper.
    pub length_m: f32,
    /// Without mirrors.
    pub width_m: f32,
    /// Its opacity, from 0 to 1.
    pub alpha: f32,
    /// The seed of its appearance.
    pub look: u16,
}

/// A trailer, or a section of a tram behind its first. The stub's own transform is the first section's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Section {
    /// The vehicle.
    pub stub: Handle,
    /// Its middle, on the ground, in world coordinates.
    pub position: [f64; 3],
    /// Radians anticlockwise from +x.
    pub heading: f32,
    /// Radians by which its front is up.
    pub pitch: f32,
    /// Without the coupling.
    pub length_m: f32,
    /// The vehicle's width.
    pub width_m: f32,
    /// The vehicle's opacity, from 0 to 1.
    pub alpha: f32,
    /// The vehicle's look.
    pub look: u16,
    /// Its place behind the first section, from 1.
    pub number: u8,
}

/// A bus or a tram that runs a trip of a line, and is drawn as a stub or as a dot.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct LineVehicle {
    /// Its stub, or null while it is a dot.
    pub stub: Handle,
    /// The number of its trip, which rises by one with each departure.
    pub trip: u64,
    /// In world coordinates.
    pub position: [f64; 3],
    /// An index into [`City::lines`](crate::City::lines).
    pub line: u32,
    /// Its [`Instances::slot`](crate::Instances::slot), among the dots or the stubs.
    pub slot: u32,
    /// How far it is behind its timetable. It is negative if it is early.
    pub late_seconds: f32,
}
