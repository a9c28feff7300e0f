//! The memory for entity tables, divided into blocks of equal size.

use std::ops::Range;

use crate::table::Memory;

/// The size of a block, and so of the smallest table.
pub const BLOCK_BYTES: usize = 1 << 16;

#[derive(Default)]
pub(crate) struct Blocks {
    /// Each allocation, with the numbers of its blocks.
    slabs: Vec<(Memory, Range<usize>)>,
    is_free: Vec<bool>,
    free: usize,
}

impl Blocks {
    pub fn reserve(&mut self, blocks: usize) {
        let added = self.len()..blocks;
        if !added.is_empty() {
            self.free += added.len();
            self.is_free.resize(blocks, true);
            self.slabs.push((Memory::zeroed(added.len() * BLOCK_BYTES), added));
        }
    }

    pub fn len(&self) -> usize {
        self.is_free.len()
    }

    pub fn free(&self) -> usize {
        self.free
    }

    /// Takes the first run of `wanted` contiguous free blocks, or else the longest run. So it
    /// succeeds whenever any block is free. Returns the blocks, their allocation and their byte
    /// range in it.
    pub fn take(&mut self, wanted: usize) -> Option<(Range<usize>, &Memory, Range<usize>)> {
        let (mut best, mut slab) = (0..0, 0);
        'search: for (number, (_, blocks)) in self.slabs.iter().enumerate() {
            let mut start = blocks.start;
            for block in blocks.clone() {
                if !self.is_free[block] {
                    start = block + 1;
                } else if block + 1 - start > best.len() {
                    (best, slab) = (start..block + 1, number);
                    if best.len() == wanted {
                        break 'search;
                    }
                }
            }
        }
        let (memory, blocks) = self.slabs.get(slab).filter(|_| !best.is_empty())?;
        self.is_free[best.clone()].fill(false);
        self.free -= best.len();
        let bytes =
            (best.start - blocks.start) * BLOCK_BYTES..(best.end - blocks.start) * BLOCK_BYTES;
        Some((best, memory, bytes))
    }

    /// The number of blocks at the end of each allocation.
    pub fn slab_ends(&self) -> Vec<u32> {
        self.slabs.iter().map(|(_, blocks)| blocks.end as u32).collect()
    }

    /// Takes exactly these blocks, if they are free and in one allocation.
    pub fn take_exactly(&mut self, wanted: Range<usize>) -> Option<(&Memory, Range<usize>)> {
        let holds =
            |blocks: &Range<usize>| blocks.start <= wanted.start && wanted.end <= blocks.end;
        let (memory, blocks) = self.slabs.iter().find(|(_, blocks)| holds(blocks))?;
        let flags = &mut self.is_free[wanted.clone()];
        flags.iter().all(|&is_free| is_free).then(|| flags.fill(false))?;
        self.free -= wanted.len();
        let [start, end] =
            [wanted.start, wanted.end].map(|block| (block - blocks.start) * BLOCK_BYTES);
        Some((memory, start..end))
    }

    pub fn free_all(&mut self) {
        self.is_free.fill(true);
        self.free = self.len();
    }

    pub fn release(&mut self, blocks: Range<usize>) {
        self.free += blocks.len();
        self.is_free[blocks].fill(true);
    }
}

impl std::fmt::Debug for Blocks {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Blocks({} of {} free)", self.free, self.len())
    }
}
