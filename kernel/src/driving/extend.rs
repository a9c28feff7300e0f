//! Lengthens a vehicle's grant, from one place where it can stand to the next, and takes back what
//! it may no longer use.

use glam::{DVec2, Vec3Swizzles};

use super::ahead::Lookout;
use super::state::{Cares, DRIVE, Drive, FAR_M, Gate, LEGS, Leg, MEMO, PATH, code};
use super::wait::{is_in_cycle, is_moving_or_excused};
use super::{FIRM_BRAKING_MPS2, Vehicle, stopping_m};
use crate::city::rules::Stretch;
use crate::city::{LaneFlags, LaneId};
use crate::frame::random::Purpose;
use crate::junctions::grant::{self, Applicant, LEAD_SECONDS, Refusal};
use crate::junctions::{Turn, claims, vehicle};
use crate::stubs::columns::{INTENT, Marks, STANDING, TRAVEL};
use crate::stubs::intent::Aim;
use crate::{Handle, LaneState, WaitCause};

/// A vehicle asks this much before it would have to brake, and this far besides. The time is also the
/// gap that it takes from those who give way to it.
const ASKING_SECONDS: f32 = 1.0;
const ASKING_M: f32 = 15.0;
/// One that gives way asks only from this near, and so slows as it comes.
const GIVING_WAY_M: f32 = 15.0;
/// What a place to stand has over a vehicle's length.
const SLACK_M: f32 = 0.8;
/// Offsets this close are the same place.
const SAME_M: f32 = 0.01;
/// After this long without room ahead, a vehicle tries other ways; one with a route, after that long.
const PATIENCE_SECONDS: [f32; 2] = [5.0, 40.0];
/// The share of those who would stay on a roundabout who take each exit instead, and the lanes of
/// one grant after which all do.
const LEAVING_SHARE: f32 = 0.35;
const LONGEST_CIRCLING: u16 = 6;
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

/// The way from the end of a grant to the next place to stand.
struct Extension {
    /// The path's last leg, and then the new ones.
    legs: [Leg; LEGS + 1],
    count: usize,
    end_m: f32,
    /// Where its nose is once its tail is off contested ground, if it crosses any.
    landing_m: Option<f32>,
    gate: Gate,
}

impl Lookout<'_> {
    /// The lane that a vehicle takes after `lane`, which is so many ahead of its own.
    fn choose(
        &self,
        row: usize,
        lane: LaneId,
        ahead: u16,
        is_impatient: bool,
    ) -> Result<LaneId, WaitCause> {
        let (city, streets) = (&*self.context.city, &self.population.streets);
        let (handle, intent) = (vehicle(&self.population.stubs, row), &self.table[INTENT][row]);
        let links = city.cell(lane.cell()).next_links(city.lane_row(lane));
        let mut open = links
            .iter()
            .map(|link| link.lane)
            .filter(|&next| streets.lane_state(city, next) != LaneState::Closed);
        let meant = match intent.aim() {
            _ if is_impatient => None,
            Aim::Route => self
                .population
                .routes
                .after(handle, lane)
                .filter(|&meant| open.any(|next| next == meant)),
            Aim::Shun => {
                let away_m = |&next: &LaneId| {
                    let cell = city.cell(next.cell());
                    let end = cell.fragments.track[cell.lanes[next.index()].fragments().end - 1]
                        .point(1.0, 0.0);
                    cell.local(DVec2::from(intent.point.map(f64::from))).distance_squared(end.xy())
                };
                open.max_by(|a, b| away_m(a).total_cmp(&away_m(b)))
            }
            _ => None,
        };
        let hops = self.table[TRAVEL][row].hops.wrapping_add(ahead);
        let draw = || self.context.draw(Purpose::Route, handle.0.0, hops.into());
        let circles = |lane: LaneId| {
            city.cell(lane.cell()).details[lane.index()].flags.contains(LaneFlags::ROUNDABOUT)
        };
        let roamed = || {
            let next = streets.choose_next(city, lane, draw)?;
            city.fetch_road(next);
            // Going straight on is the likeliest everywhere, but nobody circles for long.
            let leaves = links.len() > 1
                && circles(next)
                && (ahead > LONGEST_CIRCLING || draw().then(1).unit() < LEAVING_SHARE);
            let mut exits =
                links.iter().map(|link| link.lane).filter(|&exit| leaves && !circles(exit));
            exits.find(|&exit| streets.lane_state(city, exit) == LaneState::Open).or(Some(next))
        };
        meant.or_else(roamed).ok_or(if links.is_empty() {
            WaitCause::DeadEnd
        } else {
            WaitCause::Closure
        })
    }

    fn has_waited(&self, row: usize, seconds: f32) -> bool {
        let since = self.table[DRIVE][row].since;
        since != Turn::NONE && since.plus(seconds).is_before(Turn::now(&self.context.clock))
    }

    fn plan(&self, row: usize) -> Result<Extension, WaitCause> {
        let (city, drive) = (&*self.context.city, &self.table[DRIVE][row]);
        let (last, from_m) =
            (*self.table[PATH][row].leg(drive.end.wrapping_sub(1)), drive.granted_m);
        let mut plan = Extension {
            legs: [last; LEGS + 1],
            count: 1,
            end_m: from_m,
            landing_m: None,
            gate: Gate::default(),
        };
        let is_impatient =
            drive.stands_for(WaitCause::NoRoom) && self.has_waited(row, PATIENCE_SECONDS[1]);
        loop {
            let leg = plan.legs[plan.count - 1];
            let passed = Stretch(0, (plan.end_m - leg.start_m + SAME_M) as u8);
            let bits = city.cell(leg.lane.cell()).keep_clear(leg.lane.index(), drive.is_bus())
                & !passed.bits();
            let run = Stretch::first_run(bits).filter(|_| plan.end_m < leg.end_m() - SAME_M);
            plan.end_m = run.map_or(leg.end_m(), |run| leg.start_m + run.metres().start);
            if plan.end_m >= plan.landing_m.unwrap_or(from_m + SAME_M) {
                return Ok(plan);
            }
            if let Some(run) = run {
                plan.end_m = (leg.start_m + run.metres().end).min(leg.end_m());
                plan.landing_m = Some(plan.end_m + 2.0 * drive.half_length_m + SLACK_M);
                plan.gate.gives_way |= u16::from(city.rule(leg.lane).gives_way);
                plan.gate.is_known = 1;
                continue;
            }
            let ahead = u16::from(drive.end.wrapping_sub(drive.own)) + plan.count as u16 - 2;
            let lane = match self.choose(row, leg.lane, ahead, is_impatient) {
                Ok(lane) if plan.count <= drive.spare_legs() => lane,
                // It may soon hold less behind, or draw a shorter way.
                Ok(_) if !self.has_waited(row, PATIENCE_SECONDS[1]) => {
                    return Err(WaitCause::NoRoom);
                }
                // It goes as far as there is a way, or as it can hold.
                _ if plan.end_m > from_m + SAME_M => {
                    return Ok(Extension { landing_m: plan.landing_m.map(|_| plan.end_m), ..plan });
                }
                other => return Err(other.err().unwrap_or(WaitCause::NoRoom)),
            };
            if self.population.streets.lane_state(city, lane) == LaneState::Held {
                return Err(WaitCause::HeldLane);
            }
            city.fetch_road(lane);
            // Of junctions that act as one, the first signal decides.
            if plan.gate.signal == 0 {
                plan.gate.signal = city.rule(lane).signal;
            }
            plan.legs[plan.count] = Leg {
                lane,
                start_m: leg.end_m(),
                length_m: city.lane_row(lane).length_m,
                next_claim: 0,
            };
            plan.count += 1;
        }
    }

    fn applicant(&self, row: usize, gate: Gate) -> Applicant<'_> {
        let Self { context, population, time, .. } = *self;
        let drive = &self.table[DRIVE][row];
        let since =
            if drive.since == Turn::NONE { Turn::now(&self.context.clock) } else { drive.since };
        let (turn, is_bus) =
            (since.plus(if gate.gives_way != 0 { 0.0 } else { -LEAD_SECONDS }), drive.is_bus());
        Applicant { context, population, row: Some(row), is_bus, turn: turn.of_bus(is_bus), time }
    }

    /// Whether the light, and those ahead, let a vehicle ask for contested ground at all.
    fn check_gate(&self, row: usize, gate: Gate) -> Result<(), Refusal> {
        let (drive, offset_m) = (&self.table[DRIVE][row], self.offset_m(row));
        if !self.population.junctions.is_green(self.context, gate.signal) {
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
        let is_settled = self.table[INTENT][row].aim() == Aim::Roam
            && !self.population.streets.has_restrictions();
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
        let Self { context, population, table, .. } = *self;
        let (drive, travel) = (&table[DRIVE][row], &table[TRAVEL][row]);
        match refusal.wait.cause {
            WaitCause::Person => RETRY_SECONDS[1],
            _ if refusal.is_passing => RETRY_SECONDS[0],
            WaitCause::Signal => {
                let is_near = table[STANDING][row].has(Marks::EVERY_STEP);
                let seconds = population.junctions.aspect(context, gate.signal).next_green_seconds;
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

    /// Where a grant must be cut back to, as a signal has changed, a lane ahead is no longer open or
    /// the vehicle will not get to its junction; and why.
    pub fn lapse(&self, row: usize) -> Option<(f32, WaitCause)> {
        let Self { context, population, table, .. } = *self;
        let (city, drive, offset_m) = (&*context.city, &table[DRIVE][row], self.offset_m(row));
        let speed_mps = table[TRAVEL][row].speed_mps;
        let least_m =
            offset_m + drive.half_length_m + speed_mps * speed_mps / (2.0 * FIRM_BRAKING_MPS2);
        let mut ahead = table[PATH][row].onward(drive).filter(|leg| leg.start_m >= least_m);
        if population.streets.has_restrictions()
            && let Some(shut) =
                ahead.find(|leg| population.streets.lane_state(city, leg.lane) != LaneState::Open)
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
        let Self { context, population, table, .. } = *self;
        if !population.junctions.is_green(context, table[PATH][row].line_gate.signal) {
            return Some(WaitCause::Signal);
        }
        let is_halted = drive.halt_m + drive.half_length_m < drive.line_m;
        let is_queued =
            drive.rest_m + drive.half_length_m + 2.0 * context.config.driving.standing_gap_m
                < drive.line_m;
        (is_halted || is_queued).then_some(WaitCause::Queue)
    }
}

impl Vehicle<'_> {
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
                    grant::demand(self.context, self.population, legs, turn, false);
                    self.take(&plan);
                }
                Err(refusal) if refusal.is_passing => {
                    grant::demand(self.context, self.population, legs, turn, true);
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
            grant::demand(self.context, self.population, &[leg], turn, true);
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
            claims::claim(self.context, self.population, self.row, leg.lane, leg.start_m);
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

    /// Gives up all of its grant beyond `cut_m`.
    pub fn retract(&mut self, cut_m: f32, cause: WaitCause) {
        while self.path().leg(self.drive().end.wrapping_sub(1)).start_m > cut_m - SAME_M
            && self.drive().end.wrapping_sub(self.drive().own) > 1
        {
            claims::release_last(self.context, self.population, self.row);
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
