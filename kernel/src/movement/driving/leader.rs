//! Finds a vehicle's leader. The search runs only when something has changed. In between, the gap is the difference
//! of the two vehicles' offsets.

use super::Vehicle;
use crate::movement::Lookout;
use crate::movement::junctions::Holder;
use crate::state::stubs::driver::{Driver, DriverFlags, FAR_M};
use crate::state::stubs::paths::{Presence, Signs, VehicleId};

/// The vehicle ahead. Offsets are on the follower's odometer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leader {
    pub tail_m: f32,
    /// The offset that the leader's tail is certain to reach, or `FAR_M` if that is off the follower's path.
    pub resting_tail_m: f32,
    pub speed_mps: f32,
    pub signs: Signs,
}

impl Leader {
    pub const NONE: Self =
        Self { tail_m: FAR_M, resting_tail_m: FAR_M, speed_mps: 0.0, signs: Signs::empty() };

    #[inline(always)]
    pub fn of(presence: &Presence, shift_m: f32, parted_m: f32, time: u32) -> Self {
        let (offset_m, speed_mps) = (presence.offset_at(time), presence.speed_at(time));
        let to_tail_m = shift_m - presence.rear_m;
        let resting_tail_m = throng_layouts::ordered_max(presence.rest_m, offset_m) + to_tail_m;
        Self {
            tail_m: offset_m + to_tail_m,
            resting_tail_m: if resting_tail_m > parted_m { FAR_M } else { resting_tail_m },
            speed_mps,
            signs: Signs::from_bits_retain(presence.signs | u8::from(speed_mps > 0.0)),
        }
    }
}

impl Lookout<'_> {
    /// The driver's cached leader, or `None` if a new search is needed.
    pub(super) fn cached_leader(&self, driver: &Driver) -> Option<Leader> {
        let presence = self.stubs.paths.presence(driver.leader);
        let leader = match driver.leader {
            VehicleId::NONE => Leader::NONE,
            _ => Leader::of(presence, driver.leader_shift_m, driver.leader_parted_m, self.time),
        };
        let is_valid = presence.revision == driver.leader_revision
            && leader.tail_m <= driver.leader_until_m
            && !driver.has(DriverFlags::NEW_LEADER);
        is_valid.then_some(leader)
    }
}

impl Vehicle<'_> {
    pub fn leader(&mut self) -> Leader {
        self.lookout.cached_leader(self.driver).unwrap_or_else(|| self.find_leader())
    }

    /// Finds and caches the nearest vehicle ahead among those with a claim on a lane of this vehicle's path.
    fn find_leader(&mut self) -> Leader {
        let (lookout, own) = (self.lookout, self.lookout.stubs.paths.presence(self.driver.id));
        let (mut nearest, mut next_tail_m) = (None, FAR_M);
        let (mut tail_m, mut leader_id, mut joint_m) = (FAR_M, VehicleId::NONE, -FAR_M);
        for (leg, number) in self.legs().zip(0..) {
            for holder in lookout.claimants(leg.lane) {
                // Skip a vehicle that has not reached this lane, unless the two merge. If it is in the way, it is
                // found on an earlier lane.
                let merges = || {
                    [holder.id(), self.driver.id]
                        .into_iter()
                        .all(|id| lookout.merging_leg(id, leg.lane).is_some())
                };
                if holder.id() == self.driver.id
                    || holder.id() == leader_id
                    || self.is_alongside(holder.presence)
                    || leg.start_m + holder.middle_m <= self.driver.offset_m
                    || (holder.nose_m() < 0.0 && !merges())
                {
                    continue;
                }
                let its_tail_m = leg.start_m + holder.tail_m();
                if its_tail_m >= tail_m {
                    next_tail_m = next_tail_m.min(its_tail_m);
                    continue;
                }
                let parting = self.parting(own.first.wrapping_add(number), &holder);
                if its_tail_m < parting[0] {
                    next_tail_m = next_tail_m.min(tail_m);
                    (tail_m, leader_id) = (its_tail_m, holder.id());
                    nearest = Some((holder.presence, leg.start_m - holder.start_m, parting));
                    joint_m = if holder.nose_m() < 0.0 { leg.start_m } else { -FAR_M };
                }
            }
        }
        let driver = &mut *self.driver;
        driver.mark(DriverFlags::NEW_LEADER, false);
        driver.joint_m = joint_m;
        let Some((presence, shift_m, [parted_m, until_m])) = nearest else {
            (driver.leader, driver.leader_revision) = (VehicleId::NONE, 0);
            driver.leader_until_m = FAR_M;
            return Leader::NONE;
        };
        (driver.leader, driver.leader_revision) = (leader_id, presence.revision);
        (driver.leader_shift_m, driver.leader_parted_m) = (shift_m, parted_m);
        // Only a leader that turns off, or has not yet merged, can get past the next vehicle ahead.
        let may_pass = parted_m < FAR_M || joint_m > -FAR_M;
        driver.leader_until_m = if may_pass { until_m.min(next_tail_m) } else { until_m };
        Leader::of(presence, shift_m, parted_m, lookout.time)
    }

    /// Follows both paths onward from a shared lane. Returns the offset at which the other vehicle's tail is clear
    /// of this vehicle's path, and the tail offset that triggers a new leader search.
    fn parting(&self, mut own_leg: u8, other: &Holder) -> [f32; 2] {
        let (paths, path) = (&self.lookout.stubs.paths, self.path());
        let (own_end, its) = (paths.presence(self.driver.id).end, other.presence);
        let its_legs = paths.path(other.id()).between(its.first, its.end);
        let shared = usize::from(other.claim.leg().wrapping_sub(its.first)) % super::plan::LEGS;
        for its_next in its_legs.skip(shared + 1) {
            let next = own_leg.wrapping_add(1);
            if next == own_end || path.leg(next).lane != its_next.lane {
                let buses = usize::from(self.driver.is_large()) + other.buses();
                let clear_m = self.lookout.context.city.rule(its_next.lane).parted_m[buses];
                return [path.leg(own_leg).end_m() + f32::from(clear_m); 2];
            }
            own_leg = next;
        }
        // The other vehicle has not chosen its next lane, but will have by the time its nose reaches the lane's end.
        [FAR_M, path.leg(own_leg).end_m() - its.length_m()]
    }
}
