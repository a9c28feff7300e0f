//! The order in which those who want the same ground get it.

use bytemuck::{Pod, Zeroable};

use crate::base::clock::Clock;

/// No demand lasts longer without being made again.
pub(crate) const MAX_DEMAND_SECONDS: f32 = 2.0;
/// One that has waited this long goes before all who have not, by this lead.
pub(crate) const OVERDUE_SECONDS: f32 = 20.0;
pub(crate) const OVERDUE_LEAD_SECONDS: f32 = 600.0;
/// Turns count time in ticks of 1/64 s, 32 bits of which wrap after two years.
const TURN_SHIFT: u32 = 14;

/// When somebody began to wait, less a lead for its right of way. The order is total, so nobody
/// defers in a circle.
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

    /// The same turn, marked as a bus's or not: a bus needs more ground kept free for it.
    pub fn of_bus(self, is_large: bool) -> Self {
        Self(self.0 & !1 | u32::from(is_large))
    }

    /// One if it is a bus's.
    pub fn buses(self) -> usize {
        (self.0 & 1) as usize
    }

    #[inline]
    pub fn plus(self, seconds: f32) -> Self {
        Self(self.0.wrapping_add_signed((seconds * 64.0) as i32))
    }
}

/// The best turn of those who wait for a lane, and when that lapses.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Demand {
    pub turn: Turn,
    until: Turn,
}

impl Demand {
    #[inline]
    pub fn is_alive(&self, now: Turn) -> bool {
        // The second test keeps wraparound from reviving one that lapsed long ago.
        now.is_before(self.until) && !now.plus(MAX_DEMAND_SECONDS).is_before(self.until)
    }

    /// Whether somebody waits whose turn comes before `turn`.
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
