//! Which pieces lead to which.

use super::BakeError;
use super::pieces::{Piece, Pieces};
use crate::city::{CityPlan, LaneKind, LanePlan};

/// A list of numbers for each of a run of keys.
pub(super) struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Groups `(key, item)` pairs, keeping their order within each key.
    pub fn group(key_count: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0_u32; key_count + 2];
        for (key, _) in pairs.clone() {
            starts[key as usize + 2] += 1;
        }
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = vec![0; starts[key_count + 1] as usize];
        for (key, item) in pairs {
            let next = &mut starts[key as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        Self { starts, items }
    }

    pub fn of(&self, key: usize) -> &[u32] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

/// Bounds the work of linking, and fits a lane's link count in a byte.
const MAX_LANES_AT_NODE: usize = 64;

pub(super) struct Graph {
    pub next: Lists,
    pub previous: Lists,
}

pub(super) fn planned<'a>(plan: &'a CityPlan, piece: &Piece) -> &'a LanePlan {
    &plan.lanes[piece.plan_index as usize]
}

/// The item of a list that has exactly one.
pub(super) fn only<T>(mut items: impl ExactSizeIterator<Item = T>) -> Option<T> {
    if items.len() == 1 { items.next() } else { None }
}

pub(super) fn link(plan: &CityPlan, pieces: &Pieces) -> Result<Graph, BakeError> {
    let by_node = |node: fn(&Piece) -> u32| {
        Lists::group(pieces.node_count as usize, pieces.list.iter().map(node).zip(0..))
    };
    let (leaving, arriving) = (by_node(|piece| piece.from), by_node(|piece| piece.to));
    let mut links: Vec<(u32, u32)> = Vec::new();
    for (index, piece) in pieces.list.iter().enumerate() {
        let lane = planned(plan, piece);
        let onward = leaving.of(piece.to as usize);
        if onward.len().max(arriving.of(piece.to as usize).len()) > MAX_LANES_AT_NODE {
            return Err(BakeError::Lane {
                id: lane.id,
                problem: "more than 64 lanes meet at its end",
            });
        }
        let usable = |&next: &u32| {
            let admits = planned(plan, &pieces.list[next as usize]).admits;
            lane.admits.intersects(admits)
        };
        let twin = pieces.twin(index).map(|twin| twin as u32);
        let dead_end = onward.iter().copied().filter(usable).all(|next| Some(next) == twin);
        let onward = onward.iter().copied().filter(usable);
        links.extend(
            onward.filter(|&next| dead_end || Some(next) != twin).map(|next| (index as u32, next)),
        );
    }
    Ok(Graph {
        next: Lists::group(pieces.list.len(), links.iter().copied()),
        previous: Lists::group(pieces.list.len(), links.iter().map(|&(from, to)| (to, from))),
    })
}

impl Graph {
    /// Where taking `piece` really leads: past a connector that has one way on, else to itself.
    pub fn beyond_connector(&self, plan: &CityPlan, pieces: &Pieces, piece: u32) -> u32 {
        let connector = planned(plan, &pieces.list[piece as usize]).kind == LaneKind::Connector;
        match self.next.of(piece as usize) {
            &[exit] if connector => exit,
            _ => piece,
        }
    }
}

/// The cosine of the turn from the end of one piece to the start of another.
pub(super) fn straightness(pieces: &Pieces, from: u32, to: u32) -> f32 {
    let [_, arriving] = pieces.directions(&pieces.list[from as usize]);
    let [leaving, _] = pieces.directions(&pieces.list[to as usize]);
    arriving.dot(leaving) as f32
}
