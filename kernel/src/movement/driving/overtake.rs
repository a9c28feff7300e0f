//! Overtaking of cyclists within the lane, using a loan of the adjacent lane.
//!
//! A driver follows the cyclists until it has pulled out, and again once it starts to pull back in. In between, the
//! driver and the cyclists ignore each other. If the driver reaches the end of the loan first, it waits there for
//! the cyclists to ride on.

use super::errands::VehicleMut;
use super::sweep::Sweep;
use super::{Vehicle, stopping_m};
use crate::movement::junctions::Holder;
use crate::state::stubs::driver::{DriverFlags, FAR_M, Traits};
use crate::state::stubs::intent::Aim;
use crate::state::stubs::paths::{Loan, Presence, Signs, Swerve};
use crate::{Handle, WaitCause};

/// The passing clearance, measured from the lane's centre line, which the widest cyclist just reaches.
const SPARE_M: f32 = 1.1;
/// Maximum gap to the cyclist, and minimum speed advantage, for starting to overtake.
const MAX_GAP_M: f32 = 16.0;
const MIN_GAIN_MPS: f32 = 2.0;
/// Slower cyclists are in a queue, or about to be.
const MIN_CYCLING_MPS: f32 = 2.0;
/// The acceleration that the driver assumes, and the distance over which it pulls out or back in.
const ACCELERATION_MPS2: f32 = 1.2;
const RAMP_M: f32 = 11.0;
/// The gap left ahead of a cyclist when pulling back in, in addition to the cyclist's braking distance.
const AHEAD_M: f32 = 2.0;
/// Cyclists are overtaken as a group if the gap between them is less than this plus the vehicle's length.
const GROUP_GAP_M: f32 = 14.0;
const MAX_GROUP: usize = 4;

pub(super) struct Pass {
    swerve: Swerve,
    loans: [Loan; 2],
    end_m: f32,
}

impl<'a> Vehicle<'a> {
    /// Whether this vehicle may be overtaking `other`, or the reverse.
    #[inline]
    pub fn is_alongside(&self, other: &Presence) -> bool {
        (self.driver.is(Traits::ALONGSIDE) && other.shows(Signs::NARROW))
            || (self.driver.is(Traits::NARROW) && other.shows(Signs::ALONGSIDE))
    }

    /// The other vehicles on this vehicle's lanes, with their tail and nose offsets on this vehicle's odometer.
    fn others(&self) -> impl Iterator<Item = (Holder<'a>, [f32; 2])> + use<'a> {
        let (lookout, id) = (self.lookout, self.driver.id);
        self.legs().flat_map(move |leg| {
            let others =
                lookout.holders(leg.lane).filter(move |it| it.id() != id && it.nose_m() > 0.0);
            others.map(|it| (it, [it.tail_m(), it.nose_m()].map(|metres| leg.start_m + metres)))
        })
    }

    /// Plans how to overtake the cyclists ahead, if that is possible.
    pub fn plan_overtake(&mut self) -> Option<Pass> {
        let (leader, driver) = (self.leader(), &*self.driver);
        let may = leader.signs.contains(Signs::NARROW)
            && driver.details.kerb_m == 0.0
            && !driver.is(Traits::HAS_SECTIONS)
            && !driver.is_of(crate::Mode::Tram)
            && !driver.has(DriverFlags::SWERVE)
            && driver.halt_m == FAR_M
            && leader.tail_m - driver.nose_m() < MAX_GAP_M
            && leader.speed_mps > MIN_CYCLING_MPS
            && driver.free_mps > leader.speed_mps + MIN_GAIN_MPS;
        let city = &*self.lookout.context.city;
        // The clearance assumes a cyclist by the kerb. On an inner lane, drivers change lane instead.
        if !may || self.legs().any(|leg| city.rule(leg.lane).centres_cyclists[1]) {
            return None;
        }
        let (mut front_m, mut their_mps) = (leader.tail_m, leader.speed_mps);
        for _ in 0..MAX_GROUP {
            let gap_m = GROUP_GAP_M + driver.length_m();
            for (other, [tail_m, nose_m]) in
                self.others().filter(|it| it.0.presence.shows(Signs::NARROW))
            {
                if (driver.offset_m..front_m + gap_m).contains(&tail_m) {
                    front_m = front_m.max(nose_m);
                    their_mps = their_mps.max(other.presence.speed_at(self.lookout.time));
                }
            }
        }
        let (gain_m, top_mps) =
            (front_m + AHEAD_M - driver.tail_m(), driver.free_mps.min(their_mps + 5.0));
        let gain_mps = Some(top_mps - their_mps).filter(|&it| it > MIN_GAIN_MPS)?;
        let lag_seconds = RAMP_M / 2.0 / their_mps
            + (top_mps - self.speed_mps).max(0.0) / (2.0 * ACCELERATION_MPS2);
        let way_m =
            gain_m + their_mps * (gain_m / gain_mps + lag_seconds) + 0.5 * stopping_m(top_mps);
        let end_m = driver.offset_m + way_m;
        let clear_m = end_m + RAMP_M + driver.length_m();
        let is_in_the_way = |(other, [tail_m, _]): (Holder, [f32; 2])| {
            let resting_m = tail_m + other.resting_tail_m() - other.tail_m();
            tail_m > driver.offset_m
                && (resting_m < end_m
                    || (!other.presence.shows(Signs::NARROW) && tail_m < front_m + GROUP_GAP_M))
        };
        if !self.may_stop_until(clear_m) || self.others().any(is_in_the_way) {
            return None;
        }
        let (side, out_m) = (-self.kerb_side(), driver.offset_m + driver.axle_m());
        let peak_m = side * (SPARE_M + driver.details.half_width_m);
        let swerve = Swerve { from_m: 0.0, peak_m, out_m, back_m: FAR_M, ramp_m: RAMP_M };
        let loans = self.free_loans(side, [driver.tail_m(), clear_m])?;
        self.is_clear_of_obstacles(swerve, clear_m).then_some(Pass { swerve, loans, end_m })
    }

    fn is_clear_of_obstacles(&self, swerve: Swerve, to_m: f32) -> bool {
        let (context, junctions) = (self.lookout.context, self.lookout.junctions);
        [None, Some(swerve)].into_iter().all(|swerve| {
            let mut line = self.line();
            line.swerve = swerve;
            let mut sweep = Sweep::new(line, self.driver, [self.driver.offset_m, to_m]);
            let bodies = context.view.bodies.near(context.city.cell_index(line.cell)).copied();
            let reserved = junctions.manoeuvres.active.iter().flat_map(|it| it.reserved());
            bodies.chain(reserved).all(|solid| sweep.touch(&solid, false).is_none())
        })
    }

    #[inline]
    pub fn limit_overtaking(&mut self) {
        if self.driver.is(Traits::OVERTAKES) {
            self.halt(self.path().pass_end_m, WaitCause::RightOfWay, Handle::NULL);
        }
    }

    /// Whether the vehicle can pull back in: cyclists behind have room to brake, and cyclists ahead can be followed.
    fn is_clear_of_cyclists(&self, wants_to_pass_them: bool) -> bool {
        let driver = &*self.driver;
        let mut cyclists = self.others().filter(|it| it.0.presence.shows(Signs::NARROW));
        cyclists.all(|(other, [tail_m, nose_m])| {
            let lead_m =
                stopping_m(other.presence.speed_at(self.lookout.time)) - stopping_m(self.speed_mps);
            let ahead_m =
                AHEAD_M + (-lead_m).max(0.0) + if wants_to_pass_them { GROUP_GAP_M } else { 0.0 };
            driver.tail_m() - nose_m > AHEAD_M + lead_m.max(0.0)
                || tail_m - driver.nose_m() > ahead_m
        })
    }
}

impl VehicleMut<'_, '_> {
    pub fn overtake(&mut self, aim: Aim) {
        let Some(pass) = self.vehicle().plan_overtake().filter(|_| aim.travels()) else {
            return;
        };
        self.take_loans(pass.loans);
        self.start_swerve(pass.swerve);
        self.path().pass_end_m = pass.end_m;
        self.driver.set_traits(Traits::OVERTAKES, true);
    }

    pub fn update_overtaking(&mut self) {
        if !self.driver.is(Traits::OVERTAKES) {
            return;
        }
        let (swerve, end_m, axle_m) =
            (self.path().swerve, self.path().pass_end_m, self.driver.axle_m());
        let (was_alongside, offset_m) = (self.driver.is(Traits::ALONGSIDE), self.driver.offset_m);
        let is_out = offset_m - axle_m > swerve.out_m + swerve.ramp_m;
        let has_time = end_m - offset_m > self.driver.length_m() + 2.0 * AHEAD_M
            && self.driver.stood_seconds < 3.0;
        if (was_alongside || !has_time) && self.vehicle().is_clear_of_cyclists(has_time) {
            self.driver.set_traits(Traits::OVERTAKES | Traits::ALONGSIDE, false);
            self.start_swerve(Swerve { back_m: offset_m + axle_m, ..swerve });
        } else if is_out {
            self.driver.set_traits(Traits::ALONGSIDE, true);
        } else {
            return;
        }
        // The order of vehicles on the lane changes, so all cached leaders are stale.
        self.driver.mark(DriverFlags::NEW_LEADER, true);
        let presence = *self.presence();
        for number in 0..presence.leg_count() as u8 {
            let lane = self.path().leg(presence.first.wrapping_add(number)).lane;
            self.alert(lane, DriverFlags::NEW_LEADER);
        }
    }
}
