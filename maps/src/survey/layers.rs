//! Decides which ways and squares leave the ground because of their `layer`. A layer only says which is on top
//! where two things cross, so a way that is not a bridge or tunnel moves only if it must.

use glam::DVec3;
use petgraph::unionfind::UnionFind;

use super::tags::{HighwayKind, Usage};
use super::{Polygon, Survey, Way};
use crate::line;
use crate::spans::{Hit, Span, Spans};

/// Lines that meet this near to a point of both are joined there, and do not cross.
const JOINED_M: f64 = 0.3;
/// A way with a point this near to a square's outline leads on to it.
const DOORSTEP_M: f64 = 1.0;

pub(super) fn resolve(survey: &mut Survey) {
    let is_raised_square =
        |usage: &Usage| matches!(usage, Usage::Square { level, .. } if *level != 0);
    if !survey.ways.iter().any(is_undecided)
        && !survey.areas.iter().any(|it| is_raised_square(&it.usage))
    {
        return;
    }
    let spans = survey.spans();
    let mut moves: Vec<bool> =
        survey.ways.iter().map(|way| is_undecided(way) && must_move(survey, &spans, way)).collect();
    for area in 0..survey.areas.len() {
        let Usage::Square { level, busyness_percent } = survey.areas[area].usage else { continue };
        if level == 0 {
            continue;
        }
        let polygons = &survey.areas[area].polygons;
        let [joined, crossing] = ways_at(&spans, polygons);
        let layer = |way: usize| survey.ways[way].highway.layer;
        let is_road = |way: usize| matches!(survey.ways[way].highway.kind, HighwayKind::Road(_));
        let is_on_ground = joined.iter().any(|&way| layer(way) == 0)
            && !joined.iter().any(|&way| survey.ways[way].highway.level == level)
            && !crossing.iter().any(|&way| is_road(way) && survey.ways[way].highway.level == 0);
        if is_on_ground {
            survey.areas[area].usage = Usage::Square { level: 0, busyness_percent };
        } else {
            joined.into_iter().filter(|&way| layer(way) == level).for_each(|way| moves[way] = true);
        }
    }
    move_with_neighbours(survey, &moves);
}

/// For a survey whose coordinates give the heights.
pub(super) fn ground_squares(survey: &mut Survey) {
    for area in &mut survey.areas {
        let has_height =
            area.polygons.iter().flat_map(Polygon::rings).flatten().any(|it| it.z != 0.0);
        if let Usage::Square { level, .. } = &mut area.usage
            && has_height
        {
            *level = 0;
        }
    }
}

fn is_undecided(way: &Way) -> bool {
    way.highway.level == 0 && way.highway.layer != 0
}

pub(super) fn is_joint([ours, theirs]: &[Hit; 2]) -> bool {
    let is_at_point = |hit: &Hit| {
        [hit.span.start, hit.span.end].iter().any(|&at| line::distance(at, hit.position) < JOINED_M)
    };
    is_at_point(ours) && is_at_point(theirs)
}

/// Whether `way` crosses another ground-level way whose layer is nearer to the ground.
fn must_move(survey: &Survey, spans: &Spans, way: &Way) -> bool {
    let own = way.highway.layer;
    spans.meetings(&survey.line(way)).iter().filter(|it| !is_joint(it)).any(|[_, theirs]| {
        let other = &survey.ways[theirs.span.owner].highway;
        other.level == 0 && other.layer * own.signum() < own.abs()
    })
}

/// The ways that lead on to some polygons, and those that pass their outlines with no point there.
fn ways_at(spans: &Spans, polygons: &[Polygon]) -> [Vec<usize>; 2] {
    let (mut joined, mut crossing) = (Vec::new(), Vec::new());
    for ring in polygons.iter().flat_map(Polygon::rings) {
        let outline: Vec<DVec3> = ring.iter().chain(ring.first()).copied().collect();
        for side in Span::all_of(0, &outline) {
            let reach_m = line::distance(side.start, side.end) / 2.0 + DOORSTEP_M;
            let is_on_side =
                |point: DVec3| line::distance(side.nearest(point).position, point) <= DOORSTEP_M;
            let near = spans.near(side.start.midpoint(side.end), reach_m);
            let touching =
                near.filter(|hit| is_on_side(hit.span.start) || is_on_side(hit.span.end));
            joined.extend(touching.map(|hit| hit.span.owner));
        }
        crossing.extend(spans.meetings(&outline).iter().map(|[_, way]| way.span.owner));
    }
    joined.sort_unstable();
    joined.dedup();
    crossing.retain(|way| joined.binary_search(way).is_err());
    [joined, crossing]
}

/// Ways of one layer that are joined move together, so that a passage does not rise and fall.
fn move_with_neighbours(survey: &mut Survey, moves: &[bool]) {
    let undecided = || survey.ways.iter().enumerate().filter(|(_, way)| is_undecided(way));
    let mut points: Vec<((usize, i8), usize)> = undecided()
        .flat_map(|(index, way)| way.points.iter().map(move |&at| ((at, way.highway.layer), index)))
        .collect();
    points.sort_unstable();
    let mut groups = UnionFind::new(survey.ways.len());
    for pair in points.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        groups.union(pair[0].1, pair[1].1);
    }
    let (groups, mut group_moves) = (groups.into_labeling(), vec![false; moves.len()]);
    groups.iter().zip(moves).for_each(|(&group, &moves)| group_moves[group] |= moves);
    for (way, group) in survey.ways.iter_mut().zip(groups) {
        if group_moves[group] && is_undecided(way) {
            way.highway.level = way.highway.layer;
        }
    }
}
