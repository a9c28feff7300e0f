//! Triangle meshes, and the few solids that all models are made of. Models are built with z up, and converted to the
//! kit's axes at the end.

use glam::{Vec2, Vec3};

/// Flat-shaded triangles. All the attribute lists have the same length.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The vertex positions. In a figure's mesh they are relative to the vertex's joint.
    pub positions: Vec<[f32; 3]>,
    /// The vertex normals, as unit vectors.
    pub normals: Vec<[f32; 3]>,
    /// Coordinates in the [`facade`](crate::facade) texture, which repeats. Figures do not use them.
    pub uvs: Vec<[f32; 2]>,
    /// For scenery, a colour and its opacity. For a figure, the `part` that `throng_corner` takes.
    pub colours: Vec<[u8; 4]>,
    /// The vertex indices, three for each triangle.
    pub indices: Vec<u32>,
}

/// A horizontal rectangle, from `x[0]` to `x[1]` and centred on `y`.
#[derive(Clone, Copy)]
pub(crate) struct Slice {
    pub x: [f32; 2],
    pub y: f32,
    pub half_width: f32,
    pub z: f32,
}

pub(crate) const fn slice(x: [f32; 2], half_width: f32, z: f32) -> Slice {
    Slice { x, y: 0.0, half_width, z }
}

impl Slice {
    pub const fn at_y(self, y: f32) -> Self {
        Self { y, ..self }
    }

    /// Counter-clockwise from above.
    pub fn corners(self) -> [Vec3; 4] {
        let (right, left) = (self.y - self.half_width, self.y + self.half_width);
        [(self.x[0], right), (self.x[1], right), (self.x[1], left), (self.x[0], left)]
            .map(|(x, y)| Vec3::new(x, y, self.z))
    }
}

/// The faces of the solid between two rings: four sides, the top and the bottom.
pub(crate) fn faces<T: Copy>([a, b, c, d]: [T; 4], [e, f, g, h]: [T; 4]) -> [[T; 4]; 6] {
    [[a, b, f, e], [b, c, g, f], [c, d, h, g], [d, a, e, h], [e, f, g, h], [d, c, b, a]]
}

/// The corners of a regular polygon of radius one, counter-clockwise.
pub(crate) fn circle<const N: usize>() -> [Vec2; N] {
    std::array::from_fn(|it| Vec2::from_angle((it as f32 + 0.5) * std::f32::consts::TAU / N as f32))
}

pub(crate) fn normal_of(corners: &[Vec3]) -> Option<Vec3> {
    let fan = corners[1..].array_windows().map(|[a, b]| (a - corners[0]).cross(b - corners[0]));
    fan.sum::<Vec3>().try_normalize()
}

/// Converts `0xrrggbb` to channels from 0 to 1.
pub(crate) fn rgb(hex: u32) -> Vec3 {
    let [_, red, green, blue] = hex.to_be_bytes().map(|it| f32::from(it) / 255.0);
    Vec3::new(red, green, blue)
}

/// Hashes a number, so that neighbours get unrelated choices.
pub(crate) fn scatter(number: u64) -> u32 {
    let mixed = (number ^ number >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    ((mixed ^ mixed >> 32).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
}

impl Mesh {
    /// Adds a convex polygon. `attributes` gives each corner's texture coordinates and colour, by its index.
    pub(crate) fn polygon(
        &mut self,
        corners: &[Vec3],
        normal: Vec3,
        attributes: impl Fn(usize) -> (Vec2, [u8; 4]),
    ) {
        let first = self.positions.len() as u32;
        for (index, &corner) in corners.iter().enumerate() {
            self.vertex(corner, normal, attributes(index));
        }
        self.indices
            .extend((2..corners.len() as u32).flat_map(|it| [first, first + it - 1, first + it]));
    }

    pub(crate) fn vertex(&mut self, position: Vec3, normal: Vec3, (uv, colour): (Vec2, [u8; 4])) {
        self.positions.push(position.into());
        self.normals.push(normal.into());
        self.uvs.push(uv.into());
        self.colours.push(colour);
    }

    pub(crate) fn turned(mut self, turn: fn([f32; 3]) -> [f32; 3]) -> Self {
        self.positions.iter_mut().chain(&mut self.normals).for_each(|it| *it = turn(*it));
        self
    }
}
