//! A lane's record: its lists, packed consecutively in 16-bit words, so that a step finds them all
//! in one or two cache lines. The lane's [`LaneRow`] says where the record starts and what it
//! contains.
//!
//! | part | words |
//! |---|---|
//! | next lanes | one each |
//! | their weights | two each, if there is a choice |
//! | previous lanes | one each |
//! | previous lane in the chain | one, if it has one |
//! | junction, as an index into the cell's junctions | one, if it has one |
//! | keep-clear runs, for a vehicle lane | one for the two counts, then one for each run |
//! | conflict masks | see [`masks`](super::masks) |
//!
//! A lane is shorter than half a cell, so all the lanes that it links to lie in a block of two by
//! two cells. A link is a 14-bit index, a bit for the block's east column, and a bit for its north
//! row.

use throng_layouts::prefetch_all;

use super::cell::{Cell, LaneRow, RowFlags};
use super::ids::{CELLS_ACROSS, INDEX_BITS};
use super::rules::Stretch;
use super::{CellId, LaneId};
use crate::Kind;

const NORTH_BIT: u16 = 1 << 15;

/// A link to a next lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub lane: LaneId,
    /// How likely a stub is to take this link, relative to the lane's other links.
    pub weight: f32,
}

/// The four cells that hold a lane's links, stored as the first address in the south-west cell.
#[derive(Clone, Copy)]
struct Block(u32);

impl Block {
    #[inline]
    fn of(cell: CellId, flags: RowFlags) -> Self {
        let west = u32::from(flags.contains(RowFlags::LINKS_WEST));
        let south = u32::from(flags.contains(RowFlags::LINKS_SOUTH));
        Self((cell.0 - west - south * CELLS_ACROSS) << INDEX_BITS)
    }

    #[inline]
    fn lane(self, word: u16) -> LaneId {
        let north = u32::from(word & NORTH_BIT) * (CELLS_ACROSS / 2);
        LaneId(self.0 + u32::from(word & !NORTH_BIT) + north)
    }

    fn word(self, lane: LaneId) -> u16 {
        let offset = lane.0.wrapping_sub(self.0);
        let north = if offset >= CELLS_ACROSS << INDEX_BITS { NORTH_BIT } else { 0 };
        let word = offset as u16 | north;
        assert_eq!(self.lane(word), lane, "a lane's links lie in two cells by two");
        word
    }
}

impl LaneRow {
    #[inline]
    fn previous_start(&self) -> usize {
        let next = usize::from(self.next_count);
        self.first_word as usize + if next > 1 { 3 * next } else { next }
    }

    #[inline]
    fn chain_start(&self) -> usize {
        self.previous_start() + usize::from(self.previous_count)
    }

    #[inline]
    fn junction_start(&self) -> usize {
        self.chain_start() + usize::from(self.flags.contains(RowFlags::CHAINED))
    }

    /// Where the part that [`Head::write`] wrote ends.
    #[inline]
    pub(super) fn head_end(&self) -> usize {
        self.junction_start() + usize::from(self.flags.contains(RowFlags::IN_JUNCTION))
    }
}

/// The part of a record that is known before the overlaps are computed.
#[derive(Default)]
pub(super) struct Head {
    pub next: Vec<Link>,
    pub previous: Vec<LaneId>,
    pub chain_previous: Option<LaneId>,
    pub junction: Option<u16>,
}

impl Head {
    /// Starts a record for a lane of `cell`, and describes the record in the lane's row.
    pub fn write(&self, cell: CellId, row: &mut LaneRow, words: &mut Vec<u16>) {
        let next = self.next.iter().map(|link| link.lane);
        let before = self.previous.iter().copied().chain(self.chain_previous);
        for other in next.clone().chain(before.clone()).map(LaneId::cell) {
            if other.column() < cell.column() {
                row.flags |= RowFlags::LINKS_WEST;
            }
            if other.row() < cell.row() {
                row.flags |= RowFlags::LINKS_SOUTH;
            }
        }
        row.flags.set(RowFlags::CHAINED, self.chain_previous.is_some());
        row.flags.set(RowFlags::IN_JUNCTION, self.junction.is_some());
        (row.next_count, row.previous_count) = (self.next.len() as u8, self.previous.len() as u8);
        row.first_word = words.len() as u32;

        let block = Block::of(cell, row.flags);
        words.extend(next.map(|lane| block.word(lane)));
        if self.next.len() > 1 {
            words.extend(self.next.iter().flat_map(|link| split(link.weight.to_bits())));
        }
        words.extend(before.map(|lane| block.word(lane)));
        words.extend(self.junction);
    }
}

/// Appends to a vehicle lane's record the metres on which a car, and a bus, must not stop.
pub(super) fn write_keep_clear(metres: [u128; 2], words: &mut Vec<u16>) {
    let (header, mut counts) = (words.len(), [0; 2]);
    words.push(0);
    for (mut left, count) in metres.into_iter().zip(&mut counts) {
        while let Some(run) = Stretch::first_run(left) {
            left &= !run.bits();
            words.push(u16::from_le_bytes([run.0, run.1]));
            *count += 1;
        }
    }
    words[header] = u16::from_le_bytes(counts);
}

#[inline]
pub(super) fn split(value: u32) -> [u16; 2] {
    [value as u16, (value >> 16) as u16]
}

#[inline]
pub(super) fn join([low, high]: [u16; 2]) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

impl Cell {
    #[inline]
    fn linked(
        &self,
        row: &LaneRow,
        start: usize,
        count: u8,
    ) -> impl ExactSizeIterator<Item = LaneId> + Clone + use<'_> {
        let block = Block::of(self.id, row.flags);
        self.words[start..][..count.into()].iter().map(move |&word| block.lane(word))
    }

    /// The lanes that a lane leads to.
    #[inline]
    pub fn next_lanes(
        &self,
        row: &LaneRow,
    ) -> impl ExactSizeIterator<Item = LaneId> + Clone + use<'_> {
        self.linked(row, row.first_word as usize, row.next_count)
    }

    /// The next lanes with their weights. A single link has a weight of 1.
    #[inline]
    pub fn next_links(
        &self,
        row: &LaneRow,
    ) -> impl ExactSizeIterator<Item = Link> + Clone + use<'_> {
        let first = row.first_word as usize + usize::from(row.next_count);
        let (weights, _) = self.words[first..row.previous_start()].as_chunks();
        self.next_lanes(row).enumerate().map(move |(index, lane)| Link {
            lane,
            weight: weights.get(index).map_or(1.0, |&words| f32::from_bits(join(words))),
        })
    }

    /// The lanes that lead to a road or connector. Pedestrian lanes do not store theirs.
    #[inline]
    pub fn previous_lanes(
        &self,
        row: &LaneRow,
    ) -> impl ExactSizeIterator<Item = LaneId> + Clone + use<'_> {
        self.linked(row, row.previous_start(), row.previous_count)
    }

    /// The lane before a lane in its chain.
    #[inline]
    pub fn chain_previous(&self, lane: usize) -> Option<LaneId> {
        let row = &self.lanes[lane];
        self.linked(row, row.chain_start(), row.flags.contains(RowFlags::CHAINED).into()).next()
    }

    /// The author's id of a lane's junction, or zero.
    pub fn junction(&self, lane: usize) -> u64 {
        let row = &self.lanes[lane];
        let word = self.words[row.junction_start()..row.head_end()].first();
        word.map_or(0, |&index| self.junctions[usize::from(index)])
    }

    /// A bit for each metre of a vehicle lane on which a car, or a bus if `is_large`, must not
    /// stop.
    #[inline]
    pub fn keep_clear(&self, lane: usize, is_large: bool) -> u128 {
        debug_assert!(self.lanes_of(Kind::Vehicle).contains(&lane));
        let header = self.lanes[lane].head_end();
        let [cars, buses] = self.words[header].to_le_bytes().map(usize::from);
        let runs = &self.words[header + 1..][if is_large { cars..cars + buses } else { 0..cars }];
        runs.iter().fold(0, |bits, run| {
            let [from, to] = run.to_le_bytes();
            bits | Stretch(from, to).bits()
        })
    }

    /// Prefetches the rows, records and rules of one kind's lanes.
    #[inline]
    pub fn prefetch_lanes(&self, kind: Kind) {
        prefetch_all(&self.lanes[self.lanes_of(kind)]);
        prefetch_all(&self.rules.distinct);
        // Pedestrian records come first, and take up about a quarter of the words.
        let (people, vehicles) = self.words.split_at(self.words.len() / 4);
        prefetch_all(if kind == Kind::Person { people } else { vehicles });
    }

    /// Where a lane's conflict masks start.
    #[inline]
    pub(super) fn masks_start(&self, row: &LaneRow) -> usize {
        let end = row.head_end();
        if row.kind.traveller() == Kind::Person {
            return end;
        }
        let [cars, buses] = self.words[end].to_le_bytes().map(usize::from);
        end + 1 + cars + buses
    }
}
