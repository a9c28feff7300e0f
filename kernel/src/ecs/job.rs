//! A registered host system, and one job's share of its work.

use std::ops::Range;

use throng_layouts::Writer;

use crate::Phase;
use crate::ecs::queues::Queues;
use crate::ecs::scope::Scope;
use crate::ecs::systems::SystemOptions;
use crate::ecs::systems::effects::Effects;
use crate::ecs::systems::function::Work;
use crate::ecs::systems::tables::Chunk;
use crate::ecs::waves::{Link, Waves};

/// How a system's work is divided among jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Division {
    /// A job for each chunk, which touches only that chunk's rows.
    Chunks,
    /// A job for each range of the system's messages.
    Messages,
    Whole,
}

pub(crate) struct HostSystem {
    pub name: &'static str,
    pub phase: Phase,
    /// The number of systems added before this one. It keys the system's random numbers.
    pub number: u64,
    pub effects: Effects,
    pub queues: Queues,
    pub work: Box<dyn Work>,
    pub division: Division,
    pub queue_bytes: Option<u32>,
    /// Whether the host has added a sync point after this system.
    pub is_before_sync: bool,
    /// The earlier systems since the last sync point that this system may have to wait for.
    pub links: Vec<Link>,
    pub waves: Waves,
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

/// The rows or messages that a job processes.
#[derive(Clone)]
pub(crate) enum Share<'w> {
    Chunks(&'w [(Chunk, usize)]),
    /// Indices in the system's message queue.
    Messages(Range<usize>),
}

/// One system's share of a task.
pub struct Job<'w> {
    pub(crate) world: Scope<'w>,
    pub(crate) system: &'w HostSystem,
    /// The index of this job's part of the system's outboxes.
    pub(crate) part: usize,
    pub(crate) share: Share<'w>,
    /// The earlier systems since the last sync point.
    pub(crate) before: &'w [HostSystem],
}

impl<'w> Job<'w> {
    #[inline]
    pub(crate) fn writer(&self, outbox: usize) -> Writer<'w, u8> {
        self.system.queues.outboxes[outbox].writer(self.part)
    }

    /// The job's letters (addressed messages), in slices. Each slice comes with the queue index of
    /// its first letter.
    pub(crate) fn letters(&self) -> impl Iterator<Item = (usize, &'w [u8])> + use<'w> {
        let places = if let Share::Messages(places) = &self.share { places.clone() } else { 0..0 };
        let (stride, mut passed) = (self.system.queues.letter_bytes, 0);
        inbox(self.system, self.before).filter_map(move |letters| {
            let start = passed;
            passed += letters.len() / stride;
            let (first, end) = (places.start.max(start), places.end.min(passed));
            (first < end)
                .then(|| (first, &letters[(first - start) * stride..(end - start) * stride]))
        })
    }
}

/// A system's message queue: its backlog, then the messages that earlier systems have sent since
/// the last sync point.
pub(crate) fn inbox<'w>(
    system: &'w HostSystem,
    before: &'w [HostSystem],
) -> impl Iterator<Item = &'w [u8]> {
    let outbox = |sender: &'w HostSystem| {
        Some(&sender.queues.outboxes[sender.effects.outbox_for(&system.effects)?])
    };
    let sent = before.iter().filter_map(outbox).flat_map(|outbox| outbox.filled());
    [&system.queues.backlog.letters[..]].into_iter().chain(sent)
}

pub(crate) fn letter_count(system: &HostSystem, before: &[HostSystem]) -> usize {
    inbox(system, before).map(<[u8]>::len).sum::<usize>() / system.queues.letter_bytes
}
