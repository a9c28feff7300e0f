//! Diagnostics that explain the population, for an inspector, a debug overlay or a test.
//!
//! | Question | Call |
//! |---|---|
//! | Why is this street empty? | [`World::explain_lane`], [`World::explain_cell`], [`World::keyhole`] |
//! | Why does this stub have an actor, or none? | [`World::score`], [`World::actor_token`] |
//! | Why did this stub despawn? | [`World::departure`], [`World::history`] |
//! | Which members are in this area? | [`World::glimpse`] |
//!
//! These calls change nothing, and add no work to a step. Only the history must be turned on, with
//! [`World::keep_history`]. It is not part of the simulation state.

mod glimpse;
mod history;
mod score;
mod streets;

#[cfg(doc)]
use crate::World;
pub use crate::lifecycle::score::Score;
pub use crate::state::history::Happening;
pub use glimpse::Glimpse;
pub use score::Keyhole;
pub use streets::{CellAccount, Hindrance, LaneAccount};
