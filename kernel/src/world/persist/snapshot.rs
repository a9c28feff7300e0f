//! Snapshots: the whole state, after a save and a setup that any version can read.

use std::hash::Hasher;

use throng_layouts::persist::{Malformed, Persist, Reader, mix, write_tagged};
use xxhash_rust::xxh3::Xxh3Default;

use super::envelope::{format_of, seal};
use super::holdings::Holdings;
use super::setup::Setup;
use super::{FileError, FileKind, Loaded};
use crate::life::demand::Prepared;
use crate::state::stubs::columns;
use crate::{City, Config, Error, Event, World};

/// Increase this with each release that changes what a step does, or what a column means. A change
/// to the shape of the state needs no increase, because the fingerprint already covers the shape.
const SIMULATION_VERSION: u64 = 2;

/// The result of restoring a snapshot.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Restored {
    /// The events that bring the host's actors and tokens in line with the restored state. Handle
    /// them like a step's events.
    pub events: Vec<Event>,
    /// Set if the snapshot is from another simulation version, so that hashes cannot be compared.
    /// In that case the save inside the snapshot was loaded, as by [`World::load`]. From format 2
    /// on, so were its settings, demand, entities and resources.
    pub as_save: Option<Loaded>,
}

/// Lists the fields of the world that are state, and those that are not, so that a new field fails
/// to compile until it is in one of the lists.
macro_rules! state {
    (kept: $($part:ident $(. $field:ident)?),*; apart: $($other:ident),*) => {
        impl World {
            pub(in crate::world) fn write_core(&self, out: &mut Vec<u8>) {
                let Self { $($part: _,)* $($other: _,)* } = self;
                $(self.$part$(.$field)?.write(out);)*
                self.stubs.store.tables.iter().for_each(|table| table.write(out));
            }

            pub(in crate::world) fn read_core(
                &mut self,
                from: &mut Reader,
            ) -> Result<(), Malformed> {
                $(self.$part$(.$field)?.read(from)?;)*
                self.stubs.store.read_tables(from)
            }

            fn core_shape(&self) -> u64 {
                [$(shape_of(&self.$part$(.$field)?)),*].into_iter().fold(0, mix)
            }
        }
    };
}

state! {
    kept: context, streets, dots, stubs, routes, junctions, hosted, catalogue, shelf, absent_edits,
        halted_buses, actors, deleter, spawner, survey, audit, minds, fleet, report,
        sources.state, commands_taken, is_shut_down;
    apart: motion, planner, ranking, output, replies, progress, runtime, schedule, fingerprints, outbox
}

pub(super) fn shape_of<T: Persist>(_: &T) -> u64 {
    T::SHAPE
}

/// A copy of a world's state, to roll back to if a snapshot is rejected after it has been read.
pub(super) struct Backup {
    config: Config,
    state: Vec<u8>,
    /// The demand, if it has been replaced.
    demand: Option<Prepared>,
}

impl Backup {
    pub fn of(world: &World) -> Self {
        let mut state = Vec::new();
        world.write_state(&mut state);
        Self { config: world.context.config, state, demand: None }
    }

    /// Stores a demand that has been replaced. Only the first is kept, because that is the one to
    /// roll back to.
    pub fn keep_demand(&mut self, demand: Prepared) {
        self.demand.get_or_insert(demand);
    }

    pub fn put_back(self, world: &mut World) {
        world.context.config = self.config;
        self.demand.map(|demand| world.sources.put_back(demand));
        world.read_state(&mut Reader(&self.state)).expect("a world's own state can be read");
        world.fit_to_state();
    }
}

fn city_fingerprint(city: &City) -> u64 {
    let mut hasher = Xxh3Default::new();
    for (slot, cell) in city.cells.iter().enumerate() {
        if city.is_streamed() {
            hasher.write(bytemuck::cast_slice(&city.numbers_of(slot).map(|it| it.start as u32)));
        }
        let lengths = [cell.lanes.len(), cell.work_points.len()];
        hasher.write(bytemuck::bytes_of(&cell.id));
        hasher.write(bytemuck::cast_slice(&lengths.map(|length| length as u32)));
        cell.write_fingerprint(&mut hasher);
    }
    mix(mix(hasher.finish(), city.signals.len() as u64), city.zones().len() as u64)
}

/// # Snapshots
///
/// The whole state, for rollback and debugging: see [`persist`](crate::persist).
impl World {
    /// Writes the whole state, the settings and the demand into `bytes`, replacing its contents.
    /// Reuse one buffer to avoid allocating.
    pub fn snapshot(&self, bytes: &mut Vec<u8>) -> Result<(), Error> {
        self.check_owns_its_state("snapshot")?;
        FileKind::Snapshot.begin(bytes);
        self.fingerprints().write(bytes);
        write_tagged(0, &self.savable(FileKind::Snapshot), bytes);
        write_tagged(1, &Setup::of(self), bytes);
        self.types_fingerprint().write(bytes);
        self.write_state(bytes);
        seal(bytes);
        Ok(())
    }

    /// Restores an earlier or later snapshot. The same inputs then give bit-identical results.
    ///
    /// The world must have the snapshot's city, and must have registered the same types, systems
    /// and routines in the same order. It keeps its own executor, SIMD level and dot output. The
    /// frame has no instances until the next step.
    ///
    /// The bytes need not be trusted. A state that fails [`Self::validate`] is rejected, and any
    /// error leaves the world unchanged. To allow that, the call keeps a copy of the state until it
    /// returns.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<Restored, FileError> {
        self.check_owns_its_state("restore")?;
        let mut from = FileKind::Snapshot.open(bytes)?;
        let ([simulation, city], (_, save)) = (from.get::<[u64; 2]>()?, from.tagged()?);
        if format_of(bytes) == 1 {
            let as_save = Some(self.load_contents(save, FileKind::Save)?);
            return Ok(Restored { events: Vec::new(), as_save });
        }
        let setup = from.tagged()?.1.get::<Setup>()?;
        if simulation != self.fingerprints()[0] {
            return self.restore_portable(&setup, save);
        } else if city != self.fingerprints()[1] {
            return Err(FileError::OtherCity);
        } else if from.get::<u64>()? != self.types_fingerprint() {
            return Err(FileError::OtherTypes);
        }
        let config = setup.config(self.config())?;
        let demand = (setup.demand != self.sources.encoded())
            .then(|| Prepared::decode(&setup.demand, &self.context.city).ok_or(Malformed));
        let (demand, before) = (demand.transpose()?, Holdings::of(self));

        let mut backup = Backup::of(self);
        self.context.config = config;
        demand.into_iter().for_each(|demand| backup.keep_demand(self.sources.put_back(demand)));
        self.adopt_classes();
        let read = self.read_state(&mut from).map_err(FileError::from);
        if let Err(error) = read.and_then(|()| self.validate_restored().map_err(FileError::Invalid))
        {
            backup.put_back(self);
            return Err(error);
        }
        self.fit_to_state();
        self.forget_frame();
        Ok(Restored { events: before.changes_to(&Holdings::of(self), self), as_save: None })
    }

    /// The fingerprints of this version's simulation and of this city.
    pub(in crate::world) fn fingerprints(&self) -> [u64; 2] {
        *self.fingerprints.get_or_init(|| {
            let name = |name: &str| xxhash_rust::xxh3::xxh3_64(name.as_bytes());
            let columns = columns::of_tables().into_iter().flatten();
            let columns = columns.map(|it| mix(mix(name(it.name), it.id.into()), it.size as u64));
            let parts = [self.core_shape(), self.entities_shape(), Config::SHAPE];
            [
                columns.chain(parts).fold(SIMULATION_VERSION, mix),
                city_fingerprint(&self.context.city),
            ]
        })
    }

    fn write_state(&self, out: &mut Vec<u8>) {
        self.write_core(out);
        self.write_entities(out);
        self.write_host_values(out);
    }

    /// Reads the state, which must take up all the remaining bytes.
    fn read_state(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        self.read_core(from)?;
        self.read_entities(from)?;
        self.read_host_values(from)?;
        if from.0.is_empty() { Ok(()) } else { Err(Malformed) }
    }

    /// Copies the state of a new world, and keeps the host's types, systems, routines and
    /// resources.
    pub(super) fn copy_state_of_empty(&mut self, empty: &Self) {
        let (mut bytes, was_active) = (Vec::new(), self.runtime.is_active);
        empty.write_core(&mut bytes);
        empty.write_entities(&mut bytes);
        let mut from = Reader(&bytes);
        let read = self.read_core(&mut from).and_then(|()| self.read_entities(&mut from));
        read.expect("a world's own state can be read");
        self.runtime.is_active = was_active;
        self.shelf.clear();
    }

    /// Reserves room for the state that was just read.
    fn fit_to_state(&mut self) {
        let due = self.survey.due;
        self.reserve();
        self.survey.due = due;
    }

    /// Drops the output of a state that has been replaced.
    pub(super) fn forget_frame(&mut self) {
        self.replies.clear();
        self.report.events.clear();
        self.report.history.forget_after(self.context.clock.frame);
        self.runtime.forget_refusals();
        self.output.forget(&self.context, &self.stubs, &self.hosted, &self.actors);
        self.runtime.hub.lock().refresh(self.scope());
    }
}
