//! The schedule: the kernel's passes, the host's systems and the sync points between them, in the
//! one order whose result every run has.

pub(crate) mod dispatch;
mod graph;
pub(crate) mod passes;
mod phase;
mod queues;
mod run;
mod sync;
mod waves;

use std::ops::Range;

use throng_layouts::{BLOCK_ROWS, allocated_bytes, reserve_total};

use crate::Limits;
use crate::systems::SystemOptions;
use crate::systems::effects::Effects;
use crate::systems::function::Work;
use crate::systems::runtime::Runtime;
use crate::systems::tables::{CHUNK_ROWS, Chunk};
use crate::{Kind, stubs::Stubs};
pub(crate) use graph::draw;
use passes::{KernelPass, PASSES};
pub use phase::Phase;
pub(crate) use queues::Queues;
pub use run::Job;
pub(crate) use run::{Share, run_systems};
pub(crate) use sync::sync;
use waves::{Link, Waves};

/// One line of the schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scheduled {
    /// Its name.
    pub name: &'static str,
    /// Its phase.
    pub phase: Phase,
    /// Whose it is.
    pub role: Role,
}

/// What a line of the schedule is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Role {
    /// One of the kernel's passes. Their names and number may change from release to release.
    Kernel,
    /// One of the host's systems.
    Host,
    /// A sync point, where changes of structure take effect.
    Sync,
}

/// How a system's work is divided among jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Division {
    /// A job for each chunk, which touches only that chunk's rows.
    Chunks,
    /// A job for each stretch of its messages.
    Messages,
    Whole,
}

pub(crate) struct HostSystem {
    pub name: &'static str,
    pub phase: Phase,
    /// How many were added before it, which keys its randomness.
    pub number: u64,
    pub effects: Effects,
    pub queues: Queues,
    work: Box<dyn Work>,
    division: Division,
    queue_bytes: Option<u32>,
    /// Whether the host has put a sync point after it.
    is_before_sync: bool,
    /// The earlier systems of its stretch that it may have to wait for.
    links: Vec<Link>,
    waves: Waves,
}

impl HostSystem {
    pub fn new(
        (work, effects, has_rows): (Box<dyn Work>, Effects, bool),
        name: &'static str,
        phase: Phase,
        options: SystemOptions,
    ) -> Self {
        let division = match effects.receives {
            _ if options.is_serial || effects.writes_at_random() || !has_rows => Division::Whole,
            Some(_) => Division::Messages,
            None => Division::Chunks,
        };
        Self {
            name,
            phase,
            number: 0,
            effects,
            queues: Queues::default(),
            work,
            division,
            queue_bytes: options.queue_bytes,
            is_before_sync: false,
            links: Vec::new(),
            waves: Waves::default(),
        }
    }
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
}

impl Schedule {
    pub fn new() -> Self {
        let entries = PASSES.iter().map(Entry::Pass).collect();
        Self {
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

    fn list_entries(&mut self) {
        let mut entries: Vec<Entry> = PASSES.iter().map(Entry::Pass).collect();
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

    /// Makes room for the most chunks, jobs and letters that there can be.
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
