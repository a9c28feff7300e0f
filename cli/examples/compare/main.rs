//! Times two builds of Throng by turns, and prints ratios. `bench-harness/compare` builds and runs it.
//!
//! That script copies this folder into the other commit, so that both sides are measured by the same
//! code. It may therefore use only what every commit to be compared has: the public API of `throng`
//! and `throng-scene`, and the dependencies of `throng-cli`.

mod contest;
mod driver;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Parser, value_parser};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The last is timed only on request, because it takes long and needs much memory.
const SCENES: [&str; 7] = ["street", "city", "vista", "metropolis", "hub", "helsinki", "megacity"];
/// The only argument of a process that holds a world for another.
const DRIVER_FLAG: &str = "--driver";

/// Times another commit (old) and the working tree (new) by turns.
#[derive(Parser)]
#[command(bin_name = "bench-harness/compare REV")]
struct Args {
    /// The other commit's build of this program
    #[arg(long, hide = true, default_value = "")]
    old_program: String,
    /// The other commit's source
    #[arg(long, hide = true, default_value = ".")]
    old_tree: PathBuf,
    /// A scene to time; may be repeated [default: all but megacity]
    #[arg(long = "scene", value_name = "NAME", value_parser = PossibleValuesParser::new(SCENES))]
    scenes: Vec<String>,
    /// How often to measure everything, each time in new processes
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,
    /// Steps to time, and half as many at each SIMD level
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    frames: u32,
    /// Simulated seconds between the fill and the timed steps
    #[arg(long, value_name = "SECONDS", default_value_t = 90)]
    warm_up: u32,
}

fn main() -> ExitCode {
    let is_driver = std::env::args().nth(1).is_some_and(|flag| flag == DRIVER_FLAG);
    match if is_driver { driver::serve() } else { compare(&Args::parse()) } {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn compare(args: &Args) -> Result<()> {
    let is_chosen = |name: &&str| match args.scenes.is_empty() {
        true => *name != "megacity",
        false => args.scenes.iter().any(|chosen| chosen == name),
    };
    for name in SCENES.into_iter().filter(is_chosen) {
        if let Some(map) = driver::missing_map(&contest::scene_file(args, name))? {
            println!("{name}: skipped, as THRONG_MAPS does not lead to {}\n", map.display());
            continue;
        }
        let rounds = (0..args.rounds).map(|round| contest::round(args, name, round));
        println!("{}", table::render(name, &rounds.collect::<Result<Vec<_>>>()?));
    }
    Ok(())
}
