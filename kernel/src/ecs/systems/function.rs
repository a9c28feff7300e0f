//! Turns a function into a system: the loops that call it for rows, slices and messages.

#![allow(unsafe_code, reason = "borrows rows of opaque columns")]

use std::marker::PhantomData;

use throng_layouts::{Isa, Pass, Writer};

use super::changes::record::Op;
use super::effects::{Effects, Outgoing};
use super::fetch::{Rows, calls, for_tuples};
use super::params::queues::queue;
use super::params::{All, Call, Param};
use super::registry::Registry;
use super::tables::{CHUNK_ROWS, Chunk, Finder, Memo, Tables};
use super::{Fault, Phases, Refusal, mail};
use crate::Handle;
use crate::ecs::job::{Job, Share};

/// The number of messages whose targets are looked up and prefetched before the first is delivered.
const MESSAGE_BATCH: usize = 64;

/// A function or closure that can be a system. Its parameters, up to twelve, may be:
///
/// | Parameter | Effect |
/// |---|---|
/// | The terms of a [`QueryData`](super::QueryData) | The system is called for each matching row, or for each run of rows if the terms are slices. Without terms, it is called once. |
/// | [`Message<M>`](crate::systems::Message) | The system is called for each message whose target matches. |
/// | [`Sender<M>`](crate::systems::Sender) | Sends messages. |
/// | [`Query<Q>`](super::Query) | Reads or writes other rows. |
/// | [`Res<T>`](crate::systems::Res), [`ResMut<T>`](crate::systems::ResMut) | Reads or writes a resource. |
/// | [`Edit<T>`](crate::systems::Edit), [`Create<B>`](crate::systems::Create), [`Entities`](crate::systems::Entities) | Makes structural changes at the next sync point. |
/// | [`Commands`](crate::systems::Commands) | Submits commands to the kernel. |
/// | [`Time`](super::Time), [`Random`](crate::systems::Random), [`Crowd`](crate::systems::Crowd) | Reads the world. |
///
/// A system returns nothing, or a `bool`, where false removes the entity from the system's phase. A
/// closure may capture immutable data, such as a navigation mesh. If it mutates captured data, the
/// scheduler cannot order that effect.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "a parameter type or the return type is not valid for a system",
    note = "`throng::systems::IntoSystem` lists the valid types; a component needs `#[derive(Component)]`"
)]
pub trait IntoSystem<Marker>: Function<Marker> {}

impl<F: Function<Marker>, Marker> IntoSystem<Marker> for F {}

/// Options for a system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemOptions {
    /// The system's name in refusals, traces and schedule drawings. The default is the function's
    /// name.
    pub name: Option<&'static str>,
    /// The capacity of each of the system's queues, overriding
    /// [`Limits::queue_bytes`](crate::Limits).
    pub queue_bytes: Option<u32>,
    /// Runs the system on one thread, where it can use the full capacity of its queues.
    pub is_serial: bool,
}

impl SystemOptions {
    /// Returns these options with a name.
    pub const fn named(self, name: &'static str) -> Self {
        Self { name: Some(name), ..self }
    }

    /// Returns these options with this capacity for each queue.
    pub const fn with_queue_bytes(self, bytes: u32) -> Self {
        Self { queue_bytes: Some(bytes), ..self }
    }

    /// Returns these options with `is_serial` set.
    pub const fn serial(self) -> Self {
        Self { is_serial: true, ..self }
    }
}

pub trait Function<Marker>: Send + Sync + 'static {
    type Params: Param;
    type Outcome: Outcome;

    fn call(&self, items: <Self::Params as Param>::Item<'_>) -> Self::Outcome;
}

pub trait Outcome {
    const CAN_LEAVE: bool;

    fn stays(self) -> bool;
}

impl Outcome for () {
    const CAN_LEAVE: bool = false;

    #[inline(always)]
    fn stays(self) -> bool {
        true
    }
}

impl Outcome for bool {
    const CAN_LEAVE: bool = true;

    #[inline(always)]
    fn stays(self) -> bool {
        self
    }
}

macro_rules! function {
    ($($param:ident $index:tt)*) => {
        // The first bound infers the parameter types, and the second lets each call borrow them
        // afresh.
        impl<Func, Out: Outcome, $($param: Param),*> Function<fn($($param),*) -> Out> for Func
        where
            Func: Fn($($param),*) -> Out + Fn($($param::Item<'_>),*) -> Out + Send + Sync + 'static,
        {
            type Params = All<($($param,)*)>;
            type Outcome = Out;

            #[inline(always)]
            #[allow(unused_variables, reason = "there may be none")]
            fn call(&self, items: ($($param::Item<'_>,)*)) -> Out {
                #[inline(always)]
                fn by_items<Out, $($param),*>(function: &impl Fn($($param),*) -> Out, items: ($($param,)*)) -> Out {
                    function($(items.$index),*)
                }
                by_items(self, items)
            }
        }
    };
}
function!();
for_tuples!(function);

/// A type-erased system.
pub(crate) trait Work: Send + Sync {
    /// # Safety
    /// No job whose effects conflict with this job's may run at the same time.
    unsafe fn run(&self, job: &Job);
}

struct Typed<F: Function<Marker>, Marker> {
    function: F,
    state: <F::Params as Param>::State,
    /// The outbox for rows that leave the phase, and the phase's flag.
    leavers: Option<(usize, Phases)>,
    marker: PhantomData<fn() -> Marker>,
}

/// A system's work, its effects, and whether it is called for rows.
pub(crate) type Declared = (Box<dyn Work>, Effects, bool);

/// Validates a function's parameters, and collects their effects.
pub(crate) fn declare<F: Function<Marker>, Marker: 'static>(
    function: F,
    phase: Phases,
    registry: &mut Registry,
) -> Result<Declared, Refusal> {
    let (mut effects, calls) = (Effects::default(), F::Params::CALLS);
    let state = F::Params::declare(&mut effects, registry)?;
    effects.rows.without |= u128::from(phase.bits());
    effects.rows.finish(registry)?;
    effects.check(registry)?;
    let leavers = match F::Outcome::CAN_LEAVE {
        _ if calls::are_mixed(calls) => return Err(Fault::MixedShapes.into()),
        true if calls == 0 || calls & calls::BY_SLICE != 0 => {
            return Err(Fault::NobodyToLeave.into());
        }
        true => Some((effects.add_outbox(Outgoing::Leavers)?, phase)),
        false => None,
    };
    Ok((Box::new(Typed { function, state, leavers, marker: PhantomData }), effects, calls != 0))
}

/// A function's name without its module path. For a closure, the name of the enclosing function.
pub(crate) fn name_of<F>() -> &'static str {
    let name = std::any::type_name::<F>();
    // A method's path contains its type's path, which may be generic, between angle brackets.
    let (mut depth, mut start) = (0, 0);
    for (at, byte) in name.bytes().enumerate() {
        match byte {
            b'<' => depth += 1,
            b'>' if !name[..at].ends_with('-') => depth -= 1,
            b':' if depth == 0 && !name[at + 1..].starts_with([':', '{', '<']) => start = at + 1,
            _ => {}
        }
    }
    name[start..].split(['<', ':']).next().unwrap_or(name)
}

impl<F: Function<Marker>, Marker> Work for Typed<F, Marker> {
    unsafe fn run(&self, job: &Job) {
        let calls = F::Params::CALLS;
        if calls & calls::BY_MESSAGE != 0 {
            match job.world.runtime.prefetches {
                false if cfg!(feature = "bench-internals") => self.deliver(job, false),
                _ => self.deliver(job, true),
            }
        } else if calls != 0 {
            job.world.context.simd.run(Sweep { system: self, job });
        } else {
            let run = Tables(job.world).no_rows();
            Caller::new(self, job).call(
                F::Params::bind(self.state, &run),
                Call::new(Rows::new(0, 0)),
                || Handle::NULL,
            );
        }
    }
}

/// Calls a function for the duration of one job. It is created only within [`Work::run`].
struct Caller<'s, 'w, F: Function<Marker>, Marker> {
    function: &'s F,
    open: <F::Params as Param>::Open<'w>,
    leavers: Option<(Writer<'w, u8>, Phases)>,
}

impl<'s, 'w, F: Function<Marker>, Marker> Caller<'s, 'w, F, Marker> {
    #[inline(always)]
    fn new(system: &'s Typed<F, Marker>, job: &Job<'w>) -> Self {
        let leavers = system.leavers.filter(|_| F::Outcome::CAN_LEAVE);
        Self {
            function: &system.function,
            open: F::Params::open(system.state, job),
            leavers: leavers.map(|(outbox, phase)| (job.writer(outbox), phase)),
        }
    }

    #[inline(always)]
    fn call(
        &mut self,
        bound: <F::Params as Param>::Bound<'w>,
        call: Call,
        handle: impl FnOnce() -> Handle,
    ) {
        // SAFETY: the rows match, the items do not outlive the call, and the caller of `run`
        // guarantees that there is no conflicting job.
        let items = unsafe { F::Params::get(&mut self.open, bound, call) };
        if !self.function.call(items).stays()
            && let Some((writer, phase)) = &mut self.leavers
        {
            queue(&mut writer.appender(), handle(), Op::Leave, phase.bits());
        }
    }
}

/// The loop over rows. It is a `Pass`, so it is compiled for each instruction set, with the
/// function inlined.
struct Sweep<'a, 'w, F: Function<Marker>, Marker> {
    system: &'a Typed<F, Marker>,
    job: &'a Job<'w>,
}

impl<F: Function<Marker>, Marker> Pass for Sweep<'_, '_, F, Marker> {
    fn scalar(self) {
        self.batch::<throng_layouts::Scalar>();
    }

    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { system, job } = self;
        let Share::Chunks(chunks) = job.share else { return };
        let (mut caller, access) = (Caller::new(system, job), &job.system.effects.rows);
        // Never merge chunks for a function that takes slices: the slice lengths would depend on
        // the thread count.
        let are_one = |a: &(Chunk, _), b: &(Chunk, _)| {
            F::Params::CALLS & calls::BY_SLICE == 0 && a.0.is_followed_by(b.0)
        };
        let chunks =
            chunks.chunk_by(are_one).map(|chunks| (chunks[0].0, chunks.len() * CHUNK_ROWS));
        Tables(job.world).for_each_run(
            chunks,
            access,
            #[inline(always)]
            |run| {
                let bound = F::Params::bind(system.state, run);
                for rows in Rows::by_call(run, F::Params::CALLS) {
                    caller.call(bound, Call::new(rows), || run.handle(rows.start));
                }
            },
        );
    }
}

impl<F: Function<Marker>, Marker> Typed<F, Marker> {
    /// Messages arrive in no row order, so each can miss the cache twice: for its handle, and then
    /// for its row. Both are prefetched a batch ahead.
    #[inline(always)]
    fn deliver(&self, job: &Job, is_prefetching: bool) {
        let finder = Finder::new(job.world, &job.system.effects.rows);
        let stride = mail::letter_bytes(F::Params::MESSAGE_BYTES);
        let mut caller = Caller::new(self, job);
        let (mut memo, mut found) = (Memo::new(), [None; MESSAGE_BATCH]);
        for (first, letters) in job.letters() {
            let mut batches = letters.chunks(stride * MESSAGE_BATCH).enumerate().peekable();
            while let Some((batch, letters)) = batches.next() {
                if is_prefetching && let Some((_, coming)) = batches.peek() {
                    coming
                        .chunks_exact(stride)
                        .for_each(|letter| finder.prefetch(mail::open(letter).0));
                }
                for (letter, found) in letters.chunks_exact(stride).zip(&mut found) {
                    *found = memo.find(&finder, mail::open(letter).0, |run| {
                        F::Params::bind(self.state, run)
                    });
                    if is_prefetching && let Some((bound, row)) = *found {
                        F::Params::prefetch(bound, row);
                    }
                }
                let ordinals = first + batch * MESSAGE_BATCH..;
                for ((letter, found), ordinal) in
                    letters.chunks_exact(stride).zip(&found).zip(ordinals)
                {
                    let Some((bound, start)) = *found else { continue };
                    let (known, message) = mail::open(letter);
                    let rows = Rows { start, len: 1, known };
                    caller.call(bound, Call { rows, message, ordinal }, || known);
                }
            }
        }
    }
}
