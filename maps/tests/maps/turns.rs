//! Dead ends, hairpins and corners, as cars drive them.

use std::collections::HashMap;
use std::f64::consts::{PI, TAU};

use glam::DVec3;
use throng::city::LaneKind;
use throng::{Config, Input, Kind, Observer, Stub, World};
use throng_maps::Map;

use crate::sketch::Sketch;
use crate::support::*;

/// A radius is measured over this much of a car's path.
const WAY_M: f64 = 3.0;

fn outline(world: &World, car: &Stub) -> [DVec3; 4] {
    let [length_m, width_m] = world.config().driving.size_m(car.look).map(f64::from);
    let along = glam::DVec2::from_angle(car.heading.into());
    [[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0]].map(|[ahead, left]| {
        let corner = along * (ahead * length_m) + along.perp() * (left * width_m);
        DVec3::from(car.position) + (corner / 2.0).extend(0.0)
    })
}

/// Whether one side of the first outline has all of the second outside it.
fn is_outside(first: [DVec3; 4], second: [DVec3; 4]) -> bool {
    (0..4).any(|at| {
        second.iter().all(|it| (first[(at + 1) % 4] - first[at]).cross(it - first[at]).z > 0.0)
    })
}

/// The minimum turning radius in five minutes of dense traffic. Also checks that no two cars touch.
fn min_radius_m(map: &Map) -> f64 {
    let mut config = Config::default();
    (config.day_speed, config.driving.bus_share) = (0.0, 0.0);
    (config.density.per_km.people, config.density.per_km.vehicles) = (0.0, 150.0);
    let mut world = World::new(map.bake().unwrap(), config).unwrap();
    let mut observer = Observer::new([0.0, 0.0, 20.0], [1.0, 0.0, 0.0]);
    observer.fov_deg = 360.0;
    let (mut marks, mut least_m) = (HashMap::new(), f64::MAX);
    for _ in 0..3000 {
        world.step(&Input::new(0.1, &[observer])).unwrap();
        let is_car = |stub: &Stub| stub.kind == Kind::Vehicle && stub.lane.is_some();
        let cars: Vec<Stub> = world.stubs().filter(is_car).collect();
        // A car that leaves its lane to reverse or turn round starts a new measurement.
        marks.retain(|id, _| cars.iter().any(|car| car.id == *id));
        for (place, car) in cars.iter().enumerate() {
            let (here, heading) = (DVec3::from(car.position), f64::from(car.heading));
            for other in cars[..place].iter().filter(|it| here.distance(it.position.into()) < 6.0) {
                let [a, b] = [car, other].map(|it| outline(&world, it));
                assert!(is_outside(a, b) || is_outside(b, a), "{car:?} touches {other:?}");
            }
            let mark = marks.entry(car.id).or_insert((here, heading));
            let chord_m = here.distance(mark.0);
            if chord_m > WAY_M {
                let turn = ((heading - mark.1 + PI).rem_euclid(TAU) - PI).abs();
                least_m = least_m.min(chord_m / (2.0 * (turn / 2.0).sin()));
                *mark = (here, heading);
            }
        }
    }
    least_m
}

#[test]
fn cars_turn_on_about_four_metres_without_touching_at_a_dead_end_a_hairpin_and_a_corner() {
    let mut radii_m = Vec::new();
    for tags in [
        "highway=residential",
        "highway=service,busyness=4",
        "highway=service,service=driveway,busyness=8",
    ] {
        let dead_ends = Sketch::road(tags);
        let corner = Sketch::new().way(tags, &[[-60, -60], [60, -60], [60, 60]]);
        let hairpin =
            Sketch::new().way(tags, &[[-80, -25], [80, 0]]).way(tags, &[[80, 0], [-80, 25]]);
        radii_m.push([dead_ends, corner, hairpin].map(|sketch| min_radius_m(&sketch.import())));
    }
    assert!(radii_m.as_flattened().iter().all(|it| (3.6..6.0).contains(it)), "{radii_m:?}");
}

#[test]
fn the_sidewalks_go_round_a_turning_loop() {
    let map = Sketch::road("highway=residential").import();
    let walks =
        || lanes(&map, LaneKind::Footway).chain(lanes(&map, LaneKind::Crossing)).flat_map(spans);
    for point in
        lanes(&map, LaneKind::Connector).flat_map(|it| &it.points).copied().map(DVec3::from)
    {
        for [from, to] in walks() {
            let along = ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
            assert!(from.lerp(to, along).distance(point) > 2.3, "{point} {from} {to}");
        }
    }
}
