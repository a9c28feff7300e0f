//! Queries about stubs, tokens and ledgers. Any number of threads may run them at once, between steps.

use super::world::query;
use crate::boundary::failure::{Failure, Outcome, guard};
use crate::boundary::params::{In, Out, Room, check_list};
use crate::mirror::all::*;
use crate::mirror::{Space, ToRust};

/// The maximum number of nearest stubs that can be found without allocating.
const MAX_NEAREST_ON_STACK: usize = 64;

pub(super) fn in_box(low: &In<Point>, high: &In<Point>, space: &Space) -> Outcome<[[f64; 3]; 2]> {
    let (a, b): ([f64; 3], [f64; 3]) = (low.native("low", space)?, high.native("high", space)?);
    // A mirrored axis swaps the ends of its range. NaN is passed on, for the world to reject.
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
    let (mut few, mut many) = ([throng::Neighbour::default(); MAX_NEAREST_ON_STACK], Vec::new());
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

/// Looks up a stub by handle. Pending, live and retired stubs are all found, until they are removed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_stub(world: WorldId, handle: Handle, stub: Out<Stub>) -> Found {
    guard(|| {
        query(world, |world, space| {
            stub.give(
                "stub",
                &world.stub(handle.into()).ok_or(Failure::not_found("handle"))?,
                space,
            )
        })
    })
}

/// Looks up a stub by id. Pending, live and retired stubs are all found, until they are removed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_stub_by_id(world: WorldId, id: StubId, stub: Out<Stub>) -> Found {
    guard(|| {
        query(world, |world, space| {
            stub.give(
                "stub",
                &world.stub_by_id(throng::StubId(id.0)).ok_or(Failure::not_found("id"))?,
                space,
            )
        })
    })
}

/// Lists every stub that is on a lane, including retired stubs that have not been freed yet.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_stubs(
    world: WorldId,
    room: Room<Stub>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| query(world, |world, space| room.fill((capacity, count), world.stubs(), space)))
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
        query(world, |world, space| {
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
        query(world, |world, space| {
            let [low, high] = in_box(&low, &high, space)?;
            room.fill((capacity, count), world.stubs_in_box(low, high), space)
        })
    })
}

/// Lists the stubs nearest to a point, nearest first, up to the capacity.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_nearest_stubs(
    world: WorldId,
    point: In<Point>,
    room: Room<Neighbour>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| query(world, |world, space| nearest(world, &point, (room, capacity, count), space)))
}

/// Lists the stubs that are retired and not yet freed, in order of id.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_orphans(
    world: WorldId,
    room: Room<Orphan>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| query(world, |world, space| room.fill((capacity, count), world.orphans(), space)))
}

/// Returns what a stub is waiting for, if it is a stopped vehicle or a pedestrian at the kerb of a
/// crossing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_wait(world: WorldId, stub: Handle, wait: Out<Wait>) -> Found {
    guard(|| {
        query(world, |world, space| {
            wait.give("wait", &world.wait(stub.into()).ok_or(Failure::not_found("stub"))?, space)
        })
    })
}

/// Returns the details of a live vehicle, at any vehicle level.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_vehicle(
    world: WorldId,
    stub: Handle,
    vehicle: Out<VehicleDetail>,
) -> Found {
    guard(|| {
        query(world, |world, space| {
            vehicle.give(
                "vehicle",
                &world.vehicle(stub.into()).ok_or(Failure::not_found("stub"))?,
                space,
            )
        })
    })
}

/// Returns the size of a vehicle with the given look. It applies to both dots and stubs.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_vehicle_size(
    world: WorldId,
    look: u16,
    size: Out<VehicleSize>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            let classes = world.classes();
            size.give(
                "size",
                &(classes.size_m(look), classes.of(look).mode == throng::Mode::Bus),
                space,
            )
        })
    })
}

/// Lists the occupants of a vehicle that are stubs.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_occupants(
    world: WorldId,
    vehicle: Handle,
    room: Room<Handle>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            room.fill((capacity, count), world.occupants(vehicle.into()), space)
        })
    })
}

/// Returns a token's status. A token that has ended can still be looked up for a while.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_token_status(
    world: WorldId,
    token: Token,
    status: Out<TokenStatus>,
) -> Found {
    guard(|| {
        query(world, |world, space| {
            status.give(
                "status",
                &world.token_status(token.native(space)?).ok_or(Failure::not_found("token"))?,
                space,
            )
        })
    })
}

/// Returns the parts that actors of a tier are built with.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_tier_components(
    world: WorldId,
    tier: ActorTier,
    components: Out<Components>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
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
        query(world, |world, space| {
            ledger.give(
                "ledger",
                &world.ledger(fragment.native(space)?).ok_or(Failure::not_found("fragment"))?,
                space,
            )
        })
    })
}

/// Returns the signal light of a connector or crossing, if it has a signal.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_signal(world: WorldId, lane: LaneId, light: Out<Light>) -> Found {
    guard(|| {
        query(world, |world, space| {
            light.give(
                "light",
                &world.frame().signal(lane.into()).ok_or(Failure::not_found("lane"))?,
                space,
            )
        })
    })
}
