//! What the observers make of each notable stub. For most, a few rings round each observer tell all.
//! Only those that may deserve an actor are gathered to be scored.

use glam::{Vec2, Vec3Swizzles};
use throng_layouts::{LANES, greater};

use super::importance::{HALF_SCORE_M, Importance, Prospects};
use crate::Kind;
use crate::base::fade::Fade;
use crate::lifecycle::actors::{Actors, Contender};
use crate::lifecycle::score::Score;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{Marks, STANDING};
use crate::state::stubs::course::Way;
use crate::state::stubs::tiles::Slot;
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
    /// Its row in its table, and what was read of its block on the way.
    pub row: u32,
    pub fade: Fade,
    pub way: Way,
    pub is_moving: bool,
}

impl Regard {
    /// Its entry for an actor, if it has one or scores well enough.
    #[inline]
    pub fn contender(&self, stubs: &Stubs, actors: &Actors, kind: Kind) -> Option<Contender> {
        let Self { score, distance_m, observer, is_seen, row, .. } = *self;
        let (at, threshold) =
            (kind.at(row as usize), || actors.thresholds[usize::from(observer)][kind]);
        let record = stubs.standing(at).actor;
        (score > 0.0 && (record != 0 || score > threshold())).then(|| Contender {
            stub: stubs.handle(at),
            score,
            distance_m,
            observer,
            is_seen,
            record,
            place: 0,
        })
    }
}

/// The distances from one observer that matter to one kind, in one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Rings {
    pub eye: Vec2,
    pub keep: Keep,
    pub close_squared: f32,
    /// Zero if nothing that it sees counts.
    memory_squared: f32,
    /// A background stub may contend within the first of these, plus the second by its favour.
    contending_m: [f32; 2],
}

impl Rings {
    /// The squared distance beyond which a stub of this weight is not close, remembered or a contender.
    #[inline(always)]
    pub fn matters_squared(&self, weight: f32) -> f32 {
        let contending_m = self.contending_m[0] + self.contending_m[1] * weight;
        greater(greater(self.close_squared, self.memory_squared), contending_m * contending_m)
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
                close_squared: reach.close_m * reach.close_m,
                memory_squared: memory_m * memory_m,
                contending_m: [
                    reach.closing_mps * config.actors.latency_seconds,
                    (HALF_SCORE_M * (1.0 - threshold) / threshold).min(self.range_m())
                        * reach.scale,
                ],
            }
        })
    }

    pub fn regard_all(&self, rings: &[Rings], slots: &[Slot], regards: &mut [Regard]) {
        let Self { context, stubs, actors, kind, .. } = *self;
        let (table, view, now) = (stubs.table(kind), &context.view, context.clock.now());
        let (mut prospects, mut places, mut len) = ([Prospects::default()], [0; LANES], 0);
        for (&slot, regard) in slots.iter().zip(&mut *regards) {
            let row = stubs.row_of(kind, slot);
            table.fetch(STANDING, row);
            regard.row = row as u32;
        }
        for (place, &slot) in slots.iter().enumerate() {
            let (row, spot) = (regards[place].row as usize, stubs.spot_in(context, kind, slot));
            let (standing, Spot { cell, point, .. }) = (&table[STANDING][row], spot);
            let (block, favour) =
                (stubs.tiles[kind].block(slot.block()), actors.favour(standing, &context.config));
            let mut regard = Regard {
                row: row as u32,
                fade: block.courses.fade[slot.row()],
                way: Way::from_number(block.statuses.way[slot.row()]),
                is_moving: block.speed_mps(slot.row(), now) > 0.0,
                ..Regard::default()
            };
            let mut may_contend = (standing.rank() != 0) | (standing.actor != 0);
            for (index, watcher) in view.watching(cell) {
                let rings = &rings[index];
                let squared = point.xy().distance_squared(rings.eye);
                let contending_m = rings.contending_m[0] + rings.contending_m[1] * favour;
                regard.is_close |= squared < rings.close_squared;
                regard.is_kept |= rings.keep.holds(point);
                may_contend |= squared <= contending_m * contending_m;
                if squared < rings.memory_squared {
                    regard.is_seen_nearby |= watcher.sight.sees(point, view.body_radius_m[kind]);
                }
            }
            regard.is_seen_nearby &= !spot.is_occluded;
            if may_contend && self.gather(row, &spot, &mut regard, (&mut prospects[0], len)) {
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
        let drift = (stubs.velocity(kind.at(row), self.context.clock.now()).xy()
            - watcher.velocity)
            * config.actors.latency_seconds;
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
