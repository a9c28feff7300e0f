//! `--buildings`, a scene's places, and how they appear in the trace.

use serde_json::Value;

use crate::program::{Folder, fixture};

fn frames(folder: &Folder, line: &str) -> Vec<Value> {
    let trace = folder.succeeds(&format!("{line} --trace -")).stdout;
    trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn count(frames: &[Value], key: &str, is_wanted: impl Fn(&Value) -> bool) -> usize {
    frames
        .iter()
        .flat_map(|frame| frame[key].as_array().unwrap())
        .filter(|it| is_wanted(it))
        .count()
}

fn through_doors(frames: &[Value]) -> [usize; 2] {
    ["went_in", "came_out"].map(|kind| count(frames, "events", |it| it["kind"] == kind))
}

fn station(change: impl FnOnce(String) -> String) -> Folder {
    let folder =
        Folder::with_scene(&change(std::fs::read_to_string(fixture("station.toml")).unwrap()));
    folder.write("maps/hall.obj", std::fs::read(fixture("maps/hall.obj")).unwrap());
    folder
}

#[test]
fn people_use_doors_only_with_the_flag() {
    let folder = Folder::with_scene(
        "frame_rate = 10\nframes = 600\n[city]\nsize_m = 500\n[[cameras]]\nview_m = 20\n",
    );
    assert_eq!(through_doors(&frames(&folder, "run scene.toml")), [0, 0]);
    let counts = through_doors(&frames(&folder, "run scene.toml --buildings"));
    assert!(counts.iter().all(|&it| it >= 3), "{counts:?}");
}

#[test]
fn in_the_station_people_come_go_and_sit_and_nobody_fades() {
    let frames = frames(&station(|text| text), "run scene.toml --frames 3600");
    let counts = through_doors(&frames);
    assert!(counts.iter().all(|&it| it >= 10), "{counts:?}");
    let is_seated =
        |it: &Value| it["activity"] == "sitting" && (it["y"].as_f64().unwrap() - 19.4).abs() < 0.1;
    assert!(count(&frames, "stubs", is_seated) > 100);
    assert_eq!(count(&frames, "stubs", |it| it["alpha"] != 1.0), 0);
}

#[test]
fn a_mistake_in_a_place_is_told_with_its_line() {
    for (from, to, words) in [
        (
            "kind = \"station\"",
            "kind = \"staton\"",
            "scene.toml:26: kind: unknown variant `staton`; did you mean \"station\"?",
        ),
        (
            "[[-6, -6], [36, -6], ",
            "[",
            "scene.toml:19: a footprint or a courtyard needs three corners",
        ),
        ("[10, 20]", "[20, 10]", "scene.toml:39: stay_seconds: must be [min, max]"),
        ("[[doors]]", "[[areas]]\n[[doors]]", "scene.toml:23: give an outline or a mesh"),
        (
            "[[doors]]",
            "[[areas]]\nmesh = \"none.glb\"\n[[doors]]",
            "scene.toml:23: none.glb: no such file",
        ),
    ] {
        let outcome = station(|text| text.replacen(from, to, 1)).run("run scene.toml");
        assert!(outcome.status == Some(1) && outcome.stderr.contains(words), "{outcome:?}");
    }
}
