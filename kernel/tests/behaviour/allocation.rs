//! Alone in its program, as the counting allocator sees every thread.

#[path = "../world/support/cities.rs"]
#[allow(dead_code, reason = "shared with the other tests")]
mod cities;
mod mischief;
#[path = "../demand_and_saves/town.rs"]
#[allow(dead_code, reason = "shared with the other tests")]
mod town;

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use throng::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn thinking_route_finding_and_demand_allocate_nothing() {
    think();
    meet_demand();
}

fn think() {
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

/// The world changes hands now and then, by a snapshot, and once by a save.
fn meet_demand() {
    let (city, mut bytes) = (cities::bake(&cities::grid_plan(5, [0.0; 2])), Vec::new());
    let (mut world, mut asked) = (World::new(city.clone(), town::config()).unwrap(), Vec::new());
    world.set_demand(town::demand()).unwrap();
    let mut notices = 0;
    for step in 0..300 {
        if step % 64 == 63 {
            world.snapshot(&mut bytes).unwrap();
            world = World::new(city.clone(), Config::default()).unwrap();
            world.restore(&bytes).unwrap();
        } else if step == 200 {
            world.load(&world.save().unwrap()).unwrap();
        }
        let (observers, commands) = ([town::observer(step)], town::commands(&world, &asked));
        let region = Region::new(ALLOCATOR);
        let frame = world.step(&Input::new(0.1, &observers).with_commands(&commands)).unwrap();
        assert_eq!(region.change().allocations + region.change().reallocations, 0, "step {step}");
        notices +=
            frame.events().iter().filter(|it| matches!(it.kind, EventKind::Demand(_))).count();
        town::note(&mut asked, &commands, frame.events());
    }
    assert!(notices > 20, "{notices}");
}
