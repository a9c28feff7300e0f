//! The buildings, doors, spots and walk areas of a baked city.

use super::city::{CITIES, query};
use crate::boundary::failure::{Failure, guard};
use crate::boundary::params::{In, Out, Room};
use crate::mirror::all::*;
use crate::mirror::{Space, ToRust};

/// Returns every building. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_buildings(city: CityId, buildings: Out<List<Building>>) -> Status {
    guard(|| {
        CITIES.write(city.0, |held| {
            let all = Vec::from_iter(held.city.buildings().cloned());
            buildings.open("buildings")?.put(held.lent.twin(&all, held.axes))
        })
    })
}

/// Lists every door.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_doors(
    city: CityId,
    room: Room<DoorId>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(city, |city, space| {
            room.fill((capacity, count), city.doors().map(|(id, _)| id), space)
        })
    })
}

/// Looks up a door.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_door(city: CityId, id: DoorId, door: Out<Door>) -> Found {
    guard(|| {
        query(city, |city, space| {
            door.give("door", city.door(id.native(space)?).ok_or(Failure::not_found("id"))?, space)
        })
    })
}

/// Returns the seats and the queue of a work point, if it has any. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_spot(city: CityId, id: WorkPointId, spot: Out<WorkSpot>) -> Found {
    guard(|| {
        CITIES.write(city.0, |held| {
            let found =
                held.city.spot(id.native(&Space::native())?).ok_or(Failure::not_found("id"))?;
            spot.open("spot")?.put(held.lent.twin(found, held.axes))
        })
    })
}

/// Lists the standing positions in a work point's queue, starting at the front.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_queue_places(
    city: CityId,
    id: WorkPointId,
    room: Room<Point>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(city, |city, space| {
            room.fill((capacity, count), city.queue_places(id.native(space)?), space)
        })
    })
}

/// Returns whether a point is on the ground of a walk area.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_is_on_walk_area(
    city: CityId,
    point: In<Point>,
    is_on: Out<Bool>,
) -> Status {
    guard(|| {
        query(city, |city, space| {
            is_on.give("is_on", &city.is_on_walk_area(point.native("point", space)?), space)
        })
    })
}

/// Returns whether a building is between two points.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_is_wall_between(
    city: CityId,
    from: In<Point>,
    to: In<Point>,
    is_between: Out<Bool>,
) -> Status {
    guard(|| {
        query(city, |city, space| {
            let (from, to) = (from.native("from", space)?, to.native("to", space)?);
            is_between.give("is_between", &city.is_wall_between(from, to), space)
        })
    })
}
