//! Checks actors, the deleter, contenders, the shelf and parties. The stubs and the tokens must be valid.

use throng_layouts::Tally;

use super::actors::{Actors, Stage};
use super::company::MAX_IN_PARTY;
use super::retire::{Deleter, MAX_HANDING_OVER};
use super::shelf::{MAX_ABOARD, Shelf};
use crate::base::config::MAX_ARCHETYPES;
use crate::base::error::{Error, corrupt, ensure};
use crate::state::stubs::columns::{ABOARD, COMPANION, INTENT, LIFECYCLE};
use crate::state::stubs::{Stubs, kind_at};
use crate::state::tokens::TokenPurpose;
use crate::state::validate::{are_within, is_ascending, is_position};
use crate::{Handle, Kind, Limits, Token};

/// Twice the largest budgets of attached and waiting actors.
const MAX_ACTOR_RECORDS: usize = 400_000;

impl Actors {
    pub fn validate(&self, limits: &Limits, stubs: &Stubs) -> Result<(), Error> {
        self.requests.validate("actors.requests")?;
        let fits = (self.records.len()..=MAX_ACTOR_RECORDS).contains(&self.max_records());
        ensure(fits, "actors.records", "they must be within their limit")?;
        let fits = self.weights.len() == MAX_ARCHETYPES
            && are_within(&self.weights, 0.01..=self.max_weight.min(100.0))
            && (1.0..=100.0).contains(&self.max_weight);
        ensure(fits, "actors.weights", "each archetype must have a weight in range")?;
        let fits = self.thresholds.len() >= limits.observers as usize
            && self.thresholds.iter().all(|it| are_within(&it.values(), 0.0..=1.0));
        ensure(fits, "actors.thresholds", "each observer must have one in range")?;
        for (record, link) in self.records.iter().zip(1..) {
            let lifecycle = stubs
                .find(record.stub)
                .filter(|&at| kind_at(at) == Some(record.kind))
                .map(|at| stubs.lifecycle(at));
            let is_linked = lifecycle.is_some_and(|it| it.actor == link && it.retired().is_none());
            ensure(
                is_linked,
                "actors.records",
                "each must belong to a living stub that links back to it",
            )?;
            let has_token = match self.tokens.open(record.token) {
                Some(ticket) => (ticket.stub, ticket.purpose) == (record.stub, TokenPurpose::Actor),
                None => record.stage != Stage::InFlight && self.tokens.pool.is_own(record.token.0),
            };
            ensure(
                has_token,
                "actors.records",
                "its token must be its own, and open while in flight",
            )?;
        }
        let lifecycles = stubs.store.tables.iter().flat_map(|table| &table[LIFECYCLE]);
        let links = lifecycles.filter(|lifecycle| lifecycle.actor != 0).count();
        ensure(
            links == self.records.len(),
            "stubs.standing",
            "only a stub with an actor's record may link to one",
        )?;

        for (index, ticket) in self.tokens.tickets.iter().enumerate() {
            if ticket.purpose == TokenPurpose::Actor
                && self.tokens.pool.live_value_at(index).is_some()
            {
                let record =
                    stubs.find(ticket.stub).and_then(|at| self.record_of(stubs.lifecycle(at)));
                let is_held =
                    record.is_some_and(|it| it.token == Token(self.tokens.pool.handle_at(index)));
                ensure(is_held, "tokens.tickets", "an open actor token must be a record's")?;
            }
        }
        self.validate_contenders(stubs)
    }

    /// A contender may outlast its stub until the next selection.
    fn validate_contenders(&self, stubs: &Stubs) -> Result<(), Error> {
        ensure(
            self.contenders.fits(stubs),
            "actors.contenders",
            "their capacity must match the stubs'",
        )?;
        for kind in Kind::ON_LANES {
            let is_sound =
                self.contenders.of(kind).iter().chain(self.chosen(kind)).all(|contender| {
                    stubs.find(contender.stub).is_none_or(|at| kind_at(at) == Some(kind))
                        && usize::from(contender.observer) < self.thresholds.len()
                });
            ensure(
                is_sound,
                "actors.contenders",
                "each must be of its list's kind, and have an observer in range",
            )?;
        }
        Ok(())
    }
}

impl Deleter {
    pub fn validate(&self, stubs: &Stubs) -> Result<(), Error> {
        let is_retired = |at| stubs.lifecycle(at).retired().is_some();
        let retired =
            stubs.all_locations().filter(|&at| is_retired(at)).map(|at| stubs.handle(at).to_bits());
        let queued = self.hidden.iter().chain(&self.fading).map(|(stub, _)| stub.to_bits());
        ensure(
            Tally::of(retired) == Tally::of(queued),
            "deleter.queues",
            "they must hold each retired stub once",
        )?;
        self.deletes.validate("deleter.deletes")?;
        let is_person =
            |&stub: &Handle| stubs.find(stub).is_none_or(|at| kind_at(at) == Some(Kind::Person));
        let is_sound =
            self.handing_over.len() <= MAX_HANDING_OVER && self.handing_over.iter().all(is_person);
        ensure(is_sound, "deleter.handing_over", "they must be people, within their limit")?;
        let is_sound = self.orphans.is_sorted()
            && self.orphans.iter().all(|&(_, stub)| stubs.find(stub).is_none_or(is_retired));
        ensure(is_sound, "deleter.orphans", "they must be retired, and in order of id")
    }
}

impl Shelf {
    pub fn validate(&self) -> Result<(), Error> {
        let saved = self.records.iter().map(|record| &record.saved);
        ensure(
            is_ascending(saved.clone().map(|it| it.id)),
            "shelf.records",
            "they must be in order of id, each once",
        )?;
        let is_in_range =
            saved.clone().all(|it| is_position(it.position) && it.check_identity().is_ok());
        ensure(is_in_range, "shelf.records", "their values must be in range")
    }
}

/// Checks that each party is a short list from its leader through all the followers who name that
/// leader.
pub(crate) fn validate_parties(stubs: &Stubs) -> Result<(), Error> {
    let table = stubs.table(Kind::Person);
    let (intents, companions) = (&table[INTENT], &table[COMPANION]);
    let mut followers = 0;
    let vehicles = stubs.table(Kind::Vehicle);
    let are_in_range = vehicles[COMPANION].iter().all(|&link| link == 0)
        && vehicles[ABOARD].iter().all(|&count| count <= MAX_ABOARD + 1);
    ensure(are_in_range, "stubs.aboard", "a vehicle has no party, and no more aboard than a bus")?;
    for leader in (0..table.len()).filter(|&row| intents[row].leader == 0) {
        let (mut row, mut size) = (leader, 1);
        while let Some(next) = companions[row].checked_sub(1) {
            let at = stubs
                .store
                .place_of_index(next as usize)
                .filter(|&at| kind_at(at) == Some(Kind::Person));
            row = at.ok_or(corrupt("stubs.companion", "it must be a person"))?.row();
            let follows = size < MAX_IN_PARTY && intents[row].leader == table.members()[leader] + 1;
            let follows = follows && usize::from(intents[row].place) == size;
            ensure(
                follows,
                "stubs.companion",
                "a party must be within its size, in order, and name one leader",
            )?;
            (size, followers) = (size + 1, followers + 1);
        }
    }
    let is_complete = followers == intents.iter().filter(|intent| intent.leader != 0).count();
    ensure(is_complete, "stubs.companion", "each follower must be in its leader's party")
}
