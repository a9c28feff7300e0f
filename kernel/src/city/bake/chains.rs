//! Joins pieces into chains, along which dots slide. Each piece has at most one predecessor and one
//! successor, and the straightest pairs are joined first.

use super::graph::{Graph, planned, straightness};
use super::parallel;
use super::pieces::{Pieces, metres};
use crate::base::classes::Modes;
use crate::city::{CityPlan, LaneId};

pub(super) const NONE: u32 = u32::MAX;

/// A chain that formed a loop and was cut. Dots still cross the cut, as at the end of any chain.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChainCycle {
    /// The lane that now ends the chain.
    pub last: LaneId,
    /// The lane that now starts the chain.
    pub first: LaneId,
    /// The author's id of `first`.
    pub author_id: u64,
    /// Where the cut is.
    pub position: [f64; 3],
    /// How many lanes the cycle had.
    pub lanes: u32,
}

pub(super) struct Chains {
    pub next: Vec<u32>,
    pub previous: Vec<u32>,
    pub cycles: Vec<ChainCycle>,
}

impl Chains {
    fn is_free(&self, from: u32, to: u32) -> bool {
        self.next[from as usize] == NONE && self.previous[to as usize] == NONE
    }

    fn join(&mut self, from: u32, to: u32) {
        self.next[from as usize] = to;
        self.previous[to as usize] = from;
    }

    fn cut_cycles(&mut self, plan: &CityPlan, pieces: &Pieces) {
        let mut walked = vec![false; self.next.len()];
        let mut walk = |next: &[u32], mut piece: u32| {
            let mut length = 0;
            while piece != NONE && !std::mem::replace(&mut walked[piece as usize], true) {
                (piece, length) = (next[piece as usize], length + 1);
            }
            length
        };
        let all = 0..self.next.len() as u32;
        for head in all.clone().filter(|&piece| self.previous[piece as usize] == NONE) {
            walk(&self.next, head);
        }
        // Any piece that no chain head leads to is in a cycle.
        for first in all {
            let lanes = walk(&self.next, first);
            if lanes > 0 {
                let last = std::mem::replace(&mut self.previous[first as usize], NONE);
                self.next[last as usize] = NONE;
                let piece = &pieces.list[first as usize];
                let start = pieces.fragments(piece).next().map(|[start, _]| metres(start));
                self.cycles.push(ChainCycle {
                    last: pieces.list[last as usize].id,
                    first: piece.id,
                    author_id: planned(plan, piece).id,
                    position: start.unwrap_or_default().into(),
                    lanes,
                });
            }
        }
    }
}

pub(super) fn build(plan: &CityPlan, pieces: &Pieces, graph: &Graph) -> Chains {
    let count = pieces.list.len();
    // A path across a junction is ranked by the lanes on either side, and joined as a whole. For
    // fast sorting, each candidate is one integer: its rank, the piece that it leaves, and the link
    // that it takes.
    let mut ways: Vec<u64> = Vec::new();
    for from in 0..count as u32 {
        let leftover = graph.beyond_connector(from) != from;
        for (&via, place) in graph.next.of(from as usize).iter().zip(0..) {
            let bend = (straightness(pieces, from, graph.beyond_connector(via)) * -1.0e6) as i32;
            let rank = u64::from(leftover) << 22 | (bend + (1 << 21)) as u64;
            ways.push(rank << 40 | u64::from(from) << 8 | place);
        }
    }
    parallel::sort(&mut ways);

    let mut chains =
        Chains { next: vec![NONE; count], previous: vec![NONE; count], cycles: Vec::new() };
    for way in ways {
        let from = (way >> 8) as u32;
        if chains.next[from as usize] != NONE {
            continue;
        }
        let via = graph.next.of(from as usize)[usize::from(way as u8)];
        let to = graph.beyond_connector(via);
        // General traffic must not slide on to a reserved lane.
        let is_general = |piece: u32| pieces.list[piece as usize].modes.contains(Modes::MOTOR);
        if is_general(from) == is_general(via)
            && chains.is_free(from, via)
            && (to == via || chains.is_free(via, to))
        {
            chains.join(from, via);
            if to != via {
                chains.join(via, to);
            }
        }
    }
    chains.cut_cycles(plan, pieces);
    chains
}
