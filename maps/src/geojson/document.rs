//! Parses GeoJSON one feature at a time: a collection, a feature, a geometry, or a sequence of those.

use std::fmt;

use glam::DVec3;
use serde_json::{Map as Members, Value};

use super::properties::Properties;
use crate::Fault;
use crate::error::quotable;
use crate::json::{FEATURE_LIMIT, MAX_FEATURES, Object, number, value};
use crate::open::UNKNOWN_KIND;
use crate::survey::Polygon;

/// Far outside the globe in any unit, but small enough to calculate with.
const MAX_COORDINATE: f64 = 1.0e12;
/// The height of a two-number position, until `heights` assigns a real one.
const NO_HEIGHT: f64 = f64::NAN;
const NOT_GEOJSON: Fault = Fault::WrongKind(
    "GeoJSON, not TopoJSON or Esri JSON; convert it with QGIS or `ogr2ogr out.geojson FILE`",
);

pub(super) enum Shape {
    Point(DVec3),
    Line(Vec<DVec3>),
    Polygon(Polygon),
}

impl Shape {
    /// For a polygon, the points of its outline.
    pub fn points(&self) -> &[DVec3] {
        match self {
            Self::Point(point) => std::slice::from_ref(point),
            Self::Line(line) => line,
            Self::Polygon(polygon) => &polygon.outline,
        }
    }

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
    /// The feature's position in the file, counted from 1.
    pub number: usize,
    pub properties: Properties,
    pub shapes: Vec<Shape>,
}

impl Feature {
    pub fn lines(&self) -> impl Iterator<Item = &[DVec3]> {
        self.shapes.iter().filter(|shape| matches!(shape, Shape::Line(_))).map(Shape::points)
    }

    pub fn points_mut(&mut self) -> impl Iterator<Item = &mut DVec3> {
        self.shapes.iter_mut().flat_map(Shape::points_mut)
    }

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
pub(crate) struct Document {
    /// A collection's members, except its features.
    pub(super) members: Members<String, Value>,
    pub(super) features: Vec<Feature>,
    /// The coordinate systems that its collections, features and geometries name.
    pub(super) systems: Vec<String>,
}

pub(crate) fn parse<'a>(
    objects: impl Iterator<Item = Result<Object<'a>, Fault>>,
) -> Result<Document, Fault> {
    let mut document = Document::default();
    for object in objects {
        let Object { members, features, .. } = object?;
        let kind = members.get("type").and_then(Value::as_str);
        match features {
            Some(features) if kind.is_none_or(|kind| kind == "FeatureCollection") => {
                features.into_iter().try_for_each(|raw| document.add(value(raw)?))?;
                document.add_system(members.get("crs"));
                document.members.extend(members);
            }
            None if kind == Some("Feature")
                || members.contains_key("coordinates")
                || members.contains_key("geometries") =>
            {
                document.add(members.into())?;
            }
            _ if kind == Some("Topology") => return Err(NOT_GEOJSON),
            _ => return Err(UNKNOWN_KIND),
        }
    }
    Ok(document)
}

impl Document {
    fn add_system(&mut self, crs: Option<&Value>) {
        let name = crs.and_then(super::coordinates::declared);
        self.systems.extend(name.filter(|name| self.systems.last() != Some(name)));
    }

    fn add(&mut self, value: Value) -> Result<(), Fault> {
        if self.features.len() == MAX_FEATURES {
            return Err(Fault::PastLimit(FEATURE_LIMIT));
        }
        let number = self.features.len() + 1;
        let mut feature =
            Feature { number, properties: Properties::of(&value), shapes: Vec::new() };
        if value.get("attributes").is_some() && value.get("type").is_none() {
            return Err(NOT_GEOJSON);
        }
        let geometry = if value["type"] == "Feature" || value.get("geometry").is_some() {
            &value["geometry"]
        } else {
            &value
        };
        self.add_system(value.get("crs"));
        self.add_system(geometry.get("crs"));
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
    if corners.first().map(|it| it.truncate()) == corners.last().map(|it| it.truncate()) {
        corners.pop();
    }
    if corners.len() < 3 {
        Err("a polygon's ring needs three corners or more".into())
    } else {
        Ok(corners)
    }
}

fn position(value: &Value) -> Result<DVec3, String> {
    let at = |axis: usize| number(&value[axis]).filter(|number| number.abs() < MAX_COORDINATE);
    let height = if value[2].is_null() { Some(NO_HEIGHT) } else { at(2) };
    match (at(0), at(1), height) {
        (Some(x), Some(y), Some(z)) => Ok(DVec3::new(x, y, z)),
        _ => Err(format!("a position must be two or three numbers, not {}", quotable(value))),
    }
}
