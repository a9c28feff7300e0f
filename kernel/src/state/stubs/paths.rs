//! What other stubs can read of each vehicle on a lane: its presence and its path. These are in a
//! separate pool, so they stay in place while the vehicle's row moves between tiles. No parallel
//! job writes them.

use bytemuck::{Pod, Zeroable};
use throng_derive::Persist;
use throng_layouts::{Tally, allocated_bytes, ordered_min, reserve_total};

use super::course::{driven_m, speed_after};
use super::driver::{Cause, rewind};
use crate::Handle;
use crate::base::classes::is_large;
use crate::base::clock::{seconds, ticks_between};
use crate::city::LaneId;
use crate::state::junctions::Turn;

/// The maximum number of lanes that a vehicle holds at once.
pub(crate) const LEGS: usize = 16;
/// Longer than it takes a queue to pull away.
const STALLED_SECONDS: f32 = 3.0;

/// An index into the pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct VehicleId(u32);

impl VehicleId {
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// One leg of one vehicle's path, as a link in its lane's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Claim(pub u32);

impl Claim {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn new(vehicle: VehicleId, leg: u8) -> Self {
        Self(vehicle.0 * LEGS as u32 + u32::from(leg) % LEGS as u32)
    }

    #[inline(always)]
    pub fn vehicle(self) -> VehicleId {
        VehicleId(self.0 / LEGS as u32)
    }

    #[inline(always)]
    pub fn leg(self) -> u8 {
        (self.0 % LEGS as u32) as u8
    }
}

bitflags::bitflags! {
    /// What a vehicle's follower can tell about it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Signs: u8 {
        /// It is moving, or is legitimately stopped.
        const EXCUSED = 1;
        /// It is in a hairpin, where its tail swings back towards its follower.
        const SWINGS = 1 << 1;
        /// Copies of its [`Traits`](super::driver::Traits).
        const NARROW = 1 << 2;
        const ALONGSIDE = 1 << 3;
        const HAS_SECTIONS = 1 << 4;
        /// It has long been stopped by a body, and needs room behind it to turn round.
        const NEEDS_ROOM = 1 << 5;
    }
}

/// A copy of a vehicle's state in one cache line, as of the end of its last update.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Presence {
    pub stub: Handle,
    /// Changes when its followers can no longer locate it from the offsets that they have cached.
    pub revision: u32,
    pub since: u32,
    pub offset_m: f32,
    pub speed_mps: f32,
    pub acceleration_mps2: f32,
    pub duration_seconds: f32,
    pub half_length_m: f32,
    /// The distance from its centre to the tail of its last section.
    pub rear_m: f32,
    pub granted_m: f32,
    pub rest_m: f32,
    pub halt_m: f32,
    pub waiting_since: Turn,
    /// The vehicle that it is stopped for, if any.
    pub blocker: VehicleId,
    pub cause: Cause,
    /// [`Signs`].
    pub signs: u8,
    /// The legs of its path, from `first` up to `end`. Both counters wrap.
    pub first: u8,
    pub end: u8,
}

impl Presence {
    #[inline(always)]
    fn seconds(&self, time: u32) -> f32 {
        ordered_min(seconds(ticks_between(self.since, time)), self.duration_seconds)
    }

    #[inline(always)]
    pub fn offset_at(&self, time: u32) -> f32 {
        self.offset_m + driven_m(self.speed_mps, self.acceleration_mps2, self.seconds(time))
    }

    #[inline(always)]
    pub fn speed_at(&self, time: u32) -> f32 {
        speed_after(self.speed_mps, self.acceleration_mps2, self.seconds(time))
    }

    #[inline]
    pub fn is_large(&self) -> bool {
        is_large(self.rear_m)
    }

    #[inline]
    pub fn shows(&self, signs: Signs) -> bool {
        self.signs & signs.bits() != 0
    }

    #[inline]
    pub fn length_m(&self) -> f32 {
        self.half_length_m + self.rear_m
    }

    /// Whether it has been stopped for some time.
    pub fn is_stalled(&self, now: Turn) -> bool {
        let since = self.waiting_since;
        self.cause != Cause::NONE
            && (since == Turn::NONE || since.plus(STALLED_SECONDS).is_before(now))
    }

    #[inline]
    pub fn leg_count(&self) -> usize {
        self.end.wrapping_sub(self.first).into()
    }
}

/// One lane of a path.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Leg {
    pub lane: LaneId,
    pub start_m: f32,
    pub length_m: f32,
    pub next_claim: Claim,
}

impl Leg {
    #[inline]
    pub fn end_m(&self) -> f32 {
        self.start_m + self.length_m
    }
}

/// A vehicle's offset to the right of its centre line: `from_m` at first, `peak_m` after a ramp
/// that starts at `out_m`, and zero after a ramp that starts at `back_m`.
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

    /// The offset at which the vehicle is back on its centre line.
    pub fn end_m(&self) -> f32 {
        self.ramp_m + if self.peak_m == 0.0 { self.out_m } else { self.back_m }
    }
}

/// A part of an adjacent lane that a vehicle is on, or is about to be on.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Loan {
    pub lane: LaneId,
    /// Where along that lane the part starts. If it `moves`, this is relative to the vehicle's
    /// offset.
    pub from_m: f32,
    pub moves: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Path {
    legs: [Leg; LEGS],
    pub swerve: Swerve,
    pub loans: [Loan; 2],
    /// While it overtakes cyclists, the offset at which its centre must stop if it has not yet
    /// moved back.
    pub pass_end_m: f32,
    padding: [u32; 4],
}

impl Path {
    #[inline(always)]
    pub fn leg(&self, number: u8) -> &Leg {
        &self.legs[usize::from(number) % LEGS]
    }

    #[inline(always)]
    pub fn leg_mut(&mut self, number: u8) -> &mut Leg {
        &mut self.legs[usize::from(number) % LEGS]
    }

    /// The legs from `first` up to `end`.
    #[inline(always)]
    pub fn between(&self, first: u8, end: u8) -> impl Iterator<Item = &Leg> + Clone {
        (0..end.wrapping_sub(first)).map(move |index| self.leg(first.wrapping_add(index)))
    }

    /// Subtracts `by_m` from the vehicle's odometer.
    pub fn rewind(&mut self, by_m: f32) {
        self.legs.iter_mut().for_each(|leg| leg.start_m -= by_m);
        rewind(&mut self.swerve.out_m, by_m);
        rewind(&mut self.swerve.back_m, by_m);
        rewind(&mut self.pass_end_m, by_m);
        self.loans.iter_mut().filter(|loan| loan.moves != 0).for_each(|loan| loan.from_m += by_m);
    }
}

throng_layouts::persist_pod!(VehicleId, Presence, Path);

#[derive(Debug, Default, Persist)]
pub(crate) struct Paths {
    /// Both are indexed by id. Element 0 is a blank for `VehicleId::NONE`.
    presences: Vec<Presence>,
    paths: Vec<Path>,
    free: Vec<VehicleId>,
}

impl Paths {
    pub fn reserve(&mut self, vehicles: usize) {
        reserve_total(&mut self.presences, vehicles + 1);
        reserve_total(&mut self.paths, vehicles + 1);
        reserve_total(&mut self.free, vehicles);
        if self.presences.is_empty() {
            self.grow();
        }
    }

    fn grow(&mut self) -> VehicleId {
        self.presences.push(Presence::zeroed());
        self.paths.push(Path::zeroed());
        VehicleId(self.paths.len() as u32 - 1)
    }

    /// Gives a vehicle an empty path.
    pub fn add(&mut self, stub: Handle) -> VehicleId {
        let id = self.free.pop().unwrap_or_else(|| self.grow());
        self.presence_mut(id).stub = stub;
        id
    }

    pub fn remove(&mut self, id: VehicleId) {
        let presence = self.presence_mut(id);
        debug_assert_eq!(presence.leg_count(), 0, "its lanes have been released");
        *presence = Presence { revision: presence.revision.wrapping_add(1), ..Presence::zeroed() };
        self.free.push(id);
    }

    #[inline(always)]
    pub fn presence(&self, id: VehicleId) -> &Presence {
        &self.presences[id.0 as usize]
    }

    #[inline(always)]
    pub fn presence_mut(&mut self, id: VehicleId) -> &mut Presence {
        &mut self.presences[id.0 as usize]
    }

    #[inline(always)]
    pub fn path(&self, id: VehicleId) -> &Path {
        &self.paths[id.0 as usize]
    }

    #[inline(always)]
    pub fn path_mut(&mut self, id: VehicleId) -> &mut Path {
        &mut self.paths[id.0 as usize]
    }

    #[inline(always)]
    pub fn claimed(&self, claim: Claim) -> &Leg {
        self.path(claim.vehicle()).leg(claim.leg())
    }

    /// Every leg that a vehicle holds.
    #[inline(always)]
    pub fn legs(&self, id: VehicleId) -> impl Iterator<Item = &Leg> + Clone {
        let presence = self.presence(id);
        self.path(id).between(presence.first, presence.end)
    }

    /// The leg that an offset is on, and the legs after it.
    #[inline(always)]
    pub fn onward(&self, id: VehicleId, offset_m: f32) -> impl Iterator<Item = &Leg> + Clone {
        self.legs(id).filter(move |leg| leg.end_m() > offset_m)
    }

    #[inline(always)]
    pub fn last_leg(&self, id: VehicleId) -> &Leg {
        self.path(id).leg(self.presence(id).end.wrapping_sub(1))
    }

    /// Whether an id is within the pool.
    pub fn has(&self, id: VehicleId) -> bool {
        (id.0 as usize) < self.presences.len().min(self.paths.len())
    }

    /// The number of ids in use. `None` if the free list is wrong or a presence names an id outside
    /// the pool.
    pub fn count_in_use(&self) -> Option<usize> {
        let vacant = self.presences.iter().zip(0_u32..).filter(|(it, _)| it.stub == Handle::NULL);
        let free = [VehicleId::NONE].iter().chain(&self.free);
        let is_sound = self.presences.len() == self.paths.len()
            && Tally::of(vacant.clone().map(|(_, id)| id)) == Tally::of(free.map(|id| id.0))
            && vacant.clone().all(|(presence, _)| presence.leg_count() == 0)
            && self.presences.iter().all(|presence| self.has(presence.blocker));
        is_sound.then(|| self.presences.len() - vacant.count())
    }

    /// The bytes of the presences, the paths and the free list.
    pub fn bytes(&self) -> [&[u8]; 3] {
        use bytemuck::cast_slice;
        [cast_slice(&self.presences), cast_slice(&self.paths), cast_slice(&self.free)]
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.presences)
            + allocated_bytes(&self.paths)
            + allocated_bytes(&self.free)
    }
}
