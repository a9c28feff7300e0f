//! Throng keeps an open-world city alive around the player. It decides which people and vehicles
//! exist, where they are, how much they cost and when they despawn. There are three tiers:
//!
//! - a **dot** is an anonymous point that slides along a lane;
//! - a **stub** is a person or vehicle with a stable id and a little state;
//! - an **actor** is a full character, which the host builds for a stub on request.
//!
//! The **host** is the game or engine that embeds Throng, and a **member** is any dot or stub.
//! `docs/glossary.md` in the repository defines the other terms. One seed and one sequence of inputs
//! give bit-identical results on any machine.
//!
//! # The ten calls that most hosts need
//!
//! | When | Call | Purpose |
//! |---|---|---|
//! | At start | [`City::bake`] | Turn a [`CityPlan`](city::CityPlan) of lanes into a city. |
//! | At start | [`World::new`] | Create a world from the city and a [`Config`]. |
//! | Each frame | [`Observer::new`] | Describe a player and its camera. |
//! | Each frame | [`Input::new`] | Combine the time step and the observers. |
//! | Each frame | [`Input::with_commands`] | Add [`Command`]s, such as the answers to actor requests. |
//! | Each frame | [`World::step`] | Advance the world, and get a [`Frame`]. |
//! | Each frame | [`Frame::events`] | Learn which actors to build, show and destroy. |
//! | Each frame | [`Frame::actors`] | Get the pose of each actor. |
//! | Each frame | [`Frame::stubs`] | Get the columns from which to draw stubs. |
//! | Each frame | [`Frame::dots`] | Get the columns from which to draw dots. |
//!
//! This complete host uses all ten:
//!
//! ```
#![doc = include_str!("../examples/host.rs")]
//! ```
//!
//! # Everything else, by task
//!
//! | To | Start with |
//! |---|---|
//! | Describe streets, buildings, walk areas and bus lines | [`city`] |
//! | Tune density, ranges and cost | [`Config`], [`Budgets::preset`], [`World::configure`] |
//! | Spawn, control and despawn your own stubs | [`Command`], [`Spawn`], [`Control`], [`World::submit`] |
//! | Find stubs | [`World::stub`], [`World::stubs_within`], [`World::nearest_stubs`] |
//! | Make the crowd avoid your own objects | [`Input::bodies`], [`Observer::body_m`] |
//! | Give stubs tasks, and make them react | [`behaviour`] |
//! | Add communities, response units, wildlife and props | [`demand`] |
//! | Draw vehicles and signals in detail | [`Frame::vehicles`], [`Frame::parked_cars`], [`Frame::signal`], [`VehicleClass`] |
//! | Draw from your own buffers, or in your engine's axes | [`Frame::write_dots`], [`Frame::write_stubs`], [`DotOutput`], [`Axes`] |
//! | Add your own components and systems | [`systems`] |
//! | Save, restore, record and replay | [`World::save`], [`World::snapshot`], [`persist`] |
//! | Stream cells in and out | [`City::streamed`], [`World::add_cell`], [`Command::SetCellLoaded`] |
//! | Use your own job system and profiler | [`World::set_executor`], [`World::set_profiler`] |
//! | Run your own code between phases | [`World::begin`], [`World::run_through`], [`World::end`] |
//! | Find out why a street is empty or a step is slow | [`explain`], [`Frame::stats`], [`World::memory`] |
//! | Check determinism and internal consistency | [`World::state_hash`], [`World::validate`] |

// The derive macro refers to this crate by name, and the built-in tags use that macro.
extern crate self as throng;

// The layers, from the bottom: base, city, state, movement, lifecycle, life, ecs, world. Each imports
// only from those below it.
mod base;
pub mod city;
mod ecs;
mod life;
mod lifecycle;
mod movement;
mod state;
mod world;

pub use base::api::activity::Activity;
pub use base::api::actor::{Actor, ActorTier, Components};
pub use base::api::axes::{Axes, Axis};
pub use base::api::body::Body;
pub use base::api::class::{Mode, VehicleClass};
pub use base::api::command::{Command, LaneState, Reply, Spawn};
pub use base::api::control::{Control, SpawnPoint};
pub use base::api::event::{Event, EventKind};
pub use base::api::input::{Gates, Input, Interior, Locomotion, Observer};
pub use base::api::instances::{
    DotMotion, Instance, Instances, InstancesMut, MotionRecord, SlotRange,
};
pub use base::api::stats::{DotsLifted, Exceptions, HeldBack, Ledger, Memory, Stats};
pub use base::api::stub::{
    Handle, Neighbour, Obstacle, Priority, Reason, Status, Stub, StubId, Token,
};
pub use base::api::style::DrivingStyle;
pub use base::api::target::{Target, TargetKind};
pub use base::api::traffic::{Light, Wait, WaitCause};
pub use base::api::vehicle::{
    Lights, LineVehicle, ParkedCar, Section, VehicleDetail, VehicleFlags, VehicleLevel,
};
pub use base::classes::Classes;
pub use base::config::budgets::{Budgets, Preset};
pub use base::config::driving::{Driving, Signals};
pub use base::config::limits::{Limits, Rate};
pub use base::config::vehicles::Vehicles;
pub use base::config::{ActorPolicy, Concealment, Config, Corpses, Density, DotOutput, Ranges};
pub use base::dispatch::{Executor, Profiler, Span, SpanKind, Stopwatch};
pub use base::error::{Error, Problem};
pub use base::kind::{Kind, KindSet, PerKind};
pub use base::phase::Phase;
pub use city::City;
pub use life::{behaviour, demand};
pub use throng_layouts::Simd;
pub use world::schedule::{Role, Scheduled};
pub use world::{Frame, World, explain, persist, systems};

#[cfg(any(test, feature = "bench-internals"))]
#[doc(hidden)]
pub use world::passes;
#[doc(hidden)]
pub use world::{foreign, replica};
