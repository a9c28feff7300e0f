//! Finds lanes that run through walls, and doors and spots that cannot be reached.

use std::collections::HashSet;

use throng::city::CityPlan;
use throng::{City, Kind};

use super::{Flaw, Problem, open};

const WAIST_M: f64 = 1.0;
/// The maximum distance that a pedestrian walks in a straight line to a seat.
const SEAT_REACH_M: f64 = 15.0;

fn at_waist([x, y, z]: [f64; 3]) -> [f64; 3] {
    [x, y, z + WAIST_M]
}

pub(super) fn find(plan: &CityPlan, city: &City) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    for (place, lane) in open(&plan.lanes).filter(|_| !plan.buildings.is_empty()) {
        if let Some(span) =
            lane.points.windows(2).find(|it| city.is_wall_between(at_waist(it[0]), at_waist(it[1])))
        {
            let position = [0, 1, 2].map(|axis| span[0][axis].midpoint(span[1][axis]));
            flaws.push(Flaw {
                problem: Problem::ThroughWall,
                detail: "a lane runs through a building".into(),
                position,
                lanes: vec![place],
            });
        }
    }
    let out_of_reach = |detail: String, position| Flaw {
        problem: Problem::OutOfReach,
        detail,
        position,
        lanes: Vec::new(),
    };
    let joined: HashSet<[u64; 3]> =
        city.doors().map(|(_, door)| door.position.map(f64::to_bits)).collect();
    for door in plan.doors.iter().filter(|door| !joined.contains(&door.position.map(f64::to_bits)))
    {
        let detail =
            format!("door {} has no footway within 30 m without a wall or a road between", door.id);
        flaws.push(out_of_reach(detail, door.position));
    }
    for spot in &plan.spots {
        let is_reached = |position: [f64; 3]| {
            let lane = city.nearest_lane(position, Kind::Person, SEAT_REACH_M);
            city.is_on_walk_area(position)
                || lane.is_some_and(|it| {
                    !city.is_wall_between(at_waist(it.position), at_waist(position))
                })
        };
        if let Some(seat) = spot.seats.iter().find(|seat| !is_reached(seat.position)) {
            flaws.push(out_of_reach(
                format!(
                    "a seat of spot {} is behind a wall, or over 15 m from any footway",
                    spot.id
                ),
                seat.position,
            ));
        }
    }
    flaws
}
