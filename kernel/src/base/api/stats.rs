//! The figures of a frame.

use throng_derive::Persist;

use crate::{Gates, PerKind, Phase, Reason};

/// What a step did, and what held it back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct Stats {
    /// Living dots. Those fading out are not counted.
    pub dots: PerKind<u32>,
    /// Living stubs, with or without an actor. Pending and retired ones, and occupants, are not counted.
    pub stubs: PerKind<u32>,
    /// Living stubs that are in vehicles.
    pub occupants: u32,
    /// Attached actors.
    pub actors: PerKind<u32>,
    /// Actors that are built, and wait to be attached.
    pub waiting_actors: PerKind<u32>,
    /// Actor tokens that the host has not answered.
    pub actors_in_flight: u32,
    /// How far stubs reach in view of the first observer.
    pub stub_range_m: PerKind<f32>,
    /// How far dots reach from the first observer.
    pub dot_range_m: PerKind<f32>,
    /// The gates that were shut.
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
    /// Those of them that had more to decide than a speed and a heading: at the end of a fragment,
    /// at a junction, near a body, or with a task. These cost the most.
    pub stubs_steered: u32,
    /// Stubs created, those made from dots included.
    pub spawned: u32,
    /// Dots that became stubs.
    pub promoted: u32,
    /// Stubs that became dots.
    pub demoted: u32,
    /// Dots placed to meet a deficit.
    pub dots_placed: u32,
    /// Dots taken off their lanes, to be placed elsewhere.
    pub dots_lifted: DotsLifted,
    /// Changes that would have been pops, by what excused them.
    pub exceptions: Exceptions,
    /// The host's entities.
    pub entities: u32,
    /// Changes and commands of the host's systems that were refused.
    pub refused: u32,
    pub(crate) retired: [u32; 16],
    #[persist(skip)]
    pub(crate) phase_seconds: [f32; Phase::ALL.len()],
}

impl Stats {
    /// Stubs retired, those that became dots included.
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
    /// Their lane was closed, or their cell went out.
    pub invalid_lane: u32,
    /// They were out of range.
    pub too_far: u32,
    /// They came to a stand at the end of a chain, or would have driven through a stub in view.
    pub stalled: u32,
    /// Their fragment or cell had too many.
    pub over_quota: u32,
    /// They came near an observer and were refused a stub.
    pub refused: u32,
}

/// Members that appeared or vanished where that is not otherwise allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct Exceptions {
    /// During the instant fill after a cut.
    pub cut: u32,
    /// While the screen was faded out.
    pub screen_faded: u32,
    /// On a forced command, a reset or a shutdown.
    pub forced: u32,
    /// For want of room.
    pub capacity: u32,
}

bitflags::bitflags! {
    /// Limits that held work back. What waited is carried to a later step.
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
        /// A pool had no room, headroom and all, or its freed ids were still resting.
        const CAPACITY = 1 << 11;
        /// A limit on the host's systems. Their commands wait; for the rest see
        /// [`Frame::refusals`](crate::Frame::refusals).
        const SYSTEMS = 1 << 12;
        /// A limit on thinking, of those in [`behaviour`](crate::behaviour)'s settings.
        const THINKING = 1 << 13;
        /// A limit on routes, of the same.
        const ROUTES = 1 << 14;
        /// [`Limits::level_changes`](crate::Limits::level_changes), or the room or the budget for occupants.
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
    /// The pools of routes and of tasks, which stubs borrow from.
    pub pools: u64,
    /// Queues, tokens and working space.
    pub working: u64,
    /// The tables and queues of the host's entities and systems. Stubs' components count as stubs.
    pub systems: u64,
}

impl Memory {
    /// All of it.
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

/// A fragment's account, for the kind that it admits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Ledger {
    /// Density times size, zone, hour and the step's multiplier.
    pub target: f32,
    /// Its living dots and stubs, and the stubs scheduled to spawn on it.
    pub actual: u32,
}
