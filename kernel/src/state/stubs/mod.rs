//! Stubs. Their identities and the host's components are in archetype tables: one for each kind,
//! and one for pending stubs. A row there stays in place as its stub moves. Motion is stored by
//! cell, in the blocks of `tiles`, and an index maps a stub's handle to its slot in those blocks.

mod access;
pub(crate) mod columns;
pub(crate) mod course;
pub(crate) mod driver;
pub(crate) mod intent;
pub(crate) mod paths;
mod search;
pub(crate) mod storage;
pub(crate) mod tiles;
pub(crate) mod trains;
pub(crate) mod trip;
mod validate;
pub(crate) mod walker;

use throng_derive::Persist;
use throng_layouts::{Location, RawHandle, Store, Table, allocated_bytes, reserve_total};

use crate::base::clock::BEATS_PER_SECOND;
use crate::base::config::budgets::with_headroom;
use crate::state::Context;
use crate::state::report::Subject;
use crate::{City, Config, Handle, Kind, Limits, PerKind, Priority, Reason, StubId};
use columns::{
    HIDDEN_FROM_SYSTEMS, IDENTITY, LIFECYCLE, Lifecycle, LifecycleFlags, REQUEST, presence,
};
use driver::Drivers;
use paths::Paths;
use tiles::{Slot, Tiles};
use walker::Walkers;

/// The table of pending stubs. The tables before it are numbered by kind.
pub(crate) const PENDING_TABLE: usize = Kind::ON_LANES.len();

#[derive(Debug, Persist)]
#[persist(in_place)]
pub(crate) struct Stubs {
    pub store: Store,
    pub tiles: PerKind<Tiles>,
    /// The private columns of each kind's blocks.
    pub walkers: Vec<Walkers>,
    /// By handle index, if the city has had a walk area.
    pub trips: Vec<trip::Trip>,
    pub drivers: Vec<Drivers>,
    pub paths: Paths,
    pub trains: trains::Trains,
    pub runs: super::runs::Runs,
    /// A copy of each stub's archetype, by handle index, and whether any has ever been nonzero.
    pub archetypes: Vec<u16>,
    pub has_archetypes: bool,
    /// By handle index.
    pub slots: Vec<Slot>,
    /// The number of stubs that are not pending, retired or riding.
    pub living: PerKind<u32>,
    /// How many of the living stubs are above background priority.
    pub important: PerKind<u32>,
    /// The stubs whose ids differ from their handles, sorted by id.
    pub fixed: Vec<(StubId, Handle)>,
    /// The capacity added to `fixed` for community members, and for the stubs of saves and regions.
    pub member_ids: u32,
    loaded_ids: u32,
    /// Ids from saves that this world could still issue as handles, and so must skip. Sorted.
    promised: Vec<StubId>,
}

/// The kind of a table's stubs, unless they are pending.
#[inline]
pub(crate) fn kind_at(location: Location) -> Option<Kind> {
    Kind::ON_LANES.get(location.table()).copied()
}

/// The number of beats before a freed handle or token can be reused.
pub(crate) fn reuse_delay(config: &Config) -> u32 {
    (config.limits.reuse_delay_seconds * BEATS_PER_SECOND).ceil() as u32
}

impl Stubs {
    pub fn new(tag: u16) -> Self {
        let store = Store::new(tag, &columns::of_tables().each_ref().map(Vec::as_slice));
        Self {
            store,
            tiles: PerKind::from_fn(Tiles::new),
            walkers: Vec::new(),
            trips: Vec::new(),
            drivers: Vec::new(),
            paths: Paths::default(),
            trains: Default::default(),
            runs: Default::default(),
            archetypes: Vec::new(),
            has_archetypes: false,
            slots: Vec::new(),
            living: PerKind::default(),
            important: PerKind::default(),
            fixed: Vec::new(),
            member_ids: 0,
            loaded_ids: 0,
            promised: Vec::new(),
        }
    }

    pub fn reserve(&mut self, config: &Config, city: &City) {
        for kind in Kind::ON_LANES {
            let riders = if kind == Kind::Person { max_riders(config) } else { 0 };
            self.table_mut(kind).reserve(with_headroom(config.budgets.stubs[kind]) + riders);
        }
        self.store.tables[PENDING_TABLE].reserve(config.limits.pending_spawns as usize);
        // Twice the capacity, so that after a cut every stub can be replaced while the old handles
        // wait out their reuse delay.
        self.store.reserve_handles(2 * self.capacity());
        let handles = self.store.handles().capacity();
        reserve_total(&mut self.slots, handles);
        self.slots.resize(handles, Slot::NONE);
        reserve_total(&mut self.archetypes, handles);
        self.archetypes.resize(handles, 0);
        for kind in Kind::ON_LANES {
            self.tiles[kind].reserve(self.store.tables[kind as usize].capacity(), city.cells.len());
        }
        reserve_total(&mut self.walkers, self.tiles.people.max_blocks());
        reserve_total(&mut self.drivers, self.tiles.vehicles.max_blocks());
        self.paths.reserve(self.table(Kind::Vehicle).capacity());
    }

    /// The length of `fixed` at which the host's next fixed id is rejected.
    pub fn max_ids(&self, limits: &Limits) -> u32 {
        limits.fixed_ids + self.member_ids + self.loaded_ids
    }

    /// Reserves room for fixed ids, including those of stubs that return from the shelf.
    pub fn reserve_ids(&mut self, limits: &Limits) {
        let max = self.max_ids(limits) + limits.shelved;
        reserve_total(&mut self.fixed, max as usize);
    }

    /// Prepares for stubs that already have ids. `waiting` more such stubs come before them.
    pub fn expect_ids(&mut self, ids: impl ExactSizeIterator<Item = StubId>, waiting: usize) {
        self.loaded_ids = self.loaded_ids.max((self.fixed.len() + waiting + ids.len()) as u32);
        self.promised.extend(ids);
        self.promised.retain(|id| self.store.handles().may_give(RawHandle(id.0)));
        self.promised.sort_unstable();
        self.promised.dedup();
    }

    /// Adds a row, under a handle that is no other stub's id.
    #[inline]
    pub fn create(&mut self, tables: [usize; 2], context: &Context) -> Option<(Handle, Location)> {
        if Kind::ON_LANES.get(tables[0]).is_some_and(|&kind| !self.tiles[kind].has_free_block()) {
            return None;
        }
        let (now, delay) = (context.clock.host_beat(), reuse_delay(&context.config));
        loop {
            let (handle, location) = self.store.create(tables, now, delay)?;
            if self.promised.binary_search(&StubId(handle.0)).is_err() {
                return Some((Handle(handle), location));
            }
            self.store.destroy(location, now);
        }
    }

    /// Forces a stub to despawn in the next step, and makes it inaccessible to the host at once.
    pub fn disown(&mut self, location: Location, now: u32) {
        self.request_despawn(location, Reason::HostRequest, true, now);
        self.lifecycle_mut(location).set_flag(LifecycleFlags::DISOWNED, true);
        self.hide_from_systems(location, true);
    }

    /// The total capacity of the stub tables.
    pub fn capacity(&self) -> usize {
        self.store.tables.iter().map(Table::capacity).sum()
    }

    #[inline]
    pub fn table(&self, kind: Kind) -> &Table {
        &self.store.tables[kind as usize]
    }

    #[inline]
    pub fn table_mut(&mut self, kind: Kind) -> &mut Table {
        &mut self.store.tables[kind as usize]
    }

    #[inline]
    pub fn table_at(&self, location: Location) -> &Table {
        &self.store.tables[location.table()]
    }

    #[inline]
    pub fn table_at_mut(&mut self, location: Location) -> &mut Table {
        &mut self.store.tables[location.table()]
    }

    #[inline]
    pub fn find(&self, handle: Handle) -> Option<Location> {
        self.store.find(handle.0)
    }

    /// Finds a stub, unless the host may no longer access it.
    pub fn find_for_host(&self, handle: Handle) -> Option<Location> {
        self.find(handle)
            .filter(|&location| !self.lifecycle(location).has(LifecycleFlags::DISOWNED))
    }

    pub fn handle_of_id(&self, id: StubId) -> Option<Handle> {
        if let Ok(index) = self.fixed_index(id) {
            return Some(self.fixed[index].1);
        }
        // An automatic id is the stub's handle, and handles do not repeat while they could still be
        // referred to.
        let handle = Handle::from_bits(id.0);
        self.find(handle)
            .filter(|&at| self.table_at(at)[IDENTITY][at.row()].id == id)
            .map(|_| handle)
    }

    pub fn fixed_index(&self, id: StubId) -> Result<usize, usize> {
        self.fixed.binary_search_by_key(&id, |&(id, _)| id)
    }

    #[inline]
    pub fn handle(&self, location: Location) -> Handle {
        Handle(self.store.handle(location))
    }

    /// The handle with an index that is in use.
    #[inline]
    pub fn handle_at(&self, member: u32) -> Handle {
        Handle(self.store.handles().handle_at(member as usize))
    }

    #[inline]
    pub fn lifecycle(&self, location: Location) -> &Lifecycle {
        &self.table_at(location)[LIFECYCLE][location.row()]
    }

    #[inline]
    pub fn lifecycle_mut(&mut self, location: Location) -> &mut Lifecycle {
        &mut self.table_at_mut(location)[LIFECYCLE][location.row()]
    }

    /// A stub's kind, pending or not.
    #[inline]
    pub fn kind(&self, location: Location) -> Kind {
        kind_at(location).unwrap_or_else(|| self.table_at(location)[REQUEST][location.row()].kind())
    }

    /// Whether the stub is retired, or the host has requested its despawn.
    #[inline]
    pub fn is_leaving(&self, location: Location) -> bool {
        let lifecycle = self.lifecycle(location);
        lifecycle.retired().is_some() || lifecycle.despawn_request() == Some(Reason::HostRequest)
    }

    /// Excludes a stub from the host's queries, or includes it again.
    pub fn hide_from_systems(&mut self, location: Location, is_hidden: bool) {
        let (byte, bit) =
            (&mut self.table_at_mut(location)[presence(0)][location.row()], HIDDEN_FROM_SYSTEMS);
        *byte = if is_hidden { *byte | bit } else { *byte & !bit };
    }

    /// Requests a stub's despawn, which the retire phase carries out.
    pub fn request_despawn(&mut self, location: Location, reason: Reason, force: bool, now: u32) {
        let lifecycle = self.lifecycle_mut(location);
        lifecycle.set_despawn_request(Some(reason));
        lifecycle.set_flag(
            LifecycleFlags::FORCED_OUT,
            force || lifecycle.has(LifecycleFlags::FORCED_OUT),
        );
        self.wake(location, now);
    }

    pub fn subject(&self, location: Location) -> Subject {
        Subject {
            stub: self.handle(location),
            user: self.table_at(location)[IDENTITY][location.row()].user,
        }
    }

    /// The subject of an event about a stub that may no longer exist.
    pub fn subject_of(&self, stub: Handle) -> Subject {
        self.find(stub).map_or(Subject { stub, user: 0 }, |location| self.subject(location))
    }

    /// Adds a stub to the living counts, or subtracts it.
    pub fn count(&mut self, kind: Kind, row: usize, living: bool) {
        if self.table(kind)[LIFECYCLE][row].has(LifecycleFlags::RIDING) {
            return;
        }
        let change = if living { 1 } else { -1 };
        self.living[kind] = self.living[kind].wrapping_add_signed(change);
        if !self.table(kind)[LIFECYCLE][row].is_background() {
            self.important[kind] = self.important[kind].wrapping_add_signed(change);
        }
    }

    /// Changes the priority of a stub that is not retired.
    pub fn set_priority(&mut self, location: Location, priority: Priority) {
        let kind = kind_at(location);
        kind.inspect(|&kind| self.count(kind, location.row(), false));
        self.lifecycle_mut(location).set_priority(priority);
        kind.inspect(|&kind| self.count(kind, location.row(), true));
    }

    /// Frees a retired stub's row, handle and id.
    pub fn destroy(&mut self, location: Location, host_beat: u32) {
        let (id, handle) =
            (self.table_at(location)[IDENTITY][location.row()].id, self.handle(location));
        if let Some(index) =
            self.fixed_index(id).ok().filter(|&index| self.fixed[index].1 == handle)
        {
            self.fixed.remove(index);
        }
        if let Some(kind) = kind_at(location) {
            self.remove_from_tile(kind, location.row());
        }
        self.store.destroy(location, host_beat);
    }

    pub fn memory_bytes(&self) -> usize {
        self.store.memory_bytes()
            + self.tiles.people.memory_bytes()
            + self.tiles.vehicles.memory_bytes()
            + allocated_bytes(&self.walkers)
            + allocated_bytes(&self.trips)
            + allocated_bytes(&self.drivers)
            + self.paths.memory_bytes()
            + self.trains.memory_bytes()
            + self.runs.memory_bytes()
            + allocated_bytes(&self.archetypes)
            + allocated_bytes(&self.slots)
            + allocated_bytes(&self.fixed)
            + allocated_bytes(&self.promised)
    }
}

/// Room, beyond the budget, for occupants who are fading or getting out.
const SPARE_RIDERS: usize = 32;

/// The rows that the table of people needs for occupants.
pub(crate) fn max_riders(config: &Config) -> usize {
    config.budgets.occupants as usize + SPARE_RIDERS
}
