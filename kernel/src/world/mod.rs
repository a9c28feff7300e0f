//! The world: what a host creates, steps and queries.

// Rustdoc lists the `impl` blocks of `World` and `Frame` in the order of these modules. The blank
// lines keep rustfmt from sorting them.
mod step;

mod frame;

mod commands;
mod queries;

mod behaviour;
mod demand;

pub mod persist;
mod stream;

mod register;

mod entities;
mod inspect;
mod save;

mod load;

pub mod explain;
mod hash;
mod timing;
mod validate;

#[cfg(feature = "bench-internals")]
mod age;
pub(crate) mod builder;
#[doc(hidden)]
pub mod foreign;
mod hash_host;
#[cfg(test)]
mod neighbour_tests;
mod packed;
#[cfg(any(test, feature = "bench-internals"))]
#[doc(hidden)]
pub mod passes;
pub(crate) mod publish;
#[doc(hidden)]
pub mod replica;
pub(crate) mod schedule;
mod scope;
pub mod systems;
#[cfg(test)]
#[path = "../../tests/world/support/cities.rs"]
#[allow(dead_code, reason = "shared with the other tests")]
mod test_cities;

use std::sync::{Arc, OnceLock};

use throng_layouts::{allocated_bytes, reserve_total};

use crate::base::clock::Clock;
use crate::base::dispatch::Dispatcher;
use crate::base::error::at_most;
use crate::base::fade::Ramp;
use crate::ecs::systems::runtime::Runtime;
use crate::life::behaviour::Minds;
use crate::life::demand::Sources;
use crate::life::vehicles::Fleet;
use crate::lifecycle::actors::Actors;
use crate::lifecycle::observe::Survey;
use crate::lifecycle::rank::Ranking;
use crate::lifecycle::retire::Deleter;
use crate::lifecycle::shelf::Shelf;
use crate::lifecycle::spawn::Spawner;
use crate::lifecycle::spawn::catalogue::Catalogue;
use crate::movement::hosted::Hosted;
use crate::movement::manoeuvre::Planner;
use crate::movement::motion::Motion;
use crate::movement::routes::Routes;
use crate::movement::{MAX_HALTS, TrafficView};
use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::junctions::Junctions;
use crate::state::ledger::{Audit, Streets};
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::view::View;
use crate::{
    Axes, City, Config, Error, Executor, Gates, Handle, Memory, PerKind, Profiler, Reply, Simd,
};
use crate::{Classes, Kind};
use persist::StreetEdits;
use publish::Output;
use schedule::Schedule;
use step::Progress;

pub use frame::Frame;

/// Borrows a world's [`Traffic`](crate::movement::Traffic). Unlike a method, it leaves the other
/// fields free to borrow.
macro_rules! traffic {
    ($world:ident) => {
        $crate::movement::Traffic {
            streets: &mut $world.streets,
            stubs: &mut $world.stubs,
            junctions: &mut $world.junctions,
        }
    };
}

/// Borrows a world's [`Retirer`](crate::lifecycle::retire::Retirer) likewise.
macro_rules! retirer {
    ($world:ident) => {
        $crate::lifecycle::retire::Retirer {
            context: &$world.context,
            traffic: traffic!($world),
            actors: &mut $world.actors,
            deleter: &mut $world.deleter,
            shelf: &mut $world.shelf,
            report: &mut $world.report,
        }
    };
}
pub(crate) use {retirer, traffic};

/// A city's population. It allocates memory when it is created or configured, and never in a step.
///
/// The methods are grouped by task. Most hosts start with [`World::new`] and [`World::step`], and
/// read the [`Frame`] that each step returns.
pub struct World {
    pub(crate) context: Context,
    pub(crate) streets: Streets,
    pub(crate) dots: Dots,
    pub(crate) stubs: Stubs,
    pub(crate) routes: Routes,
    pub(crate) junctions: Junctions,
    pub(crate) hosted: Hosted,
    pub(crate) catalogue: Catalogue,
    pub(crate) shelf: Shelf,
    /// What the host had changed in the cells that are streamed out.
    pub(crate) absent_edits: StreetEdits,
    /// The buses that have stopped in this step, up to the list's capacity.
    pub(crate) halted_buses: Vec<Handle>,
    pub(crate) actors: Actors,
    pub(crate) deleter: Deleter,
    pub(crate) spawner: Spawner,
    pub(crate) survey: Survey,
    pub(crate) audit: Audit,
    pub(crate) motion: Motion,
    pub(crate) planner: Planner,
    pub(crate) ranking: Ranking,
    pub(crate) minds: Minds,
    pub(crate) fleet: Fleet,
    pub(crate) sources: Sources,
    pub(crate) report: Report,
    pub(crate) output: Output,
    pub(crate) runtime: Runtime,
    pub(crate) schedule: Schedule,
    /// The fingerprints of the simulation and of the city, computed when a file first needs them.
    pub(crate) fingerprints: OnceLock<[u64; 2]>,
    pub(crate) replies: Vec<Result<Reply, Error>>,
    /// The number of commands applied since the last step ended.
    pub(crate) commands_taken: u32,
    pub(crate) is_shut_down: bool,
    /// The progress of the current step, while one is under way.
    pub(crate) progress: Option<Progress>,
    /// A replica's commands that have yet to be sent to its server.
    pub(crate) outbox: Vec<crate::Command>,
}

/// # Configuration and memory
impl World {
    /// A world with no members and no reserved memory. The config must have been checked.
    fn unreserved(city: Arc<City>, config: Config) -> Result<Self, Error> {
        Ok(Self {
            streets: Streets::new(&city),
            dots: Dots::new(&city),
            junctions: Junctions::new(&city),
            stubs: Stubs::new(config.tag),
            routes: Routes::default(),
            hosted: Hosted::default(),
            catalogue: Catalogue::default(),
            shelf: Shelf::default(),
            absent_edits: StreetEdits::default(),
            halted_buses: Vec::with_capacity(MAX_HALTS),
            actors: Actors::new(config.tag),
            deleter: Deleter::new(),
            spawner: Spawner::new(),
            survey: Survey::default(),
            audit: Audit::new(&city),
            motion: Motion::default(),
            planner: Planner::default(),
            ranking: Ranking::default(),
            minds: Minds::default(),
            fleet: Fleet::default(),
            sources: Sources::default(),
            fingerprints: OnceLock::new(),
            report: Report::default(),
            output: Output::default(),
            replies: Vec::new(),
            commands_taken: 0,
            is_shut_down: false,
            progress: None,
            outbox: Vec::new(),
            runtime: Runtime::new(config.tag),
            schedule: Schedule::new(),
            context: Context {
                config,
                classes: Classes::new(&config.driving, &[]),
                view: View::new(&city),
                city,
                simd: config.supported_simd()?,
                dispatcher: Dispatcher::new(),
                ramp: Ramp::new(config.concealment.fade_seconds),
                clock: Clock { hour: f64::from(config.hour) % 24.0, ..Clock::default() },
                gates: Gates::empty(),
                budgets: config.budgets,
                per_km: PerKind::default(),
                remote: None,
            },
        })
    }

    /// Replaces the config. Call it between steps. Memory grows to fit the new config, and is never
    /// released.
    pub fn configure(&mut self, config: Config) -> Result<(), Error> {
        self.check_between_steps("configure")?;
        config.check_replaces(&self.context.config)?;
        config.check_memory(Some(&self.context.config))?;
        at_most("commands", self.commands_taken as usize, config.limits.commands)?;
        (self.context.simd, self.context.config) = (config.supported_simd()?, config);
        self.reserve();
        Ok(())
    }

    /// Runs the parallel passes on the host's job system. Without an executor, a step uses the
    /// rayon pool that it is called in, if any, and otherwise the calling thread.
    pub fn set_executor(&mut self, executor: Arc<dyn Executor>) {
        self.context.dispatcher.executor = executor;
    }

    /// Reports every phase, system and chunk to a profiler from now on. `None` turns that off.
    pub fn set_profiler(&mut self, profiler: Option<Arc<dyn Profiler>>) {
        self.context.dispatcher.profiler = profiler;
    }

    /// Sets the axes and units in which instances and motion records are written, from the next
    /// step on. It has no effect on the simulation. Convert all other values with the methods of
    /// [`Axes`].
    pub fn set_instance_axes(&mut self, axes: Axes) {
        self.output.axes = axes;
    }

    /// The current config.
    pub fn config(&self) -> &Config {
        &self.context.config
    }

    /// The city.
    pub fn city(&self) -> &Arc<City> {
        &self.context.city
    }

    /// The SIMD instruction set that the batch passes use. It is never `Auto`.
    pub fn simd(&self) -> Simd {
        self.context.simd.level()
    }

    /// The memory that the world has allocated, by category.
    pub fn memory(&self) -> Memory {
        let Self {
            streets,
            dots,
            stubs,
            hosted,
            routes,
            junctions,
            halted_buses,
            catalogue,
            shelf,
            ..
        } = self;
        let working = self.actors.memory_bytes()
            + self.deleter.memory_bytes()
            + self.spawner.memory_bytes()
            + self.audit.memory_bytes()
            + self.motion.memory_bytes()
            + self.planner.memory_bytes()
            + self.ranking.memory_bytes()
            + hosted.memory_bytes();
        Memory {
            dots: dots.memory_bytes() as u64,
            stubs: stubs.memory_bytes() as u64,
            city: self.context.city.memory_bytes() as u64,
            ledgers: (streets.memory_bytes()
                + junctions.memory_bytes()
                + self.context.view.memory_bytes()
                + self.survey.memory_bytes()) as u64,
            output: (self.output.memory_bytes()
                + self.report.memory_bytes()
                + allocated_bytes(&self.replies)) as u64,
            pools: (routes.memory_bytes()
                + self.minds.memory_bytes()
                + self.fleet.memory_bytes()
                + self.sources.memory_bytes()
                + catalogue.memory_bytes()
                + self.context.classes.memory_bytes()
                + shelf.memory_bytes()
                + self.absent_edits.memory_bytes()
                + allocated_bytes(halted_buses)) as u64,
            working: working as u64,
            systems: (self.runtime.memory_bytes() + self.schedule.memory_bytes()) as u64,
        }
    }

    pub(crate) fn reserve(&mut self) {
        let Context { config, city, view, .. } = &mut self.context;
        view.reserve(city, &config.limits);
        self.survey.reserve(city, &config.limits);
        self.streets.reserve(&config.limits);
        self.dots.reserve(config);
        self.stubs.reserve(config, city);
        self.junctions.reserve(self.stubs.slots.len());
        self.hosted.reserve(&config.limits);
        self.routes.reserve(config, city);
        let stubs = &self.stubs;
        self.actors.reserve(config, stubs);
        self.deleter.reserve(stubs);
        self.spawner.reserve(config, city, &self.dots, stubs);
        self.motion.reserve(stubs);
        self.planner.reserve();
        self.ranking.reserve(stubs, &config.limits);
        self.minds.reserve(config, stubs);
        self.fleet.reserve(config, city);
        self.report.reserve(&config.limits);
        self.output.reserve(config, &self.streets, &self.dots, &self.stubs, &self.actors);
        reserve_total(&mut self.replies, config.limits.commands as usize);
        self.reserve_for_areas();
        self.reserve_for_demand();
        self.reserve_for_replica();
        if self.runtime.is_active {
            self.reserve_for_host();
        }
    }

    /// Reserves room for trips, if the city has walk areas.
    pub(crate) fn reserve_for_areas(&mut self) {
        if let Some(nodes) = self.context.city.max_area_nodes() {
            self.motion.finder.reserve(nodes);
            let count = self.stubs.trips.len().max(self.stubs.slots.len());
            self.stubs.trips.resize(count, bytemuck::Zeroable::zeroed());
        }
    }

    /// Reserves room for the stubs that the demand and the shelf may add.
    pub(crate) fn reserve_for_demand(&mut self) {
        self.adopt_classes();
        self.stubs.runs.reserve(&self.context);
        if self.context.classes.trailing_m() > 0.0 {
            self.stubs.trains.reserve(self.stubs.table(Kind::Vehicle).capacity());
        }
        self.dots.reserve_archetypes(self.catalogue.has_mixes());
        self.fleet.reserve_for_classes(&self.context);
        self.output.reserve_for_classes(&self.context, &self.dots, &self.stubs);
        self.sources.reserve(&mut self.stubs, &mut self.shelf);
        self.stubs.reserve_ids(&self.context.config.limits);
        self.shelf.reserve(&self.context.config.limits);
    }

    /// Rebuilds the vehicle classes after a change of the demand or the config.
    pub(crate) fn adopt_classes(&mut self) {
        self.context.classes =
            Classes::new(&self.context.config.driving, &self.sources.demand().classes);
    }

    /// Whether the world's state is fully determined by its settings and its demand.
    pub(crate) fn is_untouched(&self) -> bool {
        self.context.clock.frame == 0
            && self.commands_taken == 0
            && !(self.deleter.must_clear_dots || self.runtime.is_active)
            && self.shelf.records.is_empty()
            && self.absent_edits.is_empty()
    }

    fn traffic(&self) -> TrafficView<'_> {
        TrafficView { streets: &self.streets, stubs: &self.stubs, junctions: &self.junctions }
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("World")
            .field("frame", &self.context.clock.frame)
            .field("stats", &self.report.stats)
            .finish_non_exhaustive()
    }
}
