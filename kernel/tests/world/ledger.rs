use std::collections::HashMap;

use throng::city::{Lane, LaneKind, Zone};
use throng::*;

use crate::support::cities::{self, BLOCK_M, grid_plan};
use crate::support::*;

fn from_middle_of_street(coordinate: f64) -> f64 {
    (coordinate - (coordinate / BLOCK_M).round() * BLOCK_M).abs()
}

#[test]
fn people_keep_to_footways_and_vehicles_to_roads() {
    let mut host = Host::on_grid(no_occupants).filled();
    for _ in 0..20 {
        host.run(1.0);
        for kind in Kind::ON_LANES {
            for (position, _) in host.members(kind) {
                let [across, along] = [0, 1].map(|axis| from_middle_of_street(position[axis]));
                let on_footway =
                    [across, along].iter().any(|offset| (offset - cities::SIDEWALK_M).abs() <= 1.5);
                // A bus rounds a corner from 5 m before the junction.
                let on_road =
                    (across.min(along) - cities::ROAD_M).abs() < 0.06 || across.max(along) < 15.0;
                assert!(
                    if kind == Kind::Person { on_footway } else { on_road },
                    "{kind:?} at {position:?}"
                );
            }
        }
    }
    let city = host.world.city();
    assert!(
        host.world
            .stubs()
            .all(|stub| city.lane(stub.lane.unwrap()).unwrap().admits() == stub.kind.into())
    );
}

#[test]
fn a_lane_that_admits_nobody_stays_empty() {
    let mut plan = grid_plan(3, [0.0; 2]);
    let is_barred = |y: f64| (y - 1.75).abs() < 0.01;
    plan.lanes
        .iter_mut()
        .filter(|lane| lane.points.iter().all(|point| is_barred(point[1])))
        .for_each(|lane| lane.admits = KindSet::empty());
    let mut host = Host::new(&cities::bake(&plan), config(|_| {})).filled();
    host.watch(20.0, |host| {
        assert!(
            !host
                .members(Kind::Vehicle)
                .iter()
                .any(|(at, _)| is_barred(at[1]) && from_middle_of_street(at[0]) > 10.1)
        )
    });
    assert!(host.members(Kind::Vehicle).len() > 100);
}

#[test]
fn only_the_cells_near_an_observer_are_populated() {
    let mut host = Host::on_grid(|config| config.ranges.dots_m = PerKind::both(500.0)).filled();
    host.run(5.0);
    for kind in Kind::ON_LANES {
        assert!(host.count_between(kind, 0.0, 500.0) > 300.0);
        assert_eq!(host.count_between(kind, 1150.0, 9000.0), 0.0);
    }
}

#[test]
fn the_ledgers_equal_a_recount() {
    let mut host = Host::on_grid(|_| {}).filled();
    host.observers[0].velocity = [20.0, 0.0, 0.0];
    let city = host.world.city().clone();
    for _ in 0..10 {
        host.run(1.0);
        let mut stubs_on: HashMap<_, u32> = HashMap::new();
        host.world
            .stubs()
            .filter(|stub| stub.retired.is_none() && stub.vehicle.is_none())
            .for_each(|stub| *stubs_on.entry(stub.lane.unwrap()).or_default() += 1);
        let mut total = PerKind::both(0);
        for lane in city.lanes() {
            let actual: u32 = lane
                .fragments()
                .map(|fragment| host.world.ledger(fragment.id).unwrap().actual)
                .sum();
            let stubs = stubs_on.get(&lane.id()).copied().unwrap_or(0);
            let beyond_dots = lane
                .points()
                .all(|point| level_distance(point, host.observers[0].position) < 100.0);
            assert!(actual == stubs || (actual > stubs && !beyond_dots));
            total[lane.kind().traveller()] += actual;
        }
        assert_eq!(
            total,
            PerKind::from_fn(|kind| host.stats().dots[kind] + host.stats().stubs[kind])
        );
    }
}

#[test]
fn a_target_is_density_times_size_zone_hour_and_script() {
    let mut plan = grid_plan(1, [0.0; 2]);
    plan.zones.push(Zone::new("market", PerKind::new(3.0, 1.0)));
    plan.lanes.iter_mut().for_each(|lane| (lane.zone, lane.busyness) = (1, 0.5));
    let city = cities::bake(&plan);
    let mut host = Host::new(&city, config(|config| config.hour = 7.5));
    let mut extras = Input::new(0.0, &[]);
    extras.density_scale = PerKind::both(2.0);
    host.step_with(extras);
    let target = |host: &Host, kind| {
        let lane = city.lanes().find(|lane| lane.kind() == kind).unwrap();
        f64::from(
            Lane::fragments(lane)
                .map(|fragment| host.world.ledger(fragment.id).unwrap().target)
                .sum::<f32>(),
        )
    };
    assert_near(
        target(&host, LaneKind::Footway),
        60.0 * (0.086 * 0.5 / 2.0) * 3.0 * 0.675 * 2.0,
        1.0e-4,
    );
    assert_near(target(&host, LaneKind::Road), 18.0 * (0.080 * 0.5) * 1.2 * 2.0, 1.0e-4);
    assert_eq!(target(&host, LaneKind::Connector), 0.0);
    host.step();
    assert_near(target(&host, LaneKind::Road), 18.0 * (0.080 * 0.5) * 1.2, 1.0e-4);
}

#[test]
fn the_one_balance_drives_the_count_up_and_down() {
    let mut host = Host::on_grid(|_| {}).filled();
    assert_both_near(host.fullness(5, 0.0, 600.0), 1.0, 0.06);
    for scale in [0.25, 1.5] {
        host.submit(Command::SetZone { zone: 0, density: PerKind::both(scale), budget: 1.0 });
        host.run(3.0);
        assert_both_near(host.fullness(20, 150.0, 600.0), scale.into(), 0.1);
    }
}

#[test]
fn a_thin_density_is_right_on_average() {
    // A third of a person and a quarter of a vehicle in each cell.
    let mut host = Host::on_grid(|config| {
        config.density.per_km = PerKind::new(0.12, 0.12);
        config.ranges.dots_m = PerKind::both(3000.0);
    });
    host.dt = 0.1;
    host = host.filled();
    assert_both_near(host.fullness(400, 0.0, 3000.0), 1.0, 0.1);
}

#[test]
fn the_dead_band_stops_churn() {
    let churn = |dead_band: f32| {
        let mut host = Host::on_grid(|config| {
            config.density.dead_band = dead_band;
            config.density.per_km.vehicles = 0.0;
            config.ranges.dots_m = PerKind::both(3000.0);
        })
        .filled();
        let mut placed = 0;
        host.watch(20.0, |host| {
            placed += host.stats().dots_placed + host.stats().spawned - host.stats().promoted
        });
        f64::from(placed) / f64::from(host.stats().dots.total())
    };
    let (with, without) = (churn(1.0), churn(0.0));
    assert!(with < 0.03 && without > 3.0 * with, "{with} against {without}");
}

#[test]
fn the_largest_deficits_are_met_first() {
    let mut plan = grid_plan(4, [0.0; 2]);
    let is_busy = |y: f64| (y + 7.0).abs() < 1.6;
    plan.lanes
        .iter_mut()
        .filter(|lane| lane.points.iter().all(|point| is_busy(point[1])))
        .for_each(|lane| lane.busyness = 20.0);
    let mut host = Host::new(
        &cities::bake(&plan),
        config(|config| {
            config.budgets.stubs = PerKind::both(0);
            config.density.per_km.vehicles = 0.0;
            (config.limits.dot_changes, config.limits.fill_boost) = (Rate::new(600.0, 10), 1);
        }),
    );
    host.move_to(0.0, 300.0);
    host.run(0.1);
    let people = host.members(Kind::Person);
    assert!(people.len() >= 50 && people.iter().all(|(position, _)| is_busy(position[1])));
}

#[test]
fn no_two_stubs_on_a_lane_overlap_even_in_a_jam() {
    let mut host = Host::on_grid(|config| {
        config.density.per_km = PerKind::new(500.0, 60.0);
        config.budgets = Budgets::totals(60_000, 8000, 0);
    })
    .with_loners()
    .filled();
    let mut queued = 0;
    for step in 0..900 {
        host.dt = if step % 50 == 0 { 0.1 } else { 1.0 / 30.0 };
        host.step();
        let mut by_lane: HashMap<_, Vec<Stub>> = HashMap::new();
        host.world.stubs().for_each(|stub| {
            stub.lane.into_iter().for_each(|lane| by_lane.entry(lane).or_default().push(stub))
        });
        for stubs in by_lane.values_mut() {
            stubs.sort_by(|a, b| a.offset_m.total_cmp(&b.offset_m));
            for pair in stubs.windows(2) {
                let (apart, is_vehicle) = (
                    level_distance(pair[0].position, pair[1].position),
                    pair[0].kind == Kind::Vehicle,
                );
                assert!(apart >= if is_vehicle { 4.25 } else { 0.3 }, "{apart} m apart: {pair:?}");
                queued += u32::from(is_vehicle && apart < 7.0);
            }
        }
    }
    assert!(queued > 1000);
}

#[test]
fn a_work_point_has_a_capacity_and_every_way_out_gives_its_place_back() {
    let mut host = Host::on_grid(deserted).filled();
    let work_point = host.world.city().work_points().next().unwrap().0;
    let [sitter, other] =
        [-50.0, -60.0].map(|x| host.place(Kind::Person, Priority::Story, [x, 7.0, 0.0]));
    host.submit(Command::Reserve { stub: sitter, work_point });
    assert_eq!(
        host.world.submit(Command::Reserve { stub: sitter, work_point }).unwrap_err().problem,
        Problem::Taken
    );
    type WayOut = fn(&mut Host, Reply);
    let ways_out: [(f64, WayOut); 5] = [
        (7.0, |host, held| _ = host.submit(Command::Cancel { token: held.token })),
        (7.0, |host, held| _ = host.submit(Command::Despawn { stub: held.stub, force: false })),
        (7.0, |host, held| {
            host.step();
            host.submit(Command::AdviseRemoval { stub: held.stub, reason: Reason::Dead });
        }),
        (50.0, |_, _| {}),
        (1207.0, |_, _| {}),
    ];
    for (y, way_out) in ways_out {
        let stub = host
            .submit(Command::Spawn(Spawn::new(
                Kind::Person,
                Priority::Background,
                [-150.0, y, 0.0],
            )))
            .stub;
        let held = host.submit(Command::Reserve { stub, work_point });
        assert_eq!(
            (host.stub(stub).work_point, host.world.token_status(held.token)),
            (Some(work_point), Some(Status::Reserved))
        );
        assert_eq!(
            host.world.submit(Command::Reserve { stub: other, work_point }).unwrap_err().problem,
            Problem::Full
        );
        way_out(&mut host, held);
        host.run(0.5);
        assert_eq!(host.ending(held.token), Some((Status::Cancelled, Obstacle::None)));
    }
    host.submit(Command::Reserve { stub: other, work_point });
}

#[test]
fn places_are_held_up_to_their_limit_and_one_given_back_can_be_taken_again() {
    let mut host = Host::on_grid(deserted).filled();
    let work_point = host.world.city().work_points().next().unwrap().0;
    let stub = host.place(Kind::Person, Priority::Story, [-50.0, 7.0, 0.0]);
    host.configure(|config| config.limits.reservations = 0);
    let refusal = host.world.submit(Command::Reserve { stub, work_point }).unwrap_err();
    assert_eq!(refusal.field, "reservations");
    host.configure(|config| config.limits.reservations = 1);
    for _ in 0..3 {
        let token = host.submit(Command::Reserve { stub, work_point }).token;
        host.submit(Command::Cancel { token });
        host.step();
    }
}

#[test]
fn a_city_49_km_out_moves_as_one_at_the_origin_does_to_a_centimetre() {
    let positions = |centre: [f64; 2]| {
        let mut host = Host::new(
            &cities::line(
                LaneKind::Footway,
                [centre[0] - 500.0, centre[1]],
                [centre[0] + 500.0, centre[1]],
            ),
            config(|_| {}),
        );
        host.move_to(centre[0], centre[1] + 20.0);
        host.dt = 1.0 / 144.0;
        host = host.filled();
        let mut extras = Input::new(0.0, &[]);
        extras.origin = [centre[0], centre[1], 0.0];
        let walker = host.place(Kind::Person, Priority::Story, [centre[0], centre[1], 0.0]);
        host.configure(deserted);
        host.configure(|config| config.density.per_km.people = 10.0);
        host.run(1.0);
        host.step_with(extras);
        let frame = host.world.frame();
        let (dots, start) =
            (frame.dots(Kind::Person).iter().collect::<Vec<_>>(), host.stub(walker));
        (0..144).for_each(|_| _ = host.step_with(extras));
        let frame = host.world.frame();
        let drawn =
            frame.stubs(Kind::Person).iter().find(|stub| stub.slot == walker.slot()).unwrap();
        let end = host.stub(walker);
        assert!(
            level_distance(
                wide(drawn.position),
                [end.position[0] - centre[0], end.position[1] - centre[1], 0.0]
            ) < 0.001
        );
        let mut compared = 0;
        for dot in frame.dots(Kind::Person).iter() {
            let Some(before) =
                dots.iter().find(|before| before.slot == dot.slot && before.heading == dot.heading)
            else {
                continue;
            };
            let at_its_pace = f64::from(before.position[0] - before.previous_position[0]) * 144.0;
            assert!((f64::from(dot.position[0] - before.position[0]) - at_its_pace).abs() < 0.01);
            compared += 1;
        }
        assert!(compared > 2);
        level_distance(start.position, end.position) - f64::from(end.speed_mps)
    };
    for centre in [[0.0, 0.0], [49_000.0, -49_000.0]] {
        assert!(positions(centre).abs() < 0.001, "{centre:?}");
    }
}

#[test]
fn a_target_far_beyond_what_the_lanes_hold_costs_bounded_work() {
    // Unbounded, this would try tens of millions of places in every cell, in every step.
    let mut host = Host::on_grid(|config| {
        (config.density.per_km, config.budgets) =
            (PerKind::new(0.0, 200.0), Budgets::totals(400_000, 40_000, 0))
    });
    host.submit(Command::SetZone { zone: 0, density: PerKind::both(100.0), budget: 1.0 });
    let mut extras = Input::new(0.0, &[]);
    extras.density_scale = PerKind::both(100.0);
    (0..30).for_each(|_| _ = host.step_with(extras));
    assert!(host.stats().stubs.vehicles > 100 && host.stats().stubs.vehicles < 10_000);
}
