//! The assign-tiers phase: releases, attaches and requests actors, in that order, so that a freed
//! place is reused in the same step.

use super::{Actors, Contender, RELEASE_EVENTS, Record, Stage, Want};
use crate::base::clock::ticks;
use crate::state::Context;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{LOOK, LifecycleFlags};
use crate::state::tokens::{Ticket, TokenPurpose};
use crate::{ActorPolicy, ActorTier, EventKind, Handle, HeldBack, Kind, PerKind, Status};

/// The actor tier for a stub at this distance. `current` is its present tier, if it has one.
fn tier_for(
    policy: &ActorPolicy,
    is_background: bool,
    distance_m: f32,
    current: Option<ActorTier>,
) -> ActorTier {
    let within = |border_m: f32, is_inside: bool| {
        distance_m * if is_inside { 1.0 - policy.hysteresis } else { 1.0 } < border_m
    };
    if !is_background || within(policy.full_m, current == Some(ActorTier::Full)) {
        ActorTier::Full
    } else if within(policy.crowd_m, matches!(current, Some(ActorTier::Full | ActorTier::Crowd))) {
        ActorTier::Crowd
    } else {
        ActorTier::Simple
    }
}

fn is_riding(stubs: &Stubs, stub: Handle) -> bool {
    stubs.find(stub).is_some_and(|location| stubs.lifecycle(location).has(LifecycleFlags::RIDING))
}

/// A stub may have retired since it was selected.
fn lacks_actor(stubs: &Stubs, stub: Handle) -> bool {
    let lifecycle = stubs.find(stub).map(|location| stubs.lifecycle(location));
    lifecycle.is_some_and(|lifecycle| lifecycle.actor == 0 && lifecycle.retired().is_none())
}

impl Actors {
    pub fn assign(&mut self, context: &Context, stubs: &mut Stubs, report: &mut Report) {
        if context.view.fill.is_local {
            self.reset_thresholds(context);
        }
        let is_due = PerKind::from_fn(|kind| self.is_selection_due(context, kind));
        for kind in Kind::ON_LANES {
            if is_due[kind] {
                self.select(context, stubs, kind);
            }
            if self.selections[kind].is_oversubscribed {
                report.hold_back(HeldBack::ACTOR_BUDGET);
            }
            let attached = context.budgets.actors[kind] as usize;
            self.release_unwanted(context, stubs, report, kind, attached);
            self.attach(context, stubs, report, kind, attached);
        }
        for kind in Kind::ON_LANES.into_iter().filter(|&kind| is_due[kind]) {
            self.change_tiers(context, stubs, report, kind);
        }
        self.request(context, stubs, report);
    }

    fn release_unwanted(
        &mut self,
        context: &Context,
        stubs: &mut Stubs,
        report: &mut Report,
        kind: Kind,
        attached: usize,
    ) {
        for index in (0..self.records.len()).rev() {
            let record = &self.records[index];
            let is_over = if record.stage == Stage::Resting {
                context.clock.host_elapsed >= record.until
            } else {
                record.want == Want::Not
            };
            if record.kind == kind && is_over && report.has_room(RELEASE_EVENTS) {
                self.release(context, stubs, report, index);
            }
        }
        // An actor that has dropped in rank stays attached until a better one is ready to replace
        // it.
        let claims = |record: &&Record| {
            record.kind == kind
                && (record.stage == Stage::Attached
                    || (record.is_built() && record.want == Want::Attached))
        };
        for _ in attached..self.records.iter().filter(claims).count() {
            let slipped = self
                .records
                .iter()
                .enumerate()
                .filter(|(_, record)| claims(record) && record.want != Want::Attached);
            let worst = slipped.min_by_key(|(_, record)| (record.score.to_bits(), record.stub));
            let Some((index, _)) = worst.filter(|_| report.has_room(RELEASE_EVENTS)) else { break };
            self.release(context, stubs, report, index);
        }
    }

    fn attach(
        &mut self,
        context: &Context,
        stubs: &mut Stubs,
        report: &mut Report,
        kind: Kind,
        budget: usize,
    ) {
        let room = budget.saturating_sub(self.count(kind, Stage::Attached) as usize);
        let ready = |record: &&mut Record| {
            record.kind == kind && record.stage == Stage::Waiting && record.want == Want::Attached
        };
        for record in self.records.iter_mut().filter(ready).take(room) {
            let Some(location) = stubs.find(record.stub).filter(|_| report.has_room(1)) else {
                break;
            };
            record.stage = Stage::Attached;
            record.until = context.clock.host_elapsed
                + u64::from(ticks(context.config.actors.least_stay_seconds));
            self.tokens.tickets[record.token.0.index()].status = Status::ActorAttached;
            stubs.set_shown(location, false);
            report.emit(stubs.subject(location), EventKind::AttachActor { actor: record.actor });
        }
    }

    fn change_tiers(&mut self, context: &Context, stubs: &Stubs, report: &mut Report, kind: Kind) {
        let records = self.records.iter_mut();
        for record in records.filter(|it| it.kind == kind && it.stage == Stage::Attached) {
            let tier = tier_for(
                &context.config.actors,
                record.score < 2.0,
                record.distance_m,
                Some(record.tier),
            );
            let tier = if is_riding(stubs, record.stub) { ActorTier::Occupant } else { tier };
            if tier != record.tier && report.has_room(1) {
                record.tier = tier;
                let components = self.components[tier as usize];
                report.emit(
                    stubs.subject_of(record.stub),
                    EventKind::ChangeActorTier { actor: record.actor, components, tier },
                );
            }
        }
    }

    /// Requests the missing actors, best first, alternating between people and vehicles.
    fn request(&mut self, context: &Context, stubs: &mut Stubs, report: &mut Report) {
        let limits = &context.config.limits;
        self.requests.renew(limits.actor_requests, context.view.dt_seconds as f32);
        let mut in_flight = self.in_flight();
        let mut held = PerKind::from_fn(|kind| {
            self.records.iter().filter(|record| record.kind == kind).count() as u32
        });
        let mut next = PerKind::both(0);
        loop {
            let mut missing = |kind: Kind| {
                let chosen = &self.selections[kind].chosen;
                let is_served = |it: &&Contender| it.record != 0 || !lacks_actor(stubs, it.stub);
                next[kind] += chosen[next[kind]..].iter().take_while(is_served).count();
                let contender = *chosen.get(next[kind])?;
                // Resting records keep their places only against background stubs.
                let has_place = held[kind]
                    < context.budgets.actors[kind] + context.budgets.waiting_actors[kind];
                let depth = next[kind] * 1024 / chosen.len();
                (has_place || contender.class() > 0).then_some((
                    (u8::MAX - contender.class(), depth),
                    kind,
                    contender,
                ))
            };
            let best = Kind::ON_LANES
                .into_iter()
                .filter_map(&mut missing)
                .min_by_key(|&(order, ..)| order);
            let Some((_, kind, contender)) = best else { return };
            if in_flight >= limits.actors_in_flight {
                return report.hold_back(HeldBack::ACTORS_IN_FLIGHT);
            }
            if !self.requests.has_one(report) || !report.has_room(1 + self.pool.len().min(1)) {
                return;
            }
            if self.ask_for(context, stubs, report, kind, &contender).is_none() {
                return report.hold_back(HeldBack::CAPACITY);
            }
            self.selections[kind].chosen[next[kind]].record = self.records.len() as u32;
            if let Some(record) = self.records.last_mut()
                && next[kind] < context.budgets.actors[kind] as usize
            {
                record.want = Want::Attached;
            }
            self.requests.spend();
            (in_flight, held[kind], next[kind]) = (in_flight + 1, held[kind] + 1, next[kind] + 1);
        }
    }

    fn ask_for(
        &mut self,
        context: &Context,
        stubs: &mut Stubs,
        report: &mut Report,
        kind: Kind,
        contender: &Contender,
    ) -> Option<()> {
        let Contender { stub, score, distance_m, is_seen, .. } = *contender;
        let location = stubs.find(stub).filter(|_| self.records.len() < self.max_records)?;
        let token = self
            .tokens
            .issue(context, Ticket::new(stub, TokenPurpose::Actor, Status::ActorSpawning))?;
        let policy = &context.config.actors;
        let tier = tier_for(policy, contender.class() == 0, distance_m, None);
        let tier = if is_riding(stubs, stub) { ActorTier::Occupant } else { tier };
        let until = context.clock.host_elapsed + u64::from(ticks(policy.timeout_seconds));
        self.records.push(Record {
            stub,
            token,
            actor: 0,
            until,
            kind,
            stage: Stage::InFlight,
            tier,
            want: Want::Built,
            is_seen,
            score,
            distance_m,
        });
        stubs.lifecycle_mut(location).actor = self.records.len() as u32;
        let (archetype, look) =
            (stubs.lifecycle(location).archetype, stubs.table(kind)[LOOK][location.row()]);
        let components = self.components[tier as usize];
        report.emit(
            stubs.subject(location),
            EventKind::BuildActor { token, components, archetype, look, kind, tier },
        );
        if let Some(actor) = self.take_pooled(kind, archetype) {
            report.emit(stubs.subject(location), EventKind::OfferActor { token, actor });
        }
        Some(())
    }
}
