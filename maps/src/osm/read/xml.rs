//! OpenStreetMap XML, as the API, JOSM, Osmosis and Overpass write it.

use quick_xml::events::BytesStart;

use crate::Fault;
use crate::open::UNKNOWN_KIND;
use crate::osm::extract::{Extract, Member};
use crate::survey::tags::{Marks, Tags};
use crate::xml::{Reader, Value, Visitor, attributes, number};

/// Fifty times the nodes that OpenStreetMap allows a way, and three times the members of a relation.
const MAX_PARTS: usize = 100_000;

pub(crate) fn read(reader: Reader) -> Result<Extract, Fault> {
    let mut document = Document::default();
    reader.visit(&mut document)?;
    Ok(document.extract)
}

/// The child of the root that is being read.
#[derive(Default)]
enum Element {
    Node(i64, [f64; 2]),
    Way(i64),
    Relation(i64),
    #[default]
    Other,
}

#[derive(Default)]
struct Document {
    extract: Extract,
    element: Element,
    tags: Tags,
    way_nodes: Vec<i64>,
    members: Vec<Member>,
}

impl Visitor for Document {
    fn open(&mut self, depth: usize, tag: &BytesStart) -> Result<(), Fault> {
        match (depth, tag.local_name().as_ref(), &self.element) {
            (1, name, _) if name != "osm" => return Err(UNKNOWN_KIND),
            (2, name @ ("node" | "way" | "relation"), _) => self.element = element(tag, name)?,
            (2, "remark", _) => self.extract.remarks += 1,
            (_, _, Element::Other) => {}
            (3, "tag", _) => {
                if let [Some(key), Some(value)] = attributes(tag, ["k", "v"])? {
                    self.tags.add(&key, &value);
                }
            }
            (3, "nd", &Element::Way(way)) => self.add_way_node(tag, way)?,
            (3, "member", &Element::Relation(relation)) => self.add_member(tag, relation)?,
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, depth: usize) -> Result<(), Fault> {
        if depth != 2 {
            return Ok(());
        }
        let tags = std::mem::take(&mut self.tags);
        match std::mem::take(&mut self.element) {
            Element::Node(id, place) => self.extract.add_node(id, place, tags.marks()),
            Element::Way(id) => self.extract.add_way(id, self.way_nodes.drain(..), &tags),
            Element::Relation(id) => self.extract.add_relation(id, self.members.drain(..), &tags),
            Element::Other => Ok(()),
        }
    }
}

impl Document {
    fn add_way_node(&mut self, tag: &BytesStart, way: i64) -> Result<(), Fault> {
        if self.way_nodes.len() == MAX_PARTS {
            return Err(Fault::PastLimit("a way has at most 100,000 nodes"));
        }
        let [id, longitude, latitude] = attributes(tag, ["ref", "lon", "lat"])?;
        let id = number(id, "ref", format_args!("way {way}"))?;
        self.way_nodes.push(id);
        // Overpass can put a node's place in the way, and leave the node out.
        if latitude.is_some() {
            self.extract.add_node(id, place(id, longitude, latitude)?, Marks::default())?;
        }
        Ok(())
    }

    fn add_member(&mut self, tag: &BytesStart, relation: i64) -> Result<(), Fault> {
        if self.members.len() == MAX_PARTS {
            return Err(Fault::PastLimit("a relation has at most 100,000 members"));
        }
        let [kind, id, role] = attributes(tag, ["type", "ref", "role"])?;
        if let Some(kind @ ("node" | "way")) = kind.as_deref() {
            let id = number(id, "ref", format_args!("relation {relation}"))?;
            self.members.push(Member::new(id, kind == "way", role.as_deref().unwrap_or("")));
        }
        Ok(())
    }
}

fn element(tag: &BytesStart, name: &str) -> Result<Element, Fault> {
    let [id, longitude, latitude, action, visible] =
        attributes(tag, ["id", "lon", "lat", "action", "visible"])?;
    if action.as_deref() == Some("delete") || visible.as_deref() == Some("false") {
        return Ok(Element::Other);
    }
    let id = number(id, "id", format_args!("a {name}"))?;
    Ok(match name {
        "way" => Element::Way(id),
        "relation" => Element::Relation(id),
        // Overpass leaves out the place of a node that is outside the area asked for.
        _ if longitude.is_none() && latitude.is_none() => Element::Other,
        _ => Element::Node(id, place(id, longitude, latitude)?),
    })
}

fn place(id: i64, longitude: Value, latitude: Value) -> Result<[f64; 2], Fault> {
    let owner = format_args!("node {id}");
    Ok([number(longitude, "lon", owner)?, number(latitude, "lat", owner)?])
}
