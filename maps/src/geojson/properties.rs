//! What a feature's properties mean. They are turned into OpenStreetMap's tags, so one set of rules
//! reads both.

use serde_json::Value;

use super::lanes::Record;
use crate::error::quotable;
use crate::survey::tags::{Tags, Usage};

/// The first of these that a feature has is its id.
const ID_KEYS: [&str; 6] = ["id", "@id", "osm_id", "_id", "fid", "objectid"];
/// The first of these that a feature has says what it is, unless it has `highway`.
const KIND_KEYS: [&str; 4] = ["kind", "fclass", "class", "type"];

#[derive(Default)]
pub(super) struct Properties {
    pub id: Option<String>,
    pub tags: Tags,
    /// Whether it shows signs of coming from OpenStreetMap.
    pub is_from_osm: bool,
    /// Whether it has OpenStreetMap's classes, and not only our kinds.
    pub is_mapped: bool,
    pub zone: Option<Usage>,
    /// A finished lane or work point, or what is wrong with it.
    pub record: Option<Box<Result<Record, String>>>,
}

/// Attribute tables often hold numbers as text.
pub(super) fn number(value: &Value) -> Option<f64> {
    value
        .as_f64()
        .or_else(|| value.as_str()?.trim().replace(',', ".").parse().ok())
        .filter(|number| number.is_finite())
}

pub(super) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        // A table with gaps turns its whole numbers into floats.
        Value::Number(number) => Some(number.to_string().trim_end_matches(".0").to_owned()),
        Value::Bool(truth) => Some(if *truth { "yes" } else { "no" }.into()),
        Value::Array(values) => values.first().and_then(text),
        _ => None,
    }
}

impl Properties {
    pub fn of(feature: &Value) -> Self {
        let pairs = pairs(&feature["properties"]);
        let get = |key: &str| {
            pairs.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
        };
        let id = text(&feature["id"])
            .or_else(|| ID_KEYS.into_iter().find_map(get).map(Into::into))
            .map(quotable);
        let record = Record::of(&feature["properties"]).map(Box::new);
        let mut tags = Tags::default();
        for (key, value) in pairs.iter().filter(|_| record.is_none()) {
            // These letters are those of Geofabrik's shapefiles.
            let value = match (key.as_str(), value.as_str()) {
                ("oneway", "F") | ("bridge" | "tunnel", "T") => "yes",
                ("oneway", "T") => "-1",
                ("bridge" | "tunnel", "F") => "no",
                ("highway", "road") => "residential",
                (_, value) => value,
            };
            tags.add(key, value);
        }
        let is_mapped = get("highway").or(get("fclass")).is_some();
        if let Some(kind) = KIND_KEYS.into_iter().find_map(get) {
            add_kind(&mut tags, kind);
        }
        let density = |key| {
            get(key)
                .and_then(|value| number(&value.into()))
                .map_or(100, |density| (density.min(100.0) * 100.0).round() as u16)
        };
        let zone = get("zone").map(|name| Usage::Zone {
            name: quotable(name),
            density_percent: ["people", "vehicles"].map(density),
        });
        let is_from_osm =
            ["@id", "osm_id", "osmid", "other_tags"].into_iter().any(|key| get(key).is_some());
        Self { id, tags, is_from_osm, is_mapped, zone, record }
    }
}

/// Adds the tags that one of our kinds stands for.
pub(super) fn add_kind(tags: &mut Tags, kind: &str) {
    let kind = kind.trim().to_ascii_lowercase().replace([' ', '-'], "_");
    let meant: &[(&str, &str)] = match kind.as_str() {
        "road" | "street" => &[("highway", "tertiary")],
        "sidewalk" | "pavement" => &[("highway", "footway"), ("footway", "sidewalk")],
        "crossing" | "crosswalk" => &[("highway", "footway"), ("footway", "crossing")],
        "stairs" => &[("highway", "steps")],
        "square" | "plaza" | "area" => &[("highway", "pedestrian")],
        "signal" => &[("highway", "traffic_signals")],
        "bench" => &[("amenity", "bench")],
        "shop" => &[("shop", "yes")],
        "park" => &[("leisure", "park")],
        other => &[("highway", other), ("landuse", other)],
    };
    meant.iter().for_each(|(key, value)| tags.add(key, value));
}

/// Keys in lower case and by their usual names, with those that are packed in another unpacked.
fn pairs(properties: &Value) -> Vec<(String, String)> {
    let objects = [properties, &properties["tags"]].into_iter().filter_map(Value::as_object);
    let mut pairs: Vec<(String, String)> =
        objects.flatten().filter_map(|(key, value)| Some((usual_key(key), text(value)?))).collect();
    let packed = pairs
        .iter()
        .find(|(key, _)| key == "other_tags")
        .map_or(String::new(), |(_, packed)| packed.replace("\\\\", "").replace("\\\"", ""));
    // GDAL writes "key"=>"value","key"=>"value".
    let quoted: Vec<&str> = packed.split('"').skip(1).step_by(2).collect();
    pairs.extend(quoted.as_chunks().0.iter().map(|&[key, value]| (key.into(), value.into())));
    pairs
}

fn usual_key(key: &str) -> String {
    match key.trim().to_ascii_lowercase().trim_start_matches("ext:") {
        "speed" | "speed_limit" | "max_speed" => "maxspeed",
        "one_way" => "oneway",
        "lanes_forward" => "lanes:forward",
        "lanes_backward" => "lanes:backward",
        "turn_lanes" => "turn:lanes",
        "sidewalks" => "sidewalk",
        key => key,
    }
    .to_owned()
}
