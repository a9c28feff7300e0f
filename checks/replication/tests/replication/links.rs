//! What a client shows over bad links.

use glam::{Vec2, Vec3};
use throng_net::{Connection, MAX_PACKET_BYTES};
use throng_replication::open_scene;
use throng_test_data::test_on_real_maps;

use super::*;

const RACER: &str = "[[cameras]]\nkind = 'drive'\nspeed_mps = 50";

/// Runs for a time, and gives the bytes a second to the first player, in all and for each stub.
fn rates(rig: &mut Rig, seconds: u32) -> [f64; 2] {
    let (before, mut stub_seconds) = (rig.stats(0).bytes_sent, 0);
    for _ in 0..seconds {
        rig.run(1.0);
        stub_seconds += rig.stats(0).stubs;
        assert!(rig.replicator.packets().all(|(_, packet)| packet.len() <= MAX_PACKET_BYTES));
    }
    [seconds, stub_seconds]
        .map(|seconds| (rig.stats(0).bytes_sent - before) as f64 / f64::from(seconds))
}

#[test]
fn two_clients_side_by_side_see_the_server_s_street_for_a_few_bytes() {
    let mut rig = live(1, WALKER, 2, Rules::default());
    let [_, per_stub] = rates(&mut rig, 30);
    assert!(per_stub <= 4.0, "{per_stub}");
    for player in &rig.players {
        assert_close(player.judge());
        assert_no_pops(player.judge());
        assert!(player.judge().sliding_mps.at(0.999) < 2.0);
        assert!(
            player.world.frame().stats().actors.total() > 10
                && player.world.frame().stats().dots.total() > 100
        );
        player.world.validate().unwrap();
        let eye = player.observer.eye;
        let near = player
            .world
            .stubs()
            .filter(|it| it.retired.is_none() && apart(it.position, eye) <= 90.0);
        assert_eq!(player.world.stubs_within(eye, 90.0).count(), near.count());
    }
}

#[test_on_real_maps]
fn helsinki_is_shown_as_well() {
    let mut rig = Rig::new(&open_scene("helsinki", 1, true), |_| {});
    rig.join_judged(0, Rules::default(), link(0.05));
    assert!(rig.run_until_live() <= 2.0);
    let [_, per_stub] = rates(&mut rig, 10);
    assert!(per_stub <= 8.0, "{per_stub}");
    assert_close(rig.players[0].judge());
    assert_no_pops(rig.players[0].judge());
}

#[test]
fn a_client_that_spins_or_races_sees_no_pops_and_misses_nobody() {
    for (seed, camera, loss) in
        [(2, WALKER, 0.05), (3, WALKER, 0.2), (4, RACER, 0.05), (5, RACER, 0.2)]
    {
        let mut rig = Rig::new(&town(seed, camera), |_| {});
        rig.join_judged(0, Rules::default(), link(loss));
        while rig.seconds < 25.0 {
            let facing = Vec2::from_angle(7.0 * rig.seconds as f32).extend(0.0);
            rig.step_with(|_, observer| {
                observer.facing =
                    if camera == WALKER { facing } else { Vec3::from(observer.facing) }.into()
            });
        }
        let judge = rig.players[0].judge();
        assert_no_pops(judge);
        assert!(
            judge.share(judge.missing + judge.ghosts) < 0.01,
            "seed {seed}: {} missing, {} ghosts",
            judge.missing,
            judge.ghosts
        );
    }
}

#[test]
fn a_small_budget_is_kept_and_the_far_ones_suffer() {
    let dense = format!("[density]\npeople_per_km = 150\n{WALKER}");
    let mut rules = Rules::default();
    let mut rig = live(6, &dense, 1, rules);
    let ([wanted, _], wide_m) = (rates(&mut rig, 5), rig.stats(0).range_m);
    rules.bytes_per_second = 2000;
    assert!(wanted > 3000.0, "{wanted}");
    rig.replicator.set_rules(rig.players[0].id, rules).unwrap();
    rig.run(1.0);
    let [sent, _] = rates(&mut rig, 20);
    assert!(
        sent <= 2030.0 && rig.stats(0).range_m.vehicles < wide_m.vehicles,
        "{sent} {:?}",
        rig.stats(0)
    );
    assert!(rig.players[0].judge().near_m.at(0.99) <= 0.15);
    assert_no_pops(rig.players[0].judge());
}

#[test]
fn a_client_with_little_room_keeps_those_who_are_near() {
    let mut rules = Rules::default();
    rules.stubs = 500;
    let mut rig = live(7, WALKER, 1, rules);
    rig.run(15.0);
    assert!((200..=500).contains(&rig.stats(0).stubs), "{:?}", rig.stats(0));
    assert_close(rig.players[0].judge());
    assert_no_pops(rig.players[0].judge());
}

#[test]
fn an_outage_of_five_seconds_is_ridden_out() {
    for (seed, camera) in [(8, WALKER), (9, "[[cameras]]\nkind = 'drive'")] {
        let mut rig = live(seed, camera, 1, Rules::default());
        let (player, start) = (&mut rig.players[0], rig.seconds + 2.0);
        player.up.conditions.outage_seconds = [start, start + 5.0];
        player.down.conditions = player.up.conditions;
        rig.run(6.9);
        let player = &rig.players[0];
        assert_eq!(player.mirror.connection(), Connection::Stalled);
        assert!(
            nearest(&player.world, player.observer.eye, Kind::Vehicle)[..10]
                .iter()
                .all(|it| it.speed_mps < 1.0)
        );
        rig.run(6.0);
        assert_eq!(rig.players[0].mirror.connection(), Connection::Live);
        assert_no_pops(rig.players[0].judge());
        rig.players[0].judge.as_mut().unwrap().restart();
        rig.run(10.0);
        assert_close(rig.players[0].judge());
    }
}

#[test]
fn a_client_that_hangs_catches_up() {
    for seconds in [0.4, 3.0, 8.0, 12.0] {
        let mut rig = live(10, STANDING, 1, Rules::default());
        rig.players[0].is_frozen = true;
        rig.run(seconds);
        rig.players[0].is_frozen = false;
        rig.run(6.0);
        rig.players[0].judge.as_mut().unwrap().restart();
        rig.run(4.0);
        let late_seconds =
            rig.world.frame().time_seconds() - rig.players[0].world.frame().time_seconds();
        assert!((0.1..0.25).contains(&late_seconds), "{late_seconds} after {seconds}");
        assert_close(rig.players[0].judge());
    }
}

#[test]
fn packets_are_the_same_on_any_number_of_threads() {
    let run = || {
        let mut rig = Rig::new(&town(11, "[[cameras]]\nkind = 'drive'\ncount = 4"), |_| {});
        (0..4).for_each(|camera| _ = rig.join(camera, Rules::default(), link(0.1)));
        let frame = |_| {
            rig.step();
            let packets: Vec<_> =
                rig.replicator.packets().map(|(client, bytes)| (client, bytes.to_vec())).collect();
            (packets, rig.players[3].world.state_hash())
        };
        (0..120).map(frame).collect::<Vec<_>>()
    };
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run)
    });
    assert!(one == three && one.iter().any(|frame| frame.0.len() > 1));
}
