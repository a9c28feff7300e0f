//! Importing maps, and running them.

use serde_json::Value;

use crate::program::{Folder, fixture, real_extracts, real_maps};

#[throng_test_data::test_on_real_maps]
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

#[throng_test_data::test_on_real_maps]
fn every_real_network_and_geojson_file_runs() {
    let maps = real_maps();
    for entry in
        ["sumo", "geojson"].into_iter().flat_map(|kind| maps.join(kind).read_dir().unwrap())
    {
        let path = entry.unwrap().path();
        let (folder, name) = Folder::with_map(&path);
        let population = &folder.json(&format!("run {name} --frames 120"))["population"];
        assert!(population["stubs"].as_u64() > Some(10), "{name}: {population}");
    }
}

#[test]
fn exported_city_imports_to_the_same_bytes() {
    let folder = Folder::with_town();
    let report = folder.json("import town.osm -o town.city --drive-on left --credit Ours");
    assert!(report["credit"] == "Ours" && report["origin"].is_array());
    folder.succeeds("export town.city -o town.geojson");
    folder.succeeds("import town.geojson -o back.city");
    assert!(folder.read("town.city") == folder.read("back.city"));
}

#[test]
fn picture_shows_the_credit_line() {
    let folder = Folder::with_town();
    let picture = |credit: &str| {
        folder.succeeds(&format!("import town.osm -o town.city --credit={credit}"));
        folder.succeeds("run town.city --frames 5 --png town.png");
        folder.read("town.png")
    };
    assert!(picture("") != picture("Ours") && picture("") == picture(""));
}

#[test]
fn check_passes_a_sound_level_and_fails_one_with_an_island() {
    let level = fixture("maps/level.geojson");
    let (folder, name) = Folder::with_map(&level);
    assert_eq!(folder.succeeds(&format!("check {name}")).stdout, "Nothing to fix.\n");
    let pier = r#"{"id":"pier","properties":{"kind":"footway"},"geometry":{"type":"LineString","coordinates":[[400,0],[440,0]]}},"#;
    let text = String::from_utf8(folder.read(name)).unwrap();
    folder.write(name, text.replacen("[\n", &format!("[{pier}"), 1));
    folder.succeeds(&format!("import {name} -o level.city"));
    let outcome = folder.run("check level.city --geojson found.geojson");
    assert!(
        outcome.status == Some(1)
            && outcome
                .stdout
                .contains("420.0, 0.0  40 m of footway are cut off from the rest (feature/pier)"),
        "{outcome:?}"
    );
    let found: Value = serde_json::from_slice(&folder.read("found.geojson")).unwrap();
    assert_eq!(found["features"].as_array().unwrap().len(), 3);
    folder.succeeds("check level.city --ignore island,dead-end");
}

#[test]
fn bbox_cuts_a_part_out_and_a_wrong_one_is_refused() {
    let level = fixture("maps/level.geojson");
    let (folder, name) = Folder::with_map(&level);
    assert_eq!(
        folder.json(&format!("import {name} -o part.city --bbox -10,80,100,120"))["road_km"],
        0.14
    );
    folder.refuses(
        &format!("import {name} -o part.city --bbox 5,0,1,9"),
        2,
        "west must be less than east",
    );
    folder.refuses(
        &format!("import {name} -o part.city --bbox 900,0,999,9"),
        1,
        "no street lies in the bbox",
    );
}

#[test]
fn counts_are_listed_and_set_the_crowd_of_each_hour() {
    let folder = Folder::with_scene("city = { map = 'level.city' }");
    let points = [[20, 110], [240, 110], [240, 160], [20, 160], [20, 110]];
    let level = serde_json::json!({ "type": "LineString", "coordinates": points });
    folder.write("level.geojson", level.to_string());
    folder.write("counts.csv", "time,count\n03:00,40\n04:00,40\n12:00,400\n22:00,1200\n");
    assert_eq!(folder.json("counts counts.csv")["total"], 1680);
    let import = "import level.geojson --lines footway -o level.city --counts counts.csv";
    folder.refuses(import, 1, "add --counted");
    let import = &format!("{import} --counted people");
    folder.refuses(import, 1, "--counter");
    assert_eq!(
        folder.json(&format!("{import} --counter 220,110"))["calibration"][0]["counted_per_hour"],
        1200.0
    );
    let people = |hour: u32| {
        let trace =
            folder.succeeds(&format!("run scene.toml --frames 90 --hour {hour} --trace -")).stdout;
        trace.lines().last().unwrap().matches("\"person\"").count() as f64
    };
    let ratio = people(22) / people(12);
    assert!((2.0..4.0).contains(&ratio), "{ratio}");
}

#[test]
fn a_citys_scenery_is_exported_as_gltf_that_a_reader_takes() {
    let folder = Folder::new();
    folder.write("town.osm", std::fs::read(crate::program::fixture("maps/town.osm")).unwrap());
    for (name, is_binary) in [("town.glb", true), ("town.gltf", false)] {
        folder.succeeds(&format!("export town.osm --gltf -o {name}"));
        let file = gltf::Gltf::from_slice(&folder.read(name)).unwrap();
        assert_eq!(file.blob.is_some(), is_binary);
        assert!(
            file.nodes().len() > 0
                && file.as_json().asset.copyright.as_ref().unwrap().contains("OpenStreetMap")
        );
        for primitive in file.meshes().flat_map(|it| it.primitives()) {
            let bounds = primitive.bounding_box();
            assert!(
                bounds.max[0] - bounds.min[0] >= 256.0 && bounds.max[1] - bounds.min[1] < 100.0,
                "y is up"
            );
        }
    }
}
