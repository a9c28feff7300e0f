//! The reuse pool.

use throng::*;

use crate::host_with;
use crate::support::{Host, deserted};

/// A host whose pool has room for two, after three actors of these archetypes were released.
fn pooled(archetypes: [u16; 3]) -> Host {
    let mut host = host_with(deserted, |_| {});
    host.configure(|config| config.actors.pool = 2);
    for (stub, _) in archetypes.map(|archetype| with_actor(&mut host, archetype)) {
        host.submit(Command::Despawn { stub, force: true });
        host.step();
    }
    host
}

fn with_actor(host: &mut Host, archetype: u16) -> (Handle, Option<u64>) {
    let mut spawn = Spawn::new(Kind::Person, Priority::Quest, [60.0, 7.0, 0.0]);
    (spawn.archetype, spawn.force) = (archetype, true);
    let stub = host.submit(Command::Spawn(spawn)).stub;
    host.run(1.0);
    let offer = host.log.iter().find_map(|event| match event.kind {
        EventKind::OfferActor { actor, .. } if event.stub == stub => Some(actor),
        _ => None,
    });
    (stub, offer)
}

#[test]
fn released_actors_wait_in_a_bounded_pool_and_are_offered_for_their_own_archetype() {
    let mut host = pooled([0, 1, 2]);
    assert_eq!(host.actors.len(), 2);
    assert_eq!(
        [2, 1, 1].map(|archetype| with_actor(&mut host, archetype).1),
        [None, Some(2), None]
    );
}

#[test]
fn the_pool_is_still_emptied_in_time_during_a_replay() {
    let mut host = pooled([0, 1, 2]);
    host.gates = Gates::REPLAY;
    host.run(19.0);
    assert_eq!(host.actors.len(), 2);
    host.run(2.0);
    assert_eq!(host.actors.len(), 0);
}
