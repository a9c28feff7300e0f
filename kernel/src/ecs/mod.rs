//! The host's components and systems, and the planner that finds which systems may run together.

pub(crate) mod foreign;
pub(crate) mod job;
pub(crate) mod queues;
pub(crate) mod scope;
pub(crate) mod systems;
pub(crate) mod waves;
