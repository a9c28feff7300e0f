//! Vehicle classes and lines.

use std::sync::LazyLock;

use super::city::CITIES;
use super::world::query;
use crate::boundary::failure::{Failure, guard};
use crate::boundary::params::Out;
use crate::mirror::all::*;
use crate::mirror::{Space, Storage, ToC, ToRust};

/// The built-in classes, with the memory that they point to.
static TOWN: LazyLock<(Vec<VehicleClass>, Storage)> = LazyLock::new(|| {
    let space = Space::native();
    let twins = throng::VehicleClass::town().iter().map(|class| ToC::of(class, &space)).collect();
    (twins, space.into_storage())
});

/// Returns every built-in vehicle class: `car`, `bus`, `van`, `lorry`, `lorry_with_trailer`,
/// `motorbike`, `bicycle` and `tram`. The list is valid while the library is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn throng_town_classes(classes: Out<List<VehicleClass>>) -> Status {
    guard(|| classes.open("classes")?.put(List::lend(&TOWN.0)))
}

/// Returns the class number of a vehicle with the given look.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_class_of(world: WorldId, look: u16, number: Out<u8>) -> Status {
    guard(|| {
        query(world, |world, space| number.give("number", &world.classes().number_of(look), space))
    })
}

/// Returns a look of the given class, for use in a spawn. Different seeds vary the look.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_look_for(
    world: WorldId,
    number: u8,
    seed: u16,
    look: Out<u16>,
) -> Found {
    guard(|| {
        query(world, |world, space| {
            look.give(
                "look",
                &world.classes().look_for(number, seed).ok_or(Failure::not_found("number"))?,
                space,
            )
        })
    })
}

/// Returns whether a tram has reserved ground that a lane crosses, so that a level crossing's barrier
/// should be down.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_is_closed_for_tram(
    world: WorldId,
    lane: LaneId,
    is_closed: Out<Bool>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            is_closed.give(
                "is_closed",
                &world.frame().is_closed_for_tram(lane.native(space)?),
                space,
            )
        })
    })
}

/// Returns the lines and their timetables. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_lines(city: CityId, lines: Out<List<Service>>) -> Status {
    guard(|| {
        CITIES.write(city.0, |held| {
            lines.open("lines")?.put(held.lent.twin(&held.city.lines().to_vec(), held.axes))
        })
    })
}

/// Returns the timetabled position of a trip's vehicle at a time, if the trip is running then.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_line_position(
    city: CityId,
    line: u32,
    trip: u64,
    time_seconds: f64,
    position: Out<Point>,
) -> Found {
    guard(|| {
        super::city::query(city, |city, space| {
            let service = city.lines().get(line as usize).ok_or(Failure::not_found("line"))?;
            position.give(
                "position",
                &service.position_at(trip, time_seconds).ok_or(Failure::not_found("trip"))?,
                space,
            )
        })
    })
}

/// Returns whether a lane admits vehicles of the given mode.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_lane_is_for(
    city: CityId,
    lane: LaneId,
    mode: Mode,
    is_for: Out<Bool>,
) -> Found {
    guard(|| {
        super::city::query(city, |city, space| {
            let lane = city.lane(lane.native(space)?).ok_or(Failure::not_found("lane"))?;
            is_for.give("is_for", &lane.is_for(mode.native(space)?), space)
        })
    })
}
