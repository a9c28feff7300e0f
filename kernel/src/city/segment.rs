//! Distances and crossings of straight segments, seen from above.

use glam::Vec2;

pub(crate) type Segment = [Vec2; 2];

const ROUNDING_M: f32 = 0.01;

/// The fraction along a segment, from 0 to 1, that is nearest to a point.
#[inline]
pub(crate) fn nearest_share([from, to]: Segment, point: Vec2) -> f32 {
    ((point - from).dot(to - from) / from.distance_squared(to).max(1.0e-9)).clamp(0.0, 1.0)
}

#[inline]
pub(crate) fn distance_squared(segment: Segment, point: Vec2) -> f32 {
    segment[0].lerp(segment[1], nearest_share(segment, point)).distance_squared(point)
}

/// The fraction along the first segment, from 0 to 1, at which it crosses the second.
#[inline]
pub(crate) fn crossing([from, to]: Segment, [start, end]: Segment) -> Option<f32> {
    let (own, other, apart) = (to - from, end - start, start - from);
    let scale = own.perp_dot(other);
    let sign = 1.0_f32.copysign(scale);
    let [own_share, other_share] = [apart.perp_dot(other) * sign, apart.perp_dot(own) * sign];
    let crosses = (own_share >= 0.0)
        & (other_share >= 0.0)
        & (own_share < scale.abs())
        & (other_share <= scale.abs());
    crosses.then(|| own_share / scale.abs())
}

/// Whether two segments cross, or come nearer than `gap_m`.
#[inline]
pub(crate) fn are_within(first: Segment, second: Segment, gap_m: f32) -> bool {
    !are_clearly_apart(first, second, gap_m + ROUNDING_M) && come_within(first, second, gap_m)
}

/// A quick test that settles most pairs: the bounding boxes are apart, or the second is wholly to one side.
#[inline]
fn are_clearly_apart(first: Segment, second: Segment, gap_m: f32) -> bool {
    let ([low, high], [other_low, other_high]) = (bounds(first), bounds(second));
    let way = first[1] - first[0];
    let [start, end] = second.map(|point| way.perp_dot(point - first[0]));
    let aside = start.min(end).max(-start.max(end));
    ((low - other_high).max(other_low - high).max_element() > gap_m)
        | ((aside > 0.0) & (aside * aside > gap_m * gap_m * way.length_squared()))
}

fn come_within(first: Segment, second: Segment, gap_m: f32) -> bool {
    let is_near = |segment, point| distance_squared(segment, point) < gap_m * gap_m;
    crossing(first, second).is_some()
        || second.iter().any(|&end| is_near(first, end))
        || first.iter().any(|&end| is_near(second, end))
}

/// The minimum and maximum corners of a segment's bounding box.
#[inline]
pub(crate) fn bounds([from, to]: Segment) -> [Vec2; 2] {
    [from.min(to), from.max(to)]
}

/// The unit vector at an angle anticlockwise from east.
pub(crate) fn direction(radians: f32) -> Vec2 {
    let (sine, cosine) = libm::sincosf(radians);
    Vec2::new(cosine, sine)
}
