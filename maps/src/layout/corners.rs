//! Lays out the corners at which sidewalks meet at a junction, and the crossings between them.

use std::f64::consts::FRAC_PI_6;

use throng::city::{CityPlan, LaneKind, WorkPoint, WorkPointKind};

use super::junction::Junction;
use super::streets::walkway;
use super::{Joint, Mouth};
use crate::line;
use crate::network::{LEFT, RIGHT};

/// How many people can wait at one end of a signalled crossing.
const KERB_CAPACITY: u16 = 8;
/// A sidewalk round the back of a junction bends with it if it turns by more than this.
const VISIBLE_BEND: f64 = FRAC_PI_6;

pub(super) fn lay(
    junction: &Junction,
    setbacks_m: &[f64],
    mouths: &mut [Mouth],
    plan: &mut CityPlan,
) {
    for gap in 0..junction.arms.len() {
        let next = junction.next(gap);
        let [first, second] = corners_of_gap(junction, setbacks_m, gap);
        (mouths[gap].corners[LEFT], mouths[next].corners[RIGHT]) = (first, second);
        let used = |arm, side| junction.has_sidewalk(arm, side) || is_crossed(junction, arm);
        if first.0.key != second.0.key && gap != next && used(gap, LEFT) && used(next, RIGHT) {
            lay_back_sidewalk(junction, gap, [first.0, second.0], plan);
        }
    }
    let groups = junction.signal_groups();
    for arm in (0..junction.arms.len()).filter(|&arm| is_crossed(junction, arm)) {
        let key = junction.arm_key(arm).named("crossing");
        let [left, right] = mouths[arm].corners.map(|(joint, _)| joint);
        let (ends, points) = ([left.key, right.key], [left.position, right.position]);
        let mut crossing = walkway(junction.street(arm), key, LaneKind::Crossing, ends, &points);
        crossing.busyness *= junction.sidewalk_share();
        crossing.junction = junction.id();
        crossing.signal_group = groups[arm][1];
        if junction.node.signalled {
            let (id, kind) = (key.named("kerb").0, WorkPointKind::Kerb);
            plan.work_points.push(WorkPoint::new(id, kind, crossing.points[0], KERB_CAPACITY));
        }
        plan.lanes.push(crossing);
    }
}

fn is_crossed(junction: &Junction, arm: usize) -> bool {
    let walked =
        |gap| junction.has_sidewalk(gap, LEFT) || junction.has_sidewalk(junction.next(gap), RIGHT);
    let wanted = match junction.arms.len() {
        1 if junction.is_edge() => false,
        1 => junction.has_sidewalk(arm, LEFT) && junction.has_sidewalk(arm, RIGHT),
        2 => junction.node.crossing && arm == 0,
        _ => true,
    };
    wanted
        && junction.street(arm).crossable[junction.arms[arm].end]
        && walked(arm)
        && walked(junction.previous(arm))
}

/// The ends of the two sidewalks beside a gap, with their stations. They share a joint, unless the gap is wide
/// and a crossing must end in it at right angles to its street.
fn corners_of_gap(junction: &Junction, setbacks_m: &[f64], gap: usize) -> [(Joint, f64); 2] {
    let arms = [gap, junction.next(gap)];
    let keys = [junction.arm_key(arms[0]).named("left"), junction.arm_key(arms[1]).named("right")];
    let on_arm = |side: usize, station_m: f64| {
        let (arm, sign) = (arms[side], if side == LEFT { 1.0 } else { -1.0 });
        let station_m = station_m.min(setbacks_m[arm]);
        let offset_m =
            sign * (junction.street(arm).sidewalk_offset_m() + junction.extra_m(arm, station_m));
        let position = junction.pose(arm, station_m).beside(offset_m);
        (Joint { key: keys[side], position }, station_m)
    };
    if let Some(stations_m) = junction.corner_stations_m(gap) {
        let [first, second] = [LEFT, RIGHT].map(|side| on_arm(side, stations_m[side]));
        let joint = Joint { key: keys[0], position: first.0.position.midpoint(second.0.position) };
        return [(joint, first.1), (joint, second.1)];
    }
    let crossed = arms.iter().any(|&arm| is_crossed(junction, arm));
    if junction.arms.len() == 1 || (junction.arms.len() > 2 && crossed) {
        return [LEFT, RIGHT].map(|side| on_arm(side, junction.reach_m(arms[side])));
    }
    [(Joint { key: keys[0], position: back_of_gap(junction, gap) }, 0.0); 2]
}

/// The point of a wide gap's sidewalk that is directly beside the node.
fn back_of_gap(junction: &Junction, gap: usize) -> glam::DVec3 {
    let next = junction.next(gap);
    let [first, second] = [gap, next]
        .map(|arm| junction.street(arm).sidewalk_offset_m() + junction.extra_m(arm, 0.0));
    let directions = [-junction.arms[next].direction, junction.arms[gap].direction];
    line::mitre(junction.node.position, directions, first.midpoint(second))
}

fn lay_back_sidewalk(junction: &Junction, gap: usize, ends: [Joint; 2], plan: &mut CityPlan) {
    let mut points = vec![ends[0].position, ends[1].position];
    if junction.turn(gap, junction.next(gap)) > VISIBLE_BEND {
        points.insert(1, back_of_gap(junction, gap));
    }
    let (key, ends) = (junction.arm_key(gap).named("back"), ends.map(|end| end.key));
    let mut sidewalk = walkway(junction.street(gap), key, LaneKind::Footway, ends, &points);
    sidewalk.busyness *= junction.sidewalk_share();
    plan.lanes.push(sidewalk);
}
