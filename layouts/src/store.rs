//! Archetype tables behind stable handles: a member keeps its handle whichever row it is in.

use throng_derive::Persist;

use crate::persist::{Malformed, Persist as _, Reader};
use crate::{Component, HandlePool, RawHandle, Table, allocated_bytes};

/// Where a member's row is. It is valid until the next structural change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Location(u32);

throng_layouts::persist_pod!(Location);

impl Location {
    /// The location of `row` in `table`.
    #[inline]
    pub const fn new(table: usize, row: usize) -> Self {
        Self((table as u32) << 24 | row as u32)
    }

    /// An index into [`Store::tables`].
    #[inline]
    pub const fn table(self) -> usize {
        (self.0 >> 24) as usize
    }

    /// The row in that table.
    #[inline]
    pub const fn row(self) -> usize {
        (self.0 & 0xff_ffff) as usize
    }
}

/// Up to 256 tables, and the handles of their members. Each table is serialised separately.
#[derive(Debug, Persist)]
#[persist(in_place)]
pub struct Store {
    /// The tables, in the order that they were declared.
    #[persist(skip)]
    pub tables: Vec<Table>,
    handles: HandlePool,
    locations: Vec<Location>,
}

impl Store {
    /// Creates a store with a table for each set of components, and zero capacity.
    pub fn new(tag: u16, archetypes: &[&[Component]]) -> Self {
        let tables = archetypes.iter().map(|components| Table::new(components)).collect();
        Self { tables, handles: HandlePool::new(tag), locations: Vec::new() }
    }

    /// Grows to `capacity` handles.
    pub fn reserve_handles(&mut self, capacity: usize) {
        self.handles.reserve(capacity);
        crate::reserve_total(&mut self.locations, self.handles.capacity());
        self.locations.resize(self.handles.capacity(), Location::default());
    }

    /// Reads each table, after the store itself. No table may have a larger capacity than the
    /// number of handles, so the memory allocated is bounded by the bytes that were read.
    pub fn read_tables(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        for table in &mut self.tables {
            let capacity = { *from }.get::<u32>()?;
            if capacity as usize > self.locations.len() {
                return Err(Malformed);
            }
            table.read(from)?;
        }
        Ok(())
    }

    /// The pool that the handles come from.
    #[inline]
    pub fn handles(&self) -> &HandlePool {
        &self.handles
    }

    /// See [`HandlePool::age`].
    pub fn age_handles(&mut self) {
        self.handles.age();
    }

    /// Adds a row to `table`, copied from the blank row of the table `like`, which may be the same
    /// table. Returns `None` if the table is full or no handle is free.
    pub fn create(
        &mut self,
        [table, like]: [usize; 2],
        now: u32,
        reuse_delay: u32,
    ) -> Option<(RawHandle, Location)> {
        if self.tables[table].is_full() {
            return None;
        }
        let handle = self.handles.allocate(now, reuse_delay)?;
        let member = handle.index() as u32;
        let row = match self.tables.get_disjoint_mut([table, like]) {
            Ok([table, like]) => table.push(member, Some((like, like.capacity()))),
            Err(_) => self.tables[table].push(member, None),
        };
        let location = Location::new(table, row);
        self.locations[handle.index()] = location;
        Some((handle, location))
    }

    /// Moves a member to another table with room, keeping the components that both have.
    pub fn relocate(&mut self, from: Location, table: usize) -> Option<Location> {
        let [source, target] = self.tables.get_disjoint_mut([from.table(), table]).ok()?;
        if target.is_full() {
            return None;
        }
        let member = source.members()[from.row()];
        let to = Location::new(table, target.push(member, Some((source, from.row()))));
        self.vacate(from);
        self.locations[member as usize] = to;
        Some(to)
    }

    /// Exchanges the rows of two members of one table.
    pub fn swap_rows(&mut self, table: usize, rows: [usize; 2]) {
        self.tables[table].swap(rows[0], rows[1]);
        for row in rows {
            self.locations[self.tables[table].members()[row] as usize] = Location::new(table, row);
        }
    }

    /// Removes a member's row and frees its handle.
    pub fn destroy(&mut self, location: Location, now: u32) {
        debug_assert_eq!(self.find(self.handle(location)), Some(location), "the row is placed");
        self.handles.free(self.handle(location), now);
        self.vacate(location);
    }

    /// Where a live handle's row is.
    #[inline]
    pub fn find(&self, handle: RawHandle) -> Option<Location> {
        self.handles.is_live(handle).then(|| self.locations[handle.index()])
    }

    /// The location of the row with a handle index, if that index is live.
    pub fn place_of_index(&self, index: usize) -> Option<Location> {
        self.handles.live_value_at(index).and(self.locations.get(index).copied())
    }

    /// The location of the row with a handle index that is known to be live.
    #[inline]
    pub fn location(&self, index: u32) -> Location {
        self.locations[index as usize]
    }

    /// Prefetches what [`Self::find`] reads.
    #[inline]
    pub fn prefetch(&self, handle: RawHandle) {
        self.handles.view().prefetch(handle);
        crate::prefetch(self.locations.as_ptr().wrapping_add(handle.index()));
    }

    /// The handle of the member in a row.
    #[inline]
    pub fn handle(&self, location: Location) -> RawHandle {
        self.handles.handle_at(self.tables[location.table()].members()[location.row()] as usize)
    }

    /// Whether each row has a live handle that points back to it, and no other handle is live.
    pub fn are_rows_placed(&self) -> bool {
        let is_placed = |(number, table): (usize, &Table)| {
            table.members().iter().enumerate().all(|(row, &member)| {
                self.place_of_index(member as usize) == Some(Location::new(number, row))
            })
        };
        self.locations.len() == self.handles.capacity()
            && self.tables.iter().enumerate().all(is_placed)
            && self.tables.iter().map(Table::len).sum::<usize>() == self.handles.count_live()
    }

    /// The memory that the store uses.
    pub fn memory_bytes(&self) -> usize {
        let tables: usize = self.tables.iter().map(Table::memory_bytes).sum();
        tables + self.handles.memory_bytes() + allocated_bytes(&self.locations)
    }

    fn vacate(&mut self, location: Location) {
        if let Some(moved) = self.tables[location.table()].swap_remove(location.row()) {
            self.locations[moved as usize] = location;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    const SHARED: Key<u64> = Key::new(0, "shared");
    const EXTRA: Key<u8> = Key::new(3, "extra");

    #[test]
    fn members_keep_their_values_through_removals_moves_and_growth() {
        let mut store =
            Store::new(0, &[&[SHARED.component()], &[EXTRA.component(), SHARED.component()]]);
        let mut model: Vec<(RawHandle, usize, u64)> = Vec::new();
        let mut random = 1_u64;
        for turn in 0..3000 {
            if turn % 500 == 0 {
                store.reserve_handles(turn / 10 + 20);
                store.tables.iter_mut().for_each(|table| table.reserve(turn / 25 + 5));
            }
            random = random.wrapping_mul(6364136223846793005).wrapping_add(1);
            let pick = (random >> 40) as usize % model.len().max(1);
            match (random >> 33) % 4 {
                0 if !model.is_empty() => {
                    let (handle, ..) = model.swap_remove(pick);
                    store.destroy(store.find(handle).unwrap(), 0);
                    assert_eq!(store.find(handle), None);
                }
                1 if !model.is_empty() => {
                    let (handle, table, _) = &mut model[pick];
                    store.swap_rows(*table, [store.find(*handle).unwrap().row(), 0]);
                    if let Some(to) = store.relocate(store.find(*handle).unwrap(), 1 - *table) {
                        *table = to.table();
                    }
                }
                _ => {
                    if let Some((handle, at)) = store.create([0, 0], 0, 0) {
                        assert_eq!(
                            std::mem::replace(&mut store.tables[0][SHARED][at.row()], random),
                            0
                        );
                        model.push((handle, 0, random));
                    }
                }
            }
            assert!(store.handles().is_sound() && store.are_rows_placed());
            for &(handle, table, value) in &model {
                let at = store.find(handle).unwrap();
                assert_eq!((at.table(), store.tables[table][SHARED][at.row()]), (table, value));
            }
        }
        assert!(
            store.tables.iter().all(|table| table.len() > 50 && table.len() <= table.capacity())
        );
    }
}
