//! Vehicle classes, as plain data.

use throng_derive::Persist;

use crate::base::config::driving::LARGEST_M;
use crate::base::error::{Error, Problem, at_most, in_range, require};

/// The maximum number of sections behind a vehicle's first section.
pub(crate) const MAX_TRAILERS: usize = 4;
/// The maximum distance from hitch to axle. With more, a trailer would cut corners by more than the
/// space that the bake leaves free.
const MAX_DRAWBAR_M: f32 = 5.0;
/// The turning radius that every lane allows, and the radius that lanes for large vehicles allow.
const TURNING_RADII_M: [f32; 2] = [6.0, 7.4];

/// A mode of transport. It decides which lanes a class may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Mode {
    /// Uses the lanes of general traffic.
    #[default]
    Motor,
    /// Uses general lanes and bus lanes. It calls at bus stops, and runs bus lines.
    Bus,
    /// Uses cycleways, and roads with a speed limit of up to 70 km/h, where it keeps to the kerb.
    Bicycle,
    /// Uses lanes that have rails. It runs tram lines, and has right of way.
    Tram,
}

impl Mode {
    /// The lower-case name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Motor => "motor",
            Self::Bus => "bus",
            Self::Bicycle => "bicycle",
            Self::Tram => "tram",
        }
    }
}

/// One row of [`Demand::classes`](crate::demand::Demand::classes). Each pair is a minimum and a
/// maximum, and a vehicle's look selects a value between the two.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
pub struct VehicleClass {
    /// The name, which must be unique among the classes.
    pub name: String,
    /// Which lanes the class may use.
    pub mode: Mode,
    /// The length of the first section, from 1 to 12.
    pub length_m: [f32; 2],
    /// From 0.4 to 2.5. It may exceed 1.9 only if the whole vehicle is longer than 5 m.
    pub width_m: [f32; 2],
    /// The maximum speed, from 2 to 40.
    pub top_speed_mps: [f32; 2],
    /// Multiplies [`Driving::acceleration_mps2`](crate::Driving::acceleration_mps2), from 0.2 to 2.5.
    pub acceleration_share: f32,
    /// The turning radius, measured at the vehicle's centre. From 1 to 6, or up to 7.4 for a
    /// vehicle longer than 5 m. Such a vehicle avoids streets that are tighter.
    pub turning_radius_m: f32,
    /// The number of seats, including the driver's, from 1 to 41.
    pub seats: u8,
    /// The number of sections behind the first, up to 4. Only a tram may have more than one.
    pub trailers: u8,
    /// The length of each trailer, from 1 to 12. Except on a tram, the trailer's axle is at its
    /// centre.
    pub trailer_length_m: f32,
    /// The gap between two sections, from 0.3 to 3. Except on a tram, the gap plus half a trailer's
    /// length must not exceed 5.
    pub coupling_m: f32,
    /// Whether the class appears among parked cars, and parks and drives off. If so, it must fit in
    /// 5 by 1.9 m.
    pub parks: bool,
    /// The class's share of traffic relative to the other classes, from 0 to 1,000,000. Vehicles
    /// that run lines are in addition to it.
    pub share: f32,
    /// A multiplier on the share for each whole hour from midnight, from 0 to 100.
    pub hourly: [f32; 24],
    /// Pairs of a zone and a multiplier on the share in that zone, from 0 to 100.
    pub zones: Vec<(u16, f32)>,
}

impl VehicleClass {
    /// Creates a motor class of one fixed size, with two seats and a car's speed and acceleration.
    pub fn new(name: impl Into<String>, [length_m, width_m]: [f32; 2], share: f32) -> Self {
        Self {
            name: name.into(),
            mode: Mode::Motor,
            length_m: [length_m; 2],
            width_m: [width_m; 2],
            top_speed_mps: [40.0; 2],
            acceleration_share: 1.0,
            turning_radius_m: if length_m > LARGEST_M[0][0] { TURNING_RADII_M[1] } else { 5.0 },
            seats: 2,
            trailers: 0,
            trailer_length_m: 7.0,
            coupling_m: 1.2,
            parks: false,
            share,
            hourly: [1.0; 24],
            zones: Vec::new(),
        }
    }

    /// Every built-in class, with the shares of a European town. In order: `car`, `bus`, `van`,
    /// `lorry`, `lorry_with_trailer`, `motorbike`, `bicycle` and `tram`.
    pub fn town() -> Vec<Self> {
        let lorry = Self {
            length_m: [7.5, 10.0],
            width_m: [2.4, 2.5],
            top_speed_mps: [22.0, 25.0],
            acceleration_share: 0.6,
            ..Self::new("lorry", [10.0, 2.5], 3.0)
        };
        let with_trailer = Self {
            name: "lorry_with_trailer".into(),
            length_m: [7.5; 2],
            width_m: [2.4; 2],
            acceleration_share: 0.5,
            trailers: 1,
            share: 1.0,
            ..lorry.clone()
        };
        let van = Self {
            length_m: [4.8, 5.0],
            top_speed_mps: [33.0, 36.0],
            acceleration_share: 0.85,
            parks: true,
            ..Self::new("van", [5.0, 1.9], 10.0)
        };
        let motorbike = Self {
            length_m: [1.9, 2.2],
            acceleration_share: 1.5,
            turning_radius_m: 3.0,
            ..Self::new("motorbike", [2.2, 0.8], 4.0)
        };
        let bicycle = Self {
            mode: Mode::Bicycle,
            top_speed_mps: [4.4, 5.8],
            acceleration_share: 0.8,
            turning_radius_m: 2.0,
            seats: 1,
            ..Self::new("bicycle", [1.8, 0.6], 8.0)
        };
        let tram = Self {
            mode: Mode::Tram,
            top_speed_mps: [17.0; 2],
            acceleration_share: 0.8,
            seats: MAX_SEATS,
            trailers: 2,
            trailer_length_m: 8.6,
            coupling_m: 0.8,
            ..Self::new("tram", [8.6, 2.3], 0.0)
        };
        let [car, bus] = Self::basic([73.0, 1.0]);
        vec![Self { parks: true, ..car }, bus, van, lorry, with_trailer, motorbike, bicycle, tram]
    }

    /// The car and bus classes that a world uses when the host defines none.
    pub(crate) fn basic([car_share, bus_share]: [f32; 2]) -> [Self; 2] {
        let car = Self {
            length_m: [4.0, LARGEST_M[0][0]],
            width_m: [1.7, LARGEST_M[0][1]],
            seats: 4,
            ..Self::new("car", LARGEST_M[0], car_share)
        };
        let bus = Self {
            mode: Mode::Bus,
            acceleration_share: 2.0 / 3.0,
            seats: MAX_SEATS,
            ..Self::new("bus", LARGEST_M[1], bus_share)
        };
        [car, bus]
    }

    /// The length that the trailers add.
    pub(crate) fn trailing_m(&self) -> f32 {
        f32::from(self.trailers) * (self.coupling_m + self.trailer_length_m)
    }

    /// Whether two classes describe the same vehicles, ignoring their names and shares.
    pub(crate) fn has_build_of(&self, other: &Self) -> bool {
        let (name, zones) = (other.name.clone(), other.zones.clone());
        *other == Self { name, share: other.share, hourly: other.hourly, zones, ..self.clone() }
    }

    pub(crate) fn check(&self, zone_count: usize) -> Result<(), Error> {
        let pair = |field, pair: [f32; 2], range| {
            in_range(field, pair, range)?;
            in_range(field, [pair[0]], 0.0..=pair[1].into())
        };
        let is_tram = self.mode == Mode::Tram;
        pair("length_m", self.length_m, 1.0..=LARGEST_M[1][0].into())?;
        in_range(
            "trailers",
            [self.trailers],
            0.0..=if is_tram { MAX_TRAILERS as f64 } else { 1.0 },
        )?;
        in_range("coupling_m", [self.coupling_m], 0.3_f32.into()..=3.0)?;
        let longest_m =
            if is_tram { LARGEST_M[1][0] } else { 2.0 * (MAX_DRAWBAR_M - self.coupling_m) };
        in_range("trailer_length_m", [self.trailer_length_m], 1.0..=longest_m.into())?;
        let is_large = |length_m: f32| length_m > LARGEST_M[0][0] || self.trailers > 0;
        let size = usize::from(is_large(self.length_m[0]));
        pair("width_m", self.width_m, 0.4_f32.into()..=LARGEST_M[size][1].into())?;
        in_range("turning_radius_m", [self.turning_radius_m], 1.0..=TURNING_RADII_M[size].into())?;
        pair("top_speed_mps", self.top_speed_mps, 2.0..=40.0)?;
        in_range("acceleration_share", [self.acceleration_share], 0.2_f32.into()..=2.5)?;
        in_range("seats", [self.seats], 1.0..=MAX_SEATS.into())?;
        let may_park = self.mode == Mode::Motor && !is_large(self.length_m[1]);
        require(may_park || !self.parks, "parks", Problem::NotApplicable)?;
        in_range("share", [self.share], 0.0..=if is_tram { 0.0 } else { 1.0e6 })?;
        in_range("hourly", self.hourly, 0.0..=100.0)?;
        at_most("zones", self.zones.len(), 1024)?;
        self.zones.iter().try_for_each(|&(zone, multiplier)| {
            require(usize::from(zone) < zone_count, "zones", Problem::NotInCity)?;
            in_range("zones", [multiplier], 0.0..=100.0)
        })
    }
}

/// The number of seats in a bus.
pub(crate) const MAX_SEATS: u8 = 41;
