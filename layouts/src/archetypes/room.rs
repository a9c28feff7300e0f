//! Checks whether rows of several signatures fit together, for a caller that must create all of
//! them or none.

use super::{Archetype, Archetypes, Shortage, Signature};

impl Archetypes {
    /// Checks that the tables could hold this many more rows of each signature. Each signature must
    /// appear only once.
    pub fn check_tables(
        &self,
        wanted: impl IntoIterator<Item = (Signature, usize)>,
    ) -> Result<(), Shortage> {
        let mut needed = 0;
        for (signature, count) in wanted {
            let archetype = self.signatures.find(&signature).map(|number| self.archetypes[number]);
            let Archetype { rows_per_block, rows, capacity, .. } =
                archetype.unwrap_or_else(|| self.new_archetype(signature));
            if rows_per_block == 0 {
                return Err(Shortage::Width);
            }
            if rows + count > capacity {
                // This archetype's last table may take spare blocks before another archetype gets
                // the blocks that it needs.
                needed += (rows + count - capacity).div_ceil(rows_per_block)
                    + self.spare_blocks((rows + count) / rows_per_block);
            }
        }
        if needed <= self.blocks.free() { Ok(()) } else { Err(Shortage::Memory) }
    }
}
