//! Reads a block's columns as SIMD vectors, and selects rows by them. A selection has a bit for
//! every row, unused rows included.

use glam::Vec2;
use throng_layouts::{BATCH, Floats, Ints, Isa, Pass, ROWS, SupportedSimd, Vec2s};

use super::record::{Block, VELOCITY_UNIT_MPS};
use crate::Kind;
use crate::base::clock::{BEATS_PER_SECOND, Clock};
use crate::city::cell::UNITS_PER_M;
use crate::state::view::keyhole::Keyhole;

impl Block {
    /// The dots that are now within a horizontal distance of a point in their cell.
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

    /// The dots that may now be in a band of a keyhole, which is relative to their cell. Heights and
    /// the inner borders are ignored.
    #[inline]
    pub fn near_keyhole(
        &self,
        simd: SupportedSimd,
        kind: Kind,
        clock: &Clock,
        keyhole: &Keyhole,
    ) -> u32 {
        let (instant, mut rows) = (Instant::new(clock, kind), 0);
        simd.run(NearKeyhole { block: self, instant, keyhole, rows: &mut rows });
        rows
    }

    /// The dots whose leg has ended.
    #[inline]
    pub fn ended(&self, simd: SupportedSimd, now: u16) -> u32 {
        let mut rows = 0;
        simd.run(Ended { block: self, now, rows: &mut rows });
        rows
    }

    /// [`Self::ended`], for use inside a SIMD pass.
    #[inline(always)]
    pub fn ended_at<S: Isa>(&self, now: u16) -> u32 {
        let mut rows = 0;
        for at in (0..BATCH).step_by(S::WIDTH) {
            let left = (Ints::<S>::load(&self.end, at) - i32::from(now)) << 16;
            rows |= left.lt(1).to_bits() << at;
        }
        rows
    }

    /// The current horizontal positions and velocities of the block's dots.
    #[inline(always)]
    pub fn courses<S: Isa>(&self, kind: Kind, clock: &Clock) -> Courses {
        let (instant, mut courses) = (Instant::new(clock, kind), Courses([[0.0; BATCH]; 4]));
        let Courses([x, y, dx, dy]) = &mut courses;
        for at in (0..BATCH).step_by(S::WIDTH) {
            let velocity = Vec2s { x: self.velocities::<S>(at, 0), y: self.velocities(at, 1) };
            let goal = Vec2s { x: self.goals_m(at, 0), y: self.goals_m(at, 1) };
            (goal - velocity * self.metres_left(at, &instant)).store(x, y, at);
            (velocity * VELOCITY_UNIT_MPS[kind]).store(dx, dy, at);
        }
        courses
    }

    /// For the dots from row `at` on, the distance left on the leg per unit of velocity.
    #[inline(always)]
    pub(super) fn metres_left<S: Isa>(&self, at: usize, instant: &Instant) -> Floats<S> {
        ((Ints::load(&self.end, at) << 16) - instant.now).to_floats() * instant.unit_m
    }

    /// One axis of the velocities of the dots from row `at` on, in velocity units.
    #[inline(always)]
    pub(super) fn velocities<S: Isa>(&self, at: usize, axis: usize) -> Floats<S> {
        Ints::load(&self.halves[at / ROWS].velocity[axis], at % ROWS).to_floats()
    }

    /// One axis of the leg ends of the dots from row `at` on, relative to their cell.
    #[inline(always)]
    pub(super) fn goals_m<S: Isa>(&self, at: usize, axis: usize) -> Floats<S> {
        Ints::load(&self.halves[at / ROWS].goal[axis], at % ROWS).to_floats() * (1.0 / UNITS_PER_M)
    }
}

/// A block's x and y, relative to its cell, and their rates of change.
pub(crate) struct Courses([[f32; BATCH]; 4]);

impl Courses {
    /// A bit for each dot within a box.
    #[inline(always)]
    pub fn inside<S: Isa>(&self, low: Vec2, high: Vec2) -> u32 {
        let mut rows = 0;
        for at in (0..BATCH).step_by(S::WIDTH) {
            let Vec2s { x, y } = Vec2s::<S>::load(&self.0[0], &self.0[1], at);
            rows |= (x.ge(low.x) & x.le(high.x) & y.ge(low.y) & y.le(high.y)).to_bits() << at;
        }
        rows
    }

    /// One dot's position and velocity.
    #[inline(always)]
    pub fn get(&self, row: usize) -> (Vec2, Vec2) {
        let Self([x, y, dx, dy]) = self;
        (Vec2::new(x[row], y[row]), Vec2::new(dx[row], dy[row]))
    }
}

/// The current time, in the form that positions dots of one kind with the fewest operations.
#[derive(Clone, Copy)]
pub(super) struct Instant {
    /// In 65,536ths of a beat, so that it wraps when beats do.
    now: i32,
    /// The distance that one unit of velocity covers in 1/65,536 of a beat.
    unit_m: f32,
}

impl Instant {
    #[inline(always)]
    pub fn new(clock: &Clock, kind: Kind) -> Self {
        let now = u32::from(clock.beat()) << 16 | (clock.beat_fraction() * 65_536.0) as u32;
        Self { now: now as i32, unit_m: VELOCITY_UNIT_MPS[kind] / (65_536.0 * BEATS_PER_SECOND) }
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
        for row in 0..BATCH {
            let point = self.block.get(row).position(self.kind, self.clock).truncate();
            let is_within = point.distance_squared(self.centre) <= self.radius_m * self.radius_m;
            *self.rows |= u32::from(is_within) << row;
        }
    }

    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { block, kind, clock, centre, radius_m, rows } = self;
        let instant = Instant::new(clock, kind);
        for at in (0..BATCH).step_by(S::WIDTH) {
            let left = block.metres_left::<S>(at, &instant);
            let x = block.goals_m::<S>(at, 0) - left * block.velocities(at, 0) - centre.x;
            let y = block.goals_m::<S>(at, 1) - left * block.velocities(at, 1) - centre.y;
            *rows |= (x * x + y * y).le(radius_m * radius_m).to_bits() << at;
        }
    }
}

struct NearKeyhole<'a> {
    block: &'a Block,
    instant: Instant,
    keyhole: &'a Keyhole,
    rows: &'a mut u32,
}

impl Pass for NearKeyhole<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { block, instant, keyhole, rows } = self;
        let Keyhole { centre, facing, in_view_outer_m, out_of_view_outer_m, .. } = *keyhole;
        for at in (0..BATCH).step_by(S::WIDTH) {
            let left = block.metres_left::<S>(at, &instant);
            let x = block.goals_m::<S>(at, 0) - left * block.velocities(at, 0) - centre.x;
            let y = block.goals_m::<S>(at, 1) - left * block.velocities(at, 1) - centre.y;
            let (ahead, aside) = (x * facing.x + y * facing.y, y * facing.x - x * facing.y);
            let outside_m = aside.abs() * keyhole.cos_half_angle - ahead * keyhole.sin_half_angle;
            let range_m =
                outside_m.le(keyhole.side_wall_m).select(in_view_outer_m, out_of_view_outer_m);
            *rows |= (x * x + y * y).le(range_m * range_m).to_bits() << at;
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
        *self.rows = self.block.ended_at::<S>(self.now);
    }
}
