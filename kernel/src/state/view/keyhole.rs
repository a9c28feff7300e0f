//! The keyhole: the bands round an observer in which stubs may be spawned. It is a wedge in view,
//! on a disc out of view, and sorts a point or a link into one band.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{ordered_max, ordered_min};

/// Ordered from most to least usable, so that the minimum of several observers' bands applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Band {
    OutOfView,
    /// In view, and far enough to fade in.
    InView,
    /// Just outside the edge of the view.
    SideWall,
    /// In view, and too near to fade in.
    OnlyIfOccluded,
    TooNear,
    Outside,
}

impl Band {
    #[inline]
    pub fn from_number(number: u8) -> Self {
        match number {
            0 => Self::OutOfView,
            1 => Self::InView,
            2 => Self::SideWall,
            3 => Self::OnlyIfOccluded,
            4 => Self::TooNear,
            _ => Self::Outside,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Persist)]
pub(crate) struct Keyhole {
    pub centre: Vec2,
    /// Of unit length.
    pub facing: Vec2,
    pub cos_half_angle: f32,
    pub sin_half_angle: f32,
    pub in_view_inner_m: f32,
    pub in_view_outer_m: f32,
    pub out_of_view_inner_m: f32,
    pub out_of_view_outer_m: f32,
    pub side_wall_m: f32,
    pub lowest_z: f32,
    pub highest_z: f32,
}

/// The distances that a link spans, which determine its band.
struct Reach {
    nearest_squared: f32,
    farthest_squared: f32,
    /// The minimum and maximum distance of the link's points outside the wedge.
    min_outside_m: f32,
    max_outside_m: f32,
}

impl Keyhole {
    /// The same keyhole in coordinates that start at `origin`.
    #[inline]
    pub fn relative_to(&self, origin: Vec3) -> Self {
        let (lowest_z, highest_z) = (self.lowest_z - origin.z, self.highest_z - origin.z);
        Self { centre: self.centre - origin.xy(), lowest_z, highest_z, ..*self }
    }

    /// Whether its bounding box overlaps another box.
    #[inline]
    pub fn overlaps(&self, low: Vec3, high: Vec3) -> bool {
        let own_low = (self.centre - self.in_view_outer_m).extend(self.lowest_z);
        let own_high = (self.centre + self.in_view_outer_m).extend(self.highest_z);
        own_low.cmple(high).all() && low.cmple(own_high).all()
    }

    #[inline]
    pub fn band_of_point(&self, point: Vec3) -> Band {
        let offset = point.xy() - self.centre;
        let outside_m = self.outside_wedge_m(self.facing.dot(offset), self.facing.perp_dot(offset));
        let squared = offset.length_squared();
        let reach = Reach {
            nearest_squared: squared,
            farthest_squared: squared,
            min_outside_m: outside_m,
            max_outside_m: outside_m,
        };
        self.band(&reach, point.z)
    }

    #[inline(always)]
    fn outside_wedge_m(&self, ahead: f32, aside: f32) -> f32 {
        aside.abs() * self.cos_half_angle - ahead * self.sin_half_angle
    }

    /// Converts a point to the keyhole's frame: x ahead of the centre, y to the left.
    #[inline(always)]
    fn turned(&self, point: Vec2) -> Vec2 {
        let offset = point - self.centre;
        Vec2::new(self.facing.dot(offset), self.facing.perp_dot(offset))
    }

    /// The most usable band that any point of a link is in.
    pub fn band_of_link(&self, start: Vec2, end: Vec2, z: f32) -> Band {
        let (start, end) = (self.turned(start), self.turned(end));
        let span = end - start;
        let area = start.perp_dot(span);
        let nearer_end = ordered_min(start.length_squared(), end.length_squared());
        let is_nearest_between = start.dot(end) < nearer_end;
        let at_start = self.outside_wedge_m(start.x, start.y);
        let at_end = self.outside_wedge_m(end.x, end.y);
        // Distance from the wedge is linear except across its axis, so the extremes are on the axis
        // or at an end.
        let on_axis =
            if start.y * end.y < 0.0 { area / span.y * -self.sin_half_angle } else { at_start };
        let reach = Reach {
            nearest_squared: match is_nearest_between {
                true => area * area / span.length_squared(),
                false => nearer_end,
            },
            farthest_squared: ordered_max(start.length_squared(), end.length_squared()),
            min_outside_m: ordered_min(ordered_min(at_start, at_end), on_axis),
            max_outside_m: ordered_max(ordered_max(at_start, at_end), on_axis),
        };
        self.band(&reach, z)
    }

    #[inline]
    fn band(&self, reach: &Reach, z: f32) -> Band {
        let in_view = reach.min_outside_m <= 0.0;
        let in_wall = reach.min_outside_m <= self.side_wall_m && reach.max_outside_m > 0.0;
        if z < self.lowest_z || z > self.highest_z {
            Band::Outside
        } else if reach.max_outside_m > self.side_wall_m
            && reach.meets(self.out_of_view_inner_m, self.out_of_view_outer_m)
        {
            Band::OutOfView
        } else if in_view && reach.meets(self.in_view_inner_m, self.in_view_outer_m) {
            Band::InView
        } else if in_wall && reach.meets(self.out_of_view_inner_m, self.in_view_outer_m) {
            Band::SideWall
        } else if in_view && reach.meets(self.out_of_view_inner_m, self.in_view_outer_m) {
            Band::OnlyIfOccluded
        } else if reach.meets(0.0, self.out_of_view_inner_m) {
            Band::TooNear
        } else {
            Band::Outside
        }
    }
}

impl Reach {
    /// Whether the link has a point in a ring, though both its ends may lie outside it.
    #[inline(always)]
    fn meets(&self, inner_m: f32, outer_m: f32) -> bool {
        (self.farthest_squared >= inner_m * inner_m) & (self.nearest_squared <= outer_m * outer_m)
    }
}

/// A keyhole for tests and benchmarks.
#[cfg(any(test, feature = "bench-internals"))]
pub(crate) fn sample_keyhole() -> Keyhole {
    Keyhole {
        centre: Vec2::ZERO,
        facing: Vec2::X,
        cos_half_angle: std::f32::consts::FRAC_1_SQRT_2,
        sin_half_angle: std::f32::consts::FRAC_1_SQRT_2,
        in_view_inner_m: 100.0,
        in_view_outer_m: 200.0,
        out_of_view_inner_m: 25.0,
        out_of_view_outer_m: 150.0,
        side_wall_m: 15.0,
        lowest_z: -50.0,
        highest_z: 50.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn band_of_link(keyhole: &Keyhole, start: [f32; 2], end: [f32; 2]) -> Band {
        keyhole.band_of_link(start.into(), end.into(), 0.0)
    }

    #[test]
    fn a_point_is_sorted_into_each_of_the_six_bands() {
        let keyhole = sample_keyhole();
        for (point, band) in [
            ([10.0, 0.0, 0.0], Band::TooNear),
            ([-10.0, 0.0, 0.0], Band::TooNear),
            ([-100.0, 0.0, 0.0], Band::OutOfView),
            ([150.0, 20.0, 0.0], Band::InView),
            ([130.0, 135.0, 0.0], Band::SideWall),
            ([60.0, 0.0, 0.0], Band::OnlyIfOccluded),
            ([-170.0, 0.0, 0.0], Band::Outside),
            ([210.0, 0.0, 0.0], Band::Outside),
            ([150.0, 0.0, 60.0], Band::Outside),
        ] {
            assert_eq!(keyhole.band_of_point(point.into()), band, "{point:?}");
        }
    }

    #[test]
    fn a_link_that_crosses_a_band_counts_though_both_its_ends_are_outside() {
        let keyhole = sample_keyhole();
        for (start, end, band) in [
            ([195.0, -250.0], [195.0, 250.0], Band::InView),
            ([-145.0, -60.0], [-145.0, 60.0], Band::OutOfView),
        ] {
            let ends = [start, end].map(|[x, y]| keyhole.band_of_point(Vec3::new(x, y, 0.0)));
            assert_eq!(ends, [Band::Outside; 2]);
            assert_eq!(band_of_link(&keyhole, start, end), band);
        }
        assert_eq!(band_of_link(&keyhole, [205.0, -250.0], [205.0, 250.0]), Band::Outside);
    }
}
