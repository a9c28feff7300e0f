//! The parameters of a system: how each declares its effects, and how it is constructed for a call.

#![allow(unsafe_code, reason = "borrows rows of opaque columns")]

pub(crate) mod queues;
pub(crate) mod shared;

use super::effects::{Access, Effects};
use super::fetch::{Fetch, Rows, for_tuples};
use super::registry::Registry;
use super::tables::{Run, Tables};
use super::{Query, QueryData, Refusal, query};
use crate::ecs::job::Job;
use crate::ecs::scope::Scope;

/// The rows and the message of one call of a system.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub(crate) rows: Rows,
    /// The packed message, if the call is for a message. `ordinal` is its index in the queue.
    pub(crate) message: &'a [u8],
    pub(crate) ordinal: usize,
}

impl Call<'_> {
    #[inline(always)]
    pub(crate) fn new(rows: Rows) -> Self {
        Self { rows, message: &[], ordinal: 0 }
    }
}

/// A parameter of a system. Query terms are parameters too, and go through the same stages.
pub trait Param {
    const CALLS: u8 = 0;
    /// The packed size of the message that the parameter receives.
    const MESSAGE_BYTES: usize = 0;
    type State: Copy + Send + Sync + 'static;
    /// The state that is constant for a whole job.
    type Open<'w>;
    type Bound<'w>: Copy;
    type Item<'a>;

    fn declare(effects: &mut Effects, registry: &mut Registry) -> Result<Self::State, Refusal>;

    fn open<'w>(state: Self::State, job: &Job<'w>) -> Self::Open<'w>;

    fn bind<'w>(state: Self::State, run: &Run<'w>) -> Self::Bound<'w>;

    #[inline(always)]
    fn prefetch(_bound: Self::Bound<'_>, _row: usize) {}

    /// # Safety
    /// As for [`Fetch::get`].
    unsafe fn get<'a, 'w: 'a>(
        open: &'a mut Self::Open<'w>,
        bound: Self::Bound<'w>,
        call: Call<'a>,
    ) -> Self::Item<'a>;
}

impl<T: Fetch> Param for T {
    const CALLS: u8 = T::CALLS;
    type State = T::State;
    type Open<'w> = ();
    type Bound<'w> = T::Bound<'w>;
    type Item<'a> = T::Item<'a>;

    fn declare(effects: &mut Effects, registry: &mut Registry) -> Result<T::State, Refusal> {
        T::declare(&mut effects.rows, registry)
    }

    #[inline(always)]
    fn open(_: T::State, _: &Job) {}

    #[inline(always)]
    fn bind<'w>(state: T::State, run: &Run<'w>) -> T::Bound<'w> {
        T::bind(state, run)
    }

    #[inline(always)]
    fn prefetch(bound: T::Bound<'_>, row: usize) {
        T::prefetch(bound, row);
    }

    #[inline(always)]
    unsafe fn get<'a, 'w: 'a>(
        _: &'a mut Self::Open<'w>,
        bound: Self::Bound<'w>,
        call: Call<'a>,
    ) -> Self::Item<'a> {
        // SAFETY: `Param::get` has the same contract as `Fetch::get`.
        unsafe { T::get(bound, call.rows) }
    }
}

/// Implements [`Param`] for a type that does not depend on the run of rows.
macro_rules! param {
    (
        impl[$($generics:tt)*] $type:ty => $item:ty $(, receives $bytes:expr)?;
        declare($effects:pat, $registry:pat) -> $state_type:ty $declare:block
        open($state:pat, $job:pat) -> $open_type:ty $open:block
        get($opened:pat, $call:pat) $get:block
    ) => {
        #[allow(unsafe_code, reason = "the signature of the trait's method")]
        impl<$($generics)*> $crate::ecs::systems::params::Param for $type {
            $(
                const CALLS: u8 = $crate::ecs::systems::fetch::calls::BY_MESSAGE;
                const MESSAGE_BYTES: usize = $bytes;
            )?
            type State = $state_type;
            type Open<'w> = $open_type;
            type Bound<'w> = ();
            type Item<'a> = $item;

            fn declare(
                $effects: &mut $crate::ecs::systems::effects::Effects,
                $registry: &mut $crate::ecs::systems::registry::Registry,
            ) -> Result<Self::State, $crate::ecs::systems::Refusal> $declare

            #[inline(always)]
            fn open<'w>($state: Self::State, $job: &$crate::ecs::job::Job<'w>) -> Self::Open<'w> $open

            #[inline(always)]
            fn bind(_: Self::State, _: &$crate::ecs::systems::tables::Run) {}

            #[inline(always)]
            unsafe fn get<'a, 'w: 'a>(
                $opened: &'a mut Self::Open<'w>,
                (): Self::Bound<'w>,
                $call: $crate::ecs::systems::params::Call<'a>,
            ) -> Self::Item<'a> $get
        }
    };
}
pub(crate) use param;

param! {
    impl[Q: QueryData] Query<'_, Q> => Query<'a, Q>;
    declare(effects, registry) -> (Q::State, Access) {
        query::declare::<Q>(registry).inspect(|&(_, access)| effects.queries.push(access))
    }
    open(declared, job) -> (Scope<'w>, Self::State) { (job.world, declared) }
    get(&mut (world, declared), _) {
        // SAFETY: the query's access was declared, and the caller guarantees that there is no
        // conflicting access.
        unsafe { Query::new(Tables(world), declared) }
    }
}

/// All the parameters of a function. A bare tuple would be treated as a single query.
pub struct All<T>(T);

macro_rules! all {
    ($($param:ident $index:tt)*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit, reason = "there may be none")]
        impl<$($param: Param),*> Param for All<($($param,)*)> {
            const CALLS: u8 = 0 $(| $param::CALLS)*;
            const MESSAGE_BYTES: usize = 0 $(+ $param::MESSAGE_BYTES)*;
            type State = ($($param::State,)*);
            type Open<'w> = ($($param::Open<'w>,)*);
            type Bound<'w> = ($($param::Bound<'w>,)*);
            type Item<'a> = ($($param::Item<'a>,)*);

            fn declare(effects: &mut Effects, registry: &mut Registry) -> Result<Self::State, Refusal> {
                Ok(($($param::declare(effects, registry)?,)*))
            }

            #[inline(always)]
            fn open<'w>(state: Self::State, job: &Job<'w>) -> Self::Open<'w> {
                ($($param::open(state.$index, job),)*)
            }

            #[inline(always)]
            fn bind<'w>(state: Self::State, run: &Run<'w>) -> Self::Bound<'w> {
                ($($param::bind(state.$index, run),)*)
            }

            #[inline(always)]
            fn prefetch(bound: Self::Bound<'_>, row: usize) {
                $($param::prefetch(bound.$index, row);)*
            }

            #[inline(always)]
            unsafe fn get<'a, 'w: 'a>(
                open: &'a mut Self::Open<'w>,
                bound: Self::Bound<'w>,
                call: Call<'a>,
            ) -> Self::Item<'a> {
                // SAFETY: the parameters were checked against each other, and the caller upholds
                // the rest of the contract.
                unsafe { ($($param::get(&mut open.$index, bound.$index, call),)*) }
            }
        }
    };
}
all!();
for_tuples!(all);
