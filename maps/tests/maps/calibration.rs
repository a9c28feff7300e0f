//! Runs calibrated cities, and counts each member that crosses a line at each counter.

use std::collections::HashMap;

use glam::{DVec2, DVec3};
use serde_json::json;
use throng::{Config, Input, Kind, Observer, PerKind, World};
use throng_maps::{Columns, Counter, Counts, Fit, Map};

use crate::drawn::{collection, feature, import};
use crate::support::*;

/// For each fit, the hourly flow measured over `seconds`, with the clock stopped within `hour`.
pub fn flows(map: &Map, kind: Kind, fits: &[Fit], hour: usize, seconds: u32) -> Vec<f32> {
    let mut config = Config::default();
    (config.seed, config.hour, config.day_speed) = (99, hour as f32 + 0.3, 0.0);
    (config.budgets.stubs, config.budgets.dots) =
        (PerKind::new(300_000, 20_000), PerKind::both(400_000));
    (config.budgets.actors, config.budgets.occupants) = (PerKind::both(0), 0);
    (config.limits.observers, config.dot_output) = (fits.len() as u32, throng::DotOutput::None);
    config.limits.max_step_seconds = 0.2;
    let mut world = World::new(map.bake().unwrap(), config).unwrap();
    let line = |fit: &Fit| {
        let on_lane = world.city().nearest_lane(fit.position, kind, 1.0).unwrap();
        let lane = world.city().lane(on_lane.lane).unwrap();
        let off_m = |fragment: &throng::city::Fragment| {
            [fragment.start, fragment.end]
                .map(|end| DVec3::from(end).distance(fit.position.into()))
                .iter()
                .sum::<f64>()
                - DVec3::from(fragment.start).distance(fragment.end.into())
        };
        let fragment = lane.fragments().min_by(|a, b| off_m(a).total_cmp(&off_m(b))).unwrap();
        let half_m =
            if kind == Kind::Person { f64::from(lane.width_m()) / 2.0 + 0.5 } else { 16.0 };
        (
            DVec3::from(fit.position).truncate(),
            (DVec3::from(fragment.end) - DVec3::from(fragment.start)).truncate().normalize(),
            half_m,
        )
    };
    let lines: Vec<(DVec2, DVec2, f64)> = fits.iter().map(line).collect();
    let observer = |(id, fit): (u64, &Fit)| {
        let mut observer = Observer::new([fit.position[0], fit.position[1], 1.7], [0.6, 0.8, 0.0]);
        (observer.id, observer.body_m) = (id, [0.0; 2]);
        observer
    };
    let observers: Vec<Observer> = (0..).zip(fits).map(observer).collect();
    let (mut passes, mut sides, settling) = (vec![0; fits.len()], HashMap::new(), 240);
    for second in 0..settling + seconds {
        for _ in 0..5 {
            world.step(&Input::new(0.2, &observers)).unwrap();
        }
        let mut now = HashMap::new();
        for stub in world.stubs().filter(|stub| stub.kind == kind) {
            for (gate, &(point, along, half_m)) in lines.iter().enumerate() {
                let offset = DVec3::from(stub.position).truncate() - point;
                if offset.dot(along).abs() < 45.0 && offset.perp_dot(along).abs() < half_m {
                    let is_past = offset.dot(along) > 0.0;
                    passes[gate] += u32::from(
                        second >= settling && sides.get(&(stub.handle, gate)) == Some(&!is_past),
                    );
                    now.insert((stub.handle, gate), is_past);
                }
            }
        }
        sides = now;
    }
    passes.into_iter().map(|passes| passes as f32 * 3600.0 / seconds as f32).collect()
}

/// Each hour is run until 400 people, or 1,000 vehicles, should have passed the quietest counter.
pub fn assert_flows_match(map: &mut Map, kind: Kind, counters: &[Counter], hours: &[usize]) {
    let fits = map.calibrate(kind, counters, &mut |_| {}).unwrap();
    let map = Map::from_bytes(&map.to_bytes()).unwrap();
    for &hour in hours {
        let wanted: Vec<f32> =
            counters.iter().map(|counter| counter.hourly[hour].unwrap()).collect();
        let passes = PerKind::new(400.0, 1000.0)[kind];
        let seconds = passes * 3600.0 / wanted.iter().copied().fold(f32::MAX, f32::min);
        let flows = flows(&map, kind, &fits, hour, seconds as u32);
        println!("{hour}:00: {flows:.0?} for {wanted:.0?}");
        assert!(
            flows.iter().zip(&wanted).all(|(flow, wanted)| (flow / wanted - 1.0).abs() <= 0.15),
            "{hour}:00: {flows:?} for {wanted:?}"
        );
    }
}

/// The middle of a long lane near a point.
pub fn mid_block(map: &Map, kind: Kind, near: [f64; 2]) -> [f64; 2] {
    let lanes = map.plan.lanes.iter().filter(|lane| {
        lane.kind.traveller() == kind && lane.points.len() == 2 && length_m(lane) > 70.0
    });
    let middles = lanes.flat_map(spans).map(|[from, to]| from.midpoint(to).truncate());
    map.coordinates_of(
        middles.min_by_key(|middle| middle.distance(near.into()) as u64).unwrap().into(),
    )
}

fn curve(night: f32, morning: f32, evening: f32) -> [f32; 24] {
    std::array::from_fn(|hour| [night, morning, evening][hour / 8])
}

#[test]
fn each_counter_of_people_gets_its_own_flow_and_daily_curve() {
    let path = |points| feature("LineString", json!({"highway": "footway", "width": 4}), points);
    let block = |x: i32| {
        let [west, east] = [x + 40, x + 200];
        [
            path(json!([[west, 40], [east, 40], [east, 90], [west, 90], [west, 40]])),
            path(json!([[x + 80, 40], [x + 80, 90]])),
        ]
    };
    let mut map = import(&collection(&[block(-768), block(512)].concat()));
    let counters = [(-628.0, curve(50.0, 2400.0, 700.0)), (652.0, curve(0.0, 600.0, 1500.0))];
    let counters = counters.map(|(x, hourly)| Counter::new("quay", [x, 40.0], hourly));
    assert_flows_match(&mut map, Kind::Person, &counters, &[8, 17]);
}

#[test]
fn a_counter_of_vehicles_counts_both_directions_of_its_street() {
    let mut map = generated(5, 900.0);
    let counter =
        Counter::new("avenue", mid_block(&map, Kind::Vehicle, [0.0; 2]), curve(20.0, 350.0, 200.0));
    assert_flows_match(&mut map, Kind::Vehicle, &[counter], &[9]);
}

#[test]
fn counters_off_the_map_are_named_and_change_nothing() {
    let mut map = generated(5, 400.0);
    let before = map.clone();
    let error = map
        .calibrate(Kind::Person, &[Counter::new("far", [5000.0, 0.0], [9.0; 24])], &mut |_| {})
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("over 50 m from any lane in use, left out: 1 (far)") && map == before,
        "{error}"
    );
}

fn real_counts(name: &str) -> Vec<Counter> {
    Counts::open(real_maps().join("counts").join(name), &Columns::default()).unwrap().counters
}

#[test]
#[ignore = "it simulates hours of a crowded city"]
fn real_counts_of_people_are_met_on_a_generated_city() {
    let mut counters = real_counts("wuerzburg-2024.csv");
    let mut map = generated(6, 1300.0);
    for (counter, near) in
        counters.iter_mut().zip([[-400.0, -350.0], [400.0, -350.0], [0.0, 400.0]])
    {
        counter.coordinates = Some(mid_block(&map, Kind::Person, near));
    }
    assert_flows_match(&mut map, Kind::Person, &counters, &[9, 15]);
}

#[throng_test_data::test_on_real_maps]
fn real_counts_of_vehicles_are_met_on_a_motorway() {
    let mut counters = real_counts("i94-traffic.csv");
    let motorway = json!({"highway": "motorway", "lanes": 4, "maxspeed": "55 mph"});
    let mut map =
        import(&collection(&[feature("LineString", motorway, json!([[3000, 0], [-3000, 0]]))]));
    counters[0].coordinates = Some([0.0, 0.0]);
    assert_flows_match(&mut map, Kind::Vehicle, &counters, &[2, 5, 12, 16]);
}
