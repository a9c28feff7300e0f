//! Who may go where lanes meet.
//!
//! A vehicle holds the way from its tail to the end of what it has been granted. No two ever hold
//! both sides of an overlap, and nobody steps on to a crossing over a way that is held. A grant runs
//! from one place where the vehicle can stand to the next, however many junctions lie between.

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
    /// What turns the lane's offsets into its own.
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

    /// Where its tail is sure to get.
    #[inline]
    pub fn resting_tail_m(&self) -> f32 {
        (self.presence.rest_m - self.start_m).max(self.middle_m) - self.presence.rear_m
    }

    /// One if it needs a bus's room.
    #[inline]
    pub fn buses(&self) -> usize {
        self.presence.is_large().into()
    }
}

/// A person, as a driver sees one.
#[derive(Clone, Copy)]
pub(crate) struct Pedestrian {
    /// The index of its handle.
    pub member: u32,
    pub position: DVec3,
    pub velocity: Vec2,
}

impl<'a> Lookout<'a> {
    /// Everybody with a claim on a road. A vehicle keeps its claim until it has parted from the other
    /// lanes that start where that one ends, so that whoever takes one of those still follows it.
    #[inline]
    pub fn claimants(&self, lane: LaneId) -> impl Iterator<Item = Holder<'a>> + use<'a> {
        let (paths, time) = (&self.stubs.paths, self.time);
        self.junctions.claims(&self.context.city, paths, lane).map(move |claim| {
            let (leg, presence) = (paths.claimed(claim), paths.presence(claim.vehicle()));
            let middle_m = presence.offset_at(time) - leg.start_m;
            Holder { claim, presence, middle_m, start_m: leg.start_m, lane_length_m: leg.length_m }
        })
    }

    /// Those of them whose tails have not left it.
    #[inline]
    pub fn holders(&self, lane: LaneId) -> impl Iterator<Item = Holder<'a>> + use<'a> {
        self.claimants(lane).filter(|holder| holder.tail_m() < holder.lane_length_m)
    }

    /// The people on a lane that vehicles cross.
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

    /// A lane's overlaps with lanes of some sorts that anybody may hold or want.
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
