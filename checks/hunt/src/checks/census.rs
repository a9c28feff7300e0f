//! Tracks every stub through its events, and compares the result with the stubs that exist.

use std::collections::BTreeMap;

use throng::{Event, EventKind, Handle, Kind, Stub, StubId, World};

use crate::fault::{Checked, promise};

#[derive(Clone, Copy, Debug, Default)]
struct Life {
    is_retired: bool,
    identity: Option<(StubId, Kind, u16, u16)>,
}

#[derive(Default)]
pub struct Census {
    lives: BTreeMap<Handle, Life>,
    pub last_removed: Handle,
    pub created: u64,
}

impl Census {
    /// Rebuilds the census from the world, because a restore emits no events for stubs.
    pub fn retake(&mut self, world: &World) {
        let life =
            |stub: Stub| (stub.handle, Life { is_retired: stub.retired.is_some(), identity: None });
        self.lives = world.stubs().map(life).collect();
        let orphans =
            world.orphans().map(|(_, stub)| (stub, Life { is_retired: true, identity: None }));
        self.lives.extend(orphans);
        self.last_removed = Handle::NULL;
    }

    pub fn hear(&mut self, event: &Event) -> Checked {
        let was = self.lives.get(&event.stub).map(|life| life.is_retired);
        let is_in_turn = match event.kind {
            EventKind::StubCreated => {
                self.created += 1;
                self.lives.insert(event.stub, Life::default()).is_none()
            }
            // A pending stub can retire without having been created.
            EventKind::StubRetired { .. } => {
                self.lives.entry(event.stub).or_default().is_retired = true;
                was != Some(true)
            }
            EventKind::StubRevived => {
                self.lives.entry(event.stub).or_default().is_retired = false;
                was == Some(true)
            }
            EventKind::StubRemoved => {
                self.last_removed = event.stub;
                self.lives.remove(&event.stub);
                was == Some(true)
            }
            _ => true,
        };
        promise!(is_in_turn, "a stub's events come in turn", "{event:?} when retired was {was:?}");
        Ok(())
    }

    /// Returns whether `stubs` is the complete list of stubs.
    pub fn check(&mut self, world: &World, stubs: &[Stub]) -> Checked<bool> {
        for stub in stubs {
            let life = self.lives.get_mut(&stub.handle);
            let is_as_told =
                life.as_ref().is_some_and(|life| life.is_retired == stub.retired.is_some());
            promise!(
                is_as_told,
                "a stub comes and retires with an event",
                "{stub:?} against {life:?}"
            );
            let identity = (stub.id, stub.kind, stub.archetype, stub.look);
            let first = life.map(|life| *life.identity.get_or_insert(identity));
            promise!(
                first == Some(identity),
                "an identity never changes",
                "{stub:?} was {first:?}"
            );
        }
        let mut ids: Vec<StubId> =
            stubs.iter().filter(|it| it.retired.is_none()).map(|it| it.id).collect();
        ids.sort_unstable();
        let doubled = ids.windows(2).find(|pair| pair[0] == pair[1]);
        promise!(doubled.is_none(), "no id is held twice", "{doubled:?}");
        let living = self.lives.values().filter(|life| !life.is_retired).count();
        let met = self.lives.values().filter(|life| life.identity.is_some()).count();
        if (living > ids.len() || met > stubs.len()) && super::may_hold_leavers(world) {
            return Ok(false);
        }
        promise!(
            living == ids.len(),
            "a stub goes with an event",
            "{living} against {}",
            ids.len()
        );
        let (retired, orphans) = (self.lives.len() - living, world.orphans().len());
        promise!(retired == orphans, "the retired are the orphans", "{retired} against {orphans}");
        promise!(
            !world.contains(self.last_removed),
            "a removed stub's handle is stale",
            "{:?}",
            self.last_removed
        );
        Ok(true)
    }
}
