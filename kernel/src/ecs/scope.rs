//! What the host's systems and queries may read of the world that owns them.

use std::any::Any;

use crate::ecs::systems::runtime::Runtime;
use crate::life::census::Census;
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::{Event, Handle};

/// Calls that are too rare to need a direct borrow. The world implements them.
pub(crate) trait Owner: Any + Sync {
    fn census(&self) -> Census<'_>;

    /// The events of the last completed step.
    fn events(&self) -> &[Event];

    /// Whether a handle refers to a stub or an entity.
    fn contains(&self, handle: Handle) -> bool;

    /// Packs a component of a stub or an entity. Returns false if the component is absent.
    fn pack_component(&self, handle: Handle, bit: u8, packed: &mut [u8]) -> bool;
}

/// A shared borrow of the world. Data that is read for every row is reached without a virtual call.
#[derive(Clone, Copy)]
pub struct Scope<'w> {
    pub(crate) context: &'w Context,
    pub(crate) stubs: &'w Stubs,
    pub(crate) runtime: &'w Runtime,
    pub(crate) owner: &'w dyn Owner,
}

impl std::fmt::Debug for Scope<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Scope")
            .field("frame", &self.context.clock.frame)
            .finish_non_exhaustive()
    }
}
