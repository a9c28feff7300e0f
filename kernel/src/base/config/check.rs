//! Checks the valid range of every setting.

use throng_layouts::{RawHandle, SupportedSimd};

use super::budgets::{MAX_DETAILED, MAX_DOTS, MAX_STUBS};
use super::limits::QUEUE_BYTES;
use super::{Config, MAX_ARCHETYPES};
use crate::base::error::{Error, Problem, in_range, require};
use crate::{Limits, Rate};

/// Times are stored as 32-bit tick counts, which span about half an hour in each direction.
const MAX_SECONDS: f64 = 600.0;

impl Config {
    /// Checks every setting, as creating a world does.
    pub fn check(&self) -> Result<(), Error> {
        self.supported_simd()?;
        in_range("tag", [self.tag], 0.0..=RawHandle::MAX_TAG.into())?;
        in_range("hour", [self.hour], 0.0..=24.0)?;
        in_range("day_speed", [self.day_speed], 0.0..=86_400.0)?;
        in_range("archetypes", self.archetypes.values(), 1.0..=MAX_ARCHETYPES as f64)?;

        let Self { budgets, density, ranges, concealment, actors, .. } = self;
        in_range("budgets.dots", [budgets.dots.total()], 0.0..=MAX_DOTS.into())?;
        in_range("budgets.stubs", [budgets.stubs.total()], 0.0..=MAX_STUBS.into())?;
        in_range("budgets.actors", [budgets.actors.total()], 0.0..=MAX_DETAILED.into())?;
        in_range(
            "budgets.waiting_actors",
            [budgets.waiting_actors.total()],
            0.0..=MAX_DETAILED.into(),
        )?;
        in_range("budgets.real_vehicles", [budgets.real_vehicles], 0.0..=MAX_DETAILED.into())?;
        in_range("budgets.dummy_vehicles", [budgets.dummy_vehicles], 0.0..=MAX_DETAILED.into())?;
        in_range("budgets.occupants", [budgets.occupants], 0.0..=MAX_DETAILED.into())?;
        in_range("budgets.parked_cars", [budgets.parked_cars], 0.0..=MAX_STUBS.into())?;
        in_range("budgets.memory_scale", [budgets.memory_scale], 0.0..=1.0)?;
        in_range("density.per_km.people", [density.per_km.people], 0.0..=5000.0)?;
        in_range("density.per_km.vehicles", [density.per_km.vehicles], 0.0..=200.0)?;
        in_range("density.hourly", density.hourly.values().into_iter().flatten(), 0.0..=100.0)?;
        in_range("density.dead_band", [density.dead_band], 0.0..=10.0)?;
        in_range("ranges.stubs_m", ranges.stubs_m.values(), 1.0..=200_000.0)?;
        in_range("ranges.dots_m", ranges.dots_m.values(), 0.0..=200_000.0)?;
        in_range("ranges.actors_m", ranges.actors_m.values(), 0.0..=200_000.0)?;
        in_range("ranges.height_m", [ranges.height_m], 1.0..=200_000.0)?;
        in_range("ranges.look_ahead_seconds", [ranges.look_ahead_seconds], 0.0..=10.0)?;
        in_range("concealment.least_distance_m", [concealment.least_distance_m], 0.0..=10_000.0)?;
        in_range("concealment.fade_seconds", [concealment.fade_seconds], 0.5..=5.0)?;
        in_range("concealment.top_speed_mps", [concealment.top_speed_mps], 0.0..=1000.0)?;
        in_range("concealment.braking_mps2", [concealment.braking_mps2], 1.0..=1000.0)?;
        in_range("concealment.memory_seconds", [concealment.memory_seconds], 0.0..=MAX_SECONDS)?;
        in_range("concealment.memory_range_m", [concealment.memory_range_m], 0.0..=10_000.0)?;
        in_range("concealment.stuck_seconds", [concealment.stuck_seconds], 1.0..=MAX_SECONDS)?;
        in_range("actors.latency_seconds", [actors.latency_seconds], 0.0..=10.0)?;
        in_range("actors.timeout_seconds", [actors.timeout_seconds], 0.1..=MAX_SECONDS)?;
        in_range("actors.retry_seconds", [actors.retry_seconds], 0.0..=MAX_SECONDS)?;
        in_range("actors.least_stay_seconds", [actors.least_stay_seconds], 0.0..=MAX_SECONDS)?;
        in_range("actors.hysteresis", [actors.hysteresis], 0.0..=0.9)?;
        in_range("actors.full_m", [actors.full_m], 0.0..=200_000.0)?;
        in_range("actors.crowd_m", [actors.crowd_m], 0.0..=200_000.0)?;
        in_range("actors.pool", [actors.pool], 0.0..=1.0e5)?;
        in_range("actors.pool_seconds", [actors.pool_seconds], 0.0..=MAX_SECONDS)?;
        in_range("corpses.outer_m", [self.corpses.outer_m], 0.0..=200_000.0)?;
        in_range("corpses.inner_m", [self.corpses.inner_m], 0.0..=self.corpses.outer_m.into())?;
        self.driving.check()?;
        self.vehicles.check()?;
        self.signals.check()?;
        check_limits(&self.limits)
    }

    /// Checks that `self` may replace the config of a running world.
    pub(crate) fn check_replaces(&self, old: &Self) -> Result<(), Error> {
        self.check()?;
        require(self.seed == old.seed, "seed", Problem::Fixed)?;
        require(self.tag == old.tag, "tag", Problem::Fixed)?;
        require(self.hour == old.hour, "hour", Problem::Fixed)?;
        require(
            self.driving.bus_share == old.driving.bus_share,
            "driving.bus_share",
            Problem::Fixed,
        )?;
        let same_fade = self.concealment.fade_seconds == old.concealment.fade_seconds;
        require(same_fade, "concealment.fade_seconds", Problem::Fixed)
    }

    pub(crate) fn supported_simd(&self) -> Result<SupportedSimd, Error> {
        SupportedSimd::new(self.simd).ok_or(Error::new("simd", Problem::Unsupported))
    }
}

fn check_limits(limits: &Limits) -> Result<(), Error> {
    let rate = |field, rate: Rate| {
        in_range(field, [f64::from(rate.per_second), rate.per_step.into()], 1.0..=1.0e8)
    };
    in_range("limits.observers", [limits.observers], 1.0..=4096.0)?;
    in_range("limits.commands", [limits.commands], 1.0..=1.0e6)?;
    in_range("limits.events", [limits.events], 8.0..=4.0e6)?;
    in_range("limits.pending_spawns", [limits.pending_spawns], 0.0..=1.0e6)?;
    in_range("limits.fixed_ids", [limits.fixed_ids], 0.0..=4.0e6)?;
    in_range("limits.reservations", [limits.reservations], 0.0..=1.0e6)?;
    in_range("limits.shelved", [limits.shelved], 0.0..=1.0e6)?;
    in_range("limits.volumes", [limits.volumes], 0.0..=1024.0)?;
    in_range("limits.bodies", [limits.bodies], 0.0..=65_536.0)?;
    in_range("limits.hosted", [limits.hosted], 0.0..=1.0e5)?;
    in_range("limits.flagged_vehicles", [limits.flagged_vehicles], 0.0..=1.0e5)?;
    in_range("limits.level_changes", [limits.level_changes], 1.0..=1.0e6)?;
    in_range("limits.points_of_interest", [limits.points_of_interest], 0.0..=256.0)?;
    in_range("limits.occluded", [limits.occluded], 0.0..=4.0e6)?;
    in_range("limits.actors_in_flight", [limits.actors_in_flight], 1.0..=1.0e5)?;
    in_range("limits.slot_tries", [limits.slot_tries], 1.0..=64.0)?;
    in_range("limits.entities", [limits.entities], 0.0..=16.0e6)?;
    in_range("limits.entity_bytes", [limits.entity_bytes], 0.0..=f64::from(1_u32 << 30))?;
    in_range("limits.queue_bytes", [limits.queue_bytes], QUEUE_BYTES)?;
    rate("limits.spawns", limits.spawns)?;
    rate("limits.deletes", limits.deletes)?;
    rate("limits.dot_changes", limits.dot_changes)?;
    rate("limits.actor_requests", limits.actor_requests)?;
    in_range("limits.fill_boost", [limits.fill_boost], 1.0..=1.0e4)?;
    in_range("limits.max_step_seconds", [limits.max_step_seconds], 0.001..=0.5)?;
    in_range("limits.reuse_delay_seconds", [limits.reuse_delay_seconds], 0.0..=MAX_SECONDS)?;
    in_range("limits.spawn_timeout_seconds", [limits.spawn_timeout_seconds], 0.1..=MAX_SECONDS)
}
