//! Measures the parts named in the arguments, and writes the results to JSON files in `perf-reports`. Then
//! writes the report page from all the files there. The script `bench-harness/report` builds and runs this
//! program.

mod context;
mod measure;
mod page;
mod plot;
mod targets;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const FOLDER: &str = "perf-reports";

/// The JSON files, by name without the extension.
struct Records(BTreeMap<String, Value>);

impl Records {
    fn read() -> Result<Self> {
        let mut records = BTreeMap::new();
        for entry in std::fs::read_dir(FOLDER)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if let Some(stem) = name.strip_suffix(".json") {
                let record = serde_json::from_slice(&std::fs::read(Path::new(FOLDER).join(&name))?);
                records
                    .insert(stem.to_owned(), record.map_err(|error| format!("{name}: {error}"))?);
            }
        }
        Ok(Self(records))
    }

    /// Returns null if the file has not been measured. Every field of null is also null.
    fn file(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Null)
    }

    fn scene(&self, file: &str, name: &str) -> &Value {
        named(&self.file(file)["scenes"], name)
    }

    /// Returns every scene of every file, with the file's name.
    fn scenes(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0
            .iter()
            .flat_map(|(name, file)| items(&file["scenes"]).iter().map(|scene| (&**name, scene)))
    }

    /// Times can be compared only if the same work was done.
    fn check_hashes(&self) -> Result<()> {
        let mut seen = BTreeMap::new();
        for (file, scene) in self.scenes() {
            let (name, commit) = (&scene["name"], &self.file(file)["commit"]);
            let run = format!("{name} with {} observers at {commit}", scene["observers"]);
            let (first, hash) = *seen.entry(run.clone()).or_insert((file, &scene["state_hash"]));
            if *hash != scene["state_hash"] {
                return Err(format!("{first} and {file} have different hashes for {run}").into());
            }
        }
        Ok(())
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    items(list).iter().find(|item| item["name"] == name).unwrap_or(&Value::Null)
}

/// Returns NaN if the value is missing, so that anything computed from it is NaN too.
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn main() -> Result<()> {
    std::fs::create_dir_all(FOLDER)?;
    for part in std::env::args().skip(1) {
        let start = std::time::Instant::now();
        measure::part(&part)?;
        eprintln!("{part}: {:.0} s", start.elapsed().as_secs_f64());
    }
    let records = Records::read()?;
    records.check_hashes()?;
    page::write(&records)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn run(p50: f64, hash: &str) -> Value {
        let times = json!({ "p50": p50 });
        let scene = json!({ "name": "metropolis", "frame_ms": times, "yardstick_ms": 4.0, "state_hash": hash });
        json!({ "commit": "c", "scenes": [scene] })
    }

    #[test]
    fn a_target_is_met_missed_or_not_measured() {
        for (p50, verdict) in [(1.2, "met"), (1.3, "**missed**")] {
            let files = [("default".into(), run(p50, "a")), ("native".into(), run(1.0, "a"))];
            let all = targets::all(&Records(files.into()));
            assert_eq!([all[2].verdict(), all[0].verdict()], [verdict, "not measured"]);
        }
    }

    #[test]
    fn a_scene_may_have_another_hash_with_other_observers() {
        let mut alone = run(1.0, "b");
        alone["scenes"][0]["observers"] = json!(1);
        let files = [("default".into(), run(1.0, "a")), ("alone".into(), alone)];
        assert!(Records(files.into()).check_hashes().is_ok());
    }

    #[test]
    fn targets_that_did_different_work_are_refused() {
        for (hash, agree) in [("a", true), ("b", false)] {
            let files = [("default".into(), run(1.0, "a")), ("sse2".into(), run(2.0, hash))];
            assert_eq!(Records(files.into()).check_hashes().is_ok(), agree);
        }
    }
}
