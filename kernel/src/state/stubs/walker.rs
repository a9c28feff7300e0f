//! The columns that only a person's own update reads: its current fragment and a little of the
//! next, so that walking does not read the city.

use glam::{Vec2, Vec3};
use throng_layouts::row_block;

use crate::city::{FragmentId, LaneId};

/// A pedestrian this far outside a funnel is not held back. Otherwise pedestrians sliding along its
/// wall would stick.
pub(crate) const FUNNEL_SLACK_M: f32 = 0.08;

pub(crate) const SPOT_UNITS_PER_M: f32 = 64.0;

row_block! {
    pub(crate) struct Walker in Walkers {
        /// Where its fragment starts: x and y relative to its tile's cell, z in the world.
        start_x: f32,
        start_y: f32,
        start_z: f32,
        /// The fragment's horizontal direction and length.
        along_x: f32,
        along_y: f32,
        length_m: f32,
        slope: f32,
        /// How far it may go to each side of the centre line, on this fragment and on the next.
        room_m: f32,
        next_room_m: f32,
        next_x: f32,
        next_y: f32,
        /// How much sooner the fragment ends for each metre to the right, because of the corner.
        mitre: f32,
        /// Of unit length.
        facing_x: f32,
        facing_y: f32,
        /// The lateral position that it drifts back to when it is alone.
        own_line: f32,
        free_mps: f32,
        /// Grows while the pedestrian is blocked, until it gives up. It is negative just after the
        /// pedestrian has turned round, which prevents another turn until it reaches zero.
        frustration_seconds: f32,
        /// The time until it next checks the lane or the area ahead, and whether it stands on the roadway.
        gate_check_seconds: f32,
        road_check_seconds: f32,
        /// `anchor`: where it last made progress. `haven`: where it goes to get off the roadway or,
        /// on a walk area, where it last chose its fragment. Both are relative to its tile's cell,
        /// in [`SPOT_UNITS_PER_M`].
        anchor_x: i16,
        anchor_y: i16,
        haven_x: i16,
        haven_y: i16,
        /// How far short of the kerb it waits, so as to be off the roadway.
        setback_m: f32,
        /// The tick until which it keeps its activity.
        activity_until: u32,
        /// The range of the fragment, in metres, that is within reach of vehicles.
        road_from_m: u8,
        road_to_m: u8,
        /// [`WalkerFlags`].
        flags: u32,
        /// On a walk area, which corner of its trip it is heading for.
        corner: u16,
        /// The number of lanes that it has entered, which keys its next random choice.
        hops: u32,
        /// These are copied to its [`Status`](super::course::Status) at the end of its update.
        fragment: FragmentId,
        lane: LaneId,
        next_lane: LaneId,
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct WalkerFlags: u32 {
        /// Its fragment is the last of its lane.
        const LAST = 1;
        const BEFORE_CROSSING = 1 << 1;
        /// Its lane leads nowhere.
        const DEAD_END = 1 << 2;
        /// At its last check it could not enter the next lane.
        const GATE_SHUT = 1 << 3;
        /// Vehicles can cross its lane.
        const CROSSED = 1 << 4;
        const ON_CROSSING = 1 << 5;
        /// Its walkable width includes some of the road beside its crossing.
        const WIDENED = 1 << 6;
        const TWO_WAY = 1 << 7;
        /// `KNOWS_REFUGE`: it has searched for a place to wait at its lane's end. `STRANDED`: it
        /// found none off the roadway.
        const KNOWS_REFUGE = 1 << 8;
        const STRANDED = 1 << 9;
        const AFTER_CROSSING = 1 << 10;
        /// In a crowd it keeps to its half of the lane, because the lane leads only to a crossing
        /// or because it did so on its previous lane (`KEPT_SIDE`).
        const KEEPS_SIDE = 1 << 11;
        const KEPT_SIDE = 1 << 12;
        /// It waits at the edge of its lane that `own_line` is on, because the other edge is on the
        /// roadway.
        const WAITS_ASIDE = 1 << 13;
        /// It was on the roadway at its last check, and has made no progress since.
        const LINGERS = 1 << 14;
        /// It goes to its haven, or waits there.
        const TAKES_HAVEN = 1 << 15;
        /// It is on a walk area. Its fragment only says where it is counted, and the geometry in
        /// its row describes the straight segment to its next corner.
        const ON_AREA = 1 << 16;
    }
}

impl Walker {
    #[inline(always)]
    pub fn has(&self, flags: WalkerFlags) -> bool {
        self.flags & flags.bits() != 0
    }

    #[inline(always)]
    pub fn mark(&mut self, flags: WalkerFlags, set: bool) {
        self.flags = if set { self.flags | flags.bits() } else { self.flags & !flags.bits() };
    }

    #[inline(always)]
    pub fn along(&self) -> Vec2 {
        Vec2::new(self.along_x, self.along_y)
    }

    #[inline(always)]
    pub fn right(&self) -> Vec2 {
        -self.along().perp()
    }

    /// How far along its fragment a point is, and how far to the right.
    #[inline(always)]
    pub fn place(&self, point: Vec3) -> Vec2 {
        let offset = Vec2::new(point.x - self.start_x, point.y - self.start_y);
        Vec2::new(offset.dot(self.along()), offset.dot(self.right()))
    }

    /// The distance from a place to the fragment's centre line.
    #[inline]
    pub fn distance_m(&self, place: Vec2) -> f32 {
        Vec2::new(place.x - place.x.clamp(0.0, self.length_m), place.y).length()
    }

    #[inline]
    pub fn haven(&self) -> Vec2 {
        Vec2::new(self.haven_x.into(), self.haven_y.into()) / SPOT_UNITS_PER_M
    }

    /// The ground's height at a place along its fragment.
    #[inline(always)]
    pub fn ground_z(&self, along_m: f32) -> f32 {
        self.start_z + self.slope * along_m.clamp(0.0, self.length_m)
    }

    /// How far it is from a place to the end of its fragment.
    #[inline(always)]
    pub fn left_m(&self, place: Vec2) -> f32 {
        self.length_m - place.y * self.mitre - place.x
    }

    /// The half width at a position along its fragment, which funnels into a narrower next
    /// fragment.
    #[inline(always)]
    pub fn room_at(&self, along_m: f32) -> f32 {
        self.room_m.min(self.next_room_m + (self.length_m - along_m).max(0.0))
    }

    /// How far along its fragment the funnel stops a pedestrian who is `aside_m` from the centre
    /// line, if it does.
    #[inline(always)]
    pub fn funnel_m(&self, aside_m: f32) -> Option<f32> {
        let excess_m = aside_m.abs() - self.next_room_m;
        (excess_m > FUNNEL_SLACK_M && self.next_room_m < self.room_m)
            .then_some(self.length_m + FUNNEL_SLACK_M - excess_m)
    }
}
