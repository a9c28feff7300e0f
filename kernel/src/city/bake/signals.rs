//! Assigns each signal group its position in its junction's cycle. Junctions that are close
//! together start their cycles together, and show green along the same street at the same time.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Kind;
use crate::base::random::{Draw, Purpose};
use crate::city::program::Timetable;
use crate::city::rules::Signal;
use crate::city::{City, LaneId, SignalProgram};

/// Signalled junctions with no more than this length of road between them are synchronised.
const SYNCHRONISED_M: f32 = 35.0;
/// The maximum number of lanes searched along that road.
const MAX_LANES: u8 = 5;
/// A driver is committed to passing a light within the stopping distance at this deceleration.
const BRAKING_MPS2: f32 = 4.0;
/// The maximum number of lanes searched backwards from a stop line.
const MAX_APPROACH_LANES: usize = 64;

/// A lane that a signal controls.
#[derive(Clone, Copy)]
struct SignalledLane {
    junction: u64,
    group: u8,
    lane: LaneId,
}

pub(super) fn add(city: &mut City, programs: &[SignalProgram]) {
    let programs: BTreeMap<u64, _> = programs.iter().map(|it| (it.junction, it)).collect();
    let signalled = city.lanes().filter(|lane| lane.signal_group() != 0);
    let mut signalled: Vec<SignalledLane> = signalled
        .map(|lane| SignalledLane {
            junction: lane.junction(),
            group: lane.signal_group(),
            lane: lane.id(),
        })
        .collect();
    signalled.sort_unstable_by_key(|one| (one.junction, one.group, one.lane));
    let junctions: Vec<&[SignalledLane]> =
        signalled.chunk_by(|a, b| a.junction == b.junction).collect();
    let leaders = find_leaders(city, &junctions);
    let (mut approaches_mps, mut open) = (vec![0.0_f32; junctions.len()], Vec::new());
    for (lanes, &leader) in junctions.iter().zip(&leaders) {
        approaches_mps[leader] = approaches_mps[leader].max(approach_mps(city, lanes, &mut open));
    }
    for (lanes, leader) in junctions.iter().zip(leaders) {
        let groups: Vec<&[SignalledLane]> = lanes.chunk_by(|a, b| a.group == b.group).collect();
        let axes: Vec<Option<u16>> = groups.iter().map(|lanes| axis(city, lanes)).collect();
        let leading = axis(city, junctions[leader]).unwrap_or(0);
        let askew = |axis: u16| (axis.wrapping_sub(leading).wrapping_mul(2) as i16).unsigned_abs();
        let first = (0..groups.len()).min_by_key(|&group| axes[group].map_or(u16::MAX, askew));
        let order = (0..groups.len()).map(|place| (place + first.unwrap_or(0)) % groups.len());
        let (mut places, mut phases) = (vec![[0; 2]; groups.len()], [0_u8; 2]);
        for group in order {
            places[group] = phases;
            phases[usize::from(axes[group].is_none())] += 1;
        }
        // A single group still alternates with the traffic that the author left without a signal.
        if groups.len() == 1 {
            phases = [1, 1];
        }
        let start = Draw::new(0, Purpose::Driving, junctions[leader][0].junction, 0).short();
        for ((lanes, axis), phases_before) in groups.iter().zip(axes).zip(places) {
            let SignalledLane { junction, group, .. } = lanes[0];
            let is_driven = axis.is_some();
            let approach_mps = approaches_mps[leader];
            let timetable = programs.get(&junction).map(|program| {
                let own_mps = self::approach_mps(city, lanes, &mut open);
                let amber_seconds = f32::from(is_driven) * Signal::needed_amber_seconds(own_mps);
                Arc::new(Timetable::new(program, group, amber_seconds))
            });
            city.signals.push(Signal {
                junction,
                start,
                group,
                is_driven,
                phases_before,
                phases,
                approach_mps,
                timetable,
            });
            for one in *lanes {
                let cell = city.cell_index(one.lane.cell());
                city.cells[cell].rules.distinct[one.lane.index()].signal =
                    city.signals.len() as u32;
            }
        }
    }
}

/// The highest speed of a driver that is committed to one of these lanes. A speed limit that drops
/// just before the stop line does not lower it.
fn approach_mps(city: &City, lanes: &[SignalledLane], open: &mut Vec<(LaneId, f32)>) -> f32 {
    let braking_m = |speed_mps: f32| speed_mps * speed_mps / (2.0 * BRAKING_MPS2);
    open.clear();
    open.extend(lanes.iter().flat_map(|one| city.previous_lanes(one.lane)).map(|lane| (lane, 0.0)));
    let (mut fastest_mps, mut next, limit) = (0.0_f32, 0, open.len() + MAX_APPROACH_LANES);
    while let Some(&(lane, to_line_m)) = open.get(next) {
        let row = city.lane_row(lane);
        if to_line_m < braking_m(row.speed_mps) {
            fastest_mps = fastest_mps.max(row.speed_mps);
        }
        // No driver slows to less than half speed within the committed distance.
        let from_start_m = to_line_m + row.length_m;
        if from_start_m < braking_m(2.0 * row.speed_mps) && open.len() < limit {
            open.extend(city.previous_lanes(lane).map(|lane| (lane, from_start_m)));
        }
        next += 1;
    }
    fastest_mps
}

/// The heading at which vehicles approach the first vehicle lane in `lanes`.
fn axis(city: &City, lanes: &[SignalledLane]) -> Option<u16> {
    let lane =
        lanes.iter().find(|one| city.lane_row(one.lane).kind.traveller() == Kind::Vehicle)?.lane;
    let lane = city.previous_lanes(lane).next().unwrap_or(lane);
    city.tracks(lane).last().map(|track| track.heading)
}

/// For each junction, the first of the junctions that it is synchronised with.
fn find_leaders(city: &City, junctions: &[&[SignalledLane]]) -> Vec<usize> {
    fn root(leaders: &[usize], junction: usize) -> usize {
        let up = |&at: &usize| Some(leaders[at]).filter(|&leader| leader != at);
        std::iter::successors(Some(junction), up).last().unwrap_or(junction)
    }
    let mut leaders: Vec<usize> = (0..junctions.len()).collect();
    let mut open: Vec<(LaneId, f32, u8)> = Vec::new();
    for (own, lanes) in junctions.iter().enumerate() {
        let driven =
            lanes.iter().filter(|one| city.lane_row(one.lane).kind.traveller() == Kind::Vehicle);
        open.extend(driven.map(|one| (one.lane, 0.0, 0)));
        while let Some((lane, between_m, count)) = open.pop() {
            for next in city.next_lanes(lane) {
                let between_m = between_m + city.lane_row(next).length_m;
                if city.profile(next).signal_group != 0 {
                    let junction = city.cell(next.cell()).junction(next.index());
                    let other = junctions.partition_point(|lanes| lanes[0].junction < junction);
                    let (own, other) = (root(&leaders, own), root(&leaders, other));
                    leaders[own.max(other)] = own.min(other);
                } else if between_m <= SYNCHRONISED_M && count < MAX_LANES {
                    open.push((next, between_m, count + 1));
                }
            }
        }
    }
    (0..junctions.len()).map(|junction| root(&leaders, junction)).collect()
}
