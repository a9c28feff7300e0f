//! The links between pieces.

use super::BakeError;
use super::pieces::{Piece, Pieces};
use crate::city::{CityPlan, LaneKind, LanePlan};

/// A list of integers for each key in a dense range.
pub(super) struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Groups `(key, item)` pairs, keeping their order within each key.
    pub fn group(key_count: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0_u32; key_count + 2];
        pairs.clone().for_each(|(key, _)| starts[key as usize + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = vec![0; starts[key_count + 1] as usize];
        pairs.for_each(|(key, item)| {
            let next = &mut starts[key as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        Self { starts, items }
    }

    #[inline]
    pub fn of(&self, key: usize) -> &[u32] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

/// Bounds the work of linking, and fits a lane's link count in a byte.
const MAX_LANES_AT_NODE: usize = 64;

pub(super) struct Graph {
    pub next: Lists,
    pub previous: Lists,
    beyond: Vec<u32>,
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
    let mut next = Lists { starts: vec![0], items: Vec::new() };
    let mut beyond = Vec::with_capacity(pieces.list.len());
    for (index, piece) in pieces.list.iter().enumerate() {
        let onward = leaving.of(piece.to as usize);
        if onward.len().max(arriving.of(piece.to as usize).len()) > MAX_LANES_AT_NODE {
            return Err(BakeError::Lane {
                id: planned(plan, piece).id,
                problem: "more than 64 lanes meet at its end",
            });
        }
        let usable = |&next: &u32| {
            let next = &pieces.list[next as usize];
            piece.admits.intersects(next.admits)
                && (piece.modes.is_empty() || piece.modes.intersects(next.modes))
        };
        let twin = pieces.twin(index).map(|twin| twin as u32);
        let dead_end = onward.iter().copied().filter(usable).all(|next| Some(next) == twin);
        let onward = onward.iter().copied().filter(usable);
        next.items.extend(onward.filter(|&next| dead_end || Some(next) != twin));
        next.starts.push(next.items.len() as u32);
        beyond.push(match next.of(index) {
            &[exit] if piece.kind == LaneKind::Connector => exit,
            _ => index as u32,
        });
    }
    let back = |from: u32| next.of(from as usize).iter().map(move |&to| (to, from));
    let previous = Lists::group(pieces.list.len(), (0..pieces.list.len() as u32).flat_map(back));
    Ok(Graph { next, previous, beyond })
}

impl Graph {
    /// The piece that taking `piece` leads to: the exit of a connector that has only one exit, or
    /// else `piece` itself.
    #[inline]
    pub fn beyond_connector(&self, piece: u32) -> u32 {
        self.beyond[piece as usize]
    }
}

/// The cosine of the turn from the end of one piece to the start of another.
#[inline]
pub(super) fn straightness(pieces: &Pieces, from: u32, to: u32) -> f32 {
    let ([_, arriving], [leaving, _]) =
        (pieces.directions[from as usize], pieces.directions[to as usize]);
    arriving.dot(leaving) as f32
}
