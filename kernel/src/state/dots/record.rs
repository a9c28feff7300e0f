//! A dot's 24 bytes, and the block that holds 32 of them in columns.
//!
//! A record is one leg of a journey: where it ends, when, and at what velocity. Position is a pure
//! function of that and the time.

use bytemuck::{Pod, Zeroable};
use glam::{I16Vec3, Vec2, Vec3};
use throng_layouts::{LANES, Lanes, greater, lanes, lesser};

use crate::base::api::instances::whole;
use crate::base::clock::{BEATS_PER_SECOND, Clock, beats_between};
use crate::base::fade::Fade;
use crate::city::cell::{Track, UNITS_PER_M, to_metres};
use crate::city::gait;
use crate::city::ids::{INDEX_BITS, INDEX_MASK};
use crate::{Kind, PerKind};

/// The speed of one unit of velocity: 16 bits span 4 m/s for people and 42 for vehicles.
pub(crate) const VELOCITY_UNIT_MPS: PerKind<f32> = PerKind::new(1.0 / 8192.0, 1.0 / 768.0);
/// No leg lasts longer, so that its end is never mistaken for a time past.
pub(crate) const MOST_BEATS: u16 = 30_000;
pub(crate) const SLOT_BITS: u32 = 24;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Block {
    /// Where the leg ends, in the cell's units.
    pub goal: [Lanes<i16>; 3],
    pub velocity: [Lanes<i16>; 3],
    /// The beat at which the leg ends.
    pub end: Lanes<u16>,
    /// The fragment's index in its cell, under the way of the fade.
    pub place: Lanes<u16>,
    pub look: Lanes<u16>,
    pub fade_end: Lanes<u16>,
    /// The slot, under eight bits of heading.
    pub slot_heading: Lanes<u32>,
}

throng_layouts::persist_pod!(Block);

const _: () = assert!(size_of::<Block>() == 24 * LANES);

/// One dot, out of its block.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dot {
    pub goal: [i16; 3],
    pub velocity: [i16; 3],
    pub end: u16,
    pub fragment: u16,
    pub look: u16,
    pub fade: Fade,
    pub slot: u32,
    pub heading: u8,
}

impl Block {
    #[inline(always)]
    pub fn fragment(&self, lane: usize) -> u16 {
        self.place[lane] & INDEX_MASK as u16
    }

    #[inline(always)]
    pub fn fade(&self, lane: usize) -> Fade {
        Fade { end: self.fade_end[lane], way: self.place[lane] >> INDEX_BITS }
    }

    #[inline(always)]
    pub fn slot(&self, lane: usize) -> u32 {
        self.slot_heading[lane] & ((1 << SLOT_BITS) - 1)
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Dot {
        Dot {
            goal: [self.goal[0][lane], self.goal[1][lane], self.goal[2][lane]],
            velocity: [self.velocity[0][lane], self.velocity[1][lane], self.velocity[2][lane]],
            end: self.end[lane],
            fragment: self.fragment(lane),
            look: self.look[lane],
            fade: self.fade(lane),
            slot: self.slot(lane),
            heading: (self.slot_heading[lane] >> SLOT_BITS) as u8,
        }
    }

    /// A bit for each lane whose dot is now within a level distance of a point in its cell.
    #[inline]
    pub fn within(&self, kind: Kind, clock: &Clock, centre: Vec2, radius_m: f32) -> u32 {
        let (beat, fraction, unit) = (clock.beat(), clock.beat_fraction(), VELOCITY_UNIT_MPS[kind]);
        let is_within = lanes(|lane| {
            let left = seconds_until(self.end[lane], beat, fraction) * unit;
            let apart = |axis: usize| {
                f32::from(self.goal[axis][lane]) * (1.0 / UNITS_PER_M)
                    - f32::from(self.velocity[axis][lane]) * left
                    - centre[axis]
            };
            apart(0) * apart(0) + apart(1) * apart(1) <= radius_m * radius_m
        });
        is_within
            .iter()
            .enumerate()
            .fold(0, |mask, (lane, &is_within)| mask | u32::from(is_within) << lane)
    }

    #[inline]
    pub fn set(&mut self, lane: usize, dot: &Dot) {
        for axis in 0..3 {
            self.goal[axis][lane] = dot.goal[axis];
            self.velocity[axis][lane] = dot.velocity[axis];
        }
        self.end[lane] = dot.end;
        self.place[lane] = dot.fade.way << INDEX_BITS | dot.fragment;
        self.look[lane] = dot.look;
        self.fade_end[lane] = dot.fade.end;
        self.slot_heading[lane] = u32::from(dot.heading) << SLOT_BITS | dot.slot;
    }
}

/// Rounds to the nearest unit that 16 bits hold. On a baseline x86-64 `round` is a call, and a cast is slow.
#[inline]
fn quantise(value: Vec3) -> [i16; 3] {
    let nearest = |part: f32| whole(lesser(greater(part, i16::MIN.into()), i16::MAX.into())) as i16;
    [nearest(value.x), nearest(value.y), nearest(value.z)]
}

/// The seconds from now until a beat.
#[inline(always)]
pub(crate) fn seconds_until(end: u16, beat: u16, fraction: f32) -> f32 {
    (f32::from(beats_between(beat, end)) - fraction) * (1.0 / BEATS_PER_SECOND)
}

/// The beats that every vehicle takes over a fragment. Sharing them is what keeps the vehicles of a
/// chain in order.
#[inline]
pub(crate) fn driving_beats(track: &Track) -> u16 {
    beats_for(track.length_m, track.speed_mps())
}

#[inline]
fn beats_for(distance_m: f32, speed_mps: f32) -> u16 {
    ((distance_m / speed_mps * BEATS_PER_SECOND) as u16).min(MOST_BEATS - 1) + 1
}

impl Dot {
    #[inline]
    pub fn velocity_mps(&self, kind: Kind) -> Vec3 {
        I16Vec3::from(self.velocity).as_vec3() * VELOCITY_UNIT_MPS[kind]
    }

    /// Where it is now, relative to its cell.
    #[inline]
    pub fn position(&self, kind: Kind, clock: &Clock) -> Vec3 {
        to_metres(self.goal)
            - self.velocity_mps(kind) * seconds_until(self.end, clock.beat(), clock.beat_fraction())
    }

    /// Starts the leg over a whole fragment, from `start`, at the moment that the last leg ended.
    #[inline]
    pub fn go_on(&mut self, kind: Kind, start: Vec3, fragment: usize, track: &Track) {
        let span = self.aim(kind, fragment, track) - start;
        let beats = match kind {
            Kind::Vehicle => driving_beats(track),
            Kind::Person => beats_for(span.length(), gait::free_speed_mps(kind, self.look, track)),
        };
        self.end = self.end.wrapping_add(beats);
        self.set_velocity(kind, span, beats.into());
        self.stop_at_fade_end(kind);
    }

    /// Starts a leg from `start`, part of the way along a fragment, now.
    pub fn set_out(
        &mut self,
        kind: Kind,
        start: Vec3,
        speed_mps: f32,
        (fragment, track): (usize, &Track),
        clock: &Clock,
    ) {
        let span = self.aim(kind, fragment, track) - start;
        let beats = beats_for(span.length(), speed_mps).max(2);
        self.end = clock.beat().wrapping_add(beats);
        self.set_velocity(kind, span, f32::from(beats) - clock.beat_fraction());
    }

    /// Stands at the end of its leg until a beat.
    pub fn stand_until(&mut self, beat: u16) {
        (self.velocity, self.end) = ([0; 3], beat);
    }

    /// Ends the leg where a fade-out ends, so that the one timer serves for both.
    #[inline]
    pub fn stop_at_fade_end(&mut self, kind: Kind) {
        let spare = beats_between(self.fade.end, self.end);
        if self.fade.is_out() && spare > 0 {
            let goal = to_metres(self.goal)
                - self.velocity_mps(kind) * (f32::from(spare) / BEATS_PER_SECOND);
            (self.goal, self.end) = (quantise(goal * UNITS_PER_M), self.fade.end);
        }
    }

    #[inline]
    fn aim(&mut self, kind: Kind, fragment: usize, track: &Track) -> Vec3 {
        self.fragment = fragment as u16;
        self.heading = (track.heading.wrapping_add(128) >> 8) as u8;
        self.goal = match kind {
            Kind::Vehicle => track.end,
            Kind::Person => {
                quantise(track.point(1.0, gait::right_m(kind, self.look, track)) * UNITS_PER_M)
            }
        };
        to_metres(self.goal)
    }

    #[inline]
    fn set_velocity(&mut self, kind: Kind, span: Vec3, beats: f32) {
        self.velocity = quantise(span * (BEATS_PER_SECOND / (beats * VELOCITY_UNIT_MPS[kind])));
    }
}
