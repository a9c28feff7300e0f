//! One round of one scene. Each side's world lives in a process of its own, and the sides take short
//! turns, so that a change in the machine's load falls on both.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde::de::DeserializeOwned;

use crate::driver::{Memory, Mode, Request, Step, Teleport, WORK};
use crate::table::{Figures, percentile};
use crate::{Args, DRIVER_FLAG, Result};

/// The timed steps of one turn.
const TURN_FRAMES: u32 = 60;

/// A second scene, which the first one's time is given as a multiple of.
struct Baseline {
    label: &'static str,
    scene: &'static str,
    observers: Option<u32>,
}

fn baseline(scene: &str) -> Option<Baseline> {
    match scene {
        "hub" => Some(Baseline { label: "one observer", scene: "hub", observers: Some(1) }),
        "megacity" => Some(Baseline { label: "metropolis", scene: "metropolis", observers: None }),
        _ => None,
    }
}

/// The old commit's file, or the working tree's for a scene that was added since.
pub fn scene_file(args: &Args, name: &str) -> PathBuf {
    let file = Path::new("fixtures").join(name).with_extension("toml");
    Some(args.old_tree.join(&file)).filter(|old| old.exists()).unwrap_or(file)
}

/// The old side's figures, and the new side's.
pub fn round(args: &Args, scene: &str, round: u32) -> Result<[Figures; 2]> {
    eprintln!("{scene}: round {} of {}", round + 1, args.rounds);
    let mut programs = [PathBuf::from(&args.old_program), std::env::current_exe()?];
    // The sides take it in turns to go first.
    let swap = round as usize % 2;
    programs.rotate_left(swap);
    let [first, second] = programs;
    let mut sides = [Side::open(args, &first, scene)?, Side::open(args, &second, scene)?];

    // Nothing is timed during the warm-up, so all warm up at once.
    let warm_up = Request::WarmUp { seconds: args.warm_up };
    sides.iter_mut().flat_map(Side::processes).try_for_each(|process| process.send(&warm_up))?;
    sides.iter_mut().flat_map(Side::processes).try_for_each(Process::receive::<()>)?;

    for done in (0..args.frames).step_by(TURN_FRAMES as usize) {
        for side in &mut sides {
            side.take_turn(TURN_FRAMES.min(args.frames - done))?;
        }
    }
    // Changing the level reconfigures a world, which moves periodic work to the untimed lead-in. So
    // it comes after the whole steps have been timed.
    if baseline(scene).is_none() {
        for done in (0..args.frames).step_by(2 * TURN_FRAMES as usize) {
            for side in &mut sides {
                side.take_simd_turn(TURN_FRAMES.min(args.frames - done))?;
            }
        }
    }
    let mut figures = [sides[0].figures()?, sides[1].figures()?];
    // A hub whose observers jump apart is no hub, and `metropolis` stands for `megacity`.
    if baseline(scene).is_none() {
        for all in [false, true] {
            for (side, figures) in sides.iter_mut().zip(&mut figures) {
                figures.extend(side.teleport(all)?);
            }
        }
    }
    figures.rotate_left(swap);
    Ok(figures)
}

/// One commit's worlds, and their timed steps so far.
struct Side {
    process: Process,
    baseline: Option<(Baseline, Process)>,
    first_frame_seconds: f64,
    steps: Vec<Step>,
    scalar_steps: Vec<Step>,
    /// At the best level, by turns with the scalar ones.
    simd_steps: Vec<Step>,
    two_thread_steps: Vec<Step>,
    baseline_steps: Vec<Step>,
}

impl Side {
    fn open(args: &Args, program: &Path, scene: &str) -> Result<Self> {
        let open = |name, observers| -> Result<(Process, f64)> {
            let mut process = Process::start(program)?;
            let seconds =
                process.ask(&Request::Open { file: scene_file(args, name), observers })?;
            Ok((process, seconds))
        };
        let (process, first_frame_seconds) = open(scene, None)?;
        let baseline = baseline(scene)
            .map(|it| open(it.scene, it.observers).map(|(process, _)| (it, process)))
            .transpose()?;
        let [steps, scalar_steps, simd_steps, two_thread_steps, baseline_steps] =
            Default::default();
        Ok(Self {
            process,
            baseline,
            first_frame_seconds,
            steps,
            scalar_steps,
            simd_steps,
            two_thread_steps,
            baseline_steps,
        })
    }

    fn processes(&mut self) -> impl Iterator<Item = &mut Process> {
        [&mut self.process].into_iter().chain(self.baseline.as_mut().map(|(_, process)| process))
    }

    fn take_turn(&mut self, frames: u32) -> Result<()> {
        self.steps.extend(self.process.time(Mode::Default, frames)?);
        if let Some((_, process)) = &mut self.baseline {
            self.baseline_steps.extend(process.time(Mode::Default, frames)?);
        } else {
            self.two_thread_steps.extend(self.process.time(Mode::TwoThreads, frames)?);
        }
        Ok(())
    }

    fn take_simd_turn(&mut self, frames: u32) -> Result<()> {
        self.scalar_steps.extend(self.process.time(Mode::Scalar, frames)?);
        self.simd_steps.extend(self.process.time(Mode::Default, frames)?);
        Ok(())
    }

    fn figures(&mut self) -> Result<Figures> {
        let mut figures = Figures::new();
        let mut add = |label: &str, value| figures.push((label.to_owned(), value));
        let step_ms = |steps: &[Step], percent| percentile(steps.iter().map(|it| it.ms), percent);
        let move_ms = |steps: &[Step]| percentile(steps.iter().map(|it| it.move_ms), 50);
        let p50 = step_ms(&self.steps, 50);
        add("step, p50, ms", p50);
        add("step, p99, ms", step_ms(&self.steps, 99));
        add("step, mean, ms", mean(&self.steps, |step| step.ms));
        add("move phase, p50, ms", move_ms(&self.steps));
        if let Some((Baseline { label, .. }, _)) = self.baseline {
            add(&format!("p50 over that of {label}"), p50 / step_ms(&self.baseline_steps, 50));
            for (index, name) in WORK[..2].iter().enumerate() {
                let count = mean(&self.baseline_steps, |step| step.work[index].into());
                add(&format!("{name} of {label}"), count);
            }
        } else {
            let scalar_ms = move_ms(&self.scalar_steps);
            add("move phase, scalar over best SIMD", scalar_ms / move_ms(&self.simd_steps));
            add("speed, two threads over one", p50 / step_ms(&self.two_thread_steps, 50));
        }
        for (index, name) in WORK.iter().enumerate() {
            add(name, mean(&self.steps, |step| step.work[index].into()));
        }
        let Memory { world_bytes, peak_bytes } = self.process.ask(&Request::Memory)?;
        add("memory of the world, MB", world_bytes as f64 / 1.0e6);
        if let Some(bytes) = peak_bytes {
            add("peak memory of the process, MB", bytes as f64 / 1.0e6);
        }
        add("first frame on two threads, s", self.first_frame_seconds);
        Ok(figures)
    }

    fn teleport(&mut self, all: bool) -> Result<Figures> {
        let teleport: Teleport = self.process.ask(&Request::Teleport { all })?;
        if all && teleport.observers == 1 {
            return Ok(Figures::new());
        }
        let figures = [
            ("worst step, ms", teleport.worst_ms),
            ("frames until full", teleport.frames_until_full as f64),
            ("fullness", teleport.fullness),
        ];
        let who = if all { "all" } else { "one" };
        Ok(figures.map(|(what, value)| (format!("teleport of {who}: {what}"), value)).into())
    }
}

fn mean(steps: &[Step], value: impl Fn(&Step) -> f64) -> f64 {
    steps.iter().map(value).sum::<f64>() / steps.len() as f64
}

/// A running driver.
struct Process {
    program: PathBuf,
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Process {
    fn start(program: &Path) -> Result<Self> {
        let mut command = Command::new(program);
        let child = command.arg(DRIVER_FLAG).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| format!("{}: {error}", program.display()))?;
        let replies = BufReader::new(child.stdout.take().expect("stdout is piped"));
        Ok(Self { program: program.to_owned(), child, replies })
    }

    fn send(&mut self, request: &Request) -> Result<()> {
        let requests = self.child.stdin.as_mut().expect("stdin is piped");
        Ok(writeln!(requests, "{}", serde_json::to_string(request)?)?)
    }

    fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = String::new();
        if self.replies.read_line(&mut line)? == 0 {
            return Err(format!("{} ended: {}", self.program.display(), self.child.wait()?).into());
        }
        Ok(serde_json::from_str(&line)?)
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        self.send(request)?;
        self.receive()
    }

    fn time(&mut self, mode: Mode, frames: u32) -> Result<Vec<Step>> {
        self.ask(&Request::Time { mode, frames })
    }
}

impl Drop for Process {
    /// Waits for its memory to be freed, which would disturb the next measurement.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
