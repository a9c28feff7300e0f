//! Whether a stub has a reason to despawn, and whether that reason's gate allows it. This is pure
//! policy: the retire phase acts on the result.

use crate::Reason;
use crate::state::stubs::course::Way;
use crate::state::view::{PopException, Transition};

/// The facts about one living stub.
#[derive(Clone, Copy, Debug)]
pub(super) struct Case {
    pub despawn_request: Option<Reason>,
    pub is_forced_out: bool,
    pub is_expendable: bool,
    /// Seen nearby recently.
    pub is_remembered: bool,
    pub is_out_of_range: bool,
    pub is_stuck: bool,
    pub way: Way,
    /// Too near an observer for a fade, seen or not.
    pub is_near: bool,
    pub transition: Transition,
    /// Whether the stub must despawn to meet the budget.
    pub is_over_budget: bool,
    /// Whether the budget has no room left for stubs that are kept only because they are
    /// remembered.
    pub is_tight: bool,
    /// In a zone or a volume that protects it.
    pub is_protected: bool,
    /// In a volume that is being cleared.
    pub is_cleared: bool,
    /// Savable, in a cell that is not loaded, and with room on the shelf.
    pub is_streamed_out: bool,
    /// A vehicle that is stopped permanently. It cannot become a dot, and it never fades.
    pub is_driverless: bool,
}

impl Case {
    /// The first reason that applies and whose gate is open, and how the stub despawns.
    pub fn verdict(&self) -> Option<(Reason, Transition)> {
        if self.despawn_request == Some(Reason::HostRequest) {
            let transition = if self.is_forced_out {
                self.transition.overridden(PopException::Forced)
            } else {
                self.transition
            };
            return Some((Reason::HostRequest, transition));
        }
        if self.is_streamed_out {
            return Some((Reason::StreamedOut, self.transition));
        }
        if self.is_driverless && !matches!(self.transition, Transition::Instant(_)) {
            return None;
        }
        let reasons = [
            self.is_out_of_range.then_some(Reason::OutOfRange),
            self.is_over_budget.then_some(Reason::PoolPressure),
            self.despawn_request,
            self.is_cleared.then_some(Reason::Cleared),
            (self.way == Way::DeadEnd).then_some(Reason::DeadEnd),
            (self.way == Way::Blocked).then_some(Reason::Blocked),
            self.is_stuck.then_some(Reason::Stuck),
        ];
        let reason = reasons
            .into_iter()
            .flatten()
            .find(|&reason| self.is_expendable && self.is_open(reason))?;
        Some((reason, self.transition))
    }

    fn is_open(&self, reason: Reason) -> bool {
        match reason {
            Reason::Cleared => true,
            Reason::Dismissed => !self.is_remembered,
            // Protection is overridden only by a budget that cannot be met in any other way.
            Reason::OutOfRange | Reason::PoolPressure if self.is_protected && !self.is_tight => {
                false
            }
            Reason::Blocked | Reason::Stuck | Reason::DeadEnd if self.is_protected => false,
            // The budget overrides memory, but only for stubs that are out of range.
            Reason::OutOfRange => !self.is_remembered || self.is_tight,
            Reason::Blocked | Reason::Stuck => {
                !self.is_remembered
                    && !self.is_near
                    && matches!(self.transition, Transition::Instant(_))
            }
            _ => !self.is_remembered,
        }
    }
}
