//! Runs the program in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A scene that starts quickly, and whose city can hold its budgets.
pub const SMALL_SCENE: &str = "frames = 30
[city]
size_m = 1000
[budgets]
dots = 900
stubs = 300
actors = 20
";

pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder that holds `scene.toml`.
    pub fn with_scene(text: &str) -> Self {
        let folder = Self::new();
        folder.write("scene.toml", text);
        folder
    }

    /// A folder that holds a copy of a map, and the copy's name.
    pub fn with_map(map: &Path) -> (Self, &str) {
        let (folder, name) = (Self::new(), map.file_name().unwrap().to_str().unwrap());
        folder.write(name, fs::read(map).unwrap());
        (folder, name)
    }

    pub fn with_town() -> Self {
        Self::with_map(&fixture("maps/town.osm")).0
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn file_names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `line` holds the arguments, with a space between each.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
        command.current_dir(self.0.path()).args(line.split(' ').filter(|word| !word.is_empty()));
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Outcome { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn succeeds(&self, line: &str) -> Outcome {
        let outcome = self.run(line);
        assert_eq!(outcome.status, Some(0), "{line}: {outcome:?}");
        outcome
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.succeeds(&format!("{line} --json")).stdout).unwrap()
    }

    #[track_caller]
    pub fn hash(&self, line: &str) -> String {
        self.json(line)["state_hash"].as_str().unwrap().to_owned()
    }

    /// Checks for the status, nothing on stdout, and one line on stderr that holds `words`.
    #[track_caller]
    pub fn refuses(&self, line: &str, status: i32, words: &str) {
        let outcome = self.run(line);
        let one_line = outcome.stderr.lines().count() == 1 && outcome.stderr.starts_with("error: ");
        let told = one_line && outcome.stderr.contains(words) && outcome.stdout.is_empty();
        assert!(told && outcome.status == Some(status), "{line}: wanted {words:?}, {outcome:?}");
    }
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(name)
}

/// The folder of real maps, which are too large to keep with the source.
pub fn real_maps() -> PathBuf {
    std::env::var_os("THRONG_MAPS").expect("THRONG_MAPS must name the folder of real maps").into()
}

/// Each OpenStreetMap extract among the real maps, with what other tools measured in it.
pub fn real_extracts() -> Vec<(PathBuf, Value)> {
    let folder = real_maps();
    let facts = fs::read(folder.join("facts.json")).unwrap();
    let facts: serde_json::Map<String, Value> = serde_json::from_slice(&facts).unwrap();
    let extracts = facts.into_iter().filter(|(name, _)| name.starts_with("osm/"));
    let extracts: Vec<_> = extracts.map(|(name, facts)| (folder.join(name), facts)).collect();
    assert!(!extracts.is_empty());
    extracts
}
