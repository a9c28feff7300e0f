//! The columns that only a vehicle's own update reads.
//!
//! Offsets are on the vehicle's odometer: they continue from lane to lane, so the distance to its
//! leader is a subtraction as long as both take the same lanes.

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
        /// The offset of the vehicle's centre at the start of its trajectory.
        offset_m: f32,
        half_length_m: f32,
        /// How aggressive the driver is, from -1 to 1.
        temper: f32,
        free_mps: f32,
        /// The vehicle that it follows. Valid only while the leader still has this revision.
        leader: VehicleId,
        leader_revision: u32,
        /// Added to the leader's offsets to convert them to this vehicle's odometer.
        leader_shift_m: f32,
        /// The offsets of the leader's tail at which it is clear of this vehicle's path, and at
        /// which a new leader search is needed.
        leader_parted_m: f32,
        leader_until_m: f32,
        /// The offset at which its path joins its leader's, if the leader is on a merging lane.
        joint_m: f32,
        /// The offset up to which the vehicle's nose may go.
        granted_m: f32,
        /// The stop line: the offset at which its last grant through a conflict area began.
        line_m: f32,
        /// The offset that the vehicle's centre is certain to reach.
        rest_m: f32,
        /// The offset at which the pose must be recomputed, and the rate of turn until there, in
        /// 65,536ths of a turn per metre.
        aimed_m: f32,
        turn_per_m: f32,
        /// The offset and speed of the most restrictive bend or speed limit ahead.
        slow_m: f32,
        slow_mps: f32,
        /// The offset at which the vehicle's centre must stop for `halt_cause`.
        halt_m: f32,
        /// The first offset at which the vehicle's nose can meet pedestrians.
        wary_m: f32,
        /// The offset at which the vehicle next enters a fragment, or can release a lane.
        milestone_m: f32,
        /// The time until it retries a denied grant, and until it next considers changing lanes.
        ask_seconds: f32,
        change_seconds: f32,
        /// The time for which the signal that let it through is certain to stay green.
        green_seconds: f32,
        /// The offset at which the vehicle stopped, how long it has been stopped near there, and
        /// the value of `stood_seconds` at which it next considers leaving its lane.
        anchor_m: f32,
        stood_seconds: f32,
        thought_seconds: f32,
        /// How long it has shown its activity.
        activity_seconds: f32,
        /// When it began to wait, if it has waited since its last grant.
        waiting_since: Turn,
        /// The first leg of its path that it still needs.
        first_needed: u32,
        /// Copies from its [`Intent`].
        conduct: u16,
        gap_percent: u8,
        pace_percent: u8,
        /// Its class's acceleration as a share of the default, in 96ths.
        power: u8,
        /// What its trailers add to its length, in whole metres.
        trailing_m: u8,
        /// The bits of its [`Access::modes`], and its [`Traits`].
        modes: u8,
        traits: u8,
        /// [`DriverFlags`].
        flags: u8,
        /// Why its grant ends where it does, why it must halt, and which of the two it is stopped
        /// for.
        line_cause: Cause,
        halt_cause: Cause,
        cause: Cause,
        details: Details,
    }
}

/// The fields that no SIMD pass reads.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Details {
    /// The stub that it waits for at the end of its grant, and the stub that it halts for.
    pub line_for: Handle,
    pub halt_for: Handle,
    /// `line_for`, if that is a vehicle.
    pub line_blocker: VehicleId,
    /// These are copied to its [`Status`](super::course::Status) at the end of its update.
    pub fragment: FragmentId,
    pub lane: LaneId,
    /// The offset at which `lane` starts.
    pub lane_start_m: f32,
    pub half_width_m: f32,
    /// The gate at the end of its grant, and the signal that last let it through.
    pub gate: Gate,
    pub line_signal: u32,
    /// When it will leave the bus stop at which it is stopped, and the lane whose stop it last
    /// served.
    pub leaves_at: Turn,
    pub served: LaneId,
    /// Keys the random choice of the lane after the last lane of its path.
    pub hops: u32,
    /// A bit for each leg from which it could touch a pedestrian on a footway.
    pub sweeping_legs: u32,
    /// 1 if it may have booked space beyond its junction.
    pub has_booked: u32,
    /// The distance from its centre to the tail of its last section.
    pub rear_m: f32,
    pub top_speed_mps: f32,
    /// How far right of a road's centre line it keeps.
    pub kerb_m: f32,
    pub hold: Hold,
}

/// The condition that denied a vehicle its last grant. While it still holds, there is no point in
/// planning again.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Hold {
    /// The condition is not relied on after this time.
    pub until: Turn,
    /// Unless this is none: a stub whose turn is before `turn` wants this lane.
    pub lane: LaneId,
    pub turn: Turn,
    /// Otherwise: `line_blocker` still has this revision, and its centre has not passed `middle_m`,
    /// or its resting place has not passed `rest_m`. Both are on the blocker's odometer.
    pub revision: u32,
    pub middle_m: f32,
    pub rest_m: f32,
}

/// The rules for entering a conflict area.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Gate {
    /// An index into the city's signals plus one, or zero.
    pub signal: u32,
    pub gives_way: u8,
    /// 1 if the path merges with another at speed.
    pub merges: u8,
    /// Zero unless the gate belongs to the path that the vehicle would now plan.
    pub is_known: u16,
}

impl Gate {
    /// Whether a vehicle must slow down before it may ask for a grant.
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
        /// Its path or its fragment has changed since it last checked for bends.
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
    /// The first three have the same bits as in [`Signs`](super::paths::Signs).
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

/// `Driver::power` at the default acceleration.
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

    /// The distance from its nose to the tail of its last section.
    #[inline]
    pub fn length_m(&self) -> f32 {
        self.half_length_m + self.details.rear_m
    }

    /// The distance from its centre to each of the two points that it keeps on its lane's centre
    /// line.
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

    /// Whether it has a grant through a conflict area that its nose has not reached.
    #[inline]
    pub fn is_before_line(&self) -> bool {
        self.nose_m() < self.line_m
    }

    /// Subtracts `by_m` from its odometer.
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

/// Leaves `FAR_M` sentinels unchanged, so that they stay far however long the vehicle lives.
pub(super) fn rewind(offset_m: &mut f32, by_m: f32) {
    if offset_m.abs() < FAR_M / 2.0 {
        *offset_m -= by_m;
    }
}
