//! Finds the vehicle that another must follow. It only reads, so any number can look at once.

use throng_layouts::Table;

use super::state::{DRIVE, Drive, FAR_M, PATH};
use crate::Kind;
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
        match self.population.stubs.linked_row(travel.ahead) {
            Some(ahead) => Some(self.leader_at(ahead, 0.0)),
            None if travel.lane_length_m < sight_m => self.leader_beyond(row, drive, sight_m),
            None => None,
        }
    }

    fn leader_beyond(&self, row: usize, drive: &Drive, sight_m: f32) -> Option<Leader> {
        let Self { context, population, .. } = *self;
        let (city, path) = (&*context.city, &self.table[PATH][row]);
        let mut next_lanes = path.onward(drive).skip(1).map(|leg| leg.lane);
        let mut nearest = None;
        let mut mind = |leader: Leader| {
            if leader.row != row
                && nearest.is_none_or(|nearest: Leader| leader.tail_m < nearest.tail_m)
            {
                nearest = Some(leader);
            }
        };
        for leg in path.onward(drive).take_while(|leg| leg.end_m() < sight_m) {
            let (cell, next) = (city.cell(leg.lane.cell()), next_lanes.next());
            let links = cell.next_links(&cell.lanes[leg.lane.index()]);
            // Those who have turned another way are in its way until their tails have parted from it.
            for link in links.iter().filter(|link| Some(link.lane) != next) {
                for holder in holders(context, population, link.lane, self.time) {
                    let buses = usize::from(drive.is_bus()) + usize::from(holder.drive.is_bus());
                    let parted_m = f32::from(city.rule(link.lane).parted_m[buses]);
                    if holder.start_m <= 0.0
                        && holder.tail_m() < if links.len() == 1 { FAR_M } else { parted_m }
                    {
                        let leader = self.leader_at(holder.row, leg.end_m() - holder.start_m);
                        let parts = links.len() > 1 && holder.resting_tail_m() > parted_m;
                        mind(Leader {
                            resting_tail_m: if parts { FAR_M } else { leader.resting_tail_m },
                            ..leader
                        });
                    }
                }
            }
            let tail = next.and_then(|next| {
                population.stubs.linked_row(population.streets.queue(city, next, 0).tail)
            });
            if let Some(tail) = tail {
                mind(self.leader_at(tail, leg.end_m()));
                break;
            }
        }
        nearest
    }
}
