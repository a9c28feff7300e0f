//! What the tags say of a road. Pairs are for the direction of the way, and against it.

use std::ops::RangeInclusive;

use throng::city::RightOfWay;

use super::lanes::{LaneArrows, Lanes, Reserved};
use super::{Access, Limit, Tags};

const WIDTHS_M: RangeInclusive<f64> = 2.0..=80.0;
const LANE_WIDTHS_M: RangeInclusive<f64> = 2.0..=6.0;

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
    /// Whether it is a slip road.
    pub is_link: bool,
    /// Whether `road_km` counts it, which it does for the classes of general traffic.
    pub is_measured: bool,
    /// The number of car lanes.
    pub lanes: [u8; 2],
    pub reserved: [Reserved; 2],
    pub arrows: [Option<LaneArrows>; 2],
    /// Two-way, but as wide as one lane.
    pub narrow: bool,
    pub lane_width_cm: Option<u16>,
    pub limits: [Option<Limit>; 2],
    /// Whether it is a ring around an island, and whether it has priority over entering traffic.
    pub is_ring: bool,
    pub roundabout: bool,
    /// Applies at every junction along it, unless a sign there overrides it.
    pub right_of_way: [RightOfWay; 2],
    pub access: Access,
    pub foot_access: Access,
    /// Whether people may walk along it and over it.
    pub walkable: bool,
    /// Whether it has a sidewalk on the left and on the right, where the tags say.
    pub sidewalks: [Option<bool>; 2],
    /// Whether cars park along it, if the tags say.
    pub parking: Option<bool>,
}

impl Road {
    /// The number of lanes in both directions, including reserved lanes.
    pub fn all_lanes(&self) -> u8 {
        (0..2).map(|end| self.lanes[end] + self.reserved[end].count()).sum()
    }
}

impl Tags {
    pub(super) fn road(&self) -> Option<Road> {
        let highway = self.get("highway");
        let class = match highway {
            _ if self.get("area") == "yes" => return None,
            "motorway" | "motorway_link" => RoadClass::Motorway,
            "trunk" | "trunk_link" => RoadClass::Trunk,
            "primary" | "primary_link" => RoadClass::Primary,
            "secondary" | "secondary_link" => RoadClass::Secondary,
            "tertiary" | "tertiary_link" => RoadClass::Tertiary,
            "unclassified" | "residential" | "road" => RoadClass::Residential,
            "living_street" => RoadClass::LivingStreet,
            "service" if matches!(self.get("service"), "" | "alley") => RoadClass::Service,
            "busway" | "bus_guideway" => RoadClass::Service,
            "service" => RoadClass::Driveway,
            _ => return None,
        };
        let is_for_buses = highway.starts_with("bus");
        let is_ring = matches!(self.get("junction"), "roundabout" | "circular");
        let Lanes { for_cars: lanes, reserved, arrows, access } = self.lanes(is_ring);
        let tagged = [("left", "sidewalk:left"), ("right", "sidewalk:right")]
            .map(|(side, key)| self.sidewalk(side, key));
        let foot_access = self.sidewalk_access(tagged.contains(&Some(true)));
        let is_unwalked =
            is_for_buses || foot_access == Access::Closed || self.get("foot") == "use_sidepath";
        let right_of_way =
            ["priority_road:forward", "priority_road:backward"].map(|key| {
                match self.first_of(&[key, "priority_road"]) {
                    "designated" | "yes" | "yes_unposted" => RightOfWay::Priority,
                    _ => RightOfWay::Inferred,
                }
            });
        Some(Road {
            class,
            is_link: highway.ends_with("_link"),
            is_measured: !is_for_buses && highway != "road",
            lanes,
            reserved,
            arrows,
            narrow: lanes == [1, 1] && self.count("lanes") == Some(1),
            lane_width_cm: self.centimetres("lane_width", LANE_WIDTHS_M),
            limits: self.limits(),
            is_ring,
            roundabout: self.get("junction") == "roundabout",
            right_of_way,
            access,
            foot_access,
            walkable: class != RoadClass::Motorway && !self.is_set("motorroad"),
            sidewalks: tagged.map(|tagged| tagged.or(is_unwalked.then_some(false))),
            parking: self.parking(),
        })
    }

    /// Each lane's share of a road's `width`, where cars have these lanes.
    pub fn lane_share_cm(&self, lanes: [u8; 2]) -> Option<u16> {
        let whole_cm = self.centimetres("width", WIDTHS_M)?;
        let reserved =
            self.road().map_or(0, |road| road.all_lanes() - road.lanes[0] - road.lanes[1]);
        Some((whole_cm / u16::from(lanes[0] + lanes[1] + reserved)).clamp(200, 600))
    }

    /// The first of a road's numbers that is given and cannot be used.
    pub(super) fn unusable_road_number(&self) -> Option<&'static str> {
        let is_usable = [
            ("width", self.centimetres("width", WIDTHS_M).is_some()),
            ("lane_width", self.centimetres("lane_width", LANE_WIDTHS_M).is_some()),
            ("lanes", self.count("lanes").is_some()),
            ("maxspeed", self.limit("maxspeed").is_some()),
        ];
        is_usable.into_iter().find(|&(key, is)| !is && !self.get(key).is_empty()).map(|it| it.0)
    }

    fn parking(&self) -> Option<bool> {
        const KEYS: [&str; 6] = [
            "parking:both",
            "parking:left",
            "parking:right",
            "parking:lane:both",
            "parking:lane:left",
            "parking:lane:right",
        ];
        let said = |key| match self.get(key) {
            "lane" | "street_side" | "on_kerb" | "half_on_kerb" | "shoulder" | "yes"
            | "parallel" | "diagonal" | "perpendicular" | "marked" => Some(true),
            "no" | "no_parking" | "no_stopping" | "fire_lane" | "separate" => Some(false),
            _ => None,
        };
        KEYS.into_iter().filter_map(said).max()
    }

    fn sidewalk(&self, side: &str, side_key: &str) -> Option<bool> {
        match self.first_of(&[side_key, "sidewalk:both", "sidewalk"]) {
            "yes" | "both" | "true" => Some(true),
            named @ ("left" | "right") => Some(named == side),
            "no" | "none" | "separate" | "false" => Some(false),
            _ => None,
        }
    }
}
