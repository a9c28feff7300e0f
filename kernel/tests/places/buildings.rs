//! What buildings hide.

use std::collections::HashSet;

use throng::behaviour::{Notice, Order, Stimulus, StimulusKind};
use throng::city::{BakeError, CityPlan, Door, DoorKind, LaneKind};
use throng::*;

use crate::support::cities::{add, bake, grid_plan};
use crate::support::{Host, config, deserted, level_distance};
use crate::{Rectangle, holds, house, put, watched};

/// The blocks of the grid, each one building.
fn blocks() -> impl Iterator<Item = Rectangle> {
    let block = |it: i32| [it % 14 - 7, it / 14 - 7].map(|it| f64::from(it) * 100.0);
    (0..14 * 14).map(block).map(|[x, y]| [x + 9.0, y + 9.0, x + 91.0, y + 91.0])
}

fn town() -> CityPlan {
    let mut plan = grid_plan(7, [0.0; 2]);
    plan.buildings.extend(blocks().map(|block| house(0, block)));
    plan
}

fn is_hidden(eye: [f64; 3], point: [f64; 3]) -> bool {
    blocks().any(|block| {
        let spans = [0, 1].map(|axis| {
            let [a, b] = [block[axis], block[axis + 2]]
                .map(|it| (it - eye[axis]) / (point[axis] - eye[axis]));
            [a.min(b), a.max(b)]
        });
        spans[0][0].max(spans[1][0]).max(0.0) < spans[0][1].min(spans[1][1]).min(1.0)
    })
}

#[test]
fn members_come_and_go_at_once_behind_buildings_and_never_in_line_of_sight() {
    let mut host = Host::new(&bake(&town()), config(|config| config.buildings = true)).filled();
    host.observers[0].velocity = [1.4, 0.0, 0.0];
    let (mut known, mut hidden_in_view): (HashSet<Handle>, _) =
        (host.world.stubs().map(|it| it.handle).collect(), 0);
    for step in 0..3600 {
        let hour = if step < 1800 { 4.0 } else { 17.0 };
        host.submit(Command::SetHour { hour });
        let eye = host.observers[0].eye;
        host.step();
        for stub in host
            .world
            .stubs()
            .filter(|it| known.insert(it.handle) && it.alpha == 1.0 && it.vehicle.is_none())
        {
            let is_in_view = stub.position[0] - eye[0] > (stub.position[1] - eye[1]).abs();
            // Further off, it may have been a dot.
            if is_in_view && level_distance(eye, stub.position) < 120.0 {
                assert!(is_hidden(eye, stub.position), "{stub:?}");
                hidden_in_view += 1;
            }
        }
    }
    assert!(hidden_in_view > 5, "{hidden_in_view}");
}

#[test]
fn actors_go_to_those_in_line_of_sight_first() {
    let share_hidden =
        |buildings: bool| {
            let mut host = watched(&town(), [30.0, 7.0], |config| {
                (config.buildings, config.budgets.actors.people) = (buildings, 20);
            });
            let (eye, mut hidden, mut all) = (host.observers[0].eye, 0.0, 0.0);
            host.watch(90.0, |host| {
                for stub in host.world.stubs().filter(|it| {
                    it.tier.is_some() && it.kind == Kind::Person && it.vehicle.is_none()
                }) {
                    (hidden, all) = (hidden + f64::from(is_hidden(eye, stub.position)), all + 1.0);
                }
            });
            hidden / all
        };
    let (with, without) = (share_hidden(true), share_hidden(false));
    assert!(with < 0.5 * without, "{with} against {without}");
}

#[test]
fn a_wall_stops_what_must_be_seen_and_not_what_is_heard() {
    for (buildings, kind, is_noticed) in [
        (true, StimulusKind::CORPSE, false),
        (true, StimulusKind::GUNSHOT, true),
        (false, StimulusKind::CORPSE, true),
    ] {
        let mut host = watched(&town(), [30.0, 7.0], |config| {
            deserted(config);
            config.buildings = buildings;
        });
        let stub = put(&mut host, [14.0, 7.0, 0.0], 0);
        host.submit(Command::Behaviour(Order::Report { stub, reported: true }));
        host.run(0.2);
        let mut stimulus = Stimulus::new(kind, [7.0, 15.0, 0.0]);
        stimulus.seconds = 0.0;
        host.submit(Command::Behaviour(Order::Stimulate(stimulus)));
        host.run(4.0);
        let notices =
            |event: &Event| matches!(event.kind, EventKind::Behaviour(Notice::Noticed { .. }));
        assert_eq!(host.log.iter().any(notices), is_noticed, "{kind:?}");
    }
}

#[test]
fn a_bad_building_or_door_is_refused_by_its_id_and_its_field() {
    type Spoil = fn(&mut CityPlan);
    let cases: [(Spoil, &str); 7] = [
        (|plan| plan.buildings[0].footprint.truncate(2), "building 7: footprint"),
        (|plan| plan.buildings[0].footprint[1][0] = f64::NAN, "building 7: must lie within"),
        (|plan| plan.buildings[0].height_m = 0.0, "building 7: height_m"),
        (|plan| plan.buildings[0].clearance_m = 99.0, "building 7: clearance_m"),
        (|plan| plan.doors[0].heading = f32::NAN, "door 8: heading"),
        (|plan| plan.doors[0].width_m = 0.1, "door 8: width_m"),
        (|plan| plan.doors[0].depth_m = 11.0, "door 8: depth_m"),
    ];
    for (spoil, cause) in cases {
        let mut plan = grid_plan(1, [0.0; 2]);
        plan.buildings.push(house(7, [9.0, 9.0, 91.0, 91.0]));
        plan.doors.push(Door::new(8, DoorKind::Home, [50.0, 9.0, 0.0], -1.57));
        spoil(&mut plan);
        let error = City::bake(&plan).unwrap_err();
        assert!(
            matches!(error, BakeError::Place { .. }) && error.to_string().starts_with(cause),
            "{error}"
        );
    }
}

#[test]
fn dots_keep_out_of_the_walls_of_an_alley_that_a_wide_street_leads_into() {
    let mut plan = CityPlan::default();
    for (from, to, width_m) in [(-90.0, 0.0, 8.0), (0.0, 40.0, 1.2), (40.0, 130.0, 8.0)] {
        add(&mut plan, LaneKind::Footway, &[[from, 0.0], [to, 0.0]]).width_m = width_m;
    }
    let walls = [[0.5, 0.6, 39.5, 20.0], [0.5, -20.0, 39.5, -0.6]];
    plan.buildings.extend(walls.map(|it| house(0, it)));
    let mut host = watched(&plan, [0.0, 300.0], |config| {
        (config.buildings, config.dot_output) = (true, DotOutput::All);
        (config.density.per_km.people, config.ranges.dots_m.people) = (200.0, 600.0);
    });
    let mut in_alley = 0;
    host.watch(90.0, |host| {
        for dot in host.world.frame().dots(Kind::Person).iter() {
            let point = dot.position.map(f64::from);
            assert!(!walls.iter().any(|&wall| holds(wall, point)), "{dot:?}");
            in_alley += u32::from((0.0..40.0).contains(&point[0]));
        }
    });
    assert!(in_alley > 1000, "{in_alley}");
}

#[test]
fn people_keep_out_of_a_building_at_the_outside_of_a_sharp_corner() {
    let mut plan = CityPlan::default();
    for points in [[[10.0, 80.0], [70.0, 60.0]], [[70.0, 60.0], [10.0, 40.0]]] {
        add(&mut plan, LaneKind::Footway, &points).width_m = 8.0;
    }
    // The building is clear of both lanes, but not of the point where their outer edges meet.
    let building = [74.1, 40.0, 100.0, 80.0];
    plan.buildings.push(house(0, building));
    let mut host = watched(&plan, [50.0, 60.0], |config| {
        (config.buildings, config.density.per_km.people) = (true, 300.0);
    });
    let mut at_corner = 0;
    host.watch(120.0, |host| {
        for person in host.pedestrians() {
            assert!(!holds(building, person.position), "{person:?}");
            at_corner += u32::from(person.position[0] > 73.0);
        }
    });
    assert!(at_corner > 100, "{at_corner}");
}
