//! What an element's tags mean. A value that cannot be understood counts as absent.

mod access;
mod barrier;
mod building;
mod height;
mod land;
mod lanes;
mod marks;
mod modes;
mod notes;
mod path;
mod restriction;
mod road;
mod speed;

pub(crate) use access::Access;
pub(crate) use barrier::LineBarrier;
pub(crate) use building::{Occupancy, Structure};
use height::Height;
pub(crate) use land::Usage;
pub(crate) use marks::Marks;
pub(crate) use modes::RouteTags;
use notes::Notes;
pub(crate) use path::{Path, PathClass};
pub(crate) use restriction::Rule;
pub(crate) use road::{Road, RoadClass};
pub(crate) use speed::Limit;

/// The keys that are read, in order. Others are never stored.
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "access", "access:backward", "access:conditional", "access:forward", "access:lanes",
    "access:lanes:backward", "access:lanes:forward", "amenity", "area", "barrier", "bicycle",
    "bicycle:lanes", "bicycle:lanes:backward", "bicycle:lanes:forward", "bridge", "building",
    "building:levels", "building:min_level", "bus", "bus:lanes", "bus:lanes:backward",
    "bus:lanes:forward", "busway", "busway:both", "busway:left", "busway:right", "busyness",
    "conveying", "crossing", "crossing:island", "crossing:signals", "crossing_ref", "cycleway",
    "date_off", "date_on", "day_off", "day_on", "direction", "entrance", "except", "foot",
    "foot:backward", "foot:conditional", "foot:forward", "footway", "give_way:direction", "height",
    "highway", "hour_off", "hour_on", "indoor", "interval", "junction", "kerb", "landuse",
    "lane_width", "lanes", "lanes:backward", "lanes:both_ways", "lanes:bus", "lanes:bus:backward",
    "lanes:bus:forward", "lanes:forward", "lanes:psv", "lanes:psv:backward", "lanes:psv:forward",
    "layer", "leisure", "level", "location", "locked", "maxspeed", "maxspeed:backward",
    "maxspeed:conditional", "maxspeed:forward", "maxspeed:motorcar", "maxspeed:type", "maxwidth",
    "maxwidth:physical", "min_height", "motor_vehicle", "motor_vehicle:backward",
    "motor_vehicle:conditional", "motor_vehicle:forward", "motor_vehicle:lanes",
    "motor_vehicle:lanes:backward", "motor_vehicle:lanes:forward", "motorcar", "motorcar:backward",
    "motorcar:conditional", "motorcar:forward", "motorcar:lanes", "motorcar:lanes:backward",
    "motorcar:lanes:forward", "motorroad", "name", "noexit", "oneway", "oneway:bicycle",
    "oneway:bus", "oneway:conditional", "oneway:foot", "oneway:motor_vehicle", "oneway:motorcar",
    "oneway:psv", "oneway:vehicle", "parking:both", "parking:lane:both", "parking:lane:left",
    "parking:lane:right", "parking:left", "parking:right", "path", "place", "priority_road",
    "priority_road:backward", "priority_road:forward", "psv", "psv:lanes", "psv:lanes:backward",
    "psv:lanes:forward", "public_transport", "railway", "ref", "restriction",
    "restriction:conditional", "restriction:motor_vehicle", "restriction:motor_vehicle:conditional",
    "restriction:motorcar", "restriction:motorcar:conditional", "restriction:vehicle", "route",
    "service", "shop", "sidewalk", "sidewalk:both", "sidewalk:left", "sidewalk:right",
    "source:maxspeed", "stop", "stop:direction", "time", "traffic_calming", "traffic_sign",
    "traffic_sign:direction", "traffic_signals", "tunnel", "turn:lanes", "turn:lanes:backward",
    "turn:lanes:forward", "type", "vehicle", "vehicle:backward", "vehicle:conditional",
    "vehicle:forward", "vehicle:lanes", "vehicle:lanes:backward", "vehicle:lanes:forward", "width",
    "zone:maxspeed", "zone:traffic",
];
const METRES_PER_FOOT: f64 = 0.3048;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Highway {
    pub kind: HighwayKind,
    pub bridge: bool,
    pub tunnel: bool,
    /// Whether this crossing, or a crossing over this road, has an island.
    pub has_island: bool,
    /// Storeys above the ground, or below it.
    pub level: i8,
    /// Says which of two ways that cross is on top.
    pub layer: i8,
    pub notes: Notes,
    busyness_percent: u16,
}

impl Highway {
    /// A multiplier of the default busyness of its class.
    pub fn busyness(&self) -> f32 {
        f32::from(self.busyness_percent) / 100.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HighwayKind {
    Road(Road),
    Path(Path),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tags(Vec<(&'static str, String)>);

impl<'a> FromIterator<(&'a str, &'a str)> for Tags {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        let mut tags = Self::default();
        pairs.into_iter().for_each(|(key, value)| tags.add(key, value));
        tags
    }
}

/// The maximum length of a stored street name.
const NAME_LETTERS: usize = 80;

impl Tags {
    /// If a key is repeated, its first value is kept.
    pub fn add(&mut self, key: &str, value: &str) {
        if let Ok(place) = KEYS.binary_search(&key)
            && self.get(key).is_empty()
            && !value.trim().is_empty()
        {
            let value = match key {
                "name" | "ref" => {
                    crate::printable(&value.trim().chars().take(NAME_LETTERS).collect::<String>())
                }
                _ => value.trim().to_ascii_lowercase(),
            };
            self.0.push((KEYS[place], value));
        }
    }

    /// These tags, with the class tags of `other` taking precedence.
    pub fn with_class_of(&self, other: &Self) -> Self {
        other.0.iter().chain(&self.0).map(|(key, value)| (*key, value.as_str())).collect()
    }

    /// The value, or an empty string.
    pub fn get(&self, key: &str) -> &str {
        debug_assert!(KEYS.binary_search(&key).is_ok());
        self.0.iter().find(|(known, _)| *known == key).map_or("", |(_, value)| value)
    }

    /// The value of the first of these keys that has one.
    fn first_of(&self, keys: &[&str]) -> &str {
        keys.iter().map(|key| self.get(key)).find(|value| !value.is_empty()).unwrap_or("")
    }

    fn is_set(&self, key: &str) -> bool {
        !matches!(self.get(key), "" | "no" | "false" | "0")
    }

    /// Whether a value is one of those that a key lists.
    fn lists(&self, key: &str, value: &str) -> bool {
        self.get(key).split(';').any(|listed| listed.trim() == value)
    }

    /// The number that a value starts with, and the rest of its first alternative.
    fn quantity(&self, key: &str) -> Option<(f64, &str)> {
        let value = self.get(key).split([';', '|']).next()?;
        let digits = value.find(|c| !matches!(c, '0'..='9' | '.' | ',' | '-' | '+'));
        let (number, unit) = value.split_at(digits.unwrap_or(value.len()));
        Some((number.replace(',', ".").parse().ok()?, unit.trim()))
    }

    /// The key of a way's numeric tag that is present but unreadable or implausible.
    pub fn unusable_number(&self, kind: &HighwayKind) -> Option<&'static str> {
        match kind {
            HighwayKind::Road(_) => self.unusable_road_number(),
            HighwayKind::Path(path) => {
                (path.width_cm.is_none() && !self.get("width").is_empty()).then_some("width")
            }
        }
    }

    fn count(&self, key: &str) -> Option<u8> {
        self.quantity(key).map(|(count, _)| count as u8).filter(|&count| count > 0)
    }

    fn centimetres(&self, key: &str, range_m: std::ops::RangeInclusive<f64>) -> Option<u16> {
        let metres = self.metres(key).filter(|metres| range_m.contains(metres))?;
        Some((metres * 100.0).round() as u16)
    }

    fn metres(&self, key: &str) -> Option<f64> {
        match self.quantity(key)? {
            (metres, "" | "m") => Some(metres),
            (feet, unit) if unit.starts_with(['\'', 'f']) => Some(feet * METRES_PER_FOOT),
            _ => None,
        }
    }

    fn busyness_percent(&self) -> u16 {
        self.quantity("busyness").map_or(100, |(share, _)| (share.min(50.0) * 100.0).round() as u16)
    }

    pub fn highway(&self) -> Option<Highway> {
        let road = self.road().map(HighwayKind::Road);
        let kind = road.or_else(|| self.path().map(HighwayKind::Path))?;
        let (Height { bridge, tunnel, level, layer }, notes) = (self.height(), self.notes(&kind));
        let (has_island, busyness_percent) = (self.has_island(), self.busyness_percent());
        Some(Highway { kind, bridge, tunnel, has_island, level, layer, notes, busyness_percent })
    }

    pub fn is_multipolygon(&self) -> bool {
        self.get("type") == "multipolygon"
    }
}
