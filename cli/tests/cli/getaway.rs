//! The `path` camera, a scripted police chase, and how they appear in the trace.

use serde_json::Value;

use crate::program::{Folder, fixture};

fn frames(scene: &str, flags: &str) -> Vec<Value> {
    let folder = Folder::with_scene(scene);
    folder.json(&format!("run scene.toml --trace trace.jsonl {flags}"));
    let trace = std::fs::read_to_string(folder.path("trace.jsonl")).unwrap();
    trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn place(member: &Value) -> [f64; 2] {
    ["x", "y"].map(|axis| member[axis].as_f64().unwrap())
}

fn list<'a>(frame: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    frame[key].as_array().unwrap().iter()
}

#[test]
fn a_path_camera_stays_at_its_last_point_unless_it_loops() {
    let scene = "frame_rate = 10\nframes = 50\n[city]\nsize_m = 400\n[[cameras]]\nkind = 'path'\nspeed_mps = 10\nview_m = 10\npoints = [[0, 0], [20, 0], [20, 15]]\n";
    let last = |scene: &str| {
        let frame = frames(scene, "").pop().unwrap();
        (frame["time"].as_f64().unwrap(), place(&frame["observers"][0]))
    };
    assert_eq!(last(scene).1, [20.0, 15.0]);
    let (seconds, [x, y]) = last(&format!("{scene}loop = true"));
    assert!((x.hypot(y) - (60.0 - 10.0 * seconds)).abs() < 0.01, "{x}, {y} at {seconds} s");
}

#[test]
fn the_getaway_scatters_people_and_ends_among_the_police() {
    let scene = std::fs::read_to_string(fixture("getaway.toml")).unwrap();
    let frames =
        frames(&scene.replace("frame_rate = 30", "frame_rate = 10"), "--frames 1400 --view 40");
    let has = |key: &str, field: &str, value: &str| {
        frames.iter().any(|frame| list(frame, key).any(|it| it[field] == value))
    };
    assert!(
        has("stubs", "activity", "running")
            && has("stubs", "class", "car")
            && has("stubs", "activity", "confronting")
    );
    assert!(["horn", "arrived", "got_out"].iter().all(|kind| has("events", "kind", kind)));
    let last = &frames[frames.len() - 1];
    let [x, y] = place(&last["observers"][0]);
    let is_near = |[own_x, own_y]: [f64; 2]| (own_x - x).hypot(own_y - y) < 20.0;
    assert!(list(last, "stubs").any(|it| it["responder"] == "police" && is_near(place(it))));
    assert!(list(last, "stubs").all(|it| it["heading"].is_f64() && it["speed"].is_f64()));
}
