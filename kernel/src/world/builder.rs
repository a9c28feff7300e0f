//! Builds an entity one component at a time.

use throng_layouts::Signature;

use crate::ecs::systems::bundle::{Parts, include};
use crate::ecs::systems::{Component, Phases, Refusal};
use crate::{Handle, World};

/// Collects the components of a new entity one at a time, for when they are not known as one tuple.
/// Nothing is created until [`Self::spawn`].
#[derive(Debug)]
#[must_use = "a builder makes nothing until `spawn`"]
pub struct Builder<'w> {
    world: &'w mut World,
    signature: Signature,
    bits: Vec<u8>,
    packed: Vec<u8>,
    phases: Phases,
    refusal: Option<Refusal>,
}

impl<'w> Builder<'w> {
    pub(crate) fn new(world: &'w mut World) -> Self {
        let (bits, packed) = (Vec::new(), Vec::new());
        Self { world, signature: 0, bits, packed, phases: Phases::all(), refusal: None }
    }

    /// Adds a component.
    pub fn with<T: Component>(mut self, value: T) -> Self {
        match include::<T>(&self.world.runtime.registry, &mut self.signature) {
            Ok(bit) => {
                let start = self.packed.len();
                self.packed.resize(start + <T as Parts>::PACKED_BYTES, 0);
                Parts::pack(&value, &mut self.packed[start..]);
                self.bits.push(bit);
            }
            Err(refusal) => self.refusal = self.refusal.or(Some(refusal)),
        }
        self
    }

    /// Sets the host phases that the entity takes part in.
    pub fn in_phases(self, phases: Phases) -> Self {
        Self { phases, ..self }
    }

    /// Creates the entity, as [`World::spawn`] does, or returns the first error.
    pub fn spawn(self) -> Result<Handle, Refusal> {
        self.refusal.map_or(Ok(()), Err)?;
        self.world.activate();
        Ok(self.world.runtime.spawn_packed(self.phases, &self.bits, &self.packed)?)
    }
}
