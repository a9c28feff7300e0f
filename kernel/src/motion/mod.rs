//! The move phase: finds the stubs that are due, and has people walk and then vehicles drive.

use glam::DVec3;
use throng_layouts::{LANES, allocated_bytes, reserve_total};

use crate::driving::Drivers;
use crate::frame::report::Report;
use crate::frame::timers::find_expired;
use crate::frame::{Context, Population};
use crate::stubs::Stubs;
use crate::stubs::columns::{DUE, Travel};
use crate::walking::Walking;
use crate::{Handle, Kind, PerKind};

/// Rows that are worth a thread.
pub(crate) const GRAIN: usize = 32 * LANES;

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

impl Travel {
    #[inline]
    pub fn way(&self) -> Way {
        [Way::Open, Way::Held, Way::Blocked, Way::DeadEnd][usize::from(self.way & 3)]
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
            reserve_total(&mut self.traces[kind], capacity);
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let of_kind = |kind| allocated_bytes(&self.due[kind]) + allocated_bytes(&self.traces[kind]);
        Kind::ON_LANES.map(of_kind).iter().sum::<usize>()
            + self.walking.memory_bytes()
            + self.drivers.memory_bytes()
    }

    pub fn run(&mut self, context: &Context, population: &mut Population, report: &mut Report) {
        for kind in Kind::ON_LANES {
            self.find_due(context, &population.stubs, kind);
            self.traces[kind].clear();
            if context.clock.step > 0 {
                if kind == Kind::Person {
                    self.walking.run(context, population, &self.due.people);
                } else {
                    self.drivers.run(
                        context,
                        population,
                        &self.due.vehicles,
                        &mut self.traces.vehicles,
                    );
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
}
