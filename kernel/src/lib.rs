//! Throng keeps an open-world city alive around the player. It decides who exists, where, at what
//! cost and when they leave, in three tiers:
//!
//! - a **dot** is an anonymous point that slides along a lane;
//! - a **stub** is somebody, with a stable id and a little state;
//! - an **actor** is the host's full character, built for a stub on request.
//!
//! A host bakes a [`City`], creates a [`World`], and calls [`World::step`] once a frame. In go the
//! time step, the observers and a batch of commands. Out come ordered events, and columns to draw
//! from. One seed and one stream of inputs give the same bits on any machine.
//!
//! ```
#![doc = include_str!("../examples/host.rs")]
//! ```

// The derive names this crate, and the built-in tags use it.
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
