//! The solids that scenery is made of, with z up.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::facade::{LAMP_UV, PLAIN_UV};
use crate::Mesh;
use crate::mesh::{circle, faces, normal_of};

#[derive(Default)]
pub(super) struct Canvas {
    pub solid: Mesh,
    pub glow: Mesh,
}

pub(super) fn opaque(hex: u32) -> [u8; 4] {
    (hex << 8 | 0xff).to_be_bytes()
}

/// Returns the horizontal unit vector to the left of a direction.
pub(super) fn left_of(way: Vec3) -> Vec3 {
    way.xy().normalize_or_zero().perp().extend(0.0)
}

/// Returns each point's mitre: the offset to the left at which the parallels of its two segments meet.
pub(super) fn mitres(points: &[Vec3]) -> Vec<Vec3> {
    let mitre = |index: usize| {
        let [before, after] = [index.max(1), (index + 1).min(points.len() - 1)]
            .map(|end| left_of(points[end] - points[end - 1]));
        let between = (before + after).normalize_or(after);
        between / between.dot(after).max(0.6)
    };
    (0..points.len()).map(mitre).collect()
}

impl Canvas {
    /// A convex polygon, counter-clockwise from its front.
    pub fn face(&mut self, colour: u32, corners: &[Vec3]) {
        self.textured(colour, corners, |_| PLAIN_UV);
    }

    pub fn textured(&mut self, colour: u32, corners: &[Vec3], uv: impl Fn(usize) -> Vec2) {
        if let Some(normal) = normal_of(corners) {
            self.solid.polygon(corners, normal, |corner| (uv(corner), opaque(colour)));
        }
    }

    /// A polygon that faces up, whatever its winding. The winding of a ribbon flips in a tight bend.
    pub fn floor<const N: usize>(&mut self, colour: u32, mut corners: [Vec3; N]) {
        if normal_of(&corners).is_some_and(|it| it.z < 0.0) {
            corners.reverse();
        }
        self.solid.polygon(&corners, Vec3::Z, |_| (PLAIN_UV, opaque(colour)));
    }

    pub fn stripe(&mut self, colour: u32, [from, to]: [Vec3; 2], half_m: f32) {
        let left = left_of(to - from) * half_m;
        self.floor(colour, [from - left, to - left, to + left, from + left]);
    }

    /// A box whose underside has `ends` as its centre line.
    pub fn beam(&mut self, colour: u32, ends: [Vec3; 2], half_m: f32, height_m: f32) {
        self.beam_with(colour, ends, [half_m, height_m], PLAIN_UV);
    }

    pub fn lamp(&mut self, ends: [Vec3; 2], half_m: f32, height_m: f32) {
        self.beam_with(0xffffff, ends, [half_m, height_m], LAMP_UV);
    }

    fn beam_with(
        &mut self,
        colour: u32,
        [from, to]: [Vec3; 2],
        [half_m, height_m]: [f32; 2],
        uv: Vec2,
    ) {
        let left = left_of(to - from) * half_m;
        let low = [from - left, to - left, to + left, from + left];
        faces(low, low.map(|it| it + Vec3::Z * height_m))
            .iter()
            .for_each(|face| self.textured(colour, face, |_| uv));
    }

    pub fn post(&mut self, colour: u32, foot: Vec3, half_m: f32, height_m: f32) {
        let below = foot - Vec3::Z * 0.2;
        self.beam(
            colour,
            [below - Vec3::X * half_m, below + Vec3::X * half_m],
            half_m,
            height_m + 0.2,
        );
    }

    /// A solid of revolution. Each ring is a radius and a height.
    pub fn spindle(&mut self, colour: u32, foot: Vec3, twist: f32, rings: &[[f32; 2]]) {
        let ring = |index: usize| {
            let turn = Vec2::from_angle(twist + 0.25 * index as f32) * rings[index][0];
            circle::<6>().map(|it| foot + it.rotate(turn).extend(rings[index][1]))
        };
        for (low, high) in (1..rings.len()).map(|it| (ring(it - 1), ring(it))) {
            for (this, next) in (0..6).map(|it| (it, (it + 1) % 6)) {
                self.face(colour, &[low[this], low[next], high[next], high[this]]);
            }
        }
    }

    pub fn pool_of_light(&mut self, middle: Vec3, radius_m: f32) {
        let ring =
            |share: f32| circle::<12>().map(|it| middle + (it * share * radius_m).extend(0.0));
        let (inner, outer, light) =
            (ring(0.5), ring(1.0), |opacity: u8| (Vec2::ZERO, [255, 200, 120, opacity]));
        for (this, next) in (0..12).map(|it| (it, (it + 1) % 12)) {
            self.glow.polygon(&[middle, inner[this], inner[next]], Vec3::Z, |it| {
                light(if it == 0 { 100 } else { 38 })
            });
            let band = [inner[next], inner[this], outer[this], outer[next]];
            self.glow.polygon(&band, Vec3::Z, |it| light(if it < 2 { 38 } else { 0 }));
        }
    }
}
