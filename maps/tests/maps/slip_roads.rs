//! Slip roads, and lanes that end.

use glam::{DVec2, DVec3};
use throng::city::{LaneFlags, LaneKind, LanePlan};
use throng_maps::{Map, open};

use crate::sketch::Sketch;
use crate::support::*;

const MOTORWAY_MPS: f64 = 110.0 / 3.6;

/// The speed that a connector's limit and its corners allow, at 3 m/s² sideways over up to 12 m.
fn speed_mps(map: &Map, connector: &LanePlan) -> f64 {
    let roads = || lanes(map, LaneKind::Road);
    let before = roads().find(|lane| lane.to == connector.from).and_then(|it| spans(it).last());
    let after = roads().find(|lane| lane.from == connector.to).and_then(|it| spans(it).next());
    let all = before.into_iter().chain(spans(connector)).chain(after);
    let ways: Vec<DVec2> = all.map(|[start, end]| (end - start).truncate()).collect();
    let corner_mps = |pair: &[DVec2]| {
        let over_m = pair[0].length().midpoint(pair[1].length()).min(12.0);
        (3.0 * over_m / pair[0].angle_to(pair[1]).abs()).sqrt()
    };
    ways.windows(2).map(corner_mps).fold(connector.speed_limit_mps.into(), f64::min)
}

/// A motorway along the x axis, with the given lane counts before and after the origin.
fn motorway([before, after]: [u8; 2]) -> Sketch {
    Sketch::new()
        .way(&format!("highway=motorway,lanes={before}"), &[[-500, 0], [0, 0]])
        .way(&format!("highway=motorway,lanes={after}"), &[[0, 0], [500, 0]])
}

/// Checks that the connectors are fast and that no two cross, and counts them.
fn fast_connectors(sketch: &Sketch) -> usize {
    let map = sketch.import();
    let connectors: Vec<_> = lanes(&map, LaneKind::Connector).collect();
    let ends_y = |lane: &LanePlan| [lane.points[0][1], lane.points[lane.points.len() - 1][1]];
    for connector in &connectors {
        assert!(speed_mps(&map, connector) > 0.7 * MOTORWAY_MPS, "{connector:?}");
        for other in &connectors {
            let ([a, b], [c, d]) = (ends_y(connector), ends_y(other));
            assert!((a - c) * (b - d) >= 0.0, "{connector:?} crosses {other:?}");
        }
    }
    connectors.len()
}

#[test]
fn a_slip_road_joins_and_leaves_by_the_nearest_lane_at_speed() {
    let ramp = "highway=motorway_link,oneway=yes,maxspeed=60";
    for y in [-10, -30, 10, 30] {
        for lanes in [2, 3] {
            let merge = motorway([2, lanes]).way(ramp, &[[-300, 3 * y], [-100, y], [0, 0]]);
            let fork = motorway([lanes, 2]).way(ramp, &[[0, 0], [100, y], [300, 3 * y]]);
            assert_eq!([&merge, &fork].map(fast_connectors), [3, 3]);
        }
    }
}

#[test]
fn a_lane_ends_and_begins_in_a_taper() {
    for lanes in [[3, 2], [2, 3], [2, 1], [4, 2]] {
        assert_eq!(fast_connectors(&motorway(lanes)), usize::from(lanes[0].max(lanes[1])));
    }
}

/// The others have ordinary junctions, or streets too short for a taper.
#[throng_test_data::test_on_real_maps]
fn most_shallow_connectors_into_real_fast_roads_allow_seven_tenths_of_the_limit() {
    let mut shares = Vec::new();
    for name in ["kingsway-bridges.osm", "krems.osm.gz", "monaco.osm.pbf", "newport.osm.pbf"] {
        let map = open(real_maps().join("osm").join(name), &mut |_| {}).unwrap();
        let one_way = || lanes(&map, LaneKind::Road).filter(|it| it.flags == LaneFlags::ONE_WAY);
        let way =
            |span: Option<[DVec3; 2]>| span.map(|[from, to]| (to - from).normalize()).unwrap();
        for road in one_way().filter(|lane| lane.speed_limit_mps > 25.0) {
            let is_shallow = |lane: &&LanePlan| {
                let from = one_way().find(|it| it.to == lane.from);
                from.is_some_and(|it| way(spans(it).last()).dot(way(spans(road).next())) > 0.85)
            };
            let joining = lanes(&map, LaneKind::Connector)
                .filter(|lane| lane.to == road.from && lane.signal_group == 0);
            let share = |lane| speed_mps(&map, lane) / f64::from(road.speed_limit_mps);
            shares.extend(joining.filter(is_shallow).map(share));
        }
    }
    let fast = shares.iter().filter(|&&share| share >= 0.7).count();
    assert!(fast * 4 >= shares.len() * 3 && fast > 50, "{fast} of {}", shares.len());
}
