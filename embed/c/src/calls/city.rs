//! Baked cities.

use std::sync::Arc;

use throng::City;

use super::lending::Lent;
use crate::boundary::failure::{Failure, Outcome, guard};
use crate::boundary::objects::Objects;
use crate::boundary::params::{In, Out, Room};
use crate::mirror::all::*;
use crate::mirror::{Space, ToRust};

pub(super) struct Held {
    pub city: Arc<City>,
    pub axes: throng::Axes,
    pub lent: Lent,
}

pub(super) static CITIES: Objects<Held> = Objects::new("city");

pub(super) fn add_city(
    city: Out<CityId>,
    axes: throng::Axes,
    make: impl FnOnce() -> Outcome<Arc<City>>,
) -> Outcome {
    city.open("city")?.put(CityId(CITIES.add(Held { city: make()?, axes, lent: Lent::default() })))
}

pub(super) fn query(city: CityId, body: impl FnOnce(&City, &Space) -> Outcome) -> Outcome {
    CITIES.read(city.0, |held| body(&held.city, &Space::new(held.axes)))
}

fn find(city: &City, lane: LaneId) -> Outcome<throng::city::Lane<'_>> {
    city.lane(lane.into()).ok_or(Failure::not_found("lane"))
}

/// Destroys a city. Worlds that were created from it keep working.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_destroy(city: CityId) -> Status {
    guard(|| CITIES.destroy(city.0))
}

/// Returns a city's bounds, zones and sizes. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_info(city: CityId, info: Out<CityInfo>) -> Status {
    guard(|| {
        CITIES.write(city.0, |held| info.open("info")?.put(held.lent.twin(&*held.city, held.axes)))
    })
}

/// Lists every lane.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_lanes(
    city: CityId,
    room: Room<Lane>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| query(city, |city, space| room.fill((capacity, count), city.lanes(), space)))
}

/// Lists the lanes of every cell that is at least partly within a distance of a point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_lanes_around(
    city: CityId,
    point: In<Point>,
    radius_m: f64,
    room: Room<Lane>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(city, |city, space| {
            let [x, y, _] = point.native("point", space)?;
            room.fill((capacity, count), city.lanes_around([x, y], radius_m), space)
        })
    })
}

/// Looks up a lane.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_lane(city: CityId, id: LaneId, lane: Out<Lane>) -> Found {
    guard(|| query(city, |city, space| lane.give("lane", &find(city, id)?, space)))
}

/// Lists the lanes that follow a lane.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_lanes_after(
    city: CityId,
    lane: LaneId,
    room: Room<LaneId>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(city, |city, space| room.fill((capacity, count), find(city, lane)?.next(), space))
    })
}

/// Lists the connectors and crossings that cross a lane, or merge with it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_lane_conflicts(
    city: CityId,
    lane: LaneId,
    room: Room<LaneId>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(city, |city, space| {
            room.fill((capacity, count), find(city, lane)?.conflicts().iter().copied(), space)
        })
    })
}

/// Lists the fragments (straight pieces) of a lane, in the order of travel.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_lane_fragments(
    city: CityId,
    lane: LaneId,
    room: Room<Fragment>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(city, |city, space| {
            room.fill((capacity, count), find(city, lane)?.fragments(), space)
        })
    })
}

/// Finds the nearest point on a lane, within a distance, where a member of the given kind can be
/// placed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_nearest_lane(
    city: CityId,
    point: In<Point>,
    kind: Kind,
    radius_m: f64,
    nearest: Out<LanePoint>,
) -> Found {
    guard(|| {
        query(city, |city, space| {
            let found =
                city.nearest_lane(point.native("point", space)?, kind.native(space)?, radius_m);
            nearest.give("nearest", &found.ok_or(Failure::not_found("point"))?, space)
        })
    })
}

/// Lists the cells that are not empty.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_cells(
    city: CityId,
    room: Room<CellId>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| query(city, |city, space| room.fill((capacity, count), city.cells(), space)))
}

/// Returns the cell that contains a point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_cell_at(city: CityId, point: In<Point>, cell: Out<CellId>) -> Status {
    guard(|| {
        query(city, |_, space| {
            let [x, y, _] = point.native("point", space)?;
            cell.give("cell", &throng::city::CellId::at(x, y), space)
        })
    })
}

/// Returns the centre of a cell. A cell is a 256 m square.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_cell_centre(
    city: CityId,
    cell: CellId,
    centre: Out<Point>,
) -> Status {
    guard(|| {
        query(city, |_, space| {
            let [x, y] = cell.native(space)?.centre();
            centre.give("centre", &[x, y, 0.0], space)
        })
    })
}

/// Lists every work point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_work_points(
    city: CityId,
    room: Room<WorkPointId>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(city, |city, space| {
            room.fill((capacity, count), city.work_points().map(|(id, _)| id), space)
        })
    })
}

/// Looks up a work point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_work_point(
    city: CityId,
    id: WorkPointId,
    work_point: Out<WorkPoint>,
) -> Found {
    guard(|| {
        query(city, |city, space| {
            let found = city.work_point(id.native(space)?).ok_or(Failure::not_found("id"))?;
            work_point.give("work_point", found, space)
        })
    })
}
