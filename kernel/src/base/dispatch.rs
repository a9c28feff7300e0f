//! Spreads jobs over threads, the kernel's and the host's alike, and tells the profiler of them. Jobs
//! that are dispatched together cannot see each other, so any order gives one result.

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

/// Hears when each piece of a step begins and ends, on the thread that does it. On each thread the
/// spans nest.
pub trait Profiler: Send + Sync {
    /// A span begins.
    fn begin(&self, span: Span);
    /// It has ended.
    fn end(&self, span: Span);
}

/// A clock that the host lends, as the kernel has none. Any `Fn() -> Duration` is one.
pub trait Stopwatch: Send + Sync {
    /// The time since some fixed moment.
    fn read(&self) -> Duration;
}

impl<F: Fn() -> Duration + Send + Sync> Stopwatch for F {
    fn read(&self) -> Duration {
        self()
    }
}

/// A piece of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// The name of the phase, or of the system.
    pub name: &'static str,
    /// The phase that it is in.
    pub phase: Phase,
    /// How large a piece it is.
    pub kind: SpanKind,
    /// The executor's worker, unless it is done without the executor.
    pub worker: Option<u32>,
}

/// How large a piece of a step a span is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum SpanKind {
    /// A phase. A host phase without systems has none.
    Phase,
    /// A kernel's pass, a sync point, or a host's system that is not divided.
    System,
    /// One job of a system that is divided. The chunks of a host's systems are interleaved, so they
    /// have no span round them but their phase's.
    Chunk,
}

/// Uses the rayon pool that the step is called in, or else the calling thread alone. Entering a
/// pool from outside would allocate, and starting one is the host's decision.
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

/// The parts wait on the stack, so that dividing work allocates nothing.
const MAX_PARTS: usize = 32;
/// More parts than workers even out parts that take unequal time.
const PARTS_PER_WORKER: usize = 2;
/// The same for the host's systems, whose costs differ more.
const HANDS_PER_WORKER: usize = 4;

pub(crate) struct Dispatcher {
    pub executor: Arc<dyn Executor>,
    pub profiler: Option<Arc<dyn Profiler>>,
    pub stopwatch: Option<Arc<dyn Stopwatch>>,
    /// The kernel's pass that is running, whose parts are named after it.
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

    /// How many of `items` go in each part: whole `grain`s, which are worth waking a thread for.
    pub fn part_len(&self, items: usize, grain: usize) -> usize {
        items.div_ceil(self.most_parts(PARTS_PER_WORKER)).max(1).next_multiple_of(grain)
    }

    /// Does `work` on each of the parts of a kernel's pass that [`Self::part_len`] led to.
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

    /// Does each of so many tasks once. The first `lone` of them may be long, and are dealt out like
    /// cards. The rest go in runs, as their memory does.
    pub fn deal(&self, tasks: usize, lone: usize, work: impl Fn(Range<usize>, Option<u32>) + Sync) {
        let hands = if tasks > 1 { tasks.min(self.most_parts(HANDS_PER_WORKER)) } else { tasks };
        let edge = |hand: usize| match hands == tasks {
            true => hand.max(lone),
            false => lone + (tasks - lone) * hand / hands,
        };
        self.spread(0..hands, |hand, worker| {
            (hand..lone).step_by(hands).for_each(|task| work(task..task + 1, worker));
            work(edge(hand)..edge(hand + 1), worker);
        });
    }

    fn most_parts(&self, per_worker: usize) -> usize {
        let workers = self.executor.workers();
        if workers > 1 { workers.saturating_mul(per_worker).min(MAX_PARTS) } else { 1 }
    }

    /// Does each part exactly once, even if the host's executor skips or repeats a task.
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
