//! Warns, once per budget, when a budget keeps the streets emptier than their target.

use throng::{HeldBack, Kind, World};

use crate::console;
use crate::figures::grouped;

/// A budget that stays exhausted for this long is too small; a shorter spell may be transient.
const LASTING_SECONDS: f64 = 1.0;

#[derive(Default)]
pub struct Shortages {
    dots: Watch,
    stubs: Watch,
}

#[derive(Default)]
struct Watch {
    /// When the budget last had room, and whether it has held work back since.
    since_seconds: f64,
    has_held_back: bool,
    has_warned: bool,
}

impl Watch {
    /// Returns whether to warn now.
    fn note(&mut self, seconds: f64, is_spent: bool, holds_back: bool) -> bool {
        self.has_held_back = is_spent && (self.has_held_back || holds_back);
        if !is_spent {
            self.since_seconds = seconds;
        }
        let is_lasting = self.has_held_back && seconds - self.since_seconds > LASTING_SECONDS;
        is_lasting && !std::mem::replace(&mut self.has_warned, true)
    }
}

impl Shortages {
    /// Checks the last step.
    pub fn watch(&mut self, world: &World) {
        let (stats, seconds) = (world.frame().stats(), world.frame().time_seconds());
        let budgets = &world.config().budgets;
        // A range that can still shrink keeps the stubs at least one in 64 under their budget.
        let is_spent =
            |kind: Kind| stats.stubs[kind] + budgets.stubs[kind] / 128 >= budgets.stubs[kind];
        let holds_back = stats.held_back.contains(HeldBack::STUB_BUDGET);
        if self.stubs.note(seconds, Kind::ON_LANES.into_iter().any(is_spent), holds_back) {
            console::warn(&format!(
                "the budget of {} stubs empties the streets near the observers: raise --stubs, or stubs in [budgets]",
                grouped(budgets.stubs.total())
            ));
        }
        let is_thinned = !stats.filling && stats.held_back.contains(HeldBack::DOT_BUDGET);
        if self.dots.note(seconds, is_thinned, true) {
            console::warn(&format!(
                "the budget of {} dots thins the crowd in the distance: raise --dots, or dots in [budgets]",
                grouped(budgets.dots.total())
            ));
        }
    }
}
