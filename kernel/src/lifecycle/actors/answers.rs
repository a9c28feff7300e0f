//! The host's answers to actor tokens, which may come late, out of order, twice or never.

use super::{Actors, Stage};
use crate::base::clock::ticks;
use crate::base::error::{Error, Problem, require};
use crate::state::Context;
use crate::state::report::{Report, Subject};
use crate::state::stubs::Stubs;
use crate::state::tokens::TokenPurpose;
use crate::{EventKind, Obstacle, Status, Token};

impl Actors {
    /// The record that an open actor token belongs to.
    pub fn record_for(&self, stubs: &Stubs, token: Token) -> Option<usize> {
        let ticket =
            self.tokens.open(token).filter(|ticket| ticket.purpose == TokenPurpose::Actor)?;
        stubs.lifecycle(stubs.find(ticket.stub)?).actor.checked_sub(1).map(|index| index as usize)
    }

    /// Handles the host's answer: the actor that was built, or `None` for a failure.
    pub fn answer(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        report: &mut Report,
        token: Token,
        built: Option<u64>,
    ) -> Result<(), Error> {
        require(self.tokens.pool.is_own(token.0), "token", Problem::Stale)?;
        let ticket = self.tokens.status(token).map(|_| self.tokens.tickets[token.0.index()]);
        require(
            ticket.is_none_or(|ticket| ticket.purpose == TokenPurpose::Actor),
            "token",
            Problem::NotApplicable,
        )?;
        if built.is_some()
            && ticket.is_some()
            && std::mem::replace(&mut self.tokens.tickets[token.0.index()].answer, built) == built
        {
            return Ok(());
        }
        let awaited = self
            .record_for(stubs, token)
            .filter(|&index| self.records[index].stage == Stage::InFlight);
        match (awaited, built) {
            (Some(index), Some(actor)) => {
                (self.records[index].actor, self.records[index].stage) = (actor, Stage::Waiting)
            }
            (Some(index), None) => self.rest(context, stubs, report, index, Status::Failed),
            // An actor that is in use must not be disposed of, however long ago its token ended.
            (None, Some(actor))
                if !self
                    .records
                    .iter()
                    .any(|record| record.is_built() && record.actor == actor)
                    && !self.pool.iter().any(|pooled| pooled.actor == actor) =>
            {
                let subject =
                    ticket.map_or(Subject::default(), |ticket| stubs.subject_of(ticket.stub));
                report.emit(subject, EventKind::DisposeActor { actor });
            }
            (None, _) => {}
        }
        Ok(())
    }

    /// Releases an actor at the host's request. The stub enters `Stage::Resting`, or a new actor
    /// would be requested for it at once.
    pub fn cancel(
        &mut self,
        context: &Context,
        stubs: &mut Stubs,
        report: &mut Report,
        index: usize,
    ) {
        let record = self.records[index];
        self.release(context, stubs, report, index);
        if let Some(location) = stubs.find(record.stub) {
            self.records.push(record);
            stubs.lifecycle_mut(location).actor = self.records.len() as u32;
            self.rest(context, stubs, report, self.records.len() - 1, Status::Cancelled);
        }
    }

    /// Ends the tokens of actors that have been attached for a step, or were never answered.
    pub fn complete_tokens(&mut self, context: &Context, stubs: &Stubs, report: &mut Report) {
        for index in 0..self.records.len() {
            let record = self.records[index];
            match record.stage {
                Stage::Attached
                    if self.tokens.open(record.token).is_some() && report.has_room(1) =>
                {
                    self.tokens.end(
                        context,
                        report,
                        (record.token, stubs.subject_of(record.stub)),
                        Status::Ready,
                        Obstacle::None,
                    );
                }
                Stage::InFlight
                    if context.clock.host_elapsed >= record.until && report.has_room(1) =>
                {
                    self.rest(context, stubs, report, index, Status::TimedOut);
                }
                _ => {}
            }
        }
    }

    fn rest(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        report: &mut Report,
        index: usize,
        status: Status,
    ) {
        let record = &mut self.records[index];
        record.stage = Stage::Resting;
        record.until =
            context.clock.host_elapsed + u64::from(ticks(context.config.actors.retry_seconds));
        self.tokens.end(
            context,
            report,
            (record.token, stubs.subject_of(record.stub)),
            status,
            Obstacle::Host,
        );
    }
}
