//! The lanes and sidewalks of one street, from mouth to mouth.

use glam::DVec3;
use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan};

use super::{Mouth, lane};
use crate::key::Key;
use crate::line;
use crate::network::{LEFT, RIGHT, Street};

pub(super) fn lay_road(
    street: &Street,
    mouths: &[Mouth; 2],
    setbacks_m: [f64; 2],
    keep_left: bool,
    plan: &mut CityPlan,
) {
    let stations_m = [setbacks_m[0], line::length(&street.line) - setbacks_m[1]];
    for start in 0..2 {
        let side = if keep_left == (start == 0) { 1.0 } else { -1.0 };
        for number in 0..street.lanes[start] {
            let left_m = side * street.lane_offset_m(number);
            let tips = [mouths[0].pose.beside(left_m), mouths[1].pose.beside(-left_m)];
            let mut points = line::alongside(&street.line, stations_m, left_m, tips);
            if start == 1 {
                points.reverse();
            }
            let ends = [mouths[start].leaving, mouths[1 - start].entering];
            let ends = ends.map(|key| key.with(number.into()));
            let mut road = lane(ends[0].named("road"), LaneKind::Road, ends, &points);
            road.width_m = street.lane_width_m;
            road.speed_limit_mps = street.limit_mps(start);
            (road.admits, road.source) = (street.admits(), street.mapped.source);
            road.busyness = street.busyness.vehicles;
            road.zone = street.zone;
            road.flags = street.flags - LaneFlags::INFERRED;
            if number > 0 {
                road.flags -= LaneFlags::PARKING;
            }
            road.flags.set(LaneFlags::ONE_WAY, street.lanes[1 - start] == 0);
            plan.lanes.push(road);
        }
    }
}

pub(super) fn lay_sidewalks(street: &Street, mouths: &[Mouth; 2], plan: &mut CityPlan) {
    for side in [LEFT, RIGHT].into_iter().filter(|&side| street.sidewalks[side]) {
        let ((start, from_m), (end, short_m)) =
            (mouths[0].corners[side], mouths[1].corners[1 - side]);
        let stations_m = [from_m, line::length(&street.line) - short_m];
        let left_m = street.sidewalk_offset_m() * if side == LEFT { 1.0 } else { -1.0 };
        let points =
            line::alongside(&street.line, stations_m, left_m, [start.position, end.position]);
        let key = street.key.named("sidewalk").with(side as u64);
        plan.lanes.push(walkway(street, key, LaneKind::Footway, [start.key, end.key], &points));
    }
}

/// A lane for the people of a street.
pub(super) fn walkway(
    street: &Street,
    key: Key,
    kind: LaneKind,
    ends: [Key; 2],
    points: &[DVec3],
) -> LanePlan {
    let mut walkway = lane(key, kind, ends, points);
    walkway.width_m = street.sidewalk_width_m;
    walkway.busyness = street.busyness.people;
    walkway.zone = street.zone;
    walkway.source = street.mapped.source;
    walkway.flags = street.flags - LaneFlags::ROUNDABOUT - LaneFlags::PARKING - LaneFlags::EDGE;
    walkway
}
