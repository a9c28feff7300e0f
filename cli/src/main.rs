//! The `throng` program: runs, imports and benchmarks cities, as the reference host.

mod args;
mod bounds;
mod camera;
mod census;
mod commands;
mod console;
mod cues;
mod failure;
mod figures;
mod host;
mod output;
mod overhead;
mod picture;
mod profile;
mod random;
mod scene;
mod setup;
mod simulation;
mod trace;

use std::process::ExitCode;

use args::Request;
use failure::Failure;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let outcome = args::parse().and_then(|request| match request {
        Request::Run(args) => commands::run(&args),
        Request::Import(args) => commands::import(&args),
        Request::Bench(args) => commands::bench(&args),
        Request::Schedule => commands::schedule(),
    });
    match outcome {
        Ok(()) | Err(Failure::NothingMoreWanted) => ExitCode::SUCCESS,
        Err(Failure::Input(message)) => {
            console::error(&message);
            ExitCode::from(1)
        }
        Err(Failure::Usage(message)) => {
            console::error(&message);
            ExitCode::from(2)
        }
    }
}
