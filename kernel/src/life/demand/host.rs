//! The host's commands and queries for demand.

use super::attendants::Duty;
use super::{Animal, Demand, Order, Sources, long_ticks};
use crate::Handle;
use crate::base::error::{Error, at_most};
use crate::lifecycle::spawn::catalogue::Catalogue;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;

/// A community member that currently has a stub.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Member {
    /// The member's stub, which may be pending.
    pub stub: Handle,
    /// An index into [`Demand::communities`].
    pub community: u32,
    /// An index into that community's entries.
    pub entry: u32,
    /// The member's number in that entry.
    pub number: u16,
    /// Whether the current phase includes the member. If not, it walks off until it can despawn unnoticed.
    pub is_on_duty: bool,
    /// Whether the member has reached its spot.
    pub has_arrived: bool,
}

impl Sources {
    pub fn max_animals(&self) -> usize {
        self.state.wildlife.animals.capacity()
    }

    pub fn demand(&self) -> &Demand {
        &self.index.demand
    }

    pub fn animals(&self) -> &[Animal] {
        &self.state.wildlife.animals
    }

    pub fn members(&self, stubs: &Stubs, hour: f32) -> impl Iterator<Item = Member> {
        let index = &self.index;
        self.state.attendants.iter().filter_map(move |attendant| {
            let Duty::Member { entry, member } = attendant.duty else { return None };
            let row = &index.entries[entry as usize];
            is_serving(stubs, attendant.stub).then(|| Member {
                stub: attendant.stub,
                community: row.community,
                entry: row.entry,
                number: member,
                is_on_duty: member < index.phase_at(row, hour).1.quantity,
                has_arrived: attendant.has_arrived,
            })
        })
    }

    pub fn scenario_users(&self, stubs: &Stubs) -> impl Iterator<Item = (usize, Handle)> {
        self.state.attendants.iter().filter_map(|attendant| match attendant.duty {
            Duty::Scenario(point) if is_serving(stubs, attendant.stub) => {
                Some((point as usize, attendant.stub))
            }
            _ => None,
        })
    }

    pub fn responders(&self, stubs: &Stubs, level: u8) -> impl Iterator<Item = Handle> {
        let units = self.state.attendants.iter();
        let units = units.filter(move |unit| unit.duty == Duty::Responder(level));
        units.map(|unit| unit.stub).filter(|&stub| is_serving(stubs, stub))
    }

    /// Applies an order, which is fully validated before it changes anything.
    pub fn take(
        &mut self,
        context: &Context,
        streets: &mut Streets,
        catalogue: &mut Catalogue,
        order: &Order,
    ) -> Result<(), Error> {
        let city = &*context.city;
        match *order {
            Order::SetArchetypeLoaded { archetype, loaded } => {
                catalogue.set_loaded(archetype, loaded)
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
            Order::Pursue { level, count, target } => {
                self.pursue(level, count, target, context.clock.elapsed)
            }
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

fn is_serving(stubs: &Stubs, stub: Handle) -> bool {
    stubs.find_for_host(stub).is_some_and(|at| {
        !stubs.is_leaving(at)
            && !stubs.lifecycle(at).is(crate::state::stubs::columns::RoleFlags::DEAD)
    })
}
