//! Queries: access to all the rows that match some terms, or to one row by its handle.

#![allow(unsafe_code, reason = "borrows rows of opaque columns")]

use throng_layouts::{Isa, Pass};

use super::effects::Access;
use super::fetch::{Fetch, ReadOnly, Rows, calls};
use super::registry::Registry;
use super::tables::Tables;
use super::{Fault, Refusal};
use crate::Handle;

/// The terms of a query: one of these, or a tuple of up to twelve.
///
/// | For one row | For a run of rows | Matches stubs and entities that |
/// |---|---|---|
/// | `&T`, `&mut T` | `&[T]`, `&mut [T]` | have the component |
/// | `Option<&T>`, `Option<&mut T>` | `Option<&[T]>`, `Option<&mut [T]>` | may or may not have the component |
/// | [`Handle`] | [`Handles`](crate::systems::Handles) | exist |
/// | [`StubRef`](crate::systems::StubRef) | | are stubs |
/// | [`With<T>`](crate::systems::With), [`Without<T>`](crate::systems::Without) | the same | have the component, or lack it |
///
/// No query matches a stub that is pending or retired, or an entity before its first sync point.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query",
    note = "a query is a reference to a component, a Handle, a filter, or a tuple of these"
)]
pub trait QueryData: Fetch {}

impl<Q: Fetch> QueryData for Q {}

/// The stubs and entities that match `Q`, whatever phases they take part in. People come first,
/// then vehicles, then entities, in an order that is the same in every run.
///
/// As a system parameter, a query that writes keeps the system from being divided among threads.
pub struct Query<'w, Q: QueryData> {
    tables: Tables<'w>,
    state: Q::State,
    access: Access,
}

#[inline]
pub(crate) fn declare<Q: Fetch>(registry: &Registry) -> Result<(Q::State, Access), Refusal> {
    let mut access = Access::default();
    let state = Q::declare(&mut access, registry)?;
    access.finish(registry)?;
    if calls::are_mixed(Q::CALLS) { Err(Fault::MixedShapes.into()) } else { Ok((state, access)) }
}

impl<'w, Q: QueryData> Query<'w, Q> {
    /// # Safety
    /// While the query lives, nothing else may write what it reads, or use what it writes.
    #[inline(always)]
    pub(crate) unsafe fn new(tables: Tables<'w>, (state, access): (Q::State, Access)) -> Self {
        Self { tables, state, access }
    }

    /// The item of one stub or entity, if it matches.
    #[inline]
    pub fn get(&self, handle: Handle) -> Option<Q::Item<'w>>
    where
        Q: ReadOnly,
    {
        // SAFETY: the query is read-only.
        unsafe { self.item(handle) }
    }

    /// Like [`Self::get`], for a query that writes.
    #[inline]
    pub fn get_mut(&mut self, handle: Handle) -> Option<Q::Item<'_>> {
        // SAFETY: the item borrows the query exclusively.
        unsafe { self.item(handle) }
    }

    /// Whether a stub or entity matches.
    #[inline]
    pub fn contains(&self, handle: Handle) -> bool {
        self.tables.find(handle, &self.access).is_some()
    }

    /// The number of matching stubs and entities.
    pub fn count(&self) -> usize {
        self.tables.runs(self.access).map(|run| run.len).sum()
    }

    /// Iterates over the matching items.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Q::Item<'w>> + use<'w, Q>
    where
        Q: ReadOnly,
    {
        // SAFETY: the query is read-only.
        unsafe { self.items() }
    }

    /// Like [`Self::iter`], for a query that writes.
    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = Q::Item<'_>> {
        // SAFETY: the items borrow the query exclusively.
        unsafe { self.items() }
    }

    /// Calls a function with each matching item. This is the fastest way to iterate, because the
    /// loop is compiled for each instruction set, like a system's.
    #[inline]
    pub fn for_each<'a>(&'a mut self, each: impl FnMut(Q::Item<'a>)) {
        self.tables.0.context.simd.run(ForEach { query: self, each });
    }

    /// # Safety
    /// The item must not outlive the world. If it writes, no other item of that row may be alive.
    #[inline(always)]
    unsafe fn item<'a>(&self, handle: Handle) -> Option<Q::Item<'a>>
    where
        'w: 'a,
    {
        let run = self.tables.find(handle, &self.access)?;
        let rows = Rows { known: handle, ..Rows::new(run.start, 1) };
        // SAFETY: the run matches, and the callers of `new` and of this method uphold the rest.
        Some(unsafe { Q::get(Q::bind(self.state, &run), rows) })
    }

    /// # Safety
    /// As for [`Self::item`], for every row.
    #[inline(always)]
    unsafe fn items<'a>(&self) -> impl Iterator<Item = Q::Item<'a>> + use<'a, 'w, Q>
    where
        'w: 'a,
    {
        let (state, access) = (self.state, self.access);
        self.tables.runs(access).flat_map(move |run| {
            let bound = Q::bind(state, &run);
            Rows::by_call(&run, Q::CALLS).map(move |rows| {
                // SAFETY: the run matches and each row is visited once; the rest is as for `item`.
                unsafe { Q::get(bound, rows) }
            })
        })
    }
}

struct ForEach<'a, 'w, Q: QueryData, Each> {
    query: &'a mut Query<'w, Q>,
    each: Each,
}

impl<'a, Q: QueryData, Each: FnMut(Q::Item<'a>)> Pass for ForEach<'a, '_, Q, Each> {
    fn scalar(self) {
        self.batch::<throng_layouts::Scalar>();
    }

    #[inline(always)]
    fn batch<S: Isa>(mut self) {
        let Query { tables, state, access } = *self.query;
        tables.for_each_run(
            tables.whole(),
            &access,
            #[inline(always)]
            |run| {
                let bound = Q::bind(state, run);
                for rows in Rows::by_call(run, Q::CALLS) {
                    // SAFETY: the run matches, each row is visited once, and the query is borrowed
                    // exclusively.
                    (self.each)(unsafe { Q::get(bound, rows) });
                }
            },
        );
    }
}
