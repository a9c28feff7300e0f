//! What a server counts for each client.

use throng::PerKind;

/// A client's figures. Totals run from when it connected.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct ClientStats {
    /// The payload that it has been sent.
    pub bytes_sent: u64,
    /// The packets that it has been sent.
    pub packets_sent: u64,
    /// What it has been refused.
    pub refusals: Refusals,
    /// The stubs that it is told of now, occupants included.
    pub stubs: u32,
    /// Those of them that its last turn had news of, and no budget for.
    pub backlog: u32,
    /// How far its stubs reach. That shrinks while its budget or its room is too small.
    pub range_m: PerKind<f32>,
    /// How long ago its last good packet came.
    pub silent_seconds: f32,
    /// Whether it has joined, and has not timed out.
    pub is_joined: bool,
    /// Whether its streets are filling, after it joined or cut.
    pub is_filling: bool,
}

/// Counts of what a client has been refused. An honest one has few: a grab that came second, say. It is
/// for the game to disconnect one that has many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Refusals {
    /// Packets that could not be read.
    pub malformed: u32,
    /// Packets, joins, claims and commands beyond the rates allowed.
    pub flood: u32,
    /// Joins with another version, city or set of components.
    pub mismatch: u32,
    /// Places of its camera, or of a stub that it owns, that it could not have reached.
    pub place: u32,
    /// Claims that were not granted.
    pub claims: u32,
    /// Commands that it has no permission for, or that name what it may not touch.
    pub commands: u32,
}

/// Counts stop at their greatest value.
pub(super) fn count(counter: &mut u32) {
    *counter = counter.saturating_add(1);
}
