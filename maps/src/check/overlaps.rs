//! Lanes that share ground outside any junction or crossing.

use std::collections::HashSet;

use throng::city::{LaneFlags, LaneKind, LanePlan};

use super::{Flaw, Problem};
use crate::line;
use crate::spans::{self, Hit, Span, is_level, line_of};

/// A lane is sampled at this interval, starting half an interval from its ends.
const SAMPLE_EVERY_M: f64 = 6.0;
/// Lanes overlap if their centre lines are closer than this share of the narrower lane's width.
const NEAREST_SHARE: f64 = 0.4;
/// The cosine of the maximum angle between lanes that count as parallel.
const PARALLEL: f64 = 0.95;

pub(super) fn find(lanes: &[LanePlan]) -> Vec<Flaw> {
    let is_street = |lane: &LanePlan| {
        let is_plain = matches!(lane.kind, LaneKind::Road | LaneKind::Footway | LaneKind::Steps);
        is_plain
            && lane.junction == 0
            && !lane.admits.is_empty()
            && !lane.flags.contains(LaneFlags::AREA)
    };
    let (index, mut flaws, mut seen) = (spans::index(lanes, is_street), Vec::new(), HashSet::new());
    for (place, lane) in lanes.iter().enumerate().filter(|(_, lane)| is_street(lane)) {
        let (line, is_road) = (line_of(lane), lane.kind == LaneKind::Road);
        let adjoins = |other: &LanePlan| {
            [other.from, other.to].iter().any(|node| [lane.from, lane.to].contains(node))
        };
        let crossed = index.meetings(&line).into_iter().map(|[_, hit]| hit);
        let crossed = crossed.filter(|hit| is_road && !adjoins(&lanes[hit.span.owner]));
        let covered = Span::all_of(place, &line)
            .flat_map(|span| span.samples(SAMPLE_EVERY_M))
            .flat_map(|ours| {
                index
                    .near(ours.position, f64::from(lane.width_m) * NEAREST_SHARE)
                    .filter(move |hit| covers(ours, *hit, &lanes[hit.span.owner]))
            });
        for (hit, verb) in
            covered.map(|hit| (hit, "lies on")).chain(crossed.map(|hit| (hit, "crosses")))
        {
            let other = &lanes[hit.span.owner];
            // Report each pair of source elements once, however many lanes each has.
            let mut pair = [lane, other]
                .map(|lane| if lane.source == 0 { (0, lane.id) } else { (lane.source, 0) });
            pair.sort_unstable();
            if hit.span.owner != place && seen.insert(pair) {
                let [first, second] = [lane, other]
                    .map(|lane| if lane.kind == LaneKind::Road { "a road" } else { "a footway" });
                let (detail, position) =
                    (format!("{first} {verb} {second}"), line::rounded(hit.position));
                flaws.push(Flaw {
                    problem: Problem::Overlap,
                    detail,
                    position,
                    lanes: vec![place, hit.span.owner],
                });
            }
        }
    }
    flaws
}

/// Whether a point on one lane is directly beside a parallel lane, and too close to it.
fn covers(ours: Hit, theirs: Hit, other: &LanePlan) -> bool {
    let apart = (theirs.position - ours.position).truncate();
    theirs.span.owner != ours.span.owner
        && is_level(ours.position, theirs.position)
        && ours.span.direction().dot(theirs.span.direction()).abs() > PARALLEL
        && apart.length() < f64::from(other.width_m) * NEAREST_SHARE
        && apart.dot(theirs.span.direction()).abs() < 0.01
}
