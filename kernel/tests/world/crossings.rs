//! People among vehicles: on crossings, at kerbs, and where a footway lies over a road.

use std::collections::HashMap;
use std::f32::consts::{PI, TAU};

use throng::city::{CityPlan, LaneKind};
use throng::*;

use crate::support::cities::{ROAD_M, add, bake};
use crate::support::*;

/// A street along the x axis, and a path 3 m wide along the y axis with a zebra between these ends.
fn zebra(ends_m: [f64; 2]) -> CityPlan {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Road, &[[-400.0, -ROAD_M], [400.0, -ROAD_M]]);
    add(&mut plan, LaneKind::Road, &[[400.0, ROAD_M], [-400.0, ROAD_M]]);
    for (kind, from_m, to_m) in [
        (LaneKind::Footway, -90.0, ends_m[0]),
        (LaneKind::Crossing, ends_m[0], ends_m[1]),
        (LaneKind::Footway, ends_m[1], 90.0),
    ] {
        let lane = add(&mut plan, kind, &[[0.0, from_m], [0.0, to_m]]);
        (lane.width_m, lane.two_way) = (3.0, true);
    }
    plan
}

/// Seen from above the middle, with so many people and vehicles to a kilometre.
fn watched(plan: &CityPlan, [people, vehicles]: [f32; 2], dt: f64) -> Host {
    let config = config(|config| {
        (config.density.per_km, config.density.hourly) =
            (PerKind::new(people, vehicles), PerKind::both([1.0; 24]));
        (config.budgets.actors, config.limits.max_step_seconds) = (PerKind::both(0), 0.5);
    });
    let mut host = Host::new(&bake(plan), config);
    host.observers[0] = Observer::new([0.0, 0.0, 20.0], [1.0, 0.0, 0.0]);
    (host.observers[0].fov_deg, host.observers[0].view_m, host.dt) = (360.0, 25.0, dt);
    host.filled()
}

/// Who has got over the middle, and the longest that anybody stood within a car's reach.
#[derive(Default)]
struct Tally {
    passed: PerKind<u32>,
    longest_stand_seconds: f64,
    anchors: HashMap<Handle, ([f64; 3], f64)>,
}

impl Tally {
    fn note(&mut self, host: &Host) {
        let seconds = host.world.frame().time_seconds();
        for stub in host.world.stubs().filter(|stub| stub.vehicle.is_none()) {
            let (axis, here) = (usize::from(stub.kind == Kind::Person), stub.position);
            let anchor = self.anchors.entry(stub.handle).or_insert((here, seconds));
            if level_distance(anchor.0, here) > 0.5 {
                self.passed[stub.kind] += u32::from((anchor.0[axis] > 0.0) != (here[axis] > 0.0));
                *anchor = (here, seconds);
            } else if stub.kind == Kind::Person && here[1].abs() < ROAD_M + 1.0 {
                self.longest_stand_seconds = self.longest_stand_seconds.max(seconds - anchor.1);
            }
        }
    }

    fn of(host: &mut Host, seconds: f64) -> Self {
        let mut tally = Self::default();
        host.watch(seconds, |host| {
            host.assert_solid();
            tally.note(host);
        });
        tally
    }
}

#[test]
fn at_a_busy_zebra_nobody_stands_on_the_roadway_and_both_people_and_cars_get_through() {
    for (people, dt) in [(2250.0, 1.0 / 30.0), (2250.0, 0.5), (2500.0, 0.1)] {
        let tally = Tally::of(&mut watched(&zebra([-3.6, 3.6]), [people, 12.0], dt), 240.0);
        assert!(tally.longest_stand_seconds < 10.0, "{dt}: {}", tally.longest_stand_seconds);
        assert!(
            tally.passed.people > 120 && tally.passed.vehicles > 20,
            "{dt}: {:?}",
            tally.passed
        );
    }
}

#[test]
fn a_waiting_crowd_keeps_its_distance_at_any_step_length() {
    for dt in [1.0 / 30.0, 0.2, 0.5] {
        let mut host = watched(&zebra([-3.6, 3.6]), [2250.0, 30.0], dt);
        host.watch(90.0, |host| {
            assert!(host.least_spacing_m() >= 0.3, "{dt}: {}", host.least_spacing_m())
        });
    }
}

#[test]
fn people_wait_off_the_roadway_where_a_kerb_is_mapped_on_it() {
    for dt in [0.1, 0.5] {
        let tally = Tally::of(&mut watched(&zebra([-1.5, 1.5]), [300.0, 40.0], dt), 240.0);
        assert!(tally.longest_stand_seconds < 10.0, "{dt}: {}", tally.longest_stand_seconds);
        assert!(tally.passed.people > 30 && tally.passed.vehicles > 30, "{dt}: {:?}", tally.passed);
    }
}

#[test]
fn people_make_way_for_vehicles_on_a_footway_that_lies_over_the_road() {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Road, &[[-400.0, 0.0], [400.0, 0.0]]);
    let lane =
        add(&mut plan, LaneKind::Footway, &[[-60.0, -8.0], [-20.0, 0.0], [20.0, 0.0], [60.0, 8.0]]);
    (lane.width_m, lane.two_way) = (2.0, true);
    for dt in [1.0 / 30.0, 0.5] {
        let tally = Tally::of(&mut watched(&plan, [300.0, 24.0], dt), 240.0);
        assert!(tally.passed.vehicles > 10, "{dt}: {:?}", tally.passed);
    }
}

#[test]
fn people_go_round_a_car_that_is_left_on_a_crossing() {
    let mut host = watched(&zebra([-5.0, 5.0]), [200.0, 0.0], 1.0 / 30.0);
    let mut spawn = Spawn::new(Kind::Vehicle, Priority::Quest, [40.0, -ROAD_M, 0.0]);
    spawn.is_hosts = true;
    let stub = host.submit(Command::Spawn(spawn)).stub;
    host.step();
    while host.pedestrians().iter().any(|person| person.position[1].abs() < 2.0) {
        host.step();
    }
    let [length_m, width_m] = host.world.config().driving.size_m(host.stub(stub).look);
    host.submit(Command::Report { stub, body: Body::new([0.0; 3], 0.0, length_m, width_m) });
    let tally = Tally::of(&mut host, 120.0);
    assert!(tally.longest_stand_seconds < 5.0, "{}", tally.longest_stand_seconds);
    assert!(tally.passed.people > 15, "{:?}", tally.passed);
}

#[test]
fn nobody_is_inside_a_vehicle_in_crowded_streets_at_any_step_length() {
    for dt in [0.1, 0.5] {
        let mut host = watched(&cities::grid_plan(1, [0.0; 2]), [240.0, 72.0], dt);
        host.watch(120.0, Host::assert_solid);
    }
}

#[test]
fn in_a_crowd_an_activity_lasts_half_a_second_and_headings_turn_smoothly() {
    let mut host = watched(&zebra([-3.6, 3.6]), [1500.0, 20.0], DT);
    let (mut last, mut changes) = (HashMap::new(), 0);
    host.watch(40.0, |host| {
        let seconds = host.world.frame().time_seconds();
        for person in host.pedestrians() {
            let (before, since) = last.entry(person.handle).or_insert((person, f64::MIN));
            if before.activity != person.activity {
                assert!(seconds - *since >= 0.5, "{before:?} {person:?}");
                (*since, changes) = (seconds, changes + 1);
            }
            let turn = (person.heading - before.heading + PI).rem_euclid(TAU) - PI;
            assert!(turn.abs() < TAU * DT as f32, "{before:?} {person:?}");
            *before = person;
        }
    });
    assert!(changes > 100, "{changes}");
}
