//! The lines of the grid before it is warped: where each lies and what kind of road it carries.

use super::CitySpec;
use crate::key::Key;

/// The maximum deviation of a gap between lines from the mean, as a share.
const GAP_SPREAD: f64 = 0.28;
/// Blocks are longer from east to west than from north to south.
const ASPECT: [f64; 2] = [1.14, 0.88];
/// The river's width from bank road to bank road, in blocks.
const RIVER_BLOCKS: f64 = 1.8;
/// How many blocks south of the centre the river runs, where there is room.
const RIVER_OFFSET: usize = 3;
/// The number of blocks between consecutive main roads is picked from this list.
const DISTRICT_BLOCKS: [usize; 4] = [3, 3, 4, 4];
/// The share of local lines that are one-way.
const ONE_WAY_SHARE: f64 = 0.4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Road {
    /// Two lanes each way.
    Avenue,
    /// Two-way and unbroken, like an avenue. These and the avenues bound the districts.
    Main,
    Local,
    /// A local road that runs only up or only down its axis.
    OneWay {
        up: bool,
    },
}

impl Road {
    pub fn bounds_districts(self) -> bool {
        matches!(self, Road::Avenue | Road::Main)
    }
}

/// The lines that cut one axis, in rising order.
pub(super) struct Axis {
    pub places_m: Vec<f64>,
    pub roads: Vec<Road>,
}

impl Axis {
    pub fn len(&self) -> usize {
        self.roads.len()
    }

    pub fn middle(&self) -> usize {
        self.len() / 2
    }

    /// The first and last line of each district.
    pub fn districts(&self) -> Vec<[usize; 2]> {
        let bounds: Vec<usize> =
            (0..self.len()).filter(|&line| self.roads[line].bounds_districts()).collect();
        bounds.windows(2).map(|pair| [pair[0], pair[1]]).collect()
    }
}

pub(super) struct Grid {
    pub columns: Axis,
    pub rows: Axis,
    /// The row on the river's south bank. The next is on its north bank.
    pub south_bank: usize,
}

impl Grid {
    pub fn new(spec: &CitySpec, seed: Key) -> Self {
        let [half_columns, half_rows] = ASPECT
            .map(|aspect| ((spec.size_m / (2.0 * spec.block_m * aspect)).round() as usize).max(1));
        let south_bank = half_rows - 1 - RIVER_OFFSET.min(half_rows.saturating_sub(2));
        let mut row_gaps = gaps(seed, half_rows);
        row_gaps[south_bank] = RIVER_BLOCKS;
        let columns = Axis {
            places_m: places_m(&gaps(seed, half_columns), spec.size_m),
            roads: roads(seed.named("columns"), 2 * half_columns + 1, [half_columns; 2]),
        };
        let mut rows = Axis {
            places_m: places_m(&row_gaps, spec.size_m),
            roads: roads(seed.named("rows"), 2 * half_rows + 1, [south_bank, half_rows]),
        };
        if rows.roads[south_bank + 1] != Road::Avenue {
            rows.roads[south_bank + 1] = Road::Main;
        }
        Self { columns, rows, south_bank }
    }
}

/// Both axes take the same gaps outwards from the middle, which keeps the diagonals straight.
fn gaps(seed: Key, half: usize) -> Vec<f64> {
    let gap = |step| seed.named("gap").with(step as u64).between(-GAP_SPREAD, GAP_SPREAD) + 1.0;
    (0..half).rev().chain(0..half).map(gap).collect()
}

fn places_m(gaps: &[f64], size_m: f64) -> Vec<f64> {
    let scale = size_m / gaps.iter().sum::<f64>();
    let mut places_m = vec![-size_m / 2.0];
    for (index, gap) in gaps.iter().enumerate() {
        places_m.push(places_m[index] + gap * scale);
    }
    places_m
}

/// Main roads and avenues alternate, downwards from line `low` and upwards from line `high`.
fn roads(key: Key, count: usize, [low, high]: [usize; 2]) -> Vec<Road> {
    let local = |line: usize| match key.with(line.abs_diff(high) as u64).chance(ONE_WAY_SHARE) {
        true => Road::OneWay { up: line.abs_diff(high).is_multiple_of(2) == (line > high) },
        false => Road::Local,
    };
    let mut roads: Vec<Road> = (0..count).map(local).collect();
    for (name, start, room) in [("down", low, low), ("up", high, count - 1 - high)] {
        // With one block on each side, an avenue's inner and outer lanes would never mix.
        let (mut steps, mut avenue) = (0, start == high && count > 3);
        // A district at the edge is at least two blocks wide.
        while steps == 0 || steps + 1 < room {
            let line = if name == "up" { start + steps } else { start - steps };
            roads[line] = if avenue { Road::Avenue } else { Road::Main };
            steps += DISTRICT_BLOCKS[key.named(name).with(steps as u64).below(4)];
            avenue = !avenue;
        }
    }
    (roads[0], roads[count - 1]) = (Road::Main, Road::Main);
    roads
}
