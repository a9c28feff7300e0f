//! What is kept of a network file.

use std::collections::{BTreeMap, HashSet};

use glam::{DVec2, DVec3};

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
    pub cars: bool,
    pub buses: bool,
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
    /// The junctions at its start and its end. Both are the one that it lies in, unless it is normal.
    pub junctions: [Key; 2],
    /// From the kerb.
    pub lanes: Vec<Lane>,
}

/// An edge's place in the net, and a lane's in the edge.
pub(super) type Address = (usize, usize);

pub(super) struct Connection {
    pub from: Address,
    pub to: Address,
    pub via: Option<Address>,
    /// The light that governs it, and its place in that light's states.
    pub signal: Option<(Key, usize)>,
    pub is_turnaround: bool,
}

pub(super) struct Phase {
    pub seconds: f32,
    pub state: Vec<u8>,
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
    pub programs: BTreeMap<Key, Vec<Phase>>,
    /// The junctions at which the network stops.
    pub fringe: HashSet<Key>,
    /// The ids of the edges of roundabouts.
    pub circling: HashSet<Key>,
}

impl Net {
    pub fn lane(&self, (edge, lane): Address) -> &Lane {
        &self.edges[edge].lanes[lane]
    }

    pub fn edges_that_are(&self, function: Function) -> impl Iterator<Item = (usize, &Edge)> {
        self.edges.iter().enumerate().filter(move |(_, edge)| edge.function == function)
    }
}
