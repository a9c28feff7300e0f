//! Spreads a pass over threads. Each part writes only its own slice, so any order gives one result.

use std::sync::Mutex;

/// A host's job system. Jobs never wait, nest or use thread-locals, so it may run them on fibers.
pub trait Executor: Send + Sync {
    /// How many jobs can run at once. It only sets how finely work is divided.
    fn workers(&self) -> usize;

    /// Calls `job(task, worker)` once for each task below `tasks`, in any order and on any thread,
    /// and returns when all are done. `worker` is the index of the worker that runs it.
    fn run(&self, tasks: usize, job: &(dyn Fn(usize, usize) + Sync));
}

/// Uses the rayon pool that the step is called in, or else the calling thread alone. Entering a
/// pool from outside would allocate, and starting one is the host's decision.
pub(crate) struct Ambient;

#[cfg(feature = "rayon")]
impl Executor for Ambient {
    fn workers(&self) -> usize {
        rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads())
    }

    fn run(&self, tasks: usize, job: &(dyn Fn(usize, usize) + Sync)) {
        use rayon::prelude::*;
        (0..tasks)
            .into_par_iter()
            .for_each(|task| job(task, rayon::current_thread_index().unwrap_or(0)));
    }
}

#[cfg(not(feature = "rayon"))]
impl Executor for Ambient {
    fn workers(&self) -> usize {
        1
    }

    fn run(&self, tasks: usize, job: &(dyn Fn(usize, usize) + Sync)) {
        (0..tasks).for_each(|task| job(task, 0));
    }
}

/// The parts wait on the stack, so that dividing work allocates nothing.
const MAX_PARTS: usize = 32;
/// More parts than workers even out parts that take unequal time.
const PARTS_PER_WORKER: usize = 2;

/// How many of `items` go in each part: whole `grain`s, which are worth waking a thread for.
pub(crate) fn part_len(executor: &dyn Executor, items: usize, grain: usize) -> usize {
    let workers = executor.workers();
    let parts =
        if workers > 1 { workers.min(MAX_PARTS / PARTS_PER_WORKER) * PARTS_PER_WORKER } else { 1 };
    items.div_ceil(parts).max(1).next_multiple_of(grain)
}

/// Does `work` on each of the parts that [`part_len`] led to.
pub(crate) fn for_each_part<P: Send>(
    executor: &dyn Executor,
    parts: impl ExactSizeIterator<Item = P>,
    work: impl Fn(P) + Sync,
) {
    let count = parts.len();
    if count <= 1 {
        return parts.for_each(work);
    }
    let mut parts = parts.fuse();
    let waiting: [Mutex<Option<P>>; MAX_PARTS] = std::array::from_fn(|_| Mutex::new(parts.next()));
    let job = |task: usize, _worker: usize| {
        let part = waiting.get(task).and_then(|part| part.lock().ok()?.take());
        part.map(&work);
    };
    executor.run(count, &job);
    // A task that the host's executor skipped is done here, rather than leave a hole in the state.
    (0..count).for_each(|task| job(task, 0));
}

/// Fills `results` from `items`, part by part.
pub(crate) fn map_parts<T: Sync, R: Send>(
    executor: &dyn Executor,
    items: &[T],
    results: &mut [R],
    grain: usize,
    work: impl Fn(&[T], &mut [R]) + Sync,
) {
    let len = part_len(executor, items.len(), grain);
    for_each_part(executor, items.chunks(len).zip(results.chunks_mut(len)), |(items, results)| {
        work(items, results)
    });
}
