//! Scene files.

use crate::program::{Folder, SMALL_SCENE, fixture};
use crate::trace::all_frames;

#[test]
fn scene_reads_alike_however_an_editor_saved_it() {
    let folder = Folder::with_scene(SMALL_SCENE);
    let reference = folder.hash("run scene.toml");
    let text = format!("# Café\n{SMALL_SCENE}");
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let forms: [Vec<u8>; 6] = [
        marked.clone().into(),
        text.replace('\n', "\r").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.chars().map(|latin| latin as u8).collect(),
    ];
    for (index, bytes) in forms.iter().enumerate() {
        folder.write("SAVED.TOML", bytes);
        assert_eq!(folder.hash("run SAVED.TOML"), reference, "form {index}");
    }
}

#[test]
fn mistake_in_a_scene_is_told_with_its_file_and_line() {
    let cases = [
        ("seed = 1\nframs = 3", "2: unknown field `frams`"),
        ("[budgets]\n\ndot = 3", "3: unknown field `dot`"),
        ("version = 2\nweather = 'rain'", "1: version: this Throng reads only version 1"),
        ("\r\nhour = 25", "2: hour: must be a number from 0 to 24"),
        ("version = '1'", "1: version: must be a whole number, without quotes"),
        ("hour =\u{a0}9", "1: a no-break space"),
        ("hour = nan", "1: hour: must be a number"),
        ("frames = '60'", "1: frames: must be a whole number, without quotes"),
        ("budgets = { dots = -1 }", "1: dots: must be a whole number from 0 to 14,000,000"),
        ("[vehicles]\nparked_share = 50", "2: parked_share: must be a number from 0 to 1"),
        ("[vehicles]\ndummy = 5", "2: unknown field `dummy`"),
        ("preset = 'huge'", "1: preset: unknown variant `huge`"),
        ("[city]\nmap = 'a.osm'\nsize_m = 900", "2: map: give a map or the generator's settings"),
        ("[cameras]\nkind = 'walk'", "1: write [[cameras]]"),
        ("[[cameras]]\naltitude_m = 50", "2: altitude_m: only a fly camera"),
        ("[[cameras]]\nkind = 'spin'\nspeed_mps = 5", "3: speed_mps: a spin camera stands still"),
        ("[[cameras]]\ncount = 4000\n[[cameras]]\ncount = 97", "3: more than 4096 observers"),
        ("seed = 1\n[budge", "2: "),
    ];
    for (text, words) in cases {
        Folder::with_scene(text).refuses("run scene.toml", 1, &format!("scene.toml:{words}"));
    }
}

#[test]
fn scene_beyond_the_size_limit_is_refused() {
    Folder::with_scene(&"# padding\n".repeat(110_000)).refuses("run scene.toml", 1, "too large");
}

#[test]
fn flags_override_the_scene() {
    let small = Folder::with_scene(&format!("seed = 7\nhour = 18\n{SMALL_SCENE}"));
    let other = "seed = 2\nhour = 3\nframes = 5\npreset = 'high'\ncity = { size_m = 1000 }
        cameras = [{ kind = 'fly', speed_mps = 80, altitude_m = 500, view_m = 900, count = 3 }]";
    let flags = "--seed 7 --hour 18 --frames 30 --dots 900 --stubs 300 --actors 20 \
        --camera walk --observers 1 --view 400";
    let overridden = Folder::with_scene(other).hash(&format!("run scene.toml {flags}"));
    assert_eq!(overridden, small.hash("run scene.toml"));
}

#[test]
fn observers_flag_keeps_the_proportions_of_the_camera_groups() {
    let cameras = "cameras = [{ count = 2, view_m = 50 }, { view_m = 70, fov_deg = 40 }]";
    let folder = Folder::with_scene(&format!("{cameras}\n{SMALL_SCENE}"));
    let frames = all_frames(&folder, "run scene.toml --frames 1 --observers 6");
    let views: Vec<_> = frames[0].observers.iter().map(|o| (o.view_m, o.fov_deg)).collect();
    assert_eq!(views, [[(50.0, 90.0); 4].as_slice(), &[(70.0, 40.0); 2]].concat());
}

#[test]
fn preset_sets_the_budgets_that_the_scene_does_not() {
    let run = |text: &str| Folder::with_scene(text).hash("run scene.toml --frames 60");
    let spelled_out = run("budgets = { dots = 5000, stubs = 400, actors = 40 }");
    assert_eq!(run("preset = 'low'\nbudgets = { stubs = 400 }"), spelled_out);
}

#[test]
fn map_path_is_relative_to_the_scene() {
    let folder = Folder::new();
    folder.write("scenes/maps/town.osm", std::fs::read(fixture("maps/town.osm")).unwrap());
    folder.write("scenes/town.toml", "frames = 20\n[city]\nmap = 'maps/town.osm'");
    let direct = folder.hash("run scenes/maps/town.osm --frames 20");
    assert_eq!(folder.hash("run scenes/town.toml"), direct);
}

#[test]
fn a_scene_sets_the_detail_of_vehicles_and_the_trace_shows_it() {
    let last_frame = |table: &str| -> serde_json::Value {
        let folder = Folder::with_scene(&format!("{SMALL_SCENE}\n[vehicles]\n{table}"));
        folder.succeeds("run scene.toml --frames 30 --view 200 --trace trace.jsonl");
        let text = String::from_utf8(folder.read("trace.jsonl")).unwrap();
        serde_json::from_str(text.lines().last().unwrap()).unwrap()
    };
    let counts = |frame: serde_json::Value| {
        let stubs = || frame["stubs"].as_array().unwrap().iter();
        [
            stubs().filter(|stub| stub["level"] == "real").count(),
            stubs().filter(|stub| stub["vehicle"].is_u64()).count(),
            stubs()
                .filter(|stub| stub["lights"].as_u64().is_some_and(|bits| bits & 8 != 0))
                .count(),
            frame["parked"].as_array().unwrap().len(),
        ]
    };
    let [real, riding, lit, parked] = counts(last_frame("real = 2\nreal_m = 500\ndusk_hour = 11"));
    assert!(real == 2 && riding > 0 && lit > 2 && parked > 10, "{real} {riding} {lit} {parked}");
    assert_eq!(counts(last_frame("real = 0\noccupants = 0\nparked_share = 0")), [0; 4]);
}
