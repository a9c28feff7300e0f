//! The step: a fixed list of phases.

use super::{Frame, World};
use crate::actors::Stage;
use crate::api::error::{Error, Problem, at_most, require};
use crate::retire::Exit;
use crate::spawn::Entrance;
use crate::{Gates, HeldBack, Input, PerKind, observe};

/// A part of a step, in the order that they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Phase {
    /// Checks the input and takes its commands.
    TakeCommands,
    /// Works out the observers' keyholes and cells.
    Observe,
    /// Advances time.
    Clock,
    /// Ends the tokens that are done, void or overdue.
    CompleteTokens,
    /// Moves stubs and dots.
    Move,
    /// Scores the stubs that are due.
    Rank,
    /// Retires and frees stubs, and lifts dots.
    Retire,
    /// Promotes dots, and meets deficits and requests.
    Spawn,
    /// Releases, attaches and asks for actors.
    AssignTiers,
    /// Advises on the actors' updates.
    Think,
    /// Writes the instances and publishes the events.
    Publish,
}

impl Phase {
    /// Every phase, in order.
    pub const ALL: &[Self] = &[
        Self::TakeCommands,
        Self::Observe,
        Self::Clock,
        Self::CompleteTokens,
        Self::Move,
        Self::Rank,
        Self::Retire,
        Self::Spawn,
        Self::AssignTiers,
        Self::Think,
        Self::Publish,
    ];

    /// The name, for a profiler.
    pub const fn name(self) -> &'static str {
        [
            "take commands",
            "observe",
            "clock",
            "complete tokens",
            "move",
            "rank",
            "retire",
            "spawn",
            "assign tiers",
            "think",
            "publish",
        ][self as usize]
    }
}

/// Hears when each phase begins and ends, on the thread that calls the step.
pub trait Profiler {
    /// A phase begins.
    fn begin(&mut self, phase: Phase);
    /// It has ended.
    fn end(&mut self, phase: Phase);
}

impl World {
    /// Advances the world by one frame. An input that is refused changes nothing.
    pub fn step(&mut self, input: &Input) -> Result<Frame<'_>, Error> {
        self.begin(input)?;
        self.end()
    }

    /// As [`Self::step`], telling a profiler of each phase.
    pub fn step_profiled(
        &mut self,
        input: &Input,
        profiler: &mut dyn Profiler,
    ) -> Result<Frame<'_>, Error> {
        profiler.begin(Phase::TakeCommands);
        let begun = self.begin(input);
        profiler.end(Phase::TakeCommands);
        begun?;
        while let Some(phase) = self.next_phase {
            profiler.begin(phase);
            self.run_phase();
            profiler.end(phase);
        }
        Ok(self.frame())
    }

    /// Starts a step and takes its commands, for a host that does its own work between phases.
    /// Follow it with [`Self::run_through`] at will, and then [`Self::end`].
    pub fn begin(&mut self, input: &Input) -> Result<(), Error> {
        self.check_between_steps("begin")?;
        let limits = self.context.config.limits;
        input.check(&limits)?;
        at_most("commands", self.commands_taken as usize + input.commands.len(), limits.commands)?;
        self.replies.clear();
        for command in input.commands {
            let reply = self.take(command);
            self.replies.push(reply);
        }
        self.report.open(&limits);
        if input.dt_seconds > f64::from(limits.max_step_seconds) {
            self.report.hold_back(HeldBack::STEP);
        }
        self.context.view.take(input);
        self.context.view.dt_seconds = input.dt_seconds.min(limits.max_step_seconds.into());
        self.context.gates = input.gates & Gates::all();
        self.context.gates.set(Gates::NO_OBSERVER, input.observers.is_empty());
        self.context.gates |= if self.is_shut_down { Gates::DISABLED } else { Gates::empty() };
        self.output.origin = input.origin.into();
        self.next_phase = Some(Phase::Observe);
        Ok(())
    }

    /// Runs the phases of a begun step up to and including `last`, which must come before `Publish`.
    pub fn run_through(&mut self, last: Phase) -> Result<(), Error> {
        let is_ahead =
            self.next_phase.is_some_and(|next| next as u8 <= last as u8) && last != Phase::Publish;
        require(is_ahead, "run_through", Problem::OutOfTurn)?;
        while self.next_phase.is_some_and(|next| next as u8 <= last as u8) {
            self.run_phase();
        }
        Ok(())
    }

    /// Runs the rest of a begun step.
    pub fn end(&mut self) -> Result<Frame<'_>, Error> {
        require(self.next_phase.is_some(), "end", Problem::OutOfTurn)?;
        while self.next_phase.is_some() {
            self.run_phase();
        }
        Ok(self.frame())
    }

    pub(super) fn check_between_steps(&self, call: &'static str) -> Result<(), Error> {
        require(self.next_phase.is_none(), call, Problem::OutOfTurn)
    }

    fn run_phase(&mut self) {
        let Some(phase) = self.next_phase else { return };
        self.next_phase = Phase::ALL.get(phase as usize + 1).copied();
        let Self {
            context,
            population,
            actors,
            deleter,
            spawner,
            survey,
            audit,
            motion,
            ranking,
            report,
            output,
            ..
        } = self;
        let (frozen, replaying) = (context.is_frozen(), context.gates.contains(Gates::REPLAY));
        match phase {
            Phase::TakeCommands => {}
            Phase::Observe => observe::observe(context, population, survey),
            Phase::Clock => {
                context.clock.advance(context.view.dt_seconds, frozen, context.config.day_speed)
            }
            Phase::CompleteTokens | Phase::Rank | Phase::Retire | Phase::AssignTiers
                if replaying => {}
            Phase::CompleteTokens => {
                actors.complete_tokens(context, &population.stubs, report);
                Exit { context, population, actors, deleter, report }.void_requests();
            }
            Phase::Move => motion.run(context, population, report),
            Phase::Rank => ranking.run(context, &motion.due, population, actors),
            Phase::Spawn if frozen => {}
            Phase::Retire => {
                let mut exit = Exit { context, population, actors, deleter, report };
                if std::mem::take(&mut self.must_clear_dots) {
                    exit.clear_all_dots();
                }
                exit.run(&ranking.doubtful, audit);
                ranking.regroup(&mut population.stubs);
            }
            Phase::Spawn => {
                Entrance { context, population, spawner, tokens: &mut actors.tokens, report }
                    .run(audit);
                observe::conclude(context, population, report);
            }
            Phase::AssignTiers => actors.assign(context, &mut population.stubs, report),
            Phase::Think => output.advise(context, &population.stubs, actors),
            Phase::Publish => {
                output.publish(context, population, &motion.traces);
                deleter.list_orphans(&population.stubs);
                self.close_frame();
            }
        }
    }

    fn close_frame(&mut self) {
        let Self { context, population, actors, survey, output, report, .. } = self;
        let (stats, first) = (&mut report.stats, context.view.watchers.first());
        (stats.dots, stats.stubs) = (population.dots.living, population.stubs.living);
        stats.actors = PerKind::from_fn(|kind| actors.count(kind, Stage::Attached));
        stats.waiting_actors = PerKind::from_fn(|kind| actors.count(kind, Stage::Waiting));
        stats.actors_in_flight = actors.in_flight();
        stats.stub_range_m = PerKind::from_fn(|kind| {
            first.map_or(0.0, |first| first.reach[kind].keyhole.in_view_outer_m)
        });
        stats.dot_range_m = PerKind::from_fn(|kind| {
            first.map_or(0.0, |first| first.reach[kind].scale * survey.dot_range_m[kind])
        });
        stats.gates = context.gates;
        stats.filling = context.view.watchers.iter().any(|watcher| watcher.is_blind);
        stats.dots_positioned = (output.dots.people.len + output.dots.vehicles.len) as u32;
        stats.stubs_positioned = (output.stubs.people.len + output.stubs.vehicles.len) as u32;
        if context.view.dot_share != PerKind::both(1.0) {
            stats.held_back |= HeldBack::DOT_BUDGET;
        }
        report.publish();
        self.commands_taken = 0;
    }
}
