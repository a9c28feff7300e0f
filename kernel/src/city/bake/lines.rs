//! Maps each line to its pieces, and computes its timetable. This needs no cells, so a streamed
//! city has the same timetables as a whole city.

use std::collections::BTreeMap;

use glam::Vec3;

use super::BakeError;
use super::check::on_grid;
use super::graph::planned;
use super::pieces::{Pieces, metres};
use crate::Mode;
use crate::city::{CityPlan, LaneKind, Line, Service};

const MAX_LINES: usize = 10_000;
const MAX_LENGTH_M: f32 = 200_000.0;
const MAX_STOPS: usize = 1000;
/// Bounds the memory for the lines' geometry, and for their trips.
const MAX_POINTS: usize = 20_000_000;
const MAX_RUNS: usize = 100_000;
const STOP_REACH_M: f32 = 30.0;
/// A line that passes a stop twice calls at the first pass, unless the first pass is this much
/// further from the stop.
const SECOND_PASS_M: f32 = 4.0;
/// The fraction of the speed limit that the timetable assumes, and the range to which that speed is
/// clamped.
const CRUISING_SHARE: f32 = 0.8;
const SPEEDS_MPS: [f32; 2] = [2.5, 20.0];
const JUNCTION_MPS: f32 = 5.0;
/// The average time that a vehicle loses at a signal, and at a stop.
const SIGNAL_SECONDS: f32 = 14.0;
const STOP_SECONDS: f32 = 18.0;
/// A trip can be this late before it delays a later trip.
const SPARE_SECONDS: f32 = 900.0;

pub(super) fn bake(plan: &CityPlan, pieces: &Pieces) -> Result<Vec<Service>, BakeError> {
    if !plan.all_modes || plan.lines.is_empty() {
        return Ok(Vec::new());
    } else if plan.lines.len() > MAX_LINES {
        return Err(BakeError::Plan("a city has at most 10,000 lines"));
    }
    let ids = plan.lines.iter().flat_map(|line| &line.lanes);
    let mut by_id: BTreeMap<u64, Vec<usize>> = ids.map(|&id| (id, Vec::new())).collect();
    for (index, piece) in pieces.list.iter().enumerate() {
        by_id.entry(planned(plan, piece).id).and_modify(|own| own.push(index));
    }
    let (mut services, mut runs, mut points) = (Vec::new(), 0, 0);
    for line in &plan.lines {
        let fault = |problem| BakeError::Line { id: line.id, problem };
        check(line).map_err(fault)?;
        let mut service = lay(plan, pieces, &by_id, line).map_err(fault)?;
        let count = ((service.duration_seconds() + SPARE_SECONDS) / line.headway_seconds).ceil();
        service.runs = runs..runs + count as usize + 1;
        (runs, points) = (service.runs.end, points + service.points.len());
        if runs > MAX_RUNS || points > MAX_POINTS {
            return Err(BakeError::Plan(
                "the lines may have at most 100,000 vehicles and 20 million points in total",
            ));
        }
        services.push(service);
    }
    Ok(services)
}

fn check(line: &Line) -> Result<(), &'static str> {
    let rules = [
        (matches!(line.mode, Mode::Bus | Mode::Tram), "mode must be bus or tram"),
        (!line.lanes.is_empty(), "lanes must be one or more"),
        (
            (30.0..=86_400.0).contains(&line.headway_seconds),
            "headway_seconds must be from 30 to 86,400",
        ),
        (line.stops.len() <= MAX_STOPS, "stops must be at most 1,000"),
        (line.stops.iter().all(on_grid), "stops must lie within 65 km of the origin on each axis"),
    ];
    rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, problem)| Err(problem))
}

fn lay(
    plan: &CityPlan,
    pieces: &Pieces,
    by_id: &BTreeMap<u64, Vec<usize>>,
    line: &Line,
) -> Result<Service, &'static str> {
    let (mut lanes, mut starts_m, mut points) = (Vec::new(), vec![0.0], Vec::new());
    let (mut node, mut length_m, mut lane_seconds) = (None, 0.0, Vec::<f32>::new());
    for id in &line.lanes {
        let own = by_id.get(id).filter(|own| !own.is_empty());
        for piece in
            own.ok_or("lanes names a lane that the plan lacks")?.iter().map(|&it| &pieces.list[it])
        {
            let lane = planned(plan, piece);
            if !lane.is_for(line.mode) {
                return Err("lanes names a lane that does not admit its mode");
            } else if node.replace(piece.to).is_some_and(|node| node != piece.from) {
                return Err("lanes must each lead to the next");
            }
            let start_m = length_m;
            for [start, end] in pieces.fragments(piece).map(|ends| ends.map(metres)) {
                points.extend(points.is_empty().then_some((0.0, start.as_vec3())));
                length_m += start.distance(end) as f32;
                points.push((length_m, end.as_vec3()));
            }
            if length_m > MAX_LENGTH_M {
                return Err("lanes must be at most 200 km long together");
            }
            if let Some(before) = lane_seconds.last_mut().filter(|_| lane.signal_group != 0) {
                *before += SIGNAL_SECONDS;
            }
            let cruising_mps = CRUISING_SHARE * lane.speed_limit_mps;
            let is_in_junction =
                lane.kind == LaneKind::Connector && cruising_mps < SPEEDS_MPS[1] * 0.7;
            let speed_mps =
                if is_in_junction { cruising_mps.min(JUNCTION_MPS) } else { cruising_mps };
            lane_seconds.push((length_m - start_m) / speed_mps.clamp(SPEEDS_MPS[0], SPEEDS_MPS[1]));
            lanes.push(piece.id);
            starts_m.push(length_m);
        }
    }
    let stops_m = place_stops(&points, &line.stops)?;
    let times = timetable(&starts_m, &lane_seconds, &stops_m);
    Ok(Service { line: line.clone(), lanes, starts_m, stops_m, points, times, runs: 0..0 })
}

/// How far along the line each stop is.
fn place_stops(points: &[(f32, Vec3)], stops: &[[f64; 3]]) -> Result<Vec<f32>, &'static str> {
    let mut last_m = 0.0;
    let place = |stop: &[f64; 3]| {
        let stop = Vec3::from(stop.map(|metres| metres as f32)).truncate();
        let later = &points[points.partition_point(|it| it.0 <= last_m).max(1) - 1..];
        let passes = later.windows(2).map(|ends| {
            let span = [ends[0].1.truncate(), ends[1].1.truncate()];
            let share = crate::city::segment::nearest_share(span, stop);
            let at_m = ends[0].0 + (ends[1].0 - ends[0].0) * share;
            (span[0].lerp(span[1], share).distance(stop), at_m.max(last_m))
        });
        let min_m = passes.clone().map(|it| it.0).fold(f32::MAX, f32::min);
        let is_near = |pass: &(f32, f32)| pass.0 <= (min_m + SECOND_PASS_M).min(STOP_REACH_M);
        let first_pass = passes.skip_while(|it| !is_near(it)).take_while(is_near);
        last_m = first_pass.min_by(|a, b| a.0.total_cmp(&b.0))?.1;
        Some(last_m)
    };
    let placed: Option<Vec<f32>> = stops.iter().map(place).collect();
    placed.ok_or("stops must be in order, each within 30 m of the lanes")
}

fn timetable(starts_m: &[f32], lane_seconds: &[f32], stops_m: &[f32]) -> Vec<[f32; 2]> {
    let (mut times, mut stops_m) = (vec![[0.0; 2]], stops_m.iter().copied().peekable());
    for (ends_m, &seconds) in starts_m.windows(2).zip(lane_seconds) {
        let speed_mps = ((ends_m[1] - ends_m[0]) / seconds).max(SPEEDS_MPS[0]);
        let mut go_to = |to_m: f32, stay_seconds: f32| {
            let [since, from_m] = times[times.len() - 1];
            let arrival = since + (to_m - from_m) / speed_mps;
            times.push([arrival, to_m]);
            times.extend((stay_seconds > 0.0).then_some([arrival + stay_seconds, to_m]));
        };
        while let Some(stop_m) = stops_m.next_if(|&stop_m| stop_m <= ends_m[1]) {
            go_to(stop_m, STOP_SECONDS);
        }
        go_to(ends_m[1], 0.0);
    }
    times
}
