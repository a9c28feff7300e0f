//! Turns bus stops, benches and shops into work points at the edge of the nearest footway.

use throng::city::{CityPlan, LaneFlags, LaneKind, WorkPoint, WorkPointKind};

use super::extract::Extract;
use super::graph::STRAY_M;
use super::projection::Projection;
use super::{Warnings, walks};
use crate::key::Key;
use crate::line;

/// A shop's node lies inside its building, up to this far from the street.
const REACH_M: f64 = 40.0;

pub(super) fn add(
    extract: &Extract,
    projection: &Projection,
    plan: &mut CityPlan,
    warnings: &mut Warnings,
) {
    let footways = walks::index(&plan.lanes, |lane| {
        lane.kind == LaneKind::Footway && !lane.flags.contains(LaneFlags::TUNNEL)
    });
    let mut out_of_reach = 0;
    for node in &extract.nodes {
        let (kind, capacity) = match node.marks {
            marks if marks.bus_stop => (WorkPointKind::BusStop, 8),
            marks if marks.bench => (WorkPointKind::Bench, 3),
            marks if marks.shop => (WorkPointKind::ShopWindow, 3),
            _ => continue,
        };
        let place = projection.within(node.degrees(), STRAY_M).map(|place| place.extend(0.0));
        let nearest = place.and_then(|place| footways.near(place, REACH_M).next());
        let Some((place, nearest)) = place.zip(nearest) else {
            out_of_reach += 1;
            continue;
        };
        let half_width_m = f64::from(plan.lanes[nearest.span.owner].width_m) / 2.0;
        let aside = (place - nearest.position).truncate().clamp_length_max(half_width_m);
        let position = line::rounded(nearest.position + aside.extend(0.0));
        let id = Key(node.id as u64).named("place").0;
        plan.work_points.push(WorkPoint::new(id, kind, position, capacity));
    }
    warnings.count("stops, benches and shops over 40 m from any footway, left out", out_of_reach);
}
