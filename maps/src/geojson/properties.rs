//! Interprets a feature's properties. They are converted to OpenStreetMap tags, so one set of rules handles both.

use serde_json::Value;

use super::lanes::Record;
use super::places;
use crate::error::quotable;
use crate::json::{number, text};
use crate::osm::MainTag;
use crate::survey::tags::{Tags, Usage};

/// The first of these that a feature has is its id.
const ID_KEYS: [&str; 6] = ["id", "@id", "osm_id", "_id", "fid", "objectid"];
/// The first of these that a feature has says what it is, unless it has `highway`.
const KIND_KEYS: [&str; 4] = ["kind", "fclass", "class", "type"];
/// Other properties that are read, and are not tags.
const OWN_KEYS: [&str; 3] = ["zone", "people", "vehicles"];
/// How pandas writes a missing value when an OSMnx table is converted to text.
const PANDAS_GAPS: [&str; 3] = ["nan", "None", "<NA>"];

#[derive(Default)]
pub(super) struct Properties {
    pub id: Option<String>,
    pub tags: Tags,
    /// Whether it shows signs of coming from OpenStreetMap.
    pub is_from_osm: bool,
    /// Whether it has OpenStreetMap's classes, and not only our kinds.
    pub is_mapped: bool,
    /// Whether OSMnx reversed it, relative to the way whose tags it has.
    pub is_reversed: bool,
    /// Whether a tag has a list of values, as where OSMnx has merged ways.
    pub has_lists: bool,
    /// The OpenStreetMap tag that classifies it, such as `railway=tram`.
    pub main_tag: Option<String>,
    /// The property from `KIND_KEYS` that classifies it, such as `kind=kiosk`.
    pub kind: Option<String>,
    /// The names of its unrecognised properties. Empty if `is_mapped`.
    pub unread: Vec<String>,
    pub zone: Option<Usage>,
    /// A finished lane or work point, or what is wrong with it.
    pub record: Option<Box<Result<Record, String>>>,
    /// All its properties, if it is a finished building, door, spot or walk area.
    pub place: Option<Box<Value>>,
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
        let (mut tags, mut main_tag) = (Tags::default(), MainTag::default());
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
            if !KIND_KEYS.contains(&key.as_str()) {
                main_tag.add(key, value);
            }
        }
        let is_mapped = get("highway").or(get("fclass")).is_some();
        let kind = KIND_KEYS.into_iter().find_map(|key| Some((key, get(key)?)));
        if let Some((_, kind)) = kind {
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
        let is_drawn = !is_mapped && record.is_none();
        let unread = pairs.iter().map(|(key, _)| key).filter(|key| is_drawn && !is_read(key));
        Self {
            id,
            tags,
            is_from_osm,
            is_mapped,
            is_reversed: get("reversed")
                .is_some_and(|it| ["yes", "True", "true", "1"].contains(&it)),
            has_lists: has_lists(&feature["properties"]),
            main_tag: main_tag.name(),
            kind: kind.map(|(key, kind)| format!("{key}={}", quotable(kind))),
            unread: unread.map(quotable).collect(),
            zone,
            record,
            place: places::is_place(&feature["properties"])
                .then(|| feature["properties"].clone().into()),
        }
    }
}

fn is_tag(key: &str) -> bool {
    Tags::from_iter([(key, "yes")]) != Tags::default()
}

fn has_lists(properties: &Value) -> bool {
    let is_list = |value: &Value| match value {
        Value::Array(values) => values.len() > 1,
        Value::String(text) => text.starts_with('[') && text.contains(','),
        _ => false,
    };
    let mut pairs = properties.as_object().into_iter().flatten();
    pairs.any(|(key, value)| is_list(value) && key != "name" && is_tag(&normalised_key(key)))
}

fn is_read(key: &str) -> bool {
    is_tag(key)
        || [&ID_KEYS[..], &KIND_KEYS, &OWN_KEYS, &["other_tags"]]
            .iter()
            .any(|keys| keys.contains(&key))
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
        "bus_line" => &[("route", "bus")],
        "tram_line" => &[("route", "tram")],
        "bench" => &[("amenity", "bench")],
        "shop" => &[("shop", "yes")],
        "building" => &[("building", "yes")],
        "door" | "entrance" => &[("entrance", "yes")],
        "park" => &[("leisure", "park")],
        other => &[("highway", other), ("landuse", other)],
    };
    meant.iter().for_each(|(key, value)| tags.add(key, value));
}

/// The properties, with keys in lower case and normalised, and with nested tags unpacked.
fn pairs(properties: &Value) -> Vec<(String, String)> {
    let objects = [properties, &properties["tags"]].into_iter().filter_map(Value::as_object);
    let mut pairs: Vec<(String, String)> = objects
        .flatten()
        .filter_map(|(key, value)| Some((normalised_key(key), text(value)?)))
        .collect();
    if pairs.iter().any(|(key, _)| key == "osmid") {
        for (_, value) in &mut pairs {
            *value = first_of_python_list(value).to_owned();
        }
        pairs.retain(|(_, value)| !PANDAS_GAPS.contains(&value.as_str()));
    }
    let packed = pairs
        .iter()
        .find(|(key, _)| key == "other_tags")
        .map_or(String::new(), |(_, packed)| packed.replace("\\\\", "").replace("\\\"", ""));
    // GDAL writes "key"=>"value","key"=>"value".
    let quoted: Vec<&str> = packed.split('"').skip(1).step_by(2).collect();
    pairs.extend(quoted.as_chunks().0.iter().map(|&[key, value]| (key.into(), value.into())));
    pairs
}

/// OSMnx lists the values of the ways that it has merged, and some writers convert the list to text.
fn first_of_python_list(value: &str) -> &str {
    let Some(items) = value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        return value;
    };
    let items = items.trim_start();
    match items.chars().next() {
        Some(quote @ ('\'' | '"')) => items[1..].split(quote).next(),
        _ => items.split(',').next().map(str::trim),
    }
    .unwrap_or(value)
}

fn normalised_key(key: &str) -> String {
    match key.trim().to_ascii_lowercase().trim_start_matches("ext:") {
        "speed" | "speed_limit" | "max_speed" => "maxspeed",
        "one_way" => "oneway",
        "lanes_forward" => "lanes:forward",
        "lanes_backward" => "lanes:backward",
        "turn_lanes" => "turn:lanes",
        "sidewalks" => "sidewalk",
        "levels" | "building_levels" => "building:levels",
        key => key,
    }
    .to_owned()
}
