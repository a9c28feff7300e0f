//! The level of detail of vehicles, by distance.

use throng_derive::Persist;

use crate::base::error::{Error, in_range};

/// Settings for vehicle detail. Distances are from an observer, before scaling by its speed, zoom
/// and other properties. The counts are in [`Budgets`](crate::Budgets).
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Vehicles {
    /// A vehicle within this distance may be real.
    pub real_m: f32,
    /// A vehicle within this distance may be a dummy. Only such vehicles have passengers that are
    /// stubs.
    pub dummy_m: f32,
    /// When deciding whether a vehicle keeps its level, it counts as nearer by this fraction, from
    /// 0 to 0.9.
    pub hysteresis: f32,
    /// Divides an emergency vehicle's distance.
    pub emergency_weight: f32,
    /// The time between simulation updates of a dummy.
    pub dummy_step_seconds: f32,
    /// The fraction of kerbside slots that have a car.
    pub parked_share: f32,
    /// The range of parked cars. It is never less than a fade needs: about 150 m.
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
