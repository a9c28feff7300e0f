//! What follows from a review that changes more than the vehicle itself. It is done in row order,
//! once every proposal is committed.

use throng_layouts::Table;

use super::Vehicle;
use super::ahead::{Leader, Lookout};
use super::extend::asking_m;
use crate::WaitCause;
use crate::state::stubs::columns::{INTENT, TRAVEL};
use crate::state::stubs::drive::{Cares, Drive, Turn, code};
use crate::state::stubs::intent::Aim;

/// However it is told to hurry, a vehicle goes no more than this over the limit.
const MOST_PACE: f32 = 1.3;
/// How much of its way a vehicle wants to hold in order to drive round a body.
const PASSING_M: f32 = 70.0;
/// A driver thinks of changing lanes about this often, in rounds, and only with this much lane left.
const CHANGE_ROUNDS: u64 = 8;
const CHANGE_ROOM_M: f32 = 30.0;

/// The speed that a vehicle keeps when nothing is in its way.
#[inline]
pub(super) fn wanted_mps(table: &Table, row: usize) -> f32 {
    let (free_mps, pace) = (table[TRAVEL][row].free_speed_mps, table[INTENT][row].pace());
    free_mps * pace.min(MOST_PACE)
}

/// Whether a vehicle that has just had a review has anything to do.
#[inline]
pub(super) fn are_due(
    lookout: &Lookout,
    row: usize,
    drive: &Drive,
    (leader, may_ask): (Option<Leader>, bool),
) -> bool {
    let (travel, offset_m) = (&lookout.table[TRAVEL][row], lookout.offset_m(row));
    let is_queued = leader
        .is_some_and(|leader| leader.resting_tail_m < drive.granted_m && travel.speed_mps == 0.0);
    let asks = drive.granted_m - offset_m - drive.half_length_m < asking_m(travel.speed_mps);
    (asks && may_ask && !is_queued)
        || (drive.is_before_line(offset_m)
            && (drive.first != drive.own || lookout.cause_to_give_back(row, drive).is_some()))
        || (drive.end.wrapping_sub(drive.own) > 1 && lookout.traffic.streets.has_restrictions())
        || drive.halt_cause != 0
        || drive.has(Cares::MOVING | Cares::SWERVE)
        || lookout.table[INTENT][row].aim() == Aim::Stand
        || (leader.is_some() && thinks_of_changing(lookout, row, drive))
}

#[inline]
fn thinks_of_changing(lookout: &Lookout, row: usize, drive: &Drive) -> bool {
    let round = lookout.context.clock.elapsed / u64::from(crate::base::clock::ROUND_TICKS);
    let travel = &lookout.table[TRAVEL][row];
    round.wrapping_add(drive.temper as u64).is_multiple_of(CHANGE_ROUNDS)
        && travel.ahead != 0
        && travel.speed_mps > 0.0
        && travel.lane_length_m - lookout.offset_m(row) > CHANGE_ROOM_M
        && lookout.context.city.rule(travel.lane).has_neighbour
        && lookout.table[INTENT][row].aim() == Aim::Roam
}

impl Vehicle<'_, '_> {
    pub fn run_errands(&mut self) {
        let (row, speed_mps) = (self.row, self.travel().speed_mps);
        self.release_behind();
        self.end_swerve();
        match self.lookout().lapse(row) {
            Some((cut_m, cause)) => self.retract(cut_m, cause),
            None => self.extend(asking_m(speed_mps)),
        }
        self.pull_over(self.lookout().table[INTENT][row].aim() == Aim::Stand);
        if self.drive().stands_for(WaitCause::Halt) && !self.drive().has(Cares::PULLED_OVER) {
            self.serve_stop();
        }
        if self.drive().has(Cares::SWERVE) {
            return;
        }
        if self.drive().halt_cause == code(WaitCause::Body) {
            self.extend(PASSING_M);
            self.pass();
        } else if thinks_of_changing(&self.lookout(), row, self.drive()) {
            self.change_lanes();
        }
    }

    fn serve_stop(&mut self) {
        let (now, leaves_at) = (Turn::now(&self.context.clock), self.path().leaves_at);
        if leaves_at == Turn::NONE {
            self.path_mut().leaves_at = now.plus(self.context.config.driving.bus_stop_seconds);
            if let Some((_, halted_buses)) = &mut self.step
                && halted_buses.len() < crate::movement::MOST_HALTS
            {
                halted_buses
                    .push(crate::movement::junctions::vehicle(self.traffic.stubs, self.row));
            }
        } else if !now.is_before(leaves_at) {
            self.path_mut().leaves_at = Turn::NONE;
            self.drive_mut().mark(Cares::SERVED, true);
        }
    }
}
