//! Adds the mapped paths, and makes one network of them and the inferred sidewalks.

mod crossings;
mod cuts;
mod exits;
mod links;
mod squares;

use std::collections::{HashMap, HashSet};

use throng::Kind;
use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan};

use super::graph::Graph;
use super::roads::Roads;
use super::tags::{Marks, PathClass};
use super::walls::Walls;
use super::{Survey, barriers, islands};
use crate::key::Key;
use crate::layout::{self, Joint, Layout};
use crate::spans::{index, line_of};
use crate::{Warnings, line};
use cuts::Cuts;
pub(super) use cuts::divide;
pub(crate) use exits::exit;

/// The maximum distance that a path continues from a sidewalk to the middle of its road.
const MAX_OVERSHOOT_M: f64 = 15.0;

pub(super) fn add(
    survey: &Survey,
    graph: &Graph,
    roads: &Roads,
    layout: &Layout,
    plan: &mut CityPlan,
    warnings: &mut Warnings,
) {
    let is_walked = |lane: &mut LanePlan| lane.kind.traveller() == Kind::Person;
    let mut lanes: Vec<LanePlan> = plan.lanes.extract_if(.., is_walked).collect();
    lanes.extend(mapped_paths(graph));
    let on_roads = graph.vertices.iter().filter(|vertex| vertex.road_arms > 0);
    let on_roads: HashSet<u64> = on_roads.map(|vertex| vertex.key.0).collect();
    let mut lanes = join_paths_to_sidewalks(lanes, &on_roads);
    exits::add(graph, roads, layout, &mut lanes);
    let walls = Walls::of(survey);
    squares::add(survey, &walls, plan, &mut lanes, warnings);
    let mut lanes = links::close_gaps(lanes, &on_roads, (roads, &walls), survey.is_drawn);
    barriers::cut_footways(graph, layout, &mut lanes);
    let lanes = crossings::mark(lanes, roads, layout);
    plan.lanes.extend(islands::divide_crossings(graph, roads, lanes));
}

fn is_inferred(lane: &LanePlan) -> bool {
    lane.flags.contains(LaneFlags::INFERRED)
}

/// How many lane ends each node has.
fn degrees(lanes: &[LanePlan]) -> HashMap<u64, u32> {
    let mut degrees = HashMap::new();
    for node in lanes.iter().flat_map(|lane| [lane.from, lane.to]) {
        *degrees.entry(node).or_default() += 1;
    }
    degrees
}

fn mapped_paths(graph: &Graph) -> Vec<LanePlan> {
    let (mut lanes, mut taken) = (Vec::new(), HashSet::new());
    for (run, path) in graph.runs.iter().filter_map(|run| Some((run, run.path()?))) {
        let (kind, usual_width_m, busyness) = match path.class {
            PathClass::PedestrianStreet => (LaneKind::Footway, 5.0, 1.3),
            PathClass::Sidewalk => (LaneKind::Footway, 2.5, 0.8),
            PathClass::Crossing => (LaneKind::Crossing, 3.0, 0.8),
            PathClass::Footway => (LaneKind::Footway, 2.5, 0.6),
            PathClass::Steps => (LaneKind::Steps, 2.0, 0.4),
            PathClass::Trail => (LaneKind::Footway, 1.5, 0.15),
        };
        let is_cut = |vertex: usize| {
            let vertex = &graph.vertices[vertex];
            vertex.path_arms != 2 || vertex.marks.contains(Marks::STOPS_PEOPLE)
        };
        for (key, vertices) in graph.stretches(run, is_cut, &mut taken) {
            let mut ends =
                [vertices[0], vertices[vertices.len() - 1]].map(|at| graph.vertices[at].key);
            let mut line = graph.line(vertices);
            if !path.directions[0] {
                ends.reverse();
                line.reverse();
            }
            let mut lane = layout::lane(key, kind, ends, &line);
            lane.two_way = path.directions == [true; 2];
            lane.width_m = path.width_cm.map_or(usual_width_m, |cm| f32::from(cm) / 100.0);
            lane.busyness = busyness * run.way.highway.busyness() * path.access.share();
            lane.source = run.way.source;
            lane.flags = run.flags();
            lanes.push(lane);
        }
    }
    lanes
}

/// A path that is mapped up to a road's centre line passes its inferred sidewalk. They are joined
/// there, and what is left of the path in the road is removed.
fn join_paths_to_sidewalks(lanes: Vec<LanePlan>, on_roads: &HashSet<u64>) -> Vec<LanePlan> {
    let sidewalks = index(&lanes, |lane| is_inferred(lane) && lane.kind == LaneKind::Footway);
    let (mut cuts, mut joints) = (Cuts::default(), HashSet::new());
    for (place, path) in lanes.iter().enumerate().filter(|(_, lane)| !is_inferred(lane)) {
        for (number, [ours, theirs]) in (0..).zip(sidewalks.meetings(&line_of(path))) {
            let key = Key(path.id).with(lanes[theirs.span.owner].id).with(number);
            let joint = Joint { key, position: theirs.position };
            cuts.add(place, ours.station_m, joint);
            cuts.add(theirs.span.owner, theirs.station_m, joint);
            joints.insert(key.0);
        }
    }
    let mut lanes = cuts.apply(lanes);
    let degrees = degrees(&lanes);
    lanes.retain(|lane| {
        let overshoots =
            |from, to| joints.contains(from) && on_roads.contains(to) && degrees[to] == 1;
        !(overshoots(&lane.from, &lane.to) || overshoots(&lane.to, &lane.from))
            || line::length(&line_of(lane)) > MAX_OVERSHOOT_M
    });
    lanes
}
