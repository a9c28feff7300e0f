//! What a system can take, and the phases that it is called in.

use crate::common::*;

const HOST_PHASES: [Phase; 6] = [
    Phase::Control,
    Phase::PrePhysics,
    Phase::Physics,
    Phase::PostPhysics,
    Phase::PreRender,
    Phase::PostPreRender,
];

#[test]
fn a_system_is_called_for_each_row_that_matches_and_once_if_it_takes_no_row() {
    let (mut world, notes) = (world(), Notes::new());
    world.spawn(Health(1)).unwrap();
    world.spawn((Health(2), Armour(3))).unwrap();
    world.spawn((Health(4), Marked)).unwrap();
    world.spawn(Armour(5)).unwrap();
    let [a, b, c] = [(); 3].map(|()| notes.pen());
    let unmarked = move |health: &Health, armour: Option<&Armour>, _: Without<Marked>| {
        a(("unmarked", health.0 + armour.map_or(0, |armour| armour.0)))
    };
    world.add_system(Phase::Control, unmarked).unwrap();
    world.add_system(Phase::Physics, move |_: With<Armour>| b(("armoured", 0))).unwrap();
    let once = move |all: Query<&Health>| c(("once", all.count() as u32));
    world.add_system(Phase::PreRender, once).unwrap();
    step(&mut world);
    let expected =
        [("unmarked", 1), ("unmarked", 5), ("armoured", 0), ("armoured", 0), ("once", 3)];
    assert_eq!(notes.take(), expected);
}

#[test]
fn a_system_by_slice_gets_whole_columns_with_their_handles() {
    let (mut world, notes) = (world(), Notes::new());
    let (expected, note) = (crowd(&mut world, 5000), notes.pen());
    let system = move |healths: &mut [Health], armours: Option<&[Armour]>, handles: Handles| {
        healths.iter_mut().for_each(|health| health.0 += 1);
        assert!(armours.is_none() && handles.get(healths.len()).is_none());
        note(handles.iter().collect::<Vec<_>>());
    };
    world.add_system(Phase::Control, system).unwrap();
    step(&mut world);
    let calls = notes.take();
    assert_eq!((calls.len(), calls.concat()), (3, expected));
    assert_eq!(healths(&mut world), Vec::from_iter(1..=5000));
}

#[test]
fn a_system_reads_and_writes_resources_and_other_rows() {
    let mut world = world();
    let shield = world.spawn(Armour(1)).unwrap();
    crowd(&mut world, 4);
    let absorb =
        move |health: &Health, mut others: Query<&mut Armour>, mut calls: ResMut<Score>| {
            let armour = others.get_mut(shield).unwrap();
            (armour.0, calls.0) = (armour.0 * 10 + health.0, calls.0 + 1);
        };
    world.add_system(Phase::Control, absorb).unwrap();
    world
        .add_system(Phase::Control, |health: &mut Health, by: Res<Score>| health.0 = by.0)
        .unwrap();
    world.resource_mut::<Score>().unwrap().0 = 50;
    step(&mut world);
    assert_eq!((healths(&mut world), world.get(shield)), (vec![54; 4], Some(&Armour(10123))));
}

#[test]
fn time_is_the_steps_and_stands_still_while_paused() {
    let (mut world, notes) = (world(), Notes::new());
    let note = notes.pen();
    let system = move |time: Time| note((time.frame, time.dt_seconds, time.seconds));
    world.add_system(Phase::Control, system).unwrap();
    let mut input = Input::new(0.0625, &[]);
    world.step(&input).unwrap();
    input.gates = Gates::PAUSED;
    world.step(&input).unwrap();
    assert_eq!(notes.take(), [(1, 0.0625, 0.0625), (2, 0.0, 0.0625)]);
}

#[test]
fn random_numbers_differ_by_system_frame_entity_and_message_and_repeat_with_the_seed() {
    let [first, second] = [(); 2].map(|()| {
        let (mut world, notes) = (world(), Notes::new());
        let entity = crowd(&mut world, 10)[0];
        for note in [notes.pen(), notes.pen()] {
            let draw = move |_: &Health, mut random: Random| {
                assert!(random.below(3) < 3 && random.chance(1.0) && !random.chance(0.0));
                (0..2).for_each(|_| note(random.bits()));
            };
            world.add_system(Phase::Control, draw).unwrap();
        }
        let note = notes.pen();
        let on_hit = move |_: Message<Hit>, mut random: Random| note(random.bits());
        world.add_system(Phase::Control, on_hit).unwrap();
        (0..2).for_each(|_| world.send(entity, Hit(0)).unwrap());
        (0..2).for_each(|_| _ = step(&mut world));
        notes.take()
    });
    assert_eq!(first, second);
    assert_eq!(std::collections::HashSet::<u64>::from_iter(first).len(), 2 * 2 * 10 * 2 + 2);
}

/// A world with a system in each host phase, added last to first, that notes its phase.
fn noting_phases() -> (World, Notes<Phase>) {
    let (mut world, notes) = (world(), Notes::new());
    for phase in HOST_PHASES.into_iter().rev() {
        let note = notes.pen();
        world.add_system(phase, move |_: &Health| note(phase)).unwrap();
    }
    (world, notes)
}

#[test]
fn an_entity_starts_in_every_host_phase_and_its_flags_choose_among_them() {
    let (mut world, notes) = noting_phases();
    let entity = world.spawn(Health(0)).unwrap();
    step(&mut world);
    assert_eq!(notes.take(), HOST_PHASES);
    for phase in HOST_PHASES {
        world.set_phases(entity, Phases::of(phase).unwrap()).unwrap();
        step(&mut world);
        assert_eq!((notes.take(), world.phases(entity)), (vec![phase], Phases::of(phase)));
    }
    world.set_phases(entity, Phases::empty()).unwrap();
    step(&mut world);
    assert_eq!((notes.take(), healths(&mut world)), (vec![], vec![0]));
}

#[test]
fn unknown_phase_bits_are_refused() {
    let (mut world, unknown) = (world(), Phases::from_bits_retain(0x41));
    let entity = joined(&mut world, Health(0));
    assert_eq!(fault(world.set_phases(entity, unknown)), Fault::UnknownPhases);
    assert_eq!(fault(world.build_entity().in_phases(unknown).spawn()), Fault::UnknownPhases);
    let odd = move |mut entities: Entities, mut create: Create<Marked>| {
        entities.set_phases(entity, unknown);
        create.spawn_in(unknown, Marked);
    };
    world.add_system_with(Phase::Control, odd, named("odd")).unwrap();
    assert_eq!(refusals(step(&mut world)), ["system `odd`: it has unknown bits in its phases"; 2]);
    assert_eq!((world.phases(entity), count::<Handle>(&mut world)), (Some(Phases::all()), 1));
}

#[test]
fn a_system_that_returns_false_takes_its_entity_out_of_that_phase_only() {
    let (mut world, notes) = noting_phases();
    let [leaves, stays] = [Armour(0), Armour(1)].map(|armour| world.spawn(armour).unwrap());
    world.add(leaves, Health(0)).unwrap();
    world.add_system(Phase::Control, |armour: &Armour| armour.0 > 0).unwrap();
    step(&mut world);
    step(&mut world);
    assert_eq!(notes.take(), [&HOST_PHASES[..], &HOST_PHASES[1..]].concat());
    assert_eq!(
        [leaves, stays].map(|own| world.phases(own).unwrap()),
        [!Phases::CONTROL, Phases::all()]
    );
}

#[test]
fn an_entity_that_is_destroyed_may_also_leave_its_phase() {
    let mut world = world();
    world.spawn(Health(0)).unwrap();
    world.add_system(Phase::Control, |own: Handle, mut all: Entities| !all.destroy(own)).unwrap();
    let frame = step(&mut world);
    assert_eq!((frame.refusals(), frame.stats().entities), (&[][..], 0));
}

#[test]
fn a_new_entity_does_not_catch_up_phases_and_a_destroyed_one_skips_the_rest() {
    let (mut world, notes) = noting_phases();
    world.begin(&idle()).unwrap();
    world.run_through(Phase::Move).unwrap();
    let entity = world.spawn(Health(0)).unwrap();
    world.run_through(Phase::Think).unwrap();
    world.destroy(entity).unwrap();
    world.end().unwrap();
    assert_eq!(notes.take(), [Phase::Physics, Phase::PostPhysics]);
}
