//! Places a line's stops on its lanes, and gives pedestrians a place to wait at each.

use glam::DVec3;
use rstar::RTree;
use throng::Mode;
use throng::city::{CityPlan, LaneFlags, LaneKind, WorkPoint, WorkPointKind};

use super::Course;
use crate::key::Key;
use crate::line;
use crate::spans::{self, Hit, Span, Spans};

pub(super) const MAX_STOPS: usize = 1000;
const REACH_M: f64 = 20.0;
/// A line with no stops of its own uses the existing stops within this distance on its kerb side.
const PASSED_M: f64 = 9.0;
/// A stop this close to the previous one is a duplicate, such as a platform and its stop position.
const SAME_STOP_M: f64 = 40.0;
/// A stop inside a junction is moved to this distance before it.
const SHORT_M: f64 = 8.0;
const CAPACITY: u16 = 8;

pub(super) struct Stops {
    kind: WorkPointKind,
    /// Where people wait for this mode.
    waiting: RTree<[f64; 2]>,
    footways: Spans,
}

impl Stops {
    pub fn new(plan: &CityPlan, mode: Mode) -> Self {
        let kind =
            if mode == Mode::Tram { WorkPointKind::TramStop } else { WorkPointKind::BusStop };
        let waiting = plan
            .work_points
            .iter()
            .filter(|it| it.kind == kind)
            .map(|it| [it.position[0], it.position[1]]);
        let footways = spans::index(&plan.lanes, |it| {
            it.kind == LaneKind::Footway && !it.flags.contains(LaneFlags::TUNNEL)
        });
        Self { kind, waiting: RTree::bulk_load(waiting.collect()), footways }
    }

    /// The positions at which vehicles on these lanes stop.
    pub fn along(
        &mut self,
        plan: &mut CityPlan,
        lanes: &[usize],
        course: &Course,
    ) -> Result<Vec<[f64; 3]>, &'static str> {
        let (mut points, mut is_junction) =
            (vec![DVec3::from(plan.lanes[lanes[0]].points[0])], Vec::new());
        for lane in lanes.iter().map(|&lane| &plan.lanes[lane]) {
            points.extend(&spans::line_of(lane)[1..]);
            is_junction.resize(points.len() - 1, lane.kind == LaneKind::Connector);
        }
        let spans = Span::all_of(0, &points);
        let (index, kerb_side) =
            (spans.collect::<Spans>(), if plan.keep_left { 1.0 } else { -1.0 });
        let mut hits = match course.stops.is_empty() {
            true => self.passed(&points, kerb_side),
            false => named(&index, course)?,
        };
        hits.dedup_by(|next, last| next.station_m - last.station_m < SAME_STOP_M);
        let stations_m: Vec<f64> = line::stations(&points).map(|it| it.0).collect();
        let (mut stops, mut last_m) = (Vec::new(), 0.0_f64);
        for hit in hits.into_iter().take(MAX_STOPS) {
            let span =
                stations_m.partition_point(|&it| it <= hit.station_m).clamp(1, is_junction.len())
                    - 1;
            let entry = is_junction[..=span].iter().rposition(|is| !is).map_or(0, |road| road + 1);
            last_m = last_m.max(if is_junction[span] {
                stations_m[entry] - SHORT_M
            } else {
                hit.station_m
            });
            let pose = line::pose_at(&points, last_m);
            self.furnish(plan, pose.beside(3.0 * kerb_side));
            stops.push(line::rounded(pose.position));
        }
        Ok(stops)
    }

    fn passed(&self, points: &[DVec3], kerb_side: f64) -> Vec<Hit> {
        let mut hits = Vec::new();
        for span in Span::all_of(0, points) {
            let reach_m = line::distance(span.start, span.end) + PASSED_M;
            for &[x, y] in
                self.waiting.locate_within_distance(span.start.truncate().into(), reach_m * reach_m)
            {
                let hit = span.nearest(DVec3::new(x, y, 0.0));
                let way = glam::DVec2::new(x, y) - hit.position.truncate();
                let is_abreast = way.dot(span.direction()).abs() < 1.0;
                hits.extend(
                    (is_abreast
                        && (0.0..PASSED_M).contains(&(kerb_side * span.direction().perp_dot(way))))
                    .then_some(hit),
                );
            }
        }
        hits.sort_by(|a, b| a.station_m.total_cmp(&b.station_m));
        hits
    }

    /// Adds a work point on the footway nearest to `kerb`, unless one is already nearby.
    fn furnish(&mut self, plan: &mut CityPlan, kerb: DVec3) {
        let reach_m = if self.kind == WorkPointKind::TramStop { REACH_M / 4.0 } else { REACH_M };
        let Some(hit) =
            self.footways.near(kerb, REACH_M / 2.0).find(|hit| spans::is_level(hit.position, kerb))
        else {
            return;
        };
        let (place, position) = (hit.position.truncate().into(), line::rounded(hit.position));
        if self.waiting.locate_within_distance(place, reach_m * reach_m).next().is_none() {
            self.waiting.insert(place);
            plan.work_points.push(WorkPoint::new(
                Key::of_place(position).with(self.kind as u64).0,
                self.kind,
                position,
                CAPACITY,
            ));
        }
    }
}

/// For each of a course's stops, the first place after the previous stop at which the lanes pass it.
fn named(index: &Spans, course: &Course) -> Result<Vec<Hit>, &'static str> {
    let mut hits: Vec<Hit> = Vec::new();
    for &stop in &course.stops {
        let after_m = hits.last().map_or(0.0, |last| last.station_m);
        let later: Vec<Hit> =
            index.near(stop, REACH_M).filter(|hit| hit.station_m >= after_m).collect();
        let first_m = later.iter().map(|hit| hit.station_m).fold(f64::MAX, f64::min);
        match later.into_iter().find(|hit| hit.station_m < first_m + 2.0 * REACH_M) {
            None if course.is_strict => {
                return Err("stops must be in order, each within 20 m of the lanes");
            }
            hit => hits.extend(hit),
        }
    }
    Ok(hits)
}
