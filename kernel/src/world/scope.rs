//! Lends the world to the host's systems and queries.

use super::World;
use crate::ecs::scope::{Owner, Scope};
use crate::life::census::Census;
use crate::{Event, Handle};

impl World {
    #[inline]
    pub(crate) fn scope(&self) -> Scope<'_> {
        Scope { context: &self.context, stubs: &self.stubs, runtime: &self.runtime, owner: self }
    }

    /// The world that a scope was made from.
    pub(crate) fn of_scope(scope: Scope<'_>) -> &Self {
        let owner: &dyn std::any::Any = scope.owner;
        owner.downcast_ref().expect("only a world makes a scope")
    }

    #[inline]
    pub(crate) fn census(&self) -> Census<'_> {
        let Self { context, stubs, hosted, actors, fleet, .. } = self;
        Census { context, stubs, hosted, actors, fleet }
    }
}

impl Owner for World {
    fn census(&self) -> Census<'_> {
        World::census(self)
    }

    fn events(&self) -> &[Event] {
        self.frame().events()
    }

    fn contains(&self, handle: Handle) -> bool {
        World::contains(self, handle)
    }

    fn pack_component(&self, handle: Handle, bit: u8, packed: &mut [u8]) -> bool {
        World::pack_component(self, handle, bit, packed)
    }
}
