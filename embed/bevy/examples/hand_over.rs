//! Times handing a crowd of 100,000 to the renderer, against a plain copy of its instance columns:
//! `cargo run --release --example hand_over --features window`. It needs a GPU driver, but draws nothing.

use std::hint::black_box;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use throng_bevy::{Kit, Population, ThrongCamera, ThrongPlugin};
use throng_scene::Scene;

const SCENE: &[u8] = b"[vehicles]\nclasses = 'town'\n[budgets]\ndots = 100000\nstubs = 2000";
/// The size of one instance, summed over all its columns.
const COLUMN_BYTES: usize = 42;
/// This many frames warm up, and as many again are timed.
const FRAMES: usize = 600;

fn main() -> Result {
    let no_window =
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    let plugins = DefaultPlugins
        .set(no_window)
        .disable::<WinitPlugin>()
        .disable::<PipelinedRenderingPlugin>();
    let (mut app, mut kit, mut camera) = (App::new(), Kit::default(), ThrongCamera::default());
    (kit.draws_scenery, kit.draws_sky, camera.view_m) = (false, false, 10_000.0);
    app.add_plugins((plugins, ThrongPlugin::default()))
        .insert_resource(Population::from_scene(&Scene::parse(SCENE, "scene")?)?)
        .insert_resource(kit)
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60));
    app.world_mut().spawn((camera, Transform::from_xyz(0.0, 1.7, 0.0)));
    app.finish();
    app.cleanup();
    (0..FRAMES).for_each(|_| app.update());

    let count = app.world().resource::<Kit>().instance_count();
    let (source, mut copy) = (vec![1_u8; count * COLUMN_BYTES], vec![2_u8; count * COLUMN_BYTES]);
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..FRAMES {
        app.update();
        times[0].push(app.world().resource::<Kit>().hand_over_time());
        let start = Instant::now();
        black_box(&mut copy).copy_from_slice(&source);
        times[1].push(start.elapsed());
    }
    let [hand_over, copy] =
        times.map(|mut all| all.select_nth_unstable(FRAMES / 2).1.as_secs_f64() * 1e6);
    println!(
        "{count} instances: {hand_over:.0} us, {:.2} times a copy ({copy:.0} us)",
        hand_over / copy
    );
    Ok(())
}
