//! Who may go where lanes meet.
//!
//! A vehicle holds the way from its tail to the end of what it has been granted. No two ever hold
//! both sides of an overlap, and nobody steps on to a crossing over a way that is held. A grant runs
//! from one place where the vehicle can stand to the next, however many junctions lie between.

pub(crate) mod claims;
mod crossing;
pub(crate) mod grant;
mod signals;
mod stream;

use std::hash::Hasher;

use bytemuck::{Pod, Zeroable, cast_slice};
use throng_derive::Persist;
use throng_layouts::allocated_bytes;

use crate::city::LaneId;
use crate::state::stubs::drive::Turn;
use crate::{City, Handle, Light};

pub(crate) use crossing::{Kerb, ask_to_cross, at_kerb, crossing_wait, is_off_the_road, walkers};
pub(crate) use stream::welcome;

/// A demand lapses unless it is made again within this.
const DEMAND_SECONDS: f32 = 1.0;

/// Who holds a lane, and who wants it.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LaneUse {
    /// The first of the claims on it, or zero.
    pub claim: u32,
    /// The handle index plus one of a vehicle from the lane beside it that is on it, or zero.
    pub borrower: u32,
    /// The best turn of those who wait for it, and when that lapses.
    turn: Turn,
    until: Turn,
}

throng_layouts::persist_pod!(LaneUse);
throng_layouts::persist_pod!(Footing);

impl LaneUse {
    /// Whether somebody wants it whose turn comes before `turn`.
    #[inline]
    pub fn is_wanted_before(&self, turn: Turn, now: Turn) -> bool {
        // One that lapsed long ago would otherwise seem to lie ahead again.
        let is_alive = now.is_before(self.until) && !now.plus(DEMAND_SECONDS).is_before(self.until);
        is_alive && self.turn.is_before(turn)
    }

    pub fn demand(&mut self, turn: Turn, now: Turn) {
        if !self.is_wanted_before(turn, now) {
            (self.turn, self.until) = (turn, now.plus(DEMAND_SECONDS));
        }
    }

    fn withdraw(&mut self, turn: Turn) {
        if self.turn == turn {
            self.until = Turn::NONE;
        }
    }
}

/// What people and vehicles must know of each other on a people's lane. Mostly there is nothing, and
/// this says so without a walk through any list.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Footing {
    /// One if anybody has a slot on it.
    pub is_walked: u16,
    /// The claims of vehicles that could touch somebody on it, if it is a footway.
    pub claims_over: u16,
}

#[derive(Debug, Persist)]
pub(crate) struct Junctions {
    /// Both by lane number.
    uses: Vec<LaneUse>,
    footings: Vec<Footing>,
    /// For each of the city's signals, the light that the host has set.
    set_lights: Vec<Option<Light>>,
}

impl Junctions {
    pub fn new(city: &City) -> Self {
        let [lanes, _] = city.numbers();
        Self {
            uses: vec![LaneUse::default(); lanes],
            footings: vec![Footing::default(); lanes],
            set_lights: vec![None; city.signals.len()],
        }
    }

    #[inline]
    pub fn lane(&self, city: &City, lane: LaneId) -> &LaneUse {
        &self.uses[city.lane_number(lane)]
    }

    #[inline]
    pub fn lane_mut(&mut self, city: &City, lane: LaneId) -> &mut LaneUse {
        &mut self.uses[city.lane_number(lane)]
    }

    #[inline]
    pub fn footing(&self, city: &City, lane: LaneId) -> &Footing {
        &self.footings[city.lane_number(lane)]
    }

    #[inline]
    pub fn footing_mut(&mut self, city: &City, lane: LaneId) -> &mut Footing {
        &mut self.footings[city.lane_number(lane)]
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write(cast_slice(&self.uses));
        self.set_lights
            .iter()
            .for_each(|light| hasher.write_u8(light.map_or(0, |light| light as u8 + 1)));
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.uses)
            + allocated_bytes(&self.footings)
            + allocated_bytes(&self.set_lights)
    }
}

/// The handle of the vehicle in a row.
#[inline]
pub(crate) fn vehicle(stubs: &crate::state::stubs::Stubs, row: usize) -> Handle {
    stubs.handle(throng_layouts::Location::new(crate::Kind::Vehicle as usize, row))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_demand_lasts_a_second_and_keeps_its_place_across_the_wrap() {
        for start in [1 << 20, u32::MAX - 10] {
            let (mut lane, now) = (LaneUse::default(), Turn(start));
            lane.demand(now.plus(-5.0), now);
            let is_wanted = |now: Turn| lane.is_wanted_before(now, now);
            assert!(is_wanted(now) && is_wanted(now.plus(0.5)));
            assert!(!lane.is_wanted_before(now.plus(-6.0), now.plus(0.5)));
            assert!(!is_wanted(now.plus(1.0)) && !is_wanted(now.plus(-3.0)));
        }
    }
}
