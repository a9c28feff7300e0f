//! Picks the contenders that get actors: by class, then in turns among the observers, so that one in
//! a dense place cannot take them all.

use super::{Actors, Stage, Want};
use crate::state::Context;
use crate::state::report::Report;
use crate::{Handle, HeldBack, Kind, PerKind};

/// How much of a threshold is lost each second while its observer is short of contenders.
const THRESHOLD_DECAY: f32 = 0.7;
/// Contenders that each observer keeps in hand, beyond a quarter more than it gets.
const SPARE_CONTENDERS: usize = 4;

#[derive(Clone, Copy, Debug, throng_derive::Persist)]
pub(crate) struct Contender {
    pub stub: Handle,
    pub score: f32,
    pub distance_m: f32,
    /// The index of its record plus one, or zero, as it was when it was ranked.
    pub record: u32,
    /// Its place among its observer's contenders, from 1; or 0 during its least stay.
    pub place: u32,
    pub observer: u16,
    pub is_seen: bool,
}

impl Contender {
    pub fn class(&self) -> u8 {
        (self.score / 2.0) as u8
    }

    /// Best first: by class, by place, and then by score.
    pub fn order(&self) -> u128 {
        self.order_within(u32::from(!self.class()) << 24 | self.place)
    }

    /// By a group, and then by score. As one number, it is compared without a branch.
    fn order_within(&self, group: u32) -> u128 {
        let key = u64::from(group) << 32 | u64::from(!self.score.to_bits());
        u128::from(key) << 64 | u128::from(self.stub.to_bits())
    }
}

impl Actors {
    /// Sorts a kind's contenders, best first, drops those that get nothing, and tells each record
    /// what is wanted of it. Gives how many of the contenders should be attached.
    pub(super) fn select(
        &mut self,
        context: &Context,
        stubs: &crate::state::stubs::Stubs,
        report: &mut Report,
        kind: Kind,
    ) -> usize {
        let Self { contenders, records, thresholds, .. } = self;
        let contenders = &mut contenders[kind];
        contenders.iter().for_each(|contender| stubs.store.fetch(contender.stub.0));
        // The retire phase may have taken some, and moved records, since they were ranked.
        contenders.retain_mut(|contender| {
            let standing = stubs.find(contender.stub).map(|location| stubs.standing(location));
            contender.record = standing.map_or(0, |standing| standing.actor);
            standing.is_some_and(|standing| standing.retired().is_none())
        });
        let attached = context.budgets.actors[kind] as usize;
        if contenders.len() > attached {
            report.hold_back(HeldBack::ACTOR_BUDGET);
        }
        let built = attached + context.budgets.waiting_actors[kind] as usize;
        let decay = if context.view.has_jumped {
            0.5
        } else {
            1.0 - THRESHOLD_DECAY * context.clock.dt().max(1.0 / 240.0)
        };
        let stays = |contender: &Contender| {
            let record = contender.record.checked_sub(1).map(|index| &records[index as usize]);
            record.is_some_and(|record| {
                record.stage == Stage::Attached && context.clock.host_elapsed < record.until
            })
        };
        let thresholds = &mut thresholds[..context.view.watchers.len()];
        shortlist(contenders, thresholds, Quota { kind, built, decay }, stays);

        records
            .iter_mut()
            .filter(|record| record.kind == kind)
            .for_each(|record| record.want = Want::Not);
        for (position, contender) in
            contenders.iter().enumerate().filter(|(_, contender)| contender.record != 0)
        {
            let record = &mut records[contender.record as usize - 1];
            record.want = if position < attached { Want::Attached } else { Want::Built };
            (record.score, record.distance_m, record.is_seen) =
                (contender.score, contender.distance_m, contender.is_seen);
        }
        attached
    }
}

/// What a kind's contenders compete for.
#[derive(Clone, Copy)]
pub(crate) struct Quota {
    pub kind: Kind,
    /// How many may have an actor, attached or waiting.
    pub built: usize,
    /// What is left of a threshold after a step in which its observer is short of contenders.
    pub decay: f32,
}

/// Keeps the contenders that get actors, best first, and moves the thresholds for the next step.
pub(crate) fn shortlist(
    contenders: &mut Vec<Contender>,
    thresholds: &mut [PerKind<f32>],
    quota: Quota,
    stays: impl Fn(&Contender) -> bool,
) {
    contenders.sort_unstable_by_key(|contender| contender.order_within(contender.observer.into()));
    for own in contenders.chunk_by_mut(|a, b| a.observer == b.observer) {
        for (contender, place) in own.iter_mut().zip(1..) {
            contender.place = if stays(contender) { 0 } else { place };
        }
    }
    let is_over = contenders.len() > quota.built;
    let last_place =
        if is_over { last_place_to_get_one(contenders, quota.built) } else { usize::MAX };
    move_thresholds(contenders, thresholds, quota, last_place);
    if is_over {
        contenders.select_nth_unstable_by_key(quota.built, Contender::order);
        contenders.truncate(quota.built);
    }
    contenders.sort_unstable_by_key(Contender::order);
}

/// How many turns each observer gets, at most, before `budget` is spent.
fn last_place_to_get_one(contenders: &[Contender], budget: usize) -> usize {
    let taken = |turns: usize| -> usize {
        contenders.chunk_by(|a, b| a.observer == b.observer).map(|own| own.len().min(turns)).sum()
    };
    let (mut low, mut high) = (0, budget);
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if taken(middle) >= budget { (low, middle) } else { (middle + 1, high) };
    }
    low
}

/// Raises the thresholds of observers with contenders to spare, and lowers the others'.
fn move_thresholds(
    contenders: &[Contender],
    thresholds: &mut [PerKind<f32>],
    Quota { kind, decay, .. }: Quota,
    last_place: usize,
) {
    let kept = last_place.saturating_add(last_place / 4 + SPARE_CONTENDERS);
    let mut rest = contenders;
    for (observer, threshold) in thresholds.iter_mut().enumerate() {
        let own;
        (own, rest) = rest.split_at(
            rest.partition_point(|contender| usize::from(contender.observer) == observer),
        );
        if let Some(first_spare) = own.get(kept) {
            // Below 1, so that no class above background is ever kept out.
            threshold[kind] = first_spare.score.min(0.99).max(threshold[kind]);
        } else if own.len() < last_place.saturating_add(SPARE_CONTENDERS / 2) {
            threshold[kind] = if threshold[kind] > 1.0e-4 { threshold[kind] * decay } else { 0.0 };
        }
    }
}
