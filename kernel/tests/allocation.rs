//! Alone in its program, as the counting allocator sees every thread.

#[path = "world/support/cities.rs"]
#[allow(dead_code, reason = "shared with the other tests")]
mod cities;

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use throng::systems::*;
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
    let (mut commands, mut allocations, mut events, mut detail) = (Vec::new(), 0, 0, 0);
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
        let last = world.frame();
        commands.extend(
            last.parked_cars()
                .first()
                .filter(|_| step % 20 == 0)
                .map(|car| Command::TakeParkedCar { car: car.id }),
        );
        commands.extend(last.vehicles().first().into_iter().flat_map(
            |&VehicleDetail { stub, .. }| {
                [
                    Command::GetOut { stub, count: 1 },
                    Command::SetVehicleFlags { stub, flags: VehicleFlags::EMERGENCY },
                ]
            },
        ));
        detail += last.stats().occupants.min(last.parked_cars().len() as u32);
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
    assert!(events > 20_000 && detail > 1000);
    allocations
}

#[derive(Component)]
struct Age(u32);
#[derive(Component)]
struct Load([u8; 200]);
#[derive(Clone, Copy, Component)]
struct Ping(u32);

/// Makes and destroys entities, and moves them and stubs among ever new sets of components.
fn churn(
    (own, age): (Handle, &mut Age),
    mut random: Random,
    mut create: Create<Age>,
    mut loads: Edit<Load>,
    mut entities: Entities,
    mut post: Sender<Ping>,
) -> bool {
    age.0 += 1;
    match random.below(24) {
        0 => create.spawn(Age(0)),
        1 => entities.clone_entity(own),
        2 if age.0 > 8 => entities.destroy(own),
        3 => entities.set_phases(own, Phases::from_bits_truncate(random.bits() as u8)),
        4..8 => loads.add(own, Load([1; 200])),
        8..12 => loads.remove(own),
        _ => post.send(own, Ping(age.0)),
    };
    random.chance(0.99)
}

fn add_systems(world: &mut World) -> Result<(), Refusal> {
    world.give_new_stubs(KindSet::all(), Age(0))?;
    world.register::<Load>()?;
    world.set_resource(Ping(0))?;
    world.add_system(Phase::Control, |_: Message<Ping>, mut heard: ResMut<Ping>| heard.0 += 1)?;
    world.add_system(Phase::Physics, churn)?;
    world.add_system(
        Phase::Physics,
        |ping: Message<Ping>, own: Handle, mut post: Sender<Ping>| {
            post.send(own, *ping);
        },
    )?;
    world.add_sync_point(Phase::Physics)?;
    world.add_system(Phase::Physics, |loads: &mut [Load], ages: Query<&Age>| {
        loads[0].0[0] = ages.contains(Handle::NULL).into();
    })?;
    world.add_system(Phase::PostPreRender, |stub: StubRef, mut commands: Commands| {
        commands.submit(Command::SetValues { stub: stub.handle(), user: 1, state: 2 });
    })
}

/// The allocations made in the steps of a run whose systems reach limits, from its first step.
fn allocations_with_systems() -> usize {
    let mut config = Config::default();
    (config.budgets, config.ranges.grow_to_budget) = (Budgets::totals(0, 4000, 0), true);
    (config.limits.entities, config.limits.entity_bytes) = (8000, 4 << 20);
    config.limits.commands = 500;
    let mut world = World::new(cities::grid(), config).unwrap();
    add_systems(&mut world).unwrap();
    let first = world.spawn_batch((0..3000).map(Age)).unwrap()[0];
    let facade = world.facade::<Age>(first).unwrap();
    let (mut allocations, mut limits) = (0, std::collections::BTreeSet::new());
    for step in 0..120 {
        facade.write(Age(0)).and(facade.call(Ping(0))).unwrap();
        let observers = [Observer::new([f64::from(step), 7.0, 1.7], [1.0, 0.0, 0.0])];
        let commands = &[Command::Reset][..usize::from(step == 100)];

        let region = Region::new(ALLOCATOR);
        let frame = world.step(&Input::new(0.05, &observers).with_commands(commands)).unwrap();
        let change = region.change();
        allocations += change.allocations + change.reallocations;

        limits.extend(frame.refusals().iter().filter_map(|refusal| match refusal.fault {
            Fault::Full { limit } => Some(limit),
            _ => None,
        }));
    }
    assert!(world.resource::<Ping>().unwrap().0 > 100_000);
    assert!(limits.len() >= 3, "{limits:?}");
    allocations
}

#[test]
fn a_step_allocates_nothing() {
    let region = Region::new(ALLOCATOR);
    for output in [DotOutput::InView, DotOutput::All, DotOutput::Motion] {
        assert_eq!(allocations_in_steps(output), 0, "{output:?}");
    }
    assert!(region.change().allocations > 1000, "the allocator counts");
    assert_eq!(allocations_with_systems(), 0);

    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    // A worker allocates the first time that it looks for work to steal.
    pool.install(|| allocations_in_steps(DotOutput::None));
    assert_eq!(pool.install(|| allocations_in_steps(DotOutput::All)), 0);
    assert_eq!(pool.install(allocations_with_systems), 0);
}
