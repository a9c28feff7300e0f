//! The spawn phase. Dots in range become stubs, and the ledgers' deficits are filled or scheduled.
//! Then three queues are served round-robin, so that none starves, until the step's allowance is
//! spent: the ledgers' vehicles, the host's requests, and the ledgers' people.

mod abandoned;
pub(crate) mod catalogue;
mod deficit;
mod give_way;
mod promote;
mod requests;
mod scan;
mod shares;
mod timetable;
mod validate;
mod vetting;

use std::collections::VecDeque;

use bytemuck::{Pod, Zeroable};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::base::clock::ROUND_SECONDS;
use crate::city::FragmentId;
use crate::lifecycle::shelf::Shelf;
use crate::movement::hosted::Hosted;
use crate::movement::place::{Placement, Source};
use crate::movement::slide::threats::Threats;
use crate::movement::{Traffic, place};
use crate::state::Context;
use crate::state::allowance::Allowance;
use crate::state::dots::Dots;
use crate::state::ledger::Audit;
use crate::state::parked_cars::ParkedCars;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::tokens::Tokens;
use crate::state::view::{Spot, Transition};
use crate::{City, Config, Handle, HeldBack, Kind, PerKind, SpawnPoint};
use catalogue::Catalogue;
use scan::Scan;

pub(crate) use requests::{Requests, find_lanes_again};

const QUEUES: u8 = 3;

/// A background stub that a ledger has asked for.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Scheduled {
    fragment: FragmentId,
    along: f32,
    look: u16,
    is_vetoed: u16,
}

throng_layouts::persist_pod!(Scheduled);

#[derive(Debug, Persist)]
pub(crate) struct Spawner {
    pub scheduled: PerKind<VecDeque<Scheduled>>,
    /// How many spawns at the front of each queue were shown to the host in the last frame, and
    /// their positions.
    pub shown: PerKind<usize>,
    pub points: Vec<SpawnPoint>,
    pub spawns: Allowance,
    /// The queue that is served next. It carries over between steps, so that even a small allowance
    /// reaches every queue.
    pub next_queue: u8,
    /// The host's requests that have not been tried in this step. The next to be tried is last.
    #[persist(skip)]
    waiting: Vec<(u8, u32, Handle)>,
    /// Scratch space: the requests for abandoned vehicles, which are served last.
    #[persist(skip)]
    abandoned: Vec<(u8, u32, Handle)>,
    #[persist(skip)]
    scan: Scan,
    #[persist(skip)]
    pub threats: Threats,
}

impl Spawner {
    pub fn new() -> Self {
        Self {
            scheduled: PerKind::default(),
            spawns: Allowance::new(HeldBack::SPAWNS),
            shown: PerKind::default(),
            points: Vec::new(),
            next_queue: 0,
            waiting: Vec::new(),
            abandoned: Vec::new(),
            scan: Scan::default(),
            threats: Threats::default(),
        }
    }

    pub fn reserve(&mut self, config: &Config, city: &City, dots: &Dots, stubs: &Stubs) {
        self.threats.reserve(stubs);
        self.scan.reserve(dots, city.cells.len());
        reserve_total(&mut self.waiting, config.limits.pending_spawns as usize);
        reserve_total(&mut self.abandoned, config.limits.pending_spawns as usize);
        for kind in Kind::ON_LANES {
            let queue = &mut self.scheduled[kind];
            queue.reserve_exact(max_scheduled(config, kind, true).saturating_sub(queue.len()));
        }
        if config.vets_spawns {
            reserve_total(
                &mut self.points,
                self.scheduled.people.capacity() + self.scheduled.vehicles.capacity(),
            );
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let scheduled = self.scheduled.people.capacity() + self.scheduled.vehicles.capacity();
        scheduled * size_of::<Scheduled>()
            + allocated_bytes(&self.waiting)
            + allocated_bytes(&self.abandoned)
            + allocated_bytes(&self.points)
            + self.scan.memory_bytes()
            + self.threats.memory_bytes()
    }

    /// Whether there is budget for a background stub. A stub that cannot wait may use the reserve.
    #[inline]
    pub fn has_budget(
        &self,
        context: &Context,
        stubs: &Stubs,
        kind: Kind,
        cannot_wait: bool,
    ) -> bool {
        let max =
            if cannot_wait { context.budgets.stubs[kind] } else { context.stub_allowance(kind) };
        stubs.living[kind] + (self.scheduled[kind].len() as u32) < max
    }

    fn max_scheduled(&self, context: &Context, kind: Kind) -> usize {
        max_scheduled(&context.config, kind, context.view.fill.is_active)
    }
}

/// No more are scheduled than one step could spawn.
fn max_scheduled(config: &Config, kind: Kind, filling: bool) -> usize {
    let boost = if filling { config.limits.fill_boost } else { 1 };
    config.limits.spawns.per_step.saturating_mul(boost).min(config.budgets.stubs[kind]) as usize
}

/// Borrows the state that the spawn phase changes.
pub(crate) struct SpawnPass<'a> {
    pub context: &'a Context,
    pub traffic: Traffic<'a>,
    pub dots: &'a mut Dots,
    pub hosted: &'a mut Hosted,
    pub parked_cars: &'a ParkedCars,
    pub catalogue: &'a mut Catalogue,
    pub shelf: &'a mut Shelf,
    pub spawner: &'a mut Spawner,
    pub tokens: &'a mut Tokens,
    pub report: &'a mut Report,
}

impl SpawnPass<'_> {
    pub fn run(&mut self, audit: &mut Audit) {
        self.spawner.spawns.renew_for(self.context.config.limits.spawns, self.context);
        self.list_requests();
        self.set_abandoned_aside();
        let pace = self.context.view.fill.pace;
        if let Some(pace) = pace {
            let requests = (self.spawner.waiting.len() + self.spawner.abandoned.len()) as u32;
            let stubs = pace.stubs.people.saturating_add(pace.stubs.vehicles);
            self.spawner.spawns.withhold(stubs.saturating_add(requests));
            audit.dot_changes.withhold(pace.dots);
        }
        // Dots at the border cannot wait, but a third of the allowance is reserved for the queues.
        let queued = self.spawner.waiting.len()
            + self.spawner.abandoned.len()
            + self.spawner.scheduled.people.len()
            + self.spawner.scheduled.vehicles.len();
        let set_aside = self.spawner.spawns.left.div_ceil(3).min(queued as u32);
        self.spawner.spawns.left -= set_aside;
        if self.context.classes.are_own() {
            shares::count(
                &mut self.catalogue.shares,
                self.context,
                self.traffic.streets,
                self.dots,
                self.traffic.stubs,
            );
            self.run_timetables();
        }
        self.promote_among(&audit.turns);
        self.spawner.spawns.left += set_aside;
        if !self.context.may_spawn() {
            Kind::ON_LANES.into_iter().for_each(|kind| self.cancel_scheduled(kind));
            self.give_way();
            return self.show_spawn_points();
        }
        for index in 0..audit.corrections.len() {
            let correction = audit.corrections[index];
            if correction.amount <= 0 {
                continue;
            }
            if pace.is_some() && !audit.dot_changes.has_one(self.report) {
                break;
            }
            audit.prefetch_next(self.context, self.traffic.streets, index);
            self.meet_deficit(audit, &correction);
        }
        // Nothing spawns after an abandoned vehicle, because it is not among the bodies until the next step.
        let kept = self.spawner.spawns.left.min(self.spawner.abandoned.len() as u32);
        self.spawner.spawns.left -= kept;
        self.serve_queues();
        self.spawner.spawns.left += kept;
        self.serve_abandoned();
        self.give_way();
        self.show_spawn_points();
    }

    fn has_budget(&self, kind: Kind, cannot_wait: bool) -> bool {
        self.spawner.has_budget(self.context, self.traffic.stubs, kind, cannot_wait)
    }

    /// Whether even the reserve of stubs is nearly spent. The dots round the observers are then
    /// checked in every step, so that each can stay until it must fade.
    fn is_short(&self, kind: Kind) -> bool {
        let spare = self.context.stub_reserve(kind) / 2;
        self.traffic.stubs.living[kind] + spare >= self.context.budgets.stubs[kind]
    }

    /// Whether a dot is so near an observer that it must become a stub or fade.
    fn is_too_near_for_dot(&self, spot: &Spot) -> bool {
        let (context, saved_seconds) =
            (self.context, 2.0 * ROUND_SECONDS - self.context.clock.dt());
        let saved_m = context.config.concealment.top_speed_mps * saved_seconds.max(0.0);
        context.view.is_guarded(spot, if self.is_short(spot.kind) { -saved_m } else { 0.0 })
    }

    fn serve_queues(&mut self) {
        loop {
            let servable = PerKind::from_fn(|kind| {
                self.spawner.servable(kind, self.context.config.vets_spawns)
            });
            let Spawner { waiting, spawns, next_queue, .. } = &mut *self.spawner;
            let is_empty = [servable.vehicles == 0, waiting.is_empty(), servable.people == 0];
            let mut turns = (0..QUEUES).map(|ahead| (*next_queue + ahead) % QUEUES);
            let Some(queue) = turns.find(|&queue| !is_empty[usize::from(queue)]) else { return };
            if !spawns.has_one(self.report) || !self.report.has_room(2) {
                return;
            }
            *next_queue = (queue + 1) % QUEUES;
            match queue {
                0 => self.serve_scheduled(Kind::Vehicle),
                1 => waiting.pop().into_iter().for_each(|(_, _, stub)| self.serve_request(stub)),
                _ => self.serve_scheduled(Kind::Person),
            }
        }
    }

    fn serve_scheduled(&mut self, kind: Kind) {
        let Some(scheduled) = self.spawner.scheduled[kind].pop_front() else { return };
        self.spawner.shown[kind] = self.spawner.shown[kind].saturating_sub(1);
        match self.create(kind, scheduled) {
            Some(()) => self.spawner.spawns.spend(),
            None => self.void(kind, scheduled),
        }
    }

    /// Creates a scheduled stub, if its cell, lane, slot and budget still allow it.
    fn create(&mut self, kind: Kind, scheduled: Scheduled) -> Option<()> {
        let (context, Scheduled { fragment, along, look, is_vetoed }) = (self.context, scheduled);
        let mut placement = Placement::new(context, kind, fragment, along, look);
        let is_usable =
            self.traffic.streets.size_km(&context.city, placement.cell, fragment.index(), kind)
                > 0.0;
        let spot = placement.spot(context);
        let transition = context.arrival(&spot);
        if !is_usable
            || self.traffic.streets.forbids(spot.point)
            || is_vetoed != 0
            || transition == Transition::Wait
            || self.traffic.stubs.living[kind] >= context.budgets.stubs[kind]
        {
            return None;
        }
        placement
            .has_room(context, self.traffic.view(), self.dots, Source::Nowhere)
            .then_some(())?;
        // It may have to start more slowly than its lane allows.
        let standing = Placement { speed_mps: 0.0, ..placement };
        (self.clear_way_for(&placement, None) && self.clear_way_for(&standing, None))
            .then_some(())?;
        let row =
            self.catalogue.new_background(context, self.traffic.stubs, self.report, &placement)?;
        placement.arrive_by(transition, context, self.report);
        place::join(context, &mut self.traffic, self.report, row, &placement);
        Some(())
    }

    fn cancel_scheduled(&mut self, kind: Kind) {
        while let Some(scheduled) = self.spawner.scheduled[kind].pop_front() {
            self.void(kind, scheduled);
        }
    }

    fn void(&mut self, kind: Kind, Scheduled { fragment, .. }: Scheduled) {
        let (streets, cell) =
            (&mut *self.traffic.streets, self.context.city.cell_index(fragment.cell()));
        streets.leave(cell, fragment, kind);
        streets.cells[cell].accounts[kind].unsettle();
    }
}
