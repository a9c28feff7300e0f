//! Checks the host's entities, and its pending changes and messages. The stubs must be valid.

use throng_layouts::{Archetypes, BLOCK_BYTES, Place};

use crate::World;
use crate::base::error::{Error, ensure};
use crate::ecs::job::HostSystem;
use crate::ecs::systems::changes::record::{Log, Op, Record};
use crate::ecs::systems::registry::Registry;
use crate::ecs::systems::tags::{PROTOTYPE, SKIPS};

impl World {
    pub(super) fn validate_host(&self) -> Result<(), Error> {
        let (runtime, config) = (&self.runtime, &self.context.config);
        let (entities, registry) = (&runtime.entities, &runtime.registry);
        validate_entities(entities)?;
        let is_own = entities.handles().tag() == (config.tag, true);
        ensure(is_own, "entities.handles", "they must have the config's tag")?;
        let known = registry.host_bits() | SKIPS | PROTOTYPE;
        let are_known = entities.signatures().iter().all(|signature| signature & !known == 0);
        ensure(are_known, "entities.tables", "their components must be registered")?;
        let is_sound = is_log_sound(&runtime.log, registry)
            && is_log_sound(&runtime.hub.lock().calls, registry)
            && !runtime.has_refused_plans;
        ensure(is_sound, "changes.queue", "it must hold whole values of registered types")?;
        let has_letters = |HostSystem { queues, effects, .. }: &HostSystem| {
            let is_message = |it: &[u8]| {
                effects.receives.is_some_and(|number| registry.messages.is_value(number, it))
            };
            queues.backlog.is_sound(queues.letter_bytes, is_message)
        };
        let are_sound = self.schedule.systems.iter().all(has_letters);
        ensure(are_sound, "systems.messages", "each must be a whole value of its receiver's type")?;

        if !runtime.is_active {
            let is_unused = registry.host_bits() == 0
                && self.schedule.systems.is_empty()
                && (entities.handles().capacity(), entities.tables().len()) == (0, 0)
                && runtime.log.bytes().is_empty()
                && runtime.reassignments.is_unused();
            return ensure(
                is_unused,
                "entities",
                "a world without entities must have no capacity for them",
            );
        }
        let has_room = entities.handles().capacity() >= config.limits.entities as usize
            && entities.tables().len() * BLOCK_BYTES >= config.limits.entity_bytes as usize;
        ensure(has_room, "entities", "they must have room for the config's limits")?;
        runtime.reassignments.validate((entities, &self.stubs), registry)
    }
}

/// The host's direct calls and its facades queue only values and messages.
fn is_log_sound(log: &Log, registry: &Registry) -> bool {
    let is_sound = |Record { op, number, packed, .. }: Record| match op {
        Op::Add => registry.components.is_value(number, packed),
        Op::Send => registry.messages.is_value(number, packed),
        _ => false,
    };
    Record::all(log.bytes()).map(|record| record.len()).sum::<usize>() == log.bytes().len()
        && Record::all(log.bytes()).all(is_sound)
}

fn validate_entities(entities: &Archetypes) -> Result<(), Error> {
    let (handles, mut rows) = (entities.handles(), 0);
    ensure(handles.is_sound(), "entities.handles", "each index must be either live or free")?;
    for (number, table) in entities.tables().iter().enumerate() {
        let are_placed = table.members().iter().enumerate().all(|(row, &member)| {
            handles.live_value_at(member as usize) == Some(Place::new(number, row))
        });
        ensure(are_placed, "entities.tables", "each row's handle must lead back to it")?;
        rows += table.len();
    }
    ensure(rows == handles.live(), "entities.tables", "each live handle must have a row")
}
