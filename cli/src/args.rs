//! The command line.

use std::net::IpAddr;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser};
use throng::Simd;

use crate::console;
use crate::failure::{Failure, Result};
use crate::standard::StandardScene;
use throng_scene::internals::{
    Actors, CameraKind, ClassSet, Dots, Frames, Hour, Observers, Seed, Stubs, Threads, View,
};

/// Queues at junctions and crowds at crossings take over a minute to build up after the fill, and until then a
/// step is about a quarter cheaper. The duration is fixed so that state hashes are reproducible.
pub const WARM_UP_SECONDS: u32 = 90;
const MAX_WARM_UP_SECONDS: i64 = 3600;

/// Keeps an open-world city alive around the player.
#[derive(Parser)]
#[command(name = "throng", bin_name = "throng", version, arg_required_else_help = false)]
pub enum Request {
    /// Fill a city with people and vehicles, and print a summary
    Run(RunArgs),
    /// Run a server with a client for each observer, over a simulated link
    Net(NetArgs),
    /// Watch and inspect a city in a browser
    View(ViewArgs),
    #[command(flatten)]
    Maps(crate::commands::MapRequest),
    /// Replay a recording, and verify its state hashes
    Replay(ReplayArgs),
    /// Time the standard scenes
    Bench(BenchArgs),
    /// Print the passes of a step and their dependencies, for Graphviz
    Schedule,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct RunArgs {
    /// A scene (.toml), a baked city (.city) or a map [default: a generated city]
    pub input: Option<PathBuf>,
    /// Number of steps to run, including the initial fill [default: 600]
    #[arg(long, value_name = "N")]
    pub frames: Option<Frames>,
    /// Random seed for the generated city, the crowd and the camera routes [default: 1]
    #[arg(long, value_name = "N")]
    pub seed: Option<Seed>,
    /// The time of day, from 0 to 24 [default: 12]
    #[arg(long, value_name = "H")]
    pub hour: Option<Hour>,
    /// Number of threads for a step [default: one per core]
    #[arg(long, value_name = "N")]
    pub threads: Option<Threads>,
    /// SIMD instruction set for the batch passes
    #[arg(long, value_name = "LEVEL", default_value = "auto", value_parser = simd_parser())]
    pub simd: Simd,
    /// Dot budget, for people and vehicles together [default: 20000, plus 5000 per extra observer]
    #[arg(long, value_name = "N")]
    pub dots: Option<Dots>,
    /// Stub budget [default: 2000, plus 1000 per extra observer]
    #[arg(long, value_name = "N")]
    pub stubs: Option<Stubs>,
    /// Actor budget [default: 100, plus 25 per extra observer]
    #[arg(long, value_name = "N")]
    pub actors: Option<Actors>,
    /// How the observers move [default: walk]
    #[arg(long, value_name = "KIND")]
    pub camera: Option<CameraKind>,
    /// Number of observers, spread over the city [default: 1]
    #[arg(long, value_name = "N")]
    pub observers: Option<Observers>,
    /// View distance of each observer [default: 400]
    #[arg(long, value_name = "METRES")]
    pub view: Option<View>,
    /// Assume that the host draws buildings: they hide members, and people use their doors
    #[arg(long)]
    pub buildings: bool,
    /// Vehicle classes: basic is cars and buses, town is every built-in class and line [default: basic]
    #[arg(long, value_name = "SET")]
    pub classes: Option<ClassSet>,
    /// Print the summary as JSON
    #[arg(long)]
    pub json: bool,
    /// Write what a host would draw, as one line of JSON per frame; "-" is stdout
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Write a timing profile of each step, for Perfetto; "-" is stdout
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
    /// Draw the last frame as a PNG image
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
    /// Record the city, the settings and every input, for `throng replay`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Save the hour and the savable stubs after the last frame
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Start from a save, at the saved hour
    #[arg(long, value_name = "FILE", conflicts_with = "hour")]
    pub load: Option<PathBuf>,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct NetArgs {
    #[command(flatten)]
    pub run: RunArgs,
    #[command(flatten)]
    pub link: LinkArgs,
}

#[derive(Args)]
pub struct LinkArgs {
    /// Fraction of packets lost in each direction, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = share)]
    pub loss: f64,
    /// One-way packet latency
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(0..=2000))]
    pub latency_ms: u32,
    /// Maximum time by which a packet may arrive early or late
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(0..=400))]
    pub jitter_ms: u32,
    /// Bandwidth budget per client, in bytes per second
    #[arg(long, value_name = "N", default_value_t = 16_000, value_parser = clap::value_parser!(u32).range(2000..=10_000_000))]
    pub budget: u32,
    /// Write the server's trace for the first observer; --trace writes the first client's
    #[arg(long, value_name = "FILE")]
    pub server_trace: Option<PathBuf>,
}

fn share(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("must be a number from 0 to 1")
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct ViewArgs {
    /// A scene (.toml), a baked city (.city), a map or a recording [default: a generated city]
    pub input: Option<PathBuf>,
    /// Assume that the host draws buildings: they hide members, and people use their doors
    #[arg(long)]
    pub buildings: bool,
    /// Vehicle classes: basic is cars and buses, town is every built-in class and line [default: town]
    #[arg(long, value_name = "SET")]
    pub classes: Option<ClassSet>,
    /// The port to listen on; 0 picks a free one [default: 7878, or a free one if that is taken]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// The address to listen on. Anyone who can reach it can change the world
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    pub listen: IpAddr,
    /// Number of threads for a step [default: one per core]
    #[arg(long, value_name = "N")]
    pub threads: Option<Threads>,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct ReplayArgs {
    /// A recording, from `throng run --record`
    pub file: PathBuf,
    /// Number of threads for a step [default: one per core]
    #[arg(long, value_name = "N")]
    pub threads: Option<Threads>,
    /// SIMD instruction set for the batch passes
    #[arg(long, value_name = "LEVEL", default_value = "auto", value_parser = simd_parser())]
    pub simd: Simd,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct BenchArgs {
    /// A scene to time; may be repeated [default: all]
    #[arg(long = "scene", value_name = "NAME")]
    pub scenes: Vec<StandardScene>,
    /// Number of steps to time, after the fill and the warm-up [default: 600]
    #[arg(long, value_name = "N")]
    pub frames: Option<Frames>,
    /// Simulated seconds between the fill and the timed steps
    #[arg(long, value_name = "SECONDS", default_value_t = WARM_UP_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u32).range(0..=MAX_WARM_UP_SECONDS))]
    pub warm_up: u32,
    /// Number of observers [default: as in the scene]
    #[arg(long, value_name = "N")]
    pub observers: Option<Observers>,
    /// Number of threads for a step
    #[arg(long, value_name = "N", default_value = "1")]
    pub threads: Threads,
    /// SIMD instruction set for the batch passes
    #[arg(long, value_name = "LEVEL", default_value = "auto", value_parser = simd_parser())]
    pub simd: Simd,
    /// Assume that the host draws buildings: they hide members, and people use their doors
    #[arg(long)]
    pub buildings: bool,
    /// Vehicle classes: basic is cars and buses, town is every built-in class and line [default: basic]
    #[arg(long, value_name = "SET")]
    pub classes: Option<ClassSet>,
    /// Also print the time per phase and pass, a memory breakdown, and teleport timings
    #[arg(long)]
    pub detail: bool,
    /// Print the results as JSON, with all the detail
    #[arg(long)]
    pub json: bool,
}

pub fn parse() -> Result<Request> {
    Request::try_parse().or_else(|error| {
        let text = error.render().to_string();
        if error.use_stderr() {
            return Err(Failure::Usage(one_line(&text)));
        }
        console::print(text.trim_end())?;
        Err(Failure::QuietExit)
    })
}

/// Keeps the cause and any tip from clap's message, and drops the usage text.
fn one_line(message: &str) -> String {
    let paragraphs = message.trim_start_matches("error: ").split("\n\n");
    let kept = paragraphs.take_while(|text| !text.starts_with("Usage:"));
    let kept = kept.filter(|text| !text.starts_with("For more information"));
    let joined: Vec<String> =
        kept.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    joined.join("; ")
}

fn simd_parser() -> impl TypedValueParser<Value = Simd> {
    const LEVELS: [Simd; 6] =
        [Simd::Auto, Simd::Scalar, Simd::Sse2, Simd::Avx2, Simd::Avx512, Simd::Neon];
    PossibleValuesParser::new(LEVELS.map(Simd::name)).try_map(|name| {
        let supported = || LEVELS.into_iter().filter(|level| level.is_supported());
        supported().find(|level| level.name() == name).ok_or_else(|| {
            let names: Vec<&str> = supported().map(Simd::name).collect();
            format!("this CPU does not support it; choose from {}", names.join(", "))
        })
    })
}
