//! Response tables and stimuli in scene files.

#[path = "cli/program.rs"]
#[allow(dead_code, reason = "shared with the other tests")]
mod program;

use program::{Folder, fixture};
use serde_json::Value;

const SHOT: &str = "frames = 50
frame_rate = 10
[city]
size_m = 600
[density]
people_per_km = 200
[[stimuli]]
kind = 'gunshot'
at_seconds = 2
";

fn thinking(more: &str) -> Value {
    Folder::with_scene(&format!("{SHOT}{more}")).json("run scene.toml")["thinking"].clone()
}

#[test]
fn a_scenes_rows_replace_the_usual_ones_for_their_stimulus() {
    let calm = "[behaviour]\npause_chance = 0\n";
    let row = |who| {
        format!(
            "[[responses]]\nstimulus = 'gunshot'\nwho = '{who}'\ntask = 'nothing'\nweights.base = 1\n"
        )
    };
    let (usual, deaf) =
        (thinking(calm), thinking(&[calm, &row("person"), &row("vehicle")].concat()));
    assert!(usual["tasks_activated"].as_u64() > Some(10), "{usual}");
    assert!(deaf["decisions"].as_u64() > Some(10) && deaf["tasks_activated"] == 0, "{deaf}");
}

#[test]
fn a_scenes_budget_bounds_the_minds() {
    assert_eq!(thinking("[behaviour]\nminds = 5")["most_minds"], 5);
}

#[test]
fn the_gunshot_fixture_finds_routes_and_is_the_same_on_any_thread_count() {
    let folder = Folder::with_scene(&std::fs::read_to_string(fixture("gunshot.toml")).unwrap());
    let [one, three] =
        [1, 3].map(|n| folder.json(&format!("run scene.toml --frames 600 --threads {n}")));
    assert!(one["thinking"]["searches"].as_u64() > Some(0), "{one}");
    assert_eq!(one["state_hash"], three["state_hash"]);
}

#[test]
fn a_mistake_is_given_with_its_file_line_and_field() {
    let row = |line: &str| {
        format!("[[responses]]\n{line}\nstimulus = 'horn'\ntask = 'flee'\nweights.base = 1")
    };
    let with_task = |lines: &str| format!("[[responses]]\n{lines}\nweights.base = 1");
    for (text, words) in [
        (row("seconds = [9, 2]"), "2: seconds: must be [min, max]"),
        (row("seconds = [1, 9000]"), "2: seconds: must be a number from 0 to 3,600"),
        (row("pace = 3"), "2: pace: must be a number from 0.1 to 2.5"),
        (row("urgency = 'high'"), "2: urgency: unknown variant `high`"),
        (row("weights.enemy = nan"), "2: enemy: must be a number from -1000 to 1,000"),
        (row("weights.fear = 1"), "2: unknown field `fear`"),
        (
            with_task("stimulus = 'gunsot'\ntask = 'flee'"),
            "2: stimulus: unknown stimulus \"gunsot\"",
        ),
        (with_task("stimulus = 'horn'\ntask = 'pull_over'"), "3: task: a person cannot do this"),
        (with_task("stimulus = 'horn'"), "1: missing field `task`"),
        ("[responses]\ntask = 'flee'".into(), "1: write [[responses]], with double brackets"),
        ("[[cameras]]\nkind = 'path'".into(), "2: kind: a path camera needs `points`"),
        ("[[cameras]]\npoints = [[0, 0]]".into(), "2: points: only a path camera has points"),
        ("[behaviour]\ncontagion = 1".into(), "2: contagion: must be a number from 0 to 0.95"),
        ("[behaviour]\nown_stimuli = ['horn']".into(), "2: own_stimuli: \"horn\" is taken"),
        (
            "[[stimuli]]\nkind = 'horn'\nat_seconds = 0\nposition = [1, 2]".into(),
            "4: position: must be",
        ),
    ] {
        Folder::with_scene(&text).refuses("run scene.toml", 1, &format!("scene.toml:{words}"));
    }
}
