//! Limits on the input and the work of a step.

use throng_derive::Persist;

/// The valid range for the capacity of a host queue, in bytes.
pub(crate) const QUEUE_BYTES: std::ops::RangeInclusive<f64> = 128.0..=(1 << 28) as f64;

/// An amount of work per second of simulated time, with a cap per step.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct Rate {
    /// The throughput, whatever the frame rate.
    pub per_second: f32,
    /// The maximum in one step.
    pub per_step: u32,
}

impl Rate {
    /// Creates a rate from a throughput and a cap.
    pub const fn new(per_second: f32, per_step: u32) -> Self {
        Self { per_second, per_step }
    }
}

/// Limits on input and on work. [`Stats::held_back`](crate::Stats::held_back) reports the limits
/// that a step reached.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Limits {
    /// Observers in a step: 64 by default, and up to 4,096.
    pub observers: u32,
    /// Commands in a step, including commands submitted before it.
    pub commands: u32,
    /// Events that a step's own work may cause. Events caused by commands are not counted.
    pub events: u32,
    /// The host's spawn requests that may be pending at once.
    pub pending_spawns: u32,
    /// Stubs with fixed ids.
    pub fixed_ids: u32,
    /// Places at work points that may be held at once.
    pub reservations: u32,
    /// Savable stubs that may be stored while their cells are unloaded. Any further stubs stay in
    /// the world.
    pub shelved: u32,
    /// [Volumes](crate::demand::Volume) that may exist at once, up to 1,024.
    pub volumes: u32,
    /// The host's bodies in a step.
    pub bodies: u32,
    /// Stubs that the host steers or controls, including corpses, and stubs that are returning to a
    /// lane afterwards.
    pub hosted: u32,
    /// Vehicles that have [`VehicleFlags`](crate::VehicleFlags).
    pub flagged_vehicles: u32,
    /// Vehicles whose level changes in a step.
    pub level_changes: u32,
    /// Points of interest in a step.
    pub points_of_interest: u32,
    /// Occluded fragments in a step. The same limit applies separately to occluded stubs.
    pub occluded: u32,
    /// Actor tokens that the host has not answered.
    pub actors_in_flight: u32,
    /// Places that a pending spawn tries in one step.
    pub slot_tries: u32,
    /// Dots that may move on to their next fragment in a step. The effective limit is never less
    /// than an eighth of all dots, which keeps their timers from wrapping.
    pub dot_turns: u32,
    /// The host's entities. This field and the next two cost nothing until the host uses
    /// [`systems`](crate::systems).
    pub entities: u32,
    /// The memory for entity tables. A row takes 4 bytes more than its components, and each set of
    /// components in use takes at least 64 KiB. Tables grow in steps, so allow twice what the rows
    /// need.
    pub entity_bytes: u32,
    /// The capacity of each queue of a system, and of the queues for the host's direct calls and
    /// for facades. A message takes 8 bytes and a change takes 12, plus the fields of the value. A
    /// command takes 128.
    pub queue_bytes: u32,
    /// Stubs created.
    pub spawns: Rate,
    /// Stubs freed.
    pub deletes: Rate,
    /// Dots placed or removed to meet the ledgers' targets.
    pub dot_changes: Rate,
    /// Actors requested. An instant fill does not raise this rate.
    pub actor_requests: Rate,
    /// Multiplies the caps of the other three rates during an instant fill. Above 16 it also speeds
    /// up the fill after a cut, which is otherwise spread over up to 24 steps.
    pub fill_boost: u32,
    /// A longer time step is clamped to this, so that a hitch cannot move members through each
    /// other.
    pub max_step_seconds: f32,
    /// How long the slot of a freed handle or token stays unused before it is reused.
    pub reuse_delay_seconds: f32,
    /// How long a spawn request may stay pending.
    pub spawn_timeout_seconds: f32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            observers: 64,
            commands: 4096,
            events: 16_384,
            pending_spawns: 1024,
            fixed_ids: 4096,
            reservations: 1024,
            shelved: 1024,
            volumes: 64,
            bodies: 256,
            hosted: 512,
            flagged_vehicles: 256,
            level_changes: 64,
            points_of_interest: 16,
            occluded: 4096,
            actors_in_flight: 128,
            slot_tries: 4,
            dot_turns: 65_536,
            entities: 65_536,
            entity_bytes: 8 << 20,
            queue_bytes: 1 << 20,
            spawns: Rate::new(90_000.0, 3000),
            deletes: Rate::new(90_000.0, 3000),
            dot_changes: Rate::new(240_000.0, 8000),
            actor_requests: Rate::new(480.0, 16),
            fill_boost: 16,
            max_step_seconds: 0.1,
            reuse_delay_seconds: 1.0,
            spawn_timeout_seconds: 30.0,
        }
    }
}
