//! Keeps the crowd off walkways that lie on a carriageway. Maps give roads no width, so a mapped path,
//! or a sidewalk that is inferred beside one road, can end up on another.

use glam::DVec3;
use throng::city::{LaneKind, LanePlan};

use crate::spans::{self, Span, Spans, is_level};
use crate::{Warnings, line};

const SAMPLE_M: f64 = 1.0;
/// Bounds the samples of one lane.
const MAX_SAMPLES: f64 = 256.0;
/// Pedestrians obstruct vehicles if a walkway's centre line is this close to a vehicle lane's.
const IN_LANE_M: f64 = 1.7;
/// The same distance for the end of a crossing, which pedestrians wait short of.
const KERB_IN_LANE_M: f64 = 1.2;
/// A footway lies on the road if this much of it does, in metres and as a share.
const MIN_ON_ROAD_M: f64 = 2.5;
const MIN_ON_ROAD_SHARE: f64 = 0.1;
/// The busyness multiplier for such a lane. It stays open for pedestrians with no other route.
const QUIET_SHARE: f32 = 0.01;

pub(crate) fn quieten_walkways(lanes: &mut [LanePlan], warnings: &mut Warnings) {
    let is_driven = |lane: &LanePlan| {
        matches!(lane.kind, LaneKind::Road | LaneKind::Connector) && !lane.admits.is_empty()
    };
    warnings.guessed("low busyness of walkways on a carriageway", quieten_on(lanes, is_driven));
}

/// Lowers the busyness of walkways that lie on `is_driven` lanes, and returns their number.
pub(crate) fn quieten_on(lanes: &mut [LanePlan], is_driven: impl Fn(&LanePlan) -> bool) -> usize {
    let (roads, mut count) = (spans::index(lanes, is_driven), 0);
    for lane in lanes.iter_mut().filter(|lane| lies_on_road(lane, &roads)) {
        (lane.busyness, count) = (lane.busyness * QUIET_SHARE, count + 1);
    }
    count
}

fn lies_on_road(lane: &LanePlan, roads: &Spans) -> bool {
    let is_on_road =
        |point: DVec3, reach_m| roads.near(point, reach_m).any(|hit| is_level(hit.position, point));
    let points = spans::line_of(lane);
    match lane.kind {
        LaneKind::Footway => {
            let length_m = line::length(&points);
            let step_m = SAMPLE_M.max(length_m / MAX_SAMPLES);
            let samples = Span::all_of(0, &points).flat_map(|span| span.samples(step_m));
            let on_road_m =
                samples.filter(|hit| is_on_road(hit.position, IN_LANE_M)).count() as f64 * step_m;
            on_road_m >= MIN_ON_ROAD_M.min(length_m * 0.75).max(length_m * MIN_ON_ROAD_SHARE)
        }
        // People would wait in the road to cross it.
        LaneKind::Crossing => [points[0], points[points.len() - 1]]
            .into_iter()
            .any(|end| is_on_road(end, KERB_IN_LANE_M)),
        _ => false,
    }
}
