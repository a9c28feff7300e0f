//! The scalar tail of the vehicles' motion: those whose course has ended go on to the next fragment,
//! or stand.

use super::Vehicle;
use crate::Kind;
use crate::city::cell::TrackFlags;
use crate::city::{FragmentId, LaneId};
use crate::movement::junctions::claims;
use crate::movement::motion::slots;
use crate::state::stubs::columns::{BASE, FRAGMENT, STANDING, TRAVEL, UNTIL};
use crate::state::stubs::course::wake;
use crate::state::stubs::drive::{Cares, DRIVE, PATH};
use crate::state::stubs::{course, drive};

/// A course that ends this near the end of its leg, by the rounding of ticks, has reached it.
const REACHED_M: f32 = 0.002;
/// Fragments that a vehicle may cross in one step. Past that it loses the rest of the step.
const MOST_FRAGMENTS: usize = 32;

impl Vehicle<'_, '_> {
    pub fn carry_on(&mut self) {
        let (clock, row) = (&self.context.clock, self.row);
        for _ in 0..MOST_FRAGMENTS {
            let (travel, until) = (*self.travel(), self.table()[UNTIL][row]);
            if !clock.has_passed(until) {
                return;
            }
            let has_reached =
                course::offset(self.table(), row, until) + REACHED_M >= travel.leg_end_m;
            if !has_reached || travel.limit_m <= travel.leg_end_m || travel.lane == LaneId::NONE {
                break;
            }
            let (fragment, mut offset_m) = (self.table()[FRAGMENT][row], travel.leg_end_m);
            if !self.context.city.track(fragment).flags.contains(TrackFlags::LAST) {
                self.enter_fragment(FragmentId::new(fragment.cell(), fragment.index() + 1), 0.0);
            } else if travel.next_lane != LaneId::NONE && travel.ahead == 0 {
                self.enter_lane(travel.next_lane);
                offset_m = 0.0;
            } else {
                break;
            }
            super::set_going(self.table_mut(), row, offset_m, until);
            self.time = until;
            self.release_behind();
        }
        let table = self.table_mut();
        let offset_m = course::offset(table, row, clock.now());
        table[TRAVEL][row].speed_mps = 0.0;
        wake(table, row, clock.now());
        super::set_going(table, row, offset_m, clock.now());
    }

    fn enter_lane(&mut self, lane: LaneId) {
        let (context, row) = (self.context, self.row);
        let (mut drive, own) = (*self.drive(), self.drive().own.wrapping_add(1));
        let by_m = self.path().leg(own).start_m;
        slots::give_up_slot(context, self.traffic, Kind::Vehicle, row);
        let tail = self.traffic.streets.queue(&context.city, lane).tail;
        slots::take_slot(context, self.traffic, Kind::Vehicle, row, lane, slots::gap_at_tail(tail));
        drive.own = own;
        drive.mark(Cares::SERVED, false);
        drive.mark(Cares::FORKED, context.city.rule(lane).parted_m[2] > 0);
        let table = self.table_mut();
        drive::shift(&mut drive, &mut table[PATH][row], by_m);
        // Its leader may be another now, and it looks again.
        drive.clear_m = drive.clear_m.min(0.0);
        table[DRIVE][row] = drive;
        table[TRAVEL][row].limit_m -= by_m;
        self.note_next_lane();
        self.enter_fragment(
            FragmentId::new(lane.cell(), context.city.lane_row(lane).fragments().start),
            by_m,
        );
    }

    /// Moves a vehicle to a fragment, on which its offset is `by_m` less. It keeps its course.
    pub fn enter_fragment(&mut self, next: FragmentId, by_m: f32) {
        let (city, row) = (&*self.context.city, self.row);
        let (table, cell) = (self.table_mut(), city.cell_index(next.cell()));
        let last = std::mem::replace(&mut table[FRAGMENT][row], next);
        let shift = (last.cell().coarse_origin() - next.cell().coarse_origin()).extend(0.0);
        let base = course::local_point(table, row, by_m) + shift;
        (0..3).for_each(|axis| table[BASE[axis]][row] = base[axis]);
        let (track, travel) =
            (&city.cells[cell].fragments.track[next.index()], &mut table[TRAVEL][row]);
        (travel.leg_end_m, travel.free_speed_mps) = (
            track.lane_offset_m + track.length_m,
            city.cells[cell].lanes[usize::from(track.lane)].speed_mps,
        );
        table[DRIVE][row].mark(Cares::NEW_GROUND, true);
        if table[STANDING][row].retired().is_none() {
            self.traffic.streets.leave(city.cell_index(last.cell()), last, Kind::Vehicle);
            self.traffic.streets.enter(cell, next, Kind::Vehicle);
        }
    }

    /// Gives up the lanes that its tail has left.
    pub fn release_behind(&mut self) {
        let tail_m = self.offset_m() - self.drive().half_length_m;
        while self.drive().first != self.drive().own {
            let leg = self.path().leg(self.drive().first);
            if leg.end_m() > tail_m {
                return;
            }
            claims::release_first(self.context, self.traffic, self.row);
        }
    }

    /// Follows any change to its path.
    pub fn note_next_lane(&mut self) {
        self.forget_leader();
        self.path_mut().gate.is_known = 0;
        let (next, row) = (self.path().onward(self.drive()).nth(1).map(|leg| leg.lane), self.row);
        self.table_mut()[TRAVEL][row].next_lane = next.unwrap_or(LaneId::NONE);
    }
}
