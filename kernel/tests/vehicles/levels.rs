use std::collections::HashMap;

use VehicleLevel::*;
use throng::*;

use crate::support::{Host, level_distance};
use crate::{street, town, watched};

/// A car of the host's own, which stands on the road.
fn standing_car(host: &mut Host, x: f64) -> Handle {
    let mut spawn = Spawn::new(Kind::Vehicle, Priority::Story, [x, 0.0, 0.0]);
    spawn.is_hosts = true;
    let stub = host.submit(Command::Spawn(spawn)).stub;
    host.step();
    stub
}

fn level_from(host: &mut Host, stub: Handle, distance_m: f64) -> VehicleLevel {
    host.move_to(0.0, -distance_m);
    host.run(0.6);
    host.vehicle(stub).level
}

#[test]
fn the_nearest_have_each_level_within_its_budget_and_every_change_is_an_event() {
    let mut host = town(|config| {
        (config.budgets.real_vehicles, config.budgets.dummy_vehicles) = (3, 8);
        (config.vehicles.real_m, config.limits.level_changes) = (100.0, 2);
    });
    let (mut told, mut changes) = (HashMap::new(), 0);
    host.watch(20.0, |host| {
        let (frame, before) = (host.world.frame(), changes);
        for event in frame.events() {
            match event.kind {
                EventKind::VehicleLevelChanged { level, .. } => {
                    assert_ne!(told.insert(event.stub, level).unwrap_or(SuperDummy), level);
                    changes += 1;
                }
                EventKind::StubRetired { .. } => _ = told.remove(&event.stub),
                _ => {}
            }
        }
        told.retain(|_, level| *level != SuperDummy);
        assert_eq!(told, frame.vehicles().iter().map(|it| (it.stub, it.level)).collect());
        let real = told.values().filter(|&&level| level == Real).count();
        assert!(changes - before <= 2 && real <= 3 && told.len() <= 11);
        if frame.time_seconds() > 3.0 {
            let away_m = |stub: &Stub| level_distance(stub.position, host.observers[0].eye);
            let mut near: Vec<_> =
                host.world.stubs().filter(|it| it.kind == Kind::Vehicle).collect();
            near.sort_by(|a, b| away_m(a).total_cmp(&away_m(b)));
            assert!(told.len() >= 7);
            for (&stub, &level) in &told {
                let last = &near[if level == Real { 2 } else { 10 }];
                assert!(away_m(&host.stub(stub)) < away_m(last) / 0.8 + 15.0);
            }
        }
    });
    assert!(changes > 20 && host.held_back.contains(HeldBack::VEHICLES), "{changes}");
}

#[test]
fn a_level_is_kept_further_off_than_it_is_given() {
    let mut host = watched(&street(), |_| {});
    let car = standing_car(&mut host, 0.0);
    let levels = [190.0, 160.0, 130.0, 45.0, 35.0, 45.0, 55.0, 160.0, 190.0]
        .map(|distance_m| level_from(&mut host, car, distance_m));
    assert_eq!(
        levels,
        [SuperDummy, SuperDummy, Dummy, Dummy, Real, Real, Dummy, Dummy, SuperDummy]
    );
}

#[test]
fn flags_block_and_force_levels_and_an_emergency_vehicle_keeps_more_detail() {
    let mut host = watched(&street(), |_| {});
    let stub = standing_car(&mut host, 0.0);
    for (flags, distance_m, level) in [
        (VehicleFlags::FORCE_REAL, 500.0, Real),
        (VehicleFlags::BLOCK_CHANGE, 500.0, Real),
        (VehicleFlags::FORCE_DUMMY, 500.0, Dummy),
        (VehicleFlags::empty(), 250.0, SuperDummy),
        (VehicleFlags::BLOCK_CHANGE, 10.0, SuperDummy),
        (VehicleFlags::BLOCK_REAL, 10.0, Dummy),
        (VehicleFlags::empty(), 250.0, SuperDummy),
        (VehicleFlags::EMERGENCY, 250.0, Dummy),
        (VehicleFlags::EMERGENCY, 70.0, Real),
    ] {
        let had = host.vehicle(stub).level;
        host.submit(Command::SetVehicleFlags { stub, flags });
        assert_eq!(host.vehicle(stub).level, had, "only a step changes a level");
        assert_eq!(level_from(&mut host, stub, distance_m), level, "{flags:?}");
    }
    assert!(host.vehicle(stub).lights.contains(Lights::BEACON));
}

#[test]
fn a_forced_vehicle_takes_a_nearer_ones_place_and_never_exceeds_the_budget() {
    let mut host = watched(&street(), |config| config.budgets.real_vehicles = 1);
    let cars = [0.0, 100.0, 120.0].map(|x| standing_car(&mut host, x));
    assert_eq!(level_from(&mut host, cars[0], 10.0), Real);
    for stub in [cars[1], cars[2]] {
        host.submit(Command::SetVehicleFlags { stub, flags: VehicleFlags::FORCE_REAL });
    }
    host.observers[0] = Observer::new([60.0, -10.0, 1.7], [1.0, 0.0, 0.0]);
    host.run(0.6);
    assert_eq!(cars.map(|car| host.vehicle(car).level), [Dummy, Real, Dummy]);
}

#[test]
fn dummies_take_turns_with_a_bounded_worst_step_and_lose_no_time() {
    let mut host = town(|_| {}).filled();
    (host.dt, host.observers[0].body_m) = (0.01, [0.0; 2]);
    host.run(0.5);
    let mut owed = HashMap::new();
    host.watch(3.0, |host| {
        let vehicles = host.world.frame().vehicles();
        let dummies = || vehicles.iter().filter(|it| it.level == Dummy);
        let turns = dummies().filter(|it| it.step_seconds > 0.0).count();
        assert!(dummies().count() > 15 && turns <= dummies().count() / 10 + 1);
        owed.retain(|stub, _| vehicles.iter().any(|it| it.stub == *stub));
        for vehicle in vehicles {
            assert!(vehicle.length_m >= 4.0 && vehicle.step_seconds < 0.2, "{vehicle:?}");
            assert!(vehicle.level == Dummy || vehicle.step_seconds > 0.0);
            let seconds = owed.get_mut(&vehicle.stub).map(|seconds: &mut f32| {
                *seconds += 0.01;
                *seconds
            });
            if vehicle.step_seconds > 0.0 {
                assert!(seconds.is_none_or(|it| (it - vehicle.step_seconds).abs() < 1.0e-3));
                owed.insert(vehicle.stub, 0.0);
            }
        }
    });
    assert!(owed.len() > 15);
}

#[test]
fn bad_commands_and_settings_for_vehicles_are_refused_by_field_and_good_ones_show_in_the_hash() {
    let mut host = watched(&street(), |config| config.limits.flagged_vehicles = 1);
    let [car, other] = [0.0, 50.0].map(|x| standing_car(&mut host, x));
    let person = host.place(Kind::Person, Priority::Story, [0.0, -3.6, 0.0]);
    let set = |stub, flags| Command::SetVehicleFlags { stub, flags };
    for command in [set(car, VehicleFlags::EMERGENCY), Command::GetOut { stub: car, count: 1 }] {
        let before = host.world.state_hash();
        host.submit(command);
        assert_ne!(host.world.state_hash(), before);
    }
    for (command, field) in [
        (set(car, VehicleFlags::FORCE_REAL | VehicleFlags::BLOCK_REAL), "flags"),
        (set(car, VehicleFlags::from_bits_retain(128)), "flags"),
        (set(other, VehicleFlags::EMERGENCY), "flagged_vehicles"),
        (set(person, VehicleFlags::empty()), "stub"),
        (Command::GetOut { stub: person, count: 1 }, "stub"),
        (Command::GetOut { stub: Handle::NULL, count: 1 }, "stub"),
        (Command::TakeParkedCar { car: 7 }, "car"),
    ] {
        assert_eq!(host.refusal(command), field, "{command:?}");
    }
    let mut config = Config::default();
    config.vehicles.parked_share = f32::NAN;
    assert_eq!(config.check().unwrap_err().field, "vehicles.parked_share");
}
