//! Saves and regions. Both are lists of stubs, and both come in by way of the shelf.

use glam::DVec3;
use throng_derive::Persist;
use throng_layouts::Location;
use throng_layouts::persist::Persist;
use throng_layouts::persist::Reader;

use super::envelope::seal;
use super::{FileError, FileKind};
use crate::base::error::{Error, Problem, position, require};
use crate::lifecycle::shelf::{Due, Saved, Shelved};
use crate::state::stubs::columns::{IDENTITY, Marks, REQUEST, STANDING, Ties};
use crate::state::stubs::{PENDING_TABLE, kind_at};
use crate::{City, StubId, World};

/// A stub's lane counts as still there if it is in a cell this near.
const SAME_LANE_M: f64 = 2.0;

#[derive(Debug, Default, Persist)]
#[persist(named)]
pub(super) struct Contents {
    hour: f64,
    /// In order of id.
    stubs: Vec<Shelved>,
}

/// What a save or a region brought.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Loaded {
    /// Its stubs, in order. Each comes with the usual events once its cell is loaded, and a member
    /// once its community wants it.
    pub ids: Vec<StubId>,
    /// Those whose lanes are not in this city.
    pub moved: Vec<Moved>,
}

/// A stub that was moved to the nearest lane, as its own is gone.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Moved {
    /// The stub.
    pub id: StubId,
    /// Where it was saved.
    pub from: [f64; 3],
    /// Where it will be.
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

    /// Reads and checks them, and moves the stubs whose lanes are gone.
    fn open(mut from: Reader, city: &City) -> Result<(Self, Loaded), FileError> {
        let mut contents = from.get::<Self>()?;
        let ids: Vec<_> = contents.stubs.iter().map(|shelved| shelved.saved.id).collect();
        if !(0.0..24.0).contains(&contents.hour) || !ids.is_sorted_by(|a, b| a < b) {
            return Err(FileError::Damaged);
        }
        let mut moved = Vec::new();
        for Shelved { saved, due } in &mut contents.stubs {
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
        Ok((contents, Loaded { ids, moved }))
    }
}

/// Saves, and handing stubs from one world to another: see [`persist`](crate::persist).
impl World {
    /// The hour and the savable stubs: those of the story, those [flagged](crate::Command::SetSavable),
    /// and those that the host has killed, taken control of or set the values of. It includes those
    /// whose cells are out. Actors are not saved, as they are built again from stubs.
    pub fn save(&self) -> Result<Vec<u8>, Error> {
        self.check_between_steps("save")?;
        Ok(self.savable().to_file(FileKind::Save))
    }

    /// Does a [`Reset`](crate::Command::Reset), and puts a save's hour and stubs in the world.
    pub fn load(&mut self, bytes: &[u8]) -> Result<Loaded, FileError> {
        self.check_between_steps("load")?;
        self.load_contents(FileKind::Save.open(bytes)?)
    }

    /// Takes the stubs out of the box between two corners, for [`Self::import_region`]. Their
    /// handles are refused at once, and they leave in the next step, seen or not. Occupants and those
    /// that [demand](crate::demand) has brought are not taken: each world makes its own.
    pub fn export_region(&mut self, low: [f64; 3], high: [f64; 3]) -> Result<Vec<u8>, Error> {
        self.check_between_steps("export_region")?;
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
                && !stubs.standing(at).has(Marks::RIDING)
                && !stubs.standing(at).is(Ties::MEMBER | Ties::RESTORED)
                && on_duty.binary_search(&stubs.handle(at)).is_err()
        };
        let mut taken: Vec<_> = (self.stubs_in_box(low, high).filter_map(|stub| stubs.find(stub)))
            .chain(waiting.map(|row| Location::new(PENDING_TABLE, row)))
            .filter(is_own)
            .map(|at| Saved::of(&self.context, stubs, at))
            .collect();
        let is_inside = |it: &mut Shelved| !it.saved.is_member && holds(it.saved.position);
        taken.extend(self.shelf.records.extract_if(.., is_inside).map(|it| it.saved));
        taken.sort_unstable_by_key(|saved| saved.id);
        for saved in &taken {
            let stubs = &mut self.stubs;
            if let Some(location) = stubs.handle_of_id(saved.id).and_then(|stub| stubs.find(stub)) {
                stubs.disown(location, self.context.clock.now());
            }
        }
        let stubs = taken.into_iter().map(|saved| Shelved { saved, due: Due::AtOnce }).collect();
        Ok(Contents { hour: self.context.clock.hour, stubs }.to_file(FileKind::Region))
    }

    /// Takes in what [`Self::export_region`] gave: all of it, or none if any id is here already.
    /// Each stub keeps its id, and appears where it was, seen or not, as soon as there is room.
    pub fn import_region(&mut self, bytes: &[u8]) -> Result<Loaded, FileError> {
        self.check_between_steps("import_region")?;
        let (contents, loaded) = Contents::open(FileKind::Region.open(bytes)?, &self.context.city)?;
        let (stubs, shelf) = (&self.stubs, &self.shelf);
        for &id in &loaded.ids {
            let here = stubs.handle_of_id(id).and_then(|stub| stubs.find_for_host(stub));
            let is_absent = here.is_none_or(|at| stubs.is_leaving(at)) && shelf.find(id).is_none();
            require(is_absent, "id", Problem::Taken)
                .map_err(|error| FileError::Stub { id, error })?;
        }
        self.stock_shelf(contents.stubs);
        Ok(loaded)
    }

    pub(super) fn savable(&self) -> Contents {
        let (stubs, shelf) = (&self.stubs, &self.shelf);
        let mut all = shelf.records.clone();
        for (number, table) in stubs.store.tables.iter().enumerate() {
            for (row, _) in table[STANDING].iter().enumerate().filter(|it| it.1.is_savable()) {
                let location = Location::new(number, row);
                let is_shelved =
                    kind_at(location).is_none() && shelf.find(table[IDENTITY][row].id).is_some();
                if !stubs.is_leaving(location) && !is_shelved {
                    let saved = Saved::of(&self.context, stubs, location);
                    let due =
                        if saved.is_member && !saved.is_dead { Due::Called } else { Due::Unseen };
                    all.push(Shelved { saved, due });
                }
            }
        }
        all.sort_unstable_by_key(|shelved| shelved.saved.id);
        Contents { hour: self.context.clock.hour, stubs: all }
    }

    pub(super) fn load_contents(&mut self, from: Reader) -> Result<Loaded, FileError> {
        let (contents, loaded) = Contents::open(from, &self.context.city)?;
        self.reset(false);
        self.context.clock.hour = contents.hour;
        self.stock_shelf(contents.stubs);
        Ok(loaded)
    }

    fn stock_shelf(&mut self, records: Vec<Shelved>) {
        let (stubs, shelf) = (&mut self.stubs, &mut self.shelf);
        stubs.expect_ids(records.iter().map(|shelved| shelved.saved.id), shelf.records.len());
        shelf.records.extend(records);
        shelf.records.sort_by_key(|shelved| shelved.saved.id);
        shelf.is_stirred = true;
        self.reserve_for_demand();
    }
}
