use throng::city::{LaneFlags, LaneKind, LanePlan, WorkPointKind};
use throng::{Kind, PerKind};
use throng_maps::{Fault, generate};

use crate::support::*;

#[test]
fn a_seed_gives_the_same_bits_on_every_machine() {
    let mut hash = crc32fast::Hasher::new();
    for lane in generated(1, 1500.0).plan.lanes {
        hash.update(&lane.id.to_le_bytes());
        lane.points.as_flattened().iter().for_each(|metres| hash.update(&metres.to_le_bytes()));
    }
    assert_eq!(hash.finalize(), 0xbd9a882b);
}

#[test]
fn another_seed_gives_another_city() {
    assert_eq!(generated(1, 800.0), generated(1, 800.0));
    assert_ne!(generated(1, 800.0).road_km, generated(2, 800.0).road_km);
}

#[test]
fn all_roads_and_all_footways_are_mutually_reachable_at_any_size() {
    for seed in 0..60 {
        let mut spec = spec(seed, 200.0 + 40.0 * seed as f64);
        spec.block_m = [120.0, 120.0, 90.0, 300.0][seed as usize % 4];
        let map = generate(&spec, &mut |_| {}).unwrap();
        let city = map.bake().unwrap();
        let summary = map.summary(&city);
        assert_eq!(summary.largest_walk_component, 1.0, "{spec:?}");
        assert_eq!(summary.largest_drive_component, 1.0, "{spec:?}");
        assert!(city.lanes().all(|lane| lane.next().any(|next| Some(next) != lane.twin())));
        assert_ids_are_unique(&map);
    }
}

#[test]
fn a_city_is_centred_on_the_origin_and_as_large_as_asked() {
    for (seed, size_m) in [(1, 300.0), (2, 1000.0), (3, 4000.0)] {
        let [low, high] = generated(seed, size_m).bake().unwrap().bounds();
        for axis in 0..2 {
            assert!((low[axis] + high[axis]).abs() < 0.15 * size_m, "{low:?} {high:?}");
            assert!((0.9..1.4).contains(&((high[axis] - low[axis]) / size_m)), "{low:?} {high:?}");
        }
    }
}

#[test]
fn the_default_city_has_every_feature() {
    let map = generated(1, 3000.0);
    let roads = || lanes(&map, LaneKind::Road);
    assert!(roads().any(|lane| lane.flags.contains(LaneFlags::ONE_WAY)));
    assert!(roads().any(|lane| lane.flags.is_empty() && lane.points.len() > 3));
    assert!(roads().all(|lane| (8.3..13.9).contains(&lane.speed_limit_mps)));
    assert!(lanes(&map, LaneKind::Footway).all(|lane| (3.0..=4.0).contains(&lane.width_m)));
    for kind in [LaneKind::Connector, LaneKind::Crossing] {
        assert!(lanes(&map, kind).all(|lane| lane.junction != 0));
        for group in 0..=2 {
            assert!(lanes(&map, kind).any(|lane| lane.signal_group == group));
        }
    }
    for zone in 0..map.plan.zones.len() {
        assert!(roads().any(|lane| usize::from(lane.zone) == zone));
    }
    use WorkPointKind::*;
    for kind in [BusStop, ShopWindow, Bench, Kerb] {
        assert!(map.plan.work_points.iter().any(|point| point.kind == kind));
    }
}

#[test]
fn bridges_rise_on_ramps_and_all_else_is_level() {
    let map = generated(1, 1500.0);
    assert!(map.plan.lanes.iter().any(|lane| lane.flags.contains(LaneFlags::BRIDGE)));
    for lane in lanes(&map, LaneKind::Road) {
        let top_m = lane.points.iter().map(|point| point[2]).fold(0.0, f64::max);
        assert!(if lane.flags.contains(LaneFlags::BRIDGE) { top_m > 3.0 } else { top_m == 0.0 });
        assert!(spans(lane).all(|[start, end]| (end - start).normalize().z.abs() < 0.1));
    }
}

#[test]
fn people_cross_roads_only_at_crossings() {
    for seed in 1..40 {
        assert_eq!(footways_over_roads(&generated(seed, 2500.0)), [] as [&LanePlan; 0]);
    }
}

#[test]
fn connectors_are_one_span_straight_on_and_three_in_a_turn_that_is_no_hairpin() {
    let map = generated(2, 1500.0);
    for lane in lanes(&map, LaneKind::Connector) {
        let ways: Vec<_> = spans(lane).map(|[start, end]| (end - start).normalize()).collect();
        assert!(
            matches!(ways.len(), 1 | 3) || ways[0].dot(ways[ways.len() - 1]) < -0.5,
            "{lane:?}"
        );
    }
    let straight = lanes(&map, LaneKind::Road).filter(|lane| lane.points.len() == 2).count();
    assert!(straight * 3 > lanes(&map, LaneKind::Road).count() * 2);
}

#[test]
fn a_crossing_is_not_green_with_the_traffic_that_drives_straight_over_it() {
    let city = generated(1, 1500.0).bake().unwrap();
    let crossings = || city.lanes().filter(|lane| lane.kind() == LaneKind::Crossing);
    assert!(crossings().all(|crossing| !crossing.conflicts().is_empty()));
    for crossing in crossings().filter(|lane| lane.signal_group() != 0) {
        let others = crossing.conflicts().iter().map(|&id| city.lane(id).unwrap());
        for straight in others.filter(|other| other.fragments().len() == 1) {
            assert_ne!(straight.signal_group(), crossing.signal_group());
        }
    }
}

#[test]
fn densities_average_near_one() {
    let map = generated(4, 6000.0);
    let city = map.bake().unwrap();
    let summary = map.summary(&city);
    let walk_km =
        summary.walk_km + lanes(&map, LaneKind::Crossing).map(length_m).sum::<f64>() / 1000.0;
    assert!((city.weighted_km(Kind::Person) / walk_km - 1.0).abs() < 0.1);
    assert!((city.weighted_km(Kind::Vehicle) / summary.drive_km - 1.0).abs() < 0.1);
}

#[test]
fn a_spec_grows_to_hold_the_weighted_length_asked_for_and_little_more() {
    let wishes = [(40.0, 1.0), (1.0, 60.0), (300.0, 100.0), (150.0, 400.0), (2500.0, 800.0)];
    for (seed, (people_km, vehicle_km)) in (1..).zip(wishes) {
        let wanted = PerKind::new(people_km, vehicle_km);
        let grown = spec(seed, 300.0).with_weighted_km(wanted);
        let city = generate(&grown, &mut |_| {}).unwrap().bake().unwrap();
        let [people, vehicles] = Kind::ON_LANES.map(|kind| city.weighted_km(kind) / wanted[kind]);
        let most = if grown.size_m > 2000.0 { 1.2 } else { 1.6 };
        assert!((1.0..most).contains(&people.min(vehicles)), "{grown:?}: {people} {vehicles}");
    }
}

#[test]
fn a_spec_never_shrinks_and_stops_growing_at_100_km() {
    for wanted_km in [0.0, 10.0, -1.0, f64::NAN] {
        assert_eq!(spec(1, 3000.0).with_weighted_km(PerKind::both(wanted_km)), spec(1, 3000.0));
    }
    assert_eq!(spec(1, 3000.0).with_weighted_km(PerKind::both(f64::INFINITY)).size_m, 100_000.0);
}

#[test]
fn a_city_100_km_across_bakes() {
    let mut spec = spec(1, 100_000.0);
    spec.block_m = 1000.0;
    generate(&spec, &mut |_| {}).unwrap().bake().unwrap();
}

#[test]
fn a_spec_out_of_range_is_refused_by_the_name_of_its_field() {
    let cases = [(f64::NAN, 120.0, "size_m"), (2.0e5, 120.0, "size_m"), (900.0, 0.0, "block_m")];
    for (size_m, block_m, field) in cases {
        let mut spec = spec(1, size_m);
        spec.block_m = block_m;
        let error = generate(&spec.with_weighted_km(PerKind::both(9.0)), &mut |_| {}).unwrap_err();
        assert!(matches!(error.fault, Fault::Spec(problem) if problem.starts_with(field)));
    }
}

#[test]
fn progress_rises_to_its_total() {
    let mut reports = Vec::new();
    generate(&spec(1, 6000.0), &mut |progress| reports.push(progress)).unwrap();
    assert!(reports.len() > 2 && reports.is_sorted_by_key(|report| report.done));
    assert!(reports.last().is_some_and(|last| last.done == last.total));
}

#[test]
fn a_summary_counts_footways_once_and_what_crosses_a_junction_not_at_all() {
    let map = generated(3, 800.0);
    let summary = map.summary(&map.bake().unwrap());
    let km = |kind| lanes(&map, kind).map(length_m).sum::<f64>() / 1000.0;
    assert!((summary.walk_km - km(LaneKind::Footway)).abs() < 0.01);
    assert!((summary.drive_km - km(LaneKind::Road)).abs() < 0.01);
}
