//! Junctions that traffic passes at speed: slip roads that merge or fork, and lanes that end or begin. Their
//! connectors are long and shallow, and keep the lanes in order.

use std::f64::consts::FRAC_PI_4;

use glam::DVec3;
use throng::city::LaneFlags;

use super::junction::Junction;
use super::movements::{Movement, Port};
use crate::line::{self, Pose};

/// A slip road joins a road with at least this speed limit, at an angle below `MAX_TURN`.
const MIN_MAINLINE_MPS: f32 = 69.0 / 3.6;
const MAX_TURN: f64 = FRAC_PI_4;
/// The sideways acceleration that drivers accept, and the length over which they take a corner.
const BEND_MPS2: f64 = 3.0;
const CORNER_M: f64 = 12.0;
/// A taper is at least this many times as long as it is wide.
const MIN_SLENDERNESS: f64 = 8.0;
/// The maximum length that a taper takes from a street, which keeps it within one baked lane.
const MAX_SETBACK_M: f64 = 60.0;
const MAX_STREET_SHARE: f64 = 0.45;
const MAX_SPANS: u32 = 8;

/// The length in which a lane can move sideways by `shift_m` without slowing its drivers.
pub(super) fn length_m(shift_m: f64, speed_mps: f64) -> f64 {
    shift_m * (speed_mps * speed_mps / (BEND_MPS2 * CORNER_M)).max(MIN_SLENDERNESS)
}

/// A junction of one-way roads at which several merge into one, or one forks.
pub(super) struct Slip {
    /// The single arm on one side of the junction. The branches are ordered from the kerb side.
    stem: usize,
    branches: Vec<usize>,
    is_merge: bool,
    pub limit_mps: f32,
}

impl Slip {
    pub fn of(junction: &Junction) -> Option<Self> {
        let arms = 0..junction.arms.len();
        let is_one_way = |arm| {
            (junction.entering(arm) == 0) != (junction.leaving(arm) == 0)
                && !junction.street(arm).flags.contains(LaneFlags::ROUNDABOUT)
        };
        if arms.len() < 3 || !is_free_flowing(junction) || !arms.clone().all(is_one_way) {
            return None;
        }
        let (entries, exits): (Vec<_>, Vec<_>) = arms.partition(|&arm| junction.entering(arm) > 0);
        let (stem, mut branches, is_merge) = match (&entries[..], &exits[..]) {
            (_, &[stem]) => (stem, entries, true),
            (&[stem], _) => (stem, exits, false),
            _ => return None,
        };
        // Seen from the stem of a merge, against the traffic, the kerb is on the other side.
        let side = if junction.keep_left == is_merge { 1.0 } else { -1.0 };
        let from_kerb = |arm: usize| side * junction.turn(stem, arm);
        branches.sort_by(|&a, &b| from_kerb(a).total_cmp(&from_kerb(b)));
        let end = junction.arms[stem].end;
        let limit_mps = junction.street(stem).limit_mps(if is_merge { end } else { 1 - end });
        let is_shallow = branches.iter().all(|&arm| from_kerb(arm).abs() < MAX_TURN);
        (is_shallow && limit_mps >= MIN_MAINLINE_MPS).then_some(Self {
            stem,
            branches,
            is_merge,
            limit_mps,
        })
    }

    pub fn has_arrows(&self, junction: &Junction) -> bool {
        !self.is_merge && junction.arrows(self.stem).iter().any(|it| it.sides.contains(&true))
    }

    /// The widest branch keeps its lanes. The others get the remaining lanes on their side, or else share its
    /// nearest lane.
    pub fn movements(&self, junction: &Junction) -> Vec<Movement> {
        let lanes = |arm: usize| junction.entering(arm) + junction.leaving(arm);
        let askew = |arm: usize| junction.turn(self.stem, arm).abs();
        let main = (self.branches.iter().copied())
            .max_by(|&a, &b| lanes(a).cmp(&lanes(b)).then(askew(b).total_cmp(&askew(a))))
            .unwrap_or(self.stem);
        let of_arm = |&arm: &usize| (0..lanes(arm)).map(move |lane| (arm, lane));
        let ports: Vec<Port> = self.branches.iter().flat_map(of_arm).collect();
        let (count, last) = (usize::from(lanes(self.stem)), ports.len() - 1);
        let before = ports.iter().take_while(|port| port.0 != main).count();
        let first = before.min(count.saturating_sub(lanes(main).into()));
        let main_last = first + usize::from(lanes(main)) - 1;
        let stem_lane = |place: usize| match ports[place] {
            _ if place < before => place.min(first),
            (arm, lane) if arm == main => first + usize::from(lane),
            _ => place.min((count - 1).saturating_sub(last - place)).max(main_last),
        };
        let pairs = (0..=last).map(|place| (ports[place], stem_lane(place).min(count - 1)));
        let spare = (ports.len()..count).map(|lane| (ports[last], lane));
        let movement = |(port, lane): (Port, usize)| match (self.stem, lane as u8) {
            stem if self.is_merge => [port, stem],
            stem => [stem, port],
        };
        pairs.chain(spare).map(movement).collect()
    }
}

fn is_free_flowing(junction: &Junction) -> bool {
    let is_open = (1..junction.arms.len()).all(|arm| junction.joins(0, arm));
    is_open && !junction.node.signalled && !junction.node.crossing
}

/// Whether a junction belongs to a slip road, or is where a street continues with different lanes.
pub(super) fn is_tapered(junction: &Junction) -> bool {
    match junction.arms.len() {
        2 => is_free_flowing(junction) && junction.turn(0, 1).abs() < MAX_TURN,
        _ => Slip::of(junction).is_some(),
    }
}

/// The setback that `movements` need along an arm of a tapered junction.
pub(super) fn setback_m(junction: &Junction, movements: &[Movement], arm: usize) -> f64 {
    let room_m = |arm: usize| {
        (line::length(&junction.street(arm).line) * MAX_STREET_SHARE).min(MAX_SETBACK_M)
    };
    let wanted_m = |&[(from, lane_in), (to, lane_out)]: &Movement| {
        let (source, target) = (junction.street(from), junction.street(to));
        let speed_mps = f64::from(source.speed_limit_mps.max(target.speed_limit_mps));
        let shift_m = (junction.entering_offset_m(from, lane_in)
            - junction.leaving_offset_m(to, lane_out))
        .abs();
        let radius_m = speed_mps * speed_mps / BEND_MPS2;
        let half_m = (length_m(shift_m, speed_mps) / 2.0)
            .max(radius_m * libm::tan(junction.turn(from, to).abs() / 2.0));
        // Add whatever length the street on the other side is too short to provide.
        half_m + (half_m - room_m(if arm == from { to } else { from })).max(0.0)
    };
    let own = movements.iter().filter(|[from, to]| (from.0 == arm) != (to.0 == arm));
    own.map(wanted_m).fold(0.0, f64::max).min(room_m(arm))
}

/// The polyline between two poses that minimises the sharpest corner, with the fewest spans.
pub(super) fn line(start: Pose, end: Pose) -> Vec<DVec3> {
    let max_spans = (line::distance(start.position, end.position) / CORNER_M) as u32;
    let lines = (1..=max_spans.clamp(1, MAX_SPANS)).map(|spans| line::curve(start, end, spans));
    let sharpest = |points: &[DVec3]| {
        let spans = points.windows(2).map(|span| line::direction(span[0], span[1]));
        let corners = spans.chain([end.direction]).scan(start.direction, |last, next| {
            Some(line::turn(std::mem::replace(last, next), next).abs())
        });
        // Round to milliradians, so that a straight line is not subdivided needlessly.
        (corners.fold(0.0, f64::max) * 1000.0) as u32
    };
    lines.min_by_key(|points| sharpest(points)).unwrap_or_default()
}
