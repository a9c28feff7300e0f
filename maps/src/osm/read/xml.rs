//! OpenStreetMap XML, as the API, JOSM, Osmosis and Overpass write it.

use std::borrow::Cow;
use std::io::Read;
use std::str::FromStr;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::ascii::{Ascii, Encoding};
use crate::Fault;
use crate::open::UNKNOWN_KIND;
use crate::osm::extract::Extract;
use crate::osm::tags::{Marks, Tags};

/// The format needs four levels.
const MAX_DEPTH: usize = 32;
/// Fifty times what OpenStreetMap allows.
const MAX_NODES_IN_WAY: usize = 100_000;
/// How many events are read between reports of progress.
const REPORT_EVERY: u64 = 16_384;

/// Whether a file starts with `<`, or with white space that may lead to one.
pub(crate) fn is_xml(head: &[u8]) -> bool {
    let mut characters = Encoding::of(head).first_characters(head);
    characters.find(|character| !character.is_ascii_whitespace()).is_none_or(|first| first == b'<')
}

pub(crate) fn read(
    head: &[u8],
    source: impl Read,
    report: &mut dyn FnMut(),
) -> Result<Extract, Fault> {
    let mut reader = Reader::from_reader(Ascii::new(source, Encoding::of(head)));
    let (mut document, mut buffer) = (Document::default(), Vec::new());
    for count in 0_u64.. {
        if count.is_multiple_of(REPORT_EVERY) {
            report();
        }
        buffer.clear();
        reader.get_mut().start_token();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Eof) => break,
            Ok(event) => document.take(event)?,
            Err(error) => {
                let (place, text) = (reader.error_position(), reader.into_inner());
                return Err(text.failure.unwrap_or_else(|| match text.is_at_end {
                    true => Fault::CutShort,
                    false => Fault::damaged(format_args!("at character {place}, {error}")),
                }));
            }
        }
    }
    report();
    match document {
        Document { has_markup: false, .. } => Err(Fault::Empty),
        Document { has_root: true, depth: 0, extract, .. } => Ok(extract),
        _ => Err(Fault::CutShort),
    }
}

/// The child of the root that is being read.
#[derive(Default)]
enum Element {
    Node(i64, [f64; 2]),
    Way(i64),
    #[default]
    Other,
}

#[derive(Default)]
struct Document {
    extract: Extract,
    has_markup: bool,
    has_root: bool,
    depth: usize,
    element: Element,
    tags: Tags,
    way_nodes: Vec<i64>,
}

impl Document {
    fn take(&mut self, event: Event) -> Result<(), Fault> {
        self.has_markup |= !matches!(event, Event::Text(_));
        match event {
            Event::Start(tag) => self.open(&tag),
            Event::Empty(tag) => self.open(&tag).and_then(|()| self.close()),
            Event::End(_) => self.close(),
            Event::Text(text) if !self.has_markup && !text.trim().is_empty() => Err(UNKNOWN_KIND),
            _ => Ok(()),
        }
    }

    fn open(&mut self, tag: &BytesStart) -> Result<(), Fault> {
        self.depth += 1;
        match (self.depth, tag.local_name().as_ref(), &self.element) {
            (1, "osm", _) => self.has_root = true,
            (1, ..) => return Err(UNKNOWN_KIND),
            (2, name @ ("node" | "way"), _) => self.element = element(tag, name)?,
            (2, "remark", _) => self.extract.remarks += 1,
            (3, "tag", Element::Node(..) | Element::Way(_)) => {
                if let [Some(key), Some(value)] = attributes(tag, ["k", "v"])? {
                    self.tags.add(&key, &value);
                }
            }
            (3, "nd", &Element::Way(way)) => self.add_way_node(tag, way)?,
            (MAX_DEPTH.., ..) => return Err(Fault::PastLimit("XML nests at most 31 deep")),
            _ => {}
        }
        Ok(())
    }

    fn add_way_node(&mut self, tag: &BytesStart, way: i64) -> Result<(), Fault> {
        if self.way_nodes.len() == MAX_NODES_IN_WAY {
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

    fn close(&mut self) -> Result<(), Fault> {
        self.depth = self.depth.saturating_sub(1);
        if self.depth != 1 {
            return Ok(());
        }
        let (tags, nodes) = (std::mem::take(&mut self.tags), self.way_nodes.drain(..));
        match std::mem::take(&mut self.element) {
            Element::Node(id, place) => self.extract.add_node(id, place, tags.marks()),
            Element::Way(id) => self.extract.add_way(id, nodes, &tags),
            Element::Other => Ok(()),
        }
    }
}

type Value<'a> = Option<Cow<'a, str>>;

fn element(tag: &BytesStart, name: &str) -> Result<Element, Fault> {
    let [id, longitude, latitude, action, visible] =
        attributes(tag, ["id", "lon", "lat", "action", "visible"])?;
    if action.as_deref() == Some("delete") || visible.as_deref() == Some("false") {
        return Ok(Element::Other);
    }
    let id = number(id, "id", format_args!("a {name}"))?;
    Ok(match name {
        "way" => Element::Way(id),
        // Overpass leaves out the place of a node that is outside the area asked for.
        _ if longitude.is_none() && latitude.is_none() => Element::Other,
        _ => Element::Node(id, place(id, longitude, latitude)?),
    })
}

fn place(id: i64, longitude: Value, latitude: Value) -> Result<[f64; 2], Fault> {
    let owner = format_args!("node {id}");
    Ok([number(longitude, "lon", owner)?, number(latitude, "lat", owner)?])
}

fn number<T: FromStr>(value: Value, name: &str, owner: std::fmt::Arguments) -> Result<T, Fault> {
    let value = value.ok_or_else(|| Fault::damaged(format_args!("{owner} has no {name}")))?;
    let wrong = |_| Fault::damaged(format_args!("the {name} of {owner} is no number: \"{value}\""));
    value.trim().parse().map_err(wrong)
}

fn attributes<'a, const N: usize>(
    tag: &'a BytesStart,
    names: [&str; N],
) -> Result<[Value<'a>; N], Fault> {
    let mut values = [const { None }; N];
    // The check for repeated names is quadratic.
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute
            .map_err(|error| Fault::damaged(format_args!("in <{}>, {error}", tag.name().0)))?;
        if let Some(place) = names.iter().position(|&name| name == attribute.key.0) {
            // Declared entities are never expanded, and stay as they are written.
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            values[place] = Some(value.unwrap_or(attribute.value));
        }
    }
    Ok(values)
}
