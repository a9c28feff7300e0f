//! Alone in its program, as the counting allocator sees every thread.

#[path = "world/support/cities.rs"]
#[allow(dead_code, reason = "shared with the other tests")]
mod cities;

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use throng::{Budgets, City, Config, World};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// It fails when a large buffer is missing from its owner's `memory_bytes`.
#[test]
fn the_memory_reported_is_what_the_allocator_gave() {
    let plan = cities::grid_plan(5, [0.0; 2]);
    for budgets in [Budgets::totals(1_000_000, 1000, 10), Budgets::totals(1000, 100_000, 500)] {
        let mut config = Config::default();
        config.budgets = budgets;
        let region = Region::new(ALLOCATOR);
        let world = World::new(City::bake(&plan).unwrap(), config).unwrap();
        let change = region.change();
        let held = change.bytes_allocated - change.bytes_deallocated;
        let share = world.memory().total() as f64 / held as f64;
        assert!((0.98..=1.01).contains(&share), "{:?} of {held}", world.memory());
    }
}
