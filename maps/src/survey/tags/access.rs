//! Who may use a way, or pass a barrier.

use super::Tags;

/// The access keys for cars, from most to least specific.
pub(super) const CAR_KEYS: [&str; 4] = ["motorcar", "motor_vehicle", "vehicle", "access"];
pub(super) const FOOT_KEYS: [&str; 2] = ["foot", "access"];
/// The access keys for each direction: along the way, and against it.
#[rustfmt::skip]
const DIRECTED_CAR_KEYS: [[&str; 8]; 2] = [
    ["motorcar:forward", "motorcar", "motor_vehicle:forward", "motor_vehicle",
     "vehicle:forward", "vehicle", "access:forward", "access"],
    ["motorcar:backward", "motorcar", "motor_vehicle:backward", "motor_vehicle",
     "vehicle:backward", "vehicle", "access:backward", "access"],
];

/// Whether the public may use a way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Open,
    /// Only for traffic with a destination there.
    Destination,
    Private,
    Closed,
}

impl Access {
    /// The busyness multiplier for a way with this access.
    pub fn share(self) -> f32 {
        match self {
            Self::Open => 1.0,
            Self::Destination => 0.3,
            Self::Private | Self::Closed => 0.0,
        }
    }

    fn of_one(value: &str) -> Option<Self> {
        Some(match value.trim() {
            "" | "yes" | "true" | "designated" | "permissive" | "official" | "public"
            | "unknown" | "use_sidepath" | "motorcar" | "motor_vehicle" | "variable" => Self::Open,
            "destination" | "delivery" | "customers" | "visitors" | "discouraged" => {
                Self::Destination
            }
            "private" | "permit" | "residents" | "resident" | "employees" | "staff" | "members"
            | "license" | "licence" | "restricted" | "service" => Self::Private,
            "no" | "false" | "agricultural" | "forestry" | "emergency" | "military" | "police" => {
                Self::Closed
            }
            value if names_other_vehicles(value) => Self::Closed,
            _ => return None,
        })
    }

    /// The most open of a list of values. An unknown value is assumed to restrict access.
    pub(super) fn of(value: &str) -> Self {
        let each = value.split(';').map(|one| Self::of_one(one).unwrap_or(Self::Destination));
        each.min().unwrap_or(Self::Open)
    }
}

fn names_other_vehicles(value: &str) -> bool {
    matches!(value, "psv" | "bus" | "taxi" | "hgv" | "goods" | "motorcycle" | "bicycle" | "tram")
}

impl Tags {
    /// The access from the first of `keys` that has a value.
    pub(super) fn access(&self, keys: &[&str]) -> Access {
        Access::of(self.first_of(keys))
    }

    pub(super) fn welcomes(&self, keys: &[&str]) -> bool {
        matches!(self.first_of(keys), "yes" | "designated" | "permissive" | "official")
    }

    /// For cars along the way, and against it.
    pub(super) fn car_access(&self) -> [Access; 2] {
        let is_reserved = self.get("service") == "emergency_access"
            || matches!(self.get("highway"), "busway" | "bus_guideway");
        DIRECTED_CAR_KEYS.map(|keys| match is_reserved && self.first_of(&keys[..6]).is_empty() {
            true if !self.welcomes(&keys) => Access::Closed,
            _ => self.access(&keys),
        })
    }

    /// The access for pedestrians beside a road.
    pub(super) fn sidewalk_access(&self, has_tagged_sidewalk: bool) -> Access {
        let is_for_vehicles = names_other_vehicles(self.first_of(&FOOT_KEYS));
        // These keep people off the carriageway, and not off a sidewalk that is known to be there.
        let is_for_carriageway = self.get("foot") == "no" || self.welcomes(&["bus", "psv"]);
        match self.access(&FOOT_KEYS) {
            Access::Closed if is_for_vehicles || (has_tagged_sidewalk && is_for_carriageway) => {
                Access::Open
            }
            access => access,
        }
    }

    pub(super) fn has_unknown_access(&self) -> bool {
        let values = [self.first_of(&CAR_KEYS), self.first_of(&FOOT_KEYS)];
        values.iter().flat_map(|value| value.split(';')).any(|one| Access::of_one(one).is_none())
    }
}
