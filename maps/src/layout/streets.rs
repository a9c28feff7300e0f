//! The lanes and sidewalks of one street, from mouth to mouth.

use glam::DVec3;
use throng::KindSet;
use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan};

use super::widening::{self, Widening};
use super::{Mouth, lane, turns};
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
        for slot in 0..street.all_lanes(start) {
            let number = slot
                .checked_sub(street.mapped.reserved[start][0])
                .filter(|&it| it < street.lanes[start]);
            let offset_m = street.slot_offset_m(slot);
            let tips = [(&mouths[0], side), (&mouths[1], -side)]
                .map(|(mouth, side)| mouth.pose.beside(side * (offset_m + mouth.extra_m)));
            let points = beside(street, &street.mapped.islands, stations_m, (side, offset_m), tips);
            let mut points = turns::round_corners(points);
            if start == 1 {
                points.reverse();
            }
            let ends = [mouths[start].leaving, mouths[1 - start].entering];
            let ends = ends.map(|key| match number {
                Some(number) => key.with(number.into()),
                None => key.named("reserved").with(slot.into()),
            });
            let mut road = lane(ends[0].named("road"), LaneKind::Road, ends, &points);
            road.width_m = street.lane_width_m;
            road.speed_limit_mps = street.limit_mps(start);
            road.admits = if number.is_some() { street.admits() } else { KindSet::empty() };
            road.source = street.mapped.source;
            road.busyness = street.busyness.vehicles;
            road.zone = street.zone;
            road.flags = street.flags - LaneFlags::INFERRED;
            if slot > 0 || number.is_none() {
                road.flags -= LaneFlags::PARKING;
            }
            road.flags.set(LaneFlags::ONE_WAY, street.lanes[1 - start] == 0);
            plan.lanes.push(road);
        }
    }
}

pub(super) fn lay_sidewalks(
    street: &Street,
    mouths: &[Mouth; 2],
    has_loop: [bool; 2],
    plan: &mut CityPlan,
) {
    let (length_m, mut widenings) = (line::length(&street.line), street.mapped.islands.clone());
    let loops = (0..2).filter(|&end| has_loop[end]);
    widenings.extend(loops.map(|end| Widening::round_loop(street, end, length_m)));
    for side in [LEFT, RIGHT].into_iter().filter(|&side| street.sidewalks[side]) {
        let ((start, from_m), (end, short_m)) =
            (mouths[0].corners[side], mouths[1].corners[1 - side]);
        let stations_m = [from_m, length_m - short_m];
        let aside = (if side == LEFT { 1.0 } else { -1.0 }, street.sidewalk_offset_m());
        let points = beside(street, &widenings, stations_m, aside, [start.position, end.position]);
        let key = street.key.named("sidewalk").with(side as u64);
        let mut sidewalk = walkway(street, key, LaneKind::Footway, [start.key, end.key], &points);
        sidewalk.busyness *= street.sidewalk_share();
        plan.lanes.push(sidewalk);
    }
}

/// A line parallel to the street's centre line, to the left if `side` is 1 and to the right if it is -1. It is
/// further out where the street is widened.
fn beside(
    street: &Street,
    widenings: &[Widening],
    stations_m: [f64; 2],
    (side, offset_m): (f64, f64),
    tips: [DVec3; 2],
) -> Vec<DVec3> {
    if widenings.is_empty() {
        return line::alongside(&street.line, stations_m, side * offset_m, tips);
    }
    let centre = line::with_points_at(&street.line, widenings.iter().flat_map(Widening::bends_m));
    let widened_m = |station_m| side * (offset_m + widening::extra_m(widenings, station_m));
    line::alongside_by(&centre, stations_m, widened_m, tips)
}

/// A pedestrian lane that belongs to a street.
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
