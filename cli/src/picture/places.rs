//! Draws buildings, doors and seats.

use glam::{DVec3, Vec2};
use throng::City;

use super::canvas::Canvas;
use super::theme;
use super::view::View;

/// Below this scale doors and seats are too fine to see.
const DETAIL_PIXELS_PER_M: f64 = 1.5;
const DOOR_M: f32 = 0.6;
const SEAT_RADIUS_M: f32 = 0.3;

pub fn draw_buildings(canvas: &mut Canvas, view: &View, city: &City) {
    let pixels = |ring: &[[f64; 3]]| Vec::from_iter(ring.iter().map(|&it| pixel(view, it)));
    for building in city.buildings().filter(|it| it.clearance_m == 0.0) {
        if building.footprint.iter().any(|&corner| view.shows(pixel(view, corner))) {
            canvas.polygon_with_holes(building.rings().map(pixels), theme::BUILDING);
        }
    }
    for (_, door) in city.doors().filter(|_| view.pixels_per_m >= DETAIL_PIXELS_PER_M) {
        let along = Vec2::from_angle(-door.heading).perp() * view.pixels(door.width_m / 2.0);
        let middle = pixel(view, door.position);
        if view.shows(middle) {
            canvas.band([middle - along, middle + along], view.pixels(DOOR_M), None, theme::DOOR);
        }
    }
}

pub fn draw_seats(canvas: &mut Canvas, view: &View, city: &City) {
    if view.pixels_per_m < DETAIL_PIXELS_PER_M {
        return;
    }
    let seats = city.work_points().filter_map(|(id, _)| city.spot(id)).flat_map(|it| &it.seats);
    for middle in seats.map(|seat| pixel(view, seat.position)).filter(|&it| view.shows(it)) {
        canvas.disc(middle, view.pixels(SEAT_RADIUS_M), theme::CROSSING);
    }
}

fn pixel(view: &View, point: [f64; 3]) -> Vec2 {
    view.pixel(DVec3::from(point).truncate())
}
