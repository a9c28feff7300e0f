//! The Markdown page.

use std::path::Path;

use serde_json::Value;
use throng::Simd;

use crate::plot::{self, Bar};
use crate::targets::{self, Bound};
use crate::{FOLDER, Records, Result, items, named, number, text};

const CASES: [&str; 4] = ["dots", "keyhole", "importance", "together"];
const ENTRANTS: [&str; 5] = ["throng", "streaming", "plain loop", "array of structs", "bevy_ecs"];

struct Page<'a> {
    records: &'a Records,
    blocks: Vec<String>,
}

pub fn write(records: &Records) -> Result<()> {
    let mut page = Page { records, blocks: Vec::new() };
    page.say("# Performance report");
    page.say(
        "`bench-harness/report` writes this folder. [Performance](../docs/performance.md) explains how\n\
         each figure is measured. A *yardstick* is the time to copy 32 bytes for each dot and stub of a\n\
         scene.",
    );
    page.targets();
    page.release();
    page.frames()?;
    page.scaling();
    page.cpu_targets();
    page.passes()?;
    page.memory();
    page.teleports();
    page.context();
    page.sources();
    Ok(std::fs::write(Path::new(FOLDER).join("README.md"), page.blocks.join("\n\n") + "\n")?)
}

/// Formats a number with at least three significant figures, or a dash if it is not finite.
fn figure(value: f64) -> String {
    match value {
        _ if !value.is_finite() => "–".to_owned(),
        _ if value >= 1000.0 => {
            format!("{},{:03}", whole((value.round() / 1000.0).floor()), value.round() % 1000.0)
        }
        _ if value >= 100.0 || value.fract() == 0.0 => format!("{value:.0}"),
        _ if value >= 10.0 => format!("{value:.1}"),
        _ if value >= 1.0 => format!("{value:.2}"),
        _ => format!("{value:.3}"),
    }
}

fn whole(value: f64) -> String {
    figure(value.round())
}

fn code(value: &Value) -> String {
    format!("`{}`", text(value))
}

fn row(
    names: impl IntoIterator<Item = String>,
    values: impl IntoIterator<Item = f64>,
) -> Vec<String> {
    names.into_iter().chain(values.into_iter().map(figure)).collect()
}

fn times_ms(scene: &Value) -> [f64; 3] {
    ["p50", "p99", "max"].map(|which| number(&scene["frame_ms"][which]))
}

impl<'a> Page<'a> {
    fn say(&mut self, block: &str) {
        self.blocks.push(block.to_owned());
    }

    /// The first `words` columns hold text, and the rest hold numbers.
    fn table(&mut self, titles: &str, words: usize, rows: impl Iterator<Item = Vec<String>>) {
        let rule = "|---".repeat(words) + &"|--:".repeat(titles.split('|').count() - words);
        let rows = rows.map(|cells| format!("\n| {} |", cells.join(" | ")));
        self.blocks.push(format!("| {titles} |\n{rule}|{}", String::from_iter(rows)));
    }

    fn plot(&mut self, file: &str, title: &str, bars: &[Bar]) -> Result<()> {
        self.say(&format!("![{title}]({file})"));
        Ok(std::fs::write(Path::new(FOLDER).join(file), plot::bars(title, bars))?)
    }

    /// The standard scenes, in the default build on one thread.
    fn standard_scenes(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        let records = self.records;
        ["default", "hub", "megacity"]
            .into_iter()
            .flat_map(|file| items(&records.file(file)["scenes"]))
    }

    fn targets(&mut self) {
        self.say("## Targets");
        self.say("Each figure is for one thread and a default release build, unless its row says otherwise.");
        let rows = targets::all(self.records).into_iter().map(|target| {
            let bound = match target.bound {
                Bound::AtMost(most) => format!("at most {most}"),
                Bound::AtLeast(least) => format!("at least {least}"),
            };
            row([target.what.clone(), target.verdict().to_owned(), bound], [target.measured])
        });
        self.table("Metric | Result | Target | Measured", 3, rows);
    }

    fn release(&mut self) {
        let file = self.records.file("release");
        self.say("## Comparison with the last release");
        self.say(&format!(
            "Measured with {}. The target speed-ups are 3 for `metropolis` and for a teleport's\n\
             worst step, 2 for `street`, `city`, `helsinki` and the first frame, and 1.5 for `vista`.",
            code(&file["command"])
        ));
        self.say(&format!("```text\n{}\n```", text(&file["table"])));
    }

    fn frames(&mut self) -> Result<()> {
        self.say("## Whole frames");
        let rows = self.standard_scenes().map(|scene| {
            let (times, yardstick) = (times_ms(scene), number(&scene["yardstick_ms"]));
            let work = ["dots_positioned", "stubs_updated"]
                .map(|name| number(&scene["per_frame"][name]).round());
            let values = times.into_iter().chain([yardstick, times[0] / yardstick]).chain(work);
            row([code(&scene["name"]), code(&scene["state_hash"])], values)
        });
        let titles = "Scene | State hash | p50, ms | p99, ms | Max, ms | Yardstick, ms | p50 in yardsticks | \
                      Dots positioned | Stubs updated";
        self.table(titles, 2, rows);
        for skipped in items(&self.records.file("default")["skipped"]) {
            self.say(&format!(
                "{} was skipped, because its map is missing.",
                code(&skipped["name"])
            ));
        }
        for name in ["metropolis", "vista"] {
            let passes = items(&self.records.scene("default", name)["pass_ms"]).iter();
            let bars = passes.map(|pass| Bar {
                label: text(&pass["name"]).to_owned(),
                value: number(&pass["mean"]),
                is_marked: true,
            });
            let bars: Vec<Bar> = bars.filter(|bar| bar.value >= 0.005).collect();
            self.plot(&format!("{name}.svg"), &format!("Mean time per pass in {name}, ms"), &bars)?;
        }
        Ok(())
    }

    fn scaling(&mut self) {
        self.say("## More cores");
        self.say("The speed-ups are predicted by Amdahl's law, so they are upper bounds.");
        let rows = self.standard_scenes().map(|scene| {
            let [share, on_8, on_16] = ["serial_share", "speed_up_8_cores", "speed_up_16_cores"]
                .map(|name| number(&scene[name]));
            row([code(&scene["name"])], [100.0 * share, on_8, on_16])
        });
        self.table("Scene | Outside parallel jobs, % | On 8 cores | On 16 cores", 1, rows);
    }

    fn cpu_targets(&mut self) {
        self.say("## CPU targets");
        let records = self.records;
        let rows = ["street", "metropolis"].into_iter().flat_map(|name| {
            records.scenes().filter(move |(_, scene)| scene["name"] == name).map(|(file, scene)| {
                let simd = text(&records.file(file)["simd"]).to_owned();
                row(
                    [code(&scene["name"]), file.to_owned(), simd, code(&scene["state_hash"])],
                    times_ms(scene),
                )
            })
        });
        self.table("Scene | Target | SIMD | State hash | p50, ms | p99, ms | Max, ms", 4, rows);
        let is_timed =
            |name: &&str| records.scenes().any(|(file, _)| records.file(file)["simd"] == *name);
        let skipped = Simd::LEVELS.iter().map(|level| level.name()).filter(|name| !is_timed(name));
        self.say(&format!(
            "Skipped on this machine: {}. `.ci/golden` checks the state hash at each SIMD level that can be \
             emulated.",
            Vec::from_iter(skipped).join(", ")
        ));
    }

    fn passes(&mut self) -> Result<()> {
        let file = self.records.file("passes");
        if file.is_null() {
            return Ok(());
        }
        let ns = |case: &str, entrant: &str| number(&file["ns"][case][entrant]);
        self.say("## Batch passes");
        self.say(&format!(
            "Times are in nanoseconds per item, for {} items in each pass. The importance pass includes selection.",
            figure(number(&file["items"]))
        ));
        let rows = CASES
            .into_iter()
            .map(|case| row([case.to_owned()], ENTRANTS.map(|entrant| ns(case, entrant))));
        self.table(&format!("Pass | {}", ENTRANTS.join(" | ")), 1, rows);
        let bars = CASES[..3].iter().flat_map(|case| {
            ENTRANTS.map(|entrant| Bar {
                label: format!("{case}: {entrant}"),
                value: ns(case, entrant),
                is_marked: entrant == ENTRANTS[0],
            })
        });
        self.plot("passes.svg", "The batch passes, ns per item", &Vec::from_iter(bars))
    }

    fn memory(&mut self) {
        self.say("## Memory");
        self.say("The columns from Dots to Total are in MB. Bytes per dot and per stub are the memory divided by\n\
             the budget, so they include headroom. Pools hold routes, tasks and detailed vehicle state.");
        let rows = self.standard_scenes().map(|scene| {
            let part = |name: &str| number(&scene["memory"][name]);
            let parts = ["dots", "stubs", "lanes", "output", "pools", "rest"].map(part);
            let megabytes = parts
                .into_iter()
                .chain([number(&scene["memory_bytes"])])
                .map(|bytes| bytes / 1.0e6);
            row(
                [code(&scene["name"])],
                ["per_dot", "per_stub"].map(part).into_iter().chain(megabytes),
            )
        });
        let titles = "Scene | Bytes per dot | Bytes per stub | Dots | Stubs | Lanes | Output | Pools | Other | Total";
        self.table(titles, 1, rows);
    }

    fn teleports(&mut self) {
        self.say("## Teleports");
        let fields = [
            "observers",
            "distance_m",
            "worst_ms",
            "worst_yardsticks",
            "frames_until_full",
            "fullness",
        ];
        let rows = self.standard_scenes().flat_map(|scene| {
            let teleports = items(&scene["teleports"]).iter();
            teleports.map(|teleport| {
                row([code(&scene["name"])], fields.map(|name| number(&teleport[name])))
            })
        });
        let titles = "Scene | Observers | Jump, m | Worst step, ms | In yardsticks | Frames until full | Fullness";
        self.table(titles, 1, rows);
    }

    fn context(&mut self) {
        self.say("## Context");
        self.say("These systems do different work per agent, so the rates show the order of magnitude and are not a \
             ranking.");
        let scene = self.records.scene("default", "metropolis");
        let move_ms = number(&named(&scene["pass_ms"], "move_stubs")["mean"]);
        let own_rate = number(&scene["per_frame"]["stubs_updated"]) / move_ms * 1.0e3;
        let own = row(
            ["Throng", "Stubs that steer or follow in `metropolis`"].map(String::from),
            [own_rate],
        );
        let peers = items(&self.records.file("context")["peers"]).iter().map(|peer| {
            let rate = number(&peer["updates_per_second"]);
            let work = if rate.is_nan() { "Skipped: not installed" } else { text(&peer["work"]) };
            row([text(&peer["name"]), work].map(String::from), [rate])
        });
        self.table("System | Work | Agent updates per second", 2, [own].into_iter().chain(peers));
    }

    fn sources(&mut self) {
        self.say("## Sources");
        let rows = self.records.0.iter().map(|(name, file)| {
            let facts =
                ["commit", "compiler", "cpu", "simd"].map(|fact| text(&file[fact]).to_owned());
            row([format!("[{name}.json]({name}.json)")].into_iter().chain(facts), [])
        });
        self.table("File | Commit | Compiler | CPU | SIMD", 5, rows);
    }
}
