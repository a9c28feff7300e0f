//! Alone in its program, as the counting allocator sees every thread.

#[path = "world/support/cities.rs"]
#[allow(dead_code, reason = "shared with the other tests")]
mod cities;

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use throng::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The allocations made in the steps of a run that fills, drives, cuts and sends commands.
fn allocations_in_steps(dot_output: DotOutput) -> usize {
    let mut config = Config::default();
    (config.budgets, config.dot_output) = (Budgets::totals(20_000, 8000, 200), dot_output);
    config.ranges.grow_to_budget = true;
    let mut world = World::new(cities::grid(), config).unwrap();
    let work_point = world.city().work_points().next().unwrap().0;
    let (mut commands, mut allocations, mut events) = (Vec::new(), 0, 0);
    for step in 0..700_u32 {
        let x = f64::from(step % 200) * 0.8 - f64::from(step / 200) * 400.0;
        let mut observers = [0.0, 900.0].map(|y| Observer::new([x, y + 7.0, 1.7], [1.0, 0.2, 0.0]));
        (observers[0].cut, observers[1].velocity) = (step % 200 == 0, [48.0, 0.0, 0.0]);
        let stubs: Vec<Handle> = world.stubs().map(|stub| stub.handle).take(2).collect();
        let mut spawn = Spawn::new(Kind::Person, Priority::Quest, [x - 90.0, 7.0, 0.0]);
        spawn.id = StubId::fixed((step % 50).into());
        commands.extend([
            Command::Spawn(spawn),
            Command::SetHour { hour: if step % 300 < 150 { 12.0 } else { 22.0 } },
        ]);
        commands.extend(stubs.iter().flat_map(|&stub| {
            [Command::Reserve { stub, work_point }, Command::Despawn { stub, force: false }]
        }));
        commands.extend((step == 500).then_some(Command::Reset));
        let mut input = Input::new(1.0 / 60.0, &observers[..1 + usize::from(step > 50)])
            .with_commands(&commands);
        (input.occluded_stubs, input.points_of_interest) = (&stubs, &[[0.0; 3]]);

        let region = Region::new(ALLOCATOR);
        let frame = world.step(&input).unwrap();
        let change = region.change();
        allocations += change.allocations + change.reallocations;

        events += frame.events().len();
        let answer = |event: &Event| match event.kind {
            EventKind::BuildActor { token, .. } => {
                Some(Command::ActorBuilt { token, actor: token.to_bits() })
            }
            _ => None,
        };
        commands = frame.events().iter().filter_map(answer).collect();
    }
    assert!(events > 20_000);
    allocations
}

#[test]
fn a_step_allocates_nothing() {
    let region = Region::new(ALLOCATOR);
    for output in [DotOutput::InView, DotOutput::All, DotOutput::Motion] {
        assert_eq!(allocations_in_steps(output), 0, "{output:?}");
    }
    assert!(region.change().allocations > 1000, "the allocator counts");

    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    // A worker allocates the first time that it looks for work to steal.
    pool.install(|| allocations_in_steps(DotOutput::None));
    assert_eq!(pool.install(|| allocations_in_steps(DotOutput::All)), 0);
}
