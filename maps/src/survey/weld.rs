//! Joins lines that were drawn without shared points: ends that nearly meet, an end that nearly
//! touches another line, and lines that cross at one level.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use super::tags::{HighwayKind, Marks};
use super::{Point, Survey, Way};
use crate::Fault;
use crate::key::Key;
use crate::line;
use crate::spans::{Hit, Spans, is_level};

/// The maximum gap between an end and the line that it is joined to.
const NEAR_M: f64 = 1.0;
/// An author may stop a road at the side of the one that it joins.
const NEAR_DRAWN_ROAD_M: f64 = 4.0;
/// A signal or a crossing belongs to the nearest road within this.
const MARK_REACH_M: f64 = 12.0;
/// A point this near to a line is on it.
const ON_WAY_M: f64 = 0.5;
/// Lines that cross this near to a point that they share meet there.
const SAME_PLACE_M: f64 = 0.3;
/// Lines that all cross each other have far more crossings than points.
const MAX_CROSSINGS: usize = 5_000_000;

/// For each way, the points to put in it, with their stations.
pub(super) type Insertions = BTreeMap<usize, Vec<(f64, usize)>>;

pub(super) fn weld(survey: &mut Survey) -> Result<(), Fault> {
    join_ends(survey);
    land_ends(survey);
    join_crossings(survey)?;
    place_marks(survey);
    Ok(())
}

fn is_road(way: &Way) -> bool {
    matches!(way.highway.kind, HighwayKind::Road(_))
}

fn is_same_layer(first: &Way, second: &Way) -> bool {
    (first.highway.level, first.highway.layer) == (second.highway.level, second.highway.layer)
}

impl Survey {
    fn near_m(&self, way: &Way) -> f64 {
        if self.is_drawn && is_road(way) { NEAR_DRAWN_ROAD_M } else { NEAR_M }
    }

    /// The ends that no other way shares, each with its way's index.
    fn loose_ends(&self) -> Vec<(usize, usize)> {
        let mut uses = vec![0_u32; self.points.len()];
        self.ways.iter().flat_map(|way| &way.points).for_each(|&point| uses[point] += 1);
        let ends =
            self.ways.iter().enumerate().flat_map(|(place, way)| ends(way).map(|end| (place, end)));
        ends.filter(|&(_, end)| uses[end] == 1 && !self.points[end].marks.contains(Marks::EDGE))
            .collect()
    }

    pub(super) fn insert(&mut self, insertions: Insertions) {
        for (place, mut points) in insertions {
            let way = &self.ways[place];
            let line = self.line(way);
            let own = line::stations(&line)
                .zip(&way.points)
                .map(|((station_m, _), &point)| (station_m, point));
            points.splice(..0, own);
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            self.ways[place].points = points.into_iter().map(|(_, point)| point).collect();
        }
    }
}

fn ends(way: &Way) -> [usize; 2] {
    [way.points[0], way.points[way.points.len() - 1]]
}

/// The spans of ways of the same kind that an end may be joined to, nearest first.
fn within_reach<'a>(
    survey: &'a Survey,
    spans: &'a Spans,
    (way, end): (usize, usize),
) -> impl Iterator<Item = Hit> {
    let (way, position) = (&survey.ways[way], survey.points[end].position);
    let is_alike = move |hit: &Hit| {
        is_road(&survey.ways[hit.span.owner]) == is_road(way) && is_level(hit.position, position)
    };
    spans.near(position, survey.near_m(way)).filter(is_alike)
}

/// Whether a way is long. The ends of a short way are near each other and each other's neighbours, without
/// being meant to join them.
fn is_long(survey: &Survey, way: usize) -> bool {
    line::length(&survey.line(&survey.ways[way])) > 4.0 * survey.near_m(&survey.ways[way])
}

fn join_ends(survey: &mut Survey) {
    let (spans, mut merged) = (survey.spans(), UnionFind::<usize>::new(survey.points.len()));

    for loose @ (way, end) in survey.loose_ends() {
        let (near_m, position) = (survey.near_m(&survey.ways[way]), survey.points[end].position);

        let others =
            within_reach(survey, &spans, loose).flat_map(|hit| ends(&survey.ways[hit.span.owner]));
        for other in others.filter(|&other| {
            other != end && survey.points[other].position.distance(position) <= near_m
        }) {
            if !ends(&survey.ways[way]).contains(&other) || is_long(survey, way) {
                merged.union(other, end);
            }
        }
    }
    for way in &mut survey.ways {
        way.points.iter_mut().for_each(|point| *point = merged.find_mut(*point));
    }
}

/// Moves each loose end on to the line that it stops short of, or overshoots.
fn land_ends(survey: &mut Survey) {
    let (spans, mut landings) = (survey.spans(), Vec::new());
    for loose @ (way, end) in survey.loose_ends() {
        let adjoins =
            |other: &Way| ends(other).iter().any(|point| ends(&survey.ways[way]).contains(point));
        let is_other = |hit: &Hit| {
            hit.span.owner != way
                && (!adjoins(&survey.ways[hit.span.owner]) || is_long(survey, way))
        };
        let landing = within_reach(survey, &spans, loose).find(is_other);
        landings.extend(landing.map(|hit| (way, end, hit)));
    }
    let mut insertions = Insertions::new();
    landings.iter().for_each(|&(_, end, hit)| {
        insertions.entry(hit.span.owner).or_default().push((hit.station_m, end))
    });
    survey.insert(insertions);
    for (way, end, hit) in landings {
        let missed_m = line::distance(survey.points[end].position, hit.position);
        survey.points[end].position = hit.position;
        // Without the points beyond the landing, an overshoot does not double back.
        let (way, all) = (&mut survey.ways[way], &survey.points);
        let inner = if way.points[0] == end { |_| 1 } else { |count| count - 2 };
        while way.points.len() > 2
            && ends(way).contains(&end)
            && line::distance(all[way.points[inner(way.points.len())]].position, hit.position)
                < missed_m
        {
            way.points.remove(inner(way.points.len()));
        }
    }
}

fn join_crossings(survey: &mut Survey) -> Result<(), Fault> {
    let (spans, mut insertions, first_new) =
        (survey.spans(), Insertions::new(), survey.points.len());
    for place in 0..survey.ways.len() {
        for [ours, theirs] in spans.meetings(&survey.line(&survey.ways[place])) {
            let (way, other) = (&survey.ways[place], &survey.ways[theirs.span.owner]);
            let corners = |hit: Hit| [hit.span.start, hit.span.end];
            let is_shared = corners(ours).iter().any(|corner| {
                corners(theirs).contains(corner) && corner.distance(ours.position) < SAME_PLACE_M
            });
            if theirs.span.owner <= place || !is_same_layer(way, other) || is_shared {
                continue;
            }
            let key = Key::of_place(line::rounded(ours.position)).named("crossing");
            for (way, hit) in [(place, ours), (theirs.span.owner, theirs)] {
                insertions.entry(way).or_default().push((hit.station_m, survey.points.len()));
            }
            survey.points.push(Point {
                key,
                position: ours.position.midpoint(theirs.position),
                marks: Marks::empty(),
            });
        }
        if survey.points.len() - first_new > MAX_CROSSINGS {
            return Err(Fault::PastLimit("a map's lines cross in at most 5 million places"));
        }
    }
    survey.insert(insertions);
    Ok(())
}

fn place_marks(survey: &mut Survey) {
    let (spans, mut insertions, mut astray) = (survey.spans(), Insertions::new(), 0);
    for mark in std::mem::take(&mut survey.marks) {
        // A barrier or an island counts only where it is on a way, which may be a path.
        let is_for_road = mark.marks.intersects(Marks::FOR_ROADS);
        let Some(hit) = spans
            .near(mark.position, if is_for_road { MARK_REACH_M } else { ON_WAY_M })
            .find(|hit| !is_for_road || is_road(&survey.ways[hit.span.owner]))
        else {
            astray += usize::from(is_for_road);
            continue;
        };
        let hit = junction_near(survey, &spans, &mark, hit).unwrap_or(hit);
        insertions.entry(hit.span.owner).or_default().push((hit.station_m, survey.points.len()));
        survey.points.push(Point { position: hit.position, ..mark });
    }
    survey.insert(insertions);
    survey.warnings.count("signals, signs and crossings over 12 m from any road, left out", astray);
}

/// The point of a road at which a sign or a mini-roundabout that is drawn on a junction belongs.
fn junction_near(survey: &Survey, spans: &Spans, mark: &Point, nearest: Hit) -> Option<Hit> {
    let reach_m = match mark.marks {
        marks if marks.contains(Marks::MINI_ROUNDABOUT) => MARK_REACH_M,
        marks if marks.intersects(Marks::SIGNS) => NEAR_M,
        _ => return None,
    };
    let roads =
        spans.near(nearest.position, reach_m).filter(|it| is_road(&survey.ways[it.span.owner]));
    let ends: Vec<Hit> =
        roads.flat_map(|it| [it.span.start, it.span.end].map(|end| it.span.nearest(end))).collect();
    let is_junction = |end: &&Hit| {
        let arms = ends.iter().filter(|other| other.position.distance(end.position) < SAME_PLACE_M);
        end.position.distance(nearest.position) < reach_m && arms.count() > 2
    };
    ends.iter().find(is_junction).copied()
}
