//! Barriers that are mapped as lines. A row of bollards blocks the ways that it crosses. A wall does so only in
//! a drawn map, since a surveyed way through a wall must have an unmapped gate.

use glam::DVec3;

use super::tags::{LineBarrier, Marks};
use super::weld::Insertions;
use super::{Point, Survey};
use crate::key::Key;
use crate::line;
use crate::spans::{Span, Spans};

/// A path that ends this near to a wall goes up to it, and not through.
const TOUCH_M: f64 = 0.3;

pub(crate) struct BarrierLine {
    pub line: Vec<DVec3>,
    pub kind: LineBarrier,
}

/// Gives each way a barrier node where a line of barriers crosses it.
pub(super) fn bar_ways(survey: &mut Survey) {
    if survey.barriers.is_empty() {
        return;
    }
    let (spans, mut insertions, mut openings) = (survey.spans(), Insertions::new(), 0);
    for BarrierLine { line, kind } in &survey.barriers {
        for [_, hit] in spans.meetings(line) {
            let way = &survey.ways[hit.span.owner];
            if way.highway.layer != kind.layer || way.highway.level != 0 {
                continue;
            }
            let mut nodes = way.points.iter().map(|&point| survey.points[point]);
            let node = nodes.find(|node| line::distance(node.position, hit.position) < TOUCH_M);
            if node.is_some_and(|node| node.marks.contains(Marks::HAS_BARRIER_TAG)) {
                continue;
            }
            if kind.is_wall && !survey.is_drawn {
                openings += 1;
                continue;
            }
            let key = Key::of_place(line::rounded(hit.position)).named("barrier");
            insertions
                .entry(hit.span.owner)
                .or_default()
                .push((hit.station_m, survey.points.len()));
            survey.points.push(Point { key, position: hit.position, marks: kind.marks });
        }
    }
    survey.insert(insertions);
    survey.warnings.guessed("openings where a way crosses a wall", openings);
}

/// The lines that people cannot cross.
pub(super) struct Walls(pub Spans);

impl Walls {
    pub fn of(survey: &Survey) -> Self {
        let stops_people =
            |it: &&BarrierLine| it.kind.layer == 0 && it.kind.marks.contains(Marks::STOPS_PEOPLE);
        let walls = survey.barriers.iter().filter(stops_people);
        Self(walls.flat_map(|wall| Span::all_of(0, &wall.line)).collect())
    }

    pub fn block(&self, line: &[DVec3]) -> bool {
        let between_m = TOUCH_M..line::length(line) - TOUCH_M;
        self.0.meetings(line).iter().any(|[ours, _]| between_m.contains(&ours.station_m))
    }
}
