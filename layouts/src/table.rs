//! An archetype table: dense rows, with one column for each component, all in one allocation.
//!
//! A column is either keyed or opaque. A keyed column holds `Pod` values, is always initialised,
//! and is indexed safely. An opaque column holds a host's values, which may have padding, so the
//! table only copies them and hands out pointers.

#![allow(unsafe_code, reason = "columns of any type share one piece of memory")]

mod persist;

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;
use std::{ptr, slice};

use bytemuck::Pod;

use crate::{BATCH, Batch};

/// The alignment of every column: one cache line.
pub const COLUMN_ALIGN: usize = 64;
/// Ids from here up are those of opaque columns.
pub const FIRST_OPAQUE: u8 = 128;

#[repr(C, align(64))]
struct Line(UnsafeCell<[u8; COLUMN_ALIGN]>);

// SAFETY: a shared table is written only through `Table::opaque`, whose callers prevent conflicting
// accesses.
unsafe impl Sync for Line {}

/// An allocation that holds tables, each in its own cache lines.
#[derive(Clone)]
pub(crate) struct Memory(Arc<[MaybeUninit<Line>]>);

impl Memory {
    pub fn zeroed(bytes: usize) -> Self {
        Self(Arc::new_zeroed_slice(bytes.div_ceil(COLUMN_ALIGN).max(1)))
    }
}

/// Declares a keyed column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Component {
    /// The component's number, which is unique within a store.
    pub id: u8,
    /// The component's name, for hashes and tools.
    pub name: &'static str,
    /// The size of one value.
    pub size: usize,
}

/// A component with its type, for indexing a table.
#[derive(Clone, Copy, Debug)]
pub struct Key<T>(Component, PhantomData<T>);

impl<T: Pod> Key<T> {
    /// Declares a component of type `T`.
    #[inline(always)]
    pub const fn new(id: u8, name: &'static str) -> Self {
        assert!(align_of::<T>() <= COLUMN_ALIGN && size_of::<T>() > 0 && id < FIRST_OPAQUE);
        Self(Component { id, name, size: size_of::<T>() }, PhantomData)
    }

    /// The component without its type.
    pub const fn component(self) -> Component {
        self.0
    }
}

/// Where a column starts, and the size of its values. The size is zero if the table does not have
/// the column.
#[derive(Clone, Copy, Default)]
struct Column {
    line: u32,
    size: u32,
}

const MEMBER_BYTES: usize = size_of::<u32>();

/// The rows of members that have one set of components. `table[key]` is a column, and panics if the
/// table does not have that component.
#[repr(C)]
pub struct Table {
    memory: Memory,
    len: usize,
    /// Every column has room for one more row than this: the blank row, from which new rows are
    /// copied.
    capacity: usize,
    /// The handle index of each row.
    members: Column,
    ids: Vec<u8>,
    columns: [Column; 256],
}

impl Table {
    /// Creates a table of these keyed components, with zero capacity.
    pub fn new(components: &[Component]) -> Self {
        let mut table = Self::shapeless(Memory::zeroed(0));
        table.regrow(0, components.iter().map(|component| (component.id, component.size)));
        table
    }

    /// Creates a table with no components and zero capacity. [`Self::reshape`] sets both.
    pub(crate) fn shapeless(memory: Memory) -> Self {
        Self {
            memory,
            members: Column { line: 0, size: MEMBER_BYTES as u32 },
            len: 0,
            capacity: 0,
            ids: Vec::with_capacity(FIRST_OPAQUE.into()),
            columns: [Column::default(); 256],
        }
    }

    /// Grows to `capacity` rows.
    pub fn reserve(&mut self, capacity: usize) {
        if capacity > self.capacity {
            self.regrow(capacity, []);
        }
    }

    /// Adds a column of zeros, unless the table already has it.
    pub fn add_column(&mut self, id: u8, size: usize) {
        if size > 0 && self.column(id).size == 0 {
            self.regrow(self.capacity, [(id, size)]);
        }
    }

    /// Moves the table to a new allocation.
    fn regrow(&mut self, capacity: usize, more: impl IntoIterator<Item = (u8, usize)>) {
        let kept = self.ids.iter().map(|&id| (id, self.column(id).size as usize));
        let mut grown = Self::shapeless(Memory::zeroed(0));
        let lines = grown.lay_out(0, capacity + 1, kept.chain(more));
        grown.memory = Memory::zeroed(lines * COLUMN_ALIGN);
        (grown.len, grown.capacity) = (self.len, capacity);
        for (from, to) in self.shared_columns(&grown) {
            let bytes = self.len * from.size as usize;
            // SAFETY: both columns hold `len` rows and a blank, and are in different allocations.
            unsafe {
                ptr::copy_nonoverlapping(self.at(from, 0), grown.at(to, 0), bytes);
                copy(self.at(from, self.capacity), grown.at(to, capacity), from.size);
            }
        }
        *self = grown;
    }

    /// The number of rows that fit in `bytes`, with opaque columns of these sizes.
    pub(crate) fn rows_that_fit(bytes: usize, sizes: impl Iterator<Item = usize>) -> usize {
        let (row_bytes, columns) =
            sizes.fold((MEMBER_BYTES, 1), |(sum, count), size| (sum + size, count + 1));
        (bytes.saturating_sub(2 * COLUMN_ALIGN * columns) / row_bytes).saturating_sub(1)
    }

    /// Empties the table and gives it new opaque columns. No other table may use `bytes` while this
    /// table has rows. It does not allocate.
    pub(crate) fn reshape(
        &mut self,
        (memory, bytes): (&Memory, Range<usize>),
        capacity: usize,
        columns: impl Iterator<Item = (u8, usize)>,
    ) {
        (self.memory, self.len, self.capacity) = (memory.clone(), 0, 0);
        let columns = columns.inspect(|&(id, _)| assert!(id >= FIRST_OPAQUE));
        let end = self.lay_out(bytes.start / COLUMN_ALIGN, capacity + 1, columns);
        assert!(end <= memory.0.len().min(bytes.end / COLUMN_ALIGN));
        self.capacity = capacity;
    }

    /// Places the columns consecutively, and returns the cache line at which they end.
    fn lay_out(
        &mut self,
        first_line: usize,
        rows: usize,
        columns: impl Iterator<Item = (u8, usize)>,
    ) -> usize {
        self.ids.drain(..).for_each(|id| self.columns[usize::from(id)] = Column::default());
        // A spare line keeps columns of equal length from falling into the same cache sets.
        let lines = |rows: usize, size: usize| (rows * size).div_ceil(COLUMN_ALIGN) + 1;
        let narrow = |count: usize| u32::try_from(count).expect("a table is below 256 GiB");
        let mut line = first_line + lines(rows, MEMBER_BYTES);
        self.members.line = narrow(first_line);
        for (id, size) in columns.filter(|&(_, size)| size > 0) {
            self.ids.push(id);
            self.columns[usize::from(id)] = Column { line: narrow(line), size: narrow(size) };
            // A keyed column is padded to whole batches, so that a batch pass needs no remainder
            // loop.
            line +=
                lines(if id < FIRST_OPAQUE { rows.next_multiple_of(BATCH) } else { rows }, size);
        }
        line
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the table has no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether the table has no room for another row.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.len >= self.capacity
    }

    /// The maximum number of rows. It is also the index of the blank row.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The handle index of each row.
    #[inline]
    pub fn members(&self) -> &[u32] {
        // SAFETY: a row's member is written when the row is added.
        unsafe { slice::from_raw_parts(self.at(self.members, 0).cast(), self.len) }
    }

    /// Prefetches a row's value. It needs no checks, because it reads nothing.
    #[inline(always)]
    pub fn prefetch<T: Pod>(&self, key: Key<T>, row: usize) {
        let line = self.memory.0.as_ptr().wrapping_add(self.column(key.0.id).line as usize);
        crate::prefetch(line.cast::<T>().wrapping_add(row));
    }

    /// A column in whole batches. Elements past the last row hold blank or stale values.
    #[inline]
    pub fn batches<T: Pod>(&self, key: Key<T>) -> &[Batch<T>] {
        // SAFETY: a keyed column is zeroed to whole batches, and any bytes are a `T`.
        unsafe { slice::from_raw_parts(self.keyed(key).cast(), self.len.div_ceil(BATCH)) }
    }

    /// The bytes of a keyed column. The slice is empty if the table does not have the column.
    pub fn bytes(&self, id: u8) -> &[u8] {
        assert!(id < FIRST_OPAQUE);
        let column = self.column(id);
        // SAFETY: a keyed column is initialised, and has no padding.
        unsafe { slice::from_raw_parts(self.at(column, 0), self.len * column.size as usize) }
    }

    /// The initial value of a keyed column in new rows.
    pub fn blank_mut<T: Pod>(&mut self, key: Key<T>) -> &mut T {
        // SAFETY: every column has the blank row, and the borrow is exclusive.
        unsafe { &mut *self.keyed(key).add(self.capacity) }
    }

    /// A pointer to the first value of an opaque column. It is aligned even if the table does not
    /// have the column. The caller must prevent conflicting accesses, and read only values that
    /// were written.
    #[inline(always)]
    pub fn opaque(&self, id: u8) -> *mut u8 {
        self.at(self.column(id | FIRST_OPAQUE), 0)
    }

    /// The size of an opaque column's values, or zero if the table does not have the column.
    pub fn opaque_size(&self, id: u8) -> usize {
        self.column(id | FIRST_OPAQUE).size as usize
    }

    /// The memory used, assuming that the table does not share its allocation.
    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.memory.0)
    }

    #[inline(always)]
    fn column(&self, id: u8) -> Column {
        self.columns[usize::from(id)]
    }

    #[inline(always)]
    fn at(&self, column: Column, row: usize) -> *mut u8 {
        let start = self.memory.0.as_ptr().wrapping_add(column.line as usize);
        start.cast::<u8>().cast_mut().wrapping_add(row * column.size as usize)
    }

    #[inline(always)]
    fn keyed<T>(&self, key: Key<T>) -> *mut T {
        let column = self.column(key.0.id);
        assert!(column.size as usize == size_of::<T>(), "the table lacks this component");
        self.at(column, 0).cast()
    }

    /// The member column, and every other column.
    fn all_columns(&self) -> impl Iterator<Item = Column> {
        [self.members].into_iter().chain(self.ids.iter().map(|&id| self.column(id)))
    }

    /// The columns that both tables have, as pairs of this table's column and `other`'s.
    fn shared_columns(&self, other: &Self) -> impl Iterator<Item = (Column, Column)> {
        let pairs = self.ids.iter().map(|&id| (self.column(id), other.column(id)));
        [(self.members, other.members)]
            .into_iter()
            .chain(pairs.filter(|(from, to)| from.size == to.size))
    }

    /// Adds a row. Components that `source` has are copied from its row, and the rest are blank.
    pub fn push(&mut self, member: u32, source: Option<(&Table, usize)>) -> usize {
        assert!(!self.is_full() && source.is_none_or(|(table, row)| row <= table.capacity));
        let row = self.len;
        for &id in &self.ids {
            let to = self.column(id);
            let (table, from) = source
                .filter(|(table, _)| table.column(id).size == to.size)
                .unwrap_or((self, self.capacity));
            // SAFETY: both rows are within their tables' capacity, and are different rows.
            unsafe { copy(table.at(table.column(id), from), self.at(to, row), to.size) }
        }
        self.extend(1)[0] = member;
        row
    }

    /// Adds rows, and returns their member indices for the caller to set. No other column is
    /// written.
    #[inline]
    pub(crate) fn extend(&mut self, count: usize) -> &mut [u32] {
        assert!(count <= self.capacity - self.len);
        let members = self.at(self.members, self.len).cast::<u32>();
        self.len += count;
        // SAFETY: the rows are within the table's capacity, and their members are zeroed first.
        unsafe {
            members.write_bytes(0, count);
            slice::from_raw_parts_mut(members, count)
        }
    }

    /// Overwrites a row with the row `from` of `source`, in the columns that both tables have.
    /// Without a source, `from` is a row of this table.
    pub fn overwrite(&mut self, row: usize, source: Option<&Table>, from: usize) {
        let source = source.unwrap_or(self);
        assert!(row < self.len && from < source.len && !(ptr::eq(source, self) && from == row));
        for &id in self.ids.iter().filter(|&&id| source.column(id).size == self.column(id).size) {
            let to = self.column(id);
            // SAFETY: both are rows of their tables, and are different rows.
            unsafe { copy(source.at(source.column(id), from), self.at(to, row), to.size) }
        }
    }

    /// Appends copies of `source`'s rows, column by column. Columns that `source` does not have are
    /// not written.
    pub(crate) fn append(&mut self, source: &Table, rows: &[u32]) {
        assert!(rows.len() <= self.capacity - self.len && source.has_rows(rows));
        let Some(&first) = rows.first() else { return };
        let is_one_run = rows.iter().zip(first..).fold(true, |is, (&row, next)| is & (row == next));
        for (from, to) in source.shared_columns(self) {
            let (start, end) = (source.at(from, 0), self.at(to, self.len));
            // SAFETY: the rows belong to the source, this table has room for them, and tables do
            // not overlap.
            unsafe {
                if is_one_run {
                    let bytes = rows.len() * to.size as usize;
                    ptr::copy_nonoverlapping(source.at(from, first as usize), end, bytes);
                } else {
                    copy_each(start, end, to.size, rows.iter().copied().zip(0..));
                }
            }
        }
        self.len += rows.len();
    }

    /// Copies each row in `from` over the corresponding row in `to`, and keeps the first `len`
    /// rows.
    pub(crate) fn close_gaps(&mut self, from: &[u32], to: &[u32], len: usize) {
        let is_apart = from.iter().all(|&row| row as usize >= len)
            && to.iter().all(|&row| (row as usize) < len);
        assert!(len <= self.len && self.has_rows(from) && is_apart);
        for column in self.all_columns() {
            let (start, pairs) = (self.at(column, 0), from.iter().copied().zip(to.iter().copied()));
            // SAFETY: all are rows of the table, and no row is both read and written.
            unsafe { copy_each(start, start, column.size, pairs) }
        }
        self.len = len;
    }

    pub(crate) fn swap(&mut self, first: usize, second: usize) {
        assert!(first.max(second) < self.len);
        for column in self.all_columns().filter(|_| first != second) {
            let [first, second] = [first, second].map(|row| self.at(column, row));
            // SAFETY: they are two different rows of the table.
            unsafe { ptr::swap_nonoverlapping(first, second, column.size as usize) }
        }
    }

    /// Removes a row by moving the last row into it, and returns the member that moved.
    pub fn swap_remove(&mut self, row: usize) -> Option<u32> {
        assert!(row < self.len);
        self.len -= 1;
        for column in self.all_columns().filter(|_| row < self.len) {
            // SAFETY: they are two different rows within the table's capacity.
            unsafe { copy(self.at(column, self.len), self.at(column, row), column.size) }
        }
        self.members().get(row).copied()
    }

    fn has_rows(&self, rows: &[u32]) -> bool {
        rows.iter().copied().max().is_none_or(|last| (last as usize) < self.len)
    }
}

/// Copies one value.
///
/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[inline(always)]
unsafe fn copy(from: *const u8, to: *mut u8, size: u32) {
    // SAFETY: the caller upholds the contract of `ptr::copy_nonoverlapping`.
    unsafe { copy_each(from, to, size, [(0, 0)].into_iter()) }
}

/// Copies values from one row to another. Common sizes are special-cased, so that each copy
/// compiles to a move and not a call.
///
/// # Safety
/// As for [`ptr::copy_nonoverlapping`], for each pair.
#[inline(always)]
unsafe fn copy_each(
    from: *const u8,
    to: *mut u8,
    size: u32,
    rows: impl Iterator<Item = (u32, u32)>,
) {
    macro_rules! by_size {
        ($($size:literal)*) => {
            match size as usize {
                $($size => by_size!(@each $size),)*
                size => by_size!(@each size),
            }
        };
        (@each $size:expr) => {
            for (source, target) in rows {
                let (source, target) = (source as usize * $size, target as usize * $size);
                // SAFETY: the caller upholds the contract of `ptr::copy_nonoverlapping` for each
                // pair.
                unsafe { ptr::copy_nonoverlapping(from.add(source), to.add(target), $size) }
            }
        };
    }
    by_size!(1 2 4 8 12 16 24 32 64);
}

impl<T: Pod> Index<Key<T>> for Table {
    type Output = [T];

    #[inline(always)]
    fn index(&self, key: Key<T>) -> &[T] {
        // SAFETY: the column is initialised, aligned for `T` and long enough, and any bytes are a `T`.
        unsafe { slice::from_raw_parts(self.keyed(key), self.len) }
    }
}

impl<T: Pod> IndexMut<Key<T>> for Table {
    #[inline(always)]
    fn index_mut(&mut self, key: Key<T>) -> &mut [T] {
        // SAFETY: as for `Index`. The borrow is exclusive, and a `T` has no padding to leave unset.
        unsafe { slice::from_raw_parts_mut(self.keyed(key), self.len) }
    }
}

impl std::fmt::Debug for Table {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Table({} of {} rows, columns {:?})", self.len, self.capacity, self.ids)
    }
}
