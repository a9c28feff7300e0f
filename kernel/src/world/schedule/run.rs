//! Runs the host's systems, wave by wave.

#![allow(unsafe_code, reason = "lets jobs that the planner found apart borrow columns at once")]

use std::ops::Range;

use crate::World;
use crate::base::dispatch::{Span, SpanKind};
use crate::ecs::job::{Division, HostSystem, Job, Share, letter_count};
use crate::ecs::systems::tables::{CHUNK_ROWS, Tables};
use crate::ecs::waves;

/// The maximum number of jobs among which a read-only system's messages are divided.
pub(super) const MAX_MESSAGE_JOBS: usize = 16;
/// The minimum number of messages per job.
const MESSAGES_PER_JOB: usize = 2048;
/// Added to a chunk's row count when a queue is divided, so that a small chunk gets a fair share.
const MIN_WEIGHT: u32 = 64;

/// A unit of work that one thread runs without interruption in a wave.
#[derive(Clone, Copy, Debug)]
pub(super) enum Task {
    /// Runs every system that has this chunk in this wave.
    Chunk(usize),
    /// Runs one of the `parts` jobs of a system that is not divided into chunks.
    Job { system: usize, part: usize, parts: usize },
}

/// Runs a consecutive range of a stretch's systems. The systems before them must have run.
pub(crate) fn run_systems(world: &mut World, running: Range<usize>, stretch: Range<usize>) {
    let mut systems = std::mem::take(&mut world.schedule.systems);
    let mut chunks = std::mem::take(&mut world.schedule.chunks);
    let tables = Tables(world.scope());
    waves::plan(&mut systems[stretch.clone()], world.runtime.entities.version(), || {
        tables.shapes()
    });
    chunks.clear();
    chunks.extend(tables.chunks());
    let waves =
        systems[running.clone()].iter().map(|system| (system.waves.first, system.waves.last));
    let (first, last) =
        waves.fold((u32::MAX, 0), |all, (first, last)| (all.0.min(first), all.1.max(last)));
    (world.schedule.systems, world.schedule.chunks) = (systems, chunks);

    for number in first..=last {
        let wave = Wave { number, running: running.clone(), stretch_start: stretch.start };
        wave.prepare(world);
        let (world, tasks) = (&*world, &world.schedule.tasks);
        let lone = tasks.partition_point(|task| matches!(task, Task::Job { .. }));
        world
            .context
            .dispatcher
            .distribute(tasks.len(), lone, |hand, worker| wave.run(world, &tasks[hand], worker));
    }
}

struct Wave {
    number: u32,
    running: Range<usize>,
    stretch_start: usize,
}

impl Wave {
    /// Lists the tasks, and divides the outboxes of the systems that start now among their jobs.
    fn prepare(&self, world: &mut World) {
        let mut weights = std::mem::take(&mut world.schedule.weights);
        world.schedule.tasks.clear();
        for index in self.running.clone() {
            if world.schedule.systems[index].waves.first != self.number {
                continue;
            }
            self.weigh_jobs(world, index, &mut weights);
            let (system, parts) = (&mut world.schedule.systems[index], weights.len());
            system.queues.divide(&weights);
            if system.division != Division::Chunks {
                world.schedule.tasks.extend((0..parts).map(|part| Task::Job {
                    system: index,
                    part,
                    parts,
                }));
            }
        }
        let super::Schedule { systems, chunks, tasks, .. } = &mut world.schedule;
        let systems = &systems[self.running.clone()];
        let is_due =
            |shape| systems.iter().any(|system| system.waves.has_chunks(shape, self.number));
        tasks.extend((0..chunks.len()).filter(|&chunk| is_due(chunks[chunk].1)).map(Task::Chunk));
        world.schedule.weights = weights;
    }

    fn weigh_jobs(&self, world: &World, index: usize, weights: &mut Vec<u32>) {
        let (system, before) = self.system(world, index);
        weights.clear();
        match system.division {
            Division::Whole => weights.push(1),
            Division::Messages => weights.resize(
                letter_count(system, before).div_ceil(MESSAGES_PER_JOB).min(MAX_MESSAGE_JOBS),
                1,
            ),
            Division::Chunks if system.queues.sends() => {
                weights.extend(world.schedule.chunks.iter().map(|&(chunk, _)| {
                    let (mut rows, access) = (0, &system.effects.rows);
                    Tables(world.scope()).for_each_run(
                        [(chunk, CHUNK_ROWS)].into_iter(),
                        access,
                        |run| rows += run.len as u32,
                    );
                    if rows == 0 { 0 } else { rows + MIN_WEIGHT }
                }));
            }
            Division::Chunks => {}
        }
    }

    fn system<'w>(&self, world: &'w World, index: usize) -> (&'w HostSystem, &'w [HostSystem]) {
        (&world.schedule.systems[index], &world.schedule.systems[self.stretch_start..index])
    }

    fn run(&self, world: &World, tasks: &[Task], worker: Option<u32>) {
        let systems = &world.schedule.systems;
        let mut active = self.running.clone().filter(|&index| {
            let HostSystem { waves, division, .. } = &systems[index];
            *division == Division::Chunks && (waves.first..=waves.last).contains(&self.number)
        });
        // With no other system to interleave with and no outbox to fill, chunks can share a job.
        let alone = active
            .next()
            .filter(|&index| active.next().is_none() && !systems[index].queues.sends());
        let are_neighbours =
            |a: &Task, b: &Task| matches!((a, b), (Task::Chunk(a), Task::Chunk(b)) if a + 1 == *b);
        for tasks in tasks.chunk_by(are_neighbours) {
            match (alone, tasks[0]) {
                (Some(index), Task::Chunk(first)) => {
                    let chunks = &world.schedule.chunks[first..first + tasks.len()];
                    self.run_job(world, index, first, Share::Chunks(chunks), worker);
                }
                _ => tasks.iter().for_each(|&task| self.run_task(world, task, worker)),
            }
        }
    }

    fn run_task(&self, world: &World, task: Task, worker: Option<u32>) {
        let chunks = &world.schedule.chunks;
        match task {
            Task::Chunk(chunk) => {
                for index in self.running.clone() {
                    if world.schedule.systems[index].waves.has_chunks(chunks[chunk].1, self.number)
                    {
                        self.run_job(
                            world,
                            index,
                            chunk,
                            Share::Chunks(&chunks[chunk..=chunk]),
                            worker,
                        );
                    }
                }
            }
            Task::Job { system: index, part, parts } => {
                let (system, before) = self.system(world, index);
                let share = match system.effects.receives {
                    None => Share::Chunks(chunks),
                    Some(_) => {
                        let len = letter_count(system, before).div_ceil(parts);
                        Share::Messages(part * len..(part + 1) * len)
                    }
                };
                self.run_job(world, index, part, share, worker);
            }
        }
    }

    #[inline]
    fn run_job(&self, world: &World, index: usize, part: usize, share: Share, worker: Option<u32>) {
        let (system, before) = self.system(world, index);
        let kind =
            if system.division == Division::Whole { SpanKind::System } else { SpanKind::Chunk };
        let span = Span { name: system.name, phase: system.phase, kind, worker };
        // SAFETY: the stepping thread holds the world exclusively, each task runs once, and the
        // planner puts two jobs that clash in different waves, or in order in one task.
        world.context.dispatcher.trace(span, || unsafe {
            system.work.run(&Job { world: world.scope(), system, part, share, before })
        });
    }
}
