//! What stubs do about the host's bodies, and about threats.

use std::f32::consts::PI;

use throng::behaviour::*;
use throng::city::{CityPlan, LaneKind};
use throng::*;

use crate::common::{always, empty_grid, promenade, sidewalk};
use crate::support::{self, Host, cities, deserted};

/// Drives a car along the x axis for a time, and gives the events of contact, each with where its stub then was.
fn ram(host: &mut Host, [x, y]: [f64; 2], speed_mps: f32, seconds: f64) -> Vec<(Event, [f64; 3])> {
    let (mut contacts, mut car) =
        (Vec::new(), Body::new([x, y, 0.0], if speed_mps < 0.0 { PI } else { 0.0 }, 4.5, 1.8));
    car.velocity[0] = speed_mps;
    for _ in 0..(seconds / host.dt) as u32 {
        car.position[0] += f64::from(speed_mps) * host.dt;
        let (bodies, mut input) = ([car], Input::new(host.dt, &[]));
        input.bodies = &bodies;
        host.step_with(input);
        let events = host
            .world
            .frame()
            .events()
            .iter()
            .filter(|it| matches!(it.kind, EventKind::Contact { .. }));
        contacts.extend(events.map(|&event| (event, host.stub(event.stub).position)));
    }
    contacts
}

fn heedless(mut host: Host) -> Host {
    host.tune(|settings| settings.responses.retain(|row| row.stimulus != StimulusKind::ONCOMING));
    host
}

fn standing(host: &mut Host, x: f64) -> Handle {
    let person = host.person(x);
    host.give(person, Task::new(TaskKind::Watch).at(sidewalk(0.0)), Urgency::Errand);
    host.run(2.0);
    person
}

#[test]
fn somebody_who_is_hit_has_one_event_falls_and_gets_up() {
    let mut host = heedless(empty_grid());
    let person = standing(&mut host, 50.0);
    let y = host.stub(person).position[1];
    let [(contact, place)] = ram(&mut host, [30.0, y], 6.0, 4.5)[..] else {
        panic!("{:?}", host.log)
    };
    let EventKind::Contact { by, point, closing_mps, .. } = contact.kind else { unreachable!() };
    assert_eq!((contact.stub, by), (person, Target::body(0)));
    assert!(
        (closing_mps - 6.0).abs() < 0.1
            && support::level_distance(support::wide(point), place) < 0.3,
        "{contact:?}"
    );
    assert_eq!(host.stub(person).activity, Activity::Fallen);
    host.run(15.0);
    assert!(host.stub(person).lane.is_some());
    assert_eq!(host.state(person, TaskKind::Watch), Some(TaskState::Active));
}

#[test]
fn a_hit_is_found_however_long_the_step() {
    let mut host = heedless(empty_grid());
    let person = standing(&mut host, 50.0);
    let y = host.stub(person).position[1];
    host.dt = 0.1;
    assert_eq!(ram(&mut host, [19.0, y], 90.0, 0.7).len(), 1);
}

#[test]
fn a_hard_hit_kills_one_of_the_crowd_and_nobody_of_the_hosts() {
    for (priority, expected) in
        [(Priority::Background, Activity::Dead), (Priority::Quest, Activity::Watching)]
    {
        let mut host = heedless(empty_grid());
        let stub = standing(&mut host, 50.0);
        host.move_to(35.0, 14.0);
        host.submit(Command::SetPriority { stub, priority });
        let y = host.stub(stub).position[1];
        ram(&mut host, [30.0, y], 25.0, 1.0);
        host.run(if priority == Priority::Quest { 25.0 } else { 3.0 });
        assert_eq!(host.stub(stub).activity, expected);
    }
}

#[test]
fn nobody_jumps_through_the_wall_of_an_alley() {
    let mut plan = CityPlan::default();
    cities::add(
        &mut plan,
        LaneKind::Footway,
        &[[0.0, cities::SIDEWALK_M], [200.0, cities::SIDEWALK_M]],
    )
    .width_m = 4.0;
    let mut host = Host::new(&cities::bake(&plan), support::config(deserted));
    host.move_to(40.0, 30.0);
    let mut host = host.filled();
    let person = standing(&mut host, 50.0);
    let aside_m = host.stub(person).position[1] - cities::SIDEWALK_M;
    // The short way out is through the wall.
    let y = cities::SIDEWALK_M + 1.2_f64.copysign(aside_m);
    assert_eq!(ram(&mut host, [20.0, y], 5.0, 6.0), []);
    let aside_m = host.stub(person).position[1] - cities::SIDEWALK_M;
    assert!(aside_m.abs() < 2.25 && (aside_m + cities::SIDEWALK_M - y).abs() > 1.2, "{aside_m}");
}

#[test]
fn a_vehicle_that_is_hit_stops_with_its_hazard_lights_on_and_then_drives_on() {
    let mut host = heedless(empty_grid());
    let car = host.place(Kind::Vehicle, Priority::Story, [20.0, -cities::ROAD_M, 0.0]);
    assert_eq!(ram(&mut host, [70.0, -cities::ROAD_M], -10.0, 5.0).len(), 1);
    host.run(3.0);
    assert_eq!(host.stub(car).speed_mps, 0.0);
    assert!(host.world.vehicle(car).unwrap().lights.contains(Lights::LEFT | Lights::RIGHT));
    host.run(35.0);
    assert!(host.stub(car).lane.is_some());
}

#[test]
fn traffic_pulls_aside_for_a_siren_and_then_goes_on() {
    let mut host = empty_grid();
    let car = host.place(Kind::Vehicle, Priority::Story, [15.0, -cities::ROAD_M, 0.0]);
    for _ in 0..8 {
        host.stimulate(StimulusKind::SIREN, host.stub(car).position);
        host.run(1.0);
    }
    let stub = host.stub(car);
    assert!(stub.speed_mps == 0.0 && stub.position[1] < -cities::ROAD_M - 0.3, "{stub:?}");
    host.run(6.0);
    assert!(host.stub(car).speed_mps > 1.0);
}

#[test]
fn cover_is_taken_on_the_far_side_of_a_vehicle_or_round_a_corner() {
    let mut host = empty_grid();
    let car = host.place(Kind::Vehicle, Priority::Story, [40.0, cities::ROAD_M, 0.0]);
    host.give(car, Task::new(TaskKind::PullOver), Urgency::Errand);
    host.run(12.0);
    let [x, y, _] = host.stub(car).position;
    let (person, threat) = (host.person(x + 3.0), [x - 12.0, -cities::SIDEWALK_M, 0.0]);
    host.give(person, Task::new(TaskKind::TakeCover).at(threat), Urgency::Errand);
    host.run(6.0);
    let hidden = host.stub(person);
    assert_eq!(hidden.activity, Activity::Cowering, "{hidden:?}");
    assert!(
        host.distance(person, [x, y, 0.0]) < 3.5
            && host.distance(person, threat) > host.distance(car, threat),
        "{hidden:?}"
    );

    let person = host.person(88.0);
    host.give(person, Task::new(TaskKind::TakeCover).at(sidewalk(70.0)), Urgency::Errand);
    host.run(15.0);
    let hidden = host.stub(person);
    assert!(
        hidden.activity == Activity::Cowering && hidden.position[1] > cities::SIDEWALK_M + 4.0,
        "{hidden:?}"
    );
}

#[test]
fn a_faction_answers_its_enemy_as_the_table_says() {
    let mut host = promenade();
    host.tune(|settings| {
        let mut row = always(StimulusKind::HORN, TaskKind::Cower);
        (row.weights.base, row.weights.enemy) = (0.0, 1.0);
        settings.responses = vec![row];
        settings.attitudes = vec![Attitude::new(1, 2, Relationship::Enemy)];
    });
    let near: Vec<Handle> = host.world.stubs_within([0.0; 3], 8.0).take(2).collect();
    host.order(Order::SetFaction { stub: near[0], faction: 1 });
    host.order(Order::SetFaction { stub: near[1], faction: 2 });
    assert_eq!([near[0], near[1]].map(|it| host.world.faction(it)), [Some(1), Some(2)]);
    let mut horn = Stimulus::new(StimulusKind::HORN, [0.0; 3]);
    for (faction, expected) in [(1, &near[..0]), (2, &near[..1])] {
        horn.faction = faction;
        host.order(Order::Stimulate(horn));
        host.run(4.0);
        assert_eq!(host.doing(TaskKind::Cower), expected);
    }
}

#[test]
fn a_faint_threat_does_not_take_the_place_of_a_great_one() {
    let mut host = empty_grid();
    host.tune(|settings| settings.responses = vec![always(StimulusKind::GUNSHOT, TaskKind::Cower)]);
    let person = host.person(50.0);
    let mut minded = Vec::new();
    for x in [70.0, 0.0, 52.0] {
        host.stimulate(StimulusKind::GUNSHOT, sidewalk(x));
        host.run(2.5);
        minded.push(host.task(person, TaskKind::Cower).unwrap().task.point[0]);
    }
    assert_eq!(minded, [70.0, 70.0, 52.0]);
}

#[test]
fn in_a_narrow_passage_a_pedestrian_runs_ahead_of_a_car() {
    let mut plan = CityPlan::default();
    cities::add(
        &mut plan,
        LaneKind::Footway,
        &[[0.0, cities::SIDEWALK_M], [200.0, cities::SIDEWALK_M]],
    )
    .width_m = 1.0;
    let mut host = Host::new(&cities::bake(&plan), support::config(deserted)).filled();
    let person = standing(&mut host, 50.0);
    let contacts = ram(&mut host, [30.0, cities::SIDEWALK_M], 3.0, 15.0);
    assert!(contacts.is_empty() && host.stub(person).position[0] > 77.0, "{:?}", host.stub(person));
}
