//! Maps a part of the city on to pixels, with north up.

use glam::{DVec2, Vec2};

/// The maximum distance that a symbol extends from its position.
const BLEED_PIXELS: f32 = 16.0;

pub struct View {
    pub centre: DVec2,
    pub pixels_per_m: f64,
    /// In pixels.
    pub size: Vec2,
}

impl View {
    pub fn pixel(&self, point: DVec2) -> Vec2 {
        self.size / 2.0 + on_page((point - self.centre) * self.pixels_per_m)
    }

    pub fn pixels(&self, length_m: f32) -> f32 {
        length_m * self.pixels_per_m as f32
    }

    pub fn shows(&self, pixel: Vec2) -> bool {
        (pixel - self.size / 2.0).abs().cmple(self.size / 2.0 + BLEED_PIXELS).all()
    }

    /// The view's corners in city coordinates, anticlockwise.
    pub fn corners(&self) -> [DVec2; 4] {
        let half_m = self.size.as_dvec2() / 2.0 / self.pixels_per_m;
        let signs = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
        signs.map(|sign| self.centre + half_m * DVec2::from(sign))
    }
}

/// Converts a city direction to a page direction, where y points down.
pub fn on_page(direction: DVec2) -> Vec2 {
    Vec2::new(direction.x as f32, -direction.y as f32)
}
