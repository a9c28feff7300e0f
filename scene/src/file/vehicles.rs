//! The scene file's `[vehicles]` table.

use serde::Deserialize;
use throng::Config;

use super::classes::ClassSet;
use crate::bounds::{Actors, DetailRange, Hour, ParkedCars, Share};

/// Omitted fields keep their defaults. A budget's default is derived from the other budgets.
#[derive(Clone, Copy, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [vehicles]")]
pub struct VehiclesTable {
    pub classes: Option<ClassSet>,
    real: Option<Actors>,
    dummies: Option<Actors>,
    occupants: Option<Actors>,
    parked: Option<ParkedCars>,
    real_m: Option<DetailRange>,
    dummy_m: Option<DetailRange>,
    parked_m: Option<DetailRange>,
    parked_share: Option<Share>,
    bus_share: Option<Share>,
    dusk_hour: Option<Hour>,
    dawn_hour: Option<Hour>,
}

impl VehiclesTable {
    pub fn apply(&self, Config { budgets, vehicles, driving, .. }: &mut Config) {
        budgets.real_vehicles = self.real.map_or(budgets.real_vehicles, |count| count.0);
        budgets.dummy_vehicles = self.dummies.map_or(budgets.dummy_vehicles, |count| count.0);
        budgets.occupants = self.occupants.map_or(budgets.occupants, |count| count.0);
        budgets.parked_cars = self.parked.map_or(budgets.parked_cars, |count| count.0);
        vehicles.real_m = self.real_m.map_or(vehicles.real_m, |range| range.0);
        vehicles.dummy_m = self.dummy_m.map_or(vehicles.dummy_m, |range| range.0);
        vehicles.parked_m = self.parked_m.map_or(vehicles.parked_m, |range| range.0);
        vehicles.parked_share = self.parked_share.map_or(vehicles.parked_share, |share| share.0);
        vehicles.dusk_hour = self.dusk_hour.map_or(vehicles.dusk_hour, |hour| hour.0);
        vehicles.dawn_hour = self.dawn_hour.map_or(vehicles.dawn_hour, |hour| hour.0);
        driving.bus_share = self.bus_share.map_or(driving.bus_share, |share| share.0);
    }
}
