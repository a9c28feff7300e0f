//! The sun and the sky.

use std::f32::consts::PI;

use glam::Vec3;

use crate::mesh::rgb;

const SUNRISE_HOUR: f32 = 6.0;
const SUNSET_HOUR: f32 = 19.5;

/// The lighting at a time of day. A light of colour 1 that hits a surface at a right angle shows the surface's own
/// colour.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Daylight {
    /// A unit vector towards the sun, or at night the moon.
    pub to_sun: [f32; 3],
    /// The colour of the sunlight or moonlight.
    pub sun: [f32; 3],
    /// The ambient light.
    pub ambient: [f32; 3],
    /// The colour of the sky overhead.
    pub zenith: [f32; 3],
    /// The colour of the sky at the horizon, and of fog.
    pub horizon: [f32; 3],
    /// How brightly lamps and windows are lit, from 0 to 1.
    pub lamps: f32,
}

impl Daylight {
    /// Returns the lighting at an hour from 0 to 24.
    pub fn at(hour: f32) -> Self {
        let day_hours = SUNSET_HOUR - SUNRISE_HOUR;
        let since = (hour - SUNRISE_HOUR).rem_euclid(24.0);
        let is_day = since < day_hours;
        let arc =
            PI * if is_day { since / day_hours } else { (since - day_hours) / (24.0 - day_hours) };
        let height = if is_day { arc.sin() } else { -arc.sin() };
        let blend = |[night, dusk, day]: [u32; 3]| {
            let other = rgb(if is_day { day } else { night });
            rgb(dusk).lerp(other, (height.abs() / 0.3).min(1.0)).to_array()
        };
        // The light fades out at the horizon, where the moon takes over from the sun.
        let strength = (height.abs() / 0.08).min(1.0);
        Self {
            to_sun: Vec3::new(arc.cos(), 0.1 + 0.9 * arc.sin(), 0.55).normalize().into(),
            sun: (Vec3::from(blend([0x3c4870, 0xf0a060, 0xccbfa4])) * strength).into(),
            ambient: blend([0x636b8c, 0x94889c, 0xc6cad4]),
            zenith: blend([0x070c20, 0x40558e, 0x4a8fdc]),
            horizon: blend([0x1c2542, 0xe8ae8a, 0xc9e0f0]),
            lamps: ((0.15 - height) / 0.25).clamp(0.0, 1.0),
        }
    }
}
