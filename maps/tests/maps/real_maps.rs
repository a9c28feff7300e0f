//! Tests on real extracts. `THRONG_MAPS` names a folder that holds them and their `facts.json`.

use std::fs;

use std::path::PathBuf;

use serde_json::Value;
use throng::city::LaneKind;
use throng_maps::{Columns, Counts, Fault, open};

use crate::sketch::open_bytes;
use crate::support::*;

/// The files in one of the folders, each with what other tools measured in it.
fn files(kind: &str) -> Vec<(PathBuf, Value)> {
    let folder = real_maps();
    let facts = fs::read(folder.join("facts.json")).unwrap();
    let facts: serde_json::Map<String, Value> = serde_json::from_slice(&facts).unwrap();
    let extracts = facts.into_iter().filter(|(name, _)| name.starts_with(kind));
    let extracts: Vec<_> = extracts.map(|(name, facts)| (folder.join(name), facts)).collect();
    assert!(!extracts.is_empty());
    extracts
}

#[throng_test_data::test_on_real_maps]
fn every_extract_bakes_with_its_measured_length_and_stays_connected() {
    for (path, facts) in files("osm/") {
        let map = open(&path, &mut |_| {}).unwrap();
        let summary = map.summary(&map.bake().unwrap());
        let fact = |name: &str| facts[name].as_f64().unwrap();
        let context = format!("{}: {summary:?}", path.display());
        assert!((summary.road_km / fact("road_km") - 1.0).abs() < 0.005, "{context}");
        assert!((summary.footway_km / fact("footway_km") - 1.0).abs() < 0.005, "{context}");
        assert!(summary.largest_walk_component > 0.9, "{context}");
        assert!(
            (summary.largest_drive_component - fact("road_connected_share")).abs() < 0.05,
            "{context}"
        );
        assert!(!map.warnings.iter().any(|warning| warning.contains("thickly")), "{context}");
        let footways = lanes(&map, LaneKind::Footway).count();
        assert!(footways_over_roads(&map).len() <= footways / 100, "{context}");
        assert_ids_are_unique(&map);
    }
}

#[throng_test_data::test_on_real_maps]
fn a_cut_extract_is_refused_and_a_damaged_one_never_panics() {
    let mut random = Random(7);
    for (path, _) in files("osm/") {
        let bytes = fs::read(&path).unwrap();
        for _ in 0..4 {
            let place = 1 + random.below(bytes.len() - 16);
            let cut = open_bytes(&bytes[..place]).map(|map| map.road_km).unwrap_err();
            assert!(matches!(cut.fault, Fault::CutShort), "{} at {place}: {cut}", path.display());
            let mut damaged = bytes.clone();
            damaged[place] ^= 1 << random.below(8);
            if let Ok(map) = open_bytes(&damaged) {
                map.bake().unwrap();
            }
        }
    }
}

#[throng_test_data::test_on_real_maps]
fn every_sumo_network_keeps_its_lengths_crossings_and_lights() {
    for (path, facts) in files("sumo/") {
        let map = open(&path, &mut |_| {}).unwrap();
        let summary = map.summary(&map.bake().unwrap());
        let fact = |name: &str| facts[name].as_f64().unwrap();
        let context = format!("{}: {summary:?}", path.display());
        for (km, name) in [(summary.drive_km, "drive_km"), (summary.walk_km, "walk_km")] {
            assert!((km - fact(name)).abs() <= 0.01 * fact(name), "{context}");
        }
        assert_eq!(
            [summary.crossings as f64, summary.signals as f64],
            ["crossings", "traffic_lights"].map(fact),
            "{context}"
        );
        assert!(fact("walking_areas") == 0.0 || summary.largest_walk_component > 0.9, "{context}");
        assert_ids_are_unique(&map);
    }
}

#[throng_test_data::test_on_real_maps]
fn every_geojson_file_keeps_its_length_and_survives_an_export() {
    for (path, facts) in files("geojson/") {
        let map = open(&path, &mut |_| {}).unwrap();
        let summary = map.summary(&map.bake().unwrap());
        let context = format!("{}: {summary:?}", path.display());
        let ratio = (map.road_km + map.footway_km) / facts["line_km"].as_f64().unwrap();
        assert!((ratio - 1.0).abs() < 0.005 && summary.largest_walk_component > 0.9, "{context}");
        assert_eq!(map.plan.geo_origin.is_some(), facts["units"] == "degrees", "{context}");
        assert!(open_bytes(map.to_geojson().as_bytes()).unwrap() == map, "{context}");
    }
}

#[throng_test_data::test_on_real_maps]
fn every_file_of_counts_has_its_exact_totals() {
    for (path, facts) in files("counts/").into_iter().filter(|(_, facts)| facts["sum"].is_number())
    {
        let counts = Counts::open(&path, &Columns::default()).unwrap();
        let with_counts =
            counts.counters.iter().filter(|counter| counter.hourly != [None; 24]).count();
        let ours = [
            counts.rows,
            counts.counters.len(),
            with_counts,
            counts.total() as usize,
            counts.missing,
            counts.repeated,
        ];
        let names = [
            "rows",
            "places",
            "places_with_counts",
            "sum_without_repeats",
            "missing_cells",
            "repeated_cells",
        ];
        assert_eq!(
            ours,
            names.map(|name| facts[name].as_u64().unwrap() as usize),
            "{}",
            path.display()
        );
        assert_eq!(
            counts.span.unwrap(),
            ["first", "last"].map(|name| facts[name].as_str().unwrap())
        );
    }
}
