//! Saves, regions, snapshots and recordings.

use throng::World;
use throng::persist::{FileError, Recorder, Recording};

use super::queries::in_box;
use super::world::{Held, WORLDS};
use crate::boundary::failure::{self, Failure, Outcome, guard};
use crate::boundary::params::{In, Items, Out, Room, SizedOut};
use crate::mirror::all::*;
use crate::mirror::{Space, ToC};

impl Held {
    fn open<N, T: ToC<N>>(
        &mut self,
        bytes: &[u8],
        out: Out<T>,
        open: fn(&mut World, &[u8]) -> Result<N, FileError>,
    ) -> Outcome {
        let (place, opened) = (out.open("result")?, open(&mut self.world, bytes)?);
        self.record(|recorder, _| recorder.opened(bytes));
        self.reserve();
        place.put(self.lent.twin(&opened, self.axes))
    }
}

/// Lends a save: the hour and the savable stubs.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_save(world: WorldId, bytes: Out<List<u8>>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| held.lent.give_bytes(bytes.open("bytes")?, held.world.save()?))
    })
}

/// Resets the world, and puts a save's hour and stubs in it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_load(
    world: WorldId,
    bytes: Items<u8>,
    byte_count: usize,
    loaded: Out<Loaded>,
) -> Status {
    guard(|| {
        WORLDS
            .write(world.0, |held| held.open(bytes.get("bytes", byte_count)?, loaded, World::load))
    })
}

/// Takes the stubs out of the box between two opposite corners, and lends them as bytes.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_export_region(
    world: WorldId,
    low: In<Point>,
    high: In<Point>,
    bytes: Out<List<u8>>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (place, [low, high]) = (bytes.open("bytes")?, in_box(&low, &high, &held.space())?);
            let region = held.world.export_region(low, high)?;
            held.record(|recorder, _| recorder.exported(low, high));
            held.lent.give_bytes(place, region)
        })
    })
}

/// Takes in such stubs: all of them, or none if any id is here already.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_import_region(
    world: WorldId,
    bytes: Items<u8>,
    byte_count: usize,
    loaded: Out<Loaded>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.open(bytes.get("bytes", byte_count)?, loaded, World::import_region)
        })
    })
}

/// Lends a snapshot: the whole state, the settings and the demand.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_snapshot(world: WorldId, bytes: Out<List<u8>>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let place = bytes.open("bytes")?;
            held.world.snapshot(&mut held.lent.bytes)?;
            place.put(List::lend(&held.lent.bytes))
        })
    })
}

/// Goes back, or forward, to a snapshot. The world must have its city, and the same types, systems and
/// routines. Do not restore what a stranger could have forged.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_restore(
    world: WorldId,
    bytes: Items<u8>,
    byte_count: usize,
    restored: Out<Restored>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.open(bytes.get("bytes", byte_count)?, restored, World::restore)
        })
    })
}

/// Records every later call that changes the world, but for those on components and cells. Hashes are
/// taken every so many steps, or with zero only at the end. The note is kept for the host.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_start_recording(
    world: WorldId,
    hash_every: u32,
    note: Items<u8>,
    note_count: usize,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            if held.recorder.is_some() || held.published.is_under_way {
                return Err(Failure::new(
                    failure::Status::OutOfTurn,
                    "world",
                    "is being recorded or stepped",
                ));
            }
            held.recorder =
                Some(Recorder::new(&held.world, hash_every, note.get("note", note_count)?)?);
            Ok(())
        })
    })
}

/// Ends that, and lends the recording.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_finish_recording(world: WorldId, bytes: Out<List<u8>>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (place, is_between_steps) = (bytes.open("bytes")?, !held.published.is_under_way);
            let late = Failure::new(
                failure::Status::OutOfTurn,
                "world",
                "is not being recorded, or is being stepped",
            );
            let recorder = held.recorder.take_if(|_| is_between_steps).ok_or(late)?;
            held.lent.give_bytes(place, recorder.finish(&held.world))
        })
    })
}

/// Gives the config that a recording's world is to be created with.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recording_config(
    bytes: Items<u8>,
    byte_count: usize,
    config: SizedOut<Config>,
) -> Status {
    guard(|| {
        config.put(
            "config",
            ToC::of(&Recording::open(bytes.get("bytes", byte_count)?)?.config(), &Space::native()),
        )
    })
}

/// Copies a recording's note.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recording_note(
    bytes: Items<u8>,
    byte_count: usize,
    room: Room<u8>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        room.fill(
            (capacity, count),
            Recording::open(bytes.get("bytes", byte_count)?)?.note().iter().copied(),
            &Space::native(),
        )
    })
}

/// Plays a recording into a new world that has its config and city, and the same systems and routines.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_replay(
    world: WorldId,
    bytes: Items<u8>,
    byte_count: usize,
    replayed: Out<Replayed>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (place, recording) =
                (replayed.open("replayed")?, Recording::open(bytes.get("bytes", byte_count)?)?);
            let replayed = recording.replay(&mut held.world, |_| {});
            held.reserve();
            place.put(held.lent.twin(&replayed?, held.axes))
        })
    })
}

/// Lends the components and phases of these stubs and entities, and the resources if asked, in a form
/// that opens after their declarations have changed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_save_components(
    world: WorldId,
    handles: Items<Handle>,
    handle_count: usize,
    with_resources: Bool,
    bytes: Out<List<u8>>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (place, handles) =
                (bytes.open("bytes")?, handles.native("handles", handle_count, &held.space())?);
            held.lent
                .give_bytes(place, held.world.save_components(&handles, with_resources.0 != 0)?)
        })
    })
}

/// Loads those: all, or none. The first rows go `onto` these stubs or entities, and the rest become new
/// entities, at the next sync point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_load_components(
    world: WorldId,
    bytes: Items<u8>,
    byte_count: usize,
    onto: Items<Handle>,
    onto_count: usize,
    loaded: Out<LoadedComponents>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (place, onto) =
                (loaded.open("loaded")?, onto.native("onto", onto_count, &held.space())?);
            let loaded = held.world.load_components(bytes.get("bytes", byte_count)?, &onto)?;
            place.put(held.lent.twin(&loaded, held.axes))
        })
    })
}
