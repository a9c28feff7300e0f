//! Moves the inferred sidewalks of a street outwards to make room for parking, where the buildings allow it.

use throng::city::LaneFlags;

use super::Area;
use super::roads::Roads;
use super::tags::Usage;
use crate::spans::{Span, Spans};

const SAMPLE_M: f64 = 6.0;
/// A shorter street would have no slot between its junctions.
const MIN_STREET_M: f64 = 45.0;

pub(super) fn make_room(areas: &[Area], roads: &mut Roads) {
    let buildings = areas.iter().filter(|area| matches!(area.usage, Usage::Building(_)));
    let outlines = buildings.flat_map(|area| &area.polygons).map(|polygon| &polygon.outline);
    let walls: Spans = outlines.flat_map(|outline| Span::round(0, outline)).collect();
    for street in &mut roads.network.streets {
        street.has_bays = street.flags.contains(LaneFlags::PARKING)
            && street.sidewalks != [false; 2]
            && crate::line::length(&street.line) > MIN_STREET_M;
        let reach_m = street.sidewalk_offset_m() + f64::from(street.sidewalk_width_m) / 2.0;
        let samples = || Span::all_of(0, &street.line).flat_map(|span| span.samples(SAMPLE_M));
        street.has_bays = street.has_bays
            && samples().all(|hit| walls.near(hit.position, reach_m).next().is_none());
    }
}
