//! The districts between main roads: the land use of each, and how its local streets differ from the plain grid.
//!
//! A district removes streets from at most one local grid line per axis, and the rest of that line ends on
//! unbroken lines. Unbroken lines run from main road to main road, so no street is a dead end or disconnected.

use std::f64::consts::PI;

use glam::DVec2;
use throng::PerKind;
use throng::city::Zone;

use super::grid::Grid;
use super::terrain::noise;
use crate::key::Key;

/// About how far apart centres of business and of industry are.
const LAND_FEATURE_M: f64 = 750.0;
/// Land is biased towards downtown within this share of the city's size from its centre, up to `MAX_CENTRE_M`.
const CENTRE_SHARE: f64 = 0.24;
const MAX_CENTRE_M: f64 = 1200.0;
/// The levels of business above which land is downtown or commercial, and below which industrial.
const DOWNTOWN_LEVEL: f64 = 0.8;
const COMMERCIAL_LEVEL: f64 = 0.6;
const INDUSTRIAL_LEVEL: f64 = 0.25;
const PARK_SHARE: f64 = 0.14;
/// The share of residential districts with curved streets, and the curve depth as a share of the district's side.
const CURVED_SHARE: f64 = 0.55;
const CURVE_DEPTH: f64 = 0.085;
/// The share of other districts in which two blocks are merged.
const MERGED_SHARE: f64 = 0.75;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Land {
    Downtown,
    Commercial,
    Residential,
    Industrial,
    Park,
}

impl Land {
    /// In the order of the plan's zones.
    pub const ALL: [Land; 5] =
        [Land::Downtown, Land::Commercial, Land::Residential, Land::Industrial, Land::Park];

    pub fn density(self) -> PerKind<f32> {
        match self {
            Land::Downtown => PerKind::new(1.45, 1.2),
            Land::Commercial => PerKind::new(1.2, 1.1),
            Land::Residential => PerKind::new(0.92, 0.95),
            Land::Industrial => PerKind::new(0.62, 0.9),
            Land::Park => PerKind::new(0.9, 0.8),
        }
    }

    pub fn zone(self) -> Zone {
        let name = match self {
            Land::Downtown => "downtown",
            Land::Commercial => "commercial",
            Land::Residential => "residential",
            Land::Industrial => "industrial",
            Land::Park => "park",
        };
        Zone::new(name, self.density())
    }

    fn at(seed: Key, district: Key, point: DVec2, size_m: f64) -> Self {
        let centre_m = (size_m * CENTRE_SHARE).min(MAX_CENTRE_M);
        let central = (1.0 - point.length() / centre_m).max(0.0);
        match noise(seed.named("land"), point / LAND_FEATURE_M) + central {
            level if level > DOWNTOWN_LEVEL => Land::Downtown,
            _ if district.named("park").chance(PARK_SHARE) => Land::Park,
            level if level > COMMERCIAL_LEVEL => Land::Commercial,
            level if level < INDUSTRIAL_LEVEL => Land::Industrial,
            _ => Land::Residential,
        }
    }
}

/// A column and a row.
pub(super) type Spot = [usize; 2];

/// The streets removed from a district. A street is identified by its lower spot and its axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Omission {
    None,
    Street(Spot, usize),
    /// The whole line through a spot, along one axis.
    Line(Spot, usize),
    /// The four streets round a spot, which leaves room for a park.
    Park(Spot),
}

pub(super) struct District {
    pub land: Land,
    pub omission: Omission,
    low_m: DVec2,
    size_m: DVec2,
    /// How deep the streets of each axis curve.
    curve_m: DVec2,
}

impl District {
    /// The district between two columns and two rows. A `plain` one keeps to the grid.
    pub fn new(grid: &Grid, seed: Key, lines: [[usize; 2]; 2], plain: bool) -> Self {
        let [columns, rows] = lines;
        let corner = |end: usize| {
            DVec2::new(grid.columns.places_m[columns[end]], grid.rows.places_m[rows[end]])
        };
        let (low_m, size_m) = (corner(0), corner(1) - corner(0));
        let from_middle = |line: usize, middle: usize| (line as u64).wrapping_sub(middle as u64);
        let key = (seed.named("district"))
            .with(from_middle(columns[0], grid.columns.middle()))
            .with(from_middle(rows[0], grid.rows.middle()));
        let land = Land::at(seed, key, low_m + size_m / 2.0, -2.0 * grid.rows.places_m[0]);
        let plain = plain || lines.iter().any(|[first, last]| last - first < 2);
        let curved = land == Land::Residential && key.named("curved").chance(CURVED_SHARE);
        let depth = |name| if key.named(name).chance(0.5) { CURVE_DEPTH } else { -CURVE_DEPTH };
        let curve_m = DVec2::new(depth("x"), depth("y")) * size_m.min_element();
        Self {
            land,
            omission: if plain { Omission::None } else { omission(key, land, lines) },
            low_m,
            size_m,
            curve_m: if curved && !plain { curve_m } else { DVec2::ZERO },
        }
    }

    pub fn is_curved(&self) -> bool {
        self.curve_m != DVec2::ZERO
    }

    /// Swirls the inside of a curved district, and leaves its edge in place.
    pub fn bend(&self, point: DVec2) -> DVec2 {
        if !self.is_curved() {
            return point;
        }
        let angle = (point - self.low_m) / self.size_m * PI;
        let across = libm::sin(angle.x) * libm::sin(2.0 * angle.y);
        let along = libm::sin(angle.x) * libm::sin(angle.y);
        point + self.curve_m * DVec2::new(across, along)
    }

    /// Whether the local street from `spot` along `axis` is left out.
    pub fn omits(&self, spot: Spot, axis: usize) -> bool {
        let in_line = |other: Spot| other[1 - axis] == spot[1 - axis];
        match self.omission {
            Omission::None => false,
            Omission::Street(start, along) => (start, along) == (spot, axis),
            Omission::Line(through, along) => along == axis && in_line(through),
            Omission::Park(centre) => {
                in_line(centre) && (spot[axis]..=spot[axis] + 1).contains(&centre[axis])
            }
        }
    }
}

fn omission(key: Key, land: Land, lines: [[usize; 2]; 2]) -> Omission {
    let mut spot: Spot = std::array::from_fn(|axis| {
        let [first, last] = lines[axis];
        first + 1 + key.named("spot").with(axis as u64).below(last - first - 1)
    });
    let axis = key.named("axis").below(2);
    match land {
        Land::Park => Omission::Park(spot),
        Land::Industrial => Omission::Line(spot, axis),
        _ if key.named("merged").chance(MERGED_SHARE) => {
            spot[axis] -= key.named("side").below(2);
            Omission::Street(spot, axis)
        }
        _ => Omission::None,
    }
}
