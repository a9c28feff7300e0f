//! Barriers on roads and paths.

use std::collections::HashSet;

use throng::Kind;
use throng::city::{LaneKind, LanePlan};
use throng_maps::Map;

use crate::sketch::{Sketch, open_bytes};
use crate::support::*;

fn open_to(map: &Map, kind: Kind) -> impl Iterator<Item = &LanePlan> {
    map.plan.lanes.iter().filter(move |lane| lane.admits.contains(kind.into()))
}

/// Whether the lanes of a kind join the west of the map to the east.
fn gets_through(map: &Map, kind: Kind) -> bool {
    let reaches = |lane: &LanePlan, side: f64| lane.points.iter().any(|it| it[0] * side > 60.0);
    let west = open_to(map, kind).filter(|lane| reaches(lane, -1.0));
    let (mut nodes, mut count): (HashSet<u64>, _) = (west.map(|lane| lane.to).collect(), 0);
    while std::mem::replace(&mut count, nodes.len()) != nodes.len() {
        for lane in open_to(map, kind) {
            if nodes.contains(&lane.from) || nodes.contains(&lane.to) {
                nodes.extend([lane.from, lane.to]);
            }
        }
    }
    open_to(map, kind).any(|lane| reaches(lane, 1.0) && nodes.contains(&lane.to))
}

fn barred(way: &str, barrier: &str) -> Map {
    Sketch::new().way(way, &[[-100, 0], [0, 0], [100, 0]]).node(barrier, [0, 0]).import()
}

#[test]
fn a_barrier_stops_those_that_its_kind_and_its_access_tags_say() {
    for (tags, cars_pass, people_pass) in [
        ("bollard", false, true),
        ("bollard,access=no", false, true),
        ("bollard,motor_vehicle=destination", false, true),
        ("bollard,bollard=rising,motorcar=yes", true, true),
        ("block,foot=no", false, false),
        ("jersey_barrier", false, true),
        ("chain", false, true),
        ("bus_trap", false, true),
        ("cycle_barrier", false, true),
        ("never_heard_of", false, true),
        ("kissing_gate,access=yes", false, true),
        ("turnstile,access=private", false, false),
        ("gate", true, true),
        ("gate,access=customers", true, true),
        ("gate,access=private", false, false),
        ("gate,access=no,foot=yes", false, true),
        ("gate,locked=yes", false, false),
        ("lift_gate,access=private", false, true),
        ("entrance,maxwidth:physical=1.5", false, true),
        ("toll_booth", true, true),
        ("cattle_grid", true, true),
        ("cattle_grid;bollard", false, true),
        ("kerb", true, true),
        ("kerb,kerb=raised", false, true),
        ("fence", false, false),
        ("wall,foot=yes", false, true),
        ("no", true, true),
    ] {
        let [road, path] = ["highway=tertiary", "highway=footway"]
            .map(|way| barred(way, &format!("barrier={tags}")));
        let passing = [(&road, Kind::Vehicle), (&road, Kind::Person), (&path, Kind::Person)];
        let passing = passing.map(|(map, kind)| gets_through(map, kind));
        assert_eq!(passing, [cars_pass, people_pass, people_pass], "{tags}");
    }
}

#[test]
fn cars_turn_round_well_short_of_a_barrier_on_both_sides() {
    for way in ["highway=tertiary", "highway=service", "highway=primary,lanes=4"] {
        let map = barred(way, "barrier=bollard");
        let mut points = open_to(&map, Kind::Vehicle).flat_map(|lane| &lane.points);
        assert!(points.all(|point| point[0].abs() > 2.0), "{way}");
        for road in lanes(&map, LaneKind::Road).filter(|it| it.points[0][0].abs() > 60.0) {
            assert!(lanes(&map, LaneKind::Connector).any(|lane| lane.from == road.to), "{way}");
        }
    }
}

#[test]
fn a_side_street_is_closed_up_to_its_barrier_if_no_car_could_turn_round_in_it() {
    for (way, barrier_y, is_open) in [
        ("highway=residential", 60, true),
        ("highway=residential", 12, false),
        ("highway=residential,oneway=yes", 60, false),
    ] {
        let map = Sketch::new()
            .way("highway=primary", &[[-100, -100], [0, -100], [100, -100]])
            .way(way, &[[0, -100], [0, -92]])
            .way(way, &[[0, -92], [0, barrier_y - 100], [0, 100]])
            .node("barrier=block", [0, barrier_y - 100])
            .import();
        let before_m = -93.0..f64::from(barrier_y - 100);
        let mut points = open_to(&map, Kind::Vehicle).flat_map(|lane| &lane.points);
        assert_eq!(points.any(|point| before_m.contains(&point[1])), is_open, "{way} {barrier_y}");
        assert!(gets_through(&map, Kind::Vehicle));
    }
}

#[test]
fn a_barrier_on_a_junction_bars_the_side_road_and_not_the_main_road() {
    let map = Sketch::new()
        .way("highway=primary", &[[-100, -50], [0, -50], [100, -50]])
        .way("highway=service", &[[0, -50], [0, 50]])
        .node("barrier=bollard", [0, -50])
        .import();
    assert!(gets_through(&map, Kind::Vehicle));
    let points = open_to(&map, Kind::Vehicle).flat_map(|lane| &lane.points);
    assert!(points.into_iter().all(|point| !(-47.0..-44.0).contains(&point[1])));
    assert!(map.summary(&map.bake().unwrap()).largest_drive_component < 0.8);
}

#[test]
fn a_barrier_that_is_a_point_in_geojson_stops_cars_too() {
    let feature = |properties: &str, kind: &str, coordinates: &str| {
        let geometry = format!(r#"{{"type":"{kind}","coordinates":{coordinates}}}"#);
        format!(r#"{{"type":"Feature","properties":{{{properties}}},"geometry":{geometry}}}"#)
    };
    let road = feature(r#""highway":"tertiary""#, "LineString", "[[-300,0],[300,0]]");
    let bollard = feature(r#""barrier":"bollard""#, "Point", "[0,0.2]");
    let text = format!(r#"{{"type":"FeatureCollection","features":[{road},{bollard}]}}"#);
    assert!(!gets_through(&open_bytes(text.as_bytes()).unwrap(), Kind::Vehicle));
}
