//! Clients and servers that cannot be trusted.

use throng::behaviour::{Order, Stimulus, StimulusKind};
use throng::{Activity, Body, Command};
use throng_net::{NetError, Refusals};
use throng_scene::internals::{Purpose, Random};

use super::*;

/// Has the second of two players misbehave. Gives what it was refused, the server's hash, and the bytes to the first.
fn with_abuser(mut abuse: impl FnMut(&mut Rig, u32), lie_m: f64) -> (Refusals, u64, Vec<Vec<u8>>) {
    let mut rig = Rig::new(&town(1, STANDING), |_| {});
    (0..2).for_each(|_| _ = rig.join(0, Rules::default(), link(0.0)));
    rig.run_until_live();
    let mut sent = Vec::new();
    for frame in 0..60 {
        abuse(&mut rig, frame);
        rig.step_with(|player, observer| {
            observer.position[0] += lie_m * player as f64;
            observer.eye[0] += lie_m * player as f64;
        });
        sent.extend(rig.replicator.packets_for(rig.players[0].id).unwrap().map(<[u8]>::to_vec));
    }
    (rig.stats(1).refusals, rig.world.state_hash(), sent)
}

#[test]
fn an_abuser_is_refused_and_counted_and_the_others_notice_nothing() {
    let (none, hash, sent) = with_abuser(|_, _| {}, 0.0);
    assert_eq!(none, Refusals::default());
    let unnoticed = |(refusals, other_hash, other_sent)| {
        assert!(other_hash == hash && other_sent == sent);
        refusals
    };
    let flood = |rig: &mut Rig, _| {
        let (id, packet) = (rig.players[1].id, rig.players[1].mirror.packet().unwrap().to_vec());
        (0..500)
            .for_each(|copy| _ = rig.replicator.receive(id, &packet[..packet.len() - copy % 2]));
    };
    let refusals: Refusals = unnoticed(with_abuser(flood, 0.0));
    assert!(refusals.flood > 29_000 && refusals.malformed > 100, "{refusals:?}");

    assert!(unnoticed(with_abuser(|_, _| {}, 500.0)).place > 50);

    let meddle = |rig: &mut Rig, frame| {
        let player = &mut rig.players[1];
        let (eye, world) = (player.observer.eye, &player.world);
        let (person, cars) =
            (nearest(world, eye, Kind::Person)[0].handle, nearest(world, eye, Kind::Vehicle));
        let far = cars[cars.len() / 2].handle;
        let commands = [
            Command::Kill { stub: person },
            Command::GetOut { stub: cars[0].handle, count: 1 },
            Command::Behaviour(Order::Stimulate(Stimulus::new(StimulusKind::GUNSHOT, eye))),
            Command::SetControl { stub: person, control: Control::Host },
            Command::SetControl { stub: far, control: Control::Host },
            Command::Report { stub: far, body: Body::new(eye, 0.0, 4.0, 2.0) },
        ];
        player.commands.extend(commands.into_iter().filter(|_| frame == 0));
    };
    let refusals = unnoticed(with_abuser(meddle, 0.0));
    assert_eq!((refusals.commands, refusals.claims), (3, 2));
}

#[test]
fn what_the_host_allows_is_done_once_over_a_bad_link() {
    let mut rig = live(2, STANDING, 1, trusting());
    let player = &mut rig.players[0];
    (player.up.conditions.loss, player.up.conditions.doubling) = (0.4, 0.3);
    let (eye, mut done) = (player.observer.eye, Vec::new());
    let victim = nearest(&player.world, eye, Kind::Person)[0];
    let mut shot = Stimulus::new(StimulusKind::GUNSHOT, eye);
    shot.radius_m = 500.0;
    player.commands.extend([
        Command::Kill { stub: victim.handle },
        Command::Behaviour(Order::Stimulate(shot)),
    ]);
    for _ in 0..90 {
        rig.step();
        done.extend_from_slice(rig.replicator.commands());
    }
    assert!(
        matches!(
            done[..],
            [
                Command::Kill { .. },
                Command::Behaviour(Order::Stimulate(Stimulus { radius_m: 150.0, .. }))
            ]
        ),
        "{done:?}"
    );
    let world = &rig.players[0].world;
    assert_eq!(world.stub(victim.handle).unwrap().activity, Activity::Dead);
    assert!(world.stubs().filter(|it| it.activity == Activity::Running).count() > 3);
}

#[test]
fn an_owned_stub_cannot_be_moved_faster_than_the_rules_allow() {
    let mut rig = live(3, STANDING, 1, trusting());
    let person = nearest(&rig.players[0].world, rig.players[0].observer.eye, Kind::Person)[0];
    let far = Body::new((DVec3::from(person.position) + 400.0 * DVec3::X).into(), 0.0, 0.6, 0.6);
    rig.players[0].commands.extend([
        Command::SetControl { stub: person.handle, control: Control::Host },
        Command::Report { stub: person.handle, body: far },
    ]);
    rig.run(2.0);
    assert!(
        rig.stats(0).refusals.place > 20
            && apart(rig.world.stub_by_id(person.id).unwrap().position, person.position) < 3.0
    );
}

#[test]
fn a_client_learns_nothing_beyond_its_range() {
    let mut rig =
        Rig::new(&town(4, "[[cameras]]\nkind = 'drive'\ncount = 3\nview_m = 2000"), |_| {});
    let mut rules = Rules::default();
    rules.range_m = 250.0;
    (0..3).for_each(|camera| {
        _ = rig.join(camera, if camera == 0 { rules } else { Rules::default() }, link(0.0))
    });
    rig.run_until_live();
    let eye = rig.players[0].observer.eye;
    let furthest_m = |world: &World| {
        world
            .stubs()
            .filter(|it| it.retired.is_none())
            .map(|it| apart(it.position, eye))
            .fold(0.0, f64::max)
    };
    assert!(
        furthest_m(&rig.world) > 400.0
            && (200.0..260.0).contains(&furthest_m(&rig.players[0].world))
    );
}

#[test]
fn damaged_packets_harm_neither_end() {
    let (mut rig, mut random) =
        (Rig::new(&town(5, WALKER), |_| {}), Random::new(5, Purpose::Host, 0));
    rig.join(0, trusting(), link(0.0));
    let mut damage = |packet: &[u8]| {
        let mut packet = packet.to_vec();
        let bit = random.between([0.0, 8.0 * packet.len() as f64]) as usize;
        packet[bit / 8] ^= 1 << (bit % 8);
        packet
    };
    let mut outcomes = [0; 2];
    for _ in 0..900 {
        rig.step();
        let player = &mut rig.players[0];
        let mut results: Vec<_> = rig
            .replicator
            .packets()
            .map(|(_, packet)| player.mirror.receive(&damage(packet)))
            .collect();
        results.extend(
            player.mirror.packet().map(|packet| rig.replicator.receive(player.id, &damage(packet))),
        );
        results
            .iter()
            .for_each(|result| outcomes[usize::from(*result == Err(NetError::Malformed))] += 1);
        if player.mirror.mismatch().is_some() {
            player.mirror.rejoin();
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
    rig.world.validate().unwrap();
    rig.players[0].world.validate().unwrap();
    assert_eq!(rig.players[0].mirror.receive(&[4; 1201]), Err(NetError::Malformed));
}
