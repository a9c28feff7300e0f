//! The public data types for signals and waiting.

use throng_derive::Persist;

use crate::Handle;

/// What a signal shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Light {
    /// No stub enters.
    Red,
    /// Only vehicles that cannot stop in time enter. Pedestrians already on a crossing finish
    /// crossing.
    Amber,
    /// The signal's lanes may be entered, as far as they are clear.
    Green,
}

/// What a stub is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum WaitCause {
    /// The vehicle ahead.
    Queue,
    /// A signal.
    Signal,
    /// A lane that the host holds.
    HeldLane,
    /// A vehicle that is already crossing, or that has the next turn.
    RightOfWay,
    /// Free space beyond a junction or crossing.
    NoRoom,
    /// A pedestrian.
    Person,
    /// One of the host's bodies, or an observer.
    Body,
    /// Nothing: the vehicle has pulled over, or is at a bus stop.
    Halt,
    /// The stub's lane leads nowhere.
    DeadEnd,
    /// Every lane ahead is closed.
    Closure,
}

impl WaitCause {
    pub(crate) const ALL: [Self; 10] = [
        Self::Queue,
        Self::Signal,
        Self::HeldLane,
        Self::RightOfWay,
        Self::NoRoom,
        Self::Person,
        Self::Body,
        Self::Halt,
        Self::DeadEnd,
        Self::Closure,
    ];
}

/// Why a stub is stopped. [`World::wait`](crate::World::wait) returns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Wait {
    /// The stub that is being waited for, or null. Query that stub in turn to find the head of a
    /// jam.
    pub on: Handle,
    /// What the stub is waiting for.
    pub cause: WaitCause,
}

impl Wait {
    pub(crate) const fn new(cause: WaitCause, on: Handle) -> Self {
        Self { on, cause }
    }
}

impl From<WaitCause> for Wait {
    fn from(cause: WaitCause) -> Self {
        Self::new(cause, Handle::NULL)
    }
}
