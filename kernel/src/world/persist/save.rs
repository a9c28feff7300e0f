//! Saves and regions. Both are lists of stubs, and both are loaded through the shelf.

use glam::DVec3;
use throng_derive::Persist;
use throng_layouts::Location;
use throng_layouts::persist::Persist;
use throng_layouts::persist::Reader;

use super::envelope::seal;
use super::scripted::Scripted;
use super::{FileError, FileKind};
use crate::base::error::{Error, Problem, position, require};
use crate::ecs::systems::saved::read::Saved as SavedComponents;
use crate::lifecycle::shelf::{Due, Saved, Seat, Shelved};
use crate::state::stubs::columns::{IDENTITY, LIFECYCLE, LifecycleFlags, REQUEST, RoleFlags};
use crate::state::stubs::{PENDING_TABLE, kind_at};
use crate::world::load::Source;
use crate::{City, Handle, StubId, World};

/// A stub's lane counts as still existing if it is in a cell this near.
const SAME_LANE_M: f64 = 2.0;

#[derive(Debug, Default, Persist)]
#[persist(named)]
pub(super) struct Contents {
    hour: f64,
    /// In order of id.
    stubs: Vec<Shelved>,
    /// Saved components, or empty. Format 1 has none.
    components: Vec<u8>,
    /// `None` in regions and in format 1.
    scripted: Option<Scripted>,
}

/// The result of loading a save or a region.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Loaded {
    /// The ids of its stubs, in order. Each stub spawns, with the usual events, once its cell is
    /// loaded. A community member spawns once its community asks for it.
    pub ids: Vec<StubId>,
    /// The stubs that were moved because their lanes are not in this city.
    pub moved: Vec<Moved>,
    /// What the file held that does not apply to this world, such as a component that is not
    /// registered, a field that was dropped, or the closure of a lane that no longer exists.
    pub skipped: Vec<String>,
}

/// A stub that was moved to the nearest lane, because its own lane no longer exists.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Moved {
    /// The stub's id.
    pub id: StubId,
    /// Where it was saved.
    pub from: [f64; 3],
    /// Where it will spawn.
    pub to: [f64; 3],
}

impl Contents {
    fn to_file(&self, kind: FileKind) -> Vec<u8> {
        let mut bytes = Vec::new();
        kind.begin(&mut bytes);
        self.write(&mut bytes);
        seal(&mut bytes);
        bytes
    }

    /// Reads and checks a file's contents, and moves the stubs whose lanes no longer exist.
    fn open(mut from: Reader, city: &City) -> Result<(Self, Loaded), FileError> {
        let mut contents = from.get::<Self>()?;
        let ids: Vec<_> = contents.stubs.iter().map(|shelved| shelved.saved.id).collect();
        if !(0.0..24.0).contains(&contents.hour) || !ids.is_sorted_by(|a, b| a < b) {
            return Err(FileError::Damaged);
        }
        let mut moved = Vec::new();
        for Shelved { saved, due, .. } in &mut contents.stubs {
            let Saved { id, position: from @ [x, y, _], .. } = *saved;
            saved.check().map_err(|error| FileError::Stub { id, error })?;
            let mut around = city.lanes_around([x, y], SAME_LANE_M);
            if *due == Due::Called
                || city.awaits(from)
                || around.any(|lane| Some(lane.author_id()) == saved.lane)
            {
                continue;
            }
            let error = Error::new("kind", Problem::NotInCity);
            let to = saved.nearest_lane(city).ok_or(FileError::Stub { id, error })?.position;
            if saved.lane.take().is_some() {
                saved.position = to;
                moved.push(Moved { id, from, to });
            }
        }
        Ok((contents, Loaded { ids, moved, skipped: Vec::new() }))
    }
}

/// Parses and checks a file's components. Only a snapshot has entities and resources.
fn open_components<'a>(
    world: &World,
    (bytes, stubs): (&'a [u8], &[Shelved]),
    kind: FileKind,
    loaded: &mut Loaded,
) -> Result<Option<SavedComponents<'a>>, FileError> {
    if bytes.is_empty() {
        return Ok(None);
    }
    let saved = SavedComponents::parse(bytes).map_err(|_| FileError::Damaged)?;
    let has_more = saved.rows.len() > stubs.len() || !saved.resources.is_empty();
    if has_more && kind != FileKind::Snapshot {
        return Err(FileError::Damaged);
    }
    loaded.skipped = world.check_components(&saved, stubs)?;
    Ok(Some(saved))
}

/// # Saving and loading
///
/// Saved games, and handing stubs from one world to another: see [`persist`](crate::persist).
impl World {
    /// Saves the game state that should persist, including what is in cells that are not loaded:
    ///
    /// - the hour, lane closures, lights set by the host, taken cars, zone multipliers, volumes and
    ///   responder calls;
    /// - the savable stubs, with their components. These are story stubs,
    ///   [flagged](crate::Command::SetSavable) stubs, and stubs that the host has killed, taken
    ///   control of or set the values of.
    ///
    /// Actors are not saved, because they are built again from stubs.
    pub fn save(&self) -> Result<Vec<u8>, Error> {
        self.check_owns_its_state("save")?;
        Ok(self.savable(FileKind::Save).to_file(FileKind::Save))
    }

    /// Performs a [`Reset`](crate::Command::Reset), and loads a save into the world. Register the
    /// components and set the demand first.
    pub fn load(&mut self, bytes: &[u8]) -> Result<Loaded, FileError> {
        self.check_owns_its_state("load")?;
        self.load_contents(FileKind::Save.open(bytes)?, FileKind::Save)
    }

    /// Removes the stubs in the box between two corners, and returns them as bytes for
    /// [`Self::import_region`]. Their handles become stale at once, and they despawn in the next
    /// step, even in view.
    ///
    /// Occupants, and stubs that the [demand](crate::demand) created, are not exported: each world
    /// makes its own.
    pub fn export_region(&mut self, low: [f64; 3], high: [f64; 3]) -> Result<Vec<u8>, Error> {
        self.check_owns_its_state("export_region")?;
        position("low", low)?;
        position("high", high)?;
        let holds = |point: [f64; 3]| {
            DVec3::from(point).cmpge(low.into()).all()
                && DVec3::from(point).cmple(high.into()).all()
        };
        let (stubs, on_duty) = (&self.stubs, self.sources.attendants());
        let pending = &stubs.store.tables[PENDING_TABLE];
        let waiting = (0..pending.len()).filter(|&row| holds(pending[REQUEST][row].position));
        let is_own = |&at: &Location| {
            !stubs.is_leaving(at)
                && !stubs.lifecycle(at).has(LifecycleFlags::RIDING)
                && !stubs.lifecycle(at).is(RoleFlags::MEMBER | RoleFlags::RESTORED)
                && on_duty.binary_search(&stubs.handle(at)).is_err()
        };
        let mut taken: Vec<_> = (self.stubs_in_box(low, high).filter_map(|stub| stubs.find(stub)))
            .chain(waiting.map(|row| Location::new(PENDING_TABLE, row)))
            .filter(is_own)
            .map(|at| self.saved_at(at))
            .collect();
        let shelved = self.shelf.records.iter().map(|it| it.saved);
        taken.extend(shelved.filter(|saved| !saved.is_member && holds(saved.position)));
        taken.sort_unstable_by_key(|saved| saved.id);
        let taken: Vec<_> = taken.into_iter().map(|it| Shelved::new(it, Due::AtOnce)).collect();
        let components = self.components_of(&taken, false);
        // Start from the last, so that the shelf has the fewest records to move.
        for Shelved { saved, .. } in taken.iter().rev() {
            self.shelf.remove(saved.id);
            let stubs = &mut self.stubs;
            if let Some(location) = stubs.handle_of_id(saved.id).and_then(|stub| stubs.find(stub)) {
                stubs.disown(location, self.context.clock.now());
            }
        }
        let hour = self.context.clock.hour;
        Ok(Contents { hour, stubs: taken, components, scripted: None }.to_file(FileKind::Region))
    }

    /// Imports the bytes from [`Self::export_region`]. If any of the ids is already in use, it
    /// fails and imports nothing. Each stub keeps its id and its components, and spawns where it
    /// was, even in view, as soon as there is room.
    pub fn import_region(&mut self, bytes: &[u8]) -> Result<Loaded, FileError> {
        self.check_owns_its_state("import_region")?;
        let (Contents { stubs: records, components, .. }, mut loaded) =
            Contents::open(FileKind::Region.open(bytes)?, &self.context.city)?;
        let components =
            open_components(self, (&components, &records), FileKind::Region, &mut loaded)?;
        let (stubs, shelf) = (&self.stubs, &self.shelf);
        for &id in &loaded.ids {
            let here = stubs.handle_of_id(id).and_then(|stub| stubs.find_for_host(stub));
            let is_absent = here.is_none_or(|at| stubs.is_leaving(at)) && shelf.find(id).is_none();
            require(is_absent, "id", Problem::Taken)
                .map_err(|error| FileError::Stub { id, error })?;
        }
        self.stock_shelf(&records, components.as_ref(), &vec![Handle::NULL; records.len()]);
        Ok(loaded)
    }

    fn saved_at(&self, location: Location) -> Saved {
        let flags = self.fleet.flags(&self.stubs, self.stubs.handle(location));
        let saved = Saved::of(&self.context, &self.stubs, location);
        let seat = self.saved_seat(location).map(|(vehicle, number)| Seat {
            vehicle: self.stubs.table_at(vehicle)[IDENTITY][vehicle.row()].id,
            number,
        });
        Saved { vehicle_flags: flags.unwrap_or_default(), seat, ..saved }
    }

    /// The vehicle and the seat that a stub returns to. A community or a line decides by itself when its stubs return.
    fn saved_seat(&self, location: Location) -> Option<(Location, u8)> {
        let stubs = &self.stubs;
        let (vehicle, number) = self.fleet.seat_of(stubs, stubs.handle(location))?;
        let at = stubs
            .find(vehicle)
            .filter(|&at| !stubs.is_leaving(at) && stubs.runs.of(vehicle).is_none())?;
        [location, at]
            .iter()
            .all(|&it| !stubs.lifecycle(it).is(RoleFlags::MEMBER))
            .then_some((at, number))
    }

    /// The contents of a save, or of the save that is part of a snapshot.
    pub(super) fn savable(&self, kind: FileKind) -> Contents {
        let (stubs, shelf) = (&self.stubs, &self.shelf);
        let mut all = shelf.records.clone();
        for (number, table) in stubs.store.tables.iter().enumerate() {
            for (row, _) in table[LIFECYCLE].iter().enumerate().filter(|it| it.1.is_savable()) {
                let location = Location::new(number, row);
                let is_shelved =
                    kind_at(location).is_none() && shelf.find(table[IDENTITY][row].id).is_some();
                if !stubs.is_leaving(location) && !is_shelved {
                    let saved = self.saved_at(location);
                    let due =
                        if saved.is_member && !saved.is_dead { Due::Called } else { Due::Unseen };
                    all.push(Shelved::new(saved, due));
                    let vehicle = self
                        .saved_seat(location)
                        .filter(|&(at, _)| !stubs.lifecycle(at).is_savable());
                    all.extend(vehicle.map(|(at, _)| Shelved::new(self.saved_at(at), Due::Unseen)));
                }
            }
        }
        all.sort_unstable_by_key(|shelved| shelved.saved.id);
        // A vehicle is listed once for each savable occupant.
        all.dedup_by_key(|shelved| shelved.saved.id);
        Contents {
            hour: self.context.clock.hour,
            components: self.components_of(&all, kind == FileKind::Snapshot),
            stubs: all,
            scripted: Some(Scripted::of(self)),
        }
    }

    /// A save is fully checked first. A snapshot's entities may be rejected after the world has
    /// changed, and the caller then undoes the changes.
    pub(super) fn load_contents(
        &mut self,
        from: Reader,
        kind: FileKind,
    ) -> Result<Loaded, FileError> {
        let (Contents { hour, stubs, components, scripted }, mut loaded) =
            Contents::open(from, &self.context.city)?;
        let components = open_components(self, (&components, &stubs), kind, &mut loaded)?;
        scripted.iter().try_for_each(|scripted| scripted.check(&self.context.config.limits))?;

        self.reset(false);
        self.context.clock.hour = hour;
        let handles = components.as_ref().map(|saved| {
            self.load_entities(Source::new(saved, &self.runtime.registry), stubs.len())
        });
        let handles = handles.transpose().map_err(|_| Error::new("entities", Problem::Full))?;
        self.stock_shelf(&stubs, components.as_ref(), &handles.unwrap_or_default());
        scripted.into_iter().for_each(|scripted| scripted.apply(self, &mut loaded.skipped));
        Ok(loaded)
    }

    /// `handles` has the handle of each row of the components.
    fn stock_shelf(
        &mut self,
        records: &[Shelved],
        components: Option<&SavedComponents>,
        handles: &[Handle],
    ) {
        let (stubs, shelf) = (&mut self.stubs, &mut self.shelf);
        stubs.expect_ids(records.iter().map(|shelved| shelved.saved.id), shelf.records.len());
        shelf.stock(stubs, records);
        components.inspect(|saved| self.shelve_components(saved, records, handles));
        self.reserve_for_demand();
    }
}
