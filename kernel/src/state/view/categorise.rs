//! The batch pass that sorts links into a keyhole's bands.

use glam::Vec2;
use soa_derive::StructOfArray;
use throng_layouts::{Floats, Ints, Isa, Pass, Vec2s};

use super::keyhole::{Band, Keyhole};
use crate::city::cell::{Track, UNITS_PER_M};

const M_PER_UNIT: f32 = 1.0 / UNITS_PER_M;

/// The ends of a fragment and the height of its midpoint, in its cell's units.
#[derive(Clone, Copy, Debug, StructOfArray)]
#[soa_derive(Debug)]
pub(crate) struct Link {
    pub start_x: i16,
    pub start_y: i16,
    pub end_x: i16,
    pub end_y: i16,
    pub z: i16,
}

impl From<&Track> for Link {
    #[inline]
    fn from(&Track { start, end, .. }: &Track) -> Self {
        let z = start[2].midpoint(end[2]);
        Self { start_x: start[0], start_y: start[1], end_x: end[0], end_y: end[1], z }
    }
}

/// Lowers each link's band to the one that a keyhole, relative to the links' cell, gives it.
pub(crate) struct Categorise<'a> {
    pub keyhole: Keyhole,
    pub links: LinkSlice<'a>,
    /// Each a [`Band`] as a number.
    pub bands: &'a mut [u8],
}

impl Pass for Categorise<'_> {
    fn scalar(self) {
        let metres = |units: &i16| f32::from(*units) * M_PER_UNIT;
        for (link, band) in self.links.iter().zip(self.bands) {
            let start = Vec2::new(metres(link.start_x), metres(link.start_y));
            let end = Vec2::new(metres(link.end_x), metres(link.end_y));
            *band = (self.keyhole.band_of_link(start, end, metres(link.z)) as u8).min(*band);
        }
    }

    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Some(last) = self.bands.len().checked_sub(S::WIDTH) else { return self.scalar() };
        let Self { keyhole, links, bands } = self;
        for at in (0..bands.len()).step_by(S::WIDTH) {
            // The last vector overlaps the previous one, which is safe: lowering a band twice
            // changes nothing.
            let at = at.min(last);
            let start = turned::<S>(&keyhole, links.start_x, links.start_y, at);
            let end = turned(&keyhole, links.end_x, links.end_y, at);
            let found = bands_of(&keyhole, start, end, metres(links.z, at));
            found.min(Ints::load(bands, at)).store(bands, at);
        }
    }
}

#[inline(always)]
fn metres<S: Isa>(units: &[i16], at: usize) -> Floats<S> {
    Ints::load(units, at).to_floats() * M_PER_UNIT
}

/// Converts points to the keyhole's frame: x ahead of the centre, y to the left.
#[inline(always)]
fn turned<S: Isa>(keyhole: &Keyhole, x: &[i16], y: &[i16], at: usize) -> Vec2s<S> {
    let offset = Vec2s::<S> { x: metres(x, at), y: metres(y, at) } - keyhole.centre;
    let facing = Vec2s::splat(keyhole.facing);
    Vec2s { x: facing.dot(offset), y: facing.perp_dot(offset) }
}

/// [`Keyhole::band_of_link`] for links in the keyhole's frame, without branches.
#[inline(always)]
fn bands_of<S: Isa>(keyhole: &Keyhole, start: Vec2s<S>, end: Vec2s<S>, z: Floats<S>) -> Ints<S> {
    let Keyhole { cos_half_angle: cos, sin_half_angle: sin, side_wall_m, .. } = *keyhole;
    let span = end - start;
    let area = start.perp_dot(span);
    // Either quotient may be NaN, but only where it is not selected.
    let (line_squared, axis_m) = (area * area / span.length_squared(), area / span.y);
    let nearer_end = start.length_squared().min(end.length_squared());
    let nearest = start.dot(end).lt(nearer_end).select(line_squared, nearer_end);
    let farthest = start.length_squared().max(end.length_squared());
    let (at_start, at_end) = (start.y.abs() * cos - start.x * sin, end.y.abs() * cos - end.x * sin);
    let on_axis = (start.y * end.y).lt(0.0).select(axis_m * -sin, at_start);
    let min_outside_m = at_start.min(at_end).min(on_axis);
    let max_outside_m = at_start.max(at_end).max(on_axis);

    let inner = keyhole.out_of_view_inner_m * keyhole.out_of_view_inner_m;
    let is_past_inner = farthest.ge(inner);
    let is_in_range = nearest.le(keyhole.in_view_outer_m * keyhole.in_view_outer_m);
    let is_in_view = min_outside_m.le(0.0) & is_in_range;
    let is_in_wall = min_outside_m.le(side_wall_m) & max_outside_m.gt(0.0) & is_in_range;
    let can_fade = farthest.ge(keyhole.in_view_inner_m * keyhole.in_view_inner_m);
    let is_behind = max_outside_m.gt(side_wall_m)
        & nearest.le(keyhole.out_of_view_outer_m * keyhole.out_of_view_outer_m);

    // Each choice overrides those before it.
    let mut band = nearest.le(inner).select_ints(Band::TooNear as i32, Band::Outside as i32);
    band = (is_in_view & is_past_inner).select_ints(Band::OnlyIfOccluded as i32, band);
    band = (is_in_wall & is_past_inner).select_ints(Band::SideWall as i32, band);
    band = (is_in_view & can_fade).select_ints(Band::InView as i32, band);
    band = (is_behind & is_past_inner).select_ints(Band::OutOfView as i32, band);
    (z.lt(keyhole.lowest_z) | z.gt(keyhole.highest_z)).select_ints(Band::Outside as i32, band)
}
