//! Places at work points, each held by a token.

use throng_layouts::Location;

use crate::base::error::{Error, Problem, require};
use crate::city::WorkPointId;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::IDENTITY;
use crate::state::tokens::{Ticket, TokenPurpose, Tokens};
use crate::{Obstacle, Status, Token};

impl Tokens {
    pub fn reserve_place(
        &mut self,
        context: &Context,
        streets: &mut Streets,
        stubs: &mut Stubs,
        stub: Location,
        id: WorkPointId,
    ) -> Result<Token, Error> {
        let point =
            context.city.work_point(id).ok_or(Error::new("work_point", Problem::NotInCity))?;

        let held = &mut streets.cells[context.city.cell_index(id.cell())].reserved[id.index()];
        let limit = context.config.limits.reservations;
        require(self.place_of(stubs, stub).is_none(), "stub", Problem::Taken)?;
        require(*held < point.capacity, "work_point", Problem::Full)?;
        require(self.reservations < limit, "reservations", Problem::TooMany { limit })?;
        let ticket = Ticket::new(stubs.handle(stub), TokenPurpose::WorkPoint(id), Status::Reserved);
        let token = self.issue(context, ticket).ok_or(Error::new("token", Problem::Full))?;
        *held += 1;
        self.reservations += 1;
        stubs.table_at_mut(stub)[IDENTITY][stub.row()].reservation = token.0.index() as u32 + 1;
        Ok(token)
    }

    /// The work point that a stub holds a place at, and the token that it holds it by.
    pub fn place_of(&self, stubs: &Stubs, stub: Location) -> Option<(WorkPointId, Token)> {
        let index = stubs.table_at(stub)[IDENTITY][stub.row()].reservation.checked_sub(1)? as usize;
        let TokenPurpose::WorkPoint(id) = self.tickets[index].purpose else { return None };
        Some((id, Token(self.pool.handle_at(index))))
    }

    /// Releases a stub's place, if it has one. The caller has room for one event.
    pub fn release_place(
        &mut self,
        context: &Context,
        streets: &mut Streets,
        stubs: &mut Stubs,
        report: &mut Report,
        stub: Location,
    ) {
        if let Some((id, token)) = self.place_of(stubs, stub) {
            debug_assert_eq!(self.open(token).map(|ticket| ticket.stub), Some(stubs.handle(stub)));
            streets.cells[context.city.cell_index(id.cell())].reserved[id.index()] -= 1;
            self.reservations -= 1;
            stubs.table_at_mut(stub)[IDENTITY][stub.row()].reservation = 0;
            self.end(
                context,
                report,
                (token, stubs.subject(stub)),
                Status::Cancelled,
                Obstacle::None,
            );
        }
    }
}
