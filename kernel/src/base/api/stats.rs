//! Statistics for a frame.

use throng_derive::Persist;

use crate::{Gates, PerKind, Phase, Reason};

/// What a step did, and which limits held it back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct Stats {
    /// Live dots, excluding dots that are fading out.
    pub dots: PerKind<u32>,
    /// Live stubs, with or without an actor. Pending stubs, retired stubs and occupants are not
    /// counted.
    pub stubs: PerKind<u32>,
    /// Live stubs that are inside vehicles.
    pub occupants: u32,
    /// Attached actors.
    pub actors: PerKind<u32>,
    /// Actors that are built and waiting to be attached.
    pub waiting_actors: PerKind<u32>,
    /// Actor tokens that the host has not answered.
    pub actors_in_flight: u32,
    /// The range of stubs in the first observer's view.
    pub stub_range_m: PerKind<f32>,
    /// The range of dots from the first observer.
    pub dot_range_m: PerKind<f32>,
    /// The gates that were set.
    pub gates: Gates,
    /// Every limit that held work back.
    pub held_back: HeldBack,
    /// Whether the step was part of a cut or an instant fill.
    pub filling: bool,
    /// Dots written to the frame's instances.
    pub dots_positioned: u32,
    /// Stubs written to the frame's instances.
    pub stubs_positioned: u32,
    /// Stubs that looked ahead and chose a new speed.
    pub stubs_updated: u32,
    /// The updated stubs that had to decide more than a speed and a heading: at the end of a
    /// fragment, at a junction, near a body, or with a task. These updates cost the most.
    pub stubs_steered: u32,
    /// Stubs created, including those promoted from dots.
    pub spawned: u32,
    /// Dots that became stubs.
    pub promoted: u32,
    /// Stubs that became dots.
    pub demoted: u32,
    /// Dots placed to fill a deficit.
    pub dots_placed: u32,
    /// Dots taken off their lanes, to be placed elsewhere.
    pub dots_lifted: DotsLifted,
    /// Changes that would normally count as pops, by the exception that allowed them.
    pub exceptions: Exceptions,
    /// The host's entities.
    pub entities: u32,
    /// Changes and commands from the host's systems that were rejected.
    pub refused: u32,
    pub(crate) retired: [u32; 16],
    #[persist(skip)]
    pub(crate) phase_seconds: [f32; Phase::ALL.len()],
}

impl Stats {
    /// Stubs retired, including those that became dots.
    pub fn retired(&self) -> u32 {
        self.retired.iter().sum()
    }

    /// Stubs retired for one reason.
    pub fn retired_for(&self, reason: Reason) -> u32 {
        self.retired[reason as usize]
    }

    /// How long a phase took. It is zero without [`World::set_stopwatch`](crate::World::set_stopwatch).
    pub fn phase_seconds(&self, phase: Phase) -> f32 {
        self.phase_seconds[phase as usize]
    }
}

/// Dots taken off their lanes in a step, by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct DotsLifted {
    /// The dot's lane was closed, or its cell was unloaded.
    pub invalid_lane: u32,
    /// The dot was out of range.
    pub too_far: u32,
    /// The dot stopped at the end of a chain, or would have driven through a visible stub.
    pub stalled: u32,
    /// The dot's fragment or cell had too many members.
    pub over_quota: u32,
    /// The dot came near an observer and could not be promoted to a stub.
    pub refused: u32,
}

/// Counts of members that appeared or vanished where that would normally be a pop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct Exceptions {
    /// During the instant fill after a cut.
    pub cut: u32,
    /// While the screen was faded out.
    pub screen_faded: u32,
    /// Because of a forced command, a reset or a shutdown.
    pub forced: u32,
    /// Because a pool was full.
    pub capacity: u32,
}

bitflags::bitflags! {
    /// Limits that held work back. The deferred work is carried over to a later step.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct HeldBack: u32 {
        /// The time step was clamped to [`Limits::max_step_seconds`](crate::Limits::max_step_seconds).
        const STEP = 1;
        /// [`Limits::events`](crate::Limits::events).
        const EVENTS = 1 << 1;
        /// [`Limits::spawns`](crate::Limits::spawns).
        const SPAWNS = 1 << 2;
        /// [`Limits::deletes`](crate::Limits::deletes).
        const DELETES = 1 << 3;
        /// [`Limits::dot_changes`](crate::Limits::dot_changes).
        const DOT_CHANGES = 1 << 4;
        /// [`Limits::dot_turns`](crate::Limits::dot_turns).
        const DOT_TURNS = 1 << 5;
        /// [`Limits::actor_requests`](crate::Limits::actor_requests).
        const ACTOR_REQUESTS = 1 << 6;
        /// [`Limits::actors_in_flight`](crate::Limits::actors_in_flight).
        const ACTORS_IN_FLIGHT = 1 << 7;
        /// [`Budgets::dots`](crate::Budgets::dots).
        const DOT_BUDGET = 1 << 8;
        /// [`Budgets::stubs`](crate::Budgets::stubs).
        const STUB_BUDGET = 1 << 9;
        /// [`Budgets::actors`](crate::Budgets::actors).
        const ACTOR_BUDGET = 1 << 10;
        /// A pool was full, including its headroom, or its freed ids were still in their reuse
        /// delay.
        const CAPACITY = 1 << 11;
        /// A limit on the host's systems. Their commands are deferred; for other effects see
        /// [`Frame::refusals`](crate::Frame::refusals).
        const SYSTEMS = 1 << 12;
        /// One of the limits on thinking in the [`behaviour`](crate::behaviour) settings.
        const THINKING = 1 << 13;
        /// One of the limits on routes in the behaviour settings.
        const ROUTES = 1 << 14;
        /// [`Limits::level_changes`](crate::Limits::level_changes), or the capacity or the budget
        /// for occupants.
        const VEHICLES = 1 << 15;
        /// [`Budgets::parked_cars`](crate::Budgets::parked_cars).
        const PARKED_BUDGET = 1 << 16;
        /// One of the [`DemandBudgets`](crate::demand::DemandBudgets).
        const DEMAND = 1 << 17;
    }
}

/// The memory that a world has allocated, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Memory {
    /// Dots, at full capacity.
    pub dots: u64,
    /// Stubs and their handles, at full capacity.
    pub stubs: u64,
    /// The city, which worlds may share.
    pub city: u64,
    /// Ledgers, traffic slots and the cells' observers.
    pub ledgers: u64,
    /// Instances, motion records and events.
    pub output: u64,
    /// The pools from which stubs borrow routes and tasks.
    pub pools: u64,
    /// Queues, tokens and scratch space.
    pub working: u64,
    /// The tables and queues of the host's entities and systems. Components of stubs are counted
    /// under `stubs`.
    pub systems: u64,
}

impl Memory {
    /// The sum of all the fields.
    pub const fn total(&self) -> u64 {
        self.dots
            + self.stubs
            + self.city
            + self.ledgers
            + self.output
            + self.pools
            + self.working
            + self.systems
    }
}

/// A fragment's target and actual population, for the kind of member that it admits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Ledger {
    /// The product of the density, the fragment's size, and the multipliers of the zone, the hour
    /// and the step.
    pub target: f32,
    /// The fragment's live dots and stubs, plus the stubs scheduled to spawn on it.
    pub actual: u32,
}
