//! Sorts an extract by id, and keeps one element of each id: the newest version, unless that
//! deletes it. The result does not depend on the order of the file.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::element::Type;
use super::extract::{Extract, MIN_FILE_ID, Node, Way, id_of_place};
use crate::Warnings;

pub(super) fn put_in_order(extract: &mut Extract, warnings: &mut Warnings) {
    let Extract { nodes, ways, relations, deletions, .. } = extract;
    deletions.sort_unstable();
    let rank = |node: &Node| (node.id, Reverse(node.version), Reverse(node.marks));
    nodes.sort_unstable_by(|a, b| {
        rank(a).cmp(&rank(b)).then_with(|| b.kind.cmp(&a.kind)).then(a.place.cmp(&b.place))
    });
    ways.sort_unstable();
    relations.sort_unstable();
    let outdated = keep_newest(nodes, deletions, |node| (Type::Node, node.id, node.version))
        + keep_newest(ways, deletions, |way| (Type::Way, way.id, way.version.0))
        + keep_newest(relations, deletions, |it| (Type::Relation, it.id, it.version.0));
    warnings.unused("older versions of elements", outdated);
    nodes.dedup_by_key(|node| node.id);
    relations.dedup_by_key(|relation| relation.id);
    identify_nodes_by_place(nodes, ways);
    ways.dedup_by(merge_repeat);
    let repeats = ways.len();
    ways.dedup_by_key(|way| way.id);
    warnings.count("ways that repeat an id with different content, left out", repeats - ways.len());
}

/// `elements` must be sorted by id, newest first. Returns the number of older versions removed.
fn keep_newest<T>(
    elements: &mut Vec<T>,
    deletions: &[(Type, i64, u32)],
    identity: impl Fn(&T) -> (Type, i64, u32),
) -> usize {
    let (mut previous, mut newest, mut outdated) = (None, 0, 0);
    elements.retain(|element| {
        let this @ (of_type, id, version) = identity(element);
        if previous.is_none_or(|(_, previous_id, _)| previous_id != id) {
            newest = version;
        }
        let later = deletions.get(deletions.partition_point(|&deletion| deletion < this));
        let is_deleted = later.is_some_and(|later| (later.0, later.1) == (of_type, id));
        // A copy with no version supplies part of the newest version, such as its position or its nodes.
        let is_outdated = version > 0 && (version < newest || is_deleted);
        outdated += usize::from(is_outdated && previous != Some(this));
        previous = Some(this);
        !is_outdated && !is_deleted
    });
    outdated
}

/// Overpass can give a way's tags in one copy and its nodes in another.
fn merge_repeat(next: &mut Way, first: &mut Way) -> bool {
    if next.id != first.id {
        return false;
    }
    if first.nodes.is_empty() {
        first.nodes = std::mem::take(&mut next.nodes);
    }
    let has_same_nodes = next.nodes.is_empty() || next.nodes == first.nodes;
    next.meaning.0.is_none() || (has_same_nodes && next.meaning == first.meaning)
}

/// Identifies each node that has only a position with the node that has an id at the same position.
fn identify_nodes_by_place(nodes: &[Node], ways: &mut [Way]) {
    let (nameless, named) = nodes.split_at(nodes.partition_point(|node| node.id < MIN_FILE_ID));
    let is_nameless = |id: &i64| nameless.binary_search_by_key(id, |node| node.id).is_ok();
    let ids = named.iter().map(|node| (id_of_place(node.place), node.id));
    let ids: BTreeMap<i64, i64> = ids.filter(|(of_place, _)| is_nameless(of_place)).collect();
    for id in ways.iter_mut().flat_map(|way| &mut way.nodes).filter(|id| **id < MIN_FILE_ID) {
        *id = ids.get(id).copied().unwrap_or(*id);
    }
}
