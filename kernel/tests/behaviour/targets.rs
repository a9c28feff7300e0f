//! Tasks and calls whose targets move, and rides.

use throng::behaviour::*;
use throng::demand::{self, Archetype, ArchetypeKind, Demand, Responder};
use throng::*;

use crate::common::{empty_grid, sidewalk};
use crate::support::{self, Host, cities, deserted};

fn count(host: &Host, is_wanted: impl Fn(&EventKind) -> bool) -> usize {
    host.log.iter().filter(|event| is_wanted(&event.kind)).count()
}

/// A car that has been sent to the kerb beside a point of the sidewalk.
fn taxi(host: &mut Host, x: f64) -> Handle {
    let car = host.place(Kind::Vehicle, Priority::Story, [85.0, cities::ROAD_M, 0.0]);
    host.give(car, Task::new(TaskKind::GoTo).at(sidewalk(x)), Urgency::Errand);
    assert_eq!(host.finish(car, TaskKind::GoTo, 30.0), TaskState::Completed);
    car
}

#[test]
fn a_follower_keeps_its_distance_and_gives_up_when_its_target_is_gone() {
    let mut host = empty_grid();
    let (leader, follower) = (host.person(40.0), host.person(15.0));
    host.give(leader, Task::new(TaskKind::GoTo).at(sidewalk(190.0)), Urgency::Errand);
    host.give(
        follower,
        Task::new(TaskKind::Follow(8)).after(Target::stub(leader)),
        Urgency::Errand,
    );
    host.run(30.0);
    host.watch(20.0, |host| {
        let apart_m = host.distance(follower, host.stub(leader).position);
        assert!((6.0..11.0).contains(&apart_m), "{apart_m}");
    });
    host.submit(Command::Despawn { stub: leader, force: true });
    assert_eq!(host.finish(follower, TaskKind::Follow(8), 3.0), TaskState::Aborted);

    let order = Order::Give {
        stub: follower,
        task: Task::new(TaskKind::Follow(8)),
        urgency: Urgency::Errand,
    };
    assert_eq!(host.world.submit(Command::Behaviour(order)).unwrap_err().field, "task.target");
}

#[test]
fn a_passenger_waits_at_the_pickup_while_the_vehicle_drives_round_the_block() {
    let mut host = empty_grid();
    let car = host.place(Kind::Vehicle, Priority::Story, [20.0, cities::ROAD_M, 0.0]);
    let person = host.person(62.0);
    host.give(car, Task::new(TaskKind::GoTo).at(sidewalk(60.0)), Urgency::Errand);
    host.give(person, Task::new(TaskKind::GetIn(car)), Urgency::Errand);
    while host.stub(person).vehicle.is_none() {
        host.step();
        assert!((host.stub(person).position[0] - 60.0).abs() < 10.0, "it follows the vehicle");
        assert!(host.world.frame().time_seconds() < 200.0);
    }
    assert!(host.world.frame().time_seconds() > 20.0, "the vehicle had no way round to go");
}

#[test]
fn a_passenger_gets_in_rides_and_gets_out() {
    let mut host = empty_grid();
    let (car, person) = (taxi(&mut host, 40.0), host.person(62.0));
    host.give(person, Task::new(TaskKind::GetIn(car)), Urgency::Errand);
    assert_eq!(count(&host, |kind| matches!(kind, EventKind::Boarded { .. })), 0);
    assert_eq!(host.finish(person, TaskKind::GetIn(car), 40.0), TaskState::Completed);
    assert_eq!(count(&host, |kind| matches!(kind, EventKind::Boarded { .. })), 1);
    assert_eq!(host.stub(person).vehicle, Some(car));
    assert!((host.stub(car).position[0] - 40.0).abs() < 2.0, "it waits where it was sent");

    host.give(car, Task::new(TaskKind::GoTo).at(sidewalk(-50.0)), Urgency::Errand);
    host.run(1.5);
    assert_eq!(host.finish(car, TaskKind::GoTo, 60.0), TaskState::Completed);
    host.submit(Command::GetOut { stub: person, count: 1 });
    host.run(10.0);
    assert!(host.stub(person).lane.is_some() && host.distance(person, sidewalk(-50.0)) < 15.0);
}

#[test]
fn the_host_can_grab_a_driver() {
    let mut host = empty_grid();
    let car = taxi(&mut host, 40.0);
    let driver = host.world.occupants(car).next().unwrap();
    host.submit(Command::SetControl { stub: driver, control: Control::Host });
    host.run(0.5);
    assert_eq!((host.stub(driver).vehicle, host.stub(driver).control), (None, Control::Host));
    assert_eq!(host.world.submit(Command::DragOut { stub: car }).unwrap_err().field, "stub");
}

#[test]
fn a_driver_cannot_be_dragged_out_at_speed() {
    let mut host = empty_grid();
    let stub = host.place(Kind::Vehicle, Priority::Story, [15.0, -cities::ROAD_M, 0.0]);
    host.run(4.0);
    assert_eq!(host.world.submit(Command::DragOut { stub }).unwrap_err().field, "stub.speed_mps");
    assert_eq!(host.stub(stub).control, Control::Throng);
}

#[test]
fn a_hurried_driver_is_faster_and_a_wrong_style_is_refused() {
    let top_mps = |style: DrivingStyle| {
        let mut host = Host::new(
            &cities::line(city::LaneKind::Road, [0.0; 2], [900.0, 0.0]),
            crate::support::config(crate::support::deserted),
        )
        .filled();
        let stub = host.place(Kind::Vehicle, Priority::Story, [10.0, 0.0, 0.0]);
        host.order(Order::SetStyle { stub, style });
        host.run(30.0);
        let mut wrong = style;
        wrong.speed = f32::NAN;
        assert_eq!(
            host.world
                .submit(Command::Behaviour(Order::SetStyle { stub, style: wrong }))
                .unwrap_err()
                .field,
            "style.speed"
        );
        host.stub(stub).speed_mps
    };
    let ratio = top_mps(DrivingStyle::HURRIED) / top_mps(DrivingStyle::LAWFUL);
    assert!((ratio - DrivingStyle::HURRIED.speed).abs() < 0.03, "{ratio}");
}

fn pursued() -> Host {
    pursued_in(empty_grid())
}

fn pursued_in(mut host: Host) -> Host {
    let mut demand = Demand::default();
    demand.archetypes = vec![Archetype::new("police", ArchetypeKind::Vehicle, 0.0)];
    demand.responders = vec![Responder::new(0, 2)];
    host.world.set_demand(demand).unwrap();
    host.move_to(40.0, -cities::ROAD_M);
    host.submit(Command::Demand(demand::Order::Pursue {
        level: 0,
        count: 2,
        target: Target::observer(0),
    }));
    host
}

fn is_caught(host: &Host) -> bool {
    host.world.responders(0).any(|unit| host.distance(unit, host.observers[0].position) < 20.0)
}

#[test]
fn units_that_lose_their_target_search_where_it_was() {
    let mut host = pursued();
    while !is_caught(&host) {
        host.step();
        assert!(host.world.frame().time_seconds() < 40.0);
    }
    host.move_to(40.0, 700.0 - cities::ROAD_M);
    host.run(40.0);
    assert_eq!(
        count(&host, |kind| matches!(kind, EventKind::Demand(demand::Notice::TargetLost { .. }))),
        1
    );
    let units: Vec<_> = host.world.responders(0).collect();
    assert!(
        units.len() == 2 && units.iter().all(|&unit| host.distance(unit, sidewalk(40.0)) < 300.0)
    );
    let [x, y, _] = host.stub(units[0]).position;
    host.move_to(x + 15.0, y);
    host.run(1.0);
    assert_eq!(
        count(&host, |kind| matches!(kind, EventKind::Demand(demand::Notice::TargetFound { .. }))),
        1
    );
}

#[test]
fn a_pursuit_outlasts_a_save() {
    let mut host = pursued();
    host.step();
    let (save, demand) = (host.world.save().unwrap(), host.world.demand().clone());
    let mut later = empty_grid();
    later.world.set_demand(demand).unwrap();
    later.world.load(&save).unwrap();
    later.move_to(240.0, -cities::ROAD_M);
    later.observers[0].cut = true;
    later.run(40.0);
    assert!(is_caught(&later));
}

#[test]
fn a_passenger_takes_the_far_door_where_a_car_is_parked() {
    let mut host = Host::on_grid(|config| {
        (config.density.per_km, config.vehicles.parked_share) = (PerKind::new(0.0, 1.0e-3), 1.0)
    });
    host.move_to(20.0, 50.0);
    let mut host = host.filled();
    let is_beside = |car: &&ParkedCar| {
        (1.0..6.0).contains(&car.position[0]) && (45.0..65.0).contains(&car.position[1])
    };
    let parked = *host.world.frame().parked_cars().iter().find(is_beside).unwrap();
    let car = host.place(Kind::Vehicle, Priority::Story, [cities::ROAD_M, 12.0, 0.0]);
    host.give(car, Task::new(TaskKind::GoTo).at(parked.position), Urgency::Errand);
    assert_eq!(host.finish(car, TaskKind::GoTo, 30.0), TaskState::Completed);
    let person =
        host.place(Kind::Person, Priority::Quest, [-cities::SIDEWALK_M, parked.position[1], 0.0]);
    host.give(person, Task::new(TaskKind::GetIn(car)), Urgency::Errand);
    assert_eq!(host.finish(person, TaskKind::GetIn(car), 120.0), TaskState::Completed);
    host.submit(Command::GetOut { stub: person, count: 1 });
    while host.stub(person).vehicle.is_some() {
        host.step();
        assert!(host.world.frame().time_seconds() < 200.0);
    }
    assert!(host.stub(person).position[0] < host.stub(car).position[0] - 1.0);
}

#[test]
fn savable_occupants_return_in_their_seats() {
    let mut host = empty_grid();
    let (car, person) = (
        host.place(Kind::Vehicle, Priority::Quest, [20.0, -cities::ROAD_M, 0.0]),
        host.person(40.0),
    );
    host.give(car, Task::new(TaskKind::PullOver), Urgency::Errand);
    host.run(10.0);
    host.give(person, Task::new(TaskKind::GetIn(car)), Urgency::Errand);
    assert_eq!(host.finish(person, TaskKind::GetIn(car), 90.0), TaskState::Completed);
    let occupants: Vec<_> = host.world.occupants(car).collect();
    assert!(occupants.len() >= 2, "a driver and the passenger");
    occupants.iter().for_each(|&stub| _ = host.submit(Command::SetSavable { stub, savable: true }));
    let seating = |host: &Host, car: StubId| {
        let car = host.world.stub_by_id(car).unwrap();
        let seat = |it| (host.stub(it).id, (10.0 * host.distance(it, car.position)).round() as u32);
        let seats: std::collections::BTreeSet<_> =
            host.world.occupants(car.handle).map(seat).collect();
        (seats, host.world.vehicle(car.handle).unwrap().occupants)
    };
    let (id, mut later) = (host.stub(car).id, empty_grid());
    later.world.load(&host.world.save().unwrap()).unwrap();
    later.observers[0].cut = true;
    later.run(3.0);
    assert_eq!(seating(&later, id), seating(&host, id));
}

#[test]
fn units_lose_a_target_that_a_wall_hides() {
    for buildings in [false, true] {
        let mut plan = cities::grid_plan(3, [0.0; 2]);
        let footprint =
            [[30.0, 15.0], [50.0, 15.0], [50.0, 45.0], [30.0, 45.0]].map(|[x, y]| [x, y, 0.0]);
        plan.buildings.push(city::Building::new(1, footprint.into(), 9.0));
        let config = support::config(|config| {
            deserted(config);
            config.buildings = buildings;
        });
        let mut host = pursued_in(Host::new(&cities::bake(&plan), config).filled());
        while !is_caught(&host) {
            host.step();
            assert!(host.world.frame().time_seconds() < 40.0);
        }
        host.move_to(40.0, 30.0);
        host.run(12.0);
        let lost = count(&host, |kind| {
            matches!(kind, EventKind::Demand(demand::Notice::TargetLost { .. }))
        });
        assert_eq!(lost, usize::from(buildings));
    }
}

#[test]
fn an_abandoned_car_returns_where_it_was_left() {
    let mut host = empty_grid();
    let car = host.place(Kind::Vehicle, Priority::Story, [20.0, -cities::ROAD_M, 0.0]);
    host.give(car, Task::new(TaskKind::PullOver), Urgency::Errand);
    host.run(10.0);
    host.submit(Command::GetOut { stub: car, count: 9 });
    host.run(10.0);
    let body = Body::new([40.0, 14.0, 0.0], 1.0, 4.0, 1.8);
    host.submit(Command::Report { stub: car, body });
    host.step();
    host.submit(Command::SetControl { stub: car, control: Control::Throng });
    host.run(2.0);
    let (left, mut later) = (host.stub(car), empty_grid());
    later.world.load(&host.world.save().unwrap()).unwrap();
    later.observers[0].cut = true;
    later.run(3.0);
    let found = later.world.stub_by_id(left.id).unwrap();
    assert_eq!((found.control, found.lane), (Control::Throng, None));
    assert!(
        later.distance(found.handle, body.position) < 0.01 && (found.heading - 1.0).abs() < 0.01,
        "{found:?}"
    );
}
