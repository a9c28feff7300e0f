//! GeoJSON in and out, and splines.

use serde_json::{Value, json};
use throng::city::{LaneFlags, LaneKind, WorkPointKind};
use throng_maps::{Builder, Curve, Fault, Map, Options, Spline, open};

use crate::sketch::*;
use crate::support::*;

pub fn feature(kind: &str, properties: Value, coordinates: Value) -> Value {
    json!({"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}})
}

pub fn line(kind: &str, coordinates: Value) -> Value {
    feature("LineString", json!({"kind": kind}), coordinates)
}

pub fn collection(features: &[Value]) -> Value {
    json!({"type": "FeatureCollection", "features": features})
}

pub fn import(document: &Value) -> Map {
    let map = open_bytes(document.to_string().as_bytes()).unwrap();
    map.bake().unwrap();
    map
}

fn shares(map: &Map) -> [f64; 2] {
    let summary = map.summary(&map.bake().unwrap());
    [summary.largest_walk_component, summary.largest_drive_component]
}

#[test]
fn the_sample_level_has_what_its_properties_say() {
    let map = open(fixture("level.geojson"), &mut |_| {}).unwrap();
    let summary = map.summary(&map.bake().unwrap());
    assert_eq!((shares(&map), summary.signals, &*map.plan.credit), ([1.0; 2], 1, "© Café Games"));
    let avenue: Vec<_> = lanes(&map, LaneKind::Road)
        .filter(|lane| map.plan.source_of(lane) == Some("feature/avenue"))
        .collect();
    assert_eq!(avenue.len(), 8);
    assert!(
        avenue
            .iter()
            .all(|lane| lane.width_m == 3.5 && (lane.speed_limit_mps - 13.41).abs() < 0.01)
    );
    assert!(map.plan.lanes.iter().any(|lane| lane.flags.contains(LaneFlags::AREA)));
    assert!(map.plan.work_points.iter().any(|point| point.kind == WorkPointKind::BusStop));
    let market = map
        .plan
        .zones
        .iter()
        .position(|zone| zone.name == "market" && zone.density.people == 2.5)
        .unwrap();
    assert!(map.plan.lanes.iter().any(|lane| usize::from(lane.zone) == market));
}

#[test]
fn lines_are_joined_where_they_cross_or_nearly_meet_but_not_over_a_bridge() {
    let main = line("road", json!([[-200, 0], [200, 0]]));
    for end in [[0.0, 0.0], [0.0, -3.0], [0.0, 2.5], [0.0, 150.0], [-201.0, -2.0]] {
        let map = import(&collection(&[main.clone(), line("road", json!([[0, -200], end]))]));
        assert_eq!(shares(&map), [1.0; 2], "{end:?}");
    }
    let bridge = feature(
        "LineString",
        json!({"kind": "road", "bridge": true}),
        json!([[0, -200], [0, 200]]),
    );
    for other in [
        bridge,
        line("road", json!([[0, -200, 6], [0, 200, 6]])),
        line("road", json!([[0, -400], [0, -30]])),
    ] {
        assert!(shares(&import(&collection(&[main.clone(), other])))[1] < 0.6);
    }
}

#[test]
fn properties_are_read_as_tools_write_them() {
    let lanes_of = |properties: Value| {
        let map =
            import(&collection(&[feature("LineString", properties, json!([[-200, 0], [200, 0]]))]));
        Vec::from_iter(
            lanes(&map, LaneKind::Road)
                .map(|lane| (lane.points[0][0] < 0.0, (lane.speed_limit_mps * 3.6).round())),
        )
    };
    for properties in [
        json!({"KIND": "Road", "OneWay": true, "Lanes": 2.0, "speed": 40}),
        json!({"highway": "primary", "access": null, "other_tags": r#""note"=>"a \"b\"","oneway"=>"yes","lanes"=>"2","maxspeed"=>"40""#}),
        json!({"tags": {"highway": "primary", "oneway": "yes", "lanes": "2"}, "ext:maxspeed": "25 mph"}),
        json!({"fclass": "primary", "oneway": "F", "bridge": "F", "lanes": 2, "maxspeed": 40}),
    ] {
        assert_eq!(lanes_of(properties.clone()), [(true, 40.0); 2], "{properties}");
    }
}

#[test]
fn the_gaps_that_python_writes_are_absent_values() {
    let text = r#"{"id":"a \" NaN","type":"Feature","properties":{"kind":"road","lanes":NaN},"geometry":{"type":"LineString","coordinates":[[0,0],[300,0]]}}"#;
    let map = open_bytes(text.as_bytes()).unwrap();
    assert_eq!(
        (lanes(&map, LaneKind::Road).count(), &*map.plan.sources[0]),
        (2, "feature/a \" NaN")
    );
}

#[test]
fn lines_that_do_not_say_what_they_are_follow_the_option_or_are_footways() {
    let document =
        collection(&[feature("MultiLineString", Value::Null, json!([[[0, 0], [300, 0]]]))]);
    assert_eq!((import(&document).footway_km, import(&document).road_km), (0.3, 0.0));
    let mut options = Options::default();
    options.lines = Some("road".into());
    assert_eq!(open_bytes_with(document.to_string().as_bytes(), &options).unwrap().road_km, 0.3);
}

/// PROJ puts the middle of this road at the same place.
#[test]
fn a_national_grid_is_placed_on_the_globe() {
    let mut document =
        collection(&[line("road", json!([[651_309.903, 313_177.27], [651_509.903, 313_177.27]]))]);
    let unplaced = import(&document);
    assert_eq!((unplaced.plan.geo_origin, unplaced.offset_m), (None, [651_000.0, 313_000.0]));
    document["crs"] =
        json!({"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::27700"}});
    let map = import(&document);
    let [longitude, latitude] = map.plan.geo_origin.unwrap();
    assert!(
        (longitude - 1.71605).abs() < 1.0e-4 && (latitude - 52.65798).abs() < 1.0e-4,
        "{longitude} {latitude}"
    );
    assert!(map.plan.keep_left && (map.road_km - 0.2).abs() < 1.0e-3);
}

#[test]
fn web_mercator_is_unstretched_unless_it_is_only_a_label_on_local_metres() {
    let length_km = |north: f64| {
        let mut document = collection(&[line("road", json!([[0, north], [1000, north]]))]);
        document["crs"] = json!({"type": "name", "properties": {"name": "EPSG:3857"}});
        import(&document).road_km
    };
    assert!((length_km(8_399_737.9) - 0.5013).abs() < 1.0e-3 && length_km(70.0) == 1.0);
}

#[test]
fn a_small_level_is_metres_and_a_town_is_degrees() {
    assert_eq!(
        import(&collection(&[line("footway", json!([[-30, 5], [40, 5]]))])).footway_km,
        0.07
    );
    let town = import(&collection(&[line("footway", json!([[10, 50], [10, 50.01]]))]));
    assert!((town.footway_km - 1.11229).abs() < 1.0e-4);
}

#[test]
fn an_export_reads_back_as_the_same_city() {
    let opened = ["town.osm", "level.geojson", "crossroads.net.xml"]
        .map(|name| open(fixture(name), &mut |_| {}).unwrap());
    let far_out = import(&collection(&[line(
        "road",
        json!([[651_309.9, 313_177.2], [651_509.9, 313_177.2]]),
    )]));
    for mut map in opened.into_iter().chain([generated(2, 600.0), far_out]) {
        map.plan.zones[0].name = "a \"quoted\"\\ </script> zone".into();
        map.plan.zones[0].hourly.people = Some(std::array::from_fn(|hour| hour as f32 / 7.0));
        let back = open_bytes(map.to_geojson().as_bytes()).unwrap();
        assert!(back.to_bytes() == map.to_bytes(), "{}", map.plan.credit);
    }
}

#[test]
fn a_version_1_export_opens_with_its_values_and_a_newer_one_is_refused() {
    let text = std::fs::read_to_string(fixture("version-1.geojson")).unwrap();
    let map = open_bytes(text.as_bytes()).unwrap();
    let lane = &map.plan.lanes[0];
    assert_eq!(
        (lane.id, lane.kind, lane.flags, lane.width_m),
        (u64::MAX, LaneKind::Road, LaneFlags::BRIDGE | LaneFlags::ONE_WAY, 2.75)
    );
    assert_eq!(
        (&*map.plan.zones[usize::from(lane.zone)].name, map.plan.source_of(lane)),
        ("quay", Some("way/7"))
    );
    assert_eq!(
        (lane.points[1], map.plan.keep_left, map.plan.work_points[0].capacity),
        ([60.0, 0.0, 5.5], true, 3)
    );
    let newer = open_bytes(text.replace("\"version\":1", "\"version\":2").as_bytes());
    assert!(matches!(newer.unwrap_err().fault, Fault::NewerVersion(2)));
}

#[test]
fn bad_geojson_gets_an_error_that_names_the_feature_or_the_limit() {
    let error = |text: String| open_bytes(text.as_bytes()).unwrap_err().fault.to_string();
    let one = |feature: Value| {
        error(collection(&[line("road", json!([[0, 0], [300, 0]])), feature]).to_string())
    };
    assert!(
        one(line("road", json!([[0, 0], [1, "x"]]))).starts_with("feature #2: a position must be")
    );
    assert!(
        one(feature("Curve", json!({"id": 9}), json!([[0, 0]])))
            .starts_with("feature/9: \"Curve\" is not a type")
    );
    assert!(one(line("road", json!([[0, 0], [900_000, 0]]))).contains("128 km"));
    assert!(
        error(collection(&[line("road", json!([[47.6, -122.1], [47.7, -122.1]]))]).to_string())
            .contains("longitude comes first")
    );
    assert!(
        error(r#"{"crs":{"properties":{"name":"EPSG:1"}},"features":[]}"#.into())
            .contains("\"EPSG:1\" is not known")
    );
    assert!(error(r#"{"type":"Topology"}"#.into()).starts_with("wrong kind"));
    assert!(
        error(format!(r#"{{"features":[{}{}]}}"#, "[".repeat(100_000), "]".repeat(100_000)))
            .contains("127 deep")
    );
    let whole = std::fs::read(fixture("level.geojson")).unwrap();
    for length in (1..whole.trim_ascii_end().len()).step_by(7) {
        assert!(
            matches!(open_bytes(&whole[..length]).unwrap_err().fault, Fault::CutShort),
            "{length}"
        );
    }
}

#[test]
fn any_drawing_imports_and_bakes_and_can_be_checked() {
    let mut random = Random(11);
    for round in 0..150 {
        let side = [8, 40, 300][round % 3];
        let features: Vec<Value> = (0..1 + random.below(9))
            .map(|_| {
                let kind =
                    ["road", "primary", "footway", "crossing", "square", "signal"][random.below(6)];
                let points = Vec::from_iter((0..3 + random.below(3)).map(|_| {
                    [500 + random.below(side), random.below(side), random.below(40) / 37 * 3]
                }));
                match kind {
                    "square" => feature(
                        "Polygon",
                        json!({"kind": kind}),
                        json!([[points[0], points[1], points[2], [500, 999, 0], points[0]]]),
                    ),
                    "signal" => feature("Point", json!({"kind": kind}), json!(points[0])),
                    _ => feature(
                        "LineString",
                        json!({"kind": kind, "oneway": random.below(3) == 0}),
                        json!(points),
                    ),
                }
            })
            .collect();
        match open_bytes(collection(&features).to_string().as_bytes()) {
            Ok(map) => drop(map.check().unwrap()),
            Err(error) => assert!(matches!(error.fault, Fault::NoStreets), "{round}: {error}"),
        }
    }
}

#[test]
fn every_kind_of_spline_is_followed_to_a_tenth_of_a_metre() {
    let (radius, handle) = (100.0, 55.228);
    let round = (0..=24).map(|step| f64::from(step % 24) * std::f64::consts::TAU / 24.0);
    for curve in [
        Curve::Bezier(vec![
            [radius, 0.0, 0.0],
            [radius, handle, 0.0],
            [handle, radius, 0.0],
            [0.0, radius, 0.0],
        ]),
        Curve::Hermite(vec![
            [[radius, 0.0, 0.0], [0.0, 3.0 * handle, 0.0]],
            [[0.0, radius, 0.0], [-3.0 * handle, 0.0, 0.0]],
        ]),
        Curve::CatmullRom(
            round.map(|angle| [radius * angle.cos(), radius * angle.sin(), 0.0]).collect(),
        ),
    ] {
        let mut builder = Builder::default();
        builder.splines.push(Spline::footway(1, curve));
        let map = builder.build().unwrap();
        let mut middles = map.plan.lanes.iter().flat_map(spans).map(|[from, to]| from.midpoint(to));
        assert!(
            map.footway_km > 0.156 && middles.all(|point| (point.length() - radius).abs() < 0.14)
        );
    }
}

#[test]
fn splines_are_joined_into_junctions_with_signals_and_sidewalks() {
    let mut builder = Builder::default();
    let mut avenue = Spline::road(
        7,
        Curve::CatmullRom(vec![[-200.0, 0.0, 0.0], [0.0, 30.0, 0.0], [200.0, 0.0, 0.0]]),
    );
    avenue.lanes = [2, 1];
    let side = Spline::road(8, Curve::Polyline(vec![[20.0, -150.0, 0.0], [20.0, 27.0, 0.0]]));
    (builder.splines, builder.signals) = (vec![avenue, side], vec![[18.0, 28.0, 0.0]]);
    let map = builder.build().unwrap();
    assert_eq!((shares(&map), map.summary(&map.bake().unwrap()).signals), ([1.0; 2], 1));
    assert_eq!(
        lanes(&map, LaneKind::Road)
            .filter(|lane| map.plan.source_of(lane) == Some("spline/7"))
            .count(),
        6
    );

    builder.splines[1].curve = Curve::Polyline(vec![[0.0; 3], [f64::NAN; 3]]);
    assert!(builder.build().unwrap_err().to_string().starts_with("spline 8: curve must lie"));
    builder.splines[0].lanes = [0, 0];
    assert!(builder.build().unwrap_err().to_string().starts_with("spline 7: lanes must"));
}

#[test]
fn finished_lanes_that_could_not_be_baked_are_refused_when_they_are_read() {
    let street = json!([[0, 0], [50, 0]]);
    for (properties, coordinates, cause) in [
        (json!({"lane": "road"}), json!([[0, 0]]), "two or more"),
        (json!({"lane": "road", "width_m": -1}), street.clone(), "width_m"),
        (json!({"lane": "road", "busyness": -1}), street, "busyness"),
    ] {
        let document = collection(&[feature("LineString", properties, coordinates)]);
        let error = open_bytes(document.to_string().as_bytes()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_number_that_cannot_be_used_is_named_in_a_warning() {
    let warnings = |mut properties: Value| {
        properties["id"] = "quay".into();
        let street = feature("LineString", properties, json!([[0, 0], [400, 0]]));
        import(&collection(&[street])).warnings.join("\n")
    };
    for (kind, key, bad, good) in [
        ("road", "width", "n/a", "9"),
        ("road", "width", "900", "30 ft"),
        ("road", "lane_width", "wide", "3,5"),
        ("road", "lanes", "two", "2"),
        ("road", "speed", "fast", "30 mph"),
        ("footway", "width", "-2", "2"),
    ] {
        let told = warnings(json!({"kind": kind, key: bad}));
        assert!(told.contains(&format!("the {key} of")) && told.contains("quay"), "{key}: {told}");
        assert!(!warnings(json!({"kind": kind, key: good})).contains("unusable"), "{key}");
    }
}
