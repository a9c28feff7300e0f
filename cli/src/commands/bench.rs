//! `throng bench`: times the standard scenes, and compares each with a plain memory copy of a similar size.

use std::hint::black_box;
use std::time::Instant;

use clap::ValueEnum;
use serde::Serialize;
use throng::{Budgets, DotOutput, Simd, Stats, World};
use throng_maps::printable;
use throng_scene::Scene;
use throng_scene::internals::{Overrides, Threads};

use crate::args::BenchArgs;
use crate::breakdown::{Breakdown, Part, Tally};
use crate::console::{self, Bar};
use crate::failure::Result;
use crate::figures::{FrameTimes, Population, counted, grouped, hex, milliseconds};
use crate::parallel::{self, Scaling};
use crate::simulation::{Simulation, with_threads};
use crate::standard::{StandardScene, reason_to_skip};
use crate::teleport::{self, Teleport};

/// The maximum number of steps over which the serial share is measured.
const MAX_SCALING_FRAMES: u32 = 240;
const YARDSTICK_BYTES_PER_MEMBER: usize = 32;
const YARDSTICK_COPIES: usize = 31;

#[derive(Serialize)]
struct Report {
    cpu: String,
    simd: &'static str,
    threads: usize,
    scenes: Vec<SceneReport>,
    skipped: Vec<Skipped>,
}

/// A scene whose map is not on this machine.
#[derive(Serialize)]
struct Skipped {
    name: &'static str,
    reason: String,
}

#[derive(Serialize)]
struct SceneReport {
    name: &'static str,
    frames: u32,
    fill_frames: u32,
    warm_up_frames: u32,
    observers: u32,
    population: Population,
    frame_ms: FrameTimes,
    yardstick_ms: f64,

    state_hash: String,
    per_frame: Work,
    memory_bytes: u64,
    memory: MemoryParts,
    #[serde(flatten)]
    breakdown: Breakdown,
    #[serde(flatten)]
    scaling: Scaling,
    /// A teleport of one observer, and then of all observers at once if there are several.
    teleports: Vec<Teleport>,
}

/// Memory use in bytes. The first six fields add up to the total.
#[derive(Serialize)]
struct MemoryParts {
    dots: u64,
    stubs: u64,
    lanes: u64,
    output: u64,
    pools: u64,
    rest: u64,
    /// Bytes per budgeted member, including headroom.
    per_dot: f64,
    per_stub: f64,
}

/// Means over the timed frames.
#[derive(Serialize)]
struct Work {
    dots_positioned: f64,
    stubs_positioned: f64,
    stubs_updated: f64,
    spawned: f64,
    retired: f64,
}

pub fn bench(args: &BenchArgs) -> Result<()> {
    let all = StandardScene::value_variants();
    let scenes = if args.scenes.is_empty() { all } else { &args.scenes };
    let threads = args.threads.0;
    let (cpu, simd) = (cpu_name(), args.simd.name());
    let mut report = Report { cpu, simd, threads, scenes: Vec::new(), skipped: Vec::new() };
    let overrides = Overrides {
        observers: args.observers,
        buildings: args.buildings,
        classes: args.classes,
        ..Overrides::default()
    };
    for &standard in scenes {
        let (name, scene) = (standard.name(), overrides.over(standard.scene()?));
        if let Some(reason) = reason_to_skip(&scene) {
            if !args.json {
                console::print(&format!("{name:<10} skipped: {}", printable(&reason)))?;
            }
            report.skipped.push(Skipped { name, reason });
            continue;
        }
        let (simd, scene) = with_threads(Some(Threads(threads)), || measure(name, &scene, args))?;
        report.simd = simd;
        // Print each row when it is ready, since the large scenes take minutes.
        if !args.json {
            if report.scenes.is_empty() {
                console::print(&heading(&report))?;
            }
            console::print(&row(&scene))?;
            if args.detail {
                console::print(&detail(&scene))?;
            }
        }
        report.scenes.push(scene);
    }
    if args.json { console::print_json(&report) } else { Ok(()) }
}

/// Returns the SIMD level that was used, and the results.
fn measure(
    name: &'static str,
    scene: &Scene,
    args: &BenchArgs,
) -> Result<(&'static str, SceneReport)> {
    let (mut simulation, fill_frames) = warmed_up(scene, args.simd, args.warm_up)?;
    let frames = args.frames.map_or(scene.frames(), |frames| frames.0);
    let bar = Bar::new(name, frames.into());
    let (mut times_ms, mut totals) = (Vec::new(), [0_u64; 5]);
    let mut tally = Tally::attach(simulation.world_mut());
    for _ in 0..frames {
        let step_ms = simulation.step()?;
        times_ms.push(step_ms);
        tally.add(simulation.world(), step_ms);
        let counts = Work::counts(simulation.world().frame().stats());
        totals = std::array::from_fn(|index| totals[index] + u64::from(counts[index]));
        bar.advance();
    }
    let breakdown = tally.finish(simulation.world_mut());
    let world = simulation.world();
    let mut report = SceneReport {
        name,
        frames,
        fill_frames,
        warm_up_frames: frames_in(scene, args.warm_up),
        observers: scene.observers(),
        population: Population::of(world.frame().stats()),
        frame_ms: FrameTimes::of(times_ms),
        yardstick_ms: yardstick_ms(&simulation.world().config().budgets),
        state_hash: hex(world.state_hash()),
        per_frame: Work::means(totals, frames),
        memory_bytes: world.memory().total(),
        memory: MemoryParts::of(world),
        breakdown,
        // Measured last, because it advances the world.
        scaling: parallel::measure(&mut simulation, frames.min(MAX_SCALING_FRAMES))?,
        teleports: Vec::new(),
    };
    if args.detail || args.json {
        let mut counts = vec![1, scene.observers() as usize];
        counts.dedup();
        for count in counts {
            report.teleports.push(teleport::measure(&mut simulation, count, report.yardstick_ms)?);
        }
    }
    Ok((simulation.world().simd().name(), report))
}

/// Returns a simulation that is ready to be timed, and the number of frames that its initial fill took.
pub fn warmed_up(scene: &Scene, simd: Simd, seconds: u32) -> Result<(Simulation, u32)> {
    let mut simulation = Simulation::new(scene, simd, DotOutput::InView)?;
    let mut bar = Bar::new("filling", 0);
    let fill_frames = simulation.fill()?.len() as u32 - 1;
    let frames = frames_in(scene, seconds);
    bar.begin("warming up", frames.into());
    for _ in 0..frames {
        simulation.step()?;
        bar.advance();
    }
    Ok((simulation, fill_frames))
}

fn frames_in(scene: &Scene, seconds: u32) -> u32 {
    (f64::from(seconds) * scene.frame_rate()) as u32
}

impl MemoryParts {
    fn of(world: &World) -> Self {
        let (memory, budgets) = (world.memory(), world.config().budgets);
        let throng::Memory { dots, stubs, output, pools, .. } = memory;
        let lanes = memory.city + memory.ledgers;
        Self {
            dots,
            stubs,
            lanes,
            output,
            pools,
            rest: memory.total() - dots - stubs - lanes - output - pools,
            per_dot: dots as f64 / f64::from(budgets.dots.total()),
            per_stub: stubs as f64 / f64::from(budgets.stubs.total()),
        }
    }
}

impl Work {
    fn counts(stats: &Stats) -> [u32; 5] {
        let Stats { dots_positioned, stubs_positioned, stubs_updated, spawned, .. } = *stats;
        [dots_positioned, stubs_positioned, stubs_updated, spawned, stats.retired()]
    }

    fn means(totals: [u64; 5], frames: u32) -> Self {
        let [dots_positioned, stubs_positioned, stubs_updated, spawned, retired] =
            totals.map(|total| total as f64 / f64::from(frames));
        Self { dots_positioned, stubs_positioned, stubs_updated, spawned, retired }
    }
}

fn yardstick_ms(budgets: &Budgets) -> f64 {
    let members = (budgets.dots.total() + budgets.stubs.total()) as usize;
    // Fill both buffers with non-zero bytes: zeroed pages would stay untouched.
    let [source, mut target] =
        [1_u8, 2].map(|byte| vec![byte; members * YARDSTICK_BYTES_PER_MEMBER]);
    let copies = (0..YARDSTICK_COPIES).map(|_| {
        let start = Instant::now();
        black_box(&mut target[..]).copy_from_slice(black_box(&source));
        black_box(&target);
        milliseconds(start.elapsed())
    });
    copies.fold(f64::INFINITY, f64::min)
}

/// The processor's model if the system reports it, or else its architecture.
fn cpu_name() -> String {
    let listing = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = listing.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let model = model.map(|(_, name)| name.trim().to_owned());
    let model = model.or_else(|| std::env::var("PROCESSOR_IDENTIFIER").ok());
    model.unwrap_or_else(|| std::env::consts::ARCH.to_owned())
}

fn heading(report: &Report) -> String {
    let titles = ["dots", "stubs", "actors", "p50 ms", "p99 ms", "yardstick", "p50 ratio"];
    let threads = counted(report.threads as u64, "thread");
    let scaling = ["serial", "8 cores", "16 cores"].map(String::from);
    let columns = table_line("scene", titles.map(String::from), scaling, "state hash");
    format!("{}, {}, {threads}\n{columns}", report.cpu, report.simd)
}

fn row(scene: &SceneReport) -> String {
    let Population { dots, stubs, actors } = scene.population;
    let [p50, p99, yardstick] =
        [scene.frame_ms.p50, scene.frame_ms.p99, scene.yardstick_ms].map(|ms| format!("{ms:.3}"));
    let ratio = format!("{:.2}", scene.frame_ms.p50 / scene.yardstick_ms);
    let cells = [grouped(dots), grouped(stubs), grouped(actors), p50, p99, yardstick, ratio];
    let Scaling { serial_share, speed_up_8_cores, speed_up_16_cores } = scene.scaling;
    let [on_8, on_16] = [speed_up_8_cores, speed_up_16_cores].map(|times| format!("{times:.1}x"));
    let scaling = [format!("{:.0}%", 100.0 * serial_share), on_8, on_16];
    table_line(scene.name, cells, scaling, &scene.state_hash)
}

fn detail(scene: &SceneReport) -> String {
    let mut lines = Vec::new();
    for (title, parts) in [("phase", &scene.breakdown.phase_ms), ("pass", &scene.breakdown.pass_ms)]
    {
        lines.push(format!("  {title:<19}    mean ms     p50 ms     p99 ms     max ms"));
        lines.extend(parts.iter().map(|Part { name, mean, times }| {
            let cells = [*mean, times.p50, times.p99, times.max].map(|ms| format!("{ms:>11.3}"));
            format!("    {name:<17}{}", cells.concat())
        }));
    }
    let MemoryParts { dots, stubs, lanes, output, pools, rest, per_dot, per_stub } = scene.memory;
    let [dots, stubs, lanes, output, pools, rest] = [dots, stubs, lanes, output, pools, rest]
        .map(|bytes| format!("{:.1}", bytes as f64 / 1.0e6));
    lines.push(format!(
        "  memory, MB: dots {dots} ({per_dot:.1} B each), stubs {stubs} ({per_stub:.1} B each), \
         lanes {lanes}, output {output}, pools {pools}, the rest {rest}"
    ));
    lines.extend(scene.teleports.iter().map(|teleport| {
        format!(
            "  teleport of {} by {:.0} m: worst step {:.3} ms ({:.2} yardsticks), {:.0}% full in {}",
            counted(teleport.observers as u64, "observer"),
            teleport.distance_m,
            teleport.worst_ms,
            teleport.worst_yardsticks,
            100.0 * teleport.fullness,
            counted(teleport.frames_until_full, "frame"),
        )
    }));
    lines.join("\n")
}

fn table_line(name: &str, cells: [String; 7], scaling: [String; 3], hash: &str) -> String {
    let cells = cells.map(|cell| format!("{cell:>11}")).concat();
    let scaling = scaling.map(|cell| format!("{cell:>9}")).concat();
    format!("{name:<10}{cells}{scaling}  {hash}")
}
