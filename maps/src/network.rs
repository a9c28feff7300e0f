//! Streets as centre lines between nodes. Every source produces this form, and the layout reads it.

use std::collections::BTreeSet;

use glam::DVec3;
use throng::city::{LaneFlags, RightOfWay};
use throng::{KindSet, PerKind};

use crate::key::Key;
use crate::layout::widening::{self, Widening};
use crate::line::{self, Pose};

/// Between the edge of the carriageway and the sidewalk.
const KERB_M: f64 = 0.4;

/// The strip that cars park in.
const PARKING_M: f64 = 2.2;

pub(crate) const LEFT: usize = 0;
pub(crate) const RIGHT: usize = 1;

#[derive(Default)]
pub(crate) struct Network {
    pub nodes: Vec<Node>,
    pub streets: Vec<Street>,
    pub keep_left: bool,
    /// The turns that are forbidden: a node, the street that enters it and the one that leaves.
    pub bans: BTreeSet<[usize; 3]>,
    /// The nodes at which a street runs off the map.
    pub edges: BTreeSet<usize>,
    pub mini_roundabouts: BTreeSet<usize>,
}

/// The arrows painted on a lane.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Arrows {
    /// To the [`LEFT`] and to the [`RIGHT`].
    pub sides: [bool; 2],
    pub through: bool,
}

/// Data that only an imported street has. Pairs are for the lanes that start at each end.
#[derive(Default)]
pub(crate) struct Mapped {
    pub source: u32,
    /// The turn arrows before the far end, for each lane from the left. Empty if there are none.
    pub arrows: [Vec<Arrows>; 2],
    pub backward_limit_mps: Option<f32>,
    pub is_closed: bool,
    /// The number of reserved lanes on the kerb side of the car lanes, and on the far side.
    pub reserved: [[u8; 2]; 2],
    /// The right of way of vehicles that arrive at each end, if it is a junction.
    pub right_of_way: [RightOfWay; 2],
    /// A busyness multiplier for its sidewalks, where pedestrian access is restricted.
    pub sidewalk_share: Option<f32>,
    /// Whether a barrier blocks each end, so that vehicles must turn round there.
    pub is_barred: [bool; 2],
    /// The islands between its two directions, with those of the next street that reach into it.
    pub islands: Vec<Widening>,
}

pub(crate) struct Node {
    pub key: Key,
    pub position: DVec3,
    pub signalled: bool,
    /// Whether people cross here even if only two streets meet.
    pub crossing: bool,
}

/// A road from node to node. Pairs are for its start and its end, unless stated otherwise.
pub(crate) struct Street {
    pub key: Key,
    pub nodes: [usize; 2],
    /// The middle of the carriageway, from node to node.
    pub line: Vec<DVec3>,
    /// The number of car lanes that start at each end.
    pub lanes: [u8; 2],
    pub lane_width_m: f32,
    pub speed_limit_mps: f32,
    /// Whether it has a sidewalk on the [`LEFT`] and on the [`RIGHT`], seen from its start.
    pub sidewalks: [bool; 2],
    pub sidewalk_width_m: f32,
    /// Whether its sidewalks are set back to leave a strip for parking on each side.
    pub has_bays: bool,
    /// Whether a crossing is laid over each end, if there is a sidewalk to reach on both sides.
    pub crossable: [bool; 2],
    pub busyness: PerKind<f32>,
    pub zone: u16,
    /// `INFERRED` applies only to its pedestrian lanes, `ROUNDABOUT` only to its vehicle lanes, and `PARKING`
    /// only to the kerb lanes.
    pub flags: LaneFlags,
    pub mapped: Mapped,
}

impl Street {
    /// The number of lanes open to traffic that start at an end.
    pub fn open_lanes(&self, end: usize) -> u8 {
        if self.mapped.is_closed { 0 } else { self.lanes[end] }
    }

    pub fn admits(&self) -> KindSet {
        if self.mapped.is_closed { KindSet::empty() } else { KindSet::VEHICLES }
    }

    /// The speed limit of the lanes that start at an end.
    pub fn limit_mps(&self, end: usize) -> f32 {
        self.mapped.backward_limit_mps.filter(|_| end == 1).unwrap_or(self.speed_limit_mps)
    }

    /// The number of lanes that start at an end, including reserved lanes.
    pub fn all_lanes(&self, end: usize) -> u8 {
        self.lanes[end] + self.mapped.reserved[end][0] + self.mapped.reserved[end][1]
    }

    pub fn sidewalk_share(&self) -> f32 {
        self.mapped.sidewalk_share.unwrap_or(1.0)
    }

    pub fn half_width_m(&self) -> f64 {
        f64::from(self.all_lanes(0) + self.all_lanes(1)) * f64::from(self.lane_width_m) / 2.0
    }

    /// From the centre line to the middle of a sidewalk.
    pub fn sidewalk_offset_m(&self) -> f64 {
        let bay_m = if self.has_bays { PARKING_M } else { 0.0 };
        self.half_width_m() + bay_m + KERB_M + f64::from(self.sidewalk_width_m) / 2.0
    }

    /// From the centre line to the middle of a lane of any kind, counted from the kerb.
    pub fn slot_offset_m(&self, slot: u8) -> f64 {
        self.half_width_m() - (f64::from(slot) + 0.5) * f64::from(self.lane_width_m)
    }

    /// Like `slot_offset_m`, for one of the car lanes that start at an end.
    pub fn lane_offset_m(&self, end: usize, lane: u8) -> f64 {
        self.slot_offset_m(self.mapped.reserved[end][0] + lane)
    }

    /// How far its islands push each side outwards, at a distance from one end.
    pub fn extra_m(&self, end: usize, metres: f64) -> f64 {
        if self.mapped.islands.is_empty() {
            return 0.0;
        }
        let station_m = if end == 0 { metres } else { line::length(&self.line) - metres };
        widening::extra_m(&self.mapped.islands, station_m)
    }

    /// The pose at a distance from one end, facing away from that end.
    pub fn pose_from(&self, end: usize, metres: f64) -> Pose {
        match end {
            0 => line::pose_at(&self.line, metres),
            _ => line::pose_at(&self.line, line::length(&self.line) - metres).reversed(),
        }
    }
}

impl Network {
    pub fn length_km(&self) -> f64 {
        self.streets.iter().map(|street| line::length(&street.line)).sum::<f64>() / 1000.0
    }
}
