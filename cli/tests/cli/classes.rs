//! `--classes`, a scene's classes and lines, and how they appear in the trace.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::program::Folder;

const SCENE: &str =
    "frame_rate = 10\nframes = 40\n[city]\nsize_m = 1500\n[[cameras]]\nview_m = 1500\n";

/// The vehicles of a run's last frame.
fn vehicles(scene: &str, flags: &str) -> Vec<Value> {
    let trace =
        Folder::with_scene(scene).succeeds(&format!("run scene.toml --trace - {flags}")).stdout;
    let frame: Value = serde_json::from_str(trace.lines().last().unwrap()).unwrap();
    ["stubs", "dots"]
        .iter()
        .flat_map(|key| frame[key].as_array().unwrap().clone())
        .filter(|it| it["class"].is_string())
        .collect()
}

fn classes(vehicles: &[Value]) -> BTreeSet<&str> {
    vehicles.iter().filter_map(|it| it["class"].as_str()).collect()
}

#[test]
fn the_flag_brings_every_class_and_the_lines() {
    assert_eq!(classes(&vehicles(SCENE, "")), ["bus", "car"].into());
    let town = vehicles(SCENE, "--classes town");
    assert_eq!(classes(&town).len(), 8);
    assert!(town.iter().filter(|it| it["class"] == "tram").all(|it| it["line"].is_string()));
    assert!(
        town.iter()
            .any(|it| it["class"] == "lorry_with_trailer" && it["sections"][0]["length"] == 7.0)
    );
}

#[test]
fn a_scene_adds_a_class_and_is_told_where_one_is_wrong() {
    let scene = |width| {
        format!(
            "{SCENE}[[classes]]\nname = 'tuk \"tuk\"'\nlength_m = [2.6, 2.6]\nwidth_m = [1.3, {width}]\nshare = 20\n"
        )
    };
    assert_eq!(classes(&vehicles(&scene(1.4), "")), ["bus", "car", "tuk \"tuk\""].into());
    Folder::with_scene(&scene(2.4)).refuses("run scene.toml", 1, "width_m");
}

#[test]
fn a_scene_lays_a_tram_line_of_its_own() {
    let line = |mode| {
        format!(
            "{SCENE}[[lines]]\nname = 'Z'\nmode = '{mode}'\npath = [[-300, 900], [300, 900]]\nheadway_seconds = 30\n"
        )
    };
    assert!(vehicles(&line("tram"), "").iter().any(|it| it["line"] == "Z" && it["y"] == 900.0));
    Folder::with_scene(&line("bus")).refuses("run scene.toml", 1, "must follow streets");
}
