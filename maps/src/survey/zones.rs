//! Gives each lane the zone of the smallest area of land use that it lies in, or runs beside.

use std::collections::HashMap;

use glam::DVec2;
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};
use throng::PerKind;
use throng::city::{CityPlan, Zone};

use super::Area;
use super::tags::Usage;
use crate::{Fault, line, spans};

/// Land use is often mapped block by block, and leaves out the streets between.
const BESIDE_M: f64 = 15.0;
/// Bounds the work for one lane, where a map piles areas on top of each other.
const MAX_TRIED: usize = 32;

pub(super) fn assign(areas: &[Area], plan: &mut CityPlan) -> Result<(), Fault> {
    let (mut numbers, mut boxes) = (HashMap::from([("default", 0)]), Vec::new());
    for area in areas {
        let Usage::Zone { name, density_percent } = &area.usage else { continue };
        let zone = *numbers.entry(name.as_str()).or_insert_with(|| {
            let [people, vehicles] = density_percent.map(|percent| f32::from(percent) / 100.0);
            plan.zones.push(Zone::new(name, PerKind::new(people, vehicles)));
            plan.zones.len() - 1
        });
        let zone = u16::try_from(zone + 1)
            .map_err(|_| Fault::PastLimit("a map has at most 65,535 zones"))?
            - 1;
        for polygon in &area.polygons {
            let [low, high] = polygon.bounds();
            let size = (high - low).element_product();
            boxes.push(GeomWithData::new(
                Rectangle::<[f64; 2]>::from_corners(low.into(), high.into()),
                (size, zone, polygon),
            ));
        }
    }
    let boxes = RTree::bulk_load(boxes);
    let zone_at = |point: DVec2| {
        let near = boxes.locate_all_at_point(point.into()).take(MAX_TRIED).map(|found| found.data);
        let inside = near.filter(|(_, _, polygon)| polygon.contains(point));
        inside.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).map(|(_, zone, _)| zone)
    };
    for lane in &mut plan.lanes {
        let middle = line::middle(&spans::line_of(lane));
        let mut points =
            [0.0, BESIDE_M, -BESIDE_M].into_iter().map(|left_m| middle.beside(left_m).truncate());
        lane.zone = points.find_map(zone_at).unwrap_or(0);
    }
    Ok(())
}
