//! Lays out the connectors: the lanes that take vehicles across a junction.

use std::f64::consts::FRAC_PI_6;

use throng::city::{CityPlan, LaneFlags, LaneKind};

use super::junction::Junction;
use super::movements::{Movement, straightest};
use super::tapers::{self, Slip};
use super::{Mouth, lane, turns};
use crate::line::{self, Pose};

/// A connector that turns by less than this is one straight span.
const STRAIGHT_TURN: f64 = FRAC_PI_6;
const SPANS_IN_TURN: u32 = 3;
/// A connector that turns by more than this swings out first, if it lacks room.
const HAIRPIN_TURN: f64 = 4.0 * FRAC_PI_6;
/// A connector that turns by more than this has more spans.
const REVERSING_TURN: f64 = 5.0 * FRAC_PI_6;
/// A shorter taper is laid out like any other connector.
const MIN_TAPER_M: f64 = 24.0;
/// The speed limit over a mini-roundabout's painted island.
const MINI_ROUNDABOUT_MPS: f32 = 20.0 / 3.6;

pub(super) fn lay(
    junction: &Junction,
    movements: &[Movement],
    mouths: &[Mouth],
    plan: &mut CityPlan,
) {
    let groups = junction.signal_groups();
    let kerb_side = if junction.keep_left { 1.0 } else { -1.0 };
    let (is_tapered, slip) = (tapers::is_tapered(junction), Slip::of(junction));
    for &[(from, from_lane), (to, to_lane)] in movements {
        let (source, target) = (junction.street(from), junction.street(to));
        let start = Pose {
            position: mouths[from].pose.beside(
                -kerb_side * (junction.entering_offset_m(from, from_lane) + mouths[from].extra_m),
            ),
            direction: -mouths[from].pose.direction,
        };
        let end = Pose {
            position: mouths[to]
                .pose
                .beside(kerb_side * (junction.leaving_offset_m(to, to_lane) + mouths[to].extra_m)),
            direction: mouths[to].pose.direction,
        };
        let straight = junction.turn(from, to).abs() < STRAIGHT_TURN
            && straightest(junction, from, |_| true) == Some(to);
        let is_long = line::distance(start.position, end.position) > MIN_TAPER_M;
        let is_hairpin = junction.turn(from, to).abs() > HAIRPIN_TURN;
        let mut points = if is_tapered && from != to && is_long {
            tapers::line(start, end)
        } else if straight && from != to {
            line::curve(start, end, 1)
        } else {
            let swinging = is_hairpin.then(|| turns::turning_loop(start, end)).flatten();
            swinging.unwrap_or_else(|| match junction.turn(from, to).abs() > REVERSING_TURN {
                true => turns::curve(start, end),
                false => line::curve(start, end, SPANS_IN_TURN),
            })
        };
        if from == to {
            turns::follow_slope(&mut points, mouths[from].pose.position, junction.node.position);
        }
        let ends =
            [mouths[from].entering.with(from_lane.into()), mouths[to].leaving.with(to_lane.into())];
        let mut connector = lane(ends[0].with(ends[1].0), LaneKind::Connector, ends, &points);
        connector.width_m = target.lane_width_m;
        let limit_in_mps = source.limit_mps(1 - junction.arms[from].end);
        let limit_mps = limit_in_mps.min(target.limit_mps(junction.arms[to].end));
        // Drivers accelerate or brake on a slip road's connector, so it has the main road's limit.
        connector.speed_limit_mps = slip.as_ref().map_or(limit_mps, |slip| slip.limit_mps);
        connector.source = source.mapped.source;
        connector.busyness = target.busyness.vehicles;
        connector.zone = target.zone;
        connector.flags = (source.flags & target.flags) - LaneFlags::INFERRED - LaneFlags::EDGE;
        connector.junction = junction.id();
        connector.signal_group = groups[from][0];
        connector.right_of_way = junction.right_of_way(from);
        if junction.is_mini_roundabout() {
            connector.flags |= LaneFlags::ROUNDABOUT;
            connector.speed_limit_mps = connector.speed_limit_mps.min(MINI_ROUNDABOUT_MPS);
        }
        plan.lanes.push(connector);
    }
}
