//! Tokens. Ending a token emits its one final event. Its status can be queried until its slot is
//! reused.

use throng_derive::Persist;
use throng_layouts::{HandlePool, allocated_bytes, reserve_total};

use crate::city::WorkPointId;
use crate::state::Context;
use crate::state::report::{Report, Subject};
use crate::state::stubs::reuse_delay;
use crate::{Config, EventKind, Handle, Obstacle, Status, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
pub(crate) enum TokenPurpose {
    Stub,
    Actor,
    WorkPoint(WorkPointId),
}

#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Ticket {
    pub stub: Handle,
    pub purpose: TokenPurpose,
    pub status: Status,
    /// The last actor that the host gave in answer to the token.
    pub answer: Option<u64>,
    /// Whether the token is internal, so that the host gets no event for it.
    pub is_own: bool,
}

impl Ticket {
    pub fn new(stub: Handle, purpose: TokenPurpose, status: Status) -> Self {
        Self { stub, purpose, status, answer: None, is_own: false }
    }
}

#[derive(Debug, Persist)]
pub(crate) struct Tokens {
    pub pool: HandlePool,
    pub tickets: Vec<Ticket>,
    /// The number of places held at work points.
    pub reservations: u32,
}

impl Tokens {
    pub fn new(tag: u16) -> Self {
        // Use the inverted tag, so that a handle passed as a token, which C allows, is rejected.
        Self { pool: HandlePool::new(!tag), tickets: Vec::new(), reservations: 0 }
    }

    pub fn reserve(&mut self, config: &Config) {
        self.pool.reserve(Self::room_for(config));
        reserve_total(&mut self.tickets, self.pool.capacity());
    }

    /// The tokens that a config needs.
    pub fn room_for(config: &Config) -> usize {
        let (limits, budgets) = (&config.limits, &config.budgets);
        let at_once = limits.pending_spawns
            + limits.reservations
            + budgets.actors.total()
            + budgets.waiting_actors.total();
        // As many again may be waiting out the reuse delay, plus one batch of commands.
        2 * at_once as usize + limits.commands as usize
    }

    pub fn issue(&mut self, context: &Context, ticket: Ticket) -> Option<Token> {
        let token = self.pool.allocate(context.clock.host_beat(), reuse_delay(&context.config))?;
        debug_assert!(token.index() <= self.tickets.len(), "each earlier token has a ticket");
        match self.tickets.get_mut(token.index()) {
            Some(place) => *place = ticket,
            None => self.tickets.push(ticket),
        }
        Some(Token(token))
    }

    /// The ticket of a token that has not ended.
    pub fn open(&self, token: Token) -> Option<Ticket> {
        self.pool.is_live(token.0).then(|| self.tickets[token.0.index()])
    }

    pub fn status(&self, token: Token) -> Option<Status> {
        self.pool.is_latest(token.0).then(|| self.tickets[token.0.index()].status)
    }

    /// Ends a token, unless it has ended. The caller has room for the event.
    pub fn end(
        &mut self,
        context: &Context,
        report: &mut Report,
        (token, subject): (Token, Subject),
        status: Status,
        obstacle: Obstacle,
    ) {
        if self.pool.is_live(token.0) {
            self.tickets[token.0.index()].status = status;
            self.pool.free(token.0, context.clock.host_beat());
            if !self.tickets[token.0.index()].is_own {
                report.emit(subject, EventKind::TokenEnded { token, status, obstacle });
            }
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.pool.memory_bytes() + allocated_bytes(&self.tickets)
    }
}
