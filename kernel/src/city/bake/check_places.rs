//! Rejects buildings, doors and spots whose values are out of range.

use glam::DVec3;

use super::BakeError;
use super::check::on_grid;
use crate::city::{Building, CityPlan, Door, Spot};

const MAX_RING_CORNERS: usize = 10_000;
const MAX_BUILDING_M: f64 = 2000.0;
/// Twice the total of a dense city 100 km across. It bounds the work that a small file can cause.
const MAX_WALLS_M: f64 = 2.0e9;
/// A spot's seats and queue places are tracked in the bits of one word.
const MAX_PLACES: usize = u64::BITS as usize;
const MAX_SPOT_M: f64 = 30.0;
const MAX_QUEUE_M: f64 = 60.0;
const OFF_GRID: &str = "must lie within 65 km of the origin on each axis";

type Rule = (bool, &'static str);

fn first_broken<const N: usize>(rules: [Rule; N]) -> Option<&'static str> {
    rules.into_iter().find(|(holds, _)| !holds).map(|(_, problem)| problem)
}

pub(super) fn places(plan: &CityPlan) -> Result<(), BakeError> {
    let buildings = plan.buildings.iter().map(|it| ("building", it.id, building(it)));
    let doors = plan.doors.iter().map(|it| ("door", it.id, door(it)));
    let spots = plan.spots.iter().map(|it| ("spot", it.id, spot(it)));
    let mut faults = buildings.chain(doors).chain(spots);
    if let Some((what, id, Some(problem))) = faults.find(|(.., problem)| problem.is_some()) {
        return Err(BakeError::Place { what, id, problem });
    }
    let sides = plan.buildings.iter().flat_map(Building::rings).flat_map(|ring| ring.windows(2));
    match sides.map(|it| DVec3::from(it[0]).distance(it[1].into())).sum::<f64>() > MAX_WALLS_M {
        true => Err(BakeError::Plan("a city has at most 2,000,000 km of walls")),
        false => Ok(()),
    }
}

fn is_within(point: &[f64; 3], centre: Option<&[f64; 3]>, radius_m: f64) -> bool {
    centre.is_some_and(|&centre| DVec3::from(*point).distance(centre.into()) <= radius_m)
}

fn building(building: &Building) -> Option<&'static str> {
    let (corners, first) = (|| building.rings().flatten(), building.footprint.first());
    first_broken([
        (
            building.rings().all(|ring| (3..=MAX_RING_CORNERS).contains(&ring.len())),
            "footprint and courtyards must each have from 3 to 10,000 corners",
        ),
        (corners().all(on_grid), OFF_GRID),
        (corners().all(|it| is_within(it, first, MAX_BUILDING_M)), "must be at most 2 km across"),
        (
            building.height_m > 0.0 && building.height_m <= 1000.0,
            "height_m must be above 0, up to 1,000",
        ),
        (
            (0.0..building.height_m).contains(&building.clearance_m),
            "clearance_m must be from 0 to below height_m",
        ),
    ])
}

fn door(door: &Door) -> Option<&'static str> {
    first_broken([
        (on_grid(&door.position), OFF_GRID),
        (door.heading.is_finite(), "heading must be a number"),
        ((0.6..=20.0).contains(&door.width_m), "width_m must be from 0.6 to 20"),
        ((0.5..=10.0).contains(&door.depth_m), "depth_m must be from 0.5 to 10"),
        ((0.0..=100.0).contains(&door.busyness), "busyness must be from 0 to 100"),
    ])
}

fn spot(spot: &Spot) -> Option<&'static str> {
    let (first, [min, max]) = (spot.seats.first().map(|it| &it.position), spot.stay_seconds);
    first_broken([
        (first.is_some(), "seats must be one or more"),
        (
            spot.seats.len() + usize::from(spot.queue_length) <= MAX_PLACES,
            "seats and queue_length must be at most 64 together",
        ),
        (spot.seats.iter().all(|it| on_grid(&it.position)), OFF_GRID),
        (spot.seats.iter().all(|it| it.heading.is_finite()), "a seat's heading must be a number"),
        (
            spot.seats.iter().all(|it| is_within(&it.position, first, MAX_SPOT_M)),
            "seats must be within 30 m of the first",
        ),
        (
            spot.queue_line.iter().all(|it| is_within(it, first, MAX_QUEUE_M)),
            "queue_line must be within 60 m of the first seat",
        ),
        (
            0.0 <= min && min <= max && max <= 86_400.0,
            "stay_seconds must be a minimum and a maximum, from 0 to 86,400",
        ),
        ((0.0..=100.0).contains(&spot.appeal), "appeal must be from 0 to 100"),
    ])
}
