//! The shelf: records of savable stubs that are not currently spawned. Streaming, loading and
//! importing all put stubs on the shelf, and one pass restores them. A record stays until its stub
//! has spawned.

mod components;

use glam::{DVec3, Vec2, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{Location, Table, allocated_bytes, reserve_total};

use crate::base::api::instances::radians;
use crate::base::config::MAX_ARCHETYPES;
use crate::base::error::{Error, Problem, in_range, position, require};
use crate::city::LanePoint;
use crate::lifecycle::spawn::Requests;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::columns::{ABOARD, IDENTITY, LOOK, LifecycleFlags, REQUEST, RoleFlags};
use crate::state::stubs::{Stubs, kind_at};
use crate::{
    City, Control, Handle, HeldBack, Kind, LaneState, Limits, Priority, Spawn, StubId, VehicleFlags,
};

/// The radii within which to search for a lane, cheapest first. The last covers any city.
const SEARCH_M: [f64; 5] = [4.0, 30.0, 250.0, 4000.0, 4.0e6];
/// The maximum number of stubs requested in one step. An instant fill raises it.
const MAX_RESTORES: u32 = 256;
/// No vehicle has more seats.
pub(crate) const MAX_ABOARD: u8 = crate::base::api::class::MAX_SEATS;

/// The persistent state of a stub.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
pub(crate) struct Saved {
    pub id: StubId,
    pub user: u64,
    pub state: u32,
    pub archetype: u16,
    pub look: u16,
    pub kind: Kind,
    pub priority: Priority,
    pub position: [f64; 3],
    pub heading: f32,
    /// The author's id of its lane, if it was on one.
    pub lane: Option<u64>,
    pub is_member: bool,
    pub is_flagged: bool,
    pub is_touched: bool,
    pub is_pinned: bool,
    pub is_dead: bool,
    pub is_hosts: bool,
    pub is_driverless: bool,
    /// The number of people in a vehicle, unless that is the default for its look.
    pub aboard: Option<u8>,
    pub vehicle_flags: VehicleFlags,
    pub seat: Option<Seat>,
}

/// Where a person was sitting.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
pub(crate) struct Seat {
    pub vehicle: StubId,
    pub number: u8,
}

/// When a shelved stub is restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[persist(named)]
pub(crate) enum Due {
    /// When its community asks for it.
    Called,
    /// When its cell is loaded, and it causes no pop.
    Unseen,
    /// When its cell is loaded.
    AtOnce,
}

#[derive(Clone, Copy, Debug, Persist)]
#[persist(named)]
pub(crate) struct Shelved {
    pub saved: Saved,
    pub due: Due,
    /// Its row in the shelf's table of components, if there is that table.
    #[persist(skip)]
    row: u32,
}

impl Shelved {
    pub fn new(saved: Saved, due: Due) -> Self {
        Self { saved, due, row: 0 }
    }
}

#[derive(Debug, Default, Persist)]
pub(crate) struct Shelf {
    /// In order of id.
    pub records: Vec<Shelved>,
    /// The number of members in all communities. Each may need a record.
    #[persist(skip)]
    pub members: usize,
    /// Whether any stub may be restorable in this step, and whether any is waiting in a loaded
    /// cell.
    pub may_restore: bool,
    is_waiting: bool,
    /// Whether a stub was restored in this step whose record is kept until the fleet has read its flags or its seat.
    #[persist(skip)]
    pub has_arrivals_for_fleet: bool,
    /// The host's components: a row for each record. None until the host uses components.
    #[persist(skip)]
    components: Option<Box<Table>>,
}

impl Saved {
    /// Captures everything except a vehicle's flags and a person's seat, which the fleet stores.
    pub fn of(context: &Context, stubs: &Stubs, location: Location) -> Self {
        let (table, row, lifecycle) =
            (stubs.table_at(location), location.row(), stubs.lifecycle(location));
        let (identity, now) = (table[IDENTITY][row], context.clock.now());
        let is_hosts = lifecycle.control() == Control::Host;
        let (position, heading, lane) = match kind_at(location) {
            None => (table[REQUEST][row].position, 0.0, None),
            Some(_) => {
                let fragment = stubs.fragment(location);
                let lane = usize::from(context.city.track(fragment).lane);
                let author_id = context.city.cell(fragment.cell()).author_ids[lane];
                let heading = radians(stubs.heading(location, now));
                (stubs.position(location, now).into(), heading, (!is_hosts).then_some(author_id))
            }
        };
        Self {
            id: identity.id,
            user: identity.user,
            state: identity.state,
            archetype: lifecycle.archetype,
            look: table[LOOK][row],
            kind: stubs.kind(location),
            priority: lifecycle.priority(),
            position,
            heading,
            lane,
            is_member: lifecycle.is(RoleFlags::MEMBER),
            is_flagged: lifecycle.is(RoleFlags::FLAGGED),
            is_touched: lifecycle.is(RoleFlags::TOUCHED),
            is_pinned: lifecycle.has(LifecycleFlags::PINNED),
            is_dead: lifecycle.is(RoleFlags::DEAD),
            is_hosts,
            is_driverless: lifecycle.has(LifecycleFlags::DRIVERLESS),
            aboard: (kind_at(location) == Some(Kind::Vehicle))
                .then(|| table[ABOARD][row].checked_sub(1))
                .flatten(),
            vehicle_flags: VehicleFlags::empty(),
            seat: None,
        }
    }

    pub fn check(&self) -> Result<(), Error> {
        position("position", self.position)?;
        self.check_identity()
    }

    /// Checks every field except the position.
    pub fn check_identity(&self) -> Result<(), Error> {
        in_range("heading", [self.heading], -1.0e6..=1.0e6)?;
        in_range("archetype", [self.archetype], 0.0..=(MAX_ARCHETYPES - 1) as f64)?;
        in_range("aboard", self.aboard, 0.0..=MAX_ABOARD.into())?;
        in_range("seat", self.seat.map(|seat| seat.number), 0.0..=(MAX_ABOARD - 1).into())?;
        require(self.kind == Kind::Person || self.seat.is_none(), "seat", Problem::NotApplicable)?;
        let may_be_driverless = self.kind == Kind::Vehicle || !self.is_driverless;
        require(may_be_driverless, "is_driverless", Problem::NotApplicable)?;
        in_range("id", [self.id.0 as f64], 1.0..=f64::MAX)
    }

    pub fn roles(&self) -> RoleFlags {
        let set_role =
            |set_role: RoleFlags, is: bool| if is { set_role } else { RoleFlags::empty() };
        set_role(RoleFlags::MEMBER, self.is_member)
            | set_role(RoleFlags::FLAGGED, self.is_flagged)
            | set_role(RoleFlags::TOUCHED, self.is_touched)
            | set_role(RoleFlags::DEAD, self.is_dead)
    }

    /// The nearest point on a lane. Of two twin lanes, picks the one that matches the stub's
    /// heading.
    pub fn nearest_lane(&self, city: &City) -> Option<LanePoint> {
        let near =
            SEARCH_M.into_iter().find_map(|m| city.nearest_lane(self.position, self.kind, m))?;
        let cell = city.cell(near.lane.cell());
        let (_, track) = cell.track_at(near.lane.index(), near.offset_m);
        let (sine, cosine) = libm::sincosf(self.heading);
        let runs_back = track.span().xy().dot(Vec2::new(cosine, sine)) < 0.0;
        Some(match cell.twin(near.lane.index()).filter(|_| runs_back) {
            Some(lane) => {
                let offset_m = (city.lane_row(lane).length_m - near.offset_m).max(0.0);
                LanePoint { lane, offset_m, ..near }
            }
            None => near,
        })
    }
}

impl Shelf {
    pub fn reserve(&mut self, limits: &Limits) {
        let room = self.records.len() + self.members + limits.shelved as usize;
        if room > self.records.capacity() {
            reserve_total(&mut self.records, room);
        }
        self.components.iter_mut().for_each(|table| table.reserve(room));
    }

    fn place_of(&self, id: StubId) -> Result<usize, usize> {
        self.records.binary_search_by_key(&id, |shelved| shelved.saved.id)
    }

    pub fn find(&self, id: StubId) -> Option<&Shelved> {
        self.place_of(id).ok().map(|place| &self.records[place])
    }

    /// Whether there is room for one more stub that is not a community member.
    pub fn has_room(&self, limits: &Limits) -> bool {
        self.records.len() < limits.shelved as usize
            || self.records.iter().filter(|it| it.due != Due::Called).count()
                < limits.shelved as usize
    }

    fn put(&mut self, context: &Context, stubs: &Stubs, location: Location, due: Due) {
        let mut saved = Saved::of(context, stubs, location);
        // A community member whose spawn request failed never got these back, so keep the earlier
        // values.
        if let Some(Shelved { saved: earlier, .. }) = self.remove(saved.id) {
            (saved.aboard, saved.vehicle_flags) = (earlier.aboard, earlier.vehicle_flags);
        }
        let row = self.add_row(saved.id, stubs.table_at(location), location.row());
        let place = self.records.partition_point(|it| it.saved.id < saved.id);
        self.records.insert(place, Shelved { saved, due, row });
        self.may_restore |= due != Due::Called;
    }

    /// Adds records whose ids are not in use, each with the default components of a new stub of its
    /// kind.
    pub fn stock(&mut self, stubs: &Stubs, records: &[Shelved]) {
        for &shelved in records {
            let row = self.add_blank_row(stubs, &shelved.saved);
            self.records.push(Shelved { row, ..shelved });
        }
        self.records.sort_by_key(|shelved| shelved.saved.id);
        self.may_restore = true;
    }

    pub fn remove(&mut self, id: StubId) -> Option<Shelved> {
        let shelved = self.records.remove(self.place_of(id).ok()?);
        self.remove_row(shelved.row);
        Some(shelved)
    }

    pub fn clear(&mut self) {
        self.records.clear();
        self.components.iter_mut().for_each(|table| table.clear());
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.records) + self.components.as_deref().map_or(0, Table::memory_bytes)
    }
}

impl Shelf {
    /// Requests the shelved stubs whose cells are loaded.
    pub fn unshelve(&mut self, requests: &mut Requests, streets: &Streets) {
        let context = requests.context;
        let is_due = self.may_restore || (self.is_waiting && context.clock.is_turn(0));
        if !is_due || !context.may_spawn() {
            return;
        }
        (self.may_restore, self.is_waiting) = (false, false);
        let boost = if context.view.fill.is_active { context.config.limits.fill_boost } else { 1 };
        let mut left = MAX_RESTORES * boost;
        for index in 0..self.records.len() {
            let Shelved { saved, due, .. } = self.records[index];
            let [x, y, _] = saved.position;
            let cell = context.city.find_cell(crate::city::CellId::at(x, y));
            if due == Due::Called
                || context.city.awaits(saved.position)
                || cell.is_some_and(|cell| !streets.is_loaded(cell))
            {
                continue;
            }
            self.is_waiting = true;
            let stubs = &requests.stubs;
            if stubs.handle_of_id(saved.id).and_then(|stub| stubs.find_for_host(stub)).is_some() {
                continue;
            }
            let is_coming = |it: &Shelved| it.saved.kind == Kind::Vehicle && it.due != Due::Called;
            if saved.seat.and_then(|seat| self.find(seat.vehicle)).is_some_and(is_coming) {
                continue;
            }
            if left == 0 {
                self.may_restore = true;
                return requests.report.hold_back(HeldBack::SPAWNS);
            }
            left -= 1;
            self.restore_one(requests, streets, &saved, due);
        }
    }

    fn restore_one(&self, requests: &mut Requests, streets: &Streets, saved: &Saved, due: Due) {
        let city = &*requests.context.city;
        let is_open = |near: &LanePoint| streets.lane_state(city, near.lane) != LaneState::Closed;
        let Some(near) = saved.nearest_lane(city).filter(is_open) else { return };
        let half_width_m = city.profile(near.lane).width_m / 2.0;
        let is_on_it =
            DVec3::from(saved.position).distance(near.position.into()) <= half_width_m.into();
        // An occupant who was killed in a seat is restored like any other corpse.
        let is_hosts = saved.is_hosts || saved.is_dead;
        let spawn = Spawn {
            position: if is_on_it || is_hosts { saved.position } else { near.position },
            id: saved.id,
            user: saved.user,
            state: saved.state,
            archetype: saved.archetype,
            look: saved.look,
            kind: saved.kind,
            priority: saved.priority,
            // An occupant must not be left behind by its vehicle.
            force: due == Due::AtOnce || saved.seat.is_some(),
            is_hosts,
        };
        if let Some(stub) = requests.request_own(&spawn, near, saved.roles() | RoleFlags::RESTORED)
        {
            self.equip(requests.stubs, stub, saved.id);
        }
    }

    /// Gives a new, pending stub the flags and the components that are shelved under its id.
    pub fn equip(&self, stubs: &mut Stubs, stub: Handle, id: StubId) {
        let (Some(shelved), Some(location)) = (self.find(id), stubs.find(stub)) else { return };
        let is_vehicle = stubs.kind(location) == Kind::Vehicle;
        let lifecycle = stubs.lifecycle_mut(location);
        lifecycle.set_flag(LifecycleFlags::PINNED, shelved.saved.is_pinned);
        lifecycle.set_flag(LifecycleFlags::DRIVERLESS, is_vehicle && shelved.saved.is_driverless);
        self.copy_components_to(stubs, location, shelved);
    }

    /// Takes a spawning stub off the shelf, and returns its saved state.
    pub fn check_out(&mut self, stubs: &mut Stubs, joined: Location) -> Option<Saved> {
        let (table, row) = (stubs.table_at_mut(joined), joined.row());
        let saved = self.find(table[IDENTITY][row].id)?.saved;
        let is_vehicle = kind_at(joined) == Some(Kind::Vehicle);
        if is_vehicle {
            table[ABOARD][row] = saved.aboard.map_or(0, |count| count + 1);
        }
        // Its occupants may be waiting for it.
        self.may_restore |= is_vehicle;
        if (is_vehicle && !saved.vehicle_flags.is_empty()) || saved.seat.is_some() {
            self.has_arrivals_for_fleet = true;
        } else {
            self.remove(saved.id);
        }
        Some(saved)
    }

    /// Stores the flags of a vehicle that has just been shelved.
    pub fn keep_vehicle_flags(&mut self, id: StubId, flags: VehicleFlags) {
        if let Ok(place) = self.place_of(id) {
            self.records[place].saved.vehicle_flags = flags;
        }
    }

    /// Shelves a stub that is about to retire, if its state should persist.
    pub fn shelve(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        location: Location,
        reason: crate::Reason,
    ) {
        let lifecycle = stubs.lifecycle(location);
        if lifecycle.has(LifecycleFlags::DISOWNED) {
            return;
        }
        if lifecycle.is(RoleFlags::MEMBER)
            && lifecycle.is_savable()
            && reason != crate::Reason::StreamedOut
        {
            self.put(context, stubs, location, Due::Called);
        } else if reason == crate::Reason::StreamedOut {
            self.put(context, stubs, location, Due::Unseen);
        } else if lifecycle.is(RoleFlags::RESTORED) && lifecycle.despawn_request().is_some() {
            self.remove(stubs.table_at(location)[IDENTITY][location.row()].id);
        }
    }
}
