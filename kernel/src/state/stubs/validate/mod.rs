//! Checks the stubs' tables, their tiles, and the index between the two.

mod motion;
mod ranges;

use std::ops::Range;

use bytemuck::bytes_of;
use throng_layouts::{HandlePool, Location, ROWS, RowBlock};

use super::columns::{
    IDENTITY, INTENT, LIFECYCLE, LOOK, Lifecycle, LifecycleFlags, REQUEST, RoleFlags,
};
use super::tiles::Slot;
use super::{PENDING_TABLE, Stubs, max_riders};
use crate::base::config::MAX_ARCHETYPES;
use crate::base::config::budgets::with_headroom;
use crate::base::error::{Error, corrupt, ensure};
use crate::base::fade::Fade;
use crate::city::FragmentId;
use crate::state::Context;
use crate::state::validate::{are_at_most, are_finite, is_ascending, is_position};
use crate::{Activity, City, Control, Kind, PerKind};

/// Whether a stub in a tile counts as living, and so is in the ledgers.
fn is_counted(lifecycle: &Lifecycle) -> bool {
    lifecycle.retired().is_none() && !lifecycle.has(LifecycleFlags::RIDING)
}

/// Whether a block's rows from `len` on are all zeros.
fn is_zero_from<B: RowBlock>(block: &B, len: usize) -> bool {
    are_zero(block, len..ROWS)
}

fn are_zero<B: RowBlock>(block: &B, rows: Range<usize>) -> bool {
    B::COLUMNS.iter().all(|&(_, offset, size)| {
        let (column, width) = (&bytes_of(block)[offset..], size / ROWS);
        column[width * rows.start..width * rows.end].iter().all(|&byte| byte == 0)
    })
}

impl Stubs {
    pub fn validate(&self, context: &Context) -> Result<(), Error> {
        self.validate_room(context)?;
        self.validate_tables(&context.city)?;
        self.validate_ids()?;
        for kind in Kind::ON_LANES {
            self.validate_tiles(context, kind)?;
        }
        let placed = self.slots.iter().filter(|&&slot| slot != Slot::NONE).count();
        let rows = self.table(Kind::Person).len() + self.table(Kind::Vehicle).len();
        ensure(placed == rows, "stubs.slots", "only a stub in a tile may have a slot")?;
        self.validate_walkers(context)?;
        self.trains.validate()?;
        self.runs.validate(&context.city)?;
        ensure(
            self.archetypes.len() == self.slots.len(),
            "stubs.archetypes",
            "each handle must have one",
        )?;
        self.validate_drivers(context)
    }

    /// Every stub of a kind that is not pending.
    pub fn locations(&self, kind: Kind) -> impl Iterator<Item = Location> + Clone + use<> {
        (0..self.table(kind).len()).map(move |row| kind.at(row))
    }

    /// Every stub, pending or not.
    pub fn all_locations(&self) -> impl Iterator<Item = Location> {
        let tables = self.store.tables.iter().enumerate();
        tables
            .flat_map(|(number, table)| (0..table.len()).map(move |row| Location::new(number, row)))
    }

    /// The fragment of each stub that the ledgers count. The stubs must be valid.
    pub fn counted_fragments(&self) -> impl Iterator<Item = FragmentId> {
        let all = Kind::ON_LANES.into_iter().flat_map(|kind| self.locations(kind));
        all.filter(|&at| is_counted(self.lifecycle(at))).map(|at| self.fragment(at))
    }

    /// Checks the capacities, so that the memory reserved for a state follows from its size in
    /// bytes.
    fn validate_room(&self, Context { config, .. }: &Context) -> Result<(), Error> {
        let (handles, max_handles) = (self.store.handles(), HandlePool::<()>::MAX_CAPACITY);
        let rows = |kind: Kind| self.table(kind).capacity();
        let needed = PerKind::new(max_riders(config), 0);
        let is_enough =
            |kind| rows(kind) >= with_headroom(config.budgets.stubs[kind]) + needed[kind];
        let is_bounded =
            |kind: Kind| self.tiles[kind].max_blocks() <= rows(kind) / ROWS + rows(kind) + 1;
        let has_room = Kind::ON_LANES.into_iter().all(|kind| is_enough(kind) && is_bounded(kind))
            && self.store.tables[PENDING_TABLE].capacity() >= config.limits.pending_spawns as usize
            && handles.capacity() >= (2 * self.capacity()).min(max_handles)
            && self.loaded_ids as usize <= max_handles;
        ensure(has_room, "stubs.room", "it must fit the config's budgets and limits")?;
        ensure(
            handles.tag() == (config.tag, false),
            "stubs.handles",
            "they must have the config's tag",
        )
    }

    fn validate_tables(&self, city: &City) -> Result<(), Error> {
        let handles = self.store.handles();
        ensure(handles.is_sound(), "stubs.handles", "each index must be either live or free")?;
        ensure(
            self.store.are_rows_placed(),
            "stubs.store",
            "each live handle must lead to its own row",
        )?;
        ensure(
            self.slots.len() == handles.capacity(),
            "stubs.slots",
            "each handle must have an entry",
        )?;
        for lifecycle in self.store.tables.iter().flat_map(|table| &table[LIFECYCLE]) {
            let is_in_range =
                lifecycle.are_enums_in_range() && usize::from(lifecycle.archetype) < MAX_ARCHETYPES;
            ensure(is_in_range, "stubs.standing", "its enums and its archetype must be in range")?;
        }
        for request in &self.store.tables[PENDING_TABLE][REQUEST] {
            let is_in_range = request.is_vehicle <= 1
                && request
                    .lane
                    .some()
                    .is_none_or(|lane| city.may_have_lane_for(request.kind(), lane))
                && is_position(request.position)
                && are_at_most(&[request.offset_m], 1000.0);
            ensure(is_in_range, "stubs.request", "its kind, lane and position must be in range")?;
        }
        for at in self.all_locations() {
            let lifecycle = self.lifecycle(at);
            let is_riding = lifecycle.has(LifecycleFlags::RIDING);
            let may_ride =
                at.table() == Kind::Person as usize && lifecycle.control() == Control::Throng;
            let fits = (!is_riding || may_ride)
                && (!lifecycle.has(LifecycleFlags::DRIVERLESS) || self.kind(at) == Kind::Vehicle)
                && (!lifecycle.is(RoleFlags::DEAD)
                    || is_riding
                    || lifecycle.control() == Control::Host);
            ensure(fits, "stubs.standing", "its flags must agree with its kind and its control")?;
        }
        for kind in Kind::ON_LANES {
            let living = self.table(kind)[LIFECYCLE].iter().filter(|it| is_counted(it));
            let is_right = living.clone().count() == self.living[kind] as usize;
            ensure(
                is_right,
                "stubs.living",
                "it must count the stubs that are neither retired nor riding",
            )?;
            let is_right =
                living.filter(|it| !it.is_background()).count() == self.important[kind] as usize;
            ensure(
                is_right,
                "stubs.important",
                "it must count the living stubs above background priority",
            )?;
        }
        Ok(())
    }

    fn validate_ids(&self) -> Result<(), Error> {
        let id_at = |at: Location| self.table_at(at)[IDENTITY][at.row()].id;
        let is_sorted = is_ascending(self.fixed.iter().map(|&(id, _)| id))
            && is_ascending(self.promised.iter());
        ensure(is_sorted, "stubs.fixed", "ids must be in order, and each listed once")?;
        let are_owned = self.fixed.iter().all(|&(id, stub)| self.find(stub).map(id_at) == Some(id));
        ensure(are_owned, "stubs.fixed", "each entry must name the stub that has its id")?;
        // A stub that is despawning may have passed its id on to another.
        let mut staying = self.all_locations().filter(|&at| {
            !self.is_leaving(at) && !self.lifecycle(at).has(LifecycleFlags::DISOWNED)
        });
        let are_found = staying.all(|at| self.handle_of_id(id_at(at)) == Some(self.handle(at)));
        ensure(are_found, "stubs.identity", "each stub must be found by its id")
    }

    fn validate_tiles(&self, context: &Context, kind: Kind) -> Result<(), Error> {
        let (tiles, city) = (&self.tiles[kind], &*context.city);
        let private_blocks =
            if kind == Kind::Person { self.walkers.len() } else { self.drivers.len() };
        let fits = tiles.has_shape(kind, city.cells.len()) && private_blocks == tiles.headers.len();
        ensure(fits, "stubs.tiles", "its pools must have equal lengths, within their limit")?;
        ensure(tiles.are_lists_valid(), "stubs.tiles", "each block must be in exactly one list")?;
        let mut rows = 0;
        for (block, header) in tiles.headers.iter().enumerate() {
            let (len, courses, statuses) =
                (header.len.into(), &tiles.courses[block], &tiles.statuses[block]);
            let is_at_home = len == 0 || city.find_cell(header.id) == Some(header.cell as usize);
            ensure(is_at_home, "stubs.headers", "a block's cell id and index must agree")?;
            let is_clean = is_zero_from(courses, len)
                && is_zero_from(statuses, len)
                && match kind {
                    Kind::Person => is_zero_from(&self.walkers[block], len),
                    Kind::Vehicle => is_zero_from(&self.drivers[block], len),
                };
            ensure(is_clean, "stubs.tiles", "a row that is not in use must be all zeros")?;
            let numbers = [
                &courses.x,
                &courses.y,
                &courses.z,
                &courses.dx,
                &courses.dy,
                &courses.dz,
                &courses.speed_mps,
                &statuses.acceleration_mps2,
                &statuses.duration_seconds,
                &statuses.line,
            ];
            ensure(
                numbers.into_iter().all(|column| are_finite(column)),
                "stubs.courses",
                "numbers must be finite",
            )?;
            tiles.slots_of(block).try_for_each(|slot| self.validate_row(city, kind, slot))?;
            rows += len;
        }
        ensure(rows == self.table(kind).len(), "stubs.tiles", "each stub must have a row in a tile")
    }

    /// Checks one row of the columns that people and vehicles share.
    fn validate_row(&self, city: &City, kind: Kind, slot: Slot) -> Result<(), Error> {
        let block = self.tiles[kind].block(slot.block());
        let (course, status) = (block.courses.get(slot.row()), block.statuses.get(slot.row()));
        let at = self
            .store
            .place_of_index(course.member as usize)
            .filter(|at| at.table() == kind as usize);
        let at = at.ok_or(corrupt("stubs.member", "it must be a live stub of the tile's kind"))?;
        ensure(
            self.slots[course.member as usize] == slot,
            "stubs.slots",
            "a handle must lead to its own row",
        )?;

        let (table, lifecycle) = (self.table(kind), self.lifecycle(at));
        let is_riding = lifecycle.has(LifecycleFlags::RIDING);
        // An occupant is on its vehicle's fragment.
        let is_in_city =
            city.traveller_on(status.fragment).is_some_and(|it| it == kind || is_riding);
        ensure(is_in_city, "stubs.fragment", "it must be in the city, and for the stub's kind")?;
        if let Some(lane) = status.lane.some() {
            let is_its_lane = lane.cell() == status.fragment.cell()
                && lane.index() == usize::from(city.track(status.fragment).lane);
            ensure(
                is_its_lane && !is_riding,
                "stubs.lane",
                "it must be its fragment's, and none for an occupant",
            )?;
        }
        let is_known = status
            .next_lane
            .some()
            .is_none_or(|next| status.lane.some().is_some() && city.may_have_lane_for(kind, next));
        ensure(is_known, "stubs.next_lane", "it must be in the city, and follow a lane")?;

        let fits =
            course.fade.way <= Fade::OUT && course.fade.is_out() == lifecycle.retired().is_some();
        ensure(fits, "stubs.fade", "a stub must fade out exactly if it is retired")?;
        let fits = course.shown == u8::MAX || (course.shown == 0 && lifecycle.actor != 0);
        ensure(fits, "stubs.shown", "only a stub with an actor may be hidden")?;
        let is_in_range = Activity::from_number(course.activity) as u8 == course.activity
            && self.way(at) as u8 == status.way;
        ensure(is_in_range, "stubs.statuses", "its activity and its way must be in range")?;
        let intent = &table[INTENT][at.row()];
        let is_copy = (status.aim, status.pace_percent, status.rest_activity)
            == (intent.aim() as u8, intent.pace_percent, intent.activity.into())
            && (status.party_leader, status.party_place) == (intent.leader, intent.place.into())
            && (kind == Kind::Person || intent.leader == 0);
        ensure(
            is_copy && are_finite(&intent.point),
            "stubs.intent",
            "it must be finite, and equal its copy in the tile",
        )?;
        ensure(
            course.look == table[LOOK][at.row()],
            "stubs.look",
            "it must equal its copy in the tile",
        )
    }
}
