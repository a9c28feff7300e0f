//! A tube is the space that members on a lane sweep: a band round its centre line, which is wider
//! in bends.

use glam::{DVec2, Mat4, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::graph::only;
use crate::Kind;
use crate::base::classes::NARROW_M;
use crate::city::cell::Cell;
use crate::city::rules::{AXLE_SHARE, LARGEST_M, Stretch};
use crate::city::{City, LaneId};

/// The margin kept free on each side of a vehicle, and outside a footway.
const MARGIN_M: f32 = 0.08;
/// A vehicle's ends swing out while a bend is within this fraction of its length.
const SWING_SHARE: f32 = 0.87;
/// A fragment is cut at these distances from a bend, so that the tube narrows in steps.
const CUTS_M: [f32; 2] = [4.0, 9.0];
/// A bend that widens a tube by less than this is ignored.
const MIN_BULGE_M: f32 = 0.03;
/// Lanes that differ in height by more than this pass over each other.
pub(super) const HEADROOM_M: f32 = 3.0;
/// The range of distances between lanes that a vehicle can change between.
const LANE_WIDTHS_M: std::ops::Range<f32> = 2.0..5.0;
/// More than the rounding error of any distance.
pub(super) const TOLERANCE_M: f32 = 0.002;
/// The maximum number of lanes followed beyond a lane's ends.
const MAX_LANES_BEYOND: usize = 4;

// No value here is NaN, so skip the NaN handling that dominates the cost of `f32::min` and
// `f32::max`.
#[inline(always)]
fn fast_min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn fast_max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// An axis-aligned box, seen from above. It stores the low corner and the negated high corner, so
/// that one comparison tests all four sides.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds(Vec4);

impl Bounds {
    pub const NONE: Self = Self(Vec4::MAX);

    #[inline]
    fn new(low: Vec2, high: Vec2) -> Self {
        Self(Vec4::new(low.x, low.y, -high.x, -high.y))
    }

    #[inline]
    pub fn low(self) -> Vec2 {
        self.0.xy()
    }

    #[inline]
    pub fn high(self) -> Vec2 {
        -self.0.zw()
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    pub fn meets(self, other: Self) -> bool {
        other.0.cmple(-self.0.zwxy()).all()
    }
}

/// Four boxes, with one vector for each side.
#[derive(Clone, Copy)]
pub(super) struct FourBounds([Vec4; 4]);

impl FourBounds {
    /// The boxes of up to four spans.
    pub fn of(spans: &[Span]) -> Self {
        let of = |index: usize| spans.get(index).map_or(Bounds::NONE, |span| span.bounds).0;
        let all = Mat4::from_cols(of(0), of(1), of(2), of(3)).transpose();
        Self([all.x_axis, all.y_axis, all.z_axis, all.w_axis])
    }

    /// A bit for each of the four boxes that overlaps `other`.
    #[inline(always)]
    pub fn meeting(&self, other: Bounds) -> u32 {
        let ([a, b, c, d], limit) = (self.0, -other.0);
        (a.cmple(limit.zzzz())
            & b.cmple(limit.wwww())
            & c.cmple(limit.xxxx())
            & d.cmple(limit.yyyy()))
        .bitmask()
    }
}

/// A straight part of a tube.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Span {
    start: Vec3,
    /// The length of the span's lane.
    lane_m: f32,
    /// A horizontal unit vector.
    pub direction: Vec2,
    pub level_m: f32,
    rise_m: f32,
    /// The lane offsets of the span's ends. They lie outside the lane for the space that a vehicle
    /// sweeps beyond the lane's end in a bend.
    pub offsets_m: [f32; 2],
    /// The radius for a car and for a bus. It is negative for a vehicle that needs no space here.
    pub radius_m: [f32; 2],
    pub bounds: Bounds,
}

impl Span {
    pub fn new(
        [start, end]: [Vec3; 2],
        offsets_m: [f32; 2],
        radius_m: [f32; 2],
        lane_m: f32,
    ) -> Self {
        let (way, widest_m) = ((end - start).xy(), fast_max(radius_m[0], radius_m[1]));
        Self {
            start,
            direction: way.normalize_or(Vec2::X),
            level_m: way.length().max(1.0e-3),
            rise_m: end.z - start.z,
            offsets_m,
            radius_m,
            bounds: Bounds::new(
                start.xy().min(end.xy()) - widest_m,
                start.xy().max(end.xy()) + widest_m,
            ),
            lane_m,
        }
    }

    /// The span's fields in order, except the bounding box.
    #[inline(always)]
    pub fn numbers(&self) -> [Vec4; 3] {
        let ([first_m, last_m], [car_m, bus_m]) = (self.offsets_m, self.radius_m);
        [
            self.start.extend(self.lane_m),
            Vec4::new(self.direction.x, self.direction.y, self.level_m, self.rise_m),
            Vec4::new(first_m, last_m, car_m, bus_m),
        ]
    }

    /// The metres of the lane between two positions along the span.
    #[inline]
    fn metres_between(&self, from: f32, to: f32) -> u128 {
        let [first, last] = self.offsets_m;
        let metre = |at: f32| {
            fast_min(first + (last - first) * at / self.level_m, self.lane_m - 0.01) as u8
        };
        Stretch(metre(from), metre(to) + 1).bits()
    }

    /// The same span shifted to the right, with a different radius.
    pub fn beside(&self, right_m: f32, radius_m: f32) -> Self {
        let start = self.start - self.direction.perp().extend(0.0) * right_m;
        let way = (self.direction * self.level_m).extend(self.rise_m);
        Self::new([start, start + way], self.offsets_m, [radius_m; 2], self.lane_m)
    }

    /// How far another span is to the right, if it runs in the same direction, one lane width from this span's
    /// midpoint.
    pub fn way_to_beside(&self, other: &Span) -> Option<f32> {
        let way = (self.start - other.start).xy() + self.direction * (self.level_m / 2.0);
        let right_m = other.direction.perp_dot(way);
        (self.direction.dot(other.direction) > 0.95
            && (0.0..=other.level_m).contains(&way.dot(other.direction))
            && LANE_WIDTHS_M.contains(&right_m.abs()))
        .then_some(right_m)
    }

    /// Adds the metres of this span's lane that are within each of `reaches_m` of another span's
    /// line. `reaches_m` must be in ascending order.
    #[inline(always)]
    pub fn add_within(&self, other: &Span, reaches_m: [f32; 3], bits: &mut [u128; 3]) {
        let local = |way: Vec2| Vec2::new(other.direction.dot(way), other.direction.perp_dot(way));
        let (start, way) = (local((self.start - other.start).xy()), local(self.direction));
        // Most spans are short, so their ends and midpoint are enough to show that they are out of
        // reach.
        let squared = |at: f32| {
            let point = start + way * at;
            Vec2::new(fast_max(fast_max(-point.x, point.x - other.level_m), 0.0), point.y)
                .length_squared()
        };
        let (half_m, end_y) = (self.level_m / 2.0, start.y + way.y * self.level_m);
        let aside_m = fast_max(fast_min(start.y, end_y), -fast_max(start.y, end_y));
        let min_m = fast_max(fast_max(squared(half_m).sqrt() - half_m, aside_m) - TOLERANCE_M, 0.0);
        if reaches_m[2] <= min_m {
            return;
        }
        let is_flat = (self.start.z - other.start.z).abs() + self.rise_m.abs() + other.rise_m.abs()
            < HEADROOM_M - TOLERANCE_M;
        let is_level = |at: f32| {
            let along = ((start.x + way.x * at) / other.level_m).clamp(0.0, 1.0);
            let height = self.start.z + self.rise_m * at / self.level_m;
            (height - other.start.z - other.rise_m * along).abs() < HEADROOM_M
        };
        for buses in (0..3).rev() {
            let reach_m = reaches_m[buses];
            if reach_m <= min_m {
                break;
            }
            let [from, to] = enter_capsule(start, way, other.level_m, reach_m);
            let [from, to] = [fast_max(from, 0.0), fast_min(to, self.level_m)];
            let is_near_in_height = || match self.is_steep() || other.is_steep() {
                true => self.height_gap_m(other) < HEADROOM_M,
                false => is_level(from) || is_level(to) || is_level(from.midpoint(to)),
            };
            if from > to || !(is_flat || is_near_in_height()) {
                break;
            }
            bits[buses] |= self.metres_between(from, to);
        }
    }

    /// Steeper than 45 degrees, like a lift: a few samples of its height would miss what it passes.
    pub fn is_steep(&self) -> bool {
        self.rise_m.abs() > self.level_m
    }

    /// The gap between the two ranges of height. Negative if they overlap.
    fn height_gap_m(&self, other: &Span) -> f32 {
        let middle_m = |span: &Span| span.start.z + span.rise_m / 2.0;
        (middle_m(self) - middle_m(other)).abs() - (self.rise_m.abs() + other.rise_m.abs()) / 2.0
    }
}

/// The range of a line that is within `radius` of the x axis from 0 to `length`.
#[inline]
fn enter_capsule(start: Vec2, way: Vec2, length: f32, radius: f32) -> [f32; 2] {
    const NONE: [f32; 2] = [f32::MAX, f32::MIN];
    let slab = |start: f32, way: f32, low: f32, high: f32| {
        if way.abs() < 1.0e-6 {
            return if (low..=high).contains(&start) { [f32::MIN, f32::MAX] } else { NONE };
        }
        let (first, second) = ((low - start) / way, (high - start) / way);
        [fast_min(first, second), fast_max(first, second)]
    };
    let (along, across) =
        (slab(start.x, way.x, 0.0, length), slab(start.y, way.y, -radius, radius));
    let side = [fast_max(along[0], across[0]), fast_min(along[1], across[1])];
    let mut all = if side[0] <= side[1] { side } else { NONE };
    for to_end in [-start, Vec2::new(length, 0.0) - start] {
        let squared = radius * radius - way.perp_dot(to_end) * way.perp_dot(to_end);
        if squared > 0.0 {
            let (middle, half) = (way.dot(to_end), squared.sqrt());
            all = [fast_min(all[0], middle - half), fast_max(all[1], middle + half)];
        }
    }
    all
}

/// Scratch space for building tubes.
#[derive(Default)]
pub(super) struct Line {
    /// Points with their lane offsets: the lane's own points, and some beyond its ends.
    points: Vec<(f32, Vec3)>,
    /// The offset of each bend, and how far the bend takes a car and a bus off the centre line.
    bends: Vec<(f32, [f32; 2])>,
}

impl Line {
    /// Adds the spans of a lane's tube, relative to `origin`.
    pub fn lay(&mut self, city: &City, lane: LaneId, origin: DVec2, spans: &mut Vec<Span>) {
        let cell = city.cell(lane.cell());
        let row = &cell.lanes[lane.index()];
        self.points.clear();
        self.points.extend(points_of(cell, lane.index(), origin));
        let width_m = match super::modes::meets_road(city, lane) {
            _ if row.kind.traveller() == Kind::Person => Some(cell.profile(lane.index()).width_m),
            _ if !cell.is_cycleway(lane.index()) => None,
            [false, false] => Some(NARROW_M[1]),
            // Cyclists here come from a road's kerb, or head for it.
            _ => Some(LARGEST_M[0][1]),
        };
        if let Some(width_m) = width_m {
            let radius_m = [width_m / 2.0 + MARGIN_M; 2];
            let span = |ends: &[(f32, Vec3)]| {
                Span::new([ends[0].1, ends[1].1], [ends[0].0, ends[1].0], radius_m, row.length_m)
            };
            return spans.extend(self.points.windows(2).map(span));
        }
        self.prolong(city, lane, origin);
        self.find_bends(row.length_m);
        let is_bent = |offset_m: f32| self.bends.iter().any(|bend| bend.0 == offset_m);
        for ends in self.points.windows(2) {
            let ((from_m, start), (to_m, end)) = (ends[0], ends[1]);
            let ([near_m, far_m], early, late) = (CUTS_M, is_bent(from_m), is_bent(to_m));
            let cuts = [
                (early, from_m + near_m),
                (early, from_m + far_m),
                (late, to_m - far_m),
                (late, to_m - near_m),
            ];
            let (mut stops_m, mut count) = ([0.0; 5], 0);
            for (is_cut, cut_m) in cuts {
                stops_m[count] = cut_m;
                count += usize::from(is_cut & (cut_m < to_m - 1.0));
            }
            stops_m[count] = to_m;
            let mut last_m = from_m;
            for &next_m in &stops_m[..count + 1] {
                if next_m > last_m + 1.0 || next_m == to_m {
                    let at = |offset_m: f32| start.lerp(end, (offset_m - from_m) / (to_m - from_m));
                    let radius_m = self.radii_m([last_m, next_m], row.length_m);
                    if radius_m[1] > 0.0 {
                        spans.push(Span::new(
                            [at(last_m), at(next_m)],
                            [last_m, next_m],
                            radius_m,
                            row.length_m,
                        ));
                    }
                    last_m = next_m;
                }
            }
        }
    }

    /// Adds the points beyond each end of the lane, as far as there is only one route and a bus
    /// reaches.
    fn prolong(&mut self, city: &City, lane: LaneId, origin: DVec2) {
        for is_onward in [true, false] {
            let (mut last, mut beyond_m) = (lane, 0.0);
            for _ in 0..MAX_LANES_BEYOND {
                let next = match is_onward {
                    true => only(city.next_lanes(last)),
                    false => only(city.previous_lanes(last)),
                };
                let (Some(next), true) = (next, beyond_m < CUTS_M[1]) else { break };
                let length_m = city.lane_row(next).length_m;
                let points = points_of(city.cell(next.cell()), next.index(), origin);
                if is_onward {
                    let start_m = self.points[self.points.len() - 1].0;
                    self.points.extend(points.skip(1).map(|(at_m, point)| (start_m + at_m, point)));
                } else {
                    let start_m = self.points[0].0 - length_m;
                    self.points.splice(..1, points.map(|(at_m, point)| (start_m + at_m, point)));
                    // Keep the joint's offset exact, whatever the sum rounds to.
                    self.points[usize::from(city.lane_row(next).fragment_count)].0 = -beyond_m;
                }
                (last, beyond_m) = (next, beyond_m + length_m);
            }
        }
    }

    #[inline(always)]
    fn point(&self, offset_m: f32) -> Vec2 {
        let after = self.points.partition_point(|point| point.0 <= offset_m);
        let after = after.clamp(1, self.points.len() - 1);
        let ((from_m, start), (to_m, end)) = (self.points[after - 1], self.points[after]);
        start.lerp(end, (offset_m - from_m) / (to_m - from_m)).xy()
    }

    fn find_bends(&mut self, length_m: f32) {
        self.bends.clear();
        for index in 1..self.points.len() - 1 {
            let (offset_m, point) = self.points[index];
            if !(-0.01..length_m + 0.01).contains(&offset_m) {
                continue;
            }
            let bulge_m = |size: usize| {
                let axle_m = AXLE_SHARE * LARGEST_M[size][0];
                let middle = self.point(offset_m - axle_m).midpoint(self.point(offset_m + axle_m));
                middle.distance(point.xy())
            };
            let bus_m = bulge_m(1);
            if bus_m > MIN_BULGE_M {
                self.bends.push((offset_m, [bulge_m(0), bus_m]));
            }
        }
    }

    fn radii_m(&self, [from_m, to_m]: [f32; 2], lane_m: f32) -> [f32; 2] {
        let beyond_m = fast_max(-to_m, from_m - lane_m);
        let radius_m = |size: usize| {
            let [length_m, width_m] = LARGEST_M[size];
            let bulge = |&(at_m, bulges_m): &(f32, [f32; 2])| {
                let away_m = fast_max(fast_max(from_m - at_m, at_m - to_m), 0.0);
                bulges_m[size] * (1.0 - away_m / (SWING_SHARE * length_m))
            };
            let bulge_m = self.bends.iter().map(bulge).fold(0.0, fast_max);
            // Beyond its ends, a lane adds only the space outside the tube of the lane that lies
            // there.
            let is_idle =
                beyond_m > -0.01 && (bulge_m < 2.0 * MARGIN_M || beyond_m > CUTS_M[size] - 0.5);
            if is_idle { -100.0 } else { width_m / 2.0 + bulge_m + MARGIN_M }
        };
        [radius_m(0), radius_m(1)]
    }
}

/// A lane's points with their offsets: x and y relative to `origin`, z in the world.
fn points_of(cell: &Cell, lane: usize, origin: DVec2) -> impl Iterator<Item = (f32, Vec3)> {
    let shift = (cell.origin - origin.extend(0.0)).as_vec3();
    let tracks = &cell.fragments.track[cell.lanes[lane].fragments()];
    let ends =
        tracks.iter().map(|track| (track.lane_offset_m + track.length_m, track.point(1.0, 0.0)));
    let points = [(0.0, tracks[0].point(0.0, 0.0))].into_iter().chain(ends);
    points.map(move |(offset_m, point)| (offset_m, point + shift))
}
