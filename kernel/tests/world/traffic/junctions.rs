use throng::city::LaneFlags;

use super::*;

fn busy(config: &mut Config) {
    config.density.per_km = PerKind::new(60.0, 25.0);
    config.driving.bus_share = 0.1;
}

#[test]
fn at_a_busy_crossroads_nobody_touches_and_both_cars_and_people_get_across() {
    let mut host = watched(&crossroads(false), busy);
    let mut crossed = PerKind::from_fn(|_| std::collections::HashSet::new());
    host.watch(120.0, |host| {
        assert_apart(host);
        for stub in host.world.stubs().filter(|stub| level_distance(stub.position, [0.0; 3]) < 8.0)
        {
            crossed[stub.kind].insert(stub.id);
        }
    });
    assert!(crossed.people.len() > 10 && crossed.vehicles.len() > 10, "{crossed:?}");
}

#[test]
fn signals_take_turns_and_nobody_enters_on_red() {
    let mut host = watched(&crossroads(true), busy);
    let city = host.world.city().clone();
    let lanes = [1, 2].map(|group| {
        city.lanes()
            .find(|lane| (lane.kind(), lane.signal_group()) == (LaneKind::Connector, group))
            .unwrap()
            .id()
    });
    let (mut inside, mut entries, mut red_for) =
        (std::collections::HashSet::new(), [0; 2], [0.0; 2]);
    inside.extend(
        host.world
            .stubs()
            .filter(|stub| level_distance(stub.position, [0.0; 3]) < 15.0)
            .map(|stub| stub.id),
    );
    host.watch(150.0, |host| {
        assert_apart(host);
        let lights = lanes.map(|lane| host.world.frame().signal(lane).unwrap());
        assert!(lights.contains(&Light::Red));
        red_for = [0, 1]
            .map(|group| if lights[group] == Light::Red { red_for[group] + host.dt } else { 0.0 });
        for stub in host.world.stubs() {
            if let Some((_, group @ 1..)) =
                lane_of(&city, &stub).filter(|_| !inside.contains(&stub.id))
            {
                // A vehicle's middle follows its nose over the line.
                assert!(red_for[usize::from(group) - 1] < 3.0, "{stub:?}");
                inside.insert(stub.id);
                entries[stub.kind as usize] += 1;
            }
        }
    });
    assert!(entries.iter().all(|&count| count > 8), "{entries:?}");
}

#[test]
fn the_host_sets_signals_and_waiting_at_red_is_not_being_stuck() {
    let mut host = watched(&crossroads(true), |config| config.concealment.stuck_seconds = 5.0);
    let refused = |host: &mut Host, junction, group| {
        host.world
            .submit(Command::SetSignal { junction, group, light: Light::Red })
            .unwrap_err()
            .field
    };
    assert_eq!([refused(&mut host, 7, 1), refused(&mut host, 1002, 3)], ["junction", "group"]);
    host.submit(Command::SetSignal { junction: 1002, group: 1, light: Light::Red });
    host.observers[0] = Observer::new([160.0, 0.0, 20.0], [1.0, 0.0, 0.0]);
    let cars = [-40.0, -80.0].map(|x| put(&mut host, [x, -1.75], 0));
    for stub in cars {
        host.submit(Command::SetPriority { stub, priority: Priority::Background });
    }
    // Wanted, so that they are no surplus, and alone.
    host.gates = Gates::DISABLED;
    host.configure(|config| config.density.per_km.vehicles = 30.0);
    host.run(40.0);
    assert!(cars.iter().all(|&car| host.retirement(car) != Some(Reason::Stuck)));
    assert_eq!(host.world.wait(cars[0]).unwrap().cause, WaitCause::Signal);
    host.submit(Command::ResumeSignals { junction: 1002 });
    let mut moved = false;
    host.watch(35.0, |host| {
        moved |= host.world.stub(cars[0]).is_some_and(|car| car.speed_mps > 1.0)
    });
    assert!(moved);
}

#[test]
fn the_lesser_road_gives_way() {
    let mut plan = CityPlan::default();
    for (busyness, [x, y]) in [(2.0, [1.0, 0.0]), (1.0, [0.0, 1.0])] {
        for (kind, from, to) in [
            (LaneKind::Road, -120.0, -8.0),
            (LaneKind::Connector, -8.0, 8.0),
            (LaneKind::Road, 8.0, 400.0),
        ] {
            add(&mut plan, kind, &[[x * from, y * from], [x * to, y * to]]).busyness = busyness;
        }
    }
    let mut host = watched(&plan, |_| {});
    let [minor, major] = [[0.0, -95.0], [-110.0, 0.0]].map(|place| put(&mut host, place, 0));
    host.watch(20.0, |host| {
        assert_apart(host);
        assert_eq!(host.stub(major).activity, Activity::Driving);
    });
    assert!(host.stub(minor).position[1] > 10.0);
}

#[test]
fn nobody_enters_a_junction_that_they_cannot_leave() {
    let mut plan = CityPlan::default();
    for [x, y] in [[1.0, 0.0], [0.0, 1.0]] {
        let ends = [-400.0, -8.0, 8.0, 30.0, 400.0].map(|along| [x * along, y * along]);
        for (ends, kind) in ends.windows(2).zip([
            LaneKind::Road,
            LaneKind::Connector,
            LaneKind::Road,
            LaneKind::Road,
        ]) {
            add(&mut plan, kind, ends);
        }
    }
    let mut host = watched(&plan, |_| {});
    let lane = host.world.city().nearest_lane([40.0, 0.0, 0.0], Kind::Vehicle, 1.0).unwrap().lane;
    host.submit(Command::SetLane { lane, state: LaneState::Held });
    let queue: Vec<_> =
        (1..=6).map(|car| put(&mut host, [-45.0 * f64::from(car), 0.0], 0)).collect();
    host.run(50.0);
    assert!(queue.iter().all(|&car| host.stub(car).position[0].abs() > 10.0));
    assert_eq!(host.world.wait(queue[3]).unwrap().cause, WaitCause::NoRoom);
    let crossing = put(&mut host, [0.0, -60.0], 0);
    host.watch(12.0, assert_apart);
    assert!(host.stub(crossing).position[1] > 20.0);
}

#[test]
fn a_saturated_roundabout_under_watch_keeps_flowing() {
    let mut plan = CityPlan::default();
    let at = |radius: f64, degrees: i32| {
        let (sine, cosine) = f64::from(degrees.rem_euclid(360)).to_radians().sin_cos();
        [radius * cosine, radius * sine]
    };
    for arm in [0, 90, 180, 270] {
        for (kind, from, to) in [(LaneKind::Connector, -15, 15), (LaneKind::Road, 15, 75)] {
            let arc: Vec<_> =
                (from..=to).step_by(15).map(|degrees| at(22.0, arm + degrees)).collect();
            add(&mut plan, kind, &arc).flags = LaneFlags::ROUNDABOUT;
        }
        // Each arm is a loop, so whoever leaves comes back.
        let loop_points = [(32.0, -6), (90.0, -8), (100.0, 0), (90.0, 8), (32.0, 6)];
        add(
            &mut plan,
            LaneKind::Road,
            &loop_points.map(|(radius, degrees)| at(radius, arm + degrees)),
        );
        add(&mut plan, LaneKind::Connector, &[at(22.0, arm - 15), at(32.0, arm - 6)]);
        add(&mut plan, LaneKind::Connector, &[at(32.0, arm + 6), at(22.0, arm + 15)]);
    }
    let mut host = watched(&plan, |_| {});
    let places = (0..56).map(|car| {
        at(40.0 + f64::from(car / 8) * 7.5, 90 * (car % 4) + if car % 8 < 4 { 7 } else { -7 })
    });
    let cars: Vec<_> = places.map(|place| put(&mut host, place, 0)).collect();
    let longest = longest_stand(&mut host, &cars, 300.0);
    assert!(longest < 60.0, "{longest}");
}

#[test]
fn a_divided_road_with_a_six_metre_median_and_buses_does_not_lock() {
    let mut plan = CityPlan::default();
    let mut line = |kind, points: &[[f64; 2]]| {
        for side in [1.0, -1.0] {
            let points: Vec<_> = points.iter().map(|&[x, y]| [side * x, side * y]).collect();
            add(&mut plan, kind, &points);
        }
    };
    // A street crosses both halves, with 6 m of lane between them, and loops round to feed them.
    line(LaneKind::Connector, &[[-10.0, -5.0], [10.0, -5.0]]);
    line(LaneKind::Connector, &[[-10.0, -5.0], [-1.0, -5.0], [2.0, -3.0]]);
    line(LaneKind::Connector, &[[2.0, -12.0], [2.0, -3.0]]);
    line(LaneKind::Road, &[[2.0, -3.0], [2.0, 3.0]]);
    line(LaneKind::Connector, &[[2.0, 3.0], [2.0, 12.0]]);
    line(LaneKind::Connector, &[[2.0, 3.0], [-1.0, 5.0], [-10.0, 5.0]]);
    line(LaneKind::Road, &[[10.0, -5.0], [80.0, -5.0], [80.0, -80.0], [2.0, -80.0], [2.0, -12.0]]);
    line(LaneKind::Road, &[[2.0, 12.0], [2.0, 80.0], [80.0, 80.0], [80.0, 5.0], [10.0, 5.0]]);
    let mut host = watched(&plan, |_| {});
    let places =
        [[40.0, 80.0], [80.0, 40.0], [50.0, 5.0], [50.0, -5.0], [80.0, -40.0], [40.0, -80.0]];
    let places = places.into_iter().flat_map(|[x, y]| [[x, y], [-x, -y]]);
    let vehicles: Vec<_> = places
        .enumerate()
        .map(|(n, place)| put(&mut host, place, if n % 3 == 0 { 0 } else { BUS }))
        .collect();
    let longest = longest_stand(&mut host, &vehicles, 300.0);
    assert!(longest > 1.0 && longest < 60.0, "{longest}");
}

#[test]
fn whoever_waits_at_red_crosses_on_the_next_green_before_turning_traffic() {
    let mut host = watched(&crossroads(true), |config| {
        config.density.per_km = PerKind::new(40.0, 40.0);
        config.signals.green_seconds = 40.0;
    });
    let (mut waited, mut crossed) = (std::collections::HashMap::new(), 0);
    host.dt = 0.1;
    host.watch(400.0, |host| {
        for stub in host.world.stubs().filter(|stub| stub.kind == Kind::Person) {
            let cause = host.world.wait(stub.handle).map(|wait| wait.cause);
            if level_distance(stub.position, [0.0; 3]) > 20.0 {
                crossed += usize::from(waited.remove(&stub.id).is_some());
            } else if cause == Some(WaitCause::RightOfWay) {
                let seconds = waited.entry(stub.id).or_insert(0.0);
                *seconds += host.dt;
                assert!(*seconds < 4.0, "{stub:?} gave way for most of its green");
            } else if cause == Some(WaitCause::Signal) {
                waited.entry(stub.id).or_insert(0.0);
            }
        }
    });
    assert!(crossed > 20, "{crossed}");
}

#[test]
fn a_car_that_waits_to_turn_across_traffic_goes_before_the_green_ends() {
    let mut plan = CityPlan::default();
    let arms = [
        ([-300.0, -1.6], [-10.0, -1.6], [1.6, 10.0], [1.6, 300.0], 1),
        ([300.0, 1.6], [10.0, 1.6], [-10.0, 1.6], [-900.0, 1.6], 1),
        ([-1.6, 300.0], [-1.6, 10.0], [-1.6, -10.0], [-1.6, -300.0], 2),
    ];
    for (start, line, exit, end, group) in arms {
        add(&mut plan, LaneKind::Road, &[start, line]);
        let connector = add(&mut plan, LaneKind::Connector, &[line, exit]);
        (connector.junction, connector.signal_group) = (1, group);
        add(&mut plan, LaneKind::Road, &[exit, end]);
    }
    let mut host = watched(&plan, |config| config.signals.green_seconds = 60.0);
    let lane = host.world.city().lanes().find(|lane| lane.signal_group() == 1).unwrap().id();
    let is_green = |host: &Host| host.world.frame().signal(lane) == Some(Light::Green);
    for wanted in [false, true] {
        while is_green(&host) != wanted {
            host.step();
        }
    }
    let (start, mut turner) = (host.world.frame().time_seconds(), None);
    while is_green(&host) {
        put(&mut host, [200.0, 1.6], 0);
        host.run(2.2);
        if turner.is_none() && host.world.frame().time_seconds() > start + 43.0 {
            turner = Some(put(&mut host, [-45.0, -1.6], 0));
        }
    }
    host.run(8.0);
    let turner = host.stub(turner.unwrap());
    assert!(turner.position[0] > -5.0, "{turner:?}");
}
