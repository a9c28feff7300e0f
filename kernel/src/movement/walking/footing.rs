//! The positions of a SIMD batch of pedestrians on their fragments: the vector form of `Walker`'s methods.

use throng_layouts::{Floats, Ints, Isa, Mask, Vec2s};

use super::attend::{GATE_CHECK_SECONDS, MIN_GATE_CHECK_M};
use crate::state::stubs::walker::{FUNNEL_SLACK_M, WalkerFlags, Walkers};

/// A distance large enough to mean "no limit".
pub(super) const CLEAR_M: f32 = 100.0;

/// A pedestrian this far beyond its room is still inside its lane.
const CORNER_SLACK_M: f32 = 0.1;

pub(super) struct Footing<S: Isa> {
    pub along: Vec2s<S>,
    /// The distance along the fragment from its start, and the distance to its right.
    pub along_m: Floats<S>,
    pub right_m: Floats<S>,
    pub length_m: Floats<S>,
    pub left_m: Floats<S>,
    pub room_m: Floats<S>,
    pub next_room_m: Floats<S>,
    pub flags: Ints<S>,
}

impl<S: Isa> Footing<S> {
    #[inline(always)]
    pub fn of(walkers: &Walkers, at: usize, point: Vec2s<S>) -> Self {
        let along = Vec2s::load(&walkers.along_x, &walkers.along_y, at);
        let offset = point - Vec2s::load(&walkers.start_x, &walkers.start_y, at);
        let (along_m, right_m) = (offset.dot(along), offset.perp_dot(along));
        let length_m = Floats::load(&walkers.length_m, at);
        Self {
            along,
            along_m,
            right_m,
            length_m,
            left_m: length_m - right_m * Floats::load(&walkers.mitre, at) - along_m,
            room_m: Floats::load(&walkers.room_m, at),
            next_room_m: Floats::load(&walkers.next_room_m, at),
            flags: Ints::load(&walkers.flags, at),
        }
    }

    #[inline(always)]
    pub fn has(&self, flags: WalkerFlags) -> Mask<S> {
        self.flags.has_any(flags.bits() as i32)
    }

    #[inline(always)]
    pub fn room_at(&self, along_m: Floats<S>) -> Floats<S> {
        self.room_m.min(self.next_room_m + (self.length_m - along_m).max(0.0))
    }

    /// Whether each pedestrian is, or within `stride_m` will be, beyond the round end of its fragment.
    #[inline(always)]
    pub fn leaves_lane_at_corner(&self, stride_m: Floats<S>) -> Mask<S> {
        let ahead_m = self.along_m + stride_m.min(self.left_m) - self.length_m;
        let beyond_m = ahead_m.max(-self.along_m).max(0.0);
        let edge_m = self.room_m + CORNER_SLACK_M;
        (beyond_m * beyond_m + self.right_m * self.right_m).gt(edge_m * edge_m)
    }

    /// How much further the funnel lets each pedestrian go.
    #[inline(always)]
    pub fn funnel_m(&self) -> Floats<S> {
        let excess_m = self.right_m.abs() - self.next_room_m;
        let is_held = excess_m.gt(FUNNEL_SLACK_M) & self.next_room_m.lt(self.room_m);
        is_held.select(self.length_m + FUNNEL_SLACK_M - excess_m - self.along_m, CLEAR_M)
    }

    #[inline(always)]
    pub fn is_near_gate(&self, free_mps: Floats<S>) -> Mask<S> {
        self.has(WalkerFlags::LAST)
            & self.left_m.lt((free_mps * GATE_CHECK_SECONDS).max(MIN_GATE_CHECK_M))
    }
}
