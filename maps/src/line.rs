//! Polylines of two or more points. A station is a horizontal distance along a polyline.

use glam::{DVec2, DVec3};

/// Plans are rounded to this many steps per metre, which the city file stores compactly.
pub(crate) const STEPS_PER_M: f64 = 256.0;
/// A bend closer than this to a cut is dropped: it would cost a fragment and be invisible.
const MIN_SPAN_M: f64 = 0.5;
/// The maximum length of a mitre, as a multiple of its offset.
const MITRE_LIMIT: f64 = 1.6;

pub(crate) fn rounded(point: DVec3) -> [f64; 3] {
    // Adding zero turns a negative zero positive.
    point.to_array().map(|metres| (metres * STEPS_PER_M).round() / STEPS_PER_M + 0.0)
}

pub(crate) fn distance(from: DVec3, to: DVec3) -> f64 {
    (to - from).truncate().length()
}

pub(crate) fn direction(from: DVec3, to: DVec3) -> DVec2 {
    (to - from).truncate().normalize_or(DVec2::X)
}

/// The angle from one direction to another, anticlockwise, from -π to π.
pub(crate) fn turn(from: DVec2, to: DVec2) -> f64 {
    libm::atan2(from.perp_dot(to), from.dot(to))
}

pub(crate) fn length(line: &[DVec3]) -> f64 {
    line.windows(2).map(|span| distance(span[0], span[1])).sum()
}

/// Each point with its station.
pub(crate) fn stations(line: &[DVec3]) -> impl Iterator<Item = (f64, DVec3)> {
    line.iter().scan((0.0, line[0]), |last, &point| {
        *last = (last.0 + distance(last.1, point), point);
        Some(*last)
    })
}

/// A position and a horizontal direction.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pose {
    pub position: DVec3,
    pub direction: DVec2,
}

impl Pose {
    pub fn beside(self, left_m: f64) -> DVec3 {
        self.position + (self.direction.perp() * left_m).extend(0.0)
    }

    pub fn ahead(self, metres: f64) -> DVec3 {
        self.position + (self.direction * metres).extend(0.0)
    }

    pub fn reversed(self) -> Self {
        Self { direction: -self.direction, ..self }
    }
}

/// The pose at a station. Beyond its ends, the line continues straight and level.
pub(crate) fn pose_at(line: &[DVec3], station_m: f64) -> Pose {
    let mut left_m = station_m;
    let mut span = 0;
    while span + 2 < line.len() && left_m > distance(line[span], line[span + 1]) {
        left_m -= distance(line[span], line[span + 1]);
        span += 1;
    }
    let (start, end) = (line[span], line[span + 1]);
    let direction = direction(start, end);
    let share = (left_m / distance(start, end).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    let height = start.z + (end.z - start.z) * share;
    Pose { position: (start.truncate() + direction * left_m).extend(height), direction }
}

pub(crate) fn middle(line: &[DVec3]) -> Pose {
    pose_at(line, length(line) / 2.0)
}

/// The point `left_m` beside a bend at `point`.
pub(crate) fn mitre(point: DVec3, [before, after]: [DVec2; 2], left_m: f64) -> DVec3 {
    let direction = (before + after).normalize_or(before.perp());
    let stretch = 1.0 / direction.dot(before).max(1.0 / MITRE_LIMIT);
    Pose { position: point, direction }.beside(left_m * stretch)
}

/// A line from `start` to `end` that follows `line`, `left_m` beside it, between two stations.
pub(crate) fn alongside(
    line: &[DVec3],
    stations_m: [f64; 2],
    left_m: f64,
    tips: [DVec3; 2],
) -> Vec<DVec3> {
    alongside_by(line, stations_m, |_| left_m, tips)
}

/// Like `alongside`, with an offset that depends on the station of each point.
pub(crate) fn alongside_by(
    line: &[DVec3],
    [from_m, to_m]: [f64; 2],
    left_m: impl Fn(f64) -> f64,
    [start, end]: [DVec3; 2],
) -> Vec<DVec3> {
    let mut points = vec![start];
    for (bend, (station_m, _)) in line.windows(3).zip(stations(line).skip(1)) {
        if station_m < from_m + MIN_SPAN_M || station_m > to_m - MIN_SPAN_M {
            continue;
        }
        let directions = [direction(bend[0], bend[1]), direction(bend[1], bend[2])];
        let point = mitre(bend[1], directions, left_m(station_m));
        // Inside a tight bend the offset line would double back.
        if (point - points[points.len() - 1]).truncate().dot(directions[0]) > 0.0 {
            points.push(point);
        }
    }
    let heading = pose_at(line, to_m).direction;
    while let [_, .., last] = points[..]
        && distance(last, end) < 2.0 * left_m(to_m).abs()
        && (end - last).truncate().dot(heading) < MIN_SPAN_M
    {
        points.pop();
    }
    points.push(end);
    points
}

/// Inserts a point at each of the stations `added_m`, unless the line already has one nearby.
pub(crate) fn with_points_at(line: &[DVec3], added_m: impl Iterator<Item = f64>) -> Vec<DVec3> {
    let mut points: Vec<(f64, DVec3)> = stations(line).collect();
    for station_m in added_m {
        let place = points.partition_point(|point| point.0 < station_m);
        let is_apart = |at: usize| (points[at].0 - station_m).abs() > MIN_SPAN_M;
        if (1..points.len()).contains(&place) && is_apart(place - 1) && is_apart(place) {
            points.insert(place, (station_m, pose_at(line, station_m).position));
        }
    }
    points.into_iter().map(|(_, point)| point).collect()
}

/// A smooth curve from one pose to another, in `spans` straight pieces.
pub(crate) fn curve(from: Pose, to: Pose, spans: u32) -> Vec<DVec3> {
    // With handles this long, a Bézier curve between symmetric poses is close to a circle's arc.
    let half_turn_cosine = ((1.0 + from.direction.dot(to.direction)) / 2.0).max(0.0).sqrt();
    let handle_m = distance(from.position, to.position) / (1.5 * (1.0 + half_turn_cosine));
    let controls = [from.position, from.ahead(handle_m), to.ahead(-handle_m), to.position];
    let point = |step: u32| {
        let t = f64::from(step) / f64::from(spans);
        let u = 1.0 - t;
        let weights = [u * u * u, 3.0 * u * u * t, 3.0 * u * t * t, t * t * t];
        controls.iter().zip(weights).map(|(&control, weight)| control * weight).sum()
    };
    (0..=spans).map(point).collect()
}
