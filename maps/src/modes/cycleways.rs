//! Lays out a lane for each direction of a cycleway, wherever there is room. Each stretch leaves the road at
//! the end of a lane, and rejoins it at the start of another.

use std::collections::{HashMap, HashSet};

use glam::DVec3;
use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan};
use throng::{Kind, Mode};

use super::tracks::{self, PARALLEL, PIECE_M, RoadEnds, Sort};
use super::{Cycleway, MAX_TOTAL_M};
use crate::key::Key;
use crate::line::{self, Pose};
use crate::spans::{self, Span, Spans, is_level};

const CYCLEWAY: Sort = Sort {
    name: "cycleway",
    flags: LaneFlags::FOR_BICYCLES,
    width_m: 1.1,
    speed_limit_mps: 25.0 / 3.6,
    busyness: 0.15,
    link_aside_m: 16.0,
    link_slope: 0.8,
    link_cosine: -0.1,
};
/// From a two-way cycleway's centre line to each lane.
const HALF_APART_M: f64 = 0.6;
/// Clearances from a cycleway lane: to the centre line of a road lane or track, to a footway's edge, and to a wall.
const OFF_ROAD_M: f64 = 2.6;
const OFF_FOOTWAY_M: f64 = 0.7;
const OFF_WALL_M: f64 = 0.6;
/// A cycleway shifts sideways by up to `SHIFTS` steps of `SHIFT_M`, changing by at most one step per piece.
const SHIFTS: usize = 6;
const SHIFT_M: f64 = 0.5;
/// The costs of a blocked piece and of changing the shift. For comparison, each step of shift costs 1 per piece.
const BLOCKED_COST: f64 = 100.0;
const STEP_COST: f64 = 4.0;
const MIN_PIECES: usize = 5;

struct Site<'a> {
    lanes: &'a [LanePlan],
    ground: Spans,
    walls: Spans,
    keep_left: bool,
    road_ends: RoadEnds<'a>,
}

/// Returns the number of cycleways that got no lane.
pub(crate) fn lay(cycleways: &[Cycleway], plan: &mut CityPlan) -> usize {
    if cycleways.is_empty() {
        return 0;
    }
    let rings = plan
        .buildings
        .iter()
        .filter(|it| it.clearance_m == 0.0)
        .map(|it| Vec::from_iter(it.footprint.iter().copied().map(DVec3::from)));
    let walls = rings.flat_map(|ring| Vec::from_iter(Span::round(0, &ring))).collect();
    let road_ends = RoadEnds::new(&plan.lanes, Mode::Bicycle);
    let site = Site {
        lanes: &plan.lanes,
        ground: tracks::ground(plan),
        walls,
        keep_left: plan.keep_left,
        road_ends,
    };
    let (mut own, mut left_out, mut left_m) = (Vec::new(), 0, MAX_TOTAL_M);
    for (path, two_way, count) in joined(cycleways) {
        left_m -= line::length(&path);
        let lanes = if left_m > 0.0 { site.lanes_of(&path, two_way) } else { Vec::new() };
        left_out += if lanes.is_empty() { count } else { 0 };
        own.extend(lanes);
    }
    let mut known: HashSet<u64> = plan.lanes.iter().map(|lane| lane.id).collect();
    own.retain(|lane| known.insert(lane.id));
    tracks::finish(own, plan);
    left_out
}

/// Joins cycleways that continue straight into each other. Each result has the number of cycleways that it contains.
fn joined(cycleways: &[Cycleway]) -> Vec<(Vec<DVec3>, bool, usize)> {
    let path = |it: &Cycleway| {
        let mut points: Vec<DVec3> = it.path.iter().copied().map(DVec3::from).collect();
        points.dedup_by(|next, last| line::distance(*next, *last) < 0.1);
        Some(points).filter(|it| it.len() > 1)
    };
    let mut paths: Vec<Option<Vec<DVec3>>> = cycleways.iter().map(path).collect();
    let mut at_end: HashMap<Key, Vec<usize>> = HashMap::new();
    for (place, points) in
        paths.iter().enumerate().filter_map(|(place, it)| Some((place, it.as_ref()?)))
    {
        for end in [points[0], points[points.len() - 1]] {
            at_end.entry(Key::of_place(end.into())).or_default().push(place);
        }
    }
    let mut all = Vec::new();
    for first in 0..paths.len() {
        let Some(mut points) = paths[first].take() else { continue };
        let (two_way, mut count) = (cycleways[first].two_way, 1);
        for is_backwards in [false, true] {
            while let [.., before, last] = points[..] {
                let onward = |&place: &usize| {
                    let mut next =
                        paths[place].clone().filter(|_| cycleways[place].two_way == two_way)?;
                    let is_turned = next[0] != last;
                    if is_turned {
                        next.reverse();
                    }
                    let is_straight =
                        line::direction(before, last).dot(line::direction(next[0], next[1])) > 0.7;
                    (is_straight && (two_way || is_turned == is_backwards)).then_some((place, next))
                };
                let Some((place, next)) =
                    at_end[&Key::of_place(last.into())].iter().take(8).find_map(onward)
                else {
                    break;
                };
                (paths[place], count) = (None, count + 1);
                points.extend(&next[1..]);
            }
            points.reverse();
        }
        all.push((points, two_way, count));
    }
    all
}

impl Site<'_> {
    fn lanes_of(&self, path: &[DVec3], two_way: bool) -> Vec<LanePlan> {
        let samples: Vec<DVec3> = Span::all_of(0, path)
            .flat_map(|span| span.samples(PIECE_M))
            .map(|hit| hit.position)
            .collect();
        let pose = |&[before, at, after]: &[DVec3; 3]| {
            let pose = Pose {
                position: (before + 2.0 * at + after) / 4.0,
                direction: line::direction(before, after),
            };
            Pose {
                position: pose.position.with_z(tracks::height_m(self.lanes, &self.ground, pose)),
                ..pose
            }
        };
        let poses: Vec<Pose> = samples.array_windows().map(pose).collect();
        let half_m = if two_way { HALF_APART_M } else { 0.0 };
        let (shifts_m, mut lanes) = (self.shifts_m(&poses, half_m), Vec::new());
        let placed: Vec<_> = poses.into_iter().zip(shifts_m).collect();
        for stretch in placed.split(|it| it.1.is_none()) {
            for is_backwards in [false, true].into_iter().take(1 + usize::from(two_way)) {
                let aside_m = if self.keep_left != is_backwards { half_m } else { -half_m };
                let mut points: Vec<DVec3> = stretch
                    .iter()
                    .filter_map(|&(pose, left_m)| Some(pose.beside(left_m? + aside_m)))
                    .collect();
                if is_backwards {
                    points.reverse();
                }
                points.dedup_by(|next, last| line::distance(*next, *last) < PIECE_M / 4.0);
                lanes.extend(
                    self.linked(points.array_windows().map(|&ends| CYCLEWAY.piece(ends)).collect())
                        .into_iter()
                        .flatten(),
                );
            }
        }
        lanes
    }

    /// The pieces from the first that can be entered from a road to the last that can exit to one, with both links.
    fn linked(&self, pieces: Vec<LanePlan>) -> Option<Vec<LanePlan>> {
        let link = |place: usize, end: usize| {
            let links = self.road_ends.links(&CYCLEWAY, &pieces[place], end).into_iter();
            let links =
                links.filter(|(_, link)| self.walls.meetings(&spans::line_of(link)).is_empty());
            Some((place, links.min_by(|a, b| a.0.total_cmp(&b.0))?.1))
        };
        let (first, on) = (0..pieces.len()).find_map(|place| link(place, 0))?;
        let (last, off) =
            (first + MIN_PIECES..pieces.len()).rev().find_map(|place| link(place, 1))?;
        Some([&[on], &pieces[first..=last], &[off]].concat())
    }

    /// The leftward shift of the cycleway at each pose, or `None` where it has no room.
    fn shifts_m(&self, poses: &[Pose], half_m: f64) -> Vec<Option<f64>> {
        const CHOICES: usize = 2 * SHIFTS + 1;
        let left_m = |choice: usize| (choice as f64 - SHIFTS as f64) * SHIFT_M;
        let (mut costs, mut rows) = ([0.0_f64; CHOICES], Vec::new());
        for &pose in poses {
            let taken = self.taken_m(pose);
            let row: [(usize, bool); CHOICES] = std::array::from_fn(|choice| {
                let cost =
                    |from: &usize| costs[*from] + if *from == choice { 0.0 } else { STEP_COST };
                let from = (choice.saturating_sub(1)..CHOICES.min(choice + 2))
                    .min_by(|a, b| cost(a).total_cmp(&cost(b)));
                (
                    from.unwrap_or(choice),
                    taken
                        .iter()
                        .any(|&(at_m, reach_m)| (at_m - left_m(choice)).abs() < reach_m + half_m),
                )
            });
            costs = std::array::from_fn(|choice| {
                let (from, is_blocked) = row[choice];
                let own =
                    choice.abs_diff(SHIFTS) as f64 + if is_blocked { BLOCKED_COST } else { 0.0 };
                costs[from] + own + if from == choice { 0.0 } else { STEP_COST }
            });
            rows.push(row);
        }
        let mut choice =
            (0..CHOICES).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap_or(SHIFTS);
        let mut shifts_m = vec![None; poses.len()];
        for (shift_m, row) in shifts_m.iter_mut().zip(&rows).rev() {
            *shift_m = (!row[choice].1).then(|| left_m(choice));
            choice = row[choice].0;
        }
        shifts_m
    }

    /// The obstacles beside a pose: the leftward offset of each, and the clearance that a cyclist needs from it.
    fn taken_m(&self, pose: Pose) -> Vec<(f64, f64)> {
        const REACH_M: f64 = 8.0;
        let abreast = |hit: &spans::Hit| {
            let way = (hit.position - pose.position).truncate();
            (way.dot(pose.direction).abs() < PIECE_M / 2.0).then(|| pose.direction.perp_dot(way))
        };
        let lanes = self.ground.near(pose.position, REACH_M).filter_map(|hit| {
            let lane = &self.lanes[hit.span.owner];
            let reach_m = match lane.kind {
                _ if !is_level(hit.position, pose.position)
                    || hit.span.direction().dot(pose.direction).abs() < PARALLEL =>
                {
                    return None;
                }
                LaneKind::Crossing => return None,
                _ if lane.flags.contains(LaneFlags::AREA)
                    || (lane.admits.is_empty() && !lane.is_reserved()) =>
                {
                    return None;
                }
                kind if kind.traveller() == Kind::Person => {
                    f64::from(lane.width_m) / 2.0 + OFF_FOOTWAY_M
                }
                _ => OFF_ROAD_M,
            };
            Some((abreast(&hit)?, reach_m))
        });
        // The space behind a wall is blocked too.
        let walls = self.walls.near(pose.position, REACH_M).filter_map(|hit| abreast(&hit));
        lanes
            .chain(walls.map(|at_m| (at_m + REACH_M.copysign(at_m), REACH_M + OFF_WALL_M)))
            .collect()
    }
}
