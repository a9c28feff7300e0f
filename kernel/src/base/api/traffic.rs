//! Signals and waiting, as a host sees them.

use throng_derive::Persist;

use crate::Handle;

/// What a signal shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Light {
    /// Nobody enters.
    Red,
    /// Only vehicles that cannot stop enter. At a crossing, those who are on it finish.
    Amber,
    /// Its lanes may be entered, as far as they are clear.
    Green,
}

/// What a stub waits for.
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
    /// A vehicle that is on its way across, or whose turn it is.
    RightOfWay,
    /// Room beyond a junction or crossing.
    NoRoom,
    /// Somebody on foot.
    Person,
    /// One of the host's bodies, or an observer.
    Body,
    /// Nothing: it has pulled over, or is at a bus stop.
    Halt,
    /// Its lane leads nowhere.
    DeadEnd,
    /// Every way on is closed.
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

/// Why a stub stands: the answer of [`World::wait`](crate::World::wait).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Wait {
    /// The stub that it waits for, or null. Ask about that one in turn to find the head of a jam.
    pub on: Handle,
    /// What it waits for.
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
