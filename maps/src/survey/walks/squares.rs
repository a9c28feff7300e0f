//! Makes a walk area of each square, less the roads, walls and buildings that are mapped over it.

use std::collections::HashSet;

use glam::DVec3;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use throng::city::{CityPlan, LaneFlags, LanePlan, WalkArea};

use crate::clip::Cutter;
use crate::key::Key;
use crate::spans::{self, Spans, is_level, line_of};
use crate::survey::Polygon;
use crate::survey::Survey;
use crate::survey::heights::STOREY_M;
use crate::survey::tags::Usage;
use crate::survey::walls::Walls;
use crate::{Warnings, line};

/// A square keeps this far from the edge of a road lane, plus `PARKING_M` if cars park there.
const KERB_M: f64 = 0.6;
const PARKING_M: f64 = 2.2;
const WIDEST_LANE_M: f64 = 12.0;
const HALF_WALL_M: f64 = 0.15;
const OUTLINE_M: f32 = 1.2;
/// Bounds the work for one square, where a map piles buildings on top of each other.
const MAX_BUILDINGS: usize = 2000;

/// What may stand on a square.
struct Obstacles<'a> {
    road_lanes: &'a [LanePlan],
    roads: Spans,
    walls: &'a Walls,
    buildings: RTree<GeomWithData<Rectangle<[f64; 2]>, &'a Polygon>>,
}

/// `plan` has the vehicles' lanes, and `lanes` the people's.
pub(super) fn add(
    Survey { areas, sources, .. }: &Survey,
    walls: &Walls,
    plan: &mut CityPlan,
    lanes: &mut Vec<LanePlan>,
    warnings: &mut Warnings,
) {
    if !areas.iter().any(|area| area.usage.is_square()) {
        return;
    }
    let standing = areas
        .iter()
        .filter(|it| matches!(it.usage, Usage::Building(shape) if shape.clearance_dm == 0));
    let boxed = |polygon| {
        let [low, high] = Polygon::bounds(polygon);
        GeomWithData::new(Rectangle::from_corners(low.into(), high.into()), polygon)
    };
    let obstacles = Obstacles {
        road_lanes: &plan.lanes,
        roads: spans::index(&plan.lanes, |_| true),
        walls,
        buildings: RTree::bulk_load(standing.flat_map(|it| &it.polygons).map(boxed).collect()),
    };
    let (mut walked, mut rejected, mut laid) = (CityPlan::default(), 0, HashSet::new());
    walked.lanes = std::mem::take(lanes);
    let name = |source: u32| sources.get((source as usize).checked_sub(1)?);
    for area in areas.iter().filter(|area| !area.polygons.is_empty()) {
        let Usage::Square { level, busyness_percent } = area.usage else { continue };
        let lift = DVec3::Z * f64::from(level) * STOREY_M;
        let lifted =
            |piece: Vec<DVec3>| piece.into_iter().map(|it| line::rounded(it + lift)).collect();
        let open = area.polygons.iter().flat_map(|polygon| obstacles.clear(polygon, lift));
        let mut walk_area = WalkArea::new(
            area.key.0,
            open.flat_map(|it| it.pieces()).map(lifted).collect(),
            Vec::new(),
        );
        walk_area.busyness = f32::from(busyness_percent) / 100.0;
        match walked.add_walk_area(&walk_area) {
            Ok(()) => laid.extend(name(area.source)),
            Err(_) => rejected += 1,
        }
        for lane in walked
            .lanes
            .iter_mut()
            .rev()
            .take_while(|it| it.id == area.key.0 && it.flags == LaneFlags::AREA)
        {
            (lane.id, lane.source) = (Key(lane.from).with(lane.to).0, area.source);
        }
    }
    warnings.count("squares too narrow or complex for a walk area, or over 5 km across", rejected);
    // The pieces of a footway that has been divided for a portal follow each other.
    let mut last_id = None;
    for lane in &mut walked.lanes {
        // An outline runs along the walls. It is kept only to connect the ways that join it.
        if name(lane.source).is_some_and(|it| laid.contains(it))
            && !lane.flags.contains(LaneFlags::AREA)
        {
            (lane.width_m, lane.busyness) = (OUTLINE_M, 0.0);
        }
        if last_id.replace(lane.id) == Some(lane.id) {
            lane.id = Key(lane.id).with(lane.from).0;
        }
        lane.points.iter_mut().for_each(|point| *point = line::rounded((*point).into()));
    }
    let is_cut_off = |lane: &LanePlan| {
        lane.flags.contains(LaneFlags::AREA)
            && !(obstacles.roads.meetings(&line_of(lane)).is_empty()
                && walls.0.meetings(&line_of(lane)).is_empty())
    };
    *lanes = walked.lanes.into_iter().filter(|lane| !is_cut_off(lane)).collect();
    plan.walk_areas = walked.walk_areas;
}

impl Obstacles<'_> {
    /// The part of a square that is free of obstacles. The square lies `lift` above its corners.
    fn clear(&self, square: &Polygon, lift: DVec3) -> Vec<Polygon> {
        let (bounds @ [low, high], mut cutter) = (square.bounds(), Cutter::default());
        let is_on_square =
            |point: DVec3| square.outline.iter().any(|&corner| is_level(corner + lift, point));
        for span in self
            .roads
            .within(bounds, WIDEST_LANE_M)
            .filter(|it| is_on_square(it.start) || is_on_square(it.end))
        {
            let lane = &self.road_lanes[span.owner];
            let parking_m = if lane.flags.contains(LaneFlags::PARKING) { PARKING_M } else { 0.0 };
            cutter.add_strip(span, f64::from(lane.width_m) / 2.0 + KERB_M + parking_m);
        }
        if lift.z == 0.0 {
            self.walls
                .0
                .within(bounds, HALF_WALL_M)
                .for_each(|span| cutter.add_strip(span, HALF_WALL_M));
            let near = self
                .buildings
                .locate_in_envelope_intersecting(AABB::from_corners(low.into(), high.into()));
            // A square inside a building is a hall.
            let is_round = |building: &Polygon| {
                square.outline.iter().all(|it| building.contains(it.truncate()))
            };
            near.take(MAX_BUILDINGS)
                .filter(|it| !is_round(it.data))
                .for_each(|it| cutter.add_polygon(it.data));
        }
        if cutter.is_empty() { vec![square.clone()] } else { cutter.outside(square) }
    }
}
