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
            let Archetype { rows_per_table, tables, rows, .. } =
                archetype.unwrap_or_else(|| self.new_archetype(signature));
            if rows_per_table == 0 {
                return Err(Lack::Width);
            }
            needed += (rows + count).div_ceil(rows_per_table).saturating_sub(tables);
        }
        if needed <= self.free_tables { Ok(()) } else { Err(Lack::Tables) }
    }
}
