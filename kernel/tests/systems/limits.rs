//! What happens when a limit is reached, or moved.

use crate::common::*;
use crate::support::executors::Ordered;

fn full(limit: &'static str) -> Fault {
    Fault::Full { limit }
}

fn is_held_back(frame: Frame) -> bool {
    frame.stats().held_back.contains(HeldBack::SYSTEMS)
}

fn configure(world: &mut World, change: impl FnOnce(&mut Limits)) {
    let mut config = *world.config();
    change(&mut config.limits);
    world.configure(config).unwrap();
}

#[test]
fn a_batch_that_does_not_fit_makes_nothing() {
    let mut world = world_with(|limits| (limits.entities, limits.entity_bytes) = (40, 2 << 16));
    world.register::<Bulk>().unwrap();
    let first = crowd(&mut world, 10)[0];
    let before = world.state_hash();
    assert_eq!(fault(world.spawn_batch((0..31).map(Health))), full("limits.entities"));
    assert_eq!(fault(world.clone_entity(first, usize::MAX)), full("limits.entities"));
    assert_eq!(
        message(world.spawn_batch([BULK; 16])),
        "the request does not fit: limits.entity_bytes is reached"
    );
    assert_eq!(world.state_hash(), before);
    world.spawn_batch([BULK; 15]).unwrap();
    world.clone_entity(first, 15).unwrap();
    assert_eq!(fault(world.build_entity().spawn()), full("limits.entities"));
}

#[test]
fn a_world_with_no_room_for_entities_refuses_them() {
    for (entities, bytes, limit) in [(0, 1, "limits.entities"), (1, 0, "limits.entity_bytes")] {
        let mut world =
            world_with(|limits| (limits.entities, limits.entity_bytes) = (entities, bytes));
        world
            .add_system(Phase::Control, |mut create: Create<Marked>| _ = create.spawn(Marked))
            .unwrap();
        assert_eq!(fault(world.spawn(Marked)), full(limit));
        assert_eq!(step(&mut world).refusals()[0].fault, full(limit));
    }
}

#[test]
fn systems_create_in_order_until_the_entities_run_out() {
    for executor in Ordered::all() {
        let mut world = world_with(|limits| limits.entities = 15_000);
        world.set_executor(executor);
        crowd(&mut world, 10_000);
        let breed =
            |health: &Health, mut create: Create<Armour>| _ = create.spawn(Armour(health.0));
        world.add_system_with(Phase::Control, breed, named("breed")).unwrap();
        let frame = step(&mut world);
        assert_eq!(
            refusals(frame),
            ["system `breed`: it does not fit: limits.entities is reached"; 256]
        );
        assert!(is_held_back(frame) && frame.stats().refused == 5000);
        assert!(world.query::<&Armour>().unwrap().iter().map(|armour| armour.0).eq(0..5000));
    }
}

#[test]
fn a_row_that_finds_no_table_stays_exactly_as_it_was() {
    let mut world = world_with(|limits| limits.entity_bytes = 2 << 16);
    world.register::<Bulk>().unwrap();
    let handles = crowd(&mut world, 20);
    for &handle in &handles {
        world.add(handle, Health(100)).unwrap();
        world.add(handle, BULK).unwrap();
    }
    let frame = step(&mut world);
    assert_eq!(refusals(frame), ["`Bulk` does not fit: limits.entity_bytes is reached"; 5]);
    assert!(is_held_back(frame) && frame.refusals().iter().map(|it| &it.target).eq(&handles[15..]));
    assert_eq!(healths(&mut world), Vec::from_iter((15..20).chain([100; 15])));

    world.add(handles[19], Health(7)).unwrap();
    assert!(!is_held_back(step(&mut world)));
    assert_eq!((count::<&Bulk>(&mut world), world.get(handles[19])), (15, Some(&Health(7))));
}

#[test]
fn a_full_queue_tells_its_sender_and_the_frame_and_keeps_the_same_items_on_any_executor() {
    let results = Ordered::all().map(|executor| {
        let mut world = world();
        world.set_executor(executor);
        crowd(&mut world, 10_000);
        let flood = |own: Handle, health: &mut Health, mut post: Sender<Hit>| {
            health.0 = post.send(own, Hit(2)).into();
        };
        world
            .add_system_with(Phase::Control, flood, named("flood").with_queue_bytes(1200))
            .unwrap();
        let on_hit = |Message(hit): Message<Hit>, health: &mut Health| health.0 += hit.0;
        world.add_system(Phase::Physics, on_hit).unwrap();
        let frame = step(&mut world);
        assert_eq!(refusals(frame), ["system `flood`: `Hit` does not fit: queue_bytes is reached"]);
        assert!(is_held_back(frame));
        let with = |points| healths(&mut world).iter().filter(|&&has| has == points).count();
        assert_eq!([0, 3].map(with), [9900, 100]);
        world.state_hash()
    });
    assert_eq!(results, [results[0]; 4]);
}

#[test]
fn every_kind_of_queue_reports_that_it_is_full() {
    let mut world = world_with(|limits| limits.queue_bytes = 128);
    crowd(&mut world, 200);
    let flood = |own: Handle,
                 mut edit: Edit<Armour>,
                 mut create: Create<Marked>,
                 mut entities: Entities,
                 mut commands: Commands| {
        edit.add(own, Armour(0));
        create.spawn(Marked);
        entities.clone_entity(own);
        commands.submit(Command::SetHour { hour: 1.0 });
        false
    };
    world.add_system(Phase::Control, flood).unwrap();
    let frame = step(&mut world);
    assert_eq!(
        Vec::from_iter(frame.refusals().iter().map(|it| it.fault)),
        [full("queue_bytes"); 5]
    );
    assert_eq!(frame.stats().entities, 200 + 128 + 128 / 12);
    assert_eq!(count::<&Armour>(&mut world), 128 / 16);
}

#[test]
fn the_hosts_queue_and_the_facades_refuse_what_does_not_fit_and_empty_at_a_sync_point() {
    let mut world = world_with(|limits| limits.queue_bytes = 128);
    let entity = joined(&mut world, Health(0));
    world.add_system(Phase::Control, |_: Message<Hit>| {}).unwrap();
    let facade = world.facade::<Health>(entity).unwrap();
    for number in 0..128 / 16 {
        world.add(entity, Armour(number)).unwrap();
        facade.write(Health(number)).unwrap();
    }
    let before = world.state_hash();
    let results = [
        world.add(entity, Marked),
        world.send(entity, Hit(0)),
        facade.write(Health(9)),
        facade.call(Hit(0)),
    ];
    assert_eq!((results.map(fault), world.state_hash()), ([full("queue_bytes"); 4], before));
    sync(&mut world);
    assert_eq!((world.get(entity), facade.read()), (Some(&Armour(7)), Some(Health(7))));
    assert_eq!((world.add(entity, Marked), facade.call(Hit(0))), (Ok(()), Ok(())));
}

#[test]
fn a_hosts_message_that_one_receiver_has_no_room_for_reaches_none() {
    let mut world = world_with(|limits| limits.queue_bytes = 128);
    let [one, both] = [joined(&mut world, Armour(0)), joined(&mut world, (Armour(0), Health(0)))];
    world.add_system(Phase::Control, |_: Message<Hit>, health: &mut Health| health.0 += 1).unwrap();
    let busy = |_: Message<Hit>, armour: &mut Armour| armour.0 += 1;
    world.add_system_with(Phase::Control, busy, named("busy")).unwrap();
    for _ in 0..128 / 12 {
        world.send(one, Hit(0)).unwrap();
        sync(&mut world);
    }
    world.send(both, Hit(0)).unwrap();
    assert_eq!(
        refusals(step(&mut world)),
        ["system `busy`: `Hit` does not fit: queue_bytes is reached"]
    );
    assert_eq!((world.get(one), world.get(both)), (Some(&Armour(10)), Some(&Health(0))));
}

#[test]
fn systems_commands_wait_behind_the_inputs_and_those_over_the_limit_are_refused() {
    let mut world = world_with(|limits| limits.commands = 3);
    let order = |mut commands: Commands, time: Time| {
        for hour in [1.0, 2.0, 3.0, 4.0].into_iter().filter(|_| time.frame == 1) {
            commands.submit(Command::SetHour { hour });
        }
    };
    world.add_system_with(Phase::Control, order, named("order")).unwrap();
    let frame = step(&mut world);
    assert_eq!(
        refusals(frame),
        ["system `order`: `Commands` does not fit: limits.commands is reached"]
    );
    assert!(is_held_back(frame));
    let frame = world.step(&idle().with_commands(&[Command::SetHour { hour: 9.0 }; 2])).unwrap();
    assert_eq!((frame.hour(), is_held_back(frame), frame.replies().len()), (1.0, true, 2));
    let frame = step(&mut world);
    assert_eq!((frame.hour(), is_held_back(frame)), (3.0, false));
}

#[test]
fn limits_can_be_raised_while_changes_and_messages_wait() {
    let mut world = world_with(|limits| {
        (limits.entities, limits.entity_bytes, limits.queue_bytes) = (2, 1 << 16, 128);
    });
    let handles = crowd(&mut world, 2);
    let spread = |own: Handle, _: &Health, mut post: Sender<Hit>| _ = post.send(own, Hit(0));
    world.add_system(Phase::Physics, spread).unwrap();
    world
        .add_system(Phase::Control, |_: Message<Hit>, mut score: ResMut<Score>| score.0 += 1)
        .unwrap();
    step(&mut world);
    world.add(handles[0], Armour(5)).unwrap();
    world.facade(handles[1]).unwrap().write(Armour(6)).unwrap();
    configure(&mut world, |limits| *limits = Limits::default());
    world.spawn_batch((0..20_000).map(Health)).unwrap();
    (0..2).for_each(|_| assert_eq!(step(&mut world).refusals(), []));
    assert_eq!([0, 1].map(|at| world.get(handles[at])), [Some(&Armour(5)), Some(&Armour(6))]);
    assert_eq!(world.resource(), Some(&Score(2 + 20_002)));
}

#[test]
fn lowered_limits_keep_what_exists_or_waits_and_refuse_more() {
    let mut world = world();
    let handles = crowd(&mut world, 100);
    let spread = |own: Handle, mut post: Sender<Hit>| _ = post.send(own, Hit(0));
    world.add_system(Phase::Physics, spread).unwrap();
    world
        .add_system(Phase::Control, |_: Message<Hit>, mut score: ResMut<Score>| score.0 += 1)
        .unwrap();
    step(&mut world);
    handles.iter().for_each(|&handle| world.add(handle, Armour(1)).unwrap());
    configure(&mut world, |limits| (limits.entities, limits.queue_bytes) = (10, 128));
    assert_eq!(fault(world.spawn(Marked)), full("limits.entities"));
    assert_eq!(fault(world.add(handles[0], Marked)), full("queue_bytes"));
    (0..2).for_each(|_| assert!(is_held_back(step(&mut world))));
    assert_eq!(count::<&Armour>(&mut world), 100);
    assert_eq!(world.resource(), Some(&Score(100 + 128 / 12)));
    handles[9..].iter().for_each(|&handle| world.destroy(handle).unwrap());
    sync(&mut world);
    assert!(world.spawn(Marked).is_ok() && world.spawn(Marked).is_err());
}

/// Declares and registers components of `$bytes`, and gives the builder of an entity with them all.
macro_rules! with_new_components {
    ($world:expr, $bytes:literal; $($name:ident)*) => {{
        $(
            #[derive(Component)]
            struct $name([u8; $bytes]);
            $world.register::<$name>().unwrap();
        )*
        $world.build_entity()$(.with($name([1; $bytes])))*
    }};
}

#[test]
fn stubs_and_entities_can_have_the_last_of_112_components_and_one_more_is_refused() {
    let mut host = Host::on_grid(deserted).filled();
    let stub = host.place(Kind::Person, Priority::Story, [60.0, 7.0, 0.0]);
    let world = &mut host.world;
    let builder = with_new_components! { world, 1;
        C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11 C12 C13 C14 C15 C16 C17
        C18 C19 C20 C21 C22 C23 C24 C25 C26 C27 C28 C29 C30 C31 C32 C33 C34 C35
        C36 C37 C38 C39 C40 C41 C42 C43 C44 C45 C46 C47 C48 C49 C50 C51 C52 C53
        C54 C55 C56 C57 C58 C59 C60 C61 C62 C63 C64 C65 C66 C67 C68 C69 C70 C71
        C72 C73 C74 C75 C76 C77 C78 C79 C80 C81 C82 C83 C84 C85 C86 C87 C88 C89
        C90 C91 C92 C93 C94 C95 C96 C97 C98 C99 C100 C101 C102 C103 C104 C105 C106 C107
        C108
    };
    let entity = builder.spawn().unwrap();
    register_all(world);
    world.register::<Marked>().unwrap();
    assert_eq!(
        message(world.register::<Hit>()),
        "`Hit` does not fit: the limit of 112 components is reached"
    );
    for target in [stub, entity] {
        world.add(target, Marked).unwrap();
        world.add(target, Armour(3)).unwrap();
    }
    sync(world);
    assert_eq!(count::<(&Armour, With<Marked>, Without<Health>)>(world), 2);
}

#[test]
fn a_row_too_wide_for_a_table_is_refused() {
    let mut world = world();
    world.register::<Bulk>().unwrap();
    let wide = with_new_components!(world, 4096; A B C D E F G).with(Health(1)).spawn().unwrap();
    world.add(wide, BULK).unwrap();
    assert_eq!(step(&mut world).refusals()[0].fault, Fault::TooLarge { bytes: 32_768 });
    assert_eq!((count::<&Bulk>(&mut world), healths(&mut world)), (0, vec![1]));
}
