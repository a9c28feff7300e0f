//! A grid over one cell and its surroundings, for finding the tubes near a box.

use glam::Vec2;
use throng_layouts::set_bits;

use super::tubes::Bounds;

const SQUARE_M: f32 = 24.0;

/// A tube in one square.
#[derive(Clone, Copy)]
struct Entry {
    bounds: Bounds,
    tube: u32,
    /// The first of the squares that the tube is in.
    corner: [u32; 2],
}

#[derive(Default)]
pub(super) struct Squares {
    /// For each square, the tubes whose boxes overlap it: first pedestrian tubes, then vehicle
    /// tubes.
    lists: Vec<[Vec<Entry>; 2]>,
    low: Vec2,
    across: [u32; 2],
}

impl Squares {
    /// Empties the grid, and makes it cover a box.
    pub fn reset(&mut self, low: Vec2, high: Vec2) {
        self.low = low;
        self.across = ((high - low) / SQUARE_M).to_array().map(|squares| squares as u32 + 1);
        self.lists.iter_mut().flatten().for_each(Vec::clear);
        let count = (self.across[0] * self.across[1]) as usize;
        self.lists.resize(self.lists.len().max(count), <_>::default());
    }

    pub fn add(&mut self, tube: usize, bounds: Bounds, is_driven: bool) {
        let [corner, last] = self.covered(bounds);
        for row in corner[1]..last[1] + 1 {
            for column in corner[0]..last[0] + 1 {
                self.lists[(row * self.across[0] + column) as usize][usize::from(is_driven)]
                    .push(Entry { bounds, tube: tube as u32, corner });
            }
        }
    }

    /// The first and the last of the squares that a box overlaps.
    #[inline]
    pub fn covered(&self, bounds: Bounds) -> [[u32; 2]; 2] {
        let square = |point: Vec2| {
            let place = (point - self.low) / SQUARE_M;
            [(place.x as u32).min(self.across[0] - 1), (place.y as u32).min(self.across[1] - 1)]
        };
        [square(bounds.low()), square(bounds.high())]
    }

    /// Lists, once each, the tubes that share a square with a box and whose own boxes are `wanted`.
    /// It lists vehicle tubes, and pedestrian tubes too if `with_people` is set.
    #[inline]
    pub fn find(
        &self,
        bounds: Bounds,
        with_people: bool,
        wanted: impl Fn(Bounds) -> bool,
        found: &mut Vec<u32>,
    ) {
        found.clear();
        let [first, last] = self.covered(bounds);
        for row in first[1]..last[1] + 1 {
            for column in first[0]..last[0] + 1 {
                let lists = &self.lists[(row * self.across[0] + column) as usize];
                for list in &lists[usize::from(!with_people)..] {
                    // Report the tube only in the first square that it shares with the box.
                    let is_listed = |entry: &Entry| {
                        (entry.corner[0].max(first[0]) == column)
                            & (entry.corner[1].max(first[1]) == row)
                            & wanted(entry.bounds)
                    };
                    for_each_where(list, is_listed, |index| found.push(list[index].tube));
                }
            }
        }
    }
}

/// Calls `each` with the index of each item that passes a test. Testing 64 items at once avoids an
/// unpredictable branch per item.
#[inline(always)]
pub(super) fn for_each_where<T>(
    items: &[T],
    test: impl Fn(&T) -> bool,
    mut each: impl FnMut(usize),
) {
    for (number, chunk) in items.chunks(64).enumerate() {
        let hits = chunk.iter().rev().fold(0, |hits, item| hits << 1 | u64::from(test(item)));
        set_bits(hits).for_each(|index| each(64 * number + index));
    }
}
