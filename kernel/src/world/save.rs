//! Saves the host's components.

use throng_layouts::bits_of;

use super::World;
use crate::Handle;
use crate::ecs::systems::Refusal;
use crate::ecs::systems::saved::write::Writer;
use crate::ecs::systems::tags::{FIRST_HOST_BIT, HOST_BITS};

/// # Saving components
///
/// Saves the host's components in a form that still loads after their declarations have changed.
impl World {
    /// Saves the components and phases of these stubs and entities, and optionally the resources,
    /// as bytes for [`Self::load_components`]. Changes that are waiting for a sync point are not
    /// saved.
    ///
    /// A field that holds the handle of a stub or entity in the list will refer to it again after
    /// loading. Other handles, and all tokens, are saved as null.
    pub fn save_components(
        &self,
        handles: &[Handle],
        with_resources: bool,
    ) -> Result<Vec<u8>, Refusal> {
        let (mut writer, registry) = (Writer::new(handles)?, &self.runtime.registry);
        self.write_layouts(&mut writer);

        let mut packed = Vec::new();
        writer.count(handles.len());
        for &handle in handles {
            let signature = self.readable_signature(handle)?;
            writer.row(signature);
            for bit in bits_of(signature & HOST_BITS) {
                let erased = registry.components.get(bit);
                packed.resize(erased.packed_bytes, 0);
                self.pack_component(handle, bit, &mut packed);
                writer.index((bit - FIRST_HOST_BIT).into());
                writer.value(&erased.info, &packed);
            }
        }

        Ok(self.finish_components(writer, with_resources))
    }

    pub(super) fn write_layouts(&self, writer: &mut Writer) {
        // Include unused components, so that loading can tell a removed component from a newly
        // registered one.
        let components = &self.runtime.registry.components;
        writer.count(components.len());
        components.iter().for_each(|(_, erased)| writer.layout(&erased.info));
    }

    /// Ends the bytes of saved components, after their rows.
    pub(super) fn finish_components(&self, mut writer: Writer, with_resources: bool) -> Vec<u8> {
        let resources = if with_resources { self.inspect_resources() } else { Vec::new() };
        writer.count(resources.len());
        for resource in resources {
            writer.layout(resource.info);
            writer.value(resource.info, &resource.packed);
        }
        writer.finish()
    }
}
