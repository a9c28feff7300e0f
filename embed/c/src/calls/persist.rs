//! Saves, regions and snapshots.

use throng::World;
use throng::persist::FileError;

use super::queries::in_box;
use super::world::{Held, WORLDS};
use crate::boundary::failure::{Outcome, guard};
use crate::boundary::params::{In, Items, Out};
use crate::mirror::ToC;
use crate::mirror::all::*;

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

/// Returns a save: the hour, the state that scripts have set, and the savable stubs with their
/// components. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_save(world: WorldId, bytes: Out<List<u8>>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| held.lent.give_bytes(bytes.open("bytes")?, held.world.save()?))
    })
}

/// Resets the world, and loads a save into it. Register components and set the demand first.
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

/// Removes the stubs in the box between two opposite corners, and returns them as the bytes of a
/// region. The result is borrowed.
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

/// Adds the stubs of an exported region: all of them, or none if any of their ids is already in the
/// world.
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

/// Returns a snapshot: the whole state, the settings and the demand. The result is borrowed.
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

/// Restores a snapshot, which may be earlier or later than the current state. The world must have the
/// snapshot's city, and the same types, systems and routines. A failure leaves the world unchanged.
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

/// Saves the components and phases of the given stubs and entities, and optionally the resources. The
/// bytes can be loaded even after the types' declarations have changed. The result is borrowed.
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

/// Loads saved components: all of them, or none. The first rows are applied to the stubs or entities in
/// `onto`, and the remaining rows become new entities, at the next sync point.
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
