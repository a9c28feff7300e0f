//! Validates the vehicle records and their occupants.

use throng_layouts::Tally;

use super::Fleet;
use super::riders::{Rider, Stage};
use crate::base::error::{Error, ensure};
use crate::lifecycle::shelf::MAX_ABOARD;
use crate::state::stubs::columns::LifecycleFlags;
use crate::state::stubs::{Stubs, kind_at};
use crate::state::validate::{MAX_POSITION_M, are_at_most, are_within, is_ascending};
use crate::{City, Handle, Kind};

/// More than the largest budgets and limits require.
const MAX_RECORDS: usize = 1_000_000;

impl Fleet {
    /// The stubs must already be valid. A record or a rider may outlive its stub until the next step.
    pub fn validate(&self, city: &City, stubs: &Stubs) -> Result<(), Error> {
        let is_gone_or =
            |kind: Kind, stub: Handle| stubs.find(stub).is_none_or(|at| kind_at(at) == Some(kind));
        let vehicles = self.records.iter().map(|record| record.vehicle.stub);
        let is_sound = (self.records.len()..=MAX_RECORDS).contains(&self.max_records)
            && is_ascending(vehicles.clone())
            && vehicles
                .clone()
                .all(|stub| stubs.find(stub).is_none_or(|at| stubs.kind(at) == Kind::Vehicle));
        ensure(
            is_sound,
            "fleet.records",
            "the records must be for vehicles, sorted by handle, and within their limit",
        )?;
        let are_sound = self.berths.iter().all(|berth| berth.is_sound(is_gone_or));
        ensure(
            are_sound,
            "fleet.berths",
            "each berth must have a vehicle, and its driver, if any, must be a person",
        )?;
        let flagged = self.records.iter().filter(|record| !record.vehicle.flags.is_empty()).count();
        ensure(
            flagged == self.flagged,
            "fleet.flagged",
            "the count must equal the number of records with flags",
        )?;

        let is_in_range = |rider: &Rider| {
            is_gone_or(Kind::Person, rider.stub)
                && is_gone_or(Kind::Vehicle, rider.vehicle)
                && rider.seat < MAX_ABOARD
                && are_at_most(&[rider.place.x, rider.place.y, rider.rise_m], 1000.0)
                && are_at_most(&rider.slip.to_array(), 2.0 * MAX_POSITION_M)
        };
        ensure(
            self.riders.iter().all(is_in_range),
            "fleet.riders",
            "each rider must be a person in a seat of a vehicle",
        )?;
        let is_living = |at| stubs.lifecycle(at).retired().is_none();
        let riding = stubs
            .all_locations()
            .filter(|&at| stubs.lifecycle(at).has(LifecycleFlags::RIDING) && is_living(at));
        let riders = self.riders().filter(|&stub| stubs.find(stub).is_some_and(is_living));
        let is_listed = Tally::of(riding.map(|at| stubs.handle(at).to_bits()))
            == Tally::of(riders.map(Handle::to_bits));
        ensure(is_listed, "fleet.riders", "the list must have each riding stub exactly once")?;
        let are_shares = are_within(&[self.driver_cut, self.slice_carry], 0.0..=1.0);
        ensure(
            are_shares && self.cut_m >= 0.0,
            "fleet.driver_cut",
            "fractions must be from 0 to 1, and distances must not be negative",
        )?;
        let is_counted = |it: &super::Record| u32::from(it.corpses) <= it.seats.count_ones();
        ensure(
            self.records.iter().all(is_counted),
            "fleet.corpses",
            "each corpse must have a seat",
        )?;
        for record in self.records.iter().filter(|record| record.seats != 0) {
            let aboard = self
                .riders
                .iter()
                .filter(|it| it.vehicle == record.vehicle.stub && it.stage != Stage::Gone);
            let taken = aboard.fold(0, |seats, rider| seats | 1_u64 << rider.seat);
            ensure(
                record.seats & !taken == 0,
                "fleet.seats",
                "a seat that is taken must have a rider",
            )?;
        }
        self.parking.validate(city)
    }
}
