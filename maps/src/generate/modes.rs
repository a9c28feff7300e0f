//! Trams on the avenues that run east and west, buses on those that cross them, and cycleways.

use glam::DVec3;
use throng::Mode;
use throng::city::{CityPlan, LaneFlags};

use super::grid::Road;
use super::streets::{Town, has_cycleways};
use crate::modes::{self, Course, Cycleway};
use crate::network::Street;
use crate::warnings::Warnings;
use crate::{Fault, line};

const HEADWAY_SECONDS: f32 = 300.0;
const BLOCKS_TO_STOP: usize = 3;
/// From the edge of the carriageway to a cycleway's line.
const CYCLEWAY_M: f64 = 1.1;

pub(super) fn add(town: &Town, plan: &mut CityPlan) -> Result<(), Fault> {
    let (mut courses, mut cycleways) = (Vec::new(), Vec::new());
    for (axis, road, streets) in &town.through_roads {
        let streets: Vec<&Street> = streets.iter().map(|&it| &town.network.streets[it]).collect();
        let mut path: Vec<DVec3> = streets.iter().flat_map(|street| street.line.clone()).collect();
        path.dedup();
        let stopped = streets
            .iter()
            .skip(1)
            .step_by(BLOCKS_TO_STOP)
            .filter(|it| !it.flags.contains(LaneFlags::BRIDGE));
        let mut stops: Vec<DVec3> =
            stopped.map(|street| line::middle(&street.line).position).collect();
        let name = (courses.len() / 2 + 1).to_string();
        for direction in 0..2 {
            let beside = |right_m: f64| {
                let length_m = line::length(&path);
                let tips = [0.0, length_m]
                    .map(|station_m| line::pose_at(&path, station_m).beside(-right_m));
                line::alongside(&path, [0.0, length_m], -right_m, tips)
            };
            if *road == Road::Avenue {
                courses.push(Course {
                    id: streets[0].key.with(direction).0,
                    name: name.clone(),
                    mode: if *axis == 0 { Mode::Tram } else { Mode::Bus },
                    parts: vec![beside(streets[0].slot_offset_m(0))],
                    stops: stops.clone(),
                    headway_seconds: Some(HEADWAY_SECONDS),
                    is_strict: false,
                });
            } else if has_cycleways(*axis, *road) {
                let points = beside(streets[0].half_width_m() + CYCLEWAY_M);
                cycleways.push(Cycleway::new(points.into_iter().map(Into::into).collect()));
            }
            path.reverse();
            stops.reverse();
        }
    }
    plan.all_modes = true;
    modes::lay_cycleways(&cycleways, plan);
    modes::lay_lines(&courses, false, plan, &mut Warnings::default())
}
