//! A camera that glides down the streets of a city.
//!
//! `cargo run --release --example city --features window -- [SCENE]` opens a window. Without the feature, the example
//! runs ten simulated seconds and prints the numbers of instances and actors.

#[cfg(test)]
mod tests;
#[cfg(feature = "window")]
mod window;

use std::time::Duration;

use bevy::math::DVec3;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use throng::{Axes, Kind};
use throng_bevy::{Actor, Crowd, CrowdInstances, Population, ThrongCamera, ThrongPlugin};
use throng_scene::Scene;

const GLIDE_MPS: f32 = 3.0;
const TOWN: &[u8] = b"
[city]
size_m = 1100
buildings = true
[vehicles]
classes = 'town'
[density]
people_per_km = 130
";

fn main() -> Result {
    let scene =
        std::env::args().nth(1).map_or_else(|| Scene::parse(TOWN, "town.toml"), Scene::open)?;
    #[cfg_attr(not(feature = "window"), allow(unused_mut, reason = "only a window changes it"))]
    let mut app = App::new();
    #[cfg(feature = "window")]
    window::open(&mut app);
    if app.is_plugin_added::<TransformPlugin>() {
        with_city(app, &scene)?.run();
        return Ok(());
    }
    let mut app = with_city(headless(), &scene)?;
    (0..600).for_each(|_| app.update());
    let world = app.world_mut();
    let instances: usize = world.query::<&CrowdInstances>().iter(world).map(|it| it.len()).sum();
    println!("{instances} instances and {} actors", world.query::<&Actor>().iter(world).count());
    Ok(())
}

fn headless() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60));
    app.world_mut().spawn_batch(Kind::ON_LANES.map(|kind| Crowd::new(kind, [])));
    app
}

fn with_city(mut app: App, scene: &Scene) -> Result<App> {
    app.add_plugins(ThrongPlugin::default())
        .insert_resource(Population::from_scene(scene)?)
        .add_systems(Startup, spawn_camera)
        .add_systems(Update, glide);
    Ok(app)
}

fn spawn_camera(mut commands: Commands, population: Res<Population>) {
    let city = population.world().city();
    let road = city.nearest_lane([40.0, 0.0, 0.0], Kind::Vehicle, 1000.0);
    let mut points = road.and_then(|it| city.lane(it.lane)).into_iter().flat_map(|it| it.points());
    let [from, to] = [[0.0; 3], [1.0, 0.0, 0.0]].map(|usual| point(points.next().unwrap_or(usual)));
    let mut camera = ThrongCamera::default();
    camera.body_m = [0.0; 2];
    let way = (to - from).normalize_or(Vec3::X) - Vec3::Y * 0.12;
    let place = Transform::from_translation(from + Vec3::Y * 4.5).looking_to(way, Vec3::Y);
    commands.spawn((camera, Projection::default(), place));
}

fn glide(mut camera: Single<&mut Transform, With<ThrongCamera>>, time: Res<Time>) {
    let way = camera.forward().with_y(0.0).normalize_or_zero();
    camera.translation += way * GLIDE_MPS * time.delta_secs();
}

fn point(in_city: [f64; 3]) -> Vec3 {
    DVec3::from(Axes::BEVY.point_to_host(in_city)).as_vec3()
}
