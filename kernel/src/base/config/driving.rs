//! How vehicles are driven, and how long signals show each light.

use throng_derive::Persist;

use crate::base::error::{Error, in_range};

/// The length and width of the largest car, and of a bus.
pub(crate) const LARGEST_M: [[f32; 2]; 2] = [[5.0, 1.9], [12.0, 2.5]];
/// The length and width of the smallest car.
const SMALLEST_CAR_M: [f32; 2] = [4.0, 1.7];

/// Driver parameters. Vehicles follow each other by the intelligent driver model, with the speed
/// limit as the desired speed.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Driving {
    /// The time gap to the vehicle ahead.
    pub headway_seconds: f32,
    /// The gap between bumpers in a stopped queue.
    pub standing_gap_m: f32,
    /// A car's acceleration from rest. A bus has two thirds of it.
    pub acceleration_mps2: f32,
    /// The comfortable deceleration.
    pub braking_mps2: f32,
    /// The fraction, up to 0.5, by which a driver's headway and acceleration vary with its look.
    pub variety: f32,
    /// The fraction of looks that are buses. Fixed at creation.
    pub bus_share: f32,
    /// How long a bus waits at a stop. With zero, buses drive past stops.
    pub bus_stop_seconds: f32,
}

impl Default for Driving {
    fn default() -> Self {
        Self {
            headway_seconds: 1.0,
            standing_gap_m: 2.0,
            acceleration_mps2: 1.5,
            braking_mps2: 2.0,
            variety: 0.15,
            bus_share: 0.02,
            bus_stop_seconds: 12.0,
        }
    }
}

impl Driving {
    /// Whether a vehicle with this look, dot or stub, is a bus. The highest looks are buses. This
    /// method and [`Self::size_m`] are valid only for a world without classes;
    /// [`World::classes`](crate::World::classes) is valid for any world.
    pub fn is_bus(&self, look: u16) -> bool {
        f32::from(u16::MAX - look) < self.bus_share * 65_536.0
    }

    /// The length and width of a vehicle with this look: 12 by 2.5 m for a bus, and from 4 by 1.7
    /// to 5 by 1.9 m for a car. A look that is a multiple of 16 gives 4.5 by 1.8 m.
    pub fn size_m(&self, look: u16) -> [f32; 2] {
        let share = f32::from(look.wrapping_add(8) % 16) / 16.0;
        let car = |axis: usize| {
            SMALLEST_CAR_M[axis] + (LARGEST_M[0][axis] - SMALLEST_CAR_M[axis]) * share
        };
        if self.is_bus(look) { LARGEST_M[1] } else { [car(0), car(1)] }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        in_range("driving.headway_seconds", [self.headway_seconds], 0.5..=10.0)?;
        in_range("driving.standing_gap_m", [self.standing_gap_m], 0.5..=10.0)?;
        in_range("driving.acceleration_mps2", [self.acceleration_mps2], 0.3..=10.0)?;
        in_range("driving.braking_mps2", [self.braking_mps2], 0.5..=8.0)?;
        in_range("driving.variety", [self.variety], 0.0..=0.5)?;
        in_range("driving.bus_share", [self.bus_share], 0.0..=1.0)?;
        in_range("driving.bus_stop_seconds", [self.bus_stop_seconds], 0.0..=600.0)
    }
}

/// Signal timings. Each signalled junction cycles through one phase for each of its signal groups.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Signals {
    /// The green time of a group that has vehicles.
    pub green_seconds: f32,
    /// The green time of a crossing, and of a group that has only pedestrians.
    pub walk_seconds: f32,
    /// The minimum amber time after each green. Vehicles get longer where the speed limit requires
    /// it.
    pub amber_seconds: f32,
    /// The time for which all signals are red after each amber.
    pub all_red_seconds: f32,
}

impl Default for Signals {
    fn default() -> Self {
        Self { green_seconds: 20.0, walk_seconds: 7.0, amber_seconds: 3.0, all_red_seconds: 1.0 }
    }
}

impl Signals {
    pub(super) fn check(&self) -> Result<(), Error> {
        in_range("signals.green_seconds", [self.green_seconds], 1.0..=600.0)?;
        in_range("signals.walk_seconds", [self.walk_seconds], 1.0..=600.0)?;
        in_range("signals.amber_seconds", [self.amber_seconds], 0.0..=60.0)?;
        in_range("signals.all_red_seconds", [self.all_red_seconds], 0.0..=60.0)
    }
}
