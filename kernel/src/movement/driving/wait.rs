//! The wait-for graph: which vehicle is waiting for which.

use throng_layouts::RowBlock;

use crate::movement::Lookout;
use crate::state::stubs::course::Way;
use crate::state::stubs::paths::{Presence, VehicleId};
use crate::state::stubs::{Stubs, kind_at};
use crate::{Handle, Kind, Wait, WaitCause};

/// Maximum number of vehicles visited in the search for a deadlock cycle.
pub(super) const MAX_CYCLE: usize = 64;

/// What the vehicle in `row` is waiting for, if it is stopped.
pub(crate) fn wait_of(stubs: &Stubs, row: usize) -> Option<Wait> {
    let slot = stubs.slot(Kind::Vehicle, row);
    let driver = stubs.drivers[slot.block()].get(slot.row());
    let cause = driver.cause.get()?;
    let on = match cause {
        WaitCause::Queue => stubs.paths.presence(driver.leader).stub,
        _ if driver.cause == driver.halt_cause => driver.details.halt_for,
        _ if driver.cause == driver.line_cause => driver.details.line_for,
        _ => Handle::NULL,
    };
    Some(Wait::new(cause, if stubs.find(on).is_some() { on } else { Handle::NULL }))
}

impl Lookout<'_> {
    /// Whether `first` is `other`, or waits for `other` directly or indirectly.
    pub(crate) fn waits_for(&self, first: VehicleId, other: VehicleId) -> bool {
        let next = |&id: &VehicleId| self.stubs.paths.presence(id).blocker.some();
        std::iter::successors(first.some(), next).take(MAX_CYCLE).any(|id| id == other)
    }

    /// Iterates from `vehicle` through its chain of blockers to the head of the jam.
    pub(super) fn jam_from(&self, vehicle: VehicleId) -> impl Iterator<Item = &Presence> {
        let presence = |id: VehicleId| id.some().map(|id| self.stubs.paths.presence(id));
        std::iter::successors(presence(vehicle), move |last| presence(last.blocker)).take(MAX_CYCLE)
    }

    pub(super) fn head_of(&self, vehicle: VehicleId) -> &Presence {
        self.jam_from(vehicle).last().unwrap_or(self.stubs.paths.presence(vehicle))
    }

    /// Whether the head of the vehicle's jam waits for a lane or a light that the host holds.
    pub(super) fn waits_for_host(&self, vehicle: VehicleId) -> bool {
        let cause = self.head_of(vehicle).cause;
        cause.is(WaitCause::HeldLane)
            || (cause.is(WaitCause::Signal) && self.junctions.are_lights_set)
    }

    pub(super) fn is_moving_or_held(&self, stub: Handle) -> bool {
        let stubs = self.stubs;
        let at = stubs.find(stub).filter(|&at| kind_at(at).is_some());
        at.is_some_and(|at| stubs.speed_mps(at, self.time) > 0.0 || stubs.way(at) == Way::Held)
    }
}
