//! The host's ECS state: its types, entities and resources, and the changes waiting for a sync
//! point. It allocates nothing until the host first uses it.

use std::collections::VecDeque;

use throng_layouts::{Archetypes, FIRST_OPAQUE, Table, allocated_bytes, reserve_total};

use super::changes::Scratch;
use super::changes::plans::Reassignments;
use super::changes::record::Log;
use super::facade::Hub;
use super::registry::Registry;
use super::{Fault, Refusal};
use crate::state::stubs::Stubs;
use crate::{Command, Handle, Limits};

/// The maximum number of refusals that a frame lists. Further refusals are only counted.
const MAX_REFUSALS: usize = 256;

#[derive(Debug)]
pub(crate) struct Runtime {
    pub is_active: bool,
    pub registry: Registry,
    pub entities: Archetypes,
    pub max_entities: usize,
    /// A table for each resource, whose blank row holds the value.
    pub resources: Vec<Table>,
    pub reassignments: Reassignments,
    pub has_refused_plans: bool,
    pub scratch: Scratch,
    /// The values and messages that the host has queued by direct calls.
    pub log: Log,
    pub log_has_letters: bool,
    pub hub: Hub,
    /// Commands from systems, each with the system's name.
    pub commands: VecDeque<(Command, &'static str)>,
    /// The handles of the entities in the host's last batch.
    pub created: Vec<Handle>,
    pub refusals: Vec<Refusal>,
    pub refused: u32,
    /// Whether any refusal was caused by a limit.
    pub was_full: bool,
    /// Turned off only to measure the gain from prefetching.
    pub prefetches: bool,
}

impl Runtime {
    pub fn new(tag: u16) -> Self {
        Self {
            is_active: false,
            registry: Registry::new(),
            entities: Archetypes::new(tag),
            max_entities: 0,
            resources: Vec::new(),
            reassignments: Reassignments::default(),
            has_refused_plans: false,
            scratch: Scratch::default(),
            log: Log::default(),
            log_has_letters: false,
            hub: Hub::default(),
            commands: VecDeque::new(),
            created: Vec::new(),
            refusals: Vec::new(),
            refused: 0,
            was_full: false,
            prefetches: true,
        }
    }

    pub fn reserve(&mut self, limits: &Limits, stubs: &Stubs) {
        self.max_entities = limits.entities as usize;
        self.entities.reserve(self.max_entities, limits.entity_bytes as usize);
        let (entities, tables) = (self.entities.handles().capacity(), self.entities.tables().len());
        self.reassignments.reserve(entities, tables, stubs.store.handles().capacity());
        self.scratch.reserve(self.entities.max_table_rows());
        self.log.reserve(limits.queue_bytes as usize);
        self.hub.lock().calls.reserve(limits.queue_bytes as usize);
        self.commands.reserve_exact((limits.commands as usize).saturating_sub(self.commands.len()));
        reserve_total(&mut self.created, entities);
        reserve_total(&mut self.refusals, MAX_REFUSALS);
    }

    /// A pointer to a resource's value.
    #[inline]
    pub fn resource(&self, number: u8) -> *mut u8 {
        self.resources[usize::from(number)].opaque(FIRST_OPAQUE)
    }

    #[cold]
    pub fn refuse(&mut self, refusal: Refusal) {
        self.refused = self.refused.saturating_add(1);
        self.was_full |= matches!(refusal.fault, Fault::Full { .. });
        if self.refusals.len() < MAX_REFUSALS {
            self.refusals.push(refusal);
        }
    }

    pub fn forget_refusals(&mut self) {
        self.refusals.clear();
        (self.refused, self.was_full) = (0, false);
    }

    /// Removes every entity and everything queued. Types and resources are kept.
    pub fn reset(&mut self) {
        self.entities.clear();
        self.reassignments.clear();
        self.log.clear();
        self.hub.lock().calls.clear();
        self.commands.clear();
    }

    pub fn memory_bytes(&self) -> usize {
        self.entities.memory_bytes()
            + self.resources.iter().map(Table::memory_bytes).sum::<usize>()
            + self.reassignments.memory_bytes()
            + self.log.memory_bytes()
            + self.hub.lock().memory_bytes()
            + self.commands.capacity() * size_of::<(Command, &str)>()
            + allocated_bytes(&self.created)
            + allocated_bytes(&self.refusals)
    }
}
