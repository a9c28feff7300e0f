//! Bus and tram lines: as their author describes them, and as baked timetables.

use glam::{DVec3, Vec3};
use throng_layouts::allocated_bytes;

use super::LaneId;
use crate::Mode;
use throng_derive::Persist;

/// One direction of a bus or tram line. It runs all day, in a world that has a class of its mode.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Line {
    /// The author's id. It also sets the offset of departures within a headway.
    pub id: u64,
    /// The name that the line's vehicles display, such as `4`.
    pub name: String,
    /// `Bus` or `Tram`.
    pub mode: Mode,
    /// The ids of the line's lanes, each of which leads to the next: up to 200 km in total.
    pub lanes: Vec<u64>,
    /// Up to 1,000 stops, in order, each within 30 m of the lanes. A vehicle stops with the centre
    /// of its first section level with the stop.
    pub stops: Vec<[f64; 3]>,
    /// The time between two departures, from 30 s to a day.
    pub headway_seconds: f32,
}

impl Line {
    /// Creates a line with no stops, and a departure every ten minutes.
    pub fn new(id: u64, name: impl Into<String>, mode: Mode, lanes: Vec<u64>) -> Self {
        Self { id, name: name.into(), mode, lanes, stops: Vec::new(), headway_seconds: 600.0 }
    }
}

/// A baked [`Line`], with its timetable. Distances are from the start of the line.
#[derive(Clone, Debug)]
pub struct Service {
    pub(super) line: Line,
    pub(crate) lanes: Vec<LaneId>,
    /// The distance at which each lane starts, followed by the end of the last lane.
    pub(crate) starts_m: Vec<f32>,
    pub(crate) stops_m: Vec<f32>,
    /// The centre line.
    pub(super) points: Vec<(f32, Vec3)>,
    /// Pairs of a time since departure and the distance travelled, interpolated linearly.
    pub(super) times: Vec<[f32; 2]>,
    /// This line's range in the list of runs of all lines: one run for each trip that can be under
    /// way at once.
    pub(crate) runs: std::ops::Range<usize>,
}

/// A part of a trip that is straight, at constant speed and on one lane. Searching a long line is
/// slow, so a vehicle caches its current part.
#[derive(Clone, Copy, Debug, Default, Persist)]
pub(crate) struct TripSegment {
    /// The start and end times, since departure.
    pub seconds: [f32; 2],
    pub start_m: f32,
    pub start: Vec3,
    pub along: Vec3,
    pub speed_mps: f32,
    pub leg: u32,
}

impl TripSegment {
    pub fn is_finite(&self) -> bool {
        (self.start
            + self.along
            + self.start_m
            + self.speed_mps
            + self.seconds[0]
            + self.seconds[1])
            .is_finite()
    }

    /// The distance along the line, and the position, at a time.
    #[inline]
    pub fn at(&self, seconds: f32) -> (f32, Vec3) {
        let way_m = self.speed_mps * (seconds - self.seconds[0]);
        (self.start_m + way_m, self.start + self.along * way_m)
    }
}

impl Service {
    /// The part of a trip that covers a time. Returns `known` if that still covers it.
    #[inline]
    pub(crate) fn segment(&self, known: &TripSegment, seconds: f32) -> TripSegment {
        if (known.seconds[0]..known.seconds[1]).contains(&seconds) {
            return *known;
        }
        let (start_m, speed_mps) = self.progress(seconds);
        let (start, along) = self.point_at(start_m);
        let next_time = self.times.get(self.times.partition_point(|it| it[0] <= seconds));
        let next_point = self.points.get(self.points.partition_point(|it| it.0 <= start_m));
        let bend_seconds =
            next_point.map_or(seconds, |it| seconds + (it.0 - start_m) / speed_mps.max(1.0e-3));
        let until = next_time.map_or(seconds, |it| it[0]).min(bend_seconds);
        TripSegment {
            seconds: [seconds, until],
            start_m,
            start: start.as_vec3(),
            along,
            speed_mps,
            leg: self.leg_at(start_m) as u32,
        }
    }

    /// The line as it was given in the plan.
    pub fn line(&self) -> &Line {
        &self.line
    }

    /// The line's baked lanes, in order.
    pub fn lanes(&self) -> &[LaneId] {
        &self.lanes
    }

    /// The length of the line.
    pub fn length_m(&self) -> f32 {
        self.starts_m[self.lanes.len()]
    }

    /// The scheduled duration of a trip.
    pub fn duration_seconds(&self) -> f32 {
        self.times[self.times.len() - 1][0]
    }

    /// The position of a vehicle at each stop.
    pub fn stops(&self) -> impl ExactSizeIterator<Item = [f64; 3]> {
        self.stops_m.iter().map(|&metres| self.point_at(metres).0.into())
    }

    /// When a trip departs, as [`Frame::time_seconds`](crate::Frame::time_seconds). The trips that are
    /// under way when a world starts departed before zero.
    pub fn departure_seconds(&self, trip: u64) -> f64 {
        let phase = (self.line.id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as f64 / 65_536.0;
        (trip as f64 + phase - self.runs.len() as f64 - 1.0) * f64::from(self.line.headway_seconds)
    }

    /// The scheduled position of a trip's vehicle at a time, or `None` if the trip has not started
    /// or has ended.
    pub fn position_at(&self, trip: u64, time_seconds: f64) -> Option<[f64; 3]> {
        let seconds = (time_seconds - self.departure_seconds(trip)) as f32;
        (0.0..=self.duration_seconds())
            .contains(&seconds)
            .then(|| self.point_at(self.progress(seconds).0).0.into())
    }

    /// The last trip to have departed by a time.
    pub(crate) fn latest_trip(&self, time_seconds: f64) -> u64 {
        ((time_seconds - self.departure_seconds(0)) / f64::from(self.line.headway_seconds)) as u64
    }

    /// A vehicle's distance along the line, and its speed, `seconds` after its departure.
    pub(crate) fn progress(&self, seconds: f32) -> (f32, f32) {
        let after =
            self.times.partition_point(|it| it[0] <= seconds).clamp(1, self.times.len() - 1);
        let ([from_seconds, from_m], [to_seconds, to_m]) =
            (self.times[after - 1], self.times[after]);
        let speed_mps = (to_m - from_m) / (to_seconds - from_seconds).max(1.0e-3);
        ((from_m + speed_mps * (seconds - from_seconds)).clamp(from_m, to_m), speed_mps)
    }

    /// The time since departure at which a vehicle moves on from a distance along the line.
    pub(crate) fn seconds_at(&self, metres: f32) -> f32 {
        let after = self.times.partition_point(|it| it[1] <= metres).clamp(1, self.times.len() - 1);
        let ([from_seconds, from_m], [to_seconds, to_m]) =
            (self.times[after - 1], self.times[after]);
        let share = ((metres - from_m) / (to_m - from_m).max(1.0e-3)).clamp(0.0, 1.0);
        from_seconds + (to_seconds - from_seconds) * share
    }

    /// The point on the centre line at a distance, and the direction there.
    pub(crate) fn point_at(&self, metres: f32) -> (DVec3, Vec3) {
        let after =
            self.points.partition_point(|it| it.0 <= metres).clamp(1, self.points.len() - 1);
        let ((from_m, start), (to_m, end)) = (self.points[after - 1], self.points[after]);
        let along = (end - start) / (to_m - from_m).max(1.0e-3);
        (start.as_dvec3() + (along * (metres - from_m)).as_dvec3(), along)
    }

    /// A point's distance along the line, given a guess that is at most a few metres off.
    pub(crate) fn metres_near(&self, guess_m: f32, point: DVec3) -> f32 {
        let (near, along) = self.point_at(guess_m);
        (guess_m + (point - near).as_vec3().dot(along)).clamp(0.0, self.length_m())
    }

    /// The index of the lane at a distance along the line.
    pub(crate) fn leg_at(&self, metres: f32) -> usize {
        self.starts_m.partition_point(|&start_m| start_m <= metres).clamp(1, self.lanes.len()) - 1
    }

    pub(super) fn memory_bytes(&self) -> usize {
        size_of::<Self>()
            + self.line.name.capacity()
            + allocated_bytes(&self.line.lanes)
            + allocated_bytes(&self.line.stops)
            + allocated_bytes(&self.lanes)
            + allocated_bytes(&self.starts_m)
            + allocated_bytes(&self.stops_m)
            + allocated_bytes(&self.points)
            + allocated_bytes(&self.times)
    }
}
