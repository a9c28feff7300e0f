//! The profile: where the time of each step went, thread by thread.

mod recorder;

use std::sync::Arc;

use crate::failure::Result;
use crate::figures::Population;
use crate::output::Draft;
use crate::simulation::Simulation;
pub use recorder::Recorder;

/// The buffer is flushed when it reaches this size.
const BUFFER_BYTES: usize = 1 << 16;
const IN_MEMORY: &str = "writing to memory cannot fail";

pub struct Profile {
    draft: Draft,
    recorder: Arc<Recorder>,
    text: Vec<u8>,
}

impl Profile {
    /// Starts profiling. The calling thread must step the simulation, from within its rayon pool.
    pub fn new(draft: Draft, simulation: &mut Simulation) -> Self {
        let name = |thread| {
            let role = if thread == current_thread() { " (steps)" } else { "" };
            format!("worker {thread}{role}")
        };
        let threads: Vec<String> = (0..rayon::current_num_threads()).map(name).collect();
        let recorder = Arc::new(Recorder::new(threads.len(), current_thread));
        simulation.record_with(recorder.clone());
        let mut text = Vec::new();
        recorder::write_start(&mut text, "throng", &threads).expect(IN_MEMORY);
        Self { draft, recorder, text }
    }

    /// Adds the simulation's last step.
    pub fn record(&mut self, simulation: &Simulation) -> Result<()> {
        let frame = simulation.world().frame();
        let Population { dots, stubs, actors } = Population::of(frame.stats());
        let counters = [("dots", dots), ("stubs", stubs), ("actors", actors)];
        self.recorder.write_step(&mut self.text, frame.number(), &counters).expect(IN_MEMORY);
        if self.text.len() >= BUFFER_BYTES {
            self.draft.write(&self.text)?;
            self.text.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        recorder::write_end(&mut self.text).expect(IN_MEMORY);
        self.draft.write(&self.text)?;
        self.draft.finish()
    }
}

fn current_thread() -> usize {
    rayon::current_thread_index().unwrap_or(0)
}
