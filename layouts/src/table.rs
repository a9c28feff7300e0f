//! An archetype table: dense rows, with one column for each of its components.
//!
//! Columns start on a cache line and are padded to whole [`LANES`], so a batch pass needs no tail.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use bytemuck::{Pod, Zeroable};

use crate::{LANES, Lanes, allocated_bytes, reserve_total};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// A kind of plain data that a table can have a column of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Component {
    /// Its number, which is unique within a store.
    pub id: u8,
    /// Its name, for hashes and tools.
    pub name: &'static str,
    /// The size of one value.
    pub size: usize,
}

/// A component with its type, for indexing a table.
#[derive(Clone, Copy, Debug)]
pub struct Key<T>(Component, PhantomData<T>);

impl<T: Pod> Key<T> {
    /// Declares a component of type `T`.
    pub const fn new(id: u8, name: &'static str) -> Self {
        assert!(align_of::<T>() <= align_of::<CacheLine>() && size_of::<T>() > 0);
        Self(Component { id, name, size: size_of::<T>() }, PhantomData)
    }

    /// The component without its type.
    pub const fn component(self) -> Component {
        self.0
    }
}

/// The rows of all members that have one set of components. `table[key]` is a column, and panics
/// if the table has rows but not that component.
#[derive(Debug)]
pub struct Table {
    components: Vec<Component>,
    /// By component id, so that finding one needs no check; empty for those that the table lacks.
    columns: [Vec<CacheLine>; 256],
    members: Vec<u32>,
    capacity: usize,
}

impl Table {
    /// A table of these components, with no room.
    pub fn new(components: &[Component]) -> Self {
        Self {
            components: components.to_vec(),
            columns: [const { Vec::new() }; 256],
            members: Vec::new(),
            capacity: 0,
        }
    }

    /// Grows to `capacity` rows. Nothing else allocates.
    pub fn reserve(&mut self, capacity: usize) {
        self.capacity = self.capacity.max(capacity);
        reserve_total(&mut self.members, self.capacity);
        for component in &self.components {
            let bytes = self.capacity.next_multiple_of(LANES) * component.size;
            let lines = bytes.div_ceil(size_of::<CacheLine>());
            let column = &mut self.columns[usize::from(component.id)];
            reserve_total(column, lines);
            column.resize(lines, CacheLine::zeroed());
        }
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// Whether it has no room for another row.
    pub fn is_full(&self) -> bool {
        self.members.len() >= self.capacity
    }

    /// The most rows that it has room for.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The handle index of each row.
    #[inline]
    pub fn members(&self) -> &[u32] {
        &self.members
    }

    /// A column in whole batches. Lanes past the last row hold zeros or stale values.
    #[inline]
    pub fn batches<T: Pod>(&self, key: Key<T>) -> &[Lanes<T>] {
        let bytes = self.len().div_ceil(LANES) * size_of::<Lanes<T>>();
        bytemuck::cast_slice(&self.bytes(key.0)[..bytes])
    }

    /// Each component with the bytes of its column.
    pub fn raw_columns(&self) -> impl Iterator<Item = (Component, &[u8])> {
        self.components
            .iter()
            .map(|&component| (component, &self.bytes(component)[..self.len() * component.size]))
    }

    /// The memory that the table takes.
    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.members) + self.columns.iter().map(allocated_bytes).sum::<usize>()
    }

    #[inline(always)]
    fn bytes(&self, component: Component) -> &[u8] {
        bytemuck::cast_slice(&self.columns[usize::from(component.id)])
    }

    /// Adds a row: a copy of `source`'s row in the components that it has, and zeros elsewhere.
    pub(crate) fn push(&mut self, member: u32, source: Option<(&Table, usize)>) -> usize {
        let row = self.len();
        self.members.push(member);
        for &component in &self.components {
            let column: &mut [u8] =
                bytemuck::cast_slice_mut(&mut self.columns[usize::from(component.id)]);
            let value = &mut column[row * component.size..][..component.size];
            match source.filter(|(table, _)| table.components.contains(&component)) {
                Some((table, from)) => value.copy_from_slice(
                    &table.bytes(component)[from * component.size..][..component.size],
                ),
                None => value.fill(0),
            }
        }
        row
    }

    pub(crate) fn swap(&mut self, first: usize, second: usize) {
        let (low, high) = (first.min(second), first.max(second));
        for component in self.components.iter().filter(|_| low < high) {
            let column: &mut [u8] =
                bytemuck::cast_slice_mut(&mut self.columns[usize::from(component.id)]);
            let (before, from) = column.split_at_mut(high * component.size);
            before[low * component.size..][..component.size]
                .swap_with_slice(&mut from[..component.size]);
        }
        self.members.swap(low, high);
    }

    /// Removes a row by moving the last one into it, and gives the member that moved.
    pub(crate) fn swap_remove(&mut self, row: usize) -> Option<u32> {
        let last = self.len() - 1;
        for component in &self.components {
            let column: &mut [u8] =
                bytemuck::cast_slice_mut(&mut self.columns[usize::from(component.id)]);
            column.copy_within(
                last * component.size..(last + 1) * component.size,
                row * component.size,
            );
        }
        self.members.swap_remove(row);
        self.members.get(row).copied()
    }
}

/// Panics unless a column has room for `rows` values of `T`.
#[inline(always)]
fn assert_holds<T>(column: &[CacheLine], rows: usize) {
    const { assert!(align_of::<T>() <= align_of::<CacheLine>() && size_of::<T>() > 0) };
    assert!(rows <= size_of_val(column) / size_of::<T>(), "the table lacks this component");
}

#[allow(
    unsafe_code,
    reason = "scalar code indexes columns all the time, and checked casts cost most of that"
)]
impl<T: Pod> Index<Key<T>> for Table {
    type Output = [T];

    #[inline(always)]
    fn index(&self, key: Key<T>) -> &[T] {
        let (column, rows) = (&self.columns[usize::from(key.0.id)], self.members.len());
        assert_holds::<T>(column, rows);
        // SAFETY: the column is initialised, aligned for `T` and long enough, and any bytes are a `T`.
        unsafe { std::slice::from_raw_parts(column.as_ptr().cast(), rows) }
    }
}

#[allow(unsafe_code, reason = "as for `Index`")]
impl<T: Pod> IndexMut<Key<T>> for Table {
    #[inline(always)]
    fn index_mut(&mut self, key: Key<T>) -> &mut [T] {
        let (column, rows) = (&mut self.columns[usize::from(key.0.id)], self.members.len());
        assert_holds::<T>(column, rows);
        // SAFETY: as for `Index`. The borrow is exclusive, and a `T` has no padding to leave unset.
        unsafe { std::slice::from_raw_parts_mut(column.as_mut_ptr().cast(), rows) }
    }
}
