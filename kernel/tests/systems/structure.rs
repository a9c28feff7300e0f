//! Creating, cloning, destroying, adding and removing.

use crate::common::*;

#[test]
fn changes_are_invisible_until_a_sync_point() {
    let mut world = world();
    let [gains, loses, goes] = crowd(&mut world, 3)[..] else { unreachable!() };
    let new = world.spawn(Health(3)).unwrap();
    let clone = world.clone_entity(loses, 1).unwrap()[0];
    world.add(gains, Armour(1)).unwrap();
    world.remove::<Health>(loses).unwrap();
    world.destroy(goes).unwrap();
    assert_eq!((healths(&mut world), world.get::<Armour>(gains)), (vec![0, 1, 2], None));
    for pending in [new, clone] {
        assert!(world.contains(pending) && world.is_pending(pending));
        assert_eq!(world.get::<Health>(pending), None);
    }

    sync(&mut world);
    let has = [gains, loses, goes, new, clone].map(|handle| world.get(handle).copied());
    assert_eq!(has, [Some(0), None, None, Some(3), Some(1)].map(|points| points.map(Health)));
    assert_eq!(world.get(gains), Some(&Armour(1)));
    assert!(world.contains(loses) && !world.contains(goes) && !world.is_pending(new));
}

#[test]
fn a_row_moves_once_however_many_changes_it_got() {
    // There is no table to spare for a set of components on the way.
    let mut world = world_with(|limits| limits.entity_bytes = 2 << 16);
    let handles = crowd(&mut world, 100);
    for &handle in &handles {
        world.add(handle, Marked).unwrap();
        world.add(handle, Armour(1)).unwrap();
        world.set_phases(handle, Phases::PHYSICS).unwrap();
        world.add(handle, Armour(2)).unwrap();
    }
    world.destroy(handles[0]).unwrap();
    let stays = world.spawn(Health(100)).unwrap();
    sync(&mut world);
    assert_eq!(count::<(&Health, &Armour, &Marked)>(&mut world), 99);
    assert_eq!((world.get(handles[7]), world.get(stays)), (Some(&Armour(2)), Some(&Health(100))));
}

#[test]
fn a_row_whose_changes_cancel_out_stays_where_it_is() {
    let mut world = world();
    let handles = crowd(&mut world, 4);
    world.remove::<Health>(handles[1]).unwrap();
    world.add(handles[1], Health(9)).unwrap();
    world.remove::<Armour>(handles[0]).unwrap();
    sync(&mut world);
    assert_eq!(healths(&mut world), [0, 9, 2, 3]);
}

#[test]
fn adding_then_removing_before_a_sync_point_is_refused_and_the_addition_stands() {
    let mut world = world();
    let entity = joined(&mut world, Health(1));
    world.add(entity, Armour(2)).unwrap();
    let expected = "`Armour` cannot be removed before the sync point that adds it";
    assert_eq!(message(world.remove::<Armour>(entity)), expected);

    let give = |own: Handle, mut edit: Edit<Armour>| _ = edit.add(own, Armour(3));
    let strip = |own: Handle, mut edit: Edit<Armour>| _ = edit.remove(own);
    world.add_system(Phase::Control, give).unwrap();
    world.add_system_with(Phase::Control, strip, named("strip")).unwrap();
    assert_eq!(refusals(step(&mut world)), [format!("system `strip`: {expected}")]);
    assert_eq!((world.get(entity), world.frame().refusals()[0].target), (Some(&Armour(3)), entity));
}

#[test]
fn removal_beats_every_other_change_before_or_after_it() {
    let mut world = world();
    for entity in [joined(&mut world, Health(1)), world.spawn(Health(2)).unwrap()] {
        world.add(entity, Armour(1)).unwrap();
        world.destroy(entity).unwrap();
        world.destroy(entity).unwrap();
        let later = [
            fault(world.add(entity, Marked)),
            fault(world.remove::<Health>(entity)),
            fault(world.set_phases(entity, Phases::CONTROL)),
            fault(world.clone_entity(entity, 1)),
        ];
        assert_eq!(later, [Fault::Leaving; 4]);
    }
    assert_eq!((step(&mut world).stats().entities, count::<Handle>(&mut world)), (0, 0));
}

#[test]
fn later_systems_see_changes_only_after_a_sync_point_or_in_a_later_phase() {
    for (has_sync_point, phase, seen) in
        [(false, Phase::Control, 0), (true, Phase::Control, 1), (false, Phase::PrePhysics, 1)]
    {
        let mut world = world();
        world
            .add_system(Phase::Control, |mut create: Create<Marked>| _ = create.spawn(Marked))
            .unwrap();
        if has_sync_point {
            world.add_sync_point(Phase::Control).unwrap();
        }
        world.add_system(phase, |_: &Marked, mut score: ResMut<Score>| score.0 += 1).unwrap();
        assert_eq!(step(&mut world).stats().entities, 1);
        assert_eq!(world.resource(), Some(&Score(seen)));
    }
}

#[test]
fn a_builder_makes_a_whole_entity_or_nothing() {
    let mut world = world();
    let builder = world.build_entity().with(Armour(2)).with(Marked).with(Health(1));
    let entity = builder.in_phases(Phases::PHYSICS).spawn().unwrap();
    drop(world.build_entity().with(Health(5)));
    let twice = world.build_entity().with(Health(1)).with(Health(2)).with(Hit(0)).spawn();
    assert_eq!(message(twice), "`Health` is given twice");
    assert_eq!(message(world.build_entity().with(Hit(0)).spawn()), "`Hit` is not registered");

    assert_eq!(step(&mut world).stats().entities, 1);
    let query = world.query::<(&Health, &Armour, &Marked)>().unwrap();
    assert_eq!(query.get(entity), Some((&Health(1), &Armour(2), &Marked)));
    assert_eq!(world.phases(entity), Some(Phases::PHYSICS));
}

#[test]
fn a_prototype_is_hidden_from_queries_and_its_clones_go_straight_to_their_table() {
    // One table for the prototype, and two for its clones.
    let mut world = world_with(|limits| limits.entity_bytes = 3 << 16);
    let prototype = world.spawn((Prototype, Health(7), Armour(8))).unwrap();
    assert_eq!(world.clone_entity(prototype, 8000).unwrap().len(), 8000);
    world.add_system(Phase::Control, |health: &mut Health| health.0 += 1).unwrap();
    let copy = move |mut entities: Entities| _ = entities.clone_entity(prototype);
    world.add_system(Phase::Control, copy).unwrap();
    assert_eq!(step(&mut world).refusals(), []);
    assert_eq!(healths(&mut world), [vec![8; 8000], vec![7]].concat());
    assert_eq!((count::<With<Prototype>>(&mut world), world.get(prototype)), (1, Some(&Health(7))));
}

#[test]
fn rows_keep_their_values_when_sparse_tables_are_merged_and_given_back() {
    let mut world = world_with(|limits| limits.entity_bytes = 8 << 16);
    world.register::<Bulk>().unwrap();
    let handles = world.spawn_batch((0..120).map(|n| (Health(n), BULK))).unwrap().to_vec();
    assert_eq!(fault(world.spawn(Marked)), Fault::Full { limit: "limits.entity_bytes" });
    for (_, &handle) in handles.iter().enumerate().filter(|(n, _)| n % 20 != 0) {
        world.destroy(handle).unwrap();
    }
    sync(&mut world);
    world.spawn_batch((0..90).map(|_| BULK)).unwrap();
    for n in (0..120).step_by(20) {
        assert_eq!(world.get(handles[n]), Some(&Health(n as u32)));
        assert_eq!(world.get::<Bulk>(handles[n]).unwrap().0, BULK.0);
    }
}

#[test]
fn more_sets_of_components_than_tables_can_come_and_go() {
    let mut world = world_with(|limits| limits.entity_bytes = 2 << 16);
    let entity = joined(&mut world, Health(0));
    world.add_system(Phase::Control, |health: &mut Health| health.0 += 1).unwrap();
    for bits in 0..64 {
        world.set_phases(entity, Phases::from_bits_retain(bits)).unwrap();
        assert_eq!(step(&mut world).refusals(), []);
    }
    assert_eq!(healths(&mut world), [32]);
}

#[test]
fn a_batch_that_misstates_its_length_makes_only_whole_entities() {
    struct Claiming(std::ops::Range<u32>, usize);

    impl Iterator for Claiming {
        type Item = Health;

        fn next(&mut self) -> Option<Health> {
            self.0.next().map(Health)
        }
    }

    impl ExactSizeIterator for Claiming {
        fn len(&self) -> usize {
            self.1
        }
    }

    let mut world = world();
    for (has, claims, made) in [(3, 9000, 3), (9000, 2, 2), (0, 5, 0)] {
        assert_eq!(world.spawn_batch(Claiming(0..has, claims)).unwrap().len(), made);
    }
    sync(&mut world);
    assert_eq!(healths(&mut world), [0, 1, 2, 0, 1]);
}

#[test]
fn a_reset_removes_entities_and_all_that_waits_and_keeps_systems_and_resources() {
    let mut host = Host::on_grid(|_| {});
    register_all(&mut host.world);
    host.world.give_new_stubs(KindSet::all(), Health(0)).unwrap();
    let mut host = host.filled();
    let world = &mut host.world;
    world
        .add_system(Phase::Control, |hit: Message<Hit>, mut score: ResMut<Score>| {
            score.0 += hit.0.0
        })
        .unwrap();
    world.set_resource(Score(100)).unwrap();
    let (old, stub) = (joined(world, Health(1)), world.stubs().next().unwrap().handle);
    let facade = world.facade::<Health>(old).unwrap();
    world.send(old, Hit(1)).unwrap();
    sync(world);
    let pending = world.spawn(Health(2)).unwrap();
    world.add(old, Armour(1)).unwrap();
    world.add(stub, Armour(1)).unwrap();
    facade.call(Hit(2)).unwrap();

    host.submit(Command::Reset);
    let world = &mut host.world;
    assert!([old, pending, stub].iter().all(|&handle| !world.contains(handle)));
    assert_eq!((count::<Handle>(world), world.get::<Health>(stub)), (0, None));
    let new = world.spawn(Health(3)).unwrap();
    world.send(new, Hit(4)).unwrap();
    assert_eq!(host.step().refusals(), []);
    assert_eq!((host.stats().entities, count::<&Armour>(&mut host.world)), (1, 0));
    assert_eq!((host.world.resource(), facade.read()), (Some(&Score(104)), None));
}
