//! The move phase. Blocks of stubs that are due are updated in three stages:
//!
//! 1. Parallel jobs propose new trajectories. They read the old state and write only their own blocks' private columns.
//! 2. Parallel jobs commit the proposals to the shared columns.
//! 3. The stepping thread applies, in order, the few changes that affect other stubs.

pub(super) mod proposal;
mod rate;

use bytemuck::Zeroable;
use throng_layouts::{Lender, Loans, allocated_bytes, prefetch, prefetch_all, reserve_total};

use super::routes::Routes;
use super::{Lookout, Traffic, driving, walking};
use crate::base::timers::find_expired;
use crate::city::area::PathFinder;
use crate::state::Context;
use crate::state::junctions::Turn;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::stubs::storage::SortScratch;
use crate::{Handle, Kind, PerKind};
use proposal::{Commit, Proposal};
pub(crate) use rate::next_update;
use rate::wake_near_bodies;
pub(super) use rate::{bounds_seconds, interval_seconds};

/// Minimum number of blocks per thread: for the update, and for the commit.
const UPDATE_GRAIN: usize = 24;
const COMMIT_GRAIN: usize = 96;
/// Maximum number of blocks that go through the three stages together. This bounds the memory for proposals.
const MAX_BATCH: usize = 2048;
/// A tile of people is sorted once in this many rounds.
const SORT_ROUNDS: u32 = 16;
/// An unused block's timer is set this far ahead, well short of the clock's wraparound.
const IDLE_SECONDS: f32 = 600.0;

/// A block that is updated in this step. These sort by tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Due {
    pub cell: u32,
    pub block: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Motion {
    pub due: PerKind<Vec<Due>>,
    expired: Vec<u32>,
    proposals: Vec<Proposal>,
    /// The handle indices of the stubs that entered another cell in this step.
    pub migrants: PerKind<Vec<u32>>,
    loans: [Loans; 2],
    sorting: SortScratch,
    pub finder: PathFinder,
}

impl Motion {
    pub fn reserve(&mut self, stubs: &Stubs) {
        for kind in Kind::ON_LANES {
            let blocks = stubs.tiles[kind].max_blocks();
            reserve_total(&mut self.due[kind], blocks);
            reserve_total(&mut self.expired, blocks);
            reserve_total(&mut self.proposals, blocks.min(MAX_BATCH));
            reserve_total(&mut self.migrants[kind], stubs.table(kind).capacity());
            self.loans.iter_mut().for_each(|loans| loans.reserve(blocks));
        }
        reserve_total(&mut self.sorting.people, stubs.table(Kind::Person).capacity());
        reserve_total(&mut self.sorting.blocks, stubs.tiles.people.max_blocks());
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.due.people)
            + allocated_bytes(&self.due.vehicles)
            + allocated_bytes(&self.expired)
            + allocated_bytes(&self.proposals)
            + allocated_bytes(&self.migrants.people)
            + allocated_bytes(&self.migrants.vehicles)
            + self.loans.iter().map(Loans::memory_bytes).sum::<usize>()
            + allocated_bytes(&self.sorting.people)
            + allocated_bytes(&self.sorting.blocks)
            + self.finder.memory_bytes()
    }

    /// Pedestrians move first, so that no vehicle is granted a crossing that a pedestrian has just stepped on to.
    pub fn run(
        &mut self,
        context: &Context,
        traffic: &mut Traffic,
        routes: &Routes,
        halted_buses: &mut Vec<Handle>,
        report: &mut Report,
    ) {
        // Searches follow the links between headers. Prefetching all headers in order is cheaper than those misses.
        Kind::ON_LANES.iter().for_each(|&kind| prefetch_all(&traffic.stubs.tiles[kind].headers));
        wake_near_bodies(context, &mut traffic.stubs.tiles.people);
        self.finder.work = 0;
        traffic.junctions.strays.expire(Turn::now(&context.clock));
        for kind in Kind::ON_LANES {
            self.find_due(context, traffic.stubs, kind, report);
            if context.clock.step == 0 {
                continue;
            }
            if kind == Kind::Person {
                self.sort_tiles(context, traffic.stubs);
            }
            for due in self.due[kind].chunks(MAX_BATCH) {
                self.proposals.resize_with(due.len().max(self.proposals.len()), Proposal::zeroed);
                let (proposals, loans) = (&mut self.proposals[..due.len()], &mut self.loans);
                propose(context, traffic, routes, (kind, due), proposals, &mut loans[0]);
                commit(context, traffic.stubs, (kind, due), proposals, loans);
                let (batch, migrants) = ((due, &*proposals), &mut self.migrants[kind]);
                match kind {
                    Kind::Person => {
                        walking::settle(context, traffic, batch, migrants);
                        walking::plan_trips(context, traffic, routes, batch, &mut self.finder);
                    }
                    Kind::Vehicle => {
                        driving::settle(context, traffic, routes, batch, migrants, halted_buses)
                    }
                }
                let attended = proposals.iter().map(|proposal| proposal.attended.count_ones());
                report.stats.stubs_steered += attended.sum::<u32>();
            }
            for &member in &self.migrants[kind] {
                traffic.stubs.migrate(context, kind, traffic.stubs.slots[member as usize]);
            }
        }
    }

    /// Lists the due blocks without moving them. For a replica, whose stubs follow the server's trajectories.
    pub fn list_due(&mut self, context: &Context, stubs: &mut Stubs, report: &mut Report) {
        Kind::ON_LANES.into_iter().for_each(|kind| self.find_due(context, stubs, kind, report));
        if context.clock.step > 0 {
            self.sort_tiles(context, stubs);
        }
    }

    fn find_due(&mut self, context: &Context, stubs: &mut Stubs, kind: Kind, report: &mut Report) {
        let (tiles, due, clock) = (&mut stubs.tiles[kind], &mut self.due[kind], &context.clock);
        find_expired(context.simd, &tiles.due, clock.now(), &mut self.expired);
        due.clear();
        self.migrants[kind].clear();
        tiles.with_urgent_arrivals.clear();
        for &block in &self.expired {
            let header = &tiles.headers[block as usize];
            if header.len == 0 {
                tiles.due[block as usize] = clock.after(IDLE_SECONDS);
                continue;
            }
            due.push(Due { cell: header.cell, block });
            if clock.step > 0 {
                tiles.due[block as usize] = next_update(clock, header);
                report.stats.stubs_updated += u32::from(header.len);
            }
        }
        due.sort_unstable_by_key(|due| u64::from(due.cell) << 32 | u64::from(due.block));
    }

    fn sort_tiles(&mut self, context: &Context, stubs: &mut Stubs) {
        let clock = &context.clock;
        for tile in self.due.people.chunk_by(|a, b| a.cell == b.cell).filter(|it| it.len() > 1) {
            let cell = tile[0].cell;
            if clock.is_turn_of(SORT_ROUNDS, cell)
                && stubs.tiles.people.blocks_in(cell as usize).count() == tile.len()
            {
                stubs.sort_tile(cell as usize, clock.before(), &mut self.sorting);
            }
        }
    }
}

/// Prefetches the lanes of the tiles that a job will soon reach, given that it is at block `place`. One sequential
/// sweep over all their lanes is cheaper than chasing a few pointers into them.
#[inline]
pub(super) fn prefetch_ahead(lookout: &Lookout, kind: Kind, due: &[Due], place: usize) {
    let (city, stride) = (&*lookout.context.city, if kind == Kind::Person { 4 } else { 2 });
    let starting_at = |place: usize| {
        let cell = due.get(place).filter(|it| it.cell != due[place - 1].cell)?.cell;
        Some(&city.cells[cell as usize])
    };
    starting_at(place + 2 * stride).inspect(|&cell| prefetch(cell));
    if let Some(cell) = starting_at(place + stride) {
        cell.prefetch_lanes(kind);
        lookout.junctions.prefetch(city, cell.id, 0..cell.lanes.len());
        if kind == Kind::Vehicle {
            prefetch_all(&cell.fragments.track[cell.fragments_of(kind)]);
        }
    }
}

/// One job's share of a batch.
pub(super) struct Job<'a, Own> {
    pub lookout: Lookout<'a>,
    pub routes: &'a Routes,
    pub due: &'a [Due],
    pub own: &'a Lender<'a, Own>,
    pub proposals: &'a mut [Proposal],
}

fn propose(
    context: &Context,
    traffic: &mut Traffic,
    routes: &Routes,
    (kind, due): (Kind, &[Due]),
    proposals: &mut [Proposal],
    loans: &mut Loans,
) {
    // Take the private columns out, so that the jobs can share a reference to everything else.
    macro_rules! run {
        ($pool:ident) => {{
            let mut pool = std::mem::take(&mut traffic.stubs.$pool);
            let (lookout, own) =
                (traffic.at(context, context.clock.before()), loans.lend(&mut pool));
            context.dispatcher.map_parts(due, proposals, UPDATE_GRAIN, |due, proposals| {
                context.simd.run(Job { lookout, routes, due, own: &own, proposals })
            });
            traffic.stubs.$pool = pool;
        }};
    }
    match kind {
        Kind::Person => run!(walkers),
        Kind::Vehicle => run!(drivers),
    }
}

fn commit(
    context: &Context,
    stubs: &mut Stubs,
    (kind, due): (Kind, &[Due]),
    proposals: &[Proposal],
    [course_loans, status_loans]: &mut [Loans; 2],
) {
    let (tiles, since) = (&mut stubs.tiles[kind], context.clock.before());
    let courses = &course_loans.lend(&mut tiles.courses);
    let statuses = &status_loans.lend(&mut tiles.statuses);
    let len = context.dispatcher.part_len(due.len(), COMMIT_GRAIN);
    context.dispatcher.for_each_part(due.chunks(len).zip(proposals.chunks(len)), |part| {
        context.simd.run(Commit { kind, since, due: part.0, proposals: part.1, courses, statuses })
    });
    for (due, proposal) in due.iter().zip(proposals) {
        let header = &mut tiles.headers[due.block as usize];
        (header.bounds, header.is_crowded) = (proposal.bounds, (proposal.crowded != 0).into());
    }
}
