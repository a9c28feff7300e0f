//! Turns bus stops, benches and shops into work points by the nearest footway, and makes
//! the footways round them busier.

use std::collections::HashMap;

use glam::{DVec3, IVec2};
use throng::Kind;
use throng::city::{CityPlan, LaneFlags, LaneKind, WorkPoint, WorkPointKind};

use super::Survey;
use super::buildings::Standing;
use super::tags::Marks;
use super::walls::Walls;
use crate::spans::{Span, Spans};
use crate::{Warnings, line, spans};

/// A shop's node lies inside its building, up to this far from the street.
const REACH_M: f64 = 40.0;
/// A bench keeps its mapped position if it is this close to a footway, and `OFF_ROAD_M` from any road lane.
const BENCH_REACH_M: f64 = 9.0;
const OFF_ROAD_M: f64 = 3.0;
/// There is room for a row of three between a work point and a wall.
const OFF_WALL_M: f64 = 0.7;
const TRIED_PLACES: u32 = 16;
/// Places are counted in grid squares of this side. Each footway sums the nine squares around it.
const SQUARE_M: f64 = 40.0;
/// This many places nearby double a footway's busyness, which is the maximum.
const PLACES_TO_DOUBLE: f32 = 30.0;

pub(super) fn add(survey: &Survey, plan: &mut CityPlan, warnings: &mut Warnings) {
    let footways = footways(plan);
    let (mut out_of_reach, mut in_square) = (0, HashMap::new());
    let (roads, walls) = (
        spans::index(&plan.lanes, |lane| lane.kind.traveller() == Kind::Vehicle),
        Walls::of(survey),
    );
    for place in survey.places.iter().filter(|it| it.marks.intersects(Marks::WORK_POINTS)) {
        let (kind, capacity) = match place.marks {
            marks if marks.contains(Marks::BUS_STOP) => (WorkPointKind::BusStop, 8),
            marks if marks.contains(Marks::BENCH) => (WorkPointKind::Bench, 3),
            _ => (WorkPointKind::ShopWindow, 3),
        };
        let Some(nearest) = footways.near(place.position, REACH_M).next() else {
            out_of_reach += 1;
            continue;
        };
        let half_width_m = f64::from(plan.lanes[nearest.span.owner].width_m) / 2.0;
        let own = place.position.with_z(nearest.position.z);
        let is_in_reach = line::distance(own, nearest.position) < BENCH_REACH_M
            && !walls.block(&[nearest.position, own])
            && roads.meetings(&[nearest.position, own]).is_empty()
            && roads.near(own, OFF_ROAD_M).next().is_none();
        let max_m =
            if kind == WorkPointKind::Bench && is_in_reach { BENCH_REACH_M } else { half_width_m };
        let aside = (place.position - nearest.position).truncate().clamp_length_max(max_m);
        let position = line::rounded(nearest.position + aside.extend(0.0));
        plan.work_points.push(WorkPoint::new(place.key.0, kind, position, capacity));
        *in_square.entry(square_of(nearest.position)).or_insert(0.0) += 1.0;
    }
    warnings.count("stops, benches and shops over 40 m from any footway, left out", out_of_reach);
    for lane in plan.lanes.iter_mut().filter(|lane| lane.kind.traveller() == Kind::Person) {
        let middle = square_of(line::middle(&spans::line_of(lane)).position);
        let round =
            (0..9).filter_map(|at| in_square.get(&(middle + IVec2::new(at % 3 - 1, at / 3 - 1))));
        let boost = (round.sum::<f32>() / PLACES_TO_DOUBLE).min(1.0);
        lane.busyness = (lane.busyness * (1.0 + boost)).min(100.0);
    }
}

/// Moves each work point that is in a building, or against one, towards its footway.
pub(super) fn keep_off_walls(buildings: &[Standing], plan: &mut CityPlan) {
    if buildings.is_empty() {
        return;
    }
    let walls: Spans = buildings
        .iter()
        .flat_map(|it| it.polygon.rings())
        .flat_map(|ring| Span::round(0, ring))
        .collect();
    let footways = footways(plan);
    for point in &mut plan.work_points {
        let own = DVec3::from(point.position);
        let Some(footway) = footways.near(own, REACH_M).next().map(|it| it.position) else {
            continue;
        };
        let is_clear = |&it: &DVec3| {
            walls.near(it, OFF_WALL_M).next().is_none() && walls.meetings(&[footway, it]).is_empty()
        };
        let mut tried = (0..TRIED_PLACES)
            .map(|step| own.lerp(footway, f64::from(step) / f64::from(TRIED_PLACES)));
        point.position = line::rounded(tried.find(is_clear).unwrap_or(footway));
    }
}

fn footways(plan: &CityPlan) -> Spans {
    spans::index(&plan.lanes, |lane| {
        lane.kind == LaneKind::Footway
            && lane.two_way
            && lane.busyness > 0.0
            && !lane.flags.contains(LaneFlags::TUNNEL)
    })
}

fn square_of(point: DVec3) -> IVec2 {
    (point.truncate() / SQUARE_M).floor().as_ivec2()
}
