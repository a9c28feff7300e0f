//! A person's leg: the stretch of footway that it is walking.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_layouts::{Component, Key};

use super::grid::Presence;
use crate::City;
use crate::base::clock::BEATS_PER_SECOND;
use crate::city::cell::{Track, TrackFlags};
use crate::city::{FragmentId, LaneId};

/// How near its lane's edge a walker's centre comes.
pub(crate) const BODY_RADIUS_M: f32 = 0.2;
/// One this far outside a funnel is not held back, or those who slide along its wall would stick.
pub(crate) const FUNNEL_SLACK_M: f32 = 0.08;
/// A walker looks out for vehicles from this far before its path meets their road.
pub(crate) const ROAD_AHEAD_M: f32 = 2.0;
/// The least room each side of the middle: on a two-way path, enough for two to pass.
pub(crate) const LEAST_ROOM_M: [f32; 2] = [0.05, 0.3];
/// The inside of a corner is cut short by at most this much for each metre from the middle.
pub(crate) const MOST_MITRE: f32 = 1.5;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Leg {
    /// x and y relative to the cell, z in the world.
    pub start: [f32; 3],
    pub along: [f32; 2],
    /// Seen from above.
    pub length_m: f32,
    pub slope: f32,
    /// How far each side of the middle it may go, here and on the next fragment.
    pub room_m: f32,
    pub next_room_m: f32,
    pub next_along: [f32; 2],
    /// The way that it faces, of unit length.
    pub facing: [f32; 2],
    /// The line that it keeps, from -1 at the left edge to 1 at the right, and the one that it likes.
    pub line: f32,
    pub own_line: i16,
    /// The metres of it, from and to, within reach of vehicles. A crossing has none.
    pub by_road: [u8; 2],
    /// The beat from which it may turn round again. One that has not been kept standing is never
    /// far past it.
    pub rested_at: u16,
    pub flags: u8,
    /// When what it last saw from the kerb is stale, in `GLANCE_BEATS`.
    pub looks_at: u8,
}

pub(crate) const LAST: u8 = 1;
pub(crate) const BEFORE_CROSSING: u8 = 1 << 1;
pub(crate) const HAS_LOOKED: u8 = 1 << 2;
pub(crate) const KERB_IS_CLEAR: u8 = 1 << 3;
/// A sixteenth of a second, and how many of those a look from the kerb holds: that it must wait, and
/// that it need not.
pub(crate) const GLANCE_BEATS: u16 = 16;
pub(crate) const LOOK_GLANCES: [u8; 2] = [6, 24];

/// It turns round no more often than this, so that it never dithers.
pub(crate) const TURNING_REST_BEATS: u16 = 4 * BEATS_PER_SECOND as u16;
/// One with nowhere to go turns back after standing this long, which is over a signal's usual cycle.
pub(crate) const GIVING_UP_BEATS: u16 = 80 * BEATS_PER_SECOND as u16;

const _: () = assert!(size_of::<Leg>() == 64);

/// How far each side of a fragment's middle a walker may go.
pub(crate) fn room_m(track: &Track) -> f32 {
    let is_two_way = track.flags.intersects(TrackFlags::LEFT_HALF | TrackFlags::RIGHT_HALF);
    let half_width_m = f32::from(track.width_dm) * if is_two_way { 0.1 } else { 0.05 };
    (half_width_m - BODY_RADIUS_M).max(LEAST_ROOM_M[usize::from(is_two_way)])
}

pub(crate) fn span(track: &Track) -> Vec3 {
    track.point(1.0, 0.0) - track.point(0.0, 0.0)
}

pub(crate) fn first_fragment(city: &City, lane: LaneId) -> FragmentId {
    FragmentId::new(lane.cell(), city.lane_row(lane).fragments().start)
}

impl Leg {
    #[inline(always)]
    pub fn along(&self) -> Vec2 {
        self.along.into()
    }

    #[inline(always)]
    pub fn right(&self) -> Vec2 {
        -self.along().perp()
    }

    #[inline(always)]
    pub fn next_along(&self) -> Vec2 {
        self.next_along.into()
    }

    /// Whether it ends its lane.
    #[inline(always)]
    pub fn is_last(&self) -> bool {
        self.flags & LAST != 0
    }

    /// How far it is from a place along it to where a vehicle could be near: zero or less, if there.
    #[inline(always)]
    pub fn road_m(&self, along_m: f32) -> f32 {
        let ([from_m, to_m], along_m) = (self.by_road.map(f32::from), along_m.max(0.0));
        if along_m < to_m { from_m - along_m } else { f32::MAX }
    }

    #[inline(always)]
    pub fn own_line(&self) -> f32 {
        f32::from(self.own_line) * (1.0 / f32::from(i16::MAX))
    }

    #[inline(always)]
    pub fn is_before_crossing(&self) -> bool {
        self.flags & BEFORE_CROSSING != 0
    }

    /// Whether its crossing was clear, if it has looked lately.
    #[inline(always)]
    pub fn last_look(&self, beat: u16) -> Option<bool> {
        let left = self.looks_at.wrapping_sub((beat / GLANCE_BEATS) as u8);
        let is_fresh = self.flags & HAS_LOOKED != 0 && (1..=LOOK_GLANCES[1]).contains(&left);
        is_fresh.then_some(self.flags & KERB_IS_CLEAR != 0)
    }

    #[inline(always)]
    pub fn note_look(&mut self, is_clear: bool, beat: u16) {
        self.flags =
            self.flags & !KERB_IS_CLEAR | HAS_LOOKED | (KERB_IS_CLEAR * u8::from(is_clear));
        self.looks_at =
            ((beat / GLANCE_BEATS) as u8).wrapping_add(LOOK_GLANCES[usize::from(is_clear)]);
    }

    #[inline(always)]
    pub fn is_rested(&self, beat: u16) -> bool {
        self.rested_at.wrapping_sub(beat) > TURNING_REST_BEATS
    }

    #[inline(always)]
    pub fn has_stood_too_long(&self, beat: u16) -> bool {
        self.is_rested(beat) && beat.wrapping_sub(self.rested_at) > GIVING_UP_BEATS
    }

    /// Starts the count of its standing again, unless it has just turned round.
    #[inline(always)]
    pub fn note_progress(&mut self, beat: u16) {
        if self.is_rested(beat) {
            self.begin(beat);
        }
    }

    /// Brings its giving up nearer by some seconds, or if they are negative puts it off.
    #[inline]
    pub fn lose_heart(&mut self, beat: u16, seconds: f32) {
        if self.is_rested(beat) && (seconds < 0.0 || !self.has_stood_too_long(beat)) {
            let stood = i32::from(beat.wrapping_sub(self.rested_at));
            let stood = (stood + (seconds * BEATS_PER_SECOND) as i32).max(1);
            self.rested_at = beat.wrapping_sub(stood as u16);
        }
    }

    /// Makes it rested, with no standing behind it.
    #[inline(always)]
    pub fn begin(&mut self, beat: u16) {
        self.rested_at = beat.wrapping_sub(1);
    }

    /// How far along it a point of its cell is, and how far to its right.
    #[inline(always)]
    pub fn place(&self, point: Vec2) -> Vec2 {
        let offset = point - Vec3::from(self.start).xy();
        Vec2::new(offset.dot(self.along()), offset.dot(self.right()))
    }

    #[inline(always)]
    pub fn height(&self, along_m: f32) -> f32 {
        self.start[2] + self.slope * along_m.clamp(0.0, self.length_m)
    }

    pub fn set_ground(&mut self, point: Vec2, z: f32) {
        self.start[2] += z - self.height(self.place(point).x);
    }

    /// Where it ends for one who keeps so far to the right: sooner on the inside of a corner.
    #[inline(always)]
    pub fn end_m(&self, right_m: f32) -> f32 {
        let (cosine, sine) =
            (self.next_along().dot(self.along()), self.next_along().dot(self.right()));
        let mitre = sine / (1.0 + cosine).max(0.1);
        self.length_m - right_m * mitre.clamp(-MOST_MITRE, MOST_MITRE)
    }

    /// The room each side at a place along it, which funnels into a narrower next fragment.
    #[inline(always)]
    pub fn room_at(&self, along_m: f32) -> f32 {
        self.room_m.min(self.next_room_m + (self.length_m - along_m).max(0.0))
    }

    /// How far along it one who is so far from the middle can go before the funnel stops it.
    #[inline(always)]
    pub fn funnel_m(&self, aside_m: f32) -> Option<f32> {
        let excess_m = aside_m.abs() - self.next_room_m;
        (excess_m > FUNNEL_SLACK_M && self.next_room_m < self.room_m)
            .then_some(self.length_m + FUNNEL_SLACK_M - excess_m)
    }
}

pub(crate) const LEG: Key<Leg> = Key::new(28, "leg");

pub(crate) const PRESENCE: Key<Presence> = Key::new(29, "presence");

pub(crate) const COLUMNS: &[Component] = &[LEG.component(), PRESENCE.component()];
