//! The shape of one junction: its arms in order, the room that each needs, and its signal groups.

use std::f64::consts::{FRAC_PI_4, FRAC_PI_6, PI, TAU};

use glam::DVec2;
use throng::city::RightOfWay;

use super::Mouth;
use super::turns::{LOOP_SETBACK_M, MIN_RADIUS_M};
use crate::key::Key;
use crate::line::{self, Pose};
use crate::network::{Arrows, LEFT, Network, Node, RIGHT, Street};

/// An arm's direction is measured this far along it, past any kink at the node.
const SIGHT_M: f64 = 8.0;
/// A gap between arms that is wider than this has no corner where their kerbs meet.
const WIDE_GAP: f64 = 3.0 * FRAC_PI_4;
/// The maximum corner distance. Arms that diverge very gradually are allowed to overlap beyond it.
const MAX_CORNER_M: f64 = 34.0;
/// Between a crossing and the stop line.
const STOP_LINE_M: f64 = 0.5;
/// Room for a connector to shift sideways or turn round, where no corner needs more.
const MIN_SETBACK_M: f64 = 3.0;
/// Two matching streets that bend by less than this join directly, without connectors.
const SEAMLESS_BEND: f64 = FRAC_PI_6;

/// One end of a street, seen from its node.
#[derive(Clone, Copy)]
pub(super) struct Arm {
    pub street: usize,
    pub end: usize,
    pub direction: DVec2,
    node: usize,
    bearing: f64,
}

/// The arms of every node, anticlockwise.
pub(super) struct Arms {
    list: Vec<Arm>,
    starts: Vec<usize>,
}

impl Arms {
    pub fn of(network: &Network) -> Self {
        let mut list = Vec::with_capacity(2 * network.streets.len());
        let mut starts = vec![0; network.nodes.len() + 1];
        for (index, street) in network.streets.iter().enumerate() {
            let sight_m = SIGHT_M.min(line::length(&street.line) / 2.0);
            for (end, &node) in street.nodes.iter().enumerate() {
                let ahead = street.pose_from(end, sight_m).position;
                let direction = line::direction(network.nodes[node].position, ahead);
                let bearing = line::turn(DVec2::X, direction);
                list.push(Arm { street: index, end, direction, node, bearing });
                starts[node + 1] += 1;
            }
        }
        list.sort_by(|a, b| a.node.cmp(&b.node).then(a.bearing.total_cmp(&b.bearing)));
        for node in 1..starts.len() {
            starts[node] += starts[node - 1];
        }
        Self { list, starts }
    }

    pub fn at(&self, node: usize) -> &[Arm] {
        &self.list[self.starts[node]..self.starts[node + 1]]
    }
}

/// A node with its arms. Methods take an index into `arms`. Gap `n` lies between arm `n` and the next.
pub(super) struct Junction<'a> {
    pub node: &'a Node,
    pub arms: &'a [Arm],
    pub keep_left: bool,
    index: usize,
    network: &'a Network,
}

impl<'a> Junction<'a> {
    pub fn new(network: &'a Network, arms: &'a Arms, node: usize) -> Self {
        let keep_left = network.keep_left;
        Self { node: &network.nodes[node], arms: arms.at(node), keep_left, index: node, network }
    }

    pub fn is_edge(&self) -> bool {
        self.network.edges.contains(&self.index)
    }

    pub fn allows(&self, from: usize, to: usize) -> bool {
        let streets = [self.index, self.arms[from].street, self.arms[to].street];
        self.joins(from, to) && !self.network.bans.contains(&streets)
    }

    /// Whether no barrier is between two arms.
    pub fn joins(&self, from: usize, to: usize) -> bool {
        from == to || !(self.is_barred(from) || self.is_barred(to))
    }

    fn is_barred(&self, arm: usize) -> bool {
        self.street(arm).mapped.is_barred[self.arms[arm].end]
    }

    /// Whether vehicles that enter by `arm` must turn round, because no other arm is an exit.
    pub fn is_dead_end(&self, arm: usize) -> bool {
        let leads_on = |to: usize| self.leaving(to) > 0 && self.joins(arm, to);
        self.entering(arm) > 0
            && !self.is_edge()
            && (0..self.arms.len()).all(|to| leads_on(to) == (to == arm))
    }

    /// The turn arrows of the lanes that enter by `arm`, from the kerb outwards. Empty if there are none.
    pub fn arrows(&self, arm: usize) -> Vec<Arrows> {
        let mut arrows = self.street(arm).mapped.arrows[1 - self.arms[arm].end].clone();
        if !self.keep_left {
            arrows.reverse();
        }
        arrows
    }

    pub fn id(&self) -> u64 {
        self.node.key.0.max(1)
    }

    pub fn street(&self, arm: usize) -> &'a Street {
        &self.network.streets[self.arms[arm].street]
    }

    pub fn arm_key(&self, arm: usize) -> Key {
        self.street(arm).key.with(self.arms[arm].end as u64)
    }

    pub fn next(&self, arm: usize) -> usize {
        (arm + 1) % self.arms.len()
    }

    pub fn previous(&self, arm: usize) -> usize {
        (arm + self.arms.len() - 1) % self.arms.len()
    }

    /// How many lanes come into the junction by an arm.
    pub fn entering(&self, arm: usize) -> u8 {
        self.street(arm).open_lanes(1 - self.arms[arm].end)
    }

    pub fn leaving(&self, arm: usize) -> u8 {
        self.street(arm).open_lanes(self.arms[arm].end)
    }

    /// From an arm's centre line to a lane that comes in by it.
    pub fn entering_offset_m(&self, arm: usize, lane: u8) -> f64 {
        self.street(arm).lane_offset_m(1 - self.arms[arm].end, lane)
    }

    pub fn leaving_offset_m(&self, arm: usize, lane: u8) -> f64 {
        self.street(arm).lane_offset_m(self.arms[arm].end, lane)
    }

    pub fn is_mini_roundabout(&self) -> bool {
        self.network.mini_roundabouts.contains(&self.index)
    }

    /// The right of way of vehicles that enter by `arm`. Signs at signals are ignored: they apply when the
    /// signals are off.
    pub fn right_of_way(&self, arm: usize) -> RightOfWay {
        match self.street(arm).mapped.right_of_way[self.arms[arm].end] {
            _ if self.node.signalled || self.arms.len() < 3 => RightOfWay::Inferred,
            signed if self.is_mini_roundabout() => signed.max(RightOfWay::GiveWay),
            signed => signed,
        }
    }

    /// The busyness multiplier for the corners and crossings. It is the maximum over the arms, because the
    /// crossing of a private road's entrance is part of the public sidewalk.
    pub fn sidewalk_share(&self) -> f32 {
        (0..self.arms.len()).map(|arm| self.street(arm).sidewalk_share()).fold(0.0, f32::max)
    }

    pub fn has_sidewalk(&self, arm: usize, side: usize) -> bool {
        self.street(arm).sidewalks[side ^ self.arms[arm].end]
    }

    pub fn pose(&self, arm: usize, station_m: f64) -> Pose {
        self.street(arm).pose_from(self.arms[arm].end, station_m)
    }

    /// How far an island pushes an arm's sides outwards.
    pub fn extra_m(&self, arm: usize, station_m: f64) -> f64 {
        self.street(arm).extra_m(self.arms[arm].end, station_m)
    }

    /// The turn angle from one arm to another. Left is positive.
    pub fn turn(&self, from: usize, to: usize) -> f64 {
        let sweep = (self.arms[to].bearing - self.arms[from].bearing).rem_euclid(TAU);
        sweep - PI
    }

    /// How far along the gap's two arms their sidewalks meet, unless the gap is wide.
    pub fn corner_stations_m(&self, gap: usize) -> Option<[f64; 2]> {
        self.meeting_stations_m(gap, Street::sidewalk_offset_m)
    }

    /// Like `corner_stations_m`, for the two lines at `offset_m` beside the arms.
    fn meeting_stations_m(&self, gap: usize, offset_m: fn(&Street) -> f64) -> Option<[f64; 2]> {
        let next = self.next(gap);
        let wraps = if next == 0 { TAU } else { 0.0 };
        if self.arms[next].bearing - self.arms[gap].bearing + wraps > WIDE_GAP {
            return None;
        }
        let [first, second] = [gap, next].map(|arm| self.arms[arm].direction);
        let (cosine, sine) = (first.dot(second), first.perp_dot(second).max(1.0e-6));
        let [a, b] = [gap, next].map(|arm| offset_m(self.street(arm)));
        Some([b + a * cosine, a + b * cosine].map(|reach| (reach / sine).clamp(0.0, MAX_CORNER_M)))
    }

    /// How far along an arm its farther corner is.
    pub fn reach_m(&self, arm: usize) -> f64 {
        let left = self.corner_stations_m(arm).map_or(0.0, |stations| stations[LEFT]);
        let right = self.corner_stations_m(self.previous(arm));
        left.max(right.map_or(0.0, |stations| stations[RIGHT]))
    }

    /// How far along an arm the turns to its neighbours must start, to be no tighter than a car can drive.
    fn turning_room_m(&self, arm: usize) -> f64 {
        let room_m = |gap: usize, side: usize| {
            let (next, centre_m) =
                (self.next(gap), |it: &Street| it.slot_offset_m(0) + MIN_RADIUS_M);
            let turns = |from, to| self.entering(from) > 0 && self.leaving(to) > 0;
            let stations_m = self.meeting_stations_m(gap, centre_m);
            stations_m.filter(|_| turns(gap, next) || turns(next, gap)).map_or(0.0, |it| it[side])
        };
        room_m(arm, LEFT).max(room_m(self.previous(arm), RIGHT))
    }

    /// Whether one street simply continues as another here.
    pub fn is_seamless(&self) -> bool {
        self.arms.len() == 2
            && !self.node.crossing
            && self.joins(0, 1)
            && (self.entering(0), self.leaving(0)) == (self.leaving(1), self.entering(1))
            && (self.street(0).half_width_m() - self.street(1).half_width_m()).abs() < 0.01
            && [(0, 1), (1, 0)].into_iter().all(|(from, to)| {
                let shift_m = self.entering_offset_m(from, 0) - self.leaving_offset_m(to, 0);
                self.entering(from) == 0 || shift_m.abs() < 0.01
            })
            && self.turn(0, 1).abs() < SEAMLESS_BEND
    }

    pub fn wanted_setback_m(&self, arm: usize) -> f64 {
        if self.is_seamless() || self.is_edge() {
            return 0.0;
        }
        let crossing_m = f64::from(self.street(arm).sidewalk_width_m) / 2.0;
        if self.is_dead_end(arm) {
            return self.reach_m(arm) + LOOP_SETBACK_M;
        }
        (self.reach_m(arm) + crossing_m + STOP_LINE_M)
            .max(MIN_SETBACK_M)
            .max(self.turning_room_m(arm))
    }

    /// The arms' mouths, without their corners yet.
    pub fn mouths(&self, setbacks_m: &[f64]) -> Vec<Mouth> {
        let mouth = |(arm, &setback_m)| Mouth {
            pose: self.pose(arm, setback_m),
            extra_m: self.extra_m(arm, setback_m),
            entering: self.arm_key(arm).named("entering"),
            leaving: self.arm_key(arm).named("leaving"),
            corners: Default::default(),
        };
        let mut mouths: Vec<Mouth> = setbacks_m.iter().enumerate().map(mouth).collect();
        if self.is_seamless() {
            let [first, second] = [mouths[0], mouths[1]];
            let between = first.pose.direction - second.pose.direction;
            let direction = between.normalize_or(self.arms[0].direction);
            let pose = Pose { position: self.node.position, direction };
            let extra_m = first.extra_m.max(second.extra_m);
            mouths[0] = Mouth { pose, extra_m, entering: second.leaving, ..first };
            mouths[1] = Mouth { pose: pose.reversed(), extra_m, entering: first.leaving, ..second };
        }
        mouths
    }

    /// Opposite arms share a signal group. Returns the lower arm of the pair, or `arm` if it has no opposite.
    fn leader(&self, arm: usize) -> usize {
        let straightest = |from: usize| {
            let others = (0..self.arms.len()).filter(move |&to| to != from);
            others.min_by(|&a, &b| self.turn(from, a).abs().total_cmp(&self.turn(from, b).abs()))
        };
        let facing = straightest(arm).filter(|&other| {
            straightest(other) == Some(arm)
                && (self.arms.len() == 2 || self.turn(arm, other).abs() < FRAC_PI_4)
        });
        facing.map_or(arm, |other| other.min(arm))
    }

    /// For each arm, the signal group of the vehicles that enter by it, and that of the pedestrians who cross
    /// it, who go with the following group. Zeros if there are no signals.
    pub fn signal_groups(&self) -> Vec<[u8; 2]> {
        let arms = 0..self.arms.len();
        if !self.node.signalled {
            return vec![[0; 2]; arms.len()];
        }
        let leaders: Vec<usize> = arms.clone().map(|arm| self.leader(arm)).collect();
        // A group with no entering vehicles would delay the others needlessly.
        let mut driven: Vec<usize> =
            arms.filter(|&arm| self.entering(arm) > 0).map(|arm| leaders[arm]).collect();
        driven.sort_unstable();
        driven.dedup();
        let count = driven.len().max(2) as u8;
        let groups = |leader| match driven.binary_search(leader) {
            Ok(place) => [place as u8 + 1, (place as u8 + 1) % count + 1],
            Err(_) => [0, count],
        };
        leaders.iter().map(groups).collect()
    }
}
