//! The example's window. With `THRONG_PICTURE=start` it saves `start-day.png` and `start-night.png`, and exits.

use std::time::Duration;

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured, save_to_disk};
use bevy::time::TimeUpdateStrategy;
use throng::behaviour::StimulusKind;
use throng::{Command, Kind};
use throng_bevy::{Kit, Population, ThrongCamera};

/// By this frame, queues have built up. The camera draws only the last few frames before it, so that the shaders can
/// compile.
const PICTURE_FRAME: u64 = 200;
const FRAMES_APART: u64 = 4;

pub fn open(app: &mut App) {
    app.add_plugins(DefaultPlugins).init_resource::<Kit>().add_systems(Update, play);
    if std::env::var_os("THRONG_PICTURE").is_some() {
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)))
            .add_systems(Update, take_pictures);
    } else {
        app.add_systems(PostStartup, make_the_camera_draw);
    }
}

fn make_the_camera_draw(mut commands: Commands, camera: Single<Entity, With<ThrongCamera>>) {
    commands.entity(*camera).insert((Camera3d::default(), Tonemapping::None));
}

/// The arrow keys turn the camera, the space bar fires a shot, and T advances the clock by an hour.
fn play(
    mut population: ResMut<Population>,
    mut camera: Single<&mut Transform, With<ThrongCamera>>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) -> Result {
    let [left, right] =
        [KeyCode::ArrowLeft, KeyCode::ArrowRight].map(|it| f32::from(keys.pressed(it)));
    camera.rotate_y((left - right) * time.delta_secs());
    if keys.just_pressed(KeyCode::Space) {
        population
            .stimulate(StimulusKind::GUNSHOT, camera.translation + camera.forward() * 20.0)?;
    }
    if keys.just_pressed(KeyCode::KeyT) {
        let hour = (population.world().frame().hour() + 1.0) % 24.0;
        population.command(Command::SetHour { hour })?;
    }
    Ok(())
}

/// A view from behind the vehicle on level ground that has the most members around it.
fn best_view(population: &Population) -> Option<Transform> {
    let crowd = |at: Vec3| {
        population
            .members_within(at, 25.0)
            .map(|it| if it.transform.translation.y.abs() < 0.2 { 1 } else { -50 })
            .sum::<i32>()
    };
    let vehicles = population
        .nearest_members(Vec3::ZERO, 1500)
        .into_iter()
        .filter(|it| it.kind == Kind::Vehicle);
    let busiest = vehicles.max_by_key(|it| crowd(it.transform.translation))?.transform;
    Some(
        Transform::from_translation(busiest * vec3(1.5, 3.6, 20.0))
            .looking_at(busiest * (Vec3::Y * 2.0), Vec3::Y),
    )
}

fn take_pictures(
    mut commands: Commands,
    mut population: ResMut<Population>,
    mut camera: Single<(&mut Transform, &mut ThrongCamera)>,
) -> Result {
    let (frame, start) = (population.world().frame().number(), std::env::var("THRONG_PICTURE")?);
    let mut save = |name: &str| {
        commands
            .spawn(Screenshot::primary_window())
            .observe(save_to_disk(format!("{start}-{name}.png")))
            .id()
    };
    match (frame + 2 * FRAMES_APART)
        .checked_sub(PICTURE_FRAME)
        .filter(|it| it % FRAMES_APART == 0)
        .map(|it| it / FRAMES_APART)
    {
        Some(0) => {
            commands.run_system_cached(make_the_camera_draw);
            (*camera.0, camera.1.cut) = (best_view(&population).unwrap_or(*camera.0), true);
        }
        Some(2) => _ = save("day"),
        Some(3) => _ = population.command(Command::SetHour { hour: 21.5 })?,
        Some(4) => {
            let last = save("night");
            commands.entity(last).observe(
                |_: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
                    _ = exit.write(AppExit::Success)
                },
            );
        }
        _ => {}
    }
    Ok(())
}
