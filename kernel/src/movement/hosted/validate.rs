//! Validates the records of hosted and loose stubs.

use glam::Vec2;

use super::{COASTING_SECONDS, Hosted, MAX_WAYPOINTS, Record};
use crate::base::error::{Error, ensure};
use crate::state::stubs::columns::LifecycleFlags;
use crate::state::stubs::{Stubs, kind_at};
use crate::state::validate::{are_at_most, are_finite, are_within, is_ascending, is_position};
use crate::{City, Control, Kind};

impl Hosted {
    /// Checks that all numbers are within the ranges accepted from a host.
    pub fn validate_ranges(&self) -> Result<(), Error> {
        let is_in_range = |record: &Record| {
            is_position(record.position)
                && record.waypoints.iter().all(|&point| is_position(point))
                && are_at_most(&record.velocity, 10_000.0)
                && (Vec2::from(record.facing).length() - 1.0).abs() < 0.1
                && are_within(&record.size_m, 0.0..=1000.0)
                && record.weaving.is_sound()
                && are_within(&[record.age_seconds], 0.0..=COASTING_SECONDS)
        };
        ensure(self.records.iter().all(is_in_range), "hosted.records", "numbers must be in range")
    }

    /// The stubs must already be valid. A record may outlive its stub until the next step.
    pub fn validate(&self, city: &City, stubs: &Stubs) -> Result<(), Error> {
        let is_sorted = is_ascending(self.records.iter().map(|record| record.stub));
        ensure(is_sorted, "hosted.records", "the records must be sorted by handle, one per stub")?;
        for record in &self.records {
            let is_in_range = record.waypoint_count as usize <= MAX_WAYPOINTS
                && stubs.find(record.stub).is_none_or(|at| kind_at(at).is_some())
                && record.target.some().is_none_or(|target| {
                    let kind = stubs.find(record.stub).and_then(kind_at);
                    city.traveller_on(target).is_some_and(|it| kind.is_none_or(|kind| kind == it))
                });
            ensure(is_in_range, "hosted.records", "waypoints and targets must be in range")?;
            let mut coordinates = record.position.iter().chain(record.waypoints.as_flattened());
            let seconds = [
                record.age_seconds,
                record.rest_seconds,
                record.backing_seconds,
                record.activity_seconds,
            ];
            let is_finite = coordinates.all(|it| it.is_finite())
                && [&record.velocity[..], &record.facing, &record.size_m, &seconds]
                    .into_iter()
                    .all(are_finite);
            ensure(is_finite, "hosted.records", "numbers must be finite")?;
        }
        for at in Kind::ON_LANES.into_iter().flat_map(|kind| stubs.locations(kind)) {
            let (lifecycle, is_loose) = (stubs.lifecycle(at), stubs.lane(at).is_none());
            let is_hosted = is_loose || lifecycle.control() != Control::Throng;
            if is_hosted && lifecycle.retired().is_none() && !lifecycle.has(LifecycleFlags::RIDING)
            {
                let has_record = self.find(stubs.handle(at)).is_ok();
                ensure(
                    has_record,
                    "hosted.records",
                    "a stub that is steered or off the lanes must have a record",
                )?;
                let fits = is_loose || lifecycle.control() != Control::Host;
                ensure(fits, "stubs.lane", "a stub that the host owns must hold no lane")?;
            }
        }
        Ok(())
    }
}
