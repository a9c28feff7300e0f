//! The `throng` program: runs, imports and benchmarks cities, as the reference host.

mod args;
mod breakdown;
mod commands;
mod console;
mod failure;
mod figures;
mod host;
mod input;
mod interrupt;
mod json;
mod network;
mod output;
mod parallel;
mod picture;
mod profile;
mod setup;
mod shortage;
mod simulation;
mod standard;
mod teleport;
mod trace;
mod view;

use std::process::ExitCode;

use args::Request;
use failure::Failure;

/// Fills and warms up a standard scene, and returns a function that runs one step and returns the world's time
/// in milliseconds. For benchmarks only: it panics on any failure.
#[doc(hidden)]
pub fn standard_scene(name: &str) -> impl FnMut() -> f64 + use<> {
    let mut step = standard_world(name);
    move || step(&mut |_| {})
}

/// Like [`standard_scene`], but the returned function passes the world to a callback before the step.
#[doc(hidden)]
pub fn standard_world(name: &str) -> impl FnMut(&mut dyn FnMut(&mut throng::World)) -> f64 + use<> {
    let standard = <standard::StandardScene as clap::ValueEnum>::from_str(name, false).unwrap();
    let scene = standard.scene().unwrap();
    let (mut simulation, _) =
        commands::warmed_up(&scene, throng::Simd::Auto, args::WARM_UP_SECONDS).unwrap();
    move |before| {
        before(simulation.world_mut());
        simulation.step().unwrap()
    }
}

/// Runs the command given on the command line.
pub fn main() -> ExitCode {
    let outcome = args::parse().and_then(|request| match request {
        Request::Run(args) => commands::run(&args, None),
        Request::Net(args) => commands::run(&args.run, Some(&args.link)),
        Request::View(args) => view::view(&args),
        Request::Maps(request) => request.run(),
        Request::Replay(args) => commands::replay(&args),
        Request::Bench(args) => commands::bench(&args),
        Request::Schedule => commands::schedule(),
    });
    match outcome {
        Ok(()) | Err(Failure::QuietExit) => ExitCode::SUCCESS,
        Err(Failure::Interrupted(signal)) => interrupt::end_by(signal),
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
