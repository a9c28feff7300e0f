//! The public data types for actors.

use throng_derive::Persist;

use crate::{Activity, Handle, Kind};

/// How much of a character the host should build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum ActorTier {
    /// The full character: for nearby stubs, and for all stubs above background priority.
    #[default]
    Full,
    /// Enough to collide and to react.
    Crowd,
    /// Enough to look right.
    Simple,
    /// Seated in a vehicle.
    Occupant,
}

impl ActorTier {
    /// The lower-case name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Full => "full",
            Self::Crowd => "crowd",
            Self::Simple => "simple",
            Self::Occupant => "occupant",
        }
    }

    /// The tier's components, until the host overrides them.
    pub(crate) fn default_components(self) -> Components {
        let occupant = Components::BODY | Components::ANIMATION;
        let simple = occupant | Components::LOCOMOTION | Components::COLLISION;
        match self {
            Self::Full => Components::all(),
            Self::Crowd => {
                simple
                    | Components::AUDIO
                    | Components::HEALTH
                    | Components::HEARING
                    | Components::RAGDOLL
            }
            Self::Simple => simple,
            Self::Occupant => occupant,
        }
    }
}

bitflags::bitflags! {
    /// The parts of an actor. Throng only passes these flags on; the host decides what each means.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Components: u64 {
        /// The mesh.
        const BODY = 1;
        /// Skeletal animation.
        const ANIMATION = 1 << 1;
        /// Walking or driving.
        const LOCOMOTION = 1 << 2;
        /// A collider.
        const COLLISION = 1 << 3;
        /// Voice, footsteps and engine.
        const AUDIO = 1 << 4;
        /// Taking damage.
        const HEALTH = 1 << 5;
        /// Noticing sounds.
        const HEARING = 1 << 6;
        /// Falling.
        const RAGDOLL = 1 << 7;
        /// Status effects.
        const STATUS_EFFECTS = 1 << 8;
        /// Belonging to a squad.
        const SQUAD = 1 << 9;
        /// Noticing by sight.
        const VISUAL_PERCEPTION = 1 << 10;
        /// Losing limbs.
        const DISMEMBERMENT = 1 << 11;
        /// Firing projectiles.
        const PROJECTILES = 1 << 12;
        /// Carrying things.
        const CARRYING = 1 << 13;
    }
}

impl Components {
    /// The host-defined component number `index`, from 0 to 31.
    pub const fn host(index: u32) -> Option<Self> {
        if index < 32 { Some(Self::from_bits_retain(1 << (32 + index))) } else { None }
    }
}

/// An attached actor, with its stub's pose in this frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Actor {
    /// The value that the host passed in [`Command::ActorBuilt`](crate::Command::ActorBuilt).
    pub actor: u64,
    /// The actor's stub.
    pub stub: Handle,
    /// Where to place the actor, in world coordinates.
    pub position: [f64; 3],
    /// Radians anticlockwise from +x.
    pub heading: f32,
    /// The stub's speed.
    pub speed_mps: f32,
    /// The desired velocity, for a host that [steers](crate::Control::Steered) the stub.
    pub velocity: [f32; 3],
    /// Opacity, from 0 to 1.
    pub alpha: f32,
    /// The suggested time between updates of the actor's body and animation. Zero means every
    /// frame.
    pub body_interval_seconds: f32,
    /// The suggested time between updates of the actor's AI.
    pub think_interval_seconds: f32,
    /// Person or vehicle.
    pub kind: Kind,
    /// The actor's tier.
    pub tier: ActorTier,
    /// What the stub is doing.
    pub activity: Activity,
}
