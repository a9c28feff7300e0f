//! The shapes of tight turns, which are as wide as a car needs.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_6, PI, TAU};

use glam::{DVec2, DVec3};

use crate::line::{self, Pose};

/// The minimum radius of a lane's centre line. A car's centre then turns at a radius of over 4 m.
pub(super) const MIN_RADIUS_M: f64 = 4.4;
/// The radius of a loop in which cars turn round, and of the bends that lead into it and out.
pub(crate) const LOOP_RADIUS_M: f64 = 4.8;
const NECK_RADIUS_M: f64 = 8.0;
/// From the furthest point of a loop to the end of its street: room for a car's corner and a footway.
pub(crate) const LOOP_CLEARANCE_M: f64 = 3.0;
/// How far before the end of its street a loop starts, on the narrowest of roads.
pub(crate) const LOOP_SETBACK_M: f64 = 17.0;
/// The maximum turn of one span of a loop.
const LOOP_SPAN_TURN: f64 = 25.0 * PI / 180.0;
/// A sharper corner of a lane is rounded.
const MAX_CORNER: f64 = 35.0 * PI / 180.0;
const MIN_SPAN_M: f64 = 0.5;

/// A curve that turns by about 30 degrees per span.
pub(super) fn curve(start: Pose, end: Pose) -> Vec<DVec3> {
    let turn = line::turn(start.direction, end.direction).abs();
    line::curve(start, end, ((turn / FRAC_PI_6).round() as u32).max(2))
}

/// A turn that swings out, goes round and swings back, if the poses are too close for a plain one.
pub(super) fn turning_loop(start: Pose, end: Pose) -> Option<Vec<DVec3>> {
    let side = start.direction.perp_dot((end.position - start.position).truncate()).signum();
    let [first, last] = [start, end].map(|pose| pose.beside(-side * NECK_RADIUS_M).truncate());
    // The loop's circle touches those of both necks.
    let (between, reach_m) = (last - first, NECK_RADIUS_M + LOOP_RADIUS_M);
    let squared = reach_m * reach_m - between.length_squared() / 4.0;
    let ahead = -side * between.try_normalize()?.perp();
    let centre = first.midpoint(last) + ahead * (squared > 0.0).then(|| squared.sqrt())?;
    let [into, out_of] = [first, last].map(|neck| neck.lerp(centre, NECK_RADIUS_M / reach_m));
    let arcs = [
        (first, start.position.truncate(), into, -side),
        (centre, into, out_of, side),
        (last, out_of, end.position.truncate(), -side),
    ];
    let mut points = vec![start.position.truncate()];
    for (centre, from, to, sense) in arcs {
        let sweep = (sense * line::turn(from - centre, to - centre)).rem_euclid(TAU);
        if sense != side && sweep > FRAC_PI_2 {
            return None;
        }
        let spans = (sweep / LOOP_SPAN_TURN).ceil().max(1.0);
        points.extend((1..=spans as u32).map(|span| {
            let angle = sense * sweep * f64::from(span) / spans;
            centre + DVec2::new(libm::cos(angle), libm::sin(angle)).rotate(from - centre)
        }));
    }
    let (rise_m, spans) = (end.position.z - start.position.z, (points.len() - 1) as f64);
    let height_m = |place: u32| start.position.z + rise_m * f64::from(place) / spans;
    Some((0..).zip(points).map(|(place, point)| point.extend(height_m(place))).collect())
}

/// Gives a U-turn the slope of its street, from the street's mouth to its node.
pub(super) fn follow_slope(points: &mut [DVec3], mouth: DVec3, node: DVec3) {
    let way = (node - mouth).truncate();
    for point in points {
        let share = (*point - mouth).truncate().dot(way) / way.length_squared().max(1.0);
        point.z = mouth.z + (node.z - mouth.z) * share.clamp(0.0, 1.0);
    }
}

/// Replaces a lane's sharp corners with arcs, as wide as the spans on either side allow.
pub(super) fn round_corners(points: Vec<DVec3>) -> Vec<DVec3> {
    let direction = |span: usize| line::direction(points[span], points[span + 1]);
    let turn = |at: usize| match at == 0 || at + 1 == points.len() {
        true => 0.0,
        false => line::turn(direction(at - 1), direction(at)).abs(),
    };
    if (0..points.len()).all(|at| turn(at) <= MAX_CORNER) {
        return points;
    }
    let mut rounded = vec![points[0]];
    for at in 1..points.len() - 1 {
        let length_m = |other: usize| line::distance(points[at], points[other]);
        let room_m = |other: usize| {
            (length_m(other) - MIN_SPAN_M) * if turn(other) > MAX_CORNER { 0.5 } else { 1.0 }
        };
        let wanted_m = MIN_RADIUS_M * libm::tan(turn(at) / 2.0);
        let reach_m = wanted_m.min(room_m(at - 1)).min(room_m(at + 1));
        if turn(at) <= MAX_CORNER || reach_m < MIN_SPAN_M {
            rounded.push(points[at]);
            continue;
        }
        let pose = |other: usize, span: usize| Pose {
            position: points[at].lerp(points[other], reach_m / length_m(other)),
            direction: direction(span),
        };
        rounded.extend(curve(pose(at - 1, at - 1), pose(at + 1, at)));
    }
    rounded.push(points[points.len() - 1]);
    rounded
}
