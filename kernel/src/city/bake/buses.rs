//! Finds the lanes that buses must avoid: lanes that bend too tightly, and lanes from which every
//! route leads to such a lane.

use super::graph::only;
use super::parallel;
use crate::Kind;
use crate::base::classes::Modes;
use crate::city::cell::{Track, TrackFlags};
use crate::city::rules::{AXLE_SHARE, LARGEST_M};
use crate::city::{City, LaneId};

/// The distance between the two points that a bus keeps on its lane's centre line.
const WHEELBASE_M: f32 = 2.0 * AXLE_SHARE * LARGEST_M[1][0];
/// The maximum turn of the centre line within the wheelbase: 65 degrees, where 65,536 is a full
/// turn. An arc of 9 m radius turns by 54 degrees, and by up to 60 when it is cut into spans.
const MAX_TURN: i32 = 65 * 65_536 / 360;
/// A bus is not trapped in a set of lanes of this total length, if it can circulate there for ever.
const MIN_NETWORK_M: f32 = 1000.0;
/// The maximum number of lanes followed beyond a lane's ends.
const MAX_LANES_BEYOND: usize = 4;

/// The search state of a lane. Any other value is the lane's position on the search stack.
const UNSEEN: u32 = u32::MAX;
const FIT: u32 = u32::MAX - 1;
const UNFIT: u32 = u32::MAX - 2;

pub(super) fn bar_tight_lanes(city: &mut City) {
    let verdicts = parallel::map_with(&city.cells, |corners: &mut Vec<Corner>, cell| {
        let mut verdicts = vec![None; cell.lanes.len()];
        for lane in cell.lanes_of(Kind::Vehicle) {
            verdicts[lane] = Some(is_tight(city, LaneId::new(cell.id, lane), corners));
        }
        verdicts
    });
    // A reserved lane is not an exit for a lorry.
    let is_general = |lane: LaneId| city.profile(lane).modes.contains(Modes::MOTOR);
    let mut unfit = find_unfit(city, verdicts.into_iter().flatten(), is_general).into_iter();
    for cell in &mut city.cells {
        for (row, _) in cell.lanes.iter().zip(&mut unfit).filter(|it| it.1) {
            for track in &mut cell.fragments.track[row.fragments()] {
                track.flags |= TrackFlags::NO_BUSES;
            }
        }
    }
}

/// For each lane number, whether the lane is barred or leads only to barred lanes. `barred` has
/// `None` for pedestrian lanes. Only links to lanes that `way_out` accepts are followed.
pub(super) fn find_unfit(
    city: &City,
    barred: impl Iterator<Item = Option<bool>>,
    way_out: impl Fn(LaneId) -> bool,
) -> Vec<bool> {
    let verdicts =
        barred.map(|is_barred| is_barred.map_or(FIT, |is| if is { UNFIT } else { UNSEEN }));
    let mut search = Search { verdicts: verdicts.collect(), stack: Vec::new(), path: Vec::new() };
    for cell in &city.cells {
        cell.lanes_of(Kind::Vehicle)
            .for_each(|lane| search.run(city, LaneId::new(cell.id, lane), &way_out));
    }
    search.verdicts.into_iter().map(|verdict| verdict == UNFIT).collect()
}

/// Where a line turns, and by how much.
#[derive(Clone, Copy)]
struct Corner {
    offset_m: f32,
    turn: i32,
}

/// Whether a lane is too tight for a bus, including the lanes before and after it as far as there
/// is only one route.
fn is_tight(city: &City, lane: LaneId, corners: &mut Vec<Corner>) -> bool {
    let length_m = |lane| city.lane_row(lane).length_m;
    let (mut way, mut first) = ([lane; MAX_LANES_BEYOND + 1], MAX_LANES_BEYOND);
    let mut start_m = 0.0;
    while first > 0
        && -start_m < WHEELBASE_M
        && let Some(before) = only(city.previous_lanes(way[first]))
    {
        (first, start_m) = (first - 1, start_m - length_m(before));
        way[first] = before;
    }
    let after = std::iter::successors(Some(lane), |&last| only(city.next_lanes(last)));
    let (end_m, mut heading) = (length_m(lane) + WHEELBASE_M, None);
    corners.clear();
    for lane in way[first..MAX_LANES_BEYOND].iter().copied().chain(after.take(MAX_LANES_BEYOND + 1))
    {
        for Track { heading: next, lane_offset_m, .. } in city.tracks(lane) {
            let turn = heading.replace(next).map_or(0, |last| next.wrapping_sub(last) as i16);
            let corner = Corner { offset_m: start_m + lane_offset_m, turn: turn.into() };
            if turn != 0 && (-WHEELBASE_M..end_m).contains(&corner.offset_m) {
                corners.push(corner);
            }
        }
        start_m += length_m(lane);
        if start_m >= end_m {
            break;
        }
    }
    (0..corners.len()).any(|first| {
        let within = |it: &&Corner| it.offset_m < corners[first].offset_m + WHEELBASE_M;
        let mut turn = 0;
        corners[first..].iter().take_while(within).any(|corner| {
            turn += corner.turn;
            turn.abs() > MAX_TURN
        })
    })
}

/// A lane that the search has entered, with what has been found in its component so far.
#[derive(Clone, Copy)]
struct Visit {
    lane: LaneId,
    links_tried: usize,
    /// The lowest stack position that the lane leads back to: Tarjan's low-link.
    lowest: u32,
    length_m: f32,
    meets_fit: bool,
    meets_unfit: bool,
}

/// Tarjan's search for strongly connected components, which finishes each component before those
/// that lead to it. A component is fit if it leads to a fit component, is large enough to circulate
/// in, or has no unfit exit, as at the edge of the map.
struct Search {
    /// By lane number.
    verdicts: Vec<u32>,
    stack: Vec<u32>,
    path: Vec<Visit>,
}

impl Search {
    fn run(&mut self, city: &City, start: LaneId, way_out: impl Fn(LaneId) -> bool) {
        if self.verdicts[city.lane_number(start)] == UNSEEN {
            self.enter(city, start);
        }
        while let Some(visit) = self.path.last_mut() {
            let Some(next) = city.next_lanes(visit.lane).nth(visit.links_tried) else {
                self.leave(city);
                continue;
            };
            match self.verdicts[city.lane_number(next)] {
                _ if !way_out(next) => {}
                // The link is tried again after the search returns from that lane.
                UNSEEN => {
                    self.enter(city, next);
                    continue;
                }
                FIT => visit.meets_fit = true,
                UNFIT => visit.meets_unfit = true,
                place => visit.lowest = visit.lowest.min(place),
            }
            visit.links_tried += 1;
        }
    }

    fn enter(&mut self, city: &City, lane: LaneId) {
        let (number, lowest) = (city.lane_number(lane), self.stack.len() as u32);
        self.verdicts[number] = lowest;
        self.stack.push(number as u32);
        let (length_m, meets_fit, meets_unfit) = (city.lane_row(lane).length_m, false, false);
        self.path.push(Visit { lane, links_tried: 0, lowest, length_m, meets_fit, meets_unfit });
    }

    fn leave(&mut self, city: &City) {
        let Some(visit) = self.path.pop() else { return };
        if visit.lowest == self.verdicts[city.lane_number(visit.lane)] {
            let is_fit = visit.meets_fit || !visit.meets_unfit || visit.length_m >= MIN_NETWORK_M;
            for number in self.stack.drain(visit.lowest as usize..) {
                self.verdicts[number as usize] = if is_fit { FIT } else { UNFIT };
            }
        } else if let Some(before) = self.path.last_mut() {
            before.lowest = before.lowest.min(visit.lowest);
            before.length_m += visit.length_m;
            before.meets_fit |= visit.meets_fit;
            before.meets_unfit |= visit.meets_unfit;
        }
    }
}
