//! What the example draws. With `THRONG_PICTURE=file.png` it saves a picture and ends.

use bevy::asset::RenderAssetUsages;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured, save_to_disk};
use throng::Kind;
use throng_bevy::{Actor, ActorMotion, Crowd, Population, ThrongCamera};

use crate::{COLOURS, point};

/// By then the streets are full, and the shaders compiled.
const PICTURE_FRAME: u64 = 90;

pub fn open(app: &mut App) {
    app.add_plugins(DefaultPlugins)
        .insert_resource(ClearColor(Color::srgb(0.62, 0.72, 0.8)))
        .add_systems(PostStartup, set_the_stage)
        .add_systems(Update, (fade_actors, take_picture))
        .add_observer(dress_actor);
}

#[derive(Resource)]
struct Shapes(throng::PerKind<Handle<Mesh>>);

fn set_the_stage(
    mut commands: Commands,
    camera: Single<Entity, With<ThrongCamera>>,
    crowds: Query<(Entity, &Crowd)>,
    population: Res<Population>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let person = Mesh::from(Capsule3d::new(0.25, 1.2).mesh().longitudes(8).latitudes(6));
    let vehicle = Mesh::from(Cuboid::new(1.8, 1.4, 4.4));
    let [person, vehicle] = [(person, 0.85), (vehicle, 0.7)]
        .map(|(mesh, lift_m)| meshes.add(mesh.translated_by(Vec3::Y * lift_m)));
    let shapes = Shapes(throng::PerKind::new(person, vehicle));
    for (entity, crowd) in &crowds {
        commands.entity(entity).insert(Mesh3d(shapes.0[crowd.kind].clone()));
    }
    commands.insert_resource(shapes);
    commands.entity(*camera).insert((Camera3d::default(), Tonemapping::None));
    let sun = DirectionalLight { illuminance: 3000.0, ..default() };
    commands.spawn((sun, Transform::default().looking_to(vec3(-0.4, -1.0, -0.6), Vec3::Y)));
    for (kind, shade, lift_m) in [(Kind::Vehicle, 0.25, -0.05), (Kind::Person, 0.5, 0.0)] {
        commands.spawn((
            Mesh3d(meshes.add(pavement(population.world().city(), kind))),
            MeshMaterial3d(materials.add(Color::srgb(shade, shade, shade))),
            Transform::from_xyz(0.0, lift_m, 0.0),
        ));
    }
}

fn pavement(city: &throng::City, kind: Kind) -> Mesh {
    let mut corners = Vec::new();
    for lane in city.lanes().filter(|it| it.admits().contains(kind.into()) && !it.is_reversed()) {
        for (from, to) in lane.points().map(point).zip(lane.points().skip(1).map(point)) {
            let right = (to - from).cross(Vec3::Y).normalize_or_zero() * lane.width_m() / 2.0;
            corners.extend([from - right, from + right, to + right]);
            corners.extend([from - right, to + right, to - right]);
        }
    }
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![Vec3::Y; corners.len()])
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
}

/// A game would spawn a character here. This one has its instance's shape and colour.
fn dress_actor(
    added: On<Insert, Actor>,
    mut commands: Commands,
    (actors, shapes): (Query<&Actor>, Res<Shapes>),
    mut materials: ResMut<Assets<StandardMaterial>>,
) -> Result {
    let actor = actors.get(added.entity)?;
    let material = materials.add(COLOURS[usize::from(actor.look) % COLOURS.len()]);
    let looks = (Mesh3d(shapes.0[actor.kind].clone()), MeshMaterial3d(material));
    commands.entity(added.entity).insert(looks);
    Ok(())
}

fn fade_actors(
    actors: Query<(&ActorMotion, &MeshMaterial3d<StandardMaterial>)>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    for (motion, handle) in &actors {
        if materials.get(handle).is_some_and(|it| it.base_color.alpha() != motion.alpha)
            && let Some(mut material) = materials.get_mut(handle)
        {
            material.base_color.set_alpha(motion.alpha);
            material.alpha_mode =
                if motion.alpha < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
        }
    }
}

fn take_picture(mut commands: Commands, population: Res<Population>) {
    if population.world().frame().number() == PICTURE_FRAME
        && let Some(path) = std::env::var_os("THRONG_PICTURE")
    {
        commands.spawn(Screenshot::primary_window()).observe(save_to_disk(path)).observe(
            |_: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
                exit.write(AppExit::Success);
            },
        );
    }
}
