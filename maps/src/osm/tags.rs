//! What an element's tags mean. A value that cannot be understood counts as absent.

/// The keys that are read. Others are never stored.
#[rustfmt::skip]
const KEYS: [&str; 31] = [
    "amenity", "area", "bridge", "bus", "crossing", "cycleway", "foot", "footway", "highway",
    "junction", "lanes", "lanes:backward", "lanes:both_ways", "lanes:forward", "layer", "location",
    "maxspeed", "maxspeed:forward", "motorroad", "oneway", "path", "public_transport", "service",
    "shop", "sidewalk", "sidewalk:both", "sidewalk:left", "sidewalk:right", "tunnel", "width",
    "indoor",
];
const MAX_LANES_EACH_WAY: u8 = 6;
const MAX_LAYER: i8 = 5;
const KMH_PER_MPH: f64 = 1.609_344;
const KMH_PER_KNOT: f64 = 1.852;
const WALKING_KMH: f64 = 7.0;
/// What people drive where there is no limit.
const UNLIMITED_KMH: f64 = 130.0;

/// What a node is, besides a point of a way.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Marks {
    pub signal: bool,
    pub crossing: bool,
    pub bus_stop: bool,
    pub bench: bool,
    pub shop: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Highway {
    pub kind: HighwayKind,
    pub bridge: bool,
    pub tunnel: bool,
    /// Storeys above the ground, or below it.
    pub level: i8,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum HighwayKind {
    Road(Road),
    Path(Path),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RoadClass {
    Motorway,
    Trunk,
    Primary,
    Secondary,
    Tertiary,
    Residential,
    LivingStreet,
    Service,
    /// A driveway or parking aisle.
    Driveway,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Road {
    pub class: RoadClass,
    /// With the way, and against it.
    pub lanes: [u8; 2],
    /// Two-way, but as wide as one lane.
    pub narrow: bool,
    pub limit_metres_per_hour: Option<u32>,
    pub roundabout: bool,
    /// Whether people may walk along it and over it.
    pub walkable: bool,
    /// Whether the tags give it a sidewalk on the left and on the right, if they say.
    pub sidewalks: [Option<bool>; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PathClass {
    PedestrianStreet,
    Sidewalk,
    Crossing,
    Footway,
    Steps,
    Trail,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Path {
    pub class: PathClass,
    pub width_cm: Option<u16>,
}

#[derive(Default)]
pub(super) struct Tags(Vec<(&'static str, String)>);

impl<'a> FromIterator<(&'a str, &'a str)> for Tags {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        let mut tags = Self::default();
        pairs.into_iter().for_each(|(key, value)| tags.add(key, value));
        tags
    }
}

impl Tags {
    pub fn add(&mut self, key: &str, value: &str) {
        if let Some(&key) = KEYS.iter().find(|&&known| known == key)
            && self.get(key).is_empty()
            && !value.trim().is_empty()
        {
            self.0.push((key, value.trim().to_ascii_lowercase()));
        }
    }

    /// The value, or nothing.
    fn get(&self, key: &str) -> &str {
        debug_assert!(KEYS.contains(&key));
        self.0.iter().find(|(known, _)| *known == key).map_or("", |(_, value)| value)
    }

    fn is_set(&self, key: &str) -> bool {
        !matches!(self.get(key), "" | "no" | "false" | "0")
    }

    /// The number that a value starts with, and the rest of its first alternative.
    fn quantity(&self, key: &str) -> Option<(f64, &str)> {
        let value = self.get(key).split([';', '|']).next()?;
        let digits = value.find(|c| !matches!(c, '0'..='9' | '.' | ',' | '-' | '+'));
        let (number, unit) = value.split_at(digits.unwrap_or(value.len()));
        Some((number.replace(',', ".").parse().ok()?, unit))
    }

    fn count(&self, key: &str) -> Option<u8> {
        self.quantity(key).map(|(count, _)| count as u8).filter(|&count| count > 0)
    }

    pub fn marks(&self) -> Marks {
        if self.0.is_empty() {
            return Marks::default();
        }
        let (highway, amenity) = (self.get("highway"), self.get("amenity"));
        Marks {
            signal: highway == "traffic_signals" || self.get("crossing") == "traffic_signals",
            crossing: highway == "crossing" && self.get("crossing") != "no",
            bus_stop: highway == "bus_stop"
                || (self.get("public_transport") == "platform" && self.is_set("bus")),
            bench: amenity == "bench",
            shop: self.is_set("shop")
                || matches!(amenity, "cafe" | "restaurant" | "fast_food" | "pharmacy"),
        }
    }

    pub fn highway(&self) -> Option<Highway> {
        let road = || self.road().map(HighwayKind::Road);
        let kind = road().or_else(|| self.path().map(HighwayKind::Path))?;
        let bridge = self.is_set("bridge");
        let bored = self.is_set("tunnel") && self.get("tunnel") != "building_passage";
        let tunnel = !bridge && (bored || self.get("location") == "underground");
        let layer = self.quantity("layer").map_or(0, |(layer, _)| layer as i8);
        let level = match (bridge, tunnel) {
            (true, _) => layer.clamp(1, MAX_LAYER),
            (_, true) => layer.clamp(-MAX_LAYER, -1),
            _ => 0,
        };
        Some(Highway { kind, bridge, tunnel, level })
    }

    fn road(&self) -> Option<Road> {
        let highway = self.get("highway");
        let class = match highway {
            _ if self.get("area") == "yes" => return None,
            "motorway" | "motorway_link" => RoadClass::Motorway,
            "trunk" | "trunk_link" => RoadClass::Trunk,
            "primary" | "primary_link" => RoadClass::Primary,
            "secondary" | "secondary_link" => RoadClass::Secondary,
            "tertiary" | "tertiary_link" => RoadClass::Tertiary,
            "unclassified" | "residential" => RoadClass::Residential,
            "living_street" => RoadClass::LivingStreet,
            "service" if matches!(self.get("service"), "" | "alley") => RoadClass::Service,
            "service" => RoadClass::Driveway,
            _ => return None,
        };
        let roundabout = matches!(self.get("junction"), "roundabout" | "circular");
        let one_way = self.count("lanes").unwrap_or(if highway == "motorway" { 2 } else { 1 });
        let lanes = match self.get("oneway") {
            "yes" | "true" | "1" => [one_way, 0],
            "-1" | "reverse" => [0, one_way],
            "" if roundabout || highway == "motorway" => [one_way, 0],
            _ => self.two_way_lanes(),
        };
        let limit_kmh = self.speed_kmh("maxspeed").or_else(|| self.speed_kmh("maxspeed:forward"));
        Some(Road {
            class,
            lanes: lanes.map(|count| count.min(MAX_LANES_EACH_WAY)),
            narrow: lanes == [1, 1] && self.count("lanes") == Some(1),
            limit_metres_per_hour: limit_kmh.map(|kmh| (kmh * 1000.0).round() as u32),
            roundabout,
            walkable: class != RoadClass::Motorway && !self.is_set("motorroad"),
            sidewalks: [("left", "sidewalk:left"), ("right", "sidewalk:right")]
                .map(|(side, key)| self.sidewalk(side, key)),
        })
    }

    fn two_way_lanes(&self) -> [u8; 2] {
        let shared = self.count("lanes:both_ways").unwrap_or(0);
        let total = self.count("lanes").unwrap_or(0).saturating_sub(shared);
        let backward = self.count("lanes:backward");
        let forward = self.count("lanes:forward");
        let forward = forward.unwrap_or(total.saturating_sub(backward.unwrap_or(total / 2)));
        [forward.max(1), backward.unwrap_or(total.saturating_sub(forward)).max(1)]
    }

    fn speed_kmh(&self, key: &str) -> Option<f64> {
        let kmh = match (self.quantity(key), self.get(key)) {
            (Some((speed, unit)), _) if unit.contains("mph") => speed * KMH_PER_MPH,
            (Some((speed, unit)), _) if unit.contains("knots") => speed * KMH_PER_KNOT,
            (Some((speed, _)), _) => speed,
            (None, "walk") => WALKING_KMH,
            (None, "none") => UNLIMITED_KMH,
            (None, zone) if zone.ends_with(":urban") => 50.0,
            (None, zone) if zone.ends_with(":rural") => 90.0,
            _ => return None,
        };
        (3.0..=300.0).contains(&kmh).then_some(kmh)
    }

    fn sidewalk(&self, side: &str, side_key: &str) -> Option<bool> {
        let mut values =
            [side_key, "sidewalk:both", "sidewalk"].map(|key| self.get(key)).into_iter();
        match values.find(|value| !value.is_empty()) {
            Some("yes" | "both") => Some(true),
            Some(named @ ("left" | "right")) => Some(named == side),
            Some("no" | "none" | "separate") => Some(false),
            _ => matches!(self.get("foot"), "no" | "use_sidepath").then_some(false),
        }
    }

    fn path(&self) -> Option<Path> {
        let is = |role| ["footway", "path", "cycleway"].iter().any(|key| self.get(key) == role);
        let welcome = matches!(self.get("foot"), "yes" | "designated" | "permissive");
        let class = match self.get("highway") {
            _ if self.get("foot") == "no" || self.is_set("indoor") => return None,
            "cycleway" | "bridleway" if !welcome => return None,
            "footway" | "path" | "cycleway" if is("crossing") => PathClass::Crossing,
            "footway" | "path" | "cycleway" if is("sidewalk") => PathClass::Sidewalk,
            "footway" | "cycleway" => PathClass::Footway,
            "pedestrian" => PathClass::PedestrianStreet,
            "steps" => PathClass::Steps,
            "path" | "track" | "bridleway" => PathClass::Trail,
            _ => return None,
        };
        let width_m = self.quantity("width").filter(|(_, unit)| matches!(unit.trim(), "" | "m"));
        let width_m = width_m.filter(|(metres, _)| (0.5..=30.0).contains(metres));
        Some(Path { class, width_cm: width_m.map(|(metres, _)| (metres * 100.0).round() as u16) })
    }
}
