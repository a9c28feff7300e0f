//! What the tags say of a speed limit.

use super::Tags;
use crate::country::speeds::{self, KMH_PER_MPH, SpeedZone, UNLIMITED_KMH, WALKING_KMH};

const KMH_PER_KNOT: f64 = 1.852;
/// The keys to try after the directional key, from most to least specific.
const KEYS: [&str; 6] = [
    "maxspeed:motorcar",
    "maxspeed",
    "maxspeed:type",
    "source:maxspeed",
    "zone:maxspeed",
    "zone:traffic",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Limit {
    MetresPerHour(u32),
    /// The limit of a zone in the map's own country.
    Local(SpeedZone),
    /// The limit of a zone in a country whose limits are not known.
    Usual(SpeedZone),
}

impl Limit {
    fn of_kmh(kmh: f64) -> Option<Self> {
        (3.0..=300.0).contains(&kmh).then(|| Self::MetresPerHour((kmh * 1000.0).round() as u32))
    }
}

impl Tags {
    /// Along the way, and against it.
    pub(super) fn limits(&self) -> [Option<Limit>; 2] {
        let either = KEYS.into_iter().find_map(|key| self.limit(key));
        ["maxspeed:forward", "maxspeed:backward"].map(|key| self.limit(key).or(either))
    }

    pub(super) fn limit(&self, key: &str) -> Option<Limit> {
        match self.quantity(key) {
            Some((speed, unit)) if unit.contains("mph") => Limit::of_kmh(speed * KMH_PER_MPH),
            Some((speed, unit)) if unit.contains("knots") => Limit::of_kmh(speed * KMH_PER_KNOT),
            Some((speed, "m/s")) => Limit::of_kmh(speed * 3.6),
            Some((speed, _)) => Limit::of_kmh(speed),
            None => named_limit(self.get(key).split([';', '|']).next()?.trim()),
        }
    }
}

/// Reads a value such as `walk`, `ru:urban` or `de:zone30`.
fn named_limit(value: &str) -> Option<Limit> {
    let (region, name) = match value.split_once(':') {
        Some((region, name)) if region != "zone" => (region, name),
        _ => ("", value),
    };
    let zone = match name {
        "walk" => return Limit::of_kmh(WALKING_KMH.into()),
        "none" => return Limit::of_kmh(UNLIMITED_KMH.into()),
        "bicycle_road" | "cyclestreet" | "school" | "zone" => return Limit::of_kmh(30.0),
        "urban_motorway" | "urban_trunk" => return Limit::of_kmh(80.0),
        "urban" | "nsl_restricted" => SpeedZone::Urban,
        "rural" | "nsl_single" | "national" | "nsl" => SpeedZone::Rural,
        "trunk" | "nsl_dual" | "expressway" | "motorroad" => SpeedZone::Trunk,
        "motorway" | "express" => SpeedZone::Motorway,
        "living_street" | "living_zone" => SpeedZone::LivingStreet,
        _ => {
            let number = name.strip_prefix("zone").unwrap_or(name).trim_start_matches([':', '_']);
            return Limit::of_kmh(number.parse::<f64>().ok()? * speeds::kmh_per_unit(region));
        }
    };
    // Only Britain has a "national speed limit".
    let region = if region.is_empty() && name.starts_with("nsl") { "gb" } else { region };
    match zone.kmh_in(region) {
        Some(kmh) => Limit::of_kmh(kmh),
        None if region.is_empty() => Some(Limit::Local(zone)),
        None => Some(Limit::Usual(zone)),
    }
}
