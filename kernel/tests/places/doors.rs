//! Going in and coming out.

use std::collections::{HashMap, HashSet};
use std::f32::consts::{FRAC_PI_2, PI};

use throng::behaviour::{Notice, Task, TaskKind, TaskState};
use throng::city::{Building, CityPlan, Door, DoorKind, LaneKind};
use throng::*;

use crate::support::cities::add;
use crate::support::{Host, assert_near, deserted, level_distance};
use crate::{Rectangle, corners, floor, give, holds, house, put, watched};

const SHOPS: Rectangle = [-60.0, 3.0, 60.0, 15.0];

/// A footway, with a row of shops on its north side.
fn shopping_street() -> CityPlan {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Footway, &[[-400.0, 0.0], [400.0, 0.0]]);
    plan.buildings.push(house(1, SHOPS));
    plan.doors.extend(
        (0..6).map(|it| {
            Door::new(it, DoorKind::Shop, [it as f64 * 20.0 - 50.0, 3.0, 0.0], -FRAC_PI_2)
        }),
    );
    plan
}

fn count(host: &Host, is_wanted: fn(&EventKind) -> bool) -> usize {
    host.log.iter().filter(|event| is_wanted(&event.kind)).count()
}

#[test]
fn people_walk_through_doors_and_appear_and_vanish_only_behind_them() {
    let plan = shopping_street();
    let mut host = watched(&plan, [0.0, -12.0], |config| {
        (config.buildings, config.density.per_km.people) = (true, 150.0);
    });
    let (mut last, mut opened) = (HashMap::new(), HashSet::new());
    host.watch(300.0, |host| {
        for stub in host.world.stubs().filter(|it| holds(SHOPS, it.position)) {
            assert!(
                plan.doors.iter().any(|door| (door.position[0] - stub.position[0]).abs() < 0.7),
                "{stub:?}"
            );
        }
        for event in host.world.frame().events() {
            let depth_m = |position: [f64; 3]| position[1] - SHOPS[1];
            match event.kind {
                EventKind::AtDoor { .. } => _ = opened.insert(event.stub),
                EventKind::WentIn { .. } => {
                    assert!(opened.remove(&event.stub) && depth_m(last[&event.stub]) > 1.3)
                }
                EventKind::CameOut { door, .. } => {
                    let (position, door) =
                        (host.stub(event.stub).position, host.world.city().door(door).unwrap());
                    assert!(
                        depth_m(position) > 1.3 && level_distance(position, door.position) < 2.0
                    );
                }
                _ => {}
            }
        }
        last = host.world.stubs().map(|it| (it.handle, it.position)).collect();
    });
    let went_in = count(&host, |it| matches!(it, EventKind::WentIn { .. }));
    let came_out = count(&host, |it| matches!(it, EventKind::CameOut { .. }));
    assert!(went_in > 20 && came_out > 20, "{went_in} {came_out}");
    assert_near(host.fullness(120, 0.0, 150.0).people, 1.0, 0.1);
    host.world.validate().unwrap();
}

#[test]
fn nobody_appears_or_vanishes_in_a_building_that_an_observer_is_in() {
    for (eye, is_indoors) in [([0.0, 9.0, 1.7], true), ([0.0, 9.0, 60.0], false)] {
        let mut host = watched(&shopping_street(), [0.0, -12.0], |config| {
            (config.buildings, config.density.per_km.people) = (true, 150.0);
        });
        host.run(30.0);
        (host.observers[0].eye, host.observers[0].cut) = (eye, true);
        host.run(1.0);
        host.log.clear();
        host.run(90.0);
        let passed =
            count(&host, |it| matches!(it, EventKind::WentIn { .. } | EventKind::CameOut { .. }));
        assert_eq!(passed == 0, is_indoors, "{passed} from {eye:?}");
    }
}

#[test]
fn without_the_setting_a_world_is_the_same_as_one_with_no_buildings() {
    let (plan, mut bare) = (shopping_street(), shopping_street());
    (bare.buildings, bare.doors) = Default::default();
    let hash = |plan: &CityPlan, buildings: bool| {
        let mut host = watched(plan, [0.0, -12.0], |config| config.buildings = buildings);
        host.run(60.0);
        Vec::from_iter(host.world.stubs().map(|it| (it.id, it.position)))
    };
    assert_eq!(hash(&plan, false), hash(&bare, false));
    assert_ne!(hash(&plan, true), hash(&bare, false));
}

#[test]
fn the_host_sends_somebody_in_and_hears_that_the_task_is_done() {
    for (buildings, outcome) in [(true, TaskState::Completed), (false, TaskState::Aborted)] {
        let mut host = watched(&shopping_street(), [0.0, -12.0], |config| {
            deserted(config);
            config.buildings = buildings;
        });
        let (stub, door) = (
            put(&mut host, [-90.0, 0.0, 0.0], 30_000),
            host.world.city().doors().next().unwrap().0,
        );
        give(&mut host, stub, Task::new(TaskKind::GoIn(door)));
        host.run(120.0);
        let state = host.log.iter().rev().find_map(|event| match event.kind {
            EventKind::Behaviour(Notice::Task { state, .. }) => Some(state),
            _ => None,
        });
        assert_eq!(
            (state, host.retirement(stub)),
            (Some(outcome), buildings.then_some(Reason::Arrived))
        );
    }
}

#[test]
fn doors_alone_fill_and_empty_a_hall_that_is_seen_whole() {
    const HALL: Rectangle = [-70.0, -15.0, 70.0, 15.0];
    let mut plan = floor(&[HALL]);
    let mut station = Building::new(1, corners([-80.0, -25.0, 80.0, 25.0]), 15.0);
    station.courtyards.push(corners(HALL));
    plan.buildings.push(station);
    let doors = [
        ([-70.0, 4.0], 0.0),
        ([70.0, -4.0], PI),
        ([20.0, 15.0], -FRAC_PI_2),
        ([-20.0, -15.0], FRAC_PI_2),
    ];
    plan.doors.extend(
        doors.map(|([x, y], heading)| Door::new(0, DoorKind::Station, [x, y, 0.0], heading)),
    );
    let mut host =
        watched(&plan, [-60.0, 0.0], |config| (config.buildings, config.hour) = (true, 4.0));
    for hour in [12.0, 21.0, 17.0, 2.0] {
        host.submit(Command::SetHour { hour });
        let (mut counts, mut known) =
            (Vec::new(), HashSet::from_iter(host.world.stubs().map(|it| it.handle)));
        host.watch(480.0, |host| {
            let stubs: HashSet<Handle> = host.world.stubs().map(|it| it.handle).collect();
            for stub in host.world.stubs().filter(|it| holds(HALL, it.position)) {
                assert!(stub.alpha == 1.0 && known.contains(&stub.handle), "{stub:?}");
            }
            known = stubs;
            counts.push(f64::from(host.stats().stubs.people + host.stats().dots.people));
        });
        let target =
            f64::from(host.world.config().density.per_km_at(Kind::Person, hour)) * 140.0 * 30.0
                / 3000.0;
        let settled = &counts[counts.len() / 2..];
        let mean = settled.iter().sum::<f64>() / settled.len() as f64;
        assert!((mean - target).abs() < (0.1 * target).max(1.0), "{mean} of {target} at {hour}");
    }
    let is_other = |it: &&Event| matches!(it.kind, EventKind::StubRetired { reason, .. } if reason != Reason::Arrived);
    assert_eq!(host.log.iter().find(is_other), None);
}

#[test]
fn a_person_who_is_far_from_its_lane_on_the_way_to_a_door_does_not_become_a_dot() {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Footway, &[[-400.0, 0.0], [400.0, 0.0]]);
    plan.buildings.push(house(1, [-300.0, 12.0, 300.0, 24.0]));
    let door =
        |it| Door::new(it, DoorKind::Shop, [it as f64 * 10.0 - 295.0, 12.0, 0.0], -FRAC_PI_2);
    plan.doors.extend((0..60).map(door));
    let mut host = watched(&plan, [-200.0, -12.0], |config| {
        (config.buildings, config.dot_output) = (true, DotOutput::All);
        (config.density.per_km.people, config.ranges.stubs_m.people) = (300.0, 50.0);
    });
    host.observers[0].velocity = [4.0, 0.0, 0.0];
    let mut demoted = 0;
    host.watch(100.0, |host| {
        for dot in host.world.frame().dots(Kind::Person).iter() {
            assert!(dot.position[1].abs() < 3.0, "{dot:?}");
        }
        demoted += host.world.frame().stats().demoted;
    });
    assert!(demoted > 50, "{demoted}");
}
