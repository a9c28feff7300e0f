//! Crossings with an island.

use glam::DVec3;
use throng::city::{LaneKind, LanePlan};
use throng::{Activity, Config, Input, Kind, Observer, World};
use throng_maps::Map;

use crate::sketch::Sketch;
use crate::support::*;

const ROAD: &str = "highway=secondary,sidewalk=both";
const CROSSING: &str = "highway=footway,footway=crossing";

fn road(tags: &str) -> Sketch {
    Sketch::new().way(&format!("{ROAD},{tags}"), &[[-200, 0], [0, 0], [200, 0]])
}

fn with_path(sketch: Sketch, tags: &str) -> Sketch {
    sketch.way(tags, &[[0, -15], [0, 0], [0, 15]])
}

/// The footways that have a crossing at each end.
fn islands(map: &Map) -> Vec<&LanePlan> {
    let is_kerb = |node| lanes(map, LaneKind::Crossing).any(|it| it.from == node || it.to == node);
    let is_island = |lane: &&LanePlan| {
        let is_across = spans(lane).all(|[from, to]| (to - from).x.abs() < 0.3);
        is_across && length_m(lane) < 6.0 && is_kerb(lane.from) && is_kerb(lane.to)
    };
    lanes(map, LaneKind::Footway).filter(is_island).collect()
}

fn assert_has_one_clear_island(sketch: &Sketch, case: &str) {
    let map = sketch.import();
    let [island] = islands(&map)[..] else { panic!("{case}: {:?}", islands(&map)) };
    assert!(length_m(island) > 1.5, "{case}");
    let roads = lanes(&map, LaneKind::Road).chain(lanes(&map, LaneKind::Connector));
    let straight =
        roads.flat_map(spans).filter(|[from, to]| (*to - *from).normalize().x.abs() > 0.98);
    for [from, to] in straight {
        for point in island.points.iter().copied().map(DVec3::from) {
            let along = ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
            // Half a bus and half a person.
            assert!(from.lerp(to, along).distance(point) > 1.55, "{case}: {from} {to} {point}");
        }
    }
}

#[test]
fn a_crossing_has_an_island_clear_of_the_traffic_however_that_is_tagged() {
    for tag in ["crossing:island=yes", "crossing=island", "traffic_calming=island"] {
        for lanes in ["lanes=2", "lanes=3", "lanes=4"] {
            let node = format!("highway=crossing,{tag}");
            let sketches = [
                road(lanes).node(&node, [0, 0]),
                with_path(road(lanes), CROSSING).node(&node, [0, 0]),
                with_path(road(lanes), "highway=footway").node(tag, [0, 0]),
                with_path(road(lanes), &format!("{CROSSING},{tag}")),
            ];
            for (number, sketch) in sketches.iter().enumerate() {
                assert_has_one_clear_island(sketch, &format!("{tag} {lanes} {number}"));
            }
        }
    }
    let along_road = road("traffic_calming=island").node("highway=crossing", [0, 0]);
    assert_has_one_clear_island(&along_road, "along the road");
    let by_junction = Sketch::new()
        .way(ROAD, &[[-200, 0], [0, 0], [12, 0], [200, 0]])
        .way("highway=residential", &[[0, -100], [0, 0], [0, 100]])
        .node("highway=crossing,crossing:island=yes", [12, 0]);
    assert_has_one_clear_island(&by_junction, "by a junction");
}

#[test]
fn a_crossing_without_an_island_is_in_one_part() {
    for tags in ["crossing=zebra", "crossing:island=no"] {
        let map = road("").node(&format!("highway=crossing,{tags}"), [0, 0]).import();
        assert_eq!(lanes(&map, LaneKind::Crossing).count(), 1);
    }
}

#[test]
fn the_island_of_a_dual_carriageway_is_its_median() {
    let sketch = Sketch::new()
        .way("highway=primary,oneway=yes", &[[-200, -4], [0, -4], [200, -4]])
        .way("highway=primary,oneway=yes", &[[200, 4], [0, 4], [-200, 4]])
        .way(&format!("{CROSSING},crossing:island=yes"), &[[0, -12], [0, -4], [0, 4], [0, 12]]);
    assert_has_one_clear_island(&sketch, "median");
}

#[test]
fn people_wait_on_an_island_while_traffic_passes() {
    let map = with_path(road(""), "highway=footway").node("crossing:island=yes", [0, 0]).import();
    let mut config = Config::default();
    (config.day_speed, config.density.per_km.people, config.density.per_km.vehicles) =
        (0.0, 200.0, 30.0);
    let mut world = World::new(map.bake().unwrap(), config).unwrap();
    let mut observer = Observer::new([0.0, 0.0, 20.0], [1.0, 0.0, 0.0]);
    (observer.fov_deg, observer.view_m) = (360.0, 30.0);
    let mut waits = 0;
    for _ in 0..6000 {
        world.step(&Input::new(0.1, &[observer])).unwrap();
        let is_passing = |it: throng::Stub| it.position[0].abs() < 2.0 && it.speed_mps > 4.0;
        let is_waiting = |it: throng::Stub| {
            it.activity == Activity::Waiting
                && it.position[0].abs() < 2.0
                && it.position[1].abs() < 1.3
        };
        let of = |kind| world.stubs().filter(move |stub| stub.kind == kind);
        waits += u32::from(of(Kind::Vehicle).any(is_passing) && of(Kind::Person).any(is_waiting));
    }
    assert!(waits > 0);
}
