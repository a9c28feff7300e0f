//! The host's part of a snapshot. Values are stored packed, so no padding is written.

#![allow(unsafe_code, reason = "reads and writes rows of opaque columns")]

use throng_layouts::persist::{Malformed, Persist, Reader, mix};
use throng_layouts::{BLOCK_ROWS, Signature, bits_of};
use xxhash_rust::xxh3::xxh3_64;

use super::snapshot::shape_of;
use crate::ecs::systems::presence::{bytes_of, present};
use crate::ecs::systems::registry::Erased;
use crate::ecs::systems::tags::HOST_BITS;
use crate::state::stubs::columns::presence;
use crate::world::packed::{push_value, set_value};
use crate::{Command, World};

impl World {
    /// A hash of the types and systems that the host has registered, which a snapshot cannot store.
    pub(super) fn types_fingerprint(&self) -> u64 {
        let (registry, name) = (&self.runtime.registry, |name: &str| xxh3_64(name.as_bytes()));
        let lists = [&registry.components, &registry.resources, &registry.messages];
        let types = lists.into_iter().flat_map(|list| {
            let each = list.iter().map(|(_, it)| mix(name(it.info.name), it.packed_bytes as u64));
            each.chain([0])
        });
        let shapes =
            registry.stub_shapes.values().map(|shape| xxh3_64(&shape.varying.to_le_bytes()));
        let systems = self.schedule.systems.iter().map(|it| mix(name(it.name), it.phase as u64));
        types.chain(shapes).chain(systems).fold(self.minds.routine_count() as u64, mix)
    }

    pub(super) fn entities_shape(&self) -> u64 {
        let runtime = &self.runtime;
        mix(mix(shape_of(&runtime.entities), shape_of(&runtime.reassignments)), Command::SHAPE)
    }

    pub(super) fn write_entities(&self, out: &mut Vec<u8>) {
        let runtime = &self.runtime;
        (runtime.is_active, runtime.has_refused_plans, runtime.log_has_letters).write(out);
        runtime.entities.write(out);
        runtime.reassignments.write(out);
        runtime.log.write(out);
        runtime.hub.lock().calls.write(out);
    }

    pub(super) fn read_entities(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        let runtime = &mut self.runtime;
        (runtime.is_active, runtime.has_refused_plans, runtime.log_has_letters) = from.get()?;
        // Reading allocates the blocks, so their number must be bounded by the size of the input.
        let blocks = { *from }.get::<Vec<u32>>()?.last().map_or(0, |&end| end as usize);
        if blocks.saturating_mul(BLOCK_ROWS / 8) > from.0.len() {
            return Err(Malformed);
        }
        runtime.entities.read(from)?;
        runtime.reassignments.read(from)?;
        runtime.log.read(from)?;
        runtime.hub.lock().calls.read(from)
    }

    pub(super) fn write_host_values(&self, out: &mut Vec<u8>) {
        _ = self.each_value(|erased, column, row| {
            let start = out.len();
            out.resize(start + erased.packed_bytes, 0);
            // SAFETY: the row has a value, and no system is running.
            unsafe { erased.pack(column, row, &mut out[start..]) };
            Ok(())
        });
        self.write_shelved_components(out);
        let systems = &self.schedule.systems;
        systems.iter().for_each(|system| system.queues.backlog.write(out));
        (self.runtime.commands.len() as u32).write(out);
        for &(command, name) in &self.runtime.commands {
            (command, systems.iter().position(|system| system.name == name).unwrap_or(0))
                .write(out);
        }
    }

    pub(super) fn read_host_values(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        // The code that borrows components relies on each handle leading to its row.
        if self.runtime.registry.components.len() > 0 && !self.stubs.store.are_rows_placed() {
            return Err(Malformed);
        }
        self.each_value(|erased, column, row| {
            let bytes =
                Some(from.take(erased.packed_bytes)?).filter(|bytes| erased.is_value(bytes));
            // SAFETY: the column is of this type and has the row, and the world is borrowed exclusively.
            bytes.map(|bytes| unsafe { erased.unpack(bytes, column, row) }).ok_or(Malformed)
        })?;
        self.read_shelved_components(from)?;
        let systems = &mut self.schedule.systems;
        systems.iter_mut().try_for_each(|system| system.queues.backlog.read(from))?;
        self.runtime.commands.clear();
        for _ in 0..from.count()? {
            let (command, system) = from.get::<(Command, usize)>()?;
            self.runtime.commands.push_back((command, systems.get(system).ok_or(Malformed)?.name));
        }
        Ok(())
    }

    /// The signature and the values of each shelved stub, if the host uses components.
    pub(in crate::world) fn write_shelved_components(&self, out: &mut Vec<u8>) {
        let Some(table) = self.shelf.components().filter(|_| self.runtime.is_active) else {
            return;
        };
        for shelved in &self.shelf.records {
            let signature =
                present(table, shelved.row(), self.possible_components(shelved.saved.kind));
            signature.write(out);
            for bit in bits_of(signature & HOST_BITS) {
                let erased = self.runtime.registry.components.get(bit);
                push_value(table, shelved.row(), (bit, erased), out);
            }
        }
    }

    fn read_shelved_components(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        self.shelf.blank_components(&self.stubs);
        for place in (0..self.shelf.records.len()).filter(|_| self.runtime.is_active) {
            let (kind, signature) =
                (self.shelf.records[place].saved.kind, from.get::<Signature>()?);
            let possible = self.possible_components(kind);
            if signature & !possible != 0 {
                return Err(Malformed);
            }
            // The rows were just made, in the order of the records.
            let table = self.shelf.open_components(&self.stubs);
            bytes_of(possible).for_each(|(byte, _)| table[presence(byte)][place] = 0);
            table[presence(0)][place] = signature as u8;
            for bit in bits_of(signature & HOST_BITS) {
                let erased = self.runtime.registry.components.get(bit);
                let packed = Some(from.take(erased.packed_bytes)?).filter(|it| erased.is_value(it));
                set_value(table, place, (bit, erased), packed.ok_or(Malformed)?);
            }
        }
        Ok(())
    }

    /// Calls `visit` with the type, the column and the row of every host value.
    fn each_value(
        &self,
        mut visit: impl FnMut(&Erased, *mut u8, usize) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        let (registry, entities) = (&self.runtime.registry, &self.runtime.entities);
        let [people, vehicles] =
            registry.stub_shapes.values().map(|shape| shape.varying & HOST_BITS);
        for (table, bits) in
            self.stubs.store.tables.iter().zip([people, vehicles, people | vehicles])
        {
            for bit in bits_of(bits) {
                let mut rows = (0..table.len()).filter(|&row| present(table, row, 1 << bit) != 0);
                rows.try_for_each(|row| {
                    visit(registry.components.get(bit), table.opaque(bit), row)
                })?;
            }
        }
        for (table, label) in entities.tables().iter().zip(entities.labels()) {
            for bit in bits_of(label.signature & HOST_BITS).filter(|_| !table.is_empty()) {
                let (_, erased) =
                    registry.components.iter().find(|it| it.0 == bit).ok_or(Malformed)?;
                (0..table.len()).try_for_each(|row| visit(erased, table.opaque(bit), row))?;
            }
        }
        let mut resources = registry.resources.iter();
        resources.try_for_each(|(number, erased)| visit(erased, self.runtime.resource(number), 0))
    }
}
