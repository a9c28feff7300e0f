//! The stubs that compete for an actor. The rank phase updates an entry whenever it scores its
//! stub, so stubs that it skips cost nothing here.

use throng_derive::Persist;
use throng_layouts::{allocated_bytes, prefetch, reserve_total};

use super::Contender;
use crate::state::stubs::Stubs;
use crate::{Handle, Kind, PerKind};

#[derive(Debug, Default, Persist)]
pub(crate) struct Contenders {
    /// Unordered. Entries of despawned stubs stay until the next [`Self::purge`].
    entries: PerKind<Vec<Contender>>,
    /// By handle index, the stub's index in `entries`. Valid only if the entry there names that
    /// stub.
    places: Vec<u32>,
    max_entries: PerKind<usize>,
    /// Whether a stub has entered or left a class above background since the last purge.
    pub has_new_class: PerKind<bool>,
}

impl Contenders {
    pub fn reserve(&mut self, stubs: &Stubs) {
        for kind in Kind::ON_LANES {
            self.max_entries[kind] = self.max_entries[kind].max(stubs.table(kind).capacity());
            reserve_total(&mut self.entries[kind], self.max_entries[kind]);
        }
        self.places.resize(stubs.slots.len().max(self.places.len()), 0);
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.entries.people)
            + allocated_bytes(&self.entries.vehicles)
            + allocated_bytes(&self.places)
    }

    /// Whether its capacity is exactly what [`Self::reserve`] sets.
    pub fn fits(&self, stubs: &Stubs) -> bool {
        let is_own = |kind| self.max_entries[kind] == stubs.table(kind).capacity();
        self.places.len() == stubs.slots.len() && Kind::ON_LANES.into_iter().all(is_own)
    }

    pub fn of(&self, kind: Kind) -> &[Contender] {
        &self.entries[kind]
    }

    /// Prefetches the index of one stub, and the entry of another whose index was prefetched
    /// earlier.
    #[inline]
    pub fn prefetch(&self, kind: Kind, later: Option<Handle>, sooner: Option<Handle>) {
        later.inspect(|stub| prefetch(self.places.as_ptr().wrapping_add(stub.0.index())));
        if let Some(&place) = sooner.and_then(|stub| self.places.get(stub.0.index())) {
            prefetch(self.entries[kind].as_ptr().wrapping_add(place as usize));
        }
    }

    #[inline]
    fn place_of(&self, kind: Kind, stub: Handle) -> Option<usize> {
        let place = *self.places.get(stub.0.index())? as usize;
        (self.entries[kind].get(place)?.stub == stub).then_some(place)
    }

    /// Adds a living stub's entry, or replaces it.
    #[inline]
    pub fn enter(&mut self, stubs: &Stubs, kind: Kind, contender: Contender) {
        let old_class = match self.place_of(kind, contender.stub) {
            Some(place) => std::mem::replace(&mut self.entries[kind][place], contender).class(),
            None => {
                // The capacity is a whole table, so a full list must contain despawned stubs.
                if self.entries[kind].len() >= self.max_entries[kind] {
                    self.purge(stubs, kind);
                }
                self.places[contender.stub.0.index()] = self.entries[kind].len() as u32;
                self.entries[kind].push(contender);
                0
            }
        };
        self.has_new_class[kind] |= old_class != contender.class();
    }

    /// Removes a stub's entry, if it has one.
    #[inline]
    pub fn withdraw(&mut self, kind: Kind, stub: Handle) {
        if let Some(place) = self.place_of(kind, stub) {
            self.has_new_class[kind] |= self.remove(kind, place).class() != 0;
        }
    }

    /// Drops the stubs that are despawned or retired, and refreshes the others' `record`.
    pub fn purge(&mut self, stubs: &Stubs, kind: Kind) {
        let entries = &self.entries[kind];
        entries.iter().for_each(|entry| stubs.store.prefetch(entry.stub.0));
        for at in entries.iter().filter_map(|entry| stubs.find(entry.stub)) {
            prefetch(stubs.lifecycle(at));
        }
        for place in (0..entries.len()).rev() {
            let lifecycle =
                stubs.find(self.entries[kind][place].stub).map(|at| stubs.lifecycle(at));
            match lifecycle.filter(|lifecycle| lifecycle.retired().is_none()) {
                Some(lifecycle) => self.entries[kind][place].record = lifecycle.actor,
                None => _ = self.remove(kind, place),
            }
        }
    }

    fn remove(&mut self, kind: Kind, place: usize) -> Contender {
        let last = self.entries[kind].len() - 1;
        let moved = self.entries[kind][last].stub;
        // If that stub has been freed, its handle index may already belong to another.
        if let Some(own) = self.places.get_mut(moved.0.index()).filter(|it| **it as usize == last) {
            *own = place as u32;
        }
        self.entries[kind].swap_remove(place)
    }
}
