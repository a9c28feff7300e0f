//! The keyhole: the bands round an observer in which stubs may be spawned. It is a wedge in view,
//! on a disc out of view, and sorts a point or a link into one band.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_layouts::{Pass, greater, lesser};

use crate::city::cell::UNITS_PER_M;

/// Most usable first, so that the least of several observers' bands is the one that counts.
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

#[derive(Clone, Copy, Debug, Default)]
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

/// What a link reaches, from which its band follows.
struct Reach {
    nearest_squared: f32,
    farthest_squared: f32,
    /// How far outside the wedge the least and the most outside of its points are.
    least_outside_m: f32,
    most_outside_m: f32,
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
            least_outside_m: outside_m,
            most_outside_m: outside_m,
        };
        self.band(&reach, point.z)
    }

    #[inline(always)]
    fn outside_wedge_m(&self, ahead: f32, aside: f32) -> f32 {
        aside.abs() * self.cos_half_angle - ahead * self.sin_half_angle
    }

    #[inline(always)]
    fn reach(&self, start: Vec2, end: Vec2) -> Reach {
        let turned = |point: Vec2| {
            let offset = point - self.centre;
            Vec2::new(self.facing.dot(offset), self.facing.perp_dot(offset))
        };
        let (start, end) = (turned(start), turned(end));
        let span = end - start;
        let along =
            lesser(greater(-start.dot(span) / greater(span.length_squared(), 1.0e-6), 0.0), 1.0);
        // Distance from the wedge bends only on its axis, so the extremes are there or at an end.
        let crosses_axis = start.y * end.y < 0.0;
        let to_axis = start.y / if crosses_axis { -span.y } else { 1.0 };
        let at_start = self.outside_wedge_m(start.x, start.y);
        let at_end = self.outside_wedge_m(end.x, end.y);
        let on_axis = self.outside_wedge_m(start.x + span.x * to_axis, 0.0);
        let on_axis = if crosses_axis { on_axis } else { at_start };
        Reach {
            nearest_squared: (start + span * along).length_squared(),
            farthest_squared: greater(start.length_squared(), end.length_squared()),
            least_outside_m: lesser(lesser(at_start, at_end), on_axis),
            most_outside_m: greater(greater(at_start, at_end), on_axis),
        }
    }

    #[inline]
    fn band(&self, reach: &Reach, z: f32) -> Band {
        let in_view = reach.least_outside_m <= 0.0;
        let in_wall = reach.least_outside_m <= self.side_wall_m && reach.most_outside_m > 0.0;
        if z < self.lowest_z || z > self.highest_z {
            Band::Outside
        } else if reach.most_outside_m > self.side_wall_m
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

    /// [`Self::band`] without branches: each later choice overrides those before.
    #[inline(always)]
    fn select_band(&self, reach: &Reach, z: f32) -> Band {
        let choose = std::hint::select_unpredictable::<Band>;
        let in_view = reach.least_outside_m <= 0.0;
        let in_wall = (reach.least_outside_m <= self.side_wall_m) & (reach.most_outside_m > 0.0);
        let behind = reach.most_outside_m > self.side_wall_m;
        let in_reach = reach.meets(self.out_of_view_inner_m, self.in_view_outer_m);
        let mut band =
            choose(reach.meets(0.0, self.out_of_view_inner_m), Band::TooNear, Band::Outside);
        band = choose(in_view & in_reach, Band::OnlyIfOccluded, band);
        band = choose(in_wall & in_reach, Band::SideWall, band);
        band = choose(
            in_view & reach.meets(self.in_view_inner_m, self.in_view_outer_m),
            Band::InView,
            band,
        );
        band = choose(
            behind & reach.meets(self.out_of_view_inner_m, self.out_of_view_outer_m),
            Band::OutOfView,
            band,
        );
        choose((z < self.lowest_z) | (z > self.highest_z), Band::Outside, band)
    }
}

impl Reach {
    /// Whether the link has a point in a ring, though both its ends may lie outside it.
    #[inline(always)]
    fn meets(&self, inner_m: f32, outer_m: f32) -> bool {
        (self.farthest_squared >= inner_m * inner_m) & (self.nearest_squared <= outer_m * outer_m)
    }
}

/// Links in columns, in a cell's units.
#[derive(Clone, Copy)]
pub(crate) struct Links<'a> {
    pub start_x: &'a [i16],
    pub start_y: &'a [i16],
    pub end_x: &'a [i16],
    pub end_y: &'a [i16],
    pub z: &'a [i16],
}

/// Lowers each link's band to the one that a keyhole, relative to the links' cell, gives it.
pub(crate) struct Categorise<'a> {
    pub keyhole: Keyhole,
    pub links: Links<'a>,
    pub bands: &'a mut [Band],
}

#[inline(always)]
fn metres(units: i16) -> f32 {
    f32::from(units) * (1.0 / UNITS_PER_M)
}

#[inline(always)]
fn point(x: i16, y: i16) -> Vec2 {
    Vec2::new(metres(x), metres(y))
}

impl Pass for Categorise<'_> {
    fn scalar(self) {
        let Self { keyhole, links, bands } = self;
        for (link, band) in bands.iter_mut().enumerate() {
            let reach = keyhole.reach(
                point(links.start_x[link], links.start_y[link]),
                point(links.end_x[link], links.end_y[link]),
            );
            *band = keyhole.band(&reach, metres(links.z[link])).min(*band);
        }
    }

    #[inline(always)]
    fn batch(self) {
        let Self { keyhole, links, bands } = self;
        let starts = links.start_x.iter().zip(links.start_y);
        let ends = links.end_x.iter().zip(links.end_y);
        for ((((&start_x, &start_y), (&end_x, &end_y)), &z), band) in
            starts.zip(ends).zip(links.z).zip(bands)
        {
            let found = keyhole.select_band(
                &keyhole.reach(point(start_x, start_y), point(end_x, end_y)),
                metres(z),
            );
            *band = std::hint::select_unpredictable((found as u8) < (*band as u8), found, *band);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::sample_keyhole;

    fn band_of_link(keyhole: &Keyhole, start: [f32; 2], end: [f32; 2]) -> Band {
        keyhole.band(&keyhole.reach(start.into(), end.into()), 0.0)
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
