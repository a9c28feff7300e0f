//! The parameters whose effects are queued: messages, structural changes and commands.
//!
//! Each method that queues something returns whether it fitted. If it did not, the frame reports
//! that too.

use std::marker::PhantomData;
use std::ops::Deref;

use throng_layouts::{Appender, Writer};

use super::param;
use crate::ecs::systems::changes::record::{Op, Record};
use crate::ecs::systems::effects::{Effects, Outgoing};
use crate::ecs::systems::{Bundle, Component, Fault, Phases, Refusal, mail};
use crate::{Command, Handle};

fn add_outbox(
    effects: &mut Effects,
    outgoing: Outgoing,
    name: &'static str,
) -> Result<usize, Refusal> {
    effects.add_outbox(outgoing).map_err(|fault| fault.of(name))
}

/// The message that the system is called for. The system's other parameters refer to the message's
/// target, and it receives only messages whose targets match those parameters.
#[derive(Clone, Copy, Debug)]
pub struct Message<M>(pub M);

impl<M> Deref for Message<M> {
    type Target = M;

    #[inline]
    fn deref(&self) -> &M {
        &self.0
    }
}

param! {
    impl[M: Component] Message<M> => Message<M>, receives M::PACKED_BYTES;
    declare(effects, registry) -> () {
        match effects.receives.replace(registry.messages.enter::<M>()?) {
            Some(_) => Err(Fault::Twice.of("Message")),
            None => Ok(()),
        }
    }
    open((), _) -> () {}
    get((), call) { Message(M::unpack(call.message).expect("it was packed from a value")) }
}

/// Sends messages, without locking. Systems later in the order receive them in this step, and other
/// systems in the next.
pub struct Sender<'w, M>(Appender<'w, u8>, PhantomData<M>);

impl<M: Component> Sender<'_, M> {
    /// Queues a message to a stub or entity. Returns whether it fitted in the queue.
    #[inline]
    pub fn send(&mut self, target: Handle, message: M) -> bool {
        let letter = self.0.add(mail::letter_bytes(M::PACKED_BYTES));
        letter.map(|letter| message.pack(mail::address(letter, target))).is_some()
    }
}

param! {
    impl[M: Component] Sender<'_, M> => Sender<'a, M>;
    declare(effects, registry) -> usize {
        add_outbox(effects, Outgoing::Messages(registry.messages.enter::<M>()?), M::NAME)
    }
    open(outbox, job) -> Writer<'w, u8> { job.writer(outbox) }
    get(writer, _) { Sender(writer.appender(), PhantomData) }
}

/// Queues a record that has no value.
#[inline]
pub(crate) fn queue(outbox: &mut Appender<u8>, target: Handle, op: Op, number: u8) -> bool {
    outbox.add(Record::HEADER_BYTES).map(|bytes| Record::write(bytes, target, op, number)).is_some()
}

/// Adds and removes one component at the next sync point.
pub struct Edit<'w, T> {
    outbox: Appender<'w, u8>,
    bit: u8,
    component: PhantomData<T>,
}

impl<T: Component> Edit<'_, T> {
    /// Adds the component to a stub or entity, or replaces its value. Returns whether the change
    /// fitted in the queue.
    #[inline]
    pub fn add(&mut self, target: Handle, value: T) -> bool {
        let bytes = self.outbox.add(Record::HEADER_BYTES + T::PACKED_BYTES);
        bytes.map(|bytes| value.pack(Record::write(bytes, target, Op::Add, self.bit))).is_some()
    }

    /// Removes the component, if the target has it. Returns whether the change fitted in the queue.
    #[inline]
    pub fn remove(&mut self, target: Handle) -> bool {
        queue(&mut self.outbox, target, Op::Remove, self.bit)
    }
}

param! {
    impl[T: Component] Edit<'_, T> => Edit<'a, T>;
    declare(effects, registry) -> (usize, u8) {
        let bit = registry.host_bit::<T>()?;
        Ok((add_outbox(effects, Outgoing::Changes(Some(bit)), T::NAME)?, bit))
    }
    open((outbox, bit), job) -> (Writer<'w, u8>, u8) { (job.writer(outbox), bit) }
    get((writer, bit), _) { Edit { outbox: writer.appender(), bit: *bit, component: PhantomData } }
}

/// Creates entities at the next sync point, which is also when they get their handles.
pub struct Create<'w, B>(Appender<'w, u8>, PhantomData<B>);

impl<B: Bundle> Create<'_, B> {
    /// Creates an entity that takes part in every phase. Returns whether it fitted in the queue.
    #[inline]
    pub fn spawn(&mut self, bundle: B) -> bool {
        self.spawn_in(Phases::all(), bundle)
    }

    /// Creates an entity that takes part in these phases. Returns whether it fitted in the queue.
    #[inline]
    pub fn spawn_in(&mut self, phases: Phases, bundle: B) -> bool {
        let Some([flags, packed @ ..]) = self.0.add(1 + B::PACKED_BYTES) else { return false };
        *flags = phases.bits();
        bundle.pack(packed);
        true
    }
}

param! {
    impl[B: Bundle] Create<'_, B> => Create<'a, B>;
    declare(effects, registry) -> usize {
        add_outbox(effects, Outgoing::Bundles(B::resolve(registry)?.0.as_ref().to_vec()), "Create")
    }
    open(outbox, job) -> Writer<'w, u8> { job.writer(outbox) }
    get(writer, _) { Create(writer.appender(), PhantomData) }
}

/// Destroys entities, clones them and sets their phases, at the next sync point. Each method works
/// like the [`World`](crate::World) method of the same name, and returns whether the change fitted
/// in the queue.
pub struct Entities<'w>(Appender<'w, u8>);

impl Entities<'_> {
    /// Destroys an entity, or requests that a stub be despawned.
    #[inline]
    pub fn destroy(&mut self, target: Handle) -> bool {
        queue(&mut self.0, target, Op::Destroy, 0)
    }

    /// Makes a copy of an entity as it is when the sync point begins.
    #[inline]
    pub fn clone_entity(&mut self, original: Handle) -> bool {
        queue(&mut self.0, original, Op::Clone, 0)
    }

    /// Sets the phases that a stub or entity takes part in.
    #[inline]
    pub fn set_phases(&mut self, target: Handle, phases: Phases) -> bool {
        queue(&mut self.0, target, Op::SetPhases, phases.bits())
    }
}

param! {
    impl[] Entities<'_> => Entities<'a>;
    declare(effects, _) -> usize { add_outbox(effects, Outgoing::Changes(None), "Entities") }
    open(outbox, job) -> Writer<'w, u8> { job.writer(outbox) }
    get(writer, _) { Entities(writer.appender()) }
}

/// Submits commands to the kernel. The next step runs them after the commands in its input.
pub struct Commands<'w>(Appender<'w, Option<Command>>);

impl Commands<'_> {
    /// Queues a command. Returns whether it fitted in the queue.
    #[inline]
    pub fn submit(&mut self, command: Command) -> bool {
        self.0.add(1).map(|slot| slot.fill(Some(command))).is_some()
    }
}

param! {
    impl[] Commands<'_> => Commands<'a>;
    declare(effects, _) -> () {
        match std::mem::replace(&mut effects.gives_commands, true) {
            true => Err(Fault::Twice.of("Commands")),
            false => Ok(()),
        }
    }
    open((), job) -> Writer<'w, Option<Command>> { job.system.queues.commands.writer(job.part) }
    get(writer, _) { Commands(writer.appender()) }
}
