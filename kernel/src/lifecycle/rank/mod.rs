//! The rank phase: relates each stub that is due to the observers. That decides when it is next due,
//! whether it contends for an actor, and whether the retire phase should look at it.

mod glance;
pub(crate) mod importance;
mod regard;
mod sift;

use std::hint::select_unpredictable;

use throng_derive::Persist;
use throng_layouts::{LANES, allocated_bytes, reserve_total};

use crate::base::clock::{ticks, ticks_between};
use crate::base::fade::Fade;
use crate::lifecycle::actors::{Actors, Contender};
use crate::movement::motion::GRAIN;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::columns::{DUE, FADE, Marks, SPEED, STANDING};
use crate::state::stubs::way::Way;
use crate::state::stubs::{Stubs, kind_at};
use crate::{Gates, Handle, Kind, Limits, PerKind};
use regard::{Judge, Regard, Rings};
use sift::Sieve;

pub(crate) use regard::explain_score;

/// Rows that are regrouped in one step.
const MOST_STRAYS: usize = 256;
/// The rows between asking for memory and needing it.
const FETCH_AHEAD: usize = 16;
/// Enough turns in a round to load its steps evenly, and enough rows in one to stream.
const LEAST_TURNS: u32 = 128;
const MOST_TURN_ROWS: u32 = 1024;

#[derive(Debug, Default, Persist)]
pub(crate) struct Ranking {
    /// The rows that may have a reason to retire.
    #[persist(skip)]
    pub doubtful: PerKind<Vec<u32>>,
    #[persist(skip)]
    sieve: Sieve,
    #[persist(skip)]
    regards: Vec<Regard>,
    #[persist(skip)]
    rings: Vec<Rings>,
    /// How many stubs update every step. They are kept in the first rows.
    busy: PerKind<usize>,
    /// Some of them that are in later rows.
    strays: Vec<Handle>,
}

impl Ranking {
    pub fn reserve(&mut self, stubs: &Stubs, limits: &Limits) {
        reserve_total(&mut self.rings, limits.observers as usize);
        reserve_total(&mut self.strays, MOST_STRAYS);
        for kind in Kind::ON_LANES {
            reserve_total(&mut self.doubtful[kind], stubs.table(kind).capacity());
            self.sieve.reserve(stubs.table(kind).capacity());
            reserve_total(&mut self.regards, stubs.table(kind).capacity());
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.doubtful.people)
            + allocated_bytes(&self.doubtful.vehicles)
            + self.sieve.memory_bytes()
            + allocated_bytes(&self.regards)
            + allocated_bytes(&self.rings)
    }

    pub fn run(
        &mut self,
        context: &Context,
        due: &PerKind<Vec<u32>>,
        streets: &Streets,
        stubs: &mut Stubs,
        actors: &mut Actors,
    ) {
        for kind in Kind::ON_LANES {
            let judge = Judge { context, streets, stubs, actors, kind };
            self.rings.clear();
            self.rings.extend(judge.rings());
            let over_budget = stubs.living[kind] > context.stub_allowance(kind);
            let passed_over = self.sieve.sift(&judge, &self.rings, &due[kind], over_budget);
            let rows = &self.sieve.notable;
            self.regards.resize(rows.len(), Regard::default());
            context.dispatcher.map_parts(rows, &mut self.regards, GRAIN, |rows, regards| {
                judge.regard_all(&self.rings, rows, regards)
            });

            actors.contenders[kind].clear();
            self.doubtful[kind].clear();
            let busy = std::mem::replace(&mut self.busy[kind], passed_over);
            let shift = turn_shift(context, kind);
            self.sieve.note_the_plain(context, stubs, kind);
            for (place, (&row, regard)) in rows.iter().zip(&self.regards).enumerate() {
                let coming =
                    rows.get(place + FETCH_AHEAD).zip(self.regards.get(place + FETCH_AHEAD));
                if let Some((&row, _)) = coming.filter(|(_, regard)| regard.score > 0.0) {
                    stubs.store.fetch_handle(kind.at(row as usize));
                }
                let contends =
                    regard.score > 0.0 && contend(stubs, actors, kind, row as usize, regard);
                if note(context, stubs, (kind, row as usize, shift), regard, contends)
                    || over_budget
                {
                    self.doubtful[kind].push(row);
                }
                if contends || regard.is_close {
                    self.busy[kind] += 1;
                    if row as usize >= busy && self.strays.len() < MOST_STRAYS {
                        self.strays.push(stubs.handle(kind.at(row as usize)));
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

/// Rows that lie together come round together, which spares the cache: two to the power of this many.
#[inline]
fn turn_shift(context: &Context, kind: Kind) -> u32 {
    (context.config.budgets.stubs[kind] / LEAST_TURNS).clamp(LANES as u32, MOST_TURN_ROWS).ilog2()
}

/// Enters a stub for an actor if it has one or scores well enough, and gives whether it did.
#[inline]
fn contend(stubs: &Stubs, actors: &mut Actors, kind: Kind, row: usize, regard: &Regard) -> bool {
    let Regard { score, distance_m, observer, is_seen, .. } = *regard;
    let standing = &stubs.table(kind)[STANDING][row];
    let contends = standing.actor != 0 || score > actors.thresholds[usize::from(observer)][kind];
    if contends {
        let stub = stubs.handle(kind.at(row));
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
    (kind, row, shift): (Kind, usize, u32),
    regard: &Regard,
    contends: bool,
) -> bool {
    let (clock, concealment) = (&context.clock, &context.config.concealment);
    let table = stubs.table_mut(kind);
    let (way, moves) = (Way::of(table, row), table[SPEED][row] > 0);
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
    // Who is seen, and who stands, cannot be foretold, so these have no branches.
    standing.remembered_until = select_unpredictable(
        regard.is_seen_nearby,
        clock.after(concealment.memory_seconds),
        standing.remembered_until,
    );
    let remembered = regard.is_seen_nearby
        | (standing.has(Marks::REMEMBERED) & !clock.has_passed(standing.remembered_until));
    standing.mark(Marks::REMEMBERED, remembered);
    let (patience, is_content) =
        (ticks(concealment.stuck_seconds) as i32, moves | (way == Way::Held));
    // A stuck stub's time is kept just long enough ago, so that it never wraps.
    let stood = select_unpredictable(
        is_content,
        0,
        ticks_between(standing.moved_at, clock.now()).min(patience),
    );
    standing.moved_at = clock.now().wrapping_sub(stood as u32);
    let is_stuck = !is_content & (stood == patience);
    let asked_out = standing.asked_out().is_some();
    let every_step = regard.is_close || contends || asked_out;
    standing.mark(Marks::EVERY_STEP, every_step);
    standing.mark(Marks::CONTENDS, contends);
    table[DUE][row] = if every_step { clock.now() } else { clock.next_turn(row as u32 >> shift) };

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
        crate::state::view::Passage::Instant(_)
    )
}
