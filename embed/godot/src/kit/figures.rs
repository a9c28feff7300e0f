//! Draws the crowd with one call for each shape. The rows are written straight into the bytes of one texture, and the
//! MultiMeshes only supply instance counts.

use std::ops::Range;

use godot::classes::image::Format;
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::{
    Image, ImageTexture, MultiMesh, MultiMeshInstance3D, Shader, ShaderMaterial, multi_mesh,
};
use godot::prelude::*;
use throng::World;
use throng_kit::{CROWD_GLSL, Crowd, Row, Shape, TABLE_WIDTH};

use super::scenery::{Attributes, array_mesh};

/// The width of the rows' texture, in texels. The shader has the same value.
const WIDTH: usize = 1024;
const LINE_BYTES: usize = 16 * WIDTH;
const CITY_M: f32 = 70_000.0;

/// The draw call of one shape.
struct Batch {
    instances: Gd<MultiMesh>,
    material: Gd<ShaderMaterial>,
    /// What Godot was last described, so that an unchanged value costs no call.
    rows: Range<u32>,
    capacity: usize,
}

pub struct Figures {
    batches: Vec<Batch>,
    /// The uniform's name, kept because Godot interns a name under a lock.
    first_row: StringName,
    image: Gd<Image>,
    texture: Gd<ImageTexture>,
    /// Used alternately. The image shares the buffer that it was last given, and a write to that one would copy it.
    buffers: [PackedByteArray; 2],
}

impl Figures {
    pub fn new(parent: &mut Gd<Node>) -> Self {
        let (table, texture, mut shader) =
            (throng_kit::table(), ImageTexture::new_gd(), Shader::new_gd());
        let bytes = PackedByteArray::from(bytemuck::cast_slice::<_, u8>(&table));
        let table = Image::create_from_data(
            TABLE_WIDTH as i32,
            (table.len() / TABLE_WIDTH) as i32,
            false,
            Format::RGBAF,
            &bytes,
        );
        let table = ImageTexture::create_from_image(table.as_ref());
        shader.set_code(&include_str!("figures.gdshader").replace("// KIT", CROWD_GLSL));
        let add = |shape: &Shape| {
            let (mut instances, mut material, mut node) =
                (MultiMesh::new_gd(), ShaderMaterial::new_gd(), MultiMeshInstance3D::new_alloc());
            material.set_shader(&shader);
            material.set_shader_parameter("throng_table", &table.to_variant());
            instances.set_transform_format(multi_mesh::TransformFormat::TRANSFORM_3D);
            instances.set_visible_instance_count(0);
            instances.set_mesh(&array_mesh(&shape.mesh(), Attributes::Parts));
            instances
                .set_custom_aabb(Aabb::new(Vector3::splat(-CITY_M), Vector3::splat(2.0 * CITY_M)));
            node.set_name(&format!("{shape:?}"));
            node.set_multimesh(&instances);
            node.set_material_override(&material);
            node.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
            parent.add_child(&node);
            Batch { instances, material, rows: 0..0, capacity: 0 }
        };
        Self {
            batches: Shape::ALL.iter().map(add).collect(),
            first_row: "first_row".into(),
            image: Image::new_gd(),
            texture,
            buffers: Default::default(),
        }
    }

    pub fn upload(&mut self, crowd: &Crowd, world: &World) {
        // The whole texture is uploaded, so keep it close to the size that is needed.
        let (needed, lines) = (
            (crowd.len() * size_of::<Row>()).div_ceil(LINE_BYTES).max(1),
            self.buffers[0].len() / LINE_BYTES,
        );
        let is_resized = needed > lines || 2 * needed + 4 < lines;
        if is_resized {
            self.buffers
                .iter_mut()
                .for_each(|it| it.resize((needed + needed / 8 + 1) * LINE_BYTES));
        }
        self.buffers.swap(0, 1);
        let ranges = crowd.write(world, bytemuck::cast_slice_mut(self.buffers[0].as_mut_slice()));
        self.image.set_data(
            WIDTH as i32,
            (self.buffers[0].len() / LINE_BYTES) as i32,
            false,
            Format::RGBAF,
            &self.buffers[0],
        );
        if is_resized {
            self.texture.set_image(&self.image);
        } else {
            self.texture.update(&self.image);
        }
        for (Batch { instances, material, rows, capacity }, range) in
            self.batches.iter_mut().zip(ranges)
        {
            if range.len() > *capacity {
                *capacity = range.len() + range.len() / 4 + 16;
                instances.set_instance_count(*capacity as i32);
            }
            if range.len() != rows.len() {
                instances.set_visible_instance_count(range.len() as i32);
            }
            if !range.is_empty() && (range.start != rows.start || Range::is_empty(rows)) {
                material.set_shader_parameter(&self.first_row, &range.start.to_variant());
            }
            if is_resized {
                material.set_shader_parameter("rows", &self.texture.to_variant());
            }
            *rows = range;
        }
    }
}
