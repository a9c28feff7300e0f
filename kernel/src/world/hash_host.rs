//! Hashes of the host's state. Components are hashed in packed form, so neither padding nor the
//! compiler's field order affects a hash.

#![allow(unsafe_code, reason = "reads rows of opaque columns")]

use std::fmt::Write;

use throng_layouts::Table;

use super::World;
use super::hash::{Digest, STUB_TABLES};
use crate::Handle;
use crate::ecs::systems::presence::present;
use crate::ecs::systems::registry::Erased;

impl World {
    pub(super) fn hash_host_columns(&self, mut each: impl FnMut(&'static str, &'static str, u64)) {
        let (runtime, entities) = (&self.runtime, &self.runtime.entities);
        let tables = || {
            entities.tables().iter().zip(entities.labels()).filter(|(table, _)| !table.is_empty())
        };
        for (bit, erased) in runtime.registry.components.iter() {
            let kinds =
                runtime.registry.stub_shapes.values().map(|shape| shape.varying >> bit & 1 != 0);
            let is_in = [kinds[0], kinds[1], kinds[0] || kinds[1]];
            let stub_tables = STUB_TABLES.into_iter().zip(&self.stubs.store.tables);
            for ((name, table), _) in stub_tables.zip(is_in).filter(|&(_, is_in)| is_in) {
                let rows = (0..table.len()).filter(|&row| present(table, row, 1 << bit) != 0);
                each(
                    name,
                    erased.info.name,
                    Digest::of(|digest| add_rows(digest, erased, table, bit, rows)),
                );
            }
            let hash = Digest::of(|digest| {
                for (table, _) in tables().filter(|(_, label)| label.signature >> bit & 1 != 0) {
                    add_rows(digest, erased, table, bit, 0..table.len());
                }
            });
            each("entities", erased.info.name, hash);
        }
        for (number, erased) in runtime.registry.resources.iter() {
            let table = &runtime.resources[usize::from(number)];
            each(
                "resources",
                erased.info.name,
                Digest::of(|digest| add_rows(digest, erased, table, 0, 0..1)),
            );
        }
        let slots = Digest::of(|digest| {
            for (table, label) in tables() {
                digest.add([label.signature, label.visible.into()]);
                digest.add(table.members());
            }
            entities.handles().hash_into(&mut digest.0);
        });
        each("entities", "slot", slots);
        each("systems", "queues", Digest::of(|digest| self.hash_waiting(digest)));
    }

    /// Hashes everything that is waiting for a sync point, a receiver or the next step.
    fn hash_waiting(&self, digest: &mut Digest) {
        let (runtime, reassignments) = (&self.runtime, &self.runtime.reassignments);
        let of_entities = reassignments.of_entities.iter().enumerate().filter(|&(_, &id)| id != 0);
        let of_entities = of_entities
            .map(|(index, &id)| (Handle(runtime.entities.handles().handle_at(index)), id));
        for (target, id) in of_entities.chain(reassignments.of_stubs.iter().copied()) {
            let plan = reassignments.plans.get(id);
            digest.add([target.to_bits().into(), plan.added, plan.removed]);
        }
        digest.add(runtime.log.bytes());
        for system in &self.schedule.systems {
            digest.add([system.queues.backlog.letters.len() as u64]);
            digest.add(&system.queues.backlog.letters);
        }
        // A command has padding, so hash its debug form, which is exact and has none.
        runtime.commands.iter().for_each(|(command, _)| _ = write!(digest, "{command:?}"));
    }
}

/// The rows must all have a value.
fn add_rows(
    digest: &mut Digest,
    erased: &Erased,
    table: &Table,
    bit: u8,
    rows: impl Iterator<Item = usize>,
) {
    let mut packed = vec![0; erased.packed_bytes];
    for row in rows {
        // SAFETY: the row has a value, and no system is running.
        unsafe { erased.pack(table.opaque(bit), row, &mut packed) };
        digest.add([row as u32]);
        digest.add(&packed);
    }
}
