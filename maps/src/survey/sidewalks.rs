//! Decides which sides of each street get a sidewalk: those that its tags or its class suggest,
//! unless a mapped footway or another carriageway already runs there.

use glam::DVec3;
use throng::city::LaneFlags;

use super::graph::Graph;
use super::roads::Roads;
use super::tags::{PathClass, Road, RoadClass};
use crate::Warnings;
use crate::line::{self, Pose};
use crate::network::{LEFT, RIGHT, Street};
use crate::spans::{Hit, Span, Spans, is_level};

/// A street is sampled about this often, within these bounds.
const SAMPLE_EVERY_M: f64 = 10.0;
const SAMPLES: [f64; 2] = [3.0, 24.0];
/// A footway this far beyond the carriageway is the street's sidewalk.
const MAPPED_REACH_M: f64 = 9.0;
/// Two one-way roads this close, from centre to centre, are the halves of a dual carriageway.
const MEDIAN_REACH_M: f64 = 24.0;
/// The cosine of the maximum angle between lines that count as parallel.
const PARALLEL: f64 = 0.8;
/// Faster roads have no sidewalk unless their tags say so.
const MAX_WALKED_MPS: f32 = 75.0 / 3.6;

pub(super) fn infer(roads: &mut Roads, graph: &Graph, warnings: &mut Warnings) {
    let alongside = |class| !matches!(class, PathClass::Crossing | PathClass::Steps);
    let paths =
        graph.runs.iter().filter(|run| run.path().is_some_and(|path| alongside(path.class)));
    let lines: Vec<Vec<DVec3>> = paths.map(|run| graph.line(&run.vertices)).collect();
    let paths: Spans = lines.iter().flat_map(|line| Span::all_of(0, line)).collect();
    for index in 0..roads.tags.len() {
        let sides = sides(roads, index, &paths);
        let is_guess = |&side: &usize| sides[side] && roads.tags[index].sidewalks[side].is_none();
        warnings.guessed("sidewalks", (0..2).filter(is_guess).count());
        roads.network.streets[index].sidewalks = sides;
    }
}

fn sides(roads: &Roads, index: usize, paths: &Spans) -> [bool; 2] {
    let (street, road) = (&roads.network.streets[index], roads.tags[index]);
    let expected =
        [LEFT, RIGHT].map(|side| is_expected(street, road, side, roads.network.keep_left));
    if expected == [false; 2] {
        return expected;
    }
    let mapped = [LEFT, RIGHT].map(|side| {
        let reach_m = street.half_width_m() + MAPPED_REACH_M;
        mostly(street, |pose| paths.near(pose.position, reach_m).any(|hit| flanks(pose, side, hit)))
    });
    [LEFT, RIGHT].map(|side| {
        let served = mapped[side] || (road.class.is_minor() && mapped[1 - side]);
        expected[side] && !served && !mostly(street, |pose| is_paved(roads, index, pose, side))
    })
}

fn is_expected(street: &Street, road: Road, side: usize, keep_left: bool) -> bool {
    let kerb_side = if keep_left == (street.lanes[0] > 0) { LEFT } else { RIGHT };
    let usual = match road.class {
        _ if street.flags.contains(LaneFlags::TUNNEL) => false,
        _ if street.speed_limit_mps > MAX_WALKED_MPS => false,
        RoadClass::Driveway => false,
        class if class == RoadClass::Service || road.is_ring => side == kerb_side,
        _ => true,
    };
    road.walkable && road.sidewalks[side].unwrap_or(usual)
}

fn mostly(street: &Street, holds: impl Fn(Pose) -> bool) -> bool {
    let length_m = line::length(&street.line);
    let count = (length_m / SAMPLE_EVERY_M).clamp(SAMPLES[0], SAMPLES[1]) as u32;
    let station_m = |sample| length_m * (f64::from(sample) + 0.5) / f64::from(count);
    let poses = (0..count).map(|sample| line::pose_at(&street.line, station_m(sample)));
    2 * poses.filter(|&pose| holds(pose)).count() >= count as usize
}

/// Whether a span runs parallel to a pose, directly beside it on `side`.
fn flanks(pose: Pose, side: usize, hit: Hit) -> bool {
    let offset = (hit.position - pose.position).truncate();
    let outwards_m = pose.direction.perp_dot(offset) * if side == LEFT { 1.0 } else { -1.0 };
    outwards_m > pose.direction.dot(offset).abs()
        && hit.span.direction().dot(pose.direction).abs() > PARALLEL
        && is_level(hit.position, pose.position)
}

/// Whether a sidewalk here would lie on another road, or in the median of a dual carriageway.
fn is_paved(roads: &Roads, index: usize, pose: Pose, side: usize) -> bool {
    let street = &roads.network.streets[index];
    let near = roads.spans.near(pose.position, MEDIAN_REACH_M);
    near.filter(|&hit| hit.span.owner != index && flanks(pose, side, hit)).any(|hit| {
        let other = &roads.network.streets[hit.span.owner];
        let edges_m = street.sidewalk_offset_m() + other.half_width_m() + 1.0;
        let flow =
            |street: &Street| f64::from(street.lanes[0].min(1)) - f64::from(street.lanes[1].min(1));
        let opposed = flow(street) * flow(other) * hit.span.direction().dot(pose.direction) < 0.0;
        let same_class = roads.tags[index].class == roads.tags[hit.span.owner].class;
        line::distance(hit.position, pose.position) < edges_m || (opposed && same_class)
    })
}
