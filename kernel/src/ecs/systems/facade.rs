//! Facades, for objects that are backed by an entity but hold no reference to the world.

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use throng_layouts::allocated_bytes;

use super::changes::record::{Log, Op};
use super::{Component, Fault, Refusal};
use crate::Handle;
use crate::ecs::foreign::Type;
use crate::ecs::scope::Scope;

/// One component of one stub or entity, for object-oriented code. A read returns the value at the
/// last sync point, and a write or a call takes effect at the next. So a facade may be used
/// anywhere, even from another thread while the world steps.
///
/// Calls count as input, and take effect in the order in which they were made. Systems should use
/// [`Sender`](crate::systems::Sender) instead, because the order of their calls would depend on the
/// threads.
#[derive(Debug)]
pub struct Facade<T>(Link, PhantomData<fn() -> T>);

impl<T: Component> Facade<T> {
    pub(crate) fn new(world: Scope, handle: Handle, bit: u8) -> Result<Self, Refusal> {
        Ok(Self(Link::new(world, handle, bit)?, PhantomData))
    }

    /// The stub or entity behind the facade.
    pub fn handle(&self) -> Handle {
        self.0.handle
    }

    /// The component's value at the last sync point, or `None` if it was absent.
    pub fn read(&self) -> Option<T> {
        self.0.read(T::unpack).flatten()
    }

    /// Sets the component at the next sync point.
    pub fn write(&self, value: T) -> Result<(), Refusal> {
        self.0.write((T::NAME, T::PACKED_BYTES), |room| value.pack(room))
    }

    /// Sends a message to the entity at the next sync point.
    pub fn call<M: Component>(&self, message: M) -> Result<(), Refusal> {
        let is_it = |key: &MessageKey| key.0 == TypeId::of::<M>();
        self.0.call(is_it, (M::NAME, M::PACKED_BYTES), |room| message.pack(room))
    }
}

type MessageKey = (TypeId, Option<Type>);
/// A value's name and its packed size.
type Label = (&'static str, usize);

/// A type-erased facade.
#[derive(Debug)]
pub(crate) struct Link {
    hub: Hub,
    slot: usize,
    handle: Handle,
    bit: u8,
}

impl Link {
    pub fn new(world: Scope, handle: Handle, bit: u8) -> Result<Self, Refusal> {
        let erased = world.runtime.registry.components.get(bit);
        if !world.owner.contains(handle) {
            return Err(Fault::Stale.on(handle, Some(erased.info.name)));
        }
        let packed = vec![0; erased.packed_bytes];
        let mut mirror = Mirror { handle, bit, packed, is_there: false };
        mirror.refresh(world);
        let hub = world.runtime.hub.clone();
        let mut shared = hub.lock();
        let slot = shared.free.pop().unwrap_or_else(|| {
            shared.mirrors.push(None);
            shared.mirrors.len() - 1
        });
        shared.mirrors[slot] = Some(mirror);
        drop(shared);
        Ok(Self { hub, slot, handle, bit })
    }

    pub fn read<T>(&self, unpack: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let shared = self.hub.lock();
        let mirror = shared.mirrors[self.slot].as_ref().filter(|mirror| mirror.is_there)?;
        Some(unpack(&mirror.packed))
    }

    pub fn write(&self, label: Label, pack: impl FnOnce(&mut [u8])) -> Result<(), Refusal> {
        self.hub.lock().queue(self.handle, (Op::Add, self.bit), label).map(pack)
    }

    pub fn call(
        &self,
        is_it: impl Fn(&MessageKey) -> bool,
        label: Label,
        pack: impl FnOnce(&mut [u8]),
    ) -> Result<(), Refusal> {
        let mut shared = self.hub.lock();
        let number = shared.messages.iter().position(is_it).ok_or(Fault::NoMessage.of(label.0))?;
        shared.queue(self.handle, (Op::Send, number as u8), label).map(pack)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let mut shared = self.hub.lock();
        shared.mirrors[self.slot] = None;
        shared.free.push(self.slot);
    }
}

#[derive(Debug)]
struct Mirror {
    handle: Handle,
    bit: u8,
    packed: Vec<u8>,
    is_there: bool,
}

impl Mirror {
    fn refresh(&mut self, world: Scope) {
        self.is_there = world.owner.pack_component(self.handle, self.bit, &mut self.packed);
    }
}

/// What a world and its facades share.
#[derive(Debug, Default)]
pub(crate) struct Shared {
    pub calls: Log,
    /// The message types, indexed by number.
    pub messages: Vec<MessageKey>,
    mirrors: Vec<Option<Mirror>>,
    free: Vec<usize>,
}

impl Shared {
    fn queue(
        &mut self,
        target: Handle,
        (op, number): (Op, u8),
        (name, bytes): Label,
    ) -> Result<&mut [u8], Refusal> {
        if !self.calls.has_room(bytes) {
            return Err(Fault::QUEUE_FULL.on(target, Some(name)));
        }
        Ok(self.calls.push(target, op, number, bytes))
    }

    pub fn refresh(&mut self, world: Scope) {
        self.mirrors.iter_mut().flatten().for_each(|mirror| mirror.refresh(world));
    }

    pub fn memory_bytes(&self) -> usize {
        self.calls.memory_bytes() + allocated_bytes(&self.mirrors)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Hub(Arc<Mutex<Shared>>);

impl Hub {
    /// No host code runs under the lock, so a poisoned lock cannot guard a partial update.
    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
