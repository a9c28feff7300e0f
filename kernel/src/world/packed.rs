//! Access to values of unknown type, shared by inspecting, saving and loading.

#![allow(unsafe_code, reason = "reads and writes rows of opaque columns")]

use throng_layouts::{Signature, Table};

use super::World;
use crate::Handle;
use crate::ecs::systems::presence::present;
use crate::ecs::systems::registry::Erased;
use crate::ecs::systems::{Fault, Refusal};
use crate::state::stubs::columns::presence;

/// Sets a component in a row of a stub table or of the shelf. The table must have its column.
pub(super) fn set_value(
    table: &mut Table,
    row: usize,
    (bit, erased): (u8, &Erased),
    packed: &[u8],
) {
    assert!(table.opaque_size(bit) == erased.info.size);
    table[presence(usize::from(bit / 8))][row] |= 1 << (bit % 8);
    // SAFETY: the column is of this type, indexing has checked the row, and the borrow is exclusive.
    unsafe { erased.unpack(packed, table.opaque(bit), row) }
}

/// Appends the packed value of a component that a row has.
pub(super) fn push_value(
    table: &Table,
    row: usize,
    (bit, erased): (u8, &Erased),
    out: &mut Vec<u8>,
) {
    assert!(row < table.len() && table.opaque_size(bit) == erased.info.size);
    let start = out.len();
    out.resize(start + erased.packed_bytes, 0);
    // SAFETY: the row has a value, and no system is running.
    unsafe { erased.pack(table.opaque(bit), row, &mut out[start..]) }
}

impl World {
    /// The signature of a stub or an entity, pending or not.
    pub(super) fn signature_of(&self, handle: Handle) -> Result<Signature, Refusal> {
        let (entities, stubs) = (&self.runtime.entities, &self.stubs);
        if let Some(place) = entities.handles().find(handle.0) {
            return Ok(entities.labels()[place.table()].signature);
        }
        let location = stubs.find_for_host(handle).ok_or(Fault::Stale.on(handle, None))?;
        let possible = self.runtime.registry.stub_shapes[stubs.kind(location)].varying;
        Ok(present(stubs.table_at(location), location.row(), possible))
    }

    /// Like [`Self::signature_of`], but fails for a pending entity, whose values cannot be read.
    pub(super) fn readable_signature(&self, handle: Handle) -> Result<Signature, Refusal> {
        match handle.0.is_entity() && self.is_pending(handle) {
            true => Err(Fault::Pending.on(handle, None)),
            false => self.signature_of(handle),
        }
    }

    /// Overwrites a host component of an entity at once, even if the entity is pending.
    pub(super) fn unpack_component(&mut self, entity: Handle, bit: u8, packed: &[u8]) {
        let (entities, erased) =
            (&self.runtime.entities, self.runtime.registry.components.get(bit));
        let place = entities.handles().find(entity.0).expect("it is an entity");
        assert!(entities.labels()[place.table()].signature >> bit & 1 != 0);
        // SAFETY: the row has the component, and the world is borrowed exclusively.
        unsafe { erased.unpack(packed, entities.tables()[place.table()].opaque(bit), place.row()) }
    }

    pub(super) fn pack_resource(&self, number: u8) -> Vec<u8> {
        let erased = self.runtime.registry.resources.get(number);
        let mut packed = vec![0; erased.packed_bytes];
        // SAFETY: a resource is written when it is registered, and no system is running.
        unsafe { erased.pack(self.runtime.resource(number), 0, &mut packed) };
        packed
    }

    pub(crate) fn unpack_resource(&mut self, number: u8, packed: &[u8]) {
        let erased = self.runtime.registry.resources.get(number);
        // SAFETY: its table has one row of this type, and the world is borrowed exclusively.
        unsafe { erased.unpack(packed, self.runtime.resource(number), 0) }
    }
}
