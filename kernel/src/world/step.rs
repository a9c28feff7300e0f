//! Creating a world, and stepping it: the whole schedule at once, up to a phase, or one system at a
//! time.

use std::sync::Arc;

use super::schedule::{Entry, Scheduled};
use super::{Frame, World, schedule};
use crate::base::dispatch::{Span, SpanKind};
use crate::base::error::{Error, Problem, at_most, require};
use crate::base::phase::Phase;
use crate::ecs::systems::{Fault, Refusal};
use crate::movement::TrafficView;
use crate::{City, Config, Gates, HeldBack, Input};

/// The progress of a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Progress {
    /// The schedule's entry that runs next.
    next: usize,
    /// The last phase that has run to its end.
    passed: Phase,
}

const fn phase_span(phase: Phase) -> Span {
    Span { name: phase.name(), phase, kind: SpanKind::Phase, worker: None }
}

/// # Creating and stepping
///
/// Create a world once, call [`step`](Self::step) once per frame, and read the [`Frame`] that it
/// returns.
impl World {
    /// Creates an empty world in a city. Its first step with an observer starts an instant fill.
    ///
    /// Fails if the config is invalid, needs too much memory, or asks for a SIMD level that this
    /// CPU lacks.
    pub fn new(city: impl Into<Arc<City>>, config: Config) -> Result<Self, Error> {
        config.check()?;
        config.check_memory(None)?;
        let mut world = Self::unreserved(city.into(), config)?;
        world.reserve();
        Ok(world)
    }

    /// Advances the world by one frame, and returns the frame's output.
    ///
    /// Fails if the input is invalid or exceeds a limit, or if a step is already under way. A
    /// rejected input changes nothing. A command that fails does not fail the step: its error is in
    /// [`Frame::replies`].
    pub fn step(&mut self, input: &Input) -> Result<Frame<'_>, Error> {
        self.begin(input)?;
        self.end()
    }

    /// The last step's frame, which [`Self::step`] also returns.
    pub fn frame(&self) -> Frame<'_> {
        Frame { world: self }
    }
}

/// # Stepping in parts
///
/// For a host that does its own work between the phases of a step.
impl World {
    /// Starts a step and applies its commands. Follow it with any calls of [`Self::run_through`]
    /// and [`Self::run_system`], and then with [`Self::end`]. It fails in the same cases as
    /// [`Self::step`].
    pub fn begin(&mut self, input: &Input) -> Result<(), Error> {
        self.check_input(input)?;
        let began = self.read_stopwatch();
        self.context.dispatcher.begin(phase_span(Phase::TakeCommands));
        self.replies.clear();
        for command in input.commands {
            let reply = self.take(command);
            self.replies.push(reply);
        }
        self.runtime.forget_refusals();
        self.take_commands_of_systems();
        self.open_frame(input);
        let mut bodies = std::mem::take(&mut self.context.view.bodies);
        let lookout =
            TrafficView { streets: &self.streets, stubs: &self.stubs, junctions: &self.junctions }
                .now(&self.context);
        bodies.take(&self.context.city, input, self.hosted.loose_sections(&self.stubs), |body| {
            self.hosted.carries(&lookout, body)
        });
        self.context.view.bodies = bodies;
        self.sync_within_step(0..0, false);
        self.progress = Some(Progress { next: 0, passed: Phase::TakeCommands });
        self.context.dispatcher.end(phase_span(Phase::TakeCommands));
        self.add_phase_time(Phase::TakeCommands, began);
        Ok(())
    }

    /// Runs the phases of a begun step up to and including `last`. Fails if no step is under way,
    /// or if `last` has already run.
    pub fn run_through(&mut self, last: Phase) -> Result<(), Error> {
        let is_ahead = self.progress.is_some_and(|progress| progress.passed < last);
        require(is_ahead, "run_through", Problem::OutOfTurn)?;
        while self.next_system().is_some_and(|next| next.phase <= last) {
            self.advance(true);
        }
        self.progress.iter_mut().for_each(|progress| progress.passed = last);
        Ok(())
    }

    /// The entry that [`Self::run_system`] would run next, if a step is under way and has any left.
    pub fn next_system(&self) -> Option<Scheduled> {
        let entry = self.schedule.entries.get(self.progress?.next)?;
        Some(self.schedule.describe(entry))
    }

    /// Runs one pass, system or sync point of a begun step, and returns it. Returns `None` if only
    /// [`Self::end`] is left. A step that is run this way has the same result as [`Self::step`].
    pub fn run_system(&mut self) -> Result<Option<Scheduled>, Error> {
        require(self.progress.is_some(), "run_system", Problem::OutOfTurn)?;
        Ok(self.next_system().inspect(|_| self.advance(false)))
    }

    /// Runs the rest of a begun step, and returns the frame's output.
    pub fn end(&mut self) -> Result<Frame<'_>, Error> {
        require(self.progress.is_some(), "end", Problem::OutOfTurn)?;
        while self.next_system().is_some() {
            self.advance(true);
        }
        self.sync_within_step(0..0, true);
        (self.progress, self.commands_taken) = (None, 0);
        if self.report.history.is_on() {
            self.note_history();
        }
        self.debug_validate();
        Ok(self.frame())
    }

    /// Every pass, system and sync point, in order. A step's result is that of running them one
    /// after another.
    pub fn schedule(&self) -> impl ExactSizeIterator<Item = Scheduled> {
        self.schedule.entries.iter().map(|entry| self.schedule.describe(entry))
    }

    /// The schedule and its dependencies, in Graphviz's DOT language.
    pub fn schedule_graphviz(&self) -> String {
        schedule::draw(self)
    }

    /// Runs a sync point now, so that every pending change takes effect. Returns the changes that
    /// were rejected. It may be called between steps, and between phases.
    pub fn sync(&mut self) -> Result<&[Refusal], Refusal> {
        match self.progress.and_then(|progress| self.schedule.entries.get(progress.next)) {
            Some(Entry::Sync(_)) => return Err(Fault::OutOfTurn.into()),
            Some(Entry::System(index, stretch)) if *index > stretch.start => {
                return Err(Fault::OutOfTurn.into());
            }
            _ if self.progress.is_none() => self.runtime.forget_refusals(),
            _ => {}
        }
        let known = self.runtime.refusals.len();
        schedule::sync(self, 0..0, true);
        Ok(&self.runtime.refusals[known..])
    }

    pub(crate) fn check_between_steps(&self, call: &'static str) -> Result<(), Error> {
        require(self.progress.is_none(), call, Problem::OutOfTurn)
    }

    pub(crate) fn check_input(&self, input: &Input) -> Result<(), Error> {
        self.check_between_steps("begin")?;
        let limits = &self.context.config.limits;
        input.check(limits)?;
        at_most("commands", self.commands_taken as usize + input.commands.len(), limits.commands)
    }

    /// A replica's state belongs to its server, so it can be neither saved nor replaced.
    pub(crate) fn check_owns_its_state(&self, call: &'static str) -> Result<(), Error> {
        self.check_between_steps(call)?;
        require(!self.context.is_replica(), call, Problem::NotApplicable)
    }

    fn open_frame(&mut self, input: &Input) {
        let (limits, context) = (self.context.config.limits, &mut self.context);
        let (fill, has_cut) = (context.view.fill, input.observers.iter().any(|it| it.cut));
        self.report.open(&limits, fill.is_active || !fill.has_started || has_cut);
        if input.dt_seconds > f64::from(limits.max_step_seconds) {
            self.report.hold_back(HeldBack::STEP);
        }
        if !self.runtime.commands.is_empty() {
            self.report.hold_back(HeldBack::SYSTEMS);
        }
        context.view.take(input);
        context.view.dt_seconds = input.dt_seconds.min(limits.max_step_seconds.into());
        context.gates = input.gates & Gates::all();
        context.gates.set(Gates::NO_OBSERVER, input.observers.is_empty());
        context.gates |= if self.is_shut_down { Gates::DISABLED } else { Gates::empty() };
        self.output.origin = input.origin.into();
    }

    /// Runs the next entry. With `by_stretch`, runs all the systems up to the next sync point
    /// together.
    fn advance(&mut self, by_stretch: bool) {
        let (Some(Progress { next, .. }), Some(Scheduled { name, phase, .. })) =
            (self.progress, self.next_system())
        else {
            return;
        };
        let entry = self.schedule.entries[next].clone();
        let count = match &entry {
            Entry::System(index, stretch) if by_stretch => stretch.end - index,
            _ => 1,
        };
        let is_in_phase = |index: usize| {
            self.schedule
                .entries
                .get(index)
                .is_some_and(|entry| self.schedule.describe(entry).phase == phase)
        };
        let (is_first, is_last) = (!is_in_phase(next.wrapping_sub(1)), !is_in_phase(next + count));
        // Record the progress first, so that the step can continue after a host system has
        // panicked.
        let passed = if is_last { phase } else { Phase::ALL[phase as usize - 1] };
        self.progress = Some(Progress { next: next + count, passed });

        let span = Span { name, phase, kind: SpanKind::System, worker: None };
        let began = self.read_stopwatch();
        if is_first {
            self.context.dispatcher.begin(phase_span(phase));
        }
        match entry {
            Entry::Pass(pass) => self.traced(span, pass.run),
            Entry::Sync(stretch) => {
                self.traced(span, |world| world.sync_within_step(stretch, false))
            }
            Entry::System(index, stretch) => {
                if is_first {
                    self.sync_within_step(0..0, false);
                }
                schedule::run_systems(self, index..index + count, stretch);
            }
        }
        if is_last {
            self.context.dispatcher.end(phase_span(phase));
        }
        self.add_phase_time(phase, began);
    }

    fn traced(&mut self, span: Span, work: impl FnOnce(&mut Self)) {
        self.context.dispatcher.running = Some(span);
        self.context.dispatcher.begin(span);
        work(self);
        self.context.dispatcher.end(span);
        self.context.dispatcher.running = None;
    }

    fn sync_within_step(&mut self, stretch: std::ops::Range<usize>, is_asked: bool) {
        if self.runtime.is_active {
            schedule::sync(self, stretch, is_asked);
            let stats = &mut self.report.stats;
            stats.entities = self.runtime.entities.handles().live() as u32;
            stats.refused = self.runtime.refused;
            if self.runtime.was_full {
                stats.held_back |= HeldBack::SYSTEMS;
            }
        }
    }
}
