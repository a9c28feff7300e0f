//! Alone in its program, as the counting allocator sees every thread.

#[path = "world/support/cities.rs"]
#[allow(dead_code, reason = "shared with the other tests")]
mod cities;

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use throng::{Budgets, City, Config, World};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// It fails when a buffer that grows with anything is missing from its owner's `memory_bytes`.
#[test]
fn the_memory_reported_is_what_the_allocator_gave() {
    let mut unreported = Vec::new();
    for (blocks, [dots, stubs, actors], observers) in [
        // The test harness may still be allocating during the first, which is not counted.
        (5, [1000, 1000, 10], 1),
        (5, [1_000_000, 1000, 10], 1),
        (5, [1000, 100_000, 5000], 1),
        (5, [1000, 1000, 10], 4096),
        (40, [1000, 1000, 10], 1),
    ] {
        let (plan, mut config) = (cities::grid_plan(blocks, [0.0; 2]), Config::default());
        (config.budgets, config.limits.observers) =
            (Budgets::totals(dots, stubs, actors), observers);
        let region = Region::new(ALLOCATOR);
        let world = World::new(City::bake(&plan).unwrap(), config).unwrap();
        let change = region.change();
        let held = change.bytes_allocated - change.bytes_deallocated;
        unreported.push(held as i64 - world.memory().total() as i64);
    }
    unreported.remove(0);
    assert!((0..16_384).contains(&unreported[0]), "{unreported:?}");
    assert!(unreported.iter().all(|&bytes| bytes == unreported[0]), "{unreported:?}");
}
