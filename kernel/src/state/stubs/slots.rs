//! Traffic slots. The stubs on each lane are linked in a list, and vehicles in their order along it.

use throng_layouts::Location;

use super::Stubs;
use super::columns::TRAVEL;
use crate::Kind;
use crate::base::random::Purpose;
use crate::city::LaneId;
use crate::state::Context;
use crate::state::ledger::{CellState, Streets};

impl Stubs {
    /// The row of the stub that a link in a queue names.
    #[inline]
    pub fn linked_row(&self, link: u32) -> Option<usize> {
        link.checked_sub(1).map(|index| self.store.location(index).row())
    }

    /// The rows of a lane's stubs, from `first` backwards.
    #[inline]
    pub fn rows_from(&self, kind: Kind, first: u32) -> impl Iterator<Item = usize> {
        let travel = &self.table(kind)[TRAVEL];
        std::iter::successors(self.linked_row(first), move |&row| {
            self.linked_row(travel[row].behind)
        })
    }

    /// The lane that a stub takes after `lane`, once it has entered `hops` lanes. It is a function
    /// of those, so that looking further ahead needs nothing stored.
    #[inline]
    pub fn route(
        &self,
        context: &Context,
        streets: &Streets,
        location: Location,
        lane: LaneId,
        hops: u16,
    ) -> LaneId {
        let draw = || context.draw(Purpose::Route, self.store.handle(location).0, hops.into());
        streets.choose_next(&context.city, lane, draw).unwrap_or(LaneId::NONE)
    }
}

impl CellState {
    /// Whether any stub holds a slot in the cell.
    pub fn has_slots_taken(&self) -> bool {
        self.stubs > 0
    }

    /// The cell's lane lists, for the state hash.
    pub fn slot_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.queues)
    }
}
