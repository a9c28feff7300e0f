//! Cuts planned lanes into pieces, which become the baked lanes. A piece has one direction and is
//! short enough for a cell, and the ends of its fragments lie on the fine grid.

use std::ops::Range;

use glam::{DVec2, DVec3, IVec3};

use super::{BakeError, parallel};
use crate::KindSet;
use crate::base::classes::Modes;
use crate::city::cell::{MAX_FRAGMENT_M, MAX_LANE_M, UNITS_PER_M};
use crate::city::ids::INDEX_MASK;
use crate::city::intern::FastMap;
use crate::city::{CellId, CityPlan, LaneId, LaneKind, LanePlan};

/// The ends of lanes that share a node are snapped together by at most this distance.
const SNAP_M: f64 = 1.0;
/// A point nearer than this to its neighbour is dropped: it would cost a fragment, and its
/// direction would be mostly rounding.
const MIN_FRAGMENT_M: f64 = 0.25;
const MIN_LANE_M: f64 = 0.05;
const LANES_PER_JOB: usize = 4096;

#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub plan_index: u32,
    pub from: u32,
    pub to: u32,
    pub points: Range<u32>,
    pub reversed: bool,
    /// Only the cell part is set until [`Pieces::address`] runs.
    pub id: LaneId,
    pub first_fragment: u16,
    /// Copied from the plan, which is too large for the cache.
    pub kind: LaneKind,
    pub admits: KindSet,
    pub modes: Modes,
    pub busyness: f32,
}

/// The pieces of a plan, in its order. A reversed twin directly follows its forward piece.
#[derive(Default)]
pub(super) struct Pieces {
    pub list: Vec<Piece>,
    /// Indices into `list`, in order of id.
    pub by_id: Vec<u32>,
    pub node_count: u32,
    /// For each piece, the horizontal direction at its start and at its end.
    pub directions: Vec<[DVec2; 2]>,
    points: Vec<IVec3>,
}

pub(super) fn metres(point: IVec3) -> DVec3 {
    point.as_dvec3() / f64::from(UNITS_PER_M)
}

fn on_grid(point: DVec3) -> IVec3 {
    (point * f64::from(UNITS_PER_M)).round().as_ivec3()
}

impl Pieces {
    /// A piece's points in the order of its plan, even if it is reversed.
    pub fn planned_points(&self, piece: &Piece) -> &[IVec3] {
        &self.points[piece.points.start as usize..piece.points.end as usize]
    }

    /// The ends of a piece's fragments, in the order of travel.
    pub fn fragments(&self, piece: &Piece) -> impl DoubleEndedIterator<Item = [IVec3; 2]> {
        let (points, reversed) = (self.planned_points(piece), piece.reversed);
        let last = points.len() - 1;
        let point = move |index: usize| points[if reversed { last - index } else { index }];
        (0..last).map(move |index| [point(index), point(index + 1)])
    }

    fn directions_of(&self, piece: &Piece) -> [DVec2; 2] {
        [self.fragments(piece).next(), self.fragments(piece).next_back()].map(|ends| {
            let span = ends.map_or(IVec3::ZERO, |[start, end]| end - start);
            span.truncate().as_dvec2().normalize_or_zero()
        })
    }

    pub fn twin(&self, index: usize) -> Option<usize> {
        if self.list[index].reversed {
            return Some(index - 1);
        }
        self.list.get(index + 1).is_some_and(|next| next.reversed).then_some(index + 1)
    }

    pub fn bounds(&self) -> [[f64; 3]; 2] {
        let low = self.points.iter().copied().fold(IVec3::MAX, IVec3::min);
        let high = self.points.iter().copied().fold(IVec3::MIN, IVec3::max);
        [metres(low).into(), metres(high).into()]
    }

    fn new_node(&mut self) -> u32 {
        self.node_count += 1;
        self.node_count - 1
    }

    /// Adds the pieces of one lane, whose `line` has no span longer than a fragment.
    fn add(&mut self, plan_index: usize, lane: &LanePlan, line: &[DVec3], ends: [u32; 2]) {
        let (mut rest, mut from) = (line, ends[0]);
        while rest.len() > 1 {
            let spans = spans_of_first_piece(rest);
            let to = if spans + 1 == rest.len() { ends[1] } else { self.new_node() };
            let start = self.points.len() as u32;
            self.points.extend(rest[..=spans].iter().map(|&point| on_grid(point)));
            let forward = Piece {
                plan_index: plan_index as u32,
                from,
                to,
                points: start..self.points.len() as u32,
                reversed: false,
                id: LaneId::new(cell_of(&self.points[start as usize..]), 0),
                kind: lane.kind,
                admits: if lane.is_reserved() { KindSet::VEHICLES } else { lane.admits },
                modes: lane.modes(),
                busyness: lane.busyness,
                first_fragment: 0,
            };
            let twin = Piece { from: to, to: from, reversed: true, ..forward.clone() };
            self.list.push(forward);
            self.list.extend(lane.two_way.then_some(twin));
            (rest, from) = (&rest[spans..], to);
        }
    }

    /// Numbers the pieces of each cell: pedestrian pieces first, and each kind in the plan's order.
    fn address(&mut self) -> Result<(), BakeError> {
        let key = |(piece, index): (&Piece, u64)| {
            u64::from(piece.id.0 | piece.kind.traveller() as u32) << 32 | index
        };
        let mut order: Vec<u64> = self.list.iter().zip(0..).map(key).collect();
        parallel::sort(&mut order);
        let cell_of = |key: u64| LaneId((key >> 32) as u32).cell();
        for members in order.chunk_by(|&a, &b| cell_of(a) == cell_of(b)) {
            let (cell, mut fragments) = (cell_of(members[0]), 0);
            for (lane, &key) in members.iter().enumerate() {
                let piece = &mut self.list[key as u32 as usize];
                piece.id = LaneId::new(cell, lane);
                piece.first_fragment = fragments as u16;
                fragments += piece.points.len() - 1;
                if fragments > INDEX_MASK as usize {
                    let problem = "has more than 16,383 fragments; simplify its lanes";
                    return Err(BakeError::Cell { centre: cell.centre(), problem });
                }
            }
        }
        self.by_id = order.into_iter().map(|key| key as u32).collect();
        Ok(())
    }
}

/// The plan's nodes, numbered from zero.
struct Nodes {
    /// For each planned lane, its first node and its last.
    ends: Vec<[u32; 2]>,
    /// Each node's position, from the first lane that uses it.
    places: Vec<IVec3>,
}

impl Nodes {
    fn of(plan: &CityPlan) -> Self {
        let mut numbers = FastMap::with_capacity_and_hasher(plan.lanes.len(), Default::default());
        let mut places = Vec::new();
        let mut number = |node: u64, point: &[f64; 3]| {
            *numbers.entry(node).or_insert_with(|| {
                places.push(on_grid((*point).into()));
                places.len() as u32 - 1
            })
        };
        let ends = plan.lanes.iter().map(|LanePlan { from, to, points, .. }| {
            [number(*from, &points[0]), number(*to, &points[points.len() - 1])]
        });
        Self { ends: ends.collect(), places }
    }
}

pub(super) fn cut(plan: &CityPlan) -> Result<Pieces, BakeError> {
    let nodes = Nodes::of(plan);
    let planned_nodes = nodes.places.len() as u32;
    let firsts: Vec<usize> = (0..plan.lanes.len()).step_by(LANES_PER_JOB).collect();
    let parts = parallel::map(&firsts, |&first| cut_part(plan, &nodes, first));
    let parts = parts.into_iter().collect::<Result<Vec<_>, _>>()?;

    let mut pieces = Pieces { node_count: planned_nodes, ..Pieces::default() };
    pieces.list.reserve_exact(parts.iter().map(|part| part.list.len()).sum());
    pieces.points.reserve_exact(parts.iter().map(|part| part.points.len()).sum());
    for part in parts {
        // Each part numbered its points, and the nodes that it added, as if it came first.
        let (added, points) = (pieces.node_count - planned_nodes, pieces.points.len() as u32);
        let node = |node: u32| if node < planned_nodes { node } else { node + added };
        pieces.list.extend(part.list.into_iter().map(|piece| Piece {
            from: node(piece.from),
            to: node(piece.to),
            points: piece.points.start + points..piece.points.end + points,
            ..piece
        }));
        pieces.points.extend(part.points);
        pieces.node_count = part.node_count + added;
    }
    pieces.address()?;
    pieces.directions = parallel::map(&pieces.list, |piece| pieces.directions_of(piece));
    Ok(pieces)
}

/// Cuts one job's lanes.
fn cut_part(plan: &CityPlan, nodes: &Nodes, first: usize) -> Result<Pieces, BakeError> {
    let mut pieces = Pieces { node_count: nodes.places.len() as u32, ..Pieces::default() };
    let mut line = Vec::new();
    for (plan_index, lane) in plan.lanes.iter().enumerate().skip(first).take(LANES_PER_JOB) {
        if lane.is_reserved() && !plan.all_modes {
            continue;
        }
        let fault = |problem| BakeError::Lane { id: lane.id, problem };
        let snap = |node: u32, point: [f64; 3]| {
            let place = metres(nodes.places[node as usize]);
            let near = place.distance(point.into()) <= SNAP_M;
            near.then_some(place)
                .ok_or(fault("an end is over 1 m from another lane's end at the same node"))
        };
        let [from, to] = nodes.ends[plan_index];
        let (start, end) =
            (snap(from, lane.points[0])?, snap(to, lane.points[lane.points.len() - 1])?);
        trace_line(start, &lane.points[1..lane.points.len() - 1], end, &mut line);
        if line.len() == 2 && start.distance(end) < MIN_LANE_M {
            return Err(fault("points must make a line of at least 5 cm"));
        }
        pieces.add(plan_index, lane, &line, [from, to]);
    }
    Ok(pieces)
}

/// Fills `line` with the points from `start` to `end`, dropping points that are too close and
/// splitting spans that are too long.
fn trace_line(start: DVec3, between: &[[f64; 3]], end: DVec3, line: &mut Vec<DVec3>) {
    let extend = |line: &mut Vec<DVec3>, point: DVec3| {
        let last = line[line.len() - 1];
        // The centimetres leave room for rounding to the grid.
        let parts = (last.distance(point) / (MAX_FRAGMENT_M - 0.02)).ceil().max(1.0);
        line.extend((1..parts as u32).map(|part| last.lerp(point, f64::from(part) / parts)));
        line.push(point);
    };
    line.clear();
    line.push(start);
    for point in between.iter().map(|&point| DVec3::from(point)) {
        if point.distance(line[line.len() - 1]).min(point.distance(end)) >= MIN_FRAGMENT_M {
            extend(line, point);
        }
    }
    extend(line, end);
}

/// How many of a line's spans go in its first piece, so that the pieces have about equal lengths.
fn spans_of_first_piece(line: &[DVec3]) -> usize {
    if line.len() == 2 {
        return 1;
    }
    let spans = || line.windows(2).map(|ends| ends[0].distance(ends[1]));
    let running = || {
        spans().scan(0.0, |total, span| {
            *total += span;
            Some(*total)
        })
    };
    let max_m = MAX_LANE_M - 0.1;
    let rest_m = running().take_while(|&total| total <= 2.0 * max_m).last().unwrap_or(0.0);
    let fitting = running().take_while(|&total| total <= max_m).count();
    if fitting + 1 == line.len() {
        return fitting;
    }
    (running().take_while(|&total| total < rest_m / 2.0).count() + 1).min(fitting)
}

/// The cell that contains the centre of the points' bounding box.
fn cell_of(points: &[IVec3]) -> CellId {
    let low = points.iter().copied().fold(IVec3::MAX, IVec3::min);
    let high = points.iter().copied().fold(IVec3::MIN, IVec3::max);
    let middle = metres(low).midpoint(metres(high));
    CellId::at(middle.x, middle.y)
}
