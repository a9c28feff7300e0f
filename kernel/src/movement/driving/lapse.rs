//! Takes back the part of a grant that a vehicle may no longer use.

use super::ahead::Lookout;
use super::plan::SAME_M;
use super::{FIRM_BRAKING_MPS2, Vehicle};
use crate::movement::junctions::claims;
use crate::state::stubs::columns::TRAVEL;
use crate::state::stubs::drive::{Cares, DRIVE, Drive, FAR_M, PATH, code};
use crate::{LaneState, WaitCause};

impl Lookout<'_> {
    /// Where a grant must be cut back to, as a signal has changed, a lane ahead is no longer open or
    /// the vehicle will not get to its junction; and why.
    pub fn lapse(&self, row: usize) -> Option<(f32, WaitCause)> {
        let Self { context, traffic, table, .. } = *self;
        let (city, drive, offset_m) = (&*context.city, &table[DRIVE][row], self.offset_m(row));
        let speed_mps = table[TRAVEL][row].speed_mps;
        let least_m =
            offset_m + drive.half_length_m + speed_mps * speed_mps / (2.0 * FIRM_BRAKING_MPS2);
        let mut ahead = table[PATH][row].onward(drive).filter(|leg| leg.start_m >= least_m);
        if traffic.streets.has_restrictions()
            && let Some(shut) =
                ahead.find(|leg| traffic.streets.lane_state(city, leg.lane) != LaneState::Open)
        {
            let cut_m =
                if drive.line_m >= least_m { drive.line_m.min(shut.start_m) } else { shut.start_m };
            return Some((cut_m, WaitCause::HeldLane));
        }
        if drive.line_m < least_m {
            return None;
        }
        self.cause_to_give_back(row, drive).map(|cause| (drive.line_m, cause))
    }

    /// Why a vehicle that has not reached its junction may no longer have it.
    pub fn cause_to_give_back(&self, row: usize, drive: &Drive) -> Option<WaitCause> {
        let Self { context, traffic, table, .. } = *self;
        if !traffic.junctions.is_green(context, table[PATH][row].line_gate.signal) {
            return Some(WaitCause::Signal);
        }
        let is_halted = drive.halt_m + drive.half_length_m < drive.line_m;
        let is_queued =
            drive.rest_m + drive.half_length_m + 2.0 * context.config.driving.standing_gap_m
                < drive.line_m;
        (is_halted || is_queued).then_some(WaitCause::Queue)
    }
}

impl Vehicle<'_, '_> {
    /// Gives up all of its grant beyond `cut_m`.
    pub fn retract(&mut self, cut_m: f32, cause: WaitCause) {
        while self.path().leg(self.drive().end.wrapping_sub(1)).start_m > cut_m - SAME_M
            && self.drive().end.wrapping_sub(self.drive().own) > 1
        {
            claims::release_last(self.context, self.traffic, self.row);
        }
        let drive = self.drive_mut();
        let stop_m = cut_m - drive.half_length_m;
        (drive.granted_m, drive.rest_m, drive.line_cause) =
            (cut_m, drive.rest_m.min(stop_m), code(cause));
        drive.line_m = if drive.line_m < cut_m { drive.line_m } else { -FAR_M };
        drive.mark(Cares::NEW_GROUND, true);
        self.note_next_lane();
        self.limit(stop_m);
    }
}
