//! Checks the stubs on duty against the demand.

use super::Sources;
use super::attendants::Duty;
use crate::base::error::{Error, ensure};

impl Sources {
    pub fn validate(&self) -> Result<(), Error> {
        let Self { index, state } = self;
        let fits = state.is_about.len() == index.members
            && state.phases_told.len() == index.entries.len()
            && state.rests.len() == index.demand.scenarios.len()
            && state.calls.len() == index.demand.responders.len();
        ensure(
            fits,
            "demand",
            "it must have an entry for each member, scenario point and responder",
        )?;
        let (mut members, mut users) = (0, 0);
        for attendant in &state.attendants {
            let is_noted = match attendant.duty {
                Duty::Member { entry, member } => {
                    members += 1;
                    let place = index
                        .entries
                        .get(entry as usize)
                        .map(|it| it.first_member as usize + usize::from(member));
                    place.and_then(|place| state.is_about.get(place)) == Some(&true)
                }
                Duty::Scenario(point) => {
                    users += 1;
                    state.rests.get(point as usize).is_some_and(|rest| rest.is_taken)
                }
                Duty::Responder(level) => usize::from(level) < state.calls.len(),
                Duty::None => true,
            };
            ensure(
                is_noted,
                "demand.attendants",
                "each duty must be in the demand, and marked as taken",
            )?;
        }
        let is_counted = (members, users) == (state.members, state.scenario_users);
        ensure(is_counted, "demand.attendants", "their counts must equal a recount")
    }
}
