//! Finds the connectors and crossings of each junction that cross or merge.

use glam::{I64Vec2, IVec3};

use super::graph::{Lists, planned};
use super::pieces::{Piece, Pieces};
use super::{BakeError, parallel};
use crate::Kind;
use crate::city::CityPlan;

/// Bounds the pairs to compare.
const MAX_FRAGMENTS_IN_JUNCTION: usize = 4096;

pub(super) fn find(plan: &CityPlan, pieces: &Pieces) -> Result<Lists, BakeError> {
    let junctions = pieces.list.iter().map(|piece| planned(plan, piece).junction);
    let mut members: Vec<(u64, u32)> =
        junctions.zip(0..).filter(|&(junction, _)| junction != 0).collect();
    parallel::sort(&mut members);

    let piece = |index: u32| &pieces.list[index as usize];
    let junctions: Vec<_> = members.chunk_by(|a, b| a.0 == b.0).collect();
    for junction in &junctions {
        let fragments: usize =
            junction.iter().map(|&(_, index)| piece(index).points.len() - 1).sum();
        if fragments > MAX_FRAGMENTS_IN_JUNCTION {
            let id = planned(plan, piece(junction[0].1)).id;
            return Err(BakeError::Lane {
                id,
                problem: "its junction has more than 4,096 fragments",
            });
        }
    }
    let pairs = parallel::map(&junctions, |junction| {
        let mut pairs = Vec::new();
        for (place, &(_, first)) in junction.iter().enumerate() {
            for &(_, second) in &junction[place + 1..] {
                if conflict(pieces, piece(first), piece(second)) {
                    pairs.push((first, second));
                }
            }
        }
        pairs
    });
    let both_ways = pairs.iter().flatten().flat_map(|&(a, b)| [(a, b), (b, a)]);
    Ok(Lists::group(pieces.list.len(), both_ways))
}

fn conflict(pieces: &Pieces, first: &Piece, second: &Piece) -> bool {
    let walked = |piece: &Piece| piece.kind.traveller() == Kind::Person;
    let in_line = first.to == second.from || second.to == first.from;
    if (walked(first) && walked(second)) || first.from == second.from || in_line {
        return false;
    }
    let spans = |piece| pieces.planned_points(piece).windows(2);
    first.to == second.to || spans(first).any(|a| spans(second).any(|b| spans_meet(a, b)))
}

/// Whether two spans cross or touch, seen from above. Integer arithmetic makes the test exact.
fn spans_meet(first: &[IVec3], second: &[IVec3]) -> bool {
    let flat = |span: &[IVec3]| [span[0], span[1]].map(|point| point.truncate().as_i64vec2());
    let (first, second) = (flat(first), flat(second));
    let straddles = |[start, end]: [I64Vec2; 2], other: [I64Vec2; 2]| {
        let [a, b] = other.map(|point| (end - start).perp_dot(point - start).signum());
        a != b
    };
    straddles(first, second) && straddles(second, first)
}
