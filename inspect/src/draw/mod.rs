//! Turns the part of a world that a page shows into members and strokes, each within a budget of bytes.

mod marks;
mod members;
mod overlays;
mod street;
mod streets;
mod strokes;

use glam::{DVec2, DVec3, Vec3Swizzles};
pub use marks::marks;
pub use members::{Members, members};
pub use overlays::overlays;
pub use street::{Street, StreetView, eye_behind};
pub use streets::Streets;
pub use strokes::{Layer, Paint};
use throng::city::{CELL_M, CellId, Lane, MAX_COORDINATE_M};
use throng::{City, Observer, World};

use crate::request::{Look, Overlay};

/// The maximum draw distance in the street view.
const MAX_SIGHT_M: f64 = 1200.0;
const MIN_SIZE_M: f64 = 4.0;

/// The part of the map that a page shows.
pub struct Window<'a> {
    low: DVec2,
    high: DVec2,
    /// A height near that of its streets.
    z: f64,
    eye: Option<&'a Observer>,
    overlays: &'a [Overlay],
}

impl<'a> Window<'a> {
    /// `other_eye`, if given, replaces the observer's camera.
    pub fn of(look: &'a Look, world: &'a World, other_eye: Option<&'a Observer>) -> Self {
        let eye = look.eye.and_then(|index| other_eye.or(world.observers().nth(index)));
        let [a, b] = eye.map_or(look.corners.map(DVec2::from), |eye| {
            let sight_m = f64::from(eye.view_m).min(MAX_SIGHT_M);
            [-sight_m, sight_m].map(|reach| DVec3::from(eye.eye).xy() + reach)
        });
        let edge = DVec2::splat(MAX_COORDINATE_M + CELL_M);
        let low = a.min(b).clamp(-edge, edge);
        let high = a.max(b).clamp(-edge, edge).max(low + MIN_SIZE_M);
        let [bottom, top] = world.city().bounds().map(|corner| corner[2]);
        let z = eye.map_or(bottom.midpoint(top), |eye| eye.eye[2] - f64::from(eye.altitude_m));
        Self { low, high, z, eye, overlays: &look.overlays }
    }

    fn shows(&self, overlay: Overlay) -> bool {
        self.overlays.contains(&overlay)
    }

    fn centre(&self) -> DVec2 {
        self.low.midpoint(self.high)
    }

    fn size_m(&self) -> f64 {
        (self.high - self.low).max_element()
    }

    fn is_near(&self, point: DVec2, margin_m: f64) -> bool {
        point.cmpge(self.low - margin_m).all() && point.cmple(self.high + margin_m).all()
    }

    /// The grid cells that the window overlaps, whether or not the city has them.
    fn cells(&self, city: &City) -> impl Iterator<Item = CellId> + use<> {
        let [min_corner, max_corner] = city.bounds().map(|corner| DVec3::from(corner).xy());
        let [first, last] =
            [self.low.max(min_corner), self.high.min(max_corner)].map(|it| (it / CELL_M).floor());
        let cell = |x: i32, y: i32| {
            CellId::at((f64::from(x) + 0.5) * CELL_M, (f64::from(y) + 0.5) * CELL_M)
        };
        (first.y as i32..=last.y as i32)
            .flat_map(move |y| (first.x as i32..=last.x as i32).map(move |x| cell(x, y)))
    }

    /// The lanes that have a point in or near the window.
    fn lanes<'c>(&self, city: &'c City) -> impl Iterator<Item = Lane<'c>> {
        let half = (self.high - self.low) / 2.0 + CELL_M / 4.0;
        let is_in = move |point| (DVec3::from(point).xy() - self.centre()).abs().cmple(half).all();
        city.lanes_around(self.centre().into(), half.length())
            .filter(move |it| it.points().any(is_in))
    }
}
