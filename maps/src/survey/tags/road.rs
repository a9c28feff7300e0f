//! What the tags say of a road. Pairs are for the direction of the way, and against it.

use std::ops::RangeInclusive;

use super::{Access, Tags};
use crate::network::{Arrows, LEFT, RIGHT};

const MAX_LANES_EACH_WAY: usize = 6;
const WIDTHS_M: RangeInclusive<f64> = 2.0..=80.0;
const LANE_WIDTHS_M: RangeInclusive<f64> = 2.0..=6.0;
const KMH_PER_MPH: f64 = 1.609_344;
const KMH_PER_KNOT: f64 = 1.852;
const WALKING_KMH: f64 = 7.0;
/// What people drive where there is no limit.
const UNLIMITED_KMH: f64 = 130.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RoadClass {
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
pub(crate) struct Road {
    pub class: RoadClass,
    pub lanes: [u8; 2],
    /// For each of those lanes, from the left.
    pub arrows: [Option<[Arrows; MAX_LANES_EACH_WAY]>; 2],
    /// Two-way, but as wide as one lane.
    pub narrow: bool,
    pub lane_width_cm: Option<u16>,
    pub limits_metres_per_hour: [Option<u32>; 2],
    pub roundabout: bool,
    pub access: Access,
    /// Whether people may walk along it and over it.
    pub walkable: bool,
    /// Whether the tags give it a sidewalk on the left and on the right, if they say.
    pub sidewalks: [Option<bool>; 2],
}

impl Tags {
    pub(super) fn road(&self) -> Option<Road> {
        let class = match self.get("highway") {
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
        let lanes = self.lanes(roundabout).map(|count| count.min(MAX_LANES_EACH_WAY as u8));
        let limit = |key| {
            [key, "maxspeed", "maxspeed:type"].into_iter().find_map(|key| self.speed_kmh(key))
        };
        Some(Road {
            class,
            lanes,
            arrows: [0, 1].map(|end| arrows(self.turn_lanes(end, lanes[1 - end] == 0), lanes[end])),
            narrow: lanes == [1, 1] && self.count("lanes") == Some(1),
            lane_width_cm: self.centimetres("lane_width", LANE_WIDTHS_M),
            limits_metres_per_hour: ["maxspeed:forward", "maxspeed:backward"]
                .map(|key| limit(key).map(|kmh| (kmh * 1000.0).round() as u32)),
            roundabout,
            access: self.access(&["motorcar", "motor_vehicle", "vehicle", "access"]),
            walkable: class != RoadClass::Motorway && !self.is_set("motorroad"),
            sidewalks: [("left", "sidewalk:left"), ("right", "sidewalk:right")]
                .map(|(side, key)| self.sidewalk(side, key)),
        })
    }

    /// Each lane's share of a road's `width`.
    pub fn lane_share_cm(&self, lanes: [u8; 2]) -> Option<u16> {
        let whole_cm = self.centimetres("width", WIDTHS_M)?;
        Some((whole_cm / u16::from(lanes[0] + lanes[1])).clamp(200, 600))
    }

    /// The first of a road's numbers that is given and cannot be used.
    pub(super) fn unusable_road_number(&self) -> Option<&'static str> {
        let is_usable = [
            ("width", self.centimetres("width", WIDTHS_M).is_some()),
            ("lane_width", self.centimetres("lane_width", LANE_WIDTHS_M).is_some()),
            ("lanes", self.count("lanes").is_some()),
            ("maxspeed", self.speed_kmh("maxspeed").is_some()),
        ];
        is_usable.into_iter().find(|&(key, is)| !is && !self.get(key).is_empty()).map(|it| it.0)
    }

    fn turn_lanes(&self, end: usize, is_one_way: bool) -> &str {
        let keys = [["turn:lanes:forward", "turn:lanes:backward"][end], "turn:lanes"];
        self.first_of(&keys[..1 + usize::from(is_one_way)])
    }

    fn lanes(&self, roundabout: bool) -> [u8; 2] {
        let is_motorway = self.get("highway") == "motorway";
        let marked = |end, is_one_way| {
            let value = self.turn_lanes(end, is_one_way);
            u8::try_from(value.split('|').count()).ok().filter(|_| !value.is_empty())
        };
        let one_way =
            |end| self.count("lanes").or(marked(end, true)).unwrap_or(1 + u8::from(is_motorway));
        match self.first_of(&[
            "oneway:motorcar",
            "oneway:motor_vehicle",
            "oneway:vehicle",
            "oneway",
        ]) {
            "yes" | "true" | "1" => return [one_way(0), 0],
            "-1" | "reverse" => return [0, one_way(1)],
            "" if roundabout || is_motorway => return [one_way(0), 0],
            _ => {}
        }
        let shared = self.count("lanes:both_ways").unwrap_or(0);
        let total = self.count("lanes").unwrap_or(0).saturating_sub(shared);
        let backward = self.count("lanes:backward").or(marked(1, false));
        let forward = self.count("lanes:forward").or(marked(0, false));
        let forward = forward.unwrap_or(total.saturating_sub(backward.unwrap_or(total / 2)));
        [forward.max(1), backward.unwrap_or(total.saturating_sub(forward)).max(1)]
    }

    fn speed_kmh(&self, key: &str) -> Option<f64> {
        let value = self.get(key);
        let kmh = match (self.quantity(key), value.split_once(':').map_or(value, |(_, zone)| zone))
        {
            (Some((speed, unit)), _) if unit.contains("mph") => speed * KMH_PER_MPH,
            (Some((speed, unit)), _) if unit.contains("knots") => speed * KMH_PER_KNOT,
            (Some((speed, "m/s")), _) => speed * 3.6,
            (Some((speed, _)), _) => speed,
            (None, "walk" | "living_street") => WALKING_KMH,
            (None, "none" | "motorway") => UNLIMITED_KMH,
            (None, "urban") => 50.0,
            (None, "rural") => 90.0,
            (None, "nsl_single") => 60.0 * KMH_PER_MPH,
            (None, "nsl_dual") => 70.0 * KMH_PER_MPH,
            (None, zone) => {
                let speed: f64 = zone.strip_prefix("zone")?.trim_start_matches(':').parse().ok()?;
                speed * if value.starts_with("gb:") { KMH_PER_MPH } else { 1.0 }
            }
        };
        (3.0..=300.0).contains(&kmh).then_some(kmh)
    }

    fn sidewalk(&self, side: &str, side_key: &str) -> Option<bool> {
        match self.first_of(&[side_key, "sidewalk:both", "sidewalk"]) {
            "yes" | "both" | "true" => Some(true),
            named @ ("left" | "right") => Some(named == side),
            "no" | "none" | "separate" | "false" => Some(false),
            _ => (self.get("foot") == "use_sidepath" || self.access(&["foot"]) == Access::Closed)
                .then_some(false),
        }
    }
}

/// Reads a value of `turn:lanes`, if it has one part for each lane.
fn arrows(value: &str, lanes: u8) -> Option<[Arrows; MAX_LANES_EACH_WAY]> {
    if value.is_empty() || value.split('|').count() != usize::from(lanes) {
        return None;
    }
    let mut all = [Arrows::default(); MAX_LANES_EACH_WAY];
    for (arrows, lane) in all.iter_mut().zip(value.split('|')) {
        for turn in lane.split(';').map(str::trim) {
            match turn {
                "left" | "slight_left" | "sharp_left" => arrows.sides[LEFT] = true,
                "right" | "slight_right" | "sharp_right" => arrows.sides[RIGHT] = true,
                "reverse" => {}
                _ => arrows.through = true,
            }
        }
    }
    Some(all)
}
