//! Reads and sets components and resources by name.

use super::World;
use crate::Handle;
use crate::ecs::systems::changes::plans::DESTROY;
use crate::ecs::systems::changes::record::{Op, Record};
use crate::ecs::systems::reflect::find_item;
use crate::ecs::systems::registry::Catalogue;
use crate::ecs::systems::{ComponentInfo, Fault, Inspected, Refusal, Value};

/// # Reflection
///
/// Reads and sets components and resources by name, for an inspector that does not know their Rust
/// types.
impl World {
    /// The host components of a stub or entity, as [`Self::get`] sees them, in order of
    /// registration.
    pub fn inspect(&self, handle: Handle) -> Result<Vec<Inspected<'_>>, Refusal> {
        self.readable_signature(handle)?;
        let inspected = self.runtime.registry.components.iter().filter_map(|(bit, erased)| {
            let mut packed = vec![0; erased.packed_bytes];
            let is_there = self.pack_component(handle, bit, &mut packed);
            is_there.then_some(Inspected { info: &erased.info, packed })
        });
        Ok(inspected.collect())
    }

    /// The resources, in the order that they were first set.
    pub fn inspect_resources(&self) -> Vec<Inspected<'_>> {
        let resources = self.runtime.registry.resources.iter();
        resources
            .map(|(number, erased)| Inspected {
                info: &erased.info,
                packed: self.pack_resource(number),
            })
            .collect()
    }

    /// Sets one field of a component, by its path in [`Inspected::values`]. A number of another
    /// type is accepted if the field can hold it exactly.
    ///
    /// This is an [`add`](Self::add) of the whole component. The other fields keep the values that
    /// were last added or set since the last sync point, or else their current values.
    pub fn set_field(
        &mut self,
        target: Handle,
        component: &str,
        path: &str,
        value: Value,
    ) -> Result<(), Refusal> {
        let components = &self.runtime.registry.components;
        let bit = number_of(components, component).map_err(|fault| fault.on(target, None))?;
        let info = &components.get(bit).info;
        let refuse = |fault: Fault| fault.on(target, Some(info.name));
        let mut packed = self.pending_value(target, bit).map_err(refuse)?;
        set_item(info, path, value, &mut packed).map_err(refuse)?;
        self.add_packed(target, bit, packed.len())?.copy_from_slice(&packed);
        Ok(())
    }

    /// Like [`Self::set_field`], but for a resource. The change takes effect at once.
    pub fn set_resource_field(
        &mut self,
        resource: &str,
        path: &str,
        value: Value,
    ) -> Result<(), Refusal> {
        let resources = &self.runtime.registry.resources;
        let number = number_of(resources, resource)?;
        let (info, mut packed) = (&resources.get(number).info, self.pack_resource(number));
        set_item(info, path, value, &mut packed).map_err(|fault| fault.of(info.name))?;
        self.unpack_resource(number, &packed);
        Ok(())
    }

    /// A component's value as the host's direct calls so far would leave it at the next sync point.
    fn pending_value(&self, target: Handle, bit: u8) -> Result<Vec<u8>, Fault> {
        self.signature_of(target).map_err(|refusal| refusal.fault)?;
        let reassignments = &self.runtime.reassignments;
        match reassignments.plan_of(target) {
            DESTROY => return Err(Fault::Leaving),
            id if reassignments.plans.get(id).removed >> bit & 1 != 0 => return Err(Fault::Absent),
            _ => {}
        }
        let added = Record::all(self.runtime.log.bytes())
            .filter(|record| (record.target, record.op, record.number) == (target, Op::Add, bit));
        if let Some(record) = added.last() {
            return Ok(record.packed.to_vec());
        }
        self.readable_signature(target).map_err(|refusal| refusal.fault)?;
        let mut packed = vec![0; self.runtime.registry.components.get(bit).packed_bytes];
        self.pack_component(target, bit, &mut packed).then_some(packed).ok_or(Fault::Absent)
    }
}

fn number_of(catalogue: &Catalogue, name: &str) -> Result<u8, Fault> {
    let found = catalogue.iter().find(|(_, erased)| erased.info.name == name);
    found.map(|(number, _)| number).ok_or(Fault::UnknownName)
}

fn set_item(
    info: &ComponentInfo,
    path: &str,
    value: Value,
    packed: &mut [u8],
) -> Result<(), Fault> {
    let (start, scalar) = find_item(info, path).ok_or(Fault::UnknownField)?;
    value.write(scalar, &mut packed[start..]).ok_or(Fault::WrongValue { expected: scalar.name() })
}
