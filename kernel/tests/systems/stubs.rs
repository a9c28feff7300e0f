//! The host's components on members of the population.

use crate::common::*;
use crate::support::executors::Ordered;

const IN_VIEW: [f64; 3] = [60.0, 7.0, 0.0];

fn host(change: impl FnOnce(&mut Config)) -> Host {
    let mut host = Host::on_grid(change);
    register_all(&mut host.world);
    host
}

/// A driver would be one more person for every query to find.
fn driverless(config: &mut Config) {
    deserted(config);
    config.budgets.occupants = 0;
}

fn request(host: &mut Host, kind: Kind, id: u64) -> Handle {
    let mut spawn = Spawn::new(kind, Priority::Story, IN_VIEW);
    (spawn.id, spawn.force) = (StubId::fixed(id), true);
    host.submit(Command::Spawn(spawn)).stub
}

fn run_until(host: &mut Host, is_done: impl Fn(&Host) -> bool) {
    assert!((0..2000).any(|_| {
        host.step();
        is_done(host)
    }));
}

#[test]
fn a_pending_stub_has_components_but_matches_no_query_until_it_joins() {
    let mut host = host(driverless).filled();
    host.world.give_new_stubs(KindSet::PEOPLE, Health(100)).unwrap();
    let [person, car] =
        [(Kind::Person, 1), (Kind::Vehicle, 2)].map(|(kind, id)| request(&mut host, kind, id));
    host.world.add(person, Armour(5)).unwrap();
    sync(&mut host.world);
    let parts = |world: &World, stub| (world.get(stub).copied(), world.get(stub).copied());
    let expected = [(Some(Health(100)), Some(Armour(5))), (None, None)];
    assert_eq!([person, car].map(|stub| parts(&host.world, stub)), expected);
    assert!(host.world.is_pending(person) && count::<Handle>(&mut host.world) == 0);
    assert!(!host.world.query::<&Health>().unwrap().contains(person));

    host.step();
    assert_eq!([person, car].map(|stub| parts(&host.world, stub)), expected);
    assert!(!host.world.is_pending(person) && count::<Handle>(&mut host.world) == 2);
}

#[test]
fn components_follow_a_stub_through_actors_retirement_and_revival() {
    let mut host = host(deserted).filled();
    let stub = request(&mut host, Kind::Person, 1);
    host.world.add(stub, Health(9)).unwrap();
    let check = |host: &mut Host, matched: &[u32]| {
        assert_eq!(host.world.get(stub), Some(&Health(9)));
        assert_eq!(healths(&mut host.world), matched);
    };
    run_until(&mut host, |host| host.stub(stub).tier.is_some());
    check(&mut host, &[9]);

    host.configure(|config| config.budgets.actors = PerKind::both(0));
    run_until(&mut host, |host| host.stub(stub).tier.is_none());
    check(&mut host, &[9]);

    // In view but far off, it fades and so can be called back.
    let [x, y, _] = host.stub(stub).position;
    host.move_to(x - 210.0, y);
    host.run(0.5);
    host.world.destroy(stub).unwrap();
    run_until(&mut host, |host| host.stub(stub).retired.is_some());
    check(&mut host, &[]);
    assert_eq!(fault(host.world.add(stub, Armour(1))), Fault::Leaving);

    assert_eq!(request(&mut host, Kind::Person, 1), stub);
    host.step();
    assert!(host.log.iter().any(|event| event.kind == EventKind::StubRevived));
    check(&mut host, &[9]);
}

#[test]
fn components_stay_with_their_stubs_as_rows_move_and_are_gone_from_a_reused_slot() {
    let mut host = host(|config| config.limits.reuse_delay_seconds = 0.1);
    host.world.give_new_stubs(KindSet::all(), Armour(3)).unwrap();
    let mut host = host.filled();
    let index = |stub: Handle| stub.to_bits() as u32 & 0xff_ffff;
    let (mut known, mut slots) =
        (std::collections::HashSet::new(), std::collections::HashSet::new());
    let (mut reused, mut moved, mut rows) = (0, 0, Vec::new());
    host.observers[0].velocity = [40.0, 0.0, 0.0];
    for _ in 0..600 {
        let stubs: Vec<_> = host
            .world
            .stubs()
            .filter(|stub| stub.retired.is_none())
            .map(|stub| stub.handle)
            .collect();
        moved +=
            rows.iter().zip(&stubs).filter(|&(old, new)| old != new && known.contains(new)).count();
        for &stub in &stubs {
            let world = &mut host.world;
            let has = (world.get(stub).copied(), world.get(stub).copied(), world.phases(stub));
            if known.insert(stub) {
                assert_eq!(has, (None, Some(Armour(3)), Some(Phases::all())));
                reused += u32::from(!slots.insert(index(stub)));
                world.add(stub, Health(index(stub))).unwrap();
                world.remove::<Armour>(stub).unwrap();
                world.set_phases(stub, Phases::PHYSICS).unwrap();
            } else {
                assert_eq!(has, (Some(Health(index(stub))), None, Some(Phases::PHYSICS)));
            }
        }
        rows = stubs;
        host.step();
    }
    assert!(reused > 100 && moved > 1000, "{reused} reused, {moved} moved");
    let gone = *known.iter().find(|&&stub| !host.world.contains(stub)).unwrap();
    assert_eq!(host.world.get::<Health>(gone), None);
}

#[test]
fn components_can_be_registered_among_living_stubs_and_survive_a_larger_budget() {
    let mut host = Host::on_grid(|_| {}).filled();
    let stub = host.world.stubs().next().unwrap().handle;
    host.world.give_new_stubs(KindSet::all(), Health(100)).unwrap();
    assert_eq!(count::<&Health>(&mut host.world), 0);
    host.world.add(stub, Health(1)).unwrap();
    host.step();
    host.configure(|config| config.budgets.stubs.people *= 3);
    assert_eq!(host.world.get(stub), Some(&Health(1)));
    let new = request(&mut host, Kind::Person, 1);
    host.step();
    assert_eq!(host.world.get(new), Some(&Health(100)));
}

#[test]
fn a_component_is_refused_to_a_kind_that_it_is_not_registered_for() {
    let mut host = Host::on_grid(deserted).filled();
    host.world.register_for::<Health>(KindSet::PEOPLE).unwrap();
    let car = request(&mut host, Kind::Vehicle, 1);
    for _pending_then_joined in 0..2 {
        assert_eq!(
            message(host.world.add(car, Health(1))),
            "`Health` is not registered for this kind of stub"
        );
        host.world.remove::<Health>(car).unwrap();
        host.step();
    }
    host.world.register_for::<Health>(KindSet::VEHICLES).unwrap();
    host.world.add(car, Health(1)).unwrap();
    host.step();
    assert_eq!(healths(&mut host.world), [1]);
}

#[test]
fn one_query_covers_people_then_vehicles_then_entities_and_tags_tell_them_apart() {
    let mut host = host(driverless).filled();
    let entity = host.world.spawn(Health(3)).unwrap();
    let [car, person] = [(Kind::Vehicle, 2), (Kind::Person, 1)].map(|(kind, id)| {
        let stub = request(&mut host, kind, id);
        host.world.add(stub, Health(id as u32)).unwrap();
        stub
    });
    host.run(0.5);
    assert_eq!(healths(&mut host.world), [1, 2, 3]);
    macro_rules! matching {
        ($filter:ty) => {
            host.world
                .query::<(Handle, $filter)>()
                .unwrap()
                .iter()
                .map(|item| item.0)
                .collect::<Vec<_>>()
        };
    }
    assert_eq!(matching!(With<Person>), [person]);
    assert_eq!(matching!(With<Vehicle>), [car]);
    assert_eq!(matching!(Without<Person>), [car, entity]);
    assert_eq!(matching!(StubRef), [person, car]);

    let expected = host.stub(car);
    let query = host.world.query::<StubRef>().unwrap();
    let stub = query.get(car).unwrap();
    assert_eq!(
        (stub.kind(), stub.position(), stub.describe()),
        (expected.kind, expected.position, expected)
    );
}

#[test]
fn a_clone_of_a_stub_is_an_entity_with_its_components() {
    let mut host = host(deserted).filled();
    let stub = request(&mut host, Kind::Person, 1);
    host.world.add(stub, Health(4)).unwrap();
    host.step();
    let clone = host.world.clone_entity(stub, 1).unwrap()[0];
    host.step();
    assert_eq!((host.world.get(clone), host.world.get::<Armour>(clone)), (Some(&Health(4)), None));
    assert!(host.world.stub(clone).is_none() && host.world.get::<Person>(clone).is_none());
}

#[test]
fn the_hosts_components_entities_and_systems_change_no_bit_of_the_kernels_state() {
    let mut hosts = [Host::on_grid(|_| {}), host(|_| {})];
    let world = &mut hosts[1].world;
    world.give_new_stubs(KindSet::all(), Health(0)).unwrap();
    let churn =
        |own: Handle, health: &mut Health, mut edit: Edit<Armour>, mut create: Create<Marked>| {
            health.0 += 1;
            if health.0 == 5 {
                edit.add(own, Armour(1));
                create.spawn(Marked);
            }
        };
    world.add_system(Phase::PostPhysics, churn).unwrap();
    world.set_executor(Ordered::all()[1].clone());
    for host in &mut hosts {
        host.observers[0].velocity = [30.0, 0.0, 0.0];
        host.run(3.0);
    }
    let [plain, with] = &mut hosts;
    let mut kernels = hashes(&plain.world);
    kernels.retain(|((table, _), _)| !["entities", "systems"].contains(table));
    assert_eq!(hashes(&with.world)[..kernels.len()], kernels);
    assert!(plain.log == with.log && count::<&Marked>(&mut with.world) > 100);
}

#[test]
fn a_host_that_uses_none_of_it_has_no_memory_or_lines_in_the_schedule_for_it() {
    let host = Host::on_grid(|_| {}).filled();
    assert_eq!((host.world.memory().systems, host.stats().entities), (0, 0));
    assert!(host.world.schedule().all(|line| line.role == Role::Kernel));
}

#[test]
fn a_system_reads_the_crowd_and_its_commands_are_taken_by_the_next_step() {
    let mut host = host(deserted).filled();
    let stub = request(&mut host, Kind::Person, 1);
    let greet = |crowd: Crowd, mut commands: Commands| {
        for event in crowd.events().iter().filter(|event| event.kind == EventKind::StubCreated) {
            let user = crowd.stubs_within(IN_VIEW, 20.0).count() as u64;
            commands.submit(Command::SetValues { stub: event.stub, user, state: 8 });
            commands.submit(Command::SetHour { hour: f32::NAN });
        }
    };
    host.world.add_system_with(Phase::PostPreRender, greet, named("greet")).unwrap();
    assert_eq!(host.step().refusals(), []);
    assert_eq!(host.stub(stub).state, 0);
    let &[refusal] = host.step().refusals() else { panic!("one command is wrong") };
    assert!(
        refusal.to_string().starts_with("system `greet`: ") && refusal.to_string().contains("hour")
    );
    assert_eq!((host.stub(stub).user, host.stub(stub).state), (1, 8));
}
