//! The host's own state and logic, stored in the world's tables and run by its scheduler. A host
//! that needs neither can ignore this module, and pays nothing for it.
//!
//! A **component** is plain data that belongs to a stub or an **entity**. A **system** is a
//! function whose parameters declare everything that it reads and writes. Systems behave as if they
//! ran in the order that they were added. The scheduler runs them in parallel where that cannot
//! change the result.
//!
//! ```
//! # use throng::city::{CityPlan, LaneKind, LanePlan};
//! # use throng::{City, Config, Input, World};
//! # let mut plan = CityPlan::default();
//! # plan.lanes.push(LanePlan::new(1, LaneKind::Footway, [1, 2], vec![[0.0; 3], [90.0, 0.0, 0.0]]));
//! # let mut world = World::new(City::bake(&plan)?, Config::default())?;
//! use throng::systems::{Component, Time};
//! use throng::{KindSet, Phase};
//!
//! #[derive(Component)]
//! struct Health {
//!     points: f32,
//! }
//!
//! fn heal(health: &mut Health, time: Time) {
//!     health.points += 2.0 * time.dt_seconds;
//! }
//!
//! world.register::<Health>()?;
//! world.give_new_stubs(KindSet::PEOPLE, Health { points: 100.0 })?;
//! world.add_system(Phase::Control, heal)?;
//!
//! let crate_of_eggs = world.spawn(Health { points: 1.0 })?;
//! world.step(&Input::new(0.0625, &[]))?;
//! assert_eq!(world.get::<Health>(crate_of_eggs).unwrap().points, 1.125);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`IntoSystem`] lists the parameters that a system can have.

pub use super::builder::Builder;
pub use crate::ecs::systems::bundle::Bundle;
pub use crate::ecs::systems::component::{Component, ComponentInfo, Field, Plain, Scalar};
pub use crate::ecs::systems::facade::Facade;
pub use crate::ecs::systems::fetch::{Handles, StubRef, With, Without};
pub use crate::ecs::systems::function::{IntoSystem, SystemOptions};
pub use crate::ecs::systems::params::queues::{Commands, Create, Edit, Entities, Message, Sender};
pub use crate::ecs::systems::params::shared::{Crowd, Random, Res, ResMut, Time};
pub use crate::ecs::systems::query::{Query, QueryData};
pub use crate::ecs::systems::reflect::{Inspected, Value};
pub use crate::ecs::systems::refusal::{Fault, Refusal};
pub use crate::ecs::systems::saved::{LoadError, Loaded};
pub use crate::ecs::systems::tags::{Person, Phases, Prototype, Vehicle};
pub use throng_derive::Component;
