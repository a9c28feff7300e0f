//! Addresses in a city. Each holds its cell's grid position, so it needs no table to find the
//! cell's origin, and does not depend on which other cells exist.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, Vec2};

/// The side of a cell, in metres.
pub const CELL_M: f64 = 256.0;
/// No coordinate may lie further than this from the origin, in metres.
pub const MAX_COORDINATE_M: f64 = 65_000.0;

const AXIS_BITS: u32 = 9;
pub(crate) const CELLS_ACROSS: u32 = 1 << AXIS_BITS;
pub(crate) const INDEX_BITS: u32 = 14;
pub(crate) const INDEX_MASK: u32 = (1 << INDEX_BITS) - 1;

/// A square of the grid that the city is divided into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct CellId(pub(crate) u32);

impl CellId {
    /// A square beyond `MAX_COORDINATE_M`, which no city has.
    pub(crate) const NONE: Self = Self(0);

    /// The cell that contains a point, or the nearest cell if the point is off the grid.
    pub fn at(x: f64, y: f64) -> Self {
        Self::from_grid(Self::grid_index(x), Self::grid_index(y))
    }

    /// The centre of the cell.
    pub fn centre(self) -> [f64; 2] {
        self.origin().into()
    }

    /// Converts the id to a number.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The inverse of [`Self::to_bits`]. Returns `None` if the grid has no such square.
    pub const fn from_bits(bits: u32) -> Option<Self> {
        if bits < CELLS_ACROSS * CELLS_ACROSS { Some(Self(bits)) } else { None }
    }

    #[inline]
    pub(crate) fn grid_index(coordinate: f64) -> u32 {
        ((coordinate / CELL_M + f64::from(CELLS_ACROSS / 2)) as u32).min(CELLS_ACROSS - 1)
    }

    #[inline]
    pub(crate) const fn from_grid(column: u32, row: u32) -> Self {
        Self(row << AXIS_BITS | column)
    }

    #[inline(always)]
    pub(crate) const fn column(self) -> u32 {
        self.0 & (CELLS_ACROSS - 1)
    }

    #[inline(always)]
    pub(crate) const fn row(self) -> u32 {
        self.0 >> AXIS_BITS
    }

    /// This cell and its eight neighbours. The cell must be one that a city can have.
    pub(crate) fn block_of_nine(self) -> impl Iterator<Item = Self> {
        (0..9).map(move |at| Self::from_grid(self.column() + at % 3 - 1, self.row() + at / 3 - 1))
    }

    /// [`Self::origin`] as `f32`s, which hold it exactly.
    #[inline(always)]
    pub(crate) fn coarse_origin(self) -> Vec2 {
        let grid = Vec2::new(self.column() as i32 as f32, self.row() as i32 as f32);
        (grid - (CELLS_ACROSS / 2) as f32 + 0.5) * CELL_M as f32
    }

    /// The cell's centre, which its contents are relative to.
    #[inline]
    pub(crate) fn origin(self) -> DVec2 {
        self.coarse_origin().as_dvec2()
    }
}

macro_rules! address {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The cell that it belongs to.
            #[inline(always)]
            pub const fn cell(self) -> CellId {
                CellId(self.0 >> INDEX_BITS)
            }

            /// Converts the address to a number.
            pub const fn to_bits(self) -> u32 {
                self.0
            }

            /// The inverse of [`Self::to_bits`]. The address is validated where it is used.
            pub const fn from_bits(bits: u32) -> Self {
                Self(bits)
            }

            #[inline]
            pub(crate) const fn new(cell: CellId, index: usize) -> Self {
                Self(cell.0 << INDEX_BITS | index as u32)
            }

            #[inline]
            pub(crate) const fn index(self) -> usize {
                (self.0 & INDEX_MASK) as usize
            }
        }
    };
}

address! {
    /// A baked lane. The id is valid for one bake only; [`Lane::author_id`](super::Lane::author_id)
    /// is stable across bakes.
    LaneId
}
address! {
    /// A straight piece of a lane, at most 50 m long.
    FragmentId
}
address! {
    /// A baked work point.
    WorkPointId
}

address! {
    /// A baked door.
    DoorId
}

// The grid's first cell lies beyond `MAX_COORDINATE_M`, so zero addresses nothing.
impl LaneId {
    pub(crate) const NONE: Self = Self(0);

    #[inline]
    pub(crate) fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

impl FragmentId {
    pub(crate) const NONE: Self = Self(0);

    #[inline]
    pub(crate) fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}
