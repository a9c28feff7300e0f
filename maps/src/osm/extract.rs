//! What is kept of a file: every node, and the ways that are streets or shops.

use std::cmp::Reverse;

use super::Warnings;
use super::tags::{Highway, Marks, Tags};
use crate::Fault;

/// These keep the memory of an import to a few gigabytes.
const MAX_NODES: usize = 40_000_000;
const MAX_STREET_POINTS: usize = 10_000_000;
/// Coordinates are whole numbers of this unit, as in OpenStreetMap's own database.
pub(super) const UNITS_PER_DEGREE: f64 = 1.0e7;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub id: i64,
    /// Longitude and latitude.
    pub place: [i32; 2],
    pub marks: Marks,
}

impl Node {
    pub fn degrees(&self) -> [f64; 2] {
        self.place.map(|units| f64::from(units) / UNITS_PER_DEGREE)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Way {
    pub id: i64,
    pub nodes: Vec<i64>,
    pub highway: Highway,
}

#[derive(Default)]
pub(crate) struct Extract {
    pub(super) nodes: Vec<Node>,
    pub(super) ways: Vec<Way>,
    /// Remarks from the server that wrote the file, which it makes when a query fails part way.
    pub(super) remarks: usize,
    /// A shop that is drawn as an outline is put at the outline's first node.
    shop_nodes: Vec<i64>,
    street_points: usize,
}

impl Extract {
    pub(super) fn add_node(
        &mut self,
        id: i64,
        [longitude, latitude]: [f64; 2],
        marks: Marks,
    ) -> Result<(), Fault> {
        if !(longitude.abs() <= 180.0 && latitude.abs() <= 90.0) {
            return Err(Fault::damaged(format_args!("node {id} is not on the globe")));
        }
        if self.nodes.len() == MAX_NODES {
            return Err(Fault::PastLimit("a map has at most 40 million nodes"));
        }
        let place =
            [longitude, latitude].map(|degrees| (degrees * UNITS_PER_DEGREE).round() as i32);
        self.nodes.push(Node { id, place, marks });
        Ok(())
    }

    pub(super) fn add_way(
        &mut self,
        id: i64,
        mut nodes: impl ExactSizeIterator<Item = i64>,
        tags: &Tags,
    ) -> Result<(), Fault> {
        if let Some(highway) = tags.highway() {
            self.street_points += nodes.len().max(1);
            self.ways.push(Way { id, nodes: nodes.collect(), highway });
        } else if tags.marks().shop {
            self.street_points += 1;
            self.shop_nodes.extend(nodes.next());
        }
        if self.street_points > MAX_STREET_POINTS {
            return Err(Fault::PastLimit("a map's streets have at most 10 million points"));
        }
        Ok(())
    }

    /// Sorts by id. Of elements that share one, the same is kept whatever order they came in.
    pub(super) fn put_in_order(&mut self, warnings: &mut Warnings) {
        self.nodes.sort_unstable_by_key(|node| (node.id, Reverse(node.marks), node.place));
        self.nodes.dedup_by_key(|node| node.id);
        self.ways.sort_unstable();
        self.ways.dedup();
        let versions = self.ways.len();
        self.ways.dedup_by_key(|way| way.id);
        warnings.count("differing repeats of a way's id, left out", versions - self.ways.len());
        warnings.count("remarks from the server, so the data may be incomplete", self.remarks);
        for id in std::mem::take(&mut self.shop_nodes) {
            if let Some(index) = self.find_node(id) {
                self.nodes[index].marks.shop = true;
            }
        }
    }

    pub(super) fn find_node(&self, id: i64) -> Option<usize> {
        self.nodes.binary_search_by_key(&id, |node| node.id).ok()
    }
}
