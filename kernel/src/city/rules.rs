//! What traffic must know of a lane besides its line: where its vehicles can touch somebody on
//! another lane, where they may not stand, who gives way, and which signal governs it.

use std::ops::Range;
use std::sync::Arc;

use throng_layouts::allocated_bytes;

use super::cell::Track;
use super::cell::{Cell, TrackFlags};
pub(crate) use super::masks::ConflictMask;
use super::program::Timetable;
use super::{City, LaneId};
use crate::base::classes::{Access, Modes};
pub(crate) use crate::base::config::driving::LARGEST_M;

/// A cyclist moves between a road's kerb and a cycleway's middle over this much of the cycleway.
const BLENDING_M: f32 = 6.0;

/// A vehicle keeps two points on its lane's line, this share of its length before and behind its
/// middle. In a bend its middle then cuts in as far as its ends swing out.
pub(crate) const AXLE_SHARE: f32 = 0.354;

/// A grant ends just where a stretch begins, and must not round into it when its offsets are shifted.
const ROUNDING_M: f32 = 0.005;

/// For each metre of a lane, the bits of those before it.
static BELOW: [u128; 256] = {
    let (mut all, mut metre) = ([u128::MAX; 256], 0);
    while metre < 128 {
        all[metre] = (1 << metre) - 1;
        metre += 1;
    }
    all
};

/// Whole metres along a lane, from the first up to the second. It is empty if they are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stretch(pub u8, pub u8);

impl Stretch {
    #[inline]
    pub fn metres(self) -> Range<f32> {
        self.0.into()..self.1.into()
    }

    #[inline]
    pub fn meets(self, range: &Range<f32>) -> bool {
        self.0 < self.1
            && f32::from(self.0) + ROUNDING_M < range.end
            && range.start < f32::from(self.1)
    }

    /// A bit for each of its metres.
    #[inline]
    pub fn bits(self) -> u128 {
        BELOW[usize::from(self.1)] & !BELOW[usize::from(self.0)]
    }

    /// From the first set bit to the last.
    pub fn round(bits: u128) -> Self {
        if bits == 0 {
            return Self::default();
        }
        Self(bits.trailing_zeros() as u8, (u128::BITS - bits.leading_zeros()) as u8)
    }

    /// The first run of set bits.
    #[inline]
    pub fn first_run(bits: u128) -> Option<Self> {
        let start = bits.trailing_zeros();
        (bits != 0).then(|| Self(start as u8, (start + (bits >> start).trailing_ones()) as u8))
    }
}

/// What the other lane of an overlap is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Other {
    /// People are on it without asking.
    Footway,
    Crossing,
    Road,
}

/// A part of a lane on which somebody can touch somebody on another lane, which lists it in turn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overlap {
    pub lane: LaneId,
    /// The part of its own lane, by how many of the two are buses.
    pub stretches: [Stretch; 3],
    pub other: Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LaneRule {
    /// An index into the city's signals plus one, or zero.
    pub signal: u32,
    /// How far along it a vehicle is clear of the lanes that start where it does, by how many of the
    /// two are buses.
    pub parted_m: [u8; 3],
    /// Where a bus halts with its nose, or zero.
    pub bus_stop_m: u8,
    /// Zero, or one of the constants below. Of several joined by `|`, the strictest has the top bit.
    pub gives_way: u8,
    /// Whether it joins another at so shallow an angle that their vehicles can fall into one line.
    pub merges: bool,
    /// Whether a lane that goes the same way may lie beside it.
    pub has_neighbour: bool,
    /// The modes that may not use it, or could not get out of it again.
    pub barred: Modes,
    /// Of a cycleway, whether a road leads to it, and whether it leads to one.
    pub meets_road: [bool; 2],
}

impl LaneRule {
    pub const GIVES_WAY: u8 = 1;
    /// Its whole road must, as a sign says, so it waits for a gap and not for its turn.
    pub const YIELDS_TO_SIGN: u8 = 2;
    pub const STOPS: u8 = 4;
}

/// The place of one signal group in its junction's cycle. Pairs count the phases that let vehicles
/// go, and those that are for people alone.
#[derive(Clone, Debug)]
pub(crate) struct Signal {
    pub junction: u64,
    /// Where in its cycle the junction starts, of 65,536.
    pub start: u16,
    pub group: u8,
    pub is_driven: bool,
    pub phases_before: [u8; 2],
    pub phases: [u8; 2],
    /// The highest speed at which vehicles come to its junction, or to one that keeps in step with it.
    pub approach_mps: f32,
    /// Its times, if its junction has a program. `start` and the counts of phases are then unused.
    pub timetable: Option<Arc<Timetable>>,
}

impl Signal {
    /// The time that a driver takes to notice a light.
    pub const NOTICE_SECONDS: f32 = 0.65;
    /// Drivers stop if they can at a higher rate than this, which leaves time to slow for a turn.
    const AMBER_BRAKING_MPS2: f32 = 3.0;

    /// The time to notice amber, and then to get to the line from as far as it takes to stop.
    #[inline]
    pub fn needed_amber_seconds(approach_mps: f32) -> f32 {
        Self::NOTICE_SECONDS + approach_mps * (0.5 / Self::AMBER_BRAKING_MPS2)
    }
}

/// The kerbside slots of one lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strip {
    /// A bit for each length of `SLOT_M` along the lane that a car can park in.
    pub slots: u32,
    /// A disc round those slots, in whole metres from the cell's origin.
    pub centre_m: [i16; 2],
    pub radius_m: u16,
    pub lane: u16,
}

impl Strip {
    pub const SLOT_M: u8 = 6;
    const WIDTH_M: f32 = 2.2;

    /// How far along its lane the middle of a slot is.
    pub fn offset_m(slot: usize) -> f32 {
        (slot as f32 + 0.5) * f32::from(Self::SLOT_M)
    }

    /// How far right of a lane of this width the middle of its strip is.
    pub fn right_m(lane_width_m: f32, keep_left: bool) -> f32 {
        (lane_width_m + Self::WIDTH_M) * if keep_left { -0.5 } else { 0.5 }
    }

    #[inline]
    pub fn middle(&self) -> glam::Vec2 {
        self.centre_m.map(f32::from).into()
    }
}

/// A cell's rules.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub(crate) struct Rules {
    /// What the lanes' rows index. Until the end of the bake there is one for each lane.
    pub(super) distinct: Vec<LaneRule>,
    pub strips: Vec<Strip>,
    /// How many strips the cells before it have.
    pub strips_before: u32,
}

impl Rules {
    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.distinct) + allocated_bytes(&self.strips)
    }
}

impl Cell {
    #[inline]
    pub fn rule(&self, lane: usize) -> &LaneRule {
        &self.rules.distinct[usize::from(self.lanes[lane].rule)]
    }

    /// Whether a fragment's lane admits a vehicle, which can then also get out of it again.
    #[inline]
    pub fn admits(&self, track: &Track, access: Access) -> bool {
        let is_barred = match access.modes {
            Modes::MOTOR => track.flags.contains(TrackFlags::RESERVED),
            modes => self.rule(track.lane.into()).barred.intersects(modes),
        };
        // Rails are laid for trams, however tight they are.
        let is_tight = access.is_large
            && track.flags.contains(TrackFlags::NO_BUSES)
            && access.modes != Modes::TRAM;
        !is_barred && !is_tight
    }

    /// Whether a lane is for bicycles alone.
    #[inline]
    pub fn is_cycleway(&self, lane: usize) -> bool {
        self.profile(lane).modes == Modes::BICYCLE
    }

    /// How much of its offset to the kerb a cyclist keeps at a place: all on a road, none on a cycleway.
    #[inline]
    pub fn kerb_share(&self, track: &Track, offset_m: f32) -> f32 {
        let lane = usize::from(track.lane);
        if !track.flags.contains(TrackFlags::RESERVED) || !self.is_cycleway(lane) {
            return 1.0;
        }
        let (length_m, meets_road) = (self.lanes[lane].length_m, self.rule(lane).meets_road);
        let share = |end: usize, from_end_m: f32| {
            f32::from(meets_road[end]) * (1.0 - from_end_m / length_m.min(BLENDING_M))
        };
        share(0, offset_m).max(share(1, length_m - offset_m)).clamp(0.0, 1.0)
    }
}

impl City {
    #[inline]
    pub(crate) fn rule(&self, lane: LaneId) -> &LaneRule {
        self.cell(lane.cell()).rule(lane.index())
    }

    /// Whether a lane admits a vehicle, which can then also get out of it again.
    #[inline]
    pub(crate) fn admits(&self, lane: LaneId, access: Access) -> bool {
        let cell = self.cell(lane.cell());
        let first = usize::from(cell.lanes[lane.index()].first_fragment);
        cell.admits(&cell.fragments.track[first], access)
    }

    /// Whether the plan lets a vehicle use a lane, however tight that is and wherever it leads. A lane
    /// of a cell that is yet to be added counts as one that does.
    #[inline]
    pub(crate) fn allows(&self, lane: LaneId, access: Access) -> bool {
        let modes = self.profile(lane).modes;
        modes.contains(access.modes) || (modes.is_empty() && self.lane(lane).is_none())
    }

    /// 1 if the kerb is to a driver's right, and otherwise -1.
    #[inline]
    pub(crate) fn kerb_side(&self) -> f32 {
        if self.keep_left { -1.0 } else { 1.0 }
    }

    /// The metres of a vehicles' lane on which no car, or no bus, may stand.
    #[inline]
    pub(crate) fn keep_clear(&self, lane: LaneId, is_large: bool) -> u128 {
        self.cell(lane.cell()).keep_clear(lane.index(), is_large)
    }
}
