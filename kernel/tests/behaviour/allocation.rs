//! Alone in its program, as the counting allocator sees every thread.

#[path = "../world/support/cities.rs"]
#[allow(dead_code, reason = "shared with the other tests")]
mod cities;
mod mischief;

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use throng::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn thinking_and_route_finding_allocate_nothing() {
    let mut config = Config::default();
    (config.budgets, config.ranges.grow_to_budget) = (Budgets::totals(0, 2000, 0), true);
    let mut world = World::new(cities::grid(), config).unwrap();
    let mut mischief = mischief::Mischief::new(1, &mut world);
    let observers = [Observer::new([40.0, 7.0, 1.7], [1.0, 0.0, 0.0])];
    let (mut decisions, mut searches) = (0, 0);
    for step in 0..300 {
        let mut commands: Vec<Command> = (0..8).map(|_| mischief.command(&world)).collect();
        commands.extend((step == 200).then_some(Command::Reset));
        let region = Region::new(ALLOCATOR);
        let frame = world.step(&Input::new(0.1, &observers).with_commands(&commands)).unwrap();
        assert_eq!(region.change().allocations + region.change().reallocations, 0, "step {step}");
        decisions += frame.thinking().decisions;
        searches += frame.thinking().searches;
    }
    assert!(decisions > 200 && searches > 10, "{decisions}, {searches}");
}
