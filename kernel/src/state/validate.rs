//! Checks of the state's invariants. Any field may hold any value, so a check indexes only with what
//! an earlier check has passed, and bounds every list that it follows. None allocates.

use throng_layouts::Tally;

use super::Context;
use super::ledger::{Audit, Streets};
use super::stubs::Stubs;
use super::stubs::columns::IDENTITY;
use super::tokens::{Errand, Tokens};
use crate::base::error::{Error, ensure};
use crate::city::WorkPointId;

pub(crate) fn are_finite(values: &[f32]) -> bool {
    values.iter().fold(true, |all, value| all & value.is_finite())
}

/// Whether the keys rise strictly, as a binary search needs.
pub(crate) fn is_ascending<K: PartialOrd>(keys: impl Iterator<Item = K>) -> bool {
    keys.is_sorted_by(|a, b| a < b)
}

impl Context {
    pub fn validate(&self) -> Result<(), Error> {
        ensure((0.0..=24.0).contains(&self.clock.hour), "clock.hour", "it must be from 0 to 24")?;
        ensure(
            self.view.coverage.fits(&self.city),
            "view.coverage",
            "it must cover the city's tiles",
        )
    }
}

impl Audit {
    pub fn validate(&self, context: &Context) -> Result<(), Error> {
        let mut cells = self.turns.iter().copied().chain(self.corrections.iter().map(|it| it.cell));
        let are_in_city = cells.all(|cell| (cell as usize) < context.city.cells.len());
        ensure(are_in_city, "audit", "each cell must be in the city")
    }
}

impl Tokens {
    /// The streets and the stubs must be valid.
    pub fn validate(
        &self,
        context: &Context,
        streets: &Streets,
        stubs: &Stubs,
    ) -> Result<(), Error> {
        ensure(self.pool.is_sound(), "tokens.pool", "each index must be either live or free")?;
        let has_tickets = self.tickets.len() == self.pool.indices_used();
        ensure(has_tickets, "tokens.tickets", "each token must have a ticket")?;

        let (mut held, mut count) = (Tally::default(), 0);
        for (index, ticket) in self.tickets.iter().enumerate() {
            if let Errand::WorkPoint(point) = ticket.errand
                && self.pool.live_value_at(index).is_some()
            {
                let link = stubs
                    .find(ticket.stub)
                    .map(|at| stubs.table_at(at)[IDENTITY][at.row()].reservation);
                let is_held =
                    link == Some(index as u32 + 1) && context.city.work_point(point).is_some();
                ensure(
                    is_held,
                    "tokens.tickets",
                    "an open reservation must link a stub to a work point",
                )?;
                held.add(point.to_bits().into(), 1);
                count += 1;
            }
        }
        let identities = stubs.store.tables.iter().flat_map(|table| &table[IDENTITY]);
        let holders = identities.filter(|identity| identity.reservation != 0).count();
        let is_counted = holders == count && self.reservations as usize == count;
        ensure(is_counted, "tokens.reservations", "it must count the stubs that hold a place")?;

        let mut reserved = Tally::default();
        for (state, cell) in streets.cells.iter().zip(&context.city.cells) {
            for (index, &places) in state.reserved.iter().enumerate() {
                reserved.add(WorkPointId::new(cell.id, index).to_bits().into(), places.into());
            }
        }
        ensure(reserved == held, "streets.reserved", "it must equal a recount of the reservations")
    }
}
