//! A dot's 24 bytes, and the block that holds 32 of them in columns.
//!
//! A record is one leg of a journey: where it ends, when, and at what velocity. Position is a pure
//! function of that and the time.

use bytemuck::{Pod, Zeroable};
use glam::{I16Vec3, Vec3};
use throng_layouts::{BATCH, Batch, ROWS, ordered_max, ordered_min, prefetch};

use crate::base::api::instances::whole;
use crate::base::clock::{BEATS_PER_SECOND, Clock, beats_between};
use crate::base::fade::Fade;
use crate::city::cell::{Track, UNITS_PER_M, to_metres};
use crate::city::gait;
use crate::city::gait::LaneKeeping;
use crate::city::ids::{INDEX_BITS, INDEX_MASK};
use crate::{Kind, PerKind};

/// The speed of one unit of velocity: 16 bits span 4 m/s for people and 42 for vehicles.
pub(crate) const VELOCITY_UNIT_MPS: PerKind<f32> = PerKind::new(1.0 / 8192.0, 1.0 / 768.0);
/// The maximum duration of a leg, so that beat wraparound cannot put its end in the past.
pub(crate) const MAX_BEATS: u16 = 30_000;
pub(crate) const SLOT_BITS: u32 = 24;
pub(crate) const SLOT_MASK: u32 = (1 << SLOT_BITS) - 1;

/// The columns of 16 dots that every access to a dot reads. They are contiguous, so that one dot,
/// or a half-empty block, touches few cache lines.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Half {
    /// Where the leg ends, in the cell's units.
    pub goal: [[i16; ROWS]; 3],
    pub velocity: [[i16; ROWS]; 3],
    /// The fragment's index in its cell in the low bits, and the fade's direction above it.
    pub place: [u16; ROWS],
    pub look: [u16; ROWS],
    /// The slot in the low 24 bits, and the heading in the high 8.
    pub slot_heading: [u32; ROWS],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Block {
    /// The beat at which the leg ends.
    pub end: Batch<u16>,
    pub halves: [Half; 2],
    /// Neither read nor written for a dot that is not fading.
    pub fade_end: Batch<u16>,
}

throng_layouts::persist_pod!(Block);

const _: () = assert!(size_of::<Block>() == 24 * BATCH);

/// One dot, unpacked from its block.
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
    pub fn fragment(&self, row: usize) -> u16 {
        self.halves[row / ROWS].place[row % ROWS] & INDEX_MASK as u16
    }

    #[inline(always)]
    pub fn fade(&self, row: usize) -> Fade {
        match self.halves[row / ROWS].place[row % ROWS] >> INDEX_BITS {
            Fade::NONE => Fade::default(),
            way => Fade { end: self.fade_end[row], way },
        }
    }

    #[inline(always)]
    pub fn look(&self, row: usize) -> u16 {
        self.halves[row / ROWS].look[row % ROWS]
    }

    #[inline(always)]
    pub fn slot(&self, row: usize) -> u32 {
        self.halves[row / ROWS].slot_heading[row % ROWS] & SLOT_MASK
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Dot {
        let (half, at) = (&self.halves[row / ROWS], row % ROWS);
        Dot {
            goal: [half.goal[0][at], half.goal[1][at], half.goal[2][at]],
            velocity: [half.velocity[0][at], half.velocity[1][at], half.velocity[2][at]],
            end: self.end[row],
            fragment: self.fragment(row),
            look: half.look[at],
            fade: self.fade(row),
            slot: self.slot(row),
            heading: (half.slot_heading[at] >> SLOT_BITS) as u8,
        }
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, dot: &Dot) {
        let (half, at) = (&mut self.halves[row / ROWS], row % ROWS);
        for axis in 0..3 {
            half.goal[axis][at] = dot.goal[axis];
            half.velocity[axis][at] = dot.velocity[axis];
        }
        half.place[at] = dot.fade.way << INDEX_BITS | dot.fragment;
        half.look[at] = dot.look;
        half.slot_heading[at] = u32::from(dot.heading) << SLOT_BITS | dot.slot;
        self.end[row] = dot.end;
        if dot.fade.way != Fade::NONE {
            self.fade_end[row] = dot.fade.end;
        }
    }

    /// Marks a freed row as not fading, so that the test for any fade in the block ignores it.
    #[inline]
    pub fn vacate(&mut self, row: usize) {
        self.halves[row / ROWS].place[row % ROWS] = 0;
    }

    /// Prefetches what [`Self::get`] and [`Self::set`] touch.
    #[inline(always)]
    pub fn prefetch_row(&self, row: usize) {
        prefetch(&self.end);
        prefetch(&self.halves[row / ROWS]);
    }

    /// The earliest beat at which a leg of the first `len` dots ends.
    #[inline(always)]
    pub fn first_end(&self, len: u8, now: u16) -> u16 {
        let left = self.end.iter().zip(0..).map(|(&end, row)| {
            if row < u16::from(len) { beats_between(now, end) } else { MAX_BEATS as i16 }
        });
        now.wrapping_add(left.fold(i16::MAX, i16::min) as u16)
    }
}

/// Rounds to the nearest 16-bit value. On baseline x86-64, `round` is a function call and a cast is
/// slow.
#[inline(always)]
fn quantise(value: Vec3) -> [i16; 3] {
    let nearest =
        |part: f32| whole(ordered_min(ordered_max(part, i16::MIN.into()), i16::MAX.into())) as i16;
    [nearest(value.x), nearest(value.y), nearest(value.z)]
}

/// The seconds from now until a beat.
#[inline(always)]
fn seconds_until(end: u16, beat: u16, fraction: f32) -> f32 {
    (f32::from(beats_between(beat, end)) - fraction) * (1.0 / BEATS_PER_SECOND)
}

/// The beats that a vehicle takes to cross a fragment. It is the same for all vehicles, which keeps
/// the vehicles of a chain in order.
#[inline]
pub(crate) fn driving_beats(track: &Track) -> u16 {
    beats_for(track.length_m, track.speed_mps())
}

#[inline]
fn beats_for(distance_m: f32, speed_mps: f32) -> u16 {
    ((distance_m / speed_mps * BEATS_PER_SECOND) as u16).min(MAX_BEATS - 1) + 1
}

impl Dot {
    #[inline]
    pub fn velocity_mps(&self, kind: Kind) -> Vec3 {
        I16Vec3::from(self.velocity).as_vec3() * VELOCITY_UNIT_MPS[kind]
    }

    /// Where it is now, relative to its cell.
    #[inline]
    pub fn position(&self, kind: Kind, clock: &Clock) -> Vec3 {
        let seconds = seconds_until(self.end, clock.beat(), clock.beat_fraction());
        to_metres(self.goal)
            - I16Vec3::from(self.velocity).as_vec3() * (seconds * VELOCITY_UNIT_MPS[kind])
    }

    /// Starts the leg over a whole fragment, from `start`, at the moment that the last leg ended.
    #[inline(always)]
    pub fn go_on(
        &mut self,
        kind: Kind,
        start: Vec3,
        (fragment, track): (usize, &Track),
        lane_keeping: LaneKeeping,
    ) {
        let span = self.aim(kind, (fragment, track), lane_keeping) - start;
        let beats = match kind {
            Kind::Vehicle => beats_for(track.length_m, lane_keeping.speed_mps(track)),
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
        (fragment, lane_keeping): ((usize, &Track), LaneKeeping),
        clock: &Clock,
    ) {
        let span = self.aim(kind, fragment, lane_keeping) - start;
        let beats = beats_for(span.length(), speed_mps).max(2);
        self.end = clock.beat().wrapping_add(beats);
        self.set_velocity(kind, span, f32::from(beats) - clock.beat_fraction());
    }

    /// Stops the dot at the end of its leg until `beat`.
    pub fn stand_until(&mut self, beat: u16) {
        (self.velocity, self.end) = ([0; 3], beat);
    }

    /// Ends the leg where the fade-out ends, so that one timer serves both.
    #[inline]
    pub fn stop_at_fade_end(&mut self, kind: Kind) {
        let spare = beats_between(self.fade.end, self.end);
        if self.fade.is_out() && spare > 0 {
            let goal = to_metres(self.goal)
                - self.velocity_mps(kind) * (f32::from(spare) / BEATS_PER_SECOND);
            (self.goal, self.end) = (quantise(goal * UNITS_PER_M), self.fade.end);
        }
    }

    #[inline(always)]
    fn aim(
        &mut self,
        kind: Kind,
        (fragment, track): (usize, &Track),
        lane_keeping: LaneKeeping,
    ) -> Vec3 {
        self.fragment = fragment as u16;
        self.heading = (track.heading.wrapping_add(128) >> 8) as u8;
        self.goal = match kind {
            Kind::Vehicle if lane_keeping.right_m == 0.0 => track.end,
            Kind::Vehicle => quantise(track.point(1.0, lane_keeping.right_m) * UNITS_PER_M),
            Kind::Person => {
                let right_m =
                    ordered_min(gait::right_m(kind, self.look, track), lane_keeping.max_aside_m);
                quantise(
                    track.point(1.0, ordered_max(right_m, -lane_keeping.max_aside_m)) * UNITS_PER_M,
                )
            }
        };
        to_metres(self.goal)
    }

    #[inline(always)]
    fn set_velocity(&mut self, kind: Kind, span: Vec3, beats: f32) {
        self.velocity = quantise(span * (BEATS_PER_SECOND / (beats * VELOCITY_UNIT_MPS[kind])));
    }
}
