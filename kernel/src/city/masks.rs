//! A lane's overlaps as bit masks over the lanes of a cell. Read in order, the masks give the
//! overlaps sorted by the other lane's kind, then by its id, then by offset.
//!
//! The masks are the last part of the lane's [record](super::record). Each takes four words. They
//! are followed by one word per overlap: an index into a table of stretches that many cells share.

use std::ops::Range;
use std::sync::Arc;

use super::cell::{Cell, LaneRow};
use super::ids::{INDEX_BITS, INDEX_MASK};
use super::intern::Interner;
use super::record::{join, split};
use super::rules::{Other, Overlap, Stretch};
use super::{CellId, City, LaneId};

/// Bounds the work and the memory when many lanes lie on top of each other.
pub(super) const MAX_OVERLAPS: usize = 1024;
const MASK_WORDS: usize = 4;

/// Up to 32 lanes of one cell and one kind, each of which overlaps a lane in one stretch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ConflictMask<'a> {
    pub first: LaneId,
    /// Bit `i` is the lane of the same cell whose index is `first.index() + i`.
    pub lanes: u32,
    pub other: Other,
    /// Starts with one entry for each set bit.
    entries: &'a [u16],
    table: &'a [[Stretch; 3]],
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
        let stretches = self.table[usize::from(self.entries[rank as usize])];
        Overlap { lane: LaneId(self.first.0 + bit), stretches, other: self.other }
    }

    #[inline]
    fn overlap_with(self, lane: LaneId) -> Option<Overlap> {
        let bit = lane.0.wrapping_sub(self.first.0);
        (self.lanes.checked_shr(bit)? & 1 != 0).then(|| self.overlap(bit))
    }
}

/// A stored mask without its lane bits. From the lowest bit up: the index of its first lane (14
/// bits), that lane's column and row relative to the cell (3 each), its kind (2), and the number of
/// overlaps in the lane's earlier masks (10).
#[derive(Clone, Copy)]
struct Header(u32);

impl Header {
    /// How many cells away a mask's lanes can be. The bake looks no further.
    const REACH: u32 = 2;

    fn new(cell: CellId, first: &Overlap, before: usize) -> Self {
        let theirs = first.lane.cell();
        let column = (theirs.column() + Self::REACH).wrapping_sub(cell.column());
        let row = (theirs.row() + Self::REACH).wrapping_sub(cell.row());
        assert!(column < 8 && row < 8 && before < MAX_OVERLAPS);
        let fields = column | row << 3 | (first.other as u32) << 6 | (before as u32) << 8;
        Self(fields << INDEX_BITS | first.lane.index() as u32)
    }

    #[inline]
    fn first(self, cell: CellId) -> LaneId {
        let fields = self.0 >> INDEX_BITS;
        let shifted = cell.0 + CellId::from_grid(fields & 7, fields >> 3 & 7).0;
        let theirs = CellId(shifted - CellId::from_grid(Self::REACH, Self::REACH).0);
        LaneId::new(theirs, (self.0 & INDEX_MASK) as usize)
    }

    #[inline]
    fn other(self) -> Other {
        match self.0 >> (INDEX_BITS + 6) & 3 {
            0 => Other::Footway,
            1 => Other::Crossing,
            _ => Other::Road,
        }
    }

    #[inline]
    fn before(self) -> usize {
        (self.0 >> (INDEX_BITS + 8)) as usize
    }
}

/// Collects the distinct stretches of one cell, or of several.
#[derive(Default)]
pub(super) struct StretchTable(Interner<u64, [Stretch; 3]>);

impl StretchTable {
    /// How many more entries fit, excluding the fallback entry that is used once the table is full.
    pub fn room(&self) -> usize {
        self.0.room().saturating_sub(1)
    }

    /// The index of an entry. The table fills up only if many lanes in a cell lie on top of each
    /// other. After that, every overlap covers its whole lane: traffic is slower there, but still
    /// safe.
    #[inline]
    pub fn add(&mut self, stretches: [Stretch; 3]) -> u16 {
        let stretches = if self.room() > 0 { stretches } else { [Stretch(0, 128); 3] };
        let [Stretch(a, b), Stretch(c, d), Stretch(e, f)] = stretches;
        self.0.intern(u64::from_le_bytes([a, b, c, d, e, f, 0, 0]), stretches)
    }

    /// Returns the table, and starts a new one.
    pub fn take(&mut self) -> Arc<[[Stretch; 3]]> {
        into_table(self.0.take())
    }
}

fn into_table(entries: Vec<[Stretch; 3]>) -> Arc<[[Stretch; 3]]> {
    // The default takes no memory.
    if entries.is_empty() { Arc::default() } else { entries.into() }
}

/// The memory of a table, with its two reference counts.
pub(super) fn table_bytes(table: &[[Stretch; 3]]) -> usize {
    let bytes =
        (size_of::<[usize; 2]>() + size_of_val(table)).next_multiple_of(align_of::<usize>());
    if table.is_empty() { 0 } else { bytes }
}

/// Appends the sorted overlaps to the record of a lane of `cell`, and returns the number of masks.
pub(super) fn write(
    cell: CellId,
    overlaps: &[Overlap],
    table: &mut StretchTable,
    words: &mut Vec<u16>,
) -> u16 {
    let (mut done, mut count) = (0, 0);
    while let Some(first) = overlaps.get(done) {
        words.extend(split(Header::new(cell, first, done).0));
        let mut lanes = 0_u32;
        for overlap in &overlaps[done..] {
            let bit = overlap.lane.0.wrapping_sub(first.lane.0);
            let is_alike = (overlap.other, overlap.lane.cell()) == (first.other, first.lane.cell());
            // A lane's second stretch starts a new mask, as does a lane past the last bit.
            if !is_alike || lanes.checked_shr(bit) != Some(0) {
                break;
            }
            lanes |= 1 << bit;
            done += 1;
        }
        words.extend(split(lanes));
        count += 1;
    }
    words.extend(overlaps.iter().map(|overlap| table.add(overlap.stretches)));
    count
}

impl Cell {
    #[inline]
    pub fn conflict_masks(&self, lane: usize) -> impl Iterator<Item = ConflictMask<'_>> + Clone {
        let (masks, entries) = self.masks_and_entries(&self.lanes[lane]);
        masks.iter().map(move |&[a, b, c, d]| {
            let header = Header(join([a, b]));
            ConflictMask {
                first: header.first(self.id),
                lanes: join([c, d]),
                other: header.other(),
                entries: entries.get(header.before()..).unwrap_or_default(),
                table: &self.stretches,
            }
        })
    }

    /// A lane's masks, and all the words that follow them.
    #[inline]
    fn masks_and_entries(&self, row: &LaneRow) -> (&[[u16; MASK_WORDS]], &[u16]) {
        if row.mask_count == 0 {
            return (&[], &[]);
        }
        let words = &self.words[self.masks_start(row)..];
        let (masks, rest) = words.split_at(usize::from(row.mask_count) * MASK_WORDS);
        (masks.as_chunks().0, rest)
    }

    /// Remaps every index into the table of stretches, when moving to another table.
    pub(super) fn renumber_stretches(&mut self, mut renumber: impl FnMut(u16) -> u16) {
        for lane in 0..self.lanes.len() {
            let (masks, entries) = self.masks_and_entries(&self.lanes[lane]);
            let count: u32 = masks.iter().map(|&[_, _, c, d]| join([c, d]).count_ones()).sum();
            let first = self.words.len() - entries.len();
            for entry in &mut self.words[first..][..count as usize] {
                *entry = renumber(*entry);
            }
        }
    }

    /// Gives the cell a table of its own, with only the stretches that it uses.
    pub(super) fn unshare_stretches(&mut self) {
        let (shared, mut own) = (Arc::clone(&self.stretches), Interner::default());
        self.renumber_stretches(|old| own.intern(old, shared[usize::from(old)]));
        self.stretches = into_table(own.take());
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

    /// The parts of `lane` that overlap `other`, when `buses` of the two vehicles are buses.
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

    /// Whether pedestrians can be in the way of a car, or of a bus if `is_large`, on a part of a
    /// lane.
    pub(crate) fn is_walked(&self, lane: LaneId, part: &Range<f32>, is_large: bool) -> bool {
        let walked = self.conflict_masks(lane).take_while(|mask| mask.other != Other::Road);
        let mut overlaps = walked.flat_map(|mask| mask.overlaps(u32::MAX));
        overlaps.any(|overlap| overlap.stretches[usize::from(is_large)].meets(part))
    }
}
