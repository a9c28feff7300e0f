//! Tasks, as plain values.

use throng_derive::Persist;

use super::behaviour::Percept;
use crate::base::error::{Error, Problem, in_range, position, require};
use crate::city::ids::{DoorId, WorkPointId};
use crate::{Handle, Kind, Target};

/// The allowed range of a task's pace, as a multiple of the stub's own speed.
pub(crate) const PACES: std::ops::RangeInclusive<f64> = 0.1..=2.5;
/// About 3 m/s for an average pedestrian: a run in street clothes.
const FLEEING_PACE: f32 = 2.25;

/// One of a mind's four parallel task trees. Each tree has a slot for each [`Urgency`], and runs
/// its most urgent task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Tree {
    /// The stub's main action. This tree's task steers the stub, unless the movement tree's task is
    /// more urgent.
    Primary,
    /// A side action. This tree's task never steers, and no other tree interrupts it.
    Secondary,
    /// Where the stub is going. This tree's task is pending while a primary task of equal or higher
    /// urgency steers.
    Movement,
    /// How the stub moves. This tree's task is pending while a more urgent task steers. It sets the
    /// pace or, if it is a reflex, steers instead of the other trees.
    Motion,
}

/// Decides which of two tasks interrupts the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Urgency {
    /// What people do unprompted.
    Habit,
    /// A reaction that is less urgent than an errand.
    Interest,
    /// The usual urgency for a host's task.
    Errand,
    /// A reaction to danger.
    Alarm,
    /// A host's task that danger does not interrupt.
    Script,
}

/// The progress of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum TaskState {
    /// The task has not started, or is interrupted. Its timer does not run.
    Pending,
    /// The task is running.
    Active,
    /// The task reached its goal, or its time ran out.
    Completed,
    /// The task was cancelled or replaced, is impossible, or its stub has been despawned.
    Aborted,
}

impl TaskState {
    /// Whether the task is completed or aborted.
    pub const fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Aborted)
    }
}

/// The kind of a task. Each description starts with the tree that the task runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(C, u32)]
#[persist(named)]
pub enum TaskKind {
    /// Movement: travel along the lanes, turning at random.
    Wander,
    /// Movement: follow a route to the lane nearest the point. That lane must be within 50 m of the
    /// point. A vehicle stops at the kerb there. If the host gave the task, the stub stays until it
    /// gets another task.
    GoTo,
    /// Movement, for people: catch up with this person, and walk in the same group.
    Accompany(Handle),
    /// Primary, for people: reserve a place, go there, wait in any queue, and stay. The task's time
    /// runs from arrival.
    UseWorkPoint(WorkPointId),
    /// Primary, for people: leave any crossing, then stand facing the point.
    Watch,
    /// Primary: get away from the point. People run, and spread panic if a stimulus caused the
    /// task.
    Flee,
    /// Primary, for people: crouch on the spot.
    Cower,
    /// Primary, for vehicles: stop at the kerb.
    PullOver,
    /// Secondary, for people: look at the point without stopping.
    Glance,
    /// Motion: keep the task's pace.
    KeepPace,
    /// Motion: wait at a kerb until the way is clear. This task is only reported; a host cannot
    /// give it.
    WaitToCross,
    /// A host-defined routine, on the tree that the routine specifies.
    Routine(RoutineId),
    /// Movement: stay this many metres behind the target.
    Follow(u16),
    /// Movement: chase the target, and when it slows, stop on this side of it.
    Pursue(Flank),
    /// Movement, for people: walk to this vehicle, and take a passenger seat once it has stopped.
    GetIn(Handle),
    /// Primary, for people: run behind a vehicle or round a corner, out of sight of the point, and crouch.
    TakeCover,
    /// Primary, for people: run up to the point, and stay for as long as the point is within 15 m.
    Confront,
    /// Primary, for vehicles: pull aside, and enter no junction.
    MakeWay,
    /// Secondary, for vehicles: sound the horn once.
    SoundHorn,
    /// A reflex: jump, brake or swerve out of the way of an oncoming object, until it has passed.
    Dodge,
    /// A reflex, for people: lie on the ground.
    Fall,
    /// A reflex, for people: fall and die. A stub above background priority gets up again.
    Die,
    /// A reflex, for vehicles: stop on the spot, with the hazard lights on.
    Halt,
    /// Primary, for people: walk to this door and through it. The stub is then retired. The task is
    /// aborted in a world without [buildings](crate::Config::buildings).
    GoIn(DoorId),
    /// Primary: walk out of this door to the street. This task is only reported; a host cannot give
    /// it.
    ComeOut(DoorId),
}

/// A side of a target. Pursuers assigned to `Ahead` or `Left` try to head the target off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Flank {
    /// Behind the target.
    #[default]
    Behind,
    /// In front of the target.
    Ahead,
    /// To the target's left.
    Left,
    /// To the target's right.
    Right,
}

impl TaskKind {
    /// Checks that a member of this kind can be given the task.
    pub(crate) fn check(self, kind: Kind, field: &'static str) -> Result<(), Error> {
        let fits = match self {
            Self::Wander | Self::GoTo | Self::Flee | Self::KeepPace | Self::Routine(_) => true,
            Self::Follow(_) | Self::Pursue(_) | Self::Dodge => true,
            Self::PullOver | Self::MakeWay | Self::SoundHorn | Self::Halt => kind == Kind::Vehicle,
            Self::WaitToCross | Self::ComeOut(_) => false,
            _ => kind == Kind::Person,
        };
        require(fits, field, Problem::NotApplicable)
    }

    /// A reflex runs on the motion tree. It acts at once, or not at all.
    pub(crate) fn is_reflex(self) -> bool {
        matches!(self, Self::Dodge | Self::Fall | Self::Die | Self::Halt)
    }

    /// Whether the task is dropped if it cannot start at once.
    pub(crate) fn is_fleeting(self) -> bool {
        self.is_reflex() || matches!(self, Self::MakeWay | Self::SoundHorn)
    }

    /// Whether the task can continue while its stub is off the lanes and not moved by the host.
    pub(crate) fn runs_off_lane(self, kind: Kind) -> bool {
        match self {
            Self::GoTo | Self::Wander | Self::KeepPace => kind == Kind::Vehicle,
            Self::Flee
            | Self::Follow(_)
            | Self::Pursue(_)
            | Self::GetIn(_)
            | Self::TakeCover
            | Self::Confront
            | Self::SoundHorn => true,
            _ => self.is_reflex(),
        }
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
            Self::Follow(distance_m) => [12, distance_m.into()],
            Self::Pursue(flank) => [13, flank as u64],
            Self::GetIn(vehicle) => [14, vehicle.to_bits()],
            Self::TakeCover => [15, 0],
            Self::Confront => [16, 0],
            Self::MakeWay => [17, 0],
            Self::SoundHorn => [18, 0],
            Self::Dodge => [19, 0],
            Self::Fall => [20, 0],
            Self::Die => [21, 0],
            Self::Halt => [22, 0],
            Self::GoIn(door) => [23, door.to_bits().into()],
            Self::ComeOut(door) => [24, door.to_bits().into()],
        }
    }
}

/// Something for a stub to do.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Task {
    /// The kind of task.
    pub kind: TaskKind,
    /// The point that the stub goes to, faces or flees from.
    pub point: [f64; 3],
    /// The task completes after being active for this long, which may be infinite. A `GoTo` or a
    /// `GoIn` that has not arrived by then is aborted.
    pub seconds: f32,
    /// Multiplies the stub's speed, from 0.1 to 2.5. It never makes a vehicle faster.
    pub pace: f32,
    /// A moving object that `point` tracks, if any. `Follow` and `Pursue` require a target, and are
    /// aborted when it no longer exists.
    pub target: Target,
}

impl Task {
    /// Creates a task with no time limit. The pace is the stub's own speed, or a run for tasks that
    /// need it.
    pub const fn new(kind: TaskKind) -> Self {
        let runs = matches!(
            kind,
            TaskKind::Flee | TaskKind::Pursue(_) | TaskKind::TakeCover | TaskKind::Confront
        );
        let pace = if matches!(kind, TaskKind::Dodge) {
            *PACES.end() as f32
        } else if runs {
            FLEEING_PACE
        } else {
            1.0
        };
        Self { kind, point: [0.0; 3], seconds: f32::INFINITY, pace, target: Target::NONE }
    }

    /// Returns this task with its point set.
    pub const fn at(self, point: [f64; 3]) -> Self {
        Self { point, ..self }
    }

    /// Returns this task with its target set.
    pub const fn after(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Returns this task with its duration set.
    pub const fn lasting(self, seconds: f32) -> Self {
        Self { seconds, ..self }
    }

    /// Returns this task with its pace set.
    pub const fn paced(self, pace: f32) -> Self {
        Self { pace, ..self }
    }

    pub(crate) fn check(&self, kind: Kind) -> Result<(), Error> {
        self.kind.check(kind, "task.kind")?;
        let needs_target = matches!(self.kind, TaskKind::Follow(_) | TaskKind::Pursue(_));
        require(!needs_target || self.target.is_some(), "task.target", Problem::Missing)?;
        position("task.point", self.point)?;
        in_range("task.seconds", [self.seconds], 0.0..=f64::INFINITY)?;
        in_range("task.pace", [self.pace], PACES)
    }

    pub(crate) fn words(&self) -> [u64; 9] {
        let ([kind, operand], [x, y, z]) = (self.kind.words(), self.point.map(f64::to_bits));
        [
            kind,
            operand,
            x,
            y,
            z,
            self.seconds.to_bits().into(),
            self.pace.to_bits().into(),
            self.target.kind as u64,
            self.target.id,
        ]
    }
}

/// Why a stub has a task.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
pub enum Cause {
    /// The stub chose the task unprompted.
    Habit,
    /// The host gave the task.
    Order,
    /// The stub chose the task after noticing this stimulus.
    Event(Percept),
    /// The stub's community, its scenario point or a call needs it somewhere.
    Duty,
}

/// One of a stub's tasks, from [`World::tasks`](crate::World::tasks).
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
pub struct Assignment {
    /// The task.
    pub task: Task,
    /// Why the stub has the task.
    pub cause: Cause,
    /// How much of the task's time has elapsed, as of the stub's last behaviour update.
    pub active_seconds: f32,
    /// The tree of the task's slot.
    pub tree: Tree,
    /// The urgency of the task's slot.
    pub urgency: Urgency,
    /// The task's progress.
    pub state: TaskState,
}

impl Assignment {
    pub(crate) const fn pending(task: Task, tree: Tree, urgency: Urgency, cause: Cause) -> Self {
        Self { task, cause, active_seconds: 0.0, tree, urgency, state: TaskState::Pending }
    }
}

/// Identifies a routine within one world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[repr(transparent)]
pub struct RoutineId(pub(crate) u16);
