//! Right of way where lanes meet.
//!
//! A vehicle holds its path from its tail to the end of its grant. Invariant: two vehicles never hold both sides of
//! an overlap, and no pedestrian steps on to a crossing over held ground. A grant runs from one place where the
//! vehicle may stop to the next, however many junctions lie between.

pub(crate) mod crossing;
pub(crate) mod grant;
pub(crate) mod merge;
pub(crate) mod signals;
pub(crate) mod stream;

use std::ops::Range;

use glam::{DVec3, Vec2, Vec3Swizzles};

use super::Lookout;
use crate::Kind;
use crate::city::LaneId;
use crate::city::rules::{Other, Overlap};
use crate::state::stubs::paths::{Claim, Presence, VehicleId};
use throng_layouts::RowBlock;

/// A vehicle with a claim on a lane. Offsets are along that lane, and may lie beyond its ends.
#[derive(Clone, Copy)]
pub(crate) struct Holder<'a> {
    pub claim: Claim,
    pub presence: &'a Presence,
    pub middle_m: f32,
    /// Add this to an offset along the lane to get an offset on the vehicle's odometer.
    pub start_m: f32,
    pub lane_length_m: f32,
}

impl Holder<'_> {
    #[inline]
    pub fn id(&self) -> VehicleId {
        self.claim.vehicle()
    }

    #[inline]
    pub fn tail_m(&self) -> f32 {
        self.middle_m - self.presence.rear_m
    }

    #[inline]
    pub fn nose_m(&self) -> f32 {
        self.middle_m + self.presence.half_length_m
    }

    #[inline]
    pub fn held(&self) -> Range<f32> {
        self.tail_m()..self.presence.granted_m - self.start_m
    }

    /// The offset that the vehicle's tail is certain to reach.
    #[inline]
    pub fn resting_tail_m(&self) -> f32 {
        (self.presence.rest_m - self.start_m).max(self.middle_m) - self.presence.rear_m
    }

    /// 1 if the vehicle needs as much room as a bus, otherwise 0.
    #[inline]
    pub fn buses(&self) -> usize {
        self.presence.is_large().into()
    }
}

/// A pedestrian, as seen by a driver.
#[derive(Clone, Copy)]
pub(crate) struct Pedestrian {
    /// The index of the pedestrian's handle.
    pub member: u32,
    pub position: DVec3,
    pub velocity: Vec2,
}

impl<'a> Lookout<'a> {
    /// All vehicles with a claim on a road lane. A vehicle keeps its claim until it is clear of the other lanes
    /// that start where this lane ends, so that a vehicle that takes one of those lanes still follows it.
    #[inline]
    pub fn claimants(&self, lane: LaneId) -> impl Iterator<Item = Holder<'a>> + use<'a> {
        let (paths, time) = (&self.stubs.paths, self.time);
        self.junctions.claims(&self.context.city, paths, lane).map(move |claim| {
            let (leg, presence) = (paths.claimed(claim), paths.presence(claim.vehicle()));
            let middle_m = presence.offset_at(time) - leg.start_m;
            Holder { claim, presence, middle_m, start_m: leg.start_m, lane_length_m: leg.length_m }
        })
    }

    /// The claimants whose tails have not left the lane.
    #[inline]
    pub fn holders(&self, lane: LaneId) -> impl Iterator<Item = Holder<'a>> + use<'a> {
        self.claimants(lane).filter(|holder| holder.tail_m() < holder.lane_length_m)
    }

    /// The pedestrians on a lane that vehicles cross.
    #[inline]
    pub fn pedestrians(&self, lane: LaneId) -> impl Iterator<Item = Pedestrian> + use<'a> {
        let (stubs, time) = (self.stubs, self.time);
        self.junctions.walkers(&self.context.city, lane).map(move |member| {
            let slot = stubs.slots[member as usize];
            let velocity = stubs.tiles.people.block(slot.block()).direction(slot.row()).xy();
            Pedestrian { member, position: stubs.position_in(Kind::Person, slot, time), velocity }
        })
    }

    /// Whether a tram holds ground that overlaps a lane.
    pub fn is_crossed_by_tram(&self, lane: LaneId) -> bool {
        let (city, stubs) = (&*self.context.city, self.stubs);
        self.contested(lane, |other| other == Other::Road).any(|overlap| {
            self.holders(overlap.lane).any(|holder| {
                let slot = stubs.slots[holder.presence.stub.0.index()];
                stubs.drivers[slot.block()].get(slot.row()).is_of(crate::Mode::Tram)
                    && city.stretches(overlap.lane, lane, 1).any(|it| it.meets(&holder.held()))
            })
        })
    }

    /// A lane's overlaps with lanes that may be held or demanded, limited to the kinds that pass `is_chosen`.
    #[inline]
    pub fn contested<F: Fn(Other) -> bool>(
        &self,
        lane: LaneId,
        is_chosen: F,
    ) -> impl Iterator<Item = Overlap> + use<'a, F> {
        let (city, junctions) = (&*self.context.city, self.junctions);
        let masks = city.conflict_masks(lane).filter(move |mask| is_chosen(mask.other));
        masks.flat_map(move |mask| junctions.contested(city, mask))
    }
}
