//! Dots, stored by cell, so that unseen dots cost only a check of their block's timer.
//!
//! Each cell has a list of blocks for each kind. Only the first block of a list can be partly
//! empty.

mod despawn;
mod headway;
pub(crate) mod interpolate;
pub(crate) mod outcome;
pub(crate) mod record;
mod scan;
pub(crate) mod slots;
mod validate;

use bytemuck::Zeroable;
use throng_derive::Persist;
use throng_layouts::{BATCH, Batch, allocated_bytes, prefetch, reserve_total};

use crate::base::clock::beats_between;
use crate::base::config::budgets::with_headroom;
use crate::{City, Config, DotOutput, Kind, PerKind};
use outcome::{MAX_ROUND_BLOCKS, Outcome};
use record::{Block, Dot};
use slots::{Bits, Slots};

pub(crate) use despawn::{despawn_dot, spot_of};
pub(crate) use headway::has_headway;

const NO_BLOCK: u32 = u32::MAX;
pub(crate) const UNDRAWN: u16 = u16::MAX;

#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Header {
    /// The next block of its list, or of the free list.
    next: u32,
    /// The index of its cell.
    pub cell: u32,
    pub len: u8,
    pub kind: Kind,
}

/// The blocks of one kind in one cell.
#[derive(Clone, Copy, Debug, Persist)]
struct List {
    first: u32,
    /// The dots in all its blocks.
    len: u32,
}

/// Where a dot is stored. It is valid until a dot of the same list is removed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address(pub u32);

impl Address {
    #[inline]
    pub fn new(block: usize, row: usize) -> Self {
        Self((block * BATCH + row) as u32)
    }

    #[inline]
    pub fn block(self) -> usize {
        self.0 as usize / BATCH
    }

    #[inline]
    pub fn row(self) -> usize {
        self.0 as usize % BATCH
    }
}

/// The slots and blocks written since the motion records were last updated.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub slots: Bits,
    pub blocks: Bits,
}

#[derive(Debug, Persist)]
pub(crate) struct Dots {
    pub blocks: Vec<Block>,
    pub headers: Vec<Header>,
    /// The number of dots that are not fading out.
    pub living: PerKind<u32>,
    pub slots: Slots,
    /// Each dot's archetype, by slot. Empty until the demand has archetypes to draw from. With
    /// `UNDRAWN`, the archetype is derived from the look.
    pub archetypes: Vec<u16>,
    /// Present only while the config asks for motion records.
    #[persist(skip)]
    pub changes: Option<Changes>,
    /// The block at which the next bounded round of dot turns starts.
    pub resume_at: u32,
    /// For each block, a beat no later than the end of any of its legs.
    pub(crate) due: Vec<Batch<u16>>,
    /// For each cell.
    lists: Vec<PerKind<List>>,
    first_free: u32,
    max_blocks: usize,
    /// The number of stored dots, fading ones included, and the capacity.
    stored: PerKind<usize>,
    max_stored: PerKind<usize>,
    #[persist(skip)]
    pub(crate) expired: Vec<u32>,
    #[persist(skip)]
    pub(crate) outcomes: Vec<Outcome>,
}

impl Dots {
    pub fn new(city: &City) -> Self {
        Self {
            blocks: Vec::new(),
            headers: Vec::new(),
            living: PerKind::default(),
            slots: Slots::default(),
            archetypes: Vec::new(),
            changes: None,
            resume_at: 0,
            due: Vec::new(),
            lists: vec![PerKind::both(List { first: NO_BLOCK, len: 0 }); city.cells.len()],
            first_free: NO_BLOCK,
            max_blocks: 0,
            stored: PerKind::default(),
            max_stored: PerKind::default(),
            expired: Vec::new(),
            outcomes: Vec::new(),
        }
    }

    pub fn reserve(&mut self, config: &Config) {
        self.max_stored = PerKind::from_fn(|kind| {
            with_headroom(config.budgets.dots[kind]).max(self.max_stored[kind])
        });
        self.slots.used.reserve(
            (self.max_stored.people + self.max_stored.vehicles).min(1 << record::SLOT_BITS),
        );
        let capacity = self.slots.capacity();
        // Each list may have one partly empty block, but few lists hold only a handful of dots.
        let part_empty = (self.lists.len() * Kind::ON_LANES.len()).min(capacity / 4 + 1024);
        self.max_blocks = capacity / BATCH + part_empty;
        reserve_total(&mut self.blocks, self.max_blocks);
        reserve_total(&mut self.headers, self.max_blocks);
        reserve_total(&mut self.expired, self.max_blocks);
        reserve_total(&mut self.outcomes, MAX_ROUND_BLOCKS);
        self.outcomes.resize(MAX_ROUND_BLOCKS, Outcome::new(0, Kind::Person));
        reserve_total(&mut self.due, self.max_blocks.div_ceil(BATCH));
        self.changes = (config.dot_output == DotOutput::Motion).then(|| {
            let mut changes = Changes::default();
            changes.slots.reserve(capacity);
            changes.blocks.reserve(self.max_blocks);
            changes
        });
    }

    /// Allocates an archetype per slot, if `is_wanted` or if they were allocated before.
    pub fn reserve_archetypes(&mut self, is_wanted: bool) {
        if is_wanted || !self.archetypes.is_empty() {
            reserve_total(&mut self.archetypes, self.slots.capacity());
            self.archetypes.resize(self.slots.capacity(), UNDRAWN);
        }
    }

    /// The archetype that was drawn for the dot in a slot, if any.
    #[inline]
    pub fn archetype(&self, slot: u32) -> Option<u16> {
        self.archetypes.get(slot as usize).copied().filter(|&archetype| archetype != UNDRAWN)
    }

    /// The capacity in blocks.
    pub fn max_blocks(&self) -> usize {
        self.max_blocks
    }

    /// The number of stored dots, fading ones included.
    pub fn stored(&self, kind: Kind) -> usize {
        self.stored[kind]
    }

    /// The capacity for dots of a kind.
    pub fn capacity_of(&self, kind: Kind) -> usize {
        self.max_stored[kind]
    }

    #[inline]
    pub fn any_in(&self, cell: usize) -> bool {
        self.lists[cell].people.len + self.lists[cell].vehicles.len != 0
    }

    /// The dots that a cell stores, fading ones included.
    #[inline]
    pub fn count_in(&self, cell: usize, kind: Kind) -> u32 {
        self.lists[cell][kind].len
    }

    /// Calls `each(block, len)` for the blocks of a list. No branch depends on a header, so the cache
    /// misses of successive lists overlap.
    #[inline]
    pub fn for_each_block(&self, cell: usize, kind: Kind, mut each: impl FnMut(u32, u32)) {
        let List { first: mut block, len: mut left } = self.lists[cell][kind];
        while left > 0 {
            let len = (left - 1) % BATCH as u32 + 1;
            each(block, len);
            (block, left) = (self.headers[block as usize].next, left - len);
        }
    }

    #[inline]
    pub fn prefetch_first_header(&self, cell: usize, kind: Kind) {
        prefetch(self.headers.as_ptr().wrapping_add(self.lists[cell][kind].first as usize));
    }

    /// Call this after [`Self::prefetch_first_header`] has had time to complete.
    #[inline]
    pub fn prefetch_second_header(&self, cell: usize, kind: Kind) {
        if let Some(first) = self.headers.get(self.lists[cell][kind].first as usize) {
            prefetch(self.headers.as_ptr().wrapping_add(first.next as usize));
        }
    }

    #[inline]
    pub fn prefetch_lists(&self, cell: usize) {
        prefetch(&self.lists[cell]);
    }

    /// Prefetches what adding a dot to a list, or removing one, touches.
    #[inline]
    pub fn prefetch_last(&self, cell: usize, kind: Kind) {
        if let Some(block) = self.first_block(cell, kind) {
            prefetch(&self.headers[block]);
            self.blocks[block].prefetch_row((self.count_in(cell, kind) as usize - 1) % BATCH);
        }
    }

    #[inline]
    pub fn blocks_in(&self, cell: usize, kind: Kind) -> impl Iterator<Item = usize> {
        std::iter::successors(self.first_block(cell, kind), |&block| self.next_block(block))
    }

    #[inline]
    pub fn addresses_in(&self, cell: usize, kind: Kind) -> impl Iterator<Item = Address> {
        self.blocks_in(cell, kind).flat_map(|block| self.addresses_of(block))
    }

    #[inline]
    pub fn addresses_of(&self, block: usize) -> impl DoubleEndedIterator<Item = Address> + use<> {
        (0..self.headers[block].len.into()).map(move |row| Address::new(block, row))
    }

    #[inline]
    pub fn first_block(&self, cell: usize, kind: Kind) -> Option<usize> {
        Some(self.lists[cell][kind].first)
            .filter(|&block| block != NO_BLOCK)
            .map(|block| block as usize)
    }

    #[inline]
    pub fn next_block(&self, block: usize) -> Option<usize> {
        Some(self.headers[block].next)
            .filter(|&block| block != NO_BLOCK)
            .map(|block| block as usize)
    }

    #[inline]
    pub fn get(&self, address: Address) -> Dot {
        self.blocks[address.block()].get(address.row())
    }

    #[inline]
    pub fn set(&mut self, address: Address, dot: &Dot) {
        let block = address.block();
        self.blocks[block].set(address.row(), dot);
        let due = &mut self.due[block / BATCH][block % BATCH];
        if beats_between(dot.end, *due) > 0 {
            *due = dot.end;
        }
        self.note_change(address);
    }

    /// Marks a dot's motion record to be rewritten, if motion records are enabled.
    #[inline]
    pub fn note_change(&mut self, address: Address) {
        if let Some(changes) = &mut self.changes {
            changes.slots.insert(self.blocks[address.block()].slot(address.row()));
            changes.blocks.insert(address.block() as u32);
        }
    }

    /// Adds a living dot and gives it a slot. Returns false if there is no room.
    pub fn create(&mut self, cell: usize, kind: Kind, dot: Dot, archetype: u16) -> bool {
        let has_room = self.stored[kind] < self.max_stored[kind];
        let Some(slot) = has_room.then(|| self.slots.take()).flatten() else { return false };
        let stored = self.store(cell, kind, &Dot { slot, ..dot });
        if stored {
            self.living[kind] += 1;
            self.archetypes.get_mut(slot as usize).into_iter().for_each(|own| *own = archetype);
            self.stored[kind] += 1;
        } else {
            self.slots.give_back(slot);
        }
        stored
    }

    /// Removes a dot that is no longer counted as living.
    pub fn destroy(&mut self, address: Address) {
        let slot = self.blocks[address.block()].slot(address.row());
        self.slots.give_back(slot);
        self.stored[self.headers[address.block()].kind] -= 1;
        if let Some(changes) = &mut self.changes {
            changes.slots.insert(slot);
        }
        self.unstore(address);
    }

    /// Removes a list's dots that have faded out.
    pub fn sweep(&mut self, cell: usize, kind: Kind, now: u16) {
        let mut next = self.first_block(cell, kind);
        // Start at the end that removals refill from, so that a dot that is moved has already been
        // checked.
        while let Some(block) = next {
            next = self.next_block(block);
            for address in self.addresses_of(block).rev() {
                let fade = self.blocks[block].fade(address.row());
                if fade.is_out() && fade.is_over(now) {
                    self.destroy(address);
                }
            }
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let changes = self
            .changes
            .iter()
            .map(|changes| changes.slots.memory_bytes() + changes.blocks.memory_bytes());
        allocated_bytes(&self.blocks)
            + allocated_bytes(&self.headers)
            + allocated_bytes(&self.due)
            + allocated_bytes(&self.archetypes)
            + allocated_bytes(&self.lists)
            + allocated_bytes(&self.expired)
            + allocated_bytes(&self.outcomes)
            + self.slots.used.memory_bytes()
            + changes.sum::<usize>()
    }

    pub(crate) fn store(&mut self, cell: usize, kind: Kind, dot: &Dot) -> bool {
        let with_room = self
            .first_block(cell, kind)
            .filter(|&block| usize::from(self.headers[block].len) < BATCH);
        let Some(block) = with_room.or_else(|| self.add_block(cell, kind, dot.end)) else {
            return false;
        };
        let row = self.headers[block].len.into();
        self.headers[block].len += 1;
        self.lists[cell][kind].len += 1;
        self.set(Address::new(block, row), dot);
        true
    }

    fn add_block(&mut self, cell: usize, kind: Kind, due: u16) -> Option<usize> {
        let header = Header { next: self.lists[cell][kind].first, cell: cell as u32, len: 0, kind };
        let block = if self.first_free != NO_BLOCK {
            let block = self.first_free as usize;
            self.first_free = std::mem::replace(&mut self.headers[block], header).next;
            block
        } else if self.blocks.len() < self.max_blocks {
            self.blocks.push(Block::zeroed());
            self.headers.push(header);
            self.due.resize(self.blocks.len().div_ceil(BATCH), [0; BATCH]);
            self.blocks.len() - 1
        } else {
            return None;
        };
        self.due[block / BATCH][block % BATCH] = due;
        self.lists[cell][kind].first = block as u32;
        Some(block)
    }

    /// Overwrites a dot with the last dot of its list.
    pub(crate) fn unstore(&mut self, address: Address) {
        let Header { cell, kind, .. } = self.headers[address.block()];
        let list = &mut self.lists[cell as usize][kind];
        let first = list.first as usize;
        list.len -= 1;
        self.headers[first].len -= 1;
        let last = Address::new(first, self.headers[first].len.into());
        if last.0 != address.0 {
            self.set(address, &self.get(last));
        }
        self.blocks[first].vacate(last.row());
        if last.row() == 0 {
            self.lists[cell as usize][kind].first =
                std::mem::replace(&mut self.headers[first].next, self.first_free);
            self.first_free = first as u32;
        }
    }

    /// Sets a block's timer to the earliest end of any of its dots' legs.
    pub(crate) fn rewind_timer(&mut self, block: usize, now: u16) {
        self.due[block / BATCH][block % BATCH] =
            self.blocks[block].first_end(self.headers[block].len, now);
    }
}
