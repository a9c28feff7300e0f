//! An observer's view frustum.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{Floats, Isa, Mask, ROWS, Vec2s};

use super::extents::ExtentVec;
use crate::Observer;

/// The largest turn of the view that [`Sight::sweeps`] ignores, in radians.
const MAX_IGNORED_TURN: f32 = 0.3;

#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Sight {
    pub eye: Vec3,
    forward: Vec3,
    right: Vec3,
    up: Vec3,
    /// The cosine and sine of each half angle. The vertical one is zero when it sets no bound.
    horizontal: Vec2,
    vertical: Vec2,
    view_m: f32,
}

pub(super) fn half_angle(full_deg: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(full_deg.to_radians() / 2.0);
    Vec2::new(cos, sin)
}

/// A camera's horizontal direction. For a camera that looks straight down, it is north.
pub(crate) fn level_facing(observer: &Observer) -> Vec2 {
    Vec3::from(observer.facing).xy().try_normalize().unwrap_or(Vec2::Y)
}

impl Sight {
    pub fn new(observer: &Observer) -> Self {
        let forward = Vec3::from(observer.facing).normalize();
        let right = -level_facing(observer).perp().extend(0.0);
        let bounded = observer.vertical_fov_deg < 180.0 && observer.fov_deg < 180.0;
        Self {
            eye: observer.eye.map(|coordinate| coordinate as f32).into(),
            forward,
            right,
            up: right.cross(forward),
            horizontal: half_angle(observer.fov_deg),
            vertical: if bounded { half_angle(observer.vertical_fov_deg) } else { Vec2::ZERO },
            view_m: observer.view_m,
        }
    }

    /// Whether the view could sweep past a member unnoticed, if it keeps turning for `steps` more
    /// steps at the rate since `last`.
    pub fn sweeps(&self, last: &Self, steps: f32) -> bool {
        self.forward.distance(last.forward) * steps > self.horizontal.y.min(MAX_IGNORED_TURN)
    }

    #[inline]
    pub fn frustum(&self) -> Frustum {
        let side = |angle: Vec2, aside: Vec3| aside * angle.x - self.forward * angle.y;
        let (horizontal, vertical) = (self.horizontal, self.vertical);
        let sides = [
            side(horizontal, self.right),
            side(horizontal, -self.right),
            side(vertical, self.up),
            side(vertical, -self.up),
        ];
        Frustum { eye: self.eye, sides, is_wide: horizontal.x < 0.0, view_m: self.view_m }
    }

    /// Whether any part of a sphere may be in the frustum and within the view distance.
    #[inline]
    pub fn sees(&self, centre: Vec3, radius_m: f32) -> bool {
        let offset = centre - self.eye;
        let ahead = offset.dot(self.forward);
        let outside =
            |angle: Vec2, aside: Vec3| offset.dot(aside).abs() * angle.x - ahead * angle.y;
        let reach_m = self.view_m + radius_m;
        (outside(self.horizontal, self.right) <= radius_m)
            & (outside(self.vertical, self.up) <= radius_m)
            & (offset.xy().length_squared() <= reach_m * reach_m)
    }

    /// The vector form of [`Self::sees`].
    #[inline(always)]
    pub fn sees_each<S: Isa>(&self, centre: Vec2s<S>, z: Floats<S>, radius_m: f32) -> Mask<S> {
        let (level, up) = (centre - self.eye.xy(), z - self.eye.z);
        let ahead = level.x * self.forward.x + level.y * self.forward.y + up * self.forward.z;
        let aside = level.x * self.right.x + level.y * self.right.y + up * self.right.z;
        let above = level.x * self.up.x + level.y * self.up.y + up * self.up.z;
        let reach_m = self.view_m + radius_m;
        (aside.abs() * self.horizontal.x - ahead * self.horizontal.y).le(radius_m)
            & (above.abs() * self.vertical.x - ahead * self.vertical.y).le(radius_m)
            & level.length_squared().le(reach_m * reach_m)
    }
}

/// A [`Sight`], prepared for tests against many boxes.
#[derive(Clone, Copy)]
pub(crate) struct Frustum {
    eye: Vec3,
    /// The outward normals of its right, left, top and bottom.
    sides: [Vec3; 4],
    /// A view wider than 180 degrees is the union of its left and right half-spaces, not their
    /// intersection.
    is_wide: bool,
    view_m: f32,
}

impl Frustum {
    /// A bit for each of the 16 boxes from `first` on that, grown by a margin, may be partly inside
    /// the frustum and within the view distance.
    #[inline(always)]
    pub fn meets<S: Isa>(&self, boxes: &ExtentVec, first: usize, margin_m: f32) -> u16 {
        let mut bits = 0;
        for row in (0..ROWS).step_by(S::WIDTH) {
            let at = first + row;
            let offset = [
                Floats::<S>::load(&boxes.x, at) - self.eye.x,
                Floats::load(&boxes.y, at) - self.eye.y,
                Floats::load(&boxes.z, at) - self.eye.z,
            ];
            let half = [
                Floats::<S>::load(&boxes.half_x, at) + margin_m,
                Floats::load(&boxes.half_y, at) + margin_m,
                Floats::load(&boxes.half_z, at) + margin_m,
            ];
            let (right, left) = (self.reaches(0, offset, half), self.reaches(1, offset, half));
            let x = (offset[0].abs() - half[0]).max(0.0);
            let y = (offset[1].abs() - half[1]).max(0.0);
            let meets = if self.is_wide { right | left } else { right & left }
                & self.reaches(2, offset, half)
                & self.reaches(3, offset, half)
                & (x * x + y * y).le(self.view_m * self.view_m);
            bits |= meets.to_bits() << row;
        }
        bits as u16
    }

    /// Whether boxes at an offset from the camera are partly inside one of the side planes.
    #[inline(always)]
    fn reaches<S: Isa>(
        &self,
        side: usize,
        offset: [Floats<S>; 3],
        half: [Floats<S>; 3],
    ) -> Mask<S> {
        let (normal, size) = (self.sides[side], self.sides[side].abs());
        (offset[0] * normal.x + offset[1] * normal.y + offset[2] * normal.z)
            .le(half[0] * size.x + half[1] * size.y + half[2] * size.z)
    }
}
