//! Plays the golden scene at the SIMD level named by its argument, and prints the level and hashes.
//! It exits with 0 if they are those in `hash.txt`, 1 if not, 2 on an error, and 3 if the CPU lacks
//! the level. The status says it all because WebAssembly has nowhere to print.

use std::error::Error;
use std::process::ExitCode;

use throng::{Activity, Kind, Simd, WaitCause, World};
use throng_golden::Scene;

const GOLDEN: &str = include_str!("../hash.txt");
const STEPS: u32 = 300;
/// WebAssembly has no arguments either, and must not pass without its SIMD.
const DEFAULT_LEVEL: Simd = if cfg!(target_arch = "wasm32") { Simd::Wasm128 } else { Simd::Auto };

type Sign = (&'static str, fn(&World) -> bool);

/// The hash proves nothing about what never happens, so each of these must.
const SIGNS: &[Sign] = &[
    ("dots in view", |world| {
        Kind::ON_LANES.iter().all(|&kind| !world.frame().dots(kind).is_empty())
    }),
    ("dots becoming stubs", |world| world.frame().stats().promoted > 0),
    ("stubs becoming dots", |world| world.frame().stats().demoted > 0),
    ("actors", |world| !world.frame().actors().is_empty()),
    ("occupants", |world| world.frame().stats().occupants > 0),
    ("parked cars", |world| !world.frame().parked_cars().is_empty()),
    ("walking", |world| anybody(world, Kind::Person, Activity::Walking)),
    ("fleeing", |world| anybody(world, Kind::Person, Activity::Running)),
    ("braking", |world| anybody(world, Kind::Vehicle, Activity::Braking)),
    ("routes", |world| world.frame().thinking().searches > 0),
    ("waiting at a signal", |world| {
        let mut waits = world.stubs().filter_map(|stub| world.wait(stub.handle));
        waits.any(|wait| wait.cause == WaitCause::Signal)
    }),
];

fn anybody(world: &World, kind: Kind, activity: Activity) -> bool {
    world.frame().stubs(kind).activity.contains(&(activity as u8))
}

/// Folds in what a host would draw, which the state's hash leaves out.
fn with_output(hash: u64, world: &World) -> u64 {
    let frame = world.frame();
    let all = Kind::ON_LANES.into_iter().flat_map(|kind| [frame.dots(kind), frame.stubs(kind)]);
    let words = all.flat_map(|instances| instances.iter()).flat_map(|one| {
        let rest = [one.heading, one.previous_heading, one.alpha, one.phase, one.speed_mps];
        let floats = one.position.into_iter().chain(one.previous_position).chain(rest);
        floats.map(f32::to_bits).chain([one.slot, one.look.into(), one.activity as u32])
    });
    words.fold(hash, |hash, word| (hash ^ u64::from(word)).wrapping_mul(0x0100_0000_01b3))
}

fn play() -> Result<u8, Box<dyn Error>> {
    let named = |name| Simd::LEVELS.iter().copied().find(|level| level.name() == name);
    let level =
        std::env::args().nth(1).map_or(Some(DEFAULT_LEVEL), named).ok_or("no such level")?;
    if !level.is_supported() {
        return Ok(3);
    }
    let (mut scene, mut missing, mut output) = (Scene::new(level)?, SIGNS.to_vec(), 0);
    for step in 0..STEPS {
        scene.step()?;
        missing.retain(|(_, shows)| !shows(&scene.world));
        if step % 20 == 0 {
            output = with_output(output, &scene.world);
        }
    }
    if let Some((name, _)) = missing.first() {
        return Err(format!("the scene no longer has any {name}").into());
    }
    let hashes = format!("state {:016x} output {output:016x}", scene.world.state_hash());
    println!("{} {hashes}", scene.world.simd().name());
    Ok(u8::from(hashes != GOLDEN.trim()))
}

fn main() -> ExitCode {
    ExitCode::from(play().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        2
    }))
}
