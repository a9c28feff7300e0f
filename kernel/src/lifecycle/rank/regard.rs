//! Assesses each notable stub against the observers. For most stubs, a few distance rings round
//! each observer are enough. Only stubs that may deserve an actor are gathered and scored.

use glam::{Vec2, Vec3Swizzles};
use throng_layouts::BATCH;

use super::importance::{HALF_SCORE_M, Importance, Prospects};
use super::nearest::Eyes;

use crate::base::clock::ROUND_SECONDS;
use crate::base::fade::Fade;
use crate::lifecycle::actors::{Actors, Contender};
use crate::lifecycle::score::Score;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{LIFECYCLE, LifecycleFlags};
use crate::state::stubs::course::{StatusFlags, Way};
use crate::state::stubs::tiles::Slot;
use crate::state::view::{Keep, Spot, Watcher};
use crate::{Handle, Kind};

/// Further than any point of interest matters.
const NO_INTEREST_SQUARED: f32 = 1.0e12;
/// A stub that walls hide from the nearby observers counts as four times as far.
const HIDDEN_FAVOUR: f32 = 0.25;

/// The prefetch distance, in stubs.
const PREFETCH_AHEAD: usize = 6;

/// A stub's relation to the observers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Assessment {
    pub score: f32,
    /// The distance from the nearest observer, divided by that observer's scale. This and the next
    /// two fields are set only if the stub is scored.
    pub distance_m: f32,
    pub observer: u16,
    pub is_seen: bool,
    pub is_seen_nearby: bool,
    /// Whether it is near an observer who looks its way, with a wall between.
    is_behind_walls: bool,
    pub is_close: bool,
    pub is_kept: bool,
    /// Whether it has an actor, or scores well enough to contend for one.
    pub contends: bool,
    pub stub: Handle,
    /// Its table row, and values cached from its block.
    pub row: u32,
    pub fade: Fade,
    pub way: Way,
    pub is_moving: bool,
}

impl Assessment {
    #[inline]
    pub fn contender(&self) -> Contender {
        let Self { stub, score, distance_m, observer, is_seen, .. } = *self;
        Contender { stub, score, distance_m, observer, is_seen, record: 0, place: 0 }
    }
}

/// The distances from one observer that matter to one kind.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rings {
    pub eye: Vec2,
    pub keep: Keep,
    pub close_squared: f32,
    /// Zero if what the observer sees is not remembered.
    pub memory_squared: f32,
    /// A background stub may soon contend within `[0] + [1] * favour` metres.
    contending_m: [f32; 2],
    /// Any other stub may soon contend within this.
    pub actors_squared: f32,
}

impl Rings {
    /// The squared distance beyond which a background stub with this favour cannot contend.
    #[inline(always)]
    pub fn contending_squared(&self, favour: f32) -> f32 {
        let contending_m = self.contending_m[0] + self.contending_m[1] * favour;
        contending_m * contending_m
    }
}

pub(super) struct Judge<'a> {
    pub context: &'a Context,
    pub streets: &'a Streets,
    pub stubs: &'a Stubs,
    pub actors: &'a Actors,
    pub kind: Kind,
    /// For a quicker search near a large group.
    pub eyes: Option<&'a Eyes>,
}

/// The score that the rank phase would give a stub now.
pub(crate) fn explain_score(
    context: &Context,
    streets: &Streets,
    stubs: &Stubs,
    actors: &Actors,
    (kind, row): (Kind, usize),
) -> Option<Score> {
    let judge = Judge { context, streets, stubs, actors, kind, eyes: None };
    let (mut assessment, mut prospects) = (Assessment::default(), Prospects::default());
    let spot = stubs.spot(context, kind, row);
    judge.gather((row, stubs.slot(kind, row)), &spot, &mut assessment, (&mut prospects, 0)).then(
        || Score {
            observer: assessment.observer.into(),
            threshold: actors
                .thresholds
                .get(usize::from(assessment.observer))
                .map_or(0.0, |it| it[kind]),
            ..prospects.terms(0, judge.range_m())
        },
    )
}

impl Judge<'_> {
    fn range_m(&self) -> f32 {
        let ranges = &self.context.config.ranges;
        if ranges.grow_to_budget { f32::MAX } else { ranges.actors_m[self.kind] }
    }

    /// Lists the rings by observer. The first observer of a large group gets the rings of its
    /// proxy.
    pub fn list_rings(&self, rings: &mut Vec<Rings>) {
        let Self { context: Context { view, .. }, actors, kind, .. } = *self;
        rings.clear();
        let thresholds = view.watchers.iter().zip(&actors.thresholds);
        rings.extend(thresholds.map(|(watcher, threshold)| self.rings(watcher, threshold[kind])));
        for (index, proxy) in view.ranging() {
            if let Some(members) = view.represented_by(index) {
                let thresholds = members.iter().map(|&it| actors.thresholds[usize::from(it)][kind]);
                rings[index] = self.rings(proxy, thresholds.fold(1.0, f32::min));
            }
        }
    }

    #[inline]
    fn rings(&self, watcher: &Watcher, threshold: f32) -> Rings {
        let Context { view, config, .. } = self.context;
        let (reach, is_blind) = (&watcher.reach[self.kind], watcher.is_blind || view.screen_faded);
        let memory_m =
            if is_blind { 0.0 } else { config.concealment.memory_range_m + watcher.spread_m };
        let threshold = if view.points_of_interest.is_empty() { threshold } else { 0.0 };
        let lead_m =
            reach.closing_mps * (config.actors.latency_seconds + ROUND_SECONDS) + watcher.spread_m;
        let actors_m = lead_m + config.ranges.actors_m[self.kind] * reach.scale;
        Rings {
            eye: watcher.sight.eye.xy(),
            keep: watcher.keep(self.kind, 0.0),
            close_squared: reach.close_m * reach.close_m,
            memory_squared: memory_m * memory_m,
            actors_squared: actors_m * actors_m,
            contending_m: [
                lead_m,
                (HALF_SCORE_M * (1.0 - threshold) / threshold).min(self.range_m()) * reach.scale,
            ],
        }
    }

    pub fn assess_all(&self, rings: &[Rings], slots: &[Slot], assessments: &mut [Assessment]) {
        let Self { context, stubs, actors, kind, .. } = *self;
        let (table, view, now) = (stubs.table(kind), &context.view, context.clock.now());
        let (mut prospects, mut places, mut len) = ([Prospects::default()], [0; BATCH], 0);
        let reuses_occlusion = context.reuses_occlusion();
        // Each indirection is followed for all the stubs in a separate loop, so that cache misses
        // overlap.
        for (slot, assessment) in slots.iter().zip(&mut *assessments) {
            assessment.row = stubs.tiles[kind].courses[slot.block()].member[slot.row()];
        }
        for assessment in &mut *assessments {
            let member = assessment.row;
            (assessment.row, assessment.stub) =
                (stubs.store.location(member).row() as u32, stubs.handle_at(member));
        }
        for (place, &slot) in slots.iter().enumerate() {
            if let Some(coming) = assessments.get(place + PREFETCH_AHEAD) {
                table.prefetch(LIFECYCLE, coming.row as usize);
            }
            let (row, spot) = (assessments[place].row as usize, stubs.spot_in(context, kind, slot));
            let (lifecycle, Spot { cell, point, .. }) = (&table[LIFECYCLE][row], spot);
            let (block, favour) =
                (stubs.tiles[kind].block(slot.block()), actors.favour(lifecycle, &context.config));
            let mut assessment = Assessment {
                row: row as u32,
                stub: assessments[place].stub,
                fade: block.courses.fade[slot.row()],
                way: Way::from_number(block.statuses.way[slot.row()]),
                is_moving: block.speed_mps(slot.row(), now) > 0.0,
                ..Assessment::default()
            };
            let mut may_contend = (lifecycle.rank() != 0) | (lifecycle.actor != 0);
            for (index, watcher) in view.ranging_in(cell) {
                let rings = &rings[index];
                let squared = point.xy().distance_squared(rings.eye);
                assessment.is_close |= squared < rings.close_squared;
                assessment.is_kept |= rings.keep.holds(point);
                may_contend |= squared <= rings.contending_squared(favour);
                if squared < rings.memory_squared
                    && watcher.sight.sees(point, view.body_radius_m[kind])
                {
                    let was_seen =
                        || block.statuses.flags[slot.row()] & StatusFlags::SEEN.bits() != 0;
                    let is_in_sight = (reuses_occlusion && was_seen())
                        || context.has_line_of_sight(watcher, kind, point);
                    assessment.is_seen_nearby |= is_in_sight;
                    assessment.is_behind_walls |= !is_in_sight;
                }
            }
            assessment.is_seen_nearby &= !spot.is_occluded;
            if may_contend
                && self.gather((row, slot), &spot, &mut assessment, (&mut prospects[0], len))
            {
                (places[len], len) = (place, len + 1);
            }
            assessments[place] = assessment;
            if len == BATCH || (len > 0 && place + 1 == slots.len()) {
                let mut scores = [[0.0; BATCH]];
                context.simd.run(Importance {
                    prospects: &prospects,
                    range_m: self.range_m(),
                    scores: &mut scores,
                });
                for (&place, score) in places[..std::mem::take(&mut len)].iter().zip(scores[0]) {
                    let assessment = &mut assessments[place];
                    let has_actor = table[LIFECYCLE][assessment.row as usize].actor != 0;
                    let threshold = actors.thresholds[usize::from(assessment.observer)][kind];
                    assessment.score = score;
                    assessment.contends = score > 0.0 && (has_actor || score > threshold);
                }
            }
        }
    }

    /// The minimum squared distance from an observer, adjusted for the observer's scale, and that
    /// observer's index.
    #[inline(always)]
    fn nearest(&self, spot: &Spot) -> Option<(f32, usize)> {
        let Context { view, simd, .. } = self.context;
        let scaled = |index: usize| {
            let (watcher, kind) = (&view.watchers[index], self.kind);
            let scale = watcher.reach[kind].scale;
            (watcher.level_distance_squared(spot.point) / (scale * scale), index)
        };
        let has_proxy =
            || view.ranging_in(spot.cell).any(|(it, _)| view.represented_by(it).is_some());
        if let Some(eyes) = self.eyes.filter(|_| has_proxy()) {
            return Some(scaled(eyes.nearest(*simd, spot.point.xy())));
        }
        let all = view.watcher_indices(spot.cell).map(scaled);
        all.reduce(|near, next| if next.0 < near.0 { next } else { near })
    }

    /// Fills in a stub's element of the batch to be scored. Returns false if the stub cannot have
    /// an actor.
    #[inline(always)]
    fn gather(
        &self,
        (row, slot): (usize, Slot),
        spot: &Spot,
        assessment: &mut Assessment,
        (prospects, lane): (&mut Prospects, usize),
    ) -> bool {
        let Self { context: Context { view, config, .. }, streets, stubs, actors, kind, .. } =
            *self;
        let table = stubs.table(kind);
        let lifecycle = &table[LIFECYCLE][row];
        let nearest = self.nearest(spot);
        let is_eligible = lifecycle.retired().is_none() && streets.is_loaded(spot.cell);
        let Some((squared, observer)) = nearest.filter(|_| is_eligible) else { return false };
        (assessment.distance_m, assessment.observer) = (squared.sqrt(), observer as u16);
        let watcher = &view.watchers[observer];
        let offset = spot.point - watcher.sight.eye;
        let drift = (stubs.tiles[kind]
            .block(slot.block())
            .velocity(slot.row(), self.context.clock.now())
            .xy()
            - watcher.velocity)
            * config.actors.latency_seconds;
        let interest =
            view.points_of_interest.iter().map(|point| point.distance_squared(spot.point));
        (prospects.offset[0][lane], prospects.offset[1][lane], prospects.offset[2][lane]) =
            offset.into();
        (prospects.drift[0][lane], prospects.drift[1][lane]) = drift.into();
        prospects.interest_squared[lane] = interest.fold(NO_INTEREST_SQUARED, f32::min);
        // Any other nearby observer has been tested already.
        let is_hidden = config.buildings
            && !assessment.is_seen_nearby
            && (assessment.is_behind_walls
                || !self.context.has_line_of_sight(watcher, kind, spot.point));
        let exposure = if is_hidden && !lifecycle.has(LifecycleFlags::REMEMBERED) {
            HIDDEN_FAVOUR
        } else {
            1.0
        };
        prospects.favour[lane] =
            watcher.reach[kind].scale * actors.favour(lifecycle, config) * exposure;
        // A transit vehicle has its priority only so that the ledgers do not despawn it.
        let is_only_on_line = kind == Kind::Vehicle
            && lifecycle.rank() == crate::Priority::Community as u8
            && stubs.runs.of(stubs.handle(kind.at(row))).is_some();
        prospects.priority[lane] = if is_only_on_line { 0 } else { lifecycle.rank() };
        let sees = |(_, watcher): (usize, &Watcher)| {
            watcher.sight.sees(spot.point, view.body_radius_m[kind])
        };
        assessment.is_seen = assessment.is_seen_nearby
            || (!view.screen_faded
                && !spot.is_occluded
                && !is_hidden
                && view.ranging_in(spot.cell).any(sees));
        prospects.is_seen[lane] = assessment.is_seen || lifecycle.has(LifecycleFlags::REMEMBERED);
        true
    }
}
