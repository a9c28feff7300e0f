//! Rejects a plan whose values are out of range, before any work is done on it.

use std::collections::BTreeMap;

use glam::DVec3;

use super::BakeError;
use crate::city::{CityPlan, LanePlan, MAX_COORDINATE_M, RightOfWay, SignalProgram};
use crate::{Kind, KindSet};

const MAX_LANE_LENGTH_M: f64 = 200_000.0;
/// Twice the total of a dense city 100 km across. It bounds the work that a small file can cause.
const MAX_TOTAL_LENGTH_M: f64 = 2.0e9;

pub(in crate::city) fn zones(plan: &CityPlan) -> Result<(), BakeError> {
    if !(1..=usize::from(u16::MAX)).contains(&plan.zones.len()) {
        return Err(BakeError::Plan("a city has from 1 to 65,535 zones"));
    }
    let mut densities =
        plan.zones.iter().flat_map(|zone| Kind::ON_LANES.map(|kind| zone.density[kind]));
    if !densities.all(|density| (0.0..=100.0).contains(&density)) {
        return Err(BakeError::Plan("a zone's density must be from 0 to 100"));
    }
    let curves = plan.zones.iter().flat_map(|zone| Kind::ON_LANES.map(|kind| zone.hourly[kind]));
    if !curves.flatten().flatten().all(|multiplier| (0.0..=100.0).contains(&multiplier)) {
        return Err(BakeError::Plan("a zone's hourly multipliers must be from 0 to 100"));
    }
    Ok(())
}

pub(super) fn plan(plan: &CityPlan) -> Result<(), BakeError> {
    if plan.lanes.is_empty() {
        return Err(BakeError::NoLanes);
    }
    zones(plan)?;
    let mut total_m = 0.0;
    for lane in &plan.lanes {
        let fault = |problem| BakeError::Lane { id: lane.id, problem };
        total_m += length_if_valid(lane, plan.zones.len()).map_err(fault)?;
    }
    if total_m > MAX_TOTAL_LENGTH_M {
        return Err(BakeError::Plan("a city has at most 2,000,000 km of lane"));
    }
    signal_programs(plan)?;
    match plan.work_points.iter().find(|point| !on_grid(&point.position)) {
        Some(point) => Err(BakeError::WorkPoint {
            id: point.id,
            problem: "position must lie within 65 km of the origin on each axis",
        }),
        None => Ok(()),
    }
}

fn signal_programs(plan: &CityPlan) -> Result<(), BakeError> {
    if plan.signal_programs.is_empty() {
        return Ok(());
    }
    let mut last_groups = BTreeMap::new();
    for &SignalProgram { junction, .. } in &plan.signal_programs {
        if last_groups.insert(junction, 0).is_some() {
            return Err(BakeError::SignalProgram {
                junction,
                problem: "the junction has two programs",
            });
        }
    }
    for lane in &plan.lanes {
        if let Some(last_group) = last_groups.get_mut(&lane.junction) {
            *last_group = lane.signal_group.max(*last_group);
        }
    }
    plan.signal_programs.iter().try_for_each(|it| it.check(last_groups[&it.junction]))
}

pub(super) fn on_grid(point: &[f64; 3]) -> bool {
    point.iter().all(|coordinate| coordinate.abs() <= MAX_COORDINATE_M)
}

fn length_if_valid(lane: &LanePlan, zone_count: usize) -> Result<f64, &'static str> {
    let traveller = lane.kind.traveller();
    let spans = lane.points.windows(2);
    let length_m = spans.map(|ends| DVec3::from(ends[0]).distance(ends[1].into())).sum();
    let rules = [
        (lane.points.len() >= 2, "points must be two or more"),
        (
            lane.points.iter().all(on_grid),
            "points must lie within 65 km of the origin on each axis",
        ),
        (length_m <= MAX_LANE_LENGTH_M, "points must make a line of at most 200 km"),
        ((0.5..=50.0).contains(&lane.width_m), "width_m must be from 0.5 to 50"),
        ((0.5..=100.0).contains(&lane.speed_limit_mps), "speed_limit_mps must be from 0.5 to 100"),
        ((0.0..=100.0).contains(&lane.busyness), "busyness must be from 0 to 100"),
        (usize::from(lane.zone) < zone_count, "zone is not one of the plan's"),
        (
            KindSet::from(traveller).contains(lane.admits),
            "admits names a kind that cannot use this kind of lane",
        ),
        (!lane.two_way || traveller == Kind::Person, "two_way is only for people's lanes"),
        (
            lane.right_of_way == RightOfWay::Inferred || traveller == Kind::Vehicle,
            "right_of_way is only for vehicles' lanes",
        ),
    ];
    rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(length_m), |(_, problem)| Err(problem))
}
