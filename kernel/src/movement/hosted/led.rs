//! Vehicles that are loose because a manoeuvre moves them. They do not count against the host's limit.

use glam::DVec3;

use super::{Hosted, place_of, show};
use crate::movement::Traffic;
use crate::state::Context;
use crate::state::junctions::manoeuvres::MAX_MANOEUVRES;
use crate::state::view::Solid;
use crate::{Activity, Limits};

impl Hosted {
    pub fn can_lead(&self, limits: &Limits) -> bool {
        self.records.len() < limits.hosted as usize + MAX_MANOEUVRES
    }
}

/// Moves a loose vehicle to the pose that its manoeuvre gives for the end of the step.
pub(crate) fn lead(context: &Context, traffic: &mut Traffic, hosted: &mut Hosted, to: &Solid) {
    let (Some(place), Ok(index)) = (place_of(traffic.stubs, to.stub), hosted.find(to.stub)) else {
        return;
    };
    let record = &mut hosted.records[index];
    let (way, heading) = (to.position - DVec3::from(record.position), record.heading());
    (record.velocity, record.facing) =
        ((way.as_vec3() / context.clock.dt()).into(), to.along.into());
    show(context, traffic, place, record, (context.clock.before(), heading));
    traffic.stubs.set_activity(place.0.at(place.1), Activity::Driving);
    record.position = to.position.into();
}
