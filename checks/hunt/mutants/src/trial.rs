//! Runs tests, each in a process of its own, until one fails under a mutant.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::Outcome;

/// A test that takes this many times as long as it did, and a little more, has hung.
const SLOWDOWN: u32 = 5;
const GRACE: Duration = Duration::from_secs(3);

struct Test {
    program: PathBuf,
    folder: PathBuf,
    name: String,
    time: Duration,
    /// The mutants whose functions it runs.
    reaches: BTreeSet<usize>,
    tries: u32,
    catches: u32,
}

impl Test {
    /// Whether it passes, unless it is still running when patience ends.
    fn run(&self, variable: (&str, &str), patience: Duration) -> Outcome<Option<bool>> {
        let mut command = Command::new(&self.program);
        command.args(["--exact", &self.name]).current_dir(&self.folder).envs([variable]);
        let (mut child, start) =
            (command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?, Instant::now());
        while start.elapsed() < patience {
            match child.try_wait()? {
                Some(status) => return Ok(Some(status.success())),
                None => std::thread::sleep(Duration::from_millis(2)),
            }
        }
        child.kill()?;
        child.wait()?;
        Ok(None)
    }

    /// Runs it without a mutant, which it must pass, and notes its time.
    fn control(&mut self) -> Outcome {
        let start = Instant::now();
        let verdict = self.run(("MUTANT", &usize::MAX.to_string()), Duration::MAX)?;
        self.time = start.elapsed();
        if verdict == Some(true) {
            Ok(())
        } else {
            Err(format!("{} fails without a mutant", self.name).into())
        }
    }

    fn catches(&mut self, number: usize) -> Outcome<Option<&'static str>> {
        let run =
            |test: &Self| test.run(("MUTANT", &number.to_string()), test.time * SLOWDOWN + GRACE);
        let mut verdict = run(self)?;
        // A test with threads takes many times as long on a busy machine, and that is no hang.
        if verdict.is_none() {
            self.control()?;
            verdict = run(self)?;
        }
        Ok(verdict.map_or(Some("hangs"), |has_passed| (!has_passed).then_some("fails")))
    }

    /// The time that it has taken for each catch, which says whom to ask first.
    fn cost(&self) -> Duration {
        self.time * (self.tries + 20) / (self.catches + 1)
    }
}

pub struct Trials(Vec<Test>);

impl Trials {
    /// Runs every test that cargo built without a mutant, to learn its time and what it reaches.
    pub fn survey(built: &[Value], notes: &Path) -> Outcome<Self> {
        let mut tests = Vec::new();
        for artifact in built.iter().filter(|it| it["profile"]["test"] == true) {
            let [program, manifest] =
                ["executable", "manifest_path"].map(|key| artifact[key].as_str().map(Path::new));
            let (Some(program), Some(folder)) = (program, manifest.and_then(Path::parent)) else {
                continue;
            };
            let list = String::from_utf8(Command::new(program).arg("--list").output()?.stdout)?;
            for name in list.lines().filter_map(|line| line.strip_suffix(": test")) {
                let (time, reaches, tries, catches) = Default::default();
                let mut test = Test {
                    program: program.into(),
                    folder: folder.into(),
                    name: name.into(),
                    time,
                    reaches,
                    tries,
                    catches,
                };
                std::fs::write(notes, "")?;
                let start = Instant::now();
                let verdict = test.run(("REACHED", &notes.to_string_lossy()), Duration::MAX)?;
                test.time = start.elapsed();
                // Taking notes allocates, which a few tests forbid.
                if verdict != Some(true) {
                    test.control()?;
                }
                let reached = std::fs::read_to_string(notes)?;
                test.reaches =
                    reached.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
                tests.push(test);
            }
        }
        Ok(Self(tests))
    }

    /// Names the first test that fails or hangs under a mutant, and says which.
    pub fn catcher(&mut self, number: usize) -> Outcome<Option<String>> {
        self.0.sort_by_key(Test::cost);
        for test in self.0.iter_mut().filter(|test| test.reaches.contains(&number)) {
            test.tries += 1;
            if let Some(how) = test.catches(number)? {
                test.catches += 1;
                return Ok(Some(format!("{} {how}", test.name)));
            }
        }
        Ok(None)
    }
}
