//! Checks the parts of the view that persist from one step to the next.

use super::{View, Watcher};
use crate::base::error::{Error, ensure};
use crate::state::validate::{MAX_POSITION_M, are_at_most, are_within};
use crate::{City, Limits};

/// The minimum scale of an observer's range can need a fit this large.
const MAX_FIT: f32 = 1.0e12;

impl View {
    pub fn validate(&self, city: &City, limits: &Limits) -> Result<(), Error> {
        let is_sound = |watcher: &Watcher| {
            watcher.observer.check().is_ok()
                && watcher.filled_for.is_none_or(|steps| steps < 1 << 16)
                && [watcher.sight.eye, watcher.position]
                    .iter()
                    .all(|it| are_at_most(&it.to_array(), MAX_POSITION_M))
        };
        ensure(self.watchers.iter().all(is_sound), "view.watchers", "each must be in range")?;
        let is_in_range = are_within(&self.stub_fit.values(), 0.0..=MAX_FIT)
            && are_within(&self.dot_share.values(), 0.0..=1.0);
        ensure(is_in_range, "view", "its multipliers must be in range")?;
        let (coverage, observers) = (&self.coverage, self.watchers.len());
        let is_sound = coverage.fits(city, observers.max(limits.observers as usize))
            && coverage.refers_only_to(observers, coverage.cells.len())
            && coverage.groups.count() <= self.bounds.len();
        ensure(is_sound, "view.coverage", "it must match the city's cells and the observers")?;
        let is_sound = self.proxies.is_sound(observers, coverage.groups.count());
        ensure(is_sound, "view.proxies", "they must match the observers and their groups")?;
        ensure(self.bodies.is_sound(city), "view.bodies", "each cell's list must terminate")
    }
}
