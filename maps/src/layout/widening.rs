//! Where a street is wider than usual: at an island, and round a turning loop.

use super::turns::{LOOP_CLEARANCE_M, LOOP_RADIUS_M};
use crate::network::Street;

/// The width of a traffic island.
pub(crate) const ISLAND_M: f64 = 2.4;
/// Lanes part for an island over this length.
pub(crate) const ISLAND_TAPER_M: f64 = 18.0;
/// The distance from a loop's centre line to the edge of the sidewalk around it, and the sidewalk's taper length.
const LOOP_MARGIN_M: f64 = 1.6;
const LOOP_TAPER_M: f64 = 4.5;

/// A part of a street in which both sides are moved outwards.
#[derive(Clone, Copy)]
pub(crate) struct Widening {
    /// The stations between which it has its full width.
    pub stations_m: [f64; 2],
    taper_m: f64,
    by_m: f64,
}

impl Widening {
    pub fn island(stations_m: [f64; 2]) -> Self {
        Self { stations_m, taper_m: ISLAND_TAPER_M, by_m: ISLAND_M / 2.0 }
    }

    /// Routes the sidewalks around the loop at one end of a street. They return to normal width by the street's end.
    pub(super) fn round_loop(street: &Street, end: usize, length_m: f64) -> Self {
        let away_m = [LOOP_TAPER_M, 2.0 * (LOOP_CLEARANCE_M + LOOP_RADIUS_M) - LOOP_TAPER_M];
        let wanted_m = LOOP_RADIUS_M + LOOP_MARGIN_M + f64::from(street.sidewalk_width_m) / 2.0;
        Self {
            stations_m: if end == 0 {
                away_m
            } else {
                [length_m - away_m[1], length_m - away_m[0]]
            },
            taper_m: LOOP_TAPER_M,
            by_m: (wanted_m - street.sidewalk_offset_m()).max(0.0),
        }
    }

    /// The stations at which a line beside it bends.
    pub fn bends_m(&self) -> [f64; 4] {
        let [from_m, to_m] = self.stations_m;
        [from_m - self.taper_m, from_m, to_m, to_m + self.taper_m]
    }
}

/// How much further out each side is at a station.
pub(crate) fn extra_m(widenings: &[Widening], station_m: f64) -> f64 {
    let of = |it: &Widening| {
        let away_m = (it.stations_m[0] - station_m).max(station_m - it.stations_m[1]).max(0.0);
        it.by_m * (1.0 - away_m / it.taper_m)
    };
    widenings.iter().map(of).fold(0.0, f64::max)
}
