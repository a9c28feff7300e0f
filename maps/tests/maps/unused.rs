//! What an import counts as not used, or as guessed.

use serde_json::{Value, json};

use crate::drawn::{collection, feature, import};
use crate::sketch::{Sketch, open_bytes};

#[test]
fn what_is_unused_or_guessed_is_counted_and_survives_an_export() {
    let street = feature("LineString", Value::Null, json!([[0, 0], [300, 0]]));
    let point = feature("Point", Value::Null, json!([30, 5]));
    let map = import(&collection(&[street, point.clone(), point]));
    assert_eq!(map.unused.kinds(), [("points of no known kind", 2)]);
    assert_eq!(map.guessed.count_of("lines taken for footways"), 1);
    assert_eq!(map.warnings.last().unwrap(), "not used: points of no known kind (2)");
    assert_eq!(open_bytes(map.to_geojson().as_bytes()).unwrap(), map);
}

#[test]
fn every_feature_and_property_of_a_drawing_is_used_or_counted() {
    let point = |kind: &str| feature("Point", json!({"kind": kind}), json!([30, 9]));
    let street = json!({"kind": "road", "speed": 30, "lanse": 4, "name": "Quay", "fid": 1});
    let map = import(&collection(&[
        feature("LineString", street, json!([[0, 0], [300, 0]])),
        feature("LineString", json!({"kind": "road"}), json!([[5, 5], [5, 5]])),
        feature("LineString", json!({"kind": "canal"}), json!([[0, 50], [300, 50]])),
        json!({"type": "Feature", "properties": {"kind": "road"}, "geometry": null}),
        point("bench"),
        point("kiosk"),
        point("kiosk"),
    ]));
    let once =
        ["features with no geometry", "kind=canal", "lines with no length", "property lanse"];
    assert_eq!(
        map.unused.kinds(),
        [&[("kind=kiosk", 2)][..], &once.map(|kind| (kind, 1))].concat()
    );
    assert!(map.warnings.iter().any(|warning| warning.contains("such as feature #3")));
}

#[test]
fn every_tagged_element_of_openstreetmap_is_used_or_counted() {
    let ring = [[0, 50], [30, 50], [30, 80], [0, 50]];
    let sketch = Sketch::road("highway=primary")
        .way("highway=raceway,name=Ring", &[[0, 20], [90, 20]])
        .way("building=yes,addr:street=Quay", &ring)
        .way("landuse=retail", &ring)
        .way("landuse=retail", &ring[..3])
        .node("highway=traffic_signals", [90, 20])
        .node("amenity=bench", [5, 9])
        .node("note=check", [6, 9])
        .relation("type=route,route=ferry", &[("", "way", 0)])
        .relation("type=multipolygon,highway=pedestrian", &[("outer", "way", 77)]);
    let kinds = [
        "highway=pedestrian",
        "highway=raceway",
        "highway=traffic_signals",
        "landuse=retail",
        "other nodes",
        "route=ferry",
    ];
    assert_eq!(sketch.import().unused.kinds(), kinds.map(|kind| (kind, 1)));
    assert_eq!(open_bytes(&sketch.pbf_blocks().concat()).unwrap(), sketch.import());
}

#[test]
fn past_a_thousand_kinds_the_rest_are_counted_together_in_any_order() {
    let point = |kind| feature("Point", json!({"kind": format!("k{kind}")}), json!([kind, 9]));
    let street = feature("LineString", json!({"kind": "road"}), json!([[0, 0], [300, 0]]));
    let mut features = Vec::from_iter((0..1200).map(point).chain([street]));
    let map = import(&collection(&features));
    assert_eq!((map.unused.kinds().len(), map.unused.kinds()[1000]), (1001, ("other kinds", 200)));
    assert_eq!(open_bytes(map.to_geojson().as_bytes()).unwrap().unused, map.unused);
    features.reverse();
    assert_eq!(import(&collection(&features)).unused, map.unused);
}
