//! Creates candidate track for trams. Where the track lies on a road, the road's lane costs less, so trams
//! share it with the traffic.

use std::collections::HashSet;

use glam::DVec3;
use throng::Mode;
use throng::city::{CityPlan, LaneFlags};

use super::Course;
use super::tracks::{self, PARALLEL, PIECE_M, RoadEnds, Sort};
use crate::connections::length_m;
use crate::line::{self, Pose};
use crate::spans::{self, Spans, is_level};

const RAILS: Sort = Sort {
    name: "rails",
    flags: LaneFlags::RAILS,
    width_m: 2.6,
    speed_limit_mps: 40.0 / 3.6,
    busyness: 0.0,
    link_aside_m: 8.0,
    link_slope: 0.45,
    link_cosine: PARALLEL,
};
/// A tram and a bus touch if their centre lines are closer than this.
const CLEAR_M: f64 = 2.8;
/// The cost per metre of clear track and of track on a road, and the fixed cost of a link.
const CLEAR_COST: f64 = 0.6;
const ON_ROAD_COST: f64 = 10.0;
const LINK_COST: f64 = 60.0;
const MIN_PIECE_M: f64 = 0.5;

/// Adds track pieces along every course to the plan, with their links to the roads. Returns the cost of each.
pub(super) fn add_candidates(courses: &[&Course], plan: &mut CityPlan) -> Vec<f64> {
    let (ground, roads) =
        (tracks::ground(plan), spans::index(&plan.lanes, |lane| lane.is_for(Mode::Motor)));
    let road_ends = RoadEnds::new(&plan.lanes, Mode::Motor);
    let mut known: HashSet<u64> = plan.lanes.iter().map(|lane| lane.id).collect();
    let (mut lanes, mut costs) = (Vec::new(), Vec::new());
    // A point must have the same height in every course that passes it.
    let mut heights = std::collections::HashMap::new();
    for part in courses.iter().flat_map(|course| &course.parts) {
        let mut raised = |pose: Pose| {
            let height_m = heights
                .entry(RAILS.node(pose.position))
                .or_insert_with(|| tracks::height_m(&plan.lanes, &ground, pose));
            pose.position.with_z(*height_m)
        };
        let points: Vec<DVec3> = divided(part).into_iter().map(&mut raised).collect();
        for piece in points.array_windows().map(|&ends| RAILS.piece(ends)) {
            if !known.insert(piece.id) {
                continue;
            }
            let is_on_road = lies_on_road(line::middle(&spans::line_of(&piece)), &roads);
            for (aside_m, link) in (0..2).flat_map(|end| road_ends.links(&RAILS, &piece, end)) {
                if known.insert(link.id) {
                    costs.push(LINK_COST + 4.0 * aside_m * aside_m + 2.0 * length_m(&link));
                    lanes.push(link);
                }
            }
            costs.push(length_m(&piece) * if is_on_road { ON_ROAD_COST } else { CLEAR_COST });
            lanes.push(piece);
        }
    }
    plan.lanes.extend(lanes);
    costs
}

/// Subdivides a polyline. Courses that share a span get the same points.
fn divided(part: &[DVec3]) -> Vec<Pose> {
    let mut points = part.to_vec();
    points.dedup_by(|next, last| line::distance(*next, *last) < MIN_PIECE_M);
    let mut poses = Vec::new();
    for &[from, to] in points.array_windows() {
        let count = (line::distance(from, to) / PIECE_M).ceil();
        let pose = |step: u32| Pose {
            position: from.lerp(to, f64::from(step) / count),
            direction: line::direction(from, to),
        };
        poses.extend((u32::from(!poses.is_empty())..=count as u32).map(pose));
    }
    poses
}

fn lies_on_road(pose: Pose, roads: &Spans) -> bool {
    let mut near = roads.near(pose.position, CLEAR_M);
    near.any(|hit| {
        is_level(hit.position, pose.position)
            && hit.span.direction().dot(pose.direction).abs() > PARALLEL
    })
}
