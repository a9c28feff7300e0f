//! Queries on stubs, tokens and ledgers. Spatial queries read only the cells that they overlap.

use super::World;
use crate::city::FragmentId;
use crate::movement::driving;
use crate::state::stubs::kind_at;
use crate::{
    Activity, ActorTier, Components, Handle, Kind, Ledger, Neighbour, Status, Stub, StubId, Token,
    VehicleDetail, Wait,
};

/// # Queries
///
/// Look up stubs, vehicles, tokens and ledgers. These calls change nothing.
impl World {
    /// A stub's current state, whether it is pending, living or retired. `None` once it has been
    /// removed.
    pub fn stub(&self, handle: Handle) -> Option<Stub> {
        self.census().stub(handle)
    }

    /// Like [`Self::stub`], but by stable id.
    pub fn stub_by_id(&self, id: StubId) -> Option<Stub> {
        self.census().stub_by_id(id)
    }

    /// Every stub that is not pending. Retired stubs are included until they are freed.
    pub fn stubs(&self) -> impl Iterator<Item = Stub> {
        let rows = |kind: Kind| (0..self.stubs.table(kind).len()).map(move |row| kind.at(row));
        Kind::ON_LANES
            .into_iter()
            .flat_map(rows)
            .filter(|&location| self.census().is_owned(location))
            .map(|location| self.census().describe(location))
    }

    /// The stubs within a distance of a point.
    pub fn stubs_within(&self, centre: [f64; 3], radius_m: f64) -> impl Iterator<Item = Handle> {
        self.census().stubs_within(centre, radius_m)
    }

    /// The stubs in the box between two corners.
    pub fn stubs_in_box(&self, low: [f64; 3], high: [f64; 3]) -> impl Iterator<Item = Handle> {
        self.census().stubs_in_box(low, high)
    }

    /// Fills `nearest` with the stubs nearest to a point, nearest first, and returns the part that
    /// it filled.
    pub fn nearest_stubs<'a>(
        &self,
        point: [f64; 3],
        nearest: &'a mut [Neighbour],
    ) -> &'a [Neighbour] {
        self.census().nearest_stubs(point, nearest)
    }

    /// The stubs that are retired and not yet freed, in order of id.
    pub fn orphans(&self) -> impl ExactSizeIterator<Item = (StubId, Handle)> {
        self.deleter.orphans.iter().copied()
    }

    /// What a stub is waiting for, if it is a stopped vehicle or a pedestrian at the kerb of a
    /// crossing.
    pub fn wait(&self, stub: Handle) -> Option<Wait> {
        let context = &self.context;
        let location = self.stubs.find_for_host(stub)?;
        if kind_at(location)? == Kind::Vehicle {
            return driving::wait_of(&self.stubs, location.row());
        }
        let is_waiting = self.stubs.activity(location) == Activity::Waiting;
        let next = self.stubs.next_lane(location).filter(|_| is_waiting)?;
        self.traffic().now(context).crossing_wait(next, self.stubs.free_speed_mps(location))
    }

    /// The details of any vehicle that is neither pending nor retired, whatever its level of
    /// detail.
    pub fn vehicle(&self, stub: Handle) -> Option<VehicleDetail> {
        self.stubs.find_for_host(stub)?;
        self.fleet.vehicle(&self.context, &self.streets, &self.stubs, &self.routes, stub)
    }

    /// The occupants of a vehicle that exist as stubs.
    pub fn occupants(&self, vehicle: Handle) -> impl Iterator<Item = Handle> {
        self.fleet.occupants(vehicle)
    }

    /// A token's status. After a token has ended, its status stays available for at least
    /// [`Limits::reuse_delay_seconds`](crate::Limits::reuse_delay_seconds).
    pub fn token_status(&self, token: Token) -> Option<Status> {
        self.actors.tokens.status(token)
    }

    /// The components that actors of a tier are built with.
    pub fn tier_components(&self, tier: ActorTier) -> Components {
        self.actors.components[tier as usize]
    }

    /// A fragment's ledger: its target and its actual count. The target applies only while the
    /// fragment is in an observer's range.
    pub fn ledger(&self, fragment: FragmentId) -> Option<Ledger> {
        let (city, streets) = (&self.context.city, &self.streets);
        let cell = city.find_cell(fragment.cell())?;
        let kind = Kind::ON_LANES
            .into_iter()
            .find(|&kind| city.cells[cell].fragments_of(kind).contains(&fragment.index()))?;
        let target =
            streets.size_km(city, cell, fragment.index(), kind) * self.context.per_km[kind];
        Some(Ledger { target, actual: streets.cells[cell].counts[fragment.index()] })
    }
}
