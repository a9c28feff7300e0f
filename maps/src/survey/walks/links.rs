//! Closes the gaps in the walking network with short straight links: from each loose end to what
//! lies ahead of it, and between parts that would otherwise be cut off, shortest first.

use std::collections::{HashMap, HashSet};

use glam::{DVec2, DVec3};
use petgraph::unionfind::UnionFind;
use throng::city::{LaneFlags, LaneKind, LanePlan};

use super::cuts::Cuts;
use super::{degrees, index, is_inferred};
use crate::key::Key;
use crate::layout::{self, Joint};
use crate::line;
use crate::spans::{Hit, Spans, is_level};
use crate::survey::roads::Roads;
use crate::survey::walls::Walls;

const LOOSE_END_REACH_M: f64 = 16.0;
const ISLAND_REACH_M: f64 = 35.0;
/// In a drawn map, a gap is intentional or should be found by a check. So links are short, and only involve
/// generated lanes, whose positions the author could not know.
const DRAWN_REACH_M: f64 = 8.0;
const DRAWN_END_REACH_M: f64 = 3.0;
/// The cosine of the sharpest turn from a loose end into its link.
const SHARPEST_TURN: f64 = -0.2;
/// A link that lands this near to the end of a lane goes to that end.
const SNAP_M: f64 = 2.0;
/// A link climbs at most one step and this grade.
const MAX_STEP_M: f64 = 0.2;
const MAX_GRADE: f64 = 0.3;

/// What a link may have to cross.
type Obstacles<'a> = (&'a Roads, &'a Walls);

/// One end of a lane.
#[derive(Clone, Copy)]
struct Tip {
    lane: usize,
    joint: Joint,
    outwards: DVec2,
}

struct Link {
    from: Tip,
    to: Hit,
    /// Whether the link is needed even if another route exists.
    closes_loose_end: bool,
}

pub(super) fn close_gaps(
    mut lanes: Vec<LanePlan>,
    on_roads: &HashSet<u64>,
    obstacles: Obstacles,
    is_drawn: bool,
) -> Vec<LanePlan> {
    let mut parts = parts(&lanes);
    let mut links =
        candidates(&lanes, &parts.clone().into_labeling(), on_roads, obstacles, is_drawn);
    let length_m = |link: &Link| line::distance(link.from.joint.position, link.to.position);
    links.sort_by(|a, b| length_m(a).total_cmp(&length_m(b)));
    let (mut cuts, mut linked) = (Cuts::default(), HashSet::new());
    for Link { from, to, closes_loose_end } in links {
        let still_loose = closes_loose_end && !linked.contains(&from.joint.key);
        if !parts.union(from.lane, to.span.owner) && !still_loose {
            continue;
        }
        let (source, target) = (&lanes[from.lane], &lanes[to.span.owner]);
        let key = from.joint.key.named("link").with(target.id);
        let ends = tips(to.span.owner, target).map(|tip| tip.joint);
        let near = ends.into_iter().find(|end| end.position.distance(to.position) < SNAP_M);
        let landing = near.unwrap_or_else(|| {
            let joint = Joint { key: key.named("landing"), position: to.position };
            cuts.add(to.span.owner, to.station_m, joint);
            joint
        });
        linked.extend([from.joint.key, landing.key]);
        let (ends, points) =
            ([from.joint.key, landing.key], [from.joint.position, landing.position]);
        let mut link = layout::lane(key, LaneKind::Footway, ends, &points);
        link.width_m = source.width_m.min(target.width_m);
        link.busyness = source.busyness.min(target.busyness);
        link.flags = (source.flags & target.flags) | LaneFlags::INFERRED;
        link.source = source.source;
        lanes.push(link);
    }
    cuts.apply(lanes)
}

fn tips(place: usize, lane: &LanePlan) -> [Tip; 2] {
    let last = lane.points.len() - 1;
    [(lane.from, 0, 1), (lane.to, last, last - 1)].map(|(node, end, inner)| {
        let joint = Joint { key: Key(node), position: lane.points[end].into() };
        let outwards = line::direction(lane.points[inner].into(), joint.position);
        Tip { lane: place, joint, outwards }
    })
}

/// Which lanes are joined, directly or not.
fn parts(lanes: &[LanePlan]) -> UnionFind<usize> {
    let (mut parts, mut first_at) = (UnionFind::new(lanes.len()), HashMap::new());
    for (place, lane) in lanes.iter().enumerate() {
        for node in [lane.from, lane.to] {
            parts.union(place, *first_at.entry(node).or_insert(place));
        }
    }
    parts
}

fn candidates(
    lanes: &[LanePlan],
    part_of: &[usize],
    on_roads: &HashSet<u64>,
    obstacles: Obstacles,
    is_drawn: bool,
) -> Vec<Link> {
    let spans = index(lanes, |lane| lane.kind == LaneKind::Footway && lane.two_way);
    let (degrees, mut seen, mut links) = (degrees(lanes), HashSet::new(), Vec::new());
    let two_way = lanes.iter().enumerate().filter(|(_, lane)| lane.two_way);
    let all_tips = two_way.flat_map(|(place, lane)| tips(place, lane));
    for from in all_tips.filter(|tip| seen.insert(tip.joint.key)) {
        let (lane, node) = (&lanes[from.lane], from.joint.key.0);
        // A mapped path that ends away from any road is a real end, such as a door or a viewpoint.
        let is_astray = is_inferred(lane) || on_roads.contains(&node);
        if degrees[&node] == 1 && (is_astray || is_drawn) {
            let to = nearest(
                &spans,
                obstacles,
                from,
                if is_astray { LOOSE_END_REACH_M } else { DRAWN_END_REACH_M },
                |hit| {
                    let other = &lanes[hit.span.owner];
                    let adjoins =
                        [lane.from, lane.to].iter().any(|&at| at == other.from || at == other.to);
                    let ahead =
                        line::direction(from.joint.position, hit.position).dot(from.outwards);
                    !adjoins && ahead > SHARPEST_TURN && (is_astray || is_inferred(other))
                },
            );
            links.extend(to.map(|to| Link { from, to, closes_loose_end: true }));
        }
        let is_laid =
            |lane: &LanePlan| lane.flags.intersects(LaneFlags::INFERRED | LaneFlags::AREA);
        let apart = |hit: &Hit| {
            part_of[hit.span.owner] != part_of[from.lane]
                && (!is_drawn || is_laid(lane) || is_laid(&lanes[hit.span.owner]))
        };
        let to = nearest(
            &spans,
            obstacles,
            from,
            if is_drawn { DRAWN_REACH_M } else { ISLAND_REACH_M },
            apart,
        );
        links.extend(to.map(|to| Link { from, to, closes_loose_end: false }));
    }
    links
}

/// The nearest `suitable` point at the tip's level and on its side of any wall, unless an uncrossable road is
/// in between.
fn nearest(
    spans: &Spans,
    (roads, walls): Obstacles,
    from: Tip,
    reach_m: f64,
    suitable: impl Fn(&Hit) -> bool,
) -> Option<Hit> {
    let start = from.joint.position;
    let gentle = |end: DVec3| {
        let max_rise_m = MAX_STEP_M + MAX_GRADE * line::distance(start, end);
        is_level(start, end) && (end.z - start.z).abs() <= max_rise_m
    };
    let mut near = spans.near(start, reach_m).filter(|hit| gentle(hit.position) && suitable(hit));
    let to = near.find(|hit| !walls.block(&[start, hit.position]))?;
    let crossed = roads.spans.meetings(&[start, to.position]);
    crossed.iter().all(|[_, road]| roads.tags[road.span.owner].walkable).then_some(to)
}
