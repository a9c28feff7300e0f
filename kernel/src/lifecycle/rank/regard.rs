//! What the observers make of each stub that is due. For most, a few rings round each observer tell
//! all. Only those that may deserve an actor are gathered to be scored.

use glam::{Vec2, Vec3Swizzles};
use throng_layouts::LANES;

use super::importance::{HALF_SCORE_M, Importance, Prospects};
use crate::Kind;
use crate::lifecycle::actors::Actors;
use crate::lifecycle::score::Score;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::columns::{FRAGMENT, Marks, STANDING};
use crate::state::stubs::{Stubs, course};
use crate::state::view::{Keep, Spot, Watcher};

/// Further than any point of interest matters.
const NO_INTEREST_SQUARED: f32 = 1.0e12;

/// What the observers make of a stub.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Regard {
    pub score: f32,
    /// From its nearest observer, over that one's scale. Like the next two, it is known only with a score.
    pub distance_m: f32,
    pub observer: u16,
    pub is_seen: bool,
    pub is_seen_nearby: bool,
    pub is_close: bool,
    pub is_kept: bool,
}

/// The distances from one observer that matter to one kind, in one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Rings {
    eye: Vec2,
    pub keep: Keep,
    every_step_squared: f32,
    /// Zero if nothing that it sees counts.
    memory_squared: f32,
    /// A background stub may contend within the first of these, plus the second by its favour.
    contending_m: [f32; 2],
}

impl Rings {
    /// Whether a stub of this weight, and with no actor, is within any ring but the one that keeps it.
    #[inline(always)]
    pub fn may_matter(&self, point: Vec2, weight: f32) -> bool {
        let contending_m = self.contending_m[0] + self.contending_m[1] * weight;
        let squared = point.distance_squared(self.eye);
        (squared < self.every_step_squared)
            | (squared < self.memory_squared)
            | (squared <= contending_m * contending_m)
    }
}

pub(super) struct Judge<'a> {
    pub context: &'a Context,
    pub streets: &'a Streets,
    pub stubs: &'a Stubs,
    pub actors: &'a Actors,
    pub kind: Kind,
}

/// The score that the rank phase would give a stub now.
pub(crate) fn explain_score(
    context: &Context,
    streets: &Streets,
    stubs: &Stubs,
    actors: &Actors,
    (kind, row): (Kind, usize),
) -> Option<Score> {
    let judge = Judge { context, streets, stubs, actors, kind };
    let (mut regard, mut prospects) = (Regard::default(), Prospects::default());
    let spot = stubs.spot(context, kind, row);
    judge.gather(row, &spot, &mut regard, (&mut prospects, 0)).then(|| Score {
        observer: regard.observer.into(),
        threshold: actors.thresholds.get(usize::from(regard.observer)).map_or(0.0, |it| it[kind]),
        ..prospects.terms(0, judge.range_m())
    })
}

impl Judge<'_> {
    fn range_m(&self) -> f32 {
        let ranges = &self.context.config.ranges;
        if ranges.grow_to_budget { f32::MAX } else { ranges.actors_m[self.kind] }
    }

    /// Each observer's.
    pub fn rings(&self) -> impl Iterator<Item = Rings> {
        let Self { context: Context { view, config, .. }, actors, kind, .. } = *self;
        view.watchers.iter().zip(&actors.thresholds).map(move |(watcher, threshold)| {
            let (reach, is_blind) = (&watcher.reach[kind], watcher.is_blind || view.screen_faded);
            let memory_m = if is_blind { 0.0 } else { config.concealment.memory_range_m };
            let threshold = if view.points_of_interest.is_empty() { threshold[kind] } else { 0.0 };
            Rings {
                eye: watcher.sight.eye.xy(),
                keep: watcher.keep(kind, 0.0),
                every_step_squared: reach.every_step_m * reach.every_step_m,
                memory_squared: memory_m * memory_m,
                contending_m: [
                    reach.closing_mps * config.actors.latency_seconds,
                    (HALF_SCORE_M * (1.0 - threshold) / threshold).min(self.range_m())
                        * reach.scale,
                ],
            }
        })
    }

    pub fn regard_all(&self, rings: &[Rings], rows: &[u32], regards: &mut [Regard]) {
        let Self { context, stubs, actors, kind, .. } = *self;
        let (table, view, now) = (stubs.table(kind), &context.view, context.clock.now());
        let (fragments, standings) = (&table[FRAGMENT], &table[STANDING]);
        let (mut prospects, mut places, mut len) = ([Prospects::default()], [0; LANES], 0);
        for (place, &row) in rows.iter().enumerate() {
            let row = row as usize;
            let (fragment, standing) = (fragments[row], &standings[row]);
            let local = course::local_point(table, row, course::offset(table, row, now));
            let point = fragment.cell().coarse_origin().extend(0.0) + local;
            let (cell, favour) = (
                context.city.cell_index(fragment.cell()),
                actors.favour(standing, &context.config),
            );
            let mut regard = Regard::default();
            let mut may_contend = (standing.rank() != 0) | (standing.actor != 0);
            for (index, watcher) in view.watching(cell) {
                let rings = &rings[index];
                let squared = point.xy().distance_squared(rings.eye);
                let contending_m = rings.contending_m[0] + rings.contending_m[1] * favour;
                regard.is_close |= squared < rings.every_step_squared;
                regard.is_kept |= rings.keep.holds(point);
                may_contend |= squared <= contending_m * contending_m;
                if squared < rings.memory_squared {
                    regard.is_seen_nearby |= watcher.sight.sees(point, view.body_radius_m[kind]);
                }
            }
            let is_occluded = view.is_occluded(fragment, || stubs.handle(kind.at(row)));
            regard.is_seen_nearby &= !is_occluded;
            let spot = Spot { kind, cell, fragment, point, is_occluded };
            if may_contend && self.gather(row, &spot, &mut regard, (&mut prospects[0], len)) {
                (places[len], len) = (place, len + 1);
            }
            regards[place] = regard;
            if len == LANES || (len > 0 && place + 1 == rows.len()) {
                let mut scores = [[0.0; LANES]];
                context.simd.run(Importance {
                    prospects: &prospects,
                    range_m: self.range_m(),
                    scores: &mut scores,
                });
                for (&place, score) in places[..std::mem::take(&mut len)].iter().zip(scores[0]) {
                    regards[place].score = score;
                }
            }
        }
    }

    /// Fills in a stub's lane of the batch to be scored, if it can have an actor at all.
    #[inline(always)]
    fn gather(
        &self,
        row: usize,
        spot: &Spot,
        regard: &mut Regard,
        (prospects, lane): (&mut Prospects, usize),
    ) -> bool {
        let Self { context: Context { view, config, .. }, streets, stubs, actors, kind } = *self;
        let table = stubs.table(kind);
        let standing = &table[STANDING][row];
        let scaled = |(index, watcher): (usize, &Watcher)| {
            (
                watcher.level_distance_squared(spot.point)
                    / (watcher.reach[kind].scale * watcher.reach[kind].scale),
                index,
            )
        };
        let nearest = view
            .watching(spot.cell)
            .map(scaled)
            .reduce(|near, next| if next.0 < near.0 { next } else { near });
        let is_eligible = standing.retired().is_none() && streets.is_loaded(spot.cell);
        let Some((squared, observer)) = nearest.filter(|_| is_eligible) else { return false };
        (regard.distance_m, regard.observer) = (squared.sqrt(), observer as u16);
        let watcher = &view.watchers[observer];
        let offset = spot.point - watcher.sight.eye;
        let drift =
            (course::velocity(table, row).xy() - watcher.velocity) * config.actors.latency_seconds;
        let interest =
            view.points_of_interest.iter().map(|point| point.distance_squared(spot.point));
        (prospects.offset[0][lane], prospects.offset[1][lane], prospects.offset[2][lane]) =
            offset.into();
        (prospects.drift[0][lane], prospects.drift[1][lane]) = drift.into();
        prospects.interest_squared[lane] = interest.fold(NO_INTEREST_SQUARED, f32::min);
        prospects.favour[lane] = watcher.reach[kind].scale * actors.favour(standing, config);
        prospects.priority[lane] = standing.rank();
        let sees = |(_, watcher): (usize, &Watcher)| {
            watcher.sight.sees(spot.point, view.body_radius_m[kind])
        };
        regard.is_seen = regard.is_seen_nearby
            || (!view.screen_faded && !spot.is_occluded && view.watching(spot.cell).any(sees));
        prospects.is_seen[lane] = regard.is_seen || standing.has(Marks::REMEMBERED);
        true
    }
}
