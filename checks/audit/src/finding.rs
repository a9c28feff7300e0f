//! What can be wrong in a street.

use std::fmt;

use throng::{Handle, Stub, World};

/// A broken promise. Each says what its finding's amount is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// Two vehicles overlap, by so many metres. The second is null for a parked car.
    VehiclesOverlap,
    /// Somebody's middle is so many metres inside a vehicle, which is null for a parked car.
    PersonInVehicle,
    /// A vehicle dot is so many metres inside a vehicle stub that is seen.
    DotInVehicle,
    /// A vehicle entered a junction on red, at this speed.
    EntersOnRed,
    /// A vehicle braked at so many m/s² to stop at a light.
    BrakesHardForLight,
    /// A vehicle turned at so many degrees a second.
    TurnsTooFast,
    /// An activity ended after so many seconds, with no danger about.
    BriefActivity,
    /// A vehicle that should be on its way has been held for so many seconds.
    VehicleHeld,
    /// Somebody has stood on a roadway for so many seconds.
    StandsOnRoadway,
    /// A stub has been part of a cycle of waiting for so many seconds.
    WaitingCycle,
    /// A moving vehicle that is seen from so many metres has no driver to draw.
    NoDriver,
}

impl Fault {
    /// Every fault.
    pub const ALL: [Self; 11] = [
        Self::VehiclesOverlap,
        Self::PersonInVehicle,
        Self::DotInVehicle,
        Self::EntersOnRed,
        Self::BrakesHardForLight,
        Self::TurnsTooFast,
        Self::BriefActivity,
        Self::VehicleHeld,
        Self::StandsOnRoadway,
        Self::WaitingCycle,
        Self::NoDriver,
    ];

    /// A heading for a count of it.
    pub const fn title(self) -> &'static str {
        match self {
            Self::VehiclesOverlap => "Pairs of vehicles that overlap",
            Self::PersonInVehicle => "People inside a vehicle",
            Self::DotInVehicle => "Vehicles in view that a dot drives through",
            Self::EntersOnRed => "Vehicles that enter on red",
            Self::BrakesHardForLight => "Vehicles that brake harder than 4.5 m/s² for a light",
            Self::TurnsTooFast => "Vehicles that turn faster than 60° a second",
            Self::BriefActivity => "Stubs with an activity of under half a second",
            Self::VehicleHeld => "Vehicles held for 3 minutes",
            Self::StandsOnRoadway => "People who stand on a roadway for 10 s",
            Self::WaitingCycle => "Stubs in a cycle of waiting for 30 s",
            Self::NoDriver => "Vehicles seen within 40 m without a driver",
        }
    }
}

/// One fault, where and when it was first seen.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    /// What is wrong.
    pub fault: Fault,
    /// The stub at fault, and the one that it touches or else null.
    pub stubs: [Handle; 2],
    /// Where the first of them is.
    pub position: [f64; 3],
    /// The simulated time.
    pub seconds: f64,
    /// How bad it is: see [`Fault`].
    pub amount: f32,
}

impl Finding {
    pub(crate) fn new(world: &World, fault: Fault, stub: &Stub, amount: f32) -> Self {
        let (stubs, seconds) = ([stub.handle, Handle::NULL], world.frame().time_seconds());
        Self { fault, stubs, position: stub.position, seconds, amount }
    }

    pub(crate) fn with(self, other: Handle) -> Self {
        Self { stubs: [self.stubs[0], other], ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { fault, position: [x, y, _], seconds, amount, .. } = self;
        let [first, second] = self.stubs.map(Handle::slot);
        write!(
            formatter,
            "{fault:?} {amount:.2} at {seconds:.1} s, ({x:.1}, {y:.1}), slots {first} and {second}"
        )
    }
}
