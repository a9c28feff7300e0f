//! Fades. Opacity is a function of time, and the function is the same for dots and stubs. So a
//! running fade costs nothing, and continues across a change of tier.

use throng_derive::Persist;
use throng_layouts::{Ints, Isa};

use crate::base::clock::{BEATS_PER_SECOND, beats_between};

/// A member's fade. It must be cleared within two minutes of its end, before its beat wraps.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable, Persist,
)]
#[repr(C)]
pub(crate) struct Fade {
    pub end: u16,
    /// `NONE`, `IN` or `OUT`.
    pub way: u16,
}

impl Fade {
    pub const NONE: u16 = 0;
    pub const IN: u16 = 1;
    pub const OUT: u16 = 2;

    /// A fade-out that has already finished.
    pub const fn hidden(now: u16) -> Self {
        Self { end: now, way: Self::OUT }
    }

    #[inline]
    pub const fn is_out(self) -> bool {
        self.way == Self::OUT
    }

    #[inline]
    pub const fn is_over(self, now: u16) -> bool {
        beats_between(self.end, now) >= 0
    }

    /// Returns this fade, or no fade if it is a finished fade-in.
    #[inline]
    pub fn settled(self, now: u16) -> Self {
        if self.way == Self::IN && self.is_over(now) { Self::default() } else { self }
    }
}

/// How fast a world's fades run.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
pub(crate) struct Ramp {
    beats: i16,
    /// The change in opacity per beat, in 256ths.
    slope: u16,
}

impl Ramp {
    pub fn new(fade_seconds: f32) -> Self {
        let beats = (fade_seconds * BEATS_PER_SECOND).ceil() as u16;
        Self { beats: beats as i16, slope: u16::MAX / beats }
    }

    pub fn seconds(self) -> f32 {
        f32::from(self.beats) / BEATS_PER_SECOND
    }

    #[inline(always)]
    pub fn alpha(self, fade: Fade, now: u16) -> u8 {
        let left = beats_between(now, fade.end).max(0).min(self.beats);
        let ramp = if left == self.beats {
            255
        } else {
            ((left as u16).wrapping_mul(self.slope) >> 8) as u8
        };
        let fading = if fade.way == Fade::OUT { ramp } else { 255 - ramp };
        if fade.way == Fade::NONE { 255 } else { fading }
    }

    /// The SIMD form of [`Self::alpha`], which takes the fields of several fades.
    #[inline(always)]
    pub fn alphas<S: Isa>(self, end: Ints<S>, way: Ints<S>, now: u16) -> Ints<S> {
        let (left, beats) = ((end - i32::from(now)).wrap_i16().max(0), i32::from(self.beats));
        let ramp = left.lt(beats).select_ints((left * i32::from(self.slope)) >> 8, 255);
        let fading = way.eq(i32::from(Fade::OUT)).select_ints(ramp, ramp ^ 255);
        way.eq(i32::from(Fade::NONE)).select_ints(255, fading)
    }

    pub fn fade_in(self, now: u16) -> Fade {
        Fade { end: now.wrapping_add(self.beats as u16), way: Fade::IN }
    }

    /// Reverses `fade` to the direction `way`, starting from its current opacity.
    pub fn turned(self, fade: Fade, way: u16, now: u16) -> Fade {
        let left = if fade.way == Fade::NONE {
            0
        } else {
            beats_between(now, fade.end).clamp(0, self.beats)
        };
        Fade { end: now.wrapping_add((self.beats - left) as u16), way }
    }
}

#[cfg(test)]
mod tests {
    use throng_layouts::Scalar;

    use super::*;

    #[test]
    fn both_forms_of_alpha_agree_across_the_wraparound() {
        for (ramp, now) in [(Ramp::new(0.5), 65_500), (Ramp::new(3.0), 32_700)] {
            for way in [Fade::NONE, Fade::IN, Fade::OUT] {
                for end in 0..=u16::MAX {
                    let mut stored = [0_i32];
                    let (ends, ways) = (i32::from(end).into(), i32::from(way).into());
                    ramp.alphas::<Scalar>(ends, ways, now).store(&mut stored, 0);
                    assert_eq!(stored[0], i32::from(ramp.alpha(Fade { end, way }, now)));
                }
            }
        }
    }
}
