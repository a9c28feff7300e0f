//! Creates entities. Each is written once, directly to its table, where it is hidden until a sync
//! point.

#![allow(unsafe_code, reason = "writes new rows of opaque columns")]

use throng_layouts::{Place, Signature};

use super::plans::DESTROY;
use crate::Handle;
use crate::ecs::systems::presence::present;
use crate::ecs::systems::runtime::Runtime;
use crate::ecs::systems::tags::{FIRST_HOST_BIT, LEAVING, PROTOTYPE};
use crate::ecs::systems::{Bundle, Fault, Phases, Refusal};
use crate::state::stubs::Stubs;

impl Runtime {
    /// Creates an entity from each bundle. Creates none if they do not all fit.
    #[inline]
    pub fn spawn_batch<B: Bundle>(
        &mut self,
        mut bundles: impl ExactSizeIterator<Item = B>,
        mut each: impl FnMut(Handle),
    ) -> Result<(), Refusal> {
        let ((bits, signature), mut left) = (B::resolve(&self.registry)?, bundles.len());
        self.check_room(signature, left)?;
        // Take the bundle first, so that no table is opened if the iterator ends early.
        while let Some(first) = (left > 0).then(|| bundles.next()).flatten() {
            let number = self.entities.open(signature, left).map_err(Fault::from)?;
            let table = &self.entities.tables()[number];
            let (columns, start) = (B::columns(bits, table), table.len());
            let end = table.capacity().min(start + left);
            // SAFETY: the table has the bundle's signature and room for the row, and rows past its
            // end are not in use.
            unsafe { first.write(columns, start) };
            self.entities.create(number, 1, |handle| each(Handle(handle)));
            let mut row = start + 1;
            for bundle in bundles.by_ref().take(end - row) {
                // SAFETY: as above, because the row is below `end`.
                unsafe { bundle.write(columns, row) };
                row += 1;
            }
            self.entities.create(number, row - start - 1, |handle| each(Handle(handle)));
            left -= row - start;
        }
        Ok(())
    }

    /// Creates an entity from the components with these bits, whose values are packed
    /// consecutively.
    pub fn spawn_packed(
        &mut self,
        phases: Phases,
        bits: &[u8],
        mut packed: &[u8],
    ) -> Result<Handle, Fault> {
        let signature =
            bits.iter().fold(phases.skips()?.into(), |all: Signature, bit| all | 1 << bit);
        let (handle, place) = self.create_row(signature)?;
        let table = &self.entities.tables()[place.table()];
        for &bit in bits.iter().filter(|&&bit| bit >= FIRST_HOST_BIT) {
            let erased = self.registry.components.get(bit);
            // SAFETY: the row is new and has the component.
            unsafe { erased.unpack(packed, table.opaque(bit), place.row()) };
            packed = &packed[erased.packed_bytes..];
        }
        Ok(handle)
    }

    /// Creates `count` entities with the components and phases of an entity or a stub. Creates none
    /// if they do not all fit.
    pub fn clone_entity(
        &mut self,
        stubs: &Stubs,
        original: Handle,
        count: usize,
        mut each: impl FnMut(Handle),
    ) -> Result<(), Refusal> {
        let refuse = |fault: Fault| fault.on(original, None);
        let (signature, source, is_leaving) = match self.entities.handles().find(original.0) {
            Some(place) => (self.entities.labels()[place.table()].signature, Ok(place), false),
            None => {
                let location = stubs.find_for_host(original).ok_or(refuse(Fault::Stale))?;
                let (table, row) = (stubs.table_at(location), location.row());
                let possible = self.registry.stub_shapes[stubs.kind(location)].varying;
                (present(table, row, possible), Err((table, row)), stubs.is_leaving(location))
            }
        };
        if is_leaving || self.reassignments.plan_of(original) == DESTROY {
            return Err(refuse(Fault::Leaving));
        }
        let signature = signature & !(PROTOTYPE | LEAVING);
        self.check_room(signature, count).map_err(refuse)?;
        for _ in 0..count {
            let (handle, place) = self.create_row(signature).map_err(refuse)?;
            self.entities.overwrite(place, source);
            each(handle);
        }
        Ok(())
    }

    /// Adds a row, whose values the caller writes.
    #[inline]
    fn create_row(&mut self, signature: Signature) -> Result<(Handle, Place), Fault> {
        self.check_room(signature, 1)?;
        let (table, mut created) = (self.entities.open(signature, 1)?, Handle::NULL);
        let place = Place::new(table, self.entities.tables()[table].len());
        self.entities.create(table, 1, |handle| created = Handle(handle));
        Ok((created, place))
    }

    #[inline]
    pub fn check_room(&self, signature: Signature, count: usize) -> Result<(), Fault> {
        // The pool never shrinks, but the limit may.
        if count > self.max_entities.saturating_sub(self.entities.handles().live()) {
            return Err(throng_layouts::Shortage::Handles.into());
        }
        Ok(self.entities.check_room(signature, count)?)
    }
}
