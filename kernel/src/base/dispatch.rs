//! Distributes the kernel's and the host's jobs over threads, and reports them to the profiler.
//! Jobs that are dispatched together cannot see each other's effects, so every order gives the same
//! result.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::base::phase::Phase;

/// A host's job system. Jobs never wait, nest or use thread-locals, so it may run them on fibers.
pub trait Executor: Send + Sync {
    /// How many jobs can run at once. It only sets how finely work is divided.
    fn workers(&self) -> usize;

    /// Calls `job(task, worker)` once for each task below `tasks`, in any order and on any thread,
    /// and returns when all are done. `worker` is the index of the worker that runs it.
    fn run(&self, tasks: usize, job: &(dyn Fn(usize, usize) + Sync));
}

/// Is notified when each span of a step begins and ends, on the thread that runs it. Spans on one
/// thread nest.
pub trait Profiler: Send + Sync {
    /// Called when a span begins.
    fn begin(&self, span: Span);
    /// Called when a span ends.
    fn end(&self, span: Span);
}

/// A clock that the host provides, because the kernel has none. Any `Fn() -> Duration` implements
/// it.
pub trait Stopwatch: Send + Sync {
    /// The time since some fixed moment.
    fn read(&self) -> Duration;
}

impl<F: Fn() -> Duration + Send + Sync> Stopwatch for F {
    fn read(&self) -> Duration {
        self()
    }
}

/// A profiled section of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// The name of the phase, or of the system.
    pub name: &'static str,
    /// The phase that contains the span.
    pub phase: Phase,
    /// The span's granularity.
    pub kind: SpanKind,
    /// The executor's worker, or none if the span runs without the executor.
    pub worker: Option<u32>,
}

/// The granularity of a span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum SpanKind {
    /// A phase. A host phase without systems has no span.
    Phase,
    /// A kernel pass, a sync point, or a host system that is not divided into jobs.
    System,
    /// One job of a divided system. The chunks of the host's systems are interleaved, so the only
    /// span that encloses them is their phase's.
    Chunk,
}

/// Uses the rayon pool that the step is called in, or else only the calling thread. Entering a pool
/// from outside would allocate, and starting a pool is the host's decision.
struct Ambient;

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

/// The parts are stored on the stack, so that dividing work allocates nothing.
const MAX_PARTS: usize = 32;
/// Having more parts than workers balances parts that take unequal time.
const PARTS_PER_WORKER: usize = 2;
/// Like `PARTS_PER_WORKER`, for the host's systems, whose costs vary more.
const HOST_PARTS_PER_WORKER: usize = 4;

pub(crate) struct Dispatcher {
    pub executor: Arc<dyn Executor>,
    pub profiler: Option<Arc<dyn Profiler>>,
    pub stopwatch: Option<Arc<dyn Stopwatch>>,
    /// The kernel pass that is running. Its parts take its name in the profiler.
    pub running: Option<Span>,
}

impl Dispatcher {
    pub fn new() -> Self {
        Self { executor: Arc::new(Ambient), profiler: None, stopwatch: None, running: None }
    }

    #[inline]
    pub fn begin(&self, span: Span) {
        self.profiler.as_ref().inspect(|profiler| profiler.begin(span));
    }

    #[inline]
    pub fn end(&self, span: Span) {
        self.profiler.as_ref().inspect(|profiler| profiler.end(span));
    }

    #[inline]
    pub fn trace(&self, span: Span, work: impl FnOnce()) {
        self.begin(span);
        work();
        self.end(span);
    }

    /// The number of items in each part: a multiple of `grain`, the smallest amount that is worth
    /// waking a thread for.
    pub fn part_len(&self, items: usize, grain: usize) -> usize {
        items.div_ceil(self.max_parts(PARTS_PER_WORKER)).max(1).next_multiple_of(grain)
    }

    /// Runs `work` on each part of a kernel pass. The parts must be sized by [`Self::part_len`].
    pub fn for_each_part<P: Send>(
        &self,
        parts: impl ExactSizeIterator<Item = P>,
        work: impl Fn(P) + Sync,
    ) {
        self.spread(parts, |part, worker| match self.running.filter(|_| worker.is_some()) {
            Some(span) => self.trace(Span { kind: SpanKind::Chunk, worker, ..span }, || work(part)),
            None => work(part),
        });
    }

    /// Fills `results` from `items`, part by part.
    pub fn map_parts<T: Sync, R: Send>(
        &self,
        items: &[T],
        results: &mut [R],
        grain: usize,
        work: impl Fn(&[T], &mut [R]) + Sync,
    ) {
        let len = self.part_len(items.len(), grain);
        self.for_each_part(items.chunks(len).zip(results.chunks_mut(len)), |(items, results)| {
            work(items, results)
        });
    }

    /// Runs each of `tasks` tasks once. The first `long_tasks` tasks may be long, so they are distributed
    /// round-robin. The rest are given out in contiguous ranges, matching their order in memory.
    pub fn distribute(
        &self,
        tasks: usize,
        long_tasks: usize,
        work: impl Fn(Range<usize>, Option<u32>) + Sync,
    ) {
        let parts =
            if tasks > 1 { tasks.min(self.max_parts(HOST_PARTS_PER_WORKER)) } else { tasks };
        let edge = |part: usize| match parts == tasks {
            true => part.max(long_tasks),
            false => long_tasks + (tasks - long_tasks) * part / parts,
        };
        self.spread(0..parts, |part, worker| {
            (part..long_tasks).step_by(parts).for_each(|task| work(task..task + 1, worker));
            work(edge(part)..edge(part + 1), worker);
        });
    }

    fn max_parts(&self, per_worker: usize) -> usize {
        let workers = self.executor.workers();
        if workers > 1 { workers.saturating_mul(per_worker).min(MAX_PARTS) } else { 1 }
    }

    /// Runs each part exactly once, even if the host's executor skips or repeats a task.
    fn spread<P: Send>(
        &self,
        parts: impl ExactSizeIterator<Item = P>,
        work: impl Fn(P, Option<u32>) + Sync,
    ) {
        let count = parts.len();
        if count <= 1 {
            return parts.for_each(|part| work(part, None));
        }
        let mut parts = parts.fuse();
        let waiting: [Mutex<Option<P>>; MAX_PARTS] =
            std::array::from_fn(|_| Mutex::new(parts.next()));
        let job = |task: usize, worker: Option<u32>| {
            if let Some(part) = waiting.get(task).and_then(|part| part.lock().ok()?.take()) {
                work(part, worker);
            }
        };
        self.executor.run(count, &|task, worker| job(task, Some(worker as u32)));
        (0..count).for_each(|task| job(task, None));
    }
}
