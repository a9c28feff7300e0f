//! A day in the market quarter, and mistakes in the tables of demand.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde::Deserialize;

use crate::pop_checker::pops;
use crate::program::{Folder, fixture};
use crate::trace::Frame;

#[derive(Deserialize)]
struct Roll {
    hour: f64,
    stubs: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    id: u64,
    member: Option<String>,
    on_duty: Option<bool>,
    state: Option<u32>,
}

pub fn market() -> String {
    std::fs::read_to_string(fixture("market.toml")).unwrap()
}

/// The scene's schedule, written out independently.
fn expected(hour: u32) -> [usize; 4] {
    let vendors = match hour {
        7..14 => 4,
        14..18 => 2,
        _ => 0,
    };
    [vendors, usize::from((6..16).contains(&hour)), 1, if (3..22).contains(&hour) { 0 } else { 8 }]
}

#[derive(Default)]
struct Day {
    /// The number of members on duty in each entry, at the end of each hour.
    counts: BTreeMap<u32, [usize; 4]>,
    ids: BTreeMap<String, BTreeSet<u64>>,
    /// The second vendor's state, or its absence, whenever that changes.
    vendor: Vec<Option<u32>>,
}

impl Day {
    fn watch(&mut self, folder: &Folder, flags: &str) {
        let mut command = folder.command(&format!("run scene.toml --threads 1 --trace - {flags}"));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut before: Option<Frame> = None;
        for line in BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap) {
            let frame: Frame = serde_json::from_str(&line).unwrap();
            assert_eq!(
                before.iter().flat_map(|it| pops(it, &frame)).map(|it| format!("{it:?}")).next(),
                None
            );
            if frame.number.is_multiple_of(10) {
                self.call_roll(serde_json::from_str(&line).unwrap());
            }
            before = Some(frame);
        }
        assert!(child.wait().unwrap().success());
    }

    fn call_roll(&mut self, Roll { hour, stubs }: Roll) {
        let members = || stubs.iter().filter_map(|stub| Some((stub.member.as_deref()?, stub)));
        let count = |entry: &str| {
            members().filter(|it| it.0.contains(entry) && it.1.on_duty == Some(true)).count()
        };
        if hour.fract() > 0.9 && hour.fract() < 0.99 {
            self.counts.insert(hour as u32, ["vendors", "porter", "doorman", "queue"].map(count));
        }
        members()
            .for_each(|(name, stub)| _ = self.ids.entry(name.into()).or_default().insert(stub.id));
        self.vendor.push(members().find(|it| it.0 == "market/vendors/1").and_then(|it| it.1.state));
        self.vendor.dedup();
    }
}

#[test]
fn all_day_the_counts_match_the_schedule_members_last_through_streaming_and_a_save_and_nothing_pops()
 {
    let (folder, mut day) = (Folder::with_scene(&market()), Day::default());
    day.watch(&folder, "--frames 2400 --save noon.save");
    assert_eq!(day.vendor, [None, Some(0), Some(42), None, Some(42)]);
    day.watch(&folder, "--frames 4800 --load noon.save");
    assert_eq!(day.vendor[4..], [Some(42), None]);
    assert_eq!(day.counts, (0..24).map(|hour| (hour, expected(hour))).collect());
    assert!(day.ids.len() == 14 && day.ids.values().all(|ids| ids.len() == 1), "{:?}", day.ids);
}

#[test]
fn the_evening_has_every_source_of_demand_until_the_call_is_cancelled() {
    let folder = Folder::with_scene(&market());
    let at = |frames: u32| {
        folder.json(&format!("run scene.toml --hour 18.9 --frames {frames}"))["demand"].clone()
    };
    let (called, cancelled) = (at(150), at(720));
    let counts = ["responders", "corpses", "animals", "members", "scenario_users"]
        .map(|key| called[key].as_u64().unwrap());
    assert_eq!(counts, [5, 2, 12, 1, 1]);
    assert!(
        (1..5).contains(&called["real_props"].as_u64().unwrap()) && cancelled["responders"] == 0,
        "{called}"
    );
}

#[test]
fn the_guide_builds_the_scene_and_it_runs_after_every_step() {
    let guide = std::fs::read_to_string(fixture("../docs/market.md")).unwrap();
    let (folder, mut text) = (Folder::new(), String::new());
    for block in guide.split("```toml").skip(1) {
        text += block.split("```").next().unwrap();
        folder.write("scene.toml", &text);
        folder.succeeds("run scene.toml --frames 1");
    }
    assert!(market().ends_with(&text) && text.contains("version = 1"));
}

#[test]
fn a_mistake_in_demand_is_told_with_its_line_its_field_and_the_nearest_name() {
    let cases = [
        (
            "archetype = \"vendor\"",
            "archetype = \"vender\"",
            "archetype: unknown archetype \"vender\"; did you mean \"vendor\"?",
        ),
        (
            "archetype = \"pigeon\"",
            "archetype = \"crate\"",
            "archetype: the kind of \"crate\" must be animal",
        ),
        (
            "cooldown_seconds",
            "cooldown_secs",
            "unknown field `cooldown_secs`; did you mean \"cooldown_seconds\"?",
        ),
        (
            "\"close_road\"",
            "\"close-road\"",
            "action: unknown variant `close-road`; did you mean \"close_road\"?",
        ),
        (
            "{ shopper = 5",
            "{ shoper = 5",
            "shoper: unknown archetype \"shoper\"; did you mean \"shopper\"?",
        ),
        (
            "\"downtown\"",
            "\"Downtown\"",
            "name: unknown zone \"Downtown\"; did you mean \"downtown\"?",
        ),
        (
            "responders = \"cars\"",
            "responders = \"car\"",
            "responders: unknown responders \"car\"; did you mean \"cars\"?",
        ),
        (
            "market/vendors/1",
            "market/vendor/1",
            "member: unknown entry \"market/vendor\"; did you mean \"market/vendors\"?",
        ),
        ("{ hour = 18 }", "{ hour = 8 }", "hour must be later than the one before"),
        ("[[-80, 160]]", "[[-80, 9000]]", "position is more than 30 m from any lane"),
        ("[-27, 144]", "[-27, '144']", "positions: must be a number, without quotes"),
        ("name = \"club\"", "name = \"market\"", "name: is taken"),
        ("count = 3", "count = 5", "count: is more than their budget of 4"),
        ("\"unload_cell\"", "\"cancel_call\"", "action: this action takes no `position`"),
    ];
    let text = market();
    for (right, wrong, words) in cases {
        let line = 1 + text[..text.find(right).unwrap()].matches('\n').count();
        let folder = Folder::with_scene(&text.replacen(right, wrong, 1));
        folder.refuses("run scene.toml", 1, &format!("scene.toml:{line}: {words}"));
    }
}
