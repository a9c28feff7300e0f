//! Messages, and the facades that send them for object-style code.

use std::sync::Barrier;

use crate::common::*;
use crate::support::executors::Ordered;

/// Adds a receiver for rows with `T`, which notes the frame and the message.
fn listen<T: Component>(world: &mut World, phase: Phase) -> Notes<(u64, u32)> {
    let notes = Notes::new();
    let note = notes.pen();
    let receiver =
        move |Message(hit): Message<Hit>, _: &mut T, time: Time| note((time.frame, hit.0));
    world.add_system(phase, receiver).unwrap();
    notes
}

fn send_in_first_frame(world: &mut World, phase: Phase, target: Handle, number: u32) {
    let sender = move |mut post: Sender<Hit>, time: Time| {
        assert!(time.frame > 1 || post.send(target, Hit(number)));
    };
    world.add_system(phase, sender).unwrap();
}

#[test]
fn a_message_reaches_every_receiver_that_its_target_matches_and_no_other() {
    let mut world = world();
    let both = world.spawn((Health(0), Armour(0))).unwrap();
    let one = world.spawn(Health(0)).unwrap();
    let absent = world.build_entity().with(Health(0)).in_phases(Phases::CONTROL).spawn().unwrap();
    for (number, target) in (1..).zip([both, one, absent, Handle::NULL]) {
        send_in_first_frame(&mut world, Phase::Physics, target, number);
    }
    let healthy = listen::<Health>(&mut world, Phase::Physics);
    let armoured = listen::<Armour>(&mut world, Phase::Physics);
    let marked = listen::<Marked>(&mut world, Phase::Physics);
    step(&mut world);
    assert_eq!(healthy.take(), [(1, 1), (1, 2)]);
    assert_eq!((armoured.take(), marked.take()), (vec![(1, 1)], vec![]));
}

#[test]
fn later_systems_get_a_message_in_this_step_and_earlier_ones_in_the_next_once_each() {
    let mut world = world();
    let target = world.spawn(Health(0)).unwrap();
    let earlier = [Phase::Control, Phase::Physics].map(|phase| listen::<Health>(&mut world, phase));
    send_in_first_frame(&mut world, Phase::Physics, target, 7);
    let next = listen::<Health>(&mut world, Phase::Physics);
    world.add_sync_point(Phase::Physics).unwrap();
    let later = [Phase::Physics, Phase::PreRender].map(|phase| listen::<Health>(&mut world, phase));
    (0..3).for_each(|_| _ = step(&mut world));
    assert_eq!(earlier.map(|notes| notes.take()), [[(2, 7)]; 2]);
    assert_eq!(
        (next.take(), later.map(|notes| notes.take().pop())),
        (vec![(1, 7)], [Some((1, 7)); 2])
    );
}

#[test]
fn a_system_gets_its_own_messages_in_the_next_step() {
    let mut world = world();
    let target = world.spawn(Health(0)).unwrap();
    let echo = |hit: Message<Hit>, own: Handle, health: &mut Health, mut post: Sender<Hit>| {
        health.0 += 1;
        post.send(own, *hit);
    };
    world.add_system(Phase::Control, echo).unwrap();
    world.send(target, Hit(0)).unwrap();
    (0..3).for_each(|_| _ = step(&mut world));
    assert_eq!(healths(&mut world), [3]);
}

#[test]
fn messages_come_from_the_host_then_facades_then_by_system_and_row_on_any_executor() {
    const ROWS: u32 = 10_000;
    for executor in Ordered::all() {
        let mut world = world();
        world.set_executor(executor);
        let target = world.spawn(Armour(0)).unwrap();
        crowd(&mut world, ROWS);
        for (number, phase) in (0..).zip([Phase::Control, Phase::Physics, Phase::Physics]) {
            let sender = move |health: &Health, mut post: Sender<Hit>| {
                post.send(target, Hit(2 + number * ROWS + health.0));
            };
            world.add_system(phase, sender).unwrap();
        }
        let notes = listen::<Armour>(&mut world, Phase::Physics);
        world.facade::<Armour>(target).unwrap().call(Hit(1)).unwrap();
        world.send(target, Hit(0)).unwrap();
        step(&mut world);
        assert!(notes.take().into_iter().map(|(_, number)| number).eq(0..2 + 3 * ROWS));
    }
}

#[test]
fn a_waiting_message_is_dropped_at_any_sync_point_where_its_target_does_not_match() {
    let mut world = world();
    let handles = crowd(&mut world, 4);
    let notes = listen::<Health>(&mut world, Phase::Control);
    (0..).zip(&handles).for_each(|(number, &own)| world.send(own, Hit(number)).unwrap());
    sync(&mut world);
    world.remove::<Health>(handles[0]).unwrap();
    world.destroy(handles[1]).unwrap();
    world.add(handles[2], Marked).unwrap();
    sync(&mut world);
    world.add(handles[0], Health(0)).unwrap();
    world.spawn(Health(0)).unwrap();
    step(&mut world);
    assert_eq!(notes.take(), [(1, 2), (1, 3)]);
}

#[test]
fn a_systems_message_misses_a_target_that_matches_only_after_it_was_sent() {
    let mut world = world();
    world.spawn(Health(0)).unwrap();
    let arm = |own: Handle, mut edit: Edit<Armour>, mut post: Sender<Hit>, time: Time| {
        edit.add(own, Armour(0));
        post.send(own, Hit(time.frame as u32));
    };
    world.add_system(Phase::Control, arm).unwrap();
    let notes = listen::<Armour>(&mut world, Phase::Physics);
    (0..2).for_each(|_| _ = step(&mut world));
    assert_eq!(notes.take(), [(2, 2)]);
}

#[test]
fn a_facade_reads_the_last_sync_point_and_its_writes_and_calls_wait_for_the_next() {
    let mut world = world();
    let door = world.spawn(Health(1)).unwrap();
    let on_hit = |Message(hit): Message<Hit>, health: &mut Health| health.0 -= hit.0;
    world.add_system(Phase::Control, on_hit).unwrap();
    let facade = world.facade::<Health>(door).unwrap();
    assert_eq!((facade.handle(), facade.read()), (door, None));
    sync(&mut world);
    world.get_mut::<Health>(door).unwrap().0 = 2;
    facade.write(Health(10)).unwrap();
    facade.call(Hit(3)).unwrap();
    assert_eq!((facade.read(), world.get(door)), (Some(Health(1)), Some(&Health(2))));

    world.begin(&idle()).unwrap();
    while world.run_system().unwrap().unwrap().role != Role::Host {}
    assert_eq!((facade.read(), world.get(door)), (Some(Health(10)), Some(&Health(7))));
    world.run_system().unwrap();
    assert_eq!(facade.read(), Some(Health(7)));
}

#[test]
fn a_facade_outlives_its_entity_and_its_world() {
    let mut world = world();
    let door = joined(&mut world, Health(1));
    let facade = world.facade::<Health>(door).unwrap();
    assert_eq!(message(facade.call(Hit(0))), "`Hit` is not a message of any system");
    world.destroy(door).unwrap();
    sync(&mut world);
    let heir = joined(&mut world, Health(5));
    facade.write(Health(2)).unwrap();
    assert_eq!(step(&mut world).refusals()[0].fault, Fault::Stale);
    assert_eq!((facade.read(), world.get(heir)), (None, Some(&Health(5))));
    drop(world);
    assert_eq!((facade.write(Health(3)), facade.read()), (Ok(()), None));
}

#[test]
fn a_facade_serves_another_thread_while_a_system_runs() {
    static TURNS: Barrier = Barrier::new(2);
    let mut world = world();
    let door = joined(&mut world, Health(1));
    let slow = |health: &mut Health| {
        health.0 = 2;
        TURNS.wait();
        TURNS.wait();
    };
    world.add_system(Phase::Control, slow).unwrap();
    let notes = listen::<Health>(&mut world, Phase::Physics);
    let facade = world.facade::<Health>(door).unwrap();
    let other = std::thread::spawn(move || {
        TURNS.wait();
        let results = (facade.read(), facade.write(Health(3)), facade.call(Hit(4)));
        TURNS.wait();
        results
    });
    step(&mut world);
    assert_eq!(other.join().unwrap(), (Some(Health(1)), Ok(()), Ok(())));
    assert_eq!((healths(&mut world), notes.take()), (vec![3], vec![(1, 4)]));
}

#[test]
fn calls_that_race_with_steps_all_arrive_in_the_order_made() {
    let mut world = world();
    let door = joined(&mut world, Health(0));
    let notes = listen::<Health>(&mut world, Phase::Physics);
    let facade = world.facade::<Health>(door).unwrap();
    let caller = std::thread::spawn(move || (0..20_000).try_for_each(|n| facade.call(Hit(n))));
    while !caller.is_finished() {
        step(&mut world);
    }
    step(&mut world);
    assert_eq!(caller.join().unwrap(), Ok(()));
    assert!(notes.take().into_iter().map(|(_, number)| number).eq(0..20_000));
}
