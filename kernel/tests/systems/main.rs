//! The host's components, systems and schedule, tested through the public API.

mod common;
mod declaration;
mod limits;
mod messages;
mod mistakes;
mod parameters;
mod planner;
mod random;
mod structure;
mod stubs;
#[path = "../world/support/mod.rs"]
#[allow(dead_code, reason = "shared with the other tests")]
mod support;
