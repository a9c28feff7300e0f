//! The queues of one system: an outbox for each parameter that sends something, and its backlog.

use throng_layouts::Outbox;

use crate::Command;
use crate::ecs::systems::effects::{Effects, Outgoing};
use crate::ecs::systems::mail;
use crate::ecs::systems::mail::Backlog;
use crate::ecs::systems::registry::Registry;
use crate::ecs::systems::tags::FIRST_HOST_BIT;

/// The bytes of queue capacity that a command uses. This is not its real size, which differs
/// between machines.
const COMMAND_BYTES: usize = 128;

pub(crate) struct Queues {
    /// One for each of the system's [`Effects::outgoing`].
    pub outboxes: Vec<Outbox<u8>>,
    /// The item size of each outbox, or 1 if its items vary in size.
    pub strides: Vec<usize>,
    pub commands: Outbox<Option<Command>>,
    pub backlog: Backlog,
    /// The size of a letter (an addressed message) that the system receives.
    pub letter_bytes: usize,
}

impl Default for Queues {
    fn default() -> Self {
        let (outboxes, strides, commands) = (Vec::new(), Vec::new(), Outbox::new(None, 0));
        Self { outboxes, strides, commands, backlog: Backlog::default(), letter_bytes: 1 }
    }
}

impl Queues {
    /// Sets the capacity and the number of parts of each outbox. Outboxes are empty between steps.
    pub fn reserve(&mut self, effects: &Effects, registry: &Registry, room: usize, parts: usize) {
        let letter_bytes = |number| mail::letter_bytes(registry.messages.get(number).packed_bytes);
        let packed_bytes = |&bit: &u8| registry.components.get(bit).packed_bytes;
        let stride = |outgoing: &Outgoing| match outgoing {
            Outgoing::Messages(number) => letter_bytes(*number),
            Outgoing::Bundles(bits) => {
                1 + bits
                    .iter()
                    .filter(|&&bit| bit >= FIRST_HOST_BIT)
                    .map(packed_bytes)
                    .sum::<usize>()
            }
            Outgoing::Changes(_) | Outgoing::Leavers => 1,
        };
        self.strides = effects.outgoing.iter().map(stride).collect();
        self.letter_bytes = effects.receives.map_or(1, letter_bytes);
        self.outboxes.retain(|outbox| outbox.room() == room);
        self.outboxes.resize_with(effects.outgoing.len(), || Outbox::new(0, room));
        self.outboxes.iter_mut().for_each(|outbox| outbox.reserve_parts(parts));
        if effects.gives_commands {
            if self.commands.room() != room / COMMAND_BYTES {
                self.commands = Outbox::new(None, room / COMMAND_BYTES);
            }
            self.commands.reserve_parts(parts);
        }
    }

    /// Reserves `bytes` for letters, in addition to the letters already waiting.
    pub fn reserve_backlog(&mut self, bytes: usize) {
        self.backlog.reserve(self.backlog.letters.len() + bytes);
    }

    /// Whether the system has any outbox.
    pub fn sends(&self) -> bool {
        !self.outboxes.is_empty() || self.commands.room() > 0
    }

    /// Divides each outbox among the jobs of a run.
    pub fn divide(&mut self, weights: &[u32]) {
        for (outbox, &stride) in self.outboxes.iter_mut().zip(&self.strides) {
            outbox.divide(weights, stride);
        }
        if self.commands.room() > 0 {
            self.commands.divide(weights, 1);
        }
    }

    pub fn clear_outboxes(&mut self) {
        self.outboxes.iter_mut().for_each(Outbox::clear);
        self.commands.clear();
    }

    pub fn memory_bytes(&self) -> usize {
        self.outboxes.iter().map(Outbox::memory_bytes).sum::<usize>()
            + self.commands.memory_bytes()
            + self.backlog.memory_bytes()
    }
}
