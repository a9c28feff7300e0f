//! Measures how much of a step can run in parallel. It uses only the kernel's `Executor` trait, so it works on
//! one core and needs no other kernel support.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use rayon::prelude::*;
use serde::Serialize;
use throng::Executor;

use crate::failure::Result;
use crate::simulation::Simulation;

/// The kernel does not call an executor that has one worker, so the probe claims this many.
const CLAIMED_WORKERS: usize = 16;

#[derive(Serialize)]
pub struct Scaling {
    /// The share of the steps' time that is not inside parallel jobs, from 0 to 1.
    pub serial_share: f64,
    /// Upper bounds from Amdahl's law, which ignores uneven jobs and memory bandwidth.
    pub speed_up_8_cores: f64,
    pub speed_up_16_cores: f64,
}

impl Scaling {
    fn of(step_ms: f64, in_jobs_ms: f64) -> Self {
        let serial_share = 1.0 - in_jobs_ms / step_ms;
        let speed_up = |cores: f64| 1.0 / (serial_share + (1.0 - serial_share) / cores);
        Self { serial_share, speed_up_8_cores: speed_up(8.0), speed_up_16_cores: speed_up(16.0) }
    }
}

/// Runs `frames` more steps (at least one), with every job on the calling thread.
pub fn measure(simulation: &mut Simulation, frames: u32) -> Result<Scaling> {
    let probe = Arc::new(Probe::default());
    simulation.world_mut().set_executor(probe.clone());
    let step_ms = (0..frames).map(|_| simulation.step()).sum::<Result<f64>>();
    simulation.world_mut().set_executor(Arc::new(CurrentPool));
    Ok(Scaling::of(step_ms?, probe.in_jobs_ns.load(Ordering::Relaxed) as f64 / 1.0e6))
}

/// Runs jobs one after another, and adds up their time.
#[derive(Default)]
struct Probe {
    in_jobs_ns: AtomicU64,
}

impl Executor for Probe {
    fn workers(&self) -> usize {
        CLAIMED_WORKERS
    }

    fn run(&self, tasks: usize, job: &(dyn Fn(usize, usize) + Sync)) {
        let start = Instant::now();
        (0..tasks).for_each(|task| job(task, 0));
        // A single job keeps the other cores idle.
        if tasks > 1 {
            self.in_jobs_ns.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        }
    }
}

/// Runs jobs on the caller's rayon pool. Needed because a world's default executor cannot be restored.
struct CurrentPool;

impl Executor for CurrentPool {
    fn workers(&self) -> usize {
        rayon::current_num_threads()
    }

    fn run(&self, tasks: usize, job: &(dyn Fn(usize, usize) + Sync)) {
        let worker = || rayon::current_thread_index().unwrap_or(0);
        (0..tasks).into_par_iter().for_each(|task| job(task, worker()));
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_fifth_outside_jobs_predicts_four_times_the_speed_on_16_cores() {
        let scaling = Scaling::of(10.0, 8.0);
        assert!((scaling.serial_share - 0.2).abs() < 1.0e-9);
        assert!((scaling.speed_up_8_cores - 10.0 / 3.0).abs() < 1.0e-9);
        assert!((scaling.speed_up_16_cores - 4.0).abs() < 1.0e-9);
    }

    #[test]
    fn only_calls_with_several_jobs_count_as_parallel() {
        let probe = Probe::default();
        let job = |_, _| std::thread::sleep(Duration::from_millis(1));
        probe.run(1, &job);
        assert_eq!(probe.in_jobs_ns.load(Ordering::Relaxed), 0);
        probe.run(3, &job);
        assert!(probe.in_jobs_ns.load(Ordering::Relaxed) >= 3_000_000);
    }
}
