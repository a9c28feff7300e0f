//! Road lanes and their connectors. SUMO's vehicles change lanes anywhere, so lane-changing connectors are
//! added where a lane would otherwise have no exit or no entry.

use std::collections::{HashMap, HashSet};

use glam::DVec3;
use throng::KindSet;
use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan, RightOfWay};

use super::net::{Address, Connection, Edge, Function, Lane, Net};
use super::signals::Lights;
use crate::connections::{Link, links_to_make};
use crate::key::Key;
use crate::line::{self, Pose};
use crate::{Warnings, layout};

/// A connection passes at most this many internal lanes.
const MAX_VIAS: usize = 4;
/// A connector moves over by at most this many lanes at either end.
const MAX_CHANGES: usize = 3;
const MIN_CONNECTOR_M: f64 = 0.35;
const SPANS_IN_CURVE: u32 = 3;
/// Roads with a lower limit are side streets.
const MAIN_ROAD_MPS: f32 = 11.0;

/// A movement across a junction: its lanes, and the connection that it equals or lies beside.
type Movement<'a> = ([Address; 2], &'a Connection);

/// Shortens the lane before a signal or stop sign if it touches the next lane, because the connector would
/// otherwise be too short to keep.
pub(super) fn make_room_for_stop_lines(net: &mut Net) {
    let stops = |it: &&Connection| it.signal.is_some() || it.right_of_way == RightOfWay::Stop;
    for connection in net.connections.iter().filter(stops) {
        let next = net.edges[connection.to.0].lanes[connection.to.1].shape[0];
        let lane = &mut net.edges[connection.from.0].lanes[connection.from.1];
        let kept_m = line::length(&lane.shape) - MIN_CONNECTOR_M;
        if lane.cars
            && kept_m > 0.0
            && line::distance(lane.shape[lane.shape.len() - 1], next) < MIN_CONNECTOR_M
        {
            let end = line::pose_at(&lane.shape, kept_m).position;
            lane.shape = line::stations(&lane.shape)
                .take_while(|&(station_m, _)| station_m < kept_m)
                .map(|(_, point)| point)
                .chain([end])
                .collect();
        }
    }
}

/// Returns the length of the roads, counting a two-way road once.
pub(super) fn lay(net: &Net, lights: &Lights, plan: &mut CityPlan, warnings: &mut Warnings) -> f64 {
    let is_driven = |edge: &Edge| edge.lanes.iter().any(|lane| lane.cars);
    let roads = || net.edges_that_are(Function::Normal);
    let joined: HashSet<[Key; 2]> =
        roads().filter(|(_, edge)| is_driven(edge)).map(|(_, edge)| edge.junctions).collect();
    let (mut road_m, mut open) = (0.0, Vec::new());
    for (place, edge) in roads() {
        let is_two_way = joined.contains(&[edge.junctions[1], edge.junctions[0]]);
        for (index, lane) in edge
            .lanes
            .iter()
            .enumerate()
            .filter(|(_, lane)| lane.cars || !reserved_for(lane).is_empty())
        {
            let mut road = road(net, (place, index));
            road.flags.set(LaneFlags::ONE_WAY, !is_two_way);
            open.extend(lane.cars.then_some((place, index)));
            plan.lanes.push(road);
        }
        let is_unused = |lane: &&Lane| !(lane.cars || lane.people) && reserved_for(lane).is_empty();
        warnings.unused(
            "lanes for trains, ships and others",
            edge.lanes.iter().filter(is_unused).count(),
        );
        let first = edge.lanes.iter().find(|lane| lane.cars);
        road_m += first.map_or(0.0, |lane| line::length(&lane.shape))
            * if is_two_way { 0.5 } else { 1.0 };
    }
    let is_shut = |it: &&Connection| {
        net.edges[it.from.0].function == Function::Normal
            && net.joins_roads(it)
            && !net.is_for_cars(it)
    };
    warnings
        .unused("turns that are closed to cars", net.connections.iter().filter(is_shut).count());
    let movements = movements(net, &open);
    let added = movements.iter().filter(|(lanes, like)| *lanes != [like.from, like.to]);
    warnings.count("connectors added in place of lane changes", added.count());
    plan.lanes.extend(movements.into_iter().map(|movement| connector(net, lights, movement)));
    // Keep the connectors of idle lights, so that a host can read them for its own vehicles.
    let mut known: HashSet<u64> = plan.lanes.iter().map(|lane| lane.id).collect();
    for (place, connection) in
        net.connections.iter().enumerate().filter(|(_, it)| !net.is_for_cars(it))
    {
        let ends = [connection.from, connection.to];
        let is_laid = |&at: &Address| {
            net.edges[at.0].function == Function::Normal
                && (net.lane(at).cars || !reserved_for(net.lane(at)).is_empty())
        };
        let has_modes = ends.iter().all(is_laid) && !net.joins_roads(connection);
        let modes = if has_modes {
            others(net.lane(ends[0])) & others(net.lane(ends[1]))
        } else {
            LaneFlags::empty()
        };
        if !modes.is_empty() || lights.idle.contains(&place) {
            let mut closed = connector(net, lights, (ends, connection));
            (closed.admits, closed.flags) = (KindSet::empty(), closed.flags | modes);
            plan.lanes.extend(known.insert(closed.id).then_some(closed));
        }
    }
    road_m
}

fn road(net: &Net, address: Address) -> LanePlan {
    let (edge, lane) = (&net.edges[address.0], net.lane(address));
    let mut road =
        layout::lane(lane.key, LaneKind::Road, [0, 1].map(|end| lane.node(end)), &lane.shape);
    (road.width_m, road.speed_limit_mps, road.source) =
        (lane.width_m, lane.speed_mps, address.0 as u32 + 1);
    road.busyness = match edge.class.as_str() {
        _ if lane.cars && lane.is_for_deliveries => 0.1,
        "highway.service" | "highway.living_street" => 0.15,
        "highway.residential" => 0.4,
        _ if lane.speed_mps < MAIN_ROAD_MPS => 0.4,
        _ => 1.0,
    };
    road.flags.set(LaneFlags::ROUNDABOUT, net.circling.contains(&Key::of_text(&edge.id)));
    road.flags
        .set(LaneFlags::EDGE, edge.junctions.iter().any(|junction| net.fringe.contains(junction)));
    road.flags.set(LaneFlags::RAILS, lane.trams);
    road.flags.set(LaneFlags::NO_BICYCLES, lane.cars && !lane.bicycles);
    if !lane.cars {
        (road.admits, road.flags) = (KindSet::empty(), road.flags | reserved_for(lane));
        road.busyness = if lane.buses || lane.trams { road.busyness } else { 0.15 };
    }
    road
}

/// The modes that a lane admits besides cars and pedestrians.
fn others(lane: &Lane) -> LaneFlags {
    let flags = [
        (lane.buses, LaneFlags::FOR_BUSES),
        (lane.bicycles, LaneFlags::FOR_BICYCLES),
        (lane.trams, LaneFlags::RAILS),
    ];
    flags.into_iter().filter(|it| it.0).map(|it| it.1).collect()
}

/// Like `others`, but empty unless the lane is reserved for those modes.
fn reserved_for(lane: &Lane) -> LaneFlags {
    if lane.cars || lane.people { LaneFlags::empty() } else { others(lane) }
}

/// `open` lists the lanes that cars may use, in order.
fn movements<'a>(net: &'a Net, open: &[Address]) -> Vec<Movement<'a>> {
    let number = |address: Address| open.binary_search(&address).ok();
    let beside = |(edge, lane): Address| {
        (lane.saturating_sub(MAX_CHANGES)..=lane + MAX_CHANGES).map(move |lane| (edge, lane))
    };
    let mut options: Vec<(Link, Movement)> = Vec::new();
    for connection in net
        .connections
        .iter()
        .filter(|way| net.is_for_cars(way) && number(way.from).and(number(way.to)).is_some())
    {
        for (from, to) in
            beside(connection.from).flat_map(|from| beside(connection.to).map(move |to| (from, to)))
        {
            let changes =
                (from.1.abs_diff(connection.from.1) + to.1.abs_diff(connection.to.1)) as u32;
            let cost = changes * if connection.is_turnaround { 10 } else { 1 };
            let lanes = number(from).zip(number(to));
            options.extend(
                lanes.map(|lanes| (Link { lanes: lanes.into(), cost }, ([from, to], connection))),
            );
        }
    }
    options.sort_by_key(|(link, _)| (link.lanes, link.cost));
    options.dedup_by_key(|(link, _)| link.lanes);
    let mut links: Vec<Link> = options.iter().map(|&(link, _)| link).collect();
    // Give every lane an exit and an entry, if a neighbouring lane has one.
    for end in 0..2 {
        let mut cheapest: HashMap<usize, (u32, usize)> = HashMap::new();
        for (place, link) in links.iter().enumerate() {
            let best = cheapest.entry(link.lanes[end]).or_insert((link.cost, place));
            *best = (*best).min((link.cost, place));
        }
        cheapest.into_values().for_each(|(_, place)| links[place].cost = 0);
    }
    let lengths_m: Vec<f64> =
        open.iter().map(|&address| line::length(&net.lane(address).shape)).collect();
    links_to_make(&lengths_m, &links).0.into_iter().for_each(|place| links[place].cost = 0);
    links
        .iter()
        .zip(options)
        .filter(|(link, _)| link.cost == 0)
        .map(|(_, (_, movement))| movement)
        .collect()
}

fn connector(net: &Net, lights: &Lights, ([from, to], like): Movement) -> LanePlan {
    let (before, after) = (road(net, from), road(net, to));
    let [entry, exit] = [from, to].map(|address| &net.lane(address).shape[..]);
    let start =
        Pose { position: entry[entry.len() - 1], ..line::pose_at(entry, line::length(entry)) };
    let end = Pose { position: exit[0], ..line::pose_at(exit, 0.0) };
    let mut points =
        if [from, to] == [like.from, like.to] { course(net, like) } else { Vec::new() };
    if points.len() < 2 {
        points = line::curve(start, end, SPANS_IN_CURVE);
    }
    let last = points.len() - 1;
    (points[0], points[last]) = (start.position, end.position);
    let ends = [before.to, after.from].map(Key);
    let mut connector = layout::lane(ends[0].with(ends[1].0), LaneKind::Connector, ends, &points);
    (connector.width_m, connector.busyness, connector.source) =
        (after.width_m, after.busyness, before.source);
    connector.speed_limit_mps = before.speed_limit_mps.min(after.speed_limit_mps);
    connector.flags = before.flags & after.flags & (LaneFlags::ROUNDABOUT | LaneFlags::RAILS);
    connector.junction = lights.junction(net.edges[from.0].junctions[1]);
    (connector.signal_group, connector.right_of_way) =
        (lights.group(like), lights.right_of_way(like));
    connector
}

/// The shapes of a connection's internal lanes, end to end.
fn course(net: &Net, connection: &Connection) -> Vec<DVec3> {
    let onward = |&via: &Address| {
        let place = net
            .connections
            .binary_search_by_key(&(via, connection.to), |other| (other.from, other.to));
        net.connections[place.ok()?].via
    };
    let vias = std::iter::successors(connection.via, onward).take(MAX_VIAS);
    vias.flat_map(|via| net.lane(via).shape.iter().copied()).collect()
}
