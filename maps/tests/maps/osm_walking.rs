//! Sidewalks, paths, crossings and work points.

use throng::city::{LaneFlags, LaneKind, LanePlan, WorkPointKind};
use throng_maps::Map;

use crate::sketch::*;
use crate::support::*;

/// How far north each long inferred sidewalk is, from south to north.
fn sidewalks_north_m(map: &Map) -> Vec<f64> {
    let inferred = |lane: &&LanePlan| lane.flags.contains(LaneFlags::INFERRED);
    let long = lanes(map, LaneKind::Footway).filter(inferred).filter(|lane| length_m(lane) > 50.0);
    let mut north_m: Vec<f64> = long.map(|lane| lane.points[0][1]).collect();
    north_m.sort_by(f64::total_cmp);
    north_m
}

fn walk_share(map: &Map) -> f64 {
    map.summary(&map.bake().unwrap()).largest_walk_component
}

fn street_with_middle(tags: &str) -> Sketch {
    Sketch::new().way(tags, &[[-100, 0], [0, 0], [100, 0]])
}

#[test]
fn sidewalks_follow_the_tags_or_else_the_class_of_road() {
    let cases: [(&str, &[f64]); 10] = [
        ("highway=residential", &[-1.0, 1.0]),
        ("highway=residential,sidewalk=left", &[1.0]),
        ("highway=residential,sidewalk=right", &[-1.0]),
        ("highway=residential,sidewalk:right=no", &[1.0]),
        ("highway=residential,sidewalk=none", &[]),
        ("highway=residential,sidewalk:both=separate", &[]),
        ("highway=service", &[-1.0]),
        ("highway=primary,maxspeed=100", &[]),
        ("highway=primary,maxspeed=100,sidewalk=both", &[-1.0, 1.0]),
        ("highway=motorway,maxspeed=50", &[]),
    ];
    for (tags, sides) in cases {
        let north_m = sidewalks_north_m(&Sketch::road(tags).import());
        assert_eq!(north_m.iter().map(|m| m.signum()).collect::<Vec<_>>(), sides, "{tags}");
    }
}

#[test]
fn a_mapped_sidewalk_is_not_doubled() {
    let map = Sketch::road("highway=residential,sidewalk=both")
        .way("highway=footway", &[[-100, 7], [100, 7]])
        .import();
    assert!(matches!(sidewalks_north_m(&map)[..], [north_m] if north_m < -5.0));
    assert_eq!(walk_share(&map), 1.0);
}

#[test]
fn a_dual_carriageway_has_no_sidewalks_in_its_median() {
    let map = Sketch::road("highway=primary,oneway=yes")
        .way("highway=primary,oneway=yes", &[[100, 16], [-100, 16]])
        .import();
    assert!(matches!(sidewalks_north_m(&map)[..], [south, north] if south < -8.0 && north > 8.0));
}

#[test]
fn a_path_mapped_to_the_middle_of_a_road_ends_at_its_sidewalk() {
    let map = street_with_middle("highway=primary")
        .way("highway=footway", &[[0, 0], [0, 80]])
        .way("highway=footway", &[[100, 0], [130, -80]])
        .import();
    let mapped = map.plan.lanes.iter().filter(|lane| !lane.flags.contains(LaneFlags::INFERRED));
    let mut points = mapped.filter(|lane| lane.two_way).flat_map(|lane| &lane.points);
    assert!(points.all(|point| point[0] > 0.0 || point[1] > 4.0));
    assert_eq!(walk_share(&map), 1.0);
}

#[test]
fn a_path_is_a_crossing_where_it_lies_over_a_road() {
    let map = street_with_middle("highway=primary,sidewalk=no")
        .way("highway=footway", &[[0, -80], [0, 0], [0, 80]])
        .import();
    let crossings: Vec<f64> = lanes(&map, LaneKind::Crossing).map(length_m).collect();
    assert!(matches!(crossings[..], [length_m] if (6.4..9.0).contains(&length_m)));
    assert_eq!((footways_over_roads(&map).len(), walk_share(&map)), (0, 1.0));
}

#[test]
fn a_signalled_crossing_is_laid_once_and_stops_the_traffic() {
    let street = street_with_middle("highway=primary")
        .node("highway=crossing,crossing=traffic_signals", [0, 0]);
    let path = [[0, -5], [0, 0], [0, 5]];
    for sketch in [street.clone(), street.way("highway=footway,footway=crossing", &path)] {
        let city = sketch.import().bake().unwrap();
        let signalled = city.lanes().filter(|lane| lane.signal_group() == 2 && !lane.is_reversed());
        let crossings: Vec<_> = signalled.collect();
        assert!(matches!(crossings[..], [lane] if lane.kind() == LaneKind::Crossing));
        let groups =
            crossings[0].conflicts().iter().map(|&id| city.lane(id).unwrap().signal_group());
        assert_eq!(groups.collect::<Vec<_>>(), [1, 1]);
    }
}

#[test]
fn a_gap_between_paths_is_closed_unless_a_motorway_is_in_it() {
    let paths = Sketch::new()
        .way("highway=footway", &[[-50, 12], [50, 12]])
        .way("highway=footway", &[[0, -12], [0, -112]]);
    assert_eq!(walk_share(&paths.import()), 1.0);
    assert!(walk_share(&paths.way("highway=motorway", &[[-100, 0], [100, 0]]).import()) < 0.6);
}

#[test]
fn steps_are_steps_and_a_cycleway_is_walked_only_if_it_says_so() {
    let map = Sketch::road("highway=steps,width=4")
        .way("highway=cycleway", &[[0, 100], [100, 100]])
        .way("highway=cycleway,foot=yes", &[[0, 200], [100, 200]])
        .import();
    let kinds: Vec<_> = map.plan.lanes.iter().map(|lane| (lane.kind, lane.width_m)).collect();
    assert_eq!(kinds, [(LaneKind::Steps, 4.0), (LaneKind::Footway, 2.5)]);
}

#[test]
fn stops_benches_and_shops_become_work_points_on_the_nearest_sidewalk() {
    let map = Sketch::road("highway=primary")
        .node("highway=bus_stop", [-50, 1])
        .node("amenity=bench", [0, 9])
        .way("building=yes,shop=bakery", &[[50, 20], [60, 20], [60, 30], [50, 20]])
        .node("amenity=bench", [0, 500])
        .import();
    let kinds: Vec<_> = map.plan.work_points.iter().map(|point| point.kind).collect();
    assert_eq!(kinds, [WorkPointKind::BusStop, WorkPointKind::Bench, WorkPointKind::ShopWindow]);
    let [stop, bench, shop] = [0, 1, 2].map(|index| map.plan.work_points[index].position[1]);
    assert!((3.2..7.0).contains(&stop) && (3.2..7.0).contains(&shop));
    assert!((bench - 9.0).abs() < 0.05, "a bench so near stays where it is mapped");
    assert_eq!(map.warnings.len(), 1);
}
