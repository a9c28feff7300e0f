//! Lengthens a vehicle's grant, from one place where it can stand to the next.

use super::ahead::Lookout;
use super::plan::{Extension, PATIENCE_SECONDS};
use super::wait::{is_in_cycle, is_moving_or_excused};
use super::{Vehicle, stopping_m};
use crate::movement::junctions::grant::{Applicant, LEAD_SECONDS, Refusal};
use crate::movement::junctions::{claims, grant};
use crate::state::stubs::columns::{INTENT, Marks, STANDING, TRAVEL};
use crate::state::stubs::drive::{Cares, DRIVE, FAR_M, Gate, LEGS, MEMO, PATH, Turn, code};
use crate::state::stubs::intent::Aim;
use crate::{Handle, WaitCause};

/// A vehicle asks this much before it would have to brake, and this far besides. The time is also the
/// gap that it takes from those who give way to it.
const ASKING_SECONDS: f32 = 1.0;
const ASKING_M: f32 = 15.0;
/// One that gives way asks only from this near, and so slows as it comes.
const GIVING_WAY_M: f32 = 15.0;
/// The longest that a far vehicle, and a near one, goes without looking at a red light, which the host
/// may change.
const RED_SECONDS: [f32; 2] = [2.0, 0.5];
/// The time between tries for a way that vehicles block, and one that people do. A demand outlasts it.
const RETRY_SECONDS: [f32; 2] = [0.35, 0.6];
/// The grants that one review may add, over very short lanes.
const MOST_GRANTS: usize = 4;

/// How far ahead of its nose a vehicle wants to hold.
#[inline]
pub(super) fn asking_m(speed_mps: f32) -> f32 {
    stopping_m(speed_mps) + speed_mps * ASKING_SECONDS + ASKING_M
}

impl Lookout<'_> {
    fn applicant(&self, row: usize, gate: Gate) -> Applicant<'_> {
        let Self { context, traffic, time, .. } = *self;
        let drive = &self.table[DRIVE][row];
        let since =
            if drive.since == Turn::NONE { Turn::now(&self.context.clock) } else { drive.since };
        let (turn, is_bus) =
            (since.plus(if gate.gives_way != 0 { 0.0 } else { -LEAD_SECONDS }), drive.is_bus());
        Applicant { context, traffic, row: Some(row), is_bus, turn: turn.of_bus(is_bus), time }
    }

    /// Whether the light, and those ahead, let a vehicle ask for contested ground at all.
    fn check_gate(&self, row: usize, gate: Gate) -> Result<(), Refusal> {
        let (drive, offset_m) = (&self.table[DRIVE][row], self.offset_m(row));
        if !self.traffic.junctions.is_green(self.context, gate.signal) {
            return Err(WaitCause::Signal.into());
        }
        let speed_mps = self.table[TRAVEL][row].speed_mps;
        let most_m = if gate.gives_way != 0 { GIVING_WAY_M } else { asking_m(speed_mps) };
        if drive.is_before_line(offset_m)
            || drive.granted_m - (offset_m + drive.half_length_m) > most_m
            || drive.halt_m + drive.half_length_m < drive.granted_m
        {
            return Err(WaitCause::RightOfWay.into());
        }
        let mut memo = self.table[MEMO][row];
        match self.recall_leader(row, drive, &mut memo, drive.granted_m) {
            Some(leader) if leader.resting_tail_m < drive.granted_m => Err(WaitCause::Queue.into()),
            _ => Ok(()),
        }
    }

    /// The gate of the way that a vehicle last planned, if it would plan the same again.
    fn known_gate(&self, row: usize) -> Option<Gate> {
        let is_settled =
            self.table[INTENT][row].aim() == Aim::Roam && !self.traffic.streets.has_restrictions();
        Some(self.table[PATH][row].gate).filter(|gate| gate.is_known != 0 && is_settled)
    }

    fn check(&self, row: usize, plan: &Extension) -> Result<(), Refusal> {
        let (drive, legs) = (&self.table[DRIVE][row], &plan.legs[..plan.count]);
        let applicant = self.applicant(row, plan.gate);
        if let Some(landing_m) = plan.landing_m {
            self.check_gate(row, plan.gate)?;
            applicant.check_room(row, legs, [landing_m, plan.end_m])?;
        }
        applicant.check_overlaps(legs, drive.granted_m..plan.end_m)
    }

    /// How long a refusal is sure, or very likely, to stand.
    fn retry_seconds(&self, row: usize, gate: Gate, refusal: Refusal) -> f32 {
        let Self { context, traffic, table, .. } = *self;
        let (drive, travel) = (&table[DRIVE][row], &table[TRAVEL][row]);
        match refusal.wait.cause {
            WaitCause::Person => RETRY_SECONDS[1],
            _ if refusal.is_passing => RETRY_SECONDS[0],
            WaitCause::Signal => {
                let is_near = table[STANDING][row].has(Marks::EVERY_STEP);
                let seconds = traffic.junctions.aspect(context, gate.signal).next_green_seconds;
                seconds.min(RED_SECONDS[usize::from(is_near)])
            }
            WaitCause::RightOfWay if refusal.wait.on == Handle::NULL => {
                let from_m =
                    if gate.gives_way != 0 { drive.granted_m - GIVING_WAY_M } else { -FAR_M };
                let way_m = from_m.max(drive.line_m) - self.offset_m(row) - drive.half_length_m;
                (way_m / travel.free_speed_mps.max(travel.speed_mps)).clamp(0.0, RED_SECONDS[0])
            }
            _ => RETRY_SECONDS[0],
        }
    }
}

impl Vehicle<'_, '_> {
    /// Asks for as much as it takes to hold `ahead_m` beyond its nose.
    pub fn extend(&mut self, ahead_m: f32) {
        let wanted_m = self.offset_m() + self.drive().half_length_m + ahead_m;
        for _ in 0..MOST_GRANTS {
            let ask_at = self.table()[MEMO][self.row].ask_at;
            if self.drive().granted_m >= wanted_m || !self.context.clock.has_passed(ask_at) {
                return;
            }
            if self.is_refused_as_before() {
                return;
            }
            let (lookout, row) = (self.lookout(), self.row);
            let plan = match lookout.plan(row) {
                Ok(plan) => plan,
                Err(cause) => return self.refuse(cause.into()),
            };
            let (checked, turn) =
                (lookout.check(row, &plan), lookout.applicant(row, plan.gate).turn);
            let legs = &plan.legs[..plan.count];
            match checked {
                Ok(()) => {
                    grant::demand(self.context, self.traffic, legs, turn, false);
                    self.take(&plan);
                }
                Err(refusal) if refusal.is_passing => {
                    grant::demand(self.context, self.traffic, legs, turn, true);
                    let (end, path) = (self.drive().end, self.path_mut());
                    for (leg, ahead) in legs[1..].iter().zip(0..) {
                        *path.leg_mut(end.wrapping_add(ahead)) = *leg;
                    }
                    path.contest = refusal.at;
                    let gate = Gate { waiting_legs: legs.len() as u8, ..plan.gate };
                    return self.try_later(gate, refusal);
                }
                Err(refusal) => return self.try_later(plan.gate, refusal),
            }
        }
    }

    /// Tries the gate of the way that it last planned, and the overlap at which that was refused.
    /// Most refusals come from one of the two, and so need no plan.
    fn is_refused_as_before(&mut self) -> bool {
        let (lookout, row) = (self.lookout(), self.row);
        let Some(gate) = lookout.known_gate(row) else { return false };
        if let Err(refusal) = lookout.check_gate(row, gate) {
            self.try_later(Gate { waiting_legs: 0, ..gate }, refusal);
            return true;
        }
        let applicant = lookout.applicant(row, gate);
        let again = (gate.waiting_legs > 0).then(|| applicant.still_refused(self.path().contest));
        let (Some(refusal), turn) = (again.flatten(), applicant.turn) else { return false };
        let last = self.drive().end.wrapping_sub(1);
        for ahead in 0..gate.waiting_legs {
            let leg = *self.path().leg(last.wrapping_add(ahead));
            grant::demand(self.context, self.traffic, &[leg], turn, true);
        }
        self.try_later(gate, refusal);
        true
    }

    fn try_later(&mut self, gate: Gate, refusal: Refusal) {
        let (row, seconds) = (self.row, self.lookout().retry_seconds(self.row, gate, refusal));
        self.table_mut()[MEMO][row].ask_at = self.context.clock.after(seconds);
        self.path_mut().gate = gate;
        self.refuse(refusal);
    }

    fn take(&mut self, plan: &Extension) {
        for leg in &plan.legs[1..plan.count] {
            claims::claim(self.context, self.traffic, self.row, leg.lane, leg.start_m);
        }
        let now = self.context.clock.now();
        let drive = self.drive_mut();
        if plan.landing_m.is_some() {
            (drive.line_m, drive.since) = (drive.granted_m, Turn::NONE);
            self.path_mut().line_gate = plan.gate;
        }
        let drive = self.drive_mut();
        // Those behind may count on the room that it was granted for.
        drive.rest_m =
            plan.landing_m.map_or(drive.rest_m, |landing_m| landing_m - drive.half_length_m);
        drive.wary_m = drive.wary_m.min(drive.granted_m);
        (drive.granted_m, drive.line_cause, drive.review_at) = (plan.end_m, 0, now);
        drive.mark(Cares::NEW_GROUND, true);
        self.note_next_lane();
    }

    fn refuse(&mut self, Refusal { wait, is_passing, .. }: Refusal) {
        let (row, now) = (self.row, Turn::now(&self.context.clock));
        self.path_mut().line_for = wait.on;
        let lookout = self.lookout();
        let is_stuck = !is_passing
            && lookout.table[TRAVEL][row].speed_mps == 0.0
            && (wait.on != Handle::NULL || wait.cause == WaitCause::NoRoom);
        let is_locked = is_stuck && is_in_cycle(&lookout, row);
        let is_excused = match wait.cause {
            WaitCause::Signal | WaitCause::HeldLane => true,
            _ => is_passing || (!is_locked && is_moving_or_excused(&lookout, wait.on)),
        };
        // Another draw may find a way that has room.
        if is_locked || (is_stuck && lookout.has_waited(row, PATIENCE_SECONDS[0])) {
            let hops = &mut self.table_mut()[TRAVEL][row].hops;
            *hops = hops.wrapping_add(LEGS as u16);
            self.path_mut().gate.is_known = 0;
        }
        let drive = self.drive_mut();
        drive.line_cause = code(wait.cause);
        drive.mark(Cares::EXCUSED, is_excused);
        if is_passing && drive.since == Turn::NONE {
            drive.since = now;
        }
    }
}
