//! Moves a world's counters close to wraparound, for soak tests. Not a stable API.

use super::World;

#[doc(hidden)]
impl World {
    /// Makes every clock wrap 4,096 seconds from now, and the frame number pass 32 bits before
    /// that. Call it before the first step.
    pub fn age_clocks(&mut self) {
        // Add whole periods of the shortest clock, so that a timer that starts at zero is still
        // due.
        const WRAP: u64 = 1 << 32;
        let clock = &mut self.context.clock;
        clock.elapsed += crate::state::junctions::Turn::WRAP_TICKS - WRAP;
        clock.host_elapsed += crate::base::clock::HOST_BEAT_WRAP_TICKS - WRAP;
        clock.frame += WRAP - 4096;
    }

    /// Makes the generation of each freed handle and token wrap after a few more uses.
    pub fn age_handles(&mut self) {
        self.stubs.store.age_handles();
        self.actors.tokens.pool.age();
    }
}
