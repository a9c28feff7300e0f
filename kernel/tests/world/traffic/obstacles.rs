use super::*;

/// Runs among bodies, which nobody may touch.
fn run_among(host: &mut Host, bodies: &[Body], seconds: f64) {
    for _ in 0..(seconds / host.dt) as u32 {
        let mut input = Input::new(0.0, &[]);
        input.bodies = bodies;
        host.step_with(input);
        assert_apart(host);
        for (stub, body) in
            host.world.stubs().flat_map(|stub| bodies.iter().map(move |body| (stub, body)))
        {
            let solid = (body.position, body.heading, [body.length_m, body.width_m]);
            assert!(!overlap(shape(host, &stub), solid), "{stub:?} touches {body:?}");
        }
    }
}

#[test]
fn traffic_gets_round_the_players_parked_car_once_the_other_lane_is_clear() {
    for look in [0, BUS] {
        let mut host = watched(&roads(&[-1.6, 1.6]), |_| {});
        let cars = [-60.0, -160.0, -200.0].map(|x| put(&mut host, [x, -1.6], look));
        let oncoming = [90.0, 160.0, 330.0].map(|x| put(&mut host, [x, 1.6], 0));
        run_among(&mut host, &[Body::new([20.0, -1.8, 0.0], 0.0, 4.5, 1.9)], 75.0);
        for car in cars.map(|car| host.stub(car)) {
            assert!(car.position[0] > 60.0 && (car.position[1] + 1.6).abs() < 0.06, "{car:?}");
        }
        assert!(oncoming.iter().all(|&car| host.stub(car).position[0] < -20.0));
    }
}

#[test]
fn a_car_with_no_way_round_waits_for_the_player_but_not_for_a_camera() {
    let mut host = watched(&roads(&[-1.6]), |_| {});
    host.move_to(20.0, -1.6);
    let car = put(&mut host, [-80.0, -1.6], 0);
    host.run(20.0);
    assert_eq!(host.world.wait(car).unwrap().cause, WaitCause::Body);
    assert!(host.stub(car).position[0] < 17.0);
    host.observers[0].body_m = [0.0; 2];
    host.run(8.0);
    assert!(host.stub(car).position[0] > 25.0);
}

#[test]
fn a_body_that_is_not_a_number_is_refused_by_name() {
    let (bodies, mut input) = ([Body::new([0.0; 3], f32::NAN, 1.0, 1.0)], Input::new(DT, &[]));
    input.bodies = &bodies;
    assert_eq!(
        watched(&roads(&[1.0]), |_| {}).world.step(&input).unwrap_err().field,
        "bodies.heading"
    );
}

#[test]
fn cars_yield_at_a_crossing_of_no_junction_and_brake_for_a_footway_over_the_road() {
    for kind in [LaneKind::Crossing, LaneKind::Footway] {
        let mut plan = roads(&[-1.6, 1.6]);
        add(&mut plan, LaneKind::Footway, &[[0.0, -60.0], [0.0, -4.5]]);
        add(&mut plan, kind, &[[0.0, -4.5], [0.0, 4.5]]);
        add(&mut plan, LaneKind::Footway, &[[0.0, 4.5], [0.0, 60.0]]);
        let mut host = watched(&plan, |config| config.density.per_km = PerKind::new(60.0, 15.0));
        let (mut yields, mut passes) = (0, 0);
        host.watch(150.0, |host| {
            assert_apart(host);
            for stub in host.world.stubs().filter(|stub| stub.kind == Kind::Vehicle) {
                yields += u32::from(
                    host.world
                        .wait(stub.handle)
                        .is_some_and(|wait| wait.cause == WaitCause::Person),
                );
                passes += u32::from(stub.position[0].abs() < 1.0);
            }
        });
        assert!(yields > 0 && passes > 30, "{kind:?}: {yields} {passes}");
    }
}

#[test]
fn a_standing_crowd_makes_way_for_a_car_that_returns_to_the_road() {
    use throng::behaviour::{Order, Task, TaskKind, Urgency};

    let mut plan = roads(&[-1.6]);
    add(&mut plan, LaneKind::Footway, &[[-60.0, -9.0], [60.0, -9.0]]).width_m = 4.0;
    let mut host = watched(&plan, |_| {});
    let car = put(&mut host, [-100.0, -1.6], 0);
    for x in -4..=6 {
        let stub = host.place(Kind::Person, Priority::Story, [f64::from(x), -9.0, 0.0]);
        let task = Task::new(TaskKind::Watch).at([0.0; 3]);
        host.submit(Command::Behaviour(Order::Give { stub, task, urgency: Urgency::Errand }));
    }
    host.submit(Command::SetControl { stub: car, control: Control::Host });
    host.submit(Command::Report { stub: car, body: Body::new([0.0, -16.0, 0.0], 1.57, 4.0, 1.8) });
    host.run(3.0);
    host.submit(Command::SetControl { stub: car, control: Control::Throng });
    host.run(30.0);
    assert!(host.stub(car).lane.is_some(), "{:?}", host.stub(car));
}
