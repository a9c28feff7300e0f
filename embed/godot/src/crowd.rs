//! Fills a MultiMesh with every member of one kind that has no actor.

use godot::classes::{Mesh, MultiMesh, MultiMeshInstance3D, multi_mesh};
use godot::prelude::*;
use throng::{Axes, Frame, Kind};

/// Three rows of a transform, a colour, and custom data.
const FLOATS: usize = 20;
/// The Compatibility renderer rounds custom data to half floats, which cannot hold every look. So the transform also
/// carries the look, multiplied by this, as a shear that is far too small to see. `look.gdshaderinc` reads it.
const LEAN_PER_LOOK: f32 = 1.0 / (1_u64 << 36) as f32;

pub struct Crowd {
    pub instances: Gd<MultiMesh>,
    /// Whether a script has asked for the MultiMesh. If not, and there is no mesh, it is not filled.
    pub is_read: bool,
    buffer: PackedFloat32Array,
}

impl Default for Crowd {
    fn default() -> Self {
        let mut instances = MultiMesh::new_gd();
        instances.set_transform_format(multi_mesh::TransformFormat::TRANSFORM_3D);
        instances.set_use_colors(true);
        instances.set_use_custom_data(true);
        Self { instances, is_read: false, buffer: PackedFloat32Array::new() }
    }
}

impl Crowd {
    /// Makes the node that draws the MultiMesh.
    pub fn node(&self) -> Gd<MultiMeshInstance3D> {
        let mut node = MultiMeshInstance3D::new_alloc();
        node.set_multimesh(&self.instances);
        node.set_as_top_level(true);
        // A row may belong to a different member in each frame.
        node.set_physics_interpolation_mode(godot::classes::node::PhysicsInterpolationMode::OFF);
        node
    }

    pub fn fill(&mut self, frame: Frame, kind: Kind, mesh: Option<&Gd<Mesh>>, colours: &[Color]) {
        if mesh.is_none() && !self.is_read && self.buffer.is_empty() {
            return;
        }
        let (dots, stubs) = (frame.dots(kind), frame.stubs(kind));
        let parked = if kind == Kind::Vehicle { frame.parked_cars() } else { &[] };
        let count_limit = dots.len() + stubs.len() + parked.len();
        // Growing makes Godot allocate on the GPU, so leave spare room.
        if count_limit * FLOATS > self.buffer.len() {
            self.buffer.resize((count_limit + count_limit / 4) * FLOATS);
            self.instances.set_instance_count((self.buffer.len() / FLOATS) as i32);
        }
        let members = dots.iter().chain(stubs.iter()).filter(|it| it.alpha > 0.0).map(|it| {
            let motion = [it.phase, it.speed_mps, f32::from(it.activity as u8)];
            (it.position, it.heading, it.look, it.alpha, motion)
        });
        let parked = parked.iter().map(|car| {
            let yaw = Axes::GODOT.heading_to_host(car.heading);
            (crate::convert::to_godot(car.position).to_array(), yaw, car.look, car.alpha, [0.0; 3])
        });
        let mut count = 0;
        let rows = self.buffer.as_mut_slice().as_chunks_mut::<FLOATS>().0;
        for (row, ([x, y, z], yaw, look, alpha, motion)) in
            rows.iter_mut().zip(members.chain(parked))
        {
            let (sin, cos) = yaw.sin_cos();
            let colour = usize::from(look).checked_rem(colours.len()).map(|index| colours[index]);
            let (Color { r, g, b, .. }, [phase, speed, activity]) =
                (colour.unwrap_or(Color::WHITE), motion);
            row[..12].copy_from_slice(&[
                cos,
                f32::from(look) * LEAN_PER_LOOK,
                sin,
                x,
                0.0,
                1.0,
                0.0,
                y,
                -sin,
                0.0,
                cos,
                z,
            ]);
            row[12..].copy_from_slice(&[r, g, b, alpha, phase, speed, activity, look.into()]);
            count += 1;
        }
        if self.instances.get_mesh().as_ref() != mesh {
            self.instances.set_mesh(mesh);
        }
        if !self.buffer.is_empty() {
            self.instances.set_buffer(&self.buffer);
        }
        self.instances.set_visible_instance_count(count);
    }
}
