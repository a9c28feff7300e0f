//! A sync point: the one place where the host's structural changes take effect.
//!
//! The host's direct changes come first, then the facades', then those of each system in order.

use std::ops::Range;

use crate::ecs::job::HostSystem;
use crate::ecs::systems::changes::record::{Op, Record};
use crate::ecs::systems::effects::Outgoing;
use crate::ecs::systems::runtime::Runtime;
use crate::ecs::systems::tables::{Finder, Tables};
use crate::ecs::systems::{Fault, Phases, Refusal};
use crate::state::stubs::Stubs;
use crate::{Handle, World};

pub(super) const NAME: &str = "sync";

/// Applies all pending changes, including the outboxes of a stretch that has just run. With
/// `is_asked`, the facades are refreshed even if nothing was pending.
pub(crate) fn sync(world: &mut World, stretch: Range<usize>, is_asked: bool) {
    let hub = world.runtime.hub.clone();
    let mut facades = hub.lock();
    let mut systems = std::mem::take(&mut world.schedule.systems);
    let mut log = std::mem::take(&mut world.runtime.log);
    carry_messages(world, &mut systems, stretch.clone());

    let (runtime, stubs) = (&mut world.runtime, &mut world.stubs);
    runtime.plan_all(stubs, facades.calls.bytes_mut(), None);
    for system in &mut systems[stretch.clone()] {
        plan_outboxes(runtime, stubs, system);
        queue_commands(runtime, system, world.context.config.limits.commands);
    }
    let has_changes = runtime.reassignments.is_pending || runtime.entities.has_hidden_rows();
    if has_changes {
        runtime.reassign(stubs, world.context.clock.now());
        let of_systems = systems[stretch.clone()].iter().flat_map(added_values);
        for bytes in [log.bytes(), facades.calls.bytes()].into_iter().chain(of_systems) {
            runtime.write_values(stubs, bytes);
        }
        runtime.settle();
        for HostSystem { queues, effects, .. } in &mut systems {
            queues.backlog.filter(queues.letter_bytes, &Finder::new(world.scope(), &effects.rows));
        }
    }

    if std::mem::take(&mut world.runtime.log_has_letters) {
        deliver_host_messages(world, &mut systems, log.bytes());
    }
    deliver_host_messages(world, &mut systems, facades.calls.bytes());
    systems[stretch.clone()].iter_mut().for_each(|system| system.queues.clear_outboxes());
    log.clear();
    facades.calls.clear();
    (world.schedule.systems, world.runtime.log) = (systems, log);
    if is_asked || has_changes || !stretch.is_empty() {
        facades.refresh(world.scope());
    }
}

/// Empties the backlogs of the stretch, and keeps the messages that it sent for the receivers that
/// have yet to get them.
fn carry_messages(world: &World, systems: &mut [HostSystem], stretch: Range<usize>) {
    for index in (0..systems.len()).filter(|_| !stretch.is_empty()) {
        let mut backlog = std::mem::take(&mut systems[index].queues.backlog);
        let (receiver, mut senders) = (&systems[index], stretch.clone());
        if stretch.contains(&index) {
            backlog.clear();
            senders.start = index;
        }
        for sender in systems[senders].iter().filter(|_| receiver.effects.receives.is_some()) {
            let Some(outbox) = sender.effects.outbox_for(&receiver.effects) else { continue };
            for letters in sender.queues.outboxes[outbox].filled() {
                backlog.take(
                    letters,
                    receiver.queues.letter_bytes,
                    &Finder::new(world.scope(), &receiver.effects.rows),
                );
            }
        }
        systems[index].queues.backlog = backlog;
    }
}

fn plan_outboxes(runtime: &mut Runtime, stubs: &Stubs, system: &mut HostSystem) {
    let (name, queues) = (system.name, &mut system.queues);
    let outboxes = queues.outboxes.iter_mut().zip(&queues.strides);
    for ((outbox, &stride), outgoing) in outboxes.zip(&system.effects.outgoing) {
        if outbox.has_overflowed() {
            let about = match *outgoing {
                Outgoing::Messages(number) => Some(runtime.registry.messages.name(number)),
                Outgoing::Changes(Some(bit)) => Some(runtime.registry.components.name(bit)),
                _ => None,
            };
            runtime.refuse(Fault::QUEUE_FULL.on(Handle::NULL, about).by(name));
        }
        match outgoing {
            Outgoing::Messages(_) => {}
            Outgoing::Changes(_) | Outgoing::Leavers => {
                outbox.filled_mut().for_each(|bytes| runtime.plan_all(stubs, bytes, Some(name)));
            }
            Outgoing::Bundles(bits) => {
                for bundle in outbox.filled().flat_map(|bytes| bytes.chunks_exact(stride)) {
                    let phases = Phases::from_bits_retain(bundle[0]);
                    if let Err(fault) = runtime.spawn_packed(phases, bits, &bundle[1..]) {
                        runtime.refuse(Refusal::from(fault).by(name));
                    }
                }
            }
        }
    }
}

/// Keeps a system's commands for the next step.
fn queue_commands(runtime: &mut Runtime, system: &HostSystem, limit: u32) {
    if system.queues.commands.has_overflowed() {
        runtime.refuse(Fault::QUEUE_FULL.of("Commands").by(system.name));
    }
    for &command in system.queues.commands.filled().flatten().flatten() {
        if runtime.commands.len() < limit as usize {
            runtime.commands.push_back((command, system.name));
        } else {
            runtime.refuse(Fault::Full { limit: "limits.commands" }.of("Commands").by(system.name));
        }
    }
}

/// The queues of a system that may hold values to add.
fn added_values(system: &HostSystem) -> impl Iterator<Item = &[u8]> {
    let outboxes = system.queues.outboxes.iter().zip(&system.effects.outgoing);
    let of_edits = outboxes.filter(|(_, outgoing)| matches!(outgoing, Outgoing::Changes(Some(_))));
    of_edits.flat_map(|(outbox, _)| outbox.filled())
}

/// Delivers each of the host's messages to all the receivers that its target now matches or, if any
/// of their queues is full, to none.
fn deliver_host_messages(world: &mut World, systems: &mut [HostSystem], log: &[u8]) {
    let room = world.context.config.limits.queue_bytes as usize;
    for Record { target, number, packed, .. } in
        Record::all(log).filter(|record| record.op == Op::Send)
    {
        let wants = |system: &HostSystem| {
            system.effects.receives == Some(number)
                && Tables(world.scope()).find(target, &system.effects.rows).is_some()
        };
        let is_full = |system: &&HostSystem| {
            !system.queues.backlog.has_room_for_host(packed, room) && wants(system)
        };
        if let Some(full) = systems.iter().find(is_full) {
            let name = world.runtime.registry.messages.name(number);
            world.runtime.refuse(Fault::QUEUE_FULL.on(target, Some(name)).by(full.name));
            continue;
        }
        for system in systems.iter_mut().filter(|system| wants(system)) {
            system.queues.backlog.take_from_host(target, packed);
        }
    }
}
