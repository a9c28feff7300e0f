//! Settings. Start from a default, and change its fields.

use crate::error::in_range;
use crate::{MAX_CLAIMS, NetError};

/// The maximum number of stubs that can be replicated to one client.
pub(crate) const MAX_STUBS: u32 = 30_000;

/// A [`Replicator`](crate::Replicator)'s settings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct ServerSettings {
    /// The maximum number of connected clients. The world must allow as many observers.
    pub clients: u32,
    /// Updates per second for each client, from 5 to 60. Clients' updates are staggered over the steps.
    pub updates_per_second: f32,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self { clients: 64, updates_per_second: 20.0 }
    }
}

bitflags::bitflags! {
    /// What the server's host lets a client do.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Permissions: u32 {
        /// Own vehicles, parked ones included.
        const TAKE_VEHICLES = 1;
        /// Own people.
        const TAKE_PEOPLE = 1 << 1;
        /// Claim and kill stubs that are pinned, or that have quest or story priority, as it may other stubs.
        const TOUCH_IMPORTANT = 1 << 2;
        /// Create stimuli, such as gunshots, within its range.
        const STIMULATE = 1 << 3;
        /// Kill stubs that are replicated to it.
        const KILL = 1 << 4;
        /// Move to any position with a camera cut.
        const TELEPORT = 1 << 5;
        /// Fly, which widens its ranges.
        const FLY = 1 << 6;
    }
}

/// The limits and permissions of one client.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Rules {
    /// The client's payload bandwidth, at least 2,000. If it is too low, the range of the client's stubs shrinks.
    pub bytes_per_second: u32,
    /// The client's bandwidth while its streets fill, after a join or a camera cut.
    pub fill_bytes_per_second: u32,
    /// The maximum number of stubs replicated to the client, up to 30,000. Their memory is allocated when it connects.
    pub stubs: u32,
    /// The maximum number of stubs that the client may own, up to 8.
    pub claims: u32,
    /// The maximum replication distance, whatever the client's view distance. From 250 to 10,000.
    pub range_m: f32,
    /// The maximum speed of the client's camera and of the stubs that it owns.
    pub top_speed_mps: f32,
    /// The maximum distance from which the client may claim a stub or a parked car.
    pub reach_m: f32,
    /// After this long without a packet, the client loses the stubs that it owns, and must join again.
    pub timeout_seconds: f32,
    /// What the client may do. By default, it may take vehicles.
    pub permissions: Permissions,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            bytes_per_second: 16_000,
            fill_bytes_per_second: 80_000,
            stubs: 6000,
            claims: 4,
            range_m: 1200.0,
            top_speed_mps: 70.0,
            reach_m: 15.0,
            timeout_seconds: 10.0,
            permissions: Permissions::TAKE_VEHICLES,
        }
    }
}

/// A [`Mirror`](crate::Mirror)'s settings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct MirrorSettings {
    /// How long a packet of average latency is buffered before it is applied, up to 0.5. It should cover the
    /// link's jitter.
    pub delay_seconds: f32,
    /// How often the client reports its camera and its owned stubs to the server, from 5 to 60.
    pub packets_per_second: f32,
}

impl Default for MirrorSettings {
    fn default() -> Self {
        Self { delay_seconds: 0.05, packets_per_second: 30.0 }
    }
}

impl ServerSettings {
    pub(crate) fn check(&self, max_observers: u32) -> Result<(), NetError> {
        in_range("clients", self.clients, 1.0..=max_observers.into())?;
        in_range("updates_per_second", self.updates_per_second, 5.0..=60.0)
    }
}

impl Rules {
    pub(crate) fn check(&self) -> Result<(), NetError> {
        in_range("bytes_per_second", self.bytes_per_second, 2000.0..=1.0e7)?;
        in_range("fill_bytes_per_second", self.fill_bytes_per_second, 2000.0..=1.0e7)?;
        in_range("stubs", self.stubs, 1.0..=MAX_STUBS.into())?;
        in_range("claims", self.claims, 0.0..=MAX_CLAIMS as f64)?;
        in_range("range_m", self.range_m, 250.0..=10_000.0)?;
        in_range("top_speed_mps", self.top_speed_mps, 1.0..=500.0)?;
        in_range("reach_m", self.reach_m, 0.0..=10_000.0)?;
        in_range("timeout_seconds", self.timeout_seconds, 1.0..=600.0)
    }
}

impl MirrorSettings {
    pub(crate) fn check(&self) -> Result<(), NetError> {
        in_range("delay_seconds", self.delay_seconds, 0.0..=0.5)?;
        in_range("packets_per_second", self.packets_per_second, 5.0..=60.0)
    }
}
