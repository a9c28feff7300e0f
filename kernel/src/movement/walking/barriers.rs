//! Keeps pedestrians out of boxes. Each nearby box limits a pedestrian's speed towards it. These limits are applied
//! last, and override even the lane's edges.

use bytemuck::Zeroable;
use glam::Vec2;
use throng_layouts::{Floats, Isa, Mask, ROWS, Vec2s};

use super::steer::{self, Neighbour, length};
use crate::movement::outline::Edge;

/// Maximum number of barriers per pedestrian: enough for a corner between two vehicles.
const MAX_BARRIERS: usize = 3;
/// The preferred gap to a box, and the hard minimum.
pub(super) const CLEARANCE_M: f32 = 0.25;
const MIN_GAP_M: f32 = 0.1;
/// Minimum time in which a pedestrian closes in to the preferred gap.
const CLOSING_SECONDS: f32 = 0.5;
/// The speeds at which a pedestrian steps, and jumps, out of a vehicle's way.
pub(super) const STEPPING_MPS: f32 = 1.2;
const DODGING_MPS: f32 = 3.0;
/// Faster than any pedestrian.
const NO_LIMIT_MPS: f32 = 100.0;

#[derive(Clone, Copy)]
pub(super) struct Barrier {
    inward: Vec2,
    /// The preferred and the hard limit on the inward speed. A negative limit pushes the pedestrian out.
    soft_mps: f32,
    hard_mps: f32,
}

impl Barrier {
    const NONE: Self = Self { inward: Vec2::ZERO, soft_mps: NO_LIMIT_MPS, hard_mps: NO_LIMIT_MPS };

    /// The edge of a solid obstacle.
    pub fn solid(edge: Edge, interval_seconds: f32) -> Self {
        let hard_mps = ((edge.gap_m - MIN_GAP_M) / interval_seconds.max(0.15)).max(-DODGING_MPS);
        let soft = Self::kept_free(edge, CLEARANCE_M, interval_seconds);
        Self { soft_mps: soft.soft_mps.min(hard_mps), hard_mps, ..soft }
    }

    /// The edge of ground that the pedestrian keeps free, if other pedestrians allow.
    pub fn kept_free(edge: Edge, clearance_m: f32, interval_seconds: f32) -> Self {
        let soft_mps = (edge.gap_m - clearance_m) / interval_seconds.max(CLOSING_SECONDS);
        Self { inward: edge.inward, soft_mps: soft_mps.max(-STEPPING_MPS), ..Self::NONE }
    }
}

/// One pedestrian's most restrictive barriers, tightest first.
#[derive(Clone, Copy)]
pub(super) struct Tightest([Barrier; MAX_BARRIERS]);

impl Tightest {
    pub const NONE: Self = Self([Barrier::NONE; _]);

    /// Whether a barrier pushes the pedestrian away, which may take it out of its lane.
    pub fn pushes(&self) -> bool {
        self.0.iter().any(|barrier| barrier.soft_mps < 0.0)
    }

    /// Whether the pedestrian must jump out of the way of a solid.
    pub fn is_urgent(&self) -> bool {
        self.0[0].hard_mps < -STEPPING_MPS / 2.0
    }

    pub fn add(&mut self, mut barrier: Barrier) {
        // A solid obstacle outranks ground that is only kept free, unless the obstacle is out of reach.
        let rank =
            |it: &Barrier| if it.hard_mps < DODGING_MPS { it.hard_mps - 10.0 } else { it.soft_mps };
        for kept in &mut self.0 {
            if rank(&barrier) < rank(kept) {
                std::mem::swap(kept, &mut barrier);
            }
        }
    }
}

#[derive(Clone, Copy, Zeroable)]
struct Columns {
    x: [f32; ROWS],
    y: [f32; ROWS],
    soft_mps: [f32; ROWS],
    hard_mps: [f32; ROWS],
}

/// The barriers of a block's pedestrians.
#[derive(Zeroable)]
pub(super) struct Barriers {
    /// One bit for each pedestrian that has barriers. The other rows of `columns` are undefined.
    pub rows: u32,
    columns: [Columns; MAX_BARRIERS],
}

impl Barriers {
    pub fn set(&mut self, row: usize, Tightest(tightest): &Tightest) {
        if tightest[0].soft_mps == NO_LIMIT_MPS {
            return;
        }
        self.rows |= 1 << row;
        for (columns, barrier) in self.columns.iter_mut().zip(tightest) {
            (columns.x[row], columns.y[row]) = barrier.inward.into();
            (columns.soft_mps[row], columns.hard_mps[row]) = (barrier.soft_mps, barrier.hard_mps);
        }
    }

    /// The velocities closest to `wanted` that keep the pedestrians from row `at` onward out of their boxes.
    #[inline(always)]
    pub fn apply<S: Isa>(
        &self,
        at: usize,
        wanted: Vec2s<S>,
        (others, max_mps): (&[Neighbour<S>], Floats<S>),
        interval_seconds: f32,
    ) -> Vec2s<S> {
        let has_any = Mask::<S>::from_bits(self.rows >> at);
        if !has_any.any() {
            return wanted;
        }
        let mut velocity = wanted;
        for columns in self.columns.iter().rev() {
            velocity = columns.limit(at, velocity, &columns.soft_mps);
        }
        let is_changed = has_any & (velocity - wanted).length_squared().gt(0.0);
        if !is_changed.any() {
            return wanted;
        }
        // Sliding along one obstacle can lead into another. Slowing down is always safe.
        velocity = steer::keep_apart(velocity, others, interval_seconds);
        velocity = velocity * steer::share_allowed(length(velocity), max_mps);
        velocity = self.slow_down(at, velocity);
        for columns in self.columns.iter().rev() {
            velocity = columns.limit(at, velocity, &columns.hard_mps);
        }
        // Jumping out of one box must not lead into another either.
        velocity = self.slow_down(at, velocity);
        let velocity = velocity * (length(wanted).max(DODGING_MPS) / length(velocity)).min(1.0);
        Vec2s::select(is_changed, velocity + Vec2::ZERO, wanted)
    }

    #[inline(always)]
    fn slow_down<S: Isa>(&self, at: usize, mut velocity: Vec2s<S>) -> Vec2s<S> {
        for columns in &self.columns {
            let closing_mps = velocity.dot(Vec2s::load(&columns.x, &columns.y, at));
            let allowed_mps = Floats::load(&columns.hard_mps, at).max(0.0);
            velocity = velocity * steer::share_allowed(closing_mps, allowed_mps);
        }
        velocity
    }
}

impl Columns {
    #[inline(always)]
    fn limit<S: Isa>(&self, at: usize, velocity: Vec2s<S>, limit_mps: &[f32]) -> Vec2s<S> {
        let inward = Vec2s::load(&self.x, &self.y, at);
        velocity - inward * (velocity.dot(inward) - Floats::load(limit_mps, at)).max(0.0)
    }
}
