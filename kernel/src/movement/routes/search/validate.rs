//! Validates a search that is in progress.

use std::cmp::Reverse;

use super::{MAX_NODES, MAX_OPEN, NO_PARENT, Node, SLOTS, Search};
use crate::City;

impl Search {
    /// Whether every index is in range, and every node leads back to the start.
    pub fn is_sound(&self, city: &City) -> bool {
        let count = self.nodes.len();
        let is_in_range =
            |node: &Node| city.can_look_up(node.lane) && usize::from(node.slot) < SLOTS;
        let reaches_start = |node: &Node| {
            let parent = |node: &&Node| self.nodes.get(usize::from(node.parent));
            std::iter::successors(Some(node), parent).take(count).any(|it| it.parent == NO_PARENT)
        };
        count <= MAX_NODES
            && self.slots.len() == SLOTS
            && self.open.len() <= MAX_OPEN
            && self.open.iter().all(|&Reverse((_, node))| usize::from(node) < count)
            && self.nodes.iter().all(|node| is_in_range(node) && reaches_start(node))
    }
}
