//! Sidewalks, crossings and walking areas. Throng's pedestrians do not walk on road lanes, so an edge on which
//! they share lanes with cars gets a footway beside it.

use std::collections::{BTreeMap, HashMap};

use glam::{DVec2, DVec3};
use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan, WorkPoint, WorkPointKind};

use super::net::{Edge, Function, Lane, Net};
use super::signals::Lights;
use crate::key::Key;
use crate::line;
use crate::{Warnings, layout, survey};

const STRIP_M: f64 = 1.5;
const KERB_M: f64 = 0.4;
const BUSYNESS: f32 = 0.8;
const KERB_CAPACITY: u16 = 8;

/// Where the ends of footways meet: a junction, and one of its walking areas if it has any.
type Hub = (Key, Option<usize>);
/// A lane's index in the plan, and one of its ends.
type End = (usize, usize);

/// Returns the length of the pedestrian-only lanes.
pub(super) fn lay(net: &Net, lights: &Lights, plan: &mut CityPlan, warnings: &mut Warnings) -> f64 {
    let (mut areas, mut groups) = (HashMap::new(), HashMap::new());
    for connection in &net.connections {
        let [from, to] = [connection.from.0, connection.to.0];
        for (area, edge, end) in [(to, from, 1), (from, to, 0)] {
            if net.edges[area].function == Function::WalkingArea {
                areas.insert((edge, end), area);
            }
        }
        if net.edges[to].function == Function::Crossing {
            groups.insert(to, lights.group(connection));
        }
    }
    let (mut hubs, mut own_m) = (BTreeMap::<Hub, Vec<End>>::new(), 0.0);
    for (place, edge) in
        net.edges_that_are(Function::Normal).chain(net.edges_that_are(Function::Crossing))
    {
        for mut lane in footways(edge, net.keeps_left) {
            lane.source = place as u32 + 1;
            if edge.function == Function::Crossing {
                (lane.kind, lane.junction) =
                    (LaneKind::Crossing, lights.junction(edge.junctions[0]));
                lane.signal_group = groups.get(&place).copied().unwrap_or(0);
                let kerb = WorkPoint::new(
                    Key(lane.id).named("kerb").0,
                    WorkPointKind::Kerb,
                    lane.points[0],
                    KERB_CAPACITY,
                );
                plan.work_points.extend((lane.signal_group != 0).then_some(kerb));
            } else if lane.flags.is_empty() {
                own_m += crate::connections::length_m(&lane);
            } else {
                warnings.guessed("sidewalks", 1);
            }
            for end in 0..2 {
                hubs.entry((edge.junctions[end], areas.get(&(place, end)).copied()))
                    .or_default()
                    .push((plan.lanes.len(), end));
            }
            plan.lanes.push(lane);
        }
    }
    for ((junction, area), ends) in hubs {
        let mut paths = join(&plan.lanes, &ends, area.is_some());
        paths.iter_mut().for_each(|path| path.junction = lights.junction(junction));
        if net.fringe.contains(&junction) && area.is_none() {
            let node = |&(lane, end): &End| [plan.lanes[lane].from, plan.lanes[lane].to][end];
            paths.push(survey::exit(&plan.lanes[ends[0].0], node(&ends[0])));
        }
        plan.lanes.extend(paths);
    }
    own_m
}

fn footways(edge: &Edge, keeps_left: bool) -> Vec<LanePlan> {
    let is_shared = |lane: &Lane| lane.cars && edge.function == Function::Normal;
    let mut walked: Vec<&Lane> = edge.lanes.iter().filter(|lane| lane.people).collect();
    if walked.iter().all(|lane| is_shared(lane)) {
        walked.truncate(1);
    } else {
        walked.retain(|lane| !is_shared(lane));
    }
    let footway = |lane: &Lane| {
        let key = lane.key.named("footway");
        let mut footway =
            layout::lane(key, LaneKind::Footway, [key.with(0), key.with(1)], &lane.shape);
        (footway.width_m, footway.busyness) = (lane.width_m, BUSYNESS);
        if is_shared(lane) {
            let outermost = &edge.lanes[0];
            let out_m = f64::from(outermost.width_m) / 2.0 + KERB_M + STRIP_M / 2.0;
            footway.points = beside(&outermost.shape, if keeps_left { out_m } else { -out_m });
            (footway.width_m, footway.flags) = (STRIP_M as f32, LaneFlags::INFERRED);
        }
        footway
    };
    walked.into_iter().map(footway).collect()
}

fn beside(shape: &[DVec3], left_m: f64) -> Vec<[f64; 3]> {
    let stations_m = [0.0, line::length(shape)];
    let tips = stations_m.map(|station_m| line::pose_at(shape, station_m).beside(left_m));
    line::alongside(shape, stations_m, left_m, tips).into_iter().map(line::rounded).collect()
}

/// Joins lane ends with paths that meet in the middle of a walking area, or that go round the junction if there
/// is none.
fn join(lanes: &[LanePlan], ends: &[End], is_area: bool) -> Vec<LanePlan> {
    let tip = |&(lane, end): &End| {
        let lane = &lanes[lane];
        (
            Key([lane.from, lane.to][end]),
            DVec3::from(lane.points[end * (lane.points.len() - 1)]),
            lane,
        )
    };
    let mut tips: Vec<_> = ends.iter().map(tip).collect();
    let middle = tips.iter().map(|tip| tip.1).sum::<DVec3>() / tips.len() as f64;
    let bearing = |position: DVec3| line::turn(DVec2::X, line::direction(middle, position));
    tips.sort_by(|a, b| bearing(a.1).total_cmp(&bearing(b.1)));
    let count = if tips.len() > 2 { tips.len() } else { tips.len() - 1 };
    let path = |place: usize| {
        let ((node, position, lane), next) = (tips[place], tips[(place + 1) % tips.len()]);
        let goal = if is_area && count > 1 {
            (tips[0].0.named("middle"), middle)
        } else {
            (next.0, next.1)
        };
        let mut path = layout::lane(
            node.named("path"),
            LaneKind::Footway,
            [node, goal.0],
            &[position, goal.1],
        );
        (path.width_m, path.busyness) = (lane.width_m.min(next.2.width_m), BUSYNESS);
        (path.flags, path.source) = (LaneFlags::INFERRED, lane.source);
        path
    };
    (0..count).map(path).collect()
}
