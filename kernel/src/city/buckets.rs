//! A uniform grid that finds the items whose boxes are near a point or a box.

use glam::{UVec2, Vec2};
use throng_layouts::allocated_bytes;

/// Squares grow until an item is in no more than about this many squares, on average.
const MAX_SQUARES_EACH: u64 = 32;
const SPARE_ENTRIES: u64 = 1 << 16;

#[derive(Clone, Debug)]
pub(crate) struct Buckets {
    low: Vec2,
    squares_per_m: f32,
    across: UVec2,
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Buckets {
    pub const EMPTY: Self = Self {
        low: Vec2::ZERO,
        squares_per_m: 1.0,
        across: UVec2::ZERO,
        starts: Vec::new(),
        items: Vec::new(),
    };

    /// Each box is a minimum and a maximum corner. An item is a box's index in the list.
    pub fn new(boxes: &[[Vec2; 2]], min_square_m: f32) -> Self {
        let Some([low, high]) =
            boxes.iter().copied().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        else {
            return Self::EMPTY;
        };
        let count = boxes.len() as u64;
        let mut square_m =
            ((high - low).element_product() / (4 * count) as f32).sqrt().max(min_square_m);
        let mut grid = loop {
            let across = ((high - low) / square_m).as_uvec2() + 1;
            let grid = Self { low, squares_per_m: 1.0 / square_m, across, ..Self::EMPTY };
            let squares = |&[low, high]: &[Vec2; 2]| {
                u64::from((grid.square(high) - grid.square(low) + 1).element_product())
            };
            if boxes.iter().map(squares).sum::<u64>() <= MAX_SQUARES_EACH * count + SPARE_ENTRIES {
                break grid;
            }
            square_m *= 2.0;
        };
        let mut starts = vec![0; grid.across.element_product() as usize + 2];
        boxes.iter().flat_map(|&it| grid.squares(it)).for_each(|square| starts[square + 2] += 1);
        (2..starts.len()).for_each(|square| starts[square] += starts[square - 1]);
        let mut items = vec![0; starts[starts.len() - 1] as usize];
        for (item, &bounds) in (0..).zip(boxes) {
            for square in grid.squares(bounds) {
                items[starts[square + 1] as usize] = item;
                starts[square + 1] += 1;
            }
        }
        (grid.starts, grid.items) = (starts, items);
        grid
    }

    #[inline]
    fn square(&self, point: Vec2) -> UVec2 {
        ((point - self.low) * self.squares_per_m).as_uvec2().min(self.across - 1)
    }

    fn squares(&self, [low, high]: [Vec2; 2]) -> impl Iterator<Item = usize> + use<> {
        let (first, last, columns) = (self.square(low), self.square(high), self.across.x);
        (first.y..=last.y)
            .flat_map(move |row| (first.x..=last.x).map(move |it| (row * columns + it) as usize))
    }

    /// Every item whose box may overlap this box. An item may be returned more than once.
    #[inline]
    pub fn within(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = usize> + use<'_> {
        self.rows(low, high).flatten().map(|&item| item as usize)
    }

    /// Like [`Self::within`], one row of squares at a time.
    #[inline]
    pub fn rows(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = &[u32]> {
        let [first, last] = match self.items.is_empty() {
            true => [UVec2::ONE, UVec2::ZERO],
            false => [self.square(low), self.square(high)],
        };
        (first.y..last.y + 1).map(move |row| {
            let [from, to] = [first.x, last.x + 1]
                .map(|column| self.starts[(row * self.across.x + column) as usize] as usize);
            &self.items[from..to]
        })
    }

    #[inline]
    pub fn around(&self, point: Vec2, radius_m: f32) -> impl Iterator<Item = usize> + use<'_> {
        self.within(point - radius_m, point + radius_m)
    }

    /// The number of pairs of items that share a square. It bounds the work of searching round
    /// every item.
    pub fn pair_count(&self) -> u64 {
        self.starts.windows(2).map(|it| u64::from(it[1].saturating_sub(it[0])).pow(2)).sum()
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.starts) + allocated_bytes(&self.items)
    }
}
