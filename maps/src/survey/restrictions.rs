//! Turn restrictions. A restriction at a node forbids movements at that junction. A restriction via other ways
//! depends on where a vehicle came from, so vehicles from that direction get their own connectors.

use std::collections::{BTreeMap, HashMap, HashSet};

use throng::Kind;
use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan};

use super::graph::Graph;
use super::roads::Roads;
use super::tags::Rule;
use super::{Restriction, Survey, Via};
use crate::key::Key;
use crate::layout::Layout;
use crate::network::Network;
use crate::{Warnings, line};

/// Vehicles cannot stop where two lanes overlap, so a longer detour would block its road.
const MAX_DETOUR_M: f64 = 40.0;
/// Bound the search for the streets that a restriction names.
const MAX_VIA_STREETS: usize = 12;
const MAX_STEPS: usize = 512;

/// A street, and the end from which it is driven.
type Leg = (usize, usize);

/// A forbidden sequence of legs.
pub(super) struct Detour(Vec<Leg>);

struct Streets<'a> {
    roads: &'a Roads,
    /// For each node, the legs that leave it.
    leaving: Vec<Vec<Leg>>,
    of_way: HashMap<u64, Vec<usize>>,
}

/// Bans the turns that a single junction can forbid, and returns the other restrictions as detours.
pub(super) fn ban_turns(
    survey: &Survey,
    graph: &Graph,
    roads: &mut Roads,
    warnings: &mut Warnings,
) -> Vec<Detour> {
    let keys = survey.points.iter().map(|point| point.key);
    let vertices: HashMap<Key, usize> = keys.zip(graph.vertex_of.iter().copied()).collect();
    let streets = Streets::new(roads);
    let (mut bans, mut detours, mut incomplete, mut long) = (Vec::new(), Vec::new(), 0, 0);
    for restriction in &survey.restrictions {
        match restriction.rule {
            Rule::No | Rule::Only => {}
            Rule::PartTime => {
                warnings.unused("turn restrictions for certain times", 1);
                continue;
            }
            Rule::ForOtherVehicles => {
                warnings.unused("turn restrictions for other vehicles", 1);
                continue;
            }
        }
        let routes = streets.routes(restriction, &vertices);
        incomplete += usize::from(routes.is_empty());
        for route in streets.forbidden(routes, restriction.rule) {
            let route = streets.shortened(&route);
            let between = route[1..route.len() - 1].iter();
            match *route {
                [from, to] => bans.push([streets.end_of(from), from.0, to.0]),
                _ if between
                    .map(|leg| line::length(&roads.network.streets[leg.0].line))
                    .sum::<f64>()
                    > MAX_DETOUR_M =>
                {
                    long += 1
                }
                _ => detours.push(Detour(route.to_vec())),
            }
        }
    }
    roads.network.bans.extend(bans);
    warnings
        .count("turn restrictions whose roads are missing or do not meet, left out", incomplete);
    warnings.count("turn restrictions via over 40 m of other roads, not applied", long);
    detours
}

impl<'a> Streets<'a> {
    fn new(roads: &'a Roads) -> Self {
        let (mut leaving, mut of_way) =
            (vec![Vec::new(); roads.network.nodes.len()], HashMap::<_, Vec<_>>::new());
        for (index, street) in roads.network.streets.iter().enumerate() {
            of_way.entry(roads.ways[index]).or_default().push(index);
            for end in (0..2).filter(|&end| street.lanes[end] > 0) {
                leaving[street.nodes[end]].push((index, end));
            }
        }
        Self { roads, leaving, of_way }
    }

    fn network(&self) -> &Network {
        &self.roads.network
    }

    fn end_of(&self, (street, end): Leg) -> usize {
        self.network().streets[street].nodes[1 - end]
    }

    fn after(&self, leg: Leg) -> impl Iterator<Item = Leg> {
        self.leaving[self.end_of(leg)].iter().copied()
    }

    /// The sequences of legs that a restriction refers to.
    fn routes(&self, restriction: &Restriction, vertices: &HashMap<Key, usize>) -> Vec<Vec<Leg>> {
        let is_of = |ways: &[u64], leg: Leg| {
            ways.iter().take(MAX_STEPS).any(|&way| way == self.roads.ways[leg.0])
        };
        let first = restriction.from.iter().filter_map(|way| self.of_way.get(way)).flatten();
        let first = first.flat_map(|&street| [(street, 0), (street, 1)]).take(MAX_STEPS);
        let mut open: Vec<Vec<Leg>> = first
            .filter(|&(street, end)| self.network().streets[street].lanes[end] > 0)
            .map(|leg| vec![leg])
            .collect();
        let (mut routes, mut steps) = (Vec::new(), 0..2 * MAX_STEPS);
        while let Some((route, _)) = open.pop().zip(steps.next()) {
            let last = route[route.len() - 1];
            for next in self.after(last) {
                let longer = || [&route[..], &[next]].concat();
                let has_passed = match &restriction.via {
                    Via::Point(key) => vertices.get(key) == Some(&self.end_of(last)),
                    Via::Ways(_) => route.len() > 1,
                };
                // A restriction from a way to itself means the U-turn, not continuing along the way.
                let goes_on =
                    self.roads.ways[last.0] == self.roads.ways[next.0] && last.0 != next.0;
                if has_passed
                    && is_of(&restriction.to, next)
                    && !(goes_on && restriction.rule == Rule::No)
                {
                    routes.push(longer());
                } else if let Via::Ways(via) = &restriction.via
                    && is_of(via, next)
                    && route.len() <= MAX_VIA_STREETS
                    && route.iter().all(|leg| leg.0 != next.0)
                {
                    open.push(longer());
                }
            }
        }
        routes
    }

    /// The forbidden sequences. For `Rule::Only`, these are all the ways of leaving `routes`.
    fn forbidden(&self, routes: Vec<Vec<Leg>>, rule: Rule) -> Vec<Vec<Leg>> {
        if rule == Rule::No {
            return routes;
        }
        let starts = routes.iter().flat_map(|route| (1..route.len()).map(|count| &route[..count]));
        let strays = starts.flat_map(|start| {
            self.after(start[start.len() - 1]).map(move |next| [start, &[next]].concat())
        });
        let is_u_turn_on_way =
            |stray: &[Leg]| matches!(stray, [_, .., last, next] if last.0 == next.0);
        strays
            .filter(|stray| {
                !is_u_turn_on_way(stray) && !routes.iter().any(|route| route.starts_with(stray))
            })
            .collect()
    }

    /// Trims the leading legs that are the only way into the next leg, and the trailing legs that are the only way on.
    fn shortened<'r>(&self, mut route: &'r [Leg]) -> &'r [Leg] {
        let is_bend = |leg: Leg| self.roads.arms[self.end_of(leg)] == 2;
        while route.len() > 2 && is_bend(route[0]) {
            route = &route[1..];
        }
        while route.len() > 2
            && self
                .after(route[route.len() - 2])
                .filter(|next| next.0 != route[route.len() - 2].0)
                .count()
                == 1
        {
            route = &route[..route.len() - 1];
        }
        route
    }
}

/// Routes vehicles from each detour's first leg over copies of its lanes, which lack the forbidden last turn.
pub(super) fn lay_detours(
    detours: &[Detour],
    layout: &Layout,
    plan: &mut CityPlan,
    warnings: &mut Warnings,
) {
    let mut by_start: BTreeMap<Leg, Vec<&[Leg]>> = BTreeMap::new();
    detours.iter().for_each(|detour| by_start.entry(detour.0[0]).or_default().push(&detour.0[1..]));
    let mut leaving: HashMap<u64, Vec<usize>> = HashMap::new();
    let mut leg_at: HashMap<u64, Leg> = HashMap::new();
    for (place, lane) in
        plan.lanes.iter().enumerate().filter(|(_, lane)| lane.kind.traveller() == Kind::Vehicle)
    {
        leaving.entry(lane.from).or_default().push(place);
    }
    for &leg in detours.iter().flat_map(|detour| &detour.0) {
        leg_at.extend(layout.lane_ends(leg.0, leg.1).map(|[start, _]| (start, leg)));
    }
    let (mut copies, mut replaced, mut trapped) = (Vec::new(), HashSet::new(), 0);
    for (start, routes) in by_start {
        let copier = Copier { lanes: &plan.lanes, leaving: &leaving, leg_at: &leg_at };
        for [_, node] in layout.lane_ends(start.0, start.1) {
            let (mut own, mut gone) = (Vec::new(), Vec::new());
            for &place in leaving.get(&node).into_iter().flatten() {
                let lane = &plan.lanes[place];
                if leg_at
                    .get(&lane.to)
                    .is_some_and(|leg| routes.iter().any(|route| route[0] == *leg))
                {
                    gone.push(place);
                    copier.copy(place, Key(node).with(lane.id), node, &routes, &mut own);
                }
            }
            if own.is_empty() && gone.len() == leaving.get(&node).map_or(0, Vec::len) {
                trapped += usize::from(!gone.is_empty());
            } else {
                copies.extend(own);
                replaced.extend(gone);
            }
        }
    }
    let mut places = 0..;
    plan.lanes.retain(|_| places.next().is_some_and(|place| !replaced.contains(&place)));
    plan.lanes.extend(copies);
    warnings.count("lanes whose only exit is a forbidden turn, which stays allowed", trapped);
}

struct Copier<'a> {
    lanes: &'a [LanePlan],
    leaving: &'a HashMap<u64, Vec<usize>>,
    leg_at: &'a HashMap<u64, Leg>,
}

impl Copier<'_> {
    /// Copies a lane to start at `from`, and then its successors while they follow one of the `routes`. Returns
    /// whether any path leads out.
    fn copy(
        &self,
        place: usize,
        key: Key,
        from: u64,
        routes: &[&[Leg]],
        copies: &mut Vec<LanePlan>,
    ) -> bool {
        let mut copy = self.lanes[place].clone();
        let (end, is_road) = (copy.to, copy.kind == LaneKind::Road);
        (copy.id, copy.from, copy.kind) = (key.0, from, LaneKind::Connector);
        copy.flags -= LaneFlags::PARKING;
        let entered = self.leg_at.get(&end);
        let rest: Vec<&[Leg]> = match entered {
            None if is_road => routes.to_vec(),
            _ => routes
                .iter()
                .filter(|route| route.first() == entered)
                .map(|route| &route[1..])
                .collect(),
        };
        if rest.iter().any(|route| route.is_empty()) || copies.len() > MAX_STEPS {
            return false;
        }
        let mut leads_out = rest.is_empty();
        if !leads_out {
            copy.to = key.named("end").0;
            for &next in self.leaving.get(&end).into_iter().flatten() {
                leads_out |= self.copy(next, key.with(self.lanes[next].id), copy.to, &rest, copies);
            }
        }
        copies.extend(leads_out.then_some(copy));
        leads_out
    }
}
