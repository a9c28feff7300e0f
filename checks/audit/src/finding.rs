//! The faults that the auditor can find.

use std::fmt;

use throng::{Handle, Stub, World};

/// A kind of fault. Each variant's documentation defines [`Finding::amount`] for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// Two vehicles overlap. The amount is the depth in metres. The second handle is null for a parked car.
    VehiclesOverlap,
    /// A person's centre is inside a vehicle. The amount is the depth in metres. The vehicle's handle is null
    /// for a parked car.
    PersonInVehicle,
    /// A vehicle dot overlaps a vehicle stub that is in view. The amount is the depth in metres.
    DotInVehicle,
    /// A vehicle entered a junction on red. The amount is its speed in m/s.
    EntersOnRed,
    /// A vehicle braked hard to stop at a traffic light. The amount is the deceleration in m/s².
    BrakesHardForLight,
    /// A vehicle turned too fast. The amount is in degrees per second.
    TurnsTooFast,
    /// An activity ended too soon, although there was no danger. The amount is its duration in seconds.
    BriefActivity,
    /// A vehicle that should be driving has made no progress. The amount is the duration in seconds.
    VehicleHeld,
    /// A person has been standing on a roadway. The amount is the duration in seconds.
    StandsOnRoadway,
    /// A stub is in a cycle of stubs that wait for each other. The amount is the duration in seconds.
    WaitingCycle,
    /// A moving vehicle in view has no driver to draw. The amount is its distance from the camera in metres.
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

    /// Returns a heading for a count of this fault.
    pub const fn title(self) -> &'static str {
        match self {
            Self::VehiclesOverlap => "Pairs of vehicles that overlap",
            Self::PersonInVehicle => "People inside a vehicle",
            Self::DotInVehicle => "Vehicles in view that a dot drives through",
            Self::EntersOnRed => "Vehicles that enter on red",
            Self::BrakesHardForLight => {
                "Vehicles that brake harder than 4.5 m/s² for a traffic light"
            }
            Self::TurnsTooFast => "Vehicles that turn faster than 60° per second",
            Self::BriefActivity => "Stubs with an activity that lasts under half a second",
            Self::VehicleHeld => "Vehicles that make no progress for 3 minutes",
            Self::StandsOnRoadway => "People who stand on a roadway for 10 s",
            Self::WaitingCycle => "Stubs that wait for each other in a cycle for 30 s",
            Self::NoDriver => "Vehicles seen within 40 m without a driver",
        }
    }
}

/// One fault, with the place and time at which it was first seen.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    /// What is wrong.
    pub fault: Fault,
    /// The stub at fault, and the stub that it touches (null if there is none).
    pub stubs: [Handle; 2],
    /// The position of the first stub.
    pub position: [f64; 3],
    /// The simulated time.
    pub seconds: f64,
    /// The size of the fault. [`Fault`] defines the unit.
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
