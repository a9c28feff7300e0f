//! Why a registration, a system or a change was rejected.

use std::fmt;

use throng_layouts::Shortage;

use crate::{Error, Handle};

/// An error from the component and system API. The rejected operation has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Refusal {
    /// The system at fault, if any.
    pub system: Option<&'static str>,
    /// The component, resource or message concerned.
    pub component: Option<&'static str>,
    /// The stub or entity concerned, or null.
    pub target: Handle,
    /// What is wrong.
    pub fault: Fault,
}

/// The cause of a [`Refusal`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The component was not registered.
    #[error("is not registered")]
    Unregistered,
    /// The resource was not set.
    #[error("is not a resource of this world")]
    NoResource,
    /// No system sends or receives the message.
    #[error("is not a message of any system")]
    NoMessage,
    /// Another type has the same name.
    #[error("has the name of another type; give one `#[component(name = \"...\")]`")]
    NameTaken,
    /// One parameter writes what another uses.
    #[error("is borrowed mutably and used again")]
    Aliased,
    /// The type appears twice in a bundle, or in two parameters of a kind that may appear only
    /// once.
    #[error("is given twice")]
    Twice,
    /// The query could never match.
    #[error("is both required and excluded")]
    Contradiction,
    /// Slices are mixed with single values or with a message.
    #[error("mixes column slices with parameters for one entity")]
    MixedShapes,
    /// The system returns `bool`, but is not called for single entities.
    #[error("returns bool, but only a system that is called once per entity may do that")]
    NobodyToLeave,
    /// The phase is a kernel phase, not a host phase.
    #[error("needs a host phase, and not one of the kernel's")]
    KernelPhase,
    /// The flags have bits that do not belong to any phase.
    #[error("has unknown bits in its phases")]
    UnknownPhases,
    /// Only the world can add this component.
    #[error("is built in, so the host cannot use it in this way")]
    BuiltIn,
    /// The component is not registered for this kind of stub.
    #[error("is not registered for this kind of stub")]
    WrongKind,
    /// The handle is null, is stale, or belongs to another world.
    #[error("is null, stale or from another world")]
    Stale,
    /// The target is about to be removed.
    #[error("is pending removal")]
    Leaving,
    /// The component was added since the last sync point.
    #[error("cannot be removed before the sync point that adds it")]
    AddedThenRemoved,
    /// The entity was created since the last sync point.
    #[error("cannot be read before the sync point that makes its entity")]
    Pending,
    /// No component or resource has the given name.
    #[error("names a component or a resource that this world does not have")]
    UnknownName,
    /// No field has the given path.
    #[error("has no field with this path; an array's items are `name.0`, `name.1` and so on")]
    UnknownField,
    /// The target does not have the component, or is about to lose it.
    #[error("is not a component of this stub or entity")]
    Absent,
    /// The value has a different type from the field, is out of the field's range, or is not one of
    /// its variants.
    #[error("cannot hold this value exactly in a field of type {expected}")]
    WrongValue {
        /// The field's type.
        expected: &'static str,
    },
    /// A value, or a whole row, is too large.
    #[error("is over the limit of {bytes} bytes, or aligned to more than 64")]
    TooLarge {
        /// The limit.
        bytes: u32,
    },
    /// A limit has been reached.
    #[error("does not fit: {limit} is reached")]
    Full {
        /// The setting to raise, or a description of the fixed limit.
        limit: &'static str,
    },
    /// The world is in the middle of a step, or of a run of systems.
    #[error("was called out of turn")]
    OutOfTurn,
    /// A command or a setting was rejected.
    #[error(transparent)]
    Field(Error),
}

impl Fault {
    pub(crate) const QUEUE_FULL: Self = Self::Full { limit: "queue_bytes" };

    pub(crate) const fn of(self, component: &'static str) -> Refusal {
        Refusal { system: None, component: Some(component), target: Handle::NULL, fault: self }
    }

    pub(crate) const fn on(self, target: Handle, component: Option<&'static str>) -> Refusal {
        Refusal { system: None, component, target, fault: self }
    }
}

#[doc(hidden)]
impl From<Shortage> for Fault {
    fn from(shortage: Shortage) -> Self {
        match shortage {
            Shortage::Handles => Self::Full { limit: "limits.entities" },
            Shortage::Memory => Self::Full { limit: "limits.entity_bytes" },
            Shortage::Width => Self::TooLarge { bytes: throng_layouts::BLOCK_BYTES as u32 / 2 },
        }
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        fault.on(Handle::NULL, None)
    }
}

impl Refusal {
    pub(crate) const fn by(self, system: &'static str) -> Self {
        Self { system: Some(system), ..self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { system, component, target, fault } = *self;
        if let Some(system) = system {
            write!(formatter, "system `{system}`: ")?;
        }
        let target = target.to_bits();
        match (fault, component) {
            (Fault::Field(_), _) => {}
            (Fault::Stale | Fault::Leaving, Some(component)) => {
                write!(formatter, "`{component}` is for the handle {target:#x}, which ")?
            }
            (Fault::Stale | Fault::Leaving, None) => write!(formatter, "the handle {target:#x} ")?,
            (_, Some(component)) => write!(formatter, "`{component}` ")?,
            (_, None) if system.is_some() => write!(formatter, "it ")?,
            (_, None) => write!(formatter, "the request ")?,
        }
        write!(formatter, "{fault}")
    }
}

impl std::error::Error for Refusal {}
