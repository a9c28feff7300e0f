//! Demand commands, notices and volumes: the data that a host exchanges with the demand layer.

use glam::{DVec3, Vec3};
use throng_derive::Persist;

use super::prop::{Blockers, PropForm};
use crate::base::error::{Error, in_range, position};
use crate::{PerKind, Target};

/// A demand command.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C, u32)]
pub enum Order {
    /// Reports whether an archetype is loaded. New members never get an archetype that is not
    /// loaded.
    SetArchetypeLoaded {
        /// An index into [`Demand::archetypes`](crate::demand::Demand::archetypes).
        archetype: u16,
        /// Whether the archetype is loaded.
        loaded: bool,
    },
    /// Adds a volume, or replaces the volume with the same id.
    AddVolume(Volume),
    /// Removes a volume, if it still exists.
    RemoveVolume {
        /// The volume's id.
        id: u64,
    },
    /// Sets how many response units of a level are wanted, and where. Surplus units are dismissed.
    Call {
        /// An index into [`Demand::responders`](crate::demand::Demand::responders).
        level: u8,
        /// The number of units, up to the level's budget.
        count: u16,
        /// The destination, which must be within 50 m of a lane for the level's kind.
        target: [f64; 3],
    },
    /// Dismisses every unit of a level, including units that have not spawned yet.
    CancelCall {
        /// The level.
        level: u8,
    },
    /// Replaces the host's reasons for not converting a prop.
    SetPropBlockers {
        /// The prop's id.
        prop: u64,
        /// All the blockers that apply.
        blockers: Blockers,
    },
    /// Reports the host's representation of a prop, if it changed without a request. A prop is not
    /// converted while its representation differs from its form.
    ReportProp {
        /// The prop's id.
        prop: u64,
        /// The host's representation, or none if the host has nothing for the prop.
        representation: Option<PropForm>,
    },
    /// Answers a [`Notice::ConvertProp`].
    ResolveProp {
        /// The prop's id.
        prop: u64,
        /// The serial of the request. Any serial other than the pending request's is rejected as
        /// stale.
        serial: u32,
        /// Whether the prop was converted. If not, the request is repeated after a while.
        is_converted: bool,
    },
    /// Like `Call`, but the units chase a target. They box it in when it stops, and search for it
    /// when they lose it.
    Pursue {
        /// An index into [`Demand::responders`](crate::demand::Demand::responders).
        level: u8,
        /// The number of units, up to the level's budget.
        count: u16,
        /// What to chase. Repeating the command reveals the target's position to units that have
        /// lost it.
        target: Target,
    },
}

/// A demand event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(C, u32)]
pub enum Notice {
    /// A community entry near an observer is in a different phase from when an observer was last
    /// near it.
    #[non_exhaustive]
    PhaseChanged {
        /// An index into [`Demand::communities`](crate::demand::Demand::communities).
        community: u32,
        /// An index into the community's entries.
        entry: u32,
        /// An index into that entry's phases.
        phase: u8,
    },
    /// A response unit has reached its target.
    #[non_exhaustive]
    Arrived {
        /// The unit's level.
        level: u8,
    },
    /// Convert a prop, and answer with [`Order::ResolveProp`] when convenient.
    #[non_exhaustive]
    ConvertProp {
        /// The prop's id.
        prop: u64,
        /// The serial to pass in the answer.
        serial: u32,
        /// The form to convert the prop to.
        to: PropForm,
    },
    /// The pursuing units have lost their target, and are searching where they last saw it.
    #[non_exhaustive]
    TargetLost {
        /// The units' level.
        level: u8,
    },
    /// The pursuing units have found their target again.
    #[non_exhaustive]
    TargetFound {
        /// The units' level.
        level: u8,
    },
}

/// What a volume does.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C, u32)]
pub enum Effect {
    /// Multiplies the density of fragments whose midpoints are in the volume, from 0 to 100.
    Scale(PerKind<f32>),
    /// No crowd member or scenario user spawns in the volume. They may still walk into it.
    Forbid,
    /// Like `Forbid`, and the crowd in the volume is despawned as soon as that causes no pop.
    Clear,
    /// Stubs in the volume are not culled until the budget requires it.
    Protect,
    /// Props in the volume are real at any distance, and take precedence over props that are only
    /// near.
    ForceReal,
}

/// An upright cylinder in which a script applies an effect for a time.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct Volume {
    /// The host's id for the volume.
    pub id: u64,
    /// The centre.
    pub position: [f64; 3],
    /// Up to 2,000.
    pub radius_m: f32,
    /// How far the volume extends above its centre, and also below.
    pub height_m: f32,
    /// How long the volume lasts. It may be infinite.
    pub seconds: f32,
    /// What the volume does.
    pub effect: Effect,
}

impl Volume {
    /// Creates a volume that extends 50 m up and down, and lasts until it is removed.
    pub const fn new(id: u64, effect: Effect, position: [f64; 3], radius_m: f32) -> Self {
        Self { id, position, radius_m, height_m: 50.0, seconds: f32::INFINITY, effect }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        position("position", self.position)?;
        in_range("radius_m", [self.radius_m], 0.0..=2000.0)?;
        in_range("height_m", [self.height_m], 0.0..=1.0e6)?;
        in_range("seconds", [self.seconds], 0.0..=f64::INFINITY)?;
        match self.effect {
            Effect::Scale(scale) => in_range("effect", scale.values(), 0.0..=100.0),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn holds(&self, point: Vec3) -> bool {
        let offset = point - DVec3::from(self.position).as_vec3();
        offset.truncate().length_squared() <= self.radius_m * self.radius_m
            && offset.z.abs() <= self.height_m
    }
}
