//! What can be tuned. Start from a default, and change fields.

use crate::error::in_range;
use crate::{MAX_CLAIMS, NetError};

/// The most stubs that a client can know of.
pub(crate) const MAX_STUBS: u32 = 30_000;

/// A [`Replicator`](crate::Replicator)'s settings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct ServerSettings {
    /// How many clients may be connected. The world must allow as many observers.
    pub clients: u32,
    /// How often each client is brought up to date, from 5 to 60. Clients take turns over the steps.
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
        /// Take and kill stubs that are pinned, or of a quest or the story, as it may others.
        const TOUCH_IMPORTANT = 1 << 2;
        /// Make stimuli, such as gunshots, within its range.
        const STIMULATE = 1 << 3;
        /// Kill stubs that it knows of.
        const KILL = 1 << 4;
        /// Be anywhere after a cut.
        const TELEPORT = 1 << 5;
        /// Fly, which widens its ranges.
        const FLY = 1 << 6;
    }
}

/// What one client gets, and what it may do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Rules {
    /// The payload that it is sent, from 2,000 up. When that is too little, the range of its stubs shrinks.
    pub bytes_per_second: u32,
    /// The same while its streets fill, after it joins or cuts.
    pub fill_bytes_per_second: u32,
    /// The most stubs that it is told of, up to 30,000. Memory is set aside for them when it connects.
    pub stubs: u32,
    /// The most stubs that it may own, up to 8.
    pub claims: u32,
    /// It is told of nothing further off, whatever its view. From 250 to 10,000.
    pub range_m: f32,
    /// How fast it, and what it owns, may move.
    pub top_speed_mps: f32,
    /// How near it must be to what it takes.
    pub reach_m: f32,
    /// After a silence this long it loses what it owns, and must join again.
    pub timeout_seconds: f32,
    /// What it may do. By default it may take vehicles.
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
    /// How long a packet of average latency waits before it is shown, up to 0.5. It should cover the link's jitter.
    pub delay_seconds: f32,
    /// How often the server is told of the camera and of what the client owns, from 5 to 60.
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
