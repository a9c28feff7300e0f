//! The solids of a figure. A model faces +x, with its left along +y.

use glam::{Vec2, Vec3};

use super::paints::Paint;
use super::poses::Joint;
use crate::Mesh;
use crate::mesh::{Slice, circle, faces, normal_of, slice};

/// The bits of a row that light or show a part. The first five are those of [`throng::Lights`].
pub(crate) mod flags {
    use throng::Lights;

    pub const BRAKE: u8 = Lights::BRAKE.bits();
    pub const LEFT: u8 = Lights::LEFT.bits();
    pub const RIGHT: u8 = Lights::RIGHT.bits();
    pub const HEAD: u8 = Lights::HEAD.bits();
    pub const BEACON: u8 = Lights::BEACON.bits();
    pub const OTHER_BEACON: u8 = 32;
    /// Shows the rider in a two-wheeler's own mesh, for when no occupant is drawn as a person.
    pub const RIDER: u8 = 64;
}

#[derive(Clone, Copy)]
pub(super) struct Part {
    joint: u8,
    paint: Paint,
    /// The part glows while a row has any of these flags.
    lit_by: u8,
}

impl From<Paint> for Part {
    fn from(paint: Paint) -> Self {
        Self { joint: Joint::Root.number(0), paint, lit_by: 0 }
    }
}

impl Paint {
    pub(super) fn on(self, joint: u8) -> Part {
        Part { joint, ..self.into() }
    }

    pub(super) fn lit_by(self, lit_by: u8) -> Part {
        Part { lit_by, ..self.into() }
    }
}

#[derive(Default)]
pub(super) struct Model {
    pub mesh: Mesh,
    /// Faces that are added from now on are shown only for a row that has these flags.
    pub needs: u8,
}

impl Model {
    pub fn face(&mut self, part: impl Into<Part>, corners: &[Vec3]) {
        let Part { joint, paint, lit_by } = part.into();
        if let Some(normal) = normal_of(corners) {
            self.mesh.polygon(corners, normal, |_| {
                (Vec2::ZERO, [joint, paint as u8, self.needs, lit_by])
            });
        }
    }

    pub fn solid(&mut self, part: impl Into<Part> + Copy, low: Slice, high: Slice) {
        faces(low.corners(), high.corners()).iter().for_each(|face| self.face(part, face));
    }

    pub fn block(
        &mut self,
        part: impl Into<Part> + Copy,
        x: [f32; 2],
        [y, half_width]: [f32; 2],
        z: [f32; 2],
    ) {
        self.solid(part, slice(x, half_width, z[0]).at_y(y), slice(x, half_width, z[1]).at_y(y));
    }

    /// The inside of a solid. The near faces are culled, so occupants are seen against the far faces.
    pub fn hollow(&mut self, paint: Paint, low: Slice, high: Slice) {
        for mut face in faces(low.corners(), high.corners()) {
            face.reverse();
            self.face(paint, &face);
        }
    }

    /// Four sides between two joints, the upper joint first. `halves` has each end's half depth and half width.
    pub fn limb(&mut self, paint: Paint, joints: [u8; 2], halves: [[f32; 2]; 2]) {
        let [high, low] = halves.map(|[depth, width]| slice([-depth, depth], width, 0.0).corners());
        for (face, normal) in
            faces(low, high).iter().zip([Vec3::NEG_Y, Vec3::X, Vec3::Y, Vec3::NEG_X])
        {
            let part =
                |corner: usize| [joints[usize::from(corner < 2)], paint as u8, self.needs, 0];
            self.mesh.polygon(face, normal, |corner| (Vec2::ZERO, part(corner)));
        }
    }

    /// A tube in the plane of the frame, between two points that are given as x and z.
    pub fn strut(&mut self, paint: Paint, y: f32, [from, to]: [[f32; 2]; 2], half_m: f32) {
        let across = -(Vec2::from(to) - Vec2::from(from)).normalize().perp();
        let [low, high] = [from, to].map(|[x, z]| {
            let ring = slice([-half_m, half_m], half_m, 0.0).corners();
            ring.map(|it| Vec3::new(x + it.x * across.x, y + it.y, z + it.x * across.y))
        });
        faces(low, high)[..4].iter().for_each(|face| self.face(paint, face));
    }

    /// The tyre's inner radius is `rim` times the wheel's. Inside it is the hub, if there is one.
    pub fn wheel(
        &mut self,
        [x, y]: [f32; 2],
        [radius_m, half_m]: [f32; 2],
        rim: f32,
        hub: Option<Paint>,
    ) {
        let ring = |share: f32, side: f32| {
            let point = |it: Vec2| {
                Vec3::new(
                    x + it.x,
                    y + side * half_m,
                    radius_m * 0.95 - crate::scenery::ROAD_DEPTH_M + it.y,
                )
            };
            circle::<10>().map(|it| point(it * Vec2::new(-side, 1.0) * share * radius_m))
        };
        for side in [-1.0, 1.0] {
            let (outer, inner) = (ring(1.0, side), ring(rim, side));
            for (this, next) in (0..10).map(|it| (it, (it + 1) % 10)) {
                let across = Vec3::Y * 2.0 * half_m;
                self.face(Paint::Dark, &[outer[this], outer[next], inner[next], inner[this]]);
                if side < 0.0 {
                    self.face(
                        Paint::Dark,
                        &[outer[next], outer[this], outer[this] + across, outer[next] + across],
                    );
                }
            }
            hub.into_iter().for_each(|paint| self.face(paint, &inner));
        }
    }

    /// A triangle on each side, seen from above and below. Its last corner moves with a joint.
    pub fn wings(&mut self, paint: Paint, joint: u8, corners: [[f32; 2]; 3], z: f32) {
        for (side, order) in
            [(1.0, [0, 1, 2]), (1.0, [1, 0, 2]), (-1.0, [0, 1, 2]), (-1.0, [1, 0, 2])]
        {
            let points = order.map(|it| Vec3::new(corners[it][0], side * corners[it][1], z));
            let part = |corner: usize| [if corner == 2 { joint } else { 0 }, paint as u8, 0, 0];
            self.mesh.polygon(&points, Vec3::Z, |corner| (Vec2::ZERO, part(corner)));
        }
    }

    /// A blob shadow, for a renderer that casts no real shadows.
    pub fn shadow(&mut self, [half_length, half_width]: [f32; 2], z: f32) {
        let squared = |it: Vec2| it / (0.75 * it.abs().max_element() + 0.25);
        let corners =
            circle::<12>().map(|it| (squared(it) * Vec2::new(half_length, half_width)).extend(z));
        let needs = std::mem::take(&mut self.needs);
        self.face(Paint::Shadow, &corners);
        self.needs = needs;
    }
}
