use std::collections::HashMap;

use throng::city::{CityPlan, LaneKind, Zone};
use throng::*;

use crate::support::*;

fn by_slot(instances: Instances) -> HashMap<u32, Instance> {
    instances.iter().map(|instance| (instance.slot, instance)).collect()
}

fn speed(instance: &Instance) -> f64 {
    level_distance(wide(instance.position), wide(instance.previous_position)) / DT
}

/// A host that watches from far off, so that all the city holds is dots.
fn from_afar(city: &std::sync::Arc<City>, change: impl FnOnce(&mut Config)) -> Host {
    let mut host = Host::new(
        city,
        config(|config| {
            config.ranges.dots_m = PerKind::both(9000.0);
            change(config);
        }),
    );
    host.observers[0] = Observer::new([-4000.0, 0.0, 1.7], [1.0, 0.0, 0.0]);
    host.observers[0].view_m = 9000.0;
    host.filled()
}

#[test]
fn a_dot_takes_24_bytes_and_a_little_slack() {
    let bytes = |dots: u32| {
        Host::on_grid(|config| config.budgets = Budgets::totals(dots, 0, 0)).world.memory().dots
            as f64
    };
    // A sixteenth more is headroom for fades.
    assert!((bytes(2_000_000) - bytes(1_000_000)) / 1.0e6 / (17.0 / 16.0) < 24.75);
}

#[test]
fn a_dot_that_nobody_watched_is_where_it_would_have_been() {
    let city = cities::line(LaneKind::Road, [0.0, 0.0], [3000.0, 0.0]);
    let after_20_seconds = |dt: f64, output: DotOutput| {
        let mut host = from_afar(&city, |config| config.density.dead_band = 10.0);
        host.gates = Gates::DISABLED;
        host.configure(|config| config.dot_output = output);
        host.dt = dt;
        host.run(20.0);
        host.configure(|config| config.dot_output = DotOutput::All);
        host.dt = 0.0;
        by_slot(host.step().dots(Kind::Vehicle))
    };
    let (watched, unwatched) = (
        after_20_seconds(1.0 / 128.0, DotOutput::All),
        after_20_seconds(1.0 / 16.0, DotOutput::None),
    );
    let solid: Vec<_> = watched
        .values()
        .filter(|dot| dot.alpha == 1.0 && unwatched.contains_key(&dot.slot))
        .collect();
    assert!(
        solid.len() > 30 && solid.iter().all(|dot| dot.position == unwatched[&dot.slot].position)
    );
}

#[test]
fn the_tail_of_turning_dots_is_bounded_and_catches_up() {
    let mut plan = CityPlan::default();
    let points: Vec<[f64; 2]> = (0..6000).map(|point| [f64::from(point) / 2.0, 0.0]).collect();
    cities::add(&mut plan, LaneKind::Road, &points);
    let mut host = from_afar(&cities::bake(&plan), |config| {
        (config.limits.dot_turns, config.density.per_km.vehicles) = (0, 30.0)
    });
    host.dt = 0.05;
    let before = by_slot(host.step().dots(Kind::Vehicle));
    host.run(5.0);
    assert!(host.held_back.contains(HeldBack::DOT_TURNS));
    let moved = host
        .world
        .frame()
        .dots(Kind::Vehicle)
        .iter()
        .filter(|dot| dot.alpha == 1.0)
        .filter_map(|dot| Some(dot.position[0] - before.get(&dot.slot)?.position[0]));
    let moved: Vec<f32> = moved.collect();
    assert!(
        moved.len() > 30 && moved.iter().all(|way| (way - moved[0]).abs() < 0.5 && *way > 60.0),
        "{moved:?}"
    );
}

#[test]
fn each_kinds_budget_is_spread_by_target_density() {
    let mut plan = cities::grid_plan(10, [0.0; 2]);
    plan.zones.push(Zone::new("east", PerKind::both(3.0)));
    plan.lanes.iter_mut().filter(|lane| lane.points[0][0] > 0.0).for_each(|lane| lane.zone = 1);
    let mut host =
        from_afar(&cities::bake(&plan), |config| config.budgets.dots = PerKind::new(4000, 1000));
    host.watch(5.0, |host| {
        assert!(host.stats().dots.people <= 4000 && host.stats().dots.vehicles <= 1000)
    });
    for (kind, budget) in [(Kind::Person, 4000.0), (Kind::Vehicle, 1000.0)] {
        let members = host.members(kind);
        assert_near(members.len() as f64, budget, 0.06);
        assert_near(
            members.iter().filter(|(position, _)| position[0] > 0.0).count() as f64
                / members.len() as f64,
            0.75,
            0.06,
        );
    }
}

#[test]
fn dots_leave_closed_lanes_and_unloaded_cells() {
    let mut host = from_afar(&cities::grid(), |_| {});
    let city = host.world.city().clone();
    let on_street = |point: [f64; 3]| {
        (point[1] - 1.75).abs() < 0.01
            && point[0].abs() < 1400.0
            && (point[0].abs() % 100.0 - 50.0).abs() < 39.0
    };
    let in_cell = |point: [f64; 3]| (point[0] - 640.0).abs().max((point[1] - 640.0).abs()) < 70.0;
    let trespassers = |host: &Host| {
        host.members(Kind::Vehicle)
            .into_iter()
            .filter(|&(point, _)| on_street(point) || in_cell(point))
            .count()
    };
    assert!(trespassers(&host) > 20);
    for lane in city
        .lanes()
        .filter(|lane| lane.kind() == LaneKind::Road && lane.points().all(|point| point[1] == 1.75))
    {
        host.submit(Command::SetLane { lane: lane.id(), state: LaneState::Closed });
    }
    host.submit(Command::SetCellLoaded { cell: city::CellId::at(640.0, 640.0), loaded: false });
    let mut lifted = 0;
    host.watch(1.2, |host| lifted += host.stats().dots_lifted.invalid_lane);
    host.watch(5.0, |host| assert_eq!(trespassers(host), 0));
    assert!(lifted > 100);
}

#[test]
fn dots_left_far_behind_are_moved_ahead() {
    let mut host = Host::on_grid(|config| config.ranges.dots_m = PerKind::both(400.0));
    host.move_to(-900.0, -1.75);
    host = host.filled();
    host.observers[0].velocity = [50.0, 0.0, 0.0];
    let mut too_far = 0;
    host.watch(30.0, |host| too_far += host.stats().dots_lifted.too_far);
    assert!(
        too_far > 2000
            && host.members(Kind::Person).iter().all(|(position, _)| position[0] > -600.0)
    );
}

#[test]
fn at_a_dead_end_a_dot_stands_fades_and_is_placed_elsewhere() {
    let mut host = from_afar(&cities::line(LaneKind::Road, [0.0, 0.0], [2000.0, 0.0]), |_| {});
    let (mut stalled, mut sum) = (0, 0.0);
    host.dt = 0.05;
    host.watch(200.0, |host| {
        stalled += host.stats().dots_lifted.stalled;
        sum += f64::from(host.stats().dots.vehicles);
        assert!(host.members(Kind::Vehicle).iter().all(|(position, _)| position[0] < 2000.01));
    });
    assert!(stalled > 25);
    assert_near(sum / 4000.0, 36.0, 0.1);
}

#[test]
fn a_quiet_lane_fed_by_a_busy_one_is_held_to_its_quota() {
    let mut plan = CityPlan::default();
    cities::add(&mut plan, LaneKind::Footway, &[[10.0, 10.0], [110.0, 10.0]]).busyness = 40.0;
    cities::add(&mut plan, LaneKind::Footway, &[[110.0, 10.0], [210.0, 10.0]]).busyness = 0.1;
    let mut host = from_afar(&cities::bake(&plan), |_| {});
    host.dt = 0.1;
    host.run(120.0);
    let (quiet, busy): (Vec<_>, Vec<_>) =
        host.members(Kind::Person).into_iter().partition(|(position, _)| position[0] > 115.0);
    assert!(quiet.len() <= 14 && busy.len() > 200, "{} and {}", quiet.len(), busy.len());
}

#[test]
fn a_hand_off_keeps_place_heading_speed_and_look_and_never_shows_both() {
    (1..=4).for_each(check_hand_offs);
}

fn check_hand_offs(seed: u64) {
    let mut host =
        Host::on_grid(|config| (config.seed, config.budgets.actors) = (seed, PerKind::both(0)));
    (host.observers[0].fov_deg, host.observers[0].view_m) = (360.0, 3000.0);
    host = host.filled();
    let (mut counts, mut turned) = ([[0; 2]; 2], 0);
    let tiers = |host: &Host, kind| {
        [host.world.frame().dots(kind), host.world.frame().stubs(kind)].map(by_slot)
    };
    for _ in 0..1800 {
        let before = Kind::ON_LANES.map(|kind| tiers(&host, kind));
        host.step();
        for (kind, before) in Kind::ON_LANES.into_iter().zip(before) {
            let now = tiers(&host, kind);
            for (from, to) in [(0, 1), (1, 0)] {
                for new in now[to]
                    .values()
                    .filter(|new| !before[to].contains_key(&new.slot) && new.alpha == 1.0)
                {
                    let gone = before[from]
                        .values()
                        .filter(|old| old.look == new.look && !now[from].contains_key(&old.slot));
                    let old = gone
                        .min_by_key(|old| {
                            level_distance(wide(old.position), wide(new.position)) as u32
                        })
                        .expect("it came from nowhere");
                    // Unless it turned a corner in this very step.
                    if (old.heading - new.heading).abs() < 0.02 {
                        assert!(
                            (speed(new) / speed(old) - 1.0).abs() <= 0.15,
                            "{kind:?} {from}: {old:?} to {new:?}"
                        );
                        assert!(
                            level_distance(wide(old.position), wide(new.previous_position)) < 0.04
                        );
                        counts[kind as usize][from] += 1;
                    } else {
                        turned += 1;
                    }
                }
            }
        }
    }
    assert!(counts.iter().flatten().all(|&count| count > 10) && turned < 15, "{counts:?} {turned}");
}

#[test]
fn the_density_holds_on_both_sides_of_the_border() {
    // The vehicles of one seed's ring vary by 4%, so several seeds are averaged.
    let mut hosts = [1, 2, 3, 4].map(|seed| {
        let mut host = Host::on_grid(|config| {
            config.seed = seed;
            no_occupants(config);
            config.ranges.stubs_m = PerKind::both(400.0);
            config.ranges.dots_m = PerKind::both(1000.0);
        });
        (host.observers[0].fov_deg, host.dt) = (360.0, 0.05);
        host = host.filled();
        host.run(30.0);
        host
    });
    for (inner_m, outer_m) in [(0.0, 300.0), (300.0, 400.0), (400.0, 500.0)] {
        let each = hosts.each_mut().map(|host| host.fullness(150, inner_m, outer_m));
        println!("{inner_m} to {outer_m} m: {each:?}");
        let mean = |kind| each.iter().map(|it| it[kind]).sum::<f64>() / each.len() as f64;
        assert_near(mean(Kind::Person), 1.0, 0.06);
        // Dots only take as long at a junction as stubs do on average.
        assert_near(mean(Kind::Vehicle), 1.0, 0.12);
    }
}

#[test]
fn dots_become_stubs_sooner_in_the_view_cone() {
    let host = Host::on_grid(|config| config.ranges.stubs_m = PerKind::both(400.0)).filled();
    let reach = |ahead: bool| {
        let along = host.world.stubs().map(|stub| stub.position[0] - 40.0);
        along.map(|x| if ahead { x } else { -x }).fold(0.0, f64::max)
    };
    assert!(reach(true) > 380.0 && (280.0..310.0).contains(&reach(false)));
}

#[test]
fn a_dot_that_is_refused_a_stub_fades_before_the_least_distance() {
    let mut host = Host::on_grid(|config| config.budgets.stubs = PerKind::both(0));
    host.move_to(-500.0, -1.75);
    host = host.filled();
    host.observers[0].velocity = [50.0, 0.0, 0.0];
    let mut refused = 0;
    host.watch(15.0, |host| {
        refused += host.stats().dots_lifted.refused;
        assert_eq!(Kind::ON_LANES.map(|kind| host.count_between(kind, 0.0, 60.0)), [0.0; 2]);
    });
    assert!(refused > 300 && host.count_between(Kind::Person, 150.0, 400.0) > 500.0);
}

#[test]
fn vehicles_on_one_chain_never_pass_through_each_other() {
    let mut plan = CityPlan::default();
    for (part, speed_limit_mps) in [25.0, 5.0, 14.0, 8.0, 30.0, 6.0].into_iter().enumerate() {
        let x = part as f64 * 310.0;
        cities::add(&mut plan, LaneKind::Road, &[[x, 0.0], [x + 310.0, 0.0]]).speed_limit_mps =
            speed_limit_mps;
    }
    let mut host = from_afar(&cities::bake(&plan), |config| config.density.per_km.vehicles = 60.0);
    let mut closest = f32::MAX;
    host.watch(120.0, |host| {
        let mut xs: Vec<f32> = host
            .world
            .frame()
            .dots(Kind::Vehicle)
            .iter()
            .filter(|dot| dot.alpha == 1.0)
            .map(|dot| dot.position[0])
            .collect();
        xs.sort_by(f32::total_cmp);
        closest = xs.windows(2).map(|pair| pair[1] - pair[0]).fold(closest, f32::min);
    });
    assert!((6.0..9.0).contains(&closest), "{closest}");
}

#[test]
fn a_dot_that_is_refused_a_stub_stays_until_it_must_fade() {
    let mut host = Host::on_grid(|config| config.budgets.stubs = PerKind::both(0)).filled();
    host.run(10.0);
    // A fade must start 103 m off, for an observer who may rush at it.
    assert_near(host.fullness(20, 110.0, 130.0).people, 1.0, 0.3);
    host.observers[0].velocity = [50.0, 0.0, 0.0];
    let mut watch = pops::PopWatch::default();
    for _ in 0..240 {
        watch.step(&mut host, 0..);
        assert_eq!(Kind::ON_LANES.map(|kind| host.count_between(kind, 0.0, 60.0)), [0.0; 2]);
    }
}

/// Whether two vehicles' boxes overlap: no side of either parts them.
fn overlap(driving: &Driving, pair: [&Instance; 2]) -> bool {
    let way = [0, 1].map(|axis| pair[1].position[axis] - pair[0].position[axis]);
    let sides = pair.map(|it| [it.heading, it.heading + std::f32::consts::FRAC_PI_2]);
    sides.as_flattened().iter().all(|&angle| {
        let reach_m = pair.map(|it| {
            let ([length_m, width_m], turn) = (driving.size_m(it.look), it.heading - angle);
            (length_m * turn.cos().abs() + width_m * turn.sin().abs()) / 2.0
        });
        (way[0] * angle.cos() + way[1] * angle.sin()).abs() < reach_m[0] + reach_m[1]
    })
}

#[test]
fn no_dot_drives_through_a_stub_that_is_seen() {
    for (per_km, speed_mps) in [(18.0, 0.0), (72.0, 0.0), (36.0, 14.0)] {
        let mut host = Host::on_grid(|config| {
            (config.density.per_km, config.budgets.actors) =
                (PerKind::new(0.0, per_km), PerKind::both(0));
            config.ranges.stubs_m.vehicles = 200.0;
        });
        (host.observers[0].fov_deg, host.dt) = (360.0, 0.1);
        host.move_to(-400.0, 7.0);
        host = host.filled();
        host.observers[0].velocity = [speed_mps, 0.0, 0.0];
        let (mut watch, mut met) = (pops::PopWatch::default(), 0);
        for _ in 0..600 {
            watch.step(&mut host, 0..);
            let (frame, observer) = (host.world.frame(), host.observers[0]);
            let is_seen = |it: &Instance| {
                it.alpha > 0.0
                    && level_distance(wide(it.position), observer.eye) < observer.view_m.into()
            };
            let dots: Vec<_> = frame.dots(Kind::Vehicle).iter().filter(is_seen).collect();
            for stub in frame.stubs(Kind::Vehicle).iter().filter(is_seen) {
                let apart_m =
                    |dot: &Instance| level_distance(wide(dot.position), wide(stub.position));
                for dot in dots.iter().filter(|dot| apart_m(dot) < 13.0) {
                    assert!(
                        !overlap(&host.world.config().driving, [&stub, dot]),
                        "{stub:?} {dot:?}"
                    );
                    met += 1;
                }
            }
        }
        assert!(met > 100, "{met}");
    }
}
