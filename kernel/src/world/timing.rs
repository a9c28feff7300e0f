//! Times the phases of a step with a stopwatch that the host provides. No reading affects the
//! state.

use std::sync::Arc;

use super::World;
use crate::{Phase, Stopwatch};

/// # Timing
impl World {
    /// Sets the stopwatch with which every step fills in
    /// [`Stats::phase_seconds`](crate::Stats::phase_seconds). `None` turns the timing off.
    ///
    /// ```
    /// # fn lend(world: &mut throng::World) {
    /// let start = std::time::Instant::now();
    /// world.set_stopwatch(Some(std::sync::Arc::new(move || start.elapsed())));
    /// # }
    /// ```
    pub fn set_stopwatch(&mut self, stopwatch: Option<Arc<dyn Stopwatch>>) {
        self.context.dispatcher.stopwatch = stopwatch;
    }

    /// Whether a stopwatch has been set.
    pub fn has_stopwatch(&self) -> bool {
        self.context.dispatcher.stopwatch.is_some()
    }

    pub(super) fn read_stopwatch(&self) -> Option<std::time::Duration> {
        self.context.dispatcher.stopwatch.as_ref().map(|stopwatch| stopwatch.read())
    }

    /// Adds the time since a reading to a phase's total. The host's own work between calls is not
    /// counted.
    pub(super) fn add_phase_time(&mut self, phase: Phase, since: Option<std::time::Duration>) {
        if let Some((since, now)) = since.zip(self.read_stopwatch()) {
            self.report.stats.phase_seconds[phase as usize] +=
                now.saturating_sub(since).as_secs_f32();
        }
    }
}
