//! Looks along a stub's way for what it must keep its distance from. It only reads, so any number of
//! stubs can look at once.

use throng_layouts::{LANES, Location, Table, prefetch};

use super::follow::MANNER;
use crate::city::LaneId;
use crate::frame::{Context, Population};
use crate::stubs::columns::{OFFSET, TRAVEL, Travel};
use crate::stubs::course;
use crate::stubs::traffic::SPACING_M;
use crate::{Kind, LaneState};

/// Lanes to look along beyond a stub's own.
const MOST_HOPS: u16 = 4;
/// Further than anything that matters, and still finite when squared.
pub(super) const CLEAR_M: f32 = 1.0e6;
/// Vehicles this near a merge take turns.
const MERGE_M: f32 = 40.0;

/// What lies at the end of a stub's way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Way {
    #[default]
    Open,
    /// A held lane, or a queue for one: cause to stand.
    Held,
    /// Every lane on is closed.
    Blocked,
    DeadEnd,
}

impl Travel {
    #[inline]
    pub fn way(&self) -> Way {
        [Way::Open, Way::Held, Way::Blocked, Way::DeadEnd][usize::from(self.way & 3)]
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Outlook {
    pub gap_m: f32,
    pub obstacle_speed_mps: f32,
    pub slowing_speed_squared: f32,
    /// How far the stub may go for certain.
    pub room_m: f32,
    pub way: Way,
    /// Its next lane, chosen again if the one that it had is closed.
    pub next_lane: LaneId,
}

pub(super) struct Lookout<'a> {
    pub context: &'a Context,
    pub population: &'a Population,
    pub kind: Kind,
    pub table: &'a Table,
    /// Everybody is taken where they were when the step began.
    pub time: u32,
}

impl Lookout<'_> {
    #[inline]
    pub fn look(&self, row: usize, offset_m: f32) -> Outlook {
        let travel = &self.table[TRAVEL][row];
        let mut outlook = Outlook {
            gap_m: CLEAR_M,
            obstacle_speed_mps: 0.0,
            slowing_speed_squared: CLEAR_M,
            room_m: CLEAR_M,
            way: Way::Open,
            next_lane: travel.next_lane,
        };
        let sight_m = self.sight_m(travel);
        if travel.ahead != 0 && self.is_known_clear(travel, offset_m) {
            outlook.room_m = travel.limit_m - offset_m;
        } else if let Some(leader) = self.population.stubs.linked_row(travel.ahead) {
            self.follow(&mut outlook, leader, -offset_m);
        }
        let left_m = travel.lane_length_m - offset_m;
        if left_m < sight_m && travel.lane != LaneId::NONE {
            self.look_beyond(&mut outlook, row, left_m, sight_m);
        }
        outlook
    }

    /// Asks for what a batch of stubs will look at, a link of each chain of addresses at a time, so
    /// that the misses overlap.
    pub fn fetch_ahead(&self, rows: &[u32]) {
        let (city, Population { streets, stubs, .. }) = (&*self.context.city, self.population);
        let (travels, offsets) = (&self.table[TRAVEL], &self.table[OFFSET]);
        let (mut next_lanes, mut count) = ([(LaneId::NONE, 0); LANES], 0);
        let (mut leaders, mut leader_count) = ([0; LANES], 0);
        for row in rows.iter().map(|&row| row as usize) {
            let travel = &travels[row];
            if travel.ahead != 0 && !self.is_known_clear(travel, offsets[row]) {
                stubs.store.fetch_location(travel.ahead - 1);
                (leaders[leader_count], leader_count) = (travel.ahead, leader_count + 1);
            }
            if travel.lane_length_m - offsets[row] < self.sight_m(travel)
                && travel.next_lane != LaneId::NONE
            {
                let cell = city.cell_index(travel.next_lane.cell());
                prefetch(&city.cells[cell].lanes);
                prefetch(&city.cells[cell].links);
                prefetch(&streets.cells[cell].queues);
                (next_lanes[count], count) = ((travel.next_lane, cell), count + 1);
            }
        }
        for leader in leaders[..leader_count].iter().filter_map(|&link| stubs.linked_row(link)) {
            course::fetch_offset(self.table, leader);
            prefetch(&travels[leader].speed_mps);
            prefetch(&travels[leader].way);
        }
        for &(lane, cell) in &next_lanes[..count] {
            prefetch(&city.cells[cell].lanes[lane.index()]);
            prefetch(&streets.cells[cell].queues[lane.index()]);
        }
        for &(lane, cell) in &next_lanes[..count] {
            let cell = &city.cells[cell];
            cell.links
                .get(cell.lanes[lane.index()].first_link as usize)
                .inspect(|&link| prefetch(link));
        }
    }

    /// Whether a stub's leader was out of its sight when last looked at. Nobody moves backwards, and
    /// whoever comes between lowers the limit, so there is no need to look again yet.
    #[inline]
    fn is_known_clear(&self, travel: &Travel, offset_m: f32) -> bool {
        travel.limit_m - offset_m > self.sight_m(travel)
    }

    /// How far ahead anything can matter to a stub's speed.
    #[inline]
    fn sight_m(&self, travel: &Travel) -> f32 {
        let (manner, speed) = (MANNER[self.kind], travel.free_speed_mps.max(travel.speed_mps));
        manner.standing_m + speed * (manner.gap_seconds + speed / (2.0 * manner.braking_mps2))
    }

    fn look_beyond(&self, outlook: &mut Outlook, row: usize, mut distance_m: f32, sight_m: f32) {
        let (city, Population { streets, stubs, .. }) = (&*self.context.city, self.population);
        let travel = &self.table[TRAVEL][row];
        let route = |lane, hops| {
            stubs.route(
                self.context,
                streets,
                Location::new(self.kind as usize, row),
                lane,
                travel.hops.wrapping_add(hops),
            )
        };
        if travel
            .next_lane
            .some()
            .is_none_or(|next| streets.lane_state(city, next) == LaneState::Closed)
        {
            outlook.next_lane = route(travel.lane, 0);
        }
        let (mut lane, mut next) = (travel.lane, outlook.next_lane);
        if self.kind == Kind::Vehicle && travel.ahead == 0 {
            self.mind_turners(outlook, lane, distance_m);
        }
        for hop in 1..=MOST_HOPS {
            if next.some().is_none_or(|next| streets.lane_state(city, next) == LaneState::Held) {
                return self.stop_at_end(outlook, (lane, next), distance_m, hop == 1);
            }
            let next_row = city.lane_row(next);
            if self.kind == Kind::Vehicle {
                let slowing = next_row.speed_mps * next_row.speed_mps
                    + 2.0 * MANNER.vehicles.braking_mps2 * distance_m.max(0.0);
                outlook.slowing_speed_squared = outlook.slowing_speed_squared.min(slowing);
                if next_row.previous_count > 1 && distance_m < MERGE_M && hop == 1 {
                    self.take_turns(outlook, row, (lane, next), distance_m);
                }
            }
            if let Some(tail) = stubs.linked_row(streets.queue(city, next, travel.file.into()).tail)
            {
                return self.follow(outlook, tail, distance_m);
            }
            distance_m += next_row.length_m;
            if distance_m >= sight_m {
                return;
            }
            (lane, next) = (next, route(next, hop));
        }
    }

    /// Keeps behind `leader`, whose lane starts `to_lane_m` ahead.
    #[inline]
    fn follow(&self, outlook: &mut Outlook, leader: usize, to_lane_m: f32) {
        let (travel, distance_m) = (
            &self.table[TRAVEL][leader],
            to_lane_m + course::offset(self.table, leader, self.time),
        );
        outlook.room_m = outlook.room_m.min(distance_m - SPACING_M[self.kind]);
        self.mind(outlook, distance_m - MANNER[self.kind].standing_m, travel.speed_mps);
        if travel.way() == Way::Held {
            outlook.way = Way::Held;
        }
    }

    /// Takes on an obstacle if it binds more than the one in hand.
    #[inline]
    fn mind(&self, outlook: &mut Outlook, gap_m: f32, speed_mps: f32) {
        let stopping_m =
            |gap_m: f32, speed: f32| gap_m + speed * speed / (2.0 * MANNER[self.kind].braking_mps2);
        if stopping_m(gap_m, speed_mps) < stopping_m(outlook.gap_m, outlook.obstacle_speed_mps) {
            (outlook.gap_m, outlook.obstacle_speed_mps) = (gap_m, speed_mps);
        }
    }

    fn stop_at_end(
        &self,
        outlook: &mut Outlook,
        (lane, next): (LaneId, LaneId),
        distance_m: f32,
        is_own_lane: bool,
    ) {
        // With its nose at the end. Short of a dead end it goes right on, to be retired there.
        let is_held = next != LaneId::NONE;
        self.mind(
            outlook,
            distance_m - if is_own_lane || is_held { SPACING_M[self.kind] / 2.0 } else { 0.0 },
            0.0,
        );
        outlook.way = match (is_held, self.context.city.lane_row(lane).next_count) {
            (true, _) => Way::Held,
            (false, 0) => Way::DeadEnd,
            (false, _) => Way::Blocked,
        };
    }

    /// Keeps behind a vehicle that has turned another way, until its tail is out of the lane.
    fn mind_turners(&self, outlook: &mut Outlook, lane: LaneId, left_m: f32) {
        let (city, Population { streets, stubs, .. }) = (&*self.context.city, self.population);
        let cell = city.cell(lane.cell());
        for link in cell.next_links(&cell.lanes[lane.index()]) {
            let tail = stubs
                .linked_row(streets.queue(city, link.lane, 0).tail)
                .filter(|_| link.lane != outlook.next_lane);
            if let Some(tail) = tail
                .filter(|&tail| course::offset(self.table, tail, self.time) < SPACING_M.vehicles)
            {
                self.follow(outlook, tail, left_m);
            }
        }
    }

    /// Lets vehicles from other lanes that are nearer to a merge go first.
    fn take_turns(
        &self,
        outlook: &mut Outlook,
        row: usize,
        (lane, next): (LaneId, LaneId),
        left_m: f32,
    ) {
        let (city, Population { streets, stubs, .. }) = (&*self.context.city, self.population);
        let (cell, travels) = (city.cell(next.cell()), &self.table[TRAVEL]);
        let standing_m = MANNER.vehicles.standing_m;
        for link in
            cell.previous_links(&cell.lanes[next.index()]).iter().filter(|link| link.lane != lane)
        {
            for rival in stubs.rows_from(Kind::Vehicle, streets.queue(city, link.lane, 0).head) {
                let rival_left_m =
                    travels[rival].lane_length_m - course::offset(self.table, rival, self.time);
                // The order is strict, so two never wait for each other.
                if (rival_left_m, rival) >= (left_m, row) || travels[rival].next_lane != next {
                    break;
                }
                match left_m - rival_left_m - standing_m {
                    gap_m if gap_m >= 0.0 => self.mind(outlook, gap_m, travels[rival].speed_mps),
                    _ => self.mind(outlook, left_m - standing_m, 0.0),
                };
            }
        }
    }
}
