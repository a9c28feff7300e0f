//! Serialises the entities' tables and handles, without their values. Unsafe code trusts the place
//! of every row, so each place is validated as it is read.

use super::{Archetype, Archetypes, Label, Place, STAGGER_BYTES, Signature, TABLE_ROWS, bits_of};
use crate::blocks::{BLOCK_BYTES, Blocks};
use crate::persist::{Malformed, Persist, Reader, mix, write_list};
use crate::{COLUMN_ALIGN, FIRST_OPAQUE, HandlePool, Table};

/// The tables take at most 1 GiB.
const MAX_BLOCKS: u32 = (1 << 30) / BLOCK_BYTES as u32;

impl Persist for Archetypes {
    const SHAPE: u64 = mix(mix(Label::SHAPE, Archetype::SHAPE), HandlePool::<Place>::SHAPE);

    fn write(&self, out: &mut Vec<u8>) {
        self.blocks.slab_ends().write(out);
        self.signatures.write(out);
        self.archetypes.write(out);
        self.has_hidden_rows.write(out);
        self.handles.write(out);
        self.labels.write(out);
        self.tables[..self.labels.len()].iter().for_each(|table| write_list(table.members(), out));
    }

    /// The caller must then either write every value, or read again.
    fn read(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        self.free_all_blocks(&from.get::<Vec<u32>>()?)?;
        self.version += 1;
        self.signatures.read(from)?;
        self.archetypes.read(from)?;
        self.has_hidden_rows.read(from)?;
        self.handles.read(from)?;
        self.labels.read(from)?;
        let mut rows = 0;
        for table in 0..self.labels.len() {
            let count = from.count()?;
            self.rebuild(table, from.take(count * size_of::<u32>())?)?;
            rows += count;
        }
        if rows == self.handles.count_live() && self.is_sound() { Ok(()) } else { Err(Malformed) }
    }
}

impl Archetypes {
    /// Whether each archetype's counts match its tables, which must have been rebuilt.
    fn is_sound(&self) -> bool {
        let (signatures, tables) = (self.signatures.keys(), self.labels.len());
        let is_counted = |(number, (archetype, &signature)): (usize, (&Archetype, &Signature))| {
            let own = || (0..tables).filter(|&table| self.is_of(table, number));
            let sum = |size: fn(&Table) -> usize| own().map(|it| size(&self.tables[it])).sum();
            (archetype.rows, archetype.capacity) == (sum(Table::len), sum(Table::capacity))
                && archetype.rows_per_block == self.new_archetype(signature).rows_per_block.max(1)
                && own().all(|table| table >= archetype.first_open || self.tables[table].is_full())
                && self.signatures.find(&signature) == Some(number)
        };
        let is_shown = |(table, label): (&Table, &Label)| {
            table.capacity() <= TABLE_ROWS
                && (self.has_hidden_rows || label.visible as usize == table.len())
        };
        self.archetypes.len() == signatures.len()
            && self.archetypes.len() <= self.tables.len()
            && self.labels.last().is_none_or(|label| label.blocks > 0)
            && self.archetypes.iter().zip(signatures).enumerate().all(is_counted)
            && self.tables.iter().zip(&self.labels).all(is_shown)
    }

    fn free_all_blocks(&mut self, slab_ends: &[u32]) -> Result<(), Malformed> {
        if !slab_ends.is_sorted_by(|a, b| a < b) || slab_ends.last() > Some(&MAX_BLOCKS) {
            return Err(Malformed);
        }
        if slab_ends != self.blocks.slab_ends() {
            (self.blocks, self.tables) = (Blocks::default(), Vec::new());
            // Reserving reads the handles, which may be left over from a rejected state.
            self.handles = HandlePool::for_entities(0);
            slab_ends.iter().for_each(|&end| self.reserve(0, end as usize * BLOCK_BYTES));
        }
        self.blocks.free_all();
        self.tables.iter_mut().for_each(Table::clear);
        Ok(())
    }

    fn rebuild(&mut self, table: usize, members: &[u8]) -> Result<(), Malformed> {
        let Label { signature, archetype, visible, first_block, blocks } = self.labels[table];
        let (first, blocks) = (first_block as usize, blocks as usize);
        if table >= self.tables.len() || visible as usize > members.len() / size_of::<u32>() {
            return Err(Malformed);
        }
        if blocks == 0 {
            return if members.is_empty() { Ok(()) } else { Err(Malformed) };
        }
        let per_block = self.new_archetype(signature).rows_per_block;
        let listed: Option<&Signature> = self.signatures.keys().get(archetype as usize);
        let taken = self.blocks.take_exactly(first..first.saturating_add(blocks));
        let (memory, bytes) =
            taken.filter(|_| per_block > 0 && listed == Some(&signature)).ok_or(Malformed)?;
        let column = |bit: u8| (FIRST_OPAQUE + bit, self.sizes[usize::from(bit)] as usize);
        let bytes = bytes.start + table * 3 * COLUMN_ALIGN % STAGGER_BYTES..bytes.end;
        let rows = &mut self.tables[table];
        rows.reshape((memory, bytes), blocks * per_block, bits_of(signature).map(column));
        rows.extend_with_members(members)?;
        let is_placed = |(row, &member): (usize, &u32)| {
            self.handles.live_value_at(member as usize) == Some(Place::new(table, row))
        };
        if rows.members().iter().enumerate().all(is_placed) { Ok(()) } else { Err(Malformed) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(blocks: usize) -> Vec<u8> {
        let (mut entities, mut bytes) = (Archetypes::new(0), Vec::new());
        entities.reserve(4, blocks * BLOCK_BYTES);
        let handle = entities.handles.allocate(0, 0).unwrap();
        entities.handles.free(handle, 0);
        entities.write(&mut bytes);
        bytes
    }

    #[test]
    fn a_sound_state_can_be_read_over_a_refused_one_of_another_size() {
        let (sound, other, mut entities) = (written(1), written(2), Archetypes::new(0));
        let mut refused = 0;
        for at in 0..other.len() {
            let mut changed = other.clone();
            changed[at] = 0;
            refused += usize::from(entities.read(&mut Reader(&changed)).is_err());
            entities.read(&mut Reader(&sound)).unwrap();
        }
        assert!(refused > 0);
    }
}
