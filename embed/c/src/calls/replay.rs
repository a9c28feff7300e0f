//! Recording, replaying, and the state hashes that replays are checked with.

use throng::persist::{Recorder, Recording};

use super::city::CITIES;
use super::world::{Held, WORLDS, query};
use crate::boundary::failure::{self, Failure, Outcome, guard};
use crate::boundary::params::{Items, Out, Room, SizedOut};
use crate::mirror::all::*;
use crate::mirror::{Space, ToC};

impl Held {
    pub(super) fn check_is_idle(&self) -> Outcome {
        if self.recorder.is_some() || self.published.is_stepping {
            return Err(Failure::new(
                failure::Status::OutOfTurn,
                "world",
                "is being recorded or stepped",
            ));
        }
        Ok(())
    }

    fn open_recording<'a>(&self, bytes: &'a [u8]) -> Outcome<Recording<'a>> {
        let recording = Recording::open(bytes)?;
        Ok(match self.replay_cells.clone() {
            Some(city) => recording.with_cells(move |cell| city.copy_cell(cell)),
            None => recording,
        })
    }
}

fn no_replay() -> Failure {
    Failure::new(failure::Status::OutOfTurn, "world", "has started no replay")
}

/// Starts recording every call that changes the world, except calls on components. Hashes are recorded
/// every `hash_every` steps; with zero, only at the end. The note is stored in the recording for the
/// host's use.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_start_recording(
    world: WorldId,
    hash_every: u32,
    note: Items<u8>,
    note_count: usize,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.check_is_idle()?;
            held.recorder =
                Some(Recorder::new(&held.world, hash_every, note.get("note", note_count)?)?);
            Ok(())
        })
    })
}

/// Stops recording, and returns the recording's bytes. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_finish_recording(world: WorldId, bytes: Out<List<u8>>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (place, is_between_steps) = (bytes.open("bytes")?, !held.published.is_stepping);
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

/// Returns the config to create a world with, in order to replay a recording.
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

/// Sets the baked city from which later replays copy the cells that their recordings add.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_replay_cells(world: WorldId, from: CityId) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.replay_cells = Some(CITIES.read(from.0, |from| Ok(from.city.clone()))?);
            Ok(())
        })
    })
}

/// Replays a whole recording. The world must be new, and have the recording's config and city, and the
/// same systems and routines.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_replay(
    world: WorldId,
    bytes: Items<u8>,
    byte_count: usize,
    replayed: Out<Replayed>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.check_is_idle()?;
            let (place, recording) =
                (replayed.open("replayed")?, held.open_recording(bytes.get("bytes", byte_count)?)?);
            let replayed = recording.replay(&mut held.world, |_| {});
            held.reserve();
            place.put(held.lent.twin(&replayed?, held.axes))
        })
    })
}

/// Prepares to replay a recording one step at a time. The bytes are copied.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_start_replay(
    world: WorldId,
    bytes: Items<u8>,
    byte_count: usize,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.check_is_idle()?;
            held.player =
                Some(held.open_recording(bytes.get("bytes", byte_count)?)?.player(&held.world)?);
            Ok(())
        })
    })
}

/// Begins the replay's next step. End it with `throng_world_end`. Finds nothing after the last step, or
/// once the hashes differ.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_begin_replayed(world: WorldId) -> Found {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.check_is_idle()?;
            let has_begun = held.player.as_mut().ok_or_else(no_replay)?.begin(&mut held.world);
            held.reserve();
            has_begun?.then(|| held.published.accept_replayed()).ok_or(Failure::not_found("step"))
        })
    })
}

/// Returns the result so far of a step-by-step replay.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_replayed(world: WorldId, replayed: Out<Replayed>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let outcome = held.player.as_ref().ok_or_else(no_replay)?.outcome();
            replayed.open("replayed")?.put(held.lent.twin(outcome, held.axes))
        })
    })
}

/// Returns a hash of the whole state. The same seed and inputs give the same hash on every machine.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_state_hash(world: WorldId, hash: Out<u64>) -> Status {
    guard(|| query(world, |world, space| hash.give("hash", &world.state_hash(), space)))
}

/// Checks the world's internal indices and invariants, between steps. If one is broken, the status is
/// `THRONG_STATUS_INVALID` and the message names it. The call changes nothing and allocates nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_validate(world: WorldId) -> Status {
    guard(|| query(world, |world, _| Ok(world.validate()?)))
}

/// Lists the hash of every column of the state, in a fixed order. Use it to find where two runs
/// diverge.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_column_hashes(
    world: WorldId,
    room: Room<ColumnHash>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            let mut hashes = Vec::new();
            world.column_hashes(|table, column, hash| hashes.push((table, column, hash)));
            room.fill((capacity, count), hashes, space)
        })
    })
}
