//! The move phase: finds the stubs that are due, and has people walk and then vehicles drive.
//!
//! Whoever chooses a course also works out how long it stays right. Until then an update keeps it.

pub(crate) mod slots;

use glam::DVec3;
use throng_layouts::{LANES, allocated_bytes, prefetch, reserve_total};

use crate::base::clock::{ROUND_TICKS, ticks_between};
use crate::base::timers::find_expired;
use crate::movement::driving::Drivers;
use crate::movement::routes::Routes;
use crate::movement::walking::Walking;
use crate::movement::{Traffic, walking};
use crate::state::Context;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{DUE, Marks, STANDING, STEADY_UNTIL};
use crate::{Handle, Kind, PerKind};

/// Rows that are worth a thread.
pub(crate) const GRAIN: usize = 32 * LANES;

/// The rows between asking for memory and needing it.
const FETCH_AHEAD: usize = 64;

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
    /// Those of one kind that must choose their course.
    choosing: Vec<u32>,
    walking: Walking,
    drivers: Drivers,
}

impl Motion {
    pub fn reserve(&mut self, stubs: &Stubs) {
        self.walking.reserve(stubs);
        self.drivers.reserve(stubs);
        for kind in Kind::ON_LANES {
            let capacity = stubs.table(kind).capacity();
            reserve_total(&mut self.due[kind], capacity);
            reserve_total(&mut self.choosing, capacity);
            reserve_total(&mut self.traces[kind], capacity);
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let of_kind = |kind| allocated_bytes(&self.due[kind]) + allocated_bytes(&self.traces[kind]);
        Kind::ON_LANES.map(of_kind).iter().sum::<usize>()
            + allocated_bytes(&self.choosing)
            + self.walking.memory_bytes()
            + self.drivers.memory_bytes()
    }

    pub fn run(
        &mut self,
        context: &Context,
        traffic: &mut Traffic,
        routes: &Routes,
        halted_buses: &mut Vec<Handle>,
        report: &mut Report,
    ) {
        for kind in Kind::ON_LANES {
            let (table, now) = (traffic.stubs.table(kind), context.clock.now());
            find_expired(context.simd, table.batches(DUE), table.len(), now, &mut self.due[kind]);
            self.traces[kind].clear();
            if context.clock.step == 0 {
                continue;
            }
            if kind == Kind::Person {
                walking::wake_by_bodies(context, traffic.stubs, &mut self.choosing);
            }
            self.find_choosing(context, traffic.stubs, kind);
            match kind {
                Kind::Person => self.walking.run(context, traffic, routes, &self.choosing),
                Kind::Vehicle => self.drivers.run(
                    context,
                    traffic,
                    (routes, halted_buses),
                    &self.choosing,
                    &mut self.traces[kind],
                ),
            }
            report.stats.stubs_updated += self.due[kind].len() as u32;
            report.stats.stubs_steered += self.choosing.len() as u32;
        }
    }

    /// Picks those that are due whose course would not last until their next update.
    fn find_choosing(&mut self, context: &Context, stubs: &Stubs, kind: Kind) {
        let (table, due, clock) = (stubs.table(kind), &self.due[kind], &context.clock);
        let (steady_until, standings) = (&table[STEADY_UNTIL], &table[STANDING]);
        self.choosing.clone_from(due);
        let mut len = 0;
        for (place, &row) in due.iter().enumerate() {
            if let Some(&coming) = due.get(place + FETCH_AHEAD) {
                prefetch(&steady_until[coming as usize]);
                prefetch(&standings[coming as usize].actor);
            }
            let every_step = standings[row as usize].has(Marks::EVERY_STEP);
            let interval = if every_step { clock.step } else { ROUND_TICKS };
            self.choosing[len] = row;
            len += usize::from(
                ticks_between(clock.before(), steady_until[row as usize]) < interval as i32,
            );
        }
        self.choosing.truncate(len);
    }
}
