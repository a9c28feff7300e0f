//! Assigns the buildings and their walls to cells.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::city::occluders::{Occluders, PIECE_M, Wall};
use crate::city::{Building, CellId, City};

/// Walls are cut to this length, so that each is in few squares of a grid.
const MAX_WALL_M: f64 = 24.0;
/// A wall extends this far below its building's lowest corner, because lanes may lie a little
/// lower.
const FOUNDATION_M: f64 = 0.5;

pub(super) fn add(city: &mut City, buildings: &[Building]) {
    let mut walls: BTreeMap<usize, Vec<Wall>> = BTreeMap::new();
    for building in buildings {
        let [x, y, _] = building.footprint[0];
        let own = CellId::at(x, y);
        if let Some(cell) =
            [own].into_iter().chain(own.block_of_nine()).find_map(|id| city.find_cell(id))
        {
            city.cells[cell].places_mut().buildings.push(building.clone());
        }
        if building.clearance_m > 0.0 {
            continue;
        }
        let ground_z = building.footprint.iter().map(|corner| corner[2]).fold(f64::MAX, f64::min);
        let (foot_z, top_z) =
            ((ground_z - FOUNDATION_M) as f32, ground_z as f32 + building.height_m);
        let rings = building.rings().enumerate();
        for line in rings.flat_map(|(number, ring)| pieces(ring, number > 0)) {
            for id in cells_near(line) {
                let line = line.map(|end| (end - id.origin()).as_vec2());
                if let Some(cell) = city.find_cell(id) {
                    walls.entry(cell).or_default().push(Wall { line, foot_z, top_z });
                }
            }
        }
    }
    for (cell, walls) in walls {
        city.cells[cell].places_mut().occluders = Occluders::new(walls);
    }
}

/// The walls of a ring, each with the outside of the building on its right.
fn pieces(ring: &[[f64; 3]], is_courtyard: bool) -> impl Iterator<Item = [DVec2; 2]> {
    let corners = || ring.iter().map(|&corner| DVec3::from(corner).xy());
    let (sides, first) =
        (move || corners().zip(corners().cycle().skip(1)), DVec3::from(ring[0]).xy());
    let is_clockwise =
        sides().map(|(from, to)| (from - first).perp_dot(to - first)).sum::<f64>() < 0.0;
    sides().flat_map(move |(from, to)| {
        let (from, to) = if is_clockwise == is_courtyard { (from, to) } else { (to, from) };
        let count = (from.distance(to) / MAX_WALL_M).ceil();
        (0..count as u32)
            .map(move |it| [it, it + 1].map(|end| from.lerp(to, f64::from(end) / count)))
    })
}

fn cells_near([from, to]: [DVec2; 2]) -> impl Iterator<Item = CellId> {
    let margin_m = f64::from(PIECE_M) / 2.0;
    let [first, last] =
        [from.min(to) - margin_m, from.max(to) + margin_m].map(|it| CellId::at(it.x, it.y));
    (first.row()..=last.row()).flat_map(move |row| {
        (first.column()..=last.column()).map(move |it| CellId::from_grid(it, row))
    })
}
