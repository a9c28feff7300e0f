//! Gives each approach to a junction its right of way, from the stop and give-way signs on and
//! before the junction.

use std::collections::BTreeMap;

use throng::city::RightOfWay;

use super::graph::Graph;
use super::roads::Roads;
use super::tags::Marks;
use crate::{Warnings, line};

/// A sign is for a junction within this distance along its road.
const REACH_M: f64 = 50.0;
/// Bounds the search for that junction, in streets.
const MAX_STREETS: usize = 32;

/// A street, and the end at which it comes to a junction.
type Approach = (usize, usize);

/// A vertex with a sign, and where it lies on one street.
pub(super) struct Sign {
    pub vertex: usize,
    pub street: usize,
    pub station_m: f64,
}

struct Junctions<'a> {
    roads: &'a Roads,
    /// The approaches of each node.
    approaches: Vec<Vec<Approach>>,
}

pub(super) fn apply(graph: &Graph, roads: &mut Roads, warnings: &mut Warnings) {
    let mut by_vertex: BTreeMap<usize, Vec<&Sign>> = BTreeMap::new();
    roads.signs.iter().for_each(|sign| by_vertex.entry(sign.vertex).or_default().push(sign));
    if by_vertex.is_empty() {
        return;
    }
    let (junctions, mut signed) = (Junctions::new(roads), Vec::new());
    for (vertex, places) in by_vertex {
        let marks = graph.vertices[vertex].marks;
        let approaches = junctions.governed_by(vertex, marks, &places);
        warnings.unused("signs with no junction within 50 m", approaches.is_empty().into());
        let is_stop = marks.contains(Marks::STOP_SIGN);
        let right_of_way = if is_stop { RightOfWay::Stop } else { RightOfWay::GiveWay };
        signed.extend(approaches.into_iter().map(|approach| (approach, right_of_way)));
    }
    for ((street, end), right_of_way) in signed {
        let own = &mut roads.network.streets[street].mapped.right_of_way[end];
        *own = right_of_way.max(*own);
    }
}

impl<'a> Junctions<'a> {
    fn new(roads: &'a Roads) -> Self {
        let mut approaches = vec![Vec::new(); roads.network.nodes.len()];
        for (index, street) in roads.network.streets.iter().enumerate() {
            (0..2).for_each(|end| approaches[street.nodes[end]].push((index, end)));
        }
        Self { roads, approaches }
    }

    fn node_of(&self, (street, end): Approach) -> usize {
        self.roads.network.streets[street].nodes[end]
    }

    fn is_minor(&self, street: usize) -> bool {
        self.roads.tags[street].class.is_minor()
    }

    fn governed_by(&self, vertex: usize, marks: Marks, places: &[&Sign]) -> Vec<Approach> {
        let all = &self.approaches[vertex];
        let is_directed = marks.intersects(Marks::FORWARD | Marks::BACKWARD);
        // A driveway may join a road just at its stop line.
        let is_at_driveway = all.iter().filter(|it| !self.is_minor(it.0)).count() == 2;
        if all.len() > 2 && !(is_directed && is_at_driveway) {
            let is_for_all = marks.contains(Marks::STOP_SIGN)
                && !marks.contains(Marks::MINOR_ROADS)
                && !is_directed;
            let is_for_all = is_for_all || marks.contains(Marks::ALL_WAYS);
            return if is_for_all { all.clone() } else { self.minor_approaches(all) };
        }
        let mut found = Vec::new();
        for sign in places.iter().filter(|sign| all.len() <= 2 || !self.is_minor(sign.street)) {
            let length_m = line::length(&self.roads.network.streets[sign.street].line);
            let ways =
                [(Marks::BACKWARD, sign.station_m), (Marks::FORWARD, length_m - sign.station_m)];
            for (end, (facing, way_m)) in ways.into_iter().enumerate() {
                if !is_directed || marks.contains(facing) {
                    found.extend(self.next_junction((sign.street, end), way_m));
                }
            }
        }
        if !is_directed {
            found = Vec::from_iter(found.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)));
        }
        let approaches = found.into_iter().map(|(_, approach)| approach);
        match marks.contains(Marks::ALL_WAYS) {
            true => approaches.flat_map(|it| self.approaches[self.node_of(it)].clone()).collect(),
            false => approaches.collect(),
        }
    }

    /// Follows a road from `way_m` before one end of a street, past its driveways, to a junction. Returns the
    /// distance and the approach. The first driveway counts if no larger junction is in reach.
    fn next_junction(&self, mut approach: Approach, mut way_m: f64) -> Option<(f64, Approach)> {
        let (streets, mut driveway) = (&self.roads.network.streets, None);
        for _ in 0..MAX_STREETS {
            if way_m > REACH_M || streets[approach.0].lanes[1 - approach.1] == 0 {
                break;
            }
            let all = &self.approaches[self.node_of(approach)];
            let is_passed =
                |street| all.len() > 2 && self.is_minor(street) && !self.is_minor(approach.0);
            let onward: Vec<Approach> =
                all.iter().copied().filter(|&it| it != approach && !is_passed(it.0)).collect();
            let &[(street, start)] = &onward[..] else {
                return if all.len() > 2 { Some((way_m, approach)) } else { driveway };
            };
            if all.len() > 2 && way_m > 0.0 {
                // Penalise the driveway, so that any larger junction wins.
                driveway = driveway.or(Some((way_m + REACH_M, approach)));
            }
            (approach, way_m) = ((street, 1 - start), way_m + line::length(&streets[street].line));
        }
        driveway
    }

    /// All but the two most major arms. Among equal roads, one that continues outranks one that ends.
    fn minor_approaches(&self, all: &[Approach]) -> Vec<Approach> {
        let Roads { tags, ways, .. } = self.roads;
        let rank = |&(street, _): &Approach| {
            let has_priority = tags[street].right_of_way.contains(&RightOfWay::Priority);
            let ends = all.iter().filter(|other| ways[other.0] == ways[street]).count() == 1;
            (!tags[street].roundabout, !has_priority, tags[street].class, ends)
        };
        let mut ranks: Vec<_> = all.iter().map(rank).collect();
        ranks.sort_unstable();
        let minor: Vec<Approach> = all.iter().copied().filter(|it| rank(it) > ranks[1]).collect();
        if minor.is_empty() { all.to_vec() } else { minor }
    }
}
