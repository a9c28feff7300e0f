//! Tasks, as plain values.

use throng_derive::Persist;

use super::behaviour::Percept;
use crate::base::error::{Error, Problem, in_range, position, require};
use crate::city::ids::WorkPointId;
use crate::{Handle, Kind};

/// The paces that a task may ask for, as multiples of a stub's own speed.
pub(crate) const PACES: std::ops::RangeInclusive<f64> = 0.1..=2.5;
/// About 3 m/s for the mean walker: a run in street clothes.
const FLEEING_PACE: f32 = 2.25;

/// One of a mind's four parallel trees. Each has a slot for each [`Urgency`], and runs the most
/// urgent task that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Tree {
    /// What the stub is doing. Its task steers, unless the movement tree's is more urgent.
    Primary,
    /// What it does on the side. Its task never steers, and no other tree holds it up.
    Secondary,
    /// Where it is going. Its task is pending while a primary one at least as urgent steers.
    Movement,
    /// How it moves. Its task sets the pace, and is pending while a more urgent one steers.
    Motion,
}

/// Which of two tasks interrupts the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Urgency {
    /// What people do of their own accord.
    Habit,
    /// A reaction that an errand outweighs.
    Interest,
    /// The usual one for a host's task.
    Errand,
    /// A reaction to danger.
    Alarm,
    /// A host's task that danger does not interrupt.
    Script,
}

/// How far a task has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum TaskState {
    /// It has not started, or is interrupted. Its time does not run.
    Pending,
    /// It runs.
    Active,
    /// It did what it was for, or its time is up.
    Completed,
    /// It was cancelled or replaced, cannot be done, or its stub has left.
    Aborted,
}

impl TaskState {
    /// Whether it is completed or aborted.
    pub const fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Aborted)
    }
}

/// What a task is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(C, u32)]
#[persist(named)]
pub enum TaskKind {
    /// Movement: along the lanes, turning at random.
    Wander,
    /// Movement: by a route to the lane nearest the point, which must be within 50 m of it.
    GoTo,
    /// Movement, for people: catch up with this person, and walk in its party.
    Accompany(Handle),
    /// Primary, for people: reserve a place, go there and stay. Its time runs from the arrival.
    UseWorkPoint(WorkPointId),
    /// Primary, for people: stand facing the point, once off any crossing.
    Watch,
    /// Primary: get away from the point. People run, and spread panic if an event caused it.
    Flee,
    /// Primary, for people: crouch on the spot.
    Cower,
    /// Primary, for vehicles: stop at the kerb.
    PullOver,
    /// Secondary, for people: look at the point without stopping.
    Glance,
    /// Motion: keep the task's pace.
    KeepPace,
    /// Motion: stand at a kerb until the way is clear. It is only ever reported, never given.
    WaitToCross,
    /// One of the host's own, on the tree that it names.
    Routine(RoutineId),
}

impl TaskKind {
    /// Checks that a member of a kind can do it.
    pub(crate) fn check(self, kind: Kind, field: &'static str) -> Result<(), Error> {
        let fits = match self {
            Self::Wander | Self::GoTo | Self::Flee | Self::KeepPace | Self::Routine(_) => true,
            Self::PullOver => kind == Kind::Vehicle,
            Self::WaitToCross => false,
            _ => kind == Kind::Person,
        };
        require(fits, field, Problem::NotApplicable)
    }

    fn words(self) -> [u64; 2] {
        match self {
            Self::Wander => [0, 0],
            Self::GoTo => [1, 0],
            Self::Accompany(leader) => [2, leader.to_bits()],
            Self::UseWorkPoint(point) => [3, point.to_bits().into()],
            Self::Watch => [4, 0],
            Self::Flee => [5, 0],
            Self::Cower => [6, 0],
            Self::PullOver => [7, 0],
            Self::Glance => [8, 0],
            Self::KeepPace => [9, 0],
            Self::WaitToCross => [10, 0],
            Self::Routine(routine) => [11, routine.0.into()],
        }
    }
}

/// Something for a stub to do.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Task {
    /// What.
    pub kind: TaskKind,
    /// What it goes to, faces or flees from.
    pub point: [f64; 3],
    /// It is completed after being active for this long, which may be infinite. A `GoTo` that has
    /// not arrived by then is aborted.
    pub seconds: f32,
    /// Multiplies the stub's speed, from 0.1 to 2.5. A vehicle never goes faster for it.
    pub pace: f32,
}

impl Task {
    /// A task without an end, at the stub's own speed, or at a run for fleeing.
    pub const fn new(kind: TaskKind) -> Self {
        let pace = if matches!(kind, TaskKind::Flee) { FLEEING_PACE } else { 1.0 };
        Self { kind, point: [0.0; 3], seconds: f32::INFINITY, pace }
    }

    /// The same, about a point.
    pub const fn at(self, point: [f64; 3]) -> Self {
        Self { point, ..self }
    }

    /// The same, for a time.
    pub const fn lasting(self, seconds: f32) -> Self {
        Self { seconds, ..self }
    }

    /// The same, at a pace.
    pub const fn paced(self, pace: f32) -> Self {
        Self { pace, ..self }
    }

    pub(crate) fn check(&self, kind: Kind) -> Result<(), Error> {
        self.kind.check(kind, "task.kind")?;
        position("task.point", self.point)?;
        in_range("task.seconds", [self.seconds], 0.0..=f64::INFINITY)?;
        in_range("task.pace", [self.pace], PACES)
    }

    pub(crate) fn words(&self) -> [u64; 7] {
        let ([kind, operand], [x, y, z]) = (self.kind.words(), self.point.map(f64::to_bits));
        [kind, operand, x, y, z, self.seconds.to_bits().into(), self.pace.to_bits().into()]
    }
}

/// Why a stub has a task.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
pub enum Cause {
    /// Of its own accord.
    Habit,
    /// The host gave it.
    Order,
    /// It decided on it after noticing this.
    Event(Percept),
    /// Its community, its scenario point or a call wants it somewhere.
    Duty,
}

/// One of a stub's tasks, from [`World::tasks`](crate::World::tasks).
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
pub struct Assignment {
    /// The task.
    pub task: Task,
    /// Why it has it.
    pub cause: Cause,
    /// How much of the task's time has run, as of the stub's last turn to think.
    pub active_seconds: f32,
    /// Its slot's tree.
    pub tree: Tree,
    /// Its slot's urgency.
    pub urgency: Urgency,
    /// How far it has come.
    pub state: TaskState,
}

impl Assignment {
    pub(crate) const fn pending(task: Task, tree: Tree, urgency: Urgency, cause: Cause) -> Self {
        Self { task, cause, active_seconds: 0.0, tree, urgency, state: TaskState::Pending }
    }
}

/// Names a routine of one world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[repr(transparent)]
pub struct RoutineId(pub(crate) u16);
