//! The move phase. Stubs that are due look ahead and propose a speed, in parallel; the proposals are
//! committed in order; then those whose course ended within the step are carried on.

mod ahead;
pub(crate) mod follow;
mod turn;

use glam::DVec3;
use throng_layouts::{LANES, Location, allocated_bytes, prefetch, reserve_total};

use crate::city::LaneId;
use crate::frame::clock::ROUND_SECONDS;
use crate::frame::report::Report;
use crate::frame::timers::find_expired;
use crate::frame::{Context, Population};
use crate::stubs::columns::{DUE, Marks, STANDING, TRAVEL, UNTIL};
use crate::stubs::{Stubs, course};
use crate::walking::Walking;
use crate::{Handle, Kind, PerKind};
use ahead::Lookout;
pub(crate) use ahead::Way;
use follow::{Follow, MANNER, Outlooks};

/// Rows that are worth a thread.
pub(crate) const GRAIN: usize = 32 * LANES;

#[derive(Clone, Copy, Debug)]
struct Proposal {
    offset_m: f32,
    speed_mps: f32,
    limit_m: f32,
    next_lane: LaneId,
    way: Way,
}

/// Where a stub was a step ago, kept when its course no longer tells.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trace {
    pub stub: Handle,
    pub position: DVec3,
    pub heading: u16,
}

#[derive(Debug, Default)]
pub(crate) struct Motion {
    /// The rows that are updated in this step, in order.
    pub due: PerKind<Vec<u32>>,
    pub traces: PerKind<Vec<Trace>>,
    walking: Walking,
    proposals: Vec<Proposal>,
    ended: Vec<u32>,
}

impl Motion {
    pub fn reserve(&mut self, stubs: &Stubs) {
        self.walking.reserve(stubs);
        for kind in Kind::ON_LANES {
            let capacity = stubs.table(kind).capacity();
            reserve_total(&mut self.due[kind], capacity);
            reserve_total(&mut self.traces[kind], capacity);
            reserve_total(&mut self.proposals, capacity);
            reserve_total(&mut self.ended, capacity);
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let of_kind = |kind| allocated_bytes(&self.due[kind]) + allocated_bytes(&self.traces[kind]);
        Kind::ON_LANES.map(of_kind).iter().sum::<usize>()
            + self.walking.memory_bytes()
            + allocated_bytes(&self.proposals)
            + allocated_bytes(&self.ended)
    }

    pub fn run(&mut self, context: &Context, population: &mut Population, report: &mut Report) {
        for kind in Kind::ON_LANES {
            self.find_due(context, &population.stubs, kind);
            self.traces[kind].clear();
            if context.clock.step > 0 {
                if kind == Kind::Person {
                    self.walking.run(context, population, &self.due.people);
                } else {
                    self.choose_speeds(context, population, kind);
                    self.carry_on(context, population, kind);
                }
                report.stats.stubs_updated += self.due[kind].len() as u32;
            }
        }
    }

    fn find_due(&mut self, context: &Context, stubs: &Stubs, kind: Kind) {
        let (table, due) = (stubs.table(kind), &mut self.due[kind]);
        if context.view.has_jumped {
            due.clear();
            due.extend(0..table.len() as u32);
        } else {
            find_expired(context.simd, table.batches(DUE), table.len(), context.clock.now(), due);
        }
    }

    fn choose_speeds(&mut self, context: &Context, population: &mut Population, kind: Kind) {
        let (due, time) = (&self.due[kind], context.clock.before());
        let unset = Proposal {
            offset_m: 0.0,
            speed_mps: 0.0,
            limit_m: 0.0,
            next_lane: LaneId::NONE,
            way: Way::Open,
        };
        self.proposals.resize(due.len(), unset);
        let lookout =
            Lookout { context, population, kind, table: population.stubs.table(kind), time };
        context.dispatcher.map_parts(due, &mut self.proposals, GRAIN, |rows, proposals| {
            propose(&lookout, rows, proposals)
        });

        let table = population.stubs.table_mut(kind);
        for (&row, proposal) in due.iter().zip(&self.proposals) {
            let travel = &mut table[TRAVEL][row as usize];
            (travel.speed_mps, travel.limit_m) = (proposal.speed_mps, proposal.limit_m);
            (travel.next_lane, travel.way) = (proposal.next_lane, proposal.way as u8);
            course::set_going(table, row as usize, proposal.offset_m, time);
        }
    }

    fn carry_on(&mut self, context: &Context, population: &mut Population, kind: Kind) {
        let table = population.stubs.table(kind);
        find_expired(
            context.simd,
            table.batches(UNTIL),
            table.len(),
            context.clock.now(),
            &mut self.ended,
        );
        for row in self.ended.iter().map(|&row| row as usize) {
            let table = population.stubs.table(kind);
            self.traces[kind].push(Trace {
                stub: population.stubs.handle(Location::new(kind as usize, row)),
                position: course::position(table, row, context.clock.before()),
                heading: course::heading(table, row, context.clock.before()),
            });
            turn::carry_on(context, population, kind, row);
        }
    }
}

fn propose(lookout: &Lookout, rows: &[u32], proposals: &mut [Proposal]) {
    let Lookout { context, table, kind, time, .. } = *lookout;
    let (travels, standings) = (&table[TRAVEL], &table[STANDING]);
    let (mut outlooks, mut speeds) = (Outlooks::default(), [0.0; LANES]);
    let mut coming = rows.iter().skip(LANES).map(|&row| row as usize);
    for (rows, proposals) in rows.chunks(LANES).zip(proposals.chunks_mut(LANES)) {
        lookout.fetch_ahead(rows);
        for (lane, (&row, proposal)) in rows.iter().zip(&mut *proposals).enumerate() {
            let row = row as usize;
            if let Some(coming) = coming.next() {
                prefetch(&travels[coming]);
                // Rows come due in runs, so asking for one in a few covers the narrow columns.
                if coming.is_multiple_of(LANES / 2) {
                    course::fetch_offset(table, coming);
                }
            }
            let offset_m = course::offset(table, row, time);
            let outlook = lookout.look(row, offset_m);
            let every_step = standings[row].has(Marks::EVERY_STEP) || context.view.has_jumped;
            outlooks.speed_mps[lane] = travels[row].speed_mps;
            outlooks.free_speed_mps[lane] = travels[row].free_speed_mps;
            outlooks.interval_seconds[lane] =
                if every_step { context.clock.dt() } else { ROUND_SECONDS };
            outlooks.gap_m[lane] = outlook.gap_m;
            outlooks.obstacle_speed_mps[lane] = outlook.obstacle_speed_mps;
            outlooks.slowing_speed_squared[lane] = outlook.slowing_speed_squared;
            let limit_m = offset_m + outlook.room_m;
            *proposal = Proposal {
                offset_m,
                speed_mps: 0.0,
                limit_m,
                next_lane: outlook.next_lane,
                way: outlook.way,
            };
        }
        context.simd.run(Follow { manner: MANNER[kind], outlooks: &outlooks, speeds: &mut speeds });
        proposals.iter_mut().zip(speeds).for_each(|(proposal, speed)| proposal.speed_mps = speed);
    }
}
