//! Questions about stubs, tokens and ledgers. Any number of threads may ask at once, between steps.

use super::world::ask;
use crate::boundary::failure::{Failure, Outcome, guard};
use crate::boundary::params::{In, Out, Room, check_list};
use crate::mirror::all::*;
use crate::mirror::{Space, ToRust};

/// The nearest that are found without allocating.
const FEW: usize = 64;

pub(super) fn in_box(low: &In<Point>, high: &In<Point>, space: &Space) -> Outcome<[[f64; 3]; 2]> {
    let (a, b): ([f64; 3], [f64; 3]) = (low.native("low", space)?, high.native("high", space)?);
    // A mirrored axis swaps the ends of its range. A NaN is kept, for the world to refuse.
    let ends =
        |axis: usize| if a[axis] > b[axis] { [b[axis], a[axis]] } else { [a[axis], b[axis]] };
    Ok([0, 1].map(|end| [0, 1, 2].map(|axis| ends(axis)[end])))
}

pub(super) fn nearest(
    world: &throng::World,
    point: &In<Point>,
    (room, capacity, count): (Room<Neighbour>, usize, Out<u64>),
    space: &Space,
) -> Outcome {
    check_list(std::ptr::dangling::<Neighbour>(), capacity as u64)?;
    let (mut few, mut many) = ([throng::Neighbour::default(); FEW], Vec::new());
    let slots = few.get_mut(..capacity).unwrap_or_else(|| {
        many.resize(capacity.min(world.stubs().count()), Default::default());
        &mut many
    });
    room.fill(
        (capacity, count),
        world.nearest_stubs(point.native("point", space)?, slots).iter().copied(),
        space,
    )
}

/// Looks up a stub, whether pending, living or retired, until it is removed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_stub(world: WorldId, handle: Handle, stub: Out<Stub>) -> Found {
    guard(|| {
        ask(world, |world, space| {
            stub.give(
                "stub",
                &world.stub(handle.into()).ok_or(Failure::not_found("handle"))?,
                space,
            )
        })
    })
}

/// The same, by id.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_stub_by_id(world: WorldId, id: StubId, stub: Out<Stub>) -> Found {
    guard(|| {
        ask(world, |world, space| {
            stub.give(
                "stub",
                &world.stub_by_id(throng::StubId(id.0)).ok_or(Failure::not_found("id"))?,
                space,
            )
        })
    })
}

/// Lists every stub on a lane, retired ones included until they are freed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_stubs(
    world: WorldId,
    room: Room<Stub>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| ask(world, |world, space| room.fill((capacity, count), world.stubs(), space)))
}

/// Lists the stubs within a distance of a point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_stubs_within(
    world: WorldId,
    centre: In<Point>,
    radius_m: f64,
    room: Room<Handle>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        ask(world, |world, space| {
            room.fill(
                (capacity, count),
                world.stubs_within(centre.native("centre", space)?, radius_m),
                space,
            )
        })
    })
}

/// Lists the stubs in the box between two opposite corners.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_stubs_in_box(
    world: WorldId,
    low: In<Point>,
    high: In<Point>,
    room: Room<Handle>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        ask(world, |world, space| {
            let [low, high] = in_box(&low, &high, space)?;
            room.fill((capacity, count), world.stubs_in_box(low, high), space)
        })
    })
}

/// Lists as many of the stubs nearest to a point as there is room for, nearest first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_nearest_stubs(
    world: WorldId,
    point: In<Point>,
    room: Room<Neighbour>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| ask(world, |world, space| nearest(world, &point, (room, capacity, count), space)))
}

/// Lists the stubs that are retired and not yet freed, in order of id.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_orphans(
    world: WorldId,
    room: Room<Orphan>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| ask(world, |world, space| room.fill((capacity, count), world.orphans(), space)))
}

/// Tells what a stub waits for: a vehicle that stands, or somebody at the kerb of a crossing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_wait(world: WorldId, stub: Handle, wait: Out<Wait>) -> Found {
    guard(|| {
        ask(world, |world, space| {
            wait.give("wait", &world.wait(stub.into()).ok_or(Failure::not_found("stub"))?, space)
        })
    })
}

/// Looks up the detail of any living vehicle, whatever its level.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_vehicle(
    world: WorldId,
    stub: Handle,
    vehicle: Out<VehicleDetail>,
) -> Found {
    guard(|| {
        ask(world, |world, space| {
            vehicle.give(
                "vehicle",
                &world.vehicle(stub.into()).ok_or(Failure::not_found("stub"))?,
                space,
            )
        })
    })
}

/// Gives the size of a vehicle with a look, be it a dot or a stub.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_vehicle_size(
    world: WorldId,
    look: u16,
    size: Out<VehicleSize>,
) -> Status {
    guard(|| {
        ask(world, |world, space| {
            let classes = world.classes();
            size.give(
                "size",
                &(classes.size_m(look), classes.of(look).mode == throng::Mode::Bus),
                space,
            )
        })
    })
}

/// Lists those of a vehicle's occupants who are stubs.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_occupants(
    world: WorldId,
    vehicle: Handle,
    room: Room<Handle>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        ask(world, |world, space| {
            room.fill((capacity, count), world.occupants(vehicle.into()), space)
        })
    })
}

/// Tells how far a token has come. An ended one is known for a while.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_token_status(
    world: WorldId,
    token: Token,
    status: Out<TokenStatus>,
) -> Found {
    guard(|| {
        ask(world, |world, space| {
            status.give(
                "status",
                &world.token_status(token.native(space)?).ok_or(Failure::not_found("token"))?,
                space,
            )
        })
    })
}

/// Gives the parts that actors of a tier are built with.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_tier_components(
    world: WorldId,
    tier: ActorTier,
    components: Out<Components>,
) -> Status {
    guard(|| {
        ask(world, |world, space| {
            components.give("components", &world.tier_components(tier.native(space)?), space)
        })
    })
}

/// Looks up a fragment's ledger.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_ledger(
    world: WorldId,
    fragment: FragmentId,
    ledger: Out<Ledger>,
) -> Found {
    guard(|| {
        ask(world, |world, space| {
            ledger.give(
                "ledger",
                &world.ledger(fragment.native(space)?).ok_or(Failure::not_found("fragment"))?,
                space,
            )
        })
    })
}

/// Tells what the signal of a connector or crossing shows, if it has one.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_signal(world: WorldId, lane: LaneId, light: Out<Light>) -> Found {
    guard(|| {
        ask(world, |world, space| {
            light.give(
                "light",
                &world.frame().signal(lane.into()).ok_or(Failure::not_found("lane"))?,
                space,
            )
        })
    })
}
