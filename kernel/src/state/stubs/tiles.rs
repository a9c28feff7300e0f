//! One kind's stubs, stored by cell. A *tile* is the stubs of one cell: a list of blocks, of which
//! only the first can be partly empty. Unused rows are all zeros.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec4, Vec4Swizzles};
use throng_derive::Persist;
use throng_layouts::{HandlePool, ROWS, allocated_bytes, reserve_total};

use super::course::{Block, Courses, Statuses};
use crate::Kind;
use crate::base::clock::ticks_between;
use crate::city::CellId;

const NO_BLOCK: u32 = u32::MAX;

/// A row of a block. It is valid until a stub of the same kind is removed or changes tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Slot(u32);

impl Slot {
    pub const NONE: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn new(block: usize, row: usize) -> Self {
        Self((block * ROWS + row) as u32)
    }

    #[inline(always)]
    pub fn block(self) -> usize {
        self.0 as usize / ROWS
    }

    #[inline(always)]
    pub fn row(self) -> usize {
        self.0 as usize % ROWS
    }
}

/// A 2D bounding box: its low corner, and its high corner negated, so that one SIMD comparison
/// tests all four sides.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Bounds([f32; 4]);

impl Bounds {
    pub const EMPTY: Self = Self([f32::MAX; 4]);

    #[inline(always)]
    pub fn new(low: Vec2, high: Vec2) -> Self {
        Self([low.x, low.y, -high.x, -high.y])
    }

    #[inline(always)]
    pub fn around(centre: Vec2, reach_m: f32) -> Self {
        Self::new(centre - reach_m, centre + reach_m)
    }

    #[inline(always)]
    pub fn low(self) -> Vec2 {
        Vec4::from(self.0).xy()
    }

    #[inline(always)]
    pub fn high(self) -> Vec2 {
        -Vec4::from(self.0).zw()
    }

    #[inline(always)]
    pub fn size(self) -> Vec2 {
        self.high() - self.low()
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        let (own, other) = (Vec4::from(self.0), Vec4::from(other.0));
        Self(Vec4::select(own.cmplt(other), own, other).into())
    }

    #[inline(always)]
    pub fn grown(self, by_m: f32) -> Self {
        Self((Vec4::from(self.0) - by_m).into())
    }

    #[inline(always)]
    pub fn shifted(self, by: Vec2) -> Self {
        Self((Vec4::from(self.0) + Vec4::new(by.x, by.y, -by.x, -by.y)).into())
    }

    #[inline(always)]
    pub fn meets(self, other: Self) -> bool {
        Vec4::from(self.0).cmple(-Vec4::from(other.0).zwxy()).all()
    }
}

/// How near the nearest stub of a block is to an observer, which sets how often the block is updated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Nearness(u8);

impl Nearness {
    pub const FAR: Self = Self(0);
    /// Its stubs must react at once to a body.
    pub const NEAR: Self = Self(1);
    /// Each footstep can be seen, or the stubs are too fast to wait for a body to wake them.
    pub const CLOSE: Self = Self(2);
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Header {
    /// Bounds the block's stubs that are on lanes, until its next update.
    pub bounds: Bounds,
    /// The next block of its tile, or of the free list.
    next: u32,
    /// Its cell, by index and by id.
    pub cell: u32,
    pub id: CellId,
    pub len: u16,
    pub nearness: Nearness,
    /// 1 if any of its people was in a crowd at its last update.
    pub is_crowded: u8,
}

impl Header {
    #[inline(always)]
    pub fn is_near(&self) -> bool {
        self.nearness != Nearness::FAR
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
struct Tile {
    first: u32,
}

throng_layouts::persist_pod!(Slot, Header, Tile);

#[derive(Debug, Persist)]
pub(crate) struct Tiles {
    kind: Kind,
    /// In the order of the city's cells.
    tiles: Vec<Tile>,
    pub headers: Vec<Header>,
    pub courses: Vec<Courses>,
    pub statuses: Vec<Statuses>,
    /// When each block is next updated.
    pub due: Vec<u32>,
    /// The blocks that an urgent stub has moved into since this step's timers were read. The rank
    /// phase would otherwise miss it.
    #[persist(skip)]
    pub with_urgent_arrivals: Vec<u32>,
    first_free: u32,
    blocks_in_use: usize,
    max_blocks: usize,
}

impl Tiles {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            tiles: Vec::new(),
            headers: Vec::new(),
            courses: Vec::new(),
            statuses: Vec::new(),
            due: Vec::new(),
            with_urgent_arrivals: Vec::new(),
            first_free: NO_BLOCK,
            blocks_in_use: 0,
            max_blocks: 0,
        }
    }

    pub fn reserve(&mut self, stubs: usize, cells: usize) {
        // Each tile has one block that may be partly empty, but few tiles hold only a handful of
        // stubs.
        let part_empty = cells.min(stubs).min(stubs / 32 + 2048);
        self.max_blocks = self.max_blocks.max(stubs / ROWS + part_empty + 1);
        reserve_total(&mut self.tiles, cells);
        self.tiles.resize(cells.max(self.tiles.len()), Tile { first: NO_BLOCK });
        reserve_total(&mut self.headers, self.max_blocks);
        reserve_total(&mut self.courses, self.max_blocks);
        reserve_total(&mut self.statuses, self.max_blocks);
        reserve_total(&mut self.due, self.max_blocks);
        reserve_total(&mut self.with_urgent_arrivals, self.max_blocks);
    }

    pub fn max_blocks(&self) -> usize {
        self.max_blocks
    }

    /// Whether a stub could be added to any tile.
    pub fn has_free_block(&self) -> bool {
        self.blocks_in_use < self.max_blocks
    }

    #[inline(always)]
    pub fn block(&self, block: usize) -> Block<'_> {
        Block { kind: self.kind, courses: &self.courses[block], statuses: &self.statuses[block] }
    }

    #[inline(always)]
    pub fn first_block(&self, cell: usize) -> Option<usize> {
        Some(self.tiles[cell].first).filter(|&block| block != NO_BLOCK).map(|block| block as usize)
    }

    #[inline(always)]
    pub fn next_block(&self, block: usize) -> Option<usize> {
        Some(self.headers[block].next).filter(|&next| next != NO_BLOCK).map(|next| next as usize)
    }

    #[inline(always)]
    pub fn blocks_in(&self, cell: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(self.first_block(cell), |&block| self.next_block(block))
    }

    /// The bounds of the stubs of a cell's tile.
    #[inline(always)]
    pub fn bounds_of(&self, cell: usize) -> Bounds {
        self.blocks_in(cell).fold(Bounds::EMPTY, |all, block| all.union(self.headers[block].bounds))
    }

    #[inline(always)]
    pub fn slots_of(&self, block: usize) -> impl Iterator<Item = Slot> + Clone + use<> {
        (0..self.headers[block].len.into()).map(move |row| Slot::new(block, row))
    }

    /// Brings a block's next update forward to `tick`, unless it is already sooner.
    #[inline]
    pub fn advance_timer(&mut self, block: usize, tick: u32) {
        if ticks_between(tick, self.due[block]) > 0 {
            self.due[block] = tick;
        }
    }

    /// Adds a row of zeros to a cell's tile, unless that needs a block and none is free. A new block
    /// is due at `now`.
    pub(super) fn push(&mut self, cell: usize, id: CellId, now: u32) -> Option<Slot> {
        let has_room = |&block: &usize| usize::from(self.headers[block].len) < ROWS;
        let with_room = self.first_block(cell).filter(has_room);
        let block = with_room.or_else(|| self.add_block(cell, id, now))?;
        self.headers[block].len += 1;
        Some(Slot::new(block, usize::from(self.headers[block].len) - 1))
    }

    /// Shortens a cell's tile by one row, and returns that row, which the caller must zero.
    pub(super) fn pop(&mut self, cell: usize) -> Slot {
        let block = self.tiles[cell].first;
        let header = &mut self.headers[block as usize];
        header.len -= 1;
        if header.len == 0 {
            self.tiles[cell].first = std::mem::replace(&mut header.next, self.first_free);
            (self.first_free, self.blocks_in_use) = (block, self.blocks_in_use - 1);
        }
        Slot::new(block as usize, header.len.into())
    }

    fn add_block(&mut self, cell: usize, id: CellId, now: u32) -> Option<usize> {
        if !self.has_free_block() {
            return None;
        }
        if self.first_free == NO_BLOCK {
            self.first_free = self.headers.len() as u32;
            self.headers.push(Header { next: NO_BLOCK, ..Header::zeroed() });
            self.courses.push(Courses::zeroed());
            self.statuses.push(Statuses::zeroed());
            self.due.push(now);
        }
        let block = self.first_free as usize;
        debug_assert_eq!(self.headers[block].len, 0, "a free block is empty");
        let next = std::mem::replace(&mut self.tiles[cell].first, self.first_free);
        let header =
            Header { bounds: Bounds::EMPTY, next, cell: cell as u32, id, ..Header::zeroed() };
        self.first_free = std::mem::replace(&mut self.headers[block], header).next;
        (self.due[block], self.blocks_in_use) = (now, self.blocks_in_use + 1);
        Some(block)
    }

    /// Whether the pools have equal lengths, and match the kind and the city's number of cells.
    pub fn has_shape(&self, kind: Kind, cells: usize) -> bool {
        let count = self.headers.len();
        (self.kind, self.tiles.len()) == (kind, cells)
            && (count..=HandlePool::<()>::MAX_CAPACITY).contains(&self.max_blocks)
            && [self.courses.len(), self.statuses.len(), self.due.len()] == [count; 3]
    }

    /// Whether every block is in exactly one list, and is as full as its position in the list
    /// requires.
    pub fn are_lists_valid(&self) -> bool {
        // A list that terminates contains no block twice, and a block's header matches only one
        // list. So it is enough that the lists' lengths add up.
        let mut unlisted = self.headers.len();
        let mut is_sound = |first: u32, cell: Option<u32>| {
            let mut block = first;
            while block != NO_BLOCK {
                let Some(header) = self.headers.get(block as usize).filter(|_| unlisted > 0) else {
                    return false;
                };
                let min_len = if block == first { 1 } else { ROWS };
                let fits = cell.map_or(header.len == 0, |cell| {
                    header.cell == cell && (min_len..=ROWS).contains(&header.len.into())
                });
                if !fits {
                    return false;
                }
                (block, unlisted) = (header.next, unlisted - 1);
            }
            true
        };
        self.tiles.iter().zip(0..).all(|(tile, cell)| is_sound(tile.first, Some(cell)))
            && is_sound(self.first_free, None)
            && unlisted == 0
            && self.headers.iter().filter(|header| header.len > 0).count() == self.blocks_in_use
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.tiles)
            + allocated_bytes(&self.headers)
            + allocated_bytes(&self.courses)
            + allocated_bytes(&self.statuses)
            + allocated_bytes(&self.due)
            + allocated_bytes(&self.with_urgent_arrivals)
    }
}
