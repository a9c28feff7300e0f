//! Leaving the lane's line: to pull over, to drive round a body, and to change lanes. A vehicle
//! that will be on a lane beside its own borrows that first, and those on it keep clear.

use crate::movement::motion::slots;
use glam::Vec3Swizzles;

use super::arrive::Newcomer;
use super::beside::{Beside, lane_at};
use super::pose::Line;
use super::review::MOVING_MPS;
use super::sweep::Sweep;
use super::{Vehicle, arrive, stopping_m};
use crate::city::rules::Stretch;
use crate::movement::junctions::claims;
use crate::movement::junctions::claims::holders;
use crate::state::stubs::columns::{FRAGMENT, TRAVEL};
use crate::state::stubs::drive::{Cares, DRIVE, FAR_M, Loan, Swerve};
use crate::state::stubs::{course, drive};
use crate::{Kind, LaneState};

/// A move to the side takes this long, and this much way at least and at most.
const RAMP_SECONDS: f32 = 2.5;
const RAMP_M: [f32; 2] = [10.0, 35.0];
/// The least way in which a vehicle steers out from behind a body.
const LEAST_RAMP_M: f32 = 3.0;
/// What a vehicle leaves beside a body that it passes, and beside the edge of its lane.
const CLEARANCE_M: f32 = 0.45;
const EDGE_M: f32 = 0.1;
/// Bodies with less than this between them are passed together, up to this far ahead.
const ROW_GAP_M: f32 = 22.0;
const MOST_ROW_M: f32 = 60.0;
/// Whoever is on a lane this near a part of it, beyond their stopping distance, goes first.
const COURTESY_M: f32 = 10.0;
/// A lane is worth changing to if it lets a vehicle go this much further before it must stand.
const GAIN_M: f32 = 13.0;

impl Vehicle<'_, '_> {
    fn line(&self) -> Line<'_> {
        Line::new(&self.context.city, self.table(), self.row, self.drive())
    }

    fn lane_width_m(&self) -> f32 {
        f32::from(self.context.city.track(self.table()[FRAGMENT][self.row]).width_dm) * 0.1
    }

    /// One for right, and minus one for left.
    fn kerb_side(&self) -> f32 {
        if self.context.city.keep_left { -1.0 } else { 1.0 }
    }

    fn ramp_m(&self) -> f32 {
        (self.travel().speed_mps * RAMP_SECONDS).clamp(RAMP_M[0], RAMP_M[1])
    }

    /// The lane `right_m` beside its path at an offset.
    fn beside(&self, offset_m: f32, right_m: f32) -> Option<Beside> {
        let line = self.line();
        let pose = line.pose(offset_m);
        let point = (pose.middle - pose.along.perp().extend(0.0) * right_m).as_dvec3()
            + line.cell.origin().extend(0.0);
        let is_other =
            |beside: &Beside| self.path().onward(self.drive()).all(|leg| leg.lane != beside.lane);
        lane_at(&self.context.city, point, pose.along).filter(is_other)
    }

    /// Whether it holds its path up to `to_m`, and may stand anywhere on that.
    fn is_plain_until(&self, to_m: f32) -> bool {
        let (drive, from_m) = (self.drive(), self.offset_m() - self.drive().half_length_m);
        to_m <= drive.granted_m
            && self.path().between(drive.first, drive.end).all(|leg| {
                let part = Stretch(
                    (from_m - leg.start_m) as u8,
                    (to_m.min(leg.end_m()) - leg.start_m).ceil() as u8,
                );
                self.context.city.cell(leg.lane.cell()).keep_clear(leg.lane.index(), drive.is_bus())
                    & part.bits()
                    == 0
            })
    }

    fn start_swerve(&mut self, swerve: Swerve) {
        self.path_mut().swerve = swerve;
        let now = self.context.clock.now();
        let drive = self.drive_mut();
        (drive.aimed_m, drive.review_at) = (-FAR_M, now);
        drive.mark(Cares::SWERVE, true);
    }

    pub fn end_swerve(&mut self) {
        if self.drive().has(Cares::SWERVE)
            && self.offset_m() - self.drive().axle_m() > self.path().swerve.end_m()
        {
            self.drive_mut().mark(Cares::SWERVE, false);
            self.return_loans();
        }
    }

    /// Makes for the kerb at the first place where it can stand, or comes back from there.
    pub fn pull_over(&mut self, is_told: bool) {
        let (drive, ramp_m) = (self.drive(), stopping_m(self.travel().speed_mps).max(RAMP_M[0]));
        let out_m = self.offset_m() + drive.axle_m();
        if drive.has(Cares::PULLED_OVER) && !is_told {
            self.drive_mut().mark(Cares::PULLED_OVER, false);
            self.start_swerve(Swerve { back_m: out_m, ..self.path().swerve });
        } else if is_told
            && !drive.has(Cares::SWERVE)
            && self.is_plain_until(out_m + ramp_m + 2.0 * drive.half_length_m)
        {
            let peak_m =
                self.kerb_side() * (self.lane_width_m() / 2.0 - drive.half_width_m).max(EDGE_M);
            self.drive_mut().mark(Cares::PULLED_OVER, true);
            self.start_swerve(Swerve { from_m: 0.0, peak_m, out_m, back_m: FAR_M, ramp_m });
        }
    }

    /// Drives round the stopped bodies ahead: away from the kerb if it can, or else towards it.
    pub fn pass(&mut self) {
        for side in [-self.kerb_side(), self.kerb_side()] {
            let Some(swerve) = self.swerve_round(side) else { continue };
            let (half_length_m, half_width_m) =
                (self.drive().half_length_m, self.drive().half_width_m);
            let end_m = swerve.end_m() + self.drive().axle_m() + half_length_m;
            let leader = self.lookout().leader(self.row, self.drive(), end_m);
            if !self.is_plain_until(end_m)
                || leader.is_some_and(|leader| leader.resting_tail_m < end_m)
            {
                continue;
            }
            let stays_in_lane =
                swerve.peak_m.abs() + half_width_m + EDGE_M < self.lane_width_m() / 2.0;
            if stays_in_lane || self.borrow(side, [self.offset_m() - half_length_m, end_m]) {
                return self.start_swerve(swerve);
            }
        }
    }

    /// A swerve to one side that touches no body.
    fn swerve_round(&self, side: f32) -> Option<Swerve> {
        let (context, drive, offset_m, mut line) =
            (self.context, self.drive(), self.offset_m(), self.line());
        let bodies = || {
            context
                .view
                .bodies
                .near(context.city.cell_index(self.table()[FRAGMENT][self.row].cell()))
        };
        let mut sweep = Sweep::new(line, drive, [offset_m, offset_m + MOST_ROW_M]);
        let (mut first_m, mut last_m, mut aside_m) =
            (FAR_M, drive.halt_m + drive.half_length_m, 0.0_f32);
        loop {
            let known_m = last_m;
            for solid in bodies().filter(|solid| solid.velocity.length() <= MOVING_MPS) {
                let Some(touch) =
                    sweep.touch(solid, false).filter(|touch| touch.offset_m < known_m + ROW_GAP_M)
                else {
                    continue;
                };
                let (near_m, reach_m) =
                    (touch.offset_m + drive.half_length_m, solid.reach_m(touch.along));
                let right = -touch.along.perp();
                let across_m =
                    (line.local(solid.position) - line.point(near_m + reach_m)).xy().dot(right);
                aside_m = aside_m
                    .max(side * across_m + solid.reach_m(right) + drive.half_width_m + CLEARANCE_M);
                (first_m, last_m) = (first_m.min(near_m), last_m.max(near_m + 2.0 * reach_m));
            }
            if last_m == known_m {
                break;
            }
        }
        let out_m = offset_m + drive.axle_m();
        let ramp_m = (first_m - out_m - 1.5 * drive.axle_m()).min(self.ramp_m());
        let swerve = Swerve {
            from_m: 0.0,
            peak_m: side * aside_m,
            out_m,
            back_m: last_m + 1.5 * drive.axle_m(),
            ramp_m,
        };
        if first_m == FAR_M
            || ramp_m < LEAST_RAMP_M
            || aside_m + drive.half_width_m > 1.5 * self.lane_width_m()
        {
            return None;
        }
        line.swerve = Some(swerve);
        let mut sweep = Sweep::new(line, drive, [offset_m, swerve.end_m()]);
        bodies().all(|solid| sweep.touch(solid, false).is_none()).then_some(swerve)
    }

    /// Borrows the lane on one side between two of its own offsets, if nobody is on that or near.
    fn borrow(&mut self, side: f32, ends_m: [f32; 2]) -> bool {
        let (context, length_m) = (self.context, ends_m[1] - ends_m[0]);
        let [Some(start), Some(end)] =
            ends_m.map(|end_m| self.beside(end_m, side * self.lane_width_m()))
        else {
            return false;
        };
        let loan = |beside: Beside, is_first: bool| {
            let from_m = if beside.is_same_way == is_first {
                beside.offset_m
            } else {
                beside.offset_m - length_m
            };
            Loan { lane: beside.lane, from_m, moves: 0 }
        };
        let loans = [loan(start, true), loan(end, false)];
        let is_free = |loan: &Loan| {
            let mut others = holders(context, self.traffic.view(), loan.lane, self.time);
            self.traffic.junctions.lane(&context.city, loan.lane).borrower == 0
                && !context.city.is_walked(
                    loan.lane,
                    &(loan.from_m..loan.from_m + length_m),
                    self.drive().is_bus(),
                )
                && others.all(|other| {
                    let reach_m =
                        stopping_m(self.table()[TRAVEL][other.row].speed_mps) + COURTESY_M;
                    other.tail_m() > loan.from_m + length_m
                        || other.nose_m() + reach_m < loan.from_m
                })
        };
        let are_free = loans.iter().all(is_free);
        if are_free {
            self.take_loans(loans);
        }
        are_free
    }

    fn take_loans(&mut self, loans: [Loan; 2]) {
        let (context, link) = (self.context, self.table().members()[self.row] + 1);
        self.path_mut().loans = loans;
        for loan in loans {
            self.traffic.junctions.lane_mut(&context.city, loan.lane).borrower = link;
            claims::for_each_holder(context, self.traffic, loan.lane, |table, row, _| {
                table[DRIVE][row].mark(Cares::LOANS, true);
                table[DRIVE][row].review_at = context.clock.now();
            });
        }
    }

    pub fn return_loans(&mut self) {
        let loans = std::mem::replace(&mut self.path_mut().loans, bytemuck::Zeroable::zeroed());
        for lane in loans.into_iter().filter_map(|loan| loan.lane.some()) {
            self.traffic.junctions.lane_mut(&self.context.city, lane).borrower = 0;
        }
    }

    /// Moves to a lane beside its own on which it gets further, if there is a safe gap.
    pub fn change_lanes(&mut self) {
        let (context, lookout, drive, offset_m) =
            (self.context, self.lookout(), *self.drive(), self.offset_m());
        let (speed_mps, ramp_m, width_m) =
            (self.travel().speed_mps, self.ramp_m(), self.lane_width_m());
        // The way from its nose until its tail is on the new line.
        let way_m = ramp_m + 2.0 * drive.axle_m() + context.config.driving.standing_gap_m;
        let nose_m = offset_m + drive.half_length_m;
        let prospect_m =
            |row: usize, gap_m: f32| gap_m + stopping_m(lookout.table[TRAVEL][row].speed_mps);
        let Some(leader) = lookout.leader(self.row, &drive, 0.0) else { return };
        let own_m = prospect_m(leader.row, leader.tail_m - nose_m);
        let to_halt_m =
            (lookout.table[DRIVE][leader.row].halt_m - lookout.offset_m(leader.row)).max(0.0);
        let is_free = self.traffic.junctions.lane(&context.city, self.travel().lane).borrower
            == 0
            && drive.end.wrapping_sub(drive.first) == 1
            && leader.tail_m - nose_m
                > ramp_m * (1.0 - lookout.table[TRAVEL][leader.row].speed_mps / speed_mps).max(0.5)
            // It follows that leader no longer, so it must be clear of wherever that may stop.
            && leader.resting_tail_m.min(leader.tail_m + to_halt_m) - nose_m > ramp_m
            && own_m < 2.0 * stopping_m(self.travel().free_speed_mps);
        if !is_free || !self.is_plain_until(nose_m + way_m) {
            return;
        }
        let better = |side: f32| {
            let beside =
                self.beside(offset_m, side * width_m).filter(|beside| beside.is_same_way)?;
            let newcomer = Newcomer {
                lane: beside.lane,
                offset_m: beside.offset_m,
                half_length_m: drive.half_length_m,
                speed_mps,
                braking_mps2: super::SLOWING_MPS2,
            };
            let is_open =
                self.traffic.streets.lane_state(&context.city, beside.lane) == LaneState::Open;
            let room = newcomer.find_room(&lookout).filter(|_| is_open)?;
            let nose_m = beside.offset_m + drive.half_length_m;
            let gains = room.leader.is_none_or(|leader| {
                prospect_m(leader.row, leader.tail_m - nose_m) > own_m + GAIN_M
                    && leader.resting_tail_m > nose_m + way_m
            });
            let is_walked = |lane, from_m: f32| {
                context.city.is_walked(
                    lane,
                    &(from_m..from_m + way_m + drive.half_length_m),
                    drive.is_bus(),
                )
            };
            let is_safe = !is_walked(beside.lane, beside.offset_m)
                && !is_walked(self.travel().lane, offset_m);
            (gains && is_safe && room.granted_m > nose_m + way_m).then_some((beside, room, side))
        };
        if let Some((beside, room, side)) =
            better(-self.kerb_side()).or_else(|| better(self.kerb_side()))
        {
            self.move_over(beside, &room);
            let (out_m, line) = (beside.offset_m + drive.axle_m(), self.line());
            let aside = course::local_point(self.table(), self.row, beside.offset_m)
                - line.point(beside.offset_m);
            let from_m = -side * aside.xy().length();
            self.start_swerve(Swerve { from_m, peak_m: 0.0, out_m, back_m: FAR_M, ramp_m });
        }
    }

    fn move_over(&mut self, beside: Beside, room: &arrive::Room) {
        let (context, row, time, offset_m, old) =
            (self.context, self.row, self.time, self.offset_m(), self.travel().lane);
        let from_m = offset_m - beside.offset_m - self.drive().half_length_m;
        claims::release_first(context, self.traffic, row);
        slots::give_up_slot(context, self.traffic, Kind::Vehicle, row);
        self.enter_fragment(beside.fragment, offset_m - beside.offset_m);
        let (mut drive, mut path) = (*self.drive(), *self.path());
        drive::shift(&mut drive, &mut path, offset_m - beside.offset_m);
        (*self.drive_mut(), *self.path_mut()) = (drive, path);
        self.settle(beside.lane, beside.offset_m, room, time);
        self.take_loans([Loan { lane: old, from_m, moves: 1 }; 2]);
    }
}
