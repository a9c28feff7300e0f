//! Stubs that the host gives back keep clear of each other, and of everything else.

use std::f32::consts::{FRAC_PI_2, PI};

use throng::*;

use crate::support::cities::{ROAD_M, SIDEWALK_M};
use crate::support::*;

const STEPS_SECONDS: [f64; 3] = [DT, 0.1, 0.5];

fn streets(vehicles_per_km: f32, dt: f64) -> Host {
    let config = config(|config| {
        config.density.per_km = PerKind::new(0.0, vehicles_per_km);
        (config.budgets.actors, config.limits.max_step_seconds) = (PerKind::both(0), 0.5);
    });
    let mut host = Host::new(&cities::bake(&cities::grid_plan(2, [0.0; 2])), config);
    (host.observers[0].body_m, host.dt) = ([0.0; 2], dt);
    host.filled()
}

/// Makes the host's own stubs at places with headings.
fn own(host: &mut Host, kind: Kind, poses: &[([f64; 2], f32)]) -> Vec<Handle> {
    let make = |&([x, y], heading): &([f64; 2], f32)| {
        let mut spawn = Spawn::new(kind, Priority::Quest, [x, y, 0.0]);
        (spawn.is_hosts, spawn.look) = (true, 3);
        let stub = host.submit(Command::Spawn(spawn)).stub;
        host.step();
        let car_m = host.world.config().driving.size_m(host.stub(stub).look);
        let [length_m, width_m] = if kind == Kind::Person { [0.5; 2] } else { car_m };
        host.submit(Command::Report {
            stub,
            body: Body::new([x, y, 0.0], heading, length_m, width_m),
        });
        host.step();
        stub
    };
    poses.iter().map(make).collect()
}

fn give_back(host: &mut Host, stubs: &[Handle]) {
    for &stub in stubs {
        host.submit(Command::SetControl { stub, control: Control::Throng });
    }
}

/// Runs with nothing inside anything until all have taken lanes, which must be within some time.
fn rejoin(host: &mut Host, stubs: &[Handle], seconds: f64, case: &str) {
    host.watch(seconds, Host::assert_solid);
    for stub in stubs.iter().map(|&stub| host.stub(stub)) {
        assert!(stub.lane.is_some(), "{case} at {} s a step: {stub:?}", host.dt);
    }
}

#[test]
fn cars_given_back_side_by_side_never_touch_and_all_take_a_lane() {
    let cases: [&[([f64; 2], f32)]; 5] = [
        &[([20.0, -4.0], 0.0), ([20.0, -6.2], 0.0)],
        &[([20.0, -0.6], 0.0), ([20.0, -2.9], 0.0)],
        &[([20.0, -4.0], 0.0), ([21.0, -6.5], 0.0), ([19.0, -9.0], 0.0)],
        &[([30.0, -12.0], FRAC_PI_2), ([32.5, -12.0], FRAC_PI_2)],
        &[([40.0, -5.0], 0.0), ([46.0, -5.0], PI)],
    ];
    for (poses, dt) in cases.into_iter().flat_map(|poses| STEPS_SECONDS.map(|dt| (poses, dt))) {
        let mut host = streets(0.0, dt);
        let cars = own(&mut host, Kind::Vehicle, poses);
        give_back(&mut host, &cars);
        rejoin(&mut host, &cars, 25.0, &format!("{poses:?}"));
    }
}

#[test]
fn cars_given_back_inside_each_other_part_within_two_seconds() {
    let others = [
        ([30.0, -ROAD_M], 0.0),
        ([30.0, -2.5], 0.1),
        ([31.0, -ROAD_M], PI),
        ([30.0, -ROAD_M], FRAC_PI_2),
    ];
    for (other, dt) in others.into_iter().flat_map(|other| STEPS_SECONDS.map(|dt| (other, dt))) {
        let mut host = streets(0.0, dt);
        let cars = own(&mut host, Kind::Vehicle, &[([30.0, -ROAD_M], 0.0), other]);
        give_back(&mut host, &cars);
        host.run(2.0);
        host.assert_solid();
        rejoin(&mut host, &cars, 25.0, &format!("{other:?}"));
    }
}

#[test]
fn cars_given_back_beside_traffic_wait_for_a_gap() {
    for (x, dt) in [20.0, 50.0, -70.0].into_iter().flat_map(|x| STEPS_SECONDS.map(|dt| (x, dt))) {
        let mut host = streets(30.0, dt);
        host.run(5.0);
        let cars = own(&mut host, Kind::Vehicle, &[([x, -5.0], 0.0), ([x, -7.2], 0.0)]);
        give_back(&mut host, &cars);
        rejoin(&mut host, &cars, 45.0, &format!("{x}"));
    }
}

#[test]
fn a_car_given_back_close_behind_a_body_gets_out_round_it() {
    for dt in STEPS_SECONDS {
        let mut host = streets(0.0, dt);
        let cars = own(
            &mut host,
            Kind::Vehicle,
            &[([20.0, -4.5], 0.0), ([25.2, -4.5], 0.0), ([14.0, -4.5], 0.0)],
        );
        give_back(&mut host, &cars[..1]);
        rejoin(&mut host, &cars[..1], 30.0, "between two");
    }
}

#[test]
fn people_given_back_at_one_point_off_the_footway_part_within_two_seconds() {
    for (heading, dt) in
        [0.0, FRAC_PI_2, -FRAC_PI_2].into_iter().flat_map(|it| STEPS_SECONDS.map(|dt| (it, dt)))
    {
        let mut host = streets(0.0, dt);
        let people = own(&mut host, Kind::Person, &[([50.0, 30.0], heading); 2]);
        give_back(&mut host, &people);
        host.run(2.0);
        host.watch(25.0, |host| assert!(host.least_spacing_m() > 0.3, "{heading} {dt}"));
        rejoin(&mut host, &people, 1.0, "two");
    }
}

#[test]
fn a_person_given_back_walks_round_a_car() {
    for dt in STEPS_SECONDS {
        let mut host = streets(0.0, dt);
        own(&mut host, Kind::Vehicle, &[([50.0, SIDEWALK_M + 4.0], 0.0)]);
        let person = own(&mut host, Kind::Person, &[([50.0, SIDEWALK_M + 9.0], -FRAC_PI_2)]);
        give_back(&mut host, &person);
        rejoin(&mut host, &person, 15.0, "behind a car");
    }
}
