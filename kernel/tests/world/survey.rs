//! Cities so large that a survey takes several steps, and that the dots' passes are divided.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use throng::city::{CityPlan, LaneKind};
use throng::*;

use crate::support::executors::Ordered;
use crate::support::*;

/// Roads from west to east, every 250 m over a square of 12 km. Each has a point every 10 m.
fn plain() -> Arc<City> {
    static PLAIN: OnceLock<Arc<City>> = OnceLock::new();
    let bake = || {
        let mut plan = CityPlan::default();
        for y in (-24..=24).map(|row| f64::from(row) * 250.0) {
            let points: Vec<_> = (-600..=600).map(|x| [f64::from(x) * 10.0, y]).collect();
            cities::add(&mut plan, LaneKind::Road, &points);
        }
        cities::bake(&plan)
    };
    PLAIN.get_or_init(bake).clone()
}

/// A budget that covers most of the plain, and an observer who looks north.
fn on_plain(dot_output: DotOutput) -> Host {
    let config = config(|config| {
        config.dot_output = dot_output;
        config.density.per_km.vehicles = 25.0;
        config.budgets.dots = PerKind::new(0, 10_000);
        config.budgets.stubs = PerKind::new(0, 100);
        config.ranges.grow_to_budget = true;
        config.limits.observers = 100;
    });
    let mut host = Host::new(&plain(), config);
    host.observers[0] = Observer::new([0.0, -1100.0, 1.7], [0.0, 1.0, 0.0]);
    host.observers[0].view_m = 2000.0;
    host
}

/// Asserts that `culled` gives every dot of `all` that is well inside any observer's view.
fn assert_none_in_view_is_culled(all: &Host, culled: &Host) {
    let given: HashSet<_> = culled.world.frame().dots(Kind::Vehicle).slot.iter().collect();
    let sees = |observer: &Observer, point: [f64; 3]| {
        let distance_m = level_distance(point, observer.eye);
        let ahead_m = (0..2).map(|it| (point[it] - observer.eye[it]) * wide(observer.facing)[it]);
        distance_m < observer.view_m.into() && ahead_m.sum::<f64>() > 0.9 * distance_m
    };
    let dots = all.world.frame().dots(Kind::Vehicle);
    let seen =
        dots.iter().filter(|dot| all.observers.iter().any(|it| sees(it, wide(dot.position))));
    assert!(seen.inspect(|dot| assert!(given.contains(&dot.slot), "{dot:?}")).count() > 50);
    assert!(given.len() < dots.len() / 2);
}

#[test]
fn every_dot_in_view_is_given_at_any_speed_and_in_the_step_of_a_jump() {
    let mut hosts = [DotOutput::All, DotOutput::InView].map(|output| on_plain(output).filled());
    for speed_mps in [40.0, 110.0, 300.0] {
        for step in 0..90 {
            for host in &mut hosts {
                host.observers[0].velocity = [0.0, speed_mps, 0.0];
                if step == 47 {
                    host.move_to(f64::from(speed_mps) * 5.0, -2000.0);
                }
                host.step();
            }
            // The host has moved its observer on since the step.
            let eye = hosts[0].observers[0].eye;
            hosts[0].observers[0].eye[1] -= f64::from(speed_mps) * DT;
            assert_none_in_view_is_culled(&hosts[0], &hosts[1]);
            hosts[0].observers[0].eye = eye;
        }
    }
}

#[test]
fn observers_who_stand_together_are_each_given_what_they_see() {
    for count in [5, 100] {
        let hosts = [DotOutput::All, DotOutput::InView].map(|output| {
            let mut host = on_plain(output);
            let observer = |index: u8| {
                let (sin, cos) = f32::from(index).sin_cos();
                let position = [f64::from(index) * 0.6, 100.0, 1.7];
                let mut observer = Observer::new(position, [cos, sin, 0.0]);
                observer.view_m = 2000.0 - f32::from(index % 3) * 600.0;
                observer
            };
            host.observers = (0..count).map(observer).collect();
            host.filled()
        });
        assert_none_in_view_is_culled(&hosts[0], &hosts[1]);
    }
}

#[test]
fn a_smaller_budget_is_spent_on_the_nearest_cells() {
    let mut host = on_plain(DotOutput::All).filled();
    host.configure(|config| config.budgets.dots.vehicles = 5000);
    host.observers[0].velocity = [20.0, 0.0, 0.0];
    host.run(5.0);
    let (dots, range_m) =
        (host.stats().dots.vehicles, f64::from(host.stats().dot_range_m.vehicles));
    assert!((4500..=5000).contains(&dots), "{dots}");
    assert_eq!(host.count_between(Kind::Vehicle, range_m + 600.0, 20_000.0), 0.0);
    let [count, expected] = [Host::count_between, Host::expected_between]
        .map(|of| of(&host, Kind::Vehicle, 0.0, range_m - 300.0));
    assert_near(count, expected, 0.1);
}

#[test]
fn neither_the_executor_nor_a_restore_during_a_survey_changes_the_bits() {
    let run = |executor: Option<Arc<Ordered>>| {
        let mut host = on_plain(DotOutput::InView).filled();
        (host.observers[0].velocity, host.dt) = ([30.0, 0.0, 0.0], 0.05);
        let (mut bytes, mut shown) = (Vec::new(), Vec::new());
        for _ in 0..12 {
            if let Some(executor) = &executor {
                host.world.snapshot(&mut bytes).unwrap();
                host.world = World::new(plain(), *host.world.config()).unwrap();
                host.world.restore(&bytes).unwrap();
                host.world.set_executor(executor.clone());
            }
            shown.extend(host.step().dots(Kind::Vehicle).iter());
        }
        (host.world.state_hash(), shown)
    };
    let expected = run(None);
    for executor in Ordered::all() {
        assert!(run(Some(executor.clone())) == expected, "{}", executor.name);
    }
}
