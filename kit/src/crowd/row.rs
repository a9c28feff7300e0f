//! One instance, as the host describes it and as the shader reads it.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use throng::{Activity, Lights};

use crate::Shape;
use crate::figures::poses::Clip;

/// The size word of a mesh that is drawn at its original size.
pub(super) const UNSCALED: u32 = 512 << 12 | 512;
/// The state word of a figure that is level, and has no flags or tag.
pub(super) const LEVEL: u32 = 128 << 8;

/// One instance: two texels of a float texture, or two vertex attributes. Integers of up to 24 bits are stored as
/// floats, which every GPU reads exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    /// The position; then 16 bits of yaw and 8 of opacity.
    pub place: [f32; 4],
    /// From the lowest bits: look (16) and stride phase (8); speed in cm/s (16) and animation; the scales of length
    /// and of width in 512ths (12 each), or zero for a person; flags (8), pitch (8) and tag (8).
    pub state: [f32; 4],
}

/// The fields of a row, in the units of [`throng::Instances`].
#[derive(Clone, Copy)]
pub(super) struct Fields {
    pub position: [f32; 3],
    pub yaw: u16,
    pub alpha: u8,
    pub look: u16,
    pub phase: u8,
    pub speed_cmps: u16,
    pub clip: Clip,
    pub size: u32,
    pub rest: u32,
}

/// Packs two fields into a float. It goes through `i32`, which converts in one instruction.
#[inline(always)]
pub(super) fn word(low: u16, high: u8) -> f32 {
    (i32::from(low) | i32::from(high) << 16) as f32
}

impl From<Fields> for Row {
    #[inline(always)]
    fn from(
        Fields { position: [x, y, z], yaw, alpha, look, phase, speed_cmps, clip, size, rest }: Fields,
    ) -> Self {
        Self {
            place: [x, y, z, word(yaw, alpha)],
            state: [
                word(look, phase),
                word(speed_cmps, clip as u8),
                size as i32 as f32,
                rest as i32 as f32,
            ],
        }
    }
}

/// Something that a [`Crowd`](crate::Crowd) draws although it is not a member, such as the player.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Figure {
    /// The model.
    pub shape: Shape,
    /// The position on the ground, in the kit's axes.
    pub position: [f32; 3],
    /// The rotation about y, in radians.
    pub yaw: f32,
    /// How far the front is raised, up to half a radian.
    pub pitch: f32,
    /// Selects the colours, the height and the cadence.
    pub look: u16,
    /// The opacity, from 0 to 1.
    pub alpha: f32,
    /// The speed, which sets the stride length.
    pub speed_mps: f32,
    /// Selects a person's pose. `Driving` is the seated pose for a car.
    pub activity: Activity,
    /// A vehicle's length and width. `None` uses the model's own size.
    pub size_m: Option<[f32; 2]>,
    /// A vehicle's lights. The crowd makes indicators and beacons flash.
    pub lights: Lights,
    /// Any number. The shader returns it unchanged.
    pub tag: u8,
}

impl Figure {
    /// Makes a stationary figure.
    pub const fn new(shape: Shape, position: [f32; 3], yaw: f32, look: u16) -> Self {
        let (activity, lights) = (Activity::Standing, Lights::empty());
        Self {
            shape,
            position,
            yaw,
            pitch: 0.0,
            look,
            alpha: 1.0,
            speed_mps: 0.0,
            activity,
            size_m: None,
            lights,
            tag: 0,
        }
    }

    pub(super) fn fields(&self, flags: u8, seconds: f64) -> Fields {
        let speed_cmps = (self.speed_mps * 100.0 + 0.5) as u16;
        let (clip, size) = match self.shape {
            Shape::Person | Shape::FarPerson => (Clip::on_foot(self.activity, speed_cmps), 0),
            Shape::Dog => (Clip::Trot, 0),
            Shape::Bird => (Clip::Fly, 0),
            shape => (shape.seat().0, self.size_m.map_or(UNSCALED, |it| size_word(shape, it))),
        };
        let pitch = (self.pitch * 256.0 + 128.5) as u8;
        Fields {
            position: self.position,
            yaw: (self.yaw / TAU * 65_536.0) as i64 as u16,
            alpha: (self.alpha * 255.0 + 0.5) as u8,
            look: self.look,
            phase: phase(self.look, seconds),
            speed_cmps,
            clip,
            size,
            rest: u32::from_le_bytes([flags, pitch, self.tag, 0]),
        }
    }
}

pub(super) fn size_word(shape: Shape, size_m: [f32; 2]) -> u32 {
    let scale =
        |axis: usize| ((size_m[axis] / shape.size_m()[axis] * 512.0 + 0.5) as u32).clamp(1, 4095);
    scale(1) << 12 | scale(0)
}

/// Returns the stride phase that a world gives a look at a time. The shader computes the same cadence.
fn phase(look: u16, seconds: f64) -> u8 {
    let bits = look.wrapping_mul(40_503) ^ 0x5a3c;
    let cadence = 170 + 2 * ((bits & 15) + (bits >> 4 & 15) + (bits >> 8 & 15) + (bits >> 12));
    (((seconds * 256.0) as u64 as u16)
        .wrapping_mul(cadence)
        .wrapping_add(look.wrapping_mul(25_033))
        >> 8) as u8
}
