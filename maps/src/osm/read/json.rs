//! OpenStreetMap JSON, as Overpass and the API write it.

use serde_json::Value;

use crate::Fault;
use crate::error::quotable;
use crate::json::{Object, number, text, value};
use crate::osm::element::{Element, Type, WayNode};
use crate::osm::extract::Extract;

/// A response with no elements is recognised by its other members.
pub(crate) fn is_json(object: &Object) -> bool {
    let has_version = object.members.contains_key("version");
    object.elements.as_ref().is_some_and(|elements| !elements.is_empty() || has_version)
}

/// One file may hold several consecutive responses.
pub(crate) fn read<'a>(
    objects: impl Iterator<Item = Result<Object<'a>, Fault>>,
) -> Result<Extract, Fault> {
    let mut extract = Extract::default();
    for object in objects {
        let object = object?;
        extract.remarks += usize::from(object.members.contains_key("remark"));
        for raw in object.elements.ok_or(crate::open::UNKNOWN_KIND)? {
            let fields = value(raw)?;
            match fields["type"].as_str().and_then(Type::named) {
                Some(of_type) => extract.add(element(&fields, of_type)?)?,
                // The API ends a response with such an element when it fails part way.
                None if fields.get("error").is_some() => extract.remarks += 1,
                None => extract.other_elements += 1,
            }
        }
    }
    Ok(extract)
}

fn element(fields: &Value, of_type: Type) -> Result<Element, Fault> {
    let name = of_type.name();
    let wrong =
        |owner: &str, problem: String| Fault::damaged(format_args!("{owner} has {problem}"));
    let id = id(&fields["id"]).map_err(|problem| wrong(&format!("a {name}"), problem))?;
    let in_element = |problem| wrong(&format!("{name} {id}"), problem);
    let mut element = Element::new(of_type, id);
    element.version = number(&fields["version"]).map_or(0, |version| version as u32);
    element.is_deleted = fields["visible"] == false;
    element.place = place(fields.get("center").unwrap_or(fields)).map_err(in_element)?;
    for (key, value) in fields["tags"].as_object().into_iter().flatten() {
        element.add_tag(key, &text(value).unwrap_or_default());
    }
    for node in way_nodes(fields).map_err(in_element)? {
        element.add_node(node)?;
    }
    for member in list(fields, "members").map_err(in_element)? {
        let Some(of_type) = member["type"].as_str().and_then(Type::named) else { continue };
        let role = member["role"].as_str().unwrap_or("");
        element.add_member(of_type, self::id(&member["ref"]).map_err(in_element)?, role)?;
        for node in way_nodes(member).map_err(in_element)? {
            element.add_member_node(node)?;
        }
    }
    Ok(element)
}

/// A way has the ids of its nodes, their positions, or both.
fn way_nodes(way: &Value) -> Result<Vec<WayNode>, String> {
    let (ids, places) = (list(way, "nodes")?, list(way, "geometry")?);
    if !ids.is_empty() && !places.is_empty() && ids.len() != places.len() {
        return Err(format!("{} nodes and {} positions", ids.len(), places.len()));
    }
    let node = |index: usize| {
        let place = places.get(index).map_or(Ok(None), place)?;
        Ok(WayNode { id: ids.get(index).map(id).transpose()?, place })
    };
    (0..ids.len().max(places.len())).map(node).collect()
}

fn list<'a>(fields: &'a Value, key: &str) -> Result<&'a [Value], String> {
    match &fields[key] {
        Value::Array(values) => Ok(values),
        Value::Null => Ok(&[]),
        other => Err(format!("no list as its {key}, but {}", quotable(other))),
    }
}

fn id(value: &Value) -> Result<i64, String> {
    let id = value.as_i64().or_else(|| text(value)?.parse().ok());
    id.ok_or_else(|| format!("an id that is not a whole number: {}", quotable(value)))
}

fn place(fields: &Value) -> Result<Option<[f64; 2]>, String> {
    let [longitude, latitude] = [&fields["lon"], &fields["lat"]];
    match (number(longitude), number(latitude)) {
        (Some(longitude), Some(latitude)) => Ok(Some([longitude, latitude])),
        _ if longitude.is_null() && latitude.is_null() => Ok(None),
        _ => Err(format!("a position that is not two numbers: {longitude}, {latitude}")),
    }
}
