//! Measures what the scheduler costs: the part of a step that is in none of its passes.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use throng::{Phase, Profiler, Span, SpanKind};

use crate::failure::Result;
use crate::figures::{FrameTimes, milliseconds};
use crate::simulation::Simulation;

const FRAMES: usize = 61;

/// Adds up the time in passes, which never overlap.
struct Stopwatch(Mutex<(Instant, Duration)>);

impl Stopwatch {
    fn with<T>(&self, work: impl FnOnce(&mut (Instant, Duration)) -> T) -> T {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn is_pass(span: Span) -> bool {
    span.kind == SpanKind::System || span.phase == Phase::TakeCommands
}

impl Profiler for Stopwatch {
    fn begin(&self, span: Span) {
        if is_pass(span) {
            self.with(|(began, _)| *began = Instant::now());
        }
    }

    fn end(&self, span: Span) {
        if is_pass(span) {
            self.with(|(began, total)| *total += began.elapsed());
        }
    }
}

/// The median over some more steps, in milliseconds. Reading the clock is part of it, so the true
/// cost is less.
pub fn scheduler_ms(simulation: &mut Simulation) -> Result<f64> {
    let stopwatch = Arc::new(Stopwatch(Mutex::new((Instant::now(), Duration::ZERO))));
    simulation.set_profiler(stopwatch.clone());
    let outside_passes = |_| {
        let step_ms = simulation.step()?;
        Ok(step_ms - milliseconds(stopwatch.with(|(_, total)| std::mem::take(total))))
    };
    Ok(FrameTimes::of((0..FRAMES).map(outside_passes).collect::<Result<_>>()?).p50)
}
