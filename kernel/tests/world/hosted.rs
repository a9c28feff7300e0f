//! Stubs that the host steers, owns, pins or vets.

use std::f32::consts::{PI, TAU};

use throng::*;

use crate::support::cities::{ROAD_M, SIDEWALK_M};
use crate::support::*;

fn quiet() -> Host {
    let mut host = Host::on_grid(deserted);
    host.observers[0].body_m = [0.0; 2];
    host.filled()
}

fn own(host: &mut Host, kind: Kind, [x, y]: [f64; 2], heading: f32) -> Handle {
    let mut spawn = Spawn::new(kind, Priority::Background, [x, y, 0.0]);
    spawn.is_hosts = true;
    let stub = host.submit(Command::Spawn(spawn)).stub;
    host.step();
    let [length_m, width_m] = if kind == Kind::Person { [0.5; 2] } else { [4.5, 1.8] };
    host.submit(Command::Report { stub, body: Body::new([x, y, 0.0], heading, length_m, width_m) });
    stub
}

/// Runs until a stub is on a lane and a little longer, and gives where it has been. It may not jump.
fn go_back(host: &mut Host, stub: Handle, seconds: f64) -> Vec<[f64; 3]> {
    let (mut last, mut trail, mut on_lane) = (host.stub(stub), Vec::new(), 0);
    while on_lane < 30 {
        host.step();
        let now = host.stub(stub);
        let turn = (now.heading - last.heading + PI).rem_euclid(TAU) - PI;
        let most_m = f64::from(now.speed_mps.max(last.speed_mps)) * DT + 0.02;
        assert!(
            level_distance(now.position, last.position) < most_m && turn.abs() < 0.15,
            "{last:?}\n{now:?}"
        );
        on_lane += usize::from(now.lane.is_some());
        trail.push(now.position);
        last = now;
        assert!((trail.len() as f64) < seconds / DT, "{now:?}");
    }
    trail
}

#[test]
fn the_hosts_own_member_is_just_where_it_says_can_be_found_and_stays_however_far_it_goes() {
    let mut host = quiet();
    let stub = own(&mut host, Kind::Vehicle, [50.0, 50.0], 0.0);
    assert_eq!((host.stub(stub).control, host.stub(stub).lane), (Control::Host, None));
    for step in 0..600 {
        let mut body = Body::new([50.0 + 2.0 * f64::from(step), 50.0, 1.0], 0.5, 4.5, 1.8);
        body.velocity = [120.0, 0.0, 0.0];
        host.submit(Command::Report { stub, body });
        host.step();
        let now = host.stub(stub);
        assert!(
            level_distance(now.position, [body.position[0] + 2.0, 50.0, 1.0]) < 0.01
                && (now.heading - 0.5).abs() < 0.01
        );
        let found = host.world.stubs_within(now.position, 1.0);
        assert!(found.filter(|&it| host.stub(it).vehicle.is_none()).eq([stub]));
    }
    host.run(5.0);
    let now = host.stub(stub);
    assert!(now.retired.is_none() && now.speed_mps == 0.0 && now.position[0] < 1250.0 + 62.0);
    host.submit(Command::Despawn { stub, force: true });
    host.run(0.1);
    assert!(host.world.stub(stub).is_none() && host.stats().stubs.total() == 0);
}

#[test]
fn people_walk_round_a_stub_that_the_host_has_claimed() {
    let mut host = quiet();
    let claimed = host.place(Kind::Person, Priority::Background, [60.0, SIDEWALK_M, 0.0]);
    let follower = host.place(
        Kind::Person,
        Priority::Quest,
        [if host.stub(claimed).heading < 1.0 { 50.0 } else { 70.0 }, SIDEWALK_M, 0.0],
    );
    host.submit(Command::SetControl { stub: claimed, control: Control::Host });
    host.run(0.1);
    let (place, mut least_m) = (host.stub(claimed).position, f64::MAX);
    host.watch(25.0, |host| {
        least_m = least_m.min(level_distance(host.stub(follower).position, place))
    });
    assert!((0.45..1.2).contains(&least_m), "{least_m}");
    assert!(
        host.stub(claimed).position == place
            && level_distance(host.stub(follower).position, place) > 5.0
    );
}

#[test]
fn a_released_person_walks_back_to_a_footway_by_the_hosts_path_without_a_jump() {
    let mut host = quiet();
    let stub = own(&mut host, Kind::Person, [50.0, 30.0], 2.0);
    host.step();
    for position in [[60.0, 32.0, 0.0], [60.0, 15.0, 0.0]] {
        host.submit(Command::AddWaypoint { stub, position });
    }
    host.submit(Command::SetControl { stub, control: Control::Throng });
    let trail = go_back(&mut host, stub, 35.0);
    assert!(trail.iter().any(|&place| level_distance(place, [60.0, 32.0, 0.0]) < 0.6));
    assert!(level_distance(trail[trail.len() - 1], [60.0, SIDEWALK_M, 0.0]) < 2.5);
}

#[test]
fn a_released_vehicle_drives_back_into_a_lane_that_runs_its_way_without_a_jump() {
    for (place, heading, lane_y) in [([20.0, 5.0], 0.3, -ROAD_M), ([75.0, -3.0], 2.6, ROAD_M)] {
        let mut host = quiet();
        let stub = own(&mut host, Kind::Vehicle, place, heading);
        host.step();
        host.submit(Command::SetControl { stub, control: Control::Throng });
        let trail = go_back(&mut host, stub, 20.0);
        assert!((trail[trail.len() - 1][1] - lane_y).abs() < 0.2, "{:?}", host.stub(stub));
    }
}

#[test]
fn two_people_released_at_one_point_part() {
    let mut host = quiet();
    let pair = [(); 2].map(|()| own(&mut host, Kind::Person, [60.0, SIDEWALK_M], 0.0));
    pair.iter()
        .for_each(|&stub| _ = host.submit(Command::SetControl { stub, control: Control::Throng }));
    host.watch(2.0, |host| assert!(pair.iter().all(|&stub| host.stub(stub).speed_mps < 2.4)));
    let [first, second] = pair.map(|stub| host.stub(stub));
    assert!(
        first.lane.is_some()
            && second.lane.is_some()
            && level_distance(first.position, second.position) > 0.4
    );
}

#[test]
fn a_steered_actor_gets_a_velocity_goes_where_its_host_takes_it_and_is_led_back_when_knocked_aside()
{
    for (kind, y) in [(Kind::Person, SIDEWALK_M), (Kind::Vehicle, -ROAD_M)] {
        let mut host = quiet();
        let stub = host.place(kind, Priority::Background, [20.0, y, 0.0]);
        host.submit(Command::SetControl { stub, control: Control::Steered });
        host.run(0.3);
        let (mut position, mut was_loose) = (host.stub(stub).position, false);
        for step in 0..1500 {
            let actor = host.world.frame().actors()[0];
            // The host's physics falls short of what is asked, and once gets a blow.
            let mut body = Body::new(position, actor.heading, 0.5, 0.5);
            body.velocity = actor.velocity.map(|part| 0.9 * part);
            position = [0, 1, 2].map(|axis| position[axis] + f64::from(body.velocity[axis]) * DT);
            position[1] += if step == 60 { 4.0 * y.signum() } else { 0.0 };
            body.position = position;
            host.submit(Command::Report { stub, body });
            host.step();
            assert!(
                level_distance(host.stub(stub).position, position)
                    < if kind == Kind::Person { 0.05 } else { 3.0 }
            );
            assert!(step >= 60 || host.stub(stub).lane.is_some());
            was_loose |= host.stub(stub).lane.is_none();
            if was_loose && host.stub(stub).lane.is_some() {
                break;
            }
        }
        let now = host.stub(stub);
        assert!(was_loose && now.lane.is_some() && now.control == Control::Steered, "{now:?}");
    }
}

#[test]
fn a_pinned_background_stub_stays_when_it_is_left_behind_and_goes_when_it_is_unpinned() {
    let mut host = quiet();
    let stub = host.place(Kind::Person, Priority::Background, [-60.0, SIDEWALK_M, 0.0]);
    host.submit(Command::Pin { stub, pinned: true });
    host.move_to(1200.0, 7.0);
    host.run(20.0);
    assert!(host.stub(stub).is_pinned && host.retirement(stub).is_none());
    host.submit(Command::Pin { stub, pinned: false });
    host.run(1.0);
    assert_eq!(host.retirement(stub), Some(Reason::OutOfRange));
}

#[test]
fn background_stubs_appear_only_at_spawn_points_that_the_host_was_shown_and_did_not_veto() {
    let mut host = Host::on_grid(|config| {
        no_occupants(config);
        (config.vets_spawns, config.budgets.dots) = (true, PerKind::both(0))
    });
    let (mut allowed, mut vetoed) = (Vec::new(), 0);
    for _ in 0..120 {
        let events = host.step().events().to_vec();
        for event in events.iter().filter(|event| event.kind == EventKind::StubCreated) {
            let position = host.stub(event.stub).position;
            assert!(
                allowed.iter().any(|&point| level_distance(point, position) < 0.05),
                "{position:?}"
            );
        }
        allowed.clear();
        for (point, index) in host.world.frame().spawn_points().to_vec().iter().zip(0..) {
            if point.position[1] > 50.0 {
                host.submit(Command::VetoSpawn { index });
                vetoed += 1;
            } else {
                allowed.push(point.position);
            }
        }
    }
    assert!(vetoed > 100 && host.stats().stubs.people > 100 && host.stats().stubs.vehicles > 20);
}

#[test]
fn a_corrected_height_holds_along_the_fragment() {
    let mut host = quiet();
    let stub = host.place(Kind::Person, Priority::Quest, [25.0, SIDEWALK_M, 0.0]);
    host.submit(Command::CorrectHeight { stub, z: 0.4 });
    host.watch(3.0, |host| assert!((host.stub(stub).position[2] - 0.4).abs() < 0.01));
}

#[test]
fn commands_that_do_not_fit_a_stubs_control_are_refused_by_field_and_change_nothing() {
    let mut host = quiet();
    host.configure(|config| config.limits.hosted = 1);
    let ordinary = host.place(Kind::Person, Priority::Quest, [25.0, SIDEWALK_M, 0.0]);
    let owned = own(&mut host, Kind::Person, [50.0, 30.0], 0.0);
    (0..16).for_each(|_| _ = host.submit(Command::AddWaypoint { stub: owned, position: [0.0; 3] }));
    let (before, body) = (host.world.state_hash(), Body::new([0.0; 3], 0.0, 1.0, 1.0));
    for (command, field) in [
        (Command::SetControl { stub: ordinary, control: Control::Host }, "hosted"),
        (Command::SetControl { stub: Handle::NULL, control: Control::Host }, "stub"),
        (Command::Report { stub: ordinary, body }, "stub"),
        (
            Command::Report { stub: owned, body: Body::new([f64::NAN; 3], 0.0, 1.0, 1.0) },
            "position",
        ),
        (Command::AddWaypoint { stub: ordinary, position: [0.0; 3] }, "stub"),
        (Command::AddWaypoint { stub: owned, position: [0.0; 3] }, "waypoints"),
        (Command::CorrectHeight { stub: owned, z: 0.1 }, "stub"),
        (Command::CorrectHeight { stub: ordinary, z: 9.0 }, "z"),
        (Command::VetoSpawn { index: 0 }, "index"),
    ] {
        assert_eq!(host.world.submit(command).unwrap_err().field, field, "{command:?}");
    }
    assert_eq!(host.world.state_hash(), before);
}
