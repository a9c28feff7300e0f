//! What a host lends to a world: its job system, its profiler, its clock and its routines.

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

/// Does one task. `worker` is the index of the worker that runs it, which only a profiler sees.
pub type Job = Option<unsafe extern "C" fn(context: *mut c_void, task: u32, worker: u32)>;
/// Calls `job` once for each task below `tasks`, in any order and on any thread, and returns when all
/// are done. Jobs never wait or nest, so they may run on fibers.
pub type RunJobs =
    Option<unsafe extern "C" fn(user: User, tasks: u32, job: Job, context: *mut c_void)>;
/// Hears that a piece of a step begins or ends, on the thread that does it. Its name lasts for ever.
pub type OnSpan = Option<unsafe extern "C" fn(user: User, span: *const Span)>;
/// Gives the nanoseconds since some fixed moment.
pub type ReadClock = Option<unsafe extern "C" fn(user: User) -> u64>;
/// Writes what a stub does until its next turn; an act that is not valid aborts the task. `memory` is
/// 32 bytes of the stub's own, which start as zeros. It is called on the stepping thread.
pub type Routine =
    Option<unsafe extern "C" fn(user: User, turn: *const Turn, memory: *mut c_void, act: *mut Act)>;

const MAX_THREADS: u32 = 256;

struct HostJobs {
    workers: u32,
    run: RunJobs,
    user: User,
}

/// A panic must not unwind through the host's job system, so it waits here until that returns.
struct Dispatch<'a> {
    job: &'a (dyn Fn(usize, usize) + Sync),
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

unsafe extern "C" fn do_job(context: *mut c_void, task: u32, worker: u32) {
    // SAFETY: the host passes on what it was given, before its function returns.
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
        // SAFETY: the host promised a function that returns when all are done.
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
    Ok(Arc::new(Pool(pool.map_err(|error| Failure::telling(failure::Status::Unsupported, error))?)))
}

#[cfg(target_family = "wasm")]
fn own_threads(_: u32) -> Outcome<Arc<dyn Executor>> {
    Err(Failure::new(failure::Status::Unsupported, "count", "must be 1 in WebAssembly"))
}

struct HostProfiler([OnSpan; 2], User);

impl HostProfiler {
    fn tell(&self, which: usize, span: throng::Span) {
        if let Some(hear) = self.0[which] {
            // SAFETY: the host promised such a function.
            unsafe { hear(self.1, &Span::of(&span, &Space::native())) }
        }
    }
}

impl Profiler for HostProfiler {
    fn begin(&self, span: throng::Span) {
        self.tell(0, span);
    }

    fn end(&self, span: throng::Span) {
        self.tell(1, span);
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
            // SAFETY: the host promised such a function.
            unsafe {
                routine(self.1, &Turn::of(turn, &space), memory.as_mut_ptr().cast(), &mut act)
            };
        }
        act.native(&space).unwrap_or(native::Act::Abort)
    }
}

/// Runs the parallel passes on the host's job system, which runs `workers` jobs at once. With a null
/// function, a step keeps to the calling thread, as it does at first.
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

/// Runs them on so many threads of the world's own, from 1 to 256. One is the calling thread.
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

/// Tells a profiler of every phase, system and chunk from now on. Null functions stop that.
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

/// Has every step time its phases by the host's clock. A null function stops that.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_stopwatch(
    world: WorldId,
    read: ReadClock,
    user: User,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.world.set_stopwatch(read.map(|read| {
                // SAFETY: the host promised such a function.
                Arc::new(move || Duration::from_nanos(unsafe { read(user) })) as _
            }));
            Ok(())
        })
    })
}

/// Adds a task of the host's, which runs on a tree. It is given as a task kind with this id.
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
