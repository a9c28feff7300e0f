//! Counters for the behaviour work done in a step.

use throng_derive::Persist;

/// What each stage of behaviour did in the last step that was not paused. Fields that end in
/// `waiting` count work that a budget deferred to a later step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct Counters {
    /// Stimuli that are active or waiting.
    pub stimuli: u32,
    /// Stimuli whose scan is overdue.
    pub stimuli_waiting: u32,
    /// Stubs that scans reached.
    pub scanned: u32,
    /// Percepts produced.
    pub perceived: u32,
    /// Percepts that were dropped because their queue was full, or no mind or task slot was free.
    pub missed: u32,
    /// Percepts taken from the queue.
    pub decisions: u32,
    /// Percepts taken from the queue that led to no task.
    pub ignored: u32,
    /// Percepts taken from the queue whose stubs were suppressed.
    pub suppressed: u32,
    /// Percepts that the stub already knew, and tasks that it already had.
    pub duplicates: u32,
    /// Percepts in the queue, due or not.
    pub percepts: u32,
    /// Minds in use.
    pub minds: u32,
    /// Minds that were updated.
    pub turns: u32,
    /// Minds whose update is overdue.
    pub turns_waiting: u32,
    /// Tasks that became active, for the first time or again.
    pub activated: u32,
    /// Tasks that went from active to pending.
    pub interrupted: u32,
    /// Tasks completed.
    pub completed: u32,
    /// Tasks aborted.
    pub aborted: u32,
    /// Routes in use.
    pub routes: u32,
    /// Steps of route finding.
    pub search_steps: u32,
    /// Searches that ended.
    pub searches: u32,
    /// Searches that are under way or queued.
    pub searches_waiting: u32,
    /// Pedestrians that searched for a companion or a work point.
    pub habit_searches: u32,
}
