//! The rank phase: relates stubs to the observers. That decides how often a block is updated,
//! whether a stub contends for an actor, and whether the retire phase should examine it.
//!
//! A whole block is examined at its tile's turn (at every update if it is far), after a jump, and
//! while a view sweeps past it. At its other updates only its urgent stubs are examined: the
//! contenders, and stubs that have been woken.

pub(crate) mod importance;
mod nearest;
mod regard;
mod sift;

use throng_layouts::{allocated_bytes, reserve_total, set_bits};

use crate::base::clock::ROUND_SECONDS;
use crate::base::fade::Fade;
use crate::base::random::Purpose;
use crate::lifecycle::actors::Actors;
use crate::movement::motion::{Due, next_update};
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::LifecycleFlags;
use crate::state::stubs::course::{StatusFlags, Way};
use crate::state::stubs::tiles::{Nearness, Slot};
use crate::state::view::Transition;
use crate::{Control, Gates, Kind, Limits, PerKind};
use nearest::Eyes;
pub(crate) use regard::explain_score;
use regard::{Assessment, Judge, Rings};
use sift::{Sift, Sifted, Visit};

/// The minimum work per job: blocks to sift, and stubs to assess.
const SIFT_GRAIN: usize = 128;
const ASSESS_GRAIN: usize = 128;
/// The prefetch distance, in stubs.
const PREFETCH_AHEAD: usize = 8;

/// The flags that this phase sets.
const RANK_FLAGS: StatusFlags = StatusFlags::NOTABLE
    .union(StatusFlags::URGENT)
    .union(StatusFlags::CLOSE)
    .union(StatusFlags::SEEN)
    .union(StatusFlags::REMEMBERED);

#[derive(Debug, Default)]
pub(crate) struct Ranking {
    /// The rows that may have a reason to retire.
    pub retire_candidates: PerKind<Vec<u32>>,
    /// Whether the pace of a fill deferred some out-of-range stubs to a later step.
    pub has_deferred: bool,
    visits: Vec<Visit>,
    /// By block, its index in `visits`. Valid only if the visit there names that block.
    places: Vec<u32>,
    sifted: Vec<Sifted>,
    notable: Vec<Slot>,
    assessments: Vec<Assessment>,
    rings: Vec<Rings>,
    eyes: Eyes,
}

impl Ranking {
    pub fn reserve(&mut self, stubs: &Stubs, limits: &Limits) {
        reserve_total(&mut self.rings, limits.observers as usize);
        self.eyes.reserve(limits.observers as usize);
        for kind in Kind::ON_LANES {
            let (rows, blocks) = (stubs.table(kind).capacity(), stubs.tiles[kind].max_blocks());
            reserve_total(&mut self.retire_candidates[kind], rows);
            reserve_total(&mut self.notable, rows);
            reserve_total(&mut self.assessments, rows);
            reserve_total(&mut self.visits, blocks);
            reserve_total(&mut self.sifted, blocks);
            self.places.resize(blocks.max(self.places.len()), 0);
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.retire_candidates.people)
            + allocated_bytes(&self.retire_candidates.vehicles)
            + self.eyes.memory_bytes()
            + allocated_bytes(&self.visits)
            + allocated_bytes(&self.places)
            + allocated_bytes(&self.sifted)
            + allocated_bytes(&self.notable)
            + allocated_bytes(&self.assessments)
            + allocated_bytes(&self.rings)
    }

    pub fn run(
        &mut self,
        context: &Context,
        due: &PerKind<Vec<Due>>,
        streets: &Streets,
        stubs: &mut Stubs,
        actors: &mut Actors,
    ) {
        let has_proxies = !context.view.proxies.is_empty();
        self.has_deferred = false;
        for kind in Kind::ON_LANES {
            let judge = Judge { context, streets, stubs, actors, kind, eyes: None };
            self.list_visits(context, stubs, kind, &due[kind]);
            self.sift(&judge);
            let has_deferred = self.keep_pace(context, kind);
            self.has_deferred |= has_deferred;
            // The deferred stubs will free up budget when they retire.
            let is_over_budget = stubs.living[kind] > context.stub_allowance(kind) && !has_deferred;
            self.list_notable(stubs, kind, is_over_budget);
            if has_proxies {
                self.eyes.set(&context.view.watchers, kind);
            }
            let (judge, rings) =
                (Judge { eyes: has_proxies.then_some(&self.eyes), ..judge }, &self.rings);
            self.assessments.resize(self.notable.len(), Assessment::default());
            context.dispatcher.map_parts(
                &self.notable,
                &mut self.assessments,
                ASSESS_GRAIN,
                |slots, assessments| judge.assess_all(rings, slots, assessments),
            );

            for (visit, sifted) in self.visits.iter().zip(&self.sifted).filter(|it| it.0.is_whole) {
                set_nearness(context, stubs, (kind, visit.block as usize), sifted.nearness);
            }
            self.retire_candidates[kind].clear();
            for (place, (&slot, assessment)) in
                self.notable.iter().zip(&self.assessments).enumerate()
            {
                let coming = |ahead: usize| self.assessments.get(place + ahead).map(|it| it.stub);
                actors.contenders.prefetch(
                    kind,
                    coming(2 * PREFETCH_AHEAD),
                    coming(PREFETCH_AHEAD),
                );
                match assessment.contends {
                    true => actors.contenders.enter(stubs, kind, assessment.contender()),
                    false => actors.contenders.withdraw(kind, assessment.stub),
                }
                if note(context, stubs, (kind, slot), assessment) || is_over_budget {
                    self.retire_candidates[kind].push(assessment.row);
                }
            }
        }
    }

    fn list_visits(&mut self, context: &Context, stubs: &Stubs, kind: Kind, due: &[Due]) {
        let (Context { view, clock, config, city, .. }, tiles) = (context, &stubs.tiles[kind]);
        self.visits.clear();
        if view.has_jumped {
            for (block, header) in tiles.headers.iter().enumerate() {
                if header.len > 0 && view.is_hurried(header.cell as usize) {
                    self.visit(block, true);
                }
            }
        }
        for &Due { cell, block } in due {
            // The block may have lost a stub since it was listed.
            let header = &tiles.headers[block as usize];
            if header.len > 0 {
                self.visit(block as usize, clock.is_turn(cell) || !header.is_near());
            }
        }
        for &block in &tiles.with_urgent_arrivals {
            if tiles.headers[block as usize].len > 0 {
                self.visit(block as usize, false);
            }
        }
        // While time is stopped no block gets a turn, but the camera may still move.
        let (is_frozen, steps) = (clock.step == 0, ROUND_SECONDS / clock.dt());
        for (_, watcher) in
            view.ranging().filter(|(_, it)| is_frozen || it.sight.sweeps(&it.last_sight, steps))
        {
            let range_m = config.concealment.memory_range_m + watcher.spread_m;
            for (cell, _) in city.cells_within(watcher.eye(), range_m.into()) {
                tiles.blocks_in(cell).for_each(|block| self.visit(block, true));
            }
        }
    }

    fn visit(&mut self, block: usize, is_whole: bool) {
        match self.place_of(block) {
            Some(place) => self.visits[place].is_whole |= is_whole,
            None => {
                self.places[block] = self.visits.len() as u32;
                self.visits.push(Visit { block: block as u32, is_whole });
            }
        }
    }

    #[inline]
    fn place_of(&self, block: usize) -> Option<usize> {
        let place = self.places[block] as usize;
        self.visits.get(place).is_some_and(|visit| visit.block as usize == block).then_some(place)
    }

    /// Finds the notable stubs of the blocks that are visited.
    fn sift(&mut self, judge: &Judge) {
        let Judge { context, stubs, actors, kind, .. } = *judge;
        judge.list_rings(&mut self.rings);
        let (tiles, rings, max_weight) = (&stubs.tiles[kind], &self.rings[..], actors.max_weight);
        self.sifted.resize(self.visits.len(), Sifted::default());
        context.dispatcher.map_parts(
            &self.visits,
            &mut self.sifted,
            SIFT_GRAIN,
            |visits, results| {
                context.simd.run(Sift { context, tiles, rings, max_weight, visits, results })
            },
        );
    }

    /// Skips the out-of-range blocks beyond those that the pace of a fill lets retire in this step.
    /// Returns whether any were skipped.
    fn keep_pace(&mut self, context: &Context, kind: Kind) -> bool {
        let Some(pace) = context.view.fill.pace else { return false };
        let (mut left, mut has_deferred) = (pace.stubs[kind], false);
        // Each step starts elsewhere, so that stubs that cannot retire do not block the rest.
        let draw = context.draw(Purpose::Surplus, u64::MAX, context.clock.frame);
        let first = (draw.unit() * self.sifted.len() as f32) as usize;
        let (before, after) = self.sifted.split_at_mut(first);
        for sifted in after.iter_mut().chain(before).filter(|it| it.is_left_behind) {
            if left == 0 {
                (sifted.notable, has_deferred) = (0, true);
            }
            left = left.saturating_sub(sifted.notable.count_ones());
        }
        has_deferred
    }

    fn list_notable(&mut self, stubs: &Stubs, kind: Kind, is_over_budget: bool) {
        self.notable.clear();
        for (&Visit { block, is_whole }, sifted) in self.visits.iter().zip(&self.sifted) {
            let rows = match is_over_budget && is_whole {
                true => (1 << stubs.tiles[kind].headers[block as usize].len) - 1,
                false => sifted.notable.into(),
            };
            self.notable.extend(set_bits(rows).map(|row| Slot::new(block as usize, row)));
        }
    }
}

#[inline]
fn set_nearness(
    context: &Context,
    stubs: &mut Stubs,
    (kind, block): (Kind, usize),
    nearness: Nearness,
) {
    let tiles = &mut stubs.tiles[kind];
    if std::mem::replace(&mut tiles.headers[block].nearness, nearness) < nearness {
        tiles.advance_timer(block, next_update(&context.clock, &tiles.headers[block]));
    }
}

/// Writes an assessment back to its stub, and returns whether the stub may have a reason to retire.
#[inline]
fn note(
    context: &Context,
    stubs: &mut Stubs,
    (kind, slot): (Kind, Slot),
    assessment: &Assessment,
) -> bool {
    let (clock, concealment, at) =
        (&context.clock, &context.config.concealment, kind.at(assessment.row as usize));
    let Assessment { way, fade, contends, .. } = *assessment;
    if fade.way != Fade::NONE {
        // After a cut, a fade that began far from the observer's new position could outlast the
        // fill.
        let cut_short = context.view.has_jumped
            && !fade.is_out()
            && matches!(
                context.departure(&stubs.spot_in(context, kind, slot)),
                Transition::Instant(_)
            );
        stubs.set_fade(at, if cut_short { Fade::default() } else { fade.settled(clock.beat()) });
    }
    let old_flags = stubs.tiles[kind].statuses[slot.block()].flags[slot.row()];
    let lifecycle = stubs.lifecycle_mut(at);
    // A stub that stays in view is skipped, so its memory timer also restarts when it leaves the
    // view.
    if assessment.is_seen_nearby || old_flags & StatusFlags::SEEN.bits() != 0 {
        lifecycle.remembered_until = clock.after(concealment.memory_seconds);
    }
    let is_remembered = assessment.is_seen_nearby
        || (lifecycle.has(LifecycleFlags::REMEMBERED)
            && !clock.has_passed(lifecycle.remembered_until));
    lifecycle.set_flag(LifecycleFlags::REMEMBERED, is_remembered);
    lifecycle.set_flag(LifecycleFlags::CLOSE, assessment.is_close || contends);
    lifecycle.note_idle(
        !assessment.is_moving && (way != Way::Held || lifecycle.has(LifecycleFlags::DRIVERLESS)),
        clock.now(),
        concealment.stuck_seconds,
    );
    let (is_stuck, is_despawn_requested) = (
        lifecycle.is_stuck(clock.now(), concealment.stuck_seconds),
        lifecycle.despawn_request().is_some(),
    );

    let (is_hosts, mut flags) = (lifecycle.control() != Control::Throng, StatusFlags::empty());
    flags.set(
        StatusFlags::NOTABLE,
        !lifecycle.is_plain_background(LifecycleFlags::IDLE | LifecycleFlags::DRIVERLESS),
    );
    flags.set(StatusFlags::URGENT, contends || is_despawn_requested);
    flags.set(StatusFlags::CLOSE, assessment.is_close);
    flags.set(StatusFlags::SEEN, assessment.is_seen_nearby);
    flags.set(StatusFlags::REMEMBERED, is_remembered);
    stubs.tiles[kind].statuses[slot.block()].flags[slot.row()] =
        old_flags & !RANK_FLAGS.bits() | flags.bits();
    let nearness = match () {
        _ if is_despawn_requested || is_hosts => Nearness::CLOSE,
        _ if assessment.is_close || contends => Nearness::NEAR,
        _ => Nearness::FAR,
    };
    if nearness > stubs.tiles[kind].headers[slot.block()].nearness {
        set_nearness(context, stubs, (kind, slot.block()), nearness);
    }
    (!assessment.is_kept && !context.gates.contains(Gates::NO_OBSERVER))
        || is_despawn_requested
        || is_stuck
        || matches!(way, Way::DeadEnd | Way::Blocked)
        || (fade.is_out() && (context.view.has_jumped || fade.is_over(clock.beat())))
}
