//! Vertical clearance between ways.

use glam::DVec3;
use throng::city::LaneKind;
use throng_maps::Map;

use crate::sketch::*;
use crate::support::*;

/// Points half a metre apart on the lanes of one way.
fn points(map: &Map, way: usize) -> Vec<DVec3> {
    let own =
        [LaneKind::Road, LaneKind::Footway].map(|kind| Vec::from_iter(of_way(map, kind, way)));
    let along = |[from, to]: [DVec3; 2]| {
        let count = (2.0 * from.distance(to)).ceil();
        (0..=count as u32).map(move |step| from.lerp(to, f64::from(step) / count))
    };
    own.into_iter().flatten().flat_map(spans).flat_map(along).collect()
}

/// The minimum height of one way over another, where they overlap at a `wanted` place.
fn headroom_m(map: &Map, [upper, lower]: [usize; 2], wanted: impl Fn(DVec3) -> bool) -> f64 {
    let below = points(map, lower);
    let gaps = points(map, upper).into_iter().filter(|&top| wanted(top)).flat_map(|top| {
        below
            .iter()
            .filter(move |it| it.truncate().distance(top.truncate()) < 1.0)
            .map(move |it| top.z - it.z)
    });
    gaps.reduce(f64::min).expect("one lies over the other")
}

fn is_on_ground(map: &Map) -> bool {
    map.plan.lanes.iter().flat_map(|lane| &lane.points).all(|point| point[2] == 0.0)
}

fn steepest_road(map: &Map) -> f64 {
    let grades = lanes(map, LaneKind::Road).flat_map(spans);
    grades
        .map(|[from, to]| (to.z - from.z).abs() / (to - from).truncate().length())
        .fold(0.0, f64::max)
}

#[test]
fn a_roofed_road_or_a_low_bridge_is_on_the_ground() {
    for tags in [
        "highway=secondary,tunnel=avalanche_protector",
        "highway=service,tunnel=building_passage,layer=-1",
        "highway=secondary,bridge=low_water_crossing",
        "highway=path,bridge=boardwalk,layer=1",
        "highway=secondary,layer=1",
    ] {
        assert!(is_on_ground(&Sketch::road(tags).import()), "{tags}");
    }
}

#[test]
fn a_layer_alone_takes_a_way_over_or_under_one_that_it_crosses() {
    for (tags, order) in [
        ("highway=secondary,layer=1", [1, 0]),
        ("highway=secondary,layer=-1", [0, 1]),
        ("highway=footway,layer=-1", [0, 1]),
        ("highway=footway,level=-1", [0, 1]),
        ("highway=path,bridge=boardwalk,layer=1", [1, 0]),
    ] {
        let map = Sketch::road("highway=secondary").way(tags, &[[0, -100], [0, 100]]).import();
        assert_eq!(headroom_m(&map, order, |_| true), 5.5, "{tags}");
        assert!(points(&map, 0).iter().all(|point| point.z == 0.0));
    }
    let joined = Sketch::new()
        .way("highway=secondary", &[[-100, 0], [0, 0], [100, 0]])
        .way("highway=secondary,layer=1", &[[0, -100], [0, 0], [0, 100]]);
    assert!(is_on_ground(&joined.import()));
}

#[test]
fn a_square_lies_at_its_layer_unless_only_ways_on_the_ground_lead_to_it() {
    let outline = [[-40, -40], [40, -40], [40, 40], [-40, 40], [-40, -40]];
    let square = "highway=pedestrian,area=yes,layer=-1";
    let under_road = Sketch::road("highway=secondary")
        .way(square, &outline)
        .way("highway=footway,layer=-1", &[[40, 40], [90, 90]])
        .import();
    assert!((headroom_m(&under_road, [0, 1], |_| true) - 5.5).abs() < 0.001);
    assert!(points(&under_road, 2).iter().all(|point| (point.z + 5.5).abs() < 0.001));
    let alone = Sketch::new().way(square, &outline).way("highway=footway", &[[40, 40], [90, 90]]);
    assert!(is_on_ground(&alone.import()));
}

#[test]
fn the_ramp_to_a_tunnel_does_not_sink_the_street_over_it() {
    let map = Sketch::new()
        .way("highway=primary", &[[-200, 0], [-2, 0], [0, 0]])
        .way("highway=primary,tunnel=yes,layer=-1", &[[0, 0], [200, 0]])
        .way("highway=primary", &[[-2, 0], [6, 10], [18, 8], [20, 0], [20, -40], [20, -200]])
        .import();
    let headroom_m = headroom_m(&map, [2, 1], |_| true);
    assert!(headroom_m > 3.5 && steepest_road(&map) < 0.25, "{headroom_m} {}", steepest_road(&map));
    assert!(map.warnings.is_empty(), "{:?}", map.warnings);
}

#[test]
fn a_tunnel_that_leaves_another_and_runs_under_it_gets_clear_of_it() {
    let map = Sketch::new()
        .way("highway=service,tunnel=yes,layer=-1", &[[-100, 0], [0, 0], [300, 0]])
        .way("highway=service,tunnel=yes,layer=-2", &[[0, 0], [280, 1], [280, 100]])
        .import();
    // The map's middle is 100 m east of the fork.
    assert!(headroom_m(&map, [0, 1], |point| point.x > -65.0) > 3.5);
    assert!(steepest_road(&map) < 0.25);
}

#[test]
fn bridges_side_by_side_that_do_not_start_abreast_keep_their_ramps() {
    let half = |sketch: Sketch, y, start| {
        let road = "highway=primary,oneway=yes,lanes=2";
        sketch
            .way(road, &[[-200, y], [start, y]])
            .way(&format!("{road},bridge=yes"), &[[start, y], [200, y]])
    };
    assert!(steepest_road(&half(half(Sketch::new(), 0, 0), 7, 20).import()) < 0.085);
}

#[test]
fn ways_that_have_no_room_to_pass_over_each_other_get_a_warning() {
    let map = Sketch::new()
        .way("highway=primary", &[[-100, 0], [0, 0], [100, 0]])
        .way("highway=primary,bridge=yes", &[[0, 0], [3, 3], [4, -100]])
        .import();
    assert!(map.warnings[0].ends_with("no room for a ramp: 1"), "{:?}", map.warnings);
}
