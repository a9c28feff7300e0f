//! The columns that only a vehicle's own update reads.
//!
//! Offsets are on the vehicle's odometer: they run on from lane to lane, so the distance to its
//! leader is a subtraction for as long as both go the same way.

use bytemuck::{Pod, Zeroable};
use throng_layouts::row_block;

use super::intent::{Conduct, Intent};
use super::paths::VehicleId;
use crate::Mode;
use crate::base::classes::{Access, Modes, is_large};
use crate::city::rules::AXLE_SHARE;
use crate::city::{FragmentId, LaneId};
use crate::state::junctions::Turn;
use crate::{Handle, WaitCause};

/// Further than anything that matters, and still finite when squared.
pub(crate) const FAR_M: f32 = 1.0e6;

row_block! {
    pub(crate) struct Driver in Drivers {
        id: VehicleId,
        /// Where its middle is when its course starts.
        offset_m: f32,
        half_length_m: f32,
        /// How brisk its driver is, from -1 to 1.
        temper: f32,
        free_mps: f32,
        /// The vehicle that it follows, if that still has this revision.
        leader: VehicleId,
        leader_revision: u32,
        /// What turns the leader's offsets into its own.
        leader_shift_m: f32,
        /// Where the leader's tail is out of its way, and where that tail calls for a new search.
        leader_parted_m: f32,
        leader_until_m: f32,
        /// Where its way joins its leader's, if that is on another that merges with it.
        joint_m: f32,
        /// How far its nose may go.
        granted_m: f32,
        /// Where its last grant over contested ground began: the stop line.
        line_m: f32,
        /// How far its middle is sure to get.
        rest_m: f32,
        /// Where its pose must be recomputed, and how its heading turns until there, in 65,536ths
        /// for each metre.
        aimed_m: f32,
        turn_per_m: f32,
        /// The bend or limit ahead that binds most: where, and how fast.
        slow_m: f32,
        slow_mps: f32,
        /// Where its middle must stop for `halt_cause`.
        halt_m: f32,
        /// The first place at which its nose can meet people.
        wary_m: f32,
        /// Where it next enters a fragment, or can release a lane.
        milestone_m: f32,
        /// The time until it asks again for what it was refused, and next considers changing lanes.
        ask_seconds: f32,
        change_seconds: f32,
        /// The time for which the light that it was let through is sure to stay green.
        green_seconds: f32,
        /// Where it came to a stand, how long it has stood about there, and at what count of that it
/// next thinks of leaving its lane.
anchor_m: f32,
stood_seconds: f32,
        thought_seconds: f32,
        /// How long it has shown its activity.
        activity_seconds: f32,
        /// When it began to wait, if it has since its last grant.
        waiting_since: Turn,
        /// The first leg of its path that it still needs.
        first_needed: u32,
        /// Copies from its [`Intent`].
conduct: u16,
gap_percent: u8,
pace_percent: u8,
/// Its class's share of the usual acceleration, in 96ths.
        power: u8,
        /// What its trailers add to its length, in whole metres.
        trailing_m: u8,
        /// The bits of its [`Access::modes`], and its [`Traits`].
        modes: u8,
        traits: u8,
        /// [`DriverFlags`].
        flags: u8,
        /// Why its grant ends where it does, why it halts, and which of them it stands for.
        line_cause: Cause,
        halt_cause: Cause,
        cause: Cause,
        details: Details,
    }
}

/// What no batch pass reads.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Details {
    /// Whom it waits for at the end of its grant, and whom it halts for.
    pub line_for: Handle,
    pub halt_for: Handle,
    /// The first of those, if it is a vehicle.
    pub line_blocker: VehicleId,
    /// Its [`Status`](super::course::Status) follows these at the end of its update.
    pub fragment: FragmentId,
    pub lane: LaneId,
    /// Where that lane starts.
    pub lane_start_m: f32,
    pub half_width_m: f32,
    /// The gate at the end of its grant, and the signal that it was last let through.
    pub gate: Gate,
    pub line_signal: u32,
    /// When it leaves its bus stop, once it stands there, and the lane whose stop it last served.
    pub leaves_at: Turn,
    pub served: LaneId,
    /// Keys its choice of the lane after its path's last.
    pub hops: u32,
    /// A bit for each leg from which it could touch somebody on a footway.
    pub sweeping_legs: u32,
    /// One if it may have booked room beyond its junction.
    pub has_booked: u32,
    /// From its middle to the tail of its last section.
    pub rear_m: f32,
    pub top_speed_mps: f32,
    /// How far right of a road's centre line it keeps.
    pub kerb_m: f32,
    pub hold: Hold,
}

/// The one fact that refused a vehicle its way last time. While it stands, planning again is futile.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Hold {
    /// It is not trusted after this.
    pub until: Turn,
    /// Somebody with a turn before `turn` wants this lane, unless it is none.
    pub lane: LaneId,
    pub turn: Turn,
    /// Or else `line_blocker`, with this revision, has not got its middle, or else the place where it
    /// will rest, past these offsets of its own.
    pub revision: u32,
    pub middle_m: f32,
    pub rest_m: f32,
}

/// What governs the way into contested ground.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Gate {
    /// As a lane's.
    pub signal: u32,
    pub gives_way: u8,
    /// One if the way joins another at speed.
    pub merges: u8,
    /// Zero unless it belongs to the way that the vehicle would now plan.
    pub is_known: u16,
}

impl Gate {
    /// Whether a vehicle must slow down before it may ask.
    #[inline]
    pub fn must_slow(self) -> bool {
        self.gives_way != 0 && self.merges == 0
    }
}

/// A [`WaitCause`], or none, in a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Cause(pub u8);

impl Cause {
    pub const NONE: Self = Self(0);

    pub const fn of(cause: WaitCause) -> Self {
        Self(cause as u8 + 1)
    }

    #[inline]
    pub fn get(self) -> Option<WaitCause> {
        WaitCause::ALL.get(usize::from(self.0).checked_sub(1)?).copied()
    }

    #[inline]
    pub fn is(self, cause: WaitCause) -> bool {
        self == Self::of(cause)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct DriverFlags: u8 {
        /// Its path or its fragment has changed since it last looked for bends.
        const NEW_GROUND = 1;
        /// It must search for its leader again.
        const NEW_LEADER = 1 << 1;
        /// A lane of its path may be on loan.
        const LOANS = 1 << 2;
        /// It is off its lane's centre line, by `Path::swerve`.
        const SWERVE = 1 << 3;
        /// It has been told to pull over, and has found a place.
        const PULLED_OVER = 1 << 4;
        /// The blocker at the end of its grant is legitimately stopped, so this vehicle is not stuck.
        const EXCUSED = 1 << 5;
        /// It holds lanes beyond its own.
        const HOLDS_AHEAD = 1 << 6;
        /// Its lane may have another beside it that goes the same way.
        const HAS_NEIGHBOUR = 1 << 7;
    }
}

bitflags::bitflags! {
    /// The first three have the bits of their [`Signs`](super::paths::Signs).
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Traits: u8 {
        /// It is a cyclist who keeps to the kerb, so others can overtake it within its lane.
        const NARROW = 1 << 2;
        /// It has moved out far enough to ignore such cyclists.
        const ALONGSIDE = 1 << 3;
        const HAS_SECTIONS = 1 << 4;
        const SIGNS = 0b11100;
        /// It is overtaking cyclists, from when it starts to move out until it starts to move back.
        const OVERTAKES = 1 << 5;
/// Its swerve takes it into a parking slot.
const PARKS = 1 << 6;
    }
}

/// One of `Driver::power` is this share of the usual acceleration.
pub(crate) const POWER_UNITS: f32 = 96.0;

impl Drivers {
    #[inline]
    pub fn may_run_line(&self, row: usize) -> bool {
        self.modes[row] & (Modes::BUS | Modes::TRAM).bits() != 0
    }
}

impl Driver {
    #[inline]
    pub fn has(&self, flags: DriverFlags) -> bool {
        self.flags & flags.bits() != 0
    }

    #[inline]
    pub fn mark(&mut self, flags: DriverFlags, set: bool) {
        self.flags = if set { self.flags | flags.bits() } else { self.flags & !flags.bits() };
    }

    pub fn adopt(&mut self, intent: &Intent) {
        (self.conduct, self.gap_percent, self.pace_percent) =
            (intent.conduct, intent.gap_percent, intent.pace_percent);
    }

    #[inline]
    pub fn shows(&self, conduct: Conduct) -> bool {
        self.conduct & conduct.bits() != 0
    }

    #[inline]
    pub fn is_large(&self) -> bool {
        is_large(self.details.rear_m)
    }

    #[inline]
    pub fn access(&self) -> Access {
        Access { modes: Modes::from_bits_retain(self.modes), is_large: self.is_large() }
    }

    #[inline]
    pub fn is_of(&self, mode: Mode) -> bool {
        self.modes & Modes::from(mode).bits() != 0
    }

    /// Whether it has any of these traits.
    #[inline]
    pub fn is(&self, traits: Traits) -> bool {
        self.traits & traits.bits() != 0
    }

    pub fn set_traits(&mut self, traits: Traits, set: bool) {
        self.traits = if set { self.traits | traits.bits() } else { self.traits & !traits.bits() };
    }

    /// From its nose to the tail of its last section.
    #[inline]
    pub fn length_m(&self) -> f32 {
        self.half_length_m + self.details.rear_m
    }

    /// From its middle to each of the two points that it keeps on its lane's centre line.
    #[inline]
    pub fn axle_m(&self) -> f32 {
        2.0 * AXLE_SHARE * self.half_length_m
    }

    #[inline]
    pub fn nose_m(&self) -> f32 {
        self.offset_m + self.half_length_m
    }

    #[inline]
    pub fn tail_m(&self) -> f32 {
        self.offset_m - self.details.rear_m
    }

    /// Whether it has a grant over contested ground that its nose has not reached.
    #[inline]
    pub fn is_before_line(&self) -> bool {
        self.nose_m() < self.line_m
    }

    /// Turns its odometer back.
    pub fn rewind(&mut self, by_m: f32) {
        for offset_m in [
            &mut self.offset_m,
            &mut self.granted_m,
            &mut self.line_m,
            &mut self.joint_m,
            &mut self.rest_m,
            &mut self.aimed_m,
            &mut self.slow_m,
            &mut self.halt_m,
            &mut self.wary_m,
            &mut self.milestone_m,
            &mut self.anchor_m,
            &mut self.details.lane_start_m,
        ] {
            rewind(offset_m, by_m);
        }
        self.mark(DriverFlags::NEW_LEADER, true);
    }
}

/// What lies far off stays there, however long the vehicle lives.
pub(super) fn rewind(offset_m: &mut f32, by_m: f32) {
    if offset_m.abs() < FAR_M / 2.0 {
        *offset_m -= by_m;
    }
}
