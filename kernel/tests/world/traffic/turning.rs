use std::collections::{HashMap, HashSet};

use throng::behaviour::{Order, Task, TaskKind, Urgency};

use super::*;

/// A road along the x axis. A side street leaves it at the origin, by a gentle bend, and is the
/// straighter way. It turns round within 3 m at x = 150, and comes back to the road at x = 0.
fn road_with_dead_end() -> CityPlan {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Road, &[[-300.0, 0.0], [0.0, 0.0]]);
    add(&mut plan, LaneKind::Road, &[[0.0, 0.0], [40.0, -20.0], [300.0, -40.0]]);
    add(&mut plan, LaneKind::Road, &[[0.0, 0.0], [40.0, 10.0], [150.0, 10.0]]);
    add(
        &mut plan,
        LaneKind::Connector,
        &[[150.0, 10.0], [152.0, 10.5], [152.0, 12.5], [150.0, 13.0]],
    );
    add(&mut plan, LaneKind::Road, &[[150.0, 13.0], [40.0, 13.0], [-300.0, 13.0]]);
    plan
}

fn is_in_dead_end([x, y, _]: [f64; 3]) -> bool {
    x > 30.0 && (5.0..11.0).contains(&y)
}

#[test]
fn buses_keep_out_of_a_street_that_they_could_not_turn_in_as_stubs_and_as_dots() {
    for stubs_m in [400.0, 30.0] {
        let mut host = watched(&road_with_dead_end(), |config| {
            config.dot_output = DotOutput::All;
            (config.density.per_km.vehicles, config.driving.bus_share) = (15.0, 0.5);
            (config.ranges.stubs_m.vehicles, config.ranges.dots_m.vehicles) = (stubs_m, 500.0);
        });
        host.observers[0].position = [0.0, -100.0, 20.0];
        host.dt = 0.1;
        let (mut cars_inside, mut buses_past) = (0, 0);
        host.watch(400.0, |host| {
            let stubs = host.world.stubs().filter(|stub| stub.kind == Kind::Vehicle);
            let stubs = stubs.map(|stub| (stub.position, stub.look));
            for (position, look) in stubs.chain(vehicle_dots(host)) {
                let is_bus = host.world.config().driving.is_bus(look);
                assert!(!(is_bus && is_in_dead_end(position)), "a bus is at {position:?}");
                cars_inside += u32::from(is_in_dead_end(position));
                buses_past += u32::from(is_bus && position[1] < -20.0);
            }
        });
        assert!(cars_inside > 100 && buses_past > 100, "{cars_inside} {buses_past}");
    }
}

fn vehicle_dots(host: &Host) -> Vec<([f64; 3], u16)> {
    let frame = host.world.frame();
    frame.dots(Kind::Vehicle).iter().map(|dot| (wide(dot.position), dot.look)).collect()
}

#[test]
fn a_bus_keeps_out_of_a_loop_that_it_could_enter_but_not_leave() {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Road, &[[-300.0, 0.0], [0.0, 0.0]]);
    add(&mut plan, LaneKind::Road, &[[0.0, 0.0], [40.0, -20.0], [300.0, -40.0]]);
    add(&mut plan, LaneKind::Road, &[[0.0, 0.0], [100.0, 10.0]]);
    let half = [[100.0, 10.0], [120.0, 10.0], [135.0, 25.0], [135.0, 45.0], [120.0, 60.0]];
    add(&mut plan, LaneKind::Road, &half);
    let half = [[120.0, 60.0], [100.0, 60.0], [85.0, 45.0], [85.0, 25.0], [100.0, 10.0]];
    add(&mut plan, LaneKind::Road, &half);
    add(&mut plan, LaneKind::Road, &[[120.0, 60.0], [122.0, 63.0], [300.0, 63.0]]);
    let mut host = watched(&plan, |_| {});
    let buses: Vec<_> =
        (1..8).map(|bus| put(&mut host, [-40.0 * f64::from(bus), 0.0], BUS)).collect();
    host.run(45.0);
    assert!(buses.iter().all(|&bus| host.stub(bus).position[1] < -10.0));
}

#[test]
fn a_bus_is_routed_the_long_way_round_a_hairpin() {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Road, &[[-200.0, 0.0], [0.0, 0.0]]);
    add(&mut plan, LaneKind::Connector, &[[0.0, 0.0], [3.0, 1.0], [3.0, 5.0], [0.0, 6.0]]);
    let round = [
        [0.0, 0.0],
        [40.0, -20.0],
        [60.0, -20.0],
        [80.0, -5.0],
        [80.0, 15.0],
        [60.0, 30.0],
        [40.0, 30.0],
        [0.0, 6.0],
    ];
    add(&mut plan, LaneKind::Road, &round);
    add(&mut plan, LaneKind::Road, &[[0.0, 6.0], [-20.0, 6.0], [-200.0, 96.0]]);
    let furthest_m = [0, BUS].map(|look| {
        let mut host = watched(&plan, |_| {});
        let stub = put(&mut host, [-180.0, 0.0], look);
        let task = Task::new(TaskKind::GoTo).at([-120.0, 56.0, 0.0]);
        host.submit(Command::Behaviour(Order::Give { stub, task, urgency: Urgency::Errand }));
        let mut furthest_m = f64::MIN;
        host.watch(70.0, |host| furthest_m = furthest_m.max(host.stub(stub).position[0]));
        assert!(host.stub(stub).position[1] > 3.0);
        furthest_m
    });
    assert!(furthest_m[0] < 5.0 && furthest_m[1] > 70.0, "{furthest_m:?}");
}

#[test]
fn a_car_and_a_bus_that_the_host_puts_in_a_dead_end_turn_slowly_and_stay_true_to_their_way() {
    for step_seconds in [1.0 / 60.0, 0.1] {
        let mut host = watched(&road_with_dead_end(), |_| {});
        (host.observers[0].position, host.dt) = ([150.0, 0.0, 20.0], step_seconds);
        let vehicles = [(120.0, 0), (60.0, BUS)].map(|(x, look)| put(&mut host, [x, 10.0], look));
        let (mut headings, mut turned) = (HashMap::new(), HashSet::new());
        host.watch(45.0, |host| {
            for stub in vehicles.map(|vehicle| host.stub(vehicle)) {
                let last = headings.insert(stub.id, stub.heading).unwrap_or(stub.heading);
                assert!(turn(last, stub.heading).to_degrees() < 60.0 * host.dt, "{stub:?}");
                let is_past_turn = stub.position[1] > 12.9 && stub.position[0] < 145.0;
                if is_past_turn && turned.insert(stub.id) {
                    assert!(turn(stub.heading, TAU as f32 / 2.0) < 0.1, "{stub:?}");
                }
            }
        });
        assert_eq!(turned.len(), 2);
    }
}

#[test]
fn cars_use_the_straight_between_two_bends_of_a_narrow_street() {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Road, &[[-61.2, 4.0], [-61.2, -1.2], [51.2, -1.2], [51.2, 4.0]]);
    add(&mut plan, LaneKind::Road, &[[48.8, 4.0], [48.8, 1.2], [-58.8, 1.2], [-58.8, 4.0]]);
    let mut host = watched(&plan, |_| {});
    let cars = [[0.0, -1.2], [0.0, 1.2]].map(|place| put(&mut host, place, 0));
    assert!(cars.iter().all(|&car| host.stub(car).position[0].abs() < 10.0));
}

#[test]
fn a_car_that_goes_straight_on_waits_for_one_that_loops_across_its_way() {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Road, &[[-120.0, 0.0], [0.0, 0.0]]);
    let turning = [
        [0.0, 0.0],
        [3.0, -0.5],
        [7.0, -3.0],
        [11.0, -2.5],
        [13.0, 1.5],
        [11.0, 5.5],
        [7.0, 6.0],
        [3.0, 3.5],
        [0.0, 3.0],
    ];
    add(&mut plan, LaneKind::Connector, &turning);
    add(&mut plan, LaneKind::Connector, &[[0.0, 0.0], [20.0, 0.0]]);
    add(&mut plan, LaneKind::Road, &[[0.0, 3.0], [-300.0, 3.0]]).busyness = 100.0;
    add(&mut plan, LaneKind::Road, &[[20.0, 0.0], [300.0, 0.0]]).busyness = 0.25;
    let mut host = watched(&plan, |_| {});
    let cars: Vec<_> =
        (1..10).map(|car| put(&mut host, [-12.0 * f64::from(car), 0.0], 0)).collect();
    host.watch(70.0, assert_apart);
    let turned = cars.iter().filter(|&&car| host.stub(car).position[1] > 2.0).count();
    assert!((2..8).contains(&turned), "{turned}");
}
