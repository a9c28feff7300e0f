use serde_json::{Value, json};
use throng::Kind;
use throng_maps::{Map, Problem};

use crate::drawn::{collection, feature, import};
use crate::support::*;

/// A square block of roads with sidewalks, and one more line, whose id is `odd`.
fn block_with(mut properties: Value, line: Value) -> Map {
    properties["id"] = "odd".into();
    let ring = json!([[0, 0], [100, 0], [200, 0], [200, 200], [100, 200], [0, 200], [0, 0]]);
    let road = |id, line| feature("LineString", json!({"kind": "road", "id": id}), line);
    import(&collection(&[
        road("ring", ring),
        road("lane", json!([[100, 0], [100, 200]])),
        feature("LineString", properties, line),
    ]))
}

/// Where the findings of a problem are, to the nearest ten metres. Each must name the odd line.
fn places(map: &Map, problem: Problem, kind: Kind) -> Vec<[i32; 2]> {
    let findings = map
        .check()
        .unwrap()
        .into_iter()
        .filter(|finding| (finding.problem, finding.kind) == (problem, kind));
    let named = findings
        .inspect(|finding| assert!(finding.sources.contains(&"feature/odd".into()), "{finding:?}"));
    named
        .map(|finding| [0, 1].map(|axis| (finding.position[axis] / 10.0).round() as i32 * 10))
        .collect()
}

#[test]
fn a_sound_city_has_nothing_to_fix() {
    assert_eq!(
        block_with(json!({"kind": "road"}), json!([[0, 100], [200, 100]])).check().unwrap(),
        []
    );
    assert_eq!(generated(1, 1500.0).check().unwrap(), []);
}

#[test]
fn an_island_is_found_once_for_each_kind() {
    let map = block_with(json!({"kind": "road"}), json!([[300, 0], [400, 0]]));
    assert_eq!(Kind::ON_LANES.map(|kind| places(&map, Problem::Island, kind).len()), [1, 1]);
    assert_eq!(
        places(
            &block_with(json!({"kind": "footway"}), json!([[30, 100], [70, 100]])),
            Problem::Island,
            Kind::Person
        ),
        [[50, 100]]
    );
}

#[test]
fn a_street_that_stops_is_a_dead_end_and_a_one_way_street_that_stops_is_a_trap() {
    let spur = json!([[200, 100], [300, 100]]);
    assert_eq!(
        places(&block_with(json!({"kind": "road"}), spur.clone()), Problem::DeadEnd, Kind::Vehicle),
        [[300, 100]]
    );
    assert_eq!(
        places(
            &block_with(json!({"kind": "footway"}), spur.clone()),
            Problem::DeadEnd,
            Kind::Person
        ),
        [[300, 100]]
    );
    for oneway in ["yes", "-1"] {
        assert_eq!(
            places(
                &block_with(json!({"kind": "road", "oneway": oneway}), spur.clone()),
                Problem::Trap,
                Kind::Vehicle
            )
            .len(),
            1
        );
    }
}

#[test]
fn a_road_drawn_on_another_is_an_overlap() {
    let map = block_with(
        json!({"kind": "road"}),
        json!([[100, 0], [100.5, 20], [100.5, 180], [100, 200]]),
    );
    assert!(matches!(places(&map, Problem::Overlap, Kind::Vehicle)[..], [[100, _]]));
}

#[test]
fn a_crossing_with_no_footway_beyond_leads_nowhere() {
    let map = block_with(json!({"kind": "crossing"}), json!([[196, 100], [230, 100]]));
    assert_eq!(places(&map, Problem::CrossingToNowhere, Kind::Person), [[230, 100]]);
}

#[test]
fn findings_are_written_in_the_coordinates_of_the_source() {
    let path = |id, line| feature("LineString", json!({"kind": "footway", "id": id}), line);
    let map = import(&collection(&[
        path("long", json!([[10, 50], [10.01, 50]])),
        path("\"short\"", json!([[10, 50.002], [10.002, 50.002]])),
    ]));
    let document: Value =
        serde_json::from_str(&map.findings_to_geojson(&map.check().unwrap())).unwrap();
    let island = &document["features"][0];
    assert_eq!(
        (&island["properties"]["problem"], &island["properties"]["sources"]),
        (&json!("island"), &json!("feature/\"short\""))
    );
    let [longitude, latitude] =
        [0, 1].map(|axis| island["geometry"]["coordinates"][axis].as_f64().unwrap());
    assert!((longitude - 10.001).abs() < 1.0e-6 && (latitude - 50.002).abs() < 1.0e-6);
}
