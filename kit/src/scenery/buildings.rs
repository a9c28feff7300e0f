//! Walls, roofs and doors.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng::city::{Building, Door, DoorKind};

use super::canvas::{Canvas, left_of};
use super::facade::WINDOWS;
use super::survey::Survey;
use crate::mesh::scatter;

const WALLS: [u32; 10] = [
    0xe6d5b0, 0xd9a67c, 0xc47a62, 0xeae5d8, 0xb9c4c4, 0xe3c47e, 0xa9665a, 0xcfc3b4, 0xb4bf9e,
    0xdcb8a6,
];
const ROOFS: [u32; 4] = [0x6d7078, 0x8d5b4c, 0x5d6a68, 0x807b76];
const AWNINGS: [u32; 4] = [0xb8423a, 0x2f6e58, 0xdc9f34, 0x36588c];
const PLINTH: u32 = 0x8b867e;
const TRIM: u32 = 0xeeeae0;
const DOORWAY: u32 = 0x3b302b;
const STOREY_M: f32 = 3.3;
const BAY_M: f32 = 3.0;
const PLINTH_M: f32 = 0.5;
const CORNICE_M: f32 = 0.45;
/// Walls extend this far below their lowest corner, because the ground may be lower still.
const FOUNDATION_M: f32 = 3.0;

pub(super) fn draw(survey: &Survey, canvas: &mut Canvas) {
    survey
        .buildings
        .iter()
        .filter(|it| survey.holds(it.footprint[0]))
        .for_each(|it| building(survey, it, canvas));
    let doors = survey.city.doors().take_while(|_| survey.has_buildings).map(|it| it.1);
    doors.filter(|it| survey.holds(it.position)).for_each(|it| door(survey, it, canvas));
}

fn edges(ring: &[Vec2]) -> impl Iterator<Item = (Vec2, Vec2)> {
    ring.iter().copied().zip(ring.iter().copied().cycle().skip(1))
}

/// Returns a building's outlines in 2D, each with the inside on its left.
fn rings(survey: &Survey, building: &Building) -> Vec<Vec<Vec2>> {
    let oriented = |(index, ring): (usize, &[[f64; 3]])| {
        let mut ring: Vec<Vec2> = ring.iter().map(|&it| survey.local(it).xy()).collect();
        if (edges(&ring).map(|(a, b)| a.perp_dot(b)).sum::<f32>() > 0.0) != (index == 0) {
            ring.reverse();
        }
        ring
    };
    building.rings().enumerate().map(oriented).collect()
}

pub(super) fn is_indoors(survey: &Survey, point: Vec2) -> bool {
    survey.buildings.iter().any(|building| {
        let corners = building.footprint.iter().map(|&it| survey.local(it).xy() - point);
        let crosses = |(a, b): &(Vec2, Vec2)| {
            (a.y > 0.0) != (b.y > 0.0) && (a.perp_dot(*b) > 0.0) == (b.y > a.y)
        };
        corners.clone().zip(corners.cycle().skip(1)).filter(crosses).count() % 2 == 1
    })
}

fn building(survey: &Survey, building: &Building, canvas: &mut Canvas) {
    let (rings, chance) = (rings(survey, building), scatter(building.id) as usize);
    let ground = building.footprint.iter().map(|it| it[2] as f32).fold(f32::MAX, f32::min);
    let (colour, top, is_raised) =
        (WALLS[chance % WALLS.len()], ground + building.height_m, building.clearance_m > 0.0);
    let sill = (ground + if is_raised { building.clearance_m } else { PLINTH_M }).min(top);
    let eaves = (top - CORNICE_M).max(sill);
    for (index, (from, to)) in rings.iter().flat_map(|ring| edges(ring)).enumerate() {
        let wall = |low: f32, high: f32| {
            [from.extend(low), to.extend(low), to.extend(high), from.extend(high)]
        };
        let windows = Vec2::new(from.distance(to) / BAY_M, (eaves - sill) / STOREY_M).round();
        let first = Vec2::new(
            ((chance >> 8) + 3 * index) as f32 % WINDOWS as f32,
            ((chance >> 16) % WINDOWS) as f32,
        );
        if windows.min_element() < 1.0 {
            canvas.face(colour, &wall(sill, eaves));
        } else {
            let corners = [Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO];
            canvas.textured(colour, &wall(sill, eaves), |it| {
                (first + corners[it] * windows) / WINDOWS as f32
            });
        }
        canvas.face(TRIM, &wall(eaves, top));
        if !is_raised {
            canvas.face(PLINTH, &wall(ground - FOUNDATION_M, sill));
        }
    }
    let corners = rings.concat();
    let ends = rings.iter().scan(0, |end, ring| {
        *end += ring.len();
        Some(*end)
    });
    let (holes, mut triangles): (Vec<usize>, Vec<usize>) =
        (ends.take(rings.len() - 1).collect(), Vec::new());
    earcut::Earcut::new().earcut(corners.iter().map(Vec2::to_array), &holes, &mut triangles);
    for &triangle in triangles.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|it| corners[it]);
        canvas.floor(ROOFS[(chance >> 24) % ROOFS.len()], [a, b, c].map(|it| it.extend(top)));
        if is_raised {
            let down = if (b - a).perp_dot(c - a) > 0.0 { [c, b, a] } else { [a, b, c] };
            canvas.face(PLINTH, &down.map(|it| it.extend(sill)));
        }
    }
}

fn door(survey: &Survey, door: &Door, canvas: &mut Canvas) {
    let (threshold, out) =
        (survey.local(door.position) - Vec3::Z * 0.1, Vec2::from_angle(door.heading).extend(0.0));
    let across = |more_m: f32, up_m: f32| {
        [-1.0, 1.0].map(|side| {
            threshold + left_of(out) * side * (door.width_m / 2.0 + more_m) + Vec3::Z * up_m
        })
    };
    canvas.beam(TRIM, across(0.15, 0.0), 0.06, 2.55);
    canvas.beam(DOORWAY, across(0.0, 0.0), 0.08, 2.4);
    if matches!(door.kind, DoorKind::Shop | DoorKind::Station) {
        let colour = AWNINGS[scatter(door.id) as usize % AWNINGS.len()];
        canvas.beam(colour, across(1.0, 2.75).map(|it| it + out * 0.45), 0.45, 0.3);
        canvas.lamp(across(-0.1, 2.6).map(|it| it + out * 0.2), 0.08, 0.15);
        canvas.pool_of_light(threshold + out + Vec3::Z * 0.14, 3.0);
    }
}
