//! Vehicle classes and lines.

use std::sync::LazyLock;

use super::city::CITIES;
use super::world::ask;
use crate::boundary::failure::{Failure, guard};
use crate::boundary::params::Out;
use crate::mirror::all::*;
use crate::mirror::{Kept, Space, ToC, ToRust};

/// The built-in classes, with the memory that they point to.
static TOWN: LazyLock<(Vec<VehicleClass>, Kept)> = LazyLock::new(|| {
    let space = Space::native();
    let twins = throng::VehicleClass::town().iter().map(|class| ToC::of(class, &space)).collect();
    (twins, space.into_kept())
});

/// Lends every built-in class, for as long as the library is loaded: `car`, `bus`, `van`, `lorry`,
/// `lorry_with_trailer`, `motorbike`, `bicycle` and `tram`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_town_classes(classes: Out<List<VehicleClass>>) -> Status {
    guard(|| classes.open("classes")?.put(List::lend(&TOWN.0)))
}

/// Gives the number of the class that a vehicle with a look has.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_class_of(world: WorldId, look: u16, number: Out<u8>) -> Status {
    guard(|| {
        ask(world, |world, space| number.give("number", &world.classes().number_of(look), space))
    })
}

/// Gives a look of a class, for a spawn. `seed` varies it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_look_for(
    world: WorldId,
    number: u8,
    seed: u16,
    look: Out<u16>,
) -> Found {
    guard(|| {
        ask(world, |world, space| {
            look.give(
                "look",
                &world.classes().look_for(number, seed).ok_or(Failure::not_found("number"))?,
                space,
            )
        })
    })
}

/// Tells whether a tram holds ground that a lane crosses, so that a level crossing's barrier should be down.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_is_closed_for_tram(
    world: WorldId,
    lane: LaneId,
    is_closed: Out<Bool>,
) -> Status {
    guard(|| {
        ask(world, |world, space| {
            is_closed.give(
                "is_closed",
                &world.frame().is_closed_for_tram(lane.native(space)?),
                space,
            )
        })
    })
}

/// Lends the lines, with their timetables.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_lines(city: CityId, lines: Out<List<Service>>) -> Status {
    guard(|| {
        CITIES.write(city.0, |held| {
            lines.open("lines")?.put(held.lent.twin(&held.city.lines().to_vec(), held.axes))
        })
    })
}

/// Gives where a line's timetable puts a trip's vehicle at a time, if it is under way.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_line_position(
    city: CityId,
    line: u32,
    trip: u64,
    time_seconds: f64,
    position: Out<Point>,
) -> Found {
    guard(|| {
        super::city::ask(city, |city, space| {
            let service = city.lines().get(line as usize).ok_or(Failure::not_found("line"))?;
            position.give(
                "position",
                &service.position_at(trip, time_seconds).ok_or(Failure::not_found("trip"))?,
                space,
            )
        })
    })
}

/// Tells whether a lane admits the vehicles of a mode.
#[unsafe(no_mangle)]
pub extern "C" fn throng_city_lane_is_for(
    city: CityId,
    lane: LaneId,
    mode: Mode,
    is_for: Out<Bool>,
) -> Found {
    guard(|| {
        super::city::ask(city, |city, space| {
            let lane = city.lane(lane.native(space)?).ok_or(Failure::not_found("lane"))?;
            is_for.give("is_for", &lane.is_for(mode.native(space)?), space)
        })
    })
}
