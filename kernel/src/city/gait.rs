//! A person's speed, lateral position and stride, derived from the look. Dots and stubs use the
//! same functions, so nothing changes when one becomes the other.

use super::cell::{Track, TrackFlags};
use throng_layouts::{Ints, Isa};

use crate::Kind;

const MEAN_SPEED_MPS: f32 = 1.34;
const SPEED_DEVIATION_MPS: f32 = 0.26;
/// At a lower speed, a dot's timer could not span a fragment.
pub(crate) const MIN_SPEED_MPS: f32 = 0.6;
pub(crate) const TOP_SPEED_MPS: f32 = 2.2;
/// Only stubs run.
pub(crate) const TOP_RUNNING_MPS: f32 = 5.5;
/// Half the minimum distance between the two files of pedestrians that walk in one direction.
const SHOULDER_M: f32 = 0.25;
/// A pedestrian keeps this far inside the edge of a footway.
const EDGE_M: f32 = 0.1;
const MEAN_BRISKNESS: u16 = 30;
const BRISKNESS_DEVIATION: f32 = 9.22;

/// A vehicle dot's speed cap and lateral offset in its lane, and the limit on a person dot's offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LaneKeeping {
    pub top_speed_mps: f32,
    pub right_m: f32,
    pub max_aside_m: f32,
}

impl LaneKeeping {
    /// On the centre line, at the lane's speed.
    pub const USUAL: Self = Self { top_speed_mps: f32::MAX, right_m: 0.0, max_aside_m: f32::MAX };

    #[inline]
    pub fn speed_mps(self, track: &Track) -> f32 {
        throng_layouts::ordered_min(track.speed_mps(), self.top_speed_mps)
    }
}

/// From 0 to 60, approximately normally distributed: the sum of four random nibbles.
#[inline(always)]
fn briskness(look: u16) -> u16 {
    let bits = look.wrapping_mul(40_503) ^ 0x5a3c;
    (bits & 15) + (bits >> 4 & 15) + (bits >> 8 & 15) + (bits >> 12)
}

/// The speed that a member keeps on a fragment when nothing is in its way.
#[inline]
pub(crate) fn free_speed_mps(kind: Kind, look: u16, track: &Track) -> f32 {
    match kind {
        Kind::Vehicle => track.speed_mps(),
        Kind::Person => {
            let deviations =
                (f32::from(briskness(look)) - f32::from(MEAN_BRISKNESS)) / BRISKNESS_DEVIATION;
            (MEAN_SPEED_MPS + SPEED_DEVIATION_MPS * deviations).clamp(MIN_SPEED_MPS, TOP_SPEED_MPS)
        }
    }
}

/// Which of a lane's two files a member walks in. Slow pedestrians take the outer file, so that
/// others can pass them.
#[inline]
pub(crate) fn file(kind: Kind, look: u16) -> usize {
    usize::from(kind == Kind::Person && briskness(look) < MEAN_BRISKNESS)
}

/// A member's offset to the right of a fragment's centre line.
#[inline]
pub(crate) fn right_m(kind: Kind, look: u16, track: &Track) -> f32 {
    if kind == Kind::Vehicle {
        return 0.0;
    }
    let half_file_m = (f32::from(track.width_dm) * 0.025).max(SHOULDER_M);
    let sway = (f32::from(look % 31) / 15.0 - 1.0) * (half_file_m - SHOULDER_M);
    let outward_m = half_file_m * (1 + 2 * file(kind, look)) as f32 + sway;
    // A walk area's web, and the edge of a narrow footway, may run close to a wall.
    let width_m = f32::from(track.width_dm) * 0.1;
    let outward_m = match track.flags {
        flags if flags.contains(TrackFlags::AREA) => outward_m.min(0.9 * width_m),
        flags if flags.intersects(TrackFlags::RIGHT_HALF | TrackFlags::LEFT_HALF) => {
            outward_m.min(width_m - EDGE_M)
        }
        _ => outward_m,
    };
    if track.flags.contains(TrackFlags::RIGHT_HALF) {
        outward_m
    } else if track.flags.contains(TrackFlags::LEFT_HALF) {
        -outward_m
    } else {
        outward_m - 2.0 * half_file_m
    }
}

/// The phase of a member's walk cycle: about 0.9 cycles per second, and more for brisk pedestrians.
#[inline(always)]
pub(crate) fn phase(look: u16, beat: u16) -> u8 {
    let cadence = 170 + 2 * briskness(look);
    (beat.wrapping_mul(cadence).wrapping_add(look.wrapping_mul(25_033)) >> 8) as u8
}

/// The SIMD form of [`phase`]. The result is in the low eight bits.
#[inline(always)]
pub(crate) fn phases<S: Isa>(look: Ints<S>, beat: u16) -> Ints<S> {
    let bits = (look * 40_503) ^ 0x5a3c;
    let pairs = (bits & 0x0f0f) + (bits >> 4 & 0x0f0f);
    let cadence = (((pairs & 0xff) + (pairs >> 8)) << 1) + 170;
    (cadence * i32::from(beat) + look * 25_033) >> 8
}

#[cfg(test)]
mod tests {
    use throng_layouts::Scalar;

    use super::*;

    #[test]
    fn both_forms_of_the_stride_agree() {
        for look in 0..=u16::MAX {
            for beat in [0, 1, 777, 40_000, u16::MAX] {
                let mut stored = [0_i32];
                phases::<Scalar>(i32::from(look).into(), beat).store(&mut stored, 0);
                assert_eq!(stored[0] as u8, phase(look, beat), "look {look} at beat {beat}");
            }
        }
    }
}
