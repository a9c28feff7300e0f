//! Finds a walk area's walls: the parts of its triangles' edges that have no ground beyond them. The
//! triangles may share edges, meet in T-joints or overlap.

use glam::{IVec3, Vec3, Vec3Swizzles};

use super::ground::{Ground, Triangle};
use crate::city::intern::FastMap;

/// An edge is a seam, not a wall, if there is ground this far beyond it and no more than a step up
/// or down.
const SEAM_M: f32 = 0.05;
pub(super) const STEP_M: f32 = 0.35;
/// Only part of an edge may be a wall, so edges are tested in pieces no longer than this.
const PIECE_M: f32 = 0.5;
/// Enough bisection steps to find the end of a wall to within a centimetre.
const BISECTIONS: u32 = 6;
/// A longer wall would be in too many squares of a grid.
const MAX_WALL_M: f32 = 8.0;
/// Collinear walls are joined if that moves them by less than this.
const IN_LINE_M: f32 = 0.002;

/// The ends of a wall. The ground is on its left.
pub(super) type Wall = [Vec3; 2];

fn key(point: Vec3) -> [i32; 3] {
    (point * 512.0).round().as_ivec3().to_array()
}

/// The edges that no other triangle has in the opposite direction.
pub(super) fn open_edges(triangles: &[Triangle]) -> Vec<Wall> {
    let edges = || triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let mut is_listed: FastMap<[[i32; 3]; 2], bool> =
        edges().map(|it| (it.map(key), false)).collect();
    let is_open = |&[from, to]: &Wall| {
        !is_listed.contains_key(&[to, from].map(key))
            && is_listed.insert([from, to].map(key), true) == Some(false)
    };
    edges().filter(is_open).collect()
}

pub(super) fn find(ground: &Ground, open_edges: &[Wall]) -> Vec<Wall> {
    let mut walls = Vec::new();
    for &[from, to] in open_edges {
        let beyond = ((from - to).xy().perp().normalize_or_zero() * SEAM_M).extend(0.0);
        let is_wall = |share: f32| ground.height(from.lerp(to, share) + beyond, STEP_M).is_none();
        let count = (from.distance(to) / PIECE_M).ceil().max(1.0);
        let middle = |piece: u32| (piece as f32 + 0.5) / count;
        let mut start = is_wall(middle(0)).then_some(0.0);
        for piece in (1..count as u32).map(|it| [middle(it - 1), middle(it)]) {
            let was_wall = start.is_some();
            if is_wall(piece[1]) == was_wall {
                continue;
            }
            let halve = |[low, high]: [f32; 2], _| match low.midpoint(high) {
                half if is_wall(half) == was_wall => [half, high],
                half => [low, half],
            };
            let change = (0..BISECTIONS).fold(piece, halve)[usize::from(was_wall)];
            walls.extend(start.map(|start| [start, change].map(|it| from.lerp(to, it))));
            start = (!was_wall).then_some(change);
        }
        walls.extend(start.map(|start| [from.lerp(to, start), to]));
    }
    joined(&walls).into_iter().flat_map(cut_to_length).collect()
}

/// Joins each run of collinear walls into one wall, because a finely divided mesh has many.
fn joined(walls: &[Wall]) -> Vec<Wall> {
    let starting_at: FastMap<IVec3, usize> =
        walls.iter().enumerate().map(|(index, wall)| (key(wall[0]).into(), index)).collect();
    let after = |index: usize| {
        let ([from, joint], next) = (walls[index], *starting_at.get(&key(walls[index][1]).into())?);
        let onward = walls[next][1] - joint;
        let along = (joint - from).normalize_or_zero();
        (onward.dot(along) > 0.0 && onward.cross(along).length() < IN_LINE_M).then_some(next)
    };
    let mut has_previous = vec![false; walls.len()];
    (0..walls.len()).filter_map(after).for_each(|next| has_previous[next] = true);
    let (mut is_taken, mut runs) = (vec![false; walls.len()], Vec::new());
    let firsts = (0..walls.len()).filter(|&index| !has_previous[index]);
    for first in firsts.chain(0..walls.len()) {
        let (mut run, mut next) = (walls[first], Some(first));
        if is_taken[first] {
            continue;
        }
        while let Some(index) = next.filter(|&it| !std::mem::replace(&mut is_taken[it], true)) {
            // A gentle curve is nearly collinear at every joint, but must not be replaced by its
            // chord.
            let along = (run[1] - run[0]).normalize_or_zero();
            if (walls[index][1] - run[0]).cross(along).length() > 10.0 * IN_LINE_M {
                runs.push(std::mem::replace(&mut run, walls[index]));
            }
            (run[1], next) = (walls[index][1], after(index));
        }
        runs.push(run);
    }
    runs
}

fn cut_to_length([from, to]: Wall) -> impl Iterator<Item = Wall> {
    let count = (from.distance(to) / MAX_WALL_M).ceil();
    (0..count as u32).map(move |it| [it, it + 1].map(|end| from.lerp(to, end as f32 / count)))
}
