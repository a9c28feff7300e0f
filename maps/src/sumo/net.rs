//! The data kept from a SUMO network file.

use std::collections::{BTreeMap, HashSet};

use glam::{DVec2, DVec3};
use throng::city::RightOfWay;

use crate::key::Key;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Function {
    Normal,
    Internal,
    Crossing,
    WalkingArea,
}

pub(super) struct Lane {
    pub key: Key,
    /// Two points or more.
    pub shape: Vec<DVec3>,
    pub width_m: f32,
    pub speed_mps: f32,
    /// Whether cars may use it, if only to deliver something.
    pub cars: bool,
    pub is_for_deliveries: bool,
    pub buses: bool,
    pub bicycles: bool,
    /// Whether its permissions name trams explicitly. A lane that allows everything has no rails.
    pub trams: bool,
    pub people: bool,
}

impl Lane {
    /// The node at its start, or at its end.
    pub fn node(&self, end: usize) -> Key {
        self.key.with(end as u64)
    }
}

pub(super) struct Edge {
    pub id: String,
    pub function: Function,
    /// Its `type`.
    pub class: String,
    /// The junctions at its start and its end. For an edge inside a junction, both are that junction.
    pub junctions: [Key; 2],
    /// From the kerb.
    pub lanes: Vec<Lane>,
}

/// An edge's index in the network, and a lane's index in the edge.
pub(super) type Address = (usize, usize);

pub(super) struct Connection {
    pub from: Address,
    pub to: Address,
    pub via: Option<Address>,
    /// The light that controls it, and its index in that light's state strings.
    pub signal: Option<(Key, usize)>,
    pub is_turnaround: bool,
    /// From its `state` attribute, which applies when no program does.
    pub right_of_way: RightOfWay,
    /// Whether its own permissions let cars through.
    pub cars: bool,
}

#[derive(Clone, Default)]
pub(super) struct Phase {
    pub seconds: f32,
    pub state: Vec<u8>,
    /// The index of the following phase, if that is not the next in the list.
    pub next: Option<usize>,
    /// The rest are for a NEMA controller.
    pub name: String,
    pub longest_seconds: f32,
    pub amber_seconds: f32,
    pub red_seconds: f32,
}

#[derive(Default)]
pub(super) struct Program {
    /// Its `type`.
    pub kind: String,
    pub offset_seconds: f32,
    pub phases: Vec<Phase>,
    pub parameters: BTreeMap<String, String>,
}

#[derive(Default)]
pub(super) struct Net {
    pub keeps_left: bool,
    pub projection: String,
    /// What was added to the projected coordinates.
    pub offset: DVec2,
    /// In order of id.
    pub edges: Vec<Edge>,
    pub connections: Vec<Connection>,
    /// One for each light.
    pub programs: BTreeMap<Key, Program>,
    /// The junctions at which the network stops.
    pub fringe: HashSet<Key>,
    /// The ids of the edges of roundabouts.
    pub circling: HashSet<Key>,
}

impl Net {
    pub fn lane(&self, (edge, lane): Address) -> &Lane {
        &self.edges[edge].lanes[lane]
    }

    /// Whether both of a connection's lanes are for cars.
    pub fn joins_roads(&self, connection: &Connection) -> bool {
        self.lane(connection.from).cars && self.lane(connection.to).cars
    }

    pub fn is_for_cars(&self, connection: &Connection) -> bool {
        self.joins_roads(connection)
            && connection.cars
            && connection.via.is_none_or(|via| self.lane(via).cars)
    }

    pub fn edges_that_are(&self, function: Function) -> impl Iterator<Item = (usize, &Edge)> {
        self.edges.iter().enumerate().filter(move |(_, edge)| edge.function == function)
    }
}
