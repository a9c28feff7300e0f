//! The order in which stubs that want the same stretch of road get it.

use bytemuck::{Pod, Zeroable};

use crate::base::clock::Clock;

/// A demand expires after this long at most, unless it is renewed.
pub(crate) const MAX_DEMAND_SECONDS: f32 = 2.0;
/// A stub that has waited this long is overdue. Its lead then puts it before all that are not.
pub(crate) const OVERDUE_SECONDS: f32 = 20.0;
pub(crate) const OVERDUE_LEAD_SECONDS: f32 = 600.0;
/// Turns count time in ticks of 1/64 s, 32 bits of which wrap after two years.
const TURN_SHIFT: u32 = 14;

/// When a stub began to wait, minus a lead for its right of way. The order is total, so stubs
/// cannot yield to each other in a cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Turn(pub u32);

impl Turn {
    pub const NONE: Self = Self(0);
    #[cfg(feature = "bench-internals")]
    pub const WRAP_TICKS: u64 = ((1 << 32) - (1 << 20)) << TURN_SHIFT;

    #[inline]
    pub fn now(clock: &Clock) -> Self {
        // Far enough from `NONE` for any lead, until it wraps.
        Self(((clock.elapsed >> TURN_SHIFT) as u32).wrapping_add(1 << 20).max(1))
    }

    #[inline]
    pub fn is_before(self, other: Self) -> bool {
        (other.0.wrapping_sub(self.0) as i32) > 0
    }

    #[inline]
    pub fn earlier_of(self, other: Self) -> Self {
        if other.is_before(self) { other } else { self }
    }

    /// The same turn, with the low bit set for a bus: a bus needs more space kept free.
    pub fn of_bus(self, is_large: bool) -> Self {
        Self(self.0 & !1 | u32::from(is_large))
    }

    /// 1 for a bus's turn, otherwise 0.
    pub fn buses(self) -> usize {
        (self.0 & 1) as usize
    }

    #[inline]
    pub fn plus(self, seconds: f32) -> Self {
        Self(self.0.wrapping_add_signed((seconds * 64.0) as i32))
    }
}

/// The earliest turn among the stubs that wait for a lane, and when that demand expires.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Demand {
    pub turn: Turn,
    until: Turn,
}

impl Demand {
    #[inline]
    pub fn is_alive(&self, now: Turn) -> bool {
        // The second test keeps wraparound from reviving a demand that expired long ago.
        now.is_before(self.until) && !now.plus(MAX_DEMAND_SECONDS).is_before(self.until)
    }

    /// Whether a stub is waiting whose turn comes before `turn`.
    #[inline]
    pub fn is_before(&self, turn: Turn, now: Turn) -> bool {
        self.is_alive(now) && self.turn.is_before(turn)
    }

    pub fn make(&mut self, turn: Turn, now: Turn, seconds: f32) {
        if !self.is_before(turn, now) {
            (self.turn, self.until) = (turn, now.plus(seconds));
        }
    }

    pub fn withdraw(&mut self, turn: Turn) {
        if self.turn == turn {
            self.until = Turn::NONE;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_demand_lasts_a_second_and_keeps_its_place_across_the_wrap() {
        for start in [1 << 20, u32::MAX - 10] {
            let (mut demand, now) = (Demand::default(), Turn(start));
            demand.make(now.plus(-5.0), now, 1.0);
            let is_wanted = |now: Turn| demand.is_before(now, now);
            assert!(is_wanted(now) && is_wanted(now.plus(0.5)));
            assert!(!demand.is_before(now.plus(-6.0), now.plus(0.5)));
            assert!(!is_wanted(now.plus(1.0)) && !is_wanted(now.plus(-3.0)));
        }
    }
}
