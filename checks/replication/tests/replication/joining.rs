//! Joining, leaving, teleporting, and being turned away.

use throng::{Command, Config, Gates, Input, Observer};
use throng_net::{
    Connection, Mirror, MirrorSettings, Mismatch, NetError, PROTOCOL_VERSION, Replicator,
    ServerSettings,
};
use throng_scene::internals::client_world;

use super::*;

fn assert_recovers(rig: &mut Rig, player: usize) {
    rig.run(0.5);
    rig.run_until_live();
    rig.players[player].judge.as_mut().unwrap().restart();
    rig.run(5.0);
    assert_close(rig.players[player].judge());
    assert!(rig.players[player].judge().pops.is_empty());
}

#[test]
fn a_late_client_has_a_full_street_within_two_seconds() {
    let mut rig = live(1, WALKER, 1, Rules::default());
    rig.run(10.0);
    rig.join_judged(0, Rules::default(), link(0.05));
    assert!(rig.run_until_live() <= 2.0);
    let [early, late] =
        [0, 1].map(|player| f64::from(rig.players[player].world.frame().stats().stubs.total()));
    assert!(late > 0.95 * early, "{late} of {early}");
    rig.run(15.0);
    rig.players.iter().for_each(|player| assert_no_pops(player.judge()));
    assert_close(rig.players[1].judge());
}

#[test]
fn a_teleport_fills_the_new_place_if_it_is_allowed() {
    for (permissions, is_placed) in [
        (Permissions::TELEPORT, false),
        (Permissions::empty(), true),
        (Permissions::empty(), false),
    ] {
        let mut rules = Rules::default();
        (rules.permissions, rules.top_speed_mps) = (permissions, 10.0);
        let mut rig = live(2, STANDING, 1, rules);
        let (old, id) = (rig.players[0].observer.position, rig.players[0].id);
        let there = nearest(&rig.world, old, Kind::Vehicle).last().unwrap().position;
        if is_placed {
            rig.replicator.place(id, there).unwrap();
        }
        for frame in 0..240 {
            rig.step_with(|_, observer| {
                (observer.position, observer.eye, observer.cut) = (there, there, frame == 0)
            });
            assert!(frame != 3 || rig.players[0].mirror.connection() == Connection::Filling);
        }
        let (player, is_allowed) = (&rig.players[0], is_placed || !permissions.is_empty());
        assert_eq!(
            (player.mirror.connection(), player.mirror.stats().is_misplaced),
            (Connection::Live, !is_allowed)
        );
        assert!(
            apart(rig.replicator.observers()[0].position, if is_allowed { there } else { old })
                < 1.0
        );
        assert!(player.judge().pops.is_empty() && (!is_allowed || player.judge().missing == 0));
    }
}

#[test]
fn a_client_that_was_timed_out_or_has_reconnected_joins_again() {
    let mut rules = Rules::default();
    rules.timeout_seconds = 2.0;
    let mut rig = live(3, WALKER, 1, rules);
    rig.players[0].up.conditions.outage_seconds = [rig.seconds, rig.seconds + 3.0];
    rig.run(2.9);
    assert!(!rig.stats(0).is_joined && rig.replicator.observers().is_empty());
    assert_recovers(&mut rig, 0);

    rig.replicator.disconnect(rig.players[0].id).unwrap();
    assert_eq!(rig.replicator.receive(rig.players[0].id, &[]), Err(NetError::UnknownClient));
    rig.players[0].id = rig.replicator.connect(rules).unwrap();
    assert_recovers(&mut rig, 0);
}

#[test]
fn a_new_mirror_on_an_old_connection_starts_afresh() {
    let mut rig = live(4, WALKER, 1, Rules::default());
    let mut world = client_world(&rig.world, 1, |_| {}).unwrap();
    let player = &mut rig.players[0];
    player.mirror = Mirror::new(&mut world, MirrorSettings::default()).unwrap();
    (player.world, player.commands) = (world, Vec::new());
    assert_recovers(&mut rig, 0);
}

#[test]
fn clients_follow_a_restore_a_reset_and_a_pause() {
    let (mut rig, mut snapshot) = (live(5, STANDING, 1, Rules::default()), Vec::new());
    rig.world.snapshot(&mut snapshot).unwrap();
    rig.run(1.0);
    rig.world.restore(&snapshot).unwrap();
    assert_recovers(&mut rig, 0);

    rig.commands.push(Command::Reset);
    rig.run(2.0);
    assert_recovers(&mut rig, 0);

    for _ in 0..90 {
        rig.step_players(|_, _| {});
        rig.step_server(|input| input.gates = Gates::PAUSED);
    }
    let [shown, truth] =
        [&rig.players[0].world, &rig.world].map(|world| world.frame().time_seconds());
    assert!(
        (shown - truth).abs() < 0.01 && rig.players[0].mirror.connection() == Connection::Live,
        "{shown} {truth}"
    );
    rig.run(3.0);
    assert_recovers(&mut rig, 0);
}

#[test]
fn another_city_or_setting_is_refused_by_name() {
    let mut rig = Rig::new(&town(6, WALKER), |_| {});
    let mut other_classes = rig.world.demand().clone();
    other_classes.classes[0].length_m[1] -= 0.1;
    let mut worlds = [
        (
            client_world(&Rig::new(&town(7, WALKER), |_| {}).world, 1, |_| {}).unwrap(),
            Mismatch::City,
        ),
        (
            client_world(&rig.world, 1, |config| config.buildings = false).unwrap(),
            Mismatch::Buildings,
        ),
        (client_world(&rig.world, 1, |_| {}).unwrap(), Mismatch::Classes),
    ];
    worlds[2].0.set_demand(other_classes).unwrap();
    for (world, mismatch) in worlds {
        let index = rig.join_with(world, 0, Rules::default(), link(0.2));
        rig.run(1.5);
        let mirror = &rig.players[index].mirror;
        assert_eq!(
            (mirror.connection(), mirror.mismatch(), mirror.packet()),
            (Connection::Refused, Some(mismatch), None)
        );
        assert!(rig.stats(index).refusals.mismatch > 0 && rig.replicator.observers().is_empty());
    }
    assert_eq!(
        NetError::Mismatch(Mismatch::City).to_string(),
        "the client and the server have different cities"
    );
}

#[test]
fn another_version_is_refused_by_name_at_both_ends() {
    let mut rig = Rig::new(&town(8, WALKER), |_| {});
    rig.join(0, Rules::default(), link(1.0));
    let mismatch = |client, server| Err(NetError::Mismatch(Mismatch::Version { client, server }));
    // Only the kind, the version and the session are the same in every version.
    assert_eq!(
        rig.replicator.receive(rig.players[0].id, &[1, 9, 0, 0, 0xFF]),
        mismatch(9, PROTOCOL_VERSION)
    );
    rig.step();
    assert_eq!(rig.replicator.packets().map(|it| it.1).collect::<Vec<_>>(), [[2, 1, 0, 0, 0]]);
    assert_eq!(
        rig.players[0].mirror.receive(&[2, 9, 0, 0, 77, 0xFF]),
        mismatch(PROTOCOL_VERSION, 9)
    );
}

#[test]
fn misuse_is_refused_and_changes_nothing() {
    let mut rig = live(9, WALKER, 1, Rules::default());
    let message = |error: NetError| error.to_string();
    let (player, hash) = (&mut rig.players[0], rig.world.state_hash());
    let (camera, frame) =
        ([Observer::new([0.0; 3], [1.0, 0.0, 0.0]); 2], player.world.frame().number());
    assert_eq!(
        player.mirror.step(&mut rig.world, &Input::new(0.1, &camera[..1])).err(),
        Some(NetError::OtherWorld)
    );
    assert_eq!(
        player.mirror.step(&mut player.world, &Input::new(0.1, &[])).err().map(message).unwrap(),
        "observers must be from 1 to 1"
    );
    assert!(player.mirror.step(&mut player.world, &Input::new(f64::NAN, &camera[..1])).is_err());
    assert!(Mirror::new(&mut rig.world, MirrorSettings::default()).is_err());
    assert!(Replicator::new(&player.world, ServerSettings::default()).is_err());
    assert!(player.world.save().is_err() && player.world.snapshot(&mut Vec::new()).is_err());
    assert!(player.world.submit(Command::Reset).is_err());
    assert!(
        rig.replicator.apply(&mut rig.world, -1.0).is_err()
            && rig.replicator.place(player.id, [f64::NAN; 3]).is_err()
    );
    let mut rules = Rules::default();
    rules.range_m = f32::NAN;
    assert_eq!(
        rig.replicator.connect(rules).err().map(message).unwrap(),
        "range_m must be from 250 to 10000"
    );
    assert_eq!((rig.world.state_hash(), player.world.frame().number()), (hash, frame));
    assert!(
        Replicator::new(
            &World::new(rig.world.city().clone(), Config::default()).unwrap(),
            ServerSettings::default()
        )
        .is_ok()
    );
}
