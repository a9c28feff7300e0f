//! Turns, access, edges, squares and land use.

use std::collections::BTreeSet;

use throng::city::{LaneFlags, LaneKind, LanePlan};
use throng::{Config, EventKind, Input, Kind, Observer, Reason, World};
use throng_maps::{Fault, Map, Options};

use crate::sketch::*;
use crate::support::*;

/// Ways 0 to 3 meet at node 1, from the west, east, south and north.
fn crossroads(west: &str) -> Sketch {
    let road = "highway=residential";
    Sketch::new()
        .way(west, &[[-200, 0], [0, 0]])
        .way(road, &[[0, 0], [200, 0]])
        .way(road, &[[0, -200], [0, 0]])
        .way(road, &[[0, 0], [0, 200]])
}

/// The sources of the roads that connectors alone lead to from a lane.
fn exits<'a>(map: &'a Map, lane: &LanePlan) -> BTreeSet<&'a str> {
    let onward =
        map.plan.lanes.iter().filter(|next| next.from == lane.to && !next.admits.is_empty());
    let ends = onward.flat_map(|next| {
        if next.kind == LaneKind::Road {
            BTreeSet::from_iter(map.plan.source_of(next))
        } else {
            exits(map, next)
        }
    });
    ends.collect()
}

/// The exits of each lane of a way that heads east, from the north to the south.
fn exits_eastwards<'a>(map: &'a Map, way: &str) -> Vec<Vec<&'a str>> {
    let mut lanes: Vec<_> = lanes(map, LaneKind::Road)
        .filter(|lane| {
            map.plan.source_of(lane) == Some(way) && lane.points[0][0] < lane.points[1][0]
        })
        .collect();
    lanes.sort_by(|a, b| b.points[0][1].total_cmp(&a.points[0][1]));
    lanes.into_iter().map(|lane| exits(map, lane).into_iter().collect()).collect()
}

#[test]
fn arrows_decide_which_lane_turns_where_on_either_side_of_the_road() {
    for origin in [[10.0, 50.0], [-2.0, 53.0]] {
        let mut sketch =
            crossroads("highway=primary,oneway=yes,turn:lanes=left|left;through|right");
        sketch.origin = origin;
        let map = sketch.import();
        assert_eq!(
            exits_eastwards(&map, "way/0"),
            [vec!["way/3"], vec!["way/1", "way/3"], vec!["way/2"]]
        );
    }
}

#[test]
fn a_restriction_at_a_node_forbids_its_turn_or_all_others() {
    let members = [("from", "way", 0), ("via", "node", 1), ("to", "way", 3)];
    for (tags, wanted) in [
        ("restriction=no_left_turn", &["way/1", "way/2"][..]),
        ("restriction=only_left_turn", &["way/3"]),
        ("restriction:motorcar=no_left_turn", &["way/1", "way/2"]),
        ("restriction:hgv=no_left_turn", &["way/1", "way/2", "way/3"]),
        ("restriction=no_left_turn,except=psv;motorcar", &["way/1", "way/2", "way/3"]),
    ] {
        let map = crossroads("highway=residential")
            .relation(&format!("type=restriction,{tags}"), &members)
            .import();
        assert_eq!(exits_eastwards(&map, "way/0"), [wanted], "{tags}");
    }
}

#[test]
fn a_restriction_through_a_way_binds_only_those_who_came_by_its_first_road() {
    let road = "highway=residential";
    let sketch = crossroads(road).way(road, &[[-200, 0], [-400, 0]]);
    let dual = Sketch::new()
        .way(road, &[[-200, 0], [0, 0]])
        .way(road, &[[0, 0], [0, 25]])
        .way(road, &[[0, 25], [-200, 25]])
        .way(road, &[[0, 25], [0, 200]])
        .way(road, &[[0, -200], [0, 0]]);
    let map = dual
        .relation(
            "type=restriction,restriction=no_u_turn",
            &[("from", "way", 0), ("via", "way", 1), ("to", "way", 2)],
        )
        .import();
    assert_eq!(exits_eastwards(&map, "way/0"), [["way/3", "way/4"]]);
    let northwards = lanes(&map, LaneKind::Road).find(|lane| {
        map.plan.source_of(lane) == Some("way/1") && lane.points[0][1] < lane.points[1][1]
    });
    assert_eq!(exits(&map, northwards.unwrap()), ["way/2", "way/3"].into());
    let lost = sketch
        .relation(
            "type=restriction,restriction=no_u_turn",
            &[("from", "way", 0), ("via", "way", 77), ("to", "way", 2)],
        )
        .import();
    assert!(
        lost.warnings[0].starts_with("turn restrictions whose roads are missing"),
        "{:?}",
        lost.warnings
    );
}

#[test]
fn a_restriction_yields_where_it_would_cut_off_much_of_the_map() {
    let ring = "highway=residential,oneway=yes";
    let map = Sketch::new()
        .way(ring, &[[0, 0], [300, 0], [300, 300]])
        .way(ring, &[[300, 300], [0, 300], [0, 0]])
        .way(ring, &[[0, 0], [-100, -100]])
        .relation(
            "type=restriction,restriction=no_left_turn",
            &[("from", "way", 1), ("via", "node", 0), ("to", "way", 0)],
        )
        .import();
    assert!(map.summary(&map.bake().unwrap()).largest_drive_component > 0.85);
    assert!(map.warnings[0].starts_with("forbidden turns allowed"), "{:?}", map.warnings);
}

#[test]
fn every_lane_of_a_wide_ring_is_reachable_without_changing_lane_on_the_way() {
    let ring = "highway=primary,oneway=yes,lanes=3";
    let corners = [[0, 0], [150, 0], [300, 0], [300, 300], [0, 300], [0, 0]];
    let map = Sketch::new()
        .way(ring, &corners)
        .way("highway=residential", &[[150, 0], [150, -100]])
        .import();
    assert_eq!(map.summary(&map.bake().unwrap()).largest_drive_component, 1.0);
}

#[test]
fn access_closes_a_road_or_makes_it_quiet() {
    let west = |tags: &str| {
        let map = crossroads(&format!("highway=residential,{tags}")).import();
        let lane = lanes(&map, LaneKind::Road)
            .find(|lane| map.plan.source_of(lane) == Some("way/0"))
            .unwrap();
        let is_entered =
            lanes(&map, LaneKind::Road).any(|lane| exits(&map, lane).contains("way/0"));
        (!lane.admits.is_empty() && is_entered, (lane.busyness * 100.0).round())
    };
    assert_eq!(west("access=no,motorcar=yes"), (true, 40.0));
    assert_eq!(west("motor_vehicle=destination"), (true, 12.0));
    assert_eq!(west("access=private"), (true, 0.0));
    assert_eq!(west("vehicle=no,bus=yes"), (false, 0.0));
    let paths = |tags: &str| {
        lanes(
            &Sketch::road("highway=motorway").way(tags, &[[0, 50], [0, 150]]).import(),
            LaneKind::Footway,
        )
        .count()
    };
    assert_eq!(
        ["highway=footway,access=no", "highway=footway,access=no,foot=yes"].map(paths),
        [0, 1]
    );
}

#[test]
fn each_direction_has_its_own_limit() {
    let map =
        Sketch::road("highway=primary,maxspeed:forward=DE:zone30,maxspeed:backward=GB:nsl_single")
            .import();
    let mut limits: Vec<_> = lanes(&map, LaneKind::Road)
        .map(|lane| (lane.points[0][0] < 0.0, (lane.speed_limit_mps * 3.6).round()))
        .collect();
    limits.sort_by_key(|limit| limit.0);
    assert_eq!(limits, [(false, 97.0), (true, 30.0)]);
}

#[test]
fn a_lane_names_its_street_as_it_is_spelt_up_to_a_length() {
    let source = |name: &str| {
        let map = Sketch::road(&format!("highway=primary,name={name}")).import();
        map.plan.source_of(lanes(&map, LaneKind::Road).next().unwrap()).unwrap().to_owned()
    };
    assert_eq!(source(" Große Straße "), "way/0 (Große Straße)");
    assert_eq!(source(&"é".repeat(200)), format!("way/0 ({})", "é".repeat(80)));
}

#[test]
fn an_option_overrides_the_side_of_the_road() {
    let mut options = Options::default();
    options.keep_left = Some(true);
    let map = open_bytes_with(Sketch::road("highway=primary").xml().as_bytes(), &options).unwrap();
    let eastwards = lanes(&map, LaneKind::Road).find(|lane| lane.points[0][0] < 0.0).unwrap();
    assert!(map.plan.keep_left && eastwards.points[0][1] > 1.0);
}

#[test]
fn a_bbox_cuts_ways_at_its_border_where_people_and_vehicles_leave() {
    let sketch = Sketch::new()
        .way("highway=residential", &[[-900, 0], [0, 0], [900, 0]])
        .way("highway=residential", &[[-900, 500], [900, 500]]);
    let mut options = Options::default();
    options.bbox = Some([10.0 - 0.002, 49.999, 10.0 + 0.002, 50.001]);
    let map = open_bytes_with(sketch.xml().as_bytes(), &options).unwrap();
    assert!((map.road_km - 0.2868).abs() < 0.001, "{}", map.road_km);
    assert_eq!(lanes(&map, LaneKind::Connector).count(), 0);
    assert!(lanes(&map, LaneKind::Road).all(|lane| lane.flags.contains(LaneFlags::EDGE)));
    assert_eq!(map.check().unwrap(), []);

    let mut world = World::new(map.bake().unwrap(), Config::default()).unwrap();
    let observer = Observer::new([0.0, 20.0, 1.7], [0.0, 1.0, 0.0]);
    let (mut kinds, mut left) = (std::collections::HashMap::new(), [0; 2]);
    for _ in 0..6000 {
        world.step(&Input::new(0.1, &[observer])).unwrap();
        for event in world.frame().events() {
            kinds.extend(world.stub(event.stub).map(|stub| (event.stub, stub.kind)));
            if let EventKind::StubRetired { reason: Reason::DeadEnd, .. } = event.kind {
                left[usize::from(kinds[&event.stub] == Kind::Vehicle)] += 1;
            }
        }
    }
    assert!(left[0] > 20 && left[1] > 20, "{left:?}");

    options.bbox = Some([49.999, 9.998, 50.001, 10.002]);
    let error = open_bytes_with(sketch.xml().as_bytes(), &options).unwrap_err();
    assert!(
        matches!(&error.fault, Fault::Invalid(text) if text.contains("longitude comes first")),
        "{error}"
    );
}

#[test]
fn a_square_is_walked_all_over_but_for_its_holes() {
    let map = Sketch::new()
        .way("", &[[-40, -40], [40, -40], [40, 0], [40, 40]])
        .way("", &[[-40, -40], [-40, 0], [-40, 40], [40, 40]])
        .way("building=yes", &[[-15, -15], [15, -15], [15, 15], [-15, 15], [-15, -15]])
        .way("highway=footway", &[[-100, 0], [-40, 0]])
        .way("highway=footway", &[[40, 0], [100, 0]])
        .relation(
            "type=multipolygon,highway=pedestrian",
            &[("outer", "way", 0), ("outer", "way", 1), ("inner", "way", 2)],
        )
        .import();
    let web = || map.plan.lanes.iter().filter(|lane| lane.flags.contains(LaneFlags::AREA));
    let middles = || web().flat_map(spans).map(|[from, to]| from.midpoint(to));
    assert!(web().all(|lane| map.plan.source_of(lane) == Some("relation/0")));
    assert!(middles().all(|point| (15.0..40.0).contains(&point.abs().max_element())));
    assert_eq!(
        middles().map(|point| (point.x > 0.0, point.y > 0.0)).collect::<BTreeSet<_>>().len(),
        4
    );
    assert_eq!(map.summary(&map.bake().unwrap()).largest_walk_component, 1.0);
}

#[test]
fn land_use_gives_zones_and_shops_make_footways_busier() {
    let block = |x: i32| [[x, 8], [x + 200, 8], [x + 200, 90], [x, 90], [x, 8]];
    let mut sketch =
        Sketch::new().way("landuse=retail", &block(-300)).way("landuse=industrial", &block(100));
    for x in [-300, -100, 100] {
        sketch = sketch.way("highway=footway", &[[x, 0], [x + 200, 0]]);
    }
    let map =
        (0..15).fold(sketch, |sketch, shop| sketch.node("shop=bakery", [shop - 7, 5])).import();
    let facts = |lane: &LanePlan| {
        (map.plan.zones[usize::from(lane.zone)].name.as_str(), (lane.busyness * 100.0).round())
    };
    assert_eq!(
        Vec::from_iter(map.plan.lanes.iter().map(facts)),
        [("retail", 60.0), ("default", 90.0), ("industrial", 60.0)]
    );
    assert!(map.plan.zones[1].density.people > 1.0 && map.plan.zones[2].density.people < 1.0);
}

#[test]
fn relations_read_the_same_from_xml_in_any_order_and_from_pbf() {
    let sketch = crossroads("highway=residential")
        .way("", &[[20, 20], [80, 20], [80, 80], [20, 80], [20, 20]])
        .relation(
            "type=restriction,restriction=no_left_turn",
            &[("from", "way", 0), ("via", "node", 1), ("to", "way", 3)],
        )
        .relation("type=multipolygon,highway=pedestrian", &[("outer", "way", 4)]);
    let mut elements = sketch.elements();
    elements.reverse();
    let reversed = open_bytes(format!("<osm>{}</osm>", elements.concat()).as_bytes()).unwrap();
    assert!(reversed.plan.sources.contains(&"relation/1".into()));
    assert_eq!(reversed.to_bytes(), sketch.import().to_bytes());
    assert_eq!(reversed.to_bytes(), open_bytes(&sketch.pbf_blocks().concat()).unwrap().to_bytes());
}

#[test]
fn coordinates_and_points_convert_both_ways_across_a_large_city() {
    let map = Sketch::road("highway=primary").import();
    for point in [[0.0, 0.0], [60_000.0, -45_000.0], [-123.456, 64_000.0]] {
        let back = map.point_at(map.coordinates_of(point)).unwrap();
        assert!((back[0] - point[0]).hypot(back[1] - point[1]) < 1.0e-6);
    }
    let [longitude, latitude] = map.coordinates_of([0.0, 1112.29]);
    assert!((longitude - 10.0).abs() < 1.0e-7 && (latitude - 50.01).abs() < 1.0e-6);
}
