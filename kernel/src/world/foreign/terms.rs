//! What a foreign system or query declares, in place of a function's parameters.

use crate::ecs::foreign::Type;
use crate::ecs::systems::effects::{Access, Effects, Outgoing};
use crate::ecs::systems::registry::Registry;
use crate::ecs::systems::tags::{FIRST_HOST_BIT, PROTOTYPE};
use crate::ecs::systems::{Fault, Refusal};

/// The maximum number of terms in a system or a query.
pub const MAX_TERMS: usize = 32;

/// Each variant acts like the Rust system parameter named in its description.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Term {
    /// `&[T]`, `&mut [T]`, or an `Option` of one.
    #[allow(missing_docs, reason = "as their names say")]
    Column { of: Type, writes: bool, is_optional: bool },
    /// `With<T>`.
    With(Type),
    /// `Without<T>`.
    Without(Type),
    /// `Res<T>`, or `ResMut<T>` if the flag is true.
    Resource(Type, bool),
    /// `Query<&T>`, or `Query<&mut T>` if the flag is true.
    LookUp(Type, bool),
    /// `Message<T>`.
    Receive(Type),
    /// `Sender<T>`.
    Send(Type),
    /// `Edit<T>`.
    Edit(Type),
    /// One component of a `Create`'s bundle. A system has only one such bundle.
    Create(Type),
    /// `Entities`.
    Entities,
    /// `Commands`.
    Commands,
}

/// A term, with the numbers that a world gave it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub term: Term,
    /// The component's bit, or the resource's number.
    pub number: u8,
    /// Its index among the system's outboxes, or among its queries.
    pub index: usize,
}

pub(super) fn bit(registry: &Registry, of: Type) -> Result<u8, Refusal> {
    let bit = of.built_in().or_else(|| registry.components.find_foreign(of));
    bit.ok_or(Fault::Unregistered.of(of.info().name))
}

/// The bit of a component that has a column, and can be added and removed.
pub(super) fn host_bit(registry: &Registry, of: Type) -> Result<u8, Refusal> {
    let bit = bit(registry, of)?;
    if bit < FIRST_HOST_BIT { Err(Fault::BuiltIn.of(of.info().name)) } else { Ok(bit) }
}

/// Adds a component to those of a new entity.
pub(super) fn include(registry: &Registry, of: Type, bits: &mut Vec<u8>) -> Result<u8, Refusal> {
    let bit = match bit(registry, of)? {
        bit if bits.contains(&bit) => return Err(Fault::Twice.of(of.info().name)),
        bit if 1 << bit == PROTOTYPE => bit,
        _ => host_bit(registry, of)?,
    };
    bits.push(bit);
    Ok(bit)
}

impl Term {
    pub(super) fn is_about_rows(self) -> bool {
        matches!(self, Self::Column { .. } | Self::With(_) | Self::Without(_))
    }

    /// Declares a term of a query.
    pub(super) fn bind_to_rows(
        self,
        rows: &mut Access,
        registry: &Registry,
    ) -> Result<Bound, Refusal> {
        let (number, set) = match self {
            Self::Column { of, writes, is_optional } => {
                let bit = host_bit(registry, of)?;
                rows.borrow(bit, writes).map_err(|fault| fault.of(of.info().name))?;
                (bit, if is_optional { &mut rows.optional } else { &mut rows.with })
            }
            Self::With(of) => (bit(registry, of)?, &mut rows.with),
            Self::Without(of) => (bit(registry, of)?, &mut rows.without),
            _ => return Err(super::batch::UNDECLARED_TERM),
        };
        *set |= 1 << number;
        Ok(Bound { term: self, number, index: 0 })
    }

    /// Declares a term of a system. The components of its bundle are collected, for the caller to
    /// declare.
    pub(super) fn bind(
        self,
        effects: &mut Effects,
        bundle: &mut Vec<u8>,
        registry: &mut Registry,
    ) -> Result<Bound, Refusal> {
        let mut outbox =
            |outgoing, name| effects.add_outbox(outgoing).map_err(|fault| fault.of(name));
        let (number, index) = match self {
            Self::Column { .. } | Self::With(_) | Self::Without(_) => {
                return self.bind_to_rows(&mut effects.rows, registry);
            }
            Self::Resource(of, writes) => {
                let name = of.info().name;
                let number =
                    registry.resources.find_foreign(of).ok_or(Fault::NoResource.of(name))?;
                effects.resources.borrow(number, writes).map_err(|fault| fault.of(name))?;
                (number, 0)
            }
            Self::LookUp(of, writes) => {
                let (column, mut access) =
                    (Self::Column { of, writes, is_optional: false }, Access::default());
                let number = column.bind_to_rows(&mut access, registry)?.number;
                access.finish(registry)?;
                effects.queries.push(access);
                (number, effects.queries.len() - 1)
            }
            Self::Receive(of) => {
                match effects.receives.replace(registry.messages.enter_foreign(of)?) {
                    Some(_) => return Err(Fault::Twice.of("Message")),
                    None => (0, 0),
                }
            }
            Self::Send(of) => (
                0,
                outbox(Outgoing::Messages(registry.messages.enter_foreign(of)?), of.info().name)?,
            ),
            Self::Edit(of) => {
                let bit = host_bit(registry, of)?;
                (bit, outbox(Outgoing::Changes(Some(bit)), of.info().name)?)
            }
            Self::Create(of) => (include(registry, of, bundle)?, 0),
            Self::Entities => (0, outbox(Outgoing::Changes(None), "Entities")?),
            Self::Commands if effects.gives_commands => return Err(Fault::Twice.of("Commands")),
            Self::Commands => {
                effects.gives_commands = true;
                (0, 0)
            }
        };
        Ok(Bound { term: self, number, index })
    }
}
