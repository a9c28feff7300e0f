//! `throng run` and `throng net`: step a scene, and report on it.

use std::path::Path;

use serde::Serialize;
use throng::behaviour::Counters;
use throng::persist::{FileKind, Loaded, Moved};
use throng::{DotOutput, PerKind};
use throng_maps::printable;
use throng_scene::Scene;

use crate::args::{LinkArgs, RunArgs};
use crate::console::{self, Bar};
use crate::failure::{Failure, Result};
use crate::figures::{FrameTimes, Population, Presence, clock, counted, grouped, hex};
use crate::network::Network;
use crate::output::Output;
use crate::profile::Profile;
use crate::simulation::{Simulation, with_threads};
use crate::trace::Trace;
use crate::{input, interrupt, picture, setup};

#[derive(Serialize)]
struct Report {
    frames: u32,
    fill_frames: u32,
    state_hash: String,
    simd: &'static str,
    threads: usize,
    frame_ms: FrameTimes,
    population: Population,
    memory_bytes: u64,
    thinking: Thinking,
    hour: f32,
    demand: Presence,
    /// The number of stubs loaded from a save.
    loaded: usize,
}

/// Behaviour counters, summed over the run.
#[derive(Default, Serialize)]
struct Thinking {
    perceived: u64,
    decisions: u64,
    tasks_activated: u64,
    searches: u64,
    most_minds: u32,
}

impl Thinking {
    fn add(&mut self, step: &Counters) {
        self.perceived += u64::from(step.perceived);
        self.decisions += u64::from(step.decisions);
        self.tasks_activated += u64::from(step.activated);
        self.searches += u64::from(step.searches);
        self.most_minds = self.most_minds.max(step.minds);
    }
}

struct Outputs {
    trace: Option<Output>,
    server_trace: Option<Output>,
    profile: Option<Output>,
    png: Option<Output>,
    record: Option<Output>,
    save: Option<Output>,
}

pub fn run(args: &RunArgs, link: Option<&LinkArgs>) -> Result<()> {
    let scene = setup::scene(args)?;
    let outputs = Outputs::check(args, link, &scene)?;
    let save = args.load.as_deref().map(|path| input::read(path, FileKind::Save)).transpose()?;
    with_threads(args.threads, || {
        let mut simulation = start(&scene, args, &outputs)?;
        let loaded =
            args.load.as_deref().zip(save).map(|(path, save)| load(&mut simulation, path, &save));
        let (loaded, first_hour) =
            (loaded.transpose()?.unwrap_or(0), simulation.world().frame().hour());
        if let Some(link) = link {
            simulation.serve(Network::new(simulation.world(), &scene, link)?);
        }
        interrupt::enable_graceful_stop();
        let report = Report { loaded, ..play(&mut simulation, scene.frames(), &outputs)? };
        write_final_outputs(&mut simulation, &scene, &outputs)?;
        let traffic = simulation.network().map(Network::traffic).transpose()?;
        let printed = if args.json {
            traffic.as_ref().map_or_else(|| console::print_json(&report), console::print_json)
        } else if outputs.given().any(|(_, output)| output.is_stdout()) {
            Ok(())
        } else {
            let traffic = traffic.map_or(String::new(), |it| format!("\n{}", it.summary()));
            console::print(&(summary(&scene, &simulation, &report, first_hour) + &traffic))
        };
        let Some(signal) = interrupt::stop_signal() else { return printed };
        console::warn(&format!(
            "interrupted after {} of {}: the outputs are complete up to there",
            grouped(report.frames),
            counted(scene.frames(), "frame"),
        ));
        Err(Failure::Interrupted(signal))
    })
}

/// Whether an output's reader is still connected. A closed pipe does not stop the other outputs.
fn is_read(written: Result<()>) -> Result<bool> {
    match written {
        Err(Failure::QuietExit) => Ok(false),
        written => written.map(|()| true),
    }
}

fn write_final_outputs(
    simulation: &mut Simulation,
    scene: &Scene,
    outputs: &Outputs,
) -> Result<()> {
    if let Some((output, recording)) = outputs.record.as_ref().zip(simulation.finish_recording()) {
        is_read(output.write_whole(&recording))?;
    }
    if let Some(output) = &outputs.save {
        is_read(output.write_whole(&simulation.world().save()?))?;
    }
    if let Some(png) = &outputs.png {
        let _bar = Bar::new("drawing", 0);
        is_read(png.write_whole(&picture::draw(simulation, &city_name(scene))))?;
    }
    Ok(())
}

fn start(scene: &Scene, args: &RunArgs, outputs: &Outputs) -> Result<Simulation> {
    let shows_all =
        outputs.trace.is_some() || outputs.server_trace.is_some() || outputs.png.is_some();
    let dot_output = if shows_all { DotOutput::All } else { DotOutput::InView };
    if outputs.record.is_none() {
        return Simulation::new(scene, args.simd, dot_output);
    }
    let map = setup::load_map(scene)?;
    let mut simulation = Simulation::in_city(scene, setup::bake(&map)?, args.simd, dot_output)?;
    simulation.start_recording(&map.to_bytes())?;
    Ok(simulation)
}

/// Returns the number of stubs loaded from the save.
fn load(simulation: &mut Simulation, path: &Path, save: &[u8]) -> Result<usize> {
    let Loaded { ids, moved, skipped, .. } = simulation.load(path, save)?;
    if let Some(first) = skipped.first() {
        console::warn(&format!(
            "{}: {} left out, with no place in this scene; the first is {first}",
            path.display(),
            counted(skipped.len() as u64, "thing"),
        ));
    }
    if let Some(Moved { id, from: [x, y, _], .. }) = moved.first() {
        console::warn(&format!(
            "{}: {} moved to the nearest lane, as the saved lanes no longer exist; the first is {}, from {x:.0}, {y:.0}",
            path.display(),
            counted(moved.len() as u64, "stub"),
            id.0
        ));
    }
    Ok(ids.len())
}

impl Outputs {
    fn check(args: &RunArgs, link: Option<&LinkArgs>, scene: &Scene) -> Result<Self> {
        let inputs: Vec<&Path> =
            args.input.as_deref().into_iter().chain(scene.map_path()).collect();
        // Only `--save` may overwrite the file given to `--load`.
        let all: Vec<&Path> = inputs.iter().copied().chain(args.load.as_deref()).collect();
        let file = |path: &Path| Output::check(path, &all);
        let file_or_stdout =
            |path: &Path| if path == Path::new("-") { Ok(Output::stdout()) } else { file(path) };
        let outputs = Self {
            trace: args.trace.as_deref().map(file_or_stdout).transpose()?,
            server_trace: link
                .and_then(|it| it.server_trace.as_deref())
                .map(file_or_stdout)
                .transpose()?,
            profile: args.profile.as_deref().map(file_or_stdout).transpose()?,
            png: args.png.as_deref().map(file).transpose()?,
            record: args.record.as_deref().map(file).transpose()?,
            save: args.save.as_deref().map(|path| Output::check(path, &inputs)).transpose()?,
        };
        outputs.clash(args.json).map_or(Ok(outputs), |message| Err(Failure::Usage(message)))
    }

    /// The requested outputs, each with its flag.
    fn given(&self) -> impl Iterator<Item = (&'static str, &Output)> {
        [
            ("--trace", &self.trace),
            ("--server-trace", &self.server_trace),
            ("--profile", &self.profile),
            ("--png", &self.png),
            ("--record", &self.record),
            ("--save", &self.save),
        ]
        .into_iter()
        .filter_map(|(flag, output)| Some((flag, output.as_ref()?)))
    }

    /// Drops the output of `flag`, whose pipe was closed. The run continues only if another output remains.
    fn continue_without(&self, gone: &mut Vec<&'static str>, flag: &'static str) -> Result<()> {
        gone.push(flag);
        let others = self.given().filter(|(flag, _)| !gone.contains(flag));
        let names: Vec<_> = others.map(|(_, it)| it.name().display().to_string()).collect();
        if names.is_empty() {
            return Err(Failure::QuietExit);
        }
        let names = names.join(" and ");
        console::warn(&format!(
            "the reader of {flag} has gone; the run continues, to write {names}"
        ));
        Ok(())
    }

    fn clash(&self, prints_json: bool) -> Option<String> {
        for (index, (flag, output)) in self.given().enumerate() {
            if prints_json && output.is_stdout() {
                return Some(format!("--json and {flag} - cannot share stdout"));
            }
            for (other_flag, other) in self.given().skip(index + 1) {
                if output.is_stdout() && other.is_stdout() {
                    return Some(format!("{flag} - and {other_flag} - cannot share stdout"));
                }
                if output.is_same_file(other) {
                    return Some(format!("{flag} and {other_flag} name the same file"));
                }
            }
        }
        None
    }
}

fn play(simulation: &mut Simulation, frames: u32, outputs: &Outputs) -> Result<Report> {
    let begin = |output: &Option<Output>| output.as_ref().map(Output::begin).transpose();
    let mut traces =
        [begin(&outputs.trace)?.map(Trace::new), begin(&outputs.server_trace)?.map(Trace::new)];
    let mut profile = begin(&outputs.profile)?.map(|draft| Profile::new(draft, simulation));
    let bar = Bar::new("running", frames.into());
    let (mut fill_ms, mut later_ms) = (Vec::new(), Vec::new());
    let (mut thinking, mut gone) = (Thinking::default(), Vec::new());
    for _ in 0..frames {
        let step_ms = simulation.step()?;
        thinking.add(simulation.world().frame().thinking());
        if later_ms.is_empty() && simulation.is_filling() {
            fill_ms.push(step_ms);
        } else {
            later_ms.push(step_ms);
        }
        let own = simulation.shown();
        let seen = simulation.network().map_or(own, |network| network.first_client(own));
        for (trace, (flag, shown)) in
            traces.iter_mut().zip([("--trace", seen), ("--server-trace", own.for_first_observer())])
        {
            if !is_read(trace.as_mut().map_or(Ok(()), |trace| trace.record(shown)))? {
                *trace = None;
                outputs.continue_without(&mut gone, flag)?;
            }
        }
        if !is_read(profile.as_mut().map_or(Ok(()), |profile| profile.record(simulation)))? {
            profile = None;
            simulation.stop_profiling();
            outputs.continue_without(&mut gone, "--profile")?;
        }
        bar.advance();
        if interrupt::stop_signal().is_some() {
            break;
        }
    }
    for trace in traces.into_iter().flatten() {
        is_read(trace.finish())?;
    }
    is_read(profile.map_or(Ok(()), Profile::finish))?;
    let world = simulation.world();
    Ok(Report {
        frames: (fill_ms.len() + later_ms.len()) as u32,
        fill_frames: fill_ms.len() as u32,
        state_hash: hex(world.state_hash()),
        simd: world.simd().name(),
        threads: rayon::current_num_threads(),
        frame_ms: FrameTimes::of(if later_ms.is_empty() { fill_ms } else { later_ms }),
        population: Population::of(world.frame().stats()),
        memory_bytes: world.memory().total(),
        thinking,
        hour: world.frame().hour(),
        demand: Presence::of(world),
        loaded: 0,
    })
}

fn city_name(scene: &Scene) -> String {
    match scene.map_path().and_then(Path::file_name) {
        Some(name) => printable(&name.to_string_lossy()),
        None => "A generated city".into(),
    }
}

/// A summary line of what demand has spawned, or an empty string if there is nothing.
fn demand_summary(demand: Presence) -> String {
    let counts = [
        (demand.members, "member"),
        (demand.scenario_users, "scenario user"),
        (demand.responders, "response unit"),
        (demand.animals, "animal"),
        (demand.real_props, "real prop"),
        (demand.corpses, "corpse"),
    ];
    let counts: Vec<_> =
        counts.iter().filter(|it| it.0 > 0).map(|it| counted(it.0 as u64, it.1)).collect();
    if counts.is_empty() { String::new() } else { format!("\nWith {}.", counts.join(", ")) }
}

fn summary(scene: &Scene, simulation: &Simulation, report: &Report, first_hour: f32) -> String {
    let (city, frame) = (simulation.world().city(), simulation.world().frame());
    let [low, high] = city.bounds();
    let [width_km, height_km] = [0, 1].map(|axis| (high[axis] - low[axis]) / 1000.0);
    let tier = |name: &str, counts: PerKind<u32>| {
        let (total, vehicles) = (grouped(counts.total()), grouped(counts.vehicles));
        format!("  {name:<6} {total:>10}  ({vehicles} of them vehicles)")
    };
    let FrameTimes { p50, p99, max } = report.frame_ms;
    let (name, lanes) = (city_name(scene), counted(city.lane_count() as u64, "lane"));
    let threads = counted(report.threads as u64, "thread");
    [
        format!("{name}: {width_km:.1} by {height_km:.1} km, {lanes}."),
        format!(
            "After {} ({:.1} s) from {}, with {}:",
            counted(report.frames, "frame"),
            frame.time_seconds(),
            clock(first_hour),
            counted(scene.observers(), "observer"),
        ),
        tier("dots", frame.stats().dots),
        tier("stubs", frame.stats().stubs),
        tier("actors", frame.stats().actors) + &demand_summary(report.demand),
        format!(
            "A step took {p50:.3} ms (p99 {p99:.3}, max {max:.3}) on {threads}, {}.",
            report.simd
        ),
        format!(
            "Memory {:.1} MB, state hash {}.",
            report.memory_bytes as f64 / 1.0e6,
            report.state_hash
        ),
    ]
    .join("\n")
}
