//! The lanes that a counter counts: the nearest footway, or all lanes of the nearest carriageway.

use glam::{DVec2, DVec3};
use throng::Kind;
use throng::city::{CityPlan, LaneKind, LanePlan};

use crate::line;
use crate::spans::{self, Hit, Spans, is_level};

const REACH_M: f64 = 50.0;
/// Flow is measured over this length of lane on each side of a counter.
pub(super) const WINDOW_M: f64 = 25.0;
/// Lanes at most this far apart belong to the same carriageway.
const GAP_M: f64 = 1.0;
const PARALLEL: f64 = 0.9;
const WALKING_MPS: f32 = 1.3;
/// The densities above which flow falls: per metre of footway width, and per road lane.
const MAX_PEOPLE_PER_KM: f32 = 700.0;
const MAX_VEHICLES_PER_KM: f32 = 50.0;

#[derive(Clone)]
pub(super) struct Gate {
    pub position: DVec3,
    pub lanes: Vec<Counted>,
}

#[derive(Clone, Copy)]
pub(super) struct Counted {
    /// The lane's index in the plan.
    pub place: usize,
    /// Where the gate crosses the lane.
    pub position: DVec3,
    /// The length of the lane within `WINDOW_M` of `position`.
    pub length_m: f64,
}

pub(super) struct Finder<'a> {
    plan: &'a CityPlan,
    spans: Spans,
}

impl<'a> Finder<'a> {
    pub fn new(plan: &'a CityPlan, kind: Kind) -> Self {
        let is_counted = |lane: &LanePlan| {
            let is_plain =
                matches!(lane.kind, LaneKind::Road | LaneKind::Footway | LaneKind::Steps);
            is_plain && lane.admits.contains(kind.into()) && density_factor(plan, lane, kind) > 0.0
        };
        Self { plan, spans: spans::index(&plan.lanes, is_counted) }
    }

    pub fn gate(&self, point: [f64; 2]) -> Option<Gate> {
        let nearest = self.spans.near(DVec2::from(point).extend(0.0), REACH_M).next()?;
        let (mut hits, lane) = (vec![nearest], |hit: &Hit| &self.plan.lanes[hit.span.owner]);
        for hit in self
            .spans
            .near(nearest.position, REACH_M)
            .filter(|_| lane(&nearest).kind == LaneKind::Road)
        {
            let is_abreast =
                (hit.position - nearest.position).truncate().dot(hit.span.direction()).abs() < 0.1;
            let touches = |other: &Hit| {
                line::distance(hit.position, other.position)
                    <= f64::from(lane(&hit).width_m + lane(other).width_m) / 2.0 + GAP_M
            };
            let is_new = hits.iter().all(|other| {
                other.span.owner != hit.span.owner
                    && line::distance(hit.position, other.position) > GAP_M
            });
            if is_new
                && is_abreast
                && is_level(hit.position, nearest.position)
                && hit.span.direction().dot(nearest.span.direction()).abs() > PARALLEL
                && hits.iter().any(touches)
            {
                hits.push(hit);
            }
        }
        let counted = |hit: &Hit| {
            let line = spans::line_of(lane(hit));
            let samples = spans::Span::all_of(0, &line).flat_map(|span| span.samples(SAMPLE_M));
            let within =
                samples.filter(|sample| sample.position.distance(hit.position) <= WINDOW_M).count();
            Counted {
                place: hit.span.owner,
                position: hit.position,
                length_m: within.max(1) as f64 * SAMPLE_M,
            }
        };
        Some(Gate { position: nearest.position, lanes: hits.iter().map(counted).collect() })
    }
}

const SAMPLE_M: f64 = 0.1;

fn density_factor(plan: &CityPlan, lane: &LanePlan, kind: Kind) -> f32 {
    lane.busyness * plan.zones[usize::from(lane.zone)].density[kind]
}

impl Gate {
    /// The hourly flow in free-flowing conditions, at a density of one member per kilometre.
    pub fn free_flow_per_km(&self, plan: &CityPlan, kind: Kind) -> f32 {
        let flow = |lane: &LanePlan| {
            density_factor(plan, lane, kind)
                * 3.6
                * if kind == Kind::Person { WALKING_MPS } else { lane.speed_limit_mps }
        };
        self.lanes.iter().map(|lane| flow(&plan.lanes[lane.place])).sum()
    }

    /// The density at which the gate's lanes are full.
    pub fn max_per_km(&self, plan: &CityPlan, kind: Kind) -> f32 {
        let lane = &plan.lanes[self.lanes[0].place];
        (if kind == Kind::Person { MAX_PEOPLE_PER_KM * lane.width_m } else { MAX_VEHICLES_PER_KM })
            / density_factor(plan, lane, kind)
    }

    /// An hourly flow that is low enough to be free-flowing, and high enough for a run to measure it within a
    /// few per cent.
    pub fn easily_measured(&self, kind: Kind) -> f32 {
        if kind == Kind::Person { 1200.0 } else { 100.0 * self.lanes.len() as f32 }
    }
}
