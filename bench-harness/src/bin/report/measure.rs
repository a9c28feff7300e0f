//! Runs the benchmark programs, and saves their output with the commit, compiler and architecture.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use throng::Simd;

use crate::{FOLDER, Result, context};

/// The scenes used to compare builds, SIMD levels and thread counts.
const COMPARED: &str = "--scene street --scene metropolis";

/// The commit of the last release. The speed targets are ratios to its times.
const RELEASE: &str = "3c51beb";

pub fn part(name: &str) -> Result<()> {
    let beside = |program: &str| std::env::current_exe().map(|own| own.with_file_name(program));
    let default = beside("throng")?;
    match name {
        "frames" => bench(
            "default",
            &default,
            "--scene street --scene city --scene vista --scene metropolis --scene helsinki",
        ),
        "hub" => {
            bench("hub", &default, "--scene hub")?;
            bench("hub-one-observer", &default, "--scene hub --observers 1")
        }
        "levels" => levels(&default),
        "native" => {
            let program = std::env::var_os("THRONG_NATIVE").ok_or("THRONG_NATIVE is not set")?;
            bench("native", &PathBuf::from(program), COMPARED)
        }
        "threads" => bench("two-threads", &default, &format!("{COMPARED} --threads 2")),
        "megacity" => bench("megacity", &default, "--scene megacity --frames 120"),
        "passes" => {
            file("passes", serde_json::from_str(&output(&mut Command::new(beside("peers")?))?)?)
        }
        "release" => {
            let command = format!("bench-harness/compare {RELEASE}");
            let table = output(Command::new("bench-harness/compare").arg(RELEASE))?;
            file("release", json!({ "command": command, "table": table }))
        }
        "context" => file("context", context::measure()?),
        "page" => Ok(()),
        _ => Err(format!("there is no part called {name}").into()),
    }
}

/// Measures the supported SIMD levels below the widest, which the default run uses. Deletes the files of the
/// other levels, which would be stale.
fn levels(program: &Path) -> Result<()> {
    let widest = Simd::LEVELS.iter().rfind(|level| level.is_supported());
    for level in Simd::LEVELS {
        if level.is_supported() && Some(level) != widest {
            bench(level.name(), program, &format!("{COMPARED} --simd {}", level.name()))?;
        } else if path_of(level.name()).exists() {
            std::fs::remove_file(path_of(level.name()))?;
        }
    }
    Ok(())
}

fn bench(name: &str, program: &Path, flags: &str) -> Result<()> {
    let text = output(Command::new(program).args(["bench", "--json"]).args(flags.split(' ')))?;
    let mut record: Value = serde_json::from_str(&text)?;
    record["command"] = json!(format!("throng bench --json {flags}"));
    file(name, record)
}

fn path_of(name: &str) -> PathBuf {
    Path::new(FOLDER).join(name).with_extension("json")
}

fn file(name: &str, mut record: Value) -> Result<()> {
    let git = |arguments: &[&str]| output(Command::new("git").args(arguments));
    let changes = git(&["status", "--porcelain", "--", ".", &format!(":!{FOLDER}")])?;
    let mark = if changes.is_empty() { "" } else { "-modified" };
    record["commit"] = json!(git(&["rev-parse", "--short", "HEAD"])? + mark);
    record["compiler"] = json!(output(Command::new("rustc").arg("--version"))?);
    record["architecture"] = json!(std::env::consts::ARCH);
    round(&mut record);
    Ok(std::fs::write(path_of(name), format!("{record:#}\n"))?)
}

/// Rounds to four decimals, which is finer than any clock used here and keeps the files readable.
fn round(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(round),
        Value::Object(fields) => fields.values_mut().for_each(round),
        _ if value.is_f64() => *value = json!((crate::number(value) * 1.0e4).round() / 1.0e4),
        _ => {}
    }
}

/// Runs a program and returns its standard output, or an error if it fails.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
