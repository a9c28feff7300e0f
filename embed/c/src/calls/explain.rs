//! Debugging queries that explain the state of the city. They change nothing, and add no work to a
//! step.

use super::queries::in_box;
use super::world::{WORLDS, query};
use crate::boundary::failure::{Failure, guard};
use crate::boundary::params::{In, Out, Room};
use crate::mirror::ToRust;
use crate::mirror::all::*;

/// Returns a lane's ledger, and the reason why no member is being spawned on the lane.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_explain_lane(
    world: WorldId,
    lane: LaneId,
    account: Out<LaneAccount>,
) -> Found {
    guard(|| {
        query(world, |world, space| {
            let found = world.explain_lane(lane.native(space)?);
            account.give("account", &found.ok_or(Failure::not_found("lane"))?, space)
        })
    })
}

/// Returns a cell's ledger for one kind.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_explain_cell(
    world: WorldId,
    cell: CellId,
    kind: Kind,
    account: Out<CellAccount>,
) -> Found {
    guard(|| {
        query(world, |world, space| {
            let found = world.explain_cell(cell.native(space)?, kind.native(space)?);
            account.give("account", &found.ok_or(Failure::not_found("cell"))?, space)
        })
    })
}

/// Returns the state that the host has set for a lane.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_lane_state(
    world: WorldId,
    lane: LaneId,
    state: Out<LaneState>,
) -> Found {
    guard(|| {
        query(world, |world, space| {
            let found = world.lane_state(lane.native(space)?);
            state.give("state", &found.ok_or(Failure::not_found("lane"))?, space)
        })
    })
}

/// Lists the last step's observers.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_observers(
    world: WorldId,
    room: Room<Observer>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| room.fill((capacity, count), world.observers().copied(), space))
    })
}

/// Returns the keyhole of one of the last step's observers, given by its index.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_keyhole(
    world: WorldId,
    observer: u32,
    kind: Kind,
    keyhole: Out<Keyhole>,
) -> Found {
    guard(|| {
        query(world, |world, space| {
            let found = world.keyhole(observer as usize, kind.native(space)?);
            keyhole.give("keyhole", &found.ok_or(Failure::not_found("observer"))?, space)
        })
    })
}

/// Returns a stub's score for getting an actor, and the parts of that score.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_score(world: WorldId, stub: Handle, score: Out<Score>) -> Found {
    guard(|| {
        query(world, |world, space| {
            let found = world.score(stub.into());
            score.give("score", &found.ok_or(Failure::not_found("stub"))?, space)
        })
    })
}

/// Returns the token of a stub's actor, if an actor has been requested.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_actor_token(
    world: WorldId,
    stub: Handle,
    token: Out<Token>,
) -> Found {
    guard(|| {
        query(world, |world, space| {
            let found = world.actor_token(stub.into());
            token.give("token", &found.ok_or(Failure::not_found("stub"))?, space)
        })
    })
}

/// Returns when, where and why a stub was last despawned, if that is still in the history.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_departure(
    world: WorldId,
    id: StubId,
    departure: Out<Happening>,
) -> Found {
    guard(|| {
        query(world, |world, space| {
            let found = world.departure(throng::StubId(id.0)).copied();
            departure.give("departure", &found.ok_or(Failure::not_found("id"))?, space)
        })
    })
}

/// Clears the history, and from now on keeps the last `count` despawns and as many other events. Zero
/// disables the history.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_keep_history(world: WorldId, count: u32) -> Status {
    guard(|| WORLDS.write(world.0, |held| Ok(held.world.keep_history(count)?)))
}

/// Lists a stub's events that are still in the history, oldest first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_history(
    world: WorldId,
    id: StubId,
    room: Room<Happening>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            room.fill((capacity, count), world.history(throng::StubId(id.0)).copied(), space)
        })
    })
}

/// Lists the despawns that are still in the history, latest first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_departures(
    world: WorldId,
    room: Room<Happening>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            room.fill((capacity, count), world.departures().copied(), space)
        })
    })
}

/// Lists a sample of the dots and stubs between two opposite corners, at any height: one in every
/// `one_in`, and every stub that has an actor. This call allocates.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_glimpse(
    world: WorldId,
    low: In<Point>,
    high: In<Point>,
    one_in: u32,
    room: Room<Glimpse>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            let (corners, mut seen) =
                (in_box(&low, &high, space)?.map(|[x, y, _]| [x, y]), Vec::new());
            world.glimpse(corners, one_in, |it| seen.push(it));
            room.fill((capacity, count), seen, space)
        })
    })
}
