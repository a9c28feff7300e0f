use std::collections::BTreeMap;

use throng::city::{CityPlan, LaneFlags, LaneKind, WorkPoint, WorkPointKind};
use throng::*;

use crate::support::pops::PopWatch;
use crate::support::{Host, level_distance};
use crate::{add, town, watched};

fn cars(host: &Host) -> BTreeMap<u64, ParkedCar> {
    host.world.frame().parked_cars().iter().map(|car| (car.id, *car)).collect()
}

fn cars_near(host: &Host, centre: [f64; 3]) -> Vec<ParkedCar> {
    cars(host).into_values().filter(|car| level_distance(car.position, centre) < 100.0).collect()
}

#[test]
fn parked_cars_fill_their_share_of_the_kerb_come_and_go_without_pops_and_are_the_same_on_return() {
    let mut host = town(|config| config.budgets.parked_cars = 2000);
    host.move_to(50.0, 50.0);
    host = host.filled();
    let (start, mut watch) = (host.observers[0].position, PopWatch::default());
    let first = cars_near(&host, start);
    host.observers[0].body_m = [0.0; 2];
    for speed_mps in [-50.0, 50.0] {
        host.observers[0].velocity = [speed_mps, 0.0, 0.0];
        host.observers[0].facing = [speed_mps.signum(), 0.0, 0.0];
        watch.run(&mut host, 12.0);
        assert_eq!(cars_near(&host, start).is_empty(), speed_mps < 0.0);
    }
    assert_eq!(cars_near(&host, start), first);
    let full =
        town(|config| (config.vehicles.parked_share, config.budgets.parked_cars) = (1.0, 2000));
    let share = first.len() as f64 / cars_near(&full.filled(), start).len() as f64;
    assert!(first.len() > 40 && (0.4..0.6).contains(&share), "{share}");
}

#[test]
fn a_parked_car_touches_no_road_crossing_footway_bus_stop_or_other_parked_car() {
    for keep_left in [false, true] {
        let (mut plan, side) = (CityPlan::default(), if keep_left { 1.0 } else { -1.0 });
        plan.keep_left = keep_left;
        add(&mut plan, LaneKind::Road, &[[-120.0, 0.0], [120.0, 0.0]]).flags = LaneFlags::PARKING;
        add(&mut plan, LaneKind::Crossing, &[[-100.0, -9.0], [-100.0, 9.0]]);
        add(&mut plan, LaneKind::Road, &[[-70.0, -9.0], [-70.0, 9.0]]);
        add(&mut plan, LaneKind::Footway, &[[-40.0, side * 4.0], [-20.0, side * 4.0]]);
        let facing = [[50.0, side * 6.0], [10.0, side * 6.0]];
        add(&mut plan, LaneKind::Road, &facing).flags = LaneFlags::PARKING;
        plan.work_points.push(WorkPoint::new(
            1,
            WorkPointKind::BusStop,
            [90.0, side * 5.0, 0.0],
            4,
        ));
        let host = watched(&plan, |config| {
            (config.density.per_km.vehicles, config.vehicles.parked_share) = (0.01, 1.0)
        });
        let taken = [-101.5..-98.5, -71.3..-68.7, -41.5..-18.5, 10.0..50.0, 75.0..105.0];
        for car in cars(&host).values() {
            let ([x, y, _], half_m) = (car.position, f64::from(car.length_m) / 2.0);
            assert!((y - side * 2.7).abs() < 0.02 && car.heading == 0.0, "{car:?}");
            assert!(taken.iter().all(|it| x + half_m < it.start || x - half_m > it.end), "{car:?}");
        }
        assert!(cars(&host).len() >= 8, "{}", cars(&host).len());
    }
}

#[test]
fn no_car_is_parked_while_spawning_is_off_or_beyond_the_budget() {
    let mut host = town(|_| {});
    for gates in [Gates::DISABLED, Gates::PAUSED] {
        host.gates = gates;
        host.run(1.0);
        assert!(cars(&host).is_empty(), "{gates:?}");
    }
    host.gates = Gates::empty();
    host.run(1.0);
    assert!(cars(&host).len() > 100);
    host.submit(Command::Shutdown);
    host.run(1.0);
    assert!(cars(&host).is_empty());

    assert!(cars(&town(|config| config.density.per_km.vehicles = 0.0).filled()).is_empty());
    let host = town(|config| config.budgets.parked_cars = 30).filled();
    assert!(cars(&host).len() == 30 && host.held_back.contains(HeldBack::PARKED_BUDGET));
}

#[test]
fn the_host_takes_a_parked_car_as_a_stub_in_its_place_and_its_slot_stays_empty() {
    let mut host = town(|_| {}).filled();
    let start = host.observers[0].position;
    let car = *cars_near(&host, start).iter().find(|car| car.heading > 1.0).unwrap();
    let stub = host.submit(Command::TakeParkedCar { car: car.id }).stub;
    assert_eq!(host.refusal(Command::TakeParkedCar { car: car.id }), "car");
    host.step();
    let taken = host.stub(stub);
    assert!(
        level_distance(taken.position, car.position) < 0.01 && !cars(&host).contains_key(&car.id)
    );
    assert!((taken.heading - car.heading).abs() < 0.01, "{taken:?}");
    assert_eq!((taken.look, taken.alpha, taken.control), (car.look, 1.0, Control::Host));
    assert_eq!(host.vehicle(stub).occupants, 0);

    host.submit(Command::SetControl { stub, control: Control::Throng });
    host.run(20.0);
    assert!(host.stub(stub).lane.is_some());
    for [x, y, _] in [[-900.0, 7.0, 0.0], start] {
        host.move_to(x, y);
        host.observers[0].cut = true;
        host.run(0.5);
    }
    assert!(cars_near(&host, start).len() > 40 && !cars(&host).contains_key(&car.id));
}

#[test]
fn a_body_that_hits_a_parked_car_causes_one_event() {
    let mut host = town(|_| {}).filled();
    let car = cars_near(&host, host.observers[0].position)[0];
    let (sine, cosine) = car.heading.sin_cos();
    // The body crosses the row of cars at a right angle.
    let mut body = Body::new(car.position, car.heading + std::f32::consts::FRAC_PI_2, 2.0, 1.0);
    body.velocity = [-8.0 * sine, 8.0 * cosine, 0.0];
    let mut hits = Vec::new();
    for step in -20..10 {
        let way = body.velocity.map(|mps| f64::from(mps) * f64::from(step) * host.dt);
        body.position = [0, 1, 2].map(|axis| car.position[axis] + way[axis]);
        let (bodies, mut input) = ([body], Input::new(host.dt, &[]));
        input.bodies = &bodies;
        for event in host.step_with(input).events() {
            if let EventKind::ParkedCarHit { car, by, closing_mps, .. } = event.kind {
                hits.push((step, car, by, closing_mps.round()));
            }
        }
    }
    // The nose is 1 m ahead of the centre, and a step covers 0.27 m.
    let first = -((car.width_m / 2.0 + 1.0) / 8.0 * 30.0) as i32;
    assert_eq!(hits, [(first, car.id, Target::body(0), 8.0)]);
}

#[test]
fn no_car_appears_on_a_stub_that_has_just_been_put_in_its_slot() {
    let host = town(|_| {}).filled();
    let (share, place) = (host.world.config().vehicles.parked_share, host.observers[0].position);
    let car = cars_near(&host, place)[0];
    let mut host = town(|config| config.vehicles.parked_share = 0.0).filled();
    let mut spawn = Spawn::new(Kind::Person, Priority::Quest, car.position);
    (spawn.is_hosts, host.observers[0].cut) = (true, true);
    let person = host.submit(Command::Spawn(spawn)).stub;
    host.configure(|config| config.vehicles.parked_share = share);
    host.step();
    assert!(level_distance(host.stub(person).position, car.position) < 0.01);
    assert!(cars_near(&host, place).len() > 40 && !cars(&host).contains_key(&car.id));
}
