//! Squares, buildings and land use, from closed ways and from multipolygons.

use std::collections::BTreeMap;

use glam::DVec3;

use super::element::{Role, Type};
use super::extract::{Extract, Purpose, Relation, UNKNOWN_NODE};
use super::position;
use super::unused::Used;
use crate::key::Key;
use crate::survey::tags::Usage;
use crate::survey::{Area, Polygon, Survey};

/// Bounds the output, since relations that share ways can expand a small file greatly.
const MAX_CORNERS: usize = 20_000_000;
/// Holes are matched with outlines only if a relation has at most this many outline-hole pairs.
const MAX_PAIRS: usize = 10_000;

pub(super) fn add(extract: &Extract, survey: &mut Survey, used: &mut Used) {
    for way in &extract.ways {
        if let Some(usage) = way.meaning.0.as_ref().and_then(|meaning| meaning.usage.clone())
            && let Some(outline) = ring(extract, &way.nodes)
            // A building with missing corners would get false walls.
            && (outline.len() + 1 == way.nodes.len() || !matches!(usage, Usage::Building(_)))
        {
            let source = survey.add_named_source(format!("way/{}", way.id), way.name());
            let (key, polygons) =
                (Key(way.id as u64).named("area"), vec![Polygon { outline, holes: Vec::new() }]);
            survey.areas.push(Area { key, source, polygons, usage });
            used.insert((Type::Way, way.id));
        }
    }
    let mut corners_left = MAX_CORNERS;
    for relation in &extract.relations {
        if let Purpose::Area(usage, ..) = &relation.purpose {
            let [outlines, holes] = [Role::Outer, Role::Inner]
                .map(|role| rings(extract, relation, role, &mut corners_left));
            let is_too_many = outlines.len() * holes.len() > MAX_PAIRS;
            survey.warnings.unused(
                "holes of very large multipolygons",
                holes.len() * usize::from(is_too_many),
            );
            let holes = if is_too_many { &[] } else { &holes[..] };
            let polygon = |outline| {
                let whole = Polygon { outline, holes: Vec::new() };
                let inside = holes.iter().filter(|hole| whole.contains(hole[0].truncate()));
                Polygon { holes: inside.cloned().collect(), ..whole }
            };
            let polygons: Vec<Polygon> = outlines.into_iter().map(polygon).collect();
            if !polygons.is_empty() {
                let source = survey.add_source(format!("relation/{}", relation.id));
                let key = Key(relation.id as u64).named("multipolygon");
                survey.areas.push(Area { key, source, polygons, usage: usage.clone() });
                used.insert((Type::Relation, relation.id));
            }
        }
    }
}

/// The corners of a closed way, without those that the file lacks.
fn ring(extract: &Extract, nodes: &[i64]) -> Option<Vec<DVec3>> {
    let (first, rest) = nodes.split_first()?;
    let found = rest.iter().filter_map(|&id| extract.find_node(id));
    let corners: Vec<DVec3> = found.map(|node| position(extract.nodes[node].place)).collect();
    (rest.last() == Some(first) && corners.len() >= 3).then_some(corners)
}

/// Joins the members with `role` end to end. A ring that does not close is dropped.
fn rings(
    extract: &Extract,
    relation: &Relation,
    role: Role,
    corners_left: &mut usize,
) -> Vec<Vec<DVec3>> {
    let members = relation.members.iter().filter(|member| member.is_way && member.role == role);
    let ways = members.filter_map(|member| Some(&extract.find_way(member.id)?.nodes[..]));
    // A way with an unknown end node cannot be joined to another.
    let has_ends = |nodes: &&[i64]| matches!(nodes, [first, .., last] if ![first, last].contains(&&UNKNOWN_NODE));
    let mut ways: Vec<Option<&[i64]>> = ways.filter(has_ends).map(Some).collect();
    let Some(left) = corners_left.checked_sub(ways.iter().flatten().map(|nodes| nodes.len()).sum())
    else {
        return Vec::new();
    };
    *corners_left = left;
    let mut ending_at: BTreeMap<i64, Vec<usize>> = BTreeMap::new();
    for (place, nodes) in ways.iter().flatten().enumerate() {
        for end in [nodes[0], nodes[nodes.len() - 1]] {
            ending_at.entry(end).or_default().push(place);
        }
    }
    let mut rings = Vec::new();
    for first in 0..ways.len() {
        let Some(mut nodes) = ways[first].take().map(<[i64]>::to_vec) else { continue };
        while let Some(&end) = nodes.last().filter(|&&end| end != nodes[0])
            && let Some(place) = ending_at.get_mut(&end).and_then(Vec::pop)
        {
            match ways[place].take() {
                Some(next) if next[0] == end => nodes.extend(&next[1..]),
                Some(next) => nodes.extend(next.iter().rev().skip(1)),
                None => {}
            }
        }
        rings.extend(ring(extract, &nodes));
    }
    rings
}
