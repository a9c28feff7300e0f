//! Stubs that clients take and move.

use std::collections::HashSet;

use glam::Vec3;
use throng::{Activity, Body, Command, EventKind, Handle, Priority, StubId};
use throng_net::{ClaimState, Connection};
use throng_scene::Scene;
use throng_scene::internals::{Purpose, Random};

use super::*;

fn states(rig: &Rig, player: usize) -> Vec<ClaimState> {
    rig.players[player].mirror.claims().iter().map(|claim| claim.state).collect()
}

/// The first player drives a car for some seconds, with its camera in it, and `each` is called after every frame.
fn drive(
    rig: &mut Rig,
    car: Handle,
    speed_mps: f32,
    seconds: f64,
    mut each: impl FnMut(&Rig, &Body),
) {
    let start = rig.players[0].world.stub(car).unwrap();
    let mut body = Body::new(start.position, start.heading, 4.5, 1.8);
    for frame in 0..(seconds / rig.dt_seconds) as u32 {
        let speed_mps = speed_mps.min(4.0 * frame as f32 * rig.dt_seconds as f32);
        let velocity = glam::Vec2::from_angle(body.heading).extend(0.0) * speed_mps;
        body.velocity = velocity.into();
        rig.players[0].commands.push(Command::Report { stub: car, body });
        body.position = (DVec3::from(body.position) + velocity.as_dvec3() * rig.dt_seconds).into();
        rig.step();
        each(rig, &body);
    }
}

#[test]
fn a_stolen_car_answers_at_once_and_the_others_see_it() {
    let mut rig = live(1, STANDING, 2, trusting());
    let is_stopped_car = |rig: &Rig, it: &Stub| {
        it.activity == Activity::Waiting && rig.world.classes().of(it.look).name == "car"
    };
    let car = loop {
        rig.run(0.5);
        let cars = nearest(&rig.players[0].world, rig.players[0].observer.eye, Kind::Vehicle);
        if let Some(car) = cars.into_iter().take(15).find(|it| is_stopped_car(&rig, it)) {
            break car;
        }
        assert!(rig.seconds < 60.0);
    };
    rig.players[0].commands.push(Command::DragOut { stub: car.handle });
    let (mut path, mut worst_m, mut dragged_out) = (Vec::new(), 0.0_f64, [false; 2]);
    drive(&mut rig, car.handle, 8.0, 6.0, |rig, body| {
        let [own, other] = [0, 1].map(|player| &rig.players[player].world);
        assert!(apart(own.stub(car.handle).unwrap().position, body.position) < 0.02);
        path.push((own.frame().time_seconds(), body.position));
        let then = path.iter().find(|it| (it.0 - other.frame().time_seconds()).abs() < 0.01);
        worst_m = then.map_or(worst_m, |then| {
            worst_m.max(apart(other.stub_by_id(car.id).unwrap().position, then.1))
        });
        for (has_seen, world) in dragged_out.iter_mut().zip([own, other]) {
            *has_seen |= world
                .frame()
                .events()
                .iter()
                .any(|it| matches!(it.kind, EventKind::DraggedOut { .. }));
        }
    });
    assert!(worst_m > 0.0 && worst_m < 0.6, "{worst_m}");
    assert_eq!((states(&rig, 0), dragged_out), (vec![ClaimState::Granted], [true; 2]));
    let original = rig.world.stub_by_id(car.id).unwrap();
    assert_eq!(rig.replicator.owner(original.handle), Some(rig.players[0].id));
    assert!(apart(original.position, car.position) > 30.0);

    rig.players[0]
        .commands
        .push(Command::SetControl { stub: car.handle, control: Control::Throng });
    rig.run(1.0);
    let original = rig.world.stub(original.handle).unwrap();
    assert_eq!(
        (rig.replicator.owner(original.handle), original.control, original.is_savable),
        (None, Control::Throng, false)
    );
    assert!(states(&rig, 0).is_empty());
    rig.players.iter().for_each(|player| assert_no_pops(player.judge()));
}

#[test]
fn people_react_to_a_parked_car_that_a_client_takes_onto_the_pavement() {
    let mut rig = live(2, &format!("[density]\npeople_per_km = 150\n{STANDING}"), 2, trusting());
    let (player, eye) = (&rig.players[0], rig.players[0].observer.eye);
    let parked = *player
        .world
        .frame()
        .parked_cars()
        .iter()
        .min_by(|a, b| apart(a.position, eye).total_cmp(&apart(b.position, eye)))
        .unwrap();
    rig.players[0].commands.push(Command::TakeParkedCar { car: parked.id });
    rig.run(1.5);
    let claim = rig.players[0].mirror.claims()[0];
    assert_eq!((claim.parked_car, claim.state), (parked.id, ClaimState::Granted));
    let car = rig.players[0].world.stub(claim.stub).unwrap();
    assert!(
        car.look == parked.look && apart(car.position, parked.position) < 0.1,
        "{car:?} {parked:?}"
    );
    assert!(
        rig.players.iter().all(|player| player
            .world
            .frame()
            .parked_cars()
            .iter()
            .all(|it| it.id != parked.id))
    );

    let is_alarmed = |it: &Stub| {
        matches!(
            it.activity,
            Activity::Running | Activity::Fallen | Activity::Cowering | Activity::Watching
        )
    };
    let mut alarmed = HashSet::new();
    for _ in 0..3 {
        let world = &rig.players[0].world;
        let from = world.stub(car.handle).unwrap().position;
        let victim = nearest(world, from, Kind::Person)
            .into_iter()
            .find(|it| apart(it.position, from) > 15.0)
            .unwrap();
        let way = (DVec3::from(victim.position) - DVec3::from(from)).as_vec3();
        rig.players[0].commands.push(Command::Report {
            stub: car.handle,
            body: Body::new(from, Vec3::truncate(way).to_angle(), 4.5, 1.8),
        });
        rig.step();
        drive(&mut rig, car.handle, 12.0, 3.5, |rig, body| {
            alarmed.extend(
                rig.players[1]
                    .world
                    .stubs()
                    .filter(|it| is_alarmed(it) && apart(it.position, body.position) < 10.0)
                    .map(|it| it.id),
            );
        });
    }
    assert!(alarmed.len() >= 2, "{alarmed:?}");
    rig.players.iter().for_each(|player| assert_no_pops(player.judge()));

    rig.replicator.disconnect(rig.players[0].id).unwrap();
    rig.step();
    let original = rig.world.stub_by_id(car.id).unwrap();
    assert_eq!(
        (original.control, original.priority, original.is_savable),
        (Control::Throng, Priority::Background, false)
    );
}

#[test]
fn traffic_stops_behind_a_car_that_a_client_holds() {
    let mut rig = live(3, STANDING, 1, trusting());
    let cars = nearest(&rig.players[0].world, rig.players[0].observer.eye, Kind::Vehicle);
    let held: Vec<_> = cars.iter().filter(|it| it.speed_mps > 5.0).take(4).collect();
    for car in &held {
        let body = Body::new(car.position, car.heading, 4.5, 1.8);
        rig.players[0].commands.extend([
            Command::SetControl { stub: car.handle, control: Control::Host },
            Command::Report { stub: car.handle, body },
        ]);
    }
    let is_behind = |it: &Stub, car: &Stub| {
        it.id != car.id
            && apart(it.position, car.position) < 12.0
            && (it.heading - car.heading).cos() > 0.9
    };
    let has_queue = |world: &World| {
        world.stubs().any(|it| {
            it.kind == Kind::Vehicle
                && it.speed_mps < 0.5
                && held.iter().any(|car| is_behind(&it, car))
        })
    };
    rig.run(2.0);
    assert_eq!(states(&rig, 0), [ClaimState::Granted; 4]);
    assert!((0..60).any(|_| {
        rig.run(0.5);
        has_queue(&rig.world) && has_queue(&rig.players[0].world)
    }));
}

#[test]
fn a_claim_is_lost_when_the_server_kills_or_revokes_its_stub() {
    let mut rig = live(4, STANDING, 1, trusting());
    let people = nearest(&rig.players[0].world, rig.players[0].observer.eye, Kind::Person);
    rig.players[0].commands.extend(
        people[..5]
            .iter()
            .map(|it| Command::SetControl { stub: it.handle, control: Control::Host }),
    );
    let mut ended = Vec::new();
    for frame in 0..60 {
        if frame == 30 {
            let [killed, revoked] =
                [0, 1].map(|index| rig.world.stub_by_id(people[index].id).unwrap().handle);
            rig.commands.push(Command::Kill { stub: killed });
            rig.replicator.revoke(revoked);
        }
        rig.step();
        ended.extend(
            rig.players[0]
                .mirror
                .claims()
                .iter()
                .filter(|it| matches!(it.state, ClaimState::Refused | ClaimState::Lost))
                .map(|it| (it.stub, it.state)),
        );
    }
    // The fifth is one more than it may own.
    let [killed, revoked, fifth] = [0, 1, 4].map(|index| people[index].handle);
    let expected =
        [(fifth, ClaimState::Refused), (killed, ClaimState::Lost), (revoked, ClaimState::Lost)];
    assert!(ended.len() == 3 && expected.iter().all(|it| ended.contains(it)), "{ended:?}");
    let killed = rig.players[0].world.stub(killed).unwrap();
    assert_eq!(
        (killed.activity, killed.control, rig.replicator.owned().count()),
        (Activity::Dead, Control::Throng, 2)
    );
}

/// A round is one stub that three clients grab at about the same time. Eight run side by side.
#[test]
fn contested_grabs_and_vanishing_owners_leave_one_owner() {
    const ROUNDS: usize = 10_000;
    let text = format!(
        "frame_rate = 10\n[city]\nsize_m = 300\n[budgets]\ndots = 1\nstubs = 120\nactors = 1\n[density]\npeople_per_km = 10\nvehicles_per_km = 2\n{STANDING}"
    );
    let (mut rig, mut rules) =
        (Rig::new(&Scene::parse(text.as_bytes(), "grabs.toml").unwrap(), |_| {}), trusting());
    (rules.claims, rules.timeout_seconds, rules.stubs) = (8, 1.5, 400);
    (0..3).for_each(|_| _ = rig.join(0, rules, link(0.1)));
    let (mut random, mut rounds, mut wins) = (Random::new(1, Purpose::Host, 0), 0, [0; 3]);
    while rounds < ROUNDS {
        rig.run_until_live();
        let is_known = |id: &StubId| {
            rig.players
                .iter()
                .all(|player| player.world.stub_by_id(*id).is_some_and(|it| it.retired.is_none()))
        };
        let ids: Vec<StubId> = nearest(&rig.world, rig.players[0].observer.eye, Kind::Person)
            .iter()
            .map(|it| it.id)
            .filter(is_known)
            .take(8)
            .collect();
        let delays: Vec<[u32; 3]> =
            ids.iter().map(|_| [0; 3].map(|_| random.between([0.0, 2.0]) as u32)).collect();
        for frame in 0.. {
            for (index, player) in rig.players.iter_mut().enumerate() {
                let wanted = ids
                    .iter()
                    .zip(&delays)
                    .filter(|it| it.1[index] == frame)
                    .filter_map(|it| player.world.stub_by_id(*it.0));
                player.commands.extend(
                    wanted
                        .map(|it| Command::SetControl { stub: it.handle, control: Control::Host }),
                );
            }
            rig.step();
            let owned: Vec<Handle> = rig.replicator.owned().map(|it| it.0).collect();
            assert_eq!(owned.iter().collect::<HashSet<_>>().len(), owned.len());
            assert!(frame < 100);
            if frame > 1
                && (0..3).all(|player| {
                    states(&rig, player).iter().all(|&state| state == ClaimState::Granted)
                })
            {
                break;
            }
        }
        // One may have left the world meanwhile.
        for stub in
            ids.iter().filter_map(|&id| rig.world.stub_by_id(id)).filter(|it| it.retired.is_none())
        {
            let has_it = |&index: &usize| {
                rig.players[index]
                    .world
                    .stub_by_id(stub.id)
                    .is_some_and(|it| it.control == Control::Host)
            };
            let owners: Vec<usize> = (0..3).filter(has_it).collect();
            assert_eq!((owners.len(), stub.control), (1, Control::Host), "round {rounds}");
            assert_eq!(rig.replicator.owner(stub.handle), Some(rig.players[owners[0]].id));
            (rounds, wins[owners[0]]) = (rounds + 1, wins[owners[0]] + 1);
        }
        let mut wait_seconds = 0.0;
        for player in &mut rig.players {
            match random.between([0.0, 12.0]) as u32 {
                0 => {
                    rig.replicator.disconnect(player.id).unwrap();
                    player.id = rig.replicator.connect(rules).unwrap();
                    player.mirror.rejoin();
                }
                1 => player.mirror.rejoin(),
                2 => {
                    (player.up.conditions.outage_seconds, wait_seconds) =
                        ([rig.seconds, rig.seconds + 2.0], 2.0)
                }
                _ => player.commands.extend(
                    player
                        .mirror
                        .claims()
                        .iter()
                        .map(|it| Command::SetControl { stub: it.stub, control: Control::Throng }),
                ),
            }
        }
        rig.run(wait_seconds);
        let is_settled = |rig: &Rig| {
            let is_live = |index: usize| {
                rig.stats(index).is_joined
                    && rig.players[index].mirror.connection() == Connection::Live
            };
            (0..3).all(|index| is_live(index) && states(rig, index).is_empty())
                && rig.world.stubs().all(|it| it.control == Control::Throng)
        };
        let settles = (0..100).any(|_| {
            rig.step();
            is_settled(&rig)
        });
        assert!(settles && rig.replicator.owned().count() == 0, "round {rounds}");
    }
    assert!(wins.iter().all(|&count| count > ROUNDS / 10), "{wins:?}");
}
