//! Finds a drivable path, forwards and in reverse, from a vehicle's pose to one of its goals. This is a hybrid A*
//! search (Dolgov and others, 2008): short arcs, followed by one curve on to the goal's lane.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_layouts::{allocated_bytes, reserve_total};

use super::goals::Goal;
use super::site::{Obstacle, SQUARES, Site};
use crate::state::junctions::manoeuvres::MAX_POSES;

/// The length of an arc, and the number of discrete headings. An arc turns by a whole number of headings.
pub(super) const ARC_M: f32 = 0.75;
const HEADINGS: usize = 72;
/// Maximum headings turned in one arc by a car, and by a bus: radii of 4.3 and 8.6 m.
const MAX_STEER: [i8; 2] = [2, 1];
/// Bounds the time that a search takes.
const MAX_NODES: usize = 6000;
/// The length range of a path's final curve. The arc limit leaves enough poses for that curve.
const CURVE_M: std::ops::Range<f32> = 2.0..18.0;
const MAX_ARCS: u8 = MAX_POSES as u8 - 26;
/// Costs, as distances: per metre in reverse, per gear change, and per step of steering change.
const REVERSING: f32 = 1.5;
const GEAR_M: f32 = 2.0;
const STEERING_M: f32 = 0.15;
/// The heuristic's weight. Inflating the estimate avoids expanding most nodes.
const HEURISTIC_WEIGHT: f32 = 2.0;
/// The weight of the remaining turn in the heuristic, so that a vehicle turns round before it heads for its goal.
const TURNING: f32 = 1.6;
/// A search heads for the place this far before a goal.
const APPROACH_M: f32 = 3.0;
const MAX_NEAR: usize = 32;

#[derive(Clone, Copy, Debug)]
struct Node {
    middle: Vec3,
    cost_m: f32,
    parent: u16,
    heading: u8,
    steer: i8,
    is_reversing: bool,
    arcs: u8,
    /// A path may start with wheels off the road, but never puts more wheels off it.
    wheels_off_road: u8,
    goal: u8,
}

/// A pose in the site's frame.
pub(super) type Step = (Vec3, Vec2);

#[derive(Debug, Default)]
pub(super) struct Search {
    nodes: Vec<Node>,
    open: BinaryHeap<Reverse<(u32, u16)>>,
    /// One bit for each combination of square and heading that has been expanded.
    closed: Vec<u64>,
    /// Unit vectors, indexed by half headings.
    directions: Vec<Vec2>,
    near: Vec<Obstacle>,
    /// The last path that was found.
    pub path: Vec<Step>,
}

impl Search {
    pub fn reserve(&mut self) {
        reserve_total(&mut self.nodes, MAX_NODES);
        self.open.reserve_exact(MAX_NODES - self.open.len());
        self.closed.resize(SQUARES * SQUARES * HEADINGS / 64, 0);
        reserve_total(&mut self.near, MAX_NEAR);
        reserve_total(&mut self.path, MAX_POSES);
        let direction = |half: usize| {
            let (sine, cosine) = libm::sincosf(half as f32 * (TAU / (2 * HEADINGS) as f32));
            Vec2::new(cosine, sine)
        };
        self.directions = (0..2 * HEADINGS).map(direction).collect();
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.nodes)
            + self.open.capacity() * size_of::<(u32, u16)>()
            + allocated_bytes(&self.closed)
            + allocated_bytes(&self.directions)
            + allocated_bytes(&self.near)
            + allocated_bytes(&self.path)
    }

    /// Returns the goal that `path` now leads to, or `None` if no goal can be reached.
    pub fn run(&mut self, site: &Site, goals: &[Goal]) -> Option<Goal> {
        let max_steer = MAX_STEER[usize::from(site.access.is_large)];
        let radius_m = ARC_M * HEADINGS as f32 / (TAU * f32::from(max_steer));
        self.nodes.clear();
        self.open.clear();
        self.closed.fill(0);
        let start = Node {
            middle: Vec3::ZERO,
            cost_m: 0.0,
            parent: 0,
            heading: 0,
            steer: 0,
            is_reversing: false,
            arcs: 0,
            wheels_off_road: site.wheel_contact(Vec2::ZERO, Vec2::X, 0.0).0,
            goal: 0,
        };
        self.push(start, goals, radius_m)?;
        while let Some(Reverse((_, index))) = self.open.pop() {
            let node = self.nodes[usize::from(index)];
            let Some((word, bit)) = self.open_bit(&node) else { continue };
            self.closed[word] |= bit;
            let goal = &goals[usize::from(node.goal)];
            if self.try_curve(site, &node, goal, radius_m) {
                self.trace_back(index);
                return Some(*goal);
            }
            let shape = site.shape_at(node.middle.xy(), self.along(&node));
            self.near.clear();
            let near = site.obstacles.iter().filter(|it| it.is_near(&shape, ARC_M));
            self.near.extend(near.take(MAX_NEAR));
            if node.arcs == MAX_ARCS || self.near.len() == MAX_NEAR {
                continue;
            }
            let forwards = (-max_steer..=max_steer).map(|steer| (steer, false));
            for arc in forwards.chain([-max_steer, 0, max_steer].map(|steer| (steer, true))) {
                if let Some(next) = self.drive(site, &Node { parent: index, ..node }, arc) {
                    self.push(next, goals, radius_m)?;
                }
            }
        }
        None
    }

    fn along(&self, node: &Node) -> Vec2 {
        self.directions[2 * usize::from(node.heading)]
    }

    /// The node's word and bit in `closed`, unless the bit is set or the node is off the map.
    fn open_bit(&self, node: &Node) -> Option<(usize, u64)> {
        let number = Site::square_of(node.middle.xy())? * HEADINGS + usize::from(node.heading);
        Some((number / 64, 1 << (number % 64))).filter(|&(word, bit)| self.closed[word] & bit == 0)
    }

    /// The node at the end of an arc, if the vehicle fits there.
    fn drive(&self, site: &Site, from: &Node, (steer, is_reversing): (i8, bool)) -> Option<Node> {
        let turned = |halves: i8| {
            (2 * isize::from(from.heading) + isize::from(halves)).rem_euclid(2 * HEADINGS as isize)
        };
        let way_m = if is_reversing { -ARC_M } else { ARC_M };
        let middle = from.middle.xy() + self.directions[turned(steer) as usize] * way_m;
        let mut node = Node {
            middle: middle.extend(0.0),
            heading: (turned(2 * steer) / 2) as u8,
            steer,
            is_reversing,
            arcs: from.arcs + 1,
            ..*from
        };
        self.open_bit(&node)?;
        let shape = site.shape_at(middle, self.along(&node));
        (node.wheels_off_road, node.middle.z) =
            site.wheel_contact(middle, shape.along, from.middle.z);
        node.cost_m += ARC_M * if is_reversing { REVERSING } else { 1.0 }
            + f32::from(is_reversing != from.is_reversing) * GEAR_M
            + f32::from((steer - from.steer).abs()) * STEERING_M;
        let fits = node.wheels_off_road <= from.wheels_off_road
            && !self.near.iter().any(|obstacle| obstacle.blocks(&shape));
        fits.then_some(node)
    }

    /// Queues a node with the goal that seems cheapest from it. Fails if the node limit is reached or there is no goal.
    fn push(&mut self, node: Node, goals: &[Goal], radius_m: f32) -> Option<()> {
        let heading = (usize::from(node.heading) * 65_536 / HEADINGS) as u16;
        let left_m = |goal: &Goal| {
            let turn = f32::from(goal.heading.wrapping_sub(heading) as i16) * (TAU / 65_536.0);
            let way = goal.middle.xy() - goal.along * APPROACH_M - node.middle.xy();
            way.extend(TURNING * turn * radius_m).length() + goal.cost_m
        };
        let (left_m, goal) =
            goals.iter().map(left_m).zip(0..).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let index = Some(self.nodes.len()).filter(|&index| index < MAX_NODES)?;
        // Positive floats sort in the same order as their bits.
        self.open
            .push(Reverse(((node.cost_m + HEURISTIC_WEIGHT * left_m).to_bits(), index as u16)));
        self.nodes.push(Node { goal, ..node });
        Some(())
    }

    /// Whether a cubic curve leads from `node` to `goal`. If so, `path` holds the curve in reverse order.
    fn try_curve(&mut self, site: &Site, node: &Node, goal: &Goal, radius_m: f32) -> bool {
        let (along, way) = (self.along(node), goal.middle - node.middle);
        let length_m = way.xy().length();
        if !CURVE_M.contains(&length_m) || along.dot(way.xy()).min(goal.along.dot(way.xy())) <= 0.0
        {
            return false;
        }
        let (first, last) = (along * length_m, goal.along * length_m);
        let (square, cube) = (3.0 * way.xy() - 2.0 * first - last, first + last - 2.0 * way.xy());
        let count = (length_m / ARC_M).ceil();
        self.path.clear();
        self.path.push((goal.middle, goal.along));
        for share in (0..count as u32).rev().map(|step| step as f32 / count) {
            let offset = (first + (square + cube * share) * share) * share;
            let facing = (first + (2.0 * square + 3.0 * share * cube) * share).normalize_or(along);
            let (middle, (after, its_facing)) =
                (node.middle + offset.extend(way.z * share), self.path[self.path.len() - 1]);
            if facing.distance(its_facing) * radius_m > middle.xy().distance(after.xy()) {
                return false;
            }
            self.path.push((middle, facing));
        }
        // The last pose is the node itself.
        self.path.pop();
        self.path.iter().all(|&(middle, along)| {
            let shape = site.shape_at(middle.xy(), along);
            site.wheel_contact(middle.xy(), along, middle.z).0 <= node.wheels_off_road
                && !site.obstacles.iter().any(|obstacle| obstacle.blocks(&shape))
        })
    }

    /// Appends the arcs that lead to a node to `path`, and reverses `path` into driving order.
    fn trace_back(&mut self, mut index: u16) {
        loop {
            let node = self.nodes[usize::from(index)];
            self.path.push((node.middle, self.along(&node)));
            if index == 0 {
                return self.path.reverse();
            }
            index = node.parent;
        }
    }
}
