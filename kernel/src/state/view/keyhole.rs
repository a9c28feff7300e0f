//! The keyhole: the bands round an observer in which stubs may be spawned. It is a wedge in view,
//! on a disc out of view, and sorts a point or a link into one band.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{Isa, LANES, Lanes, Pass, greater, lanes, lesser};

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

impl Band {
    #[inline(always)]
    fn from_number(number: u8) -> Self {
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

    /// How far ahead of the centre a point is, and how far to the left.
    #[inline(always)]
    fn turned(&self, point: Vec2) -> Vec2 {
        let offset = point - self.centre;
        Vec2::new(self.facing.dot(offset), self.facing.perp_dot(offset))
    }

    fn reach(&self, start: Vec2, end: Vec2) -> Reach {
        let ends = [self.turned(start), self.turned(end)];
        self.reach_of_turned(ends, line_distance_squared(ends), axis_crossing_m(ends))
    }

    /// Each of the last two is used only if the link has that point, and may otherwise be NaN.
    #[inline(always)]
    fn reach_of_turned(&self, [start, end]: [Vec2; 2], line_squared: f32, axis_m: f32) -> Reach {
        let choose = std::hint::select_unpredictable::<f32>;
        let nearer_end = lesser(start.length_squared(), end.length_squared());
        let at_start = self.outside_wedge_m(start.x, start.y);
        let at_end = self.outside_wedge_m(end.x, end.y);
        // Distance from the wedge bends only on its axis, so the extremes are there or at an end.
        let on_axis = choose(start.y * end.y < 0.0, axis_m * -self.sin_half_angle, at_start);
        Reach {
            nearest_squared: choose(start.dot(end) < nearer_end, line_squared, nearer_end),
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

    /// [`Self::band`] without branches, as a number: each later choice overrides those before. It is
    /// as wide as a float, so that no mask need be narrowed.
    #[inline(always)]
    fn select_band(&self, reach: &Reach) -> u32 {
        let choose =
            |holds, band: Band, other| std::hint::select_unpredictable(holds, band as u32, other);
        let in_view = reach.least_outside_m <= 0.0;
        let in_wall = (reach.least_outside_m <= self.side_wall_m) & (reach.most_outside_m > 0.0);
        let behind = reach.most_outside_m > self.side_wall_m;
        let in_reach = reach.meets(self.out_of_view_inner_m, self.in_view_outer_m);
        let is_near = reach.nearest_squared <= self.out_of_view_inner_m * self.out_of_view_inner_m;
        let mut band = choose(is_near, Band::TooNear, Band::Outside as u32);
        band = choose(in_view & in_reach, Band::OnlyIfOccluded, band);
        band = choose(in_wall & in_reach, Band::SideWall, band);
        band = choose(
            in_view & reach.meets(self.in_view_inner_m, self.in_view_outer_m),
            Band::InView,
            band,
        );
        choose(
            behind & reach.meets(self.out_of_view_inner_m, self.out_of_view_outer_m),
            Band::OutOfView,
            band,
        )
    }
}

/// From the centre to the whole line through two turned points.
#[inline(always)]
fn line_distance_squared([start, end]: [Vec2; 2]) -> f32 {
    let area = start.perp_dot(end - start);
    area * area / (end - start).length_squared()
}

/// How far ahead that line crosses the keyhole's axis.
#[inline(always)]
fn axis_crossing_m([start, end]: [Vec2; 2]) -> f32 {
    start.perp_dot(end - start) / (end.y - start.y)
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
    fn batch<S: Isa>(self) {
        let Some(last) = self.bands.len().checked_sub(LANES) else { return self.scalar() };
        let Self { keyhole, links, bands } = self;
        // The last batch overlaps the one before, as lowering a band twice changes nothing.
        for first in (0..bands.len()).step_by(LANES).map(|first| first.min(last)) {
            let start = turn_batch(&keyhole, &links.start_x[first..], &links.start_y[first..]);
            let end = turn_batch(&keyhole, &links.end_x[first..], &links.end_y[first..]);
            let ends = |lane: usize| {
                [Vec2::new(start[0][lane], start[1][lane]), Vec2::new(end[0][lane], end[1][lane])]
            };
            // The divisions go first, so that nothing waits for them.
            let line_squared = lanes(|lane| line_distance_squared(ends(lane)));
            let axis_m = lanes(|lane| axis_crossing_m(ends(lane)));
            let (z, bands) = (&links.z[first..][..LANES], &mut bands[first..][..LANES]);
            let found = lanes(
                #[inline(always)]
                |lane| {
                    let reach =
                        keyhole.reach_of_turned(ends(lane), line_squared[lane], axis_m[lane]);
                    let z = metres(z[lane]);
                    let is_off = (z < keyhole.lowest_z) | (z > keyhole.highest_z);
                    keyhole.select_band(&reach).max(if is_off { Band::Outside as u32 } else { 0 })
                },
            );
            for (band, found) in bands.iter_mut().zip(found) {
                *band = Band::from_number((found as u8).min(*band as u8));
            }
        }
    }
}

#[inline(always)]
fn turn_batch(keyhole: &Keyhole, x: &[i16], y: &[i16]) -> [Lanes<f32>; 2] {
    let (x, y) = (&x[..LANES], &y[..LANES]);
    let turned = |lane: usize| keyhole.turned(point(x[lane], y[lane]));
    [lanes(|lane| turned(lane).x), lanes(|lane| turned(lane).y)]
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
