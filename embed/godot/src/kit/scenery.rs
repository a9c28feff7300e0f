//! Converts the kit's meshes and materials to Godot's.

use godot::classes::base_material_3d::{
    BlendMode, Feature, Flags, ShadingMode, SpecularMode, TextureFilter, TextureParam, Transparency,
};
use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, Image, ImageTexture, MeshInstance3D, StandardMaterial3D, image};
use godot::prelude::*;
use throng_kit::{FACADE_SIZE, Mesh, Scenery};

/// The meaning of the four bytes that each vertex of a mesh has.
#[derive(Clone, Copy)]
pub enum Attributes {
    Colours,
    /// Parts are passed in the two sets of texture coordinates, which no renderer converts.
    Parts,
}

pub fn array_mesh(mesh: &Mesh, attributes: Attributes) -> Gd<ArrayMesh> {
    let (mut arrays, mut made) = (VarArray::new(), ArrayMesh::new_gd());
    arrays.resize(ArrayType::MAX.ord() as usize, &Variant::nil());
    let mut set = |kind: ArrayType, array: Variant| arrays.set(kind.ord() as usize, &array);
    let vectors = |all: &[[f32; 3]]| {
        all.iter().copied().map(Vector3::from_array).collect::<PackedVector3Array>().to_variant()
    };
    let pairs = |first: usize| {
        mesh.colours
            .iter()
            .map(|it| Vector2::new(it[first].into(), it[first + 1].into()))
            .collect::<PackedVector2Array>()
            .to_variant()
    };
    set(ArrayType::VERTEX, vectors(&mesh.positions));
    set(ArrayType::NORMAL, vectors(&mesh.normals));
    // Godot's front faces are clockwise.
    set(
        ArrayType::INDEX,
        mesh.indices.iter().rev().map(|&it| it as i32).collect::<PackedInt32Array>().to_variant(),
    );
    match attributes {
        Attributes::Parts => {
            set(ArrayType::TEX_UV, pairs(0));
            set(ArrayType::TEX_UV2, pairs(2));
        }
        Attributes::Colours => {
            set(
                ArrayType::TEX_UV,
                mesh.uvs
                    .iter()
                    .copied()
                    .map(Vector2::from_array)
                    .collect::<PackedVector2Array>()
                    .to_variant(),
            );
            set(
                ArrayType::COLOR,
                mesh.colours
                    .iter()
                    .map(|&[r, g, b, a]| Color::from_rgba8(r, g, b, a))
                    .collect::<PackedColorArray>()
                    .to_variant(),
            );
        }
    }
    if !mesh.indices.is_empty() {
        made.add_surface_from_arrays(PrimitiveType::TRIANGLES, &arrays);
    }
    made
}

pub struct Materials {
    solid: Gd<StandardMaterial3D>,
    glow: Gd<StandardMaterial3D>,
}

impl Materials {
    pub fn new() -> Self {
        let [mut solid, mut glow] = [(); 2].map(|()| {
            let mut material = StandardMaterial3D::new_gd();
            [Flags::ALBEDO_FROM_VERTEX_COLOR, Flags::SRGB_VERTEX_COLOR]
                .into_iter()
                .for_each(|it| material.set_flag(it, true));
            material
        });
        for (use_for, texels) in
            [TextureParam::ALBEDO, TextureParam::EMISSION].into_iter().zip(throng_kit::facade())
        {
            let side = FACADE_SIZE as i32;
            let mut image = Image::create_from_data(
                side,
                side,
                false,
                image::Format::RGBA8,
                &texels.as_flattened().into(),
            );
            image.iter_mut().for_each(|it| _ = it.generate_mipmaps());
            solid.set_texture(
                use_for,
                ImageTexture::create_from_image(image.as_ref())
                    .map(Gd::upcast::<godot::classes::Texture2D>)
                    .as_ref(),
            );
        }
        solid.set_texture_filter(TextureFilter::NEAREST_WITH_MIPMAPS);
        solid.set_specular_mode(SpecularMode::DISABLED);
        solid.set_feature(Feature::EMISSION, true);
        glow.set_shading_mode(ShadingMode::UNSHADED);
        glow.set_transparency(Transparency::ALPHA);
        glow.set_blend_mode(BlendMode::ADD);
        glow.set_flag(Flags::DISABLE_FOG, true);
        let mut materials = Self { solid, glow };
        materials.light(0.0);
        materials
    }

    /// For the editor, whose sun is brighter than the kit's and would wash out the colours.
    pub fn unlit() -> Self {
        let mut materials = Self::new();
        materials.solid.set_shading_mode(ShadingMode::UNSHADED);
        materials
    }

    pub fn light(&mut self, lamps: f32) {
        self.solid.set_emission_energy_multiplier(lamps);
        self.glow.set_albedo(
            Color::WHITE.with_alpha(lamps * if super::sky::blends_in_srgb() { 1.0 } else { 0.4 }),
        );
    }

    /// Makes a cell's node. The pools of lamplight are its child.
    pub fn node(&self, scenery: &Scenery) -> Gd<MeshInstance3D> {
        let [mut solid, mut glow] = [(&scenery.solid, &self.solid), (&scenery.glow, &self.glow)]
            .map(|(mesh, material)| {
                let mut node = MeshInstance3D::new_alloc();
                node.set_mesh(&array_mesh(mesh, Attributes::Colours));
                node.set_material_override(material);
                node
            });
        glow.set_cast_shadows_setting(ShadowCastingSetting::OFF);
        solid.add_child(&glow);
        solid.set_as_top_level(true);
        solid.set_position(Vector3::from_array(scenery.origin.map(|it| it as f32)));
        solid
    }
}
