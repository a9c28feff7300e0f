//! What an element's tags mean. A value that cannot be understood counts as absent.

mod barrier;
mod land;
mod path;
mod road;

pub(crate) use land::Usage;
pub(crate) use path::{Path, PathClass};
pub(crate) use road::{Road, RoadClass};

/// The keys that are read, in order. Others are never stored.
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "access", "amenity", "area", "barrier", "bridge", "building", "bus", "busyness", "crossing",
    "crossing:island", "crossing:signals", "cycleway", "except", "foot", "footway", "highway",
    "indoor", "junction", "kerb", "landuse", "lane_width", "lanes", "lanes:backward",
    "lanes:both_ways", "lanes:forward", "layer", "leisure", "location", "locked", "maxspeed",
    "maxspeed:backward", "maxspeed:forward", "maxspeed:type", "maxwidth", "maxwidth:physical",
    "motor_vehicle", "motorcar", "motorroad", "name", "noexit", "oneway", "oneway:motor_vehicle",
    "oneway:motorcar", "oneway:vehicle", "path", "place", "public_transport", "restriction",
    "restriction:motor_vehicle", "restriction:motorcar", "service", "shop", "sidewalk",
    "sidewalk:both", "sidewalk:left", "sidewalk:right", "traffic_calming", "tunnel", "turn:lanes",
    "turn:lanes:backward", "turn:lanes:forward", "type", "vehicle", "width",
];
const MAX_LAYER: i8 = 5;
const METRES_PER_FOOT: f64 = 0.3048;

bitflags::bitflags! {
    /// What a node is, besides a point of a way.
    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub(crate) struct Marks: u16 {
        const SIGNAL = 1;
        const CROSSING = 1 << 1;
        const BUS_STOP = 1 << 2;
        const BENCH = 1 << 3;
        const SHOP = 1 << 4;
        /// A road really ends here.
        const TURNING_PLACE = 1 << 5;
        /// A way runs off the map here.
        const EDGE = 1 << 6;
        /// A crossing here has an island.
        const ISLAND = 1 << 7;
        const STOPS_CARS = 1 << 8;
        const STOPS_PEOPLE = 1 << 9;
        const BARRIER = Self::STOPS_CARS.bits() | Self::STOPS_PEOPLE.bits();
        const PLACES = Self::BUS_STOP.bits() | Self::BENCH.bits() | Self::SHOP.bits();
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Highway {
    pub kind: HighwayKind,
    pub bridge: bool,
    pub tunnel: bool,
    /// Whether a crossing that it is, or that goes over it, has an island.
    pub has_island: bool,
    /// Storeys above the ground, or below it.
    pub level: i8,
    busyness_percent: u16,
}

impl Highway {
    /// Multiplies what is usual for its class.
    pub fn busyness(&self) -> f32 {
        f32::from(self.busyness_percent) / 100.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HighwayKind {
    Road(Road),
    Path(Path),
}

/// Whether the public may use a way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Open,
    /// For those who have business there.
    Destination,
    Private,
    Closed,
}

impl Access {
    /// The share of the usual busyness that such a way has.
    pub fn share(self) -> f32 {
        match self {
            Self::Open => 1.0,
            Self::Destination => 0.3,
            Self::Private | Self::Closed => 0.0,
        }
    }
}

/// Whether a turn restriction names what is forbidden, or all that is allowed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rule {
    No,
    Only,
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

/// No more of a street's name is kept.
const NAME_LETTERS: usize = 80;

impl Tags {
    /// The first value of a key holds.
    pub fn add(&mut self, key: &str, value: &str) {
        if let Ok(place) = KEYS.binary_search(&key)
            && self.get(key).is_empty()
            && !value.trim().is_empty()
        {
            let value = match key {
                "name" => {
                    crate::printable(&value.trim().chars().take(NAME_LETTERS).collect::<String>())
                }
                _ => value.trim().to_ascii_lowercase(),
            };
            self.0.push((KEYS[place], value));
        }
    }

    /// The same, as the kind of way that `other` is.
    pub fn with_class_of(&self, other: &Self) -> Self {
        other.0.iter().chain(&self.0).map(|(key, value)| (*key, value.as_str())).collect()
    }

    /// The value, or nothing.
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

    /// The number that a value starts with, and the rest of its first alternative.
    fn quantity(&self, key: &str) -> Option<(f64, &str)> {
        let value = self.get(key).split([';', '|']).next()?;
        let digits = value.find(|c| !matches!(c, '0'..='9' | '.' | ',' | '-' | '+'));
        let (number, unit) = value.split_at(digits.unwrap_or(value.len()));
        Some((number.replace(',', ".").parse().ok()?, unit.trim()))
    }

    /// The key of a number of a way that is given, and is unreadable or beyond belief.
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
        let metres = match self.quantity(key)? {
            (metres, "" | "m") => metres,
            (feet, unit) if unit.starts_with(['\'', 'f']) => feet * METRES_PER_FOOT,
            _ => return None,
        };
        range_m.contains(&metres).then(|| (metres * 100.0).round() as u16)
    }

    /// By the first of `keys` that says anything, so they go from the particular to the general.
    fn access(&self, keys: &[&str]) -> Access {
        let of_value = |value: &str| match value.trim() {
            "no" | "agricultural" | "forestry" | "emergency" | "psv" | "bus" | "military" => {
                Access::Closed
            }
            "private" | "permit" => Access::Private,
            "destination" | "delivery" | "customers" => Access::Destination,
            _ => Access::Open,
        };
        self.first_of(keys).split(';').map(of_value).min().unwrap_or(Access::Open)
    }

    fn busyness_percent(&self) -> u16 {
        self.quantity("busyness").map_or(100, |(share, _)| (share.min(50.0) * 100.0).round() as u16)
    }

    pub fn marks(&self) -> Marks {
        let mut marks = Marks::empty();
        if self.0.is_empty() {
            return marks;
        }
        let (highway, amenity, crossing) =
            (self.get("highway"), self.get("amenity"), self.get("crossing"));
        let has_lights = crossing == "traffic_signals" || self.is_set("crossing:signals");
        marks.set(Marks::SIGNAL, highway == "traffic_signals" || has_lights);
        marks.set(Marks::CROSSING, highway == "crossing" && crossing != "no");
        let is_platform = self.get("public_transport") == "platform" && self.is_set("bus");
        marks.set(Marks::BUS_STOP, highway == "bus_stop" || is_platform);
        marks.set(Marks::BENCH, amenity == "bench");
        let serves = matches!(amenity, "cafe" | "restaurant" | "fast_food" | "pharmacy");
        marks.set(Marks::SHOP, self.is_set("shop") || serves);
        let turns = matches!(highway, "turning_circle" | "turning_loop") || self.is_set("noexit");
        marks.set(Marks::TURNING_PLACE, turns);
        marks.set(Marks::ISLAND, self.has_island());
        marks | self.barrier()
    }

    fn has_island(&self) -> bool {
        let lists = |key| self.get(key).split(';').any(|value| value.trim() == "island");
        let is_denied = self.get("crossing:island") == "no";
        self.is_set("crossing:island")
            || (!is_denied && (lists("crossing") || lists("traffic_calming")))
    }

    /// Whether it is a bridge, whether a tunnel, and its level.
    fn height(&self) -> (bool, bool, i8) {
        let bridge = self.is_set("bridge");
        let bored = self.is_set("tunnel") && self.get("tunnel") != "building_passage";
        let tunnel = !bridge && (bored || self.get("location") == "underground");
        let layer = self.quantity("layer").map_or(0, |(layer, _)| layer as i8);
        let level = match (bridge, tunnel) {
            (true, _) => layer.clamp(1, MAX_LAYER),
            (_, true) => layer.clamp(-MAX_LAYER, -1),
            _ => 0,
        };
        (bridge, tunnel, level)
    }

    pub fn highway(&self) -> Option<Highway> {
        let road = self.road().map(HighwayKind::Road);
        let kind = road.or_else(|| self.path().map(HighwayKind::Path))?;
        let (bridge, tunnel, level) = self.height();
        let (has_island, busyness_percent) = (self.has_island(), self.busyness_percent());
        Some(Highway { kind, bridge, tunnel, has_island, level, busyness_percent })
    }

    pub fn is_multipolygon(&self) -> bool {
        self.get("type") == "multipolygon"
    }

    /// What a relation asks of cars, if it is a turn restriction that binds them at all times.
    pub fn rule(&self) -> Option<Rule> {
        let mut exempt = self.get("except").split(';').map(str::trim);
        if !self.get("type").starts_with("restriction")
            || exempt.any(|who| matches!(who, "motorcar" | "motor_vehicle"))
        {
            return None;
        }
        let keys = ["restriction:motorcar", "restriction:motor_vehicle", "restriction"];
        match self.first_of(&keys) {
            value if value.ends_with("_on_red") => None,
            value if value.starts_with("no_") => Some(Rule::No),
            value => value.starts_with("only_").then_some(Rule::Only),
        }
    }
}
