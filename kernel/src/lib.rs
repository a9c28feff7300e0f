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

mod actors;
mod api;
pub mod behaviour;
pub mod city;
mod config;
pub mod demand;
mod dots;
mod driving;
pub mod explain;
#[doc(hidden)]
pub mod foreign;
mod frame;
mod hosted;
mod junctions;
mod kind;
mod ledger;
mod motion;
mod observe;
pub mod persist;
mod publish;
mod rank;
mod retire;
mod routes;
mod schedule;
mod spawn;
mod stubs;
pub mod systems;
mod vehicles;
mod walking;
mod world;

#[cfg(any(test, feature = "bench-internals"))]
#[doc(hidden)]
pub mod passes;

pub use api::activity::Activity;
pub use api::actor::{Actor, ActorTier, Components};
pub use api::axes::{Axes, Axis};
pub use api::body::Body;
pub use api::command::{Command, LaneState, Reply, Spawn};
pub use api::control::{Control, SpawnPoint};
pub use api::error::{Error, Problem};
pub use api::event::{Event, EventKind};
pub use api::input::{Gates, Input, Interior, Locomotion, Observer};
pub use api::instances::{DotMotion, Instance, Instances, InstancesMut, MotionRecord, SlotRange};
pub use api::stats::{DotsLifted, Exceptions, HeldBack, Ledger, Memory, Stats};
pub use api::stub::{Handle, Neighbour, Obstacle, Priority, Reason, Status, Stub, StubId, Token};
pub use api::traffic::{Light, Wait, WaitCause};
pub use api::vehicle::{Lights, ParkedCar, VehicleDetail, VehicleFlags, VehicleLevel};
pub use city::City;
pub use config::budgets::{Budgets, Preset};
pub use config::driving::{Driving, Signals};
pub use config::limits::{Limits, Rate};
pub use config::vehicles::Vehicles;
pub use config::{ActorPolicy, Concealment, Config, Corpses, Density, DotOutput, Ranges};
pub use kind::{Kind, KindSet, PerKind};
pub use schedule::dispatch::{Executor, Profiler, Span, SpanKind, Stopwatch};
pub use schedule::{Phase, Role, Scheduled};
pub use throng_layouts::Simd;
pub use world::{Frame, World};
