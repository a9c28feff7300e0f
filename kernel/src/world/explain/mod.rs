//! Why the city is as it is: for an inspector, a debug overlay or a test.
//!
//! | Question | Ask |
//! |---|---|
//! | Why is this street empty? | [`World::explain_lane`], [`World::explain_cell`], [`World::keyhole`] |
//! | Why has he an actor, or none? | [`World::score`], [`World::actor_token`] |
//! | Why did he vanish? | [`World::departure`], [`World::history`] |
//! | Who is over there? | [`World::glimpse`] |
//!
//! Asking changes nothing, and no step does any work for it. Only the history must be turned on, with
//! [`World::keep_history`], and it is no part of the state.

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
