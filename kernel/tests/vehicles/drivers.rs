use throng::behaviour::{Order, Task, TaskKind, Urgency};
use throng::*;

use crate::support::pops::PopWatch;
use crate::support::{Host, level_distance};
use crate::{street, town, watched};

/// How many vehicles are within 40 m, whichever way the camera looks. Each must have a driver.
fn count_driven(host: &Host) -> usize {
    let eye = host.observers[0].eye;
    let is_close = |it: &Stub| it.kind == Kind::Vehicle && level_distance(it.position, eye) < 40.0;
    let close: Vec<Stub> = host.world.stubs().filter(is_close).collect();
    for vehicle in close.iter().filter(|it| it.retired.is_none()) {
        assert!(driver_of(host, vehicle.handle).is_some(), "{vehicle:?}");
    }
    close.len()
}

/// Whoever sits at the front, on the left.
fn driver_of(host: &Host, vehicle: Handle) -> Option<Handle> {
    let Stub { position, heading, .. } = host.stub(vehicle);
    let (sine, cosine) = f64::from(heading).sin_cos();
    host.world.occupants(vehicle).find(|&stub| {
        let [x, y] = [0, 1].map(|axis| host.stub(stub).position[axis] - position[axis]);
        x * cosine + y * sine > 0.0 && y * cosine - x * sine > 0.0
    })
}

/// A background car that has just driven past the observer, and its driver.
fn passing_car(host: &mut Host) -> (Handle, Handle) {
    let car = host.put([-200.0, 0.0], 0);
    while host.stub(car).position[0] < -20.0 {
        host.step();
    }
    host.submit(Command::SetPriority { stub: car, priority: Priority::Background });
    (car, driver_of(host, car).unwrap())
}

#[test]
fn every_vehicle_within_40_m_has_a_driver_who_came_without_a_pop() {
    for (per_km, speed_mps) in [(18.0, 0.0), (18.0, 14.0), (72.0, 1.4)] {
        let mut host = town(|config| config.density.per_km.vehicles = per_km);
        host.move_to(-200.0, 7.0);
        host = host.filled();
        host.observers[0].velocity = [speed_mps, 0.0, 0.0];
        let (mut watch, mut judged) = (PopWatch::default(), 0);
        for step in 0..750 {
            if step % 100 == 99 {
                host.observers[0].facing[0] *= -1.0;
            }
            watch.step(&mut host, 0..);
            judged += count_driven(&host);
        }
        assert!(judged > 750, "{judged}");
    }
}

#[test]
fn the_default_budget_has_drivers_for_dense_traffic_round_a_fast_observer() {
    let mut host = Host::on_grid(|config| config.density.per_km = PerKind::new(0.0, 36.0));
    host.move_to(-700.0, 7.0);
    (host.observers[0].velocity, host.dt) = ([50.0, 0.0, 0.0], 1.0 / 30.0);
    host = host.filled();
    let mut judged = 0;
    host.watch(20.0, |host| judged += count_driven(host));
    assert!(judged > 600, "{judged}");
}

#[test]
fn a_vehicle_that_is_forced_into_view_comes_with_its_driver() {
    let mut host = watched(&street(), |_| {});
    host.put([-10.0, 0.0], 0);
    assert_eq!(count_driven(&host), 1);
}

#[test]
fn too_small_a_budget_for_the_drivers_is_named() {
    let mut host = town(|config| config.budgets.occupants = 8).filled();
    host.held_back = HeldBack::empty();
    host.watch(1.0, |host| assert!(host.stats().occupants <= 8));
    assert!(host.held_back.contains(HeldBack::VEHICLES));
}

#[test]
fn a_killed_driver_stays_in_the_seat_and_the_vehicle_stops_whatever_it_is_told() {
    let mut host = watched(&street(), |_| {});
    let (car, driver) = passing_car(&mut host);
    let aboard = host.vehicle(car).occupants;
    host.submit(Command::Kill { stub: driver });
    assert_eq!(host.refusal(Command::Kill { stub: driver }), "stub");
    PopWatch::default().run(&mut host, 12.0);
    let Stub { position, speed_mps, .. } = host.stub(car);
    assert!(speed_mps == 0.0 && position[0] < 40.0, "{:?}", host.stub(car));

    let task = Task::new(TaskKind::GoTo).at([500.0, 0.0, 0.0]);
    host.submit(Command::Behaviour(Order::Give { stub: car, task, urgency: Urgency::Script }));
    host.submit(Command::GetOut { stub: car, count: u8::MAX });
    host.run(90.0);
    assert!(level_distance(host.stub(car).position, position) < 0.1);
    assert_eq!((driver_of(&host, car), host.stub(driver).activity), (Some(driver), Activity::Dead));
    let got_out = host.log.iter().filter(|it| matches!(it.kind, EventKind::GotOut { .. }));
    assert_eq!((got_out.count(), host.vehicle(car).occupants), (usize::from(aboard) - 1, 0));
}

#[test]
fn a_vehicle_whose_driver_is_removed_stops_and_leaves_only_unseen() {
    let mut host = watched(&street(), |_| {});
    let (car, driver) = passing_car(&mut host);
    host.submit(Command::Despawn { stub: driver, force: true });
    host.run(12.0);
    let position = host.stub(car).position;
    assert!(position[0] < 40.0 && driver_of(&host, car).is_none());

    // It is in view from beyond the range of stubs, where any other would become a dot or fade.
    (host.observers[0].velocity, host.observers[0].view_m) = ([0.0, -10.0, 0.0], 2000.0);
    host.run(70.0);
    assert_eq!((host.retirement(car), host.stub(car).position), (None, position));
    host.observers[0].velocity = [0.0, 10.0, 0.0];
    host.run(55.0);
    assert!(driver_of(&host, car).is_none());
    (host.observers[0].fov_deg, host.observers[0].facing) = (90.0, [0.0, -1.0, 0.0]);
    host.observers[0].velocity = [0.0; 3];
    host.run(1.0);
    assert_eq!(host.retirement(car), Some(Reason::Stuck));
}

#[test]
fn a_vehicle_that_is_given_back_after_its_driver_got_out_stays_where_it_is() {
    let mut host = watched(&street(), |_| {});
    let (car, _) = passing_car(&mut host);
    host.submit(Command::SetControl { stub: car, control: Control::Host });
    host.submit(Command::GetOut { stub: car, count: u8::MAX });
    host.run(8.0);
    let position = host.stub(car).position;
    host.submit(Command::SetControl { stub: car, control: Control::Throng });
    host.run(8.0);
    assert_eq!((host.stub(car).position, host.vehicle(car).occupants), (position, 0));
}

#[test]
fn a_vehicle_that_rolls_on_without_a_driver_stops_at_the_car_in_its_way() {
    for dt in [1.0 / 60.0, 0.1] {
        let mut host = watched(&street(), |_| {});
        let (car, _) = passing_car(&mut host);
        host.submit(Command::SetControl { stub: car, control: Control::Host });
        host.submit(Command::GetOut { stub: car, count: u8::MAX });
        host.run(8.0);
        let ahead = host.put([60.0, 0.0], 0);
        host.submit(Command::Kill { stub: driver_of(&host, ahead).unwrap() });
        host.run(12.0);
        // It needs 19 m to stop from this speed.
        let [x, y, _] = host.stub(ahead).position;
        let mut body = Body::new([x - 12.0, y, 0.0], 0.0, 4.5, 1.8);
        (body.velocity[0], host.dt) = (15.0, dt);
        host.submit(Command::Report { stub: car, body });
        host.submit(Command::SetControl { stub: car, control: Control::Throng });
        host.watch(4.0, Host::assert_solid);
        let Stub { position, speed_mps, .. } = host.stub(car);
        assert!(speed_mps == 0.0 && (x - 7.0..x).contains(&position[0]), "{position:?} and {x}");
    }
}
