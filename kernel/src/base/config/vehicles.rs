//! How much detail vehicles have, and where.

use throng_derive::Persist;

use crate::base::error::{Error, in_range};

/// The detail of vehicles. Distances are from an observer, before its speed, zoom and the rest scale
/// them. The counts are in [`Budgets`](crate::Budgets).
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Vehicles {
    /// A vehicle this near may be real.
    pub real_m: f32,
    /// A vehicle this near may be a dummy. Only those have passengers who are stubs.
    pub dummy_m: f32,
    /// A vehicle counts as this share nearer, from 0 to 0.9, for the level that it has.
    pub hysteresis: f32,
    /// Divides an emergency vehicle's distance.
    pub emergency_weight: f32,
    /// The time between a dummy's turns to be simulated.
    pub dummy_step_seconds: f32,
    /// The share of kerbside slots that have a car.
    pub parked_share: f32,
    /// Parked cars reach this far, and never less than a fade needs: about 150 m.
    pub parked_m: f32,
    /// Headlights go on at this hour.
    pub dusk_hour: f32,
    /// Headlights go off at this hour.
    pub dawn_hour: f32,
}

impl Default for Vehicles {
    fn default() -> Self {
        Self {
            real_m: 40.0,
            dummy_m: 140.0,
            hysteresis: 0.2,
            emergency_weight: 2.0,
            dummy_step_seconds: 0.1,
            parked_share: 0.5,
            parked_m: 200.0,
            dusk_hour: 19.0,
            dawn_hour: 7.0,
        }
    }
}

impl Vehicles {
    /// Whether every vehicle, dot or stub, has its headlights on at a time of day.
    pub fn is_dark(&self, hour: f32) -> bool {
        let since_dusk = |hour: f32| (hour - self.dusk_hour).rem_euclid(24.0);
        since_dusk(hour) < since_dusk(self.dawn_hour)
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        in_range("vehicles.real_m", [self.real_m], 0.0..=2000.0)?;
        in_range("vehicles.dummy_m", [self.dummy_m], 0.0..=2000.0)?;
        in_range("vehicles.hysteresis", [self.hysteresis], 0.0..=0.9)?;
        in_range("vehicles.emergency_weight", [self.emergency_weight], 1.0..=100.0)?;
        in_range("vehicles.dummy_step_seconds", [self.dummy_step_seconds], 0.001..=1.0)?;
        in_range("vehicles.parked_share", [self.parked_share], 0.0..=1.0)?;
        in_range("vehicles.parked_m", [self.parked_m], 0.0..=2000.0)?;
        in_range("vehicles.dusk_hour", [self.dusk_hour], 0.0..=24.0)?;
        in_range("vehicles.dawn_hour", [self.dawn_hour], 0.0..=24.0)
    }
}
