//! The host's say in how a stub moves and where one appears.

use throng_derive::Persist;

use crate::Kind;

/// Who moves a stub. One that the host steers or owns never leaves of the world's accord, and ranks
/// for an actor as a quest's stub does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Control {
    /// Throng moves it, and the host puts its actor where it is.
    #[default]
    Throng,
    /// Throng says how it wants to move, in [`Actor::velocity`](crate::Actor::velocity). The host
    /// moves it by root motion or physics, and reports the result. If that takes it off its lane,
    /// it is led back.
    Steered,
    /// The host moves it and reports where it is: a ragdoll, a fighter, a stolen car. It holds no
    /// slot on a lane, and others avoid it.
    Host,
}

/// A place where a background stub is about to appear, for the host to veto.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct SpawnPoint {
    /// Where.
    pub position: [f64; 3],
    /// What would appear.
    pub kind: Kind,
}
