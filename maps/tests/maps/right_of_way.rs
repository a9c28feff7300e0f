//! Signs, priority roads, roundabouts and signals.

use serde_json::json;
use throng::city::RightOfWay::{self, *};
use throng::city::{LaneFlags, LaneKind};
use throng_maps::{Builder, Curve, Map, Spline};

use crate::drawn::{collection, feature, import, line};
use crate::sketch::*;
use crate::support::*;

/// A main road from west to east, and a side road from south to north.
fn crossroads(main: &str) -> Sketch {
    Sketch::new()
        .way(&format!("highway=primary,{main}"), &[[-100, 0], [-12, 0], [0, 0], [100, 0]])
        .way("highway=tertiary", &[[0, -100], [0, -70], [0, -20], [0, 0], [0, 12], [0, 100]])
}

/// The right of way at the origin for traffic from the west, east, south and north.
fn approaches(map: &Map) -> [RightOfWay; 4] {
    [(0, -1.0), (0, 1.0), (1, -1.0), (1, 1.0)].map(|(axis, side)| {
        let starts_there = |[x, y, _]: [f64; 3]| {
            let [along, across] = if axis == 0 { [x, y] } else { [y, x] };
            across.abs() < 2.5 && (3.0..11.5).contains(&(along * side))
        };
        let connectors =
            lanes(map, LaneKind::Connector).filter(|lane| starts_there(lane.points[0]));
        let mut all: Vec<RightOfWay> = connectors.map(|lane| lane.right_of_way).collect();
        all.dedup();
        assert_eq!(all.len(), 1);
        all[0]
    })
}

#[test]
fn a_sign_is_for_those_who_come_to_its_junction() {
    const NONE: RightOfWay = Inferred;
    for (tags, place, expected) in [
        ("highway=stop,direction=forward", [0, -20], [NONE, NONE, Stop, NONE]),
        ("highway=stop,direction=backward", [0, 12], [NONE, NONE, NONE, Stop]),
        ("highway=give_way", [0, 12], [NONE, NONE, NONE, GiveWay]),
        ("highway=give_way", [-12, 0], [GiveWay, NONE, NONE, NONE]),
        ("traffic_sign=stop", [0, -20], [NONE, NONE, Stop, NONE]),
        ("highway=stop,stop=all", [0, -20], [Stop; 4]),
        ("highway=stop", [0, 0], [Stop; 4]),
        ("highway=stop,stop=minor", [0, 0], [NONE, NONE, Stop, Stop]),
        ("highway=give_way", [0, 0], [NONE, NONE, GiveWay, GiveWay]),
        ("highway=stop,direction=backward", [0, -20], [NONE; 4]),
        ("highway=stop", [0, -70], [NONE; 4]),
    ] {
        let map = crossroads("").node(tags, place).import();
        assert_eq!(approaches(&map), expected, "{tags} at {place:?}");
        let unused = map.unused.count_of("signs with no junction within 50 m");
        assert_eq!(unused, u64::from(expected == [NONE; 4]));
    }
}

#[test]
fn a_sign_reaches_past_a_driveway_and_a_change_of_way() {
    let map = Sketch::new()
        .way("highway=primary", &[[-100, 0], [0, 0], [100, 0]])
        .way("highway=tertiary", &[[0, -100], [0, -45], [0, -35]])
        .way("highway=tertiary", &[[0, 100], [0, 0], [0, -25], [0, -35]])
        .way("highway=service", &[[0, -25], [60, -25]])
        .node("highway=stop,direction=forward", [0, -45])
        .import();
    assert_eq!(approaches(&map), [Inferred, Inferred, Stop, Inferred]);
    assert_eq!(lanes(&map, LaneKind::Connector).filter(|it| it.right_of_way == Stop).count(), 3);
}

#[test]
fn a_priority_road_has_priority_and_signals_overrule_signs() {
    let map = crossroads("priority_road=designated").import();
    assert_eq!(approaches(&map), [Priority, Priority, Inferred, Inferred]);
    let map = crossroads("priority_road:backward=yes_unposted").import();
    assert_eq!(approaches(&map), [Inferred, Priority, Inferred, Inferred]);
    let signalled =
        crossroads("").node("highway=stop", [0, 12]).node("highway=traffic_signals", [0, 0]);
    assert_eq!(approaches(&signalled.import()), [Inferred; 4]);
}

#[test]
fn at_a_mini_roundabout_everybody_slows_and_gives_way() {
    let map = crossroads("").node("highway=mini_roundabout", [0, 0]).import();
    assert_eq!(approaches(&map), [GiveWay; 4]);
    let round =
        lanes(&map, LaneKind::Connector).filter(|it| it.flags.contains(LaneFlags::ROUNDABOUT));
    assert_eq!(round.filter(|lane| lane.speed_limit_mps < 6.0).count(), 12);
}

#[test]
fn signs_can_be_drawn_and_survive_an_export() {
    let roads =
        [line("primary", json!([[-200, 0], [200, 0]])), line("road", json!([[0, -200], [0, 200]]))];
    for (kind, place, expected) in [
        ("stop", [3, -15], [Inferred, Inferred, Stop, Inferred]),
        ("give way", [0, 0], [Inferred, Inferred, GiveWay, GiveWay]),
        ("mini_roundabout", [2, 3], [GiveWay; 4]),
    ] {
        let sign = feature("Point", json!({"kind": kind}), json!(place));
        let map = import(&collection(&[roads[0].clone(), roads[1].clone(), sign]));
        assert_eq!(approaches(&map), expected, "{kind}");
        assert_eq!(open_bytes(map.to_geojson().as_bytes()).unwrap(), map);
    }
}

#[test]
fn splines_have_a_right_of_way_and_signs() {
    let mut builder = Builder::default();
    for (id, [x, y]) in [(1, [100.0, 0.0]), (2, [0.0, 100.0])] {
        builder.splines.push(Spline::road(id, Curve::Polyline(vec![[-x, -y, 0.0], [x, y, 0.0]])));
    }
    builder.splines[0].right_of_way = Priority;
    builder.stop_signs.push([2.0, -14.0, 0.0]);
    builder.give_way_signs.push([-2.0, 14.0, 0.0]);
    assert_eq!(approaches(&builder.build().unwrap()), [Priority, Priority, Stop, GiveWay]);
    builder.stop_signs[0][0] = f64::NAN;
    assert!(builder.build().unwrap_err().to_string().contains("stop sign 0"));
}

fn signals(map: &Map) -> usize {
    map.summary(&map.bake().unwrap()).signals
}

#[test]
fn a_light_that_only_blinks_or_waits_for_an_emergency_has_no_cycle() {
    for (kind, count) in [("signal", 1), ("blinker", 0), ("emergency", 0), ("continuous_green", 0)]
    {
        let tags = format!("highway=traffic_signals,traffic_signals={kind}");
        let map = crossroads("").node(&tags, [0, 0]).import();
        assert_eq!(
            (signals(&map), map.unused.count_of("signals that have no cycle")),
            (count, 1 - count as u64)
        );
    }
}

#[test]
fn a_crossing_has_signals_if_its_way_or_any_of_its_nodes_says_so() {
    for (on_way, on_road, at_kerb, count) in [
        ("", "", "", 0),
        ("crossing=traffic_signals", "", "", 1),
        ("crossing:signals=yes", "", "", 1),
        ("", "crossing_ref=pelican", "", 1),
        ("", "", "crossing=traffic_signals", 1),
        ("", "crossing=traffic_signals,crossing:signals=no", "", 0),
    ] {
        let map = Sketch::new()
            .way("highway=secondary", &[[-100, 0], [0, 0], [100, 0]])
            .way(&format!("highway=footway,footway=crossing,{on_way}"), &[[0, -7], [0, 0], [0, 7]])
            .node(&format!("highway=crossing,{on_road}"), [0, 0])
            .node(at_kerb, [0, 7])
            .import();
        assert_eq!(signals(&map), count, "{on_way} {on_road} {at_kerb}");
        assert_eq!(lanes(&map, LaneKind::Crossing).any(|lane| lane.signal_group != 0), count == 1);
    }
}
