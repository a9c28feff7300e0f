//! A lane's overlaps as bit masks over the lanes of a cell. Read in order, the masks give the
//! overlaps sorted by the other lane's kind, then by its id, then by offset.

use std::ops::Range;

use super::cell::Cell;
use super::rules::{Other, Overlap, Stretch};
use super::{City, LaneId};

/// Up to 32 lanes of one cell and one kind, each of which overlaps a lane in one stretch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ConflictMask<'a> {
    pub first: LaneId,
    /// Bit `i` is the lane of the same cell whose index is `first.index() + i`.
    pub lanes: u32,
    pub other: Other,
    /// Starts with one entry for each set bit.
    stretches: &'a [[Stretch; 3]],
}

impl ConflictMask<'_> {
    /// The overlaps with the lanes in `lanes & chosen`.
    #[inline]
    pub fn overlaps(self, chosen: u32) -> impl Iterator<Item = Overlap> + Clone {
        let mut left = self.lanes & chosen;
        std::iter::from_fn(move || {
            let bit = (left != 0).then(|| left.trailing_zeros())?;
            left &= left - 1;
            Some(self.overlap(bit))
        })
    }

    #[inline]
    fn overlap(self, bit: u32) -> Overlap {
        let rank = (self.lanes & !(u32::MAX << bit)).count_ones();
        let stretches = self.stretches[rank as usize];
        Overlap { lane: LaneId(self.first.0 + bit), stretches, other: self.other }
    }

    #[inline]
    fn overlap_with(self, lane: LaneId) -> Option<Overlap> {
        let bit = lane.0.wrapping_sub(self.first.0);
        (self.lanes.checked_shr(bit)? & 1 != 0).then(|| self.overlap(bit))
    }
}

/// A mask as a cell stores it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mask {
    pub first: LaneId,
    lanes: u32,
    first_stretch: u32,
    other: Other,
}

/// Appends the masks of one lane's sorted overlaps.
pub(super) fn pack(overlaps: &[Overlap], masks: &mut Vec<Mask>, stretches: &mut Vec<[Stretch; 3]>) {
    let start = masks.len();
    for overlap in overlaps {
        let bit = |mask: &Mask| overlap.lane.0.wrapping_sub(mask.first.0);
        match masks[start..].last_mut() {
            Some(mask)
                if (mask.other, mask.first.cell()) == (overlap.other, overlap.lane.cell())
                    && mask.lanes.checked_shr(bit(mask)) == Some(0) =>
            {
                mask.lanes |= 1 << bit(mask)
            }
            _ => masks.push(Mask {
                first: overlap.lane,
                lanes: 1,
                first_stretch: stretches.len() as u32,
                other: overlap.other,
            }),
        }
        stretches.push(overlap.stretches);
    }
}

impl Cell {
    #[inline]
    pub fn conflict_masks(&self, lane: usize) -> impl Iterator<Item = ConflictMask<'_>> + Clone {
        let rule = &self.rules.lanes[lane];
        let masks = &self.rules.masks[rule.first_mask as usize..][..rule.mask_count.into()];
        masks.iter().map(|&Mask { first, lanes, first_stretch, other }| ConflictMask {
            first,
            lanes,
            other,
            stretches: &self.rules.stretches[first_stretch as usize..],
        })
    }

    #[inline]
    pub fn overlaps(&self, lane: usize) -> impl Iterator<Item = Overlap> + Clone {
        self.conflict_masks(lane).flat_map(|mask| mask.overlaps(u32::MAX))
    }
}

impl City {
    /// The lanes that overlap a lane, in order of [`Other`].
    #[inline]
    pub(crate) fn conflict_masks(
        &self,
        lane: LaneId,
    ) -> impl Iterator<Item = ConflictMask<'_>> + Clone {
        self.cell(lane.cell()).conflict_masks(lane.index())
    }

    /// A lane's overlaps, in order of [`Other`].
    #[inline]
    pub(crate) fn overlaps(&self, lane: LaneId) -> impl Iterator<Item = Overlap> + Clone {
        self.cell(lane.cell()).overlaps(lane.index())
    }

    /// The parts of `lane` that overlap `other`, when so many of the two on them are buses.
    #[inline]
    pub(crate) fn stretches(
        &self,
        lane: LaneId,
        other: LaneId,
        buses: usize,
    ) -> impl Iterator<Item = Stretch> {
        let overlaps = self.conflict_masks(lane).filter_map(move |mask| mask.overlap_with(other));
        overlaps.map(move |overlap| overlap.stretches[buses])
    }

    /// Whether people can be in the way of a car, or of a bus, on a part of a lane.
    pub(crate) fn is_walked(&self, lane: LaneId, part: &Range<f32>, is_bus: bool) -> bool {
        let walked = self.conflict_masks(lane).take_while(|mask| mask.other != Other::Road);
        let mut overlaps = walked.flat_map(|mask| mask.overlaps(u32::MAX));
        overlaps.any(|overlap| overlap.stretches[usize::from(is_bus)].meets(part))
    }
}
