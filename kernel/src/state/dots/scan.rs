//! Batch passes that pick rows of one block. Each gives a bit for every row, spare ones included.

use glam::Vec2;
use throng_layouts::{Floats, Ints, Isa, LANES, Pass, ROWS, SupportedSimd};

use super::record::{Block, VELOCITY_UNIT_MPS};
use crate::Kind;
use crate::base::clock::{BEATS_PER_SECOND, Clock};
use crate::city::cell::UNITS_PER_M;

impl Block {
    /// The dots that are now within a level distance of a point in their cell.
    #[inline]
    pub fn within(
        &self,
        simd: SupportedSimd,
        kind: Kind,
        clock: &Clock,
        (centre, radius_m): (Vec2, f32),
    ) -> u32 {
        let mut rows = 0;
        simd.run(Within { block: self, kind, clock, centre, radius_m, rows: &mut rows });
        rows
    }

    /// The dots whose leg has ended.
    #[inline]
    pub fn ended(&self, simd: SupportedSimd, now: u16) -> u32 {
        let mut rows = 0;
        simd.run(Ended { block: self, now, rows: &mut rows });
        rows
    }

    /// The beats from `now` until the legs of the dots from row `at` on end.
    #[inline(always)]
    fn beats_left<S: Isa>(&self, at: usize, now: u16) -> Ints<S> {
        (Ints::load(&self.end, at) - i32::from(now)).wrap_i16()
    }

    /// [`seconds_until`](super::record::seconds_until) the same legs end.
    #[inline(always)]
    pub(super) fn seconds_left<S: Isa>(&self, at: usize, clock: &Clock) -> Floats<S> {
        (self.beats_left(at, clock.beat()).to_floats() - clock.beat_fraction())
            * (1.0 / BEATS_PER_SECOND)
    }

    /// One axis of the same dots' velocities.
    #[inline(always)]
    pub(super) fn velocities_mps<S: Isa>(&self, at: usize, axis: usize, unit: f32) -> Floats<S> {
        Ints::load(&self.halves[at / ROWS].velocity[axis], at % ROWS).to_floats() * unit
    }

    /// One axis of where their legs end, relative to their cell.
    #[inline(always)]
    pub(super) fn goals_m<S: Isa>(&self, at: usize, axis: usize) -> Floats<S> {
        Ints::load(&self.halves[at / ROWS].goal[axis], at % ROWS).to_floats() * (1.0 / UNITS_PER_M)
    }
}

struct Within<'a> {
    block: &'a Block,
    kind: Kind,
    clock: &'a Clock,
    centre: Vec2,
    radius_m: f32,
    rows: &'a mut u32,
}

impl Pass for Within<'_> {
    fn scalar(self) {
        for row in 0..LANES {
            let point = self.block.get(row).position(self.kind, self.clock).truncate();
            let is_within = point.distance_squared(self.centre) <= self.radius_m * self.radius_m;
            *self.rows |= u32::from(is_within) << row;
        }
    }

    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { block, kind, clock, centre, radius_m, rows } = self;
        let unit = VELOCITY_UNIT_MPS[kind];
        for at in (0..LANES).step_by(S::WIDTH) {
            let left = block.seconds_left::<S>(at, clock);
            let x = block.goals_m::<S>(at, 0) - left * block.velocities_mps(at, 0, unit) - centre.x;
            let y = block.goals_m::<S>(at, 1) - left * block.velocities_mps(at, 1, unit) - centre.y;
            *rows |= (x * x + y * y).le(radius_m * radius_m).to_bits() << at;
        }
    }
}

struct Ended<'a> {
    block: &'a Block,
    now: u16,
    rows: &'a mut u32,
}

impl Pass for Ended<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        for at in (0..LANES).step_by(S::WIDTH) {
            *self.rows |= self.block.beats_left::<S>(at, self.now).lt(1).to_bits() << at;
        }
    }
}
