//! What stubs notice, decide and do.
//!
//! The stubs near a [`Stimulus`] perceive it. Each one picks a [`Response`] at random from the table in
//! [`Settings`], weighted by its [`Personality`], its [`Relationship`] to the source and its alertness. The
//! response is a [`Task`], which goes into a slot of one of four [`Tree`]s. A host gives tasks with an [`Order`],
//! and adds its own kinds of task as [`Routine`]s. This state is the stub's *mind*. A stub that only roams has no
//! mind, and costs nothing here.

mod chase;
mod commands;
mod decision;
mod destinations;
mod doorways;
mod duty;
mod evade;
mod factions;
mod habits;
mod hazards;
mod host;
mod incidents;
mod journey;
mod mind;
mod panic;
mod perception;
mod perform;
mod pool;
mod responses;
mod routine;
mod settings;
mod styles;
mod turn;
mod validate;
mod visit;

use std::hash::Hasher;

use throng_derive::Persist;
use throng_layouts::{Location, allocated_bytes, reserve_total};

use crate::base::clock::{seconds, ticks_between};
use crate::movement::TrafficView;
use crate::movement::hosted::Hosted;
use crate::movement::routes::Routes;
use crate::state::Context;
use crate::state::junctions::Junctions;
use crate::state::ledger::Streets;
use crate::state::parked_cars::ParkedCars;
use crate::state::report::Report;
use crate::state::stubs::columns::{IDENTITY, LifecycleFlags};
use crate::state::stubs::{Stubs, kind_at};
use crate::state::tokens::Tokens;
use crate::{Config, Handle, HeldBack, Kind};
use hazards::Hazards;
use perception::Perception;
use pool::Pool;
use routine::Routines;
use turn::{Thinker, TurnEffects};

pub use crate::base::api::behaviour::{
    Notice, Order, Percept, Relationship, Stimulus, StimulusKind,
};
pub use crate::base::api::task::{
    Assignment, Cause, Flank, RoutineId, Task, TaskKind, TaskState, Tree, Urgency,
};
pub use crate::base::api::thinking::Counters;
pub use factions::Attitude;
pub use responses::{Personality, Response, Weights};
pub use routine::{Act, Journey, Routine, Turn};
pub use settings::Settings;

/// The interval between a mind's turns: if it is important, if it is travelling and must not overshoot, if it has
/// any other task, and if it has none.
const IMPORTANT_SECONDS: f32 = 0.1;
const TRAVELLING_SECONDS: f32 = 0.25;
const BUSY_SECONDS: f32 = 0.5;
const RESTING_SECONDS: f32 = 1.0;

#[derive(Default, Persist)]
#[persist(in_place)]
pub(crate) struct Minds {
    settings: Settings,
    #[persist(skip)]
    routines: Routines,
    perception: Perception,
    hazards: Hazards,
    pool: Pool,
    /// The people who are at a vehicle's door, each with that vehicle.
    at_doors: Vec<(Handle, Handle)>,
    seats: visit::Seats,
    pub doorways: doorways::Doorways,
    followed: destinations::Followed,
    /// The row of the last pedestrian whose habits were checked.
    habit_row: u32,
    /// Whether every mind must still be woken after a reset, to discover that its stub is gone.
    is_reset: bool,
    counters: Counters,
    #[persist(skip)]
    due: Vec<u32>,
}

/// What a turn may change: the stubs, their routes, their reservations, and whether they hold a lane.
pub(crate) struct Agents<'a> {
    pub streets: &'a mut Streets,
    pub stubs: &'a mut Stubs,
    pub junctions: &'a mut Junctions,
    pub hosted: &'a mut Hosted,
    pub routes: &'a mut Routes,
    pub parked_cars: &'a ParkedCars,
}

/// The location of a stub that the host can reach and that is not retired. The stub may be pending.
fn find_living(stubs: &Stubs, stub: Handle) -> Option<Location> {
    stubs.find_for_host(stub).filter(|&location| stubs.lifecycle(location).retired().is_none())
}

/// Whether a stub has an actor, is near an observer or matters to the host.
fn is_important(stubs: &Stubs, at: Location) -> bool {
    let lifecycle = stubs.lifecycle(at);
    lifecycle.actor != 0 || !lifecycle.is_background() || lifecycle.has(LifecycleFlags::CLOSE)
}

impl Minds {
    pub fn reserve(&mut self, config: &Config, stubs: &Stubs) {
        let capacity = stubs.capacity().min(self.settings.minds as usize);
        self.pool.reserve(capacity, stubs.store.handles().capacity());
        self.perception.reserve(&self.settings, capacity);
        reserve_total(&mut self.due, capacity);
        self.hazards.reserve();
        self.seats.reserve(capacity);
        self.doorways.reserve(config);
        self.followed.reserve(config);
        reserve_total(&mut self.at_doors, incidents::MAX_AT_DOORS);
    }

    /// The think phase. It runs after the step's spawning and despawning.
    pub fn think(
        &mut self,
        context: &Context,
        agents: &mut Agents,
        tokens: &mut Tokens,
        report: &mut Report,
    ) {
        self.counters = Counters::default();
        let traffic = TrafficView {
            streets: agents.streets,
            stubs: agents.stubs,
            junctions: agents.junctions,
        };
        self.watch_hazards(&traffic.now(context), agents.parked_cars, report);
        let scans = self.settings.allowed(self.settings.scans);
        self.perception.scan(context, agents.stubs, scans, &mut self.counters);
        let are_decisions_left = self.decide(context, agents.stubs, report);
        self.follow_habits(context, agents.streets, agents.stubs, tokens.reservations, report);
        self.give_destinations(context, agents.streets, agents.stubs, report);
        self.take_turns(context, agents, tokens, report);
        let Agents { streets, stubs, junctions, routes, .. } = agents;
        let traffic = TrafficView { streets, stubs, junctions };
        routes.search(context, traffic, self.settings.search_steps, &mut self.counters);

        let counters = &mut self.counters;
        (counters.minds, counters.percepts) =
            (self.pool.minds.len() as u32, self.perception.percepts() as u32);
        if are_decisions_left
            || counters.stimuli_waiting + counters.turns_waiting + counters.missed > 0
        {
            report.hold_back(HeldBack::THINKING);
        }
        if counters.searches_waiting > 0 {
            report.hold_back(HeldBack::ROUTES);
        }
    }

    fn take_turns(
        &mut self,
        context: &Context,
        agents: &mut Agents,
        tokens: &mut Tokens,
        report: &mut Report,
    ) {
        if std::mem::take(&mut self.is_reset) {
            (0..self.pool.minds.len())
                .for_each(|index| self.pool.wake(index, context.clock.now(), false));
        }
        let budget = Some(self.settings.turns).filter(|_| !self.settings.full_update);
        self.counters.turns_waiting = self.pool.choose(context, budget, &mut self.due);
        self.counters.turns = self.due.len() as u32;
        // Go in reverse order, so that freeing a mind moves none that is still to be processed.
        while let Some(index) = self.due.pop() {
            self.take_turn(context, agents, tokens, report, index as usize);
        }
    }

    fn take_turn(
        &mut self,
        context: &Context,
        agents: &mut Agents,
        tokens: &mut Tokens,
        report: &mut Report,
        index: usize,
    ) {
        let pickup = self.pickup_of(&self.pool.minds[index]);
        let (mind, now) = (&mut self.pool.minds[index], context.clock.now());
        let location = find_living(agents.stubs, mind.subject.stub);
        mind.age(seconds(ticks_between(mind.last_turn, now).max(0)));
        mind.last_turn = now;
        let on_lane = location.filter(|&location| kind_at(location).is_some());
        let is_person = on_lane.and_then(kind_at) == Some(Kind::Person);
        if let Some(own) = on_lane.filter(|_| is_person) {
            let id = agents.stubs.table_at(own)[IDENTITY][own.row()].id;
            panic::turn_back(context, mind, (id, self.settings.return_chance), report);
        }
        let panic = panic::contagious_percept(mind, self.settings.contagion).filter(|_| is_person);
        let has_routine =
            mind.live().any(|slot| matches!(slot.assignment.task.kind, TaskKind::Routine(_)));
        mind.nearby = match on_lane.filter(|_| panic.is_some() || has_routine || mind.is_reported) {
            Some(own) => {
                let position = agents.stubs.position(own, now);
                perception::nearby(context, agents.stubs, own, position)
            }
            None => Default::default(),
        };
        location.inspect(|&location| mind.subject = agents.stubs.subject(location));

        let (routines, settings, effects) =
            (&self.routines, &self.settings, TurnEffects::default());
        let Agents { streets, stubs, junctions, hosted, routes, parked_cars } = agents;
        let mut thinker = Thinker {
            context,
            streets,
            stubs,
            junctions,
            hosted,
            parked_cars,
            routes,
            tokens,
            report,
            routines,
            settings,
            mind,
            pickup,
            seats: &mut self.seats,
            effects,
        };
        match (location, on_lane) {
            (None, _) => thinker.abandon(),
            (_, Some(location)) => thinker.run(location),
            (Some(_), None) => {}
        }
        let effects = thinker.effects;
        on_lane.inspect(|&at| self.publish_effects(context, agents.stubs, report, at, effects));
        let mind = &mut self.pool.minds[index];
        let is_all_reported = mind.report_state(&mut self.counters, report);
        if (is_all_reported && location.is_none()) || mind.is_idle() {
            return self.pool.remove(index);
        }
        let is_important = location.is_some_and(|at| is_important(agents.stubs, at));
        let wait_seconds = match mind.live().next() {
            _ if !is_all_reported => 0.0,
            _ if mind.live().any(|slot| {
                matches!(slot.assignment.task.kind, TaskKind::Dodge | TaskKind::Pursue(_))
            }) =>
            {
                IMPORTANT_SECONDS
            }
            _ if is_important && (mind.is_reported || mind.live().next().is_some()) => {
                IMPORTANT_SECONDS
            }
            Some(_) if mind.way.journey == Journey::Underway => TRAVELLING_SECONDS,
            Some(_) => BUSY_SECONDS,
            None => RESTING_SECONDS,
        };
        self.pool.schedule(index, context.clock.after(wait_seconds), is_important);
        panic.inspect(|&panic| self.spread(context, agents.stubs, index, panic));
    }

    /// Completes a stub's stay at a work point, because what it was waiting for has arrived.
    pub fn end_wait(&mut self, stub: Handle, now: u32) {
        let Some(index) = self.pool.find(stub) else { return };
        for slot in self.pool.minds[index].slots.iter_mut().flatten() {
            let Assignment { task, state, .. } = &mut slot.assignment;
            if matches!(task.kind, TaskKind::UseWorkPoint(_)) && *state == TaskState::Active {
                *state = TaskState::Completed;
            }
        }
        self.pool.wake(index, now, true);
    }

    pub fn routine_count(&self) -> usize {
        self.routines.len()
    }

    pub fn reset(&mut self) {
        self.perception.clear();
        self.at_doors.clear();
        self.doorways.clear();
        self.is_reset = true;
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write_u32(self.habit_row);
        hasher.write_u8(self.is_reset.into());
        self.perception.hash_into(hasher);
        self.hazards.hash_into(hasher);
        self.at_doors
            .iter()
            .for_each(|&(person, vehicle)| hasher.write(bytemuck::cast_slice(&[person, vehicle])));
        self.seats.hash_into(hasher);
        self.doorways.hash_into(hasher);
        self.followed.hash_into(hasher);
        self.pool.hash_into(hasher);
    }

    pub fn memory_bytes(&self) -> usize {
        self.pool.memory_bytes()
            + self.perception.memory_bytes()
            + allocated_bytes(&self.settings.responses)
            + allocated_bytes(&self.due)
            + self.hazards.memory_bytes()
            + allocated_bytes(&self.at_doors)
            + self.seats.memory_bytes()
            + self.doorways.memory_bytes()
            + self.followed.memory_bytes()
            + allocated_bytes(&self.settings.factions)
            + allocated_bytes(&self.settings.attitudes)
    }
}
