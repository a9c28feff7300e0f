//! The rank phase: relates stubs to the observers. That decides how often a block is updated, whether
//! a stub contends for an actor, and whether the retire phase should look at it.
//!
//! A block is looked at whole at its tile's turn, after a jump, and while a view sweeps past it. At its
//! other updates only its urgent stubs are: those that contend, and those that have been woken.

pub(crate) mod importance;
mod regard;
mod sift;

use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total, set_bits};

use crate::base::clock::ROUND_SECONDS;
use crate::base::fade::Fade;
use crate::lifecycle::actors::{Actors, Contender};
use crate::movement::motion::{Due, next_update};
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::Marks;
use crate::state::stubs::course::{StatusFlags, Way};
use crate::state::stubs::tiles::Slot;
use crate::state::view::Passage;
use crate::{Gates, Kind, Limits, PerKind};
pub(crate) use regard::explain_score;
use regard::{Judge, Regard, Rings};
use sift::{Sift, Sifted, Visit};

/// The blocks to sift, and the stubs to regard, that are worth a thread.
const SIFT_GRAIN: usize = 128;
const REGARD_GRAIN: usize = 128;

#[derive(Debug, Default, Persist)]
pub(crate) struct Ranking {
    /// The rows that may have a reason to retire.
    #[persist(skip)]
    pub doubtful: PerKind<Vec<u32>>,
    /// Those in the running for an actor, as they were when each was last ranked.
    pub contending: PerKind<Vec<Contender>>,
    #[persist(skip)]
    visits: Vec<Visit>,
    /// By block, its place in `visits`, if that has it there.
    #[persist(skip)]
    places: Vec<u32>,
    #[persist(skip)]
    sifted: Vec<Sifted>,
    #[persist(skip)]
    notable: Vec<Slot>,
    #[persist(skip)]
    regards: Vec<Regard>,
    #[persist(skip)]
    rings: Vec<Rings>,
}

impl Ranking {
    pub fn reserve(&mut self, stubs: &Stubs, limits: &Limits) {
        reserve_total(&mut self.rings, limits.observers as usize);
        for kind in Kind::ON_LANES {
            let (rows, blocks) = (stubs.table(kind).capacity(), stubs.tiles[kind].max_blocks());
            reserve_total(&mut self.doubtful[kind], rows);
            reserve_total(&mut self.contending[kind], rows);
            reserve_total(&mut self.notable, rows);
            reserve_total(&mut self.regards, rows);
            reserve_total(&mut self.visits, blocks);
            reserve_total(&mut self.sifted, blocks);
            self.places.resize(blocks.max(self.places.len()), 0);
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let of_kind =
            |kind| allocated_bytes(&self.doubtful[kind]) + allocated_bytes(&self.contending[kind]);
        Kind::ON_LANES.map(of_kind).iter().sum::<usize>()
            + allocated_bytes(&self.visits)
            + allocated_bytes(&self.places)
            + allocated_bytes(&self.sifted)
            + allocated_bytes(&self.notable)
            + allocated_bytes(&self.regards)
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
        for kind in Kind::ON_LANES {
            let is_over_budget = stubs.living[kind] > context.stub_allowance(kind);
            self.list_visits(context, stubs, kind, &due[kind]);
            self.regard(&Judge { context, streets, stubs, actors, kind }, is_over_budget);
            self.forget_contenders(stubs, kind);
            for (visit, sifted) in self.visits.iter().zip(&self.sifted).filter(|it| it.0.is_whole) {
                set_near(context, stubs, kind, visit.block as usize, sifted.is_near);
            }
            self.doubtful[kind].clear();
            for (&slot, regard) in self.notable.iter().zip(&self.regards) {
                let contender = regard.contender(stubs, actors, kind);
                if note(context, stubs, (kind, slot), regard, contender.is_some()) || is_over_budget
                {
                    self.doubtful[kind].push(regard.row);
                }
                self.contending[kind].extend(contender);
            }
            actors.contenders[kind].clone_from(&self.contending[kind]);
        }
    }

    fn list_visits(&mut self, context: &Context, stubs: &Stubs, kind: Kind, due: &[Due]) {
        let (Context { view, clock, config, city, .. }, tiles) = (context, &stubs.tiles[kind]);
        self.visits.clear();
        if view.has_jumped {
            let in_use = (0..tiles.headers.len()).filter(|&block| tiles.headers[block].len > 0);
            return in_use.for_each(|block| self.visit(block, true));
        }
        for &Due { cell, block } in due {
            // A stub may have left it since.
            if tiles.headers[block as usize].len > 0 {
                self.visit(block as usize, clock.is_turn(cell));
            }
        }
        // While time stands still no turn comes, and the camera may still move.
        let (is_frozen, steps) = (clock.step == 0, ROUND_SECONDS / clock.dt());
        for watcher in
            view.watchers.iter().filter(|it| is_frozen || it.sight.sweeps(&it.last_sight, steps))
        {
            for (cell, _) in
                city.cells_within(watcher.eye(), config.concealment.memory_range_m.into())
            {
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

    /// Finds the notable stubs of the blocks that are visited, and what the observers make of each.
    fn regard(&mut self, judge: &Judge, is_over_budget: bool) {
        let Judge { context, stubs, actors, kind, .. } = *judge;
        self.rings.clear();
        self.rings.extend(judge.rings());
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
        self.notable.clear();
        for (&Visit { block, is_whole }, sifted) in self.visits.iter().zip(&mut self.sifted) {
            if is_over_budget && is_whole {
                sifted.notable = ((1_u32 << tiles.headers[block as usize].len) - 1) as u16;
            }
            self.notable
                .extend(set_bits(sifted.notable.into()).map(|row| Slot::new(block as usize, row)));
        }
        self.regards.resize(self.notable.len(), Regard::default());
        context.dispatcher.map_parts(
            &self.notable,
            &mut self.regards,
            REGARD_GRAIN,
            |slots, regards| judge.regard_all(rings, slots, regards),
        );
    }

    /// Drops the contenders that are gone, and those that have just been regarded again.
    fn forget_contenders(&mut self, stubs: &Stubs, kind: Kind) {
        let mut contending = std::mem::take(&mut self.contending[kind]);
        contending.retain(|contender| {
            stubs.store.handles().is_live(contender.stub.0) && {
                let slot = stubs.slots[contender.stub.0.index()];
                let place = self.place_of(slot.block());
                place.is_none_or(|place| self.sifted[place].notable >> slot.row() & 1 == 0)
            }
        });
        self.contending[kind] = contending;
    }
}

/// Sets whether a block is updated more often than once a round.
#[inline]
fn set_near(context: &Context, stubs: &mut Stubs, kind: Kind, block: usize, is_near: bool) {
    let tiles = &mut stubs.tiles[kind];
    if std::mem::replace(&mut tiles.headers[block].is_near, is_near.into()) == 0 && is_near {
        tiles.hasten(block, next_update(&context.clock, &tiles.headers[block]));
    }
}

/// Writes a regard back to its stub, and gives whether that may have a reason to retire.
#[inline]
fn note(
    context: &Context,
    stubs: &mut Stubs,
    (kind, slot): (Kind, Slot),
    regard: &Regard,
    contends: bool,
) -> bool {
    let (clock, concealment, at) =
        (&context.clock, &context.config.concealment, kind.at(regard.row as usize));
    let Regard { way, fade, .. } = *regard;
    if fade.way != Fade::NONE {
        // A fill may end before a fade that began far from where its observer has cut to.
        let cut_short = context.view.has_jumped
            && !fade.is_out()
            && matches!(
                context.view.departure(&stubs.spot_in(context, kind, slot)),
                Passage::Instant(_)
            );
        stubs.set_fade(at, if cut_short { Fade::default() } else { fade.settled(clock.beat()) });
    }
    let standing = stubs.standing_mut(at);
    if regard.is_seen_nearby {
        standing.remembered_until = clock.after(concealment.memory_seconds);
    }
    let is_remembered = regard.is_seen_nearby
        || (standing.has(Marks::REMEMBERED) && !clock.has_passed(standing.remembered_until));
    standing.mark(Marks::REMEMBERED, is_remembered);
    standing.mark(Marks::CLOSE, regard.is_close || contends);
    standing.note_idle(
        !regard.is_moving && way != Way::Held,
        clock.now(),
        concealment.stuck_seconds,
    );
    let (is_stuck, is_asked_out) =
        (standing.is_stuck(clock.now(), concealment.stuck_seconds), standing.asked_out().is_some());

    let mut flags = StatusFlags::empty();
    flags.set(
        StatusFlags::NOTABLE,
        !standing.is_ordinary(Marks::REMEMBERED | Marks::IDLE | Marks::CLOSE),
    );
    flags.set(StatusFlags::URGENT, contends || is_asked_out);
    let stored = &mut stubs.tiles[kind].statuses[slot.block()].flags[slot.row()];
    *stored = *stored & !(StatusFlags::NOTABLE | StatusFlags::URGENT).bits() | flags.bits();
    if regard.is_close || contends || is_asked_out {
        set_near(context, stubs, kind, slot.block(), true);
    }
    (!regard.is_kept && !context.gates.contains(Gates::NO_OBSERVER))
        || is_asked_out
        || is_stuck
        || matches!(way, Way::DeadEnd | Way::Blocked)
        || (fade.is_out() && (context.view.has_jumped || fade.is_over(clock.beat())))
}
