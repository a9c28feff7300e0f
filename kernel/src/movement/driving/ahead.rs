//! Finds the vehicle that another must follow. It only reads, so any number can look at once.

use throng_layouts::Table;

use crate::Kind;
use crate::city::LaneId;
use crate::movement::TrafficView;
use crate::movement::junctions::claims::holders;
use crate::movement::routes::Routes;
use crate::state::Context;
use crate::state::stubs::columns::TRAVEL;
use crate::state::stubs::course;
use crate::state::stubs::drive::{Cares, DRIVE, Drive, FAR_M, Memo, PATH};

/// A vehicle ahead. Offsets are its follower's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leader {
    pub row: usize,
    pub tail_m: f32,
    /// Where its tail is sure to get.
    pub resting_tail_m: f32,
    /// Where its lane starts, and where its tail is out of the way if that lane branches off.
    start_m: f32,
    parted_m: f32,
    /// The tail of the next nearest that was found.
    next_m: f32,
}

/// A leader on another lane is searched for again after this, if nothing has called for that sooner.
const MEMORY_SECONDS: f32 = 1.1;

impl Leader {
    #[inline]
    fn parting_at(self, parted_m: f32) -> Self {
        let resting_tail_m =
            if self.resting_tail_m > parted_m { FAR_M } else { self.resting_tail_m };
        Self { resting_tail_m, parted_m, ..self }
    }
}

/// What vehicles see of each other.
#[derive(Clone, Copy)]
pub(super) struct Lookout<'a> {
    pub context: &'a Context,
    pub traffic: TrafficView<'a>,
    pub table: &'a Table,
    pub routes: Option<&'a Routes>,
    /// Everybody is taken where they are at this time.
    pub time: u32,
}

impl<'a> Lookout<'a> {
    pub fn new(context: &'a Context, traffic: TrafficView<'a>, time: u32) -> Self {
        Self { routes: None, context, traffic, table: traffic.stubs.table(Kind::Vehicle), time }
    }

    #[inline]
    pub fn offset_m(&self, row: usize) -> f32 {
        course::offset(self.table, row, self.time)
    }

    /// The vehicle in `row`, on a lane that starts at `start_m`.
    #[inline]
    pub fn leader_at(&self, row: usize, start_m: f32) -> Leader {
        let (drive, offset_m) = (&self.table[DRIVE][row], self.offset_m(row));
        let tail_m = start_m + offset_m - drive.half_length_m;
        let resting_tail_m = tail_m + (drive.rest_m - offset_m).max(0.0);
        Leader { row, tail_m, resting_tail_m, start_m, parted_m: FAR_M, next_m: FAR_M }
    }

    /// The nearest vehicle on its path, on its own lane or on those that start before `sight_m`.
    #[inline]
    pub fn leader(&self, row: usize, drive: &Drive, sight_m: f32) -> Option<Leader> {
        nearer(self.leader_on_lane(row), self.leader_elsewhere(row, drive, sight_m))
    }

    /// The same, searching other lanes only if what it last found there may no longer be so. Nobody
    /// comes between unnoticed: whoever does has the memo forgotten, as a change of its grant does.
    #[inline]
    pub fn recall_leader(
        &self,
        row: usize,
        drive: &Drive,
        memo: &mut Memo,
        sight_m: f32,
    ) -> Option<Leader> {
        let (travel, clock) = (&self.table[TRAVEL][row], &self.context.clock);
        if travel.ahead != 0 && !drive.has(Cares::FORKED) {
            memo.look_at = clock.now();
            return self.leader_on_lane(row);
        }
        let is_fresh = memo.ahead == travel.ahead && !clock.has_passed(memo.look_at);
        let mut elsewhere = if is_fresh { self.remembered(memo) } else { None };
        if !is_fresh || (memo.leader != 0 && elsewhere.is_none()) {
            let way_m = travel.free_speed_mps.max(travel.speed_mps) * MEMORY_SECONDS;
            elsewhere = self.leader_elsewhere(row, drive, sight_m + way_m);
            (memo.leader, memo.ahead, memo.look_at) =
                (0, travel.ahead, clock.after(MEMORY_SECONDS));
            if let Some(Leader { row, start_m, parted_m, next_m, .. }) = elsewhere {
                let (leader, lane) =
                    (self.table.members()[row] + 1, self.table[TRAVEL][row].lane.to_bits());
                *memo = Memo { leader, lane, start_m, parted_m, next_m, ..*memo };
            }
        }
        nearer(self.leader_on_lane(row), elsewhere)
    }

    /// The leader of a memo, if it is on the same lane, in the way and still the nearest.
    #[inline]
    fn remembered(&self, memo: &Memo) -> Option<Leader> {
        let row = self.traffic.stubs.linked_row(memo.leader)?;
        let is_there = self.table.members().get(row) == Some(&(memo.leader - 1))
            && self.table[TRAVEL][row].lane.to_bits() == memo.lane;
        let leader = is_there.then(|| self.leader_at(row, memo.start_m).parting_at(memo.parted_m));
        leader.filter(|leader| leader.tail_m < memo.parted_m.min(memo.next_m))
    }

    #[inline]
    fn leader_on_lane(&self, row: usize) -> Option<Leader> {
        let ahead = self.traffic.stubs.linked_row(self.table[TRAVEL][row].ahead)?;
        Some(self.leader_at(ahead, 0.0))
    }

    fn leader_elsewhere(&self, row: usize, drive: &Drive, sight_m: f32) -> Option<Leader> {
        let travel = &self.table[TRAVEL][row];
        let sees_beyond = travel.ahead == 0 && travel.lane_length_m < sight_m;
        let leader = if sees_beyond { self.leader_beyond(row, drive, sight_m) } else { None };
        if !drive.has(Cares::FORKED) {
            return leader;
        }
        let (city, offset_m) = (&*self.context.city, self.offset_m(row));
        let branching = city
            .previous_lanes(travel.lane)
            .next()
            .and_then(|before| self.branching(drive, (before, travel.lane), [0.0, offset_m]));
        nearer(leader, branching)
    }

    /// The nearest of those who have left `lane`, which ends at `end_m`, by another way than `next`.
    /// They are in its way from `from_m` past the fork until their tails have parted from it.
    fn branching(
        &self,
        drive: &Drive,
        (lane, next): (LaneId, LaneId),
        [end_m, from_m]: [f32; 2],
    ) -> Option<Leader> {
        let (city, mut nearest) = (&*self.context.city, None);
        let links = city.cell(lane.cell()).next_links(city.lane_row(lane));
        for link in links.clone().filter(|link| link.lane != next) {
            for holder in holders(self.context, self.traffic, link.lane, self.time) {
                let buses = usize::from(drive.is_bus()) + usize::from(holder.drive.is_bus());
                let parted_m = if links.len() == 1 {
                    FAR_M
                } else {
                    city.rule(link.lane).parted_m[buses].into()
                };
                if holder.start_m <= 0.0 && holder.middle_m > from_m && holder.tail_m() < parted_m {
                    let leader = self.leader_at(holder.row, end_m - holder.start_m);
                    nearest = nearer(nearest, Some(leader.parting_at(end_m + parted_m)));
                }
            }
        }
        nearest
    }

    fn leader_beyond(&self, row: usize, drive: &Drive, sight_m: f32) -> Option<Leader> {
        let (TrafficView { streets, stubs, .. }, path) = (self.traffic, &self.table[PATH][row]);
        let mut next_lanes = path.onward(drive).skip(1).map(|leg| leg.lane);
        let mut nearest = None;
        for leg in path.onward(drive).take_while(|leg| leg.end_m() < sight_m) {
            let next = next_lanes.next();
            let branching = self.branching(
                drive,
                (leg.lane, next.unwrap_or(LaneId::NONE)),
                [leg.end_m(), -FAR_M],
            );
            let tail = next
                .and_then(|next| stubs.linked_row(streets.queue(&self.context.city, next).tail));
            for leader in [branching, tail.map(|tail| self.leader_at(tail, leg.end_m()))] {
                nearest = nearer(nearest, leader.filter(|leader| leader.row != row));
            }
            if tail.is_some() {
                break;
            }
        }
        nearest
    }
}

fn nearer(first: Option<Leader>, second: Option<Leader>) -> Option<Leader> {
    match (first, second) {
        (Some(first), Some(second)) => {
            let (near, far) =
                if second.tail_m < first.tail_m { (second, first) } else { (first, second) };
            Some(Leader { next_m: near.next_m.min(far.tail_m), ..near })
        }
        _ => first.or(second),
    }
}
