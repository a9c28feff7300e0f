//! Code shared by rails and cycleways. Each is built from short pieces, which are linked to the ends of road
//! lanes and then merged into lanes. Cycleways get the signals of the road beside them.

use std::collections::HashMap;

use glam::DVec3;
use rstar::RTree;
use rstar::primitives::GeomWithData;
use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan};
use throng::{KindSet, Mode};

use crate::connections::length_m;
use crate::key::Key;
use crate::layout;
use crate::line::{self, Pose};
use crate::spans::{self, Span, Spans, is_level};

pub(super) const PIECE_M: f64 = 4.0;
/// The cosine of the maximum angle between lines that count as parallel.
pub(super) const PARALLEL: f64 = 0.9;
/// The range of a link's forward length.
const LINK_M: std::ops::Range<f64> = 9.0..36.0;
const SPANS_IN_LINK: u32 = 6;
/// A track takes its height, and its signals, from a lane this near.
const BESIDE_M: f64 = 10.0;
/// A point this close to the line between its neighbours is dropped.
const STRAIGHT_M: f64 = 0.03;
const MAX_PIECES_IN_LANE: usize = 200;

/// The default lane values for one sort of track.
pub(super) struct Sort {
    pub name: &'static str,
    pub flags: LaneFlags,
    pub width_m: f32,
    pub speed_limit_mps: f32,
    pub busyness: f32,
    /// A link's maximum sideways offset, in metres and as a share of its length, and the cosine of its maximum turn.
    pub link_aside_m: f64,
    pub link_slope: f64,
    pub link_cosine: f64,
}

impl Sort {
    pub fn node(&self, point: DVec3) -> Key {
        Key::of_place(line::rounded(point)).named(self.name)
    }

    pub fn lane(&self, kind: LaneKind, ends: [Key; 2], points: &[DVec3]) -> LanePlan {
        let mut lane = layout::lane(ends[0].with(ends[1].0).named(self.name), kind, ends, points);
        (lane.admits, lane.flags) = (KindSet::empty(), self.flags | LaneFlags::ONE_WAY);
        (lane.width_m, lane.speed_limit_mps, lane.busyness) =
            (self.width_m, self.speed_limit_mps, self.busyness);
        lane
    }

    pub fn piece(&self, ends: [DVec3; 2]) -> LanePlan {
        self.lane(LaneKind::Road, ends.map(|end| self.node(end)), &ends)
    }
}

/// The pose at a lane's start, or at its end.
pub(super) fn tip(lane: &LanePlan, end: usize) -> Pose {
    let first = end * (lane.points.len() - 2);
    let [from, to] = [first, first + 1].map(|point| DVec3::from(lane.points[point]));
    Pose { position: [from, to][end], direction: line::direction(from, to) }
}

/// The height of a parallel lane near the pose, or else of the nearest lane, or else the pose's own. Footways
/// count only away from roads, as they may pass under or over the street.
pub(super) fn height_m(lanes: &[LanePlan], ground: &Spans, pose: Pose) -> f64 {
    let unlikeliness = |hit: &spans::Hit| {
        let is_footway = lanes[hit.span.owner].kind.traveller() == throng::Kind::Person;
        let is_beside = hit.span.direction().dot(pose.direction).abs() > PARALLEL;
        (
            is_footway,
            if is_footway { (hit.position.z - pose.position.z).abs() > 1.0 } else { !is_beside },
        )
    };
    ground
        .near(pose.position, 1.5 * BESIDE_M)
        .min_by_key(unlikeliness)
        .map_or(pose.position.z, |hit| hit.position.z)
}

pub(super) fn ground(plan: &CityPlan) -> Spans {
    spans::index(&plan.lanes, |lane| !lane.flags.contains(LaneFlags::TUNNEL))
}

/// The starts and the ends of the road lanes that a mode may use.
pub(super) struct RoadEnds<'a> {
    lanes: &'a [LanePlan],
    tips: [RTree<GeomWithData<[f64; 2], usize>>; 2],
    /// By node, a connector that starts there.
    connectors: HashMap<u64, &'a LanePlan>,
}

impl<'a> RoadEnds<'a> {
    pub fn new(lanes: &'a [LanePlan], mode: Mode) -> Self {
        let open = |kind| {
            lanes
                .iter()
                .enumerate()
                .filter(move |(_, it)| it.kind == kind && it.is_for(Mode::Motor) && it.is_for(mode))
        };
        let tips = [0, 1].map(|end| {
            let tips = open(LaneKind::Road).map(|(place, lane)| {
                GeomWithData::new(tip(lane, end).position.truncate().into(), place)
            });
            RTree::bulk_load(tips.collect())
        });
        Self {
            lanes,
            tips,
            connectors: open(LaneKind::Connector).map(|(_, lane)| (lane.from, lane)).collect(),
        }
    }

    fn near(&self, end: usize, point: DVec3, reach_m: f64) -> impl Iterator<Item = &'a LanePlan> {
        let found = self.tips[end].nearest_neighbor_iter_with_distance_2(point.truncate().into());
        found
            .take_while(move |it| it.1 <= reach_m * reach_m)
            .take(32)
            .map(|it| &self.lanes[it.0.data])
    }

    /// The links from roads to a piece's start, or from its end to roads, each with its sideways offset.
    pub fn links(&self, sort: &Sort, piece: &LanePlan, end: usize) -> Vec<(f64, LanePlan)> {
        let own = tip(piece, end);
        let link = |road: &LanePlan| {
            let [from, to] = if end == 0 { [tip(road, 1), own] } else { [own, tip(road, 0)] };
            let way = (to.position - from.position).truncate();
            let aside_m = way.perp_dot(from.direction).abs().max(way.perp_dot(to.direction).abs());
            let fits = LINK_M.contains(&way.dot(from.direction))
                && aside_m < sort.link_aside_m.min(sort.link_slope * way.length())
                && from.direction.dot(to.direction) > sort.link_cosine
                && (from.position.z - to.position.z).abs() < 1.0;
            let nodes = if end == 0 { [road.to, piece.from] } else { [piece.to, road.from] };
            let mut link = fits.then(|| {
                sort.lane(
                    LaneKind::Connector,
                    nodes.map(Key),
                    &line::curve(from, to, SPANS_IN_LINK),
                )
            })?;
            if let Some(like) = self.connectors.get(&road.to).filter(|_| end == 0) {
                (link.junction, link.signal_group, link.right_of_way) =
                    (like.junction, like.signal_group, like.right_of_way);
            }
            Some((aside_m, link))
        };
        self.near(1 - end, own.position, LINK_M.end).filter_map(link).collect()
    }

    /// A signalled connector whose stop line is beside `piece`.
    fn signal_beside(&self, piece: &LanePlan) -> Option<&'a LanePlan> {
        let own = tip(piece, 0);
        let is_abreast = |road: &&LanePlan| {
            let line = tip(road, 1);
            let ahead_m = (line.position - own.position).truncate().dot(own.direction);
            (0.0..length_m(piece) + 0.1).contains(&ahead_m)
                && line.direction.dot(own.direction) > PARALLEL
                && is_level(line.position, own.position)
        };
        let road = self.near(1, own.position, BESIDE_M).find(is_abreast)?;
        self.connectors.get(&road.to).copied().filter(|it| it.signal_group != 0)
    }
}

/// Merges pieces and links into lanes, and adds them to the plan. Returns a map from each piece's id to its lane's id.
pub(super) fn finish(mut own: Vec<LanePlan>, plan: &mut CityPlan) -> HashMap<u64, u64> {
    let mut at_node: HashMap<u64, [Vec<usize>; 2]> = HashMap::new();
    for (place, lane) in own.iter().enumerate() {
        at_node.entry(lane.from).or_default()[0].push(place);
        at_node.entry(lane.to).or_default()[1].push(place);
    }
    if own.is_empty() {
        return HashMap::new();
    }
    let is_piece: Vec<bool> = own.iter().map(|lane| lane.kind == LaneKind::Road).collect();
    let only_next = |lane: &LanePlan| match &at_node[&lane.to] {
        [next, before] if next.len() == 1 && before.len() == 1 && is_piece[next[0]] => {
            Some(next[0])
        }
        _ => None,
    };
    let (roads, ground) = (RoadEnds::new(&plan.lanes, Mode::Motor), ground(plan));
    // Trams get no signals: they have right of way on their own track, and are too long to wait between a
    // road's lights.

    for first in 0..own.len() {
        let like = Some(&own[first])
            .filter(|it| it.kind == LaneKind::Road && !it.is_for(Mode::Tram))
            .and_then(|it| roads.signal_beside(it));
        let (mut place, mut left_m) = (Some(first), like.map_or(0.0, length_m));
        while let Some((piece, like)) =
            place.map(|it| &mut own[it]).zip(like).filter(|_| left_m > 0.0)
        {
            (piece.kind, piece.junction, piece.signal_group) =
                (LaneKind::Connector, like.junction, like.signal_group);
            (place, left_m) = (only_next(piece), left_m - length_m(piece));
        }
    }
    let joined = |place: usize| {
        let is_alike = |&next: &usize| {
            (own[next].kind, own[next].junction) == (own[place].kind, own[place].junction)
        };
        only_next(&own[place]).filter(is_alike).filter(|_| is_piece[place])
    };
    let mut is_head = vec![true; own.len()];
    (0..own.len()).filter_map(joined).for_each(|next| is_head[next] = false);
    let (mut renamed, mut lanes) = (HashMap::new(), Vec::new());
    // Pieces that remain after the heads are the rest of a long lane, or a ring.
    for head in (0..own.len()).filter(|&place| is_head[place]).chain(0..own.len()) {
        let mut lane = own[head].clone();
        if renamed.contains_key(&lane.id) {
            continue;
        }
        renamed.insert(lane.id, lane.id);
        for next in std::iter::successors(joined(head), |&it| joined(it)).take(MAX_PIECES_IN_LANE) {
            if renamed.contains_key(&own[next].id) || own[next].to == lane.from {
                break;
            }
            renamed.insert(own[next].id, lane.id);
            lane.to = own[next].to;
            lane.points.push(own[next].points[1]);
        }
        lane.points = straightened(&spans::line_of(&lane));
        lane.flags.set(LaneFlags::EDGE, is_piece[head] && at_node[&lane.to][0].is_empty());
        lane.zone = ground
            .near(tip(&lane, 0).position, 10.0 * BESIDE_M)
            .next()
            .map_or(0, |hit| plan.lanes[hit.span.owner].zone);
        lanes.push(lane);
    }
    plan.lanes.extend(lanes);
    renamed
}

fn straightened(points: &[DVec3]) -> Vec<[f64; 3]> {
    let (mut kept, mut start) = (vec![points[0].into()], 0);
    for end in 2..points.len() {
        let chord = [points[start], points[end]];
        let strays = |&point: &DVec3| {
            Span::all_of(0, &chord)
                .any(|span| span.nearest(point).position.distance(point) > STRAIGHT_M)
        };
        if points[start + 1..end].iter().any(strays) {
            start = end - 1;
            kept.push(points[start].into());
        }
    }
    kept.push(points[points.len() - 1].into());
    kept
}
