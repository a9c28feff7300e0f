//! Bakes spots, and routes each queue through the available space.

use glam::{DVec3, Vec2, Vec3Swizzles};

use crate::Kind;
use crate::city::cell_places::Seating;
use crate::city::{CellId, City, LaneKind, Spot, WorkPoint, WorkPointKind, segment};

/// The distance between two people in a queue, and between the first of them and the nearest seat.
const APART_M: f64 = 0.7;
const HEAD_M: f64 = 1.0;
/// A queue's clearance from a wall, and from the edge of a footway.
const CLEARANCE_M: f32 = 0.35;
/// The turns that a queue may take at each place, in sixteenths of a full turn.
const TURNS: [f32; 9] = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 4.0, -4.0];
/// How many places ahead are scored when choosing a turn.
const LOOK_AHEAD_PLACES: u32 = 3;
/// The cost of a place, in units of one sixteenth of a turn: for a place off the walkable ground,
/// and for a place in the very middle of a footway or a narrow passage.
const OFF_GROUND_COST: f32 = 6.0;
const IN_THE_WAY_COST: f32 = 8.0;
/// With this much room beside it, a queue blocks no one.
const AMPLE_M: f32 = 2.5;
const MAX_RISE_M: f32 = 1.0;

pub(super) fn work_point(spot: &Spot) -> WorkPoint {
    let capacity = spot.seats.len() as u16 + spot.queue_length;
    WorkPoint::new(spot.id, WorkPointKind::Spot, spot.seats[0].position, capacity)
}

/// The spots' work points must be the last work points of each cell, in this order.
pub(super) fn add(city: &mut City, spots: &[Spot]) {
    for spot in spots {
        let seats =
            spot.seats.iter().map(|it| (it.position.into(), segment::direction(it.heading)));
        let mut places: Vec<(DVec3, Vec2)> = seats.collect();
        add_queue(city, spot, &mut places);
        let [x, y, _] = spot.seats[0].position;
        let cell = city.cell_index(CellId::at(x, y));
        city.cells[cell].places_mut().spots.push(Seating { spot: spot.clone(), places });
    }
}

fn add_queue(city: &City, spot: &Spot, places: &mut Vec<(DVec3, Vec2)>) {
    let (seats, mut given) =
        (places.len(), spot.queue_line.iter().map(|&it| DVec3::from(it)).peekable());
    let (mut last, mut back) = (places[seats / 2].0, -places[seats / 2].1);
    for number in 0..usize::from(spot.queue_length) {
        let apart_m = if number == 0 { HEAD_M } else { APART_M };
        let on_line = match number {
            0 => given.next(),
            _ => {
                while given.next_if(|point| point.distance(last) < APART_M).is_some() {}
                given.peek().map(|&point| last.move_towards(point, APART_M))
            }
        };
        let next = on_line.unwrap_or_else(|| next_place(city, places, (last, back), apart_m));
        back = (next - last).xy().as_vec2().normalize_or(back);
        places.push((next, -back));
        last = next;
    }
}

/// The place behind `last` from which the queue can best continue.
fn next_place(
    city: &City,
    taken: &[(DVec3, Vec2)],
    (last, back): (DVec3, Vec2),
    apart_m: f64,
) -> DVec3 {
    let way = |turn: f32| back.rotate(segment::direction(turn * std::f32::consts::TAU / 16.0));
    let at = |turn: f32, step: u32| {
        last + way(turn).as_dvec2().extend(0.0) * (apart_m + APART_M * f64::from(step))
    };
    let cost = |&turn: &f32| {
        let of_step = |step: u32| {
            let is_taken = taken.iter().any(|it| it.0.distance(at(turn, step)) < 0.9 * APART_M);
            let is_shut = is_taken || !city.is_clear_of_walls(last, at(turn, step));
            let cost = if is_shut {
                10.0 * OFF_GROUND_COST
            } else {
                cost_of_standing(city, at(turn, step)).0
            };
            cost / (1 + step) as f32
        };
        turn.abs() + (0..LOOK_AHEAD_PLACES).map(of_step).sum::<f32>()
    };
    let best = TURNS.into_iter().map(|turn| (cost(&turn), turn)).min_by(|a, b| a.0.total_cmp(&b.0));
    cost_of_standing(city, at(best.map_or(0.0, |it| it.1), 0)).1
}

/// The cost of queueing at a point, and the ground there.
fn cost_of_standing(city: &City, point: DVec3) -> (f32, DVec3) {
    let mut best = (OFF_GROUND_COST, point);
    if let Some((area, ground)) = city.area_at(point) {
        let (surface, local) = (&area.mesh.surface, area.mesh.local(ground));
        let near =
            surface.walls_near(local, AMPLE_M).min_by(|a, b| a.length().total_cmp(&b.length()));
        let cost = near.map_or(0.0, |way| {
            let across = surface.walls_near(local, AMPLE_M).filter(|other| other.dot(way) < 0.0);
            let far_m = across.map(Vec2::length).fold(AMPLE_M, f32::min);
            let in_the_way = (1.0 - far_m / AMPLE_M) * (way.length() - CLEARANCE_M) / far_m;
            if way.length() < CLEARANCE_M {
                10.0 * OFF_GROUND_COST
            } else {
                4.0 * IN_THE_WAY_COST * in_the_way
            }
        });
        return (cost, ground);
    }
    for (_, cell) in city.cells_within(point.xy(), AMPLE_M.into()) {
        let local = (point - cell.origin).as_vec3();
        for (index, track) in cell.fragments.track.iter().enumerate() {
            let (along, squared) = track.nearest(local.xy());
            let (half_m, z) =
                (cell.fragment_profile(index).width_m / 2.0, track.point(along, 0.0).z);
            let kind = cell.lanes[usize::from(track.lane)].kind;
            let (aside_m, is_footway) = (squared.sqrt(), kind == LaneKind::Footway);
            if (z - local.z).abs() > MAX_RISE_M || aside_m > half_m + AMPLE_M {
                continue;
            } else if city
                .area_of_lane(crate::city::LaneId::new(cell.id, track.lane.into()))
                .is_some()
            {
                // The point is beside a walk area but not on it, so it is inside a wall.
                best.0 = if best.0 == OFF_GROUND_COST { 10.0 * OFF_GROUND_COST } else { best.0 };
            } else if (kind.traveller() == Kind::Vehicle || !is_footway)
                && aside_m < half_m + CLEARANCE_M
            {
                return (10.0 * OFF_GROUND_COST, point);
            } else if is_footway && aside_m <= half_m - 0.5 * CLEARANCE_M {
                let cost =
                    IN_THE_WAY_COST * (1.0 - aside_m / (half_m - CLEARANCE_M).max(0.1)).max(0.0);
                best =
                    (cost.min(OFF_GROUND_COST - 1.0), point.with_z(cell.origin.z + f64::from(z)));
            }
        }
    }
    best
}
