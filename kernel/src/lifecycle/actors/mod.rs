//! Actors: one record for each stub that has an actor, or for which one has been requested.

mod answers;
mod assign;
mod contenders;
mod pool;
pub(crate) mod select;

use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::base::config::MAX_ARCHETYPES;
use crate::state::Context;
use crate::state::allowance::Allowance;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::Lifecycle;
use crate::state::tokens::Tokens;
use crate::{
    ActorTier, Components, Config, Handle, HeldBack, Kind, Obstacle, PerKind, Status, Token,
};
use contenders::Contenders;
use select::Selection;

pub(crate) use select::Contender;

/// The maximum number of events that releasing an actor causes.
pub(crate) const RELEASE_EVENTS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[repr(u8)]
pub(crate) enum Stage {
    /// Requested. It times out at `until`.
    InFlight,
    /// Built, and not yet attached.
    Waiting,
    /// It stays attached at least until `until`.
    Attached,
    /// The host failed to build it. The record keeps the stub's place until `until`, so that a
    /// failing host is not flooded with requests for the next stubs in line.
    Resting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Persist)]
pub(crate) enum Want {
    Attached,
    /// Next in line, so worth having ready.
    Built,
    Not,
}

#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Record {
    pub stub: Handle,
    pub token: Token,
    /// The host's value, once it is built.
    pub actor: u64,
    /// In ticks on the host's clock.
    pub until: u64,
    pub kind: Kind,
    pub stage: Stage,
    pub tier: ActorTier,
    pub want: Want,
    pub is_seen: bool,
    pub score: f32,
    pub distance_m: f32,
}

impl Record {
    pub fn is_built(&self) -> bool {
        matches!(self.stage, Stage::Waiting | Stage::Attached)
    }
}

#[derive(Debug, Persist)]
pub(crate) struct Actors {
    pub records: Vec<Record>,
    pub tokens: Tokens,
    /// Oldest first.
    pub pool: Vec<pool::Pooled>,
    pub contenders: Contenders,
    selections: PerKind<Selection>,
    /// For each observer, the score below which a stub cannot win an actor. It is kept from step to
    /// step, which saves sorting all stubs.
    pub thresholds: Vec<PerKind<f32>>,
    /// By archetype.
    pub weights: Vec<f32>,
    /// The highest weight that has ever been set.
    pub max_weight: f32,
    /// By tier.
    pub components: [Components; 4],
    pub requests: Allowance,
    max_records: usize,
}

impl Actors {
    pub fn new(tag: u16) -> Self {
        let tiers = [ActorTier::Full, ActorTier::Crowd, ActorTier::Simple, ActorTier::Occupant];
        Self {
            records: Vec::new(),
            tokens: Tokens::new(tag),
            pool: Vec::new(),
            contenders: Contenders::default(),
            selections: PerKind::default(),
            thresholds: Vec::new(),
            weights: vec![1.0; MAX_ARCHETYPES],
            max_weight: 1.0,
            components: tiers.map(ActorTier::default_components),
            requests: Allowance::new(HeldBack::ACTOR_REQUESTS),
            max_records: 0,
        }
    }

    pub fn reserve(&mut self, config: &Config, stubs: &Stubs) {
        self.tokens.reserve(config);
        reserve_total(&mut self.pool, config.actors.pool as usize);
        // As many records again may be in `Stage::Resting`.
        let wanted = config.budgets.actors.total() + config.budgets.waiting_actors.total();
        self.max_records = self.max_records.max(2 * wanted as usize);
        reserve_total(&mut self.records, self.max_records);
        self.contenders.reserve(stubs);
        for kind in Kind::ON_LANES {
            reserve_total(&mut self.selections[kind].chosen, stubs.table(kind).capacity());
        }
        let observers = self.thresholds.len().max(config.limits.observers as usize);
        self.thresholds.resize(observers, PerKind::default());
    }

    /// The contenders of the latest selection.
    pub fn chosen(&self, kind: Kind) -> &[Contender] {
        &self.selections[kind].chosen
    }

    pub fn max_records(&self) -> usize {
        self.max_records
    }

    #[inline]
    pub fn record_of(&self, lifecycle: &Lifecycle) -> Option<&Record> {
        lifecycle.actor.checked_sub(1).map(|index| &self.records[index as usize])
    }

    pub fn count(&self, kind: Kind, stage: Stage) -> u32 {
        self.records.iter().filter(|record| record.kind == kind && record.stage == stage).count()
            as u32
    }

    pub fn in_flight(&self) -> u32 {
        Kind::ON_LANES.iter().map(|&kind| self.count(kind, Stage::InFlight)).sum()
    }

    /// The weight of a stub's archetype.
    #[inline]
    pub fn weight(&self, lifecycle: &Lifecycle) -> f32 {
        self.weights[usize::from(lifecycle.archetype)]
    }

    /// The divisor of a stub's distance in its score. A waiting actor gets half the hysteresis of
    /// an attached one, so that a tiny difference neither lets it displace an attached actor nor
    /// lets a newcomer displace it.
    #[inline]
    pub fn favour(&self, lifecycle: &Lifecycle, config: &Config) -> f32 {
        let weight = self.weight(lifecycle);
        match self.record_of(lifecycle).map(|record| record.stage) {
            None => weight,
            Some(Stage::Attached) => weight / (1.0 - config.actors.hysteresis),
            Some(_) => weight / (1.0 - config.actors.hysteresis / 2.0),
        }
    }

    /// Drops a record: cancels its token if that is open, and tells the host to pool or dispose of
    /// the actor. The caller has room for [`RELEASE_EVENTS`].
    pub fn release(
        &mut self,
        context: &Context,
        stubs: &mut Stubs,
        report: &mut Report,
        index: usize,
    ) {
        let record = self.records.swap_remove(index);
        let subject = stubs.subject_of(record.stub);
        self.tokens.end(
            context,
            report,
            (record.token, subject),
            Status::Cancelled,
            Obstacle::None,
        );
        if record.is_built() {
            let lifecycle =
                stubs.find_for_host(record.stub).map(|location| stubs.lifecycle(location));
            let type_of = lifecycle.map(|lifecycle| (record.kind, lifecycle.archetype));
            report.emit(subject, self.pool_or_dispose(context, record.actor, type_of));
        }
        if let Some(location) = stubs.find(record.stub) {
            stubs.lifecycle_mut(location).actor = 0;
            stubs.set_shown(location, true);
        }
        if let Some(moved) = self.records.get(index).and_then(|moved| stubs.find(moved.stub)) {
            stubs.lifecycle_mut(moved).actor = index as u32 + 1;
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.records)
            + allocated_bytes(&self.pool)
            + self.contenders.memory_bytes()
            + allocated_bytes(&self.selections.people.chosen)
            + allocated_bytes(&self.selections.vehicles.chosen)
            + allocated_bytes(&self.thresholds)
            + allocated_bytes(&self.weights)
            + self.tokens.memory_bytes()
    }
}
