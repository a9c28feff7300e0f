//! The rank phase: relates each stub that is due to the observers. That decides when it is next due,
//! whether it contends for an actor, and whether the retire phase should look at it.

pub(crate) mod importance;

use glam::{Vec3, Vec3Swizzles};
use throng_layouts::{LANES, Location, allocated_bytes, reserve_total};

use crate::actors::{Actors, Contender};
use crate::frame::clock::{ticks, ticks_between};
use crate::frame::fade::Fade;
use crate::frame::{Context, Population};
use crate::motion::{GRAIN, Way};
use crate::observe::{Spot, Watcher};
use crate::stubs::columns::{DUE, FADE, Marks, STANDING, TRAVEL};
use crate::stubs::{Stubs, course, kind_at};
use crate::{Gates, Handle, Kind, PerKind};
use importance::{Importance, Prospects, could_beat};

/// Further than any point of interest matters.
const NO_INTEREST_SQUARED: f32 = 1.0e12;

/// The rows between asking for memory and needing it.
const FETCH_AHEAD: usize = 16;
/// Rows that are regrouped in one step.
const MOST_STRAYS: usize = 256;

/// What the observers make of a stub.
#[derive(Clone, Copy, Debug, Default)]
struct Regard {
    score: f32,
    /// From its nearest observer, over that one's scale.
    distance_m: f32,
    observer: u16,
    is_seen: bool,
    is_seen_nearby: bool,
    is_close: bool,
    is_kept: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Ranking {
    /// The rows that may have a reason to retire.
    pub doubtful: PerKind<Vec<u32>>,
    regards: Vec<Regard>,
    /// How many stubs update every step. They are kept in the first rows.
    busy: PerKind<usize>,
    /// Some of them that are in later rows.
    strays: Vec<Handle>,
}

impl Ranking {
    pub fn reserve(&mut self, stubs: &Stubs) {
        reserve_total(&mut self.strays, MOST_STRAYS);
        for kind in Kind::ON_LANES {
            reserve_total(&mut self.doubtful[kind], stubs.table(kind).capacity());
            reserve_total(&mut self.regards, stubs.table(kind).capacity());
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.doubtful.people)
            + allocated_bytes(&self.doubtful.vehicles)
            + allocated_bytes(&self.regards)
    }

    pub fn run(
        &mut self,
        context: &Context,
        due: &PerKind<Vec<u32>>,
        population: &mut Population,
        actors: &mut Actors,
    ) {
        for kind in Kind::ON_LANES {
            self.regards.resize(due[kind].len(), Regard::default());
            let judge = Judge { context, population, actors, kind };
            context.dispatcher.map_parts(&due[kind], &mut self.regards, GRAIN, |rows, regards| {
                judge.regard_all(rows, regards)
            });

            actors.contenders[kind].clear();
            self.doubtful[kind].clear();
            let busy = std::mem::take(&mut self.busy[kind]);
            let over_budget = population.stubs.living[kind] > context.stub_allowance(kind);

            for (&row, regard) in due[kind].iter().zip(&self.regards) {
                let contends = contend(&population.stubs, actors, kind, row as usize, regard);
                if note(context, &mut population.stubs, (kind, row as usize), regard, contends)
                    || over_budget
                {
                    self.doubtful[kind].push(row);
                }
                if contends || regard.is_close {
                    self.busy[kind] += 1;
                    if row as usize >= busy && self.strays.len() < MOST_STRAYS {
                        self.strays.push(
                            population.stubs.handle(Location::new(kind as usize, row as usize)),
                        );
                    }
                }
            }
        }
    }

    /// At a safe point, moves stubs that update every step to the first rows, where they share
    /// cache lines. Scattered, each would cost a miss in every column.
    pub fn regroup(&mut self, stubs: &mut Stubs) {
        let mut searched = PerKind::both(0);
        for stub in self.strays.drain(..) {
            let Some((kind, row)) = stubs.find(stub).and_then(|at| Some((kind_at(at)?, at.row())))
            else {
                continue;
            };
            let standings = &stubs.table(kind)[STANDING];
            let mut first_rows = searched[kind]..self.busy[kind].min(row);
            if let Some(idle) = first_rows.find(|&row| !standings[row].has(Marks::EVERY_STEP)) {
                stubs.store.swap_rows(kind as usize, [idle, row]);
            }
            searched[kind] = first_rows.start;
        }
    }
}

struct Judge<'a> {
    context: &'a Context,
    population: &'a Population,
    actors: &'a Actors,
    kind: Kind,
}

impl Judge<'_> {
    fn regard_all(&self, rows: &[u32], regards: &mut [Regard]) {
        let ranges = &self.context.config.ranges;
        let range_m = if ranges.grow_to_budget { f32::MAX } else { ranges.actors_m[self.kind] };
        let (mut prospects, mut scores) = ([Prospects::default()], [[0.0; LANES]]);
        let table = self.population.stubs.table(self.kind);
        let mut coming = rows.iter().skip(FETCH_AHEAD).map(|&row| row as usize);
        for (rows, regards) in rows.chunks(LANES).zip(regards.chunks_mut(LANES)) {
            for (lane, (&row, regard)) in rows.iter().zip(&mut *regards).enumerate() {
                // Rows come due in runs, so asking for one in a few covers their cache lines.
                if let Some(coming) = coming.next().filter(|row| row.is_multiple_of(FETCH_AHEAD)) {
                    course::fetch_position(table, coming);
                }
                *regard = self.regard(row as usize, &mut prospects[0], lane);
            }
            self.context.simd.run(Importance {
                prospects: &prospects,
                range_m,
                scores: &mut scores,
            });
            regards.iter_mut().zip(scores[0]).for_each(|(regard, score)| regard.score = score);
        }
    }

    /// Relates a stub to its cell's observers, and fills in its lane of the batch to be scored.
    #[inline]
    fn regard(&self, row: usize, prospects: &mut Prospects, lane: usize) -> Regard {
        let Self { context, population, actors, kind } = *self;
        let spot = population.stubs.spot(context, kind, row);
        let mut regard = self.relate(&spot);
        let table = population.stubs.table(kind);
        let standing = &table[STANDING][row];
        let eligible = standing.retired().is_none() && population.streets.is_loaded(spot.cell);
        if regard.distance_m == f32::MAX || !eligible {
            // No favour puts it out of any range.
            prospects.favour[lane] = 0.0;
            return regard;
        }
        regard.distance_m = regard.distance_m.sqrt();
        let watcher = &context.view.watchers[usize::from(regard.observer)];
        let (scale, latency) = (watcher.reach[kind].scale, context.config.actors.latency_seconds);
        let favour = scale * actors.favour(standing, &context.config);
        if standing.rank() == 0 && standing.actor == 0 && context.view.points_of_interest.is_empty()
        {
            let nearest_m = regard.distance_m * scale - watcher.reach[kind].closing_mps * latency;
            if !could_beat(actors.thresholds[usize::from(regard.observer)][kind], nearest_m, favour)
            {
                prospects.favour[lane] = 0.0;
                return regard;
            }
        }
        let offset = spot.point - watcher.sight.eye;
        let drift = (course::velocity(table, row).xy() - watcher.velocity) * latency;
        let interest = context
            .view
            .points_of_interest
            .iter()
            .map(|point: &Vec3| point.distance_squared(spot.point));
        (prospects.offset[0][lane], prospects.offset[1][lane], prospects.offset[2][lane]) =
            offset.into();
        (prospects.drift[0][lane], prospects.drift[1][lane]) = drift.into();
        prospects.interest_squared[lane] = interest.fold(NO_INTEREST_SQUARED, f32::min);
        prospects.favour[lane] = favour;
        prospects.priority[lane] = standing.rank();
        regard.is_seen = regard.is_seen_nearby
            || context.view.watching(spot.cell).any(|(_, watcher)| self.is_seen_by(watcher, &spot));
        prospects.is_seen[lane] = regard.is_seen || standing.has(Marks::REMEMBERED);
        regard
    }

    #[inline]
    fn is_seen_by(&self, watcher: &Watcher, spot: &Spot) -> bool {
        let view = &self.context.view;
        !view.screen_faded
            && !spot.is_occluded
            && watcher.sight.sees(spot.point, view.body_radius_m[self.kind])
    }

    /// What follows from the observers alone. The distance is left squared.
    #[inline]
    fn relate(&self, spot: &Spot) -> Regard {
        let (view, kind) = (&self.context.view, self.kind);
        let memory_m = self.context.config.concealment.memory_range_m;

        let mut regard = Regard { distance_m: f32::MAX, ..Regard::default() };
        for (index, watcher) in view.watching(spot.cell) {
            let (reach, squared) =
                (&watcher.reach[kind], watcher.level_distance_squared(spot.point));
            regard.is_seen_nearby |= squared < memory_m * memory_m
                && !watcher.is_blind
                && self.is_seen_by(watcher, spot);
            regard.is_close |= squared < reach.every_step_m * reach.every_step_m;

            regard.is_kept = regard.is_kept || watcher.keeps(kind, spot.point, 0.0);
            let scaled = squared / (reach.scale * reach.scale);
            if scaled < regard.distance_m {
                (regard.distance_m, regard.observer) = (scaled, index as u16);
            }
        }
        regard
    }
}

/// Enters a stub for an actor if it has one or scores well enough, and gives whether it did.
#[inline]
fn contend(stubs: &Stubs, actors: &mut Actors, kind: Kind, row: usize, regard: &Regard) -> bool {
    let standing = &stubs.table(kind)[STANDING][row];
    let Regard { score, distance_m, observer, is_seen, .. } = *regard;
    let contends = score > 0.0
        && (standing.actor != 0 || score > actors.thresholds[usize::from(observer)][kind]);
    if contends {
        let stub = stubs.handle(Location::new(kind as usize, row));
        actors.contenders[kind].push(Contender {
            stub,
            score,
            distance_m,
            observer,
            is_seen,
            record: standing.actor,
            place: 0,
        });
    }
    contends
}

/// Writes a regard back to its stub, and gives whether that may have a reason to retire.
#[inline]
fn note(
    context: &Context,
    stubs: &mut Stubs,
    (kind, row): (Kind, usize),
    regard: &Regard,
    contends: bool,
) -> bool {
    let (clock, concealment) = (&context.clock, &context.config.concealment);
    let table = stubs.table_mut(kind);
    let travel = &table[TRAVEL][row];
    let (way, moves) = (travel.way(), travel.speed_mps > 0.0);
    let fade = table[FADE][row];
    if fade.way != Fade::NONE {
        // A fill may end before a fade that began far from where its observer has cut to.
        let cut_short =
            context.view.has_jumped && !fade.is_out() && is_unwatched(context, stubs, kind, row);
        stubs.table_mut(kind)[FADE][row] =
            if cut_short { Fade::default() } else { fade.settled(clock.beat()) };
    }

    let table = stubs.table_mut(kind);
    let standing = &mut table[STANDING][row];
    if regard.is_seen_nearby {
        standing.remembered_until = clock.after(concealment.memory_seconds);
    }
    let remembered = regard.is_seen_nearby
        || (standing.has(Marks::REMEMBERED) && !clock.has_passed(standing.remembered_until));
    standing.mark(Marks::REMEMBERED, remembered);
    let patience = ticks(concealment.stuck_seconds);
    let is_stuck = !moves
        && way != Way::Held
        && ticks_between(standing.moved_at, clock.now()) >= patience as i32;
    if moves || way == Way::Held || is_stuck {
        // A stuck stub's time is kept just long enough ago, so that it never wraps.
        standing.moved_at = clock.now().wrapping_sub(if is_stuck { patience } else { 0 });
    }
    let asked_out = standing.asked_out().is_some();
    let every_step = regard.is_close || contends || asked_out;
    standing.mark(Marks::EVERY_STEP, every_step);
    // Rows that lie together come round together, which spares the cache.
    table[DUE][row] = if every_step { clock.now() } else { clock.next_turn((row / LANES) as u32) };

    let out_of_range = !regard.is_kept && !context.gates.contains(Gates::NO_OBSERVER);
    out_of_range
        || asked_out
        || is_stuck
        || matches!(way, Way::DeadEnd | Way::Blocked)
        || (fade.is_out() && (context.view.has_jumped || fade.is_over(clock.beat())))
}

fn is_unwatched(context: &Context, stubs: &Stubs, kind: Kind, row: usize) -> bool {
    matches!(
        context.view.departure(&stubs.spot(context, kind, row)),
        crate::observe::Passage::Instant(_)
    )
}
