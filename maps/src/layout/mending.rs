//! Routes follow only connectors, so a lane that is reachable only by a lane change would be disconnected
//! although its road is not. This finds the few extra movements that prevent that.

use std::collections::BTreeMap;

use super::junction::{Arms, Junction};
use super::movements::{self, Movement};
use crate::connections::{Link, links_to_make};
use crate::line;
use crate::network::Network;

/// Movement costs. For comparison, each lane change costs 1.
const U_TURN_COST: u32 = 100;
const FORBIDDEN_COST: u32 = 1000;
/// Turn restrictions assume detours that a small extract may lack. They are overridden if they would disconnect
/// more than this share of the lanes.
const MAX_CUT_OFF: f64 = 0.04;

/// The movements to add, by node, and how many of them break a turn restriction.
pub(super) fn missing_movements(
    network: &Network,
    arms: &Arms,
) -> (BTreeMap<usize, Vec<Movement>>, usize) {
    let (mut lengths_m, mut firsts) = (Vec::new(), Vec::new());
    for street in &network.streets {
        let length_m = line::length(&street.line);
        firsts.push([0, 1].map(|end| {
            let first = lengths_m.len();
            lengths_m.resize(first + usize::from(street.open_lanes(end)), length_m);
            first
        }));
    }
    let (mut links, mut meanings) = (Vec::new(), Vec::new());
    for node in 0..network.nodes.len() {
        let junction = Junction::new(network, arms, node);
        for (movement @ [(from, lane_in), (to, lane_out)], cost) in candidates(&junction) {
            let (from, to) = (junction.arms[from], junction.arms[to]);
            let lanes = [
                firsts[from.street][1 - from.end] + usize::from(lane_in),
                firsts[to.street][to.end] + usize::from(lane_out),
            ];
            links.push(Link { lanes, cost });
            meanings.push((node, movement));
        }
    }
    let allowed: Vec<usize> =
        (0..links.len()).filter(|&link| links[link].cost < FORBIDDEN_COST).collect();
    let (made, lawful_m) =
        links_to_make(&lengths_m, &Vec::from_iter(allowed.iter().map(|&link| links[link])));
    let mut made: Vec<usize> = made.into_iter().map(|link| allowed[link]).collect();
    if allowed.len() < links.len() {
        let (lenient, joined_m) = links_to_make(&lengths_m, &links);
        if joined_m - lawful_m > MAX_CUT_OFF * lengths_m.iter().sum::<f64>() {
            made = lenient;
        }
    }
    let mut added: BTreeMap<usize, Vec<Movement>> = BTreeMap::new();
    for (node, movement) in made.iter().map(|&link| meanings[link]) {
        added.entry(node).or_default().push(movement);
    }
    (added, made.iter().filter(|&&link| links[link].cost == FORBIDDEN_COST).count())
}

/// Every possible movement with its cost, which is zero for movements that already exist.
fn candidates(junction: &Junction) -> Vec<(Movement, u32)> {
    let ports = |lanes: fn(&Junction, usize) -> u8| {
        (0..junction.arms.len())
            .flat_map(move |arm| (0..lanes(junction, arm)).map(move |lane| (arm, lane)))
    };
    let (usual, is_seamless) = (movements::of(junction), junction.is_seamless());
    let cost = |movement @ [(from, lane_in), (to, lane_out)]: Movement| {
        if !junction.joins(from, to) {
            return None;
        }
        if is_seamless {
            return (from != to && lane_in == lane_out).then_some(0);
        }
        if junction.is_edge() || usual.contains(&movement) {
            return Some(0);
        }
        let alike = usual.iter().filter(|[start, end]| (start.0, end.0) == (from, to));
        let changes =
            alike.map(|[start, end]| start.1.abs_diff(lane_in) + end.1.abs_diff(lane_out));
        let widest = U_TURN_COST - u32::from(junction.entering(from) - lane_in);
        Some(if junction.allows(from, to) {
            changes.min().map_or(widest, u32::from)
        } else {
            FORBIDDEN_COST
        })
    };
    let pairs = ports(|junction, arm| junction.entering(arm))
        .flat_map(|from| ports(|junction, arm| junction.leaving(arm)).map(move |to| [from, to]));
    pairs.filter_map(|movement| Some((movement, cost(movement)?))).collect()
}
