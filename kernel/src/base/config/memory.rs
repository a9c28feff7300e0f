//! Tries to allocate a large config's memory in one block, before a world allocates it piece by
//! piece, where a failure would abort the process. A config may come from an untrusted recording.

use super::Config;
use crate::base::error::{Error, Problem, require};

/// Smaller amounts are not checked.
const MIN_CHECKED_BYTES: u64 = 128 << 20;

impl Config {
    /// Roughly what a world allocates for its budgets and limits, excluding the host's tables.
    pub(crate) fn approximate_bytes(&self) -> u64 {
        let Self { budgets, limits, .. } = self;
        let counts_and_bytes = [
            (budgets.dots.total(), 70),
            (budgets.stubs.people, 800),
            (budgets.stubs.vehicles, 1300),
            (budgets.actors.total() + budgets.waiting_actors.total(), 400),
            (budgets.real_vehicles + budgets.dummy_vehicles, 300),
            (budgets.occupants, 1000),
            (budgets.parked_cars, 80),
            (limits.commands, 320),
            (limits.events, 120),
            (limits.pending_spawns, 450),
            (limits.reservations + limits.shelved, 110),
            (limits.fixed_ids + limits.occluded, 16),
            (limits.hosted, 650),
        ];
        counts_and_bytes.into_iter().map(|(count, bytes)| u64::from(count) * bytes).sum()
    }

    /// Checks that the memory for a valid config can be allocated, beyond the memory of the config
    /// that it replaces.
    pub(crate) fn check_memory(&self, old: Option<&Self>) -> Result<(), Error> {
        let bytes = self.approximate_bytes().saturating_sub(old.map_or(0, Self::approximate_bytes));
        let can_allocate = |bytes: usize| {
            let mut trial = Vec::<u8>::new();
            let is_reserved = trial.try_reserve_exact(bytes).is_ok();
            // Keeps the compiler from optimising the allocation away.
            std::hint::black_box(trial);
            is_reserved
        };
        let fits = bytes < MIN_CHECKED_BYTES || usize::try_from(bytes).is_ok_and(can_allocate);
        require(fits, "config", Problem::OutOfMemory { megabytes: (bytes / 1_000_000) as u32 })
    }
}
