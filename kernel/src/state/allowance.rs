//! Converts a rate limit into the amount of work allowed in one step.

use throng_derive::Persist;

use crate::state::Context;
use crate::state::report::Report;
use crate::{HeldBack, Rate};

#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Allowance {
    limit: HeldBack,
    pub left: u32,
    /// Work that the limit allows in this step, but that a paced fill defers.
    withheld: u32,
    /// The fraction that carries over, so that a low rate holds at any frame rate.
    pub fraction: f32,
}

impl Allowance {
    pub const fn new(limit: HeldBack) -> Self {
        Self { limit, left: 0, withheld: 0, fraction: 0.0 }
    }

    pub fn renew(&mut self, rate: Rate, dt: f32) {
        let earned = rate.per_second * dt + self.fraction;
        self.left = (earned as u32).min(rate.per_step);
        (self.withheld, self.fraction) = (0, earned.fract());
    }

    /// Like [`Self::renew`], but with the limit raised during an instant fill.
    pub fn renew_for(&mut self, rate: Rate, context: &Context) {
        self.renew(rate, context.view.dt_seconds as f32);
        if context.view.fill.is_active {
            self.left = rate.per_step.saturating_mul(context.config.limits.fill_boost);
        }
    }

    /// Caps the remaining allowance at `pace`, and defers the rest.
    pub fn withhold(&mut self, pace: u32) {
        let all = self.left + self.withheld;
        self.left = all.min(pace);
        self.withheld = all - self.left;
    }

    /// If the allowance is used up, releases one deferred unit for urgent work.
    #[inline]
    pub fn release_one(&mut self) {
        if self.left == 0 && self.withheld > 0 {
            (self.left, self.withheld) = (1, self.withheld - 1);
        }
    }

    /// Whether any allowance is left. If not, reports that the limit was reached.
    #[inline]
    pub fn has_one(&self, report: &mut Report) -> bool {
        if self.left == 0 {
            report.hold_back(self.limit);
        }
        self.left > 0
    }

    #[inline]
    pub fn spend(&mut self) {
        self.left = self.left.saturating_sub(1);
    }
}
