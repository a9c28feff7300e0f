//! How many lanes a road has each way, and which of them cars may use. Pairs are for the direction
//! of the way, and against it.

use super::{Access, Tags};
use crate::network::{Arrows, LEFT, RIGHT};

pub(super) const MAX_LANES_EACH_WAY: u8 = 6;
/// Including reserved lanes.
const MAX_MARKED_LANES: usize = 8;

pub(super) const ONE_WAY_KEYS: [&str; 4] =
    ["oneway:motorcar", "oneway:motor_vehicle", "oneway:vehicle", "oneway"];
const COUNT_KEYS: [&str; 2] = ["lanes:forward", "lanes:backward"];
const BUS_COUNT_KEYS: [[&str; 2]; 2] =
    [["lanes:bus:forward", "lanes:psv:forward"], ["lanes:bus:backward", "lanes:psv:backward"]];

/// The keys of a value that has a part for each lane: forward, backward, and on a one-way road.
type PerLaneKeys = [&'static str; 3];
macro_rules! per_lane {
    ($key:literal) => {
        [concat!($key, ":lanes:forward"), concat!($key, ":lanes:backward"), concat!($key, ":lanes")]
    };
}
const CAR_LANES: [PerLaneKeys; 4] =
    [per_lane!("motorcar"), per_lane!("motor_vehicle"), per_lane!("vehicle"), per_lane!("access")];
const BUS_LANES: [PerLaneKeys; 2] = [per_lane!("bus"), per_lane!("psv")];
const BICYCLE_LANES: [PerLaneKeys; 1] = [per_lane!("bicycle")];
const TURN_LANES: [PerLaneKeys; 1] = [per_lane!("turn")];

/// The lanes of one direction that are not for cars, such as bus lanes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reserved {
    /// On the drivers' [`LEFT`] and [`RIGHT`].
    sides: [u8; 2],
    /// On whichever side the kerb is.
    at_kerb: u8,
}

impl Reserved {
    fn at_kerb(count: u8) -> Self {
        Self { sides: [0; 2], at_kerb: count }
    }

    pub fn count(self) -> u8 {
        self.sides[LEFT] + self.sides[RIGHT] + self.at_kerb
    }

    /// How many are on the [`LEFT`] and on the [`RIGHT`].
    pub fn by_side(mut self, keep_left: bool) -> [u8; 2] {
        self.sides[if keep_left { LEFT } else { RIGHT }] += self.at_kerb;
        self.sides
    }
}

/// The arrows on each lane of one direction from the left, reserved lanes included.
pub(crate) type LaneArrows = [Arrows; MAX_MARKED_LANES];

pub(super) struct Lanes {
    pub for_cars: [u8; 2],
    pub reserved: [Reserved; 2],
    pub arrows: [Option<LaneArrows>; 2],
    pub access: Access,
}

impl Tags {
    pub(super) fn lanes(&self, is_ring: bool) -> Lanes {
        let access = self.car_access();
        let one_way = self.one_way_direction(is_ring);
        // A road that is closed in both directions keeps its lanes, which then admit nobody.
        let is_shut = |end: usize| access[end] >= Access::Private && access[end] > access[1 - end];
        let only = one_way.or((0..2).find(|&end| is_shut(1 - end)));
        let totals = match one_way {
            Some(end) => self.one_way_totals(end),
            None => self.two_way_totals(only),
        };
        let totals = totals.map(|total| total.min(MAX_MARKED_LANES as u8));
        let mut reserved = [0, 1].map(|end| match only {
            Some(open) if open != end => Reserved::at_kerb(totals[end]),
            _ => self.reserved(end, totals, only.is_some()),
        });
        let mut totals = [0, 1].map(|end| totals[end].max(reserved[end].count()));
        if !self.has_lane_count() {
            // The assumed lane is a car lane, and any bus lanes are additional.
            for end in (0..2).filter(|&end| only != Some(1 - end) && self.is_bus_lane_extra(end)) {
                totals[end] = totals[end].max(reserved[end].count() + 1);
            }
        }
        let mut for_cars = [0, 1].map(|end| totals[end] - reserved[end].count());
        let mut access = only.map_or(access[0].min(access[1]), |end| access[end]);
        if for_cars == [0; 2] {
            (for_cars, reserved, access) = (totals, Default::default(), Access::Closed);
        }
        let arrows = [0, 1].map(|end| {
            arrows(&self.per_lane(&TURN_LANES, end, only.is_some()), totals[end])
                .filter(|_| for_cars[end] <= MAX_LANES_EACH_WAY)
        });
        Lanes { for_cars: for_cars.map(|it| it.min(MAX_LANES_EACH_WAY)), reserved, arrows, access }
    }

    /// The only direction of a road that is tagged or implied to be one-way.
    fn one_way_direction(&self, is_ring: bool) -> Option<usize> {
        let has_none = |end: usize| self.get(COUNT_KEYS[end]) == "0";
        match self.first_of(&ONE_WAY_KEYS) {
            // A reversible road is one-way at any moment.
            "yes" | "true" | "1" | "reversible" => Some(0),
            "-1" | "reverse" => Some(1),
            "" if is_ring || self.get("highway") == "motorway" => Some(0),
            _ => (0..2).find(|&end| has_none(1 - end) && !has_none(end)),
        }
    }

    pub(super) fn has_lane_count(&self) -> bool {
        ["lanes", COUNT_KEYS[0], COUNT_KEYS[1]].iter().any(|key| self.count(key).is_some())
    }

    fn is_bus_lane_extra(&self, end: usize) -> bool {
        self.marked_count(end, true).is_none()
    }

    /// The per-lane parts of the first of `keys` that has a value, excluding cycle lanes, which `lanes` does not count.
    fn per_lane(&self, keys: &[PerLaneKeys], end: usize, is_one_way: bool) -> Vec<&str> {
        let parts = |keys: &[PerLaneKeys]| {
            let values = keys.iter().map(|&[forward, backward, undirected]| {
                self.first_of(
                    &[[forward, backward][end], undirected][..1 + usize::from(is_one_way)],
                )
            });
            let value = values.into_iter().find(|value| !value.is_empty());
            value.map_or(Vec::new(), |value| value.split('|').map(str::trim).collect::<Vec<_>>())
        };
        let mut wanted = parts(keys);
        if !wanted.is_empty() {
            let [bicycles, buses, cars] = [&BICYCLE_LANES[..], &BUS_LANES, &CAR_LANES].map(parts);
            let is_cycle_lane = |lane: usize| {
                bicycles[lane] == "designated"
                    && buses.get(lane) != Some(&"designated")
                    && cars.get(lane).is_none_or(|&value| Access::of(value) == Access::Closed)
            };
            if bicycles.len() == wanted.len() {
                let mut lanes = 0..;
                wanted.retain(|_| lanes.next().is_some_and(|lane| !is_cycle_lane(lane)));
            }
        }
        wanted
    }

    /// The number of lanes that the per-lane tags describe.
    fn marked_count(&self, end: usize, is_one_way: bool) -> Option<u8> {
        let counts = [&TURN_LANES[..], &CAR_LANES, &BUS_LANES].into_iter();
        let mut counts = counts.map(|keys| self.per_lane(keys, end, is_one_way).len());
        counts.find(|&count| count > 0).and_then(|count| count.try_into().ok())
    }

    /// A one-way road may have a bus lane that runs against it.
    fn one_way_totals(&self, end: usize) -> [u8; 2] {
        let has_contraflow = self.first_of(&["oneway:bus", "oneway:psv"]) == "no"
            || ["busway", "busway:left", "busway:right"]
                .iter()
                .any(|key| self.get(key) == "opposite_lane");
        let total = self.count("lanes");
        let counted = BUS_COUNT_KEYS[1 - end].iter().find_map(|key| self.count(key));
        let implied = has_contraflow.then(|| self.count(COUNT_KEYS[1 - end]).unwrap_or(1));
        let against = counted.or(implied).filter(|&it| total.is_none_or(|total| it < total));
        let along = (against.and(self.count(COUNT_KEYS[end])))
            .or(total.map(|total| total - against.unwrap_or(0)))
            .or(self.count(COUNT_KEYS[end]))
            .or(self.marked_count(end, true))
            .unwrap_or(1 + u8::from(self.get("highway") == "motorway"));
        let mut totals = [against.unwrap_or(0); 2];
        totals[end] = along;
        totals
    }

    /// If cars may go `only` one way, the other has lanes only where the tags count them.
    fn two_way_totals(&self, only: Option<usize>) -> [u8; 2] {
        let shared = self.count("lanes:both_ways").unwrap_or(0);
        let total = self.count("lanes").unwrap_or(0).saturating_sub(shared);
        let [forward, backward] =
            [0, 1].map(|end| self.count(COUNT_KEYS[end]).or(self.marked_count(end, false)));
        let min = [0, 1].map(|end| u8::from(only != Some(1 - end)));
        let usual_backward = if total == 1 { 1 - min[0] } else { total / 2 };
        let forward = forward.unwrap_or(total.saturating_sub(backward.unwrap_or(usual_backward)));
        [forward.max(min[0]), backward.unwrap_or(total.saturating_sub(forward)).max(min[1])]
    }

    fn reserved(&self, end: usize, totals: [u8; 2], is_one_way: bool) -> Reserved {
        if let Some(reserved) = self.reserved_by_lane(end, totals[end], is_one_way) {
            return reserved;
        }
        if let Some(count) = BUS_COUNT_KEYS[end].iter().find_map(|key| self.count(key)) {
            return Reserved::at_kerb(count.min(totals[end]));
        }
        let has_lane = |key| self.get(key) == "lane";
        // A bus-lane count for the whole road never takes a direction's last lane.
        let spare = totals.map(|total| if self.has_lane_count() { total.max(1) - 1 } else { 1 });
        if is_one_way {
            let counted = self.count("lanes:bus").or(self.count("lanes:psv"));
            let sides = ["busway:left", "busway:right"].map(|key| u8::from(has_lane(key)));
            let is_sided = sides != [0; 2] && sides[0] + sides[1] <= spare[end];
            if is_sided {
                return Reserved { sides: [sides[end], sides[1 - end]], at_kerb: 0 };
            }
            let counted = counted.map(|count| count.saturating_sub(totals[1 - end]));
            return Reserved::at_kerb(counted.unwrap_or(has_lane("busway").into()).min(spare[end]));
        }
        let count = match self.count("lanes:bus").or(self.count("lanes:psv")) {
            // An odd lane goes to the direction with more lanes.
            Some(both) => both / 2 + both % 2 * u8::from((spare[1] > spare[0]) == (end == 1)),
            None => {
                let is_on_both = has_lane("busway:left") && has_lane("busway:right");
                (has_lane("busway") || has_lane("busway:both") || is_on_both).into()
            }
        };
        Reserved::at_kerb(count.min(spare[end]))
    }

    fn reserved_by_lane(&self, end: usize, total: u8, is_one_way: bool) -> Option<Reserved> {
        let [cars, buses] =
            [&CAR_LANES[..], &BUS_LANES].map(|keys| self.per_lane(keys, end, is_one_way));
        let count = cars.len().max(buses.len());
        let is_reserved = |lane: &usize| match cars.get(*lane).filter(|value| !value.is_empty()) {
            Some(value) => Access::of(value) >= Access::Private,
            None => buses.get(*lane) == Some(&"designated"),
        };
        let all = (0..count).filter(is_reserved).count();
        let left = (0..count).take_while(is_reserved).count();
        // A reserved lane between two car lanes is moved to the kerb.
        let right = (left..count).rev().take_while(is_reserved).count();
        let [left, right, between] = [left, right, all - left - right].map(|count| count as u8);
        let fits = all < usize::from(total) || (all == count && count == usize::from(total));
        (count > 0 && fits).then_some(Reserved { sides: [left, right], at_kerb: between })
    }
}

/// Reads the parts of `turn:lanes`, if there is one for each lane.
fn arrows(parts: &[&str], lanes: u8) -> Option<LaneArrows> {
    if parts.is_empty() || parts.len() != usize::from(lanes) {
        return None;
    }
    let mut all = LaneArrows::default();
    for (arrows, lane) in all.iter_mut().zip(parts) {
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
