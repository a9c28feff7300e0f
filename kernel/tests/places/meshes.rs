//! Walking over navigation meshes.

use std::collections::{HashMap, HashSet};

use glam::{DVec2, DVec3};
use throng::city::{CellId, CityPlan, LaneKind, WalkArea};
use throng::*;

use crate::support::cities::{add, bake};
use crate::support::{Host, assert_near, config, level_distance};
use crate::{Rectangle, corners, empty, floor, give, holds, put, send, watched};

const UPSTAIRS_M: f64 = 4.0;
const SIDE_M: f64 = 114.0;
/// It rises to the east, through a hole in each floor.
const RAMP: Rectangle = [50.0, 54.0, 66.0, 58.0];

/// Pillars of several sizes, the same on both floors, and the ramp's hole.
fn holes() -> Vec<Rectangle> {
    let pillar = |number: u32| {
        let [x, y] =
            [number % 7, number / 7].map(|it| f64::from(6 + 15 * it + number * (it + 3) % 4));
        [x, y, x + f64::from(2 + number % 5), y + f64::from(2 + number * 3 % 7)]
    };
    let is_clear = |it: &Rectangle| it[2] < 46.0 || it[0] > 70.0 || it[3] < 50.0 || it[1] > 62.0;
    (0..49).map(pillar).filter(is_clear).chain([RAMP]).collect()
}

/// Two storeys of a hall, in squares of this side that are two triangles each.
fn hall(square_m: f64) -> WalkArea {
    let (holes, mut triangles) = (holes(), Vec::new());
    let count = (SIDE_M / square_m) as u32;
    for [x, y] in
        (0..count * count).map(|it| [it % count, it / count].map(|it| f64::from(it) * square_m))
    {
        let middle = [x + square_m / 2.0, y + square_m / 2.0, 0.0];
        let mut add = |z: &dyn Fn(f64) -> f64| {
            let square = corners([x, y, x + square_m, y + square_m]);
            let [a, b, c, d] =
                [0, 1, 2, 3].map(|it| [square[it][0], square[it][1], z(square[it][0])]);
            triangles.extend([vec![a, b, c], vec![a, c, d]]);
        };
        if holds(RAMP, middle) {
            add(&|x| UPSTAIRS_M * (x - RAMP[0]) / (RAMP[2] - RAMP[0]));
        } else if !holes.iter().any(|&hole| holds(hole, middle)) {
            add(&|_| 0.0);
            add(&|_| UPSTAIRS_M);
        }
    }
    WalkArea::new(1, triangles, Vec::new())
}

fn is_on_hall(point @ [x, y, z]: [f64; 3], holes: &[Rectangle]) -> bool {
    let on_ramp =
        holds(RAMP, point) && (z - UPSTAIRS_M * (x - RAMP[0]) / (RAMP[2] - RAMP[0])).abs() < 0.45;
    let on_floor =
        z.abs().min((z - UPSTAIRS_M).abs()) < 0.45 && !holes.iter().any(|&it| holds(it, point));
    holds([0.0, 0.0, SIDE_M, SIDE_M], [x, y, 0.0]) && (on_ramp || on_floor)
}

/// The shortest way on one floor for a point with no size, by the corners of the holes.
fn shortest_m(from: DVec2, to: DVec2, holes: &[Rectangle]) -> f64 {
    let is_blocked = |a: DVec2, b: DVec2| {
        holes.iter().any(|hole| {
            let [low, high] =
                [DVec2::new(hole[0], hole[1]) + 1.0e-6, DVec2::new(hole[2], hole[3]) - 1.0e-6];
            let [first, second] = [(low - a) / (b - a), (high - a) / (b - a)];
            first.min(second).max_element().max(0.0) < first.max(second).min_element().min(1.0)
        })
    };
    let hole_corners = holes.iter().flat_map(|&it| corners(it)).map(|[x, y, _]| DVec2::new(x, y));
    let nodes: Vec<DVec2> = [from, to].into_iter().chain(hole_corners).collect();
    let next = |&node: &usize| {
        let seen = (0..nodes.len()).filter(|&it| it != node && !is_blocked(nodes[node], nodes[it]));
        Vec::from_iter(seen.map(|it| (it, (nodes[node].distance(nodes[it]) * 1000.0) as u64)))
    };
    pathfinding::prelude::dijkstra(&0, next, |&node| node == 1).unwrap().1 as f64 / 1000.0
}

#[test]
fn trips_over_a_large_mesh_of_two_storeys_are_near_the_shortest_and_never_leave_it() {
    let (area, holes, mut plan) = (hall(0.5), holes(), CityPlan::default());
    assert!(area.polygons.len() > 100_000);
    plan.add_walk_area(&area).unwrap();
    let mut host = empty(&plan, [57.0, 40.0]);
    let places = (0..).map(|it| [it * 37 % 110, it * 53 % 107].map(|it| f64::from(it) + 2.3));
    let has_room = |&[x, y]: &[f64; 2]| {
        holes
            .iter()
            .all(|it| !holds([it[0] - 1.0, it[1] - 1.0, it[2] + 1.0, it[3] + 1.0], [x, y, 0.0]))
    };
    let places: Vec<[f64; 2]> = places.filter(has_room).take(60).collect();
    let mut trips = HashMap::new();
    for (number, pair) in places.chunks(2).enumerate() {
        let heights = [[0.0, 0.0], [UPSTAIRS_M, UPSTAIRS_M], [0.0, UPSTAIRS_M]][number % 3];
        let [from, to] = [0, 1].map(|end| DVec2::from(pair[end]).extend(heights[end]));
        let by_ramp = |[foot_y, top_y]: [f64; 2]| {
            let (foot, top) =
                (DVec3::new(RAMP[0], foot_y, 0.0), DVec3::new(RAMP[2], top_y, UPSTAIRS_M));
            shortest_m(from.truncate(), foot.truncate(), &holes)
                + foot.distance(top)
                + shortest_m(top.truncate(), to.truncate(), &holes)
        };
        let sides = [RAMP[1], RAMP[3]];
        let best_m = match from.z == to.z {
            true => shortest_m(from.truncate(), to.truncate(), &holes),
            false => sides
                .into_iter()
                .flat_map(|a| sides.map(|b| by_ramp([a, b])))
                .fold(f64::MAX, f64::min),
        };
        let stub = put(&mut host, from.into(), number as u16 * 2000);
        send(&mut host, stub, to.into());
        trips.insert(stub, (from, to, 0.0, best_m));
    }
    let mut ratios = Vec::new();
    host.watch(260.0, |host| {
        trips.retain(|&stub, (last, to, walked_m, best_m)| {
            let position = DVec3::from(host.stub(stub).position);
            assert!(is_on_hall(position.into(), &holes), "{position}");
            *walked_m += std::mem::replace(last, position).distance(position);
            let has_arrived = position.distance(*to) < 0.6;
            ratios.extend(has_arrived.then(|| (*walked_m + position.distance(*to)) / *best_m));

            !has_arrived
        });
    });
    assert!(trips.is_empty(), "{trips:?}");
    assert!(ratios.iter().all(|&ratio| ratio < 1.05), "{ratios:.3?}");
    host.world.validate().unwrap();
}

#[test]
fn a_crowd_spreads_over_both_storeys_and_keeps_off_the_walls_at_any_step() {
    let (holes, mut plan) = (holes(), CityPlan::default());
    plan.add_walk_area(&hall(1.0)).unwrap();
    for (dt, eye) in [(1.0 / 30.0, [57.0, 40.0]), (0.1, [57.0, -60.0])] {
        let mut host = watched(&plan, eye, |config| config.density.per_km.people = 100.0);
        let (mut trodden, mut storeys) = (HashSet::new(), HashMap::new());
        host.dt = dt;
        host.watch(200.0, |host| {
            for stub in host.world.stubs() {
                assert!(is_on_hall(stub.position, &holes), "{stub:?}");
                let [x, y, z] = stub.position;
                trodden.insert([x / 2.0, y / 2.0, (z / UPSTAIRS_M).round()].map(|it| it as i32));
                *storeys.entry(stub.handle).or_insert(0) |= if z < 0.5 {
                    1
                } else if z > 3.5 {
                    2
                } else {
                    0
                };
            }
        });
        let surface_m2 = 2.0
            * (SIDE_M * SIDE_M
                - holes.iter().map(|it| (it[2] - it[0]) * (it[3] - it[1])).sum::<f64>());
        assert_near(host.stats().stubs.people.into(), surface_m2 * 100.0 / 3000.0, 0.1);
        assert!(
            4.0 * trodden.len() as f64 > 0.95 * surface_m2,
            "{} of {surface_m2}",
            trodden.len()
        );
        assert!(storeys.values().filter(|&&it| it == 3).count() > 50);
        host.world.validate().unwrap();
    }
}

/// A plaza of 80 by 60 m. A footway runs along its south side, and one ends at each of two others.
fn plaza() -> CityPlan {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Footway, &[[-150.0, -1.6], [230.0, -1.6]]);
    add(&mut plan, LaneKind::Footway, &[[-150.0, 45.0], [0.0, 45.0]]);
    add(&mut plan, LaneKind::Footway, &[[55.0, 60.5], [55.0, 200.0]]);
    plan.add_walk_area(&WalkArea::new(9, vec![corners([0.0, 0.0, 80.0, 60.0])], Vec::new()))
        .unwrap();
    plan
}

#[test]
fn portals_are_found_and_those_who_cross_a_plaza_go_straight_at_every_angle() {
    let mut host = watched(&plaza(), [40.0, 30.0], |_| {}).with_loners();
    let (mut legs, mut ratios, mut angles, mut counts) =
        (HashMap::new(), Vec::new(), HashSet::new(), Vec::new());
    let mut sides = HashMap::new();
    host.watch(400.0, |host| {
        let mut count = 0.0;
        for stub in host.world.stubs() {
            let (position @ [x, y, _], is_on) =
                (stub.position, holds([2.5, 2.5, 77.5, 57.5], stub.position));
            count += f64::from(holds([0.0, 0.0, 80.0, 60.0], position));
            *sides.entry(stub.handle).or_insert(0) |=
                u8::from(y < -0.5) | u8::from(x < -2.0 && y > 9.0) << 1 | u8::from(y > 62.0) << 2;
            if is_on && stub.activity == Activity::Walking {
                let (_, last, walked_m) =
                    legs.entry(stub.handle).or_insert((position, position, 0.0));
                *walked_m += level_distance(std::mem::replace(last, position), position);
            } else if let Some((start, last, walked_m)) =
                legs.remove(&stub.handle).filter(|it| it.2 > 20.0)
            {
                ratios.push(walked_m / level_distance(start, last));
                angles.insert(
                    ((last[1] - start[1]).atan2(last[0] - start[0]).to_degrees() / 10.0).floor()
                        as i32,
                );
            }
        }
        counts.push(count);
    });
    ratios.sort_by(f64::total_cmp);
    assert!(ratios.len() > 300 && ratios[ratios.len() * 95 / 100] < 1.05, "{ratios:.2?}");
    assert_eq!(angles.len(), 36);
    assert!([3, 5].iter().all(|pair| sides.values().any(|it| it & pair == *pair)));
    assert_near(counts.iter().sum::<f64>() / counts.len() as f64, 4800.0 * 60.0 / 3000.0, 0.1);
}

#[test]
fn a_route_leads_straight_over_a_plaza_and_a_party_crosses_it_together() {
    let mut host = empty(&plaza(), [40.0, 30.0]);
    let (from, to) = ([-20.0, 45.0, 0.0], [55.0, 80.0, 0.0]);
    let [leader, friend] = [from, [-21.0, 45.0, 0.0]].map(|it| put(&mut host, it, 30_000));
    send(&mut host, leader, to);
    give(&mut host, friend, behaviour::Task::new(behaviour::TaskKind::Accompany(leader)));
    let (mut last, mut walked_m, mut apart_m) = (from, 0.0, 0.0_f64);
    while level_distance(last, to) > 0.6 {
        host.step();
        let position = host.stub(leader).position;
        walked_m += level_distance(std::mem::replace(&mut last, position), position);
        apart_m = apart_m.max(
            level_distance(position, host.stub(friend).position) * f64::from(position[0] > 0.0),
        );
        assert!(host.world.frame().time_seconds() < 150.0, "{position:?}");
    }
    assert!(
        walked_m < 1.05 * (20.0 + 55.0_f64.hypot(15.0) + 20.0) && apart_m < 3.0,
        "{walked_m} {apart_m}"
    );
}

/// Sends people from each start to a goal, and gives when each got there. Nobody may leave the rooms.
fn evacuate(
    rooms: &[Rectangle],
    starts: &[[f64; 2]],
    goal: [f64; 3],
    mut watch: impl FnMut(&Host),
) -> Vec<f64> {
    let mut host = empty(&floor(rooms), [goal[0], goal[1] + 15.0]);
    let mut people = Vec::new();
    for (&[x, y], number) in starts.iter().zip(0_u16..) {
        people.push(put(&mut host, [x, y, 0.0], number.wrapping_mul(40_503)));
        give(
            &mut host,
            people[people.len() - 1],
            behaviour::Task::new(behaviour::TaskKind::Watch).at(goal),
        );
    }
    for &stub in &people {
        let (tree, urgency) = (behaviour::Tree::Primary, behaviour::Urgency::Errand);
        host.submit(Command::Behaviour(behaviour::Order::Cancel { stub, tree, urgency }));
        send(&mut host, stub, goal);
    }
    let (start, mut times) = (host.world.frame().time_seconds(), Vec::new());
    while !people.is_empty() {
        host.step();
        watch(&host);
        let seconds = host.world.frame().time_seconds() - start;
        assert!(
            seconds < 400.0,
            "{} are left, one at {:?}",
            people.len(),
            host.stub(people[0]).position
        );
        for stub in std::mem::take(&mut people) {
            let position = host.stub(stub).position;
            let grown =
                |it: &Rectangle| [it[0] - 1.0e-3, it[1] - 1.0e-3, it[2] + 1.0e-3, it[3] + 1.0e-3];
            assert!(rooms.iter().any(|room| holds(grown(room), position)), "{position:?}");
            if level_distance(position, goal) < 2.0 {
                times.push(seconds);
                host.submit(Command::Despawn { stub, force: true });
            } else {
                people.push(stub);
            }
        }
    }
    times
}

#[test]
fn rimea_1_one_person_keeps_its_speed_along_a_corridor() {
    let mut host = empty(&floor(&[[-5.0, 0.0, 50.0, 2.0]]), [20.0, 10.0]);
    // Its free speed is 1.33 m/s.
    let look = (0..=u16::MAX).step_by(97).find(|&look| {
        let stub = put(&mut host, [-3.0, 1.0, 0.0], look);
        send(&mut host, stub, [48.0, 1.0, 0.0]);
        host.run(2.0);
        let speed_mps = host.stub(stub).speed_mps;
        host.submit(Command::Despawn { stub, force: true });
        (speed_mps - 1.33).abs() < 0.02
    });
    let stub = put(&mut host, [-3.0, 1.0, 0.0], look.unwrap());
    send(&mut host, stub, [48.0, 1.0, 0.0]);
    let mut seconds = 0.0;
    host.watch(38.0, |host| {
        seconds += host.dt * f64::from((0.0..40.0).contains(&host.stub(stub).position[0]))
    });
    assert!((26.0..34.0).contains(&seconds), "{seconds}");
}

#[test]
fn rimea_6_twenty_people_round_a_corner_inside_its_walls() {
    let starts = Vec::from_iter(
        (0..20).map(|it| [0.5 + f64::from(it / 3) * 0.85, 0.4 + f64::from(it % 3) * 0.6]),
    );
    let times = evacuate(
        &[[0.0, 0.0, 12.0, 2.0], [10.0, 2.0, 12.0, 14.0]],
        &starts,
        [11.0, 13.5, 0.0],
        |_| {},
    );
    assert!(times[19] < 45.0, "{times:?}");
}

#[test]
fn rimea_12_of_two_bottlenecks_only_the_first_jams() {
    let rooms = [
        [0.0, 0.0, 10.0, 10.0],
        [10.0, 4.5, 15.0, 5.5],
        [15.0, 0.0, 25.0, 10.0],
        [25.0, 4.5, 25.3, 5.5],
        [25.3, 0.0, 32.0, 10.0],
    ];
    let starts = Vec::from_iter(
        (0..150).map(|it| [0.4 + f64::from(it / 17) * 0.55, 0.5 + f64::from(it % 17) * 0.55]),
    );
    let mut mean_waits = [0.0; 2];
    let times = evacuate(&rooms, &starts, [30.5, 5.0, 0.0], |host| {
        for (seconds, x) in mean_waits.iter_mut().zip([10.0, 25.0]) {
            let waits =
                |it: &Stub| holds([x - 4.0, 1.0, x, 9.0], it.position) && it.speed_mps < 0.4;
            *seconds += host.world.stubs().filter(waits).count() as f64 * host.dt / 150.0;
        }
    });
    let flow = 100.0 / (times[120] - times[20]);
    assert!(mean_waits[0] > 20.0 && mean_waits[1] < 0.1 * mean_waits[0], "{mean_waits:?}");
    assert!((1.0..2.2).contains(&flow), "{flow} a second");
}

#[test]
fn a_plaza_that_is_streamed_in_by_parts_is_crossed_as_one_and_a_snapshot_of_it_steps_on_alike() {
    let plan = plaza();
    let city = std::sync::Arc::new(City::streamed(&plan, 16).unwrap());
    let mut host = Host::new(&city, config(|_| {}));
    for id in bake(&plan).cells() {
        let part = City::bake(&plan.part(id, id)).unwrap();
        host.world.add_cell(part.copy_cell(id).unwrap()).unwrap();
    }
    host = host.filled();
    host.run(20.0);
    let mut other = World::new(host.world.city().clone(), *host.world.config()).unwrap();
    let mut bytes = Vec::new();
    host.world.snapshot(&mut bytes).unwrap();
    other.restore(&bytes).unwrap();
    let mut trodden = HashSet::new();
    for _ in 0..900 {
        let input = Input::new(0.1, &host.observers);
        host.world.step(&input).unwrap();
        other.step(&input).unwrap();
        let on_plaza = other.stubs().filter(|it| holds([0.0, 0.0, 80.0, 60.0], it.position));
        trodden.extend(on_plaza.map(|it| [it.position[0] as i32 / 2, it.position[1] as i32 / 2]));
    }
    assert_eq!(host.world.state_hash(), other.state_hash());
    assert!(trodden.len() > 1000, "{}", trodden.len());
    let home = CellId::at(40.0, 30.0);
    let observers = [Observer::new([-140.0, 45.0, 1.7], [-1.0, 0.0, 0.0])];
    while !other.remove_cell(home).unwrap() {
        other.step(&Input::new(0.1, &observers)).unwrap();
        other.validate().unwrap();
        assert!(other.frame().time_seconds() < 300.0);
    }
}
