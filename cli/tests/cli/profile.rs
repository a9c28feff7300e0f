//! `run --profile`, read as a trace viewer would read it.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::program::{Folder, SMALL_SCENE};

const KERNEL_PHASES: [&str; 11] = [
    "take commands",
    "observe",
    "clock",
    "complete tokens",
    "move",
    "rank",
    "retire",
    "spawn",
    "assign tiers",
    "think",
    "publish",
];

struct Slice {
    name: String,
    category: String,
    frame: Option<u64>,
    start: f64,
    end: f64,
    children: Vec<Slice>,
}

#[derive(Default)]
struct Thread {
    name: String,
    slices: Vec<Slice>,
    open: Vec<Slice>,
    time: f64,
}

#[derive(Default)]
struct Profile {
    threads: BTreeMap<u64, Thread>,
    counters: BTreeMap<String, Vec<u64>>,
}

impl Profile {
    /// Checks that every thread is named, that its time never decreases, and that its slices nest.
    fn read(bytes: &[u8]) -> Self {
        let (file, mut profile) =
            (serde_json::from_slice::<Value>(bytes).unwrap(), Self::default());
        for event in file["traceEvents"].as_array().unwrap() {
            profile.take(event);
        }
        assert!(profile.threads.values().all(|it| !it.name.is_empty() && it.open.is_empty()));
        profile
    }

    fn take(&mut self, event: &Value) {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let thread = self.threads.entry(event["tid"].as_u64().unwrap()).or_default();
        let (time, args) = (event["ts"].as_f64().unwrap(), &event["args"]);
        assert!(time >= thread.time, "{event}");
        thread.time = time;
        match event["ph"].as_str().unwrap() {
            "M" if event["name"] == "thread_name" => thread.name = text(&args["name"]),
            "M" => {}
            "C" => {
                let counts = self.counters.entry(text(&event["name"])).or_default();
                counts.push(args["count"].as_u64().unwrap());
            }
            "B" => thread.open.push(Slice {
                name: text(&event["name"]),
                category: text(&event["cat"]),
                frame: args["frame"].as_u64(),
                start: time,
                end: time,
                children: Vec::new(),
            }),
            "E" => {
                let slice = Slice { end: time, ..thread.open.pop().unwrap() };
                let parent = thread.open.last_mut();
                parent.map_or(&mut thread.slices, |parent| &mut parent.children).push(slice);
            }
            _ => panic!("{event}"),
        }
    }

    fn steps(&self) -> &[Slice] {
        &self.threads.values().find(|thread| thread.name.ends_with("(steps)")).unwrap().slices
    }
}

fn children(slices: &[Slice]) -> impl Iterator<Item = &Slice> {
    slices.iter().flat_map(|slice| &slice.children)
}

#[test]
fn each_frame_is_a_step_that_holds_every_kernel_phase_in_order() {
    let folder = Folder::with_scene(SMALL_SCENE);
    folder.succeeds("run scene.toml --threads 1 --profile out");
    let profile = Profile::read(&folder.read("out"));
    assert_eq!((profile.threads.len(), profile.steps().len()), (1, 30));
    for (step, frame) in profile.steps().iter().zip(1..) {
        assert_eq!((&*step.name, step.frame), ("step", Some(frame)));
        let phases: Vec<_> = step.children.iter().map(|phase| &phase.name).collect();
        assert_eq!(phases, KERNEL_PHASES);
        assert!(step.children.iter().all(|phase| phase.category == "phase"));
        assert!(children(&step.children).all(|pass| pass.category == "system"));
        assert!(children(&step.children).any(|pass| pass.name == "move_stubs"));
    }
}

#[test]
fn counters_and_durations_agree_with_the_report() {
    let folder = Folder::with_scene(SMALL_SCENE);
    let report = folder.json("run scene.toml --frames 120 --profile out");
    let profile = Profile::read(&folder.read("out"));
    for tier in ["dots", "stubs", "actors"] {
        assert_eq!(profile.counters[tier].len(), 120);
        assert_eq!(report["population"][tier], profile.counters[tier][119]);
    }
    let timed = &profile.steps()[report["fill_frames"].as_u64().unwrap() as usize..];
    let mut step_ms: Vec<f64> = timed.iter().map(|step| (step.end - step.start) / 1000.0).collect();
    step_ms.sort_by(f64::total_cmp);
    let ratio = step_ms[step_ms.len() / 2] / report["frame_ms"]["p50"].as_f64().unwrap();
    assert!((0.5..2.0).contains(&ratio), "{ratio}");
}

#[test]
fn chunks_appear_on_both_threads_while_their_pass_runs() {
    let folder = Folder::new();
    folder.succeeds("run --dots 200000 --stubs 20000 --frames 200 --threads 2 --profile out");
    let profile = Profile::read(&folder.read("out"));
    assert_eq!(profile.threads.len(), 2);
    let passes: Vec<_> = children(profile.steps()).flat_map(|phase| &phase.children).collect();
    let own: Vec<_> = passes.iter().flat_map(|pass| &pass.children).collect();
    let other = profile.threads.values().find(|thread| !thread.name.ends_with("(steps)")).unwrap();
    assert!(!own.is_empty() && !other.slices.is_empty());
    for chunk in own.into_iter().chain(&other.slices) {
        let pass = passes[passes.partition_point(|pass| pass.end < chunk.end)];
        assert!(chunk.category == "chunk" && chunk.name == pass.name && chunk.start >= pass.start);
    }
}

#[test]
fn profiling_does_not_change_the_hash() {
    let folder = Folder::with_scene(SMALL_SCENE);
    let plain = folder.hash("run scene.toml");
    for flags in ["--threads 1", "--threads 3", "--trace trace --png picture"] {
        assert_eq!(folder.hash(&format!("run scene.toml --profile out {flags}")), plain);
    }
}

#[test]
fn profile_on_stdout_takes_the_place_of_the_summary() {
    let folder = Folder::with_scene(SMALL_SCENE);
    let outcome = folder.succeeds("run scene.toml --profile -");
    assert_eq!(Profile::read(outcome.stdout.as_bytes()).steps().len(), 30);
    assert_eq!(folder.file_names(), ["scene.toml"]);
}

#[test]
fn unwritable_profile_gets_one_line_and_status_1_before_the_map_is_opened() {
    let folder = Folder::new();
    folder.write("folder/file", "");
    for path in ["absent/out", "absent/", "folder", "folder/file/out"] {
        let line = format!("run absent.osm --profile {path}");
        folder.refuses(&line, 1, &format!("{path}: cannot write"));
    }
}

#[test]
fn profile_that_clashes_gets_one_line_and_status_2() {
    let folder = Folder::with_scene(SMALL_SCENE);
    let cases = [
        ("--profile - --json", "--json and --profile - cannot share stdout"),
        ("--profile - --trace -", "--trace - and --profile - cannot share stdout"),
        ("--profile same --trace ./same", "--trace and --profile name the same file"),
        ("--profile same --png ./same", "--profile and --png name the same file"),
        ("--profile ./scene.toml", "would overwrite the input"),
    ];
    for (flags, words) in cases {
        folder.refuses(&format!("run scene.toml {flags}"), 2, words);
    }
    assert_eq!(folder.file_names(), ["scene.toml"]);
}

#[test]
fn earlier_profile_is_replaced_only_by_a_complete_one() {
    let folder = Folder::with_scene(SMALL_SCENE);
    folder.write("out", "earlier");
    folder.refuses("run scene.toml --profile out --trace missing/trace", 1, "missing");
    assert_eq!(folder.read("out"), b"earlier");
    // The trace's pipe is closed, and the run continues to write the profile.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    folder.command("run scene.toml --profile out --trace -").stdout(writer).status().unwrap();
    assert_eq!(Profile::read(&folder.read("out")).steps().len(), 30);
    assert_eq!(folder.file_names(), ["out", "scene.toml"]);
}
