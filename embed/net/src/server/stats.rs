//! A server's statistics for each client.

use throng::PerKind;

/// A client's statistics. Totals count from when it connected.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct ClientStats {
    /// Payload bytes sent to the client.
    pub bytes_sent: u64,
    /// Packets sent to the client.
    pub packets_sent: u64,
    /// Counts of the client's rejected packets and requests.
    pub refusals: Refusals,
    /// The number of stubs that are currently replicated to the client, including occupants.
    pub stubs: u32,
    /// How many of those stubs had changes that did not fit the bandwidth budget in the last update.
    pub backlog: u32,
    /// The range within which stubs are replicated. It shrinks while the bandwidth or the client's capacity is
    /// too small.
    pub range_m: PerKind<f32>,
    /// The time since the client's last valid packet.
    pub silent_seconds: f32,
    /// Whether the client has joined, and has not timed out.
    pub is_joined: bool,
    /// Whether the client's streets are filling, after a join or a camera cut.
    pub is_filling: bool,
}

/// Counts of a client's rejected packets and requests. An honest client has few, such as a claim that another
/// client made first. The game decides whether to disconnect a client that has many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Refusals {
    /// Packets that could not be decoded.
    pub malformed: u32,
    /// Packets, joins, claims and commands beyond the rates allowed.
    pub flood: u32,
    /// Joins with a different version, city or set of components.
    pub mismatch: u32,
    /// Reported positions of its camera, or of a stub that it owns, that it could not have reached.
    pub place: u32,
    /// Claims that were not granted.
    pub claims: u32,
    /// Commands that it has no permission for, or whose target it may not affect.
    pub commands: u32,
}

/// Increments a counter, saturating at the maximum.
pub(super) fn count(counter: &mut u32) {
    *counter = counter.saturating_add(1);
}
