//! Archetype tables for entities whose components can be added and removed. Their memory is
//! allocated once, so no structural change allocates. An archetype that outgrows its tables gets
//! another table, sized in proportion to the archetype. So no row is copied to make room, and
//! columns stay long enough for the CPU to stream.
//!
//! New rows go directly into their table, after the visible rows, and are hidden until
//! [`Archetypes::reveal`]. The lowest suitable table is always chosen, so the order of rows depends
//! only on the changes.

mod persist;
mod room;

use throng_derive::Persist;

use crate::blocks::{BLOCK_BYTES, Blocks};
use crate::table::Memory;
use crate::{
    COLUMN_ALIGN, FIRST_OPAQUE, HandlePool, Interner, RawHandle, Table, allocated_bytes,
    reserve_total,
};

/// A set of opaque columns: bit `n` stands for the column `FIRST_OPAQUE + n`.
pub type Signature = u128;

/// The maximum number of rows that a table has per block.
pub const BLOCK_ROWS: usize = 1 << 12;
const ROW_BITS: u32 = 18;
/// The maximum number of rows in a table.
pub const TABLE_ROWS: usize = 1 << ROW_BITS;
/// A table takes at most `1 / MIN_TABLES` of the blocks, which bounds the spare memory needed to
/// move its rows.
const MIN_TABLES: usize = 8;
/// Tables start up to this far into their blocks. Otherwise their first rows would all share cache
/// sets.
const STAGGER_BYTES: usize = 2048;
/// A new table has spare room for `1 / GROWTH` of its archetype's rows.
const GROWTH: usize = 4;

/// The bits of a signature, lowest first.
#[inline]
pub fn bits_of(mut signature: Signature) -> impl Iterator<Item = u8> + Clone {
    std::iter::from_fn(move || {
        let bit = (signature != 0).then(|| signature.trailing_zeros() as u8);
        signature &= signature.wrapping_sub(1);
        bit
    })
}

/// Where an entity's row is. It is valid until rows are next moved or removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
pub struct Place(u32);

impl Place {
    /// The place of `row` in `table`.
    #[inline]
    pub const fn new(table: usize, row: usize) -> Self {
        Self((table as u32) << ROW_BITS | row as u32)
    }

    /// The number of the table.
    #[inline]
    pub const fn table(self) -> usize {
        (self.0 >> ROW_BITS) as usize
    }

    /// The row in that table.
    #[inline]
    pub const fn row(self) -> usize {
        self.0 as usize % TABLE_ROWS
    }
}

/// A table's metadata. Labels are stored contiguously, because every query reads them all.
#[derive(Clone, Copy, Debug, Default, Persist)]
pub struct Label {
    /// The table's components.
    pub signature: Signature,
    /// The number of the table's archetype.
    pub archetype: u32,
    /// The number of rows that queries see.
    pub visible: u32,
    /// The table's first block.
    pub first_block: u32,
    /// Zero while the table is not in use.
    blocks: u32,
}

#[derive(Clone, Copy, Debug, Default, Persist)]
struct Archetype {
    rows_per_block: usize,
    /// The total rows in the archetype's tables, and their total capacity.
    rows: usize,
    capacity: usize,
    /// None of the archetype's tables before this index has room.
    first_open: usize,
}

/// The resource that ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortage {
    /// Handles.
    Handles,
    /// Blocks.
    Memory,
    /// A block cannot hold even one such row.
    Width,
}

/// The entities' tables and handles.
#[derive(Debug)]
pub struct Archetypes {
    /// One per block, because each block could be a table.
    tables: Vec<Table>,
    /// One for each table, up to the last table in use.
    labels: Vec<Label>,
    blocks: Blocks,
    signatures: Interner<Signature>,
    archetypes: Vec<Archetype>,
    /// Counts the changes to `signatures`.
    version: u64,
    sizes: [u32; Signature::BITS as usize],
    handles: HandlePool<Place>,
    has_hidden_rows: bool,
    /// Two scratch lists of rows.
    fillers: Vec<u32>,
    surplus: Vec<u32>,
}

impl Archetypes {
    /// An empty pool, whose handles differ from those of a [`Store`](crate::Store) with that tag.
    pub fn new(tag: u16) -> Self {
        Self {
            tables: Vec::new(),
            labels: Vec::new(),
            blocks: Blocks::default(),
            signatures: Interner::default(),
            archetypes: Vec::new(),
            version: 0,
            sizes: [0; _],
            handles: HandlePool::for_entities(tag),
            has_hidden_rows: false,
            fillers: Vec::new(),
            surplus: Vec::new(),
        }
    }

    /// Grows the capacity to this many entities and bytes of tables. No other method allocates.
    pub fn reserve(&mut self, entities: usize, bytes: usize) {
        self.blocks.reserve(bytes.div_ceil(BLOCK_BYTES));
        self.handles.reserve(entities);
        let (tables, no_memory) = (self.blocks.len(), Memory::zeroed(0));
        reserve_total(&mut self.tables, tables);
        self.tables.resize_with(tables, || Table::shapeless(no_memory.clone()));
        reserve_total(&mut self.labels, tables);
        reserve_total(&mut self.archetypes, tables);
        self.signatures.reserve(tables);
        let rows = self.max_table_rows();
        reserve_total(&mut self.fillers, rows);
        reserve_total(&mut self.surplus, rows);
    }

    /// The maximum number of rows that a table can have.
    pub fn max_table_rows(&self) -> usize {
        TABLE_ROWS.min(self.handles.capacity())
    }

    /// Sets the value size of a component bit, before any signature uses it. A size of zero makes
    /// it a tag.
    pub fn declare(&mut self, bit: u8, size: u32) {
        self.sizes[usize::from(bit)] = size;
    }

    /// Every table, in use or not.
    #[inline]
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// The tables' labels, up to the last table in use.
    #[inline]
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// The signature of each archetype, some of which may have no rows now.
    pub fn signatures(&self) -> &[Signature] {
        self.signatures.keys()
    }

    /// A number that changes when [`Self::signatures`] does.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// The pool that the handles come from, which stores each handle's place.
    #[inline]
    pub fn handles(&self) -> &HandlePool<Place> {
        &self.handles
    }

    /// Whether a row has been revealed.
    #[inline]
    pub fn is_visible(&self, place: Place) -> bool {
        place.row() < self.labels[place.table()].visible as usize
    }

    /// Whether any row has not been revealed.
    pub fn has_hidden_rows(&self) -> bool {
        self.has_hidden_rows
    }

    /// Checks that `count` new entities of a signature would fit.
    pub fn check_room(&self, signature: Signature, count: usize) -> Result<(), Shortage> {
        let archetype = self.signatures.find(&signature).map(|number| self.archetypes[number]);
        let archetype = archetype.unwrap_or_else(|| self.new_archetype(signature));
        match () {
            () if archetype.rows_per_block == 0 => Err(Shortage::Width),
            () if count > self.handles.spare() => Err(Shortage::Handles),
            () if count > self.room_for(archetype) => Err(Shortage::Memory),
            () => Ok(()),
        }
    }

    /// A table of this signature with room for at least one of the `coming` rows, which the caller
    /// then adds.
    pub fn open(&mut self, signature: Signature, coming: usize) -> Result<usize, Shortage> {
        self.open_other(signature, coming, usize::MAX)
    }

    fn open_other(
        &mut self,
        signature: Signature,
        coming: usize,
        excluded: usize,
    ) -> Result<usize, Shortage> {
        let number = match self.signatures.find(&signature) {
            Some(number) => number,
            None => self.add_archetype(signature)?,
        };
        let Archetype { rows, capacity, first_open, .. } = self.archetypes[number];
        let has_room = |&table: &usize| {
            table != excluded && self.is_of(table, number) && !self.tables[table].is_full()
        };
        let mut candidates = first_open..self.labels.len();
        let table = match (rows < capacity).then(|| candidates.find(has_room)).flatten() {
            Some(table) => table,
            None => self.take_table(number, coming)?,
        };
        self.archetypes[number].first_open = table;
        Ok(table)
    }

    /// Creates entities in the next `count` rows of a table. The table must have room, and the
    /// caller writes the values.
    #[inline]
    pub fn create(&mut self, table: usize, count: usize, each: impl FnMut(RawHandle)) {
        let (start, members) = (self.tables[table].len(), self.tables[table].extend(count));
        self.handles.allocate_each(members, |index| Place::new(table, start + index), each);
        self.archetypes[self.labels[table].archetype as usize].rows += count;
        self.has_hidden_rows = true;
    }

    /// Overwrites an entity's values with those of another row: `Ok` for a row here, or `Err` for a
    /// row of another store.
    pub fn overwrite(&mut self, to: Place, from: Result<Place, (&Table, usize)>) {
        match from {
            Err((table, row)) => self.tables[to.table()].overwrite(to.row(), Some(table), row),
            Ok(from) => match self.tables.get_disjoint_mut([from.table(), to.table()]) {
                Ok([source, target]) => target.overwrite(to.row(), Some(source), from.row()),
                Err(_) => self.tables[to.table()].overwrite(to.row(), None, from.row()),
            },
        }
    }

    /// Makes every row visible.
    pub fn reveal(&mut self) {
        let lens = self.tables.iter().map(|table| table.len() as u32);
        self.labels.iter_mut().zip(lens).for_each(|(label, len)| label.visible = len);
        self.has_hidden_rows = false;
    }

    /// Copies rows to tables of another signature, and points their handles at the copies. The old
    /// rows stay until they are removed. On failure, returns how many of the leading rows were
    /// copied.
    pub fn rehouse(
        &mut self,
        table: usize,
        rows: &[u32],
        signature: Signature,
    ) -> Result<(), (usize, Shortage)> {
        let mut done = 0;
        while done < rows.len() {
            let target = self
                .open_other(signature, rows.len() - done, table)
                .map_err(|shortage| (done, shortage))?;
            done += self.copy_rows(table, &rows[done..], target);
        }
        Ok(())
    }

    /// Frees the handles of rows that are about to be removed.
    pub fn free_handles(&mut self, table: usize, rows: &[u32]) {
        let members = self.tables[table].members();
        for &row in rows {
            self.handles.free(self.handles.handle_at(members[row as usize] as usize), 0);
        }
    }

    /// Removes rows, which must be in ascending order, and fills the gaps from the end of the
    /// table.
    pub fn remove_rows(&mut self, table: usize, rows: &[u32]) {
        let (old_len, number) = (self.tables[table].len(), self.labels[table].archetype as usize);
        let len = old_len - rows.len();
        let (gaps, beyond) = rows.split_at(rows.partition_point(|&row| (row as usize) < len));
        let mut beyond = beyond.iter().copied().peekable();
        let kept = (len as u32..old_len as u32).filter(|row| beyond.next_if_eq(row).is_none());
        self.fillers.clear();
        self.fillers.extend(kept.take(gaps.len()));
        self.tables[table].close_gaps(&self.fillers, gaps, len);
        let members = self.tables[table].members();
        for row in gaps.iter().map(|&row| row as usize) {
            *self.handles.value_mut(members[row] as usize) = Place::new(table, row);
        }
        let (archetype, label) = (&mut self.archetypes[number], &mut self.labels[table]);
        archetype.rows -= rows.len();
        archetype.first_open = archetype.first_open.min(table);
        label.visible = label.visible.min(len as u32);
        if len == 0 {
            self.release(table);
        }
    }

    /// Frees memory where an archetype has much more than its rows need, by emptying its emptiest
    /// tables. It leaves some slack, so that a fluctuating count does not move rows on every call.
    pub fn compact(&mut self) {
        let mut rows = std::mem::take(&mut self.surplus);
        for number in 0..self.archetypes.len() {
            while let Some(table) = self.table_to_empty(number) {
                rows.clear();
                rows.extend(0..self.tables[table].len() as u32);
                let moved = self.rehouse(table, &rows, self.labels[table].signature);
                moved.expect("the room was checked");
                self.remove_rows(table, &rows);
            }
        }
        self.surplus = rows;
    }

    fn table_to_empty(&self, number: usize) -> Option<usize> {
        let archetype = self.archetypes[number];
        if archetype.capacity < (archetype.rows + archetype.rows_per_block) * 3 / 2 {
            return None;
        }
        let own = (0..self.labels.len()).filter(|&table| self.is_of(table, number));
        let emptiest =
            own.max_by_key(|&table| self.tables[table].capacity() - self.tables[table].len());
        emptiest.filter(|&table| self.tables[table].capacity() <= self.room_for(archetype))
    }

    /// Removes every entity.
    pub fn clear(&mut self) {
        let mut rows = std::mem::take(&mut self.surplus);
        while let Some(table) = self.labels.len().checked_sub(1) {
            rows.clear();
            rows.extend(0..self.tables[table].len() as u32);
            self.free_handles(table, &rows);
            self.remove_rows(table, &rows);
        }
        (self.surplus, self.has_hidden_rows) = (rows, false);
    }

    /// The memory used.
    pub fn memory_bytes(&self) -> usize {
        self.blocks.len() * BLOCK_BYTES
            + allocated_bytes(&self.tables)
            + allocated_bytes(&self.fillers)
            + allocated_bytes(&self.surplus)
            + allocated_bytes(&self.labels)
            + self.handles.memory_bytes()
    }

    fn is_of(&self, table: usize, archetype: usize) -> bool {
        self.labels[table].blocks > 0 && self.labels[table].archetype as usize == archetype
    }

    /// Copies as many of the rows as fit, and returns how many.
    fn copy_rows(&mut self, from: usize, rows: &[u32], to: usize) -> usize {
        let [source, target] = self.tables.get_disjoint_mut([from, to]).expect("two tables");
        let (first, count) = (target.len(), rows.len().min(target.capacity() - target.len()));
        target.append(source, &rows[..count]);
        for (row, &member) in (first..).zip(&target.members()[first..]) {
            *self.handles.value_mut(member as usize) = Place::new(to, row);
        }
        self.archetypes[self.labels[to].archetype as usize].rows += count;
        self.has_hidden_rows = true;
        count
    }

    fn new_archetype(&self, signature: Signature) -> Archetype {
        let sizes = bits_of(signature).map(|bit| self.sizes[usize::from(bit)] as usize);
        let rows =
            Table::rows_that_fit(BLOCK_BYTES - STAGGER_BYTES, sizes.filter(|&size| size > 0));
        Archetype { rows_per_block: rows.min(BLOCK_ROWS), ..Archetype::default() }
    }

    /// There are as many archetype numbers as blocks, so a number is free whenever a block is.
    fn add_archetype(&mut self, signature: Signature) -> Result<usize, Shortage> {
        let archetype = self.new_archetype(signature);
        if archetype.rows_per_block == 0 {
            return Err(Shortage::Width);
        }
        let number = if self.archetypes.len() < self.tables.len() {
            self.archetypes.push(archetype);
            self.signatures.push(signature)
        } else {
            let unused = self.archetypes.iter().position(|archetype| archetype.capacity == 0);
            let number = unused.ok_or(Shortage::Memory)?;
            self.archetypes[number] = archetype;
            self.signatures.replace(number, signature);
            number
        };
        self.version += 1;
        Ok(number)
    }

    /// The rows that would still fit if an archetype had every free block.
    fn room_for(&self, Archetype { rows_per_block, rows, capacity, .. }: Archetype) -> usize {
        capacity + self.blocks.free() * rows_per_block - rows
    }

    /// The minimum number of blocks for a new table, in an archetype whose rows fill `filled`
    /// blocks.
    fn spare_blocks(&self, filled: usize) -> usize {
        (filled / GROWTH).min(self.blocks.free() / MIN_TABLES)
    }

    fn take_table(&mut self, number: usize, coming: usize) -> Result<usize, Shortage> {
        let (signature, archetype) = (self.signatures.keys()[number], self.archetypes[number]);
        let per_block = archetype.rows_per_block;
        let spare = self.spare_blocks(archetype.rows / per_block);
        let max_blocks = (self.blocks.len() / MIN_TABLES).min(TABLE_ROWS / per_block);
        let wanted = coming.div_ceil(per_block).max(spare).min(max_blocks).max(1);
        let (blocks, memory, bytes) = self.blocks.take(wanted).ok_or(Shortage::Memory)?;
        let table = self.labels.iter().position(|label| label.blocks == 0).unwrap_or_else(|| {
            self.labels.push(Label::default());
            self.labels.len() - 1
        });
        let column = |bit: u8| (FIRST_OPAQUE + bit, self.sizes[usize::from(bit)] as usize);
        let capacity = blocks.len() * per_block;
        let bytes = bytes.start + table * 3 * COLUMN_ALIGN % STAGGER_BYTES..bytes.end;
        self.tables[table].reshape((memory, bytes), capacity, bits_of(signature).map(column));
        self.archetypes[number].capacity += capacity;
        self.labels[table] = Label {
            signature,
            archetype: number as u32,
            visible: 0,
            first_block: blocks.start as u32,
            blocks: blocks.len() as u32,
        };
        Ok(table)
    }

    fn release(&mut self, table: usize) {
        let label = &mut self.labels[table];
        let (first, blocks) = (label.first_block as usize, std::mem::take(&mut label.blocks));
        self.blocks.release(first..first + blocks as usize);
        self.archetypes[label.archetype as usize].capacity -= self.tables[table].capacity();
        while self.labels.pop_if(|label| label.blocks == 0).is_some() {}
    }
}
