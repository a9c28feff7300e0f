//! The host's direct calls on the components of stubs and entities. A structural change is
//! validated at once, and takes effect at the next sync point.

#![allow(unsafe_code, reason = "borrows rows of opaque columns")]

use throng_layouts::Signature;

use super::World;
use super::builder::Builder;
use crate::Handle;
use crate::ecs::systems::changes::record::Op;
use crate::ecs::systems::tables::{Home, Run, Tables};
use crate::ecs::systems::{
    Bundle, Component, Facade, Fault, Phases, Query, QueryData, Refusal, query, tags,
};

/// # Entities and components
///
/// Structural changes are validated at once, and take effect at the next sync point. See
/// [`systems`](crate::systems).
impl World {
    /// Creates an entity. Its handle is valid at once, but the entity is pending until the next
    /// sync point.
    #[inline]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Result<Handle, Refusal> {
        Ok(self.spawn_batch([bundle])?[0])
    }

    /// Creates one entity for each bundle. If they do not all fit, none is created.
    #[inline]
    pub fn spawn_batch<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B, IntoIter: ExactSizeIterator>,
    ) -> Result<&[Handle], Refusal> {
        self.activate_if(|world| B::resolve(&world.runtime.registry).is_ok());
        self.list_created(|world, created| {
            world.runtime.spawn_batch(bundles.into_iter(), |handle| created.push(handle))
        })
    }

    /// Returns a builder for an entity whose components are added one by one.
    pub fn build_entity(&mut self) -> Builder<'_> {
        Builder::new(self)
    }

    /// Creates `count` entities with the current components and phases of an entity or a stub. If
    /// they do not all fit, none is created. Changes that are waiting for a sync point are not
    /// copied.
    pub fn clone_entity(&mut self, original: Handle, count: usize) -> Result<&[Handle], Refusal> {
        self.activate_if(|world| world.contains(original));
        self.list_created(|world, created| {
            world.runtime.clone_entity(&world.stubs, original, count, |handle| created.push(handle))
        })
    }

    /// Destroys an entity at the next sync point, overriding its other pending changes. For a stub
    /// it requests a despawn, like [`Command::Despawn`](crate::Command::Despawn) without force.
    #[inline]
    pub fn destroy(&mut self, target: Handle) -> Result<(), Refusal> {
        self.plan(target, Op::Destroy, 0)
    }

    /// Adds a component to a stub or entity, or replaces its value, at the next sync point.
    #[inline]
    pub fn add<T: Component>(&mut self, target: Handle, value: T) -> Result<(), Refusal> {
        let bit = self.runtime.registry.host_bit::<T>()?;
        value.pack(self.add_packed(target, bit, T::PACKED_BYTES)?);
        Ok(())
    }

    /// Removes a component, if the target has it, at the next sync point. Fails if the component
    /// was added since the last sync point.
    #[inline]
    pub fn remove<T: Component>(&mut self, target: Handle) -> Result<(), Refusal> {
        self.plan(target, Op::Remove, self.runtime.registry.host_bit::<T>()?)
    }

    /// Sets the host phases that a stub or entity takes part in.
    pub fn set_phases(&mut self, target: Handle, phases: Phases) -> Result<(), Refusal> {
        self.plan(target, Op::SetPhases, phases.bits())
    }

    /// Sends a message. After the next sync point has applied its changes, the message enters the
    /// queue of each system that its target matches.
    pub fn send<M: Component>(&mut self, target: Handle, message: M) -> Result<(), Refusal> {
        let number =
            self.runtime.registry.messages.find::<M>().ok_or(Fault::NoMessage.of(M::NAME))?;
        self.send_packed(target, number, M::PACKED_BYTES).map(|room| message.pack(room))
    }

    /// Whether a handle refers to a stub or an entity, including one that is pending or despawning.
    pub fn contains(&self, handle: Handle) -> bool {
        self.runtime.entities.handles().is_live(handle.0)
            || self.stubs.find_for_host(handle).is_some()
    }

    /// Whether a handle refers to a pending stub or entity. It matches no query until it has been
    /// added to the world.
    pub fn is_pending(&self, handle: Handle) -> bool {
        let (entities, stubs) = (&self.runtime.entities, &self.stubs);
        entities.handles().find(handle.0).is_some_and(|place| !entities.is_visible(place))
            || stubs.find_for_host(handle).is_some_and(|location| {
                crate::state::stubs::kind_at(location).is_none()
                    && stubs.lifecycle(location).retired().is_none()
            })
    }

    /// Borrows a component of an entity that is not pending, or of any stub until the stub is
    /// removed.
    #[inline]
    pub fn get<T: Component>(&self, handle: Handle) -> Option<&T> {
        // SAFETY: the row has a value, and nothing writes while the host has the world.
        self.value::<T>(handle).map(|value| unsafe { &*value })
    }

    /// Like [`Self::get`], but mutable. The change takes effect at once.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, handle: Handle) -> Option<&mut T> {
        // SAFETY: the row has a value, and the world is borrowed exclusively.
        self.value::<T>(handle).map(|value| unsafe { &mut *value })
    }

    /// The host phases that a stub or entity takes part in.
    pub fn phases(&self, handle: Handle) -> Option<Phases> {
        self.locate(handle, tags::SKIPS).map(|run| Phases::in_signature(run.signature))
    }

    /// A query over the stubs and entities that match `Q`.
    #[inline]
    pub fn query<Q: QueryData>(&mut self) -> Result<Query<'_, Q>, Refusal> {
        let declared = query::declare::<Q>(&self.runtime.registry)?;
        // SAFETY: the query holds the world exclusively.
        Ok(unsafe { Query::new(Tables(self.scope()), declared) })
    }

    /// A facade for one component of a stub or entity. The target need not have the component yet.
    pub fn facade<T: Component>(&self, handle: Handle) -> Result<Facade<T>, Refusal> {
        Facade::new(self.scope(), handle, self.runtime.registry.host_bit::<T>()?)
    }

    /// Queues the addition of a component. Returns the buffer in which the caller must write a
    /// valid packed value.
    #[inline(always)]
    pub(crate) fn add_packed(
        &mut self,
        target: Handle,
        bit: u8,
        packed_bytes: usize,
    ) -> Result<&mut [u8], Refusal> {
        if !self.runtime.log.has_room(packed_bytes) {
            return Err(
                Fault::QUEUE_FULL.on(target, Some(self.runtime.registry.components.name(bit)))
            );
        }
        self.runtime.plan(&self.stubs, target, Op::Add, bit)?;
        Ok(self.runtime.log.push(target, Op::Add, bit, packed_bytes))
    }

    /// Queues a message. Returns the buffer in which the caller must write a valid packed value.
    #[inline]
    pub(crate) fn send_packed(
        &mut self,
        target: Handle,
        number: u8,
        packed_bytes: usize,
    ) -> Result<&mut [u8], Refusal> {
        let fault = match () {
            () if !self.contains(target) => Fault::Stale,
            () if !self.runtime.log.has_room(packed_bytes) => Fault::QUEUE_FULL,
            () => {
                self.runtime.log_has_letters = true;
                return Ok(self.runtime.log.push(target, Op::Send, number, packed_bytes));
            }
        };
        Err(fault.on(target, Some(self.runtime.registry.messages.name(number))))
    }

    /// Packs a host component of a stub or entity. Returns false if the target does not have it.
    pub(crate) fn pack_component(&self, handle: Handle, bit: u8, packed: &mut [u8]) -> bool {
        let Some(run) = self.row_with(handle, bit) else { return false };
        // SAFETY: the row has a value, and no system is running.
        unsafe {
            self.runtime.registry.components.get(bit).pack(run.table.opaque(bit), run.start, packed)
        };
        true
    }

    #[inline]
    fn value<T: Component>(&self, handle: Handle) -> Option<*mut T> {
        let bit = self.runtime.registry.bit::<T>().ok()?;
        self.row_with(handle, bit)
            .map(|run| run.table.opaque(bit).cast::<T>().wrapping_add(run.start))
    }

    #[inline]
    pub(crate) fn row_with(&self, handle: Handle, bit: u8) -> Option<Run<'_>> {
        self.locate(handle, 1 << bit).filter(|run| run.signature >> bit & 1 != 0)
    }

    #[inline]
    fn locate(&self, handle: Handle, asked: Signature) -> Option<Run<'_>> {
        let is_owned = |run: &Run| matches!(run.home, Home::Entities(_)) || self.contains(handle);
        Tables(self.scope()).locate(handle, asked).filter(is_owned)
    }

    #[inline(always)]
    pub(crate) fn plan(&mut self, target: Handle, op: Op, number: u8) -> Result<(), Refusal> {
        self.activate_if(|world| world.contains(target));
        self.runtime.plan(&self.stubs, target, op, number)
    }

    #[inline(always)]
    pub(crate) fn list_created(
        &mut self,
        create: impl FnOnce(&mut Self, &mut Vec<Handle>) -> Result<(), Refusal>,
    ) -> Result<&[Handle], Refusal> {
        let mut created = std::mem::take(&mut self.runtime.created);
        created.clear();
        let result = create(self, &mut created);
        self.runtime.created = created;
        result.map(|()| &self.runtime.created[..])
    }
}
