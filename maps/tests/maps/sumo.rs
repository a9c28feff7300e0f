use std::collections::BTreeSet;

use throng::city::{LaneFlags, LaneKind, LanePlan, RightOfWay};
use throng_maps::{Fault, Map, Options};

use crate::sketch::*;
use crate::support::*;

/// netconvert made it from a signalled crossroads, whose western arm has a bus lane.
pub fn text() -> String {
    std::fs::read_to_string(fixture("crossroads.net.xml")).unwrap()
}

pub fn import(text: &str) -> Map {
    let map = open_bytes(text.as_bytes()).unwrap();
    map.bake().unwrap();
    map
}

pub fn of_edge<'a>(
    map: &'a Map,
    kind: LaneKind,
    edge: &'a str,
) -> impl Iterator<Item = &'a LanePlan> {
    lanes(map, kind).filter(move |lane| {
        map.plan.source_of(lane).and_then(|name| name.strip_prefix("edge/")) == Some(edge)
    })
}

#[test]
fn lanes_keep_their_shapes_limits_and_permissions() {
    let map = import(&text());
    let roads = of_edge(&map, LaneKind::Road, "WC")
        .map(|lane| (lane.admits.is_empty(), lane.speed_limit_mps, lane.points[0][0]));
    assert_eq!(Vec::from_iter(roads), [(true, 13.89, 0.0), (false, 13.89, 0.0)]);
    let sidewalks =
        of_edge(&map, LaneKind::Footway, "WC").filter(|lane| lane.junction == 0 && lane.two_way);
    assert_eq!(Vec::from_iter(sidewalks.map(|lane| lane.width_m)), [2.0]);
    assert_eq!((map.plan.geo_origin, map.plan.keep_left), (None, false));
    assert!(import(&text().replacen("<net ", "<net lefthand=\"true\" ", 1)).plan.keep_left);
}

#[test]
fn connections_crossings_and_walking_areas_join_everything() {
    let map = import(&text());
    let summary = map.summary(&map.bake().unwrap());
    assert_eq!(
        (summary.crossings, summary.signals, lanes(&map, LaneKind::Connector).count()),
        (4, 1, 12)
    );
    assert_eq!((summary.largest_walk_component, summary.largest_drive_component), (1.0, 1.0));
    assert_eq!(map.check().unwrap(), []);
}

#[test]
fn signal_groups_follow_the_program_named_0() {
    let other = format!(
        "<tlLogic id=\"C\" programID=\"off\"><phase duration=\"9\" state=\"{}\"/></tlLogic></net>",
        "G".repeat(30)
    );
    let map = import(&text().replace("</net>", &other));
    let groups =
        |kind, edge| BTreeSet::from_iter(of_edge(&map, kind, edge).map(|lane| lane.signal_group));
    assert_eq!(
        ["NC", "SC", "EC", "WC"].map(|edge| groups(LaneKind::Connector, edge)),
        [[2], [2], [1], [1]].map(BTreeSet::from)
    );
    for crossing in lanes(&map, LaneKind::Crossing) {
        let [from, to] = spans(crossing).next().unwrap();
        // A crossing turns red before the traffic beside it, so it has a group of its own.
        assert_eq!(crossing.signal_group, if (to - from).y.abs() > 1.0 { 4 } else { 3 });
    }
}

#[test]
fn people_who_share_a_lane_with_cars_walk_beside_it() {
    let map = import(
        r#"<net><edge id="Straße" from="a" to="b"><lane speed="9" shape="0,0 100,0"/></edge><edge id="Strase" from="c" to="d"><lane allow="rail" speed="9" shape="0,9 100,9"/></edge></net>"#,
    );
    let [road, footway] = &map.plan.lanes[..] else { panic!("{:?}", map.plan.lanes) };
    assert_eq!(
        (road.kind, footway.flags, &*map.plan.sources[0]),
        (LaneKind::Road, LaneFlags::INFERRED, "edge/Straße")
    );
    assert!(footway.points.iter().all(|point| point[1] < -2.5));
}

/// Two edges in a row, with these attributes on each lane of the first, and on their connection.
pub fn two_edges(lanes: &[&str], connection: &str) -> String {
    let lane = |(index, attributes)| {
        let y = 3.2 * index as f64;
        format!(r#"<lane {attributes} speed="9" shape="0,{y} 100,{y}"/>"#)
    };
    let lanes: String = lanes.iter().enumerate().map(lane).collect();
    format!(
        r#"<net><edge id="in" from="a" to="b">{lanes}</edge>
        <edge id="out" from="b" to="c"><lane disallow="pedestrian" speed="9" shape="110,0 200,0"/></edge>
        <edge id=":b_0" function="internal"><lane allow="bus taxi" speed="9" shape="100,0 110,0"/></edge>
        <connection from="in" to="out" fromLane="0" toLane="0" {connection}/></net>"#
    )
}

#[test]
fn an_edge_has_one_sidewalk_however_many_lanes_allow_people() {
    for (lanes, flags) in [
        (&["", "", ""][..], LaneFlags::INFERRED),
        (&[r#"allow="pedestrian""#, "", ""], LaneFlags::empty()),
    ] {
        let map = import(&two_edges(lanes, ""));
        let sidewalks = of_edge(&map, LaneKind::Footway, "in").map(|lane| lane.flags);
        assert_eq!(Vec::from_iter(sidewalks), [flags]);
    }
}

#[test]
fn a_lane_for_deliveries_is_a_quiet_road_unless_it_is_a_bus_lane() {
    for (allow, is_open) in [("pedestrian delivery bicycle", true), ("bus delivery", false)] {
        let map = import(&two_edges(&[&format!(r#"allow="{allow}""#)], ""));
        let road = of_edge(&map, LaneKind::Road, "in").next().unwrap();
        assert_eq!((!road.admits.is_empty(), road.busyness == 0.1), (is_open, is_open), "{allow}");
        let connectors = lanes(&map, LaneKind::Connector)
            .map(|it| (it.is_reserved(), it.is_for(throng::Mode::Bus)));
        assert_eq!(Vec::from_iter(connectors), [(!is_open, true)]);
    }
}

#[test]
fn a_turn_that_is_for_other_vehicles_is_closed_to_cars() {
    for (connection, count) in
        [("", 1), (r#"allow="bus""#, 0), (r#"disallow="passenger""#, 0), (r#"via=":b_0_0""#, 0)]
    {
        let map = import(&two_edges(&[""], connection));
        assert_eq!(lanes(&map, LaneKind::Connector).count(), count, "{connection}");
        assert_eq!(map.unused.count_of("turns that are closed to cars"), 1 - count as u64);
    }
}

#[test]
fn a_link_has_the_right_of_way_of_its_state() {
    use RightOfWay::*;
    let states = [
        ("M", Priority),
        ("m", GiveWay),
        ("=", GiveWay),
        ("s", Stop),
        ("w", Stop),
        ("Z", Inferred),
    ];
    for (state, expected) in states {
        let map = import(&two_edges(&[""], &format!(r#"state="{state}""#)));
        assert_eq!(lanes(&map, LaneKind::Connector).next().unwrap().right_of_way, expected);
    }
}

#[test]
fn a_projection_may_be_an_epsg_code() {
    for name in ["EPSG:25832", "+init=epsg:32632"] {
        let placed = text()
            .replace("projParameter=\"!\"", &format!("projParameter=\"{name}\""))
            .replace("netOffset=\"150.00,150.00\"", "netOffset=\"-499850,-5538480.7\"");
        let [longitude, latitude] = import(&placed).plan.geo_origin.expect(name);
        assert!((longitude - 9.0).abs() < 1.0e-4 && (latitude - 50.0).abs() < 1.0e-4);
    }
}

#[test]
fn a_projected_network_is_placed_on_the_globe_and_can_be_cut() {
    let placed =
        text().replace("projParameter=\"!\"", "projParameter=\"+proj=utm +zone=32 +datum=WGS84\"");
    let placed = placed.replace("netOffset=\"150.00,150.00\"", "netOffset=\"-499850,-5538480.7\"");
    let [longitude, latitude] = import(&placed).plan.geo_origin.unwrap();
    assert!(
        (longitude - 9.0).abs() < 1.0e-5 && (latitude - 50.0).abs() < 1.0e-5,
        "{longitude} {latitude}"
    );
    let mut options = Options::default();
    options.bbox = Some([8.99, 49.99, 8.9995, 50.01]);
    let west = open_bytes_with(placed.as_bytes(), &options).unwrap();
    assert_eq!(
        BTreeSet::from_iter(west.plan.sources.iter().map(String::as_str)),
        ["edge/CW", "edge/WC"].into()
    );
    assert_eq!(west.check().unwrap(), []);
}

#[test]
fn a_damaged_network_gives_an_error_or_a_map_that_bakes() {
    let (whole, mut random) = (text().into_bytes(), Random(5));
    for _ in 0..200 {
        let place = random.below(whole.len() - 8);
        assert!(matches!(open_bytes(&whole[..=place]).unwrap_err().fault, Fault::CutShort));
        let mut damaged = whole.clone();
        for _ in 0..8 {
            let place = random.below(whole.len());
            damaged[place] = if whole[place].is_ascii_digit() {
                b"0123456789e-"[random.below(12)]
            } else {
                whole[place]
            };
        }
        if let Ok(map) = open_bytes(&damaged) {
            map.bake().unwrap();
        }
    }
}
