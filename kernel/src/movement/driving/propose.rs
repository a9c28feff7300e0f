//! Works out, for a batch of vehicles at a time, what each will do until its next update.

use throng_layouts::LANES;

use super::ahead::{Leader, Lookout};
use super::fetch::fetch_row;
use super::follow::{Follow, Outlooks};
use super::pose::Aim;
use super::review::{Findings, Review};
use super::{BUMPER_M, SLOWING_MPS2, errands};
use crate::base::clock::{ROUND_SECONDS, seconds, ticks, ticks_between};
use crate::city::LaneId;
use crate::state::stubs::columns::{Marks, STANDING, TRAVEL, Travel};
use crate::state::stubs::course::LONGEST_STEADY_SECONDS;
use crate::state::stubs::drive::{
    Cares, DRIVE, Drive, FAR_M, MEMO, Memo, PATH, Turn, cause_of, code,
};
use crate::state::stubs::way::Way;
use crate::{Activity, WaitCause};

/// The time between reviews: under a round, so that a far vehicle has one at each update.
const REVIEW_SECONDS: f32 = 0.2;
/// How long a vehicle in a standing queue leaves it to its leader to wake it. One on another lane does not.
const QUEUED_SECONDS: [f32; 2] = [0.3, LONGEST_STEADY_SECONDS];
const CLOSED_UP_M: f32 = 1.0;
/// A near vehicle keeps its speed until its next review, or until that is off by this, which puts it
/// no more than 4 mm from where choosing in every step would.
const UNSEEN_CHANGE_MPS: f32 = 0.16;
/// A bus has this share of a car's acceleration.
const BUS_ACCELERATION: f32 = 2.0 / 3.0;
/// How far short of the end of its grant a vehicle stops.
const LINE_GAP_M: f32 = 0.3;
/// One that cannot brake in time for a halt is stopped dead this far past it.
const OVERRUN_M: f32 = 1.0;
/// A vehicle this near where it must stop is there.
const THERE_M: f32 = 0.03;
/// Slowing by more than this lights the brake lights.
const BRAKE_LIGHTS_MPS2: f32 = 0.7;
/// Slower than this, a vehicle is waiting for its turn; at this share of the limit, no longer.
const WAITING_MPS: f32 = 1.0;
const FLOWING_SHARE: f32 = 0.8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Proposal {
    pub drive: Drive,
    pub memo: Memo,
    /// Until when its course holds, unless its leader moves off.
    pub steady_until: u32,
    /// Its follower's link, if it moves off.
    pub wakes: u32,
    pub offset_m: f32,
    pub speed_mps: f32,
    pub limit_m: f32,
    pub aim: Option<Aim>,
    /// What it found, if it had a review that calls for more than its `drive` holds.
    pub findings: Option<Findings>,
    pub way: Way,
    pub activity: Activity,
    interval_seconds: f32,
}

impl Default for Proposal {
    fn default() -> Self {
        Self {
            drive: bytemuck::Zeroable::zeroed(),
            memo: Memo::default(),
            steady_until: 0,
            wakes: 0,
            offset_m: 0.0,
            speed_mps: 0.0,
            limit_m: 0.0,
            aim: None,
            findings: None,
            way: Way::Open,
            activity: Activity::Standing,
            interval_seconds: 0.0,
        }
    }
}

/// The speed that, kept for an interval, still lets a vehicle slow to `goal_mps` in `way_m`.
#[inline]
fn most_mps(way_m: f32, goal_mps: f32, interval_seconds: f32) -> f32 {
    let lag = SLOWING_MPS2 * interval_seconds;
    let way_m = if way_m > THERE_M { way_m } else { 0.0 };
    ((lag * lag + goal_mps * goal_mps + 2.0 * SLOWING_MPS2 * way_m).sqrt() - lag).max(goal_mps)
}

/// Where a vehicle's middle must come to rest, its leader aside.
#[inline]
fn halt_m(drive: &Drive) -> f32 {
    drive.halt_m.min(drive.granted_m - drive.half_length_m - LINE_GAP_M)
}

/// The most that the halts and bends ahead let a vehicle keep for an interval.
#[inline]
fn allowed_mps(drive: &Drive, offset_m: f32, interval_seconds: f32) -> f32 {
    let bend_mps = most_mps(drive.slow_m - offset_m, drive.slow_mps, interval_seconds);
    most_mps(halt_m(drive) - offset_m, 0.0, interval_seconds).min(bend_mps)
}

impl Lookout<'_> {
    pub fn propose(&self, rows: &[u32], proposals: &mut [Proposal]) {
        let Self { context, table, .. } = *self;
        let (mut outlooks, mut speeds) = (Outlooks::default(), [0.0; LANES]);
        let mut coming = rows.iter().skip(LANES).map(|&row| row as usize);
        for (rows, proposals) in rows.chunks(LANES).zip(proposals.chunks_mut(LANES)) {
            self.fetch_ahead(rows);
            for (lane, (&row, proposal)) in rows.iter().zip(&mut *proposals).enumerate() {
                coming.next().inspect(|&coming| fetch_row(table, coming));
                self.look(row as usize, proposal, (&mut outlooks, lane));
            }
            context.simd.run(Follow {
                driving: &context.config.driving,
                outlooks: &outlooks,
                speeds: &mut speeds,
            });
            for ((&row, proposal), speed_mps) in rows.iter().zip(proposals).zip(speeds) {
                self.conclude(row as usize, proposal, speed_mps);
            }
        }
    }

    #[inline]
    fn look(&self, row: usize, proposal: &mut Proposal, (outlooks, lane): (&mut Outlooks, usize)) {
        let Self { context, table, .. } = *self;
        let (travel, driving, clock) =
            (&table[TRAVEL][row], &context.config.driving, &context.clock);
        let every_step = table[STANDING][row].has(Marks::EVERY_STEP);
        let interval = if every_step { clock.dt() } else { ROUND_SECONDS.max(clock.dt()) };
        let offset_m = self.offset_m(row);
        *proposal = Proposal {
            drive: table[DRIVE][row],
            memo: table[MEMO][row],
            steady_until: self.time,
            offset_m,
            limit_m: offset_m,
            interval_seconds: interval,
            ..Proposal::default()
        };
        let drive = &mut proposal.drive;
        let briskness = driving.variety * f32::from(drive.temper) / 127.0;
        outlooks.speed_mps[lane] = travel.speed_mps;
        outlooks.interval_seconds[lane] = interval;
        outlooks.free_speed_mps[lane] = errands::wanted_mps(table, row).max(0.1);
        outlooks.headway_seconds[lane] = driving.headway_seconds * (1.0 - briskness);
        outlooks.acceleration_mps2[lane] = driving.acceleration_mps2
            * (1.0 + briskness)
            * if drive.is_bus() { BUS_ACCELERATION } else { 1.0 };
        if travel.lane == LaneId::NONE {
            outlooks.most_mps[lane] = 0.0;
            return;
        }

        let (nose_m, stop_m) =
            (offset_m + drive.half_length_m, drive.granted_m - drive.half_length_m);
        let leader = self.leader_in_sight(row, (drive, &mut proposal.memo), (travel, offset_m));
        let (mut tail_m, mut leader_mps) = leader
            .map_or((FAR_M, 0.0), |leader| (leader.tail_m, table[TRAVEL][leader.row].speed_mps));
        let queue_m = leader.map_or(drive.clear_m, |leader| {
            leader.resting_tail_m - drive.half_length_m - driving.standing_gap_m
        });
        let is_closed_up =
            leader.is_some() && leader_mps == 0.0 && queue_m < offset_m + CLOSED_UP_M;
        let is_held = travel.speed_mps == 0.0
            && !drive.has(Cares::MOVING | Cares::SWERVE)
            && (is_closed_up || stop_m - LINE_GAP_M - offset_m <= THERE_M);
        // One that is held does not look out for people, so it must before it moves off.
        let may_move_off = travel.speed_mps == 0.0 && !is_held && drive.halt_cause == 0;
        let findings = (may_move_off || clock.has_passed(drive.review_at)).then(|| {
            drive.review_at = clock.after(REVIEW_SECONDS);
            Review::run(self, row, drive, offset_m, is_held)
        });
        let mut behind_m = drive.clear_m;
        if drive.has(Cares::MOVING) {
            let [then_m, speed_mps] =
                findings.map_or(table[PATH][row].moving, |findings| findings.moving);
            let gone = REVIEW_SECONDS - seconds(ticks_between(clock.now(), drive.review_at));
            if then_m + speed_mps * gone < tail_m {
                (tail_m, leader_mps) = (then_m + speed_mps * gone, speed_mps);
                behind_m =
                    behind_m.min(tail_m - drive.half_length_m - BUMPER_M + speed_mps * interval);
            }
        }
        (outlooks.gap_m[lane], outlooks.leader_mps[lane]) = (tail_m - nose_m, leader_mps);
        let halt_m = halt_m(drive);
        outlooks.most_mps[lane] =
            if is_held { 0.0 } else { allowed_mps(drive, offset_m, interval) };

        drive.rest_m = queue_m.min(stop_m);
        drive.cause = match tail_m - drive.half_length_m - driving.standing_gap_m {
            queued_m if queued_m < halt_m => {
                code(if leader.is_some_and(|leader| leader.tail_m == tail_m) {
                    WaitCause::Queue
                } else {
                    WaitCause::Body
                })
            }
            _ if halt_m == drive.halt_m => drive.halt_cause,
            _ => drive.line_cause,
        };
        proposal.limit_m = behind_m.min(stop_m).min(drive.halt_m + OVERRUN_M);
        proposal.way = self.way(drive, leader);
        if travel.speed_mps == 0.0 && !drive.has(Cares::MOVING | Cares::SWERVE) {
            if drive.stands_for(WaitCause::Queue) && is_closed_up && queue_m < halt_m {
                proposal.steady_until = clock.after(QUEUED_SECONDS[usize::from(travel.ahead != 0)]);
            } else if drive.cause == drive.line_cause && !clock.has_passed(proposal.memo.ask_at) {
                proposal.steady_until = proposal.memo.ask_at.wrapping_add(ticks(interval));
            }
        }
        let may_ask = clock.has_passed(proposal.memo.ask_at);
        proposal.findings =
            findings.filter(|_| errands::are_due(self, row, &proposal.drive, (leader, may_ask)));
    }

    /// Its leader, unless that was out of sight when last looked at: nobody moves backwards, and
    /// whoever comes between says so.
    #[inline]
    fn leader_in_sight(
        &self,
        row: usize,
        (drive, memo): (&mut Drive, &mut Memo),
        (travel, offset_m): (&Travel, f32),
    ) -> Option<Leader> {
        let (driving, speed) =
            (&self.context.config.driving, travel.free_speed_mps.max(travel.speed_mps));
        let closing = speed / (2.0 * driving.acceleration_mps2.min(driving.braking_mps2));
        let sight_m = offset_m
            + 2.0 * BUS_REACH_M
            + driving.standing_gap_m
            + speed * (driving.headway_seconds + closing);
        if travel.ahead != 0 && drive.clear_m > sight_m && !drive.has(Cares::FORKED) {
            return None;
        }
        let leader = self.recall_leader(row, drive, memo, sight_m);
        drive.clear_m =
            leader.map_or(FAR_M, |leader| leader.tail_m - drive.half_length_m - BUMPER_M);
        leader
    }

    /// Whether a vehicle, if it stands, has cause to; or has no way on.
    #[inline]
    fn way(&self, drive: &Drive, leader: Option<Leader>) -> Way {
        let is_excused = match (cause_of(drive.line_cause), cause_of(drive.cause)) {
            (Some(WaitCause::DeadEnd), _) => return Way::DeadEnd,
            (Some(WaitCause::Closure), _) => return Way::Blocked,
            (_, Some(WaitCause::Queue)) => leader.is_some_and(|leader| {
                self.table[TRAVEL][leader.row].speed_mps > 0.0
                    || Way::of(self.table, leader.row) == Way::Held
            }),
            (_, Some(WaitCause::Halt)) => true,
            _ => drive.cause == drive.line_cause && drive.has(Cares::EXCUSED),
        };
        if is_excused { Way::Held } else { Way::Open }
    }

    #[inline]
    fn conclude(&self, row: usize, proposal: &mut Proposal, speed_mps: f32) {
        let Self { context, table, time, .. } = *self;
        let travel = &table[TRAVEL][row];
        let Proposal { drive, offset_m, interval_seconds, .. } = proposal;
        let mut speed_mps = if proposal.limit_m > *offset_m { speed_mps } else { 0.0 };
        let mut steady_ticks = 0;
        let acceleration = (speed_mps - travel.speed_mps) / *interval_seconds;
        let steady_seconds = (UNSEEN_CHANGE_MPS / acceleration.abs())
            .min(seconds(ticks_between(time, drive.review_at)))
            .min((proposal.limit_m - *offset_m) / (2.0 * speed_mps));
        if speed_mps > WAITING_MPS
            && steady_seconds >= 2.0 * *interval_seconds
            && !drive.has(Cares::MOVING | Cares::SWERVE)
        {
            // Whole steps, so that it gains what it would have by choosing in each.
            let steps = (steady_seconds / *interval_seconds) as u32;
            *interval_seconds *= steps as f32;
            speed_mps = (travel.speed_mps + acceleration * *interval_seconds).min(allowed_mps(
                drive,
                *offset_m,
                *interval_seconds,
            ));
            steady_ticks = ticks(*interval_seconds) + context.clock.step / 2;
        }
        // A far vehicle's next update may come a step late.
        let way_m = speed_mps * (*interval_seconds + context.clock.dt());
        if speed_mps > 0.0 && *offset_m + way_m > drive.aimed_m {
            proposal.aim =
                Some(Aim::new(&context.city, (table, row), drive, [*offset_m, way_m], time));
        }
        if speed_mps < WAITING_MPS && drive.since == Turn::NONE {
            drive.since = Turn::now(&context.clock);
        } else if speed_mps > FLOWING_SHARE * travel.free_speed_mps && drive.line_cause == 0 {
            drive.since = Turn::NONE;
        }
        proposal.activity = match speed_mps - travel.speed_mps {
            _ if speed_mps == 0.0 && drive.has(Cares::PULLED_OVER) => Activity::Standing,
            _ if speed_mps == 0.0 => Activity::Waiting,
            change if change < -BRAKE_LIGHTS_MPS2 * *interval_seconds => Activity::Braking,
            _ => Activity::Driving,
        };
        if speed_mps == 0.0 {
            // People may cross before one that has stalled.
            drive.wary_m = -FAR_M;
        } else {
            (drive.cause, proposal.steady_until) = (0, time.wrapping_add(steady_ticks));
            proposal.wakes = if travel.speed_mps == 0.0 { travel.behind } else { 0 };
        }
        // A time long past would in the end seem to be to come.
        if context.clock.has_passed(proposal.memo.ask_at) {
            proposal.memo.ask_at = time;
        }
        proposal.speed_mps = speed_mps;
    }
}

/// From the middle of the longest vehicle to its end.
const BUS_REACH_M: f32 = crate::city::rules::LARGEST_M[1][0] / 2.0;
