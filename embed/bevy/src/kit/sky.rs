//! The sun, the sky and the fog.

use bevy::camera::Exposure;
use bevy::light::{CascadeShadowConfigBuilder, NotShadowCaster};
use bevy::prelude::*;
use throng_kit::Daylight;

use super::{Kit, KitPart};
use crate::{Population, ThrongCamera};

const SHADOWS_M: f32 = 110.0;
/// The sky dome's radius, as a multiple of the distance at which the fog ends.
const DOME_SCALE: f32 = 1.3;
/// The dome is recoloured when the light has changed by this much.
const MIN_CHANGE: f32 = 0.004;

#[derive(Component)]
#[require(KitPart)]
pub(super) struct Sun;

/// The sky dome, with the horizon's colour when it was last recoloured.
#[derive(Component)]
#[require(KitPart, NotShadowCaster)]
pub(super) struct Dome(Vec3);

pub(super) fn follow_the_hour(
    mut commands: Commands,
    (kit, population): (Res<Kit>, Res<Population>),
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
    sun: Query<Entity, With<Sun>>,
    mut dome: Query<(Entity, &mut Dome)>,
    cameras: Query<(Entity, &ThrongCamera, Option<&Exposure>), With<Camera3d>>,
) {
    let (Some(observer), true) = (population.observers.first(), kit.draws_sky) else {
        return sun
            .iter()
            .chain(dome.iter().map(|it| it.0))
            .for_each(|it| commands.entity(it).try_despawn());
    };
    let (Ok(sun), Ok((dome, mut shown))) = (sun.single(), dome.single_mut()) else {
        let cascades = CascadeShadowConfigBuilder {
            num_cascades: 2,
            first_cascade_far_bound: 25.0,
            maximum_distance: SHADOWS_M,
            ..default()
        };
        commands.spawn((Sun, cascades.build()));
        commands.spawn((
            Dome(Vec3::ZERO),
            MeshMaterial3d(materials.add(StandardMaterial {
                unlit: true,
                fog_enabled: false,
                cull_mode: None,
                ..default()
            })),
        ));
        return;
    };
    let (daylight, colour) =
        (Daylight::at(population.world.frame().hour()), Color::srgb_from_array);
    // The kit's lights are for an exposure of one.
    let mut brightness = 1.0 / Exposure::default().exposure();
    for (camera, settings, exposure) in &cameras {
        brightness = exposure.map_or(brightness, |it| 1.0 / it.exposure());
        let falloff = FogFalloff::Linear { start: 0.2 * settings.view_m, end: settings.view_m };
        let ambient = AmbientLight { color: colour(daylight.ambient), brightness, ..default() };
        commands.entity(camera).try_insert((
            DistanceFog { color: colour(daylight.horizon), falloff, ..default() },
            ambient,
        ));
    }
    let light = DirectionalLight {
        color: colour(daylight.sun),
        illuminance: std::f32::consts::PI * brightness,
        shadow_maps_enabled: true,
        ..default()
    };
    commands.entity(sun).try_insert((
        light,
        Transform::default().looking_to(-Vec3::from(daylight.to_sun), Vec3::Y),
    ));
    commands.entity(dome).try_insert(
        Transform::from_translation(crate::to_bevy(observer.eye))
            .with_scale(Vec3::splat(DOME_SCALE * observer.view_m)),
    );
    if shown.0.distance(daylight.horizon.into()) > MIN_CHANGE {
        shown.0 = daylight.horizon.into();
        let mesh = Sphere::new(1.0).mesh().uv(16, 24);
        let corners = mesh
            .attribute(Mesh::ATTRIBUTE_POSITION)
            .and_then(|it| it.as_float3())
            .unwrap_or_default();
        let shade = |&[_, y, _]: &[f32; 3]| {
            colour(daylight.horizon)
                .mix(&colour(daylight.zenith), (1.8 * y).clamp(0.0, 1.0))
                .to_linear()
                .to_f32_array()
        };
        let colours: Vec<_> = corners.iter().map(shade).collect();
        commands.entity(dome).try_insert(Mesh3d(
            meshes.add(mesh.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colours)),
        ));
    }
}
