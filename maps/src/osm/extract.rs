//! The data kept from a file: every node and way, and the members of restrictions, routes and areas.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::element::{Element, Member, Type, WayNode};
use crate::Fault;
use crate::survey::tags::RouteTags;
use crate::survey::tags::{Highway, LineBarrier, Marks, Rule, Usage};

/// These keep the memory of an import to a few gigabytes.
const MAX_NODES: usize = 40_000_000;
const MAX_STREET_POINTS: usize = 10_000_000;
const MAX_REFERENCES: usize = 80_000_000;
/// How much an element itself counts towards `MAX_REFERENCES`.
const REFERENCES_PER_ELEMENT: usize = 4;
/// Coordinates are whole numbers of this unit, as in OpenStreetMap's own database.
const UNITS_PER_DEGREE: f64 = 1.0e7;
/// The id of a way's node for which the file gives neither id nor position.
pub(super) const UNKNOWN_NODE: i64 = i64::MAX;
/// Ids below this are derived from a position, for nodes that have no id in the file.
pub(super) const MIN_FILE_ID: i64 = -(1 << 60);

/// Longitude and latitude.
pub(super) type Place = [i32; 2];
/// The name to count a tagged element under, if it is not used.
pub(super) type Kind = Option<Rc<String>>;

pub(super) struct Node {
    pub id: i64,
    pub version: u32,
    pub place: Place,
    pub marks: Marks,
    pub kind: Kind,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Way {
    pub id: i64,
    /// These fields are reversed, so that the newest and most complete duplicate of a way sorts first.
    pub version: Reverse<u32>,
    pub meaning: Reverse<Option<Box<Meaning>>>,
    pub kind: Reverse<Kind>,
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
    pub barrier: Option<LineBarrier>,
    /// Whether it is two-way, if it is a cycleway.
    pub cycleway: Option<bool>,
    pub marks: Marks,
    pub centre: Option<Place>,
    pub name: Box<str>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    Restriction(Rule),
    Route(RouteTags),
    /// An area, with its shop or stop marks, and its centre if the file gives one.
    Area(Usage, Marks, Option<Place>),
    /// A shop or a stop that is drawn as a multipolygon, with its centre if the file gives that.
    Place(Marks, Option<Place>),
    None,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Relation {
    pub id: i64,
    pub version: Reverse<u32>,
    pub purpose: Purpose,
    pub kind: Reverse<Kind>,
    pub members: Vec<Member>,
}

#[derive(Default)]
pub(crate) struct Extract {
    pub(super) nodes: Vec<Node>,
    pub(super) ways: Vec<Way>,
    pub(super) relations: Vec<Relation>,
    /// The versions that deleted an element.
    pub(super) deletions: Vec<(Type, i64, u32)>,
    /// The ids of tagged nodes that have no position.
    pub(super) unplaced_nodes: BTreeSet<i64>,
    /// The number of elements that are not nodes, ways or relations, such as Overpass's areas and counts.
    pub(super) other_elements: usize,
    /// The number of remarks from the server, which it adds when a query fails part way.
    pub(super) remarks: usize,
    /// Whether the last line has no line end. Such a file may be truncated and still parse.
    pub(super) ends_within_a_line: bool,
    kinds: HashSet<Rc<String>>,
    street_points: usize,
    references: usize,
}

pub(super) fn degrees(place: Place) -> [f64; 2] {
    place.map(|units| f64::from(units) / UNITS_PER_DEGREE)
}

fn place([longitude, latitude]: [f64; 2], of_type: Type, id: i64) -> Result<Place, Fault> {
    if !(longitude.abs() <= 180.0 && latitude.abs() <= 90.0) {
        return Err(Fault::damaged(format_args!("{} {id} is not on the globe", of_type.name())));
    }
    Ok([longitude, latitude].map(|degrees| (degrees * UNITS_PER_DEGREE).round() as i32))
}

/// A unique id below `MIN_FILE_ID` for a position.
pub(super) fn id_of_place(place: Place) -> i64 {
    let [longitude, latitude] = place.map(i64::from);
    i64::MIN + ((longitude + 1_800_000_000) << 31 | (latitude + 900_000_000))
}

impl Extract {
    pub(super) fn add(&mut self, element: Element) -> Result<(), Fault> {
        let Element { of_type, id, version, .. } = element;
        if element.is_deleted {
            self.deletions.push((of_type, id, version));
            return self.count_references(0);
        }
        let place = element.place.map(|degrees| place(degrees, of_type, id)).transpose()?;
        let kind = self.kind_of(&element);
        match (of_type, place) {
            (Type::Node, Some(place)) => {
                self.add_node(Node { id, version, place, marks: element.tags.marks(), kind })
            }
            // Overpass omits the position of a node outside the requested box.
            (Type::Node, None) => {
                self.unplaced_nodes.extend(kind.map(|_| id));
                self.count_references(0)
            }
            (Type::Way, centre) => self.add_way(&element, centre, kind),
            (Type::Relation, centre) => self.add_relation(element, centre, kind),
        }
    }

    fn kind_of(&mut self, element: &Element) -> Kind {
        let other = || format!("other {}s", element.of_type.name());
        let main_tag = Some(&element.main_tag).filter(|main_tag| main_tag.has_tags())?;
        let name = main_tag.name().unwrap_or_else(other);
        if !self.kinds.contains(&name) {
            self.kinds.insert(Rc::new(name.clone()));
        }
        self.kinds.get(&name).cloned()
    }

    fn add_node(&mut self, node: Node) -> Result<(), Fault> {
        if self.nodes.len() == MAX_NODES {
            return Err(Fault::PastLimit("a map has at most 40 million nodes"));
        }
        self.nodes.push(node);
        Ok(())
    }

    /// Returns the ids of a way's nodes, and stores the nodes that have a position.
    fn add_way_nodes(&mut self, way: i64, nodes: &[WayNode]) -> Result<Box<[i64]>, Fault> {
        self.count_references(nodes.len())?;
        let add = |node: &WayNode| {
            let Some(degrees) = node.place else { return Ok(node.id.unwrap_or(UNKNOWN_NODE)) };
            let place = place(degrees, Type::Way, way)?;
            let id = node.id.unwrap_or(id_of_place(place));
            self.add_node(Node { id, version: 0, place, marks: Marks::empty(), kind: None })?;
            Ok(id)
        };
        nodes.iter().map(add).collect()
    }

    fn add_way(&mut self, way: &Element, centre: Option<Place>, kind: Kind) -> Result<(), Fault> {
        let tags = &way.tags;
        let (highway, usage, marks) = (tags.highway(), tags.usage(), tags.marks());
        self.street_points += if highway.is_some() { way.nodes.len().max(1) } else { 0 };
        if self.street_points > MAX_STREET_POINTS {
            return Err(Fault::PastLimit("a map's streets have at most 10 million points"));
        }
        let barrier = tags.line_barrier();
        let cycleway = tags.cycleway();
        let has_meaning = highway.is_some()
            || cycleway.is_some()
            || barrier.is_some()
            || usage.is_some()
            || marks.intersects(Marks::PLACES);
        let meaning = has_meaning.then(|| {
            Box::new(Meaning {
                highway,
                usage,
                barrier,
                cycleway,
                marks,
                centre,
                name: tags.get("name").into(),
            })
        });
        let nodes = self.add_way_nodes(way.id, &way.nodes)?;
        let (version, meaning, kind) = (Reverse(way.version), Reverse(meaning), Reverse(kind));
        self.ways.push(Way { id: way.id, version, meaning, kind, nodes });
        Ok(())
    }

    fn add_relation(
        &mut self,
        relation: Element,
        centre: Option<Place>,
        kind: Kind,
    ) -> Result<(), Fault> {
        let tags = &relation.tags;
        let purpose = match (tags.rule(), tags.usage(), tags.marks()) {
            (Some(rule), ..) => Purpose::Restriction(rule),
            _ if !tags.is_multipolygon() => tags.route().map_or(Purpose::None, Purpose::Route),
            (_, Some(usage), marks) => Purpose::Area(usage, marks, centre),
            (.., marks) if marks.intersects(Marks::PLACES) => Purpose::Place(marks, centre),
            _ => Purpose::None,
        };
        let members = if purpose == Purpose::None { Vec::new() } else { relation.members };
        self.count_references(members.len())?;
        for (member, nodes) in members.iter().filter(|(_, nodes)| !nodes.is_empty()) {
            let nodes = self.add_way_nodes(member.id, nodes)?;
            let (version, meaning, kind) = Default::default();
            self.ways.push(Way { id: member.id, version, meaning, kind, nodes });
        }
        let members = members.into_iter().map(|(member, _)| member).collect();
        let (version, kind) = (Reverse(relation.version), Reverse(kind));
        self.relations.push(Relation { id: relation.id, version, purpose, kind, members });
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

    pub(super) fn find_node(&self, id: i64) -> Option<usize> {
        self.nodes.binary_search_by_key(&id, |node| node.id).ok()
    }

    pub(super) fn find_way(&self, id: i64) -> Option<&Way> {
        self.ways.binary_search_by_key(&id, |way| way.id).ok().map(|place| &self.ways[place])
    }
}
