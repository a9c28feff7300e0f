//! The move phase: finds the stubs that are due, and has people walk and then vehicles drive.
//!
//! Whoever chooses a course also works out how long it stays right. Until then an update keeps it.

use glam::DVec3;
use throng_layouts::{LANES, Table, allocated_bytes, prefetch, reserve_total};

use crate::driving::Drivers;
use crate::frame::clock::{ROUND_TICKS, ticks_between};
use crate::frame::report::Report;
use crate::frame::timers::find_expired;
use crate::frame::{Context, Population};
use crate::stubs::Stubs;
use crate::stubs::columns::{DUE, Marks, STANDING, STEADY_UNTIL, WAY};
use crate::walking::{self, Walking};
use crate::{Handle, Kind, PerKind};

/// Rows that are worth a thread.
pub(crate) const GRAIN: usize = 32 * LANES;

/// The rows between asking for memory and needing it.
const FETCH_AHEAD: usize = 64;
/// Nobody keeps a course for longer without choosing it again: eight rounds, and a little.
pub(crate) const LONGEST_STEADY_SECONDS: f32 = 2.05;

/// Has a stub choose its course again in the coming step.
#[inline]
pub(crate) fn wake(table: &mut Table, row: usize, now: u32) {
    (table[DUE][row], table[STEADY_UNTIL][row]) = (now, now);
}

/// What lies at the end of a stub's way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Way {
    #[default]
    Open,
    /// A held lane, or a queue for one: cause to stand.
    Held,
    /// Every lane on is closed.
    Blocked,
    DeadEnd,
}

impl Way {
    #[inline]
    pub fn of(table: &Table, row: usize) -> Self {
        [Self::Open, Self::Held, Self::Blocked, Self::DeadEnd][usize::from(table[WAY][row] & 3)]
    }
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

    pub fn run(&mut self, context: &Context, population: &mut Population, report: &mut Report) {
        for kind in Kind::ON_LANES {
            let (table, now) = (population.stubs.table(kind), context.clock.now());
            find_expired(context.simd, table.batches(DUE), table.len(), now, &mut self.due[kind]);
            self.traces[kind].clear();
            if context.clock.step == 0 {
                continue;
            }
            if kind == Kind::Person {
                walking::wake_by_bodies(context, &mut population.stubs, &mut self.choosing);
            }
            self.find_choosing(context, &population.stubs, kind);
            match kind {
                Kind::Person => self.walking.run(context, population, &self.choosing),
                Kind::Vehicle => {
                    self.drivers.run(context, population, &self.choosing, &mut self.traces[kind])
                }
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
