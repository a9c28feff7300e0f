//! Map matching: finds the lanes that a course follows. Anchors are placed along the course, and the cheapest
//! path to each lane at the latest anchor is kept, as in the Viterbi algorithm.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use throng::Mode;
use throng::city::{CityPlan, LaneKind, LanePlan};

use super::Course;
use crate::connections::length_m;
use crate::line::{self, Pose};
use crate::spans::{self, Span, Spans};

const ANCHOR_M: f64 = 30.0;
/// A lane passes an anchor if it is within this distance (bus, tram), and the cosine between their directions
/// exceeds `ALIGNED`.
const REACH_M: [f64; 2] = [12.0, 7.0];
const ALIGNED: f64 = 0.6;
const MAX_CANDIDATES: usize = 10;
/// A path may miss this many anchors in a row, at `MISS_COST` each. Costs are in metres of ordinary lane.
const MAX_MISSED: usize = 8;
const MISS_COST: f64 = 500.0;
const U_TURN_COST: f64 = 300.0;
/// The cost per metre of a lane away from the kerb, where passengers cannot board.
const OFFSIDE_COST: f64 = 1.4;
/// A path between two anchors is at most this much longer than twice their distance, which counts up to `MAX_GAP_M`.
const DETOUR_M: f64 = 120.0;
const MAX_GAP_M: f64 = 400.0;
/// Bounds the work of one search.
const MAX_SETTLED: usize = 2000;
/// A match must pass at least this many anchors, unless it passes all of them.
const MIN_ANCHORS: usize = 5;

pub(super) struct Match {
    /// Indices into the plan's lanes.
    pub lanes: Vec<usize>,
    /// Whether the match covers the whole course, and whether it bridges a gap.
    pub is_whole: bool,
    pub is_mended: bool,
}

/// The lanes that a mode may use.
pub(super) struct Graph<'a> {
    plan: &'a CityPlan,
    reach_m: f64,
    spans: Spans,
    by_start: HashMap<u64, Vec<usize>>,
    costs: Vec<OnceCell<f64>>,
}

/// A path that ends in a lane that passes an anchor.
#[derive(Clone, Copy)]
struct Way {
    cost: f64,
    /// The index of its last lane in the list of steps.
    step: usize,
    anchor: usize,
    is_mended: bool,
}

/// A lane of a path, and the index of the previous step.
type Step = (usize, Option<usize>);

impl<'a> Graph<'a> {
    /// `own_costs` are the precomputed costs of the plan's last lanes.
    pub fn new(plan: &'a CityPlan, mode: Mode, own_costs: Vec<f64>) -> Self {
        let is_usable = |lane: &LanePlan| lane.is_for(Mode::Motor) || lane.is_for(mode);
        let mut by_start: HashMap<u64, Vec<usize>> = HashMap::new();
        for (place, lane) in plan.lanes.iter().enumerate().filter(|it| is_usable(it.1)) {
            by_start.entry(lane.from).or_default().push(place);
        }
        let mut costs = vec![OnceCell::new(); plan.lanes.len() - own_costs.len()];
        costs.extend(own_costs.into_iter().map(OnceCell::from));
        let reach_m = REACH_M[usize::from(mode == Mode::Tram)];
        Self { plan, reach_m, spans: spans::index(&plan.lanes, is_usable), by_start, costs }
    }

    fn cost(&self, place: usize) -> f64 {
        *self.costs[place].get_or_init(|| {
            let (lane, points) = (&self.plan.lanes[place], spans::line_of(&self.plan.lanes[place]));
            let (metres, middle) = (line::length(&points), line::middle(&points));
            let [first, last] =
                [0.0, metres].map(|station_m| line::pose_at(&points, station_m).direction);
            let kerb = middle
                .beside(f64::from(lane.width_m) * if self.plan.keep_left { 1.0 } else { -1.0 });
            match lane.kind {
                LaneKind::Connector if first.dot(last) < -0.5 => metres + U_TURN_COST,
                _ if self
                    .spans
                    .near(kerb, 1.0)
                    .any(|hit| hit.span.direction().dot(middle.direction) > 0.95) =>
                {
                    metres * OFFSIDE_COST
                }
                _ => metres,
            }
        })
    }

    /// The lanes that pass an anchor, each with its distance.
    fn candidates(&self, anchor: Pose) -> Vec<(usize, f64)> {
        let mut seen = HashSet::new();
        let hits = self.spans.near(anchor.position, self.reach_m);
        let hits = hits.filter(|hit| {
            hit.span.direction().dot(anchor.direction) > ALIGNED && seen.insert(hit.span.owner)
        });
        hits.take(MAX_CANDIDATES)
            .map(|hit| (hit.span.owner, line::distance(hit.position, anchor.position)))
            .collect()
    }

    /// The stretches of a course that can be driven, in order.
    pub fn follow(&self, course: &Course) -> Vec<Match> {
        let samples = course
            .parts
            .iter()
            .flat_map(|part| Span::all_of(0, part))
            .flat_map(|span| span.samples(ANCHOR_M));
        let anchors: Vec<Pose> = samples
            .map(|hit| Pose { position: hit.position, direction: hit.span.direction() })
            .collect();
        let (mut matches, mut first) = (Vec::new(), 0);
        while first < anchors.len() {
            let mut steps = Vec::new();
            let Some(way) = self.furthest(&anchors, first, &mut steps) else {
                first += 1;
                continue;
            };
            // An author's path may start and end in a junction.
            let is_whole = first <= 1 && way.anchor + 2 >= anchors.len();
            if way.anchor + 1 - first >= MIN_ANCHORS || (is_whole && course.is_strict) {
                let back = std::iter::successors(Some(way.step), |&step| steps[step].1);
                let mut lanes: Vec<usize> = back.map(|step| steps[step].0).collect();
                lanes.reverse();
                matches.push(Match { lanes, is_whole, is_mended: way.is_mended });
            }
            first = way.anchor + 1;
        }
        matches
    }

    /// Of the paths from anchor `first` that get furthest, the cheapest.
    fn furthest(&self, anchors: &[Pose], first: usize, steps: &mut Vec<Step>) -> Option<Way> {
        let start = |(lane, distance_m): (usize, f64)| {
            steps.push((lane, None));
            Way { cost: distance_m, step: steps.len() - 1, anchor: first, is_mended: false }
        };
        let mut ways: Vec<Way> = self.candidates(anchors[first]).into_iter().map(start).collect();
        let mut best = None;
        for anchor in first + 1.. {
            let newest = ways.iter().filter(|way| way.anchor + 1 == anchor);
            best = newest.min_by(|a, b| a.cost.total_cmp(&b.cost)).copied().or(best);
            ways.retain(|way| anchor < anchors.len() && anchor - way.anchor <= MAX_MISSED);
            if ways.is_empty() {
                break;
            }
            let reached = self.extend(&ways, anchors, anchor, steps);
            ways.iter_mut().for_each(|way| way.cost += MISS_COST);
            ways.extend(reached);
        }
        best
    }

    /// For each lane that passes `anchor`, the cheapest extension of any of the paths to it.
    fn extend(
        &self,
        ways: &[Way],
        anchors: &[Pose],
        anchor: usize,
        steps: &mut Vec<Step>,
    ) -> Vec<Way> {
        let mut targets = self.candidates(anchors[anchor]);
        let gap_m =
            |way: &Way| line::distance(anchors[way.anchor].position, anchors[anchor].position);
        // Positive floats sort in the same order as their bits. Each entry holds its remaining search distance.
        let source = |(number, way): (usize, &Way)| {
            let left_m = 2.0 * gap_m(way).min(MAX_GAP_M) + DETOUR_M;
            Reverse((way.cost.to_bits(), steps[way.step], number, left_m.to_bits()))
        };
        let mut queue: BinaryHeap<_> = ways.iter().enumerate().map(source).collect();
        let (mut settled, mut reached) = (HashSet::new(), Vec::new());
        while let Some(Reverse((cost, step @ (lane, _), number, left_m))) = queue.pop()
            && !targets.is_empty()
            && settled.len() < MAX_SETTLED
        {
            if !settled.insert(lane) {
                continue;
            }
            let (cost, left_m, own) = (f64::from_bits(cost), f64::from_bits(left_m), steps.len());
            steps.push(step);
            if let Some(place) = targets.iter().position(|target| target.0 == lane) {
                let is_mended = ways[number].is_mended || gap_m(&ways[number]) > 2.5 * ANCHOR_M;
                reached.push(Way {
                    cost: cost + targets.swap_remove(place).1,
                    step: own,
                    anchor,
                    is_mended,
                });
            }
            for &next in self
                .by_start
                .get(&self.plan.lanes[lane].to)
                .into_iter()
                .flatten()
                .filter(|_| left_m > 0.0)
            {
                let left_m = (left_m - length_m(&self.plan.lanes[next])).max(0.0);
                queue.push(Reverse((
                    (cost + self.cost(next)).to_bits(),
                    (next, Some(own)),
                    number,
                    left_m.to_bits(),
                )));
            }
        }
        reached
    }
}
