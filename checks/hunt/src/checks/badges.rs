//! Adds a component to savable stubs, and checks that a stub still has it after its cell streams out and back
//! in. A recording would not contain the component, so only games that stream use it.

use std::collections::{BTreeMap, BTreeSet};

use throng::systems::Component;
use throng::{EventKind, Handle, Reason, StubId, World};

use crate::fault::{Checked, accepted, promise};

/// The id of the stub that has the badge.
#[derive(Clone, Copy, Component, Debug, PartialEq)]
struct Badge(StubId);

#[derive(Default)]
pub struct Badges {
    wearers: BTreeMap<Handle, StubId>,
    /// The stubs that had a badge when their cell streamed out.
    shelved: BTreeSet<StubId>,
}

impl Badges {
    /// Registers the component in a world that streams.
    pub fn register(world: &mut World) -> Checked {
        accepted(world.register::<Badge>())
    }

    /// Call this after anything that may have replaced or dropped the stored state of streamed-out stubs.
    pub fn forget(&mut self) {
        *self = Self::default();
    }

    /// Checks the last step.
    pub fn check(&mut self, world: &World) -> Checked {
        for event in world.frame().events() {
            if let EventKind::StubRetired { reason, .. } = event.kind {
                let wearer = self.wearers.remove(&event.stub);
                self.shelved.extend(wearer.filter(|_| reason == Reason::StreamedOut));
            }
        }
        for stub in world.stubs().filter(|stub| stub.retired.is_none()) {
            let (badge, is_back) = (world.get::<Badge>(stub.handle), self.shelved.remove(&stub.id));
            let is_own = badge.map_or(!is_back, |badge| *badge == Badge(stub.id));
            promise!(is_own, "a savable stub keeps its components", "{stub:?} has {badge:?}");
            self.wearers.extend(badge.map(|_| (stub.handle, stub.id)));
        }
        Ok(())
    }

    /// Adds a badge to each savable stub that has none. This fails for a stub that is despawning.
    pub fn hand_out(world: &mut World) {
        let bare =
            world.stubs().filter(|it| it.is_savable && world.get::<Badge>(it.handle).is_none());
        for stub in bare.collect::<Vec<_>>() {
            _ = world.add(stub.handle, Badge(stub.id));
        }
    }
}
