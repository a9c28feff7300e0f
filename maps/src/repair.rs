//! Brings a plan within the kernel's limits, however degenerate or crowded its source was.

use std::collections::{HashMap, HashSet};

use glam::{DVec2, DVec3, IVec2};
use throng::city::{CELL_M, CityPlan, LanePlan};

use crate::Warnings;
use crate::key::Key;

/// A lane that never gets this far from its start is replaced by joining its ends.
const MIN_LANE_M: f64 = 0.3;
// The kernel's limits.
const MAX_LANES_AT_NODE: u32 = 64;
const MAX_IN_JUNCTION: usize = 4096;
const MAX_IN_CELL: usize = 16_383;
/// Just under the maximum fragment length, so that counts err on the high side.
const FRAGMENT_M: f64 = 49.0;
/// A fragment is in the cell of its lane's middle, which is at most this far away.
const CELL_REACH_M: f64 = 65.0 + FRAGMENT_M / 2.0;

pub(crate) fn repair(plan: &mut CityPlan, warnings: &mut Warnings) {
    collapse_short_lanes(&mut plan.lanes);
    plan.lanes.iter_mut().for_each(|lane| lane.points.dedup());
    let count = plan.lanes.len();
    thin_nodes(&mut plan.lanes);
    thin_cells(&mut plan.lanes);
    warnings.count("lanes left out where they are too dense", count - plan.lanes.len());
    thin_junctions(&mut plan.lanes);
    crate::roadway::quieten_walkways(&mut plan.lanes, warnings);

    let (count, mut in_cell) = (plan.work_points.len(), HashMap::new());
    plan.work_points.retain(|point| {
        let held = in_cell.entry(cell_of(DVec3::from(point.position).truncate())).or_insert(0);
        *held += 1;
        *held <= MAX_IN_CELL
    });
    warnings.count("work points left out where they are too dense", count - plan.work_points.len());

    let mut ids = HashSet::new();
    for (place, lane) in (0..).zip(&mut plan.lanes) {
        while !ids.insert(lane.id) {
            lane.id = Key(lane.id).with(place).0;
        }
    }
    tidy_sources(plan);
}

/// Keeps the sources that lanes refer to, once each, in the order of those lanes.
pub(crate) fn tidy_sources(plan: &mut CityPlan) {
    let (names, mut numbers) = (std::mem::take(&mut plan.sources), HashMap::new());
    for lane in &mut plan.lanes {
        let name = (lane.source as usize).checked_sub(1).and_then(|place| names.get(place));
        lane.source = name.map_or(0, |name| {
            *numbers.entry(name).or_insert_with(|| {
                plan.sources.push(name.clone());
                plan.sources.len() as u32
            })
        });
    }
}

fn is_short(lane: &LanePlan) -> bool {
    let near = |end: &[f64; 3], point: &[f64; 3]| {
        DVec3::from(*end).truncate().distance(DVec3::from(*point).truncate()) < MIN_LANE_M
    };
    let (first, last) = (&lane.points[0], &lane.points[lane.points.len() - 1]);
    near(first, last) && lane.points.iter().all(|point| near(first, point) || near(last, point))
}

/// Merges the ends of very short lanes, and moves all ends that share a node to the same position.
fn collapse_short_lanes(lanes: &mut Vec<LanePlan>) {
    // Moving an end can make another lane short. Each round but the last removes lanes.
    loop {
        let mut merged: HashMap<u64, u64> = HashMap::new();
        let count = lanes.len();
        for short in lanes.extract_if(.., |lane| is_short(lane)) {
            let [from, to] = [short.from, short.to].map(|node| root(&mut merged, node));
            if from != to {
                merged.insert(from.max(to), from.min(to));
            }
        }
        let (mut places, mut moved) = (HashMap::new(), false);
        for lane in lanes.iter_mut() {
            let last = lane.points.len() - 1;
            for (node, end) in [(&mut lane.from, 0), (&mut lane.to, last)] {
                *node = root(&mut merged, *node);
                let place = *places.entry(*node).or_insert(lane.points[end]);
                moved |= std::mem::replace(&mut lane.points[end], place) != place;
            }
        }
        if !moved && lanes.len() == count {
            return;
        }
    }
}

fn root(merged: &mut HashMap<u64, u64>, node: u64) -> u64 {
    let mut root = node;
    while let Some(&next) = merged.get(&root) {
        root = next;
    }
    if root != node {
        merged.insert(node, root);
    }
    root
}

fn thin_nodes(lanes: &mut Vec<LanePlan>) {
    let mut ends: HashMap<u64, u32> = HashMap::new();
    lanes.retain(|lane| {
        [lane.from, lane.to].into_iter().all(|node| {
            let count = ends.entry(node).or_default();
            *count += 1;
            *count <= MAX_LANES_AT_NODE
        })
    });
}

fn cell_of(point: DVec2) -> IVec2 {
    (point / CELL_M).floor().as_ivec2()
}

/// The middles of at least as many fragments as the lane will have.
fn fragments(lane: &LanePlan) -> impl Iterator<Item = DVec2> {
    let one_way = lane.points.windows(2).flat_map(|span| {
        let (start, end) = (DVec3::from(span[0]), DVec3::from(span[1]));
        let count = (start.distance(end) / FRAGMENT_M).floor() + 1.0;
        (0..count as u32).map(move |part| start.lerp(end, (f64::from(part) + 0.5) / count))
    });
    one_way.flat_map(|middle| std::iter::repeat_n(middle.truncate(), 1 + usize::from(lane.two_way)))
}

fn thin_cells(lanes: &mut Vec<LanePlan>) {
    let (mut in_cell, mut cells): (HashMap<IVec2, usize>, Vec<[i32; 2]>) = Default::default();
    lanes.retain(|lane| {
        cells.clear();
        for middle in fragments(lane) {
            let (low, high) = (cell_of(middle - CELL_REACH_M), cell_of(middle + CELL_REACH_M));
            cells.extend((low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| [x, y])));
        }
        cells.sort_unstable();
        let shares = || cells.chunk_by(|a, b| a == b).map(|same| (same[0].into(), same.len()));
        let fits =
            shares().all(|(cell, more)| in_cell.get(&cell).unwrap_or(&0) + more <= MAX_IN_CELL);
        if fits {
            shares().for_each(|(cell, more)| *in_cell.entry(cell).or_default() += more);
        }
        fits
    });
}

/// Detaches the lanes that exceed their junction's limit.
fn thin_junctions(lanes: &mut [LanePlan]) {
    let mut in_junction: HashMap<u64, usize> = HashMap::new();
    for lane in lanes.iter_mut().filter(|lane| lane.junction != 0) {
        let count = in_junction.entry(lane.junction).or_default();
        *count += fragments(lane).count();
        if *count > MAX_IN_JUNCTION {
            (lane.junction, lane.signal_group) = (0, 0);
        }
    }
}
