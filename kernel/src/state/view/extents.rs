//! The bounding boxes of the city's cells, in columns, for SIMD tests against discs and frustums.

use std::ops::Range;

use glam::{Vec2, Vec3};
use soa_derive::StructOfArray;
use throng_layouts::{Floats, Isa, ROWS, Vec2s};

use crate::City;
use crate::city::cell::Cell;

/// A tile is this many cells that are consecutive in the city's list, so a `u16` has a bit for each.
pub(crate) const TILE_CELLS: usize = ROWS;

/// An axis-aligned box, in world coordinates: its centre and its half size.
#[derive(Clone, Copy, Debug, StructOfArray)]
#[soa_derive(Clone, Debug)]
pub(crate) struct Extent {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub half_x: f32,
    pub half_y: f32,
    pub half_z: f32,
}

impl Extent {
    /// Out of every observer's range.
    const NOWHERE: Self = Self { x: 1.0e12, y: 0.0, z: 0.0, half_x: 0.0, half_y: 0.0, half_z: 0.0 };

    /// The box that bounds every position that a member of these cells can have.
    fn round(cells: &[Cell], margin_m: f32) -> Self {
        let corners =
            |cell: &Cell| [cell.low, cell.high].map(|corner| cell.origin.as_vec3() + corner);
        let boxes = cells.iter().filter(|cell| cell.is_present()).map(corners);
        boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).map_or(
            Self::NOWHERE,
            |[low, high]| {
                let (Vec3 { x, y, z }, half) = (low.midpoint(high), (high - low) / 2.0 + margin_m);
                Self { x, y, z, half_x: half.x, half_y: half.y, half_z: half.z }
            },
        )
    }
}

impl ExtentVec {
    /// The squared horizontal distances from a point to the boxes from `at` on.
    #[inline(always)]
    pub fn distances_squared<S: Isa>(&self, at: usize, point: Vec2) -> Floats<S> {
        let offset = Vec2s::<S>::load(&self.x, &self.y, at) - point;
        let x = (offset.x.abs() - Floats::load(&self.half_x, at)).max(0.0);
        let y = (offset.y.abs() - Floats::load(&self.half_y, at)).max(0.0);
        x * x + y * y
    }

    /// A bit for each of the 16 boxes from `first` on that a disc reaches.
    #[inline(always)]
    pub fn within<S: Isa>(&self, first: usize, centre: Vec2, radius_m: f32) -> u16 {
        let mut bits = 0;
        for at in (0..ROWS).step_by(S::WIDTH) {
            let squared = self.distances_squared::<S>(first + at, centre);
            bits |= squared.le(radius_m * radius_m).to_bits() << at;
        }
        bits as u16
    }
}

/// Both lists are padded to a multiple of 16.
#[derive(Debug, Default)]
pub(crate) struct Extents {
    pub cells: ExtentVec,
    pub tiles: ExtentVec,
    /// The number of cells that are present in the city.
    pub cell_count: usize,
}

pub(crate) fn tile_count(city: &City) -> usize {
    city.cells.len().div_ceil(TILE_CELLS)
}

/// The indices of a tile's cells, or of where they would be.
#[inline]
pub(crate) fn cells_of(tile: usize) -> Range<usize> {
    tile * TILE_CELLS..(tile + 1) * TILE_CELLS
}

impl Extents {
    pub fn new(city: &City) -> Self {
        let nowhere = |len: usize| {
            let mut extents = ExtentVec::with_capacity(len);
            extents.resize(len, Extent::NOWHERE);
            extents
        };
        let mut extents = Self {
            cells: nowhere(tile_count(city) * TILE_CELLS),
            tiles: nowhere(tile_count(city).next_multiple_of(ROWS)),
            cell_count: city.cell_count(),
        };
        (0..tile_count(city)).for_each(|tile| extents.measure(city, tile));
        extents
    }

    /// Updates the boxes after a cell has been added to or removed from a streamed city.
    pub fn renew(&mut self, city: &City, slot: usize) {
        self.measure(city, slot / TILE_CELLS);
        self.cell_count = city.cell_count();
    }

    pub fn memory_bytes(&self) -> usize {
        (self.cells.capacity() + self.tiles.capacity()) * size_of::<Extent>()
    }

    fn measure(&mut self, city: &City, tile: usize) {
        /// Exceeds any rounding error that could put a cell's box outside its tile's.
        const MARGIN_M: f32 = 1.0;
        let Range { start, end } = cells_of(tile);
        let cells = &city.cells[start..end.min(city.cells.len())];
        for (index, cell) in (start..).zip(cells.chunks(1)) {
            self.cells.replace(index, Extent::round(cell, 0.0));
        }
        self.tiles.replace(tile, Extent::round(cells, MARGIN_M));
    }
}
