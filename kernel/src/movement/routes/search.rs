//! An A* search over the lane graph that can be suspended after any step and resumed in a later frame. Its memory
//! is fixed: when that is full, the search returns the lane that came nearest to the goal.

mod validate;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hasher;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use glam::Vec2;
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use super::Goal;
use crate::base::classes::Access;
use crate::city::{LaneId, LaneKind};
use crate::movement::TrafficView;
use crate::state::ledger::Streets;
use crate::{City, LaneState};

/// Maximum number of lanes that one search reaches: a few square kilometres of a dense city.
const MAX_NODES: usize = 1 << 14;
const SLOTS: usize = 2 * MAX_NODES;
/// Larger than `MAX_NODES` because a lane is queued again when a shorter path to it is found.
const MAX_OPEN: usize = 2 * MAX_NODES;
/// A pedestrian's cost for crossing a road, in metres: about the mean wait at a kerb.
const CROSSING_M: f32 = 12.0;
/// A bus's cost for turning into lanes that are too tight for it. It is high, so that the bus takes a long detour.
const TIGHT_LANE_M: f32 = 1000.0;
/// The cost of a lane that other drivers have failed to get through.
const OBSTRUCTED_M: f32 = 1000.0;
/// The weight of the straight-line heuristic. On a grid it saves most steps, and a route is at most this many times
/// as long as the shortest.
const HEURISTIC_WEIGHT: f32 = 1.2;
const NO_PARENT: u16 = u16::MAX;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Node {
    lane: LaneId,
    /// The cost from the stub to the end of the lane.
    cost_m: f32,
    /// The straight-line distance from the end of the lane to the goal.
    left_m: f32,
    parent: u16,
    /// The node's index in `Search::slots`.
    slot: u16,
}

throng_layouts::persist_pod!(Node);

impl Node {
    /// Positive floats sort in the same order as their bits.
    fn rank(&self) -> u32 {
        (self.cost_m + HEURISTIC_WEIGHT * self.left_m).to_bits()
    }
}

/// Where a search begins.
#[derive(Clone, Copy, Debug)]
pub(super) struct Start {
    pub lane: LaneId,
    pub position: Vec2,
}

/// How a search ended, with the node that its route leads to.
#[derive(Clone, Copy, Debug)]
pub(super) enum Outcome {
    /// The goal's lane comes after the node.
    Found(u16, LaneId),
    /// Memory ran out. The node is this far from the goal.
    Partial(u16, f32),
    NoWay,
}

#[derive(Debug, Default, Persist)]
pub(super) struct Search {
    nodes: Vec<Node>,
    /// An open-addressed index of the nodes by lane. An entry is valid only if its node points back at it, so
    /// nothing needs clearing between searches.
    slots: Vec<u16>,
    open: BinaryHeap<Reverse<(u32, u16)>>,
}

/// The end point of a lane in the ground plane.
fn end_of(city: &City, lane: LaneId) -> Vec2 {
    let cell = city.cell(lane.cell());
    let last = &cell.fragments.track[cell.lanes[lane.index()].fragments().end - 1];
    lane.cell().coarse_origin() + crate::city::cell::to_metres(last.end).truncate()
}

impl Search {
    pub fn reserve(&mut self) {
        reserve_total(&mut self.nodes, MAX_NODES);
        self.slots.resize(SLOTS, 0);
        self.open.reserve_exact(MAX_OPEN - self.open.len());
    }

    /// Starts from a stub's lane and from its twin, because a pedestrian can turn round.
    pub fn begin(&mut self, city: &City, streets: &Streets, start: Start, goal: &Goal) {
        self.nodes.clear();
        self.open.clear();
        let to_end_m = |lane| end_of(city, lane).distance(start.position);
        self.reach(city, goal, start.lane, to_end_m(start.lane), NO_PARENT);
        let twin = city.twin(start.lane);
        if let Some(twin) = twin.filter(|&twin| streets.lane_state(city, twin) != LaneState::Closed)
        {
            self.reach(city, goal, twin, to_end_m(twin), 0);
        }
    }

    /// Expands the most promising lane.
    pub fn step(
        &mut self,
        city: &City,
        TrafficView { streets, junctions, .. }: TrafficView,
        goal: &Goal,
        vehicle: Option<(Access, bool)>,
    ) -> Option<Outcome> {
        let Some(Reverse((rank, index))) = self.open.pop() else { return Some(Outcome::NoWay) };
        let node = self.nodes[usize::from(index)];
        if rank != node.rank() {
            return None;
        }
        let cell = city.cell(node.lane.cell());
        let links = cell.next_links(&cell.lanes[node.lane.index()]);
        if self.nodes.len() + links.len() > MAX_NODES || self.open.len() + links.len() > MAX_OPEN {
            let nearest = (0..).zip(&self.nodes).min_by_key(|(_, node)| node.left_m.to_bits());
            return nearest.map(|(index, node)| Outcome::Partial(index, node.left_m));
        }
        for link in links {
            let enters_tight = vehicle
                .is_some_and(|(it, _)| !city.admits(link.lane, it) && city.admits(node.lane, it));
            let is_barred = vehicle.is_some_and(|(it, is_strict)| {
                (is_strict && enters_tight) || !city.allows(link.lane, it)
            });
            if is_barred || streets.lane_state(city, link.lane) == LaneState::Closed {
                continue;
            }
            if goal.lanes.contains(&link.lane) {
                return Some(Outcome::Found(index, link.lane));
            }
            let row = city.lane_row(link.lane);
            let wait_m = if row.kind == LaneKind::Crossing { CROSSING_M } else { 0.0 };

            let tight_m = if enters_tight { TIGHT_LANE_M } else { 0.0 };
            let is_obstructed = junctions.manoeuvres.is_obstructed(link.lane, 0.0);
            let extra_m = wait_m + tight_m + if is_obstructed { OBSTRUCTED_M } else { 0.0 };
            self.reach(city, goal, link.lane, node.cost_m + row.length_m + extra_m, index);
        }
        None
    }

    /// Records a path to the end of `lane`, unless an equally short one is known.
    fn reach(&mut self, city: &City, goal: &Goal, lane: LaneId, cost_m: f32, parent: u16) {
        let mut slot = (lane.to_bits().wrapping_mul(0x9e37_79b9) >> 16) as usize % SLOTS;
        let index = loop {
            let index = usize::from(self.slots[slot]);
            match self.nodes.get_mut(index).filter(|node| usize::from(node.slot) == slot) {
                Some(node) if node.lane != lane => slot = (slot + 1) % SLOTS,
                Some(node) if node.cost_m <= cost_m || node.parent == NO_PARENT => return,
                Some(node) => {
                    (node.cost_m, node.parent) = (cost_m, parent);
                    break index;
                }
                None => {
                    let left_m = end_of(city, lane).distance(goal.point.into());
                    self.slots[slot] = self.nodes.len() as u16;
                    self.nodes.push(Node { lane, cost_m, left_m, parent, slot: slot as u16 });
                    break self.nodes.len() - 1;
                }
            }
        };
        self.open.push(Reverse((self.nodes[index].rank(), index as u16)));
    }

    /// The lanes from a node back to the start.
    pub fn back_from(&self, index: u16) -> impl Iterator<Item = LaneId> + Clone {
        let node = |index: u16| self.nodes.get(usize::from(index));
        std::iter::successors(node(index), move |last| node(last.parent)).map(|node| node.lane)
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write(cast_slice(&self.nodes));
        for &Reverse((rank, index)) in &self.open {
            hasher.write(bytes_of(&[rank, index.into()]));
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.nodes)
            + allocated_bytes(&self.slots)
            + self.open.capacity() * size_of::<(u32, u16)>()
    }
}
