//! Crops finished lanes to a box. Lanes that are partly inside are kept whole.

use std::collections::HashSet;

use glam::DVec2;
use throng::Kind;
use throng::city::{LaneFlags, LaneKind, LanePlan};

use crate::spans::Span;
use crate::spans::line_of;
use crate::survey::{exit, part_within};
use crate::{Fault, Map, line, options, repair};
use throng::city::CityPlan;

pub(crate) fn crop(map: &mut Map, [west, south, east, north]: [f64; 4]) -> Result<(), Fault> {
    let bbox @ [low, high] = [DVec2::new(west, south), DVec2::new(east, north)];
    let (lanes, mut work_points) =
        (std::mem::take(&mut map.plan.lanes), std::mem::take(&mut map.plan.work_points));
    let locate = |point: [f64; 3]| DVec2::from(map.coordinates_of([point[0], point[1]]));

    let is_inside = |point: &[f64; 3]| locate(*point).clamp(low, high) == locate(*point);
    work_points.retain(|point| is_inside(&point.position));
    let mut places = map.plan.clone();
    places.buildings.retain(|it| it.footprint.iter().any(is_inside));
    places.doors.retain(|it| is_inside(&it.position));
    places.spots.retain(|it| it.seats.iter().any(|seat| is_inside(&seat.position)));
    let reaches_in = |lane: &LanePlan| {
        lane.points
            .windows(2)
            .any(|span| part_within([span[0], span[1]].map(locate), bbox).is_some())
    };
    let (mut kept, mut lost): (Vec<_>, Vec<_>) = lanes.into_iter().partition(reaches_in);
    // A connector is useless without the lanes on both sides.
    let (starts, ends) = nodes(&lost);
    let (kept_starts, kept_ends) = nodes(&kept);
    lost.extend(kept.extract_if(.., |lane| {
        let is_stranded = (ends.contains(&lane.from) && !kept_ends.contains(&lane.from))
            || (starts.contains(&lane.to) && !kept_starts.contains(&lane.to));
        lane.kind == LaneKind::Connector && is_stranded
    }));
    if kept.is_empty() {
        return Err(options::empty_bbox());
    }
    // The source's centre lines are no longer available, so scale their length in proportion.
    for (km, kind) in [(&mut map.road_km, LaneKind::Road), (&mut map.footway_km, LaneKind::Footway)]
    {
        let length_m = |lanes: &[LanePlan]| {
            lanes
                .iter()
                .filter(|lane| lane.kind == kind && lane.points.len() > 1)
                .map(|lane| line::length(&line_of(lane)))
                .sum::<f64>()
        };
        *km *=
            length_m(&kept).max(0.0) / (length_m(&kept) + length_m(&lost)).max(f64::MIN_POSITIVE);
    }
    open_edges(&mut kept, &lost);
    map.plan = places;
    (map.plan.lanes, map.plan.work_points) = (kept, work_points);
    crop_lines(&mut map.plan);
    repair::tidy_sources(&mut map.plan);
    Ok(())
}

/// Keeps the longest stretch of each transit line whose lanes remain, with the stops on that stretch.
fn crop_lines(plan: &mut CityPlan) {
    let lanes: std::collections::HashMap<u64, &LanePlan> =
        plan.lanes.iter().map(|lane| (lane.id, lane)).collect();
    plan.lines.retain_mut(|line| {
        let stretches = line.lanes.split(|id| !lanes.contains_key(id));
        line.lanes = stretches.max_by_key(|it| it.len()).unwrap_or_default().to_vec();
        let points: Vec<_> = line.lanes.iter().flat_map(|id| line_of(lanes[id])).collect();
        let is_passed = |stop: glam::DVec3| {
            Span::all_of(0, &points)
                .any(|span| line::distance(span.nearest(stop).position, stop) < 1.0)
        };
        line.stops.retain(|&stop| !points.is_empty() && is_passed(stop.into()));
        !points.is_empty()
    });
}

/// The nodes at which lanes start, and those at which they end.
fn nodes(lanes: &[LanePlan]) -> (HashSet<u64>, HashSet<u64>) {
    lanes.iter().map(|lane| (lane.from, lane.to)).unzip()
}

fn open_edges(kept: &mut Vec<LanePlan>, lost: &[LanePlan]) {
    let mut border: HashSet<u64> = lost.iter().flat_map(|lane| [lane.from, lane.to]).collect();
    let mut exits = Vec::new();
    for lane in kept.iter_mut() {
        for node in [lane.from, lane.to] {
            if lane.kind.traveller() == Kind::Vehicle && border.contains(&node) {
                lane.flags |= LaneFlags::EDGE;
            } else if lane.two_way && border.remove(&node) {
                exits.push(exit(lane, node));
            }
        }
    }
    kept.extend(exits);
}
