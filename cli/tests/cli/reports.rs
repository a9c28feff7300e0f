//! What the program prints and writes when all goes well.

use serde_json::Value;

use crate::program::{Folder, SMALL_SCENE, fixture};
use crate::trace::{Frame, Tier, all_frames};

#[track_caller]
fn numbers<const N: usize>(object: &Value, names: [&str; N]) -> [f64; N] {
    names.map(|name| object[name].as_f64().unwrap_or_else(|| panic!("no {name} in {object}")))
}

/// Checks the fields that `run` and `bench` share.
#[track_caller]
fn assert_hash_and_times(report: &Value) {
    assert!(u64::from_str_radix(report["state_hash"].as_str().unwrap(), 16).is_ok());
    let [p50, p99, max] = numbers(&report["frame_ms"], ["p50", "p99", "max"]);
    assert!(0.0 < p50 && p50 <= p99 && p99 <= max);
}

#[track_caller]
fn assert_budgets_are_used(report: &Value, budgets: [f64; 3]) {
    let population = numbers(&report["population"], ["dots", "stubs", "actors"]);
    let used = (0..3).all(|tier| (0.85..=1.0).contains(&(population[tier] / budgets[tier])));
    assert!(used, "{population:?} of {budgets:?}");
}

#[test]
fn plain_run_fills_a_generated_city_and_prints_a_short_summary() {
    let outcome = Folder::new().succeeds("run");
    assert_eq!(outcome.stderr, "");
    assert!(outcome.stdout.contains("600 frames") && outcome.stdout.lines().count() < 10);
}

#[test]
fn run_json_has_its_fields_and_ranges_grow_to_use_the_budgets() {
    let report = Folder::new().json("run --frames 300 --dots 40000 --stubs 3000 --actors 150");
    let [frames, threads, memory] = numbers(&report, ["frames", "threads", "memory_bytes"]);
    assert!(frames == 300.0 && threads >= 1.0 && memory > 40_000.0);
    assert!(report["simd"].is_string() && report["simd"] != "auto");
    assert!(report["fill_frames"].as_u64() < Some(30));
    assert_hash_and_times(&report);
    assert_budgets_are_used(&report, [40_000.0, 3000.0, 150.0]);
}

#[test]
fn run_that_is_all_fill_still_reports_times() {
    assert_hash_and_times(&Folder::with_scene(SMALL_SCENE).json("run scene.toml --frames 1"));
}

#[test]
fn budget_beyond_the_lanes_gets_one_warning() {
    let folder = Folder::with_scene(SMALL_SCENE);
    assert_eq!(folder.succeeds("run scene.toml").stderr, "");
    let stderr = folder.succeeds("run scene.toml --dots 50000").stderr;
    assert!(stderr.starts_with("warning: the budgets are more than the city's lanes hold"));
    assert_eq!(stderr.lines().count(), 1);
}

#[test]
fn budgets_that_are_not_set_grow_with_the_observers_and_one_that_is_too_small_is_named() {
    let folder = Folder::with_scene("frames = 120\n[city]\nsize_m = 1500");
    let crowd = |flags: &str| {
        let outcome = folder.succeeds(&format!("run scene.toml --json {flags}"));
        let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
        let tier = |name: &str| report["population"][name].as_f64().unwrap();
        (tier("dots") + tier("stubs"), outcome.stderr)
    };
    let (whole, (many, stderr)) = (crowd("--view 3000").0, crowd("--observers 64"));
    assert!((many / whole - 1.0).abs() < 0.1 && stderr.is_empty(), "{many} of {whole}: {stderr}");
    let (few, stderr) = crowd("--observers 64 --stubs 500");
    assert!(few < 0.8 * whole && stderr.lines().count() == 1, "{few} of {whole}: {stderr}");
    assert!(stderr.starts_with("warning: the budget of 500 stubs empties the streets"));
}

#[test]
fn trace_has_a_line_for_each_frame_and_starts_with_a_cut() {
    let folder = Folder::with_scene(SMALL_SCENE);
    folder.succeeds("run scene.toml --frames 60 --view 150 --stubs 100 --trace trace.jsonl");
    let text = String::from_utf8(folder.read("trace.jsonl")).unwrap();
    let frames: Vec<Frame> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(frames.len() == 60 && frames[0].cut && !frames[59].cut);
    for pair in frames.windows(2) {
        assert_eq!(pair[1].number, pair[0].number + 1);
        assert!((pair[1].time - pair[0].time - 1.0 / 60.0).abs() < 1.0e-4);
    }
    let (last, eye) = (&frames[59], frames[59].observers[0]);
    assert_eq!((eye.view_m, eye.fov_deg), (150.0, 90.0));
    assert!(last.stubs.iter().all(|stub| stub.id.is_some() && stub.tier.is_some()));
    assert!(last.dots.iter().all(|dot| dot.id.is_none() && dot.tier.is_none()));
    let distances = last.members().map(|m| (m.position() - eye.position()).truncate().length());
    assert!((160.0..170.01).contains(&distances.fold(0.0, f64::max)));
}

#[test]
fn trace_leaves_out_nobody_and_shows_each_actor_once() {
    let folder = Folder::with_scene(SMALL_SCENE);
    let line = "run scene.toml --frames 150 --view 2000";
    let last = all_frames(&folder, line).pop().unwrap();
    let [dots, stubs, actors] =
        numbers(&folder.json(line)["population"], ["dots", "stubs", "actors"]);
    let attached = last.stubs.iter().filter(|stub| stub.tier != Some(Tier::Stub)).count();
    assert!(actors > 0.0 && attached as f64 == actors, "{attached} of {actors}");
    // Members that are fading out are drawn but not counted. Those about to fade in are counted but not drawn.
    let outside = last.stubs.iter().filter(|stub| stub.vehicle.is_none()).count();
    for (drawn, living) in [(last.dots.len(), dots), (outside, stubs)] {
        assert!((0.98..1.07).contains(&(drawn as f64 / living)), "{drawn} of {living}");
    }
}

#[test]
fn picture_shows_all_three_tiers() {
    let folder = Folder::with_scene(SMALL_SCENE);
    folder.succeeds("run scene.toml --frames 120 --png city.png");
    let decoder = png::Decoder::new(std::io::Cursor::new(folder.read("city.png")));
    let mut reader = decoder.read_info().unwrap();
    assert_eq!(reader.info().size(), (1600, 1000));
    let mut indices = vec![0; 1600 * 1000];
    reader.next_frame(&mut indices).unwrap();
    let palette = reader.info().palette.as_deref().unwrap().as_chunks::<3>().0;
    let mut strongest = [0; 3];
    for &index in indices.chunks(1600).flat_map(|row| &row[..1000]) {
        match palette[usize::from(index)] {
            [0..110, 140..=255, 170..=255] => strongest[0] += 1,
            [190..=255, 140..=255, 0..110] => strongest[1] += 1,
            [190..=255, 0..110, _] => strongest[2] += 1,
            _ => {}
        }
    }
    assert!(strongest.iter().all(|&pixels| pixels > 10), "blue, amber, pink: {strongest:?}");
}

#[test]
fn import_json_has_its_fields() {
    let report = Folder::with_town().json("import town.osm -o town.city");
    let sizes = numbers(&report, ["lanes", "fragments", "walk_km", "drive_km", "road_km"]);
    assert!(sizes.iter().all(|&size| size > 0.0));
    numbers(&report, ["crossings", "signals", "work_points"]);
    let shares = numbers(&report["largest_component"], ["walk", "drive"]);
    assert!(shares.iter().all(|share| (0.0..=1.0).contains(share)));
    assert!(report["warnings"].as_array().unwrap().iter().all(Value::is_string));
}

#[test]
fn bench_json_has_its_fields_and_its_scenes_do_the_stated_work() {
    let report = Folder::new().json("bench --scene street --scene city --frames 60 --warm-up 4");
    assert!(report["cpu"].is_string() && report["simd"].is_string() && report["threads"] == 1);
    let wanted = [
        ("street", [20_000.0, 2000.0, 100.0], 1000.0),
        ("city", [100_000.0, 10_000.0, 300.0], 5000.0),
    ];
    assert_eq!(report["scenes"].as_array().unwrap().len(), wanted.len());
    for (index, (name, budgets, least_dots)) in wanted.into_iter().enumerate() {
        let scene = &report["scenes"][index];
        assert!(scene["name"] == name && scene["yardstick_ms"].as_f64() > Some(0.0));
        assert!(scene["scheduler_ms"].as_f64() > Some(0.0));
        assert_hash_and_times(scene);
        assert_budgets_are_used(scene, budgets);
        let names = ["dots_positioned", "stubs_positioned", "stubs_updated", "spawned", "retired"];
        let work = numbers(&scene["per_frame"], names);
        assert!(work[0] >= least_dots && work[1] >= 0.85 * budgets[1], "{scene}");
        assert!(work.iter().all(|&mean| mean > 0.0), "{scene}");
        assert_detail(scene);
    }
    // On one thread too, some of a step of `city` is found to be in parallel jobs.
    let names = ["serial_share", "speed_up_8_cores", "speed_up_16_cores"];
    let [share, on_8, on_16] = numbers(&report["scenes"][1], names);
    assert!(0.0 < share && share < 1.0 && 1.0 < on_8 && on_8 < on_16, "{report}");
}

#[track_caller]
fn assert_detail(scene: &Value) {
    for (list, name) in [("phase_ms", "move"), ("pass_ms", "slide_dots")] {
        let part = scene[list].as_array().unwrap().iter().find(|part| part["name"] == name);
        let [p50, max] = numbers(part.unwrap(), ["p50", "max"]);
        assert!(0.0 < p50 && Some(max) <= scene["frame_ms"]["max"].as_f64());
    }
    let parts = numbers(&scene["memory"], ["dots", "stubs", "lanes", "output", "pools", "rest"]);
    assert!(parts.iter().all(|&bytes| bytes > 0.0));
    assert_eq!(Some(parts.iter().sum()), scene["memory_bytes"].as_f64());
    assert!(scene["memory"]["per_dot"].as_f64() > Some(10.0));
    for index in [0, scene["teleports"].as_array().unwrap().len() - 1] {
        let names = ["distance_m", "frames_until_full", "fullness"];
        let [distance_m, frames, fullness] = numbers(&scene["teleports"][index], names);
        assert!(distance_m > 0.0 && (1.0..=30.0).contains(&frames) && fullness > 0.8, "{scene}");
    }
}

#[test]
fn bench_table_ends_in_the_hash_that_running_its_scene_file_gives() {
    let folder = Folder::new();
    let scene = &folder.json("bench --scene street --frames 10 --warm-up 3")["scenes"][0];
    // The fill is followed by the step that reports its end, and then by the warm-up.
    let frames = scene["fill_frames"].as_u64().unwrap() + 1 + 180 + 10;
    assert_eq!(scene["warm_up_frames"], 180);
    folder.write("street.toml", std::fs::read(fixture("street.toml")).unwrap());
    let hash = folder.hash(&format!("run street.toml --frames {frames}"));
    let table = folder.succeeds("bench --scene street --frames 10 --warm-up 3").stdout;
    let row = table.lines().last().unwrap();
    assert!(table.contains("p99") && row.starts_with("street") && row.ends_with(&hash), "{table}");
}

#[test]
fn bench_warms_up_for_over_a_minute_unless_told_otherwise() {
    let help = Folder::new().succeeds("bench --help").stdout;
    assert!(help.split_once("--warm-up").unwrap().1.contains("[default: 90]"), "{help}");
}

#[test]
fn bench_times_the_hub_with_one_observer_and_a_full_crowd() {
    let report = Folder::new().json("bench --scene hub --observers 1 --frames 5 --warm-up 4");
    assert_eq!(report["scenes"][0]["observers"], 1);
    assert_budgets_are_used(&report["scenes"][0], [100_000.0, 10_000.0, 300.0]);
}

#[test]
fn observers_of_the_hub_keep_moving_within_50_m_of_one_place_for_two_minutes() {
    let scene = throng_scene::Scene::open(fixture("hub.toml")).unwrap();
    let city = scene.map(&mut |_| {}).unwrap().bake().unwrap();
    let (_, mut director) = scene.start(city, |_| {}).unwrap();
    let mut observers = Vec::new();
    for _ in 0..125 {
        director.move_cameras(1.0, &mut observers).unwrap();
        assert_eq!(observers.len(), 1024);
        for throng::Observer { position: [x, y, _], velocity, .. } in &observers {
            assert!((x - 183.0).hypot(y + 59.0) <= 50.0 && *velocity != [0.0; 3], "{x}, {y}");
        }
    }
}

#[test]
fn bench_names_the_real_map_as_skipped_when_it_is_missing() {
    let folder = Folder::new();
    let stdout = |line: &str, maps: &str| {
        let output = folder.command(line).env("THRONG_MAPS", maps).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(stdout("bench --scene helsinki", "").contains("skipped: THRONG_MAPS"));
    let report: Value =
        serde_json::from_str(&stdout("bench --scene helsinki --json", "empty")).unwrap();
    assert!(report["skipped"][0]["name"] == "helsinki" && report["scenes"][0].is_null());
}

#[throng_test_data::test_on_real_maps]
fn bench_times_the_real_map_where_it_lies() {
    let report = Folder::new().json("bench --scene helsinki --frames 5 --warm-up 0");
    assert!(report["scenes"][0]["population"]["stubs"].as_u64() > Some(2000), "{report}");
}

#[test]
fn help_and_version_go_to_stdout() {
    for line in ["--help", "run --help", "import --help", "bench --help", "--version"] {
        let outcome = Folder::new().succeeds(line);
        assert!(outcome.stdout.contains("throng") && outcome.stderr.is_empty(), "{outcome:?}");
    }
}
