//! Importing maps, and running them.

use crate::program::{Folder, real_extracts};

#[test]
fn every_real_extract_imports_with_the_right_road_length_and_runs() {
    for (map, facts) in real_extracts() {
        let (folder, name) = Folder::with_map(&map);
        let road_km = folder.json(&format!("import {name} -o map.city"))["road_km"].as_f64();
        let ratio = road_km.unwrap() / facts["road_km"].as_f64().unwrap();
        assert!((ratio - 1.0).abs() <= 0.03, "{name}: {ratio} times the length");
        let population = &folder.json("run map.city --frames 120")["population"];
        assert!(population["stubs"].as_u64() > Some(10), "{name}: {population}");
        assert!(population["actors"].as_u64() > Some(0), "{name}: {population}");
    }
}

#[test]
fn imported_city_runs_to_the_same_hash_as_its_map() {
    let folder = Folder::with_town();
    assert!(folder.succeeds("import town.osm -o town.city").stdout.starts_with("Wrote town.city"));
    let run = |input: &str| folder.hash(&format!("run {input} --frames 200 --camera drive"));
    assert_eq!(run("town.osm"), run("town.city"));
}

#[test]
fn more_observers_than_streets_can_share_a_small_map() {
    Folder::with_town().succeeds("run town.osm --frames 20 --observers 300 --camera teleport");
}

#[test]
fn every_camera_runs_on_a_map_with_one_street_of_either_kind() {
    let folder = Folder::new();
    for highway in ["motorway", "footway"] {
        let map = format!(
            "<osm version='0.6'><node id='1' lat='50' lon='8'/><node id='2' lat='50.001' lon='8'/>
            <way id='1'><nd ref='1'/><nd ref='2'/><tag k='highway' v='{highway}'/></way></osm>"
        );
        folder.write("street.osm", map);
        for camera in ["walk", "drive", "fly", "spin", "teleport"] {
            folder.succeeds(&format!("run street.osm --camera {camera}"));
        }
    }
}
