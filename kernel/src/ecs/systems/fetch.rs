//! The terms of a query, and how each term accesses its rows.
//!
//! A term hands out references into shared tables. This is sound because its declared access is
//! checked against the other terms at registration, and against other systems by the planner.

#![allow(unsafe_code, reason = "borrows rows of opaque columns")]

use std::marker::PhantomData;
use std::slice;

use throng_layouts::{Location, prefetch};

use super::effects::Access;
use super::registry::Registry;
use super::tables::{Home, Run};
use super::{Component, Refusal, tags};
use crate::{Handle, Kind, Stub};

/// Bit flags for how a term needs its function to be called.
pub(crate) mod calls {
    pub const BY_ROW: u8 = 1;
    pub const BY_SLICE: u8 = 1 << 1;
    pub const BY_MESSAGE: u8 = 1 << 2;
    /// By row, unless another term requires otherwise.
    pub const FILTERED: u8 = 1 << 3;

    pub const fn are_mixed(calls: u8) -> bool {
        calls & BY_SLICE != 0 && calls & (BY_ROW | BY_MESSAGE) != 0
    }
}

/// The rows of one call.
#[derive(Clone, Copy)]
pub struct Rows {
    pub(crate) start: usize,
    pub(crate) len: usize,
    /// The first row's handle if it is already known, and otherwise null.
    pub(crate) known: Handle,
}

impl Rows {
    #[inline(always)]
    pub(crate) fn new(start: usize, len: usize) -> Self {
        Self { start, len, known: Handle::NULL }
    }

    /// The rows of each call for a run: all at once if the terms are slices, and otherwise one by
    /// one.
    #[inline(always)]
    pub(crate) fn by_call(run: &Run, calls: u8) -> impl Iterator<Item = Self> + use<> {
        let (count, len) = if calls & calls::BY_SLICE != 0 { (1, run.len) } else { (run.len, 1) };
        (run.start..run.start + count).map(move |start| Self::new(start, len))
    }

    #[inline(always)]
    pub(crate) fn first_handle(self, run: &Run) -> Handle {
        if self.known == Handle::NULL { run.handle(self.start) } else { self.known }
    }
}

/// A term of a query.
pub trait Fetch {
    const CALLS: u8;
    /// The state computed at registration.
    type State: Copy + Send + Sync + 'static;
    /// The state that is constant for a whole run.
    type Bound<'w>: Copy;
    type Item<'w>;

    fn declare(access: &mut Access, registry: &Registry) -> Result<Self::State, Refusal>;

    fn bind<'w>(state: Self::State, run: &Run<'w>) -> Self::Bound<'w>;

    /// Prefetches a row.
    #[inline(always)]
    fn prefetch(_bound: Self::Bound<'_>, _row: usize) {}

    /// # Safety
    /// The rows must belong to the run, which must match the declared access. While the item lives,
    /// nothing else may write what it reads, or use what it writes.
    unsafe fn get<'a, 'w: 'a>(bound: Self::Bound<'w>, rows: Rows) -> Self::Item<'a>;
}

/// A term that writes nothing.
pub trait ReadOnly: Fetch {}

macro_rules! columns {
    ($($term:ty => $item:ty, $calls:ident, $is_write:literal, |$start:ident, $len:pat_param| $get:expr;)*) => {$(
        impl<T: Component> Fetch for $term {
            const CALLS: u8 = calls::$calls;
            type State = u8;
            type Bound<'w> = *mut T;
            type Item<'w> = $item;

            #[inline]
            fn declare(access: &mut Access, registry: &Registry) -> Result<u8, Refusal> {
                let bit = borrow::<T>(access, registry, $is_write)?;
                access.with |= 1 << bit;
                Ok(bit)
            }

            #[inline(always)]
            fn bind(bit: u8, run: &Run) -> *mut T {
                run.table.opaque(bit).cast()
            }

            #[inline(always)]
            fn prefetch(column: *mut T, row: usize) {
                prefetch(column.wrapping_add(row));
            }

            #[inline(always)]
            unsafe fn get<'a, 'w: 'a>(column: Self::Bound<'w>, rows: Rows) -> Self::Item<'a> {
                let ($start, $len) = (column.wrapping_add(rows.start), rows.len);
                // SAFETY: matching rows are initialised, and the caller guarantees that there is no
                // conflicting access.
                unsafe { $get }
            }
        }

        impl<T: Component> Fetch for Option<$term> {
            const CALLS: u8 = calls::$calls;
            type State = u8;
            type Bound<'w> = Option<*mut T>;
            type Item<'w> = Option<$item>;

            #[inline]
            fn declare(access: &mut Access, registry: &Registry) -> Result<u8, Refusal> {
                let bit = borrow::<T>(access, registry, $is_write)?;
                access.optional |= 1 << bit;
                Ok(bit)
            }

            #[inline(always)]
            fn bind(bit: u8, run: &Run) -> Option<*mut T> {
                (run.signature >> bit & 1 != 0).then(|| <$term>::bind(bit, run))
            }

            #[inline(always)]
            fn prefetch(column: Option<*mut T>, row: usize) {
                column.inspect(|&column| <$term>::prefetch(column, row));
            }

            #[inline(always)]
            unsafe fn get<'a, 'w: 'a>(column: Self::Bound<'w>, rows: Rows) -> Self::Item<'a> {
                // SAFETY: the run has the component, and the caller upholds the rest of the
                // contract.
                column.map(|column| unsafe { <$term>::get(column, rows) })
            }
        }
    )*};
}

columns! {
    &T => &'w T, BY_ROW, false, |start, _| &*start;
    &mut T => &'w mut T, BY_ROW, true, |start, _| &mut *start;
    &[T] => &'w [T], BY_SLICE, false, |start, len| slice::from_raw_parts(start, len);
    &mut [T] => &'w mut [T], BY_SLICE, true, |start, len| slice::from_raw_parts_mut(start, len);
}

impl<T: Component> ReadOnly for &T {}
impl<T: Component> ReadOnly for &[T] {}
impl<T: Component> ReadOnly for Option<&T> {}
impl<T: Component> ReadOnly for Option<&[T]> {}

#[inline]
fn borrow<T: Component>(
    access: &mut Access,
    registry: &Registry,
    is_write: bool,
) -> Result<u8, Refusal> {
    let bit = registry.bit::<T>()?;
    access.borrow(bit, is_write).map_err(|fault| fault.of(T::NAME))?;
    Ok(bit)
}

macro_rules! filters {
    ($($(#[$doc:meta])* $name:ident, $set:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<T>(PhantomData<T>);

        impl<T: Component> ReadOnly for $name<T> {}

        impl<T: Component> Fetch for $name<T> {
            const CALLS: u8 = calls::FILTERED;
            type State = ();
            type Bound<'w> = ();
            type Item<'w> = Self;

            #[inline]
            fn declare(access: &mut Access, registry: &Registry) -> Result<(), Refusal> {
                access.$set |= 1 << registry.bit::<T>()?;
                Ok(())
            }

            #[inline(always)]
            fn bind((): (), _: &Run) {}

            #[inline(always)]
            unsafe fn get<'a, 'w: 'a>((): Self::Bound<'w>, _: Rows) -> Self::Item<'a> {
                Self(PhantomData)
            }
        }
    )*};
}

filters! {
    /// Matches rows that have a component, without borrowing it.
    With, with;
    /// Matches rows that do not have a component.
    Without, without;
}

/// The handles of the rows in a system's slices.
#[derive(Clone, Copy)]
pub struct Handles<'w> {
    run: Run<'w>,
    rows: Rows,
}

impl<'w> Handles<'w> {
    /// The handle of the row at this index in the slices.
    #[inline]
    pub fn get(self, index: usize) -> Option<Handle> {
        (index < self.rows.len).then(|| self.run.handle(self.rows.start + index))
    }

    /// Iterates over all the handles, in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Handle> + use<'w> {
        (self.rows.start..self.rows.start + self.rows.len).map(move |row| self.run.handle(row))
    }
}

/// Gives access to the kernel's own columns of a stub. As a query term, it matches only stubs.
#[derive(Clone, Copy)]
pub struct StubRef<'w> {
    run: Run<'w>,
    rows: Rows,
}

impl StubRef<'_> {
    /// The stub's handle.
    #[inline]
    pub fn handle(self) -> Handle {
        self.rows.first_handle(&self.run)
    }

    /// The stub's kind.
    #[inline]
    pub fn kind(self) -> Kind {
        self.run.world.stubs.kind(self.location())
    }

    /// The stub's position.
    #[inline]
    pub fn position(self) -> [f64; 3] {
        self.run.world.stubs.position(self.location(), self.run.world.context.clock.now()).into()
    }

    /// A full copy of the stub's state. It costs more than the other methods.
    pub fn describe(self) -> Stub {
        self.run.world.owner.census().describe(self.location())
    }

    #[inline]
    fn location(self) -> Location {
        let (Home::Stubs(table) | Home::Entities(table)) = self.run.home;
        Location::new(table as usize, self.rows.start)
    }
}

macro_rules! views {
    ($($term:ty => $item:ty, $calls:ident, $with:expr, |$run:ident, $rows:ident| $get:expr;)*) => {$(
        impl ReadOnly for $term {}

        impl Fetch for $term {
            const CALLS: u8 = calls::$calls;
            type State = ();
            type Bound<'w> = Run<'w>;
            type Item<'w> = $item;

            #[inline]
            fn declare(access: &mut Access, _: &Registry) -> Result<(), Refusal> {
                access.with |= $with;
                Ok(())
            }

            #[inline(always)]
            fn bind<'w>((): (), run: &Run<'w>) -> Run<'w> {
                *run
            }

            #[inline(always)]
            unsafe fn get<'a, 'w: 'a>($run: Self::Bound<'w>, $rows: Rows) -> Self::Item<'a> {
                $get
            }
        }
    )*};
}

views! {
    Handle => Handle, BY_ROW, 0, |run, rows| rows.first_handle(&run);
    Handles<'_> => Handles<'w>, BY_SLICE, 0, |run, rows| Handles { run, rows };
    StubRef<'_> => StubRef<'w>, BY_ROW, tags::STUB, |run, rows| StubRef { run, rows };
}

/// Calls a macro for tuples of one to twelve, with a type name and an index for each item.
macro_rules! for_tuples {
    ($each:ident) => {
        for_tuples!($each [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($each:ident [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        $each!($($done)* $name $index);
        for_tuples!($each [$($done)* $name $index] $($rest)*);
    };
    ($each:ident [$($done:tt)*]) => {};
}
pub(crate) use for_tuples;

macro_rules! tuple {
    ($($term:ident $index:tt)*) => {
        impl<$($term: ReadOnly),*> ReadOnly for ($($term,)*) {}

        impl<$($term: Fetch),*> Fetch for ($($term,)*) {
            const CALLS: u8 = $($term::CALLS)|*;
            type State = ($($term::State,)*);
            type Bound<'w> = ($($term::Bound<'w>,)*);
            type Item<'w> = ($($term::Item<'w>,)*);

            #[inline]
            fn declare(access: &mut Access, registry: &Registry) -> Result<Self::State, Refusal> {
                Ok(($($term::declare(access, registry)?,)*))
            }

            #[inline(always)]
            fn bind<'w>(state: Self::State, run: &Run<'w>) -> Self::Bound<'w> {
                ($($term::bind(state.$index, run),)*)
            }

            #[inline(always)]
            fn prefetch(bound: Self::Bound<'_>, row: usize) {
                $($term::prefetch(bound.$index, row);)*
            }

            #[inline(always)]
            unsafe fn get<'a, 'w: 'a>(bound: Self::Bound<'w>, rows: Rows) -> Self::Item<'a> {
                // SAFETY: the terms were checked against each other, and the caller upholds the
                // rest of the contract.
                unsafe { ($($term::get(bound.$index, rows),)*) }
            }
        }
    };
}
for_tuples!(tuple);
