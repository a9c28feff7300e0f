//! What a host sets and asks of demand.

use super::attendants::Duty;
use super::check::at;
use super::{Animal, Demand, DemandError, Order, Prepared, PropFacts, Sources, long_ticks};
use crate::api::error::{Error, at_most};
use crate::frame::{Context, Population};
use crate::{Frame, Handle, World};

/// A member of a community who is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Member {
    /// Its stub, which may be pending.
    pub stub: Handle,
    /// An index into [`Demand::communities`].
    pub community: u32,
    /// An index into that community's entries.
    pub entry: u32,
    /// Its number in that entry.
    pub number: u16,
    /// Whether the phase in force wants it. If not, it is walking off until nobody would miss it.
    pub is_on_duty: bool,
    /// Whether it has reached its spot.
    pub has_arrived: bool,
}

impl Sources {
    pub fn most_animals(&self) -> usize {
        self.state.wildlife.animals.capacity()
    }

    /// Takes a command, which is checked in full before it changes anything.
    pub fn take(
        &mut self,
        context: &Context,
        population: &mut Population,
        order: &Order,
    ) -> Result<(), Error> {
        let (city, streets) = (&*context.city, &mut population.streets);
        match *order {
            Order::SetArchetypeLoaded { archetype, loaded } => {
                population.catalogue.set_loaded(archetype, loaded)
            }
            Order::AddVolume(volume) => {
                volume.check()?;
                let others = streets.volumes().filter(|other| other.id != volume.id).count();
                at_most("volumes", others + 1, context.config.limits.volumes)?;
                let until = context.clock.elapsed.saturating_add(long_ticks(volume.seconds));
                streets.add_volume(city, volume, until);
                Ok(())
            }
            Order::RemoveVolume { id } => {
                streets.remove_volumes(city, |volume, _| volume.id == id);
                Ok(())
            }
            Order::Call { level, count, target } => self.call(city, level, Some((count, target))),
            Order::CancelCall { level } => self.call(city, level, None),
            Order::SetPropBlockers { prop, blockers } => {
                self.change_prop(prop, |facts| facts.blockers = blockers)
            }
            Order::ReportProp { prop, representation } => {
                self.change_prop(prop, |facts| facts.representation = representation)
            }
            Order::ResolveProp { prop, serial, is_converted } => {
                self.resolve_prop(context, (prop, serial), is_converted)
            }
        }
    }
}

/// Everybody but the crowd: see [`demand`](crate::demand).
impl World {
    /// The demand, as it was set.
    pub fn demand(&self) -> &Demand {
        &self.sources.index.demand
    }

    /// Replaces the demand between steps; it applies from the next. Members and props are matched by
    /// name and id, and the rest by index. Those that are gone or changed leave without a pop, but
    /// a prop is only forgotten.
    pub fn set_demand(&mut self, demand: Demand) -> Result<(), DemandError> {
        self.check_between_steps("set_demand").map_err(at("demand", &[]))?;
        self.sources.replace(Prepared::new(demand, &self.context.city)?, &mut self.population);
        self.reserve_for_demand();
        Ok(())
    }

    /// The members of communities who are about, in no fixed order.
    pub fn members(&self) -> impl Iterator<Item = Member> {
        let (index, hour) = (&self.sources.index, self.context.clock.hour as f32);
        self.sources.state.attendants.iter().filter_map(move |attendant| {
            let Duty::Member { entry, member } = attendant.duty else { return None };
            let row = &index.entries[entry as usize];
            self.is_serving(attendant.stub).then(|| Member {
                stub: attendant.stub,
                community: row.community,
                entry: row.entry,
                number: member,
                is_on_duty: member < index.phase_at(row, hour).1.quantity,
                has_arrived: attendant.has_arrived,
            })
        })
    }

    /// Each scenario point that has a user, by index, and that user.
    pub fn scenario_users(&self) -> impl Iterator<Item = (usize, Handle)> {
        self.sources.state.attendants.iter().filter_map(|attendant| match attendant.duty {
            Duty::Scenario(point) if self.is_serving(attendant.stub) => {
                Some((point as usize, attendant.stub))
            }
            _ => None,
        })
    }

    /// The units of a level that have been called and not dismissed.
    pub fn responders(&self, level: u8) -> impl Iterator<Item = Handle> {
        let units = self.sources.state.attendants.iter();
        let units = units.filter(move |unit| unit.duty == Duty::Responder(level));
        units.map(|unit| unit.stub).filter(|&stub| self.is_serving(stub))
    }

    /// What is known of a prop, as of the last step.
    pub fn prop(&self, id: u64) -> PropFacts {
        self.sources.prop_facts(&self.context, &self.population, id)
    }

    /// The archetypes that were wanted while they were not loaded, the most wanted first.
    pub fn archetypes_to_load(&self) -> Vec<u16> {
        self.population.catalogue.most_wanted()
    }

    fn is_serving(&self, stub: Handle) -> bool {
        let stubs = &self.population.stubs;
        stubs.find_for_host(stub).is_some_and(|at| {
            !stubs.is_leaving(at) && !stubs.standing(at).is(crate::stubs::columns::Ties::DEAD)
        })
    }
}

impl<'w> Frame<'w> {
    /// The animals round the observers, in no fixed order.
    pub fn animals(self) -> &'w [Animal] {
        &self.world.sources.state.wildlife.animals
    }
}
