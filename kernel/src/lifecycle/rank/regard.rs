//! What the observers make of each notable stub. For most, a few rings round each observer tell all.
//! Only those that may deserve an actor are gathered to be scored.

use glam::{Vec2, Vec3Swizzles};
use throng_layouts::LANES;

use super::importance::{HALF_SCORE_M, Importance, Prospects};
use super::nearest::Eyes;

use crate::base::clock::ROUND_SECONDS;
use crate::base::fade::Fade;
use crate::lifecycle::actors::{Actors, Contender};
use crate::lifecycle::score::Score;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{Marks, STANDING};
use crate::state::stubs::course::{StatusFlags, Way};
use crate::state::stubs::tiles::Slot;
use crate::state::view::{Keep, Spot, Watcher};
use crate::{Handle, Kind};

/// Further than any point of interest matters.
const NO_INTEREST_SQUARED: f32 = 1.0e12;
/// One that walls hide from the observers near it counts as four times as far.
const HIDDEN_FAVOUR: f32 = 0.25;

/// The stubs between a prefetch and its use.
const PREFETCH_AHEAD: usize = 6;

/// What the observers make of a stub.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Regard {
    pub score: f32,
    /// From its nearest observer, over that one's scale. Like the next two, it is known only with a score.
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
    /// Its row in its table, and what was read of its block on the way.
    pub row: u32,
    pub fade: Fade,
    pub way: Way,
    pub is_moving: bool,
}

impl Regard {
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
    /// Zero if nothing that it sees counts.
    pub memory_squared: f32,
    /// A background stub may soon contend within the first of these, plus the second by its favour.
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
    let (mut regard, mut prospects) = (Regard::default(), Prospects::default());
    let spot = stubs.spot(context, kind, row);
    judge.gather((row, stubs.slot(kind, row)), &spot, &mut regard, (&mut prospects, 0)).then(|| {
        Score {
            observer: regard.observer.into(),
            threshold: actors
                .thresholds
                .get(usize::from(regard.observer))
                .map_or(0.0, |it| it[kind]),
            ..prospects.terms(0, judge.range_m())
        }
    })
}

impl Judge<'_> {
    fn range_m(&self) -> f32 {
        let ranges = &self.context.config.ranges;
        if ranges.grow_to_budget { f32::MAX } else { ranges.actors_m[self.kind] }
    }

    /// Lists the rings by observer. Those of a large group's first observer are its proxy's.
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

    pub fn regard_all(&self, rings: &[Rings], slots: &[Slot], regards: &mut [Regard]) {
        let Self { context, stubs, actors, kind, .. } = *self;
        let (table, view, now) = (stubs.table(kind), &context.view, context.clock.now());
        let (mut prospects, mut places, mut len) = ([Prospects::default()], [0; LANES], 0);
        let trusts_sight = context.trusts_sight();
        // Each link is followed for all the stubs in a loop of its own, so that cache misses overlap.
        for (slot, regard) in slots.iter().zip(&mut *regards) {
            regard.row = stubs.tiles[kind].courses[slot.block()].member[slot.row()];
        }
        for regard in &mut *regards {
            let member = regard.row;
            (regard.row, regard.stub) =
                (stubs.store.location(member).row() as u32, stubs.handle_at(member));
        }
        for (place, &slot) in slots.iter().enumerate() {
            if let Some(coming) = regards.get(place + PREFETCH_AHEAD) {
                table.fetch(STANDING, coming.row as usize);
            }
            let (row, spot) = (regards[place].row as usize, stubs.spot_in(context, kind, slot));
            let (standing, Spot { cell, point, .. }) = (&table[STANDING][row], spot);
            let (block, favour) =
                (stubs.tiles[kind].block(slot.block()), actors.favour(standing, &context.config));
            let mut regard = Regard {
                row: row as u32,
                stub: regards[place].stub,
                fade: block.courses.fade[slot.row()],
                way: Way::from_number(block.statuses.way[slot.row()]),
                is_moving: block.speed_mps(slot.row(), now) > 0.0,
                ..Regard::default()
            };
            let mut may_contend = (standing.rank() != 0) | (standing.actor != 0);
            for (index, watcher) in view.ranging_in(cell) {
                let rings = &rings[index];
                let squared = point.xy().distance_squared(rings.eye);
                regard.is_close |= squared < rings.close_squared;
                regard.is_kept |= rings.keep.holds(point);
                may_contend |= squared <= rings.contending_squared(favour);
                if squared < rings.memory_squared
                    && watcher.sight.sees(point, view.body_radius_m[kind])
                {
                    let was_seen =
                        || block.statuses.flags[slot.row()] & StatusFlags::SEEN.bits() != 0;
                    let is_in_sight = (trusts_sight && was_seen())
                        || context.has_line_of_sight(watcher, kind, point);
                    regard.is_seen_nearby |= is_in_sight;
                    regard.is_behind_walls |= !is_in_sight;
                }
            }
            regard.is_seen_nearby &= !spot.is_occluded;
            if may_contend && self.gather((row, slot), &spot, &mut regard, (&mut prospects[0], len))
            {
                (places[len], len) = (place, len + 1);
            }
            regards[place] = regard;
            if len == LANES || (len > 0 && place + 1 == slots.len()) {
                let mut scores = [[0.0; LANES]];
                context.simd.run(Importance {
                    prospects: &prospects,
                    range_m: self.range_m(),
                    scores: &mut scores,
                });
                for (&place, score) in places[..std::mem::take(&mut len)].iter().zip(scores[0]) {
                    let regard = &mut regards[place];
                    let has_actor = table[STANDING][regard.row as usize].actor != 0;
                    let threshold = actors.thresholds[usize::from(regard.observer)][kind];
                    regard.score = score;
                    regard.contends = score > 0.0 && (has_actor || score > threshold);
                }
            }
        }
    }

    /// The least squared distance from an observer, over that one's scale, and the observer's index.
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

    /// Fills in a stub's lane of the batch to be scored, if it can have an actor at all.
    #[inline(always)]
    fn gather(
        &self,
        (row, slot): (usize, Slot),
        spot: &Spot,
        regard: &mut Regard,
        (prospects, lane): (&mut Prospects, usize),
    ) -> bool {
        let Self { context: Context { view, config, .. }, streets, stubs, actors, kind, .. } =
            *self;
        let table = stubs.table(kind);
        let standing = &table[STANDING][row];
        let nearest = self.nearest(spot);
        let is_eligible = standing.retired().is_none() && streets.is_loaded(spot.cell);
        let Some((squared, observer)) = nearest.filter(|_| is_eligible) else { return false };
        (regard.distance_m, regard.observer) = (squared.sqrt(), observer as u16);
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
        // Any other observer that is near has been asked already.
        let is_hidden = config.buildings
            && !regard.is_seen_nearby
            && (regard.is_behind_walls
                || !self.context.has_line_of_sight(watcher, kind, spot.point));
        let exposure =
            if is_hidden && !standing.has(Marks::REMEMBERED) { HIDDEN_FAVOUR } else { 1.0 };
        prospects.favour[lane] =
            watcher.reach[kind].scale * actors.favour(standing, config) * exposure;
        // A line's vehicle has its priority only so that the ledgers leave it alone.
        let is_only_on_line = kind == Kind::Vehicle
            && standing.rank() == crate::Priority::Community as u8
            && stubs.runs.of(stubs.handle(kind.at(row))).is_some();
        prospects.priority[lane] = if is_only_on_line { 0 } else { standing.rank() };
        let sees = |(_, watcher): (usize, &Watcher)| {
            watcher.sight.sees(spot.point, view.body_radius_m[kind])
        };
        regard.is_seen = regard.is_seen_nearby
            || (!view.screen_faded
                && !spot.is_occluded
                && !is_hidden
                && view.ranging_in(spot.cell).any(sees));
        prospects.is_seen[lane] = regard.is_seen || standing.has(Marks::REMEMBERED);
        true
    }
}
