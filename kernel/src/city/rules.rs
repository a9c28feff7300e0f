//! The traffic rules of a lane: where its vehicles can touch members on other lanes, where they may
//! not stop, who yields, and which signal controls the lane.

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

/// The length of cycleway over which a cyclist moves between a road's kerb and the cycleway's
/// centre line.
const BLENDING_M: f32 = 6.0;

/// A vehicle keeps two points on its lane's centre line, this fraction of its length ahead of and
/// behind its centre. In a bend, its centre then cuts in as far as its ends swing out.
pub(crate) const AXLE_SHARE: f32 = 0.354;

/// A grant ends exactly where a stretch begins. This tolerance keeps it from rounding into the
/// stretch when its offsets are shifted.
const ROUNDING_M: f32 = 0.005;

/// For each metre of a lane, a mask of all the metres before it.
static BELOW: [u128; 256] = {
    let (mut all, mut metre) = ([u128::MAX; 256], 0);
    while metre < 128 {
        all[metre] = (1 << metre) - 1;
        metre += 1;
    }
    all
};

/// A half-open range of whole metres along a lane. It is empty if both ends are equal.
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

    /// A mask with a bit for each metre of the stretch.
    #[inline]
    pub fn bits(self) -> u128 {
        BELOW[usize::from(self.1)] & !BELOW[usize::from(self.0)]
    }

    /// The stretch from the first set bit to the last.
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

/// The type of the other lane in an overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Other {
    /// Pedestrians use it without a grant.
    Footway,
    Crossing,
    Road,
}

/// A part of a lane on which a member can touch a member on another lane. The other lane lists the
/// matching overlap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overlap {
    pub lane: LaneId,
    /// The part of this lane, indexed by how many of the two members are buses.
    pub stretches: [Stretch; 3],
    pub other: Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LaneRule {
    /// An index into the city's signals plus one, or zero.
    pub signal: u32,
    /// The offset from which a vehicle is clear of the other lanes that start at the same node,
    /// indexed by how many of the two vehicles are buses.
    pub parted_m: [u8; 3],
    /// The offset at which a bus's nose stops, or zero for no bus stop.
    pub bus_stop_m: u8,
    /// Zero, or one of the constants below. When several are combined with `|`, the strictest has
    /// the highest bit.
    pub gives_way: u8,
    /// Whether the lane joins another at such a shallow angle that their vehicles can merge into
    /// one line.
    pub merges: bool,
    /// Whether a lane in the same direction may lie beside this lane.
    pub has_neighbour: bool,
    /// The modes that may not use the lane, or could not get out of it again.
    pub barred: Modes,
    /// Whether a lane for motor vehicles, in the same direction, lies between this lane and the kerb.
    pub is_inner: bool,
    /// Whether a cyclist rides on the centre line instead of by the kerb: at the lane's start, middle and end.
    pub centres_cyclists: [bool; 3],
}

impl LaneRule {
    pub const GIVES_WAY: u8 = 1;
    /// A sign makes the whole road yield, so a vehicle waits for a gap and not for its turn.
    pub const YIELDS_TO_SIGN: u8 = 2;
    pub const STOPS: u8 = 4;
}

/// The position of one signal group in its junction's cycle. Each pair counts the phases for
/// vehicles, and the phases for pedestrians only.
#[derive(Clone, Debug)]
pub(crate) struct Signal {
    pub junction: u64,
    /// The junction's initial offset in its cycle, where 65,536 is a full cycle.
    pub start: u16,
    pub group: u8,
    pub is_driven: bool,
    pub phases_before: [u8; 2],
    pub phases: [u8; 2],
    /// The highest speed at which vehicles approach the junction, or a junction that is
    /// synchronised with it.
    pub approach_mps: f32,
    /// The timings, if the junction has a program. `start` and the phase counts are then unused.
    pub timetable: Option<Arc<Timetable>>,
}

impl Signal {
    /// The time that a driver takes to notice a light.
    pub const NOTICE_SECONDS: f32 = 0.65;
    /// Drivers stop if they can at a higher deceleration than this. The margin leaves time to slow
    /// for a turn.
    const AMBER_BRAKING_MPS2: f32 = 3.0;

    /// The time to notice amber, plus the time to cover the stopping distance to the line.
    #[inline]
    pub fn needed_amber_seconds(approach_mps: f32) -> f32 {
        Self::NOTICE_SECONDS + approach_mps * (0.5 / Self::AMBER_BRAKING_MPS2)
    }
}

/// The kerbside slots of one lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strip {
    /// A bit for each length of `SLOT_M` along the lane, set if a car can park there.
    pub slots: u32,
    /// A bounding circle round the slots, in whole metres from the cell's origin.
    pub centre_m: [i16; 2],
    pub radius_m: u16,
    pub lane: u16,
}

impl Strip {
    pub const SLOT_M: u8 = 6;
    const WIDTH_M: f32 = 2.2;

    /// The lane offset of a slot's centre.
    pub fn offset_m(slot: usize) -> f32 {
        (slot as f32 + 0.5) * f32::from(Self::SLOT_M)
    }

    /// How far the strip's centre is to the right of the centre line of a lane of this width.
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
    /// The rules that lane rows index. Until the end of the bake there is one rule for each lane.
    pub(super) distinct: Vec<LaneRule>,
    pub strips: Vec<Strip>,
    /// The total number of strips in all earlier cells.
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

    /// Whether a vehicle may use a fragment's lane, and can also get out of it again.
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

    /// Whether a lane is for bicycles only.
    #[inline]
    pub fn is_cycleway(&self, lane: usize) -> bool {
        self.profile(lane).modes == Modes::BICYCLE
    }

    /// The fraction of its kerb offset that a cyclist keeps at a position: 1 on a lane by the kerb, and 0 on an inner
    /// lane or a cycleway.
    #[inline]
    pub fn kerb_share(&self, track: &Track, offset_m: f32) -> f32 {
        let lane = usize::from(track.lane);
        let (length_m, [start, middle, end]) =
            (self.lanes[lane].length_m, self.rule(lane).centres_cyclists);
        let change = |at_end: bool, from_end_m: f32| {
            f32::from(at_end != middle) * (1.0 - from_end_m / length_m.min(BLENDING_M))
        };
        let change = change(start, offset_m).max(change(end, length_m - offset_m)).clamp(0.0, 1.0);
        if middle { change } else { 1.0 - change }
    }
}

impl City {
    #[inline]
    pub(crate) fn rule(&self, lane: LaneId) -> &LaneRule {
        self.cell(lane.cell()).rule(lane.index())
    }

    /// Whether a vehicle may use a lane, and can also get out of it again.
    #[inline]
    pub(crate) fn admits(&self, lane: LaneId, access: Access) -> bool {
        let cell = self.cell(lane.cell());
        let first = usize::from(cell.lanes[lane.index()].first_fragment);
        cell.admits(&cell.fragments.track[first], access)
    }

    /// Whether the plan lets a vehicle use a lane, however tight the lane is and wherever it leads.
    /// A lane in a cell that has not been added yet counts as allowed.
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

    /// A mask of the metres of a vehicle lane on which a car, or a bus if `is_large`, must not
    /// stop.
    #[inline]
    pub(crate) fn keep_clear(&self, lane: LaneId, is_large: bool) -> u128 {
        self.cell(lane.cell()).keep_clear(lane.index(), is_large)
    }
}
