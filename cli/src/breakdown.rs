//! Breaks a step's time down by phase, by pass, and into scheduler overhead.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use serde::Serialize;
use throng::{Phase, Profiler, Span, SpanKind, World};

use crate::figures::{FrameTimes, milliseconds};

/// Timing statistics for one phase or pass, over all steps.
#[derive(Serialize)]
pub struct Part {
    pub name: &'static str,
    pub mean: f64,
    #[serde(flatten)]
    pub times: FrameTimes,
}

#[derive(Serialize)]
pub struct Breakdown {
    pub phase_ms: Vec<Part>,
    pub pass_ms: Vec<Part>,
    /// The median time outside all passes. It includes reading the clock, so the true overhead is lower.
    pub scheduler_ms: f64,
}

/// Accumulates timings over many steps.
pub struct Tally {
    laps: Arc<Laps>,
    phases: Series,
    passes: Series,
    outside_ms: Vec<f64>,
}

/// The start time of the running pass, and the durations of the step's earlier passes. Passes never overlap.
struct Laps(Mutex<(Instant, Vec<(&'static str, f64)>)>);

#[derive(Default)]
struct Series(Vec<(&'static str, Vec<f64>)>);

impl Tally {
    /// Starts timing a world's steps.
    pub fn attach(world: &mut World) -> Self {
        let start = Instant::now();
        let laps = Arc::new(Laps(Mutex::new((start, Vec::new()))));
        world.set_stopwatch(Some(Arc::new(move || start.elapsed())));
        world.set_profiler(Some(laps.clone()));
        Self { laps, phases: Series::default(), passes: Series::default(), outside_ms: Vec::new() }
    }

    /// Adds the step that has just run.
    pub fn add(&mut self, world: &World, step_ms: f64) {
        let stats = world.frame().stats();
        for &phase in Phase::ALL {
            self.phases.add(phase.name(), f64::from(stats.phase_seconds(phase)) * 1.0e3);
        }
        let mut outside_ms = step_ms;
        for (name, ms) in self.laps.lock().1.drain(..) {
            self.passes.add(name, ms);
            outside_ms -= ms;
        }
        self.outside_ms.push(outside_ms);
    }

    /// Stops timing. At least one step must have been added.
    pub fn finish(self, world: &mut World) -> Breakdown {
        world.set_stopwatch(None);
        world.set_profiler(None);
        Breakdown {
            phase_ms: self.phases.parts(),
            pass_ms: self.passes.parts(),
            scheduler_ms: FrameTimes::of(self.outside_ms).p50,
        }
    }
}

impl Series {
    fn add(&mut self, name: &'static str, ms: f64) {
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, times_ms)) => times_ms.push(ms),
            None => self.0.push((name, vec![ms])),
        }
    }

    /// Omits phases and passes that never ran.
    fn parts(self) -> Vec<Part> {
        let parts = self.0.into_iter().map(|(name, times_ms)| Part {
            name,
            mean: times_ms.iter().sum::<f64>() / times_ms.len() as f64,
            times: FrameTimes::of(times_ms),
        });
        parts.filter(|part| part.mean > 0.0).collect()
    }
}

impl Laps {
    fn lock(&self) -> MutexGuard<'_, (Instant, Vec<(&'static str, f64)>)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_pass(span: Span) -> bool {
    span.kind == SpanKind::System || span.phase == Phase::TakeCommands
}

impl Profiler for Laps {
    fn begin(&self, span: Span) {
        if is_pass(span) {
            self.lock().0 = Instant::now();
        }
    }

    fn end(&self, span: Span) {
        if is_pass(span) {
            let (began, laps) = &mut *self.lock();
            laps.push((span.name, milliseconds(began.elapsed())));
        }
    }
}
