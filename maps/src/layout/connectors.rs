//! The ways over a junction. Every lane that enters has a way on and every lane that leaves has a
//! way in, if the streets' directions allow it. A U-turn is the last resort.

use std::f64::consts::{FRAC_PI_4, FRAC_PI_6};

use throng::city::{CityPlan, LaneFlags, LaneKind};

use super::junction::Junction;
use super::{Mouth, lane};
use crate::line::{self, Pose};

/// The straightest way on is taken by all lanes if it turns by less than this.
const THROUGH_TURN: f64 = FRAC_PI_4;
/// A connector that turns by less than this is one straight span.
const STRAIGHT_TURN: f64 = FRAC_PI_6;
const SPANS_IN_TURN: u32 = 3;

/// An arm, and one of its lanes counted from the kerb.
type Port = (usize, u8);

pub(super) fn lay(junction: &Junction, mouths: &[Mouth], plan: &mut CityPlan) {
    if junction.is_seamless() {
        return;
    }
    let groups = junction.signal_groups();
    let kerb_side = if junction.keep_left { 1.0 } else { -1.0 };
    for [(from, from_lane), (to, to_lane)] in movements(junction) {
        let (source, target) = (junction.street(from), junction.street(to));
        let start = Pose {
            position: mouths[from].pose.beside(-kerb_side * source.lane_offset_m(from_lane)),
            direction: -mouths[from].pose.direction,
        };
        let end = Pose {
            position: mouths[to].pose.beside(kerb_side * target.lane_offset_m(to_lane)),
            direction: mouths[to].pose.direction,
        };
        let straight = junction.turn(from, to).abs() < STRAIGHT_TURN
            && straightest(junction, from, |_| 1) == Some(to);
        let points = line::curve(start, end, if straight { 1 } else { SPANS_IN_TURN });
        let ends =
            [mouths[from].entering.with(from_lane.into()), mouths[to].leaving.with(to_lane.into())];
        let mut connector = lane(ends[0].with(ends[1].0), LaneKind::Connector, ends, &points);
        connector.width_m = target.lane_width_m;
        connector.speed_limit_mps = source.speed_limit_mps.min(target.speed_limit_mps);
        connector.busyness = target.busyness.vehicles;
        connector.zone = target.zone;
        connector.flags = (source.flags & target.flags) - LaneFlags::INFERRED;
        connector.junction = junction.id();
        connector.signal_group = groups[from][0];
        plan.lanes.push(connector);
    }
}

fn movements(junction: &Junction) -> Vec<[Port; 2]> {
    let arms = 0..junction.arms.len();
    let mut movements = Vec::new();
    for from in arms.clone().filter(|&from| junction.entering(from) > 0) {
        add_usual_movements(junction, from, &mut movements);
    }
    for arm in arms {
        for lane in 0..junction.entering(arm) {
            if movements.iter().all(|&[from, _]| from != (arm, lane))
                && let Some(to) = straightest(junction, arm, |to| junction.leaving(to))
            {
                movements.push([(arm, lane), (to, lane.min(junction.leaving(to) - 1))]);
            }
        }
        for lane in 0..junction.leaving(arm) {
            if movements.iter().all(|&[_, to]| to != (arm, lane))
                && let Some(from) = straightest(junction, arm, |from| junction.entering(from))
            {
                movements.push([(from, lane.min(junction.entering(from) - 1)), (arm, lane)]);
            }
        }
    }
    movements
}

/// All lanes go straight on, and the outermost lane on each side turns to that side: into the
/// nearest lane of a two-way road, or into any lane of a one-way road.
fn add_usual_movements(junction: &Junction, from: usize, movements: &mut Vec<[Port; 2]>) {
    let through = straightest(junction, from, |to| junction.leaving(to))
        .filter(|&to| junction.turn(from, to).abs() < THROUGH_TURN);
    let ahead = through.map_or(0.0, |to| junction.turn(from, to));
    let last_in = junction.entering(from) - 1;
    for to in (0..junction.arms.len()).filter(|&to| to != from && junction.leaving(to) > 0) {
        let last_out = junction.leaving(to) - 1;
        if Some(to) == through {
            let pair = |lane: u8| [(from, lane.min(last_in)), (to, lane.min(last_out))];
            movements.extend((0..=last_in.max(last_out)).map(pair));
            continue;
        }
        let to_kerb = (junction.turn(from, to) > ahead) == junction.keep_left;
        let (lane_in, lane_out) = if to_kerb { (0, 0) } else { (last_in, last_out) };
        // Nothing else leads across the lanes of a one-way road, from one side to the other.
        let lanes_out = if junction.entering(to) == 0 { 0..=last_out } else { lane_out..=lane_out };
        movements.extend(lanes_out.map(|lane| [(from, lane_in), (to, lane)]));
    }
}

/// Of the arms that have `lanes`, the one most in line with `arm`, which itself comes last.
fn straightest(junction: &Junction, arm: usize, lanes: impl Fn(usize) -> u8) -> Option<usize> {
    let bend = |other| if other == arm { f64::INFINITY } else { junction.turn(arm, other).abs() };
    let candidates = (0..junction.arms.len()).filter(|&other| lanes(other) > 0);
    candidates.min_by(|&a, &b| bend(a).total_cmp(&bend(b)))
}
