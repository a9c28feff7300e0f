//! The schedule: the kernel's passes, the host's systems and the sync points between them. Every
//! run gives the same result as running them serially in this order.

mod graph;
pub(crate) mod passes;
mod run;
mod sync;

use std::ops::Range;

use throng_layouts::{BLOCK_ROWS, allocated_bytes, reserve_total};

use crate::base::phase::Phase;
use crate::ecs::job::HostSystem;
use crate::ecs::systems::runtime::Runtime;
use crate::ecs::systems::tables::{CHUNK_ROWS, Chunk};
use crate::ecs::waves;
use crate::state::stubs::Stubs;
use crate::{Kind, Limits};
use passes::{KernelPass, passes_of};

pub(crate) use graph::draw;
pub(crate) use run::run_systems;
pub(crate) use sync::sync;

/// One entry of the schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scheduled {
    /// Its name.
    pub name: &'static str,
    /// Its phase.
    pub phase: Phase,
    /// Whether it is a kernel pass, a host system or a sync point.
    pub role: Role,
}

/// The kind of a schedule entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Role {
    /// One of the kernel's passes. Their names and number may change from release to release.
    Kernel,
    /// One of the host's systems.
    Host,
    /// A sync point, where structural changes take effect.
    Sync,
}

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    Pass(&'static KernelPass),
    /// A host's system, with its stretch: all the systems between the same two sync points.
    System(usize, Range<usize>),
    /// The end of a stretch.
    Sync(Range<usize>),
}

pub(crate) struct Schedule {
    /// In the order that they run.
    pub systems: Vec<HostSystem>,
    pub entries: Vec<Entry>,
    /// The chunks of the stretch that is running, each with the number of its shape.
    chunks: Vec<(Chunk, usize)>,
    tasks: Vec<run::Task>,
    weights: Vec<u32>,
    is_replica: bool,
}

impl Schedule {
    pub fn new() -> Self {
        let entries = passes_of(false).map(Entry::Pass).collect();
        Self {
            is_replica: false,
            systems: Vec::new(),
            entries,
            chunks: Vec::new(),
            tasks: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// Puts a system last in its phase. [`Self::reserve`] must follow.
    pub fn add(&mut self, system: HostSystem) {
        let index = self.systems.partition_point(|other| other.phase <= system.phase);
        self.systems.insert(index, HostSystem { number: self.systems.len() as u64, ..system });
        self.list_entries();
    }

    /// Puts a sync point after the systems that a phase has so far.
    pub fn add_sync_point(&mut self, phase: Phase) {
        if let Some(last) = self.systems.iter_mut().rfind(|system| system.phase == phase) {
            last.is_before_sync = true;
            self.list_entries();
        }
    }

    pub fn make_replica(&mut self) {
        self.is_replica = true;
        self.list_entries();
    }

    fn list_entries(&mut self) {
        let mut entries: Vec<Entry> = passes_of(self.is_replica).map(Entry::Pass).collect();
        let mut start = 0;
        for systems in self.systems.chunk_by_mut(|a, b| a.phase == b.phase && !a.is_before_sync) {
            let stretch = start..start + systems.len();
            waves::link(systems);
            entries.extend(stretch.clone().map(|index| Entry::System(index, stretch.clone())));
            start = stretch.end;
            entries.push(Entry::Sync(stretch));
        }
        entries.sort_by_key(|entry| self.describe(entry).phase);
        self.entries = entries;
    }

    pub fn describe(&self, entry: &Entry) -> Scheduled {
        let (name, phase, role) = match entry {
            Entry::Pass(pass) => (pass.name, pass.phase, Role::Kernel),
            Entry::System(index, _) => {
                (self.systems[*index].name, self.systems[*index].phase, Role::Host)
            }
            Entry::Sync(stretch) => (sync::NAME, self.systems[stretch.start].phase, Role::Sync),
        };
        Scheduled { name, phase, role }
    }

    /// Reserves room for the maximum number of chunks, jobs and messages.
    pub fn reserve(&mut self, limits: &Limits, runtime: &Runtime, stubs: &Stubs) {
        let tables = runtime.entities.tables().len();
        let of_kind = |kind| stubs.table(kind).capacity().div_ceil(CHUNK_ROWS);
        let chunks = tables * BLOCK_ROWS.div_ceil(CHUNK_ROWS)
            + Kind::ON_LANES.map(of_kind).iter().sum::<usize>();
        let parts = chunks.max(run::MAX_MESSAGE_JOBS);
        reserve_total(&mut self.chunks, chunks);
        reserve_total(&mut self.tasks, chunks + self.systems.len() * run::MAX_MESSAGE_JOBS);
        reserve_total(&mut self.weights, parts);
        for system in &mut self.systems {
            let room = system.queue_bytes.unwrap_or(limits.queue_bytes) as usize;
            system.queues.reserve(&system.effects, &runtime.registry, room, parts);
            system.waves.reserve(Kind::ON_LANES.len() + tables);
        }
        for index in 0..self.systems.len() {
            let receiver = &self.systems[index].effects;
            let room_of = |sender: &HostSystem| {
                sender
                    .effects
                    .outbox_for(receiver)
                    .map(|outbox| sender.queues.outboxes[outbox].room())
            };
            let sent: usize = self.systems.iter().filter_map(room_of).sum();
            if receiver.receives.is_some() {
                self.systems[index].queues.reserve_backlog(sent + limits.queue_bytes as usize);
            }
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.systems.iter().map(|system| system.queues.memory_bytes()).sum::<usize>()
            + allocated_bytes(&self.chunks)
            + allocated_bytes(&self.tasks)
    }
}
