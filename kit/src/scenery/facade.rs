//! The single texture of all scenery: a wall with rows of windows. Other surfaces sample one texel of it.

use glam::Vec2;

use super::canvas::opaque;
use crate::mesh::scatter;

/// The width and height of the [`facade`], in texels.
pub const FACADE_SIZE: usize = 256;
/// The number of windows along each side.
pub(super) const WINDOWS: usize = 8;
const WINDOW_TEXELS: usize = FACADE_SIZE / WINDOWS;
/// A white texel, and one that is pale by day and shines at night.
pub(super) const PLAIN_UV: Vec2 = Vec2::splat(3.5 / FACADE_SIZE as f32);
pub(super) const LAMP_UV: Vec2 = Vec2::new(15.5 / FACADE_SIZE as f32, 12.5 / FACADE_SIZE as f32);

/// Returns two square sRGB images, row by row: the colour, and the emission at night. Multiply the second by
/// [`Daylight::lamps`](crate::Daylight::lamps). They need mipmaps, and look best when magnified without filtering.
pub fn facade() -> [Vec<[u8; 4]>; 2] {
    let texels = (0..FACADE_SIZE * FACADE_SIZE).map(|it| texel(it % FACADE_SIZE, it / FACADE_SIZE));
    let (colours, lights) = texels.map(|both| both.map(opaque).into()).unzip();
    [colours, lights]
}

fn texel(x: usize, y: usize) -> [u32; 2] {
    let (window, across, down) =
        (y / WINDOW_TEXELS * WINDOWS + x / WINDOW_TEXELS, x % WINDOW_TEXELS, y % WINDOW_TEXELS);
    let light = [0xffd98c, 0, 0, 0xf2b867, 0, 0xcfdcf0, 0, 0][scatter(window as u64) as usize % 8];
    match (across, down) {
        (15..=16, 12..=13) if window == 0 => [0xd8dde2, 0xffe6b0],
        (15..=16, 8..=23) | (9..=22, 12) => [0xd8dde2, 0],
        (9..=22, 8..=23) => [if down < 12 { 0x5c7896 } else { 0x47607c }, light],
        (7..=24, 24..=25) => [0xc4c4c4, 0],
        (_, 31) => [0xeaeaea, 0],
        _ => [0xffffff, 0],
    }
}
