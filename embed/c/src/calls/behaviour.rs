//! Behaviour: its settings, and the tasks, route and personality of a stub.

use throng::persist::Recorder;

use super::world::{WORLDS, query};
use crate::boundary::failure::{Failure, guard};
use crate::boundary::params::{Out, Room, SizedIn, SizedOut};
use crate::mirror::all::*;

/// Returns the behaviour settings: budgets and tables. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_behaviour(world: WorldId, behaviour: SizedOut<Behaviour>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            behaviour.put("behaviour", held.lent.twin(held.world.behaviour(), held.axes))
        })
    })
}

/// Replaces the behaviour settings, between steps. Running tasks continue.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_behaviour(
    world: WorldId,
    behaviour: SizedIn<Behaviour>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.world.set_behaviour(behaviour.native("behaviour", &held.space())?)?;
            held.record(Recorder::behaviour_set);
            held.reserve();
            Ok(())
        })
    })
}

/// Lists a stub's tasks on all its trees, including tasks that ended in about the last second.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_tasks(
    world: WorldId,
    stub: Handle,
    room: Room<Assignment>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| room.fill((capacity, count), world.tasks(stub.into()), space))
    })
}

/// Lists the remaining lanes of a stub's route. Only the next 120 are known.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_route(
    world: WorldId,
    stub: Handle,
    room: Room<LaneId>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            room.fill((capacity, count), world.route(stub.into()).iter().copied(), space)
        })
    })
}

/// Returns a stub's personality.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_personality(
    world: WorldId,
    stub: Handle,
    personality: Out<Personality>,
) -> Found {
    guard(|| {
        query(world, |world, space| {
            personality.give(
                "personality",
                &world.personality(stub.into()).ok_or(Failure::not_found("stub"))?,
                space,
            )
        })
    })
}

/// Lists the nearest few people within 6 m of a stub. The list is kept only for a stub that is
/// reported, runs a routine or spreads panic.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_nearby(
    world: WorldId,
    stub: Handle,
    room: Room<Handle>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            room.fill((capacity, count), world.nearby(stub.into()).iter().copied(), space)
        })
    })
}
