//! Books space beyond a junction for a vehicle that has waited a long time. Without this, the
//! busier approach takes every gap in a full street, and the other never moves.

use std::hash::Hasher;

use bytemuck::{Pod, Zeroable, cast_slice};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use super::Turn;
use crate::base::error::{Error, ensure};
use crate::city::LaneId;
use crate::state::stubs::paths::VehicleId;
use crate::state::validate::is_ascending;

const MAX_BOOKINGS: usize = 2048;
/// A booking outlasts a red light, during which it is not renewed.
const BOOKING_SECONDS: f32 = 45.0;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Booking {
    lane: LaneId,
    pub vehicle: VehicleId,
    pub length_m: f32,
    /// When the vehicle stopped.
    pub turn: Turn,
    until: Turn,
}

throng_layouts::persist_pod!(Booking);

/// Sorted by lane. A lane has at most one booking, for the vehicle that has waited longest.
#[derive(Debug, Default, Persist)]
pub(crate) struct Bookings(Vec<Booking>);

impl Bookings {
    pub fn reserve(&mut self) {
        reserve_total(&mut self.0, MAX_BOOKINGS);
    }

    fn find(&self, lane: LaneId) -> Result<usize, usize> {
        self.0.binary_search_by_key(&lane.0, |booking| booking.lane.0)
    }

    #[inline]
    pub fn of(&self, lane: LaneId, now: Turn) -> Option<&Booking> {
        Some(&self.0[self.find(lane).ok()?]).filter(|booking| now.is_before(booking.until))
    }

    pub fn book(
        &mut self,
        lane: LaneId,
        (vehicle, length_m): (VehicleId, f32),
        turn: Turn,
        now: Turn,
    ) {
        if self.of(lane, now).is_some_and(|it| it.vehicle != vehicle && it.turn.is_before(turn)) {
            return;
        }
        let new = Booking { lane, vehicle, length_m, turn, until: now.plus(BOOKING_SECONDS) };
        match self.find(lane) {
            Ok(index) => self.0[index] = new,
            Err(index) if self.0.len() < MAX_BOOKINGS => self.0.insert(index, new),
            Err(_) => {}
        }
    }

    /// Drops a vehicle's bookings, and all that have expired.
    pub fn cancel(&mut self, vehicle: VehicleId, now: Turn) {
        self.0.retain(|booking| booking.vehicle != vehicle && now.is_before(booking.until));
    }

    pub fn validate(&self, has: impl Fn(VehicleId) -> bool) -> Result<(), Error> {
        let is_sound = self.0.len() <= MAX_BOOKINGS
            && is_ascending(self.0.iter().map(|booking| booking.lane.0))
            && self.0.iter().all(|booking| has(booking.vehicle) && booking.length_m.is_finite());
        ensure(is_sound, "junctions.bookings", "they must be in order of lane, and in range")
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write(cast_slice(&self.0));
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.0)
    }
}
