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

/// The messages whose targets are looked up, and fetched, before the first of them is delivered.
const MESSAGE_BATCH: usize = 64;

/// A function or closure that can be a system. Its parameters, up to twelve, may be:
///
/// | Parameter | Effect |
/// |---|---|
/// | The terms of a [`QueryData`](super::QueryData) | It is called for each row that matches, or for each run of rows if they are slices. With none it is called once. |
/// | [`Message<M>`](crate::systems::Message) | It is called for each message whose target matches. |
/// | [`Sender<M>`](crate::systems::Sender) | Sends messages. |
/// | [`Query<Q>`](super::Query) | Reads or writes other rows. |
/// | [`Res<T>`](crate::systems::Res), [`ResMut<T>`](crate::systems::ResMut) | Reads or writes a resource. |
/// | [`Edit<T>`](crate::systems::Edit), [`Create<B>`](crate::systems::Create), [`Entities`](crate::systems::Entities) | Changes structure at the next sync point. |
/// | [`Commands`](crate::systems::Commands) | Gives the kernel commands. |
/// | [`Time`](super::Time), [`Random`](crate::systems::Random), [`Crowd`](crate::systems::Crowd) | Reads the world. |
///
/// It returns nothing, or a `bool`: false takes the entity out of the system's phase.
/// A closure may capture what never changes, such as a navigation mesh. One that changes what it
/// captures has an effect that the scheduler cannot order.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "a parameter, or the result, is not one that a system can have",
    note = "`throng::systems::IntoSystem` lists them; a component needs `#[derive(Component)]`"
)]
pub trait IntoSystem<Marker>: Function<Marker> {}

impl<F: Function<Marker>, Marker> IntoSystem<Marker> for F {}

/// How a system is set up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemOptions {
    /// What it is called in refusals, traces and drawings. By default it is the function's name.
    pub name: Option<&'static str>,
    /// The room in each of its queues, in place of [`Limits::queue_bytes`](crate::Limits).
    pub queue_bytes: Option<u32>,
    /// Keeps it on one thread, where it has the whole of its queues to fill.
    pub is_serial: bool,
}

impl SystemOptions {
    /// With a name.
    pub const fn named(self, name: &'static str) -> Self {
        Self { name: Some(name), ..self }
    }

    /// With this room in each queue.
    pub const fn with_queue_bytes(self, bytes: u32) -> Self {
        Self { queue_bytes: Some(bytes), ..self }
    }

    /// On one thread.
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
        // The first bound infers the parameters, and the second lets each call lend them anew.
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

/// A system with its types forgotten.
pub(crate) trait Work: Send + Sync {
    /// # Safety
    /// Nothing whose effects clash with this job's runs meanwhile.
    unsafe fn run(&self, job: &Job);
}

struct Typed<F: Function<Marker>, Marker> {
    function: F,
    state: <F::Params as Param>::State,
    /// The outbox of those that leave, and the flag of the phase.
    leavers: Option<(usize, Phases)>,
    marker: PhantomData<fn() -> Marker>,
}

/// A system's work, its effects, and whether it is called for rows.
pub(crate) type Declared = (Box<dyn Work>, Effects, bool);

/// Checks a function's parameters.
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

/// A function's name without its module, or a closure's with that of the function that it is in.
pub(crate) fn name_of<F>() -> &'static str {
    let name = std::any::type_name::<F>();
    // A method's path has its type's own, which may be generic, between angle brackets.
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

/// Calls a function throughout one job. It is made only within [`Work::run`].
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
        // SAFETY: the rows match, the items end with the call, and the rest was promised to `run`.
        let items = unsafe { F::Params::get(&mut self.open, bound, call) };
        if !self.function.call(items).stays()
            && let Some((writer, phase)) = &mut self.leavers
        {
            queue(&mut writer.appender(), handle(), Op::Leave, phase.bits());
        }
    }
}

/// The loop over rows. As a pass it is compiled for each instruction set, with the function inside.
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
        // A function that takes slices would see the difference, and so how many threads there are.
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
    /// Messages come in no order of rows, so each waits for memory twice: for its handle, and then
    /// for its row. Both are asked for a batch ahead.
    #[inline(always)]
    fn deliver(&self, job: &Job, is_fetching: bool) {
        let finder = Finder::new(job.world, &job.system.effects.rows);
        let stride = mail::letter_bytes(F::Params::MESSAGE_BYTES);
        let mut caller = Caller::new(self, job);
        let (mut memo, mut found) = (Memo::new(), [None; MESSAGE_BATCH]);
        for (first, letters) in job.letters() {
            let mut batches = letters.chunks(stride * MESSAGE_BATCH).enumerate().peekable();
            while let Some((batch, letters)) = batches.next() {
                if is_fetching && let Some((_, coming)) = batches.peek() {
                    coming
                        .chunks_exact(stride)
                        .for_each(|letter| finder.fetch(mail::open(letter).0));
                }
                for (letter, found) in letters.chunks_exact(stride).zip(&mut found) {
                    *found = memo.find(&finder, mail::open(letter).0, |run| {
                        F::Params::bind(self.state, run)
                    });
                    if is_fetching && let Some((bound, row)) = *found {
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
