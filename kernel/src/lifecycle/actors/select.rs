//! Picks the contenders that get actors: by class, then round-robin among the observers, so that an
//! observer in a dense place cannot take them all.

use super::{Actors, Stage, Want};
use crate::base::clock::{ROUND_TICKS, seconds};
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::{Handle, Kind, PerKind};

/// The share of a threshold that is lost per second while its observer is short of contenders.
const THRESHOLD_DECAY: f32 = 0.7;
/// Each observer keeps a quarter more contenders than it gets actors, plus this many.
const SPARE_CONTENDERS: usize = 4;
/// Contenders are scored three times per round, so selecting more often would gain little.
const SELECT_TICKS: u64 = ROUND_TICKS as u64 / 3;
/// Up to this many contenders take only a microsecond or two, so selection runs in every step.
const FEW_CONTENDERS: usize = 32;

/// The latest selection among one kind.
#[derive(Debug, Default, throng_derive::Persist)]
pub(super) struct Selection {
    /// Best first.
    pub chosen: Vec<Contender>,
    /// Whether there were more contenders than could be attached.
    pub is_oversubscribed: bool,
    /// When it was made, and with which budgets for attached and for waiting actors.
    tick: u64,
    budgets: [u32; 2],
}

#[derive(Clone, Copy, Debug, throng_derive::Persist)]
pub(crate) struct Contender {
    pub stub: Handle,
    pub score: f32,
    pub distance_m: f32,
    /// The index of its record plus one, or zero, as of the latest selection or request.
    pub record: u32,
    /// Its rank among its observer's contenders, from 1. It is 0 during its actor's minimum stay.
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

    /// Orders by `group`, and then by score. A single number is compared without a branch.
    fn order_within(&self, group: u32) -> u128 {
        let key = u64::from(group) << 32 | u64::from(!self.score.to_bits());
        u128::from(key) << 64 | u128::from(self.stub.to_bits())
    }
}

impl Actors {
    /// Whether a kind's selection is to be made again in this step.
    pub(super) fn is_selection_due(&self, context: &Context, kind: Kind) -> bool {
        let (Context { clock, view, budgets, .. }, last) = (context, &self.selections[kind]);
        // The kinds take turns.
        let period = |tick: u64| tick.wrapping_add(kind as u64 * SELECT_TICKS / 2) / SELECT_TICKS;
        period(clock.elapsed) != period(last.tick)
            || clock.step == 0
            || (view.has_jumped && !view.fill.is_local)
            || self.contenders.has_new_class[kind]
            || self.contenders.of(kind).len() <= FEW_CONTENDERS
            || last.budgets != [budgets.actors[kind], budgets.waiting_actors[kind]]
    }

    /// Chooses the contenders of a kind that get actors, and sets each record's `want`.
    pub(super) fn select(&mut self, context: &Context, stubs: &Stubs, kind: Kind) {
        let Self { contenders, selections, records, thresholds, .. } = self;
        let (view, selection) = (&context.view, &mut selections[kind]);
        contenders.purge(stubs, kind);
        contenders.has_new_class[kind] = false;
        selection.chosen.clear();
        selection.chosen.extend_from_slice(contenders.of(kind));
        selection.budgets = [context.budgets.actors[kind], context.budgets.waiting_actors[kind]];
        let [attached, waiting] = selection.budgets.map(|budget| budget as usize);
        selection.is_oversubscribed = selection.chosen.len() > attached;
        let last_tick = std::mem::replace(&mut selection.tick, context.clock.elapsed);
        let age_ticks = context.clock.elapsed.saturating_sub(last_tick).min(ROUND_TICKS.into());
        let (contenders, built) = (&mut selection.chosen, attached + waiting);
        let decay = if view.has_jumped && !view.fill.is_local {
            0.5
        } else {
            1.0 - THRESHOLD_DECAY * seconds(age_ticks as i32).max(1.0 / 240.0)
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
    }

    /// Resets the thresholds of the observers that have just cut, because their new surroundings
    /// may be emptier.
    pub(super) fn reset_thresholds(&mut self, context: &Context) {
        for (watcher, threshold) in context.view.watchers.iter().zip(&mut self.thresholds) {
            if watcher.observer.cut {
                *threshold = PerKind::default();
            }
        }
    }
}

/// What a kind's contenders compete for.
#[derive(Clone, Copy)]
pub(crate) struct Quota {
    pub kind: Kind,
    /// How many may have an actor, attached or waiting.
    pub built: usize,
    /// The multiplier on a threshold after a step in which its observer is short of contenders.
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
        if is_over { max_picks_per_observer(contenders, quota.built) } else { usize::MAX };
    move_thresholds(contenders, thresholds, quota, last_place);
    if is_over {
        contenders.select_nth_unstable_by_key(quota.built, Contender::order);
        contenders.truncate(quota.built);
    }
    contenders.sort_unstable_by_key(Contender::order);
}

/// The maximum number of picks that each observer gets before `budget` is spent.
fn max_picks_per_observer(contenders: &[Contender], budget: usize) -> usize {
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
