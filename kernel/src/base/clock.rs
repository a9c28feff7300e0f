//! Time, in whole ticks. A beat is 4,096 ticks. Stubs store the low 32 bits of a tick count, and
//! dots the low 16 bits of a beat count. Both are only ever subtracted from the current time, so
//! they may wrap.

use throng_derive::Persist;

pub(crate) const TICKS_PER_SECOND: u32 = 1 << 20;
const BEAT_SHIFT: u32 = 12;
#[cfg(feature = "bench-internals")]
pub(crate) const HOST_BEAT_WRAP_TICKS: u64 = 1 << (32 + BEAT_SHIFT);
pub(crate) const BEATS_PER_SECOND: f32 = (TICKS_PER_SECOND >> BEAT_SHIFT) as f32;
/// A round: the period of work that need not be done every step.
pub(crate) const ROUND_TICKS: u32 = TICKS_PER_SECOND / 4;
pub(crate) const ROUND_SECONDS: f32 = seconds(ROUND_TICKS as i32);
/// The period of such work for stubs that are far from every observer.
pub(crate) const LONG_ROUND_TICKS: u32 = 2 * ROUND_TICKS;
pub(crate) const LONG_ROUND_SECONDS: f32 = seconds(LONG_ROUND_TICKS as i32);
/// Longer steps disable long rounds, because an interval is rounded up to whole steps.
const MAX_LONG_ROUND_STEP_TICKS: u32 = ticks(0.105);

#[inline]
pub(crate) const fn ticks(seconds: f32) -> u32 {
    (seconds * TICKS_PER_SECOND as f32) as u32
}

#[inline(always)]
pub(crate) const fn seconds(ticks: i32) -> f32 {
    ticks as f32 * (1.0 / TICKS_PER_SECOND as f32)
}

/// How many ticks `later` is after `earlier`.
#[inline(always)]
pub(crate) const fn ticks_between(earlier: u32, later: u32) -> i32 {
    later.wrapping_sub(earlier) as i32
}

/// How many beats `later` is after `earlier`.
#[inline(always)]
pub(crate) const fn beats_between(earlier: u16, later: u16) -> i16 {
    later.wrapping_sub(earlier) as i16
}

#[derive(Clone, Copy, Debug, Default, Persist)]
pub(crate) struct Clock {
    pub frame: u64,
    pub elapsed: u64,
    /// Ticks on the host's clock, which tokens use. It keeps running during a pause.
    pub host_elapsed: u64,
    /// The ticks that this step covers.
    pub step: u32,
    pub hour: f64,
    /// The remainder from rounding to ticks, carried over so that time does not drift.
    pub remainder: f64,
}

impl Clock {
    pub fn advance(&mut self, dt_seconds: f64, is_frozen: bool, day_speed: f32) {
        self.host_elapsed += (dt_seconds * f64::from(TICKS_PER_SECOND)).round() as u64;
        let dt_seconds = if is_frozen { 0.0 } else { dt_seconds };
        let exact = dt_seconds * f64::from(TICKS_PER_SECOND) + self.remainder;
        self.step = exact as u32;
        self.remainder = exact - f64::from(self.step);
        self.elapsed += u64::from(self.step);
        self.frame += 1;
        self.hour = (self.hour + dt_seconds * f64::from(day_speed) / 3600.0) % 24.0;
    }

    #[inline]
    pub fn now(&self) -> u32 {
        self.elapsed as u32
    }

    /// The tick at which the step began.
    #[inline]
    pub fn before(&self) -> u32 {
        self.now().wrapping_sub(self.step)
    }

    #[inline]
    pub fn dt(&self) -> f32 {
        seconds(self.step as i32)
    }

    pub fn seconds(&self) -> f64 {
        self.elapsed as f64 / f64::from(TICKS_PER_SECOND)
    }

    /// The host's clock in beats, of which 32 bits span months. It times the reuse delay of handles
    /// and tokens.
    #[inline]
    pub fn host_beat(&self) -> u32 {
        (self.host_elapsed >> BEAT_SHIFT) as u32
    }

    #[inline]
    pub fn beat(&self) -> u16 {
        (self.elapsed >> BEAT_SHIFT) as u16
    }

    /// The fraction of the current beat that has elapsed, from 0 to 1.
    #[inline]
    pub fn beat_fraction(&self) -> f32 {
        (self.now() % (1 << BEAT_SHIFT)) as f32 / (1 << BEAT_SHIFT) as f32
    }

    #[inline]
    pub fn has_passed(&self, tick: u32) -> bool {
        ticks_between(tick, self.now()) >= 0
    }

    /// The tick `seconds` from now.
    #[inline]
    pub fn after(&self, seconds: f32) -> u32 {
        self.now().wrapping_add(ticks(seconds))
    }

    /// The next tick at which `turn` is due. Consecutive turn numbers are spread evenly over a
    /// round.
    #[inline]
    pub fn next_turn(&self, turn: u32) -> u32 {
        self.now().wrapping_add(ROUND_TICKS - self.shifted(turn) % ROUND_TICKS)
    }

    /// Whether `turn` became due in this step.
    #[inline]
    pub fn is_turn(&self, turn: u32) -> bool {
        self.shifted(turn) % ROUND_TICKS < self.step
    }

    /// Like [`Self::is_turn`], for turns that are due three times per round.
    #[inline]
    pub fn is_quick_turn(&self, turn: u32) -> bool {
        self.shifted(turn) % ROUND_TICKS % (ROUND_TICKS / 3 + 1) < self.step
    }

    /// Like [`Self::next_turn`], but for every second turn.
    #[inline]
    pub fn next_long_turn(&self, turn: u32) -> u32 {
        let round =
            if self.step > MAX_LONG_ROUND_STEP_TICKS { ROUND_TICKS } else { LONG_ROUND_TICKS };
        self.now().wrapping_add(round - self.shifted(turn) % round)
    }

    /// Like [`Self::is_turn`], but true only once in every `rounds` turns. If `rounds` is even,
    /// that turn is also a long turn.
    #[inline]
    pub fn is_turn_of(&self, rounds: u32, turn: u32) -> bool {
        debug_assert!(rounds.is_power_of_two(), "the period must divide the clock's range");
        let spread = turn.wrapping_mul(LONG_ROUND_TICKS);
        self.shifted(turn).wrapping_add(spread) % (rounds * ROUND_TICKS) < self.step
    }

    /// The current tick, offset so that `turn` is due at multiples of a round.
    #[inline]
    fn shifted(&self, turn: u32) -> u32 {
        // Multiples of the golden ratio fill a circle most evenly.
        const STRIDE: u32 = (ROUND_TICKS as f64 * 0.618_034) as u32;
        self.now().wrapping_sub(turn.wrapping_mul(STRIDE))
    }
}
