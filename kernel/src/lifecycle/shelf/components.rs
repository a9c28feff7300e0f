//! The host's components of shelved stubs. They are in a table with the same host columns as the
//! stubs' own tables, so a row is copied in and out without knowing its types.

use throng_layouts::{Key, Location, Table};

use super::{Saved, Shelf, Shelved};
use crate::StubId;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::presence;

/// The id of the stub that owns a row. No stub table has a column with this number.
const OWNER: Key<StubId> = Key::new(presence(0).component().id - 1, "owner");

impl Shelf {
    /// The table of components, which is made on the first call.
    pub fn open_components(&mut self, stubs: &Stubs) -> &mut Table {
        if self.components.is_none() {
            let table = Table::new(&[OWNER.component(), presence(0).component()]);
            self.components = Some(Box::new(table));
            self.blank_components(stubs);
        }
        self.components.as_mut().expect("it was just made")
    }

    pub fn components(&self) -> Option<&Table> {
        self.components.as_deref()
    }

    pub fn components_mut(&mut self) -> Option<&mut Table> {
        self.components.as_deref_mut()
    }

    /// Resets each record's components to the defaults of a new stub of its kind.
    pub fn blank_components(&mut self, stubs: &Stubs) {
        let Some(table) = &mut self.components else { return };
        table.clear();
        for place in 0..self.records.len() {
            let saved = self.records[place].saved;
            self.records[place].row = self.add_blank_row(stubs, &saved);
        }
    }

    pub(super) fn add_blank_row(&mut self, stubs: &Stubs, saved: &Saved) -> u32 {
        let source = stubs.table(saved.kind);
        self.add_row(saved.id, source, source.capacity())
    }

    pub(super) fn add_row(&mut self, owner: StubId, source: &Table, source_row: usize) -> u32 {
        let Some(table) = &mut self.components else { return 0 };
        // This happens only between steps: during a step, `reserve` has made enough room.
        if table.is_full() {
            table.reserve(2 * table.len() + 1);
        }
        let row = table.push(0, Some((source, source_row)));
        table[OWNER][row] = owner;
        row as u32
    }

    /// Removes the row of a record that has just been removed.
    pub(super) fn remove_row(&mut self, row: u32) {
        let Some(table) = &mut self.components else { return };
        let moved = table.swap_remove(row as usize).map(|_| table[OWNER][row as usize]);
        if let Some(place) = moved.and_then(|owner| self.place_of(owner).ok()) {
            self.records[place].row = row;
        }
    }

    pub(super) fn copy_components_to(&self, stubs: &mut Stubs, to: Location, from: &Shelved) {
        if let Some(table) = self.components() {
            stubs.table_at_mut(to).overwrite(to.row(), Some(table), from.row());
            stubs.hide_from_systems(to, false);
        }
    }
}

impl Shelved {
    /// Its row in [`Shelf::components`].
    pub fn row(&self) -> usize {
        self.row as usize
    }
}
