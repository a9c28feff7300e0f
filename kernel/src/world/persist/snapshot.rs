//! Snapshots: the whole state, after a save that any version can read.

use std::hash::Hasher;

use throng_layouts::persist::{Malformed, Persist, Reader, mix, write_list, write_tagged};
use xxhash_rust::xxh3::Xxh3Default;

use super::envelope::seal;
use super::holdings::Holdings;
use super::{FileError, FileKind, Loaded};
use crate::life::demand::Prepared;
use crate::state::stubs::columns;
use crate::{City, Config, Error, Event, World};

/// Goes up with each release that changes what a step does, or what a column means. A change to the
/// shape of the state needs none: the fingerprint follows that by itself.
const SIMULATION_VERSION: u64 = 2;

/// What restoring a snapshot did.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Restored {
    /// What brings the host's actors and tokens into line. Act on them as on a step's.
    pub events: Vec<Event>,
    /// Set if the snapshot is another simulation version's. Only the save in it was loaded, as by
    /// [`World::load`], and hashes cannot be compared.
    pub as_save: Option<Loaded>,
}

/// Lists the parts of the world that are state, and those that are not, so that a new one must be
/// put in either list.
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
                self.stubs.store.tables.iter_mut().try_for_each(|table| table.read(from))
            }

            fn core_shape(&self) -> u64 {
                [$(shape_of(&self.$part$(.$field)?)),*].into_iter().fold(0, mix)
            }
        }
    };
}

state! {
    kept: context, streets, dots, stubs, routes, junctions, hosted, catalogue, shelf, halted_buses,
        actors, deleter, spawner, survey, audit, minds, fleet, report,
        sources.state, commands_taken, is_shut_down;
    apart: motion, planner, ranking, output, replies, progress, runtime, schedule, prints
}

pub(super) fn shape_of<T: Persist>(_: &T) -> u64 {
    T::SHAPE
}

fn city_print(city: &City) -> u64 {
    let mut hasher = Xxh3Default::new();
    for (slot, cell) in city.cells.iter().enumerate() {
        if city.is_streamed() {
            hasher.write(bytemuck::cast_slice(&city.numbers_of(slot).map(|it| it.start as u32)));
        }
        let lengths = [cell.lanes.len(), cell.work_points.len()];
        hasher.write(bytemuck::bytes_of(&cell.id));
        hasher.write(bytemuck::cast_slice(&lengths.map(|length| length as u32)));
        cell.write_print(&mut hasher);
    }
    mix(mix(hasher.finish(), city.signals.len() as u64), city.zones().len() as u64)
}

/// Snapshots, for rollback and debugging: see [`persist`](crate::persist).
impl World {
    /// Replaces `bytes` with the whole state, the settings and the demand. Using one buffer again
    /// saves allocating it.
    pub fn snapshot(&self, bytes: &mut Vec<u8>) -> Result<(), Error> {
        self.check_between_steps("snapshot")?;
        FileKind::Snapshot.begin(bytes);
        self.prints().write(bytes);
        write_tagged(0, &self.savable(), bytes);
        self.types_print().write(bytes);
        self.context.config.write(bytes);
        write_list(self.sources.encoded(), bytes);
        self.write_core(bytes);
        self.write_entities(bytes);
        self.write_host_values(bytes);
        seal(bytes);
        Ok(())
    }

    /// Goes back, or forward, to a snapshot: the same inputs then give the same bits. The world must
    /// have its city, and have registered the same types, systems and routines in the same order. It
    /// keeps its own executor, SIMD level and dot output. The frame has no instances until a step.
    ///
    /// Damage is found by the checksum, before anything changes. A state that passes that and fails
    /// [`Self::validate`] is refused too, and leaves the world empty. Not every value is checked, so
    /// do not restore what a stranger could have forged.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<Restored, FileError> {
        self.check_between_steps("restore")?;
        let mut from = FileKind::Snapshot.open(bytes)?;
        let ([simulation, city], (_, save)) = (from.get::<[u64; 2]>()?, from.tagged()?);
        if simulation != self.prints()[0] {
            return Ok(Restored { events: Vec::new(), as_save: Some(self.load_contents(save)?) });
        } else if city != self.prints()[1] {
            return Err(FileError::OtherCity);
        } else if from.get::<u64>()? != self.types_print() {
            return Err(FileError::OtherTypes);
        }
        let mut config = self.context.config;
        config.read(&mut from)?;
        config.check().map_err(|_| FileError::Damaged)?;
        let demand = Some(from.bytes()?).filter(|&demand| demand != self.sources.encoded());
        let demand =
            demand.map(|bytes| Prepared::decode(bytes, &self.context.city).ok_or(Malformed));
        let (demand, before) = (demand.transpose()?, Holdings::of(self));

        if self.read_state(&mut from).is_err() {
            self.wipe();
            return Err(FileError::Damaged);
        }
        demand.into_iter().for_each(|demand| self.sources.put_back(demand));
        if let Err(error) = self.validate() {
            self.wipe();
            return Err(FileError::Invalid(error));
        }
        self.take_up(config);
        Ok(Restored { events: before.changes_to(&Holdings::of(self), self), as_save: None })
    }

    /// What tells this version's simulation from any other, and this city.
    pub(super) fn prints(&self) -> [u64; 2] {
        *self.prints.get_or_init(|| {
            let name = |name: &str| xxhash_rust::xxh3::xxh3_64(name.as_bytes());
            let columns = columns::of_tables().into_iter().flatten();
            let columns = columns.map(|it| mix(mix(name(it.name), it.id.into()), it.size as u64));
            let parts = [self.core_shape(), self.entities_shape(), Config::SHAPE];
            [columns.chain(parts).fold(SIMULATION_VERSION, mix), city_print(&self.context.city)]
        })
    }

    fn read_state(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        self.read_core(from)?;
        self.read_entities(from)?;
        self.read_host_values(from)
    }

    /// Fits everything that is not state to the state that was just read.
    fn take_up(&mut self, config: Config) {
        let due = self.survey.due;
        self.context.config = config;
        self.reserve();
        self.survey.due = due;
        self.replies.clear();
        self.report.events.clear();
        self.report.history.forget_after(self.context.clock.frame);
        self.runtime.forget_refusals();
        self.output.forget(&self.context, &self.stubs, &self.hosted, &self.actors);
        self.runtime.hub.lock().refresh(self.scope());
    }

    /// Leaves a sound and empty world, after bytes that had the right checksum and yet made no sense.
    fn wipe(&mut self) {
        let (config, mut bytes) = (self.context.config, Vec::new());
        let empty = Self::new(self.context.city.clone(), config).expect("the config was checked");
        empty.write_core(&mut bytes);
        empty.write_entities(&mut bytes);
        let (mut from, was_active) = (Reader(&bytes), self.runtime.is_active);
        let read = self.read_core(&mut from).and_then(|()| self.read_entities(&mut from));
        read.expect("a world's own state can be read");
        (self.sources, self.runtime.is_active) = (empty.sources, was_active);
        self.schedule.systems.iter_mut().for_each(|system| system.queues.backlog.clear());
        self.runtime.commands.clear();
        self.take_up(config);
    }
}
