//! The signature bits that the world reserves, and the tag types that represent some of them.

use std::any::TypeId;

use throng_layouts::Signature;

use super::{Component, Fault};
use crate::state::stubs::columns::HIDDEN_FROM_SYSTEMS;
use crate::{Kind, Phase};

// The lowest bits are those of `Phases`, each set for a phase that is skipped. So a typical entity,
// which skips none, needs no archetype of its own.
pub(crate) const SKIPS: Signature = Phases::all().bits() as Signature;
/// A stub that is retired, or that was created before a reset.
pub(crate) const LEAVING: Signature = HIDDEN_FROM_SYSTEMS as Signature;
pub(crate) const PROTOTYPE: Signature = 1 << 7;
pub(crate) const STUB: Signature = 1 << 8;
const FIRST_KIND: u8 = 9;
pub(crate) const KINDS: Signature = of_kind(Kind::Person) | of_kind(Kind::Vehicle);
/// The bit of the first component that the host registers.
pub(crate) const FIRST_HOST_BIT: u8 = 16;
pub(crate) const HOST_BITS: Signature = Signature::MAX << FIRST_HOST_BIT;

pub(crate) const fn of_kind(kind: Kind) -> Signature {
    1 << (FIRST_KIND + kind as u8)
}

/// Marks the stubs that are people, for [`With`](crate::systems::With) and [`Without`](crate::systems::Without).
#[derive(Clone, Copy, Component, Debug)]
pub struct Person;

/// Marks the stubs that are vehicles.
#[derive(Clone, Copy, Component, Debug)]
pub struct Vehicle;

/// Makes a new entity a template for [`World::clone_entity`](crate::World::clone_entity). Only
/// queries that ask for this tag see the entity, and its clones do not have the tag.
#[derive(Clone, Copy, Component, Debug)]
pub struct Prototype;

/// The bit of a built-in tag.
#[inline]
pub(crate) fn built_in<T: 'static>() -> Option<u8> {
    let bits = [
        (TypeId::of::<Person>(), of_kind(Kind::Person)),
        (TypeId::of::<Vehicle>(), of_kind(Kind::Vehicle)),
        (TypeId::of::<Prototype>(), PROTOTYPE),
    ];
    bits.into_iter().find(|&(id, _)| id == TypeId::of::<T>()).map(|(_, bit)| bit.ilog2() as u8)
}

bitflags::bitflags! {
    /// The host phases whose systems a stub or an entity takes part in. The default is all phases.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Phases: u8 {
        /// [`Phase::Control`].
        const CONTROL = 1;
        /// [`Phase::PrePhysics`].
        const PRE_PHYSICS = 1 << 1;
        /// [`Phase::Physics`].
        const PHYSICS = 1 << 2;
        /// [`Phase::PostPhysics`].
        const POST_PHYSICS = 1 << 3;
        /// [`Phase::PreRender`].
        const PRE_RENDER = 1 << 4;
        /// [`Phase::PostPreRender`].
        const POST_PRE_RENDER = 1 << 5;
    }
}

impl Phases {
    /// A phase's flag, or `None` for a kernel phase.
    pub const fn of(phase: Phase) -> Option<Self> {
        match phase {
            Phase::Control => Some(Self::CONTROL),
            Phase::PrePhysics => Some(Self::PRE_PHYSICS),
            Phase::Physics => Some(Self::PHYSICS),
            Phase::PostPhysics => Some(Self::POST_PHYSICS),
            Phase::PreRender => Some(Self::PRE_RENDER),
            Phase::PostPreRender => Some(Self::POST_PRE_RENDER),
            _ => None,
        }
    }

    /// The bits of the skipped phases. Fails if `self` has unknown bits.
    pub(crate) fn skips(self) -> Result<u8, Fault> {
        Self::from_bits(self.bits()).map(|known| (!known).bits()).ok_or(Fault::UnknownPhases)
    }

    pub(crate) fn in_signature(signature: Signature) -> Self {
        Self::from_bits_truncate(!signature as u8)
    }
}
