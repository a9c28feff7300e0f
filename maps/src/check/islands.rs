//! Finds lanes that members cannot both reach and leave.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;
use throng::Kind;
use throng::city::{LaneFlags, LanePlan};

use super::{Flaw, Joints, Problem, open};
use crate::connections::{Parts, length_m};
use crate::line;
use crate::spans::line_of;

pub(super) fn find(lanes: &[LanePlan], joints: &Joints, kind: Kind) -> Vec<Flaw> {
    let parts = Parts::mutually_reachable(lanes, kind);
    let own = || open(lanes).filter(|(_, lane)| lane.kind.traveller() == kind);
    // Lanes reachable from the main network or the map's edge, and lanes that lead to either.
    let [entered, left] = [0, 1].map(|side| {
        let is_at_edge = |lane: &LanePlan| {
            let is_open_end = joints.at([lane.from, lane.to][side], 1 - side).is_empty();
            lane.flags.contains(LaneFlags::EDGE) && (is_open_end || kind == Kind::Person)
        };
        let seeds = own().filter(|&(place, lane)| {
            parts.of_lane[place] == Some(parts.largest) || is_at_edge(lane)
        });
        spread(lanes, joints, seeds.map(|(place, _)| place).collect(), side)
    });
    let is_flawed = |place: usize| !(entered[place] && left[place]);
    let touching = |lane: &LanePlan| {
        let sides = [(lane.from, 0), (lane.from, 1), (lane.to, 0), (lane.to, 1)];
        sides.into_iter().flat_map(|(node, side)| joints.at(node, side)).copied()
    };
    let mut groups = UnionFind::<usize>::new(lanes.len());
    for (place, lane) in own().filter(|&(place, _)| is_flawed(place)) {
        touching(lane)
            .filter(|&other| is_flawed(other) && lanes[other].kind.traveller() == kind)
            .for_each(|other| _ = groups.union(place, other));
    }
    let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (place, _) in own().filter(|&(place, _)| is_flawed(place)) {
        members.entry(groups.find_mut(place)).or_default().push(place);
    }
    let flaw = |group: Vec<usize>| {
        let (problem, fault) =
            match [&entered, &left].map(|reached| group.iter().any(|&place| reached[place])) {
                [false, false] => (Problem::Island, "are cut off from the rest"),
                [true, _] => (Problem::Trap, "have no way out"),
                [false, true] => (Problem::Trap, "have no way in"),
            };
        let metres: f64 = group.iter().map(|&place| length_m(&lanes[place])).sum();
        let noun = if kind == Kind::Person { "footway" } else { "road lane" };
        let position = line::rounded(line::middle(&line_of(&lanes[group[0]])).position);
        Flaw { problem, detail: format!("{metres:.0} m of {noun} {fault}"), position, lanes: group }
    };
    members.into_values().map(flaw).collect()
}

/// Marks the lanes reachable from the seeds (`side` is 0), or the lanes that lead to them (1).
fn spread(lanes: &[LanePlan], joints: &Joints, mut open: Vec<usize>, side: usize) -> Vec<bool> {
    let mut reached = vec![false; lanes.len()];
    while let Some(place) = open.pop() {
        if !std::mem::replace(&mut reached[place], true) {
            let lane = &lanes[place];
            let ends = [[lane.to, lane.from][side], [lane.from, lane.to][side]];
            // For pedestrians, an exit at the map's edge is also an entrance.
            let is_two_way = lane.two_way
                || (lane.kind.traveller() == Kind::Person && lane.flags.contains(LaneFlags::EDGE));
            let onward =
                ends[..1 + usize::from(is_two_way)].iter().flat_map(|&node| joints.at(node, side));
            open.extend(onward.filter(|&&next| lanes[next].admits == lane.admits));
        }
    }
    reached
}
