//! Finds the vehicle that another must follow. It only reads, so any number can look at once.

use throng_layouts::Table;

use super::state::{Cares, DRIVE, Drive, FAR_M, PATH};
use crate::Kind;
use crate::city::LaneId;
use crate::frame::{Context, Population};
use crate::junctions::claims::holders;
use crate::stubs::columns::TRAVEL;
use crate::stubs::course;

/// A vehicle ahead. Offsets are its follower's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leader {
    pub row: usize,
    pub tail_m: f32,
    /// Where its tail is sure to get.
    pub resting_tail_m: f32,
}

/// What vehicles see of each other.
#[derive(Clone, Copy)]
pub(super) struct Lookout<'a> {
    pub context: &'a Context,
    pub population: &'a Population,
    pub table: &'a Table,
    /// Everybody is taken where they are at this time.
    pub time: u32,
}

impl<'a> Lookout<'a> {
    pub fn new(context: &'a Context, population: &'a Population, time: u32) -> Self {
        Self { context, population, table: population.stubs.table(Kind::Vehicle), time }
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
        Leader { row, tail_m, resting_tail_m: tail_m + (drive.rest_m - offset_m).max(0.0) }
    }

    /// The nearest vehicle on its path, on its own lane or on those that start before `sight_m`.
    #[inline]
    pub fn leader(&self, row: usize, drive: &Drive, sight_m: f32) -> Option<Leader> {
        let travel = &self.table[TRAVEL][row];
        let leader = match self.population.stubs.linked_row(travel.ahead) {
            Some(ahead) => Some(self.leader_at(ahead, 0.0)),
            None if travel.lane_length_m < sight_m => self.leader_beyond(row, drive, sight_m),
            None => None,
        };
        if !drive.has(Cares::FORKED) {
            return leader;
        }
        let (city, offset_m) = (&*self.context.city, self.offset_m(row));
        let before = city.cell(travel.lane.cell()).previous_links(city.lane_row(travel.lane));
        let branching = before
            .first()
            .and_then(|link| self.branching(drive, (link.lane, travel.lane), [0.0, offset_m]));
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
        for link in links.iter().filter(|link| link.lane != next) {
            for holder in holders(self.context, self.population, link.lane, self.time) {
                let buses = usize::from(drive.is_bus()) + usize::from(holder.drive.is_bus());
                let parted_m = if links.len() == 1 {
                    FAR_M
                } else {
                    city.rule(link.lane).parted_m[buses].into()
                };
                if holder.start_m <= 0.0 && holder.middle_m > from_m && holder.tail_m() < parted_m {
                    let mut leader = self.leader_at(holder.row, end_m - holder.start_m);
                    if holder.resting_tail_m() > parted_m {
                        leader.resting_tail_m = FAR_M;
                    }
                    nearest = nearer(nearest, Some(leader));
                }
            }
        }
        nearest
    }

    fn leader_beyond(&self, row: usize, drive: &Drive, sight_m: f32) -> Option<Leader> {
        let (Population { streets, stubs, .. }, path) = (self.population, &self.table[PATH][row]);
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
                .and_then(|next| stubs.linked_row(streets.queue(&self.context.city, next, 0).tail));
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
        (Some(first), Some(second)) if second.tail_m < first.tail_m => Some(second),
        _ => first.or(second),
    }
}
