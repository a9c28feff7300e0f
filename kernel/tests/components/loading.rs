//! Round trips, and loads that a world must refuse whole.

use throng::systems::{Component, Fault, LoadError, Phases};
use throng::{Command, Handle, Kind, KindSet, Token};

use crate::support::*;

/// Never write this file again: it stands for the saves that players have.
const VERSION_1: &[u8] = include_bytes!("version-1.components");

#[test]
fn a_file_of_version_1_opens() {
    let mut world = world();
    let loaded = world.load_components(VERSION_1, &[]).unwrap();
    sync(&mut world);
    assert_is_cast(&mut world, &loaded.handles);
}

#[test]
fn a_round_trip_keeps_values_phases_prototypes_and_inner_handles() {
    let (bytes, mut world) = (saved_cast(), world());
    // So that no new handle is the same as its old one.
    world.spawn_batch([(); 9]).unwrap();
    let loaded = world.load_components(&bytes, &[]).unwrap();
    assert!(loaded.skipped.is_empty() && loaded.handles.iter().all(|&it| world.is_pending(it)));
    sync(&mut world);
    assert_is_cast(&mut world, &loaded.handles);
    assert_eq!(world.save_components(&loaded.handles, true).unwrap(), bytes);
}

#[test]
fn a_restored_stub_gets_its_row_and_keeps_only_what_the_save_could_not_know() {
    #[derive(Component, Debug, PartialEq)]
    struct Hunger(u8);

    for has_joined in [false, true] {
        let mut world = world();
        world.give_new_stubs(KindSet::PEOPLE, HEALTH).unwrap();
        world.give_new_stubs(KindSet::PEOPLE, Hunger(4)).unwrap();
        let person = stub(&mut world, Kind::Person);
        (0..if has_joined { 5 } else { 0 }).for_each(|_| step(&mut world));
        assert_eq!(world.is_pending(person), !has_joined);
        let loaded = world.load_components(&saved_cast(), &[person]).unwrap();
        assert_eq!(names(&world, person), ["Health", "Hunger"]);
        (0..5).for_each(|_| step(&mut world));
        assert_eq!((loaded.handles[0], world.get(person)), (person, Some(&Hunger(4))));
        world.remove::<Hunger>(person).unwrap();
        sync(&mut world);
        assert_is_cast(&mut world, &loaded.handles);
    }
}

#[test]
fn loading_onto_entities_undoes_their_changes() {
    let (bytes, mut world) = (saved_cast(), world());
    let handles = world.load_components(&bytes, &[]).unwrap().handles;
    sync(&mut world);
    for &handle in &handles {
        world.add(handle, Mood::Furious).unwrap();
        world.remove::<Ties>(handle).unwrap();
        world.set_phases(handle, Phases::empty()).unwrap();
    }
    sync(&mut world);
    assert_eq!(world.load_components(&bytes, &handles).unwrap().handles, handles);
    sync(&mut world);
    assert_is_cast(&mut world, &handles);
}

#[test]
fn a_ring_of_entities_over_many_tables_needs_no_queue_room() {
    let (mut old, mut new) = (world(), world_with(|limits| limits.queue_bytes = 128));
    let ties = |friend| Ties { friends: [friend; 2], errand: Token::NULL };
    let ring = old.spawn_batch((0..5000).map(|_| (SHEET, ties(Handle::NULL)))).unwrap().to_vec();
    sync(&mut old);
    (0..5000).for_each(|at| *old.get_mut(ring[at]).unwrap() = ties(ring[(at + 1) % 5000]));
    new.set_resource(Score { points: 1, leader: Handle::NULL }).unwrap();
    new.spawn(()).unwrap();
    let bytes = old.save_components(&ring, false).unwrap();
    let ring = new.load_components(&bytes, &[]).unwrap().handles;
    sync(&mut new);
    assert!((0..5000).all(|at| new.get(ring[at]) == Some(&ties(ring[(at + 1) % 5000]))));
    assert_eq!(new.resource::<Score>().unwrap().points, 1, "resources were not asked for");
}

#[test]
fn saving_refuses_a_stale_pending_or_repeated_handle() {
    let mut world = world();
    let entity = world.spawn(HEALTH).unwrap();
    sync(&mut world);
    let faults = [Handle::NULL, world.spawn(HEALTH).unwrap(), entity]
        .map(|other| world.save_components(&[entity, other], true).unwrap_err().fault);
    assert_eq!(faults, [Fault::Stale, Fault::Pending, Fault::Twice]);
}

#[test]
fn one_unfit_target_refuses_the_whole_load() {
    let (bytes, mut world) = (saved_cast(), world());
    let [person, leaver, car] =
        [Kind::Person, Kind::Person, Kind::Vehicle].map(|kind| stub(&mut world, kind));
    let [plain, gone] = [(); 2].map(|()| world.spawn(()).unwrap());
    let cast = world.load_components(&bytes, &[]).unwrap().handles;
    world.destroy(gone).unwrap();
    (0..5).for_each(|_| step(&mut world));
    world.set_resource(Score::default()).unwrap();
    world.submit(Command::Despawn { stub: leaver, force: false }).unwrap();
    world.destroy(cast[2]).unwrap();
    world.add(cast[3], HEALTH).unwrap();
    for (last, expected) in [
        (gone, Fault::Stale),
        (person, Fault::Twice),
        (cast[2], Fault::Leaving),
        (leaver, Fault::Leaving),
        (cast[3], Fault::AddedThenRemoved),
    ] {
        assert_eq!(fault(&mut world, &bytes, &[person, cast[1], last]), expected);
    }
    assert_eq!(fault(&mut world, &bytes, &[person, plain]), Fault::BuiltIn);
    let error = refused(&mut world, &bytes, &[car]).to_string();
    assert_eq!(error, "`Wanted` is not registered for this kind of stub");
    let error = refused(&mut world, &bytes, &[plain; 5]);
    assert!(matches!(error, LoadError::TooManyTargets { given: 5, saved: 4, .. }));
}

#[test]
fn a_load_fits_each_limit_exactly_or_changes_nothing() {
    let (bytes, full) = (saved_cast(), |limit| Fault::Full { limit });
    let mut world = world_with(|limits| limits.entities = 3);
    assert_eq!(fault(&mut world, &bytes, &[]), full("limits.entities"));
    world_with(|limits| limits.entities = 4).load_components(&bytes, &[]).unwrap();

    // Each of the four needs a table of its own.
    let mut world = world_with(|limits| limits.entity_bytes = 3 << 16);
    assert_eq!(fault(&mut world, &bytes, &[]), full("limits.entity_bytes"));
    world_with(|limits| limits.entity_bytes = 4 << 16).load_components(&bytes, &[]).unwrap();
    // The first row would move this entity to a fifth.
    let mut world = world_with(|limits| limits.entity_bytes = 4 << 16);
    let entity = world.spawn(HEALTH).unwrap();
    assert_eq!(fault(&mut world, &bytes, &[entity]), full("limits.entity_bytes"));

    // The person's row takes 36 bytes for its ties and 12 for its tag, after 7 adds of 12.
    for (room, fits) in [(131, false), (132, true)] {
        let mut world = world_with(|limits| limits.queue_bytes = room);
        let person = stub(&mut world, Kind::Person);
        (0..7).for_each(|_| world.add(person, Wanted).unwrap());
        match fits {
            true => drop(world.load_components(&bytes, &[person]).unwrap()),
            false => assert_eq!(fault(&mut world, &bytes, &[person]), full("queue_bytes")),
        }
    }
}
