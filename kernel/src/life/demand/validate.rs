//! Validates the stubs on duty against the demand.

use super::Sources;
use super::attendants::Duty;
use crate::City;
use crate::base::error::{Error, ensure};
use crate::state::stubs::Stubs;
use crate::state::validate::MAX_COUNT;

impl Sources {
    /// The stubs must already be valid.
    pub fn validate(&self, city: &City, stubs: &Stubs) -> Result<(), Error> {
        let Self { index, state } = self;
        let fits = state.is_about.len() == index.members
            && state.phases_told.len() == index.entries.len()
            && state.rests.len() == index.demand.scenarios.len()
            && state.calls.len() == index.demand.responders.len();
        ensure(
            fits,
            "demand",
            "the state must have an entry for each member, scenario point and responder",
        )?;
        ensure(
            (0.0..1.0).contains(&state.carry),
            "demand.carry",
            "the carry must be from 0 to less than 1",
        )?;
        let is_sound = state.wildlife.is_sound(&index.demand.habitats);
        ensure(
            is_sound,
            "demand.wildlife",
            "each animal must be in range, and counted in its habitat",
        )?;
        let is_sound = state.props.is_sound(index.demand.props.len());
        ensure(
            is_sound,
            "demand.props",
            "each prop must have a state, and be listed if it is engaged",
        )?;
        let mut calls = state.calls.iter().flatten();
        ensure(
            calls.all(|call| call.is_sound(city)),
            "demand.calls",
            "each call must be in the city",
        )?;
        let (mut members, mut users) = (0, 0);
        for attendant in &state.attendants {
            let kind = match attendant.duty {
                Duty::Member { entry, .. } => index.entries.get(entry as usize).map(|it| it.kind),
                _ => None,
            };
            let own_kind = stubs.find(attendant.stub).map(|at| stubs.kind(at));
            let fits =
                attendant.since < MAX_COUNT && kind.zip(own_kind).is_none_or(|(a, b)| a == b);
            ensure(
                fits,
                "demand.attendants",
                "each stub must be of its duty's kind, with a time in range",
            )?;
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
        ensure(is_counted, "demand.attendants", "the stored counts must equal a recount")
    }
}
