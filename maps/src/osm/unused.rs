//! Counts the tagged elements of an extract that the import did not use.

use std::collections::{BTreeMap, HashSet};

use super::element::Type;
use super::extract::Extract;
use crate::Warnings;

/// The elements that the import used.
pub(super) type Used = HashSet<(Type, i64)>;

pub(super) fn count(extract: &Extract, used: &Used, warnings: &mut Warnings) {
    let nodes = extract.nodes.iter().map(|node| (Type::Node, node.id, &node.kind));
    let ways = extract.ways.iter().map(|way| (Type::Way, way.id, &way.kind.0));
    let relations = extract.relations.iter().map(|it| (Type::Relation, it.id, &it.kind.0));
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for (of_type, id, kind) in nodes.chain(ways).chain(relations) {
        if let Some(kind) = kind.as_ref().filter(|_| !used.contains(&(of_type, id))) {
            *counts.entry(kind).or_default() += 1;
        }
    }
    counts.into_iter().for_each(|(kind, count)| warnings.unused(kind, count));
    let unplaced = extract.unplaced_nodes.iter().filter(|&&id| extract.find_node(id).is_none());
    warnings.unused("nodes with no position", unplaced.count());
    warnings.unused("elements that are no node, way or relation", extract.other_elements);
}
