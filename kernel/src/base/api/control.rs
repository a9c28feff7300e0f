//! Host control over how a stub moves and where stubs spawn.

use throng_derive::Persist;

use crate::Kind;

/// Who moves a stub. A stub that the host steers or controls is never despawned automatically, and
/// competes for an actor as if it had quest priority.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Control {
    /// Throng moves the stub, and the host places the actor at the stub's position.
    #[default]
    Throng,
    /// Throng gives a desired velocity in [`Actor::velocity`](crate::Actor::velocity). The host
    /// moves the stub by root motion or physics, and reports the result. If that takes the stub off
    /// its lane, Throng steers it back.
    Steered,
    /// The host moves the stub and reports its position, as for a ragdoll, a fighter or a stolen
    /// car. The stub holds no slot on a lane, and other stubs avoid it.
    Host,
}

/// A place where a background stub is about to spawn. The host may veto the spawn.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct SpawnPoint {
    /// Where the stub would spawn.
    pub position: [f64; 3],
    /// The kind of stub that would spawn.
    pub kind: Kind,
}
