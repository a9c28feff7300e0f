//! Asks for the memory that vehicles are about to read. A look at the road follows a chain of
//! addresses, and a miss that waits for another costs ten that overlap. So each link is asked for
//! on behalf of many vehicles before the next is. None of this changes a result.

use throng_layouts::{LANES, Table, prefetch};

use super::ahead::Lookout;
use super::review::minding_m;
use crate::Kind;
use crate::base::clock::ROUND_SECONDS;
use crate::city::LaneId;
use crate::city::rules::Other;
use crate::movement::TrafficView;
use crate::state::Context;
use crate::state::stubs::columns::{INTENT, STANDING, STEADY_UNTIL, TRAVEL};
use crate::state::stubs::course;
use crate::state::stubs::drive::{Cares, DRIVE, MEMO, PATH};

/// The lanes that one batch asks for, at most.
const MOST_LANES: usize = 4 * LANES;
/// The vehicles between one link of an errand's chain and the next.
const STRIDE: usize = 2;

bitflags::bitflags! {
    /// What a vehicle will look at along its path.
    #[derive(Clone, Copy, PartialEq)]
    struct Looks: u8 {
        const PEOPLE = 1;
        const LEADER = 1 << 1;
        const LINE = 1 << 2;
    }
}

/// Asks for what every update reads or writes of a row.
#[inline(always)]
pub(super) fn fetch_row(table: &Table, row: usize) {
    table.fetch(TRAVEL, row);
    table.fetch(DRIVE, row);
    table.fetch(MEMO, row);
    table.fetch(INTENT, row);
    table.fetch(STANDING, row);
    table.fetch(STEADY_UNTIL, row);
    course::fetch_position(table, row);
    course::fetch_pose(table, row);
}

/// For vehicles that take turns: a different link for each of the next few.
#[inline]
pub(super) fn fetch_coming(context: &Context, traffic: TrafficView, coming: &[u32]) {
    let table = traffic.stubs.table(Kind::Vehicle);
    let row_at = |stage: usize| coming.get(stage * STRIDE).map(|&row| row as usize);
    if let Some(row) = row_at(3) {
        fetch_row(table, row);
        prefetch(&table[PATH][row].gate);
        prefetch(&table[PATH][row].swerve);
    }
    if let Some(row) = row_at(2) {
        fetch_legs(context, table, row);
    }
    if let Some(row) = row_at(1).filter(|&row| table[TRAVEL][row].lane != LaneId::NONE) {
        context.city.fetch_road(table[PATH][row].leg(table[DRIVE][row].end.wrapping_sub(1)).lane);
    }
}

#[inline]
fn fetch_legs(context: &Context, table: &Table, row: usize) {
    let (drive, path) = (&table[DRIVE][row], &table[PATH][row]);
    prefetch(path.leg(drive.first));
    prefetch(path.leg(drive.end.wrapping_sub(1)));
    table[TRAVEL][row].lane.some().inspect(|lane| context.city.cell(lane.cell()).fetch_lists());
}

impl Lookout<'_> {
    /// Asks for what a batch will look at.
    pub fn fetch_ahead(&self, rows: &[u32]) {
        let (table, stubs) = (self.table, self.traffic.stubs);
        let (mut leaders, mut leader_count) = ([0; LANES], 0);
        let (mut lookers, mut looker_count) = ([(0, Looks::empty()); LANES], 0);
        for row in rows.iter().map(|&row| row as usize) {
            let (ahead, looks) = (table[TRAVEL][row].ahead, self.looks(row));
            leaders[leader_count] = if ahead == 0 { table[MEMO][row].leader } else { ahead };
            stubs.store.fetch_location(leaders[leader_count].saturating_sub(1));
            leader_count += usize::from(leaders[leader_count] != 0);
            if table[DRIVE][row].is_before_line(self.offset_m(row)) {
                prefetch(&table[PATH][row].line_gate);
            }
            lookers[looker_count] = (row, looks);
            looker_count += usize::from(!looks.is_empty());
        }
        let lookers = &lookers[..looker_count];
        lookers.iter().for_each(|&(row, _)| fetch_legs(self.context, table, row));
        let leaders = leaders[..leader_count].iter().filter_map(|&link| stubs.linked_row(link));
        for leader in leaders.filter(|&leader| leader < table.len()) {
            course::fetch_offset(table, leader);
            table.fetch(TRAVEL, leader);
            table.fetch(DRIVE, leader);
        }
        let (mut lanes, mut len) = ([(LaneId::NONE, Looks::empty()); MOST_LANES], 0);
        for &(row, looks) in lookers {
            for leg in table[PATH][row].between(table[DRIVE][row].first, table[DRIVE][row].end) {
                (lanes[len], len) = ((leg.lane, looks), (len + 1).min(MOST_LANES - 1));
            }
        }
        self.fetch_lanes(&lanes[..len]);
    }

    /// A guess, from a vehicle's own row.
    #[inline]
    fn looks(&self, row: usize) -> Looks {
        let (table, clock) = (self.table, &self.context.clock);
        let (travel, drive, offset_m) =
            (&table[TRAVEL][row], &table[DRIVE][row], self.offset_m(row));
        let (moves, reviews) = (travel.speed_mps > 0.0, clock.has_passed(drive.review_at));
        let is_wary = drive.wary_m < offset_m + minding_m(drive, travel.speed_mps);
        let searches = ((travel.ahead == 0) | drive.has(Cares::FORKED))
            & clock.has_passed(table[MEMO][row].look_at);
        let aims = moves & (offset_m + travel.speed_mps * ROUND_SECONDS > drive.aimed_m);
        let mut looks = Looks::empty();
        looks.set(Looks::PEOPLE, reviews & is_wary & (moves | (drive.halt_cause != 0)));
        looks.set(Looks::LEADER, searches);
        looks.set(Looks::LINE, aims | (reviews & drive.has(Cares::NEW_GROUND)));
        looks
    }

    fn fetch_lanes(&self, lanes: &[(LaneId, Looks)]) {
        let (city, junctions) = (&*self.context.city, self.traffic.junctions);
        let those = |wanted: Looks| {
            lanes.iter().filter(move |(_, looks)| looks.intersects(wanted)).map(|&(lane, _)| lane)
        };
        let links = |lane: LaneId| city.cell(lane.cell()).next_links(city.lane_row(lane));
        those(Looks::PEOPLE).for_each(|lane| prefetch(city.rule(lane)));
        those(Looks::LEADER | Looks::LINE).for_each(|lane| prefetch(city.lane_row(lane)));

        for lane in those(Looks::LINE) {
            let tracks = &city.cell(lane.cell()).fragments.track[city.lane_row(lane).fragments()];
            tracks.iter().step_by(2).take(4).for_each(|track| prefetch(track));
        }

        for overlaps in those(Looks::PEOPLE).map(|lane| city.overlaps(lane)) {
            let walked = overlaps.take_while(|overlap| overlap.other != Other::Road);
            walked.for_each(|overlap| prefetch(junctions.footing(city, overlap.lane)));
        }
        for links in those(Looks::LEADER).map(links) {
            links.for_each(|link| prefetch(junctions.lane(city, link.lane)));
        }
    }
}
