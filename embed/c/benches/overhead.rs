//! Compares the time of a `metropolis` step through the C API with the same step from Rust.
//!
//! Two worlds would have different memory layouts, which affects speed more than a call does. So one
//! world is stepped, sometimes from Rust and sometimes through C, in a seeded random order.

#![allow(unsafe_code, reason = "it calls in as C does")]

use std::error::Error;
use std::mem::MaybeUninit;
use std::time::Instant;

use throng::{Axes, Command, EventKind, Observer};
use throng_c::raw::{self, Space, ToC};
use throng_scene::Scene;

const DT_SECONDS: f64 = 1.0 / 60.0;
/// The first fill has ended after this many steps.
const UNTIMED_STEPS: usize = 300;
const STEPS: usize = 4000;

type Outcome<T> = Result<T, Box<dyn Error>>;

unsafe extern "C" {
    fn throng_world_step(world: u64, input: *const raw::Input, frame: *mut raw::Frame) -> u8;
}

fn step_in_rust(world: u64, observers: &[Observer], answers: &[Command]) -> Outcome<f64> {
    let input = throng::Input::new(DT_SECONDS, observers).with_commands(answers);
    throng_c::with_world(world, |world| {
        let start = Instant::now();
        world.step(&input)?;
        Ok(start.elapsed().as_secs_f64())
    })?
}

fn step_in_c(
    world: u64,
    space: &Space,
    observers: &[Observer],
    answers: &[Command],
) -> Outcome<f64> {
    let observers: Vec<raw::Observer> = observers.iter().map(|it| ToC::of(it, space)).collect();
    let answers: Vec<raw::Command> = answers.iter().map(|it| ToC::of(it, space)).collect();
    let input = raw::Input {
        dt_seconds: DT_SECONDS,
        observers: raw::List::lend(&observers),
        commands: raw::List::lend(&answers),
        ..raw::Input::default()
    };
    let (mut frame, start) = (MaybeUninit::uninit(), Instant::now());
    // SAFETY: the input and its lists outlive the call, and the frame pointer is valid for writing.
    match unsafe { throng_world_step(world, &input, frame.as_mut_ptr()) } {
        0 => Ok(start.elapsed().as_secs_f64()),
        status => Err(format!("a step gave the status {status}").into()),
    }
}

fn compare(scene: &Scene, city: throng::City, name: &str, axes: Axes) -> Outcome<()> {
    let (world, mut director) = scene.start(city, |_| {})?;
    let (world, space) = (throng_c::share(world, axes), Space::new(axes));
    let (mut observers, mut answers, mut actors) = (Vec::new(), Vec::new(), 0);
    let (mut seconds, mut order) = ([Vec::new(), Vec::new()], 1_u64);
    for step in 0..UNTIMED_STEPS + STEPS {
        director.move_cameras(DT_SECONDS, &mut observers)?;
        order = order.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let is_in_c = order >> 63 == 1;
        // Steps from Rust use Throng's axes, so the ratio includes the cost of converting axes.
        throng_c::with_world(world, |it| {
            it.set_instance_axes(if is_in_c { axes } else { Axes::THRONG })
        })?;
        let took = match is_in_c {
            true => step_in_c(world, &space, &observers, &answers)?,
            false => step_in_rust(world, &observers, &answers)?,
        };
        seconds[usize::from(is_in_c)].extend((step >= UNTIMED_STEPS).then_some(took));
        answers.clear();
        throng_c::with_world(world, |world| {
            for event in world.frame().events() {
                if let EventKind::BuildActor { token, .. } = event.kind {
                    actors += 1;
                    answers.push(Command::ActorBuilt { token, actor: actors });
                }
            }
        })?;
    }
    let [rust, c] = seconds.map(|mut all| {
        all.sort_by(f64::total_cmp);
        1000.0 * all[all.len() / 2]
    });
    println!("{name}: Rust {rust:.3} ms, C {c:.3} ms, {:.3} times", c / rust);
    Ok(())
}

fn main() -> Outcome<()> {
    let scene =
        Scene::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/metropolis.toml"))?;
    let map = scene.map(&mut |_| {})?;
    compare(&scene, map.bake()?, "Throng's axes", Axes::THRONG)?;
    compare(&scene, map.bake()?, "Unreal's axes", Axes::UNREAL)
}
