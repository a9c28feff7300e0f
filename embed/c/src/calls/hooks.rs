//! The host's callbacks: its job system, profiler, clock and routines.

use std::any::Any;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use throng::behaviour as native;
use throng::{Executor, Profiler};

use super::world::WORLDS;
use crate::boundary::failure::{self, Failure, Outcome, guard};
use crate::boundary::params::{Out, User};
use crate::mirror::all::*;
use crate::mirror::{Space, ToC, ToRust, zeroed};

/// Runs one task. `worker` is the index of the worker that runs it, and is used only for profiling.
pub type Job = Option<unsafe extern "C" fn(context: *mut c_void, task: u32, worker: u32)>;
/// Calls `job` once for each task from 0 to `tasks` - 1, in any order and on any threads, and returns
/// when all are done. Jobs never block or nest, so they may run on fibers.
pub type RunJobs =
    Option<unsafe extern "C" fn(user: User, tasks: u32, job: Job, context: *mut c_void)>;
/// Called when a part of a step begins or ends, on the thread that runs that part. The span's name is
/// valid for the life of the process.
pub type OnSpan = Option<unsafe extern "C" fn(user: User, span: *const Span)>;
/// Returns the time in nanoseconds since any fixed moment.
pub type ReadClock = Option<unsafe extern "C" fn(user: User) -> u64>;
/// Writes to `act` what a stub does until its next turn. An invalid act aborts the task. `memory` is 32
/// bytes of storage for this stub, initially zero. It is called on the thread that steps the world.
pub type Routine =
    Option<unsafe extern "C" fn(user: User, turn: *const Turn, memory: *mut c_void, act: *mut Act)>;

const MAX_THREADS: u32 = 256;

struct HostJobs {
    workers: u32,
    run: RunJobs,
    user: User,
}

/// A panic must not unwind through the host's job system, so it is stored here and resumed afterwards.
struct Dispatch<'a> {
    job: &'a (dyn Fn(usize, usize) + Sync),
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

unsafe extern "C" fn do_job(context: *mut c_void, task: u32, worker: u32) {
    // SAFETY: the host passes the context that it was given, and does so before its function returns.
    let Some(dispatch) = (unsafe { context.cast::<Dispatch>().as_ref() }) else { return };
    if let Err(panic) =
        catch_unwind(AssertUnwindSafe(|| (dispatch.job)(task as usize, worker as usize)))
    {
        *dispatch.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
    }
}

impl Executor for HostJobs {
    fn workers(&self) -> usize {
        self.run.map_or(1, |_| self.workers as usize)
    }

    fn run(&self, tasks: usize, job: &(dyn Fn(usize, usize) + Sync)) {
        let Some(run) = self.run else { return (0..tasks).for_each(|task| job(task, 0)) };
        let dispatch = Dispatch { job, panic: Mutex::new(None) };
        // SAFETY: the host guarantees that the function returns only when all tasks are done.
        unsafe {
            run(self.user, tasks as u32, Some(do_job), (&raw const dispatch).cast_mut().cast())
        };
        if let Some(panic) = dispatch.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
    }
}

#[cfg(not(target_family = "wasm"))]
fn own_threads(count: u32) -> Outcome<Arc<dyn Executor>> {
    struct Pool(rayon::ThreadPool);

    impl Executor for Pool {
        fn workers(&self) -> usize {
            self.0.current_num_threads()
        }

        fn run(&self, tasks: usize, job: &(dyn Fn(usize, usize) + Sync)) {
            use rayon::prelude::*;
            let job = |task| job(task, rayon::current_thread_index().unwrap_or(0));
            self.0.install(|| (0..tasks).into_par_iter().for_each(job));
        }
    }

    let pool = rayon::ThreadPoolBuilder::new().num_threads(count as usize).build();
    Ok(Arc::new(Pool(
        pool.map_err(|error| Failure::with_message(failure::Status::Unsupported, error))?,
    )))
}

#[cfg(target_family = "wasm")]
fn own_threads(_: u32) -> Outcome<Arc<dyn Executor>> {
    Err(Failure::new(failure::Status::Unsupported, "count", "must be 1 in WebAssembly"))
}

struct HostProfiler([OnSpan; 2], User);

impl HostProfiler {
    fn notify(&self, which: usize, span: throng::Span) {
        if let Some(callback) = self.0[which] {
            // SAFETY: the host guarantees a function with this signature.
            unsafe { callback(self.1, &Span::of(&span, &Space::native())) }
        }
    }
}

impl Profiler for HostProfiler {
    fn begin(&self, span: throng::Span) {
        self.notify(0, span);
    }

    fn end(&self, span: throng::Span) {
        self.notify(1, span);
    }
}

const TREES: [native::Tree; 4] =
    [native::Tree::Primary, native::Tree::Secondary, native::Tree::Movement, native::Tree::Motion];

struct HostRoutine<const TREE: usize>(Routine, User, throng::Axes);

impl<const TREE: usize> native::Routine for HostRoutine<TREE> {
    type Memory = [u64; 4];
    const TREE: native::Tree = TREES[TREE];

    fn act(&self, turn: &native::Turn, memory: &mut [u64; 4]) -> native::Act {
        let (space, mut act) = (Space::new(self.2), zeroed::<Act>());
        if let Some(routine) = self.0 {
            // SAFETY: the host guarantees a function with this signature.
            unsafe {
                routine(self.1, &Turn::of(turn, &space), memory.as_mut_ptr().cast(), &mut act)
            };
        }
        act.native(&space).unwrap_or(native::Act::Abort)
    }
}

/// Runs the parallel passes on the host's job system, which runs `workers` jobs at once. If `run` is
/// null, a step runs on the calling thread only, which is the default.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_executor(
    world: WorldId,
    workers: u32,
    run: RunJobs,
    user: User,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.world.set_executor(Arc::new(HostJobs { workers, run, user }));
            Ok(())
        })
    })
}

/// Runs the parallel passes on `count` threads that the world starts, from 1 to 256. With a count of 1,
/// they run on the calling thread.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_threads(world: WorldId, count: u32) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.world.set_executor(match count {
                1 => Arc::new(HostJobs { workers: 1, run: None, user: User(std::ptr::null_mut()) }),
                2..=MAX_THREADS => own_threads(count)?,
                _ => {
                    return Err(Failure::new(
                        failure::Status::Invalid,
                        "count",
                        "must be from 1 to 256",
                    ));
                }
            });
            Ok(())
        })
    })
}

/// Sets callbacks for the start and end of every phase, system and chunk. Null callbacks turn profiling
/// off.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_profiler(
    world: WorldId,
    begin: OnSpan,
    end: OnSpan,
    user: User,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.world.set_profiler(
                begin.or(end).map(|_| Arc::new(HostProfiler([begin, end], user)) as _),
            );
            Ok(())
        })
    })
}

/// Sets the clock that each step uses to time its phases. A null function turns timing off.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_stopwatch(
    world: WorldId,
    read: ReadClock,
    user: User,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.world.set_stopwatch(read.map(|read| {
                // SAFETY: the host guarantees a function with this signature.
                Arc::new(move || Duration::from_nanos(unsafe { read(user) })) as _
            }));
            Ok(())
        })
    })
}

/// Adds a routine: a task written by the host, which runs on the given tree. To assign it to a stub,
/// use the returned id in a task kind.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_add_routine(
    world: WorldId,
    tree: Tree,
    routine: Routine,
    user: User,
    id: Out<RoutineId>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (place, space, axes) = (id.open("id")?, held.space(), held.axes);
            routine.ok_or(Failure::new(failure::Status::Invalid, "routine", "is null"))?;
            let id = match tree.native(&space)? {
                native::Tree::Secondary => {
                    held.world.add_routine(HostRoutine::<1>(routine, user, axes))
                }
                native::Tree::Movement => {
                    held.world.add_routine(HostRoutine::<2>(routine, user, axes))
                }
                native::Tree::Motion => {
                    held.world.add_routine(HostRoutine::<3>(routine, user, axes))
                }
                _ => held.world.add_routine(HostRoutine::<0>(routine, user, axes)),
            }?;
            place.put(ToC::of(&id, &space))
        })
    })
}
