//! How people walk. The figures for dense crowds are the validation crate's.

use std::collections::HashMap;
use std::f32::consts::{PI, TAU};

use throng::city::{CityPlan, LaneId, LaneKind};
use throng::*;

use crate::support::*;

/// A deserted world of footways that are so wide, with an observer who is no obstacle.
fn paths(lines: &[&[[f64; 2]]], width_m: f32, is_two_way: bool) -> Host {
    let mut plan = CityPlan::default();
    for points in lines {
        let lane = cities::add(&mut plan, LaneKind::Footway, points);
        (lane.width_m, lane.two_way) = (width_m, is_two_way);
    }
    let mut host = Host::new(&cities::bake(&plan), config(deserted));
    host.observers[0].body_m = [0.0; 2];
    host.filled()
}

fn walker(host: &mut Host, look: u16, [x, y]: [f64; 2]) -> Handle {
    let mut spawn = Spawn::new(Kind::Person, Priority::Quest, [x, y, 0.0]);
    (spawn.force, spawn.look) = (true, look);
    let stub = host.submit(Command::Spawn(spawn)).stub;
    while host.stub(stub).lane.is_none() {
        host.step();
    }
    stub
}

fn least_distance(host: &Host, stubs: &[Handle]) -> f64 {
    let places: Vec<_> = stubs.iter().map(|&stub| host.stub(stub).position).collect();
    let to_earlier = |count: usize| {
        places[..count]
            .iter()
            .map(|&other| level_distance(places[count], other))
            .fold(f64::MAX, f64::min)
    };
    (0..places.len()).map(to_earlier).fold(f64::MAX, f64::min)
}

fn lane_at(host: &Host, start: [f64; 2]) -> LaneId {
    let starts_there = |lane: &city::Lane| {
        level_distance(lane.points().next().unwrap(), [start[0], start[1], 0.0]) < 0.1
    };
    host.world.city().lanes().find(starts_there).unwrap().id()
}

#[test]
fn the_brisk_pass_the_slow_without_touching_or_leaving_the_path() {
    let mut host = paths(&[&[[0.0, 0.0], [120.0, 0.0]]], 1.6, false);
    let mut people: Vec<_> = (0..8)
        .map(|look| walker(&mut host, look * 977, [2.0 + 2.0 * f64::from(look), 0.0]))
        .collect();
    let speeds: HashMap<_, _> =
        people.iter().map(|&stub| (stub, host.stub(stub).speed_mps)).collect();
    let order = people.clone();
    host.watch(50.0, |host| {
        assert!(least_distance(host, &people) > 0.33);
        assert!(people.iter().all(|&stub| host.stub(stub).position[1].abs() < 0.7));
    });
    people.sort_by(|&a, &b| host.stub(a).position[0].total_cmp(&host.stub(b).position[0]));
    assert_ne!(people, order);
    assert!(people.windows(2).all(|pair| speeds[&pair[0]] < speeds[&pair[1]] + 0.2), "{speeds:?}");
}

#[test]
fn people_who_meet_on_a_narrow_path_get_past_each_other() {
    let mut host = paths(&[&[[0.0, 0.0], [60.0, 0.0]], &[[60.0, 0.0], [0.0, 0.0]]], 1.2, false);
    let people: Vec<_> = (0..10)
        .map(|look| walker(&mut host, look * 3001, [5.0 + 5.0 * f64::from(look), 0.0]))
        .collect();
    let mut walked = vec![0.0; people.len()];
    host.watch(120.0, |host| {
        assert!(least_distance(host, &people) > 0.3);
        people
            .iter()
            .zip(&mut walked)
            .for_each(|(&stub, metres)| *metres += host.stub(stub).speed_mps * DT as f32);
    });
    assert!(walked.iter().all(|&metres| metres > 70.0), "{walked:?}");
}

#[test]
fn corners_are_rounded_inside_the_walls_and_headings_turn_smoothly_near_and_far() {
    for observer_y in [7.0, 250.0] {
        let mut host = paths(
            &[&[[-30.0, 0.0], [0.0, 0.0]], &[[0.0, 0.0], [0.0, 20.0], [40.0, 20.0], [40.0, 120.0]]],
            2.0,
            false,
        );
        host.move_to(0.0, -observer_y);
        let people: Vec<_> = (0..20)
            .map(|look| walker(&mut host, look * 769, [-28.0 + f64::from(look), 0.0]))
            .collect();
        let mut on_the_bend = 0;
        host.watch(90.0, |host| {
            for person in host.world.frame().stubs(Kind::Person).iter() {
                let turn = (person.heading - person.previous_heading + PI).rem_euclid(TAU) - PI;
                assert!(turn.abs() < 6.0_f32.to_radians(), "{turn}");
                assert!(
                    level_distance(wide(person.position), wide(person.previous_position))
                        < 2.4 * DT
                );
                let [x, y, _] = person.position;
                assert!(
                    y > 15.0 || (y.abs() < 1.0 && x < 1.0) || (x.abs() < 1.0 && y > -1.0),
                    "{x} {y}"
                );
                on_the_bend += usize::from(y < 2.0 && (0.5..1.1).contains(&person.heading));
            }
        });
        assert!(on_the_bend > 20 * 10, "{on_the_bend}");
        assert!(people.iter().all(|&stub| host.stub(stub).position[1] > 18.0));
    }
}

#[test]
fn people_gather_at_a_held_lane_wait_without_being_stuck_and_go_on_together() {
    let mut host = paths(&[&[[0.0, 0.0], [40.0, 0.0]], &[[40.0, 0.0], [140.0, 0.0]]], 3.0, false);
    let lane = lane_at(&host, [40.0, 0.0]);
    host.submit(Command::SetLane { lane, state: LaneState::Held });
    let people: Vec<_> = (0..15)
        .map(|look| walker(&mut host, look * 389, [5.0 + 2.0 * f64::from(look), 0.0]))
        .collect();
    host.run(70.0);
    let before: Vec<_> = people.iter().map(|&stub| host.stub(stub)).collect();
    assert!(
        before
            .iter()
            .all(|stub| (35.0..40.0).contains(&stub.position[0])
                && stub.activity == Activity::Waiting),
        "{before:?}"
    );
    assert!(least_distance(&host, &people) > 0.35);
    host.run(10.0);
    assert!(
        before
            .iter()
            .all(|stub| level_distance(stub.position, host.stub(stub.handle).position) < 0.15)
    );
    host.submit(Command::SetLane { lane, state: LaneState::Open });
    host.run(8.0);
    assert!(people.iter().all(|&stub| host.stub(stub).lane == Some(lane)));
}

#[test]
fn a_standing_crowd_parts_for_one_who_comes_through_and_closes_again() {
    // The second path crosses the end of the first, where a crowd waits.
    let mut host = paths(
        &[&[[0.0, 0.0], [40.0, 0.0]], &[[40.0, 0.0], [140.0, 0.0]], &[[38.5, -30.0], [38.5, 60.0]]],
        3.0,
        false,
    );
    host.submit(Command::SetLane { lane: lane_at(&host, [40.0, 0.0]), state: LaneState::Held });
    let mut people: Vec<_> =
        (0..30).map(|look| walker(&mut host, look * 389, [5.0 + f64::from(look), 0.0])).collect();
    host.run(50.0);
    let depth = |host: &Host, people: &[Handle]| {
        people[..30].iter().map(|&stub| 40.0 - host.stub(stub).position[0]).sum::<f64>() / 30.0
    };
    let before = depth(&host, &people);
    people.push(walker(&mut host, 1, [38.5, -6.0]));
    let mut seconds_within = 0.0;
    host.watch(40.0, |host| {
        assert!(least_distance(host, &people) > 0.3);
        seconds_within += if host.stub(people[30]).position[1].abs() < 1.5 { DT } else { 0.0 };
    });
    assert!(host.stub(people[30]).position[1] > 5.0 && seconds_within < 15.0, "{seconds_within}");
    assert_near(depth(&host, &people), before, 0.15);
}

#[test]
fn people_walk_round_the_player_and_a_parked_car_and_turn_back_from_a_barricade() {
    let mut host = paths(&[&[[0.0, 0.0], [120.0, 0.0]]], 4.0, true);
    host.move_to(30.0, -0.9);
    host.observers[0].body_m = [0.6; 2];
    let bodies =
        [Body::new([45.0, -1.0, 0.0], 0.0, 4.5, 1.8), Body::new([70.0, 0.0, 0.0], 0.0, 0.5, 6.0)];
    let people: Vec<_> = (0..12)
        .map(|look| walker(&mut host, look * 769, [2.0 + 2.0 * f64::from(look), 0.0]))
        .collect();
    let mut furthest = vec![0.0_f64; people.len()];
    for _ in 0..(130.0 / DT) as u32 {
        let mut input = Input::new(0.0, &[]);
        input.bodies = &bodies;
        host.step_with(input);
        for (&stub, furthest) in people.iter().zip(&mut furthest) {
            let position @ [x, y, _] = host.stub(stub).position;
            assert!(level_distance(position, [30.0, -0.9, 0.0]) > 0.4, "{x} {y}");
            assert!(x < 69.7 && ((x - 45.0).abs() > 2.3 || (y + 1.0).abs() > 0.95), "{x} {y}");
            *furthest = furthest.max(x);
        }
    }
    assert!(furthest.iter().all(|&x| x > 65.0), "{furthest:?}");
    assert!(people.iter().filter(|&&stub| host.stub(stub).position[0] > 68.0).count() <= 1);
}

#[test]
fn nobody_is_flung_aside_or_overlaps_when_an_observer_comes_near_a_far_crowd() {
    let mut host = Host::on_grid(|config| {
        config.density.per_km = PerKind::new(400.0, 0.0);
        config.budgets = Budgets::totals(40_000, 8000, 0);
    });
    host.observers[0].body_m = [0.0; 2];
    host = host.filled();
    host.run(5.0);
    host.observers[0].velocity = [25.0, 0.0, 0.0];
    let (mut last, mut checked) = (HashMap::new(), 0);
    host.watch(5.0, |host| {
        let near = host.world.stubs_within(host.observers[0].position, 130.0);
        for stub in near.map(|stub| host.stub(stub)) {
            let before = last.insert(stub.handle, stub.position).unwrap_or(stub.position);
            assert!(level_distance(before, stub.position) < 2.6 * DT);
            assert!(host.world.stubs_within(stub.position, 0.25).eq([stub.handle]));
            checked += 1;
        }
    });
    assert!(checked > 100_000);
}

#[test]
fn a_walker_keeps_its_speed_and_the_ground_on_a_slope() {
    let mut plan = CityPlan::default();
    cities::add(&mut plan, LaneKind::Steps, &[[0.0, 0.0], [10.0, 0.0], [30.0, 0.0], [90.0, 0.0]])
        .points[2..]
        .iter_mut()
        .for_each(|point| point[2] = 10.0);
    let mut host = Host::new(&cities::bake(&plan), config(deserted)).filled();
    let stub = walker(&mut host, 5, [2.0, 0.0]);
    let speed_mps = host.stub(stub).speed_mps;
    host.watch(40.0, |host| {
        let Stub { position: [x, _, z], speed_mps: now, .. } = host.stub(stub);
        assert!((z - (x - 10.0).clamp(0.0, 20.0) / 2.0).abs() < 0.3, "{x} {z}");
        assert!(!(13.0..28.0).contains(&x) || (now / speed_mps - 1.0).abs() < 0.05);
    });
    assert!(host.stub(stub).position[0] > 31.0);
}
