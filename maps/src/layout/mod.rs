//! Turns a street network into lanes. Roads stop short of each junction, and connectors continue across it.
//! Sidewalks run from corner to corner, and crossings join the corners.

mod connectors;
mod corners;
mod junction;
mod mending;
mod movements;
mod streets;
mod tapers;
pub(crate) mod turns;
pub(crate) mod widening;

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};
use throng::PerKind;
use throng::city::{CityPlan, LaneKind, LanePlan};

use crate::Progress;
use crate::key::Key;
use crate::line::{self, Pose};
use crate::network::{LEFT, Network};
use junction::{Arms, Junction};
use movements::Movement;

/// How many nodes or streets are laid out between reports of progress.
const REPORT_EVERY: usize = 4096;
/// A street keeps at least this length of lane, or half its length, however large its junctions are.
const MIN_ROAD_M: f64 = 2.0;

/// A node of the lane graph.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Joint {
    pub key: Key,
    pub position: DVec3,
}

/// Where a street meets its junction. Left and right are as seen from the junction.
#[derive(Clone, Copy, Default)]
struct Mouth {
    /// Where the road's lanes stop, facing away from the junction.
    pose: Pose,
    /// How far an island pushes the lanes outwards there.
    extra_m: f64,
    /// The keys from which the keys of the lanes' end nodes are derived.
    entering: Key,
    leaving: Key,
    /// Where the sidewalks stop, and how far along the street that is.
    corners: [(Joint, f64); 2],
}

pub(crate) struct Layout<'a> {
    network: &'a Network,
    arms: Arms,
    /// For each end of each street, how far from the node its lanes stop.
    setbacks_m: Vec<[f64; 2]>,
    /// Whether each end of each street has a turning loop that lies within the street.
    has_loop: Vec<[bool; 2]>,
    mouths: Vec<[Mouth; 2]>,
    /// The extra movements of each node, added for connectivity.
    added: BTreeMap<usize, Vec<Movement>>,
}

impl<'a> Layout<'a> {
    /// Sizes the junctions.
    pub fn new(network: &'a Network) -> Self {
        let arms = Arms::of(network);
        let mut setbacks_m = vec![[0.0; 2]; network.streets.len()];
        let mut has_loop = vec![[false; 2]; network.streets.len()];
        for node in 0..network.nodes.len() {
            let junction = Junction::new(network, &arms, node);
            let tapered = tapers::is_tapered(&junction).then(|| movements::of(&junction));
            for (index, arm) in junction.arms.iter().enumerate() {
                let taper_m =
                    tapers::setback_m(&junction, tapered.as_deref().unwrap_or(&[]), index);
                setbacks_m[arm.street][arm.end] = junction.wanted_setback_m(index).max(taper_m);
                has_loop[arm.street][arm.end] = junction.is_dead_end(index);
            }
        }
        for (index, street) in network.streets.iter().enumerate() {
            let (length_m, setbacks_m) = (line::length(&street.line), &mut setbacks_m[index]);
            let room_m = length_m - MIN_ROAD_M.min(length_m / 2.0);
            let (wanted_m, loops) = (setbacks_m[0] + setbacks_m[1], has_loop[index]);
            if wanted_m <= room_m {
                continue;
            }
            // A loop must stay short of a barrier. At a plain dead end, it may extend beyond a short street.
            let first = match [0, 1].map(|end| loops[end] && street.mapped.is_barred[end]) {
                [false, false] if loops[0] != loops[1] => Some(usize::from(loops[0])),
                [false, false] | [true, true] => None,
                [_, is_last] => Some(usize::from(is_last)),
            };
            if let Some(end) = first {
                setbacks_m[end] = setbacks_m[end].min(room_m);
                setbacks_m[1 - end] = room_m - setbacks_m[end];
            } else {
                *setbacks_m = setbacks_m.map(|setback_m| setback_m * room_m / wanted_m);
            }
            has_loop[index] = [0, 1].map(|end| loops[end] && first == Some(end));
        }
        Self { network, arms, setbacks_m, has_loop, mouths: Vec::new(), added: BTreeMap::new() }
    }

    /// Adds the lane changes and turns that are needed for every lane to be reachable and to have an exit.
    /// Returns how many of them break a turn restriction.
    pub fn mend(&mut self) -> usize {
        let forbidden;
        (self.added, forbidden) = mending::missing_movements(self.network, &self.arms);
        forbidden
    }

    /// The approximate lane length of a street, including crossings and excluding connectors.
    pub fn lane_metres(&self, index: usize) -> PerKind<f64> {
        let street = &self.network.streets[index];
        let length_m = line::length(&street.line);
        let sidewalks = street.sidewalks.map(f64::from).iter().sum::<f64>();
        let road_m = length_m - self.setbacks_m[index].iter().sum::<f64>();
        PerKind::new(length_m * sidewalks, road_m * f64::from(street.lanes[0] + street.lanes[1]))
    }

    /// Adds every lane to `plan`, and a kerb at each signalled crossing.
    pub fn lay(&mut self, plan: &mut CityPlan, progress: &mut dyn FnMut(Progress)) {
        let network = self.network;
        let total = network.nodes.len() + network.streets.len();
        let mut report = |done: usize| {
            if done.is_multiple_of(REPORT_EVERY) || done == total {
                progress(Progress::new("laying out lanes", done, total));
            }
        };
        self.mouths = vec![[Mouth::default(); 2]; network.streets.len()];
        for node in 0..network.nodes.len() {
            report(node);
            let junction = Junction::new(network, &self.arms, node);
            let setbacks_m: Vec<f64> =
                junction.arms.iter().map(|arm| self.setbacks_m[arm.street][arm.end]).collect();
            let mut mouths = junction.mouths(&setbacks_m);
            let mut movements = movements::of(&junction);
            movements.extend(self.added.get(&node).into_iter().flatten());
            connectors::lay(&junction, &movements, &mouths, plan);
            corners::lay(&junction, &setbacks_m, &mut mouths, plan);
            for (arm, mouth) in junction.arms.iter().zip(mouths) {
                self.mouths[arm.street][arm.end] = mouth;
            }
        }
        for (index, street) in network.streets.iter().enumerate() {
            let mouths = &self.mouths[index];
            streets::lay_road(street, mouths, self.setbacks_m[index], network.keep_left, plan);
            streets::lay_sidewalks(street, mouths, self.has_loop[index], plan);
            report(network.nodes.len() + index + 1);
        }
    }

    /// The id of the junction at one end of a street, and the signal group of pedestrians who cross the street
    /// there. `None` if the street simply continues as another.
    pub fn crossing_at(&self, street: usize, end: usize) -> Option<(u64, u8)> {
        let node = self.network.streets[street].nodes[end];
        let junction = Junction::new(self.network, &self.arms, node);
        let arm = junction.arms.iter().position(|arm| (arm.street, arm.end) == (street, end))?;
        (!junction.is_seamless()).then(|| (junction.id(), junction.signal_groups()[arm][1]))
    }

    /// The start and end nodes of the lanes that leave one end of a street. Call it after `lay`.
    pub fn lane_ends(&self, street: usize, end: usize) -> impl Iterator<Item = [u64; 2]> {
        let ends = [self.mouths[street][end].leaving, self.mouths[street][1 - end].entering];
        let lanes = 0..self.network.streets[street].open_lanes(end);
        lanes.map(move |lane| ends.map(|key| key.with(lane.into()).0))
    }

    /// Where the sidewalks of a junction end. Call it after `lay`.
    pub fn corners(&self, node: usize) -> impl Iterator<Item = Joint> {
        let mouths = self.arms.at(node).iter().map(|arm| self.mouths[arm.street][arm.end]);
        mouths.flat_map(|mouth| mouth.corners.map(|(joint, _)| joint))
    }

    /// The corner of a junction from which a path in `direction` crosses no street. Call it after `lay`.
    pub fn corner_towards(&self, node: usize, direction: DVec2) -> Option<Joint> {
        let sweep = |from: DVec2| line::turn(from, direction).rem_euclid(std::f64::consts::TAU);
        let arms = self.arms.at(node).iter();
        let arm = arms.min_by(|a, b| sweep(a.direction).total_cmp(&sweep(b.direction)))?;
        Some(self.mouths[arm.street][arm.end].corners[LEFT].0)
    }
}

/// A lane with the default values for its kind.
pub(crate) fn lane(key: Key, kind: LaneKind, ends: [Key; 2], points: &[DVec3]) -> LanePlan {
    let points = points.iter().copied().map(line::rounded).collect();
    LanePlan::new(key.0, kind, ends.map(|end| end.0), points)
}
