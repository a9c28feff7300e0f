//! Whether rows of several signatures fit together, for a caller that must make all or none.

use super::{Archetype, Archetypes, Lack, Signature};

impl Archetypes {
    /// Checks that the tables would hold so many more rows of each signature, which comes once.
    pub fn check_tables(
        &self,
        wanted: impl IntoIterator<Item = (Signature, usize)>,
    ) -> Result<(), Lack> {
        let mut needed = 0;
        for (signature, count) in wanted {
            let archetype = self.signatures.find(&signature).map(|number| self.archetypes[number]);
            let Archetype { rows_per_block, rows, capacity, .. } =
                archetype.unwrap_or_else(|| self.new_archetype(signature));
            if rows_per_block == 0 {
                return Err(Lack::Width);
            }
            if rows + count > capacity {
                // Its last table may take blocks to spare before another archetype has had its own.
                needed += (rows + count - capacity).div_ceil(rows_per_block)
                    + self.spare_blocks((rows + count) / rows_per_block);
            }
        }
        if needed <= self.blocks.free() { Ok(()) } else { Err(Lack::Memory) }
    }
}
