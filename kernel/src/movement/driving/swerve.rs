//! Swerves: leaving the centre line to pull over or to drive round a body. A vehicle that will enter an adjacent
//! lane first borrows that lane, and the traffic on it keeps clear.

use bytemuck::Zeroable;
use glam::Vec3Swizzles;

use super::bends::PARKING_MPS;
use super::beside::{Beside, lane_at};
use super::errands::VehicleMut;
use super::review::MOVING_MPS;
use super::sweep::Sweep;
use super::{Vehicle, stopping_m};
use crate::Kind;
use crate::Mode;
use crate::city::rules::Stretch;
use crate::movement::Traffic;
use crate::movement::place::Placement;
use crate::state::Context;
use crate::state::junctions::Turn;
use crate::state::stubs::driver::Traits;
use crate::state::stubs::driver::{DriverFlags, FAR_M};
use crate::state::stubs::paths::{Loan, Swerve, VehicleId};

/// The duration of a lateral move, and its minimum and maximum length along the lane.
const RAMP_SECONDS: f32 = 2.5;
const MIN_RAMP_M: f32 = 10.0;
const MAX_RAMP_M: f32 = 35.0;
/// Minimum distance over which a vehicle steers out from behind a body.
const MIN_PASSING_RAMP_M: f32 = 3.0;
/// Clearance from a body that is being passed, and from the edge of the lane.
const CLEARANCE_M: f32 = 0.45;
const EDGE_M: f32 = 0.1;
/// A tiny offset, because a swerve of zero would count as finished.
const NO_SWERVE_M: f32 = 0.001;
/// Bodies with a smaller gap than this between them are passed together, up to this far ahead.
const ROW_GAP_M: f32 = 22.0;
const MAX_ROW_M: f32 = 60.0;
/// A vehicle on the borrowed lane has right of way within its stopping distance plus this margin.
const COURTESY_M: f32 = 10.0;

impl Vehicle<'_> {
    pub fn lane_width_m(&self) -> f32 {
        f32::from(self.lookout.context.city.track(self.driver.details.fragment).width_dm) * 0.1
    }

    /// 1 for right, -1 for left.
    pub fn kerb_side(&self) -> f32 {
        self.lookout.context.city.kerb_side()
    }

    pub fn ramp_m(&self) -> f32 {
        (self.speed_mps * RAMP_SECONDS).clamp(MIN_RAMP_M, MAX_RAMP_M)
    }

    /// The lane that lies `right_m` to the right of the vehicle's path at `offset_m`.
    pub fn beside(&self, offset_m: f32, right_m: f32) -> Option<Beside> {
        let line = self.line();
        let pose = line.pose(offset_m);
        let point = (pose.middle - pose.along.perp().extend(0.0) * right_m).as_dvec3()
            + line.cell.origin().extend(0.0);
        let is_other = |beside: &Beside| self.onward().all(|leg| leg.lane != beside.lane);
        lane_at(&self.lookout.context.city, point, pose.along).filter(is_other)
    }

    /// Whether the grant reaches `to_m` and the vehicle may stop anywhere up to there.
    pub fn may_stop_until(&self, to_m: f32) -> bool {
        let (driver, from_m) = (&*self.driver, self.driver.tail_m());
        to_m <= driver.granted_m
            && self.legs().filter(|leg| leg.end_m() > from_m).all(|leg| {
                let end_m = (to_m.min(leg.end_m()) - leg.start_m).ceil();
                let part = Stretch((from_m - leg.start_m) as u8, end_m as u8);
                self.lookout.context.city.keep_clear(leg.lane, driver.is_large()) & part.bits() == 0
            })
    }

    /// A swerve to the kerb, if the vehicle may stop where the swerve ends.
    fn swerve_to_kerb(&self) -> Option<Swerve> {
        let (driver, ramp_m) = (&*self.driver, stopping_m(self.speed_mps).max(MIN_RAMP_M));
        let out_m = driver.offset_m + driver.axle_m();
        self.may_stop_until(out_m + ramp_m + 2.0 * driver.half_length_m)
            .then(|| self.ramp_to_kerb(out_m, ramp_m))
    }

    pub fn ramp_to_kerb(&self, out_m: f32, ramp_m: f32) -> Swerve {
        let details = &self.driver.details;
        let aside_m = match self.driver.is_of(Mode::Tram) {
            true => NO_SWERVE_M,
            false => (self.lane_width_m() / 2.0 - details.half_width_m - details.kerb_m.abs())
                .max(EDGE_M),
        };
        Swerve { from_m: 0.0, peak_m: self.kerb_side() * aside_m, out_m, back_m: FAR_M, ramp_m }
    }

    /// A swerve round the stationary bodies ahead, with the loans that it needs. The side away from the kerb is
    /// tried first.
    fn plan_swerve(&mut self) -> Option<(Swerve, Option<[Loan; 2]>)> {
        let queue_m = self.leader().resting_tail_m;
        [-self.kerb_side(), self.kerb_side()].into_iter().find_map(|side| {
            let (swerve, driver) = (self.swerve_round(side)?, &*self.driver);
            let end_m = swerve.end_m() + driver.axle_m() + driver.details.rear_m;
            if !self.may_stop_until(end_m) || queue_m < end_m {
                return None;
            }
            let outer_m = (swerve.peak_m + driver.details.kerb_m).abs()
                + driver.details.half_width_m
                + EDGE_M;
            match outer_m < self.lane_width_m() / 2.0 {
                true => Some((swerve, None)),
                false => Some((swerve, Some(self.free_loans(side, [driver.tail_m(), end_m])?))),
            }
        })
    }

    /// A swerve to one side that touches no body.
    fn swerve_round(&self, side: f32) -> Option<Swerve> {
        let (context, driver, mut line) = (self.lookout.context, &*self.driver, self.line());
        let (offset_m, half_width_m) = (driver.offset_m, driver.details.half_width_m);
        let manoeuvres = &self.lookout.junctions.manoeuvres;
        let near = || context.view.bodies.near(context.city.cell_index(line.cell));
        let bodies = || near().filter(|solid| !manoeuvres.includes(solid));
        let mut sweep = Sweep::new(line, driver, [offset_m, offset_m + MAX_ROW_M]);
        let (mut first_m, mut last_m, mut aside_m) =
            (FAR_M, driver.halt_m + driver.half_length_m, 0.0_f32);
        loop {
            let known_m = last_m;
            for solid in bodies().filter(|solid| solid.velocity.length() <= MOVING_MPS) {
                let touch = sweep.touch(solid, false);
                let Some(touch) = touch.filter(|it| it.offset_m < known_m + ROW_GAP_M) else {
                    continue;
                };
                let (near_m, reach_m) =
                    (touch.offset_m + driver.half_length_m, solid.reach_m(touch.along));
                let right = -touch.along.perp();
                let across_m =
                    (line.local(solid.position) - line.point(near_m + reach_m)).xy().dot(right);
                aside_m = aside_m
                    .max(side * across_m + solid.reach_m(right) + half_width_m + CLEARANCE_M);
                (first_m, last_m) = (first_m.min(near_m), last_m.max(near_m + 2.0 * reach_m));
            }
            if last_m == known_m {
                break;
            }
        }
        let out_m = offset_m + driver.axle_m();
        let ramp_m = (first_m - out_m - 1.5 * driver.axle_m()).min(self.ramp_m());
        if first_m == FAR_M
            || ramp_m < MIN_PASSING_RAMP_M
            || aside_m + half_width_m > 1.5 * self.lane_width_m()
        {
            return None;
        }
        let back_m = last_m + 1.5 * driver.axle_m() + f32::from(driver.trailing_m) / 2.0;
        let (swerve, mut all) =
            (Swerve { from_m: 0.0, peak_m: side * aside_m, out_m, back_m, ramp_m }, bodies());
        line.swerve = Some(swerve);
        let mut sweep = Sweep::new(line, driver, [offset_m, swerve.end_m()]);
        let mut reserved = manoeuvres.active.iter().flat_map(|manoeuvre| manoeuvre.reserved());
        (all.all(|solid| sweep.touch(solid, false).is_none())
            && reserved.all(|solid| sweep.touch(&solid, false).is_none()))
        .then_some(swerve)
    }

    /// Loans of the adjacent lane on `side` between two of the vehicle's offsets, if no vehicle is on or near that
    /// stretch.
    pub fn free_loans(&self, side: f32, ends_m: [f32; 2]) -> Option<[Loan; 2]> {
        let (lookout, length_m) = (self.lookout, ends_m[1] - ends_m[0]);
        let loan = |end_m: f32, is_first: bool| {
            let Beside { lane, offset_m, is_same_way } =
                self.beside(end_m, side * self.lane_width_m())?;
            let from_m = if is_same_way == is_first { offset_m } else { offset_m - length_m };
            Some(Loan { lane, from_m, moves: 0 })
        };
        let is_free = |&Loan { lane, from_m, .. }: &Loan| {
            let city = &*lookout.context.city;
            lookout.junctions.lane(city, lane).borrower == VehicleId::NONE
                && !city.is_walked(lane, &(from_m..from_m + length_m), self.driver.is_large())
                && lookout.holders(lane).all(|other| {
                    let reach_m = stopping_m(other.presence.speed_at(lookout.time)) + COURTESY_M;
                    other.tail_m() > from_m + length_m || other.nose_m() + reach_m < from_m
                })
        };
        Some([loan(ends_m[0], true)?, loan(ends_m[1], false)?])
            .filter(|loans| loans.iter().all(is_free))
    }
}

/// Marks a vehicle that has just been put on its lane at rest as pulled over, so that it stays where it is.
pub(crate) fn stay_put(
    context: &Context,
    traffic: &mut Traffic,
    row: usize,
    placement: &Placement,
) {
    let track = context.city.track(placement.fragment);
    let (middle, slot) = (track.point(0.0, 0.0), traffic.stubs.slot(Kind::Vehicle, row));
    let right_m = (placement.point - middle).dot(track.point(0.0, 1.0) - middle);
    let mut vehicle_mut = VehicleMut::begin(context, traffic, slot, context.clock.now());
    let right_m = right_m - vehicle_mut.driver.details.kerb_m;
    let peak_m = right_m.abs().max(NO_SWERVE_M).copysign(right_m);
    let out_m = vehicle_mut.driver.offset_m - vehicle_mut.driver.axle_m() - MIN_RAMP_M;
    vehicle_mut.driver.mark(DriverFlags::PULLED_OVER, true);
    vehicle_mut.start_swerve(Swerve {
        from_m: peak_m,
        peak_m,
        out_m,
        back_m: FAR_M,
        ramp_m: MIN_RAMP_M,
    });
    vehicle_mut.end();
}

/// Pulls a roaming vehicle into a parking slot `right_m` to the right of an offset on its lane, if it can still do
/// so without hard braking. The vehicle stays there for as long as its aim is `Aim::Stand`.
pub(crate) fn pull_into_slot(
    context: &Context,
    traffic: &mut Traffic,
    row: usize,
    [offset_m, right_m]: [f32; 2],
) -> bool {
    /// The ramp starts in the previous parking slot, which must be empty.
    const RAMP_M: f32 = 8.5;

    let slot = traffic.stubs.slot(Kind::Vehicle, row);
    let progress_m =
        traffic.stubs.tiles.vehicles.block(slot.block()).progress(slot.row(), context.clock.now());
    let mut vehicle_mut = VehicleMut::begin(context, traffic, slot, context.clock.now());
    let mut vehicle = vehicle_mut.vehicle();
    let (leader, driver) = (vehicle.leader(), &*vehicle.driver);
    let stop_m = driver.details.lane_start_m + offset_m;
    let out_m = stop_m - RAMP_M - driver.axle_m();
    let way_m = out_m - driver.axle_m() - driver.offset_m - progress_m;
    let may = !driver.has(DriverFlags::SWERVE)
        && way_m
            > 1.2 * (stopping_m(vehicle.speed_mps + 1.0) - stopping_m(PARKING_MPS)).max(0.0) + 1.0
        && leader.resting_tail_m > stop_m + RAMP_M
        && driver.halt_m == FAR_M
        && vehicle.may_stop_until(stop_m + driver.half_length_m + 1.0);
    if may {
        vehicle_mut.driver.mark(DriverFlags::PULLED_OVER | DriverFlags::NEW_GROUND, true);
        vehicle_mut.driver.set_traits(Traits::PARKS, true);
        vehicle_mut.start_swerve(Swerve {
            from_m: 0.0,
            peak_m: right_m,
            out_m,
            back_m: FAR_M,
            ramp_m: RAMP_M,
        });
        vehicle_mut.end();
    }
    may
}

impl VehicleMut<'_, '_> {
    pub fn start_swerve(&mut self, swerve: Swerve) {
        (self.path().swerve, self.driver.aimed_m) = (swerve, -FAR_M);
        self.driver.mark(DriverFlags::SWERVE, true);
    }

    pub fn end_swerve(&mut self) {
        let rear_m =
            self.driver.offset_m - self.driver.axle_m() - f32::from(self.driver.trailing_m);
        if self.driver.has(DriverFlags::SWERVE) && rear_m > self.path().swerve.end_m() {
            self.driver.mark(DriverFlags::SWERVE, false);
            self.return_loans();
        }
    }

    /// Pulls over at the first place where the vehicle may stop, or pulls out again.
    pub fn pull_over(&mut self, is_requested: bool) {
        if self.driver.has(DriverFlags::PULLED_OVER) && !is_requested {
            let (swerve, back_m) =
                (self.path().swerve, self.driver.offset_m + self.driver.axle_m());
            self.driver.mark(DriverFlags::PULLED_OVER, false);
            self.start_swerve(Swerve { back_m, ..swerve });
            self.driver.set_traits(Traits::PARKS, false);
        } else if is_requested
            && !self.driver.has(DriverFlags::SWERVE)
            && let Some(swerve) = self.vehicle().swerve_to_kerb()
        {
            self.driver.mark(DriverFlags::PULLED_OVER, true);
            self.start_swerve(swerve);
        }
    }

    /// Drives round the stationary bodies ahead, if possible.
    pub fn pass(&mut self) {
        if self.driver.is_of(Mode::Tram) {
            return;
        }
        if let Some((swerve, loans)) = self.vehicle().plan_swerve() {
            loans.into_iter().for_each(|loans| self.take_loans(loans));
            self.start_swerve(swerve);
        }
    }

    pub fn take_loans(&mut self, loans: [Loan; 2]) {
        self.path().loans = loans;
        for loan in loans {
            self.set_borrower(loan, self.driver.id);
            self.alert(loan.lane, DriverFlags::LOANS);
        }
    }

    pub fn return_loans(&mut self) {
        let loans = std::mem::replace(&mut self.path().loans, Zeroable::zeroed());
        for loan in loans.into_iter().filter(|loan| loan.lane.some().is_some()) {
            self.set_borrower(loan, VehicleId::NONE);
        }
    }

    fn set_borrower(&mut self, loan: Loan, borrower: VehicleId) {
        let (city, now) = (&self.context.city, Turn::now(&self.context.clock));
        self.traffic.junctions.change(city, loan.lane, now, |used| used.borrower = borrower);
    }
}
