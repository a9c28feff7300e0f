//! Decides which lane leads to which at a junction. Every entering lane gets an exit and every leaving lane
//! gets an entry, if the streets' directions allow it. A U-turn is the last resort.

use std::f64::consts::FRAC_PI_4;

use super::junction::Junction;
use super::tapers::Slip;
use crate::network::{Arrows, LEFT, RIGHT};

/// All lanes may take the straightest exit if it turns by less than this.
const THROUGH_TURN: f64 = FRAC_PI_4;

/// An arm, and one of its lanes counted from the kerb.
pub(super) type Port = (usize, u8);
pub(super) type Movement = [Port; 2];

pub(super) fn of(junction: &Junction) -> Vec<Movement> {
    if junction.is_seamless() || junction.is_edge() {
        return Vec::new();
    }
    let arms = 0..junction.arms.len();
    // Arrows before a fork say which lanes leave.
    let slip = Slip::of(junction).filter(|slip| !slip.has_arrows(junction));
    let mut movements = slip.as_ref().map_or(Vec::new(), |slip| slip.movements(junction));
    movements.retain(|[from, to]| junction.allows(from.0, to.0));
    for from in arms.clone().filter(|&from| slip.is_none() && junction.entering(from) > 0) {
        let approach = Approach::new(junction, from);
        for to in approach.exits().filter(|&to| junction.allows(from, to)) {
            let lanes = approach.lanes_towards(to).into_iter();
            movements.extend(lanes.map(|[lane_in, lane_out]| [(from, lane_in), (to, lane_out)]));
        }
    }
    for arm in arms {
        for lane in 0..junction.entering(arm) {
            let is_open = |to| junction.leaving(to) > 0 && junction.joins(arm, to);
            // A restriction that leaves no exit is a mapping error, or assumes a road outside the extract.
            if movements.iter().all(|&[from, _]| from != (arm, lane))
                && let Some(to) =
                    straightest(junction, arm, |to| is_open(to) && junction.allows(arm, to))
                        .or_else(|| straightest(junction, arm, is_open))
            {
                movements.push([(arm, lane), (to, lane.min(junction.leaving(to) - 1))]);
            }
        }
        for lane in 0..junction.leaving(arm) {
            let feeds = |from| junction.entering(from) > 0 && junction.allows(from, arm);
            if movements.iter().all(|&[_, to]| to != (arm, lane))
                && let Some(from) = straightest(junction, arm, feeds)
            {
                movements.push([(from, lane.min(junction.entering(from) - 1)), (arm, lane)]);
            }
        }
    }
    movements
}

/// The lanes that come in by one arm.
struct Approach<'a> {
    junction: &'a Junction<'a>,
    from: usize,
    through: Option<usize>,
    arrows: Vec<Arrows>,
}

impl<'a> Approach<'a> {
    fn new(junction: &'a Junction, from: usize) -> Self {
        let through =
            straightest(junction, from, |to| junction.leaving(to) > 0 && junction.joins(from, to))
                .filter(|&to| junction.turn(from, to).abs() < THROUGH_TURN);
        Self { junction, from, through, arrows: junction.arrows(from) }
    }

    fn exits(&self) -> impl Iterator<Item = usize> {
        (0..self.junction.arms.len()).filter(|&to| to != self.from && self.junction.leaving(to) > 0)
    }

    /// The side that an exit lies on, unless it is straight on.
    fn side_of(&self, to: usize) -> Option<usize> {
        let ahead = self.through.map_or(0.0, |to| self.junction.turn(self.from, to));
        let side = if self.junction.turn(self.from, to) > ahead { LEFT } else { RIGHT };
        (Some(to) != self.through).then_some(side)
    }

    /// The lanes whose arrows point to a side, or straight on. An arrow to a side that has no exit is
    /// meant for the next junction, as at the first half of a dual carriageway.
    fn marked_for(&self, side: Option<usize>) -> Vec<u8> {
        let has_exit = |side| self.exits().any(|to| self.side_of(to) == Some(side));
        let points_there = |arrows: &Arrows| match side {
            Some(side) => arrows.sides[side],
            None => {
                arrows.through
                    || [LEFT, RIGHT].into_iter().any(|side| arrows.sides[side] && !has_exit(side))
            }
        };
        (0..)
            .zip(&self.arrows)
            .filter(|(_, arrows)| points_there(arrows))
            .map(|(lane, _)| lane)
            .collect()
    }

    /// Pairs of a lane in and a lane out. Without arrows all lanes go straight on, and the outermost on
    /// each side turns to that side: into the nearest lane of a two-way road, or any of a one-way road.
    fn lanes_towards(&self, to: usize) -> Vec<[u8; 2]> {
        let (junction, side) = (self.junction, self.side_of(to));
        let (last_in, last_out) = (junction.entering(self.from) - 1, junction.leaving(to) - 1);
        let marked = self.marked_for(side);
        let Some(side) = side else {
            let lanes = if marked.is_empty() || last_in == last_out {
                (0..=last_in).collect()
            } else {
                marked.clone()
            };
            let last = lanes.len() as u8 - 1;
            let pairs = (0..=last.max(last_out))
                .map(|lane| [lanes[usize::from(lane.min(last))], lane.min(last_out)]);
            return pairs.filter(|[lane, _]| marked.is_empty() || marked.contains(lane)).collect();
        };
        let to_kerb = (side == LEFT) == junction.keep_left;
        let mut lanes =
            if marked.is_empty() { vec![if to_kerb { 0 } else { last_in }] } else { marked };
        if !to_kerb {
            lanes.reverse();
        }
        // Feed every lane of a one-way road, as nothing else leads from one side of it to the other.
        let last = lanes.len() as u8 - 1;
        let count = if junction.entering(to) == 0 { last.max(last_out) } else { last };
        let pair = |place: u8| {
            let out = place.min(last_out);
            [lanes[usize::from(place.min(last))], if to_kerb { out } else { last_out - out }]
        };
        let mut pairs: Vec<[u8; 2]> = (0..=count).map(pair).collect();
        pairs.sort_unstable();
        pairs
    }
}

/// The `usable` arm that is most in line with `arm`. `arm` itself is the last choice.
pub(super) fn straightest(
    junction: &Junction,
    arm: usize,
    usable: impl Fn(usize) -> bool,
) -> Option<usize> {
    let bend = |other| if other == arm { f64::INFINITY } else { junction.turn(arm, other).abs() };
    let candidates = (0..junction.arms.len()).filter(|&other| usable(other));
    candidates.min_by(|&a, &b| bend(a).total_cmp(&bend(b)))
}
