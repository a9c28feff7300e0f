//! Bus and tram routes, and cycleways.

use glam::DVec3;

use super::element::{Role, Type};
use super::extract::{Extract, Purpose, Relation};
use super::position;
use super::unused::Used;
use crate::modes::Cycleway;
use crate::survey::Survey;

/// Bounds the memory for routes, each of which has its own copy of its ways.
const MAX_ROUTE_POINTS: usize = 10_000_000;

pub(super) fn add(extract: &Extract, survey: &mut Survey, used: &mut Used) {
    for way in &extract.ways {
        if let Some(two_way) = way.meaning.0.as_ref().and_then(|it| it.cycleway) {
            let paths = parts(extract, &way.nodes)
                .into_iter()
                .map(|part| part.into_iter().map(Into::into).collect());
            survey.cycleways.extend(paths.map(|path| Cycleway { path, two_way }));
            used.insert((Type::Way, way.id));
        }
    }
    let mut points = 0;
    for relation in &extract.relations {
        let Purpose::Route(tags) = &relation.purpose else { continue };
        let members = relation.members.iter().filter(|it| it.is_way && it.role != Role::Stop);
        let ways: Vec<_> = members
            .filter_map(|member| extract.find_way(member.id))
            .filter(|way| way.nodes.len() > 1)
            .collect();
        points += ways.iter().map(|way| way.nodes.len()).sum::<usize>();
        if points > MAX_ROUTE_POINTS {
            continue;
        }
        let mut course = tags.course(relation.id as u64);
        let chains = chained(&Vec::from_iter(ways.iter().map(|way| &way.nodes[..])));
        course.parts = chains.iter().flat_map(|chain| parts(extract, chain)).collect();
        course.stops = stops(extract, relation);
        used.extend(
            ways.iter().map(|way| (Type::Way, way.id)).chain([(Type::Relation, relation.id)]),
        );
        survey.courses.push(course);
    }
}

/// The polylines through `nodes`, split at nodes that the file lacks.
fn parts(extract: &Extract, nodes: &[i64]) -> Vec<Vec<DVec3>> {
    let points: Vec<Option<DVec3>> = nodes.iter().map(|&id| point(extract, id)).collect();
    let parts = points.split(Option::is_none).filter(|part| part.len() > 1);
    parts.map(|part| part.iter().flatten().copied().collect()).collect()
}

fn point(extract: &Extract, node: i64) -> Option<DVec3> {
    Some(position(extract.nodes[extract.find_node(node)?].place))
}

fn stops(extract: &Extract, relation: &Relation) -> Vec<DVec3> {
    let nodes = relation.members.iter().filter(|member| !member.is_way);
    nodes.filter_map(|member| point(extract, member.id)).collect()
}

/// Joins ways end to end, reversing each as needed to follow the previous way or lead to the next. A closed
/// way, such as a roundabout, leaves a gap, because it does not show which part the route uses.
fn chained(ways: &[&[i64]]) -> Vec<Vec<i64>> {
    let mut chains: Vec<Vec<i64>> = Vec::new();
    for (place, way) in ways.iter().enumerate().filter(|(_, way)| way.first() != way.last()) {
        let (mut nodes, tail) =
            (way.to_vec(), chains.last().and_then(|chain| chain.last().copied()));
        let leads_on = |node: &i64| ways.get(place + 1).is_some_and(|next| next.contains(node));
        let (first, last) = (nodes[0], nodes[nodes.len() - 1]);
        if tail == Some(last) || (tail != Some(first) && leads_on(&first) && !leads_on(&last)) {
            nodes.reverse();
        }
        match chains.last_mut().filter(|_| tail == Some(nodes[0])) {
            Some(chain) => chain.extend(&nodes[1..]),
            None => chains.push(nodes),
        }
    }
    chains
}
