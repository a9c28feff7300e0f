//! Keeps an entity for each cell of scenery around the first observer.

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor};
use bevy::light::NotShadowCaster;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use throng::city::CellId;
use throng_kit::{CellChange, Daylight, FACADE_SIZE};

use super::{Kit, KitPart, mesh_of};
use crate::Population;

/// Dims the pools of lamplight. Their opacities assume blending in sRGB, but Bevy blends in linear space.
const GLOW_SHARE: f32 = 0.4;

#[derive(Component)]
#[require(KitPart)]
pub(super) struct Cell(CellId);

type Stores<'w> =
    (ResMut<'w, Assets<Mesh>>, ResMut<'w, Assets<StandardMaterial>>, ResMut<'w, Assets<Image>>);

pub(super) fn stream(
    mut commands: Commands,
    (mut kit, population): (ResMut<Kit>, Res<Population>),
    (mut meshes, mut materials, mut images): Stores,
    cells: Query<(Entity, &Cell)>,
    mut made: Local<Option<[Handle<StandardMaterial>; 2]>>,
) {
    let (world, Some(observer), true) =
        (&population.world, population.observers.first(), kit.draws_scenery)
    else {
        kit.surroundings = default();
        return cells.iter().for_each(|it| commands.entity(it.0).try_despawn());
    };
    let [solid, glow] =
        &*made.get_or_insert_with(|| new_materials(&mut images).map(|it| materials.add(it)));
    let lamps = (Daylight::at(world.frame().hour()).lamps * 64.0).round() / 64.0;
    if materials.get(solid).is_some_and(|it| it.emissive.red != lamps) {
        materials
            .get_mut(solid)
            .into_iter()
            .for_each(|mut it| it.emissive = LinearRgba::gray(lamps));
        materials
            .get_mut(glow)
            .into_iter()
            .for_each(|mut it| it.base_color.set_alpha(lamps * GLOW_SHARE));
    }
    for change in kit.surroundings.changes(world, observer.eye, observer.view_m.into()) {
        match change {
            CellChange::Remove(gone) => cells
                .iter()
                .filter(|it| it.1.0 == gone)
                .for_each(|it| commands.entity(it.0).try_despawn()),
            CellChange::Add(cell, scenery) => {
                let mut add = |mesh| {
                    Mesh3d(meshes.add(mesh_of(mesh, |it| {
                        LinearRgba::from(Srgba::from_u8_array(it)).to_f32_array()
                    })))
                };
                let place = Transform::from_translation(DVec3::from(scenery.origin).as_vec3());
                let mut entity = commands.spawn((
                    Cell(cell),
                    place,
                    add(scenery.solid),
                    MeshMaterial3d(solid.clone()),
                ));
                if !scenery.glow.indices.is_empty() {
                    entity.with_child((
                        add(scenery.glow),
                        MeshMaterial3d(glow.clone()),
                        NotShadowCaster,
                    ));
                }
            }
        }
    }
}

fn new_materials(images: &mut Assets<Image>) -> [StandardMaterial; 2] {
    let [base_color_texture, emissive_texture] =
        throng_kit::facade().map(|texels| Some(images.add(with_mipmaps(texels))));
    let solid = StandardMaterial {
        base_color_texture,
        emissive_texture,
        perceptual_roughness: 1.0,
        reflectance: 0.0,
        ..default()
    };
    let glow = StandardMaterial {
        base_color: Color::WHITE.with_alpha(0.0),
        alpha_mode: AlphaMode::Add,
        unlit: true,
        fog_enabled: false,
        ..default()
    };
    [solid, glow]
}

/// Bevy does not generate mipmaps for an image that is made in code.
fn with_mipmaps(mut level: Vec<[u8; 4]>) -> Image {
    let size = Extent3d {
        width: FACADE_SIZE as u32,
        height: FACADE_SIZE as u32,
        depth_or_array_layers: 1,
    };
    let mut image = Image::new_uninit(
        size,
        TextureDimension::D2,
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    );
    let mut bytes = level.as_flattened().to_vec();
    for side in (0..FACADE_SIZE.ilog2()).rev().map(|it| 1_usize << it) {
        let mean = |texel: usize, channel: usize| {
            let first = texel / side * 4 * side + texel % side * 2;
            ([0, 1, 2 * side, 2 * side + 1]
                .map(|it| u16::from(level[first + it][channel]))
                .iter()
                .sum::<u16>()
                / 4) as u8
        };
        level = (0..side * side)
            .map(|texel| std::array::from_fn(|channel| mean(texel, channel)))
            .collect();
        bytes.extend_from_slice(level.as_flattened());
    }
    let mut sampler = ImageSamplerDescriptor {
        mag_filter: ImageFilterMode::Nearest,
        ..ImageSamplerDescriptor::linear()
    };
    sampler.set_address_mode(ImageAddressMode::Repeat);
    (image.data, image.sampler) = (Some(bytes), ImageSampler::Descriptor(sampler));
    image.texture_descriptor.mip_level_count = FACADE_SIZE.ilog2() + 1;
    image
}
