//! Validates the list of parked cars against the city's strips.

use super::{COMPLETE, Parking};
use crate::base::config::budgets::MAX_STUBS;
use crate::base::error::{Error, corrupt, ensure};
use crate::state::validate::{are_at_most, is_position};
use crate::{City, Kind, ParkedCar};

impl Parking {
    pub fn validate(&self, city: &City) -> Result<(), Error> {
        let fits = self.cars.len() == self.entries.len()
            && self.cars.is_sound()
            && self.settled <= self.cars.len()
            && self.max_count <= MAX_STUBS as usize
            && self.slots.len() >= city.numbers()[1];
        ensure(fits, "parking", "there must be an entry for each car and each strip")?;
        let is_in_range = |car: &ParkedCar| {
            is_position(car.position)
                && are_at_most(&[car.heading, car.length_m, car.width_m], 100.0)
        };
        ensure(self.cars.iter().all(is_in_range), "parking.cars", "numbers must be in range")?;
        for entry in &self.entries {
            let strip = usize::from(entry.strip);
            let rules = (city.traveller_on(entry.fragment) == Some(Kind::Vehicle))
                .then(|| &city.cell(entry.fragment.cell()).rules);
            let rules = rules
                .filter(|it| strip < it.strips.len())
                .ok_or(corrupt("parking.entries", "each car must be on a strip of the city"))?;
            let listed = self.slots[rules.strips_before as usize + strip].listed & !COMPLETE;
            let is_listed = listed.checked_shr(entry.slot.into()).is_some_and(|bits| bits & 1 != 0);
            ensure(is_listed, "parking.slots", "a car's slot must be marked as listed")?;
        }
        ensure(
            crate::state::validate::is_ascending(self.changes.iter().map(|it| it.id)),
            "parking.changes",
            "the changes must be sorted by slot",
        )?;
        let listed = self.slots.iter().map(|it| (it.listed & !COMPLETE).count_ones() as usize);
        ensure(
            listed.sum::<usize>() == self.entries.len(),
            "parking.slots",
            "a listed slot must have one car",
        )
    }
}
