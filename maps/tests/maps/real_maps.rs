//! Tests on real extracts. `THRONG_MAPS` names a folder that holds them and their `facts.json`.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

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
        assert!(!map.warnings.iter().any(|warning| warning.contains("too dense")), "{context}");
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

/// The reference figures count lanes by SUMO's permissions. Returns the length of the delivery-only lanes, and
/// of the lanes that allow pedestrians but produce no sidewalk.
fn service_and_surplus_km(path: &Path) -> [f64; 2] {
    let (bytes, mut text) = (fs::read(path).unwrap(), String::new());
    if flate2::read::MultiGzDecoder::new(&bytes[..]).read_to_string(&mut text).is_err() {
        text = String::from_utf8(bytes).unwrap();
    }
    fn value<'a>(lane: &'a str, key: &str) -> Option<&'a str> {
        lane.split_once(&format!(" {key}=\""))?.1.split('"').next()
    }
    let allows = |lane: &str, class| {
        let lists = |list: &str| list.split(' ').any(|it| it == class || it == "all");
        value(lane, "allow").map_or(!value(lane, "disallow").is_some_and(lists), lists)
    };
    let km = |lane: &&str| value(lane, "length").unwrap().parse::<f64>().unwrap() / 1000.0;
    let mut sums = [0.0; 2];
    for edge in text.split("<edge ").skip(1).filter(|edge| !edge.starts_with("id=\":")) {
        let lanes = edge.lines().take_while(|line| !line.contains("</edge>"));
        let lanes: Vec<&str> = lanes.filter(|line| line.contains("<lane ")).collect();
        let is_service = |lane: &&&str| allows(lane, "delivery") && !allows(lane, "passenger");
        sums[0] += lanes.iter().filter(is_service).map(km).sum::<f64>();
        let (shared, own): (Vec<&str>, Vec<&str>) = lanes
            .iter()
            .filter(|it| allows(it, "pedestrian"))
            .partition(|it| allows(it, "delivery") || allows(it, "passenger"));
        sums[1] += shared.iter().skip(own.is_empty().into()).map(km).sum::<f64>();
    }
    sums
}

#[throng_test_data::test_on_real_maps]
fn every_sumo_network_keeps_its_lengths_crossings_and_lights() {
    for (path, facts) in files("sumo/") {
        let map = open(&path, &mut |_| {}).unwrap();
        let summary = map.summary(&map.bake().unwrap());
        let fact = |name: &str| facts[name].as_f64().unwrap();
        let context = format!("{}: {summary:?}", path.display());
        let [service_km, surplus_km] = service_and_surplus_km(&path);
        let expected = [fact("drive_km") + service_km, fact("walk_km") - surplus_km];
        for (km, expected) in [summary.drive_km, summary.walk_km].into_iter().zip(expected) {
            assert!((km - expected).abs() <= 0.01 * expected, "{expected} km in {context}");
        }
        let untimed = map.guessed.count_of("times of signals that are never green") as usize;
        assert_eq!(map.plan.signal_programs.len() + untimed, summary.signals, "{context}");
        assert!(open_bytes(map.to_geojson().as_bytes()).unwrap() == map, "{context}");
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
