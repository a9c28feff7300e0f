//! Mistakes at registration, hostile handles and systems that panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::common::*;

/// What adding a system is refused with. The refusal must have changed nothing.
#[track_caller]
fn refused<Marker: 'static>(system: impl IntoSystem<Marker>) -> String {
    let mut world = world();
    let state = |world: &World| (world.state_hash(), world.schedule().len());
    let before = state(&world);
    let text = message(world.add_system_with(Phase::Control, system, named("s")));
    assert_eq!(
        (state(&world), fault(world.send(Handle::NULL, Hit(0)))),
        (before, Fault::NoMessage)
    );
    text.strip_prefix("system `s`: ").expect("it names the system").into()
}

#[test]
fn an_unknown_component_or_resource_is_named() {
    let texts = [
        refused(|_: &Hit| {}),
        refused(|_: Option<&mut [Hit]>| {}),
        refused(|_: Without<Hit>| {}),
        refused(|_: Query<&Hit>| {}),
        refused(|_: Sender<Hit>, _: Edit<Hit>| {}),
        refused(|_: Create<(Health, Hit)>| {}),
    ];
    assert_eq!(texts, ["`Hit` is not registered"; 6]);
    assert_eq!(refused(|_: Res<Health>| {}), "`Health` is not a resource of this world");
}

#[test]
fn a_column_or_resource_that_is_written_cannot_be_borrowed_again() {
    let texts = [
        refused(|_: &mut Health, _: &mut Health| {}),
        refused(|_: &Health, _: Option<&mut Health>| {}),
        refused(|_: &mut [Health], _: &[Health]| {}),
        refused(|_: &mut Health, _: Query<&Health>| {}),
        refused(|_: Message<Hit>, _: &Health, _: Query<&mut Health>| {}),
        refused(|_: Query<(&mut Health, (&Armour, &Health))>| {}),
        refused(|_: Query<(&mut Health, With<Armour>)>, _: Query<(&Health, With<Marked>)>| {}),
    ];
    assert_eq!(texts, ["`Health` is borrowed mutably and used again"; 7]);
    assert_eq!(
        refused(|_: Res<Score>, _: ResMut<Score>| {}),
        "`Score` is borrowed mutably and used again"
    );
    assert_eq!(fault(world().query::<(&mut Health, &Health)>()), Fault::Aliased);
}

#[test]
fn queries_that_no_row_can_match_both_may_write_one_column() {
    let mut world = world();
    let by_filter = |_: &mut Health, _: With<Marked>, _: Query<(&mut Health, Without<Marked>)>| {};
    let by_kind = |_: &mut Health, _: With<Person>, _: Query<(&mut Health, With<Vehicle>)>| {};
    assert_eq!(world.add_system(Phase::Control, by_filter), Ok(()));
    assert_eq!(world.add_system(Phase::Control, by_kind), Ok(()));
}

#[test]
fn a_parameter_that_may_come_once_is_refused_twice() {
    let cases = [
        (refused(|_: Sender<Hit>, _: Sender<Hit>| {}), "Hit"),
        (refused(|_: Message<Hit>, _: Message<Score>| {}), "Message"),
        (refused(|_: Edit<Health>, _: Edit<Health>| {}), "Health"),
        (refused(|_: Create<(Health, Health)>| {}), "Health"),
        (refused(|_: Create<Health>, _: Create<Health>| {}), "Create"),
        (refused(|_: Entities, _: Entities| {}), "Entities"),
        (refused(|_: Commands, _: Commands| {}), "Commands"),
    ];
    cases.iter().for_each(|(text, name)| assert_eq!(*text, format!("`{name}` is given twice")));
}

#[test]
fn parameters_that_do_not_go_together_are_refused() {
    assert_eq!(
        refused(|_: &Health, _: Without<Health>| {}),
        "`Health` is both required and excluded"
    );
    assert_eq!(
        refused(|_: With<Person>, _: With<Vehicle>| {}),
        "`Vehicle` is both required and excluded"
    );
    let mixed = [
        refused(|_: &[Health], _: &Armour| {}),
        refused(|_: &[Health], _: Message<Hit>| {}),
        refused(|_: Query<(Handle, &[Health])>| {}),
    ];
    assert_eq!(mixed, ["it mixes column slices with parameters for one entity"; 3]);
    let nobody = [refused(|| true), refused(|_: &[Health]| true)];
    assert_eq!(
        nobody,
        ["it returns bool, but only a system that is called once per entity may do that"; 2]
    );
}

#[test]
fn only_the_world_gives_built_in_tags() {
    let mut world = world();
    let entity = joined(&mut world, Health(0));
    let texts = [
        refused(|_: Edit<Person>| {}),
        refused(|_: Create<Person>| {}),
        refused(|_: Sender<Person>| {}),
        message(world.register::<Person>()),
        message(world.spawn(Person)),
        message(world.add(entity, Person)),
        message(world.remove::<Person>(entity)),
        message(world.facade::<Person>(entity)),
    ];
    assert_eq!(texts, ["`Person` is built in, so the host cannot use it in this way"; 8]);
}

#[test]
fn a_refusal_names_a_system_after_its_function() {
    fn heal(_: &Hit) {}
    fn mend<T: Component>(_: &T) {}
    struct Door<T>(T);
    trait Tick {
        fn tick(_: &Hit) {}
    }
    impl<T> Tick for Door<T> {}
    impl<T> Door<T> {
        fn open(_: &Hit) {}
    }

    let (mut world, phase) = (world(), Phase::Control);
    assert_eq!(message(world.add_system(phase, heal)), "system `heal`: `Hit` is not registered");
    let results = [
        world.add_system(phase, mend::<Hit>),
        world.add_system(phase, Door::<fn(Hit) -> Hit>::open),
        world.add_system(phase, Door::<Hit>::tick),
        world.add_system(phase, |_: &Hit| {}),
    ];
    let own = "a_refusal_names_a_system_after_its_function";
    assert_eq!(
        results.map(|result| result.unwrap_err().system.unwrap()),
        ["mend", "open", "tick", own]
    );
}

#[test]
fn registration_needs_a_host_phase_sound_options_and_no_step_under_way() {
    let mut world = world();
    let text = message(world.add_system_with(Phase::Move, || {}, named("s")));
    assert_eq!(text, "system `s`: it needs a host phase, and not one of the kernel's");
    assert_eq!(fault(world.add_sync_point(Phase::Move)), Fault::KernelPhase);
    let text =
        message(world.add_system_with(Phase::Control, || {}, named("s").with_queue_bytes(1)));
    assert!(text.starts_with("system `s`: ") && text.contains("queue_bytes"), "{text}");

    world.begin(&idle()).unwrap();
    let results = [
        world.register::<Hit>(),
        world.give_new_stubs(KindSet::all(), Health(0)),
        world.set_resource(Hit(0)),
        world.add_system(Phase::Control, || {}),
        world.add_sync_point(Phase::Control),
    ];
    assert_eq!(results.map(fault), [Fault::OutOfTurn; 5]);
    assert_eq!(world.set_resource(Score(1)), Ok(()));
}

#[test]
fn a_type_is_refused_if_its_name_is_taken_or_it_is_too_large() {
    #[derive(Component)]
    #[component(name = "Health")]
    struct Impostor;
    #[derive(Component)]
    struct Huge([u8; 4097]);
    #[derive(Component)]
    #[repr(align(128))]
    struct Aligned(u8);

    let mut world = world();
    assert_eq!(
        message(world.register::<Impostor>()),
        "`Health` has the name of another type; give one `#[component(name = \"...\")]`"
    );
    let too_large = "is over the limit of 4096 bytes, or aligned to more than 64";
    assert_eq!(message(world.register::<Huge>()), format!("`Huge` {too_large}"));
    assert_eq!(message(world.register::<Aligned>()), format!("`Aligned` {too_large}"));
    assert_eq!(world.components().count(), 3);
}

#[test]
fn a_refusal_leaves_a_world_that_has_no_use_for_systems_as_it_was() {
    let mut world = blank_world(|_| {});
    let before = (world.state_hash(), world.memory());
    assert_eq!(fault(world.destroy(Handle::NULL)), Fault::Stale);
    assert_eq!(fault(world.set_phases(Handle::NULL, Phases::all())), Fault::Stale);
    assert_eq!(fault(world.clone_entity(Handle::NULL, 1)), Fault::Stale);
    assert_eq!(fault(world.spawn(Health(0))), Fault::Unregistered);
    assert_eq!((world.state_hash(), world.memory()), before);
}

fn inhabited(tag: u16) -> (World, [Handle; 2]) {
    let mut host = Host::on_grid(|config| config.tag = tag);
    register_all(&mut host.world);
    host.world.give_new_stubs(KindSet::all(), Health(0)).unwrap();
    let mut world = host.filled().world;
    let handles = [crowd(&mut world, 50)[0], world.stubs().next().unwrap().handle];
    (world, handles)
}

#[test]
fn null_stale_foreign_and_random_handles_are_refused_everywhere_and_change_nothing() {
    let (mut world, [entity, stub]) = inhabited(1);
    world.destroy(entity).unwrap();
    world.submit(Command::Despawn { stub, force: true }).unwrap();
    (0..5).for_each(|_| _ = step(&mut world));
    let heir = joined(&mut world, Health(0));
    let flipped = (0..64).flat_map(|bit| [heir, stub].map(|near| near.to_bits() ^ 1 << bit));
    let random = (1..100_u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let made_up = flipped.chain(random).chain([u64::MAX]).map(Handle::from_bits);
    let mut hostile = [[Handle::NULL, entity, stub].as_slice(), &inhabited(2).1].concat();
    hostile.extend(made_up.filter(|&handle| !world.contains(handle)));

    let targets = hostile.clone();
    let aim = move |mut all: Query<&mut Health>,
                    mut post: Sender<Hit>,
                    mut edit: Edit<Armour>,
                    mut entities: Entities| {
        for &bad in &targets {
            assert!(all.get_mut(bad).is_none() && !all.contains(bad) && post.send(bad, Hit(0)));
            assert!(edit.add(bad, Armour(0)) && edit.remove(bad) && entities.destroy(bad));
            assert!(entities.clone_entity(bad) && entities.set_phases(bad, Phases::empty()));
        }
    };
    world.add_system(Phase::Physics, aim).unwrap();
    for phase in [Phase::Control, Phase::Physics] {
        world.add_system(phase, |_: Message<Hit>, mut score: ResMut<Score>| score.0 += 1).unwrap();
    }
    let before = world.state_hash();
    for &bad in &hostile {
        let faults = [
            fault(world.add(bad, Armour(0))),
            fault(world.remove::<Health>(bad)),
            fault(world.destroy(bad)),
            fault(world.set_phases(bad, Phases::all())),
            fault(world.clone_entity(bad, 1)),
            fault(world.send(bad, Hit(0))),
            fault(world.facade::<Health>(bad)),
        ];
        assert_eq!(faults, [Fault::Stale; 7], "{bad:?}");
        assert!(
            world.get_mut::<Health>(bad).is_none()
                && world.phases(bad).is_none()
                && !world.is_pending(bad)
        );
    }
    assert_eq!(world.state_hash(), before);
    assert_eq!(
        message(world.destroy(Handle::NULL)),
        "the handle 0x0 is null, stale or from another world"
    );
    for _ in 0..2 {
        let frame = step(&mut world);
        assert_eq!(
            (frame.stats().refused as usize, frame.refusals().len()),
            (5 * hostile.len(), 256)
        );
        assert_eq!(
            (frame.stats().entities, frame.stats().held_back & HeldBack::SYSTEMS),
            (50, HeldBack::empty())
        );
    }
    assert_eq!((count::<&Armour>(&mut world), world.resource()), (0, Some(&Score(0))));
}

#[test]
fn a_step_in_which_a_system_panicked_can_be_ended_and_the_world_goes_on() {
    let play = || {
        let mut world = world();
        crowd(&mut world, 10_000);
        let frail = |own: Handle,
                     health: &Health,
                     time: Time,
                     mut edit: Edit<Armour>,
                     mut post: Sender<Hit>| {
            assert!(time.frame > 1 || health.0 != 5000, "the host's own mistake");
            edit.add(own, Armour(health.0));
            post.send(own, Hit(0));
        };
        world.add_system(Phase::Control, frail).unwrap();
        world
            .add_system(Phase::Physics, |_: Message<Hit>, mut score: ResMut<Score>| score.0 += 1)
            .unwrap();
        assert!(catch_unwind(AssertUnwindSafe(|| _ = step(&mut world))).is_err());
        assert_eq!(world.step(&idle()).unwrap_err().problem, Problem::OutOfTurn);
        world.end().unwrap();
        let armed = count::<&Armour>(&mut world) as u32;
        assert!((905..10_000).contains(&armed) && world.resource() == Some(&Score(armed)));
        assert_eq!(step(&mut world).refusals(), []);
        let query = world.query::<(&Health, &Armour)>().unwrap();
        assert_eq!(query.iter().filter(|(health, armour)| health.0 == armour.0).count(), 10_000);
    };
    play();
    rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(play);
}
