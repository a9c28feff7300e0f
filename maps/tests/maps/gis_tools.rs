//! GeoJSON as OSMnx, `osmium export` and GDAL write it.

use serde_json::{Value, json};
use throng::city::{LaneFlags, LaneKind, WorkPointKind};
use throng_maps::{Map, Options};

use crate::drawn::{collection, feature, import, line};
use crate::sketch::open_bytes_with;
use crate::support::*;

fn drive_share(map: &Map) -> f64 {
    map.summary(&map.bake().unwrap()).largest_drive_component
}

/// How many road lanes run east, and how many west.
fn lanes_each_way(map: &Map) -> [usize; 2] {
    let east = |lane: &&throng::city::LanePlan| lane.points[0][0] < 0.0;
    let eastward = lanes(map, LaneKind::Road).filter(east).count();
    [eastward, lanes(map, LaneKind::Road).count() - eastward]
}

#[test]
fn a_street_that_osmnx_writes_in_both_directions_is_one_street() {
    let edge = |reversed: Value, line: Value| {
        let properties = json!({"osmid": 7, "highway": "residential", "oneway": false,
            "lanes:forward": "2", "lanes:backward": "1", "reversed": reversed});
        feature("LineString", properties, line)
    };
    let (east, west) = (json!([[10, 50], [10.003, 50]]), json!([[10.003, 50], [10, 50]]));
    for edges in [
        vec![edge(true.into(), west.clone()), edge(false.into(), east.clone())],
        vec![edge("False".into(), east.clone()), edge("True".into(), west.clone())],
        vec![edge(Value::Null, east), edge(Value::Null, west.clone())],
        vec![edge(true.into(), west)],
    ] {
        let map = import(&collection(&edges));
        assert!((map.road_km - 0.215).abs() < 0.001, "{edges:?}");
        assert_eq!(lanes_each_way(&map), [2, 1], "{edges:?}");
        assert_eq!(map.unused.count_of("lines that repeat another"), edges.len() as u64 - 1);
    }
}

#[test]
fn opposite_one_way_streets_on_one_line_are_both_kept() {
    let one_way = |line| feature("LineString", json!({"kind": "road", "oneway": true}), line);
    let both = [json!([[-99, 0], [99, 0]]), json!([[99, 0], [-99, 0]])].map(one_way);
    assert_eq!(import(&collection(&both)).road_km, 0.396);
}

#[test]
fn lists_and_gaps_that_python_turned_into_text_are_read() {
    let properties = json!({"osmid": "[1, 2]", "highway": "['primary', 'secondary']",
        "lanes": "['4', '2']", "bridge": "nan", "tunnel": "None", "name": "[\"St John's\", 'B']"});
    let map = import(&feature("LineString", properties, json!([[10, 50], [10.003, 50]])));
    assert_eq!(lanes_each_way(&map), [2, 2]);
    assert!(lanes(&map, LaneKind::Road).all(|lane| lane.points[0][2] == 0.0));
    assert!(map.plan.sources[0].ends_with("(St John's)"));
    assert_eq!(map.guessed.count_of("tags taken from the first of a list"), 1);
}

/// A closed way as `osmium export` writes it, with a footway that leads to it.
fn exported(tags: Value, has_line: bool) -> Map {
    let ring = json!([[10, 50], [10.001, 50], [10.001, 50.001], [10, 50.001], [10, 50]]);
    let turned = json!([[10, 50], [10, 50.001], [10.001, 50.001], [10.001, 50], [10, 50]]);
    let path = feature("LineString", json!({"highway": "footway"}), json!([[9.999, 50], [10, 50]]));
    let mut features = vec![path, feature("MultiPolygon", tags.clone(), json!([[turned]]))];
    features.extend(has_line.then(|| feature("LineString", tags, ring)));
    import(&collection(&features))
}

#[test]
fn a_closed_way_that_osmium_writes_as_line_and_polygon_is_what_its_tags_say() {
    let has_square = |map: &Map| map.plan.lanes.iter().any(|it| it.flags.contains(LaneFlags::AREA));
    let path = exported(json!({"highway": "footway"}), true);
    assert!(!has_square(&path) && path.footway_km > 0.4 && path.unused.kinds().is_empty());
    assert_eq!(path.plan.credit, "© OpenStreetMap contributors");
    assert!(has_square(&exported(json!({"highway": "pedestrian"}), false)));
    assert!(has_square(&exported(json!({"highway": "pedestrian", "place": "square"}), true)));
    let house = exported(json!({"building": "yes"}), true);
    assert!(house.plan.buildings.len() == 1 && house.unused.kinds().is_empty());
    let shop = exported(json!({"building": "yes", "shop": "bakery"}), true);
    let kinds = Vec::from_iter(shop.plan.work_points.iter().map(|point| point.kind));
    assert_eq!(kinds, [WorkPointKind::ShopWindow]);
}

#[test]
fn the_default_kind_of_line_is_not_given_to_what_openstreetmap_says_is_no_street() {
    let way = |tags, north: f64| feature("LineString", tags, json!([[10, north], [10.003, north]]));
    let ways = [way(json!({"highway": "primary"}), 50.0), way(json!({"railway": "rail"}), 50.001)];
    let mut options = Options::default();
    options.lines = Some("road".into());
    let map = open_bytes_with(collection(&ways).to_string().as_bytes(), &options).unwrap();
    assert!(map.road_km < 0.22 && map.unused.kinds() == [("railway=rail", 1)]);
}

#[test]
fn what_has_no_height_lies_on_the_terrain_that_the_other_lines_describe() {
    let slope = line("road", json!([[10, 50, 300], [10.003, 50, 320]]));
    let signal = feature("Point", json!({"kind": "signal"}), json!([10.0015, 50]));
    for across in [
        json!([[10.001, 49.999], [10.002, 50.001]]),
        json!([[10.0015, 49.999], [10.0015, 50]]),
        json!([[10.0015, 49.999, 0], [10.0015, 50.001, 0]]),
    ] {
        let map =
            import(&collection(&[slope.clone(), line("road", across.clone()), signal.clone()]));
        let mut heights = map.plan.lanes.iter().flat_map(|lane| &lane.points).map(|it| it[2]);
        assert!(heights.all(|height| (299.0..321.0).contains(&height)), "{across}");
        assert_eq!(drive_share(&map), 1.0, "{across}");
        assert_eq!(map.guessed.count_of("heights"), 2);
    }
    let quay = line("road", json!([[-200, 0, 5], [200, 0, 5]]));
    assert_eq!(
        drive_share(&import(&collection(&[quay, line("road", json!([[0, 0], [0, 200]]))]))),
        1.0
    );
}

#[test]
fn what_has_no_height_stays_at_zero_where_the_other_lines_come_down_to_it() {
    let viaduct = line("road", json!([[0, 0, 0], [300, 0, 20], [400, 0, 20], [500, 0, 20]]));
    let ground = line("road", json!([[0, 0], [0, 200], [450, 200], [450, -200]]));
    let map = import(&collection(&[viaduct, ground]));
    let points = lanes(&map, LaneKind::Road).flat_map(|lane| &lane.points);
    assert!(points.filter(|point| point[1].abs() > 50.0).all(|point| point[2] == 0.0));
    assert!(map.warnings.iter().any(|warning| warning.contains("put at zero")));
}
