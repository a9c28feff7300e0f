use std::collections::HashMap;

use throng::city::LaneId;

use super::*;

/// Adds a street along the x axis at `y`, whose lanes end at `ends_m`. Those that start at
/// `signals_m` are signalled junctions.
fn add_street(plan: &mut CityPlan, y: f64, ends_m: &[f64], signals_m: &[f64], kmh: f32) {
    for ends in ends_m.windows(2) {
        let is_junction = signals_m.contains(&ends[0]);
        let kind = if is_junction { LaneKind::Connector } else { LaneKind::Road };
        let lane = add(plan, kind, &[[ends[0], y], [ends[1], y]]);
        lane.speed_limit_mps = kmh / 3.6;
        if is_junction {
            (lane.junction, lane.signal_group) = (lane.id, 1);
        }
    }
}

fn signalled_lanes(host: &Host) -> Vec<(LaneId, [f64; 3])> {
    let lanes = host.world.city().lanes().filter(|lane| lane.signal_group() != 0);
    lanes.map(|lane| (lane.id(), lane.points().next().unwrap())).collect()
}

#[derive(Debug, Default)]
struct Conduct {
    entries: u32,
    entries_on_red: u32,
    hardest_braking_mps2: f64,
}

/// Watches eight streets with a signal at x = 0, and maybe a crossing some way before it.
fn conduct(kmh: f32, step_seconds: f64, observer_y: f64, crossing_m: Option<f64>) -> Conduct {
    let mut plan = CityPlan::default();
    for y in (0..8).map(|street| f64::from(street) * 12.0) {
        add_street(&mut plan, y, &[-500.0, 0.0, 15.0, 200.0], &[0.0], kmh);
        for x in crossing_m.into_iter().flat_map(|x| (0..x as u32).step_by(5)) {
            let x = -f64::from(x) - 2.0;
            add(&mut plan, LaneKind::Crossing, &[[x, y - 3.0], [x, y + 3.0]]);
        }
    }
    let mut host = watched(&plan, |config| {
        (config.density.per_km.vehicles, config.driving.bus_share) = (600.0 / kmh, 0.1);
        (config.ranges.stubs_m.vehicles, config.ranges.dots_m.vehicles) = (600.0, 700.0);
        (config.signals.green_seconds, config.signals.walk_seconds) = (7.0, 1.0);
        config.limits.max_step_seconds = 0.5;
    });
    host.observers[0] = Observer::new([0.0, observer_y, 20.0], [0.0, 1.0, 0.0]);
    host.observers[0].fov_deg = 360.0;
    host.dt = step_seconds;
    host.run(20.0);
    let (lanes, mut last) = (signalled_lanes(&host), HashMap::new());
    let mut conduct = Conduct::default();
    host.watch(300.0, |host| {
        let mut stubs: Vec<Stub> = host.world.stubs().filter(|it| it.lane.is_some()).collect();
        stubs.sort_by(|a, b| b.position[0].total_cmp(&a.position[0]));
        for (lane, [_, y, _]) in &lanes {
            let is_red = host.world.frame().signal(*lane) == Some(Light::Red);
            let mut ahead_m = f64::MAX;
            for stub in stubs.iter().filter(|stub| (stub.position[1] - y).abs() < 1.0) {
                let nose_m = stub.position[0] + f64::from(shape(host, stub).2[0]) / 2.0;
                let is_first = std::mem::replace(&mut ahead_m, nose_m) > nose_m + 150.0;
                let Some((was_m, was_mps)) = last.insert(stub.id, (nose_m, stub.speed_mps)) else {
                    continue;
                };
                if was_m <= 0.0 && nose_m > 0.0 {
                    conduct.entries += 1;
                    conduct.entries_on_red += u32::from(is_red);
                }
                if is_first && (-150.0..0.0).contains(&nose_m) {
                    let braking_mps2 = f64::from(was_mps - stub.speed_mps) / host.dt;
                    conduct.hardest_braking_mps2 = conduct.hardest_braking_mps2.max(braking_mps2);
                }
            }
        }
    });
    conduct
}

#[test]
fn nobody_enters_on_red_or_brakes_hard_for_a_light_at_any_limit_or_step() {
    let mut all = Vec::new();
    for kmh in [30.0, 50.0, 100.0, 140.0] {
        for (step_seconds, observer_y) in [(1.0 / 30.0, -20.0), (0.1, -250.0), (0.5, -20.0)] {
            all.push((kmh, step_seconds, conduct(kmh, step_seconds, observer_y, None)));
        }
    }
    all.retain(|(.., it)| {
        it.entries < 50 || it.entries_on_red > 0 || it.hardest_braking_mps2 > 4.5
    });
    assert!(all.is_empty(), "{all:#?}");
}

#[test]
fn a_driver_whose_stop_line_is_far_from_its_signal_sets_out_only_if_it_will_be_in_time() {
    let conduct = conduct(50.0, 0.1, -20.0, Some(20.0));
    assert!(conduct.entries > 100 && conduct.entries_on_red == 0, "{conduct:?}");
}

/// How long the last amber of each signalled lane lasts, and when its last green began.
fn ambers(plan: &CityPlan, least_seconds: f32) -> Vec<[f64; 2]> {
    let mut host = watched(plan, |config| config.signals.amber_seconds = least_seconds);
    let lanes = signalled_lanes(&host);
    let (mut seconds, mut found) = (0.0, vec![[0.0_f64; 2]; lanes.len()]);
    let mut shown = vec![(Light::Red, 0.0); lanes.len()];
    host.watch(200.0, |host| {
        seconds += host.dt;
        for ((&(lane, _), shown), found) in lanes.iter().zip(&mut shown).zip(&mut found) {
            let light = host.world.frame().signal(lane).unwrap();
            match (shown.0, light) {
                (was, is) if was == is => continue,
                (Light::Amber, _) => found[0] = seconds - shown.1,
                (_, Light::Green) => found[1] = seconds,
                _ => {}
            }
            *shown = (light, seconds);
        }
    });
    found
}

#[test]
fn amber_lasts_as_long_as_the_limit_needs_and_no_less_than_the_config_says() {
    for (kmh, least_seconds, expected_seconds) in
        [(50.0, 3.0, 3.0), (100.0, 3.0, 5.3), (100.0, 8.0, 8.0)]
    {
        let mut plan = CityPlan::default();
        add_street(&mut plan, 0.0, &[-300.0, 0.0, 15.0, 200.0], &[0.0], kmh);
        assert_near(ambers(&plan, least_seconds)[0][0], expected_seconds, 0.02);
    }
}

#[test]
fn junctions_that_are_close_keep_in_step_where_their_limits_differ() {
    let mut plan = CityPlan::default();
    add_street(&mut plan, 0.0, &[-300.0, 0.0, 15.0], &[0.0], 70.0);
    add_street(&mut plan, 0.0, &[15.0, 48.0, 60.0, 200.0], &[48.0], 20.0);
    let found = ambers(&plan, 3.0);
    assert!(found[0][0] > 3.5 && found[0] == found[1], "{found:?}");
}

#[test]
fn a_driver_who_is_between_its_stop_line_and_its_signal_stops_for_red() {
    let mut plan = CityPlan::default();
    add_street(&mut plan, 0.0, &[-100.0, 0.0, 15.0, 200.0], &[0.0], 30.0);
    for x in (1..6).map(|crossing| -5.0 * f64::from(crossing)) {
        add(&mut plan, LaneKind::Crossing, &[[x, -3.0], [x, 3.0]]);
    }
    let mut host = watched(&plan, |_| {});
    let set = |light| Command::SetSignal { junction: 2, group: 1, light };
    host.submit(set(Light::Green));
    let car = put(&mut host, [-60.0, 0.0], 0);
    while host.stub(car).position[0] < -22.0 {
        host.step();
    }
    host.submit(set(Light::Red));
    host.run(15.0);
    assert!((-4.0..-2.25).contains(&host.stub(car).position[0]), "{:?}", host.stub(car));
    host.submit(set(Light::Green));
    host.run(10.0);
    assert!(host.stub(car).position[0] > 15.0);
}
