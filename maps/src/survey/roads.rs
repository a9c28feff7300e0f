//! Divides roads into streets at their junctions, and places signals and crossings.

use std::collections::HashSet;

use throng::PerKind;
use throng::city::LaneFlags;

use super::graph::{Graph, Run, Vertex};
use super::signs::Sign;
use super::tags::{Access, Limit, Marks, Road, RoadClass};
use crate::Warnings;
use crate::country::Regions;
use crate::country::speeds::SpeedZone;
use crate::key::Key;
use crate::line;
use crate::network::{LEFT, Mapped, Network, Node, RIGHT, Street};
use crate::spans::{Span, Spans};

/// Signals are often mapped at the stop lines, up to this far from their junction.
const SIGNAL_REACH_M: f64 = 35.0;
/// A crossing this near to a junction is part of it.
pub(super) const CROSSING_REACH_M: f64 = 22.0;
/// Keeps the number of a junction's connectors within the kernel's limit for conflict checks.
const MAX_ARMS: u32 = 12;
const NARROW_LANE_M: f32 = 2.2;

pub(super) struct Roads {
    pub network: Network,
    /// What the tags say of each street.
    pub tags: Vec<Road>,
    /// How many streets end at each node.
    pub arms: Vec<u32>,
    /// The id of each street's way.
    pub ways: Vec<u64>,
    /// The streets' centre lines.
    pub spans: Spans,
    pub signs: Vec<Sign>,
}

/// Settings for the whole map.
pub(super) struct Setting {
    pub regions: Regions,
    pub keep_left: bool,
    /// Whether a main road that ends is assumed to run off the map.
    pub guesses_edges: bool,
}

impl RoadClass {
    pub fn is_minor(self) -> bool {
        self >= RoadClass::Service
    }

    /// The default speed limit in km/h, lane width, sidewalk width and busyness.
    fn usual(self) -> (f32, f32, f32, PerKind<f32>) {
        match self {
            RoadClass::Motorway => (110.0, 3.5, 2.0, PerKind::new(0.1, 1.2)),
            RoadClass::Trunk => (70.0, 3.3, 2.5, PerKind::new(0.5, 1.1)),
            RoadClass::Primary => (50.0, 3.2, 3.0, PerKind::new(1.0, 1.0)),
            RoadClass::Secondary => (50.0, 3.1, 3.0, PerKind::new(1.0, 0.9)),
            RoadClass::Tertiary => (50.0, 3.0, 2.5, PerKind::new(0.8, 0.7)),
            RoadClass::Residential => (30.0, 2.8, 2.0, PerKind::new(0.4, 0.4)),
            RoadClass::LivingStreet => (15.0, 2.5, 2.0, PerKind::new(0.6, 0.15)),
            RoadClass::Service => (20.0, 2.4, 1.5, PerKind::new(0.15, 0.1)),
            RoadClass::Driveway => (10.0, 2.2, 1.5, PerKind::new(0.1, 0.05)),
        }
    }
}

/// The network's nodes are the graph's vertices, of which most have no street.
pub(super) fn trace(graph: &Graph, setting: &Setting, warnings: &mut Warnings) -> Roads {
    let Setting { keep_left, guesses_edges, .. } = *setting;
    let through_arms = through_arms(graph);
    let mut network =
        Network { nodes: nodes(graph, &through_arms), keep_left, ..Network::default() };
    let mut is_cut: Vec<bool> = (graph.vertices.iter().zip(&network.nodes))
        .map(|(vertex, node)| {
            vertex.road_arms != 2 || node.crossing || vertex.marks.intersects(Marks::BARRIER)
        })
        .collect();
    for (run, _) in road_runs(graph) {
        is_cut[run.vertices[0]] = true;
        is_cut[run.vertices[run.vertices.len() - 1]] = true;
    }
    let (mut tags, mut taken, mut crowded) = (Vec::new(), HashSet::new(), 0);
    let (mut arms, mut ways) = (vec![0; graph.vertices.len()], Vec::new());
    let mut signs = Vec::new();
    for (index, vertex) in graph.vertices.iter().enumerate() {
        if vertex.marks.contains(Marks::MINI_ROUNDABOUT) && vertex.road_arms > 2 {
            network.mini_roundabouts.insert(index);
        }
        warnings
            .unused("signals that have no cycle", vertex.marks.contains(Marks::IDLE_SIGNAL).into());
        let is_astray = vertex.marks.intersects(Marks::SIGNS) && vertex.road_arms == 0;
        warnings.unused("signs on paths", is_astray.into());
    }
    for (run, road) in road_runs(graph) {
        let is_known =
            |end| road.lanes[end] == 0 || legal_kmh(road.limits[end], &setting.regions).is_some();
        warnings.guessed("speed limits", (!(0..2).all(is_known)).into());
        for (key, vertices) in graph.stretches(run, |vertex| is_cut[vertex], &mut taken) {
            let mut street = street(graph, setting, (run, road), key, vertices);
            if street.nodes.iter().any(|&node| arms[node] >= MAX_ARMS) {
                crowded += 1;
                continue;
            }
            for (crossable, node) in street.crossable.iter_mut().zip(street.nodes) {
                arms[node] += 1;
                // A driveway is no reason to cross the road that it leaves.
                let mere_driveway = through_arms[node] == 2 && !network.nodes[node].crossing;
                *crossable &= road.class.is_minor() || !mere_driveway;
                let marked = network.nodes[node].signalled || network.nodes[node].crossing;
                *crossable &= road.class != RoadClass::Trunk || marked;
            }
            for node in street
                .nodes
                .into_iter()
                .filter(|&node| is_edge(&graph.vertices[node], road, guesses_edges))
            {
                network.edges.insert(node);
                street.flags |= LaneFlags::EDGE;
            }
            for ((station_m, _), &vertex) in line::stations(&street.line).zip(vertices) {
                let is_sign = graph.vertices[vertex].marks.intersects(Marks::SIGNS);
                signs.extend(is_sign.then_some(Sign { vertex, street: ways.len(), station_m }));
            }
            ways.push(run.way.id);
            network.streets.push(street);
            tags.push(road);
        }
    }
    warnings.count("roads left out of junctions with more than 12 arms", crowded);
    let streets = network.streets.iter().enumerate();
    let spans = streets.flat_map(|(index, street)| Span::all_of(index, &street.line)).collect();
    Roads { network, tags, arms, ways, spans, signs }
}

/// Whether a road runs off the map here. An extract of whole ways does not show where it was cut, but a main
/// road or a one-way road does not simply end.
fn is_edge(end: &Vertex, road: Road, guesses: bool) -> bool {
    let goes_on = road.class <= RoadClass::Tertiary || road.lanes.contains(&0);
    let is_likely = guesses && goes_on && !end.marks.contains(Marks::TURNING_PLACE);
    let is_open = !end.marks.contains(Marks::STOPS_CARS);
    end.road_arms == 1 && is_open && (end.marks.contains(Marks::EDGE) || is_likely)
}

fn road_runs<'a>(graph: &'a Graph) -> impl Iterator<Item = (&'a Run<'a>, Road)> {
    graph.runs.iter().filter_map(|run| Some((run, run.road()?)))
}

/// The number of road segments that end at each vertex, excluding service roads.
fn through_arms(graph: &Graph) -> Vec<u32> {
    let mut arms = vec![0; graph.vertices.len()];
    for (run, _) in road_runs(graph).filter(|(_, road)| !road.class.is_minor()) {
        run.vertices.windows(2).flatten().for_each(|&vertex| arms[vertex] += 1);
    }
    arms
}

fn nodes(graph: &Graph, through_arms: &[u32]) -> Vec<Node> {
    let junctions_within = |reach_m| {
        let junctions = (0..graph.vertices.len()).filter(|&vertex| through_arms[vertex] > 2);
        graph.spread(junctions.map(|vertex| (vertex, reach_m)), |run| run.road().map(|_| 1.0))
    };
    let (for_signals, for_crossings) =
        (junctions_within(SIGNAL_REACH_M), junctions_within(CROSSING_REACH_M));
    let vertices = graph.vertices.iter();
    let mut nodes: Vec<Node> = vertices
        .map(|at| Node { key: at.key, position: at.position, signalled: false, crossing: false })
        .collect();
    for (index, vertex) in graph.vertices.iter().enumerate() {
        let [is_signal, is_crossing] =
            [Marks::SIGNAL, Marks::CROSSING].map(|mark| vertex.marks.contains(mark));
        if let Some((_, junction)) = for_signals[index].filter(|_| is_signal) {
            nodes[junction].signalled = true;
        } else if is_signal || (is_crossing && for_crossings[index].is_none()) {
            nodes[index].crossing = true;
            nodes[index].signalled = is_signal;
        }
    }
    // A signal on the approach to a signalled crossing is that crossing's stop line.
    let crossings =
        (0..nodes.len()).filter(|&vertex| graph.vertices[vertex].marks.contains(Marks::CROSSING));
    let seeds = crossings.filter(|&vertex| nodes[vertex].crossing);
    let near = graph.spread(seeds.map(|at| (at, CROSSING_REACH_M)), |run| run.road().map(|_| 1.0));
    for (index, vertex) in graph.vertices.iter().enumerate() {
        if let Some((_, crossing)) = near[index].filter(|_| !vertex.marks.contains(Marks::CROSSING))
            && std::mem::take(&mut nodes[index].crossing)
        {
            (nodes[index].signalled, nodes[crossing].signalled) = (false, true);
        }
    }
    nodes
}

/// The speed limit from the tags, if they give one that is known for the country.
fn legal_kmh(limit: Option<Limit>, regions: &Regions) -> Option<f64> {
    match limit? {
        Limit::MetresPerHour(limit) => Some(f64::from(limit) / 1000.0),
        Limit::Local(zone) => regions.limit_kmh(zone),
        Limit::Usual(_) => None,
    }
}

/// A road with no tagged limit is assumed to be urban, unless it is a trunk road or a motorway.
fn limit_kmh(road: Road, end: usize, regions: &Regions) -> f32 {
    let zone = match road.class {
        RoadClass::Motorway => SpeedZone::Motorway,
        RoadClass::Trunk => SpeedZone::Trunk,
        RoadClass::LivingStreet => SpeedZone::LivingStreet,
        _ => SpeedZone::Urban,
    };
    // On other roads, drivers keep well under what the law allows.
    let is_driven_at_limit = !road.is_link
        && !matches!(road.class, RoadClass::Trunk | RoadClass::Residential)
        && !road.class.is_minor();
    let usual_kmh = f64::from(road.class.usual().0);
    let assumed_kmh = match (road.limits[end], regions.limit_kmh(zone)) {
        (Some(Limit::Local(zone) | Limit::Usual(zone)), _) => zone.usual_kmh(),
        (_, Some(kmh)) if is_driven_at_limit => kmh,
        (_, local_kmh) => usual_kmh.min(local_kmh.unwrap_or(usual_kmh)),
    };
    legal_kmh(road.limits[end], regions).unwrap_or(assumed_kmh) as f32
}

fn street(
    graph: &Graph,
    setting: &Setting,
    (run, road): (&Run, Road),
    key: Key,
    vertices: &[usize],
) -> Street {
    let (_, usual_width_m, sidewalk_width_m, mut busyness) = road.class.usual();
    let limits_mps = [0, 1].map(|end| limit_kmh(road, end, &setting.regions) / 3.6);
    let reserved = road.reserved.map(|reserved| reserved.by_side(setting.keep_left));
    let kerb_side = if setting.keep_left { LEFT } else { RIGHT };
    let usual_width_m = if road.narrow { NARROW_LANE_M } else { usual_width_m };
    let scale = run.way.highway.busyness();
    busyness =
        PerKind::new(busyness.people * scale, busyness.vehicles * scale * road.access.share());
    // Arrows are painted before the junction at which their way ends.
    let arrives =
        [vertices.last() == run.vertices.last(), vertices.first() == run.vertices.first()];
    let arrows = [0, 1].map(|end| {
        road.arrows[end].filter(|_| arrives[end]).map_or(Vec::new(), |arrows| {
            arrows[reserved[end][LEFT].into()..][..road.lanes[end].into()].to_vec()
        })
    });
    let line = graph.line(vertices);
    let length_m = line::length(&line);
    let mut crossable = [road.walkable; 2];
    for ((station_m, _), &vertex) in line::stations(&line).zip(vertices) {
        // Where a path is mapped over the road, that is the crossing.
        if graph.vertices[vertex].path_arms > 1 {
            crossable[0] &= station_m > CROSSING_REACH_M;
            crossable[1] &= length_m - station_m > CROSSING_REACH_M;
        }
    }
    let mut flags = run.flags() | LaneFlags::INFERRED;
    flags.set(LaneFlags::ROUNDABOUT, road.roundabout);
    // The bake keeps only the slots that the mapped footways and the other roads leave room for.
    let is_side_street = (RoadClass::Tertiary..=RoadClass::LivingStreet).contains(&road.class);
    flags.set(
        LaneFlags::PARKING,
        road.parking.unwrap_or(is_side_street) && flags == LaneFlags::INFERRED,
    );
    Street {
        key,
        nodes: [vertices[0], vertices[vertices.len() - 1]],
        line,
        lanes: road.lanes,
        lane_width_m: road.lane_width_cm.map_or(usual_width_m, |cm| f32::from(cm) / 100.0),
        speed_limit_mps: limits_mps[0],
        sidewalks: [false; 2],
        sidewalk_width_m,
        has_bays: false,
        crossable,
        busyness,
        zone: 0,
        flags,
        mapped: Mapped {
            source: run.way.source,
            arrows,
            backward_limit_mps: Some(limits_mps[1]),
            is_closed: road.access == Access::Closed,
            reserved: reserved.map(|sides| [sides[kerb_side], sides[1 - kerb_side]]),
            right_of_way: [road.right_of_way[1], road.right_of_way[0]],
            sidewalk_share: Some(road.foot_access.share()),
            ..Mapped::default()
        },
    }
}
