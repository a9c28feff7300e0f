//! Lane reachability, and the cheapest set of links that connects the remaining lanes.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use glam::DVec3;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rstar::RTree;
use rstar::primitives::GeomWithData;
use throng::Kind;
use throng::city::{LaneFlags, LaneKind, LanePlan};

/// The two directions of a road that runs off the map end at most this far apart.
const EDGE_WIDTH_M: f64 = 45.0;
/// Bounds the work where many roads end in one place.
const MAX_AT_EDGE: usize = 32;

pub(crate) fn length_m(lane: &LanePlan) -> f64 {
    lane.points
        .windows(2)
        .fold(0.0, |sum, span| sum + DVec3::from(span[0]).distance(span[1].into()))
}

/// Labels each vertex of a graph with its strongly connected component.
fn label(count: usize, links: impl Iterator<Item = [usize; 2]>) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::with_capacity(count, count);
    for _ in 0..count {
        graph.add_node(());
    }
    for [from, to] in links {
        graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
    }
    let mut labels = vec![0; count];
    for (label, part) in kosaraju_scc(&graph).into_iter().enumerate() {
        part.into_iter().for_each(|vertex| labels[vertex.index()] = label);
    }
    labels
}

/// The label, below `count`, that has the most weight.
fn heaviest(count: usize, weights: impl Iterator<Item = (usize, f64)>) -> usize {
    let mut sums = vec![0.0; count];
    weights.for_each(|(label, weight)| sums[label] += weight);
    (0..count).max_by(|&a, &b| sums[a].total_cmp(&sums[b])).unwrap_or(0)
}

/// The strongly connected components of the network that one kind may use.
pub(crate) struct Parts {
    /// For each lane of the plan, the part that it is in.
    pub of_lane: Vec<Option<usize>>,
    pub largest: usize,
}

impl Parts {
    /// Parts within which every lane leads to every other.
    pub fn mutually_reachable(lanes: &[LanePlan], kind: Kind) -> Self {
        Self::find(lanes, kind, |lane| lane.two_way)
    }

    fn find(lanes: &[LanePlan], kind: Kind, is_two_way: impl Fn(&LanePlan) -> bool) -> Self {
        let mut numbers = HashMap::new();
        let mut number = |node: u64| {
            let next = numbers.len();
            *numbers.entry(node).or_insert(next)
        };
        let is_used = |lane: &LanePlan| lane.admits.contains(kind.into());
        let ends: Vec<_> = lanes
            .iter()
            .map(|lane| is_used(lane).then(|| [number(lane.from), number(lane.to)]))
            .collect();
        let mut links: Vec<[usize; 2]> = ends.iter().flatten().copied().collect();
        for (lane, ends) in lanes.iter().zip(&ends) {
            links.extend(ends.filter(|_| is_two_way(lane)).map(|[from, to]| [to, from]));
        }
        let returns = ways_back(lanes).into_iter();
        links.extend(returns.filter_map(|[out, back]| Some([ends[out]?[1], ends[back]?[0]])));
        let labels = label(numbers.len(), links.into_iter());
        let part = |[from, to]: [usize; 2]| (labels[from] == labels[to]).then_some(labels[from]);
        let of_lane: Vec<_> = ends.iter().map(|ends| ends.and_then(part)).collect();
        let weights =
            of_lane.iter().zip(lanes).filter_map(|(&part, lane)| Some((part?, length_m(lane))));
        Self { largest: heaviest(labels.len(), weights), of_lane }
    }
}

/// Pairs of lanes that leave and enter the map by the same two-way road.
pub(crate) fn ways_back(lanes: &[LanePlan]) -> Vec<[usize; 2]> {
    let at_edge = || {
        lanes.iter().enumerate().filter(|(_, lane)| {
            let flags = lane.flags & (LaneFlags::EDGE | LaneFlags::ONE_WAY);
            let is_sound = !lane.points.is_empty()
                && lane.points.as_flattened().iter().all(|metres| metres.abs() < 1.0e9);
            lane.kind == LaneKind::Road && flags == LaneFlags::EDGE && is_sound
        })
    };
    let mut ends: HashMap<u64, [bool; 2]> = at_edge()
        .flat_map(|(_, lane)| [lane.from, lane.to])
        .map(|node| (node, [false; 2]))
        .collect();
    for lane in lanes.iter().filter(|lane| !lane.admits.is_empty()) {
        for (end, node) in [lane.from, lane.to].into_iter().enumerate() {
            ends.entry(node).and_modify(|is_end| is_end[end] = true);
        }
    }
    let entries = at_edge().filter(|(_, lane)| !ends[&lane.from][1]);
    let entries = RTree::bulk_load(
        entries.map(|(place, lane)| GeomWithData::new(lane.points[0], place)).collect(),
    );
    let mut pairs = Vec::new();
    for (place, lane) in at_edge().filter(|(_, lane)| !ends[&lane.to][0]) {
        let near = entries.locate_within_distance(
            lane.points[lane.points.len() - 1],
            EDGE_WIDTH_M * EDGE_WIDTH_M,
        );
        pairs.extend(near.take(MAX_AT_EDGE).map(|entry| [place, entry.data]));
    }
    pairs
}

/// A link from one lane to another. An existing link costs zero; a link that could be added costs more.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub lanes: [usize; 2],
    pub cost: u32,
}

/// Picks the cheapest links that make the largest component as large as all the links would. Returns their
/// indices in `links`, and that component's length. `lengths_m` has one entry per lane.
pub(crate) fn links_to_make(lengths_m: &[f64], links: &[Link]) -> (Vec<usize>, f64) {
    let count = lengths_m.len();
    let possible = label(count, links.iter().map(|link| link.lanes));
    let goal = heaviest(count, possible.iter().copied().zip(lengths_m.iter().copied()));
    let present = label(count, links.iter().filter(|link| link.cost == 0).map(|link| link.lanes));
    let in_goal = || (0..count).filter(|&lane| possible[lane] == goal);
    let core = heaviest(count, in_goal().map(|lane| (present[lane], lengths_m[lane])));
    let Some(start) = in_goal().find(|&lane| present[lane] == core) else {
        return (Vec::new(), 0.0);
    };
    let mut costs: Vec<u32> = links.iter().map(|link| link.cost).collect();
    // Grow one spanning tree outwards from the core, and then another inwards.
    for [near, far] in [[0, 1], [1, 0]] {
        let is_inside =
            |&place: &usize| links[place].lanes.iter().all(|&lane| possible[lane] == goal);
        let mut by_lane: Vec<usize> = (0..links.len()).filter(is_inside).collect();
        by_lane.sort_by_key(|&place| links[place].lanes[near]);
        let (mut reached, mut queue) =
            (vec![false; count], BinaryHeap::from([(Reverse(0), start, None)]));
        while let Some((_, lane, by)) = queue.pop() {
            if std::mem::replace(&mut reached[lane], true) {
                continue;
            }
            if let Some(place) = by {
                costs[place] = 0;
            }
            let first = by_lane.partition_point(|&place| links[place].lanes[near] < lane);
            let onward =
                by_lane[first..].iter().take_while(|&&place| links[place].lanes[near] == lane);
            queue.extend(
                onward.map(|&place| (Reverse(costs[place]), links[place].lanes[far], Some(place))),
            );
        }
    }
    let made = (0..links.len()).filter(|&place| costs[place] != links[place].cost);
    (made.collect(), in_goal().map(|lane| lengths_m[lane]).sum())
}
