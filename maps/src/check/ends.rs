//! Finds dead ends, and crossings that lead nowhere.

use std::collections::HashSet;

use glam::DVec2;
use throng::city::{LaneFlags, LaneKind, LanePlan};

use super::{Flaw, Joints, Problem, open};
use crate::line;

/// The cosine of the minimum turn angle that counts as a U-turn.
const TURNING_BACK: f64 = -0.95;

pub(super) fn find(lanes: &[LanePlan], joints: &Joints) -> Vec<Flaw> {
    let (mut flaws, mut junctions) = (Vec::new(), HashSet::new());
    for (place, lane) in open(lanes) {
        let last = lane.points.len() - 1;
        let mut add = |problem, detail: &str, position: [f64; 3]| {
            flaws.push(Flaw { problem, detail: detail.into(), position, lanes: vec![place] });
        };
        if lane.two_way && !lane.flags.contains(LaneFlags::AREA) {
            let is_loose = |node| joints.at(node, 0) == [place];
            for (_, end) in
                [(lane.from, 0), (lane.to, last)].into_iter().filter(|&(node, _)| is_loose(node))
            {
                match lane.kind {
                    LaneKind::Crossing => add(
                        Problem::CrossingToNowhere,
                        "no footway continues from this crossing",
                        lane.points[end],
                    ),
                    _ => add(Problem::DeadEnd, "people turn round here", lane.points[end]),
                }
            }
        } else if lane.kind == LaneKind::Road {
            let onward = joints.at(lane.to, 0);
            let turns_back = |&next: &usize| {
                let is_opposed = |&beyond: &usize| {
                    heading(&lanes[beyond], 1).dot(heading(lane, last)) < TURNING_BACK
                };
                lanes[next].kind == LaneKind::Connector
                    && joints.at(lanes[next].to, 0).iter().any(is_opposed)
            };
            if !onward.is_empty()
                && onward.iter().all(turns_back)
                && junctions.insert(lanes[onward[0]].junction)
            {
                let turn = &lanes[onward[0]].points;
                add(Problem::DeadEnd, "vehicles turn round here", turn[turn.len() / 2]);
            }
        }
    }
    flaws
}

/// The direction of the segment that ends at `point`.
fn heading(lane: &LanePlan, point: usize) -> DVec2 {
    line::direction(lane.points[point - 1].into(), lane.points[point].into())
}
