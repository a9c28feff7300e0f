//! What a host says to behaviour, and what it hears back.

use throng_derive::Persist;

use super::task::{Task, TaskKind, TaskState, Tree, Urgency};
use crate::{DrivingStyle, Handle};

/// A command about behaviour. One that names a stub, which may be pending, gives it a mind, and is
/// refused with the field `minds` if there is none to spare.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C, u32)]
#[persist(named)]
pub enum Order {
    /// Makes something happen that those around it may notice.
    Stimulate(Stimulus),
    /// Puts a task in the slot of its tree and urgency. It aborts what is there, unless that is the
    /// same task, which then goes on undisturbed.
    Give {
        /// The stub.
        stub: Handle,
        /// The task.
        task: Task,
        /// What it interrupts, and is interrupted by.
        urgency: Urgency,
    },
    /// Aborts the task in a slot, if there is one.
    Cancel {
        /// The stub.
        stub: Handle,
        /// The slot's tree.
        tree: Tree,
        /// The slot's urgency.
        urgency: Urgency,
    },
    /// Stops a stub's decisions and holds its tasks pending, or lets them go on. It still perceives.
    Suppress {
        /// The stub.
        stub: Handle,
        /// Whether it is suppressed.
        suppressed: bool,
    },
    /// Asks for a [`Notice`] of all that a stub notices and does, and keeps its nearby list fresh.
    /// Without it there are notices only of the tasks that the host gave.
    Report {
        /// The stub.
        stub: Handle,
        /// Whether it is reported.
        reported: bool,
    },
    /// Sets what a stub makes of events whose source is `other`. It can know four others.
    Relate {
        /// The stub.
        stub: Handle,
        /// Any handle but null: a stub, or an entity that stands for the player.
        other: Handle,
        /// What the other is to it. `Stranger` forgets the other.
        relationship: Relationship,
    },
    /// Sets how a vehicle is driven, whatever its task. `LAWFUL` leaves that to its tasks again.
    SetStyle {
        /// The vehicle.
        stub: Handle,
        /// Its style.
        style: DrivingStyle,
    },
    /// Puts a stub in another faction than its archetype's.
    SetFaction {
        /// The stub.
        stub: Handle,
        /// Its faction.
        faction: u8,
    },
}

/// What the source of an event is to a stub. Those who walk together are friends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Relationship {
    /// Nobody in particular.
    #[default]
    Stranger,
    /// A friend.
    Friend,
    /// An enemy.
    Enemy,
}

/// What can be noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Persist)]
#[repr(transparent)]
pub struct StimulusKind(pub(crate) u16);

impl StimulusKind {
    /// A shot.
    pub const GUNSHOT: Self = Self(0);
    /// A crash.
    pub const COLLISION: Self = Self(1);
    /// A vehicle's horn.
    pub const HORN: Self = Self(2);
    /// A body.
    pub const CORPSE: Self = Self(3);
    /// Somebody running away. Those who flee from an event cause it themselves.
    pub const PANIC: Self = Self(4);
    /// Something that the host moves is about to hit this stub. It is stronger the sooner.
    pub const ONCOMING: Self = Self(5);
    /// Something that the host moves has nearly hit somebody.
    pub const NEAR_MISS: Self = Self(6);
    /// Something that the host moves has hit this stub. It has full strength at 20 m/s.
    pub const HIT: Self = Self(7);
    /// A siren is coming.
    pub const SIREN: Self = Self(8);
    /// This stub has been dragged out of its vehicle, which is the source.
    pub const DRAGGED_OUT: Self = Self(9);
    /// Somebody else has been dragged out of a vehicle.
    pub const CARJACKING: Self = Self(10);

    /// One of the host's own. It means what [`Settings::responses`](crate::behaviour::Settings::responses) say.
    pub const fn host(number: u8) -> Self {
        Self(256 + number as u16)
    }
}

/// Something that happens in a place.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Stimulus {
    /// Where.
    pub position: [f64; 3],
    /// Who caused it or whom it befell, or null. The source does not notice it.
    pub source: Handle,
    /// How far it is noticed, up to 500 m. Its strength falls from 1 to 0 over that distance.
    pub radius_m: f32,
    /// How long newcomers go on noticing it, up to an hour. Zero is an instant.
    pub seconds: f32,
    /// What it is.
    pub kind: StimulusKind,
    /// The faction that caused it, unless its source is a stub.
    pub faction: u8,
    /// Whether it must be seen to be noticed, so that the walls of [buildings](crate::Config::buildings) stop it.
    pub needs_sight: bool,
}

impl Stimulus {
    /// One with no source, and its kind's usual reach: 80 m for a gunshot, 40 m for a collision,
    /// 12 m for a minute for a corpse, and 20 m for any other. A corpse, panic, a near miss and a
    /// carjacking need sight.
    pub const fn new(kind: StimulusKind, position: [f64; 3]) -> Self {
        let (radius_m, seconds) = match kind {
            StimulusKind::GUNSHOT => (80.0, 0.0),
            StimulusKind::COLLISION => (40.0, 0.0),
            StimulusKind::CORPSE => (12.0, 60.0),
            _ => (20.0, 0.0),
        };
        let needs_sight = matches!(
            kind,
            StimulusKind::CORPSE
                | StimulusKind::PANIC
                | StimulusKind::NEAR_MISS
                | StimulusKind::CARJACKING
        );
        Self { position, source: Handle::NULL, radius_m, seconds, kind, faction: 0, needs_sight }
    }
}

/// An event as one stub perceived it.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct Percept {
    /// The stimulus's source.
    pub source: Handle,
    /// The stimulus's position.
    pub position: [f32; 3],
    /// From 0 to 1: less with distance, and with each person that panic passed through.
    pub strength: f32,
    /// The stimulus's number, counted from 1. Panic keeps the number of what started it.
    pub event: u32,
    /// What was noticed.
    pub kind: StimulusKind,
    /// The stimulus's faction.
    pub faction: u8,
}

impl Percept {
    pub(crate) fn words(&self) -> [u32; 8] {
        let ([x, y, z], source) = (self.position.map(f32::to_bits), self.source.to_bits());
        let (strength, kind) =
            (self.strength.to_bits(), u32::from(self.kind.0) | u32::from(self.faction) << 16);
        [source as u32, (source >> 32) as u32, x, y, z, strength, self.event, kind]
    }
}

/// An event about behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C, u32)]
pub enum Notice {
    /// A reported stub has noticed something.
    #[non_exhaustive]
    Noticed {
        /// The stimulus's number.
        event: u32,
        /// From 0 to 1.
        strength: f32,
        /// What it noticed.
        kind: StimulusKind,
    },
    /// A task is in a new state. Each that the host gave ends in exactly one notice of `Completed`
    /// or `Aborted`, which may come just after its stub is removed.
    #[non_exhaustive]
    Task {
        /// The task.
        kind: TaskKind,
        /// Its slot's urgency.
        urgency: Urgency,
        /// Its state.
        state: TaskState,
        /// Whether the host gave it.
        is_given: bool,
    },
}
