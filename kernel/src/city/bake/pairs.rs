//! Tests pairs of spans four at a time. A large city has tens of millions of pairs, and branches on
//! their shapes are unpredictable. The arithmetic is the same as in [`Span::add_within`], which
//! still handles the pairs that differ in height.
//!
//! Only discarded ranges can hold a NaN, and the sign of a zero never changes a result, so every
//! CPU agrees.

use glam::{Mat4, Vec4};

use super::tubes::{HEADROOM_M, Span, TOLERANCE_M};
use crate::city::rules::Stretch;

/// Two indices into the spans, and the index of the result that the pair adds to.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair {
    pub own: u32,
    pub other: u32,
    pub result: u32,
}

/// Adds to each pair's result the metres of its own span's lane at which a member would touch a
/// member on the other span, indexed by how many of the two are buses.
pub(super) fn add_touching(spans: &[Span], pairs: &[Pair], results: &mut [[u128; 3]]) {
    for chunk in pairs.chunks(4) {
        // Adding a pair twice changes nothing.
        let pairs: [Pair; 4] = std::array::from_fn(|index| chunk[index.min(chunk.len() - 1)]);
        let own = Spans::gather(|index| &spans[pairs[index].own as usize]);
        let other = Spans::gather(|index| &spans[pairs[index].other as usize]);
        let reaches_m = [
            own.car_m + other.car_m,
            Vec4::max(own.car_m + other.bus_m, own.bus_m + other.car_m),
            own.bus_m + other.bus_m,
        ];
        let heights_m = (own.z - other.z).abs() + own.rise_m.abs() + other.rise_m.abs();
        if !heights_m.cmplt(Vec4::splat(HEADROOM_M - TOLERANCE_M)).all() {
            for (index, pair) in chunk.iter().enumerate() {
                spans[pair.own as usize].add_within(
                    &spans[pair.other as usize],
                    reaches_m.map(|reach_m| reach_m[index]),
                    &mut results[pair.result as usize],
                );
            }
            continue;
        }
        let line = LocalLine::new(&own, &other);
        let mut ranges = [[Vec4::ZERO; 2]; 3];
        for (range, reach_m) in ranges.iter_mut().zip(reaches_m) {
            let [from, to] = line.enter_capsule(other.level_m, reach_m);
            *range = [Vec4::max(from, Vec4::ZERO), Vec4::min(to, own.level_m)];
        }
        // Two short loops hide the latency of division better than one long loop.
        let mut stretches = [[[0.0; 4]; 2]; 3];
        for ((stretches, [from, to]), reach_m) in stretches.iter_mut().zip(ranges).zip(reaches_m) {
            let touches = from.cmple(to) & reach_m.cmpgt(Vec4::ZERO);
            let end = Vec4::select(touches, own.metre(to) + 1.0, Vec4::splat(WHOLE));
            *stretches = [own.metre(from).to_array(), end.to_array()];
        }
        for (index, pair) in pairs.iter().enumerate() {
            for (bits, [from, to]) in results[pair.result as usize].iter_mut().zip(&stretches) {
                // The low byte of each number's bits is its metre.
                *bits |= Stretch(from[index].to_bits() as u8, to[index].to_bits() as u8).bits();
            }
        }
    }
}

/// From this value up, an `f32` holds only integers, and its low bits count them.
const WHOLE: f32 = 8_388_608.0;

/// Four spans, in columns.
struct Spans {
    start: [Vec4; 2],
    z: Vec4,
    direction: [Vec4; 2],
    level_m: Vec4,
    rise_m: Vec4,
    offsets_m: [Vec4; 2],
    car_m: Vec4,
    bus_m: Vec4,
    lane_m: Vec4,
}

impl Spans {
    #[inline(always)]
    fn gather<'a>(span: impl Fn(usize) -> &'a Span) -> Self {
        let rows = [span(0).numbers(), span(1).numbers(), span(2).numbers(), span(3).numbers()];
        let columns = |part: usize| {
            let all = Mat4::from_cols(rows[0][part], rows[1][part], rows[2][part], rows[3][part]);
            let all = all.transpose();
            [all.x_axis, all.y_axis, all.z_axis, all.w_axis]
        };
        let [x, y, z, lane_m] = columns(0);
        let [way_x, way_y, level_m, rise_m] = columns(1);
        let [first_m, last_m, car_m, bus_m] = columns(2);
        let (start, direction, offsets_m) = ([x, y], [way_x, way_y], [first_m, last_m]);
        Self { start, z, direction, level_m, rise_m, offsets_m, car_m, bus_m, lane_m }
    }

    /// The whole metre of the lane at a position along each span, plus [`WHOLE`].
    #[inline(always)]
    fn metre(&self, at: Vec4) -> Vec4 {
        let [first, last] = self.offsets_m;
        let offset_m = Vec4::min(first + (last - first) * at / self.level_m, self.lane_m - 0.01);
        let offset_m = Vec4::max(offset_m, Vec4::ZERO);
        let nearest = offset_m + WHOLE;
        nearest - Vec4::select((nearest - WHOLE).cmpgt(offset_m), Vec4::ONE, Vec4::ZERO)
    }
}

/// The line of each own span, in the frame in which the other span runs along the x axis.
struct LocalLine {
    start: [Vec4; 2],
    way: [Vec4; 2],
}

impl LocalLine {
    #[inline(always)]
    fn new(own: &Spans, other: &Spans) -> Self {
        let [cos, sin] = other.direction;
        let local = |[x, y]: [Vec4; 2]| [cos * x + sin * y, cos * y - sin * x];
        let start = local([own.start[0] - other.start[0], own.start[1] - other.start[1]]);
        Self { start, way: local(own.direction) }
    }

    /// The range of the line that is within `radius` of the x axis from 0 to `length`.
    #[inline(always)]
    fn enter_capsule(&self, length: Vec4, radius: Vec4) -> [Vec4; 2] {
        let or_none = |is_some, [from, to]: [Vec4; 2]| {
            [Vec4::select(is_some, from, Vec4::MAX), Vec4::select(is_some, to, Vec4::MIN)]
        };
        let slab = |start: Vec4, way: Vec4, low: Vec4, high: Vec4| {
            // A line parallel to the slab then meets its sides far beyond the ends of any span.
            let way = Vec4::select(way.abs().cmplt(Vec4::splat(1.0e-6)), Vec4::splat(1.0e-30), way);
            let (first, second) = ((low - start) / way, (high - start) / way);
            [Vec4::min(first, second), Vec4::max(first, second)]
        };
        let ([x, y], [way_x, way_y]) = (self.start, self.way);
        let (along, across) = (slab(x, way_x, Vec4::ZERO, length), slab(y, way_y, -radius, radius));
        let side = [Vec4::max(along[0], across[0]), Vec4::min(along[1], across[1])];
        let mut all = or_none(side[0].cmple(side[1]), side);
        for [to_x, to_y] in [[-x, -y], [length - x, -y]] {
            let aside = way_x * to_y - way_y * to_x;
            let squared = radius * radius - aside * aside;
            let (middle, half) = (way_x * to_x + way_y * to_y, squared.sqrt());
            let [from, to] = or_none(squared.cmpgt(Vec4::ZERO), [middle - half, middle + half]);
            all = [Vec4::min(all[0], from), Vec4::max(all[1], to)];
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::base::random::{Draw, Purpose};

    #[test]
    fn four_pairs_at_a_time_give_what_one_at_a_time_does() {
        let span = |number: u64| {
            let unit = |part| Draw::new(0, Purpose::Host, number, part).unit();
            // Whole metres give many spans that are parallel, or that start exactly at another's
            // end.
            let point =
                |part, z| Vec3::new((unit(part) * 9.0).floor(), (unit(part + 1) * 9.0).floor(), z);
            let start = point(0, 0.0);
            let end =
                point(2, if number == 7 { 6.0 } else { 0.0 }) + Vec3::X * 9.0 * unit(4).round();
            let (from_m, bus_m) = (unit(5) * 40.0 - 9.0, 1.0 + 3.0 * unit(6));
            let car_m = if unit(7) < 0.2 { -100.0 } else { bus_m * 0.7 };
            Span::new([start, end], [from_m, from_m + start.distance(end)], [car_m, bus_m], 30.0)
        };
        let spans: Vec<Span> = (0..99).map(span).collect();
        let pair = |result| Pair { own: result / 99, other: result % 99, result };
        let pairs: Vec<Pair> = (0..99 * 99).map(pair).collect();
        let mut results = vec![[0; 3]; pairs.len()];
        add_touching(&spans, &pairs, &mut results);
        for (pair, result) in pairs.iter().zip(results) {
            let (own, other) = (&spans[pair.own as usize], &spans[pair.other as usize]);
            let ([car, bus], [other_car, other_bus]) = (own.radius_m, other.radius_m);
            let reaches_m =
                [car + other_car, (car + other_bus).max(bus + other_car), bus + other_bus];
            let mut expected = [0; 3];
            own.add_within(other, reaches_m, &mut expected);
            assert_eq!(result, expected, "{own:?} {other:?}");
        }
    }
}
