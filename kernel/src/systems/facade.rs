//! Facades: for objects that have an entity behind them but no hold on the world.

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use throng_layouts::allocated_bytes;

use super::changes::record::{Log, Op};
use super::{Component, Fault, Refusal};
use crate::{Handle, World};

/// One component of one stub or entity, for object-style code. A read sees the value at the last
/// sync point, and a write or a call takes effect at the next, so it may be used anywhere: from
/// another thread too, while the world steps.
///
/// Calls are input, and take effect in the order that they were made. Systems use
/// [`Sender`](super::Sender), as the order of their calls would depend on the threads.
#[derive(Debug)]
pub struct Facade<T> {
    hub: Hub,
    slot: usize,
    handle: Handle,
    bit: u8,
    component: PhantomData<fn() -> T>,
}

impl<T: Component> Facade<T> {
    pub(crate) fn new(world: &World, handle: Handle, bit: u8) -> Self {
        let mut mirror = Mirror { handle, bit, packed: vec![0; T::PACKED_BYTES], is_there: false };
        mirror.refresh(world);
        let hub = world.runtime.hub.clone();
        let mut shared = hub.lock();
        let slot = shared.free.pop().unwrap_or_else(|| {
            shared.mirrors.push(None);
            shared.mirrors.len() - 1
        });
        shared.mirrors[slot] = Some(mirror);
        drop(shared);
        Self { hub, slot, handle, bit, component: PhantomData }
    }

    /// The stub or entity behind it.
    pub fn handle(&self) -> Handle {
        self.handle
    }

    /// The component as of the last sync point, if it was there.
    pub fn read(&self) -> Option<T> {
        let shared = self.hub.lock();
        let mirror = shared.mirrors[self.slot].as_ref().filter(|mirror| mirror.is_there)?;
        T::unpack(&mirror.packed)
    }

    /// Sets the component at the next sync point.
    pub fn write(&self, value: T) -> Result<(), Refusal> {
        self.hub.lock().queue(self.handle, Op::Add, self.bit, value)
    }

    /// Sends a message about the entity at the next sync point.
    pub fn call<M: Component>(&self, message: M) -> Result<(), Refusal> {
        let mut shared = self.hub.lock();
        let number = shared.messages.iter().position(|&id| id == TypeId::of::<M>());
        shared.queue(
            self.handle,
            Op::Send,
            number.ok_or(Fault::NoMessage.of(M::NAME))? as u8,
            message,
        )
    }
}

impl<T> Drop for Facade<T> {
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
    fn refresh(&mut self, world: &World) {
        self.is_there = world.pack_component(self.handle, self.bit, &mut self.packed);
    }
}

/// What a world and its facades share.
#[derive(Debug, Default)]
pub(crate) struct Shared {
    pub calls: Log,
    /// The types of message, by number.
    pub messages: Vec<TypeId>,
    mirrors: Vec<Option<Mirror>>,
    free: Vec<usize>,
}

impl Shared {
    fn queue<V: Component>(
        &mut self,
        target: Handle,
        op: Op,
        number: u8,
        value: V,
    ) -> Result<(), Refusal> {
        if !self.calls.has_room(V::PACKED_BYTES) {
            return Err(Fault::QUEUE_FULL.on(target, Some(V::NAME)));
        }
        value.pack(self.calls.push(target, op, number, V::PACKED_BYTES));
        Ok(())
    }

    pub fn refresh(&mut self, world: &World) {
        self.mirrors.iter_mut().flatten().for_each(|mirror| mirror.refresh(world));
    }

    pub fn memory_bytes(&self) -> usize {
        self.calls.memory_bytes() + allocated_bytes(&self.mirrors)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Hub(Arc<Mutex<Shared>>);

impl Hub {
    /// No code of the host's runs under the lock, so a poisoned one holds nothing half done.
    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
