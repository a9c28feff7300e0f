//! Registers the host's components, resources and systems. Registration happens between steps, and
//! allocates all the memory that they will need.

#![allow(unsafe_code, reason = "writes the blank rows of opaque columns")]

use throng_layouts::{FIRST_OPAQUE, Table};

use super::World;
use super::packed::set_value;
use crate::base::config::limits::QUEUE_BYTES;
use crate::base::error::in_range;
use crate::ecs::job::HostSystem;
use crate::ecs::systems::presence::present;
use crate::ecs::systems::registry::Registry;
use crate::ecs::systems::{
    Component, ComponentInfo, Fault, IntoSystem, Phases, Refusal, SystemOptions, function,
};
use crate::state::stubs::PENDING_TABLE;
use crate::state::stubs::columns::presence;
use crate::{Kind, KindSet, Phase};

/// The maximum number of systems in a world. Planning compares them in pairs.
const MAX_SYSTEMS: usize = 1024;

fn kinds_in(kinds: KindSet) -> impl Iterator<Item = Kind> {
    Kind::ON_LANES.into_iter().filter(move |&kind| kinds.contains(kind.into()))
}

fn add_column(table: &mut Table, bit: u8, size: usize) {
    table.add_column(presence(usize::from(bit / 8)).component().id, 1);
    table.add_column(FIRST_OPAQUE + bit, size);
}

/// # Registering components, resources and systems
///
/// The host's own state and logic: see [`systems`](crate::systems). Register between steps.
impl World {
    /// Registers a component for entities and all stubs. It adds a column to every stub table.
    pub fn register<T: Component>(&mut self) -> Result<(), Refusal> {
        self.register_for::<T>(KindSet::all())
    }

    /// Registers a component for entities, and for stubs of these kinds only. Registering it again
    /// can add kinds. A world has room for 112 components, of up to 4,096 bytes each.
    pub fn register_for<T: Component>(&mut self, kinds: KindSet) -> Result<(), Refusal> {
        self.check_can_register()?;
        let bit = self.runtime.registry.components.enter::<T>()?;
        self.add_columns(bit, kinds);
        Ok(())
    }

    pub(crate) fn add_columns(&mut self, bit: u8, kinds: KindSet) {
        let size = self.runtime.registry.components.get(bit).info.size;
        self.runtime.entities.declare(bit, size as u32);
        for kind in kinds_in(kinds) {
            self.runtime.registry.stub_shapes[kind].varying |= 1 << bit;
            for table in [kind as usize, PENDING_TABLE] {
                let table = &mut self.stubs.store.tables[table];
                add_column(table, bit, size);
            }
            add_column(self.shelf.open_components(&self.stubs), bit, size);
        }
        self.reserve_for_host();
    }

    /// Gives a component with this value to every stub of these kinds that is created from now on.
    /// It also registers the component for those kinds.
    pub fn give_new_stubs<T: Component>(
        &mut self,
        kinds: KindSet,
        value: T,
    ) -> Result<(), Refusal> {
        self.register_for::<T>(kinds)?;
        let bit = self.runtime.registry.host_bit::<T>()?;
        let mut packed = vec![0; T::PACKED_BYTES];
        value.pack(&mut packed);
        self.fill_blanks(bit, kinds, &packed);
        Ok(())
    }

    /// The tables of these kinds must have the component's column.
    pub(crate) fn fill_blanks(&mut self, bit: u8, kinds: KindSet, packed: &[u8]) {
        let erased = self.runtime.registry.components.get(bit);
        for kind in kinds_in(kinds) {
            let table = self.stubs.table_mut(kind);
            let blank = table.blank_mut(presence(usize::from(bit / 8)));
            let is_new = std::mem::replace(blank, *blank | 1 << (bit % 8)) >> (bit % 8) & 1 == 0;
            // SAFETY: the table has the column, and a blank row in it.
            unsafe { erased.unpack(packed, table.opaque(bit), table.capacity()) }
            // Shelved stubs will also be created after this call.
            for place in (0..self.shelf.records.len()).filter(|_| is_new) {
                let shelved = self.shelf.records[place];
                let table = self.shelf.open_components(&self.stubs);
                if shelved.saved.kind == kind && present(table, shelved.row(), 1 << bit) == 0 {
                    set_value(table, shelved.row(), (bit, erased), packed);
                }
            }
        }
    }

    /// The registered components, in order of registration.
    pub fn components(&self) -> impl Iterator<Item = &ComponentInfo> {
        self.runtime.registry.components.iter().map(|(_, erased)| &erased.info)
    }

    /// Sets a resource: a single value that belongs to the world. The first call for a type
    /// registers it, and must be made between steps.
    pub fn set_resource<T: Component>(&mut self, value: T) -> Result<(), Refusal> {
        if self.runtime.registry.resources.find::<T>().is_none() {
            self.check_can_register()?;
        }
        let number = self.runtime.registry.resources.enter::<T>()?;
        self.allocate_resource(number);
        // SAFETY: the resource's table has one row of this type, and the world is borrowed exclusively.
        unsafe { self.runtime.resource(number).cast::<T>().write(value) };
        Ok(())
    }

    /// Creates a resource's table if it is new. The caller must write its value next.
    pub(crate) fn allocate_resource(&mut self, number: u8) {
        if usize::from(number) == self.runtime.resources.len() {
            let mut table = Table::new(&[]);
            table.add_column(FIRST_OPAQUE, self.runtime.registry.resources.get(number).info.size);
            self.runtime.resources.push(table);
        }
    }

    /// A resource, if it has been set.
    pub fn resource<T: Component>(&self) -> Option<&T> {
        let number = self.runtime.registry.resources.find::<T>()?;
        // SAFETY: it has been written, and nothing writes while the host has the world.
        Some(unsafe { &*self.runtime.resource(number).cast() })
    }

    /// Like [`Self::resource`], but mutable.
    pub fn resource_mut<T: Component>(&mut self) -> Option<&mut T> {
        let number = self.runtime.registry.resources.find::<T>()?;
        // SAFETY: it has been written, and the world is borrowed exclusively.
        Some(unsafe { &mut *self.runtime.resource(number).cast() })
    }

    /// Adds a system to the end of a host phase. Its components and resources must be registered.
    pub fn add_system<Marker: 'static>(
        &mut self,
        phase: Phase,
        system: impl IntoSystem<Marker>,
    ) -> Result<(), Refusal> {
        self.add_system_with(phase, system, SystemOptions::default())
    }

    /// Like [`Self::add_system`], with options.
    pub fn add_system_with<F: IntoSystem<Marker>, Marker: 'static>(
        &mut self,
        phase: Phase,
        system: F,
        options: SystemOptions,
    ) -> Result<(), Refusal> {
        let name = options.name.unwrap_or(function::name_of::<F>());
        self.add_work(name, phase, options, |flag, registry| {
            function::declare(system, flag, registry)
        })
    }

    pub(crate) fn add_work(
        &mut self,
        name: &'static str,
        phase: Phase,
        options: SystemOptions,
        declare: impl FnOnce(Phases, &mut Registry) -> Result<function::Declared, Refusal>,
    ) -> Result<(), Refusal> {
        let flag =
            self.check_system(phase, options).map_err(|fault| Refusal::from(fault).by(name))?;
        let registry = &mut self.runtime.registry;
        let known_messages = registry.messages.len();
        let declared = declare(flag, registry).map_err(|refusal| {
            registry.messages.truncate(known_messages);
            refusal.by(name)
        })?;
        self.runtime.hub.lock().messages = registry.messages.keys();
        self.schedule.add(HostSystem::new(declared, name, phase, options));
        self.reserve_for_host();
        Ok(())
    }

    /// Adds a sync point after the systems that a host phase has so far, so that later systems see
    /// their structural changes. Every host phase already ends with a sync point.
    pub fn add_sync_point(&mut self, phase: Phase) -> Result<(), Refusal> {
        self.check_can_register()?;
        Phases::of(phase).ok_or(Fault::KernelPhase)?;
        self.schedule.add_sync_point(phase);
        self.reserve_for_host();
        Ok(())
    }

    /// Turns the prefetching of messages' targets on or off, to measure it. Not a stable API.
    #[cfg(feature = "bench-internals")]
    #[doc(hidden)]
    pub fn set_prefetching(&mut self, is_on: bool) {
        self.runtime.prefetches = is_on;
    }

    fn check_system(&self, phase: Phase, options: SystemOptions) -> Result<Phases, Fault> {
        self.check_can_register()?;
        in_range("queue_bytes", options.queue_bytes, QUEUE_BYTES).map_err(Fault::Field)?;
        if self.schedule.systems.len() == MAX_SYSTEMS {
            return Err(Fault::Full { limit: "the limit of 1,024 systems" });
        }
        Phases::of(phase).ok_or(Fault::KernelPhase)
    }

    pub(crate) fn check_can_register(&self) -> Result<(), Fault> {
        if self.progress.is_none() { Ok(()) } else { Err(Fault::OutOfTurn) }
    }

    /// Allocates the host's tables and queues, if this is their first use.
    #[inline]
    pub(crate) fn activate(&mut self) {
        self.activate_if(|_| true);
    }

    /// Like [`Self::activate`], but only if the call will succeed, because a rejected call must
    /// change nothing.
    #[inline]
    pub(super) fn activate_if(&mut self, is_sound: impl FnOnce(&Self) -> bool) {
        if !self.runtime.is_active && is_sound(self) {
            self.reserve_for_host();
        }
    }

    pub(super) fn reserve_for_host(&mut self) {
        let (limits, stubs) = (&self.context.config.limits, &self.stubs);
        self.runtime.is_active = true;
        self.runtime.reserve(limits, stubs);
        self.schedule.reserve(limits, &self.runtime, stubs);
        self.shelf.open_components(stubs);
        self.shelf.reserve(limits);
    }
}
