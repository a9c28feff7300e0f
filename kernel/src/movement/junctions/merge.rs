//! Merges. Where two lanes join at a shallow angle, vehicles on both hold grants at the same time. They form one
//! line, ordered by distance to the joint, and each follows the vehicle ahead of it in that order.

use std::ops::Range;

use super::Holder;
use super::grant::Requester;
use crate::city::LaneId;
use crate::movement::Lookout;
use crate::state::stubs::paths::{Leg, VehicleId};

/// The accepted gap: a distance, plus a time headway, plus the distance to match speeds at this deceleration.
const GAP_M: f32 = 2.0;
const GAP_SECONDS: f32 = 0.6;
const MATCHING_MPS2: f32 = 1.5;
/// A follower opens its gap as it nears the joint. Until then it acts as if the gap were longer, by this much per
/// remaining metre, up to this time headway.
pub(crate) const SLACK_PER_M: f32 = 0.15;
pub(crate) const SLACK_SECONDS: f32 = 0.8;
/// A leader that is pulling away adds its speed advantage over this time to the gap.
const OPENING_SECONDS: f32 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Merge {
    /// The gap is large enough for one vehicle to follow the other.
    InLine,
    Abreast,
}

impl Lookout<'_> {
    /// The leg by which `vehicle` reaches the lane `joint`, if that leg merges.
    pub fn merging_leg(&self, vehicle: VehicleId, joint: LaneId) -> Option<&Leg> {
        let legs = self.stubs.paths.legs(vehicle);
        let (before, _) = legs.clone().zip(legs.skip(1)).find(|(_, leg)| leg.lane == joint)?;
        self.context.city.rule(before.lane).merges.then_some(before)
    }
}

impl Requester<'_> {
    /// How the applicant would be placed relative to `holder`, if the path along `legs` merges with the holder's.
    /// The shared ground is given both in the applicant's offsets and in the holder's.
    pub(super) fn merge_with(
        &self,
        legs: &[Leg],
        holder: &Holder,
        [own_ground, its_ground]: [&Range<f32>; 2],
    ) -> Option<Merge> {
        let (lookout, driver, its) = (&self.lookout, self.driver?, holder.presence);
        let merging = legs.windows(2).filter(|pair| lookout.context.city.rule(pair[0].lane).merges);
        let (own, other) = merging
            .filter_map(|pair| Some((&pair[0], lookout.merging_leg(holder.id(), pair[1].lane)?)))
            .find(|(own, other)| own.lane != other.lane)?;
        // Following in line separates the two only on ground that is equally far from the joint for both.
        let shift_m = own.end_m() - other.end_m();
        if its_ground.start + shift_m > own_ground.end
            || its_ground.end + shift_m < own_ground.start
        {
            return None;
        }
        let lead_m =
            (own.end_m() - driver.offset_m) - (other.end_m() - its.offset_at(lookout.time));
        let speeds = [its.speed_at(lookout.time), self.speed_mps];
        let [leader_mps, follower_mps] = if lead_m > 0.0 { speeds } else { [speeds[1], speeds[0]] };
        let closing_mps = follower_mps - leader_mps;
        let matching_m = match closing_mps > 0.0 {
            true => closing_mps * closing_mps / (2.0 * MATCHING_MPS2),
            false => closing_mps * OPENING_SECONDS,
        };
        let left_m = own.end_m() - driver.offset_m - lead_m.min(0.0);
        let slack_m = (SLACK_PER_M * left_m).min(follower_mps * SLACK_SECONDS);
        let needed_m =
            GAP_M + ((follower_mps * GAP_SECONDS - slack_m).max(0.0) + matching_m).max(0.0);
        let gap_m = match lead_m > 0.0 {
            true => lead_m - driver.half_length_m - its.rear_m,
            false => -lead_m - driver.details.rear_m - its.half_length_m,
        };
        Some(if gap_m >= needed_m { Merge::InLine } else { Merge::Abreast })
    }
}
