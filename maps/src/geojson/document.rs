//! Parses GeoJSON a feature at a time: a collection, a feature or a geometry, or a run of those.

use std::fmt;

use glam::DVec3;
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map as Members, Value};

use super::properties::Properties;
use crate::Fault;
use crate::error::quotable;
use crate::open::UNKNOWN_KIND;
use crate::survey::Polygon;

pub(crate) const MAX_BYTES: u64 = 2 << 30;
pub(crate) const SIZE_LIMIT: Fault = Fault::PastLimit("GeoJSON is at most 2 GiB");
const MAX_FEATURES: usize = 10_000_000;
const FEATURE_LIMIT: &str = "GeoJSON has at most 10 million features";
/// A value takes many times its text in memory.
const MAX_VALUE_BYTES: usize = 32 << 20;
const MAX_MEMBERS: usize = 1000;
/// Far off the globe in any unit, and small enough to calculate with.
const MAX_COORDINATE: f64 = 1.0e12;

pub(super) enum Shape {
    Point(DVec3),
    Line(Vec<DVec3>),
    Polygon(Polygon),
}

impl Shape {
    pub fn points_mut(&mut self) -> Box<dyn Iterator<Item = &mut DVec3> + '_> {
        match self {
            Self::Point(point) => Box::new(std::iter::once(point)),
            Self::Line(line) => Box::new(line.iter_mut()),
            Self::Polygon(polygon) => {
                Box::new(polygon.outline.iter_mut().chain(polygon.holes.iter_mut().flatten()))
            }
        }
    }
}

pub(super) struct Feature {
    /// From 1.
    pub number: usize,
    pub properties: Properties,
    pub shapes: Vec<Shape>,
}

impl Feature {
    pub fn source(&self) -> String {
        match &self.properties.id {
            Some(id) => format!("feature/{id}"),
            None => format!("feature #{}", self.number),
        }
    }

    pub fn invalid(&self, problem: impl fmt::Display) -> Fault {
        Fault::Invalid(format!("{}: {problem}", self.source()))
    }
}

#[derive(Default)]
pub(super) struct Document {
    /// A collection's members, but for its features.
    pub members: Members<String, Value>,
    pub features: Vec<Feature>,
}

pub(crate) fn is_json(head: &[u8]) -> bool {
    crate::text::first_sign(head).is_some_and(|sign| ['{', RECORD_SEPARATOR].contains(&sign.into()))
}

/// Comes before each feature of a GeoJSON text sequence.
const RECORD_SEPARATOR: char = '\u{1e}';

pub(super) fn parse(mut text: String) -> Result<Document, Fault> {
    if text.contains(RECORD_SEPARATOR) {
        text = text.replace(RECORD_SEPARATOR, " ");
    }
    if text.contains("NaN") || text.contains("Infinity") {
        text = without_non_numbers(&text);
    }
    let (mut document, mut objects) =
        (Document::default(), serde_json::Deserializer::from_str(&text));
    while objects.end().is_err() {
        let Object { members, features } = objects.deserialize_map(ObjectVisitor).map_err(fault)?;
        if members.iter().map(|(_, raw)| raw.get().len()).sum::<usize>() > MAX_VALUE_BYTES {
            return Err(VALUE_LIMIT);
        }
        let members = members
            .into_iter()
            .map(|(name, raw)| Ok((name, value(raw)?)))
            .collect::<Result<Members<_, _>, Fault>>()?;
        let kind = members.get("type").and_then(Value::as_str);
        match features {
            Some(features) if kind.is_none_or(|kind| kind == "FeatureCollection") => {
                features.into_iter().try_for_each(|raw| document.add(value(raw)?))?;
                document.members.extend(members);
            }
            None if kind == Some("Feature")
                || members.contains_key("coordinates")
                || members.contains_key("geometries") =>
            {
                document.members.extend(members.get("crs").map(|crs| ("crs".into(), crs.clone())));
                document.add(members.into())?;
            }
            _ => return Err(UNKNOWN_KIND),
        }
    }
    Ok(document)
}

/// Python writes a table's gaps as `NaN`, which is not JSON.
fn without_non_numbers(mut rest: &str) -> String {
    let (mut text, mut is_quoted, mut is_escaped) =
        (String::with_capacity(rest.len()), false, false);
    while let Some(character) = rest.chars().next() {
        let mut words = ["NaN", "Infinity", "-Infinity"].into_iter().filter(|_| !is_quoted);
        if let Some(after) = words.find_map(|word| rest.strip_prefix(word)) {
            text += "null";
            rest = after;
            continue;
        }
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        text.push(character);
        rest = &rest[character.len_utf8()..];
    }
    text
}

const VALUE_LIMIT: Fault = Fault::PastLimit("a GeoJSON feature or member is at most 32 MiB");

fn value(raw: &RawValue) -> Result<Value, Fault> {
    if raw.get().len() > MAX_VALUE_BYTES {
        Err(VALUE_LIMIT)
    } else {
        serde_json::from_str(raw.get()).map_err(fault)
    }
}

fn fault(error: serde_json::Error) -> Fault {
    match error.to_string() {
        _ if error.is_eof() => Fault::CutShort,
        text if text.starts_with(FEATURE_LIMIT) => Fault::PastLimit(FEATURE_LIMIT),
        text if text.starts_with("recursion limit") => {
            Fault::PastLimit("GeoJSON nests at most 127 deep")
        }
        text => Fault::damaged(text),
    }
}

impl Document {
    fn add(&mut self, value: Value) -> Result<(), Fault> {
        if self.features.len() == MAX_FEATURES {
            return Err(Fault::PastLimit(FEATURE_LIMIT));
        }
        let number = self.features.len() + 1;
        let mut feature =
            Feature { number, properties: Properties::of(&value), shapes: Vec::new() };
        let geometry = if value["type"] == "Feature" || value.get("geometry").is_some() {
            &value["geometry"]
        } else {
            &value
        };
        add_shapes(geometry, &mut feature.shapes).map_err(|problem| feature.invalid(problem))?;
        self.features.push(feature);
        Ok(())
    }
}

fn add_shapes(geometry: &Value, shapes: &mut Vec<Shape>) -> Result<(), String> {
    let kind = geometry["type"].as_str().unwrap_or("");
    if kind == "GeometryCollection" {
        return list(&geometry["geometries"])?.iter().try_for_each(|part| add_shapes(part, shapes));
    }
    if geometry.is_null() {
        return Ok(());
    }
    let coordinates = &geometry["coordinates"];
    let parts = if kind.starts_with("Multi") {
        list(coordinates)?
    } else {
        std::slice::from_ref(coordinates)
    };
    for part in parts {
        match kind.trim_start_matches("Multi") {
            "Point" | "LineString" | "Polygon" if list(part)?.is_empty() => {}
            "Point" => shapes.push(Shape::Point(position(part)?)),
            "LineString" => shapes.push(Shape::Line(line(part)?)),
            "Polygon" => {
                let mut holes = list(part)?.iter().map(ring).collect::<Result<Vec<_>, _>>()?;
                shapes.push(Shape::Polygon(Polygon { outline: holes.remove(0), holes }));
            }
            _ => return Err(format!("\"{}\" is not a type of geometry", quotable(kind))),
        }
    }
    Ok(())
}

fn list(value: &Value) -> Result<&[Value], String> {
    value
        .as_array()
        .map(Vec::as_slice)
        .ok_or_else(|| format!("expected a list of coordinates, not {}", quotable(value)))
}

fn line(value: &Value) -> Result<Vec<DVec3>, String> {
    list(value)?.iter().map(position).collect()
}

fn ring(value: &Value) -> Result<Vec<DVec3>, String> {
    let mut corners = line(value)?;
    if corners.first() == corners.last() {
        corners.pop();
    }
    if corners.len() < 3 {
        Err("a polygon's ring needs three corners or more".into())
    } else {
        Ok(corners)
    }
}

fn position(value: &Value) -> Result<DVec3, String> {
    let at = |axis: usize| {
        super::properties::number(&value[axis]).filter(|number| number.abs() < MAX_COORDINATE)
    };
    let height = if value[2].is_null() { Some(0.0) } else { at(2) };
    match (at(0), at(1), height) {
        (Some(x), Some(y), Some(z)) => Ok(DVec3::new(x, y, z)),
        _ => Err(format!("a position must be two or three numbers, not {}", quotable(value))),
    }
}

/// An object whose members are not yet parsed.
struct Object<'a> {
    members: Vec<(String, &'a RawValue)>,
    features: Option<Vec<&'a RawValue>>,
}

struct ObjectVisitor;

impl<'a> Visitor<'a> for ObjectVisitor {
    type Value = Object<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a GeoJSON object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Object<'a>, A::Error> {
        let mut object = Object { members: Vec::new(), features: None };
        while let Some(name) = members.next_key::<String>()? {
            if name == "features" {
                object.features.get_or_insert_default().extend(members.next_value::<Features>()?.0);
            } else if object.members.len() < MAX_MEMBERS {
                object.members.push((name, members.next_value()?));
            } else {
                return Err(A::Error::custom("an object has over 1,000 members"));
            }
        }
        Ok(object)
    }
}

struct Features<'a>(Vec<&'a RawValue>);

impl<'a> serde::Deserialize<'a> for Features<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Features<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of features")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut features: A) -> Result<Self, A::Error> {
        while let Some(feature) = features.next_element()? {
            if self.0.len() == MAX_FEATURES {
                return Err(A::Error::custom(FEATURE_LIMIT));
            }
            self.0.push(feature);
        }
        Ok(self)
    }
}
