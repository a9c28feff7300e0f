//! Tasks, as plain values.

use throng_derive::Persist;

use super::behaviour::Percept;
use crate::base::error::{Error, Problem, in_range, position, require};
use crate::city::ids::{DoorId, WorkPointId};
use crate::{Handle, Kind, Target};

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
    /// How it moves. Its task is pending while a more urgent one steers. It sets the pace, or if it is
    /// a reflex, steers in place of the others.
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
    /// Movement: by a route to the lane nearest the point, which must be within 50 m of it. A vehicle
    /// stops at the kerb there. If the host sent it, it stays until it is given another task.
    GoTo,
    /// Movement, for people: catch up with this person, and walk in its party.
    Accompany(Handle),
    /// Primary, for people: reserve a place, go there, wait in any queue, and stay. Its time runs from the arrival.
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
    /// Movement: keep so many metres behind the target.
    Follow(u16),
    /// Movement: chase the target, and when it slows, stop on this side of it.
    Pursue(Flank),
    /// Movement, for people: walk to this vehicle, and take a passenger's seat once it stands.
    GetIn(Handle),
    /// Primary, for people: run behind a vehicle or round a corner, out of sight of the point, and crouch.
    TakeCover,
    /// Primary, for people: run up to the point, and stay for as long as it is within 15 m.
    Confront,
    /// Primary, for vehicles: pull aside, and enter no junction.
    MakeWay,
    /// Secondary, for vehicles: sound the horn once.
    SoundHorn,
    /// A reflex: jump, brake or swerve out of the way of whatever is coming, until it has passed.
    Dodge,
    /// A reflex, for people: lie on the ground.
    Fall,
    /// A reflex, for people: fall and die. One that is not of the background gets up again.
    Die,
    /// A reflex, for vehicles: stop where it is, with its hazard lights on.
    Halt,
    /// Primary, for people: walk to this door and through it. The stub is then retired. It is aborted in
    /// a world without [buildings](crate::Config::buildings).
    GoIn(DoorId),
    /// Primary: walk out of this door to the street. It is only ever reported, never given.
    ComeOut(DoorId),
}

/// A side of a target. Those who are to go ahead or to the left try to head it off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Flank {
    /// Behind it.
    #[default]
    Behind,
    /// In front of it.
    Ahead,
    /// To its left.
    Left,
    /// To its right.
    Right,
}

impl TaskKind {
    /// Checks that a member of a kind can do it.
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

    /// A reflex is on the motion tree. It acts at once, or not at all.
    pub(crate) fn is_reflex(self) -> bool {
        matches!(self, Self::Dodge | Self::Fall | Self::Die | Self::Halt)
    }

    /// Whether it is dropped if it cannot start at once.
    pub(crate) fn is_fleeting(self) -> bool {
        self.is_reflex() || matches!(self, Self::MakeWay | Self::SoundHorn)
    }

    /// Whether it can go on while its stub is off the lanes, and the host does not move that.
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
    /// What.
    pub kind: TaskKind,
    /// What it goes to, faces or flees from.
    pub point: [f64; 3],
    /// It is completed after being active for this long, which may be infinite. A `GoTo` or a `GoIn`
    /// that has not arrived by then is aborted.
    pub seconds: f32,
    /// Multiplies the stub's speed, from 0.1 to 2.5. A vehicle never goes faster for it.
    pub pace: f32,
    /// What the point keeps to as that moves, if anything. `Follow` and `Pursue` need one, and are
    /// aborted when it is gone.
    pub target: Target,
}

impl Task {
    /// A task without an end, at the stub's own speed, or at a run if the task calls for one.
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

    /// The same, about a point.
    pub const fn at(self, point: [f64; 3]) -> Self {
        Self { point, ..self }
    }

    /// The same, about something that moves.
    pub const fn after(self, target: Target) -> Self {
        Self { target, ..self }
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
