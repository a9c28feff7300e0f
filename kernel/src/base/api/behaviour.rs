//! Behaviour commands, stimuli and notices: the data that a host exchanges with the behaviour
//! layer.

use throng_derive::Persist;

use super::task::{Task, TaskKind, TaskState, Tree, Urgency};
use crate::{DrivingStyle, Handle};

/// A behaviour command. A command that names a stub, which may be pending, allocates a mind (the
/// stub's behaviour state). If no mind is free, it fails with an error for the field `minds`.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C, u32)]
#[persist(named)]
pub enum Order {
    /// Emits a stimulus that nearby stubs may notice.
    Stimulate(Stimulus),
    /// Puts a task in the slot for its tree and urgency, and aborts the task already in that slot.
    /// If the two tasks are the same, the existing task continues undisturbed.
    Give {
        /// The stub.
        stub: Handle,
        /// The task.
        task: Task,
        /// Decides which tasks it interrupts, and which tasks interrupt it.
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
    /// Suspends or resumes a stub's decisions. A suppressed stub still perceives, but its tasks
    /// stay pending.
    Suppress {
        /// The stub.
        stub: Handle,
        /// True to suppress the stub, false to resume.
        suppressed: bool,
    },
    /// Requests a [`Notice`] for everything that a stub notices and does, and keeps its list of
    /// nearby stubs up to date. By default, only tasks given by the host produce notices.
    Report {
        /// The stub.
        stub: Handle,
        /// Whether to report on the stub.
        reported: bool,
    },
    /// Sets a stub's relationship to `other`, which affects how it reacts to stimuli from that
    /// source. A stub stores up to four relationships.
    Relate {
        /// The stub.
        stub: Handle,
        /// Any handle except null: a stub, or an entity that represents the player.
        other: Handle,
        /// The relationship. `Stranger` removes the stored entry.
        relationship: Relationship,
    },
    /// Sets a vehicle's driving style, whatever its task. `LAWFUL` lets its tasks choose the style
    /// again.
    SetStyle {
        /// The vehicle.
        stub: Handle,
        /// The driving style.
        style: DrivingStyle,
    },
    /// Sets a stub's faction, overriding the faction of its archetype.
    SetFaction {
        /// The stub.
        stub: Handle,
        /// The new faction.
        faction: u8,
    },
}

/// A stub's relationship to the source of a stimulus. Pedestrians who walk together are friends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Relationship {
    /// No relationship.
    #[default]
    Stranger,
    /// A friend.
    Friend,
    /// An enemy.
    Enemy,
}

/// The kind of a stimulus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Persist)]
#[repr(transparent)]
pub struct StimulusKind(pub(crate) u16);

impl StimulusKind {
    /// A gunshot.
    pub const GUNSHOT: Self = Self(0);
    /// A crash.
    pub const COLLISION: Self = Self(1);
    /// A vehicle's horn.
    pub const HORN: Self = Self(2);
    /// A dead body.
    pub const CORPSE: Self = Self(3);
    /// A person running away. A stub that flees from a stimulus emits this itself.
    pub const PANIC: Self = Self(4);
    /// A host-controlled object is about to hit this stub. The sooner the impact, the stronger the
    /// stimulus.
    pub const ONCOMING: Self = Self(5);
    /// A host-controlled object has nearly hit a stub.
    pub const NEAR_MISS: Self = Self(6);
    /// A host-controlled object has hit this stub. The stimulus has full strength at 20 m/s.
    pub const HIT: Self = Self(7);
    /// A siren is approaching.
    pub const SIREN: Self = Self(8);
    /// This stub has been dragged out of its vehicle. The source is the vehicle.
    pub const DRAGGED_OUT: Self = Self(9);
    /// Another person has been dragged out of a vehicle.
    pub const CARJACKING: Self = Self(10);

    /// A host-defined kind. [`Settings::responses`](crate::behaviour::Settings::responses) defines
    /// how stubs react to it.
    pub const fn host(number: u8) -> Self {
        Self(256 + number as u16)
    }

    /// Returns each built-in kind with its name in scene files and scripts, such as `"near_miss"`, in ascending order.
    pub fn built_in() -> impl Iterator<Item = (&'static str, Self)> {
        [
            ("gunshot", Self::GUNSHOT),
            ("collision", Self::COLLISION),
            ("horn", Self::HORN),
            ("corpse", Self::CORPSE),
            ("panic", Self::PANIC),
            ("oncoming", Self::ONCOMING),
            ("near_miss", Self::NEAR_MISS),
            ("hit", Self::HIT),
            ("siren", Self::SIREN),
            ("dragged_out", Self::DRAGGED_OUT),
            ("carjacking", Self::CARJACKING),
        ]
        .into_iter()
    }
}

/// An occurrence at a position, which nearby stubs may notice.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Stimulus {
    /// Where it happens.
    pub position: [f64; 3],
    /// The stub or entity that caused it or that it happened to, or null. The source does not
    /// notice its own stimulus.
    pub source: Handle,
    /// The distance within which it is noticed, up to 500 m. Its strength falls from 1 to 0 over
    /// that distance.
    pub radius_m: f32,
    /// How long it lasts, up to an hour. Stubs that arrive during that time notice it too. Zero
    /// means a single instant.
    pub seconds: f32,
    /// The kind of stimulus.
    pub kind: StimulusKind,
    /// The faction that caused it. Ignored if the source is a stub.
    pub faction: u8,
    /// Whether a stub needs a line of sight to notice it. If so, the walls of
    /// [buildings](crate::Config::buildings) block it.
    pub needs_sight: bool,
}

impl Stimulus {
    /// Creates a stimulus with no source and the default radius for its kind: 80 m for a gunshot,
    /// 40 m for a collision, 12 m for a corpse, and 20 m for any other kind. A corpse stimulus
    /// lasts for a minute. A corpse, panic, a near miss and a carjacking need a line of sight.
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

/// A stimulus as one stub perceived it.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct Percept {
    /// The stimulus's source.
    pub source: Handle,
    /// The stimulus's position.
    pub position: [f32; 3],
    /// From 0 to 1. It falls with distance, and each time that panic spreads to another person.
    pub strength: f32,
    /// The stimulus's number, counted from 1. Panic keeps the number of the stimulus that started
    /// it.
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

/// A behaviour event.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C, u32)]
pub enum Notice {
    /// A stub that has reporting enabled has noticed a stimulus.
    #[non_exhaustive]
    Noticed {
        /// The stimulus's number.
        event: u32,
        /// The perceived strength, from 0 to 1.
        strength: f32,
        /// What it noticed.
        kind: StimulusKind,
    },
    /// A task has changed state. Every task given by the host ends with exactly one `Completed` or
    /// `Aborted` notice, which may arrive just after its stub is removed.
    #[non_exhaustive]
    Task {
        /// The kind of task.
        kind: TaskKind,
        /// The urgency of the task's slot.
        urgency: Urgency,
        /// The task's new state.
        state: TaskState,
        /// Whether the host gave the task.
        is_given: bool,
    },
}
