//! Which cells are relevant to which observers. A cell is relevant to an observer that sees it or
//! keeps stubs near it, and then also to that observer's whole group.

use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total, set_bits};

use super::extents::{TILE_CELLS, cells_of, tile_count};
use super::groups::Groups;
use crate::city::City;

/// The result of one survey.
#[derive(Debug, Default, Persist)]
pub(crate) struct Coverage {
    pub groups: Groups,
    /// For each tile, a bit for each cell that is relevant to any observer.
    pub cells: Vec<u16>,
    /// The tiles that have such a cell, in ascending order.
    pub tiles: Vec<u32>,
    /// For each cell, `words` with a bit for each observer.
    observer_bits: Vec<u64>,
    /// For each tile, `words` with a bit for each group.
    group_bits: Vec<u64>,
    words: usize,
}

/// The positions of the set bits in `words` words.
#[inline(always)]
fn positions(words: usize, word_at: impl Fn(usize) -> u64) -> impl Iterator<Item = usize> {
    let (mut word, mut left) = (0, set_bits(word_at(0)));
    std::iter::from_fn(move || {
        loop {
            if let Some(bit) = left.next() {
                return Some(word * u64::BITS as usize + bit);
            }
            word += 1;
            left = set_bits((word < words).then(|| word_at(word))?);
        }
    })
}

/// Whether every cell of a tile that has its bit set exists in the city.
pub(crate) fn are_in_city(city: &City, tile: usize, cells: u16) -> bool {
    cells
        .checked_ilog2()
        .is_none_or(|last| cells_of(tile).start + (last as usize) < city.cells.len())
}

impl Coverage {
    /// Reserves capacity. This may clear the coverage, which the next survey fills again.
    pub fn reserve(&mut self, tiles: usize, observers: usize) {
        let words = observers.div_ceil(u64::BITS as usize);
        if words > self.words {
            *self = Self {
                cells: vec![0; tiles],
                observer_bits: vec![0; words * tiles * TILE_CELLS],
                group_bits: vec![0; words * tiles],
                words,
                ..Self::default()
            };
        }
        self.groups.reserve(observers);
        reserve_total(&mut self.tiles, tiles);
    }

    /// Whether its sizes match the city and the number of observers, and it marks only the city's
    /// cells.
    pub fn fits(&self, city: &City, observers: usize) -> bool {
        let (tiles, words) = (tile_count(city), self.words);
        let is_clear = |(tile, &cells): (usize, &u16)| {
            let of_cells = &self.observer_bits[tile * TILE_CELLS * words..][..TILE_CELLS * words];
            let mut bits = of_cells.iter().chain(&self.group_bits[tile * words..][..words]);
            are_in_city(city, tile, cells) && (cells != 0 || bits.all(|&word| word == 0))
        };
        words >= observers.div_ceil(64).max(1)
            && self.cells.len() == tiles
            && Some(self.group_bits.len()) == words.checked_mul(tiles)
            && self.observer_bits.len() == self.group_bits.len() * TILE_CELLS
            && self.tiles.iter().all(|&tile| (tile as usize) < tiles)
            && self.cells.iter().enumerate().all(is_clear)
    }

    /// Whether its groups and its first `tiles` tiles refer only to observers below `observers`. It
    /// must have passed [`Self::fits`].
    pub fn refers_only_to(&self, observers: usize, tiles: usize) -> bool {
        let is_known = |tile: usize| {
            self.groups_of_tile(tile).all(|group| group < self.groups.count())
                && cells_of(tile).flat_map(|cell| self.observers_of(cell)).all(|it| it < observers)
        };
        self.groups.is_sound(observers)
            && (0..tiles).filter(|&it| self.cells[it] != 0).all(is_known)
    }

    /// The indices of the observers that a cell is relevant to.
    #[inline(always)]
    pub fn observers_of(&self, cell: usize) -> impl Iterator<Item = usize> {
        positions(self.words, move |word| self.observer_bits[cell * self.words + word])
    }

    /// [`Self::observers_of`], limited to the observers in a mask.
    #[inline(always)]
    pub fn observers_among(&self, cell: usize, mask: &[u64]) -> impl Iterator<Item = usize> {
        positions(self.words, move |word| {
            self.observer_bits[cell * self.words + word] & mask.get(word).unwrap_or(&0)
        })
    }

    /// The groups that any cell of a tile is relevant to.
    #[inline(always)]
    pub fn groups_of_tile(&self, tile: usize) -> impl Iterator<Item = usize> {
        positions(self.words, move |word| self.group_bits[tile * self.words + word])
    }

    /// Marks a tile as relevant to no observer.
    #[inline]
    pub fn clear(&mut self, tile: usize) {
        if std::mem::take(&mut self.cells[tile]) != 0 {
            let cells = cells_of(tile);
            self.observer_bits[cells.start * self.words..cells.end * self.words].fill(0);
            self.group_bits[tile * self.words..][..self.words].fill(0);
        }
    }

    /// Marks some cells of a tile as relevant to a group.
    #[inline]
    pub fn add(&mut self, tile: usize, cells: u16, group: usize) {
        self.cells[tile] |= cells;
        self.group_bits[tile * self.words + group / 64] |= 1 << (group % 64);
        for members in self.groups.members(group).chunk_by(|a, b| a / 64 == b / 64) {
            let bits = members.iter().fold(0, |bits, member| bits | 1 << (member % 64));
            let first = cells_of(tile).start * self.words + usize::from(members[0] / 64);
            for cell in set_bits(cells.into()) {
                self.observer_bits[first + cell * self.words] |= bits;
            }
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.groups.memory_bytes()
            + allocated_bytes(&self.cells)
            + allocated_bytes(&self.tiles)
            + allocated_bytes(&self.observer_bits)
            + allocated_bytes(&self.group_bits)
    }
}
