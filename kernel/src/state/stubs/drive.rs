//! The columns that only vehicles have. Offsets are along the lane that a vehicle's middle is on,
//! and go on beyond both its ends.

use bytemuck::{Pod, Zeroable};
use throng_layouts::{Component, Key};

use crate::base::clock::Clock;
use crate::city::LaneId;
use crate::city::rules::{AXLE_SHARE, LARGEST_M};
use crate::{Handle, WaitCause};

/// What every update reads.
pub(crate) const DRIVE: Key<Drive> = Key::new(33, "drive");
/// What only bends, junctions and obstacles call for.
pub(crate) const PATH: Key<Path> = Key::new(34, "path");
pub(crate) const MEMO: Key<Memo> = Key::new(36, "memo");
pub(crate) const COLUMNS: &[Component] = &[DRIVE.component(), PATH.component(), MEMO.component()];

/// The most lanes that a vehicle holds at once.
pub(crate) const LEGS: usize = 16;
const STALLED_SECONDS: f32 = 3.0;
/// Further than anything that matters, and still finite when squared.
pub(crate) const FAR_M: f32 = 1.0e6;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Cares: u8 {
        /// Its path or its fragment has changed since it last looked for bends.
        const NEW_GROUND = 1;
        /// A lane of its path may be on loan.
        const LOANS = 1 << 1;
        /// It follows `Path::moving`.
        const MOVING = 1 << 2;
        /// It is off its lane's line, by `Path::swerve`.
        const SWERVE = 1 << 3;
        /// It has been told to pull over, and has found a place.
        const PULLED_OVER = 1 << 4;
        /// It has served the bus stop of its lane.
        const SERVED = 1 << 5;
        /// What it waits for at the end of its grant has cause to stand.
        const EXCUSED = 1 << 6;
        /// It is on a branch, and may not yet have parted from the others.
        const FORKED = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Drive {
    /// How far its nose may go.
    pub granted_m: f32,
    /// Where its last grant over contested ground began.
    pub line_m: f32,
    /// How far its middle is sure to get.
    pub rest_m: f32,
    /// How far its middle could go when it last looked at its leader.
    pub clear_m: f32,
    /// How far its course is true to its path.
    pub aimed_m: f32,
    /// How its heading turns, in 65,536ths for each metre.
    pub turn_per_m: f32,
    /// The bend or limit ahead that binds most: where, and how fast.
    pub slow_m: f32,
    pub slow_mps: f32,
    /// Where its middle must stop for `halt_cause`.
    pub halt_m: f32,
    /// Where the first place is at which its nose can meet people.
    pub wary_m: f32,
    pub half_length_m: f32,
    pub half_width_m: f32,
    /// When it next looks beyond its leader.
    pub review_at: u32,
    /// When it began to wait, if it has since its last grant.
    pub since: Turn,
    /// The legs of its path, counted without end: from `first` up to `end`, with its middle on `own`.
    pub first: u8,
    pub own: u8,
    pub end: u8,
    pub cares: u8,
    /// Why its grant ends where it does, why it halts, and which cause it stands for: as `code`s.
    pub line_cause: u8,
    pub halt_cause: u8,
    pub cause: u8,
    /// How brisk its driver is, from -127 to 127.
    pub temper: i8,
}

/// What a driver has found out, and need not find again at every update.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Memo {
    /// The nearest vehicle in its way that is on another lane, as a handle index plus one, or zero.
    pub leader: u32,
    /// The bits of that lane, and the rest as in a [`Leader`](super::ahead::Leader).
    pub lane: u32,
    pub start_m: f32,
    pub parted_m: f32,
    pub next_m: f32,
    /// Its own `Travel::ahead` when it looked.
    pub ahead: u32,
    /// When it must look again in any case.
    pub look_at: u32,
    /// When it is worth asking again for what it was refused.
    pub ask_at: u32,
}

/// A cause in a byte.
#[inline]
pub(crate) fn code(cause: WaitCause) -> u8 {
    cause as u8 + 1
}

#[inline]
pub(crate) fn cause_of(code: u8) -> Option<WaitCause> {
    code.checked_sub(1).map(|index| WaitCause::ALL[usize::from(index)])
}

impl Drive {
    #[inline]
    pub fn has(&self, cares: Cares) -> bool {
        self.cares & cares.bits() != 0
    }

    #[inline]
    pub fn mark(&mut self, cares: Cares, set: bool) {
        self.cares = if set { self.cares | cares.bits() } else { self.cares & !cares.bits() };
    }

    #[inline]
    pub fn is_bus(&self) -> bool {
        2.0 * self.half_length_m > LARGEST_M[0][0]
    }

    /// From its middle to each of the two points that it keeps on its lane's line.
    #[inline]
    pub fn axle_m(&self) -> f32 {
        2.0 * AXLE_SHARE * self.half_length_m
    }

    pub fn stands_for(&self, cause: WaitCause) -> bool {
        self.cause == code(cause)
    }

    /// Whether it stands, and has for longer than it takes a queue to pull away.
    pub fn is_stalled(&self, now: Turn) -> bool {
        self.cause != 0
            && (self.since == Turn::NONE || self.since.plus(STALLED_SECONDS).is_before(now))
    }

    /// Whether it has a grant over contested ground that its nose has not reached.
    #[inline]
    pub fn is_before_line(&self, offset_m: f32) -> bool {
        offset_m + self.half_length_m < self.line_m
    }

    pub fn spare_legs(&self) -> usize {
        LEGS - usize::from(self.end.wrapping_sub(self.first))
    }
}

/// One lane of a path.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Leg {
    pub lane: LaneId,
    pub start_m: f32,
    pub length_m: f32,
    /// The next claim on the lane, or zero.
    pub next_claim: u32,
}

impl Leg {
    #[inline]
    pub fn end_m(&self) -> f32 {
        self.start_m + self.length_m
    }
}

/// How far right of its line a vehicle keeps: `from_m` at first, `peak_m` after a ramp that starts at
/// `out_m`, and nothing after one that starts at `back_m`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Swerve {
    pub from_m: f32,
    pub peak_m: f32,
    pub out_m: f32,
    pub back_m: f32,
    pub ramp_m: f32,
}

impl Swerve {
    pub fn right_m(&self, offset_m: f32) -> f32 {
        let ramp = |start_m: f32| {
            let along = ((offset_m - start_m) / self.ramp_m).clamp(0.0, 1.0);
            along * along * (3.0 - 2.0 * along)
        };
        (self.from_m + (self.peak_m - self.from_m) * ramp(self.out_m)) * (1.0 - ramp(self.back_m))
    }

    /// Where it is on its line again.
    pub fn end_m(&self) -> f32 {
        self.ramp_m + if self.peak_m == 0.0 { self.out_m } else { self.back_m }
    }
}

/// A part of a lane beside its own that a vehicle is on, or is about to be.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Loan {
    pub lane: LaneId,
    /// Where along that lane the part starts; if it `moves`, less the vehicle's offset.
    pub from_m: f32,
    pub moves: u32,
}

/// What governs the way into contested ground.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Gate {
    /// As a lane's.
    pub signal: u32,
    pub gives_way: u16,
    /// Zero unless it is of the way that the vehicle would now plan.
    pub is_known: u8,
    /// If that way was refused at `Path::contest` for something that will pass, how many legs it has.
    /// They are in the path from its last leg on.
    pub waiting_legs: u8,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Path {
    /// The gate at the end of its grant, and the one that it was last let through.
    pub(crate) gate: Gate,
    pub(crate) line_gate: Gate,
    pub(crate) contest: Contest,
    /// Whom it waits for at the end of its grant, and whom it halts for.
    pub line_for: Handle,
    pub halt_for: Handle,
    /// A moving obstacle other than its leader, at the last review: where its tail was, and its speed.
    pub moving: [f32; 2],
    pub swerve: Swerve,
    pub loans: [Loan; 2],
    /// When it leaves its bus stop, once it stands there.
    pub leaves_at: Turn,
    pub legs: [Leg; LEGS],
}

impl Path {
    #[inline]
    pub fn leg(&self, number: u8) -> &Leg {
        &self.legs[usize::from(number) % LEGS]
    }

    #[inline]
    pub fn leg_mut(&mut self, number: u8) -> &mut Leg {
        &mut self.legs[usize::from(number) % LEGS]
    }

    /// The legs from `first` up to `end`.
    #[inline]
    pub fn between(&self, first: u8, end: u8) -> impl Iterator<Item = &Leg> + Clone {
        (0..end.wrapping_sub(first)).map(move |index| self.leg(first.wrapping_add(index)))
    }

    /// The leg that its middle is on, and those after.
    #[inline]
    pub fn onward<'a>(&'a self, drive: &Drive) -> impl Iterator<Item = &'a Leg> + Clone + use<'a> {
        self.between(drive.own, drive.end)
    }
}

/// Makes a vehicle's offsets count from a place `by_m` further on.
pub(crate) fn shift(drive: &mut Drive, path: &mut Path, by_m: f32) {
    let Drive { granted_m, line_m, rest_m, clear_m, aimed_m, slow_m, halt_m, wary_m, .. } = drive;
    let Path { swerve: Swerve { out_m, back_m, .. }, moving: [moving_m, _], .. } = path;
    for offset_m in [
        granted_m, line_m, rest_m, clear_m, aimed_m, slow_m, halt_m, wary_m, out_m, back_m,
        moving_m,
    ] {
        // What lies far off stays there, however long the vehicle lives.
        *offset_m = if offset_m.abs() < FAR_M / 2.0 { *offset_m - by_m } else { *offset_m };
    }
    for index in 0..drive.end.wrapping_sub(drive.first) {
        path.legs[usize::from(drive.first.wrapping_add(index)) % LEGS].start_m -= by_m;
    }
}

/// A place in the order in which those who want the same ground get it: when somebody began to wait,
/// less a lead for its right of way. The order is total, so nobody defers in a circle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Turn(pub u32);

impl Turn {
    /// No turn.
    pub const NONE: Self = Self(0);

    #[cfg(feature = "bench-internals")]
    pub const WRAP_TICKS: u64 = ((1 << 32) - (1 << 20)) << DEMAND_SHIFT;

    pub fn now(clock: &Clock) -> Self {
        // Far enough from `NONE` for any lead, until it wraps.
        Self(((clock.elapsed >> DEMAND_SHIFT) as u32).wrapping_add(1 << 20).max(1))
    }

    #[inline]
    pub fn is_before(self, other: Self) -> bool {
        (other.0.wrapping_sub(self.0) as i32) > 0
    }

    /// The same turn, marked as a bus's or not: a bus needs more ground kept free for it.
    pub fn of_bus(self, is_bus: bool) -> Self {
        Self(self.0 & !1 | u32::from(is_bus))
    }

    pub(crate) fn buses(self) -> usize {
        (self.0 & 1) as usize
    }

    pub fn plus(self, seconds: f32) -> Self {
        Self(self.0.wrapping_add_signed((seconds * 64.0) as i32))
    }
}

/// Demands count time in ticks of 1/64 s, 32 bits of which wrap after two years.
pub(crate) const DEMAND_SHIFT: u32 = 14;

/// One overlap of a way, with the part of its lane that is wanted.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Contest {
    pub lane: LaneId,
    /// Its place among the lane's.
    pub overlap: u32,
    pub part: [f32; 2],
}
