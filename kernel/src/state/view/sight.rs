//! An observer's view frustum.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_derive::Persist;

use crate::Observer;

/// In radians.
const MOST_UNHEEDED_TURN: f32 = 0.3;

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

/// Where a camera faces, seen from above. One that looks straight down has its top to the north.
pub(super) fn level_facing(observer: &Observer) -> Vec2 {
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

    /// Whether a view that keeps turning as it has since `last`, for so many more such steps, will have
    /// swept past anything.
    pub fn sweeps(&self, last: &Self, steps: f32) -> bool {
        self.forward.distance(last.forward) * steps > self.horizontal.y.min(MOST_UNHEEDED_TURN)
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

    /// Whether any of a ball may be in the frustum and within the view distance.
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
}

/// A sight, made ready for many boxes.
#[derive(Clone, Copy)]
pub(crate) struct Frustum {
    eye: Vec3,
    /// The outward normals of its right, left, top and bottom.
    sides: [Vec3; 4],
    /// A view wider than a half turn is all that is inside either of its sides.
    is_wide: bool,
    view_m: f32,
}

impl Frustum {
    /// Whether any of an upright box may be inside, and within the view distance.
    #[inline(always)]
    pub fn meets(&self, centre: Vec3, half_size: Vec3) -> bool {
        let offset = centre - self.eye;
        let reaches =
            |side: usize| offset.dot(self.sides[side]) <= half_size.dot(self.sides[side].abs());
        let (right, left) = (reaches(0), reaches(1));
        let nearest = (offset.xy().abs() - half_size.xy()).max(Vec2::ZERO);
        ((right & left) | (self.is_wide & (right | left)))
            & reaches(2)
            & reaches(3)
            & (nearest.length_squared() <= self.view_m * self.view_m)
    }
}
