//! A spatial index over the straight spans of many lines.

use glam::{DVec2, DVec3};
use rstar::primitives::{GeomWithData, Line};
use rstar::{AABB, RTree};
use throng::city::LanePlan;

use crate::line;

/// Bounds the work of one search, where a map piles ways on top of each other.
const MAX_FOUND: usize = 256;
const MAX_WITHIN: usize = 8192;
/// Lines whose heights differ by more than this pass over each other.
const SAME_LEVEL_M: f64 = 2.5;
/// Lines that share a vertex meet there, despite rounding errors up to this.
const TOUCH_M: f64 = 0.02;

#[derive(Clone, Copy)]
pub(crate) struct Span {
    /// The index of the line that it is part of.
    pub owner: usize,
    pub start: DVec3,
    pub end: DVec3,
    start_station_m: f64,
}

/// A point of a span.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    pub span: Span,
    pub position: DVec3,
    /// Along the span's whole line.
    pub station_m: f64,
}

impl Span {
    pub fn all_of(owner: usize, line: &[DVec3]) -> impl Iterator<Item = Self> {
        let spans = line::stations(line).zip(&line[1..]);
        spans.map(move |((start_station_m, start), &end)| Self {
            owner,
            start,
            end,
            start_station_m,
        })
    }

    /// The sides of a ring that does not repeat its first corner.
    pub fn round(owner: usize, ring: &[DVec3]) -> impl Iterator<Item = Self> {
        let sides = ring.iter().zip(ring.iter().cycle().skip(1));
        sides.map(move |(&start, &end)| Self { owner, start, end, start_station_m: 0.0 })
    }

    pub fn direction(&self) -> DVec2 {
        line::direction(self.start, self.end)
    }

    fn at(self, metres: f64) -> Hit {
        let length_m = line::distance(self.start, self.end);
        let metres = metres.clamp(0.0, length_m);
        let position = self.start.lerp(self.end, metres / length_m.max(f64::MIN_POSITIVE));
        Hit { span: self, position, station_m: self.start_station_m + metres }
    }

    /// Its points that lie an odd number of half steps along its whole line.
    pub fn samples(self, step_m: f64) -> impl Iterator<Item = Hit> {
        let length_m = line::distance(self.start, self.end);
        let first_m = (step_m / 2.0 - self.start_station_m).rem_euclid(step_m);
        let metres = (0..).map(move |step| first_m + f64::from(step) * step_m);
        metres.take_while(move |&metres| metres < length_m).map(move |metres| self.at(metres))
    }

    pub fn nearest(self, point: DVec3) -> Hit {
        self.at((point - self.start).truncate().dot(self.direction()))
    }

    /// Whether this and `other` cross, or come nearer than `gap_m`, seen from above.
    pub fn is_within(&self, other: &Self, gap_m: f64) -> bool {
        let is_near =
            |span: &Self, point: DVec3| line::distance(span.nearest(point).position, point) < gap_m;
        [other.start, other.end].into_iter().any(|end| is_near(self, end))
            || [self.start, self.end].into_iter().any(|end| is_near(other, end))
            || self.meeting(*other).is_some()
    }

    /// The horizontal intersection with `other`: the point on this span, and then the point on `other`.
    pub fn meeting(self, other: Self) -> Option<[Hit; 2]> {
        let (ours, theirs) = (self.direction(), other.direction());
        let (apart, sine) = ((other.start - self.start).truncate(), ours.perp_dot(theirs));
        if sine.abs() < 1.0e-3 {
            return None;
        }
        let hits = [self.at(apart.perp_dot(theirs) / sine), other.at(apart.perp_dot(ours) / sine)];
        (line::distance(hits[0].position, hits[1].position) <= TOUCH_M).then_some(hits)
    }
}

pub(crate) fn is_level(first: DVec3, second: DVec3) -> bool {
    (first.z - second.z).abs() <= SAME_LEVEL_M
}

pub(crate) fn line_of(lane: &LanePlan) -> Vec<DVec3> {
    lane.points.iter().copied().map(DVec3::from).collect()
}

/// A spatial index of the `wanted` lanes. A span's owner is its lane's index in `lanes`.
pub(crate) fn index(lanes: &[LanePlan], wanted: impl Fn(&LanePlan) -> bool) -> Spans {
    let wanted = lanes.iter().enumerate().filter(|(_, lane)| wanted(lane));
    wanted.flat_map(|(place, lane)| Vec::from_iter(Span::all_of(place, &line_of(lane)))).collect()
}

pub(crate) struct Spans(RTree<GeomWithData<Line<[f64; 2]>, Span>>);

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let flat =
            |span: &Span| Line::new(span.start.truncate().into(), span.end.truncate().into());
        // The index cannot measure the distance to a span that has no length.
        let spans = spans.into_iter().filter(|span| line::distance(span.start, span.end) > 0.0);
        Self(RTree::bulk_load(spans.map(|span| GeomWithData::new(flat(&span), span)).collect()))
    }
}

impl Spans {
    /// The nearest point of each span within `reach_m`, at any height, nearest first.
    pub fn near(&self, point: DVec3, reach_m: f64) -> impl Iterator<Item = Hit> {
        let found = self.0.nearest_neighbor_iter_with_distance_2(point.truncate().into());
        let found = found.take_while(move |&(_, squared)| squared <= reach_m * reach_m);
        found.take(MAX_FOUND).map(move |(entry, _)| entry.data.nearest(point))
    }

    /// The spans whose boxes come within `margin_m` of a box, at any height.
    pub fn within(&self, [low, high]: [DVec2; 2], margin_m: f64) -> impl Iterator<Item = &Span> {
        let bounds = AABB::from_corners((low - margin_m).into(), (high + margin_m).into());
        self.0.locate_in_envelope_intersecting(bounds).take(MAX_WITHIN).map(|entry| &entry.data)
    }

    /// Where `line` meets spans at its own level, in order along it. Each pair is the point on `line`, and then
    /// the point on the span.
    pub fn meetings(&self, line: &[DVec3]) -> Vec<[Hit; 2]> {
        let mut meetings = Vec::new();
        for span in Span::all_of(0, line) {
            let low = span.start.min(span.end).truncate() - TOUCH_M;
            let high = span.start.max(span.end).truncate() + TOUCH_M;
            let found =
                self.0.locate_in_envelope_intersecting(AABB::from_corners(low.into(), high.into()));
            meetings.extend(found.take(MAX_FOUND).filter_map(|entry| span.meeting(entry.data)));
        }
        meetings.retain(|[ours, theirs]| is_level(ours.position, theirs.position));
        meetings.sort_by(|a, b| {
            a[0].station_m.total_cmp(&b[0].station_m).then(a[1].span.owner.cmp(&b[1].span.owner))
        });
        meetings.dedup_by(|a, b| {
            a[1].span.owner == b[1].span.owner && a[0].station_m - b[0].station_m <= 2.0 * TOUCH_M
        });
        meetings
    }
}
