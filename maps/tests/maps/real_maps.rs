//! Tests on real extracts. `THRONG_MAPS` names a folder that holds them and their `facts.json`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use serde_json::Value;
use throng::city::LaneKind;
use throng_maps::{Fault, open};

use crate::sketch::open_bytes;
use crate::support::*;

fn extracts() -> Vec<(PathBuf, Value)> {
    let Some(folder) = std::env::var_os("THRONG_MAPS").map(PathBuf::from) else {
        // Written directly, because the harness hides what a passing test prints.
        _ = writeln!(std::io::stderr(), "skipped a test on real maps: THRONG_MAPS is not set");
        return Vec::new();
    };
    let facts = fs::read(folder.join("facts.json")).unwrap();
    let facts: serde_json::Map<String, Value> = serde_json::from_slice(&facts).unwrap();
    let extracts = facts.into_iter().filter(|(name, _)| name.starts_with("osm/"));
    let extracts: Vec<_> = extracts.map(|(name, facts)| (folder.join(name), facts)).collect();
    assert!(!extracts.is_empty());
    extracts
}

#[test]
fn every_extract_bakes_with_its_measured_length_and_stays_connected() {
    for (path, facts) in extracts() {
        let map = open(&path, &mut |_| {}).unwrap();
        let summary = map.summary(&map.bake().unwrap());
        let fact = |name: &str| facts[name].as_f64().unwrap();
        let context = format!("{}: {summary:?}", path.display());
        assert!((summary.road_km / fact("road_km") - 1.0).abs() < 0.005, "{context}");
        assert!((summary.footway_km / fact("footway_km") - 1.0).abs() < 0.005, "{context}");
        assert!(summary.largest_walk_component > 0.9, "{context}");
        assert!(summary.largest_drive_component > fact("road_connected_share") - 0.05, "{context}");
        assert!(!map.warnings.iter().any(|warning| warning.contains("thickly")), "{context}");
        let footways = lanes(&map, LaneKind::Footway).count();
        assert!(footways_over_roads(&map).len() <= footways / 100, "{context}");
        assert_ids_are_unique(&map);
    }
}

#[test]
fn a_cut_extract_is_refused_and_a_damaged_one_never_panics() {
    let mut random = Random(7);
    for (path, _) in extracts() {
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
