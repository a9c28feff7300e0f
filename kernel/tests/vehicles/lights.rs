use std::collections::HashMap;
use std::f32::consts::{PI, TAU};

use throng::city::LaneKind;
use throng::*;

use crate::{BUS, street, town, watched};

#[test]
fn a_vehicle_has_a_size_pitches_with_its_road_and_has_headlights_by_the_hour() {
    let mut plan = street();
    plan.lanes[0].points = vec![[-600.0, 0.0, 0.0], [0.0; 3], [600.0, 0.0, 60.0]];
    let mut host = watched(&plan, |_| {});
    let (bus, car) = (host.put([-100.0, 0.0], BUS), host.put([20.0, 0.0], 0));
    let [bus, car] = [bus, car].map(|stub| host.vehicle(stub));
    assert_eq!([bus.length_m, bus.width_m, bus.pitch, car.length_m], [12.0, 2.5, 0.0, 4.5]);
    assert!((car.pitch - 0.1_f32.atan()).abs() < 0.002, "{car:?}");
    for (hour, is_lit) in [(12.0, false), (19.5, true), (3.0, true), (7.5, false)] {
        host.submit(Command::SetHour { hour });
        host.step();
        assert_eq!(host.vehicle(car.stub).lights.contains(Lights::HEAD), is_lit, "{hour}");
    }
}

#[test]
fn drivers_signal_before_a_turn_and_show_brake_lights_when_they_slow() {
    let mut host = town(|config| config.density.per_km.vehicles = 8.0).filled();
    // For each vehicle: its heading and lights at the end of its last road.
    let (mut entered, mut speeds) = (HashMap::new(), HashMap::new());
    let (mut turns, mut unsignalled, mut slowing) = (0, 0, [0; 2]);
    host.watch(25.0, |host| {
        for stub in host.world.stubs().filter(|stub| stub.kind == Kind::Vehicle) {
            let (Some(vehicle), Some(lane)) = (host.world.vehicle(stub.handle), stub.lane) else {
                continue;
            };
            let change = speeds.insert(stub.id, stub.speed_mps).map(|last| stub.speed_mps - last);
            if change.is_some_and(|change| change < -2.0 * host.dt as f32) {
                slowing[usize::from(vehicle.lights.contains(Lights::BRAKE))] += 1;
            }
            let is_road = host.world.city().lane(lane).unwrap().kind() == LaneKind::Road;
            if is_road && (70.0..76.0).contains(&stub.offset_m) {
                entered.insert(stub.id, (stub.heading, vehicle.lights));
            } else if is_road
                && (6.0..20.0).contains(&stub.offset_m)
                && let Some((heading, lights)) = entered.remove(&stub.id)
            {
                let turn = (stub.heading - heading + PI).rem_euclid(TAU) - PI;
                let side = if turn > 0.0 { Lights::LEFT } else { Lights::RIGHT };
                let wanted = if turn.abs() > 1.0 { side } else { Lights::empty() };
                turns += u32::from(turn.abs() > 1.0);
                unsignalled += u32::from(lights & (Lights::LEFT | Lights::RIGHT) != wanted);
            }
        }
    });
    // A driver who is kept waiting may change its mind.
    assert!(turns > 10 && unsignalled * 20 <= turns, "{unsignalled} of {turns}");
    assert!(slowing[1] > 100 && slowing[0] * 20 < slowing[1], "{slowing:?}");
}

#[test]
fn the_front_wheels_turn_with_the_bend() {
    for side in [1.0, -1.0] {
        let mut plan = city::CityPlan::default();
        let bend = (0..=40).map(|step| f64::from(step) * 0.1);
        let bend: Vec<_> =
            bend.map(|at| [30.0 * at.sin(), side * 30.0 * (1.0 - at.cos())]).collect();
        crate::add(&mut plan, LaneKind::Road, &bend);
        let mut host = watched(&plan, |_| {});
        let car = host.put(bend[4], 0);
        host.run(3.0);
        let mut mean = 0.0;
        host.watch(2.0, |host| mean += f64::from(host.vehicle(car).steering) * host.dt / 2.0);
        assert!((mean - side * (2.7_f64 / 30.0).atan()).abs() < 0.015, "{mean}");
    }
}
