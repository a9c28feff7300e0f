//! What is kept of a file: every node and way, and the relations that are restrictions or areas.

use std::cmp::Reverse;

use crate::survey::tags::{Highway, Marks, Rule, Tags, Usage};
use crate::{Fault, Warnings};

/// These keep the memory of an import to a few gigabytes.
const MAX_NODES: usize = 40_000_000;
const MAX_STREET_POINTS: usize = 10_000_000;
const MAX_REFERENCES: usize = 80_000_000;
/// What an element weighs against that limit, besides its references.
const REFERENCES_PER_ELEMENT: usize = 4;
/// Coordinates are whole numbers of this unit, as in OpenStreetMap's own database.
const UNITS_PER_DEGREE: f64 = 1.0e7;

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
    /// Reversed, so that of the repeats of a way a tagged one comes first.
    pub meaning: Reverse<Option<Box<Meaning>>>,
    pub nodes: Box<[i64]>,
}

impl Way {
    pub fn name(&self) -> &str {
        self.meaning.0.as_ref().map_or("", |meaning| &meaning.name)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Meaning {
    pub highway: Option<Highway>,
    pub usage: Option<Usage>,
    pub marks: Marks,
    pub name: Box<str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    From,
    Via,
    To,
    Inner,
    Outer,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Member {
    pub id: i64,
    pub is_way: bool,
    pub role: Role,
}

impl Member {
    pub fn new(id: i64, is_way: bool, role: &str) -> Self {
        let role = match role.trim() {
            "from" => Role::From,
            "via" => Role::Via,
            "to" => Role::To,
            "inner" => Role::Inner,
            _ => Role::Outer,
        };
        Self { id, is_way, role }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    Restriction(Rule),
    Area(Usage),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Relation {
    pub id: i64,
    pub purpose: Purpose,
    pub members: Vec<Member>,
}

#[derive(Default)]
pub(crate) struct Extract {
    pub(super) nodes: Vec<Node>,
    pub(super) ways: Vec<Way>,
    pub(super) relations: Vec<Relation>,
    /// Remarks from the server that wrote the file, which it makes when a query fails part way.
    pub(super) remarks: usize,
    street_points: usize,
    references: usize,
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
        nodes: impl ExactSizeIterator<Item = i64>,
        tags: &Tags,
    ) -> Result<(), Fault> {
        let (highway, usage, marks) = (tags.highway(), tags.usage(), tags.marks());
        self.street_points += if highway.is_some() { nodes.len().max(1) } else { 0 };
        if self.street_points > MAX_STREET_POINTS {
            return Err(Fault::PastLimit("a map's streets have at most 10 million points"));
        }
        self.count_references(nodes.len())?;
        let has_meaning = highway.is_some() || usage.is_some() || marks.intersects(Marks::PLACES);
        let meaning =
            Reverse(has_meaning.then(|| {
                Box::new(Meaning { highway, usage, marks, name: tags.get("name").into() })
            }));
        self.ways.push(Way { id, meaning, nodes: nodes.collect() });
        Ok(())
    }

    pub(super) fn add_relation(
        &mut self,
        id: i64,
        members: impl Iterator<Item = Member>,
        tags: &Tags,
    ) -> Result<(), Fault> {
        let area = || tags.usage().filter(|_| tags.is_multipolygon()).map(Purpose::Area);
        if let Some(purpose) = tags.rule().map(Purpose::Restriction).or_else(area) {
            let members: Vec<Member> = members.collect();
            self.count_references(members.len())?;
            self.relations.push(Relation { id, purpose, members });
        }
        Ok(())
    }

    fn count_references(&mut self, count: usize) -> Result<(), Fault> {
        self.references += count + REFERENCES_PER_ELEMENT;
        if self.references > MAX_REFERENCES {
            return Err(Fault::PastLimit(
                "a map's ways and relations have at most 80 million parts",
            ));
        }
        Ok(())
    }

    /// Sorts by id. Of elements that share one, the same is kept whatever order they came in.
    pub(super) fn put_in_order(&mut self, warnings: &mut Warnings) {
        self.nodes.sort_unstable_by_key(|node| (node.id, Reverse(node.marks), node.place));
        self.nodes.dedup_by_key(|node| node.id);
        self.ways.sort_unstable();
        // Overpass repeats a way without its tags where a relation names it.
        self.ways.dedup_by(|next, first| {
            next == first || (next.id == first.id && next.meaning.0.is_none())
        });
        let versions = self.ways.len();
        self.ways.dedup_by_key(|way| way.id);
        self.relations.sort_unstable();
        self.relations.dedup_by_key(|relation| relation.id);
        warnings.count("differing repeats of a way's id, left out", versions - self.ways.len());
        warnings.count("remarks from the server, so the data may be incomplete", self.remarks);
    }

    pub(super) fn find_node(&self, id: i64) -> Option<usize> {
        self.nodes.binary_search_by_key(&id, |node| node.id).ok()
    }

    pub(super) fn find_way(&self, id: i64) -> Option<&Way> {
        self.ways.binary_search_by_key(&id, |way| way.id).ok().map(|place| &self.ways[place])
    }
}
