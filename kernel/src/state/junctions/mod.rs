//! Which stubs hold each lane and which wait for it, and the lights that the host has set.
//!
//! One bit per lane says whether the lane may be held or wanted. A grant starts by intersecting
//! those bits with the lane's baked conflict masks, and usually needs nothing more.

pub(crate) mod manoeuvres;
mod room;
pub(crate) mod strays;
mod turn;
mod validate;

use std::hash::Hasher;

use bytemuck::{Pod, Zeroable, cast_slice};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, prefetch, prefetch_all, reserve_total};

use crate::city::rules::{ConflictMask, Other, Overlap};
use crate::city::{CellId, LaneId};
use crate::state::stubs::paths::{Claim, Paths, VehicleId};
use crate::{City, Light};
use manoeuvres::Manoeuvres;
use room::Bookings;
use strays::Strays;
pub(crate) use turn::{Demand, MAX_DEMAND_SECONDS, OVERDUE_LEAD_SECONDS, OVERDUE_SECONDS, Turn};

const WORD_BITS: usize = u32::BITS as usize;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LaneUse {
    /// The head of the lane's list, or zero: a [`Claim`] on a road, a [`Link`] on a pedestrian
    /// lane.
    first: u32,
    /// The vehicle from an adjacent lane that is using this lane, if any.
    pub borrower: VehicleId,
    pub demand: Demand,
}

/// A person in a lane's list, or the end of the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
struct Link(u32);

impl Link {
    const END: Self = Self(0);

    fn to(member: u32) -> Self {
        Self(member + 1)
    }

    #[inline(always)]
    fn member(self) -> Option<u32> {
        self.0.checked_sub(1)
    }
}

throng_layouts::persist_pod!(LaneUse, Link);

#[derive(Debug, Persist)]
pub(crate) struct Junctions {
    /// By lane number.
    uses: Vec<LaneUse>,
    /// One bit per lane, set if its list is not empty or its demand has not expired. It may stay
    /// set for longer.
    busy: Vec<u32>,
    /// For each footway, the number of claims from which a vehicle could touch a pedestrian on it,
    /// and a bit that is set if there are any.
    sweeps: Vec<u16>,
    swept: Vec<u32>,
    /// By handle index, the next person on the same lane.
    next_walkers: Vec<Link>,
    /// For each of the city's signals, the light that the host has set.
    pub set_lights: Vec<Option<Light>>,
    /// Whether the host has ever set a light. If so, lights cannot be predicted.
    pub are_lights_set: bool,
    pub manoeuvres: Manoeuvres,
    pub bookings: Bookings,
    pub strays: Strays,
}

#[inline]
fn set_bit(words: &mut [u32], number: usize, is_set: bool) {
    let (word, bit) = (&mut words[number / WORD_BITS], number % WORD_BITS);
    *word = *word & !(1 << bit) | u32::from(is_set) << bit;
}

/// The footways on which a vehicle on `road` could touch a pedestrian.
#[inline]
fn swept_from(city: &City, road: LaneId, is_large: bool) -> impl Iterator<Item = LaneId> {
    let footways = city.overlaps(road).take_while(|overlap| overlap.other == Other::Footway);
    let reached =
        footways.filter(move |it| !it.stretches[usize::from(is_large)].metres().is_empty());
    reached.map(|overlap| overlap.lane)
}

impl Junctions {
    pub fn new(city: &City) -> Self {
        let [lanes, _] = city.numbers();
        let mut junctions = Self {
            uses: Vec::new(),
            busy: Vec::new(),
            sweeps: Vec::new(),
            swept: Vec::new(),
            next_walkers: Vec::new(),
            set_lights: vec![None; city.signals.len()],
            are_lights_set: false,
            manoeuvres: Manoeuvres::default(),
            bookings: Bookings::default(),
            strays: Strays::default(),
        };
        junctions.clear_lanes(0..lanes);
        junctions
    }

    pub fn reserve(&mut self, handles: usize) {
        self.manoeuvres.reserve();
        self.bookings.reserve();
        self.strays.reserve();
        reserve_total(&mut self.next_walkers, handles);
        self.next_walkers.resize(handles.max(self.next_walkers.len()), Link::END);
    }

    /// Allocates the lanes with these numbers if need be, and resets them to unused.
    pub fn clear_lanes(&mut self, numbers: std::ops::Range<usize>) {
        let len = self.uses.len().max(numbers.end);
        self.uses.resize(len, LaneUse::zeroed());
        self.uses[numbers.clone()].fill(LaneUse::zeroed());
        self.sweeps.resize(len, 0);
        self.sweeps[numbers].fill(0);
        self.swept.resize(len / WORD_BITS + 1, 0);
        // A mask is read as two words.
        self.busy.resize(len / WORD_BITS + 2, 0);
    }

    /// Whether any of the lanes with these numbers is held or on loan.
    pub fn are_any_in_use(&self, numbers: std::ops::Range<usize>) -> bool {
        self.uses[numbers].iter().any(|used| used.first != 0 || used.borrower != VehicleId::NONE)
    }

    #[inline(always)]
    pub fn lane(&self, city: &City, lane: LaneId) -> &LaneUse {
        &self.uses[city.lane_number(lane)]
    }

    /// Whether a stub may be holding a lane or waiting for it.
    #[inline(always)]
    pub fn is_busy(&self, city: &City, lane: LaneId) -> bool {
        self.busy_from(city.lane_number(lane)) & 1 != 0
    }

    /// Whether a vehicle may hold a stretch of road that overlaps a footway.
    #[inline(always)]
    pub fn is_swept(&self, city: &City, footway: LaneId) -> bool {
        let number = city.lane_number(footway);
        self.swept[number / WORD_BITS] >> (number % WORD_BITS) & 1 != 0
    }

    /// Adds `change` to the claim count of each `chosen` footway that a vehicle on `road` could
    /// touch. Returns whether there are any such footways.
    pub fn count_sweeps(
        &mut self,
        city: &City,
        (road, is_large): (LaneId, bool),
        change: i16,
        chosen: impl Fn(LaneId) -> bool,
    ) -> bool {
        swept_from(city, road, is_large).filter(|&footway| chosen(footway)).fold(
            false,
            |_, footway| {
                let number = city.lane_number(footway);
                // The counts of lanes that are not loaded mean nothing, and may wrap.
                self.sweeps[number] = self.sweeps[number].wrapping_add_signed(change);
                set_bit(&mut self.swept, number, self.sweeps[number] != 0);
                true
            },
        )
    }

    /// Prefetches the state of a run of lanes.
    #[inline]
    pub fn prefetch(&self, city: &City, cell: CellId, lanes: std::ops::Range<usize>) {
        let first = city.lane_number(LaneId::new(cell, 0));
        prefetch_all(&self.uses[first + lanes.start..first + lanes.end]);
        prefetch(&self.busy[first / WORD_BITS]);
    }

    /// A mask's overlaps with lanes that may be held or wanted.
    #[inline(always)]
    pub fn contested<'a>(
        &self,
        city: &City,
        mask: ConflictMask<'a>,
    ) -> impl Iterator<Item = Overlap> + use<'a> {
        mask.overlaps(self.busy_from(city.lane_number(mask.first)))
    }

    #[inline(always)]
    fn busy_from(&self, number: usize) -> u32 {
        // Lanes of a cell that is not loaded have numbers past the end, or those of unused lanes.
        let Some(&[low, high]) = self.busy.get(number / WORD_BITS..).and_then(<[_]>::first_chunk)
        else {
            return 0;
        };
        ((u64::from(high) << WORD_BITS | u64::from(low)) >> (number % WORD_BITS)) as u32
    }

    /// Changes a lane's state, and updates its busy bit.
    #[inline]
    pub fn change(
        &mut self,
        city: &City,
        lane: LaneId,
        now: Turn,
        change: impl FnOnce(&mut LaneUse),
    ) {
        let number = city.lane_number(lane);
        let used = &mut self.uses[number];
        change(used);
        set_bit(&mut self.busy, number, used.first != 0 || used.demand.is_alive(now));
    }

    /// The claims on a road.
    #[inline(always)]
    pub fn claims<'a>(
        &self,
        city: &City,
        paths: &'a Paths,
        lane: LaneId,
    ) -> impl Iterator<Item = Claim> + use<'a> {
        let some = |claim: Claim| (claim != Claim::NONE).then_some(claim);
        let first = Claim(self.lane(city, lane).first);
        std::iter::successors(some(first), move |&claim| some(paths.claimed(claim).next_claim))
    }

    /// Adds a leg of a path to its lane's list.
    pub fn add_claim(&mut self, city: &City, paths: &mut Paths, claim: Claim, now: Turn) {
        let leg = paths.path_mut(claim.vehicle()).leg_mut(claim.leg());
        self.change(city, leg.lane, now, |used| {
            leg.next_claim = Claim(std::mem::replace(&mut used.first, claim.0));
        });
    }

    pub fn remove_claim(&mut self, city: &City, paths: &mut Paths, claim: Claim, now: Turn) {
        let leg = *paths.claimed(claim);
        debug_assert!(self.claims(city, paths, leg.lane).any(|it| it == claim), "it is listed");
        match self.claims(city, paths, leg.lane).take_while(|&it| it != claim).last() {
            Some(before) => {
                paths.path_mut(before.vehicle()).leg_mut(before.leg()).next_claim = leg.next_claim;
            }
            None => self.change(city, leg.lane, now, |used| used.first = leg.next_claim.0),
        }
    }

    /// The handle indices of the people on a lane that vehicles cross.
    #[inline(always)]
    pub fn walkers(&self, city: &City, lane: LaneId) -> impl Iterator<Item = u32> + use<'_> {
        let first = Link(self.lane(city, lane).first);
        std::iter::successors(first.member(), |&last| self.next_walkers[last as usize].member())
    }

    pub fn add_walker(&mut self, city: &City, lane: LaneId, member: u32, now: Turn) {
        self.next_walkers[member as usize] = Link(self.lane(city, lane).first);
        self.change(city, lane, now, |used| used.first = Link::to(member).0);
    }

    pub fn remove_walker(&mut self, city: &City, lane: LaneId, member: u32, now: Turn) {
        debug_assert!(self.walkers(city, lane).any(|it| it == member), "it is listed");
        let before = self.walkers(city, lane).take_while(|&it| it != member).last();
        let next = std::mem::replace(&mut self.next_walkers[member as usize], Link::END);
        match before {
            Some(before) => self.next_walkers[before as usize] = next,
            None => self.change(city, lane, now, |used| used.first = next.0),
        }
    }

    /// The number of lanes with a non-empty list, or `None` if any of them lacks its busy bit.
    pub fn count_lists(&self) -> Option<usize> {
        let mut listed = self.uses.iter().enumerate().filter(|(_, used)| used.first != 0);
        listed.try_fold(0, |count, (number, _)| {
            (self.busy_from(number) & 1 != 0).then_some(count + 1)
        })
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write(cast_slice(&self.uses));
        hasher.write(cast_slice(&self.next_walkers));
        self.manoeuvres.hash_into(hasher);
        self.bookings.hash_into(hasher);
        self.strays.hash_into(hasher);
        for light in &self.set_lights {
            hasher.write_u8(light.map_or(0, |light| light as u8 + 1));
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.uses)
            + allocated_bytes(&self.busy)
            + allocated_bytes(&self.sweeps)
            + allocated_bytes(&self.swept)
            + allocated_bytes(&self.next_walkers)
            + allocated_bytes(&self.set_lights)
            + self.manoeuvres.memory_bytes()
            + self.bookings.memory_bytes()
            + self.strays.memory_bytes()
    }
}
