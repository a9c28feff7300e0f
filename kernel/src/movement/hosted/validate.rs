//! Checks the records of the stubs that the host moves.

use super::{Hosted, MOST_WAYPOINTS};
use crate::base::error::{Error, ensure};
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::Marks;
use crate::state::validate::{are_finite, is_ascending};
use crate::{City, Control, Kind};

impl Hosted {
    /// The stubs must be valid. A record may outlast its stub until the next step.
    pub fn validate(&self, city: &City, stubs: &Stubs) -> Result<(), Error> {
        let is_sorted = is_ascending(self.records.iter().map(|record| record.stub));
        ensure(is_sorted, "hosted.records", "they must be in order of handle, one for each stub")?;
        for record in &self.records {
            let is_in_range = record.waypoint_count as usize <= MOST_WAYPOINTS
                && record.target.some().is_none_or(|it| city.traveller_on(it).is_some());
            ensure(is_in_range, "hosted.records", "its waypoints and its target must be in range")?;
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
            let (standing, is_loose) = (stubs.standing(at), stubs.lane(at).is_none());
            let is_hosted = is_loose || standing.control() != Control::Throng;
            if is_hosted && standing.retired().is_none() && !standing.has(Marks::RIDING) {
                let has_record = self.find(stubs.handle(at)).is_ok();
                ensure(
                    has_record,
                    "hosted.records",
                    "a stub that is steered or off the lanes must have one",
                )?;
                let fits = is_loose || standing.control() != Control::Host;
                ensure(fits, "stubs.lane", "a stub that the host owns must hold no lane")?;
            }
        }
        Ok(())
    }
}
