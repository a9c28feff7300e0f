//! Why the city is as it is. Asking changes nothing, and no step does any work for it.

use super::queries::in_box;
use super::world::{WORLDS, ask};
use crate::boundary::failure::{Failure, guard};
use crate::boundary::params::{In, Out, Room};
use crate::mirror::ToRust;
use crate::mirror::all::*;

/// Tells a lane's ledger, and why nobody is being added to it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_explain_lane(
    world: WorldId,
    lane: LaneId,
    account: Out<LaneAccount>,
) -> Found {
    guard(|| {
        ask(world, |world, space| {
            let found = world.explain_lane(lane.native(space)?);
            account.give("account", &found.ok_or(Failure::not_found("lane"))?, space)
        })
    })
}

/// Tells a cell's ledger for a kind.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_explain_cell(
    world: WorldId,
    cell: CellId,
    kind: Kind,
    account: Out<CellAccount>,
) -> Found {
    guard(|| {
        ask(world, |world, space| {
            let found = world.explain_cell(cell.native(space)?, kind.native(space)?);
            account.give("account", &found.ok_or(Failure::not_found("cell"))?, space)
        })
    })
}

/// Tells what the host has set a lane to.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_lane_state(
    world: WorldId,
    lane: LaneId,
    state: Out<LaneState>,
) -> Found {
    guard(|| {
        ask(world, |world, space| {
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
        ask(world, |world, space| room.fill((capacity, count), world.observers().copied(), space))
    })
}

/// Tells the keyhole of one of the last step's observers, by index.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_keyhole(
    world: WorldId,
    observer: u32,
    kind: Kind,
    keyhole: Out<Keyhole>,
) -> Found {
    guard(|| {
        ask(world, |world, space| {
            let found = world.keyhole(observer as usize, kind.native(space)?);
            keyhole.give("keyhole", &found.ok_or(Failure::not_found("observer"))?, space)
        })
    })
}

/// Tells how much a stub deserves an actor, and why.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_score(world: WorldId, stub: Handle, score: Out<Score>) -> Found {
    guard(|| {
        ask(world, |world, space| {
            let found = world.score(stub.into());
            score.give("score", &found.ok_or(Failure::not_found("stub"))?, space)
        })
    })
}

/// Tells the token of a stub's actor, if one has been asked for.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_actor_token(
    world: WorldId,
    stub: Handle,
    token: Out<Token>,
) -> Found {
    guard(|| {
        ask(world, |world, space| {
            let found = world.actor_token(stub.into());
            token.give("token", &found.ok_or(Failure::not_found("stub"))?, space)
        })
    })
}

/// Tells when, where and why a stub last left, if that is still kept.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_departure(
    world: WorldId,
    id: StubId,
    departure: Out<Happening>,
) -> Found {
    guard(|| {
        ask(world, |world, space| {
            let found = world.departure(throng::StubId(id.0)).copied();
            departure.give("departure", &found.ok_or(Failure::not_found("id"))?, space)
        })
    })
}

/// Starts afresh to keep the last so many departures, and as many other events. Zero keeps none.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_keep_history(world: WorldId, count: u32) -> Status {
    guard(|| WORLDS.write(world.0, |held| Ok(held.world.keep_history(count)?)))
}

/// Lists what is kept of a stub's events, oldest first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_history(
    world: WorldId,
    id: StubId,
    room: Room<Happening>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        ask(world, |world, space| {
            room.fill((capacity, count), world.history(throng::StubId(id.0)).copied(), space)
        })
    })
}

/// Lists the departures that are kept, latest first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_departures(
    world: WorldId,
    room: Room<Happening>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        ask(world, |world, space| room.fill((capacity, count), world.departures().copied(), space))
    })
}

/// Lists one in so many of the dots and stubs between two opposite corners, at any height, and all
/// who have actors. It allocates.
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
        ask(world, |world, space| {
            let (corners, mut seen) =
                (in_box(&low, &high, space)?.map(|[x, y, _]| [x, y]), Vec::new());
            world.glimpse(corners, one_in, |it| seen.push(it));
            room.fill((capacity, count), seen, space)
        })
    })
}
