//! Serialises a table: its capacity, its members and its keyed columns. Opaque values are not
//! written, because only their owner knows where their padding is.

use super::{FIRST_OPAQUE, Table};
use crate::persist::{Malformed, Persist, Reader, write_list};
use crate::{HandlePool, Location};

impl Table {
    fn keyed_ids(&self) -> impl Iterator<Item = u8> {
        (0..FIRST_OPAQUE).filter(|&id| self.column(id).size > 0)
    }

    /// Adds rows whose member indices are in `bytes`. No other column is written.
    pub(crate) fn extend_with_members(&mut self, bytes: &[u8]) -> Result<(), Malformed> {
        let count = bytes.len() / size_of::<u32>();
        if count > self.capacity - self.len {
            return Err(Malformed);
        }
        bytemuck::cast_slice_mut(self.extend(count)).copy_from_slice(bytes);
        Ok(())
    }

    /// Drops every row.
    pub fn clear(&mut self) {
        self.len = 0;
    }
}

impl Persist for Table {
    const SHAPE: u64 = Location::SHAPE;

    fn write(&self, out: &mut Vec<u8>) {
        (self.capacity as u32).write(out);
        write_list(self.members(), out);
        self.keyed_ids().for_each(|id| out.extend_from_slice(self.bytes(id)));
    }

    fn read(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        let (capacity, len) = (from.get::<u32>()? as usize, from.count()?);
        if capacity > HandlePool::<()>::MAX_CAPACITY {
            return Err(Malformed);
        }
        self.clear();
        if capacity != self.capacity {
            self.regrow(capacity, []);
        }
        self.extend_with_members(from.take(len * size_of::<u32>())?)?;
        for id in self.keyed_ids() {
            let column = self.column(id);
            let bytes = from.take(len * column.size as usize)?;
            // SAFETY: the column has `len` rows, any bytes are its values, and the borrow is exclusive.
            unsafe { self.at(column, 0).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
        }
        Ok(())
    }
}
