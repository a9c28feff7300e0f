//! The host's components in a save, a region or the version-independent part of a snapshot. They
//! use the format of saved components: a row for each of the file's stubs, followed in a snapshot
//! by a row for each entity.

use std::collections::BTreeMap;

use throng_layouts::{Location, Signature, Table, bits_of};

use super::FileError;
use crate::ecs::systems::changes::plans::DESTROY;
use crate::ecs::systems::changes::record::{Op, Record};
use crate::ecs::systems::presence::{bytes_of, present};
use crate::ecs::systems::saved::read::Saved;
use crate::ecs::systems::saved::write::Writer;
use crate::ecs::systems::tags::{FIRST_HOST_BIT, HOST_BITS, SKIPS};
use crate::ecs::systems::{LoadError, Phases};
use crate::lifecycle::shelf::Shelved;
use crate::state::stubs::columns::presence;
use crate::world::load::Source;
use crate::world::packed::{push_value, set_value};
use crate::{Handle, Kind, World};

/// Where a stub's or an entity's values are stored.
struct Row<'w> {
    /// Null for a stub on the shelf.
    handle: Handle,
    table: &'w Table,
    index: usize,
    signature: Signature,
    /// The components that it could have.
    possible: Signature,
}

/// The values that wait for a sync point, by target and component.
type Queued = BTreeMap<(Handle, u8), Vec<u8>>;

impl World {
    /// The components of these stubs, and optionally the entities and resources, as the next sync
    /// point will leave them. The result is empty if the host has none.
    pub(super) fn components_of(&self, stubs: &[Shelved], with_entities: bool) -> Vec<u8> {
        let has_resources = with_entities && !self.runtime.resources.is_empty();
        if !self.runtime.is_active && !has_resources {
            return Vec::new();
        }
        let mut rows: Vec<_> = stubs.iter().map(|shelved| self.row_of_stub(shelved)).collect();
        rows.extend(self.rows_of_entities().take_while(|_| with_entities).map(Some));
        let numbered = rows.iter().zip(1..).skip(stubs.len());
        let numbered = numbered.filter_map(|(row, number)| Some((row.as_ref()?.handle, number)));
        let (mut writer, queued) = (Writer::with_rows(numbered.collect()), self.queued_values());
        self.write_layouts(&mut writer);
        writer.count(rows.len());
        let mut packed = Vec::new();
        for row in &rows {
            match row {
                Some(row) => self.write_row(row, &queued, &mut writer, &mut packed),
                None => writer.row(0),
            }
        }
        self.finish_components(writer, with_entities)
    }

    /// Returns `None` only in a world that has no components.
    fn row_of_stub(&self, shelved: &Shelved) -> Option<Row<'_>> {
        let (stubs, id) = (&self.stubs, shelved.saved.id);
        let location = stubs.handle_of_id(id).and_then(|stub| stubs.find_for_host(stub));
        let is_it = |&at: &Location| !stubs.is_leaving(at) && stubs.kind(at) == shelved.saved.kind;
        let (handle, table, index) = match location.filter(is_it) {
            Some(at) => (stubs.handle(at), stubs.table_at(at), at.row()),
            None => (Handle::NULL, self.shelf.components()?, self.shelf.find(id)?.row()),
        };
        let possible = self.possible_components(shelved.saved.kind);
        Some(Row { handle, table, index, signature: present(table, index, possible), possible })
    }

    fn rows_of_entities(&self) -> impl Iterator<Item = Row<'_>> {
        let entities = &self.runtime.entities;
        let rows =
            entities.tables().iter().zip(entities.labels()).flat_map(move |(table, label)| {
                table.members().iter().enumerate().map(move |(index, &member)| Row {
                    handle: Handle(self.runtime.entities.handles().handle_at(member as usize)),
                    table,
                    index,
                    signature: label.signature,
                    possible: Signature::MAX,
                })
            });
        rows.filter(|row| self.runtime.reassignments.plan_of(row.handle) != DESTROY)
    }

    /// The host's components that a stub of a kind can have, and the bits of skipped phases.
    pub(super) fn possible_components(&self, kind: Kind) -> Signature {
        self.runtime.registry.stub_shapes[kind].varying & (HOST_BITS | SKIPS)
    }

    fn queued_values(&self) -> Queued {
        let facades = self.runtime.hub.lock();
        let records =
            Record::all(self.runtime.log.bytes()).chain(Record::all(facades.calls.bytes()));
        let additions = records.filter(|record| record.op == Op::Add);
        additions.map(|it| ((it.target, it.number), it.packed.to_vec())).collect()
    }

    fn write_row(&self, row: &Row, queued: &Queued, writer: &mut Writer, packed: &mut Vec<u8>) {
        let mut signature = row.signature;
        if self.runtime.reassignments.plan_of(row.handle) != DESTROY {
            let plan = self.waiting_for(row.handle);
            let added = queued.range((row.handle, 0)..=(row.handle, u8::MAX));
            let added = added.fold(plan.added & SKIPS, |all, (&(_, bit), _)| all | 1 << bit);
            signature = signature & !plan.removed | added & row.possible;
        }
        writer.row(signature);
        for bit in bits_of(signature & HOST_BITS) {
            let erased = self.runtime.registry.components.get(bit);
            packed.clear();
            match queued.get(&(row.handle, bit)) {
                Some(value) => packed.extend_from_slice(value),
                None => push_value(row.table, row.index, (bit, erased), packed),
            }
            writer.index((bit - FIRST_HOST_BIT).into());
            writer.value(&erased.info, packed);
        }
    }

    /// Checks that a file's components fit this world's types. Returns the names of those that will
    /// be skipped.
    pub(super) fn check_components(
        &self,
        saved: &Saved,
        stubs: &[Shelved],
    ) -> Result<Vec<String>, FileError> {
        let registry = &self.runtime.registry;
        let rows = saved.rows.get(..stubs.len()).ok_or(FileError::Damaged)?;
        let mut source = Source::new(saved, registry);
        let mut skipped = source.check_values().map_err(|error| self.file_error(&error))?;
        let misfits = rows.iter().zip(stubs).fold(0, |all, (row, shelved)| {
            all | source.signature(row) & HOST_BITS & !self.possible_components(shelved.saved.kind)
        });
        skipped.extend(bits_of(misfits).map(|bit| registry.components.name(bit).into()));
        Ok(skipped)
    }

    fn file_error(&self, error: &LoadError) -> FileError {
        let LoadError::Lossy { field, .. } = error else { return FileError::Damaged };
        let registry = &self.runtime.registry;
        let names = registry.components.iter().chain(registry.resources.iter());
        let owners = names.map(|(_, it)| it.info.name).filter(|name| field.starts_with(name));
        owners.max_by_key(|name| name.len()).map_or(FileError::Damaged, FileError::Lossy)
    }

    /// Sets the components of stubs that have just been shelved. The values must have been checked.
    /// `handles` has each row's handle.
    pub(super) fn shelve_components(
        &mut self,
        saved: &Saved,
        stubs: &[Shelved],
        handles: &[Handle],
    ) {
        if saved.rows[..stubs.len()].iter().any(|row| row.phases != Phases::all()) {
            self.activate();
        }
        let mut source = Source::new(saved, &self.runtime.registry);
        let known = source.known();
        for (row, stub) in saved.rows.iter().zip(stubs) {
            let possible = self.possible_components(stub.saved.kind);
            let index = self.shelf.find(stub.saved.id).map(Shelved::row);
            let (Some(index), Some(table)) = (index, self.shelf.components_mut()) else { return };
            // A component that the saving world did not know keeps the value that new stubs get.
            for (byte, bits) in bytes_of(known & possible) {
                table[presence(byte)][index] &= !bits;
            }
            table[presence(0)][index] = (!row.phases).bits();
            for (layout, bytes) in saved.values(row) {
                let Some(conversion) = &mut source.components[layout] else { continue };
                let bit = conversion.number;
                if possible >> bit & 1 != 0 {
                    let packed = conversion.apply(bytes, handles).expect("the values were checked");
                    set_value(
                        table,
                        index,
                        (bit, self.runtime.registry.components.get(bit)),
                        packed,
                    );
                }
            }
        }
    }
}
